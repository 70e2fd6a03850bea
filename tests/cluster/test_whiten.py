import numpy as np
import pytest
from scipy.linalg import fractional_matrix_power
from scipy.spatial.distance import pdist
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import segkit
from segkit import SegkitError, Whitener


def cloud(seed=0, n=500, n_dims=3):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, n_dims)) @ rng.normal(size=(n_dims, n_dims)) + 5


def assert_white(points, atol=1e-9):
    np.testing.assert_allclose(points.mean(axis=0, dtype=float), 0, atol=atol)
    np.testing.assert_allclose(np.atleast_2d(np.cov(points.T)), np.eye(points.shape[1]), atol=atol)


@pytest.mark.parametrize("n_dims", [1, 2, 3, 12])
def test_the_matrix_is_the_inverse_root_of_the_sample_covariance(n_dims):
    points = cloud(n_dims, n_dims=n_dims)
    whitener = Whitener().fit(points)
    root = fractional_matrix_power(np.atleast_2d(np.cov(points.T)), -0.5)
    np.testing.assert_allclose(whitener.matrix_, root, rtol=1e-6, atol=1e-8)
    assert_white(whitener.transform(points))
    np.testing.assert_allclose(whitener.inverse_transform(whitener.transform(points)), points)


def test_euclidean_distances_become_mahalanobis_distances():
    points = cloud(n=40)
    expected = pdist(points, "mahalanobis")
    np.testing.assert_allclose(pdist(Whitener().fit_transform(points)), expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_columns_in_very_different_units_are_all_kept(dtype):
    points = (cloud() * [1e9, 1, 1e-9]).astype(dtype)
    whitener = Whitener().fit(points)
    whitened = whitener.transform(points)
    assert (whitened.shape, whitened.dtype) == ((500, 3), dtype)
    assert_white(whitened, atol=1e-5)
    restored = whitener.inverse_transform(whitened) / [1e9, 1, 1e-9]
    np.testing.assert_allclose(restored, cloud(), atol=1e-4)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("offset", [0, 1000])
@pytest.mark.parametrize("seed", range(5))
def test_singular_data_keeps_the_directions_with_spread(dtype, offset, seed):
    mixing = np.random.default_rng(seed).normal(size=(2, 5))
    points = (cloud(seed, n_dims=2) @ mixing + offset).astype(dtype)
    whitener = Whitener().fit(points)
    assert whitener.matrix_.shape == (5, 2)
    assert_white(whitener.transform(points), atol=1e-4)
    restored = whitener.inverse_transform(whitener.transform(points))
    np.testing.assert_allclose(restored, points, atol=1e-3)


@pytest.mark.parametrize("space", ["rgb", "lab", "luv", "hsv"])
def test_grey_in_three_channels_has_one_axis(space):
    gray = np.random.default_rng(0).integers(0, 256, (40, 40, 1), np.uint8).repeat(3, axis=2)
    whitened = Whitener().fit_transform(segkit.pixel_features(gray, space))
    assert whitened.shape == (1600, 1)
    assert_white(whitened, atol=1e-5)


@pytest.mark.parametrize("n", [1, 2, 200_000])
def test_equal_points_become_one_column_of_zeros(n):
    points = np.full((n, 3), [0.1, 0, -1e7 / 3])
    whitener = Whitener().fit(points)
    np.testing.assert_array_equal(whitener.transform(points), np.zeros((n, 1)))
    np.testing.assert_array_equal(whitener.inverse_transform([[0]]), points[:1])


def test_a_small_spread_far_from_zero_survives():
    points = np.float32([[60000], [60001], [60004], [60005]])
    assert_white(Whitener().fit_transform(points), atol=1e-6)


def test_weights_equal_repeats_and_equal_shares_equal_no_weights():
    points, counts = cloud(n=30), np.random.default_rng(0).integers(0, 4, 30)
    weighted = Whitener().fit(points, sample_weight=counts)
    np.testing.assert_allclose(weighted.matrix_, Whitener().fit(points.repeat(counts, 0)).matrix_)
    shared = Whitener().fit(points, sample_weight=np.full(30, 1 / 30))
    np.testing.assert_allclose(shared.matrix_, Whitener().fit(points).matrix_)


def test_the_thread_count_changes_nothing():
    points = cloud(n=200_000)
    with segkit.threads(1):
        serial = Whitener().fit_transform(points)
    with segkit.threads(3):
        np.testing.assert_array_equal(Whitener().fit_transform(points), serial)


def test_it_works_in_a_scikit_learn_pipeline():
    assert_white(clone(make_pipeline(Whitener())).fit(cloud()).transform(cloud()))


def test_bad_input_is_named():
    with pytest.raises(SegkitError, match="not fitted"):
        Whitener().inverse_transform([[1.0]])
    with pytest.raises(SegkitError, match="expecting 3 features"):
        Whitener().fit(cloud()).transform([[1, 2]])
