"""Choosing labels by number, by class or by pointing."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from segkit.errors import SegkitError
from segkit.image.tiles import Window
from segkit.labels.columns import Columns, columns_of
from segkit.labels.record import Kind, LabelledImage, Measurements
from segkit.support import checks
from segkit.support.arrays import Array, Mask
from segkit.support.text import printable, storable

Choice: TypeAlias = ArrayLike | Iterable[int | str] | None
"""Labels by their numbers, or by the names of their classes."""
_FEW = 8


def chosen_rows(seg: Measurements, labels: Choice, at: ArrayLike | None) -> Mask | None:
    """Return which rows are among `labels`, or lie at a point (x, y); None without a choice."""
    if labels is None and at is None:
        return None
    ids, names = _sorted_out(() if labels is None else labels)
    chosen = np.isin(seg.row_labels, _checked_ids(ids, seg.row_labels))
    if names:
        chosen |= _rows_of_classes(seg, names)
    if at is not None:
        chosen[_rows_at(seg, at)] = True
    return chosen


def chosen_mask(seg: LabelledImage, labels: Choice, at: ArrayLike | None) -> Mask:
    chosen = chosen_rows(seg, labels, at)
    if chosen is None and seg.kind is Kind.OBJECT:
        return seg.labels > 0
    if chosen is None:
        raise SegkitError("choose by label, as in mask(3), or by pointing, as in mask(at=(x, y))")
    if np.count_nonzero(chosen) > _FEW:
        return chosen[seg.rows]
    mask = np.zeros(seg.labels.shape, np.bool_)
    for label in seg.row_labels[chosen].tolist():
        mask |= seg.labels == label
    return mask


def chosen_columns(seg: Measurements, chosen: Mask | None) -> Columns:
    """Return these rows of the table. Shares stay those of the whole image."""
    if chosen is None:
        return columns_of(seg)
    rows = np.flatnonzero(chosen[1:])
    return {
        name: [values[row] for row in rows.tolist()] if isinstance(values, list) else values[rows]
        for name, values in columns_of(seg).items()
    }


def parsed_choice(seg: Measurements, texts: Iterable[str]) -> list[int | str]:
    """Read lists such as "stain,3". A class's name comes first, even with commas or digits."""
    names = {storable(name) for name in seg.legend.names[1:]} if seg.legend else set()

    def parsed(text: str) -> list[int | str]:
        if storable(text) in names:
            return [text]
        if "," in text or text != text.strip():
            return [label for part in text.split(",") for label in parsed(part.strip())]
        return [int(text) if text.isdecimal() else text]

    return [label for text in texts for label in parsed(text)]


def _sorted_out(labels: Choice) -> tuple[ArrayLike, list[str]]:
    """Return the numbers and the names."""
    if isinstance(labels, np.ndarray) and labels.dtype.kind not in "UO":
        return labels, []
    is_several = isinstance(labels, Iterable) and not isinstance(labels, str)
    items: list[Any] = list(labels) if is_several else [labels]  # type: ignore[arg-type]
    return [i for i in items if not isinstance(i, str)], [i for i in items if isinstance(i, str)]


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


def _rows_of_classes(seg: Measurements, names: Sequence[str]) -> Mask:
    known = [storable(name) for name in seg.legend.names[1:]] if seg.legend else []
    for name in map(storable, names):
        if name not in known:
            remedy = (
                f"the classes are {printable(', '.join(known))}"
                if known
                else "only a model's results have classes, so give a label's number"
            )
            raise SegkitError(f"there is no class {name!r}; {remedy}")
    classes = [1 + known.index(storable(name)) for name in names]
    return np.isin(seg.row_labels if seg.parents is None else seg.parents, classes)


def _rows_at(seg: Measurements, at: ArrayLike) -> list[int]:
    points = checks.numbers("at", at)
    if points.ndim not in (1, 2) or points.shape[-1] != 2:
        raise SegkitError(f"at must be (x, y) or a list of those, not of shape {points.shape}")
    shape = seg.image.height, seg.image.width
    rows = []
    for x, y in points.reshape(-1, 2).tolist():
        pixel = Window(*(slice(side, side + 1) for side in checks.pixel(x, y, shape)))
        found = seg.rows[pixel] if isinstance(seg, LabelledImage) else seg.runs.paint(pixel)
        rows.append(found.item())
        if rows[-1] == 0 and seg.kind is Kind.OBJECT:
            raise SegkitError(f"the point {x},{y} is background; point at an object")
        if rows[-1] == 0:
            raise SegkitError(f"the point {x},{y} has no data; point at a pixel that counts")
    return rows
