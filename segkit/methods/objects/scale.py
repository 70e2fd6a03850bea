"""How closely an image is looked at."""

from __future__ import annotations

import math
from typing import NamedTuple

OVERVIEW_PIXELS = 384 * 256
"""The working size of a photograph. Half as much again scores little better."""
BEST_WIDTH, MOST_WIDTH = 28, 80
"""Widths of the regions of a crowd, in working pixels."""
_LONGEST_SIDE = 4096  # The network widens a thin strip, so its cost goes by the length alone.
_MOST_ZOOM, _FINEST_WIDTH = 3, 3


class Scale(NamedTuple):
    """A working scale, and what is sought at it."""

    reduction: float
    """The side of a working pixel, in the input's pixels."""
    diameter: float | None = None
    """The typical width of a crowd's regions, in the input's pixels; None for a photograph."""
    grain: float = 1.0
    """Below 1, the leaves of the merge tree are that much smaller than usual."""

    @classmethod
    def overview(cls, shape: tuple[int, ...]) -> Scale:
        """Return the scale at which an image is as large as an ordinary thumbnail."""
        height, width = shape[:2]
        by_area = math.sqrt(height * width / OVERVIEW_PIXELS)
        reduction = max(by_area, max(height, width) / _LONGEST_SIDE, 1 / _MOST_ZOOM)
        return cls(1.0 if 0.8 < reduction < 1.05 else reduction)

    @classmethod
    def of_crowd(cls, diameter: float, shape: tuple[int, ...]) -> Scale:
        """Return the scale for a crowd of regions that wide, in the input's pixels."""
        reduction = max(diameter / BEST_WIDTH, 1 / _MOST_ZOOM)
        if 0.7 < reduction < 1.3:  # Resampling softens borders, so it must be worth while.
            reduction = 1.0
        # An overview is cheap, and shows more than a smaller image.
        coarsest = max(cls.overview(shape).reduction, min(diameter, max(shape[:2])) / MOST_WIDTH)
        grain = min(diameter / _FINEST_WIDTH, 1) ** 2  # Zooming stops before the finest regions do.
        return cls(min(reduction, coarsest), diameter, max(grain, 0.1))

    @property
    def is_crowd(self) -> bool:
        """Whether each small region counts, where in a photograph they would make a texture."""
        return self.diameter is not None

    @property
    def zoom(self) -> float:
        """By how much the network's input is enlarged. Mean shift never needs that."""
        return max(1 / self.reduction, 1.0)

    def finer(self, factor: float) -> Scale:
        """Return a scale that gives about `factor` times as many leaves."""
        reduction = min(max(self.reduction / math.sqrt(factor), 1.0), self.reduction)
        rest = factor * (reduction / self.reduction) ** 2
        return self._replace(reduction=reduction, grain=self.grain / max(rest, 1.0))

    def as_settings(self) -> dict[str, float]:
        """Return what a result reports."""
        scale = {"scale": 1 / self.reduction}
        return scale if self.diameter is None else scale | {"diameter": self.diameter}
