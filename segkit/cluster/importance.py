"""Weighted samples that stand in for all the points without losing the rare ones.

Half of a sample is drawn by weight alone, and half by the error that a point has under a rough
clustering of a few points, the pilot. A point unlike the rest is therefore certain to be drawn.
Weights undo the bias, so a sum over the sample estimates the sum over all points.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from segkit.cluster.nearest import nearest
from segkit.cluster.seeding import plus_plus_starts
from segkit.kernels import seeding as kernels
from segkit.support.arrays import Array, Floats, Planes

# A centre with fewer pilot points than this may stand for very few points indeed.
_MIN_PILOT_SUPPORT = 4


def pilot_size(n_clusters: int) -> int:
    return max(1024, 16 * n_clusters)


def spread_positions(total: int, count: int, rng: np.random.Generator) -> Array:
    """Return one random position from each of `count` equal parts of `range(total)`."""
    return ((np.arange(count) + rng.random(count)) * (total / count)).astype(np.int64)


class Importance(NamedTuple):
    """A point's chance of being drawn is `weight * (floor + slope * error)`."""

    centers: Floats
    floor: float
    slope: float

    @classmethod
    def from_pilot(
        cls, pilot: Planes, n_clusters: int, rate: float, rng: np.random.Generator
    ) -> Importance:
        """Aim to draw `rate` points per unit of weight. The pilot was drawn by weight."""
        centers = plus_plus_starts(pilot, np.ones(pilot.shape[1]), 1, n_clusters, rng)[0]
        owners, errors = nearest(pilot, centers)
        is_common = np.bincount(owners, minlength=n_clusters) >= _MIN_PILOT_SUPPORT
        mean_error = float(errors.sum(dtype=np.float64)) / len(errors)
        slope = min(rate / 2 / max(mean_error, 1e-300), float(np.finfo(pilot.dtype).max))
        return cls(centers[is_common], rate / 2, slope)

    def draw(self, planes: Planes, weights: Floats | None, seed: int) -> tuple[Array, Floats]:
        """Return the indices of the points drawn, and how many points each stands for."""
        _, chances = nearest(planes, self.centers)
        with np.errstate(over="ignore"):
            chances *= self.slope
            chances += self.floor
            if weights is not None:
                chances *= weights
        taken = np.empty(len(chances), np.bool_)
        kernels.draw_evenly(chances, seed, taken)
        indices = taken.nonzero()[0]
        return indices, 1 / np.minimum(chances[indices], 1, dtype=np.float64)


def subsample(
    planes: Planes, weights: Floats, size: int, n_clusters: int, rng: np.random.Generator
) -> tuple[Planes, Floats]:
    """Return about `size` weighted points that stand in for these in a k-means run."""
    if len(weights) <= 2 * size:
        return planes, weights
    indices, new_weights = draw_indices(planes, weights, size, n_clusters, rng)
    return planes.take(indices, axis=1), new_weights


def draw_indices(
    planes: Planes, weights: Floats, size: int, n_clusters: int, rng: np.random.Generator
) -> tuple[Array, Floats]:
    """Return which points are drawn for a sample of about `size`, and their new weights."""
    running_weight = np.cumsum(weights)
    total, count = float(running_weight[-1]), pilot_size(n_clusters)
    marks = (np.arange(count) + rng.random()) * (total / count)
    pilot = planes.take(running_weight.searchsorted(marks), axis=1, mode="clip")
    importance = Importance.from_pilot(pilot, n_clusters, size / total, rng)
    indices, multiples = importance.draw(planes, weights, int(rng.integers(1 << 62)))
    return indices, weights[indices] * multiples
