"""Classifying new points by Bayes' rule, with one Gaussian to a class."""

from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from segkit.cluster.distances import FLAT
from segkit.cluster.estimator import Estimator
from segkit.cluster.gaussians import gaussians
from segkit.cluster.moments import Moments, rounding_noise
from segkit.errors import SegkitError
from segkit.support import checks
from segkit.support.arrays import Array, Floats, Labels, Planes
from segkit.support.parallel import MOST_WORK_PER_CALL, map_chunks

_CHUNK = 1 << 14
# Where a class shows no spread, it is given this share of the deviation of all the points.
_ASSUMED_SPREAD = 0.1


class BayesClassifier(Estimator):
    """Gives a point the class with the largest prior times Gaussian density.

    This is quadratic discriminant analysis. A class with no spread in some direction, such as one
    point or one colour, is given a tenth of all the points' deviation there. Other classes keep
    their sample covariance exactly.

    Args:
        priors: True takes each class's share of the points, "equal" takes one prior for all, and
            an array gives them in the order of `classes_`. False leaves out both the priors and
            the classes' volumes, so that the smallest Mahalanobis distance wins.
        noise: A standard deviation added to every class on every axis, in the points' units.
            Larger values make tight classes more tolerant.

    Attributes:
        classes_: (K,) the sorted values of `y`.
        means_: (K, D).
        covariances_: (K, D, D), all invertible.
        priors_: (K,), adding up to 1.

    Example:
        >>> bayes = segkit.BayesClassifier().fit([[0], [2], [10], [14]], list("aabb"))
        >>> bayes.predict([[3], [8]]).tolist()
        ['a', 'b']

    References:
        Hastie, Tibshirani and Friedman, "The Elements of Statistical Learning", 2009, section 4.3.
    """

    _estimator_type = "classifier"

    def __init__(self, priors: bool | str | ArrayLike = True, noise: float = 0.0) -> None:
        self.priors = priors
        self.noise = noise

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from (N, D) points and their N classes: numbers or names."""
        points = checks.points(X)
        weights = checks.weights(sample_weight, len(points))
        noise = checks.not_negative("noise", self.noise)
        classes, labels = _numbered(_one_per_point(y, len(points)), weights)
        moments = Moments.of(points, weights, labels)
        self.priors_ = self._checked_priors(moments.weights)
        self.classes_, self.means_ = classes, moments.means
        self.covariances_ = invertible_covariances(moments, points.dtype, noise)
        with np.errstate(divide="ignore"):  # A prior of zero rules its class out.
            log_priors = None if self.priors is False else np.log(self.priors_)
        self._gaussians = gaussians(self.means_, self.covariances_, log_priors)
        self._note_columns(X, points.shape[1])
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return the most probable of `classes_` for each point."""
        return self._map(X, lambda planes: self.classes_.take(self._gaussians.classify(planes)[0]))

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return (N, K) probabilities, whose rows add up to 1."""

        def probabilities(planes: Planes) -> Floats:
            # The cap keeps absurdly far points from giving infinity minus infinity.
            squares = np.minimum(self._gaussians.squared_distances(planes), 1e300)
            scores = squares + self._gaussians.costs[:, None]
            odds = np.exp((scores.min(axis=0) - scores) / 2)
            return (odds / odds.sum(axis=0)).T

        return self._map(X, probabilities)

    def mahalanobis(self, X: ArrayLike) -> Floats:
        """Return the (N, K) distances to the classes, each in its own standard deviations."""
        return self._map(X, lambda planes: np.sqrt(self._gaussians.squared_distances(planes)).T)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the share of points that are classified as `y` says."""
        predicted = self.predict(X)
        weights = checks.weights(sample_weight, len(predicted))
        return float(np.average(predicted == _one_per_point(y, len(predicted)), weights=weights))

    def _map(self, values: ArrayLike, work: Callable[[Planes], Array]) -> Array:
        points = self._points_like_fitted(values)

        def work_on_chunk(start: int, stop: int) -> Array:
            return work(np.array(points[start:stop].T, np.float64, order="C"))

        work_per_point = len(self.classes_) * points.shape[1] ** 2
        chunk = min(_CHUNK, 256 + 8 * MOST_WORK_PER_CALL // work_per_point)
        return np.concatenate(map_chunks(work_on_chunk, len(points), chunk))

    def _checked_priors(self, class_weights: Floats) -> Floats:
        if self.priors is True:
            return class_weights / class_weights.sum()
        n_classes = len(class_weights)
        if self.priors is False or (isinstance(self.priors, str) and self.priors == "equal"):
            return np.full(n_classes, 1 / n_classes)
        priors = np.asarray(self.priors)
        is_list = priors.dtype.kind in "uif" and priors.shape == (n_classes,)
        if not (is_list and priors.min() >= 0 and 0 < priors.sum() < np.inf):
            raise SegkitError(
                f'priors must be True, False, "equal" or {n_classes} shares, not {self.priors!r}'
            )
        return priors / priors.sum(dtype=np.float64)


def invertible_covariances(moments: Moments, dtype: np.dtype[np.floating], noise: float) -> Floats:
    """Return the classes' covariances, with `noise` added and a spread wherever there is none."""
    shares = moments.weights / moments.weights.sum()
    center = shares @ moments.means
    within = np.diagonal(moments.covariances, axis1=1, axis2=2)
    variances = np.abs(shares @ (within + np.square(moments.means - center)))
    varies = np.sqrt(variances) > rounding_noise(center, np.diag(variances), dtype)
    units = np.sqrt(np.where(varies, variances, variances[varies].max() if varies.any() else 1))

    def invertible(mean: Floats, covariance: Floats) -> Floats:
        covariance = covariance + noise**2 * np.eye(len(mean))
        values, vectors = np.linalg.eigh(covariance / np.outer(units, units))
        rounding = np.square(rounding_noise(mean, covariance, dtype) / units) @ np.square(vectors)
        is_flat = values <= FLAT * values[-1] + rounding
        if not is_flat.any():
            return covariance
        values[is_flat] = _ASSUMED_SPREAD**2
        root = units[:, None] * vectors * np.sqrt(np.maximum(values, FLAT * values.max()))
        return root @ root.T

    return np.stack(list(map(invertible, moments.means, moments.covariances)))


def _one_per_point(y: ArrayLike, n_points: int) -> Array:
    if y is None:
        raise SegkitError("a classifier requires y to be passed, but the target y is None")
    classes = np.asarray(y)
    if classes.shape not in ((n_points,), (n_points, 1)):
        raise SegkitError(f"y must have one class per point, ({n_points},), not {classes.shape}")
    return classes.reshape(-1)


def _numbered(y: Array, weights: Floats) -> tuple[Array, Labels]:
    """Return the sorted classes that have any weight, and each point's place among them."""
    try:
        classes = np.unique(y if weights.all() else y[weights > 0])
        labels = np.searchsorted(classes[:-1], y).astype(np.int32)
    except TypeError as error:
        raise SegkitError("y must be all numbers or all names, with none missing") from error
    if (
        classes.dtype.kind == "f"
        and not (np.isfinite(classes) & (classes == classes.round())).all()
    ):
        raise SegkitError("y must hold classes, not continuous values, NaN or infinity")
    return classes, labels
