import cluster_references as references
import cv2
import numpy as np
import pytest
import sklearn.cluster
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from scipy.spatial.distance import cdist
from sklearn.base import clone, is_clusterer
from sklearn.datasets import make_blobs
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import segkit
from segkit import KMeans, MeanShift, SegkitError, SegkitWarning
from segkit.cluster.seeding import plus_plus_starts


def column(*values, dtype=float):
    return np.array(values, dtype).reshape(-1, 1)


@pytest.mark.parametrize("n_dims", [1, 2, 3, 4, 7, 64])
@pytest.mark.parametrize("k", [1, 5, 9])
def test_steps_equal_the_plain_reference(n_dims, k):
    points = np.random.default_rng(n_dims).normal(size=(5003, n_dims))
    fitted = KMeans(k, init=points[:k], max_iter=7, tol=0).fit(points)
    centers, labels = references.lloyd(points, points[:k], 7)
    np.testing.assert_allclose(fitted.cluster_centers_, centers, atol=1e-10)
    np.testing.assert_array_equal(fitted.labels_, labels)
    assert fitted.inertia_ == pytest.approx(np.square(points - centers[labels]).sum())


def test_equals_scikit_learn_from_the_same_start():
    points, _ = make_blobs(3000, 4, centers=6, cluster_std=3, random_state=1)
    weights = np.random.default_rng(0).uniform(0.1, 3, len(points))
    options = {"n_clusters": 6, "init": points[:6], "n_init": 1, "tol": 0}
    ours = KMeans(**options).fit(points, sample_weight=weights)
    theirs = sklearn.cluster.KMeans(**options).fit(points, sample_weight=weights)
    np.testing.assert_array_equal(ours.labels_, theirs.labels_)
    np.testing.assert_allclose(ours.cluster_centers_, theirs.cluster_centers_)
    assert (ours.inertia_, ours.n_iter_) == (pytest.approx(theirs.inertia_), theirs.n_iter_)


def test_equals_opencv_from_the_same_start():
    points = make_blobs(2000, 3, centers=4, cluster_std=2, random_state=2)[0].astype(np.float32)
    first_labels = cdist(points, points[:4]).argmin(axis=1).astype(np.int32)[:, None]
    criteria = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 100, 0)
    _, labels, centers = cv2.kmeans(
        points, 4, first_labels, criteria, 1, cv2.KMEANS_USE_INITIAL_LABELS
    )
    ours = KMeans(4, init=points[:4], tol=0).fit(points)
    np.testing.assert_array_equal(ours.labels_, labels.ravel())
    np.testing.assert_allclose(ours.cluster_centers_, centers, atol=1e-3)


@pytest.mark.parametrize("n_init", ["auto", 10])
def test_restarts_find_every_blob(n_init):
    for seed in range(5):
        points, truth = make_blobs(4000, 2, centers=12, cluster_std=0.05, random_state=seed)
        labels = KMeans(12, n_init=n_init, random_state=seed).fit_predict(points)
        assert references.agreement(labels, truth) > 0.995


def test_more_restarts_lower_the_error():
    points = make_blobs(600, 2, centers=15, cluster_std=0.3, random_state=0)[0]
    one, many = (KMeans(15, "random", n_init).fit(points).inertia_ for n_init in (1, 40))
    assert many < one


def test_plus_plus_starts_are_as_good_as_scikit_learns():
    points = make_blobs(1000, 2, centers=20, cluster_std=0.4, random_state=0)[0]
    ours = plus_plus_starts(points.T.copy(), np.ones(1000), 60, 20, np.random.default_rng(0))
    theirs = [sklearn.cluster.kmeans_plusplus(points, 20, random_state=s)[0] for s in range(60)]

    def mean_error(starts):
        return np.mean([cdist(points, s, "sqeuclidean").min(axis=1).sum() for s in starts])

    assert mean_error(ours) == pytest.approx(mean_error(theirs), rel=0.05)


def test_weights_equal_repeated_rows():
    rng = np.random.default_rng(3)
    points, counts = rng.normal(size=(200, 2)), rng.integers(0, 4, 200)
    weighted = KMeans(4, init=points[:4], tol=0).fit(points, sample_weight=counts)
    repeated = KMeans(4, init=points[:4], tol=0).fit(points.repeat(counts, axis=0))
    np.testing.assert_allclose(weighted.cluster_centers_, repeated.cluster_centers_)
    np.testing.assert_array_equal(weighted.labels_, repeated.predict(points))


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_numbering_does_not_depend_on_the_seed(init):
    for seed in range(20):
        fitted = KMeans(2, init, random_state=seed).fit(column(11, 0, 10, 1))
        assert fitted.labels_.tolist() == [1, 0, 1, 0]


def test_given_centres_keep_their_order():
    fitted = KMeans(2, init=column(10, 0)).fit(column(0, 0, 1, 10))
    assert fitted.labels_.tolist() == [1, 1, 1, 0]


@pytest.mark.parametrize("max_iter", [1, 300])
def test_a_far_start_leaves_no_cluster_empty(max_iter):
    fitted = KMeans(3, column(0, 1000, 1000), max_iter=max_iter).fit(column(0, 1, 10, 11, 20, 21))
    assert np.bincount(fitted.labels_, minlength=3).all()


def test_float32_far_from_zero_does_not_cancel():
    points = column(60000, 60001, 60004, 60005, dtype=np.float32)
    fitted = KMeans(2).fit(points)
    assert fitted.labels_.tolist() == fitted.predict(points).tolist() == [0, 0, 1, 1]
    assert fitted.inertia_ == 1.0


