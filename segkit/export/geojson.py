"""GeoJSON: a feature per label, in pixels, or on the map that the image came from."""

from __future__ import annotations

import json
import operator
import os
from collections.abc import Callable, Iterator
from itertools import chain, compress, count, islice
from typing import Any

import numpy as np

from segkit.export import formats
from segkit.export.atomic import atomic_file
from segkit.image import Image, geo
from segkit.kernels import outlines as kernels
from segkit.labels.columns import columns_of, json_rows_of
from segkit.labels.outlines import Outlines
from segkit.labels.record import Measurements
from segkit.support.arrays import Array
from segkit.support.parallel import map_items

_IDENTITY = (1, 0, 0, 0, 1, 0)
# What stands before a hole, a further polygon, and a label's first polygon.
_OPENINGS = (",[", "],[[", "[[")
_CORNERS_PER_BATCH = 1 << 18
_ROWS_AHEAD = 1 << 15


def write_geojson(path: str | os.PathLike[str], seg: Measurements) -> None:
    formats.GEOJSON.of(path)
    properties = _properties(seg)
    # Tracing releases the GIL, so the first rows are formatted meanwhile.
    tasks: list[Callable[[], Any]] = [
        lambda: Outlines.of(seg.runs),
        lambda: list(islice(properties, _ROWS_AHEAD)),
    ]
    outlines, first_rows = map_items(operator.call, tasks)
    n_polygons = np.bincount(outlines.labels[outlines.is_outer]).tolist()
    frames = _frames(chain(first_rows, properties), n_polygons)
    is_first = np.diff(outlines.labels, prepend=0) != 0
    rings = np.column_stack([outlines.spans, outlines.is_outer.astype(np.int64) + is_first])
    with atomic_file(path) as file:
        file.write(_header(seg.image))
        for batch, text, offsets in _spelled(outlines.corners, rings, seg.image):
            written = 0
            for start in offsets[:-1][is_first[batch]].tolist():
                file.writelines([text[written:start], next(frames)])
                written = start
            file.write(text[written:])
        file.write(next(frames) + b"\n]}\n")


def _header(image: Image) -> bytes:
    header: dict[str, Any] = {"type": "FeatureCollection"}
    if image.georeference and image.georeference.crs:
        name = geo.crs_name(image.georeference.crs)
        header["crs"] = {"type": "name", "properties": {"name": name}}
    return json.dumps(header)[:-1].encode() + b', "features": ['


def _properties(seg: Measurements) -> Iterator[tuple[int, int, str]]:
    """Yield the row and the label of each that has pixels, and its measurements as JSON."""
    columns = columns_of(seg)
    if seg.palette is not None:
        columns["color"] = [f"#{bytes(rgb).hex()}" for rgb in seg.palette[1:].tolist()]
    rows = zip(count(1), seg.row_labels[1:].tolist(), json_rows_of(columns))
    yield from compress(rows, seg.tally.areas[1:].tolist())


def _frames(properties: Iterator[tuple[int, int, str]], n_polygons: list[int]) -> Iterator[bytes]:
    """Yield the text around the coordinates: before each feature's, and after the last one's."""
    closing = ""
    for index, label, row in properties:
        is_multiple = n_polygons[index] > 1
        kind, bracket = ("MultiPolygon", "[") if is_multiple else ("Polygon", "")
        yield (
            f"{closing}{',' if closing else ''}\n"
            f'{{"type": "Feature", "id": {label}, "properties": {row}, '
            f'"geometry": {{"type": "{kind}", "coordinates": {bracket}'
        ).encode()
        closing = "]]}}" if is_multiple else "]}}"
    yield closing.encode()


def _spelled(corners: Array, rings: Array, image: Image) -> Iterator[tuple[slice, Any, Array]]:
    """Yield batches of rings, their text, and the offsets in it that bound each ring."""
    transform = image.georeference.transform if image.georeference else _IDENTITY
    a, b, _, d, e, _ = transform
    step = 1 if a * e > b * d else -1  # Outer rings run anticlockwise on the map too.
    words, corners = _vocabulary(corners, transform, image)
    ends = np.cumsum(rings[:, 1] - rings[:, 0] + 2)
    start = 0
    while start < len(rings):
        before = ends[start - 1] if start else 0
        stop = max(start + 1, int(np.searchsorted(ends, before + _CORNERS_PER_BATCH)))
        text = np.empty(2 * words.shape[1] * (ends[stop - 1] - before), np.uint8)
        offsets = np.zeros(stop - start + 1, np.int64)
        kernels.spell_rings(corners, rings[start:stop], step, words, text, offsets[1:])
        yield slice(start, stop), text[: offsets[-1]].data, offsets
        start = stop


def _vocabulary(corners: Array, transform: tuple[float, ...], image: Image) -> tuple[Array, Array]:
    """Return the text of every coordinate, and for each corner its two rows in that table.

    Millions of corners share a few thousand numbers, unless the image lies askew on its map.
    """
    a, b, c, d, e, f = transform
    if b == d == 0:
        xs, ys = a * np.arange(image.width + 1) + c, e * np.arange(image.height + 1) + f
    else:
        xs, x_rows = np.unique(a * corners[:, 0] + b * corners[:, 1] + c, return_inverse=True)
        ys, y_rows = np.unique(d * corners[:, 0] + e * corners[:, 1] + f, return_inverse=True)
        corners = np.column_stack([x_rows, y_rows]).astype(np.int32)
    words = [*_OPENINGS, *(f"[{x!r}," for x in xs.tolist()), *(f"{y!r}]," for y in ys.tolist())]
    corners[:, 0] += len(_OPENINGS)
    corners[:, 1] += len(_OPENINGS) + len(xs)
    letters = np.array(words, np.bytes_)[:, None].view(np.uint8)
    return np.column_stack([letters, np.count_nonzero(letters, axis=1).astype(np.uint8)]), corners
