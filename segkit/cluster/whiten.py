"""Whitening: after it, Euclidean distances are Mahalanobis distances."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from segkit.cluster.distances import whitening_matrix
from segkit.cluster.estimator import Estimator
from segkit.cluster.moments import Moments, rounding_noise
from segkit.errors import SegkitError
from segkit.support import checks
from segkit.support.arrays import Array, Floats
from segkit.support.parallel import map_chunks

_VALUES_PER_CHUNK = 1 << 14


class Whitener(Estimator):
    """Moves points to a mean of zero and a sample covariance of the identity.

    The matrix is the covariance to the power -1/2. Directions without spread, or with nothing but
    rounding noise, are dropped, so the result may have fewer columns. At least one is left.

    Attributes:
        mean_: (D,).
        covariance_: (D, D), divided by n - 1. Weights count as repeated points.
        matrix_: (D, E); `transform` is `(X - mean_) @ matrix_`.

    Example:
        >>> segkit.Whitener().fit_transform([[10], [20], [30]]).ravel().round(6)
        array([-1.,  0.,  1.])

    References:
        Kessy, Lewin and Strimmer, "Optimal whitening and decorrelation", 2018, where it is ZCA.
    """

    _estimator_type = "transformer"

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Measure (N, D) points; `y` is ignored."""
        return self._fit(X, checks.points(X), sample_weight)

    def _fit(self, X: ArrayLike, points: Floats, sample_weight: ArrayLike | None) -> Self:
        moments = Moments.of(points, checks.weights(sample_weight, len(points)))
        n_dims = points.shape[1]
        self.mean_, self.covariance_ = moments.means[0], moments.covariances[0]
        noise = rounding_noise(self.mean_, self.covariance_, points.dtype)
        matrix = whitening_matrix(self.covariance_, noise)
        if matrix.shape[1] == 0:
            matrix = np.zeros((n_dims, 1))
        elif matrix.shape[1] == n_dims:
            # Any rotation of a whitening matrix whitens. This one makes it the symmetric root.
            left, _, right = np.linalg.svd(matrix)
            matrix = matrix @ (left @ right).T
        self.matrix_: Floats = np.ascontiguousarray(matrix)
        self._note_columns(X, n_dims)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Return (N, E) whitened points: float32 for float32, otherwise float64."""
        return self._whitened(self._points_like_fitted(X))

    def _whitened(self, points: Floats) -> Floats:
        whitened = np.empty((len(points), self.matrix_.shape[1]), points.dtype)
        chunk = min(max(_VALUES_PER_CHUNK // points.shape[1], 1), len(points))
        # NumPy subtracts equal shapes in one long loop, but a single row in many short ones.
        means = np.tile(self.mean_, (chunk, 1))

        def whiten(start: int, stop: int) -> None:
            offsets = points[start:stop] - means[: stop - start]
            np.matmul(offsets, self.matrix_, out=whitened[start:stop])

        map_chunks(whiten, len(points), chunk)
        return whitened

    def fit_transform(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Floats:
        points = checks.points(X)
        return self._fit(X, points, sample_weight)._whitened(points)

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """Return (N, D) points in the original units, for (N, E) whitened ones."""
        self._require_fitted()
        whitened = checks.points(X, self.matrix_.shape[1])
        points = whitened @ (self.covariance_ @ self.matrix_).T + self.mean_
        return points.astype(whitened.dtype, copy=False)

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> Array:
        """Return names for the columns of `transform`, as scikit-learn's pipelines ask for."""
        self._require_fitted()
        if input_features is not None:
            given = list(input_features)
            if given != list(getattr(self, "feature_names_in_", given)):
                raise SegkitError("input_features is not equal to feature_names_in_")
            if len(given) != self.n_features_in_:
                raise SegkitError(
                    f"input_features should have length equal to {self.n_features_in_}"
                )
        return np.array([f"whitener{i}" for i in range(self.matrix_.shape[1])], object)
