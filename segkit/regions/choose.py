"""Choosing labels by number or by pointing."""

import numpy as np
from numpy.typing import ArrayLike

from segkit import checks
from segkit.arrays import Array, Labels, Mask
from segkit.errors import SegkitError

_FEW = 8


def chosen_mask(labels: Labels, n_labels: int, ids: ArrayLike | None, at: ArrayLike | None) -> Mask:
    """Return where `labels` has one of `ids`, or the id of a pixel (x, y) in `at`."""
    if ids is None and at is None:
        raise SegkitError("choose by label, as in mask(3), or by pointing, as in mask(at=(x, y))")
    chosen = set() if ids is None else set(_checked_ids(ids, n_labels).tolist())
    chosen.update(() if at is None else _ids_at(labels, at))
    if len(chosen) > _FEW:
        is_chosen = np.zeros(n_labels + 1, np.bool_)
        is_chosen[list(chosen)] = True
        return is_chosen[labels]
    mask = np.zeros(labels.shape, np.bool_)
    for label in chosen:
        mask |= labels == label
    return mask


def _checked_ids(ids: ArrayLike, n_labels: int) -> Array:
    values = checks.numbers("labels", ids).reshape(-1)
    if len(values) and values.dtype.kind not in "ui":
        raise SegkitError(f"labels must be whole numbers, not {values.dtype}")
    if len(missing := values[(values < 0) | (values > n_labels)]):
        raise SegkitError(f"there is no label {missing[0]}; labels run from 1 to {n_labels}")
    return values


def _ids_at(labels: Labels, at: ArrayLike) -> list[int]:
    points = checks.numbers("at", at)
    if points.ndim not in (1, 2) or points.shape[-1] != 2:
        raise SegkitError(f"at must be (x, y) or a list of those, not of shape {points.shape}")
    height, width = labels.shape
    ids = []
    for x, y in points.reshape(-1, 2).tolist():
        if not (-0.5 <= x < width - 0.5 and -0.5 <= y < height - 0.5):
            raise SegkitError(
                f"the point {x},{y} is outside the picture; "
                f"x runs from 0 to {width - 1} and y from 0 to {height - 1}"
            )
        ids.append(int(labels[int(y + 0.5), int(x + 0.5)]))
        if ids[-1] == 0:
            raise SegkitError(f"the point {x},{y} has no data; point at a pixel that counts")
    return ids
