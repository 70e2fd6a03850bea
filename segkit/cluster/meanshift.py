"""Mean shift: every point climbs the density, and points that reach one mode are a cluster."""

from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from segkit.cluster.bandwidth import estimate_bandwidth
from segkit.cluster.density import Climb
from segkit.cluster.estimator import Clusterer, by_falling_size
from segkit.cluster.grid import Cells, binned
from segkit.cluster.importance import subsample
from segkit.cluster.landmarks import Landmarks
from segkit.cluster.modes import SAMPLE_SIZE, Modes, summarized_modes
from segkit.cluster.nearest import as_planes
from segkit.support import checks
from segkit.support.arrays import Floats, Labels, Planes

KERNELS = ("gaussian", "flat")
_ALWAYS_EXACT = 2000


class MeanShift(Clusterer):
    """The estimator on points. `segkit.MeanShift` adds images, and describes the parameters."""

    def __init__(
        self,
        bandwidth: float | None = None,
        kernel: str = "gaussian",
        max_iter: int = 500,
        tol: float = 1e-4,
        exact: bool = False,
    ) -> None:
        self.bandwidth = bandwidth
        self.kernel = kernel
        self.max_iter = max_iter
        self.tol = tol
        self.exact = exact

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the points. A weight of n counts like n copies of a point; `y` is ignored."""
        all_planes = as_planes(checks.points(X).astype(np.float64, copy=False))
        planes, weights = self._with_weight(all_planes, sample_weight)
        sample = _sample(planes, weights, SAMPLE_SIZE)
        climb = self.climb_for(*sample)
        labels = self._find_modes(planes, weights, sample, climb)

        centers = self._modes.centers
        order = by_falling_size(np.bincount(labels, weights, len(centers)), centers)
        self._label_of_mode = order.argsort().astype(np.int32)
        self.cluster_centers_, self.bandwidth_ = centers[order], climb.bandwidth
        self._note_columns(X, len(planes))
        self.labels_ = self._label_of_mode[labels] if planes is all_planes else self.predict(X)
        return self

    def predict(self, X: ArrayLike) -> Labels:
        """Return the mode that each point climbs to."""
        planes = self._planes_like_fitted(X)
        if self._landmarks is not None:
            return self._label_of_mode[self._landmarks.label(planes)]
        return self._label_of_mode[self._modes.label(planes, planes.shape[1] <= _ALWAYS_EXACT)]

    def paths(self, X: ArrayLike) -> list[Floats]:
        """Return each point's climb, as the (steps + 1, D) places from the point to its peak."""
        planes = self._planes_like_fitted(X)
        return self._modes.field.density.paths(planes)

    def climb_for(self, planes: Planes, weights: Floats, estimate_factor: float = 1.0) -> Climb:
        """Check every parameter, and settle the bandwidth for these points."""
        kernel = checks.one_of("kernel", self.kernel, KERNELS)
        if self.bandwidth is None:
            bandwidth = estimate_factor * estimate_bandwidth(planes, weights, kernel)
        else:
            # Beyond these bounds nothing changes, but squares would overflow.
            extent = float(np.abs(planes).max()) or 1
            bandwidth = min(
                max(checks.positive("bandwidth", self.bandwidth), 1e-30 * extent), 1e150
            )
        tol = checks.not_negative("tol", self.tol) * bandwidth
        return Climb(bandwidth, kernel, checks.whole_number("max_iter", self.max_iter), tol)

    def _find_modes(
        self, planes: Planes, weights: Floats, sample: tuple[Planes, Floats], climb: Climb
    ) -> Labels:
        self._landmarks: Landmarks | None = None
        if self.exact or len(weights) <= _ALWAYS_EXACT:
            self._modes = Modes.climbed(planes, weights, climb, None)
            return self._modes.of_start

        def bin_all(cell_size: float, limit: int) -> Cells | None:
            cells = binned(planes, weights, cell_size)
            return cells if len(cells.weights) <= limit else None

        sample_of = partial(_sample, planes, weights)
        self._modes, summary = summarized_modes(sample, sample_of, bin_all, climb)
        if isinstance(summary, Cells):
            return self._modes.of_start[summary.of_point]
        self._landmarks = summary
        return summary.label(planes)

    def _planes_like_fitted(self, X: ArrayLike) -> Planes:
        return as_planes(self._points_like_fitted(X).astype(np.float64, copy=False))


def _sample(planes: Planes, weights: Floats, size: int) -> tuple[Planes, Floats]:
    return subsample(planes, weights, size, 8, np.random.default_rng(0))
