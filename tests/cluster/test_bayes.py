import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.model_selection import cross_val_score

import segkit
from segkit import BayesClassifier, SegkitError
from segkit.cluster.gaussians import gaussians


def classes(n_dims=3, sizes=(400, 150, 60), seed=0):
    rng = np.random.default_rng(seed)
    clouds = [
        rng.normal(size=(size, n_dims)) @ (np.eye(n_dims) + rng.normal(0, 0.2, (n_dims, n_dims)))
        + rng.normal(0, 2 / n_dims**0.5, n_dims)
        for size in sizes
    ]
    return np.concatenate(clouds), np.repeat(np.arange(len(sizes)), sizes)


def reference_probabilities(points, y, priors):
    densities = [
        multivariate_normal(points[y == k].mean(axis=0), np.cov(points[y == k].T)).logpdf(points)
        for k in np.unique(y)
    ]
    return softmax(np.transpose(densities) + np.log(priors), axis=1)


@pytest.mark.parametrize("n_dims", [1, 2, 3, 4, 6, 11])
def test_probabilities_follow_bayes_rule(n_dims):
    points, y = classes(n_dims)
    model = BayesClassifier().fit(points, y)
    expected = reference_probabilities(points, y, np.bincount(y))
    np.testing.assert_allclose(model.predict_proba(points), expected, atol=1e-9)
    np.testing.assert_array_equal(model.predict(points), expected.argmax(axis=1))


@pytest.mark.parametrize(("priors", "shares"), [("equal", [1, 1, 1]), ([1, 2, 7], [1, 2, 7])])
def test_priors_can_be_given(priors, shares):
    points, y = classes()
    found = BayesClassifier(priors).fit(points, y).predict_proba(points)
    np.testing.assert_allclose(found, reference_probabilities(points, y, shares), atol=1e-9)


def test_a_prior_of_zero_rules_a_class_out():
    points, y = classes()
    model = BayesClassifier([0, 1, 1]).fit(points, y)
    assert set(model.predict(points)) == {1, 2}
    assert not model.predict_proba(points)[:, 0].any()


def test_without_priors_the_mahalanobis_distance_decides():
    points, y = classes()
    model = BayesClassifier(priors=False).fit(points, y)
    expected = np.hstack([
        cdist(points, [own.mean(axis=0)], "mahalanobis", VI=np.linalg.inv(np.cov(own.T)))
        for own in (points[y == k] for k in range(3))
    ])  # fmt: skip
    np.testing.assert_allclose(model.mahalanobis(points), expected)
    np.testing.assert_array_equal(model.predict(points), expected.argmin(axis=1))
    assert model.score(points, y) < BayesClassifier().fit(points, y).score(points, y)


@pytest.mark.parametrize("copies", [1, 2, 500])
def test_a_class_of_one_value_takes_its_surroundings(copies):
    cloud = np.random.default_rng(0).normal(size=(200, 2))
    points = np.vstack([cloud, np.full((copies, 2), 10.1)])
    model = BayesClassifier().fit(points, ["cloud"] * 200 + ["dot"] * copies)
    assert list(model.predict([[10.1, 10.1], [10.5, 9.7], [2, 2]])) == ["dot", "dot", "cloud"]
    np.testing.assert_allclose(model.covariances_[0], np.cov(cloud.T))


@pytest.mark.parametrize("points", [[[5, 5, 5]], [[0, 0, 0]] * 2, [[0, 0, 7], [255, 0, 7]]])
def test_nothing_but_single_points(points):
    model = BayesClassifier().fit(points, range(len(points)))
    assert np.linalg.eigvalsh(model.covariances_).min() > 0
    np.testing.assert_array_equal(model.means_[model.predict(points)], points)
    np.testing.assert_allclose(model.predict_proba([[9, 9, 9], [1e139, 0, 0]]).sum(axis=1), 1)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_columns_that_add_nothing_change_nothing(dtype):
    points, y = classes(2)
    padded = np.column_stack([points, points @ [0.3, 0.7], np.full(len(y), 0.1)]).astype(dtype)
    expected = BayesClassifier().fit(points, y).predict_proba(points)
    found = BayesClassifier().fit(padded, y).predict_proba(padded)
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_units_change_nothing():
    points, y = classes(sizes=(100, 50, 2))
    scaled = points * [1e12, 1, 1e-12]
    expected = BayesClassifier().fit(points, y).predict_proba(points)
    found = BayesClassifier().fit(scaled, y).predict_proba(scaled)
    np.testing.assert_allclose(found, expected, atol=1e-8)


