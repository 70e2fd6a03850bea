"""What the page asks for: the part of an image that it shows, at about the screen's resolution."""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from segkit.errors import SegkitError
from segkit.support.arrays import Array

MOST_CELLS = 1 << 24
Index = Annotated[int, Meta(ge=0, le=1 << 30)]
Count = Annotated[int, Meta(ge=1, le=1 << 30)]


class Patch(Struct, frozen=True):
    """A rectangle of cells, on a grid whose cell is 2 ** `level` pixels wide."""

    level: Annotated[int, Meta(ge=0, le=24)]
    left: Index
    top: Index
    columns: Count
    rows: Count

    @property
    def window(self) -> tuple[slice, slice]:
        return np.s_[self.top : self.top + self.rows, self.left : self.left + self.columns]

    def check_within(self, height: int, width: int) -> None:
        last_x, last_y = self.left + self.columns - 1, self.top + self.rows - 1
        if last_x << self.level >= width or last_y << self.level >= height:
            raise SegkitError("that part lies outside the image")
        if self.rows * self.columns > MOST_CELLS:
            raise SegkitError("that part is larger than a screen; make the window smaller")

    def sample(self, plane: Array, reduction: int = 1) -> Array:
        """Return the middle pixel of each cell, from a plane that is this many times too small."""
        step = 1 << self.level
        ys, xs = (
            np.minimum((np.arange(side.start, side.stop) * step + step // 2) // reduction, end - 1)
            for side, end in zip(self.window, plane.shape, strict=True)
        )
        return plane[ys, xs[0] : xs[-1] + 1].take(xs - xs[0], axis=1)
