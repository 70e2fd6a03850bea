"""Parts of a picture that know their place in it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from segkit.image import Image


class Window(NamedTuple):
    """Rows and columns, ready to index an array with."""

    rows: slice
    columns: slice

    @property
    def origin(self) -> tuple[int, int]:
        return self.columns.start, self.rows.start

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows.stop - self.rows.start, self.columns.stop - self.columns.start


def windows(shape: tuple[int, ...], tile_shape: tuple[int, int]) -> Iterator[Window]:
    """Yield the windows that cover (H, W), row by row."""
    (height, width), (down, across) = shape[:2], tile_shape
    for top in range(0, height, down):
        for left in range(0, width, across):
            yield Window(
                slice(top, min(top + down, height)), slice(left, min(left + across, width))
            )


class Tile(NamedTuple):
    image: Image
    origin: tuple[int, int]
    """Its corner (x, y) in the whole picture."""
    longer_side: int
    """Of the whole picture."""

    @classmethod
    def whole(cls, image: Image) -> Tile:
        return cls(image, (0, 0), max(image.height, image.width))

    def cropped(self, window: Window) -> Tile:
        image, (left, top) = self.image, window.origin
        valid = None if image.valid is None else np.ascontiguousarray(image.valid[window])
        part = replace(image, pixels=np.ascontiguousarray(image.pixels[window]), valid=valid)
        return Tile(part, (self.origin[0] + left, self.origin[1] + top), self.longer_side)
