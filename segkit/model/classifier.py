"""From pixels to a model's class labels."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from segkit.arrays import Array, Labels, Planes
from segkit.cluster.gaussians import Gaussians, gaussians
from segkit.cluster.landmarks import Landmarks
from segkit.features import PixelFeatures
from segkit.kernels.lookup import look_up
from segkit.model.classes import Classes, Cluster

# Below this, a fresh table's memory costs more than the colours that it could recall.
_PIXELS_WORTH_A_TABLE = 1 << 19


def gaussians_of(clusters: Sequence[Cluster]) -> Gaussians:
    """Priors are equal: how much of a class was scribbled says nothing of how common it is."""
    means = np.array([cluster.mean for cluster in clusters])
    return gaussians(means, np.array([c.covariance for c in clusters]), np.zeros(len(means)))


class Classifier:
    """A `labelling.Classify`. It recalls the 8-bit colours that it has met, in 16 MB."""

    def __init__(
        self,
        clusters: Sequence[Cluster],
        landmarks: Landmarks | None,
        unknown_distance: float,
        table_range: tuple[float, float],
    ) -> None:
        self._classes = Classes.of(clusters)
        self._gaussians = gaussians_of(clusters)
        self._landmarks = landmarks
        self._farthest = unknown_distance**2
        self._table_range = table_range
        self._n_seen = 0

    def __call__(self, features: PixelFeatures, where: slice | Array, labels: Labels) -> None:
        self._n_seen += len(labels)
        if not self._can_use_table(features):
            labels[:] = self._classify(features.at(where))
            return
        image, codes = features.image, np.empty(len(labels), np.uint32)
        if look_up(image.samples(where), image.channels == "bgr", self._table, codes, labels):
            new = np.flatnonzero(labels == 0)
            positions = new + where.start if isinstance(where, slice) else where[new]
            # Threads may race here, but only to write the same label.
            self._table[codes[new]] = labels[new] = self._classify(features.at(positions))

    def _can_use_table(self, features: PixelFeatures) -> bool:
        image, space = features.image, features.space
        return (
            max(self._n_seen, image.n_pixels) >= _PIXELS_WORTH_A_TABLE
            and image.pixels.dtype == np.uint8
            and image.n_channels == 3
            and not space.spatial_weight
            and space.value_range == self._table_range
            and len(self._classes.names) <= 256
        )

    @cached_property
    def _table(self) -> Array:
        return np.zeros(1 << 24, np.uint8)

    def _classify(self, planes: Planes) -> Labels:
        clusters, squared_distances = self._gaussians.classify(planes)
        if self._landmarks is not None:
            clusters = self._landmarks.label(planes)
        labels = self._classes.of_cluster.take(clusters)
        labels[~(squared_distances <= self._farthest)] = len(self._classes.names) - 1
        return labels