def test_noise_widens_every_class():
    points, y = classes()
    plain, wide = (BayesClassifier(noise=noise).fit(points, y) for noise in (0, 2))
    np.testing.assert_allclose(wide.covariances_, plain.covariances_ + 4 * np.eye(3))


@pytest.mark.parametrize("absent", [0, 1, 2])
def test_weights_equal_repeats(absent):
    points, y = classes()
    counts = np.random.default_rng(0).integers(0, 4, len(y)) * (y != absent)
    weighted = BayesClassifier().fit(points, y, counts)
    repeated = BayesClassifier().fit(points.repeat(counts, axis=0), y.repeat(counts))
    np.testing.assert_array_equal(weighted.classes_, repeated.classes_)
    np.testing.assert_allclose(weighted.predict_proba(points), repeated.predict_proba(points))


@pytest.mark.parametrize("n_dims", [1, 3, 5])
def test_a_score_does_not_depend_on_its_place_in_the_chunk(n_dims):
    points, y = classes(n_dims)
    model = BayesClassifier().fit(points, y)
    scorer = gaussians(model.means_, model.covariances_, np.log(model.priors_))
    planes = np.ascontiguousarray(points.T, np.float32)
    labels, squares = scorer.classify(planes)
    np.testing.assert_array_equal(labels, model.predict(points))
    np.testing.assert_allclose(squares**0.5, model.mahalanobis(points).min(axis=1), atol=1e-5)
    for part in (slice(1, None), slice(7, 8), slice(250, 519)):
        part_labels, part_squares = scorer.classify(planes[:, part].copy())
        np.testing.assert_array_equal(part_labels, labels[part])
        np.testing.assert_array_equal(part_squares, squares[part])


def test_the_thread_count_changes_nothing():
    points, y = classes(sizes=(90_000, 50_000))
    with segkit.threads(1):
        serial = BayesClassifier().fit(points, y).predict_proba(points)
    with segkit.threads(3):
        threaded = BayesClassifier().fit(points, y).predict_proba(points)
    np.testing.assert_array_equal(threaded, serial)


def test_scikit_learn_can_cross_validate_it():
    assert cross_val_score(BayesClassifier(), *classes(), cv=3).min() > 0.8


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({}, [0, 1], "one class per point"),
        ({}, [0, 1, np.nan], "NaN"),
        ({}, ["a", None, "b"], "none missing"),
        ({"priors": [1, 2, 3]}, [0, 1, 1], "2 shares"),
        ({"priors": "large"}, [0, 1, 1], "2 shares"),
        ({"noise": -1}, [0, 1, 1], "noise"),
    ],
)
def test_bad_input_is_named(options, y, message):
    with pytest.raises(SegkitError, match=message):
        BayesClassifier(**options).fit([[0], [1], [2]], y)


@pytest.mark.parametrize(("n_dims", "n_classes"), [(1, 1), (3, 5), (8, 9)])
def test_points_are_disowned_only_when_far_from_every_class(n_dims, n_classes):
    rng = np.random.default_rng(n_dims)
    roots = rng.normal(size=(n_classes, n_dims, n_dims)) + 2 * np.eye(n_dims)
    means, covariances = rng.normal(0, 3, (n_classes, n_dims)), roots @ roots.transpose(0, 2, 1)
    points = rng.normal(0, 5, (3000, n_dims))
    offsets = points[:, None] - means
    least = np.einsum("nki,kij,nkj->nk", offsets, np.linalg.inv(covariances), offsets).min(axis=1)
    # In this order, the first blocks hold no far point and the last only such.
    points, least = points[least.argsort()], np.sort(least)
    limit = (least[2000] + least[2001]) / 2
    labels = rng.integers(0, n_classes, 3000, np.int32)
    expected = np.where(least > limit, n_classes, labels)
    gaussians(means, covariances, None).disown(points.T.copy(), limit**0.5, labels)
    np.testing.assert_array_equal(labels, expected)
