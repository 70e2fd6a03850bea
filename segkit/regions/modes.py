"""Where each pixel ends up when its window climbs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from segkit.arrays import Floats
from segkit.kernels.lanes import WIDTH
from segkit.kernels.window import shift_once

SETTLED = 1 / 16
"""A point that stays on its pixel stops once its colour moves by this share of the radius."""


def blank_planes(n_planes: int, height: int, width: int) -> Floats:
    """Return zeros of that shape, followed by the room that a window's last vector reads."""
    size = n_planes * height * width
    return np.zeros(size + WIDTH, np.float32)[:size].reshape(n_planes, height, width)


@dataclass(frozen=True)
class Window:
    """A square of pixels, of which those within `color_radius` on `n_compared` planes count."""

    radius: int
    color_radius: float
    max_iter: int
    n_compared: int = 3

    def climb(self, planes: Floats, start: int, stop: int) -> Floats:
        """Return the (N, C) modes of a run of pixels.

        `planes` come from `blank_planes`, at least three; the first is NaN at hidden pixels.
        """
        n_planes, _, width = planes.shape
        points = np.empty((stop - start, n_planes + 2), np.float32)
        for plane in range(n_planes):
            points[:, plane] = planes[plane].reshape(-1)[start:stop]
        positions = np.arange(start, stop, dtype=np.uint32)
        rows = positions // width
        points[:, -2], points[:, -1] = positions - rows * width, rows
        moving = np.flatnonzero(~np.isnan(points[:, 0]))
        sums = np.zeros(n_planes * WIDTH, np.float32) if n_planes > 3 else None
        reach = (self.n_compared, self.radius, self.color_radius, self.color_radius * SETTLED)
        for _ in range(self.max_iter):
            goes_on = np.empty(len(moving), bool)
            shift_once(planes, *reach, points, moving, goes_on, sums)
            moving = moving.compress(goes_on)
            if len(moving) == 0:
                break
        return points[:, :n_planes]
