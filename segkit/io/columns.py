"""The measurements of a result, as the columns of a table."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from segkit.arrays import Array
from segkit.color import hex_colors
from segkit.image import Image
from segkit.io.text import storable
from segkit.regions.measure import Extents

if TYPE_CHECKING:
    from segkit.segmentation import Segmentation

Columns = dict[str, list[Any]]


def columns_of(seg: Segmentation) -> Columns:
    """Return a row per label. One without pixels has None for its colour and position."""
    areas = seg.areas[1:]
    columns: Columns = {
        "file": [storable(seg.image.name)] * seg.n_labels,
        "label": list(range(1, seg.n_labels + 1)),
    }
    if seg.names is not None:
        columns["name"] = [storable(name) for name in seg.names[1:]]
    columns["area"] = areas.tolist()
    columns["share"] = shares(seg)[1:].tolist()
    if seg.pixel_size is not None:
        columns["physical_area"] = (areas * float(seg.pixel_size) ** 2).tolist()
    absent = np.flatnonzero(areas == 0).tolist()
    for name, values in _appearance(seg).items():
        columns[name] = values[1:].tolist()
        for row in absent:
            columns[name][row] = None
    return columns


def shares(seg: Segmentation) -> Array:
    """Return each label's share of the valid pixels, indexed by label."""
    return seg.areas / max(1, seg.areas[1:].sum())


def rows_of(columns: Columns) -> Iterator[dict[str, Any]]:
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def _appearance(seg: Segmentation) -> dict[str, Array]:
    means, extents = seg.tally.means, Extents.of(seg.labels, seg.areas)
    in_file_order = means[:, ::-1] if seg.image.channels == "bgr" else means
    return {
        **dict(zip(_mean_names(seg.image), in_file_order.T, strict=True)),
        "hex": np.array(hex_colors(means, seg.image)),
        **dict(zip(("centroid_x", "centroid_y"), extents.centroids.T, strict=True)),
        **dict(zip(("left", "top", "width", "height"), extents.boxes.T, strict=True)),
    }


def _mean_names(image: Image) -> list[str]:
    if image.channels == "bands":
        return [f"mean_band_{band + 1}" for band in range(image.n_channels)]
    return ["mean_gray"] if image.channels == "gray" else ["mean_red", "mean_green", "mean_blue"]
