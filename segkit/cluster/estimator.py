"""scikit-learn's estimator interface, without importing scikit-learn."""

import inspect
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from segkit.errors import NotFittedError, SegkitError
from segkit.support import checks
from segkit.support.arrays import Array, Floats, Labels, Planes


class Estimator:
    """Parameters are the constructor's arguments, stored as given and checked by `fit`."""

    _estimator_type: ClassVar[str]  # "clusterer", "classifier" or "transformer"
    n_features_in_: int

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        known = self.get_params()
        for name, value in params.items():
            if name not in known:
                raise SegkitError(f"{type(self).__name__} takes {', '.join(known)}, not {name!r}")
            setattr(self, name, value)
        return self

    def _require_fitted(self) -> None:
        if not hasattr(self, "n_features_in_"):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")

    def _points_like_fitted(self, values: ArrayLike) -> Floats:
        self._require_fitted()
        return checks.points(values, self.n_features_in_)

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        changed = (
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(defaults[name].default)
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        # Only scikit-learn calls this, so it is loaded by then.
        from sklearn.utils import ClassifierTags, Tags, TargetTags, TransformerTags

        is_classifier = self._estimator_type == "classifier"
        return Tags(
            estimator_type=self._estimator_type,
            target_tags=TargetTags(required=is_classifier),
            transformer_tags=TransformerTags() if hasattr(self, "transform") else None,
            classifier_tags=ClassifierTags() if is_classifier else None,
        )


class Clusterer(Estimator):
    _estimator_type = "clusterer"
    cluster_centers_: Floats
    labels_: Labels

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        raise NotImplementedError

    def fit_predict(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Labels:
        """Cluster the points and return their labels."""
        return self.fit(X, sample_weight=sample_weight).labels_

    @staticmethod
    def _with_weight(planes: Planes, sample_weight: ArrayLike | None) -> tuple[Planes, Floats]:
        """Return the points whose weight is above zero, and those weights."""
        weights = checks.weights(sample_weight, planes.shape[1])
        if sample_weight is None or weights.all():
            return planes, weights
        return planes.compress(weights > 0, axis=1), weights[weights > 0]


def by_falling_size(sizes: Array, centers: Floats) -> Array:
    """Return the order of clusters by falling size, ties broken by their centres."""
    return np.lexsort((*centers.T[::-1], -sizes))
