"""Objects: mean shift in position and colour, then a tree of merges."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Real

from segkit.errors import SegkitError
from segkit.image import Image
from segkit.labels.record import Kind
from segkit.methods.objects.steps import Settings, build_tree
from segkit.methods.objects.weights import shipped_weights
from segkit.segmentation import Segmentation
from segkit.support import checks


@dataclass(frozen=True)
class SpatialMeanShift:
    """Find an image's objects, as connected regions.

    Mean shift splits the image into small regions of one colour. These merge, always the pair
    that people would least likely part, by a model fitted on BSDS500.

    Args:
        spatial_radius: Half the side of the mean-shift window, in the input's pixels. The default
            is about a hundredth of the image's side.
        color_radius: The window's reach in CIE Lab, where lightness runs from 0 to 100. Larger
            gives fewer regions to start from. The default is 7, and less in a faint image.
        detail: Higher is finer. Each step up about doubles the number of regions in a photograph.
        merge: False gives the mean-shift regions themselves; `cut` still merges them.

    Example:
        >>> seg = segkit.segment("images/coffee.jpg", segkit.SpatialMeanShift(detail=1))
        >>> seg.cut(20)
        <Segmentation: 20 labels, 600x400>

    References:
        Comaniciu and Meer, "Mean shift: a robust approach toward feature space analysis", 2002.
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

    def segment(
        self, image: Image, *, n_regions: int | None = None, min_size: int = 1
    ) -> Segmentation:
        if n_regions is not None:
            n_regions = checks.whole_number("n_regions", n_regions)
        settings = Settings(self.spatial_radius, self.color_radius, self.detail, self.merge)
        tree = build_tree(image.require_pixels(), settings, min_size, shipped_weights())
        return Segmentation(image, *tree.cut(n_regions), Kind.REGION, tree=tree)
