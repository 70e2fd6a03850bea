"""The one result type."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from segkit import checks
from segkit.arrays import Array, Floats, Labels, Mask
from segkit.draw import pictures
from segkit.errors import SegkitError
from segkit.image import Image
from segkit.io import formats, write
from segkit.io.columns import columns_of, rows_of
from segkit.io.text import printable
from segkit.regions.choose import chosen_mask
from segkit.regions.measure import Extents
from segkit.regions.tally import Tallied, Tally

if TYPE_CHECKING:
    from segkit.features import FeatureSpace
    from segkit.regions.tree import MergeTree

FilePath = str | os.PathLike[str]


@dataclass(frozen=True, eq=False, repr=False)
class Segmentation(Tallied):
    """A label for every pixel of a picture.

    Pictures come back in the input's channel order, type and units; colour made from grey or
    bands is BGR. The `save` methods choose the format by the suffix, and write a file whole or
    not at all. They replace an existing file, unless it is the picture that was segmented.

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

    @cached_property
    def extents(self) -> Extents:
        """Centroids and boxes, indexed by label."""
        return Extents.of(self.labels, self.areas)

    def regions(self, min_size: int = 1) -> Segmentation:
        """Return the 4-connected pieces. Smaller ones than `min_size` join a neighbour."""
        from segkit.regions.components import connected_regions

        min_size = checks.whole_number("min_size", min_size)
        labels, tally = connected_regions(self.image, self.labels, min_size)
        pieces = Segmentation(self.image, labels, tally, pixel_size=self.pixel_size)
        if self.names is None or min_size > 1:  # A joined piece has no one class.
            return pieces
        classes = np.zeros(pieces.n_labels + 1, np.int32)
        classes[labels] = self.labels
        names = tuple(self.names[label] for label in classes.tolist())
        palette = None if self.palette is None else self.palette[classes]
        return replace(pieces, names=names, palette=palette)

    def cut(self, n_regions: int) -> Segmentation:
        """Return the level of the merge tree that has `n_regions` regions."""
        if self.tree is None:
            raise SegkitError("only a result of SpatialMeanShift has a merge tree to cut")
        labels, tally = self.tree.cut(checks.whole_number("n_regions", n_regions))
        return replace(self, labels=labels, tally=tally)

    def render(self, colors: str = "mean") -> Array:
        """Return each label in its "mean" colour, or in a "distinct" one.

        Pixels without data are 0, or NaN in floats.
        """
        return np.asarray(pictures.filled(self, colors))

    def overlay(self, color: ArrayLike | None = None, width: int | None = None) -> Array:
        """Return the picture with the borders drawn. A model's classes are tinted as well.

        Args:
            color: The lines' (red, green, blue) in 0..255; yellow by default.
            width: Their width in pixels; by default it grows with the picture.
        """
        return np.asarray(pictures.overlay(self, color, width))

    def mask(self, labels: ArrayLike | None = None, *, at: ArrayLike | None = None) -> Mask:
        """Return a boolean (H, W) mask of one or more labels, or of those at points (x, y)."""
        return chosen_mask(self.labels, self.n_labels, labels, at)

    def cutout(self, labels: ArrayLike | None = None, *, at: ArrayLike | None = None) -> Array:
        """Return the picture with all but `mask(labels, at=at)` erased. Colour gains alpha."""
        return np.asarray(pictures.cutout(self.image, self.mask(labels, at=at)))

    def table(self) -> list[dict[str, Any]]:
        """Return a row of measurements per label, as `pandas.DataFrame` takes them."""
        return list(rows_of(columns_of(self)))

    def save(self, path: FilePath, colors: str = "mean") -> None:
        """Write `render(colors)`, with the pixels without data transparent."""
        picture = pictures.filled(self, colors, as_rgb=True)
        write.write_picture(self._not_the_input(path), picture, stretch=colors != "mean")

    def save_overlay(
        self, path: FilePath, color: ArrayLike | None = None, width: int | None = None
    ) -> None:
        """Write `overlay(color, width)`."""
        picture = pictures.overlay(self, color, width)
        write.write_picture(self._not_the_input(path), picture, stretch=True)

    def save_mask(
        self, path: FilePath, labels: ArrayLike | None = None, *, at: ArrayLike | None = None
    ) -> None:
        """Write `mask(labels, at=at)` as PNG, TIFF or NPY."""
        mask = self.mask(labels, at=at)
        write.write_mask(self._not_the_input(path), mask, self.image.georeference)

    def save_cutout(
        self, path: FilePath, labels: ArrayLike | None = None, *, at: ArrayLike | None = None
    ) -> None:
        """Write `cutout(labels, at=at)` as a transparent PNG, TIFF or WebP."""
        formats.CUTOUT.of(path)
        picture = pictures.cutout(self.image, self.mask(labels, at=at))
        write.write_picture(self._not_the_input(path), picture)

    def save_labels(self, path: FilePath) -> None:
        """Write `labels` as PNG, TIFF or NPY. A TIFF keeps the input's position on a map."""
        georeference = self.image.georeference
        write.write_labels(self._not_the_input(path), self.labels, self.n_labels, georeference)

    def save_table(self, path: FilePath) -> None:
        """Write `table()` as CSV or JSON."""
        from segkit.io.table import writing_table

        with writing_table(self._not_the_input(path)) as table:
            table.add(columns_of(self))

    def save_geojson(self, path: FilePath) -> None:
        """Write each label's polygons, with its row of `table()` as properties."""
        from segkit.io.geojson import write_geojson

        write_geojson(self._not_the_input(path), self)

    def save_coco(self, path: FilePath) -> None:
        """Write each label as a COCO annotation."""
        from segkit.io.coco import CocoImage, writing_coco

        with writing_coco(self._not_the_input(path)) as coco:
            coco.add(CocoImage.of(self))

    def _not_the_input(self, path: FilePath) -> FilePath:
        with suppress(OSError):
            if self.image.name and Path(path).samefile(self.image.name):
                raise SegkitError(f"{printable(path)}: this is the input; choose another name")
        return path

    def _repr_png_(self) -> bytes:
        from segkit.draw.notebook import preview_png

        return preview_png(self)

    def __repr__(self) -> str:
        return f"<Segmentation: {self.n_labels} labels, {self.image.width}x{self.image.height}>"
