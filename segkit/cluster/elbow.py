"""Choosing k where the error of k-means stops falling fast.

Points without clusters lose error as a power of k, which is a straight line on log-log axes. An
elbow is a k at which that line flattens sharply. The test looks only at the neighbours of k, and
never at the ends of the curve, so the range that was asked for cannot move it.
"""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from segkit import checks
from segkit.arrays import Floats
from segkit.cluster.kmeans import KMeans
from segkit.cluster.nearest import as_planes, nearest
from segkit.errors import SegkitError, SegkitWarning

USUAL_KS = range(1, 13)
"""These are always searched, whatever is asked for."""
MAX_K = 256

# How many times steeper the curve must be before k than after it. Uniform noise reaches 2.4, in a
# cube cut into eight.
_SHARPNESS = 2.75
# A step that saves less than this share is within the luck of the starts.
_LEAST_SAVING = 0.05
_FALLBACK_SHARE_LEFT = 0.1
# Few points have many local optima, and restarts on them are cheap.
_FEW_POINTS = 1024


@dataclass(frozen=True, eq=False)
class Elbow:
    """The cost of k-means for each k, and the k to take.

    Attributes:
        ks: The values of k, rising.
        inertia: For each, the sum of squared distances to the centres. The elbow is judged on it.
        distortion: For each, the sum of the clusters' variances.
        k: The k at the elbow; None if there is no clear one among `ks`.
        k_elsewhere: A clear elbow that was found outside `ks`, if any.
    """

    ks: tuple[int, ...]
    inertia: Floats
    distortion: Floats
    k: int | None
    k_elsewhere: int | None = None

    @property
    def verdict(self) -> str:
        if self.k is not None:
            return f"The elbow is at k = {self.k}"
        if self.k_elsewhere is not None:
            return f"No clear elbow in this range; there is one at k = {self.k_elsewhere}"
        return "No clear elbow"


class _Cost(NamedTuple):
    inertia: float
    distortion: float


class _Sweep:
    """Runs k-means once for each k that is asked about."""

    def __init__(self, points: ArrayLike, sample_weight: ArrayLike | None) -> None:
        self.planes = as_planes(checks.points(points))
        self.weights = checks.weights(sample_weight, self.planes.shape[1])
        self.n_points = max(np.count_nonzero(self.weights), self.weights.sum())
        # The mean of equal points can miss them by a rounding error.
        self._negligible = self.weights.sum() * (1e-14 * float(np.abs(self.planes).max())) ** 2
        self._costs: dict[int, _Cost] = {}
        # Going up from 1 finds the k that fits exactly before any k that cannot be reached.
        for k in USUAL_KS:
            self.cost(k)

    def inertia(self, k: int) -> float:
        return self.cost(k).inertia

    def cost(self, k: int) -> _Cost:
        if k not in self._costs:
            is_exact = any(fewer < k and not cost.inertia for fewer, cost in self._costs.items())
            self._costs[k] = _Cost(0.0, 0.0) if is_exact else self._measure(k)
        return self._costs[k]

    def _measure(self, k: int) -> _Cost:
        n_points = len(self.weights)
        restarts = min(400, 12 * _FEW_POINTS // n_points) if k > 1 else 1
        kmeans = KMeans(k, n_init=restarts if n_points <= _FEW_POINTS else "auto")
        kmeans.fit(self.planes.T, sample_weight=self.weights)
        if kmeans.inertia_ <= self._negligible:
            return _Cost(0.0, 0.0)
        labels, errors = nearest(self.planes, kmeans.cluster_centers_)
        sums, sizes = np.bincount(labels, errors * self.weights), np.bincount(labels, self.weights)
        return _Cost(kmeans.inertia_, float((sums / sizes).sum()))


def elbow(
    points: ArrayLike, ks: Iterable[int] = USUAL_KS, sample_weight: ArrayLike | None = None
) -> Elbow:
    """Run k-means on (N, D) points for each of `ks`, and look for the elbow."""
    asked = checked_ks(ks)
    sweep = _Sweep(points, sample_weight)
    inertia, distortion = np.transpose([sweep.cost(k) for k in asked])
    k = find_elbow(sweep.inertia, sweep.n_points, asked)
    if k in asked:
        return Elbow(asked, inertia, distortion, k)
    return Elbow(asked, inertia, distortion, None, k)


def choose_k(points: Floats, weights: Floats) -> int:
    """Return the k at the elbow or, with a warning, the least that explains most of the spread."""
    result = elbow(points, USUAL_KS, weights)
    if result.k is not None:
        return result.k
    left = result.inertia / result.inertia[0]
    index = min(int(np.count_nonzero(left > _FALLBACK_SHARE_LEFT)), len(left) - 1)
    k = result.ks[index]
    message = f"no clear elbow; using k = {k}, which explains {1 - left[index]:.0%} of the variance"
    warnings.warn(message, SegkitWarning, stacklevel=2)
    return k


def find_elbow(inertia: Callable[[int], float], n_points: float, ks: Iterable[int]) -> int | None:
    """Return the largest elbow among the usual k, or else the first among the other `ks`.

    Clusters that lie in groups have an elbow for the groups too; the later one is the clusters'.
    """
    if inertia(1) == 0:
        return 1
    candidates = [*reversed(USUAL_KS[1:]), *(k for k in ks if k > USUAL_KS[-1])]
    return next((k for k in candidates if _is_elbow(inertia, k, n_points)), None)


def checked_ks(ks: Iterable[int]) -> tuple[int, ...]:
    """Return the distinct values of k, rising."""
    given = list(islice(ks, MAX_K + 1)) if isinstance(ks, Iterable) else []
    if not given:
        raise SegkitError(f"ks must be the values of k to try, such as range(1, 13), not {ks!r}")
    values = sorted({checks.whole_number("each k", k) for k in given})
    if max(values[-1], len(given)) > MAX_K:
        raise SegkitError(f"the elbow can be searched up to k = {MAX_K}; ask for a shorter range")
    return tuple(values)


def _is_elbow(inertia: Callable[[int], float], k: int, n_points: float) -> bool:
    def steepness(start: int, stop: int) -> float:
        if inertia(stop) == 0:
            return math.inf
        return math.log(inertia(start) / inertia(stop)) / math.log(stop / start)

    # Any curve plunges as the clusters shrink to single points.
    if 2 * k > n_points or inertia(k) >= (1 - _LEAST_SAVING) * inertia(k - 1):
        return False
    if inertia(k) == 0:
        return True
    # Looking two steps ahead keeps one poor run from passing for a flat curve.
    ahead = (k + 1, k + 2) if 2 * (k + 2) <= n_points else (k + 1,)
    return all(steepness(k - 1, k) > _SHARPNESS * steepness(k, later) for later in ahead)
