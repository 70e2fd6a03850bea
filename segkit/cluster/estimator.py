"""scikit-learn's estimator interface, without importing scikit-learn."""

import inspect
from typing import Any, ClassVar, Self

from numpy.typing import ArrayLike

from segkit import checks
from segkit.arrays import Floats
from segkit.errors import NotFittedError, SegkitError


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

    def _points_like_fitted(self, values: ArrayLike) -> Floats:
        if not hasattr(self, "n_features_in_"):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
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
