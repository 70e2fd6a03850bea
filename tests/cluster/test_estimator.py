import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.utils import estimator_checks as checks

import segkit

ESTIMATORS = [segkit.KMeans(), segkit.MeanShift(), segkit.BayesClassifier(), segkit.Whitener()]
EXCUSED = {
    "check_estimators_unfitted": "It wants scikit-learn's own NotFittedError class.",
    "check_supervised_y_2d": "It wants scikit-learn's own warning for y as one column.",
}

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_scikit_learns_checks_pass(estimator):
    checks.check_estimator(estimator, expected_failed_checks=EXCUSED)
    name = type(estimator).__name__
    checks.check_dataframe_column_names_consistency(name, estimator)
    if hasattr(estimator, "transform"):
        checks.check_transformer_get_feature_names_out(name, estimator)
        checks.check_transformer_get_feature_names_out_pandas(name, estimator)


def test_data_frames_of_mixed_types_are_numbers():
    points, classes = load_iris(return_X_y=True, as_frame=True)
    points = points.convert_dtypes().assign(is_long=points.iloc[:, 2] > 5)
    bayes = segkit.BayesClassifier().fit(points, classes)
    assert bayes.score(points, classes) == bayes.score(points.to_numpy(float), classes) > 0.9
    with pytest.raises(segkit.SegkitError, match="same order"):
        bayes.score(points[points.columns[::-1]], classes)
    assert not hasattr(bayes.fit(points.to_numpy(float), classes), "feature_names_in_")
    points.iloc[0, 0] = None
    with pytest.raises(segkit.SegkitError):
        bayes.predict(points)


def test_masked_values_are_not_taken_for_data():
    with pytest.raises(segkit.SegkitError, match="masked"):
        segkit.KMeans(2).fit(np.ma.masked_equal([[1.0], [2.0], [-9999]], -9999))


def test_scikit_learn_is_not_imported():
    script = (
        "import segkit, sys; segkit.Whitener().fit([[1], [2]]); sys.exit('sklearn' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
