"""The one result type."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from segkit.draw import images as draw
from segkit.draw.palette import colors_of
from segkit.errors import SegkitError
from segkit.export import formats
from segkit.export import images as export
from segkit.export.guard import not_an_input
from segkit.image.calibration import StatedPixelSize
from segkit.labels.choose import Choice, chosen_columns, chosen_mask, chosen_rows
from segkit.labels.columns import rows_of
from segkit.labels.components import connected_regions
from segkit.labels.given import checked_labels
from segkit.labels.record import Kind, LabelledImage, Legend, Matte, Measurements
from segkit.labels.tally import Tally
from segkit.read.options import ReadOptions, Source
from segkit.support import checks
from segkit.support.arrays import Array, FilePath, Mask
from segkit.support.text import storable


class Result(Measurements):
    """What a `Segmentation` shares with a `LazySegmentation`, which has no pixels at hand."""

    def table(self, labels: Choice = None, *, at: ArrayLike | None = None) -> list[dict[str, Any]]:
        """Return a row of measurements per label, as `pandas.DataFrame` takes them.

        `labels` and `at` choose some of the rows, as in `mask`.
        """
        return list(rows_of(chosen_columns(self, chosen_rows(self, labels, at))))

    def save_table(
        self, path: FilePath, labels: Choice = None, *, at: ArrayLike | None = None
    ) -> None:
        """Write `table(labels, at=at)` as CSV or JSON."""
        from segkit.export.table import writing_table

        columns = chosen_columns(self, chosen_rows(self, labels, at))
        with writing_table(self._not_the_input(path)) as table:
            table.add(columns)

    def save_geojson(
        self,
        path: FilePath,
        labels: Choice = None,
        *,
        at: ArrayLike | None = None,
        simplify: float = 0.0,
    ) -> None:
        """Write each label's polygons, with its row of `table()` and its class as properties.

        Args:
            labels, at: Write only these, as in `mask`.
            simplify: How many pixels an outline may stray from the pixels' edges; more gives
                fewer points. Polygons stay valid, and neighbours still meet.
        """
        from segkit.export.geojson import write_geojson

        chosen = chosen_rows(self, labels, at)
        write_geojson(self._not_the_input(path), self, self._classes(), chosen, simplify)

    def save_coco(
        self,
        path: FilePath,
        labels: Choice = None,
        *,
        at: ArrayLike | None = None,
        simplify: float = 0.0,
    ) -> None:
        """Write each label as a COCO annotation with polygons. Options are as in `save_geojson`."""
        from segkit.export.coco import CocoImage, writing_coco

        with writing_coco(self._not_the_input(path)) as coco:
            part = CocoImage.of(self, chosen_rows(self, labels, at), simplify)
            part.image["file_name"] = storable(Path(self.image.name).name)
            coco.add(part)

    def save_labels(self, path: FilePath) -> None:
        raise NotImplementedError

    def _classes(self) -> Legend | None:
        """Return the name and colour of each row's class or cluster."""
        if self.names is not None and self.palette is not None:
            return Legend(self.names, self.palette)
        clusters = self.parents if self.kind.has_shape else self.row_labels
        if clusters is None:
            return None
        return Legend(tuple(f"cluster {n}" for n in clusters.tolist()), colors_of(clusters))

    def _not_the_input(self, path: FilePath) -> FilePath:
        return not_an_input(path, self.image.files)

    def __repr__(self) -> str:
        size = f"{self.image.width}x{self.image.height}"
        return f"<{type(self).__name__}: {self.n_labels} labels, {size}>"


