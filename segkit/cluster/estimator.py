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
    feature_names_in_: Array
    """Only after a fit on a data frame whose columns have names."""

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
        self._check_names(_column_names(values))
        points = checks.points(values)
        if points.shape[1] != self.n_features_in_:
            raise SegkitError(
                f"X has {points.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        return points

    def _note_columns(self, values: object, count: int) -> None:
        """End a fit by noting the columns that later points must have."""
        self.n_features_in_ = count
        vars(self).pop("feature_names_in_", None)
        if (names := _column_names(values)) is not None:
            self.feature_names_in_ = np.array(names, object)

    def _check_names(self, names: list[str] | None) -> None:
        if names is None or names == (fitted := list(getattr(self, "feature_names_in_", names))):
            return
        differences = {
            "unseen at fit time": set(names) - set(fitted),
            "seen at fit time, yet now missing": set(fitted) - set(names),
        }
        # The wording is scikit-learn's, whose checks compare it.
        causes = "".join(
            f"Feature names {how}:\n" + "".join(f"- {name}\n" for name in sorted(odd)[:5])
            for how, odd in differences.items()
            if odd
        )
        raise SegkitError(
            "The feature names should match those that were passed during fit.\n"
            + (causes or "Feature names must be in the same order as they were in fit.\n")
        )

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


def _column_names(values: object) -> list[str] | None:
    names = list(getattr(values, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def by_falling_size(sizes: Array, centers: Floats) -> Array:
    """Return the order of clusters by falling size, ties broken by their centres."""
    return np.lexsort((*centers.T[::-1], -sizes))
