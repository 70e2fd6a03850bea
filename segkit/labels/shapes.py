"""The shape of every label, with the names and definitions of scikit-image's `regionprops`."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from segkit.image.calibration import PixelSize
from segkit.image.tiles import Window
from segkit.kernels import shapes as kernels
from segkit.labels.runs import Runs
from segkit.support.arrays import Array, Floats
from segkit.support.parallel import map_chunks

_PIXEL = PixelSize(1.0, 1.0)
_LABELS_AT_ONCE = 4096
_STRIP = 1 << 18


class Shapes(NamedTuple):
    """What the columns of a table are worked out from. Row 0 is not measured."""

    areas: Array
    geometry: Floats
    """(n + 1, 6), as `segkit.kernels.shapes` names the columns."""
    steps: Floats
    """(n + 1, 3): how far the perimeter runs across, down and diagonally."""
    size: PixelSize

    @classmethod
    def of(cls, runs: Runs, areas: Array, pixel_size: PixelSize | None) -> Shapes:
        size = pixel_size or _PIXEL
        return cls(areas, _geometry(runs, len(areas), size), _steps(runs, len(areas)), size)

    def lengths(self, *, physical: bool = False) -> dict[str, Floats]:
        size = self.size if physical else _PIXEL
        major, minor, _ = self._ellipse(size)
        return {
            "perimeter": self._perimeter(size),
            "axis_major_length": major,
            "axis_minor_length": minor,
            "feret_diameter_max": self.geometry[
                :, kernels.SCALED_FERET if physical else kernels.FERET
            ],
            "equivalent_diameter_area": np.sqrt(4 / np.pi * size.area * self.areas),
        }

    def proportions(self) -> dict[str, Array]:
        """Return what has no unit of length. Oblong pixels count as they are in the world."""
        major, minor, orientation = self._ellipse(self.size)
        perimeter = self._perimeter(self.size)
        with np.errstate(divide="ignore", invalid="ignore"):
            circularity = 4 * np.pi * self.size.area * self.areas / perimeter**2
            return {
                "orientation": orientation,
                "eccentricity": np.nan_to_num(np.sqrt(1 - (minor / major) ** 2)),
                "solidity": self.areas / self.geometry[:, kernels.CONVEX_AREA],
                "circularity": np.where(perimeter > 0, circularity, np.array(None)),
            }

    def _perimeter(self, size: PixelSize) -> Floats:
        return self.steps @ [size.x, size.y, math.hypot(size.x, size.y)]

    def _ellipse(self, size: PixelSize) -> tuple[Floats, Floats, Floats]:
        """Return the axes of the ellipse with the same moments, and the longer one's angle."""
        across = self.geometry[:, kernels.VAR_X] * size.x**2
        down = self.geometry[:, kernels.VAR_Y] * size.y**2
        both = self.geometry[:, kernels.COVARIANCE] * size.area
        middle, reach = (across + down) / 2, np.hypot((down - across) / 2, both)
        tied = np.where(both > 0, np.pi / 4, -np.pi / 4)
        angle = np.where(across == down, tied, np.arctan2(2 * both, down - across) / 2)
        return 4 * np.sqrt(middle + reach), 4 * np.sqrt(np.maximum(middle - reach, 0)), angle


def _geometry(runs: Runs, n_rows: int, size: PixelSize) -> Floats:
    counts = np.bincount(runs.labels, minlength=n_rows)
    counts[0] = 0
    bounds = np.concatenate([[0], np.cumsum(counts)])
    by_label = kernels.sort_by_label(*runs, bounds.copy())
    geometry = np.zeros((n_rows, 6))

    def measure(first: int, stop: int) -> None:
        rows = geometry[first:stop]
        kernels.measure(by_label, bounds[first:], runs.shape[0], size.x, size.y, rows)

    map_chunks(measure, n_rows, _LABELS_AT_ONCE)
    return geometry


def _steps(runs: Runs, n_rows: int) -> Floats:
    (height, width), steps = runs.shape, np.zeros((n_rows, 3))
    strip_height = max(16, _STRIP // width)
    for top in range(0, height, strip_height):
        own = Window(slice(top, min(top + strip_height, height)), slice(0, width))
        seen = own.grown(2, runs.shape)
        frame = (2 - top + seen.rows.start, 2 - seen.rows.stop + own.rows.stop), (2, 2)
        labels = np.pad(runs.paint(seen), frame)
        kernels.add_steps(labels, np.empty_like(labels), steps)
    return steps