def test_sums_do_not_drift():
    points = np.tile(np.float32([201, 77, 255]), (1_000_000, 1))
    assert KMeans(1).fit(points).cluster_centers_.tolist() == [[201, 77, 255]]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("scale", [2.0**-80, 2.0**-20, 2.0**30, 2.0**80])
def test_scale_changes_nothing(scale, dtype):
    points = make_blobs(500, 2, centers=4, cluster_std=2, random_state=0)[0].astype(dtype)
    plain, scaled = KMeans(4).fit(points), KMeans(4).fit(points * dtype(scale))
    np.testing.assert_array_equal(plain.labels_, scaled.labels_)
    assert plain.n_iter_ == scaled.n_iter_


@pytest.mark.parametrize("options", [{}, {"init": "random"}, {"n_init": 3}])
@pytest.mark.parametrize("repeats", [1, 3000])
def test_too_few_distinct_points(options, repeats):
    points = column(0.1, 0.7, 1 / 3).repeat(repeats, axis=0)
    with pytest.warns(SegkitWarning, match="k is 3, not 5"):
        fitted = KMeans(5, **options).fit(points)
    np.testing.assert_allclose(fitted.cluster_centers_[fitted.labels_], points)


def test_one_far_point_among_many_gets_its_cluster():
    points = np.vstack([np.random.default_rng(0).normal(size=(100_000, 2)), [[1e4, 0]]])
    assert np.bincount(KMeans(2).fit_predict(points)).tolist() == [100_000, 1]


@pytest.mark.filterwarnings("ignore:k is")
@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    hnp.arrays(np.int8, st.tuples(st.integers(1, 400), st.integers(1, 5))),
    st.integers(1, 9),
    st.sampled_from(["k-means++", "random"]),
)
def test_every_point_has_its_nearest_centre_and_none_is_empty(points, k, init):
    fitted = KMeans(k, init).fit(points)
    distances = cdist(points, fitted.cluster_centers_)
    np.testing.assert_allclose(distances[np.arange(len(points)), fitted.labels_], distances.min(1))
    np.testing.assert_array_equal(fitted.predict(points), fitted.labels_)
    assert len(set(fitted.labels_)) == distances.shape[1] == min(k, len(np.unique(points, axis=0)))


@pytest.mark.parametrize("estimator", [KMeans(3), MeanShift(0.4)])
def test_scikit_learn_interface(estimator):
    points, truth = make_blobs(300, centers=[[0, 0], [9, 0], [0, 90]], random_state=0)
    points[:, 1] += 8 * np.random.default_rng(0).normal(size=300)
    pipeline = make_pipeline(StandardScaler(), clone(estimator))
    assert references.agreement(pipeline.fit_predict(points), truth) == 1
    np.testing.assert_array_equal(pipeline.predict(points), pipeline[-1].labels_)
    assert is_clusterer(estimator)
    assert clone(estimator).set_params(max_iter=5).get_params()["max_iter"] == 5
    with pytest.raises(SegkitError, match="not fitted"):
        estimator.predict(points)


@pytest.mark.parametrize("estimator", [KMeans(16), MeanShift()])
def test_thread_count_changes_nothing(estimator):
    points = make_blobs(200_000, 3, centers=7, cluster_std=2, random_state=0)[0]
    results = []
    for count in (1, 3):
        with segkit.threads(count):
            results.append(clone(estimator).fit(points).cluster_centers_)
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize(
    ("estimator", "points", "weights", "message"),
    [
        (KMeans(0), column(1, 2), None, "at least 1"),
        (KMeans(2.5), column(1, 2), None, "whole number"),
        (KMeans(2, init="best"), column(1, 2), None, "init must be one of"),
        (KMeans(2, init=column(1, 2, 3)), column(1, 2), None, "3 centres"),
        (KMeans(2), [1, 2], None, r"reshape\(-1, 1\)"),
        (KMeans(2), np.empty((0, 2)), None, "shape"),
        (KMeans(2), column(1, np.nan), None, "NaN"),
        (KMeans(2), [["a"], ["b"]], None, "real numbers"),
        (KMeans(2), column(1, 2), [1, -1], "not negative"),
        (MeanShift(0), column(1, 2), None, "above 0"),
        (MeanShift(kernel="box"), column(1, 2), None, "gaussian, flat"),
    ],
)
def test_bad_input(estimator, points, weights, message):
    with pytest.raises(SegkitError, match=message):
        estimator.fit(points, sample_weight=weights)


@pytest.mark.parametrize("options", [{"n_clusters": 65_536}, {"n_init": 10**20}])
def test_counts_past_the_limits_are_refused(options):
    with pytest.raises(SegkitError, match="at most"):
        KMeans(**options).fit([[0.0], [1.0]])


@pytest.mark.parametrize("n_dims", [1, 4, 9, 17, 70])
def test_the_nearest_centre_in_any_number_of_dimensions(n_dims):
    points = np.random.default_rng(n_dims).normal(size=(1300, n_dims))
    fitted = KMeans(7, points[:7], max_iter=2).fit(points)
    squares = np.square(points[:, None] - fitted.cluster_centers_).sum(axis=2)
    np.testing.assert_array_equal(fitted.labels_, squares.argmin(axis=1))
    assert fitted.inertia_ == pytest.approx(squares.min(axis=1).sum())
