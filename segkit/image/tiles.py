"""Parts of an image that know their place in it."""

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

    @classmethod
    def whole(cls, shape: tuple[int, ...]) -> Window:
        return cls(slice(0, shape[0]), slice(0, shape[1]))

    def grown(self, margin: int, shape: tuple[int, ...]) -> Window:
        """Return this window with a margin, as far as an image of that shape reaches."""
        return Window(
            *(
                slice(max(side.start - margin, 0), min(side.stop + margin, size))
                for side, size in zip(self, shape, strict=False)
            )
        )

    def moved(self, right: int, down: int) -> Window:
        rows, columns = self
        return Window(
            slice(rows.start + down, rows.stop + down),
            slice(columns.start + right, columns.stop + right),
        )

    def within(self, outer: Window) -> Window:
        """Return the same pixels, counted from another window's corner."""
        return self.moved(-outer.columns.start, -outer.rows.start)


def windows(shape: tuple[int, ...], tile_shape: tuple[int, int]) -> Iterator[Window]:
    """Yield the windows that cover (H, W), row by row."""
    (height, width), (down, across) = shape[:2], tile_shape
    for top in range(0, height, down):
        for left in range(0, width, across):
            yield Window(
                slice(top, min(top + down, height)), slice(left, min(left + across, width))
            )


def cropped(image: Image, window: Window) -> Image:
    pixels, valid, alpha = (
        None if plane is None else np.ascontiguousarray(plane[window])
        for plane in (image.pixels, image.valid, image.alpha)
    )
    assert pixels is not None
    return replace(image, pixels=pixels, valid=valid, alpha=alpha)


class Tile(NamedTuple):
    """A part of an image, perhaps with a margin that belongs to its neighbours."""

    image: Image
    window: Window
    """Where `image` lies in the whole, margin included."""
    own: Window
    """Where it lies without the margin."""
    whole_shape: tuple[int, int]

    @classmethod
    def whole(cls, image: Image) -> Tile:
        shape = image.height, image.width
        return cls(image, Window.whole(shape), Window.whole(shape), shape)

    @property
    def core(self) -> Window:
        """The part of `image` that is not margin."""
        return self.own.within(self.window)

    def part(self, window: Window) -> Tile:
        """Return a window of `image` as a tile of its own."""
        place = window.moved(*self.window.origin)
        return Tile(cropped(self.image, window), place, place, self.whole_shape)
