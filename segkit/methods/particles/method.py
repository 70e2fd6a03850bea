"""Particles: many small objects on a background, found and separated by a small network."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from segkit.errors import SegkitError
from segkit.image import Image
from segkit.image.tiled import TiledImage
from segkit.labels.record import Kind
from segkit.methods.particles.plan import make_plan
from segkit.methods.particles.tiles import label_objects
from segkit.segmentation import Segmentation
from segkit.support import checks
from segkit.tiled.lazy import LazySegmentation

_LARGEST_DIAMETER = 1000


@dataclass(frozen=True)
class Particles:
    """Find and separate many small objects: nuclei, colonies, seeds, grains, beads.

    The objects may be bright or dark, dim beside bright, unevenly lit, and touching. A small
    network says which pixels belong to an object and which way its centre lies; the pixels then
    climb to their modes, as in mean shift. The labels count from 1 by falling size, the
    background is 0, and `settings["diameter"]` is the objects' typical width.

    `segment` takes three options with this method. Objects of fewer pixels than `min_size` or of
    more than `max_size` become background, and so do those on the image's edge with `drop_edge`.

    Args:
        diameter: A typical object's width in pixels, as that of a disc with the same area.
            Objects from a third to three times as wide are found. By default it is estimated,
            from 5 to 300. State it to choose between, say, cells and the spots inside them.

    Example:
        >>> segkit.segment("images/coins.png", segkit.Particles())
        <Segmentation: 24 labels, 384x303>
        >>> segkit.segment("images/coins.png", segkit.Particles(), min_size=3000).n_labels
        1

    References:
        Stringer et al., "Cellpose: a generalist algorithm for cellular segmentation", 2021.
    """

    diameter: float | None = None

    def __post_init__(self) -> None:
        if (
            self.diameter is not None
            and checks.positive("diameter", self.diameter) > _LARGEST_DIAMETER
        ):
            raise SegkitError(
                f"diameter can be at most {_LARGEST_DIAMETER:,} pixels, not {self.diameter:g}; "
                "shrink the image first"
            )

    def segment(
        self,
        image: Image,
        *,
        min_size: int = 1,
        max_size: int | None = None,
        drop_edge: bool = False,
    ) -> Segmentation:
        tiles = TiledImage.of(image.require_pixels())
        return self.segment_tiles(
            tiles, min_size=min_size, max_size=max_size, drop_edge=drop_edge
        ).compute()

    def segment_tiles(
        self,
        image: TiledImage,
        *,
        min_size: int = 1,
        max_size: int | None = None,
        drop_edge: bool = False,
    ) -> LazySegmentation:
        most = math.inf if max_size is None else checks.whole_number("max_size", max_size, min_size)
        parts, groups = label_objects(image, make_plan(image, self.diameter))
        objects = parts.joined(groups)
        areas = objects.sums.tally.areas
        diameter = self.diameter
        if diameter is None and objects.n_labels:
            diameter = 2 * math.sqrt(np.median(areas[1:]) / math.pi)
        is_kept = (min_size <= areas) & (areas <= most)
        if drop_edge:
            is_kept &= ~objects.sums.extents.touch_edge(image.shape)
        if not is_kept[1:].all():
            objects = objects.joined(np.arange(len(areas), dtype=np.int32) * is_kept)
        return LazySegmentation(
            objects, Kind.OBJECT, settings={"diameter": diameter} if diameter else {}
        )
