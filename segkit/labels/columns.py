"""The measurements of a result, as the columns of a table."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from segkit.image import Image
from segkit.image.color import hex_colors
from segkit.labels.record import Measurements
from segkit.support.arrays import Array
from segkit.support.text import printable, storable

# Arrays where possible: an image can have millions of labels.
Columns = dict[str, Array | list[Any]]
ROWS_PER_BATCH = 4096


def columns_of(seg: Measurements) -> Columns:
    """Return a row per label. One without pixels has None for its colour and position."""
    areas = seg.tally.areas[1:]
    columns: Columns = {
        "file": [storable(seg.image.name)] * seg.n_labels,
        "label": seg.row_labels[1:],
    }
    if seg.names is not None:
        columns["name"] = [storable(name) for name in seg.names[1:]]
    elif seg.parents is not None:
        columns["cluster"] = seg.parents[1:]
    columns |= {"area": areas, "share": shares(seg)[1:]}
    if size := seg.image.pixel_size:
        columns["physical_area"] = areas * size.area
        if size.unit:
            columns["unit"] = [storable(size.unit)] * seg.n_labels
    measured = _appearance(seg) | (_shape(seg) | _spread(seg) if seg.kind.has_shape else {})
    for name, values in measured.items():
        columns[name] = values[1:] if areas.all() else np.where(areas, values[1:], np.array(None))
    return columns


def shares(seg: Measurements) -> Array:
    """Return each row's share of the valid pixels."""
    return seg.tally.areas / max(1, seg.n_valid)


def batches_of(columns: Columns) -> Iterator[dict[str, list[Any]]]:
    """Yield a few thousand rows at a time, as columns of plain Python values."""
    for start in range(0, len(next(iter(columns.values()))), ROWS_PER_BATCH):
        parts = {name: values[start : start + ROWS_PER_BATCH] for name, values in columns.items()}
        yield {name: p if isinstance(p, list) else p.tolist() for name, p in parts.items()}


def rows_of(columns: Columns) -> Iterator[dict[str, Any]]:
    for batch in batches_of(columns):
        yield from (dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True))


def json_rows_of(columns: Columns) -> Iterator[str]:
    """Yield `json.dumps` of each row. Encoding whole columns is much the quicker way to them."""
    keys = (json.dumps(name).replace("%", "%%") for name in columns)
    template = "{" + ", ".join(f"{key}: %s" for key in keys) + "}"
    for batch in batches_of(columns):
        # JSON spells out line breaks within text, so only the separators are real ones.
        texts = (json.dumps(values, separators=("\n", ":")) for values in batch.values())
        yield from map(template.__mod__, zip(*(t[1:-1].split("\n") for t in texts), strict=True))


def _appearance(seg: Measurements) -> dict[str, Array]:
    means, extents = seg.tally.means, seg.extents
    return {
        **_by_band("mean", means, seg.image),
        "hex": np.array(hex_colors(means, seg.image)),
        **dict(zip(("centroid_x", "centroid_y"), extents.centroids.T, strict=True)),
        **dict(zip(("left", "top", "width", "height"), extents.boxes.T, strict=True)),
    }


def _shape(seg: Measurements) -> dict[str, Array]:
    shapes, image = seg.shapes, seg.image
    columns: dict[str, Array] = shapes.lengths() | shapes.proportions()
    columns["touches_edge"] = seg.extents.touch_edge(image.pixels.shape)
    if image.pixel_size:
        columns |= {f"physical_{name}": x for name, x in shapes.lengths(physical=True).items()}
    return columns


def _spread(seg: Measurements) -> dict[str, Array]:
    squares, least, greatest = seg.spread
    deviations = np.sqrt(squares / np.maximum(seg.tally.totals[:, -1:], 1))
    statistics = {"std": deviations, "min": least, "max": greatest}
    return {
        column: values
        for statistic, rows in statistics.items()
        for column, values in _by_band(statistic, rows, seg.image).items()
    }


def _by_band(statistic: str, rows: Array, image: Image) -> dict[str, Array]:
    """Return a column for each band, by its place in the file and by any name that it has."""
    if image.channels == "bands":
        bands = [f"band_{band + 1}" for band in range(image.n_channels)]
    else:
        bands = ["gray"] if image.channels == "gray" else ["red", "green", "blue"]
    columns = rows.T[::-1] if image.channels == "bgr" else rows.T
    named = dict(zip(bands, columns, strict=True))
    # Files may hold their bands in any order, so only a name means the same in every row.
    names = [printable(name) for name in image.stored_names or ()]
    for name, column in zip(names, columns, strict=False):
        if names.count(name) == 1:
            named.setdefault(name, column)
    return {f"{statistic}_{band}": column for band, column in named.items()}
