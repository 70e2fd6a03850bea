"""What the user says about the subject: a box, and marks on it or beside it."""

from __future__ import annotations

import os
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from segkit.errors import SegkitError
from segkit.image import Image
from segkit.image.tiles import Window
from segkit.read.masks import file_for
from segkit.read.options import ReadOptions, Source
from segkit.read.scribbles import find_strokes
from segkit.support import checks
from segkit.support.arrays import Array, Mask
from segkit.support.text import about_file

Places: TypeAlias = ArrayLike | Iterable[ArrayLike]
"""Clicks (x, y), and strokes, which are lists of those."""


def checked_box(box: ArrayLike, image: Image) -> Window:
    """Return the part of (left, top, right, bottom) that lies in the image."""
    sides = checks.numbers("box", box)
    if sides.shape != (4,) or not np.isfinite(sides).all():
        raise SegkitError(f"box must be four numbers, (left, top, right, bottom), not {box!r}")
    left, top, right, bottom = map(round, sides.tolist())
    named = f"the box {left},{top},{right},{bottom}"
    if right <= left or bottom <= top:
        raise SegkitError(f"{named} is empty; give left, top, right and bottom, not a size")
    window = Window(slice(top, bottom), slice(left, right)).grown(0, image.pixels.shape)
    if min(window.shape) <= 0:
        raise SegkitError(f"{named} is outside the image, which is {image.width}x{image.height}")
    return window


class Marks(NamedTuple):
    """Marked pixels. Where two fall on one place the later counts, and clicks come last."""

    points: Array
    """(N, 2) rows and columns."""
    are_kept: Mask

    @classmethod
    def of(cls, image: Image, keep: Places, drop: Places, scribbles: Source | None) -> Marks:
        kept, dropped = _lines("keep", keep, image), _lines("drop", drop, image)
        clicks = [{tuple(line[0]) for line in side if len(line) == 1} for side in (kept, dropped)]
        for y, x in clicks[0] & clicks[1]:
            raise SegkitError(f"the point {x},{y} is both kept and dropped; leave one out")
        for y, x in clicks[0]:
            if image.valid is not None and not image.valid[y, x]:
                raise SegkitError(f"the point {x},{y} has no data; keep a pixel that counts")
        lines = [*((line, True) for line in kept), *((line, False) for line in dropped)]
        parts = [cls(np.empty((0, 2), np.int64), np.empty(0, np.bool_))]
        parts += [] if scribbles is None else [_painted(scribbles, image)]
        for line, is_kept in sorted(lines, key=lambda pair: len(pair[0]) == 1):
            parts.append(cls(line, np.full(len(line), is_kept)))
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def around_kept(self, others: Window | None = None) -> Window | None:
        """Return the smallest window with every kept pixel, and with `others`."""
        points = self.points[self.are_kept]
        if others is not None:
            corners = [[side.start for side in others], [side.stop - 1 for side in others]]
            points = np.concatenate([points, corners])
        if not len(points):
            return None
        return Window(*map(slice, points.min(axis=0).tolist(), (points.max(axis=0) + 1).tolist()))

    def drawn(self, window: Window, shape: tuple[int, ...]) -> Array:
        """Return a window at any size: 1 where it is kept, -1 where dropped, and 0 elsewhere."""
        points = self.points - window.origin[::-1]
        is_within = ((points >= 0) & (points < window.shape)).all(axis=1)
        rows, columns = ((2 * points[is_within] + 1) * shape[:2] // window.shape // 2).T
        signs = np.zeros(shape[:2], np.int8)
        signs[rows, columns] = np.where(self.are_kept[is_within], 1, -1)
        return signs


def _lines(name: str, places: Places, image: Image) -> list[Array]:
    """Return the (row, column) of each pixel of each click or stroke."""
    expected = f"{name} must be a list of clicks (x, y) and strokes [(x, y), (x, y), ...]"
    if not isinstance(places, Iterable):
        raise SegkitError(f"{expected}, not {places!r}")
    items = [checks.numbers(name, item) for item in places]
    lines = []
    for item in [np.array(items)] if items and not any(i.ndim for i in items) else items:
        if item.ndim not in (1, 2) or item.shape[-1] != 2 or not item.size:
            raise SegkitError(f"{expected}, but one has the shape {item.shape}")
        corners = np.array([checks.pixel(x, y, image.pixels.shape) for x, y in item.reshape(-1, 2)])
        steps = [np.linspace(a, b, np.abs(b - a).max() + 1)[1:] for a, b in pairwise(corners)]
        lines.append(np.rint(np.concatenate([corners[:1], *steps])).astype(np.int64))
    return lines


def _painted(scribbles: Source, image: Image) -> Marks:
    if isinstance(scribbles, str | os.PathLike):
        path = file_for(Path(image.name), Path(scribbles))
        with about_file(path):
            return _painted(ReadOptions().image(path), image)
    positions, codes, are_colors = find_strokes(ReadOptions().image(scribbles), image)
    red, green, blue = (codes.astype(np.int64) >> shift & 255 for shift in (16, 8, 0))
    are_kept = green > np.maximum(red, blue) if are_colors else codes == 1
    are_dropped = red > np.maximum(green, blue) if are_colors else codes == 2
    if not (are_kept | are_dropped).all():
        raise SegkitError("scribbles must be green to keep and red to drop, or else 1 and 2")
    return Marks(np.column_stack(np.divmod(positions, image.width)), are_kept)
