"""k-means on one set of points for many values of k, each run once and only when asked for."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from segkit.cluster.kmeans import KMeans
from segkit.cluster.nearest import as_planes, nearest
from segkit.support import checks
from segkit.support.arrays import Floats

# Few points have many local optima, and restarts on them are cheap.
_FEW_POINTS = 1024
_MOST_RESTARTS = 400
# So many points nearly always show that there are more distinct values than k.
_GLANCE = 1024


class _Run(NamedTuple):
    centers: Floats
    inertia: float


class Sweep:
    """A run depends on its k alone, not on which others were made."""

    def __init__(self, points: ArrayLike, sample_weight: ArrayLike | None) -> None:
        self._planes = as_planes(checks.points(points))
        self._weights = checks.weights(sample_weight, self._planes.shape[1])
        self.n_points = max(float(np.count_nonzero(self._weights)), float(self._weights.sum()))
        self._surely_distinct = len(self._distinct(step=1 + len(self._weights) // _GLANCE))
        self._runs: dict[int, _Run] = {}

    def inertia(self, k: int) -> float:
        return self._run(k).inertia

    def distortion(self, k: int) -> float:
        if self.inertia(k) == 0:
            return 0.0
        labels, errors = nearest(self._planes, self._run(k).centers)
        sums = np.bincount(labels, errors * self._weights)
        return float((sums / np.bincount(labels, self._weights)).sum())

    def has_gaps(self, k: int, deviations: float) -> bool:
        """Return whether every centre lies this many of its cluster's deviations from every other.

        Each deviation is measured along the line between the two centres.
        """
        centers = self._run(k).centers.astype(np.float64)
        labels, _ = nearest(self._planes, centers)

        def stands_apart(cluster: int) -> bool:
            members = np.flatnonzero(labels == cluster)
            lines = np.delete(centers, cluster, axis=0) - centers[cluster]
            offsets = self._planes.take(members, axis=1) - centers[cluster, :, None]
            part_way = lines / np.square(lines).sum(axis=1, keepdims=True) @ offsets
            weights = self._weights[members]
            return bool((np.square(part_way) @ weights).max() * deviations**2 < weights.sum())

        return all(map(stands_apart, range(len(centers))))

    def _run(self, k: int) -> _Run:
        if k not in self._runs:
            is_exact = k >= self._surely_distinct and k >= len(self._all_distinct)
            self._runs[k] = _Run(self._all_distinct, 0.0) if is_exact else self._fit(k)
        return self._runs[k]

    def _fit(self, k: int) -> _Run:
        n_points = len(self._weights)
        restarts = min(_MOST_RESTARTS, 12 * _FEW_POINTS // n_points) if k > 1 else 1
        kmeans = KMeans(k, n_init=restarts if n_points <= _FEW_POINTS else "auto")
        kmeans.fit(self._planes.T, sample_weight=self._weights)
        return _Run(kmeans.cluster_centers_, kmeans.inertia_)

    @cached_property
    def _all_distinct(self) -> Floats:
        return self._distinct(step=1)

    def _distinct(self, step: int) -> Floats:
        planes = self._planes[:, ::step][:, self._weights[::step] > 0]
        planes = planes[:, np.lexsort(planes)]
        is_new = np.ones(planes.shape[1], np.bool_)
        is_new[1:] = (planes[:, 1:] != planes[:, :-1]).any(axis=0)
        return planes.T[is_new]
