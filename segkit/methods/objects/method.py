"""Objects: mean shift in position and colour, then a tree of merges."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Real
from operator import attrgetter

from segkit.errors import SegkitError
from segkit.image import Image
from segkit.image.tiled import TiledImage
from segkit.image.tiles import Window
from segkit.labels.record import Kind
from segkit.labels.sums import Sums
from segkit.methods.objects import streamed
from segkit.methods.objects.finder import Settings
from segkit.methods.objects.steps import build_tree
from segkit.segmentation import Segmentation
from segkit.support import checks
from segkit.tiled.lazy import LazySegmentation
from segkit.tiled.stitched import StitchedLabels

_HEIGHT_PER_DETAIL = 0.7
_BELOW_ALL_MERGES = -1e9  # Finite, as the halves of a leaf that a seam cuts join lower still.


@dataclass(frozen=True)
class SpatialMeanShift:
    """Find an image's objects, as connected regions.

    A network first chooses the working scale. A photograph is reduced to about 0.1 MP, and gives
    its few objects. A crowd of small regions, such as cells or fields, is opened up as far as they
    need. Mean shift then splits the image into small regions of one colour. These merge, always
    the pair that people would least likely part. The result's `settings` have the "scale", in
    working pixels for each of the input's, and a crowd's "diameter".

    The weights were fitted partly on BSDS500, which is offered for non-commercial research and
    education.

    Args:
        spatial_radius: Half the side of the mean-shift window, in the input's pixels. The default
            is 2 working pixels.
        color_radius: The window's reach in CIE Lab, where lightness runs from 0 to 100. Larger
            gives fewer regions to start from. The default is 7, and less in a faint image.
        detail: Higher is finer. Each step up about doubles the number of regions in a photograph.
        merge: False gives the mean-shift regions themselves; `cut` still merges them.
        diameter: The regions' typical width in the input's pixels. It sets the scale, and says
            that the image is a crowd. By default both are judged from the image.

    Example:
        >>> seg = segkit.segment("images/coffee.jpg", segkit.SpatialMeanShift(detail=1))
        >>> seg.cut(20)
        <Segmentation: 20 labels, 600x400>

    References:
        Comaniciu and Meer, "Mean shift: a robust approach toward feature space analysis", 2002.
        Martin, Fowlkes, Tal and Malik, "A database of human segmented natural images", 2001.
    """

    spatial_radius: float | None = None
    color_radius: float | None = None
    detail: float = 0.0
    merge: bool = True
    diameter: float | None = None

    def __post_init__(self) -> None:
        for name in ("spatial_radius", "color_radius", "diameter"):
            if getattr(self, name) is not None:
                checks.positive(name, getattr(self, name))
        if not isinstance(self.detail, Real) or not math.isfinite(self.detail):
            raise SegkitError(f"detail must be a number, such as -1 or 2, not {self.detail!r}")
        if self.detail and not self.merge:
            raise SegkitError("detail says how far to merge, so it cannot go with no merging")

    def segment(
        self, image: Image, *, n_regions: int | None = None, min_size: int = 1
    ) -> Segmentation:
        """Return the regions of an image in memory, with their merge tree."""
        if n_regions is not None:
            n_regions = checks.whole_number("n_regions", n_regions)
        tree, scale = build_tree(image.require_pixels(), self._settings, min_size, n_regions or 0)
        labels, tally = tree.cut(n_regions)
        return Segmentation(
            image, labels, tally, Kind.REGION, settings=scale.as_settings(), tree=tree
        )

    def segment_tiles(self, image: TiledImage, *, min_size: int = 1) -> LazySegmentation:
        """Return the regions of an image that may be larger than memory, without a tree."""
        if image.header.n_pixels > streamed.MOST_PIXELS:
            labels, scale = streamed.stitched_regions(image, self._settings, min_size)
            return LazySegmentation(labels, Kind.REGION, settings=scale.as_settings())
        (whole,) = image.map(attrgetter("image"), [Window.whole(image.shape)])
        seg = self.segment(whole, min_size=min_size)
        labels = StitchedLabels(image, seg.runs, Sums.of(seg, (0, 0)))
        return LazySegmentation(labels, Kind.REGION, settings=dict(seg.settings))

    @property
    def _settings(self) -> Settings:
        level = -_HEIGHT_PER_DETAIL * self.detail if self.merge else _BELOW_ALL_MERGES
        return Settings(self.spatial_radius, self.color_radius, self.diameter, level)
