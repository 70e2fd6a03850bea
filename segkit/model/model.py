"""A fitted model, and applying it."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from segkit import checks
from segkit.arrays import is_dask_array
from segkit.cluster.landmarks import Landmarks
from segkit.features import FeatureSpace, PixelFeatures
from segkit.image import Image
from segkit.labelling import Classify, label_pixels
from segkit.model.classes import Classes, Cluster, renamed
from segkit.model.classifier import classifier_of
from segkit.model.kind import PictureKind
from segkit.pipeline import Source, load
from segkit.segmentation import FilePath, Segmentation

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """The same classes for every picture. Make one with `segkit.fit` or `Model.load`.

    Attributes:
        kind: The pictures that it is for.
        space: Every feature setting, with the values of black and white.
        clusters: Cluster n is `clusters[n - 1]`.
        landmarks: A pixel takes the cluster of the nearest. Without them, Bayes' rule decides.
        unknown_distance: The Mahalanobis distance from every cluster at which a pixel is unknown.
    """

    kind: PictureKind
    space: FeatureSpace
    clusters: tuple[Cluster, ...]
    landmarks: Landmarks | None
    unknown_distance: float

    @property
    def names(self) -> tuple[str, ...]:
        """The class names, indexed by label: "" for no data first, and "unknown" last."""
        return self.classes.names

    @cached_property
    def classes(self) -> Classes:
        return Classes.of(self.clusters)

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
        pixel_size: float | None = None,
        channels: str | None = None,
        mask: ArrayLike | None = None,
        value_range: tuple[float, float] | None = None,
    ) -> Segmentation:
        """Label a picture. A class has the same label and colour in every one, even when absent.

        For a Dask array this computes nothing, and returns a `LazySegmentation`.

        Args:
            unknown: Count pixels that are far from every class as "unknown", the last label.
                With False they go to the nearest class.
            pixel_size: The side of a pixel, in any unit; tables then give physical areas.
            channels, mask, value_range: As in `segment`.
        """
        applier = self.applier(unknown=unknown, pixel_size=pixel_size)
        if is_dask_array(image):
            from segkit.model.lazy import LazyPicture, LazySegmentation

            picture = LazyPicture(image, channels, mask, value_range)
            return LazySegmentation(applier, picture)  # type: ignore[return-value]
        return applier(load(image, channels, mask, value_range))

    def apply_video(
        self,
        frames: FilePath | Iterable[Source],
        *,
        noise: float | None = None,
        unknown: bool = True,
        pixel_size: float | None = None,
        channels: str | None = None,
        mask: ArrayLike | None = None,
        value_range: tuple[float, float] | None = None,
    ) -> Iterator[Segmentation]:
        """Label each frame of a video file, or of any run of frames, without flicker.

        A pixel is labelled afresh only when it has changed by more than noise could explain.

        Args:
            noise: The noise's standard deviation, on a scale of 0 to 255. By default it is
                estimated; 0 labels each frame alone.
            unknown, pixel_size, channels, mask, value_range: As in `apply`.
        """
        from segkit.io.video import Video
        from segkit.model.steady import SteadyApplier

        applier = self.applier(unknown=unknown, pixel_size=pixel_size)
        sources = Video.open(frames).frames() if isinstance(frames, str | os.PathLike) else frames
        images = (load(frame, channels, mask, value_range) for frame in sources)
        return map(SteadyApplier(applier, noise), images)

    def sheet(self, pictures: Source | Iterable[Source], channels: str | None = None) -> Figure:
        """Plot what each cluster covers, on those of the pictures that show them best."""
        from segkit.batch.reading import Reading
        from segkit.model.examples import sheet_of
        from segkit.model.sources import Loader, each_source

        return sheet_of(self, list(each_source(pictures)), Loader(Reading(channels=channels)))

    def save(self, path: FilePath) -> None:
        """Write the model as JSON."""
        from segkit.model.file import write_model

        write_model(path, self)

    @classmethod
    def load(cls, path: FilePath) -> Model:
        """Read a model that `save` or `segkit fit` wrote."""
        from segkit.model.file import read_model

        return cls(**read_model(path))

    def applier(self, *, unknown: bool = True, pixel_size: float | None = None) -> Applier:
        size = None if pixel_size is None else checks.positive("pixel_size", pixel_size)
        return Applier(self, bool(unknown), size)

    @cached_property
    def _classifiers(self) -> dict[bool, Classify]:
        distances = {True: self.unknown_distance, False: math.inf}
        return {
            unknown: classifier_of(self.clusters, self.landmarks, distance)
            for unknown, distance in distances.items()
        }

    def __getstate__(self) -> dict[str, Any]:
        """Leave the classifiers' tables behind when the model is sent to a worker."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __repr__(self) -> str:
        return f"<Model for {self.kind}: {', '.join(self.names[1:])}>"


@dataclass(frozen=True)
class Applier:
    """A model with its options: a function from a picture, or a tile, to its Segmentation."""

    model: Model
    unknown: bool
    pixel_size: float | None

    def __call__(
        self, image: Image, origin: tuple[int, int] = (0, 0), longer_side: int | None = None
    ) -> Segmentation:
        model, image = self.model, self.scaled(image)
        space = replace(model.space, value_range=image.value_range)
        features = PixelFeatures(image, space, origin, longer_side)
        names, palette, _ = model.classes
        labels, tally = label_pixels(features, model._classifiers[self.unknown], len(names) - 1)
        return Segmentation(
            image, labels, tally, space, names=names, palette=palette, pixel_size=self.pixel_size
        )

    def scaled(self, image: Image) -> Image:
        """Return the picture with the black and white that the model gives it."""
        kind, space = self.model.kind, self.model.space
        value_range = kind.range_for(image, space.value_range, is_raw=space.space == "bands")
        return replace(image, stated_range=value_range)
