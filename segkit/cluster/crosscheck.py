"""segkit's k-means beside `cv2.kmeans`."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from segkit.cluster.distances import euclidean, squared_euclidean
from segkit.cluster.importance import spread_positions
from segkit.cluster.kmeans import KMeans
from segkit.errors import SegkitError
from segkit.support import checks
from segkit.support.arrays import Array, Floats, Labels
from segkit.support.parallel import map_chunks, on_own_thread

MAX_K = 1024
# OpenCV adds in float32. On more points than this its centres drift, and it takes another path.
_SAME_START_POINTS = 1 << 15
# OpenCV stops at 100 rounds, and the first only turns the starting labels into centres.
_SAME_START_STEPS = 99
_SAME_START_ERROR_GAP = 0.005
_SAME_START_AGREEMENT = 0.9
# Other starts end in other local optima, so only a far larger error is a fault.
_OWN_START_ERROR_GAP = 0.25
# Centres that were fitted on a sample add well under this share to the error.
_UNSETTLED = 0.05
# Errors below this share of the points' whole scatter are OpenCV's rounding.
_ROUNDING = 1e-6
_CHUNK = 1 << 15


class Clustering(NamedTuple):
    labels: Labels
    centers: Floats


@dataclass(frozen=True)
class Comparison:
    """One run of each k-means on the same points.

    Attributes:
        n_points: How many points that was.
        agreement: The share of points in the same cluster, after pairing clusters by overlap.
        center_distance: The largest distance between paired centres.
        error, opencv_error: Sums of squared distances, recomputed from labels in float64.
        seconds, opencv_seconds: The time of each run.
    """

    n_points: int
    agreement: float
    center_distance: float
    error: float
    opencv_error: float
    seconds: float
    opencv_seconds: float


@dataclass(frozen=True)
class Crosscheck:
    """Both comparisons, and what is wrong with them.

    Attributes:
        k: The number of clusters.
        same_start: Both from one k-means++ start, where they should end alike.
        own_start: Each as it is normally run, where only the errors should be alike.
        problems: A sentence for each real disagreement.
    """

    k: int
    same_start: Comparison
    own_start: Comparison
    problems: tuple[str, ...]

    @property
    def agrees(self) -> bool:
        return not self.problems


def crosscheck(
    points: ArrayLike, k: int, seed: int = 0, ours: Callable[[], Clustering] | None = None
) -> Crosscheck:
    """Compare the two on (N, D) points. `ours` replaces `KMeans(k)` in the run from own starts."""
    rows = checks.points(points)
    checks.whole_number("k in a cross-check", k, most=MAX_K)
    if len(rows) < 2:
        raise SegkitError("cv2.kmeans cannot cluster a single point; give at least two")
    seed = checks.whole_number("the seed", seed, minimum=0)
    ours = ours or (lambda: _fit(KMeans(k, random_state=seed), rows))
    first = ours()  # This also loads the kernels, which is not to be timed.
    k = len(first.centers)
    own = _compare(rows, ours, _opencv(rows, k, seed))

    rng = np.random.default_rng(seed)
    few = rows
    if len(rows) > _SAME_START_POINTS:
        few = rows[spread_positions(len(rows), _SAME_START_POINTS, rng)]
    rounding = _ROUNDING * float(few.var(axis=0, dtype=np.float64).sum())
    same = _from_the_same_start(few, k, seed)
    if _same_start_problems(same, rounding):
        # Whole numbers can lie midway between centres, where either side is right. A nudge ends
        # such ties, and cures no fault.
        nudges = rng.normal(0, (rounding / few.shape[1]) ** 0.5, few.shape)
        same = _from_the_same_start(few + nudges, k, seed)
    problems = _same_start_problems(same, rounding)
    if not own.error <= own.opencv_error * (1 + _OWN_START_ERROR_GAP) + rounding * len(rows):
        problems.append(f"from their own starts, {_both_errors(own)}")
    if not _error_off_the_means(rows, first) <= _UNSETTLED * own.error + rounding * len(rows):
        problems.append("from its own start, segkit's centres are not the means of their clusters")
    return Crosscheck(k, same, own, tuple(problems))


def _from_the_same_start(points: Floats, k: int, seed: int) -> Comparison:
    k = min(k, len(np.unique(points, axis=0)))
    labels = KMeans(k, n_init=1, max_iter=1, random_state=seed).fit(points).labels_
    means = [points[labels == label].mean(axis=0, dtype=np.float64) for label in range(k)]
    kmeans = KMeans(k, init=np.array(means), max_iter=_SAME_START_STEPS, tol=0)
    return _compare(points, lambda: _fit(kmeans, points), _opencv(points, k, seed, labels))


def _fit(kmeans: KMeans, points: Floats) -> Clustering:
    return Clustering(kmeans.fit(points).labels_, kmeans.cluster_centers_)


def _opencv(
    points: Floats, k: int, seed: int, start: Labels | None = None
) -> tuple[Clustering, float]:
    """Return OpenCV's result and its seconds, from starting labels or from k-means++."""
    # Centred and scaled, any points fit float32, and one epsilon suits them all.
    origin = points.mean(axis=0, dtype=np.float64)
    scale = float(euclidean(points.max(axis=0), points.min(axis=0))) or 1.0
    data = np.empty(points.shape, np.float32)
    for dim, center in enumerate(origin):
        data[:, dim] = (points[:, dim] - center) / scale
    if start is None:  # The article's settings: its epsilon of 1 is 1/442 of the colour cube.
        rounds, epsilon, attempts, flags = 10, 1 / 442, 3, cv2.KMEANS_PP_CENTERS
    else:
        rounds, epsilon, attempts, flags = (
            1 + _SAME_START_STEPS,
            0,
            1,
            cv2.KMEANS_USE_INITIAL_LABELS,
        )
    criteria = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_MAX_ITER, rounds, epsilon)
    first_labels = np.zeros(len(points), np.int32) if start is None else start.copy()

    def run() -> tuple[Clustering, float]:
        cv2.setRNGSeed(seed % 2**31)
        began = time.perf_counter()
        _, labels, centers = cv2.kmeans(data, k, first_labels[:, None], criteria, attempts, flags)
        seconds = time.perf_counter() - began
        in_units = np.asarray(centers, np.float64) * scale + origin
        return Clustering(np.asarray(labels, np.int32).ravel(), in_units), seconds

    # OpenCV's random stream belongs to a thread, so a new thread leaves the caller's alone.
    return on_own_thread(run)


