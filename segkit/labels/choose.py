"""Choosing labels by number or by pointing."""

import numpy as np
from numpy.typing import ArrayLike

from segkit.errors import SegkitError
from segkit.labels.record import Kind, LabelledImage
from segkit.support import checks
from segkit.support.arrays import Array, Mask

_FEW = 8


def chosen_mask(seg: LabelledImage, ids: ArrayLike | None, at: ArrayLike | None) -> Mask:
    """Return where the label is one of `ids`, or that of a pixel (x, y) in `at`."""
    if ids is None and at is None:
        raise SegkitError("choose by label, as in mask(3), or by pointing, as in mask(at=(x, y))")
    labels = seg.labels
    chosen = set() if ids is None else set(_checked_ids(ids, seg.row_labels).tolist())
    chosen.update(() if at is None else _ids_at(seg, at))
    if len(chosen) > _FEW:
        return np.isin(seg.row_labels, list(chosen))[seg.rows]
    mask = np.zeros(labels.shape, np.bool_)
    for label in chosen:
        mask |= labels == label
    return mask


def _checked_ids(ids: ArrayLike, known: Array) -> Array:
    values = checks.numbers("labels", ids).reshape(-1)
    if len(values) and values.dtype.kind not in "ui":
        raise SegkitError(f"labels must be whole numbers, not {values.dtype}")
    if len(missing := values[~np.isin(values, known)]):
        extent = (
            f"labels run from {known[1]} to {known[-1]}" if len(known) > 1 else "none was found"
        )
        raise SegkitError(f"there is no label {missing[0]}; {extent}")
    return values


def _ids_at(seg: LabelledImage, at: ArrayLike) -> list[int]:
    labels, points = seg.labels, checks.numbers("at", at)
    if points.ndim not in (1, 2) or points.shape[-1] != 2:
        raise SegkitError(f"at must be (x, y) or a list of those, not of shape {points.shape}")
    height, width = labels.shape
    ids = []
    for x, y in points.reshape(-1, 2).tolist():
        if not (-0.5 <= x < width - 0.5 and -0.5 <= y < height - 0.5):
            raise SegkitError(
                f"the point {x},{y} is outside the image; "
                f"x runs from 0 to {width - 1} and y from 0 to {height - 1}"
            )
        ids.append(int(labels[int(y + 0.5), int(x + 0.5)]))
        if ids[-1] == 0 and seg.kind is Kind.OBJECT:
            raise SegkitError(f"the point {x},{y} is background; point at an object")
        if ids[-1] == 0:
            raise SegkitError(f"the point {x},{y} has no data; point at a pixel that counts")
    return ids