class Segmentation(LabelledImage, Result):
    """A label for every pixel of an image. `segment` returns one, and `from_labels` builds one.

    Images come back in the input's channel order, type and units; colour made from grey or
    bands is BGR. The `save` methods choose the format by the suffix, and write a file whole or
    not at all. They replace an existing file, unless it is the image that was segmented.

    Attributes:
        image: The image that was segmented.
        labels: int32 (H, W), from 1 by falling size. 0 means no data, or background.
        kind: What a label is: a "region", an "object" on a background, a "cluster" or a "class".
        settings: What the method chose for this image, such as its "bandwidth" or "diameter".
        tally: The sums behind `areas` and `colors`.
        feature_space: What the pixels were clustered by, for clusters and classes.
        centers: (n_labels, D) cluster centres in that space; row 0 belongs to label 1.
        tree: The merge tree behind `cut`, if the method builds one.
        matte: Works out the soft edge behind `cutout`, if the method has one.

    Example:
        >>> row = np.array([[0, 0, 255, 0, 0]], np.uint8)
        >>> seg = segkit.segment(row, segkit.KMeans(2))
        >>> seg.labels, seg.areas
        (array([[1, 1, 2, 1, 1]], dtype=int32), array([0, 4, 1]))
        >>> seg.regions()
        <Segmentation: 3 labels, 5x1>
    """

    @classmethod
    def from_labels(
        cls,
        image: Source,
        labels: ArrayLike,
        *,
        kind: str = "object",
        pixel_size: StatedPixelSize | None = None,
        channels: str | None = None,
        mask: ArrayLike | None = None,
        value_range: tuple[float, float] | None = None,
    ) -> Segmentation:
        """Wrap a label map from any tool, to measure, draw and export it. Its ids are kept.

        Args:
            image: As in `segment`.
            labels: (H, W) whole numbers, which may have gaps. 0 is the background.
            kind: "object" or "region", whose shapes are measured, or "cluster".
            pixel_size, channels, mask, value_range: As in `segment`.

        Example:
            >>> seg = segkit.Segmentation.from_labels([[10, 20, 30, 50]], [[0, 7, 99, 99]])
            >>> [(row["label"], row["mean_gray"]) for row in seg.table()]
            [(7, 20.0), (99, 40.0)]
        """
        kind = Kind(checks.one_of("kind", kind, (Kind.OBJECT, Kind.REGION, Kind.CLUSTER)))
        options = ReadOptions(
            mask=mask, channels=channels, value_range=value_range, pixel_size=pixel_size
        )
        image = options.image(image)
        labels, ids, rows = checked_labels(image, labels)
        tally, has_gaps = Tally.of(image, rows, len(ids) - 1), ids[-1] >= len(ids)
        return cls(image, labels, tally, kind, ids=ids if has_gaps else None)

    def regions(self, min_size: int = 1) -> Segmentation:
        """Return the 4-connected pieces. Smaller ones than `min_size` join a neighbour.

        A piece of a class or a cluster keeps its name or its number, which tables give.
        """
        min_size = checks.whole_number("min_size", min_size)
        labels, tally, came_from = connected_regions(self.image, self.rows, min_size)
        parents = self.parents if self.kind.has_shape else self.row_labels
        return Segmentation(
            self.image,
            labels,
            tally,
            self.kind if self.kind.has_shape else Kind.REGION,
            settings=self.settings,
            matte=self.matte if min_size == 1 else None,
            legend=self.legend,
            parents=None if parents is None else parents[came_from],
        )

    def cut(self, n_regions: int) -> Segmentation:
        """Return the level of the merge tree that has `n_regions` regions."""
        if self.tree is None:
            raise SegkitError("only a result of SpatialMeanShift has a merge tree to cut")
        labels, tally = self.tree.cut(checks.whole_number("n_regions", n_regions))
        return replace(self, labels=labels, tally=tally)

    def render(self, colors: str = "mean") -> Array:
        """Return each label in its "mean" colour, or in a "distinct" one.

        Pixels without a label are 0, or NaN in floats.
        """
        return np.asarray(draw.filled(self, colors))

    def overlay(
        self, color: ArrayLike | None = None, width: int | None = None, *, numbers: bool = False
    ) -> Array:
        """Return the image with the borders drawn. A model's classes are tinted as well.

        Args:
            color: The lines' (red, green, blue) in 0..255; yellow by default.
            width: Their width in pixels; by default it grows with the image.
            numbers: Write each label's number on it, so that its row in `table()` can be found.
        """
        return np.asarray(draw.overlay(self, color, width, numbers))

    def mask(self, labels: Choice = None, *, at: ArrayLike | None = None) -> Mask:
        """Return a boolean (H, W) mask of the chosen labels; of objects, all by default.

        Args:
            labels: One or more numbers, or names of a model's classes. A name chooses all the
                pieces of its class.
            at: Also choose the label at this (x, y), or at each of several.
        """
        return chosen_mask(self, labels, at)

    def cutout(
        self,
        labels: Choice = None,
        *,
        at: ArrayLike | None = None,
        crop: bool = False,
        background: draw.Color | None = None,
    ) -> Array:
        """Return the image with all but `mask(labels, at=at)` erased. Colour gains alpha.

        The subject of a `Cutout` has a soft edge, which is worked out on each call.

        Args:
            crop: Return only the box around what is left.
            background: Lay it on this colour: (red, green, blue), "#rrggbb" or a name.
        """
        keep = self._kept(labels, at)
        return np.asarray(draw.cutout(self.image, keep, crop=crop, background=background))

    def save(self, path: FilePath, colors: str = "mean") -> None:
        """Write `render(colors)`, with the pixels without data transparent."""
        filled = draw.filled(self, colors, as_rgb=True)
        export.write_image(self._not_the_input(path), filled, stretch=colors != "mean")

    def save_overlay(
        self,
        path: FilePath,
        color: ArrayLike | None = None,
        width: int | None = None,
        *,
        numbers: bool = False,
    ) -> None:
        """Write `overlay(color, width)`. Except in TIFF, it fills the range from black to white."""
        overlay = draw.overlay(self, color, width, numbers)
        export.write_image(self._not_the_input(path), overlay, stretch=True)

    def save_mask(
        self, path: FilePath, labels: Choice = None, *, at: ArrayLike | None = None
    ) -> None:
        """Write `mask(labels, at=at)` as PNG, TIFF or NPY."""
        export.write_mask(self._not_the_input(path), self.mask(labels, at=at), self.image)

    def save_cutout(
        self,
        path: FilePath,
        labels: Choice = None,
        *,
        at: ArrayLike | None = None,
        crop: bool = False,
        background: draw.Color | None = None,
    ) -> None:
        """Write `cutout(...)` as a transparent PNG, TIFF or WebP; with a background, JPEG too."""
        (formats.CUTOUT if background is None else formats.IMAGE).of(path)
        cutout = draw.cutout(self.image, self._kept(labels, at), crop=crop, background=background)
        export.write_image(self._not_the_input(path), cutout)

    def save_labels(self, path: FilePath) -> None:
        """Write `labels` as PNG, TIFF or NPY. A TIFF keeps the input's position on a map."""
        highest = int(self.row_labels[-1])
        export.write_labels(self._not_the_input(path), self.labels, highest, self.image)

    def _kept(self, labels: Choice, at: ArrayLike | None) -> Mask | Matte:
        chosen = chosen_rows(self, labels, at)
        if self.matte and (chosen is None or (chosen[1:].all() and not chosen[0])):
            return self.matte()
        return self.mask(labels, at=at)

    def _repr_png_(self) -> bytes:
        from segkit.draw.notebook import preview_png

        return preview_png(self)
