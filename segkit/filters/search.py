"""Where each pixel ends up when its window climbs."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from segkit.kernels.simd import WIDTH, aligned
from segkit.kernels.window import BLOCK, HIDDEN, shift_once
from segkit.support.arrays import Floats, Mask

SETTLED = 1 / 16
"""A point that stays on its pixel stops once its colour moves by this share of the radius."""

Patch = tuple[slice, slice]


@dataclass(frozen=True)
class SearchWindow:
    """A square of pixels, of which those within `color_radius` on `n_compared` planes count."""

    radius: int
    color_radius: float
    max_iter: int
    n_compared: int = 3


class PaddedImage:
    """An image laid out for one window, as `segkit.kernels.window` describes.

    `put` all its patches, then `climb` from any. Threads may work on different patches.
    """

    def __init__(self, window: SearchWindow, n_planes: int, height: int, width: int) -> None:
        self._window, self._size = window, (height, width)
        self._radii = down, across = min(window.radius, height - 1), min(window.radius, width - 1)
        self._n_rows = n_rows = min((1, 2, 4), key=lambda n_rows: math.prod(self._grid(n_rows)))
        # A row's frame on the left is that on the right of the row a band above.
        shape = (n_planes, (height + 2 * down - 1) // n_rows + 1, width + across, n_rows)
        size = math.prod(shape)
        # The last tiles reach past the end.
        memory = np.zeros(size + 2 * shape[2] * n_rows + WIDTH, np.float32)
        self._planes = memory[:size].reshape(shape)
        self._planes[0] = HIDDEN
        self._planes[1, 0, :across] = HIDDEN  # In memory, the frame on the right of the last band.
        self._layout = (self._planes, *self._tiling())

    def patches(self, n_pixels: int) -> list[Patch]:
        """Return rectangles of up to that many pixels that make up the image."""
        height, width = self._size
        rows = max(n_pixels // width, 1)
        return [
            np.s_[top : min(top + rows, height), left : min(left + n_pixels, width)]
            for top, left in product(range(0, height, rows), range(0, width, n_pixels))
        ]

    def put(self, patch: Patch, values: Floats, valid: Mask | None) -> None:
        """Set a patch's (C, H, W) values, given which pixels of the whole image count."""
        if valid is not None:
            values = np.where(valid[patch], values, HIDDEN)
        for rows, stored in self._views(patch):
            stored[:] = values[:, rows]

    def climb(self, patch: Patch) -> Floats:
        """Return the (C, H, W) modes of a patch's pixels. The first plane is NaN at hidden ones."""
        window, n_planes = self._window, len(self._planes)
        y, x = (np.arange(side.start, side.stop, dtype=np.int32) for side in patch)
        modes = np.empty((n_planes, len(y), len(x)), np.float32)
        for rows, stored in self._views(patch):
            modes[:, rows] = stored
        places = np.empty((2, len(y), len(x)), np.int32)
        places[0], places[1] = x, y[:, None]
        points = (modes.reshape(n_planes, -1), places.reshape(2, -1))
        is_shown = modes[0] < HIDDEN
        moving = np.flatnonzero(is_shown).astype(np.int32)
        modes[0][~is_shown] = np.nan
        sums = aligned((n_planes + 3) * BLOCK)
        sums.fill(0)
        radii = (window.color_radius, window.color_radius * SETTLED)
        n_compared = window.n_compared if n_planes > 3 else None
        for _ in range(window.max_iter):
            moving = moving[: shift_once(*self._layout, *radii, n_compared, *points, moving, sums)]
            if len(moving) == 0:
                break
        return modes

    def _views(self, patch: Patch) -> Iterator[tuple[slice, Floats]]:
        """Yield a patch's rows that have one place in their bands, and where they are stored."""
        (down, across), (rows, columns) = self._radii, patch
        columns = np.s_[columns.start + across : columns.stop + across]
        for first in range(min(self._n_rows, rows.stop - rows.start)):
            band, row = divmod(rows.start + first + down, self._n_rows)
            n_bands = len(range(rows.start + first, rows.stop, self._n_rows))
            yield np.s_[first :: self._n_rows], self._planes[:, band : band + n_bands, columns, row]

    def _grid(self, n_rows: int) -> tuple[int, int]:
        """Return how many tiles cover a window across and down, from any row of a band."""
        down, across = self._radii
        return math.ceil((2 * across + 1) * n_rows / WIDTH), math.ceil(2 * down / n_rows) + 1

    def _tiling(self) -> tuple[Floats, Floats, Floats]:
        """Return `outside`, `lane_x` and `last_y` for the kernel."""
        (down, across), n_rows = self._radii, self._n_rows
        n_across, n_down = self._grid(n_rows)
        first_row, column, tile, lane = np.ogrid[:n_rows, :n_across, :n_down, :WIDTH]
        dx = (column * WIDTH + lane) // n_rows - across
        dy = tile * n_rows + lane % n_rows - first_row - down
        outside = aligned(n_rows, n_across, n_down, WIDTH)
        outside[:] = np.where((abs(dx) > across) | (abs(dy) > down), np.inf, 0)
        return outside, dx[0, :, 0].astype(np.float32), dy[:, 0, -1].astype(np.float32)
