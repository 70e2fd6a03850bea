"""Classes that are each a mixture of Gaussians."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from segkit.cluster.bayes import invertible_covariances
from segkit.cluster.gaussians import Gaussians, gaussians
from segkit.cluster.kmeans import KMeans
from segkit.cluster.moments import Moments
from segkit.support.arrays import Floats, Labels, Planes

_LEAST_SHARE, _FEWEST_POINTS = 0.1, 20


@dataclass(frozen=True, eq=False)
class Mixture:
    """M Gaussians, in the order of their classes. All classes are equally likely.

    Attributes:
        classes: (M,) the class of each, from 0.
        weights: (M,) each one's share of its class.
        means: (M, D).
        covariances: (M, D, D).
    """

    classes: Labels
    weights: Floats
    means: Floats
    covariances: Floats

    @classmethod
    def fit(cls, points: Floats, labels: Labels, floor: Floats, most_each: int = 1) -> Mixture:
        """Split each class by k-means. `floor` is a (D, D) covariance that is added to all."""
        components = np.empty(len(points), np.int32)
        classes: list[int] = []
        scaled = points / np.sqrt(points.var(axis=0) + floor.diagonal())
        for label in range(labels.max() + 1):
            parts = _split(scaled[labels == label], most_each)
            components[labels == label] = len(classes) + parts
            classes += [label] * (parts.max() + 1)
        moments = Moments.of(points, np.ones(len(points)), components)
        weights = moments.weights / np.bincount(classes, moments.weights)[classes]
        covariances = invertible_covariances(moments, np.dtype(np.float32), noise=0.0)
        return cls(np.array(classes, np.int32), weights, moments.means, covariances + floor)

    @cached_property
    def gaussians(self) -> Gaussians:
        return gaussians(self.means, self.covariances, np.log(self.weights))

    def costs(self, planes: Planes) -> tuple[Floats, Floats]:
        """Return (K, N) minus twice the log density of each class's likeliest Gaussian, bar a
        constant, and the (N,) least squared Mahalanobis distance to any.
        """
        squares = self.gaussians.squared_distances(planes)
        least = squares.min(axis=0)
        squares += self.gaussians.costs[:, None].astype(squares.dtype)
        if len(squares) > self.classes[-1] + 1:
            squares = np.stack(
                [squares[self.classes == k].min(axis=0) for k in np.unique(self.classes)]
            )
        return squares, least

    def pooled(self) -> tuple[Floats, Floats]:
        """Return the (K, D) mean and the (K, D, D) covariance of each whole class."""
        shares = (self.classes == np.unique(self.classes)[:, None]) * self.weights
        means = shares @ self.means
        offsets = self.means - means[self.classes]
        return means, np.tensordot(
            shares, self.covariances + offsets[..., None] * offsets[:, None], 1
        )

    def predict(self, planes: Planes) -> Labels:
        return self.classes.take(self.gaussians.classify(planes)[0])


def _split(points: Floats, most: int) -> Labels:
    """Return the finest k-means clustering, up to `most`, in which no part is slight."""
    for k in range(min(most, len(np.unique(points, axis=0))) if most > 1 else 1, 1, -1):
        parts = KMeans(k, n_init=2).fit_predict(points)
        if np.bincount(parts).min() >= max(_FEWEST_POINTS, _LEAST_SHARE * len(points)):
            return parts
    return np.zeros(len(points), np.int32)
