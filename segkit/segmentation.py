"""The one result type."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from segkit import checks
from segkit.arrays import Array, Floats, Labels
from segkit.errors import SegkitError
from segkit.image import Image
from segkit.regions.tally import Tally, number_by_size

if TYPE_CHECKING:
    from segkit.features import FeatureSpace
    from segkit.regions.tree import MergeTree


@dataclass(frozen=True, eq=False, repr=False)
class Segmentation:
    """A label for every pixel of a picture.

    Attributes:
        image: The picture that was segmented.
        labels: int32 (H, W), in 1..n_labels; 0 means no data.
        tally: The sums behind `areas` and `colors`.
        feature_space: What the pixels were clustered by; None for regions.
        centers: (n_labels, D) cluster centres in that space; row 0 belongs to label 1.
        bandwidth: The bandwidth that mean shift used, whether given or estimated.
        tree: The merge tree behind `cut`; None for clusters.
        names: A model's class names, indexed by label.
        palette: A model's (n_labels + 1, 3) 8-bit RGB class colours, indexed by label.
        pixel_size: The side of a pixel in any unit; tables then give areas in its square.
    """

    image: Image
    labels: Labels
    tally: Tally
    feature_space: FeatureSpace | None = None
    centers: Floats | None = None
    bandwidth: float | None = None
    tree: MergeTree | None = None
    names: tuple[str, ...] | None = None
    palette: Array | None = None
    pixel_size: float | None = None

    @classmethod
    def numbered_by_size(cls, image: Image, labels: Labels, n_labels: int) -> Segmentation:
        """Measure `labels`, which are in 0..n_labels, and renumber them in place."""
        tally, _ = number_by_size(labels, Tally.of(image, labels, n_labels), image.channels)
        return cls(image, labels, tally)

    @property
    def n_labels(self) -> int:
        return len(self.tally.totals) - 1

    @property
    def areas(self) -> Array:
        """Pixel counts, indexed by label; `areas[0]` counts the pixels without data."""
        return self.tally.areas

    @property
    def colors(self) -> Floats:
        """Mean pixel values in the input's order and units, as float64, indexed by label."""
        return self.tally.means.reshape(-1, *self.image.pixels.shape[2:])

    def regions(self, min_size: int = 1) -> Segmentation:
        """Return the 4-connected pieces. Smaller ones than `min_size` join a neighbour."""
        from segkit.regions.components import connected_regions

        min_size = checks.whole_number("min_size", min_size)
        labels, tally = connected_regions(self.image, self.labels, min_size)
        return Segmentation(self.image, labels, tally, pixel_size=self.pixel_size)

    def cut(self, n_regions: int) -> Segmentation:
        """Return the level of the merge tree that has `n_regions` regions."""
        if self.tree is None:
            raise SegkitError("only a result of SpatialMeanShift has a merge tree to cut")
        labels, tally = self.tree.cut(checks.whole_number("n_regions", n_regions))
        return replace(self, labels=labels, tally=tally)

    def _repr_png_(self) -> bytes:
        from segkit.draw.notebook import preview_png

        return preview_png(self)

    def __repr__(self) -> str:
        return f"<Segmentation: {self.n_labels} labels, {self.image.width}x{self.image.height}>"
