"""Choosing k where the error of k-means stops falling fast.

Points without clusters lose error as a power of k, which is a straight line on log-log axes. An
elbow is a k at which that line flattens sharply. One large cluster, or the mixed colours along
edges, can blunt the bend, so a slight one counts too if the clusters have gaps between them.

The test looks only at the neighbours of k, so the range that was asked for cannot move it.
"""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from segkit.cluster.sweep import Sweep
from segkit.errors import SegkitError, SegkitWarning
from segkit.support import checks
from segkit.support.arrays import Floats

USUAL_KS = range(1, 13)
"""These are always searched, whatever is asked for."""
MAX_K = 256

# How many times steeper the curve must be before k than after it. Uniform noise reaches 2.4, in a
# cube cut into eight.
_SHARPNESS = 2.75
# Noise falls no faster than k to the power -2, which it does in one dimension.
_STEEPER_THAN_NOISE = 2.3
# A step that saves less than this share is within the luck of the starts.
_LEAST_SAVING = 0.05
# How many deviations apart centres must be. Two halves of uniform noise are 3.5 apart.
_GAP = 5.0
_POINTS_TO_SEE_A_GAP = 10
# A step that saves less than this share of the whole may only part the whole numbers that noise
# was rounded to. Such an elbow counts only if there is no other.
_FAINT_SAVING = 2e-4
_FALLBACK_SHARE_LEFT = 0.1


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


def elbow(
    points: ArrayLike, ks: Iterable[int] = USUAL_KS, sample_weight: ArrayLike | None = None
) -> Elbow:
    """Run k-means on (N, D) points for each of `ks`, and look for the elbow."""
    asked = checked_ks(ks)
    sweep = Sweep(points, sample_weight)
    inertia, distortion = np.transpose([(sweep.inertia(k), sweep.distortion(k)) for k in asked])
    found = find_elbow(sweep, asked)
    if found in asked:
        return Elbow(asked, inertia, distortion, found)
    return Elbow(asked, inertia, distortion, None, found)


def choose_k(points: Floats, weights: Floats) -> int:
    """Return the k at the elbow or, with a warning, the least that explains most of the spread."""
    result = elbow(points, USUAL_KS, weights)
    if found := result.k or result.k_elsewhere:
        return found
    left = result.inertia / result.inertia[0]
    index = min(int(np.count_nonzero(left > _FALLBACK_SHARE_LEFT)), len(left) - 1)
    k = result.ks[index]
    message = f"no clear elbow; using k = {k}, which explains {1 - left[index]:.0%} of the variance"
    warnings.warn(message, SegkitWarning, stacklevel=2)
    return k


def find_elbow(sweep: Sweep, ks: Iterable[int]) -> int | None:
    """Return the last elbow among the usual k, or else the first among the larger `ks`.

    Clusters that lie in groups have an elbow for the groups too; the later one is the clusters'.
    For that reason the search goes twice as far if the curve is still plunging.
    """
    inertia = sweep.inertia
    if inertia(1) == 0:
        return 1

    def is_faint(k: int) -> bool:
        return inertia(k - 1) - inertia(k) < _FAINT_SAVING * inertia(1)

    largest = USUAL_KS[-1]
    if inertia(largest) and _steepness(sweep, largest, 2 * largest) > _STEEPER_THAN_NOISE:
        largest *= 2
    always = sorted(range(largest, 1, -1), key=is_faint)
    return next(
        (k for k in [*always, *(k for k in ks if k > largest)] if _is_elbow(sweep, k)), None
    )


def checked_ks(ks: Iterable[int]) -> tuple[int, ...]:
    """Return the distinct values of k, rising."""
    given = list(islice(ks, MAX_K + 1)) if isinstance(ks, Iterable) else []
    if not given:
        raise SegkitError(f"ks must be the values of k to try, such as range(1, 13), not {ks!r}")
    values = sorted({checks.whole_number("each k", k) for k in given})
    if max(values[-1], len(given)) > MAX_K:
        raise SegkitError(f"the elbow can be searched up to k = {MAX_K}; ask for a shorter range")
    return tuple(values)


def _steepness(sweep: Sweep, start: int, stop: int) -> float:
    if sweep.inertia(stop) == 0:
        return math.inf
    return math.log(sweep.inertia(start) / sweep.inertia(stop)) / math.log(stop / start)


def _is_elbow(sweep: Sweep, k: int) -> bool:
    inertia, n_points = sweep.inertia, sweep.n_points

    def flattens(times: float) -> bool:
        # Looking two steps ahead keeps one poor run from passing for a flat curve.
        ahead = (k + 1, k + 2) if 2 * (k + 2) <= n_points else (k + 1,)
        before = _steepness(sweep, k - 1, k)
        return all(before > times * _steepness(sweep, k, later) for later in ahead)

    # Any curve plunges as the clusters shrink to single points.
    if 2 * k > n_points or inertia(k) >= (1 - _LEAST_SAVING) * inertia(k - 1):
        return False
    if inertia(k) == 0 or flattens(_SHARPNESS):
        return True
    return n_points >= _POINTS_TO_SEE_A_GAP * k and flattens(1) and sweep.has_gaps(k, _GAP)
