import numpy as np
import pytest
from scipy.linalg import fractional_matrix_power
from scipy.spatial.distance import cdist

from segkit import SegkitError
from segkit.cluster import distances
from segkit.cluster.distances import matrix_power


@pytest.mark.parametrize("seed", range(5))
def test_every_distance_equals_scipys(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, 20, 4)) @ rng.normal(size=(4, 4))
    covariance, deviations = np.cov(a.T), a.std(axis=0)
    for ours, theirs in [
        (distances.euclidean(a[:, None], b), cdist(a, b)),
        (distances.squared_euclidean(a[:, None], b), cdist(a, b, "sqeuclidean")),
        (
            distances.standardized(a[:, None], b, deviations),
            cdist(a, b, "seuclidean", V=deviations**2),
        ),
        (
            distances.mahalanobis(a[:, None], b, covariance),
            cdist(a, b, "mahalanobis", VI=np.linalg.inv(covariance)),
        ),
    ]:
        np.testing.assert_allclose(ours, theirs, rtol=1e-7)


def test_unsigned_pixels_do_not_wrap_around():
    assert distances.euclidean(np.uint8([0, 0]), np.uint8([3, 4])) == 5


def test_directions_without_spread_are_left_out():
    assert distances.standardized([4, 7], [0, 0], [2, 0]) == 2
    assert distances.mahalanobis([4, 7], [0, 0], [[4, 0], [0, 0]]) == pytest.approx(2)
    assert distances.mahalanobis([4, 4], [0, 0], [[4, 4], [4, 4]]) == pytest.approx(2)
    assert distances.mahalanobis([4, 4], [0, 0], np.zeros((2, 2))) == 0


def test_mahalanobis_does_not_depend_on_units():
    units, covariance = np.array([1e10, 1e-10]), np.array([[2, 1], [1, 3]])
    scaled = distances.mahalanobis(units, [0, 0], covariance * np.outer(units, units))
    assert scaled == pytest.approx(distances.mahalanobis([1, 1], [0, 0], covariance))


@pytest.mark.parametrize("exponent", [-2, -1, -0.5, 0, 0.5, 1, 2.5])
def test_matrix_power_equals_scipys(exponent):
    matrix = np.cov(np.random.default_rng(0).normal(size=(4, 20)))
    expected = fractional_matrix_power(matrix, exponent)
    np.testing.assert_allclose(matrix_power(matrix, exponent), expected, atol=1e-10)


def test_a_singular_matrix_has_a_root_and_a_pseudo_inverse():
    matrix = np.outer([1, 2, 3], [1, 2, 3])
    np.testing.assert_allclose(matrix_power(matrix, -1), np.linalg.pinv(matrix))
    np.testing.assert_allclose(matrix_power(matrix, 0.5), matrix / 14**0.5)
    np.testing.assert_allclose(matrix_power(matrix, 0), np.eye(3), atol=1e-12)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: matrix_power([[0, 1], [1, 0]], 0.5), "negative eigenvalue"),
        (lambda: matrix_power([[1, 2], [0, 1]], 2), "symmetric"),
        (lambda: matrix_power([[1, 2]], 2), "square"),
        (lambda: matrix_power([[np.nan]], 2), "NaN"),
        (lambda: matrix_power([[1]], np.inf), "exponent"),
        (lambda: distances.euclidean([1, 2], [1]), "do not pair up"),
        (lambda: distances.euclidean(np.ones((3, 2)), np.ones((4, 2))), "every pair"),
        (lambda: distances.standardized([1, 2], [0, 0], [1, -1]), "deviations"),
        (lambda: distances.mahalanobis([1, 2], [0, 0], np.eye(3)), r"shape \(2, 2\)"),
        (lambda: distances.mahalanobis([1, 2], [0, 0], [[1, 2], [2, 1]]), "negative eigenvalue"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(SegkitError, match=message):
        call()


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((3,), (3,)),
        ((0, 3), (3,)),
        ((70_000, 3), (70_000, 3)),
        ((300, 1, 11), (200, 11)),
        ((40, 2), (5, 1, 2)),
        ((2, 1, 4, 3), (5, 1, 3)),
        ((1, 1, 3), (2, 6, 7, 3)),
    ],
)
def test_axes_broadcast_as_in_numpy_and_nan_passes_through(left, right):
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 256, left, np.uint8), rng.random(right, np.float32)
    b[b < 0.01] = np.nan
    expected = np.square(a.astype(float) - b).sum(axis=-1)
    np.testing.assert_allclose(distances.squared_euclidean(a, b), expected, strict=True)
    halved = distances.mahalanobis(a, b, 4 * np.eye(left[-1]))
    np.testing.assert_allclose(halved, np.sqrt(expected) / 2, strict=True)