def _compare(
    points: Floats, run_ours: Callable[[], Clustering], opencv: tuple[Clustering, float]
) -> Comparison:
    began = time.perf_counter()
    ours = run_ours()
    seconds = time.perf_counter() - began
    theirs, opencv_seconds = opencv
    k = len(theirs.centers)
    overlap = np.bincount(ours.labels * k + theirs.labels, minlength=k * k).reshape(k, k)
    partners = _pair_up(overlap)
    return Comparison(
        n_points=len(points),
        agreement=float(overlap[np.arange(k), partners].sum() / len(points)),
        center_distance=float(euclidean(ours.centers, theirs.centers[partners]).max()),
        error=_error(points, ours),
        opencv_error=_error(points, theirs),
        seconds=seconds,
        opencv_seconds=opencv_seconds,
    )


def _pair_up(overlap: Array) -> Array:
    """Return a column for each row, taking the largest overlaps first."""
    left, partners = overlap.copy(), np.empty(len(overlap), np.intp)
    for _ in range(len(overlap)):
        row, column = np.unravel_index(left.argmax(), left.shape)
        partners[row] = column
        left[row] = left[:, column] = -1
    return partners


def _error(points: Floats, result: Clustering) -> float:
    """Plain NumPy, so that no kernel marks its own work."""

    def add_up(start: int, stop: int) -> float:
        centers = result.centers.astype(np.float64).take(result.labels[start:stop], axis=0)
        return float(np.square(points[start:stop] - centers).sum())

    return sum(map_chunks(add_up, len(points), _CHUNK))


def _error_off_the_means(points: Floats, result: Clustering) -> float:
    """Return the error that moving each centre to the mean of its points would save."""
    labels, k = result.labels.astype(np.intp), len(result.centers)
    sizes = np.bincount(labels, minlength=k)
    sums = np.transpose([np.bincount(labels, column, k) for column in points.T])
    return float(sizes @ squared_euclidean(sums / np.maximum(sizes, 1)[:, None], result.centers))


def _same_start_problems(run: Comparison, rounding_per_point: float) -> list[str]:
    problems = []
    if run.agreement < _SAME_START_AGREEMENT:
        problems.append(f"from the same start, only {run.agreement:.1%} of the labels agree")
    allowance = _SAME_START_ERROR_GAP * run.opencv_error + rounding_per_point * run.n_points
    if not abs(run.error - run.opencv_error) <= allowance:  # NaN fails too.
        problems.append(f"from the same start, {_both_errors(run)}")
    return problems


def _both_errors(run: Comparison) -> str:
    return f"segkit's error is {run.error:.6g} and OpenCV's is {run.opencv_error:.6g}"
