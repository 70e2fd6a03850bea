"""A fitted model, and applying it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from segkit.export.guard import not_an_image
from segkit.image.calibration import StatedPixelSize
from segkit.model.classes import renamed
from segkit.model.file import read_model, write_model
from segkit.model.method import ApplyModel
from segkit.model.parameters import Parameters
from segkit.pipeline import Segmenter, segment
from segkit.read.options import ReadOptions, Source
from segkit.segmentation import Segmentation
from segkit.support.arrays import FilePath

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Model(Parameters):
    """The same classes for every image. Make one with `segkit.fit` or `Model.load`.

    Attributes:
        kind: The images that it is for.
        space: Every feature setting, with the values of black and white.
        clusters: Cluster n is `clusters[n - 1]`.
        landmarks: A pixel takes the cluster of the nearest. Without them, Bayes' rule decides.
        unknown_distance: The Mahalanobis distance from every cluster at which a pixel is unknown.
        mixture: For a taught model in which a cluster has several colours, the Gaussians of those.
        context: For a taught model that looks at a pixel's surroundings, how it does.
        validation: For a taught model, the share of left-out strokes that it labels rightly,
            `by_color` alone and as `chosen`.

    Example:
        >>> model = segkit.fit("images/stain.jpg", segkit.KMeans(3))
        >>> model.named({"tissue": [1, 2], "stain": 3}).apply("images/stain.jpg").names
        ('', 'tissue', 'stain', 'unknown')
    """

    @property
    def names(self) -> tuple[str, ...]:
        """The class names, indexed by label: "" for no data first, and "unknown" last."""
        return self.classes.legend.names

    def named(self, classes: Mapping[str, int | Sequence[int]]) -> Model:
        """Return this model with names for its clusters, as in `{"stain": [2, 3], "glass": 1}`.

        Nothing is refitted. Clusters that are named "unknown" are counted as that.
        """
        return replace(self, clusters=renamed(self.clusters, classes))

    def apply(
        self,
        image: Source,
        *,
        unknown: bool = True,
        min_size: int = 1,
        pixel_size: StatedPixelSize | None = None,
        channels: str | None = None,
        mask: ArrayLike | None = None,
        value_range: tuple[float, float] | None = None,
    ) -> Segmentation:
        """Label an image. A class has the same label and colour in every one, even when absent.

        For a Dask array this computes nothing, and returns a `LazySegmentation`.

        Args:
            unknown: Count pixels that are far from every class as "unknown", the last label.
                With False they go to the nearest class.
            min_size, pixel_size, channels, mask, value_range: As in `segment`.
        """
        return segment(
            image,
            ApplyModel(self, unknown),
            min_size=min_size,
            channels=channels,
            mask=mask,
            value_range=value_range,
            pixel_size=pixel_size,
        )

    def apply_video(
        self,
        frames: FilePath | Iterable[Source],
        *,
        noise: float | None = None,
        unknown: bool = True,
        min_size: int = 1,
        pixel_size: StatedPixelSize | None = None,
        channels: str | None = None,
        mask: ArrayLike | None = None,
        value_range: tuple[float, float] | None = None,
    ) -> Iterator[Segmentation]:
        """Label each frame of a video file, or of any run of frames, without flicker.

        A pixel is labelled afresh only when it has changed by more than noise could explain.

        Args:
            noise: The noise's standard deviation, on a scale of 0 to 255. By default it is
                estimated; 0 labels each frame alone.
            unknown, min_size, pixel_size, channels, mask, value_range: As in `apply`.
        """
        from segkit.read.video import Video

        reading = ReadOptions(
            mask=mask, channels=channels, value_range=value_range, pixel_size=pixel_size
        )
        sources = Video.open(frames).frames() if isinstance(frames, str | os.PathLike) else frames
        segmenter = Segmenter(ApplyModel(self, unknown, noise), min_size=min_size)
        return segmenter.frames(map(reading.image, sources))

    def sheet(self, pictures: Source | Iterable[Source], channels: str | None = None) -> Figure:
        """Plot a contact sheet: what each cluster covers, on the images that show them best."""
        from segkit.model.contact_sheet import sheet_of
        from segkit.read.sources import each_source

        return sheet_of(self, list(each_source(pictures)), ReadOptions(channels=channels))

    def save(self, path: FilePath) -> None:
        """Write the model as JSON."""
        write_model(not_an_image(path), self)

    @classmethod
    def load(cls, path: FilePath) -> Model:
        """Read a model that `save` or `segkit fit` wrote."""
        return cls(**read_model(path))

    def __repr__(self) -> str:
        return f"<Model for {self.kind}: {', '.join(self.names[1:])}>"
