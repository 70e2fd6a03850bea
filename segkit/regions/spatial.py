"""Objects: mean shift in position and colour, then a tree of merges."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING

from segkit import checks
from segkit.errors import SegkitError

if TYPE_CHECKING:
    from segkit.image import Image
    from segkit.regions.tree import MergeTree


@dataclass(frozen=True)
class SpatialMeanShift:
    """Find a picture's objects, as connected regions.

    Mean shift splits the picture into small regions of one colour. These merge, always the pair
    that people would least likely part, by a model fitted on BSDS500.

    Args:
        spatial_radius: Half the side of the mean-shift window, in the input's pixels. The default
            is about a hundredth of the picture's side.
        color_radius: The window's reach in CIE Lab, where lightness runs from 0 to 100. Larger
            gives fewer regions to start from. The default is 7, and less in a faint picture.
        detail: Higher is finer. Each step up about doubles the number of regions in a photograph.
        merge: False gives the mean-shift regions themselves; `cut` still merges them.
    """

    spatial_radius: float | None = None
    color_radius: float | None = None
    detail: float = 0.0
    merge: bool = True

    def __post_init__(self) -> None:
        for name in ("spatial_radius", "color_radius"):
            if getattr(self, name) is not None:
                checks.positive(name, getattr(self, name))
        if not isinstance(self.detail, Real) or not math.isfinite(self.detail):
            raise SegkitError(f"detail must be a number, such as -1 or 2, not {self.detail!r}")
        if self.detail and not self.merge:
            raise SegkitError("detail says how far to merge, so it cannot go with no merging")

    def build_tree(self, image: Image, min_size: int = 1) -> MergeTree:
        """Return the picture's merge tree, in which no region is under `min_size` pixels."""
        from segkit.regions.objects import build_tree
        from segkit.regions.weights import shipped_weights

        return build_tree(image, self, min_size, shipped_weights())
