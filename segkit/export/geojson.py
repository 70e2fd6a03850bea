"""GeoJSON: a feature per label, in pixels, or on the map that the image came from."""

from __future__ import annotations

import json
import operator
import os
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np

from segkit.export import formats
from segkit.export.atomic import atomic_file
from segkit.export.rings import spelled
from segkit.image import Image, geo
from segkit.labels.choose import chosen_columns
from segkit.labels.columns import json_rows_of
from segkit.labels.outlines import Outlines
from segkit.labels.record import Legend, Measurements
from segkit.support.arrays import Mask
from segkit.support.parallel import map_items
from segkit.support.text import storable

_IDENTITY = (1, 0, 0, 0, 1, 0)
_OPENINGS = (",[", "],[[", "[[")
_ROWS_AHEAD = 1 << 15


def write_geojson(
    path: str | os.PathLike[str],
    seg: Measurements,
    classes: Legend | None,
    chosen: Mask | None,
    tolerance: float,
) -> None:
    """Write the chosen rows, or all. `classes` has each row's class, if they have any."""
    formats.GEOJSON.of(path)
    properties = _properties(seg, classes, chosen)
    runs = seg.runs
    # Tracing releases the GIL, so the first rows are formatted meanwhile.
    tasks: list[Callable[[], Any]] = [
        lambda: Outlines.of(runs, chosen, tolerance),
        lambda: list(islice(properties, _ROWS_AHEAD)),
    ]
    outlines, first_rows = map_items(operator.call, tasks)
    n_polygons = np.bincount(outlines.labels[outlines.is_outer]).tolist()
    frames = _frames(chain(first_rows, properties), n_polygons)
    with atomic_file(path) as file:
        file.write(_header(seg.image))
        for opens_label, text in _coordinates(outlines, seg.image):
            file.writelines([next(frames), text] if opens_label else [text])
        file.write(next(frames) + b"\n]}\n")


def _header(image: Image) -> bytes:
    header: dict[str, Any] = {"type": "FeatureCollection"}
    if image.georeference and image.georeference.crs:
        name = geo.crs_name(image.georeference.crs)
        header["crs"] = {"type": "name", "properties": {"name": name}}
    return json.dumps(header)[:-1].encode() + b', "features": ['


def _properties(
    seg: Measurements, classes: Legend | None, chosen: Mask | None
) -> Iterator[tuple[int, int, str]]:
    """Yield the row and the label of each that has pixels, and its measurements as JSON."""
    shown = (seg.tally.areas > 0) & (True if chosen is None else chosen)
    rows = np.flatnonzero(shown[1:]) + 1
    texts = json_rows_of(chosen_columns(seg, None if shown[1:].all() else shown))
    if classes is not None:
        endings: dict[str, str] = {}
        for row in rows.tolist():
            if (name := classes.names[row]) not in endings:
                # QuPath reads this member, and refuses one without a colour.
                member = {"name": storable(name), "color": classes.palette[row].tolist()}
                endings[name] = f', "classification": {json.dumps(member)}}}'
        pairs = zip(texts, rows.tolist(), strict=True)
        texts = (text[:-1] + endings[classes.names[row]] for text, row in pairs)
    yield from zip(rows.tolist(), seg.row_labels[rows].tolist(), texts, strict=True)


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


def _coordinates(outlines: Outlines, image: Image) -> Iterator[tuple[bool, Any]]:
    """Millions of corners share a few thousand numbers, unless the image lies askew on its map."""
    a, b, c, d, e, f = image.georeference.transform if image.georeference else _IDENTITY
    if b == d == 0:
        xs, ys = a * np.arange(image.width + 1) + c, e * np.arange(image.height + 1) + f
    else:
        x, y = outlines.corners.T
        xs, x_places = np.unique(a * x + b * y + c, return_inverse=True)
        ys, y_places = np.unique(d * x + e * y + f, return_inverse=True)
        outlines = outlines._replace(corners=np.column_stack([x_places, y_places]).astype(np.int32))
    words = [f"[{x!r}," for x in xs.tolist()], [f"{y!r}]," for y in ys.tolist()]
    step = 1 if a * e > b * d else -1  # Outer rings run anticlockwise on the map too.
    return spelled(outlines, _OPENINGS, *words, is_closed=True, step=step)
