"""k-means with k-means++ starts and restarts."""

import warnings
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from segkit.cluster.estimator import Clusterer, by_falling_size
from segkit.cluster.importance import subsample
from segkit.cluster.lloyd import lloyd, refill
from segkit.cluster.nearest import as_planes, nearest
from segkit.cluster.seeding import STARTS
from segkit.errors import SegkitError, SegkitWarning
from segkit.kernels.lloyd import weighted_sum
from segkit.support import checks
from segkit.support.arrays import Array, Floats, Labels, Planes

MAX_CLUSTERS, MAX_RESTARTS = 65_535, 10_000
_LABELS_AT_ONCE = 1 << 22
_SCOUTING_TOL, _N_FINALISTS = 1e-3, 3


class KMeans(Clusterer):
    """The estimator on points. `segkit.KMeans` adds images, and describes the parameters."""

    def __init__(
        self,
        n_clusters: int | Literal["auto"] = 8,
        init: str | ArrayLike = "k-means++",
        n_init: int | Literal["auto"] = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        random_state: int | None = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the points. A weight of n counts like n copies of a point; `y` is ignored."""
        n_clusters = self.checked_n_clusters()
        all_planes = as_planes(checks.points(X))
        planes, weights = self._with_weight(all_planes, sample_weight)
        centers, sizes, n_steps = self._best_run(planes, weights, n_clusters)
        centers, labels, errors = self._settle(planes, weights, centers, sizes)
        if len(centers) < n_clusters:
            message = f"k is {len(centers)}, not {n_clusters}: there are no more distinct values"
            warnings.warn(message, SegkitWarning, stacklevel=2)
        self.cluster_centers_ = centers.astype(planes.dtype)
        self.labels_ = labels if planes is all_planes else nearest(all_planes, centers)[0]
        self.inertia_ = weighted_sum(errors, weights)
        self.n_iter_ = int(n_steps)
        self._note_columns(X, len(planes))
        return self

    def predict(self, X: ArrayLike) -> Labels:
        """Return the nearest centre of each point."""
        return nearest(as_planes(self._points_like_fitted(X)), self.cluster_centers_)[0]

    def score(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return minus the squared error of these points, so that higher is better."""
        _, errors = nearest(as_planes(self._points_like_fitted(X)), self.cluster_centers_)
        return -weighted_sum(errors, checks.weights(sample_weight, len(errors)))

    def checked_n_clusters(self) -> int:
        """Check every parameter, and return k."""
        n_clusters = checks.whole_number("k (n_clusters)", self.n_clusters, most=MAX_CLUSTERS)
        if isinstance(self.init, str):
            checks.one_of("init", self.init, STARTS)
        if self.n_init != "auto":
            checks.whole_number("restarts (n_init)", self.n_init, most=MAX_RESTARTS)
        if self.random_state is not None:
            checks.whole_number("the seed (random_state)", self.random_state, minimum=0)
        checks.whole_number("max_iter", self.max_iter)
        checks.not_negative("tol", self.tol)
        return n_clusters

    def _best_run(self, planes: Planes, weights: Floats, k: int) -> tuple[Floats, Floats, int]:
        """Return the centres, cluster sizes and steps of the run with the least error."""
        starts = self._starts(planes, weights, k)
        at_once = max(1, _LABELS_AT_ONCE // len(weights))
        batches = [
            lloyd(planes, weights, starts[first : first + at_once], self.max_iter, float(self.tol))
            for first in range(0, len(starts), at_once)
        ]
        runs = [run for b in batches for run in zip(b.centers, b.sizes, b.n_steps, strict=True)]
        if len(runs) == 1:
            return runs[0]
        return min(runs, key=lambda run: _inertia(planes, weights, run[0]))

    def _starts(self, planes: Planes, weights: Floats, k: int) -> Floats:
        if not isinstance(self.init, str):
            given = checks.points(self.init, len(planes), name="the starting centres")
            if len(given) != k:
                raise SegkitError(f"init has {len(given)} centres, but n_clusters is {k}")
            return given[None]
        k = min(k, len(weights))
        rng = np.random.default_rng(self.random_state)
        if self.n_init != "auto":
            return STARTS[self.init](planes, weights, self.n_init, k, rng)
        pools = _pooled(planes, weights, k, rng)
        starts = STARTS[self.init](*pools, min(max(192 // k, 2), 24), k, rng)
        tried = lloyd(*pools, starts, self.max_iter, _SCOUTING_TOL)
        finalists = tried.centers[tried.inertia.argsort(kind="stable")[:_N_FINALISTS]]
        return min(finalists, key=lambda centers: _inertia(planes, weights, centers))[None]

    def _settle(
        self, planes: Planes, weights: Floats, centers: Floats, sizes: Array
    ) -> tuple[Floats, Labels, Floats]:
        """Return the centres in their final order, none of them unused, with labels and errors.

        Labels are found after sorting, so that ties fall as they will in `predict`.
        """
        centers = centers.astype(planes.dtype).astype(np.float64)
        sorts_left = 3 if isinstance(self.init, str) else 0  # Ties could flip the order forever.
        order = by_falling_size(sizes, centers) if sorts_left else np.arange(len(centers))
        while True:
            centers = centers[order]
            labels, errors = nearest(planes, centers)
            sizes = np.bincount(labels, weights, len(centers))
            unchanged = order = np.arange(len(centers))
            if refill(planes, centers, sizes == 0):
                continue
            if sorts_left:
                order, sorts_left = by_falling_size(sizes, centers), sorts_left - 1
            order = order[sizes[order] > 0]
            if np.array_equal(order, unchanged):
                return centers, labels, errors


def _pooled(
    planes: Planes, weights: Floats, k: int, rng: np.random.Generator
) -> tuple[Planes, Floats]:
    """Return the means and weights of several small pools of points for each cluster.

    Starts are tried on these. Unlike a sample they carry no noise, so the best start shows.
    """
    seeds, _ = subsample(planes, weights, 64 + 8 * k, k, rng)
    if seeds is planes:
        return planes, weights
    step = lloyd(planes, weights, seeds.T[None], max_iter=1, tol=0.0)
    used = step.sizes[0] > 0
    return step.centers[0, used].T.astype(planes.dtype, order="C"), step.sizes[0, used]


def _inertia(planes: Planes, weights: Floats, centers: Array) -> float:
    return weighted_sum(nearest(planes, centers)[1], weights)
