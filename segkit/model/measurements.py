"""What is known of a result whose labels were never in memory at once."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from segkit.arrays import Array
from segkit.image import Image
from segkit.model.model import Applier
from segkit.regions.measure import Extents
from segkit.regions.tally import Tallied, Tally
from segkit.segmentation import Segmentation


class TileSums(NamedTuple):
    totals: Array
    position_sums: Array
    corners: Array
    ends: Array

    @classmethod
    def of(cls, seg: Segmentation, origin: tuple[int, int]) -> TileSums:
        areas, extents = seg.areas[:, None], seg.extents
        corners = extents.boxes[:, :2] + origin
        return cls(
            seg.tally.totals,
            np.rint(np.nan_to_num(extents.centroids) * areas) + areas * origin,
            np.where(areas > 0, corners, np.iinfo(np.int64).max),
            np.where(areas > 0, corners + extents.boxes[:, 2:], 0),
        )

    def merged(self, other: TileSums) -> TileSums:
        return TileSums(
            self.totals + other.totals,
            self.position_sums + other.position_sums,
            np.minimum(self.corners, other.corners),
            np.maximum(self.ends, other.ends),
        )


@dataclass(frozen=True, eq=False)
class Measurements(Tallied):
    """A result without its labels. Its `image` has the picture's size and kind, but no pixels."""

    image: Image
    tally: Tally
    extents: Extents
    names: tuple[str, ...]
    palette: Array
    pixel_size: float | None
    centers: None = None
    bandwidth: None = None

    @classmethod
    def of(
        cls, sums: TileSums, corner: Image, shape: tuple[int, ...], applier: Applier
    ) -> Measurements:
        """`corner` is any part of the picture, whose whole size is `shape`."""
        tally = Tally(sums.totals)
        areas = tally.areas[:, None]
        boxes = np.hstack([sums.corners, sums.ends - sums.corners]) * (areas > 0)
        extents = Extents(sums.position_sums / np.where(areas > 0, areas, np.nan), boxes)
        hollow = np.broadcast_to(corner.pixels[:1, :1], (*shape[:2], *corner.pixels.shape[2:]))
        image = replace(applier.scaled(corner), pixels=hollow, valid=None)
        names, palette, _ = applier.model.classes
        return cls(image, tally, extents, names, palette, applier.pixel_size)


Measured = Segmentation | Measurements
