from itertools import pairwise

import cluster_references as references
import numpy as np
import pytest
import sklearn.cluster
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

from segkit import MeanShift

KERNELS = pytest.mark.parametrize("kernel", ["gaussian", "flat"])


@KERNELS
@pytest.mark.parametrize("n_dims", [1, 2, 5])
def test_equals_the_plain_reference(kernel, n_dims):
    points, _ = make_blobs(400, n_dims, centers=4, random_state=n_dims)
    bandwidth = 1.0 if kernel == "gaussian" else 1.4 * n_dims**0.5
    fitted = MeanShift(bandwidth, kernel).fit(points)
    modes, labels = references.mean_shift(points, bandwidth, kernel)
    assert references.agreement(fitted.labels_, labels) == 1
    assert cdist(modes, fitted.cluster_centers_).min(axis=1).max() < 0.01 * bandwidth


def test_flat_modes_equal_scikit_learns():
    points, _ = make_blobs(300, 2, centers=3, cluster_std=0.7, random_state=1)
    ours = MeanShift(2.5, "flat").fit(points).cluster_centers_
    theirs = sklearn.cluster.MeanShift(bandwidth=2.5).fit(points).cluster_centers_
    assert ours.shape == theirs.shape
    assert cdist(ours, theirs).min(axis=1).max() < 0.02


@pytest.mark.parametrize(("kernel", "bandwidth"), [("gaussian", 0.8), ("flat", 1.8)])
def test_many_points_agree_with_the_exact_climb(kernel, bandwidth):
    points, _ = make_blobs(12_000, 3, centers=6, cluster_std=1.5, random_state=4)
    fitted = MeanShift(bandwidth, kernel).fit(points)
    _, labels = references.mean_shift(points, bandwidth, kernel, starts=points[:300])
    assert references.agreement(fitted.labels_[:300], labels) >= 0.98
    np.testing.assert_array_equal(fitted.predict(points), fitted.labels_)


@KERNELS
@pytest.mark.parametrize("n_points", [300, 80_000])
def test_blobs_in_many_dimensions(kernel, n_points):
    points, truth = make_blobs(n_points, 12, centers=4, random_state=0)
    fitted = MeanShift(kernel=kernel).fit(points)
    assert references.agreement(fitted.labels_, truth) == 1
    np.testing.assert_array_equal(fitted.predict(points[:50]), fitted.labels_[:50])


@KERNELS
def test_centres_and_labels_are_in_step(kernel):
    points = np.repeat([0, 50, 100], [1, 5, 3]).reshape(-1, 1)
    fitted = MeanShift(5, kernel).fit(points)
    np.testing.assert_array_equal(fitted.cluster_centers_[fitted.labels_], points)
    assert fitted.cluster_centers_.ravel().tolist() == [50, 100, 0]


@KERNELS
def test_the_estimate_is_never_zero(kernel):
    two_values = MeanShift(kernel=kernel).fit(np.repeat([0, 200], 50).reshape(-1, 1))
    one_value = MeanShift(kernel=kernel).fit(np.full((9, 2), 0.1))
    assert min(two_values.bandwidth_, one_value.bandwidth_) > 0
    assert (len(two_values.cluster_centers_), len(one_value.cluster_centers_)) == (2, 1)


def test_a_point_belongs_to_the_mode_that_it_climbs_to():
    rng = np.random.default_rng(0)
    points = np.concatenate([rng.normal(0, 3, 600), rng.normal(12, 0.2, 200)]).reshape(-1, 1)
    fitted = MeanShift(2).fit(points)
    modes = fitted.cluster_centers_.ravel()
    assert modes[np.abs(modes - 6.5).argmin()] > 11
    assert abs(modes[fitted.predict([[6.5]])[0]]) < 1


@KERNELS
def test_a_lone_point_is_its_own_mode(kernel):
    fitted = MeanShift(0.5, kernel).fit([[0, 0], [0, 0], [9, 9]])
    assert fitted.labels_.tolist() == [0, 0, 1]
    assert fitted.predict([[1e6, 1e6], [-50, 0]]).tolist() == [1, 0]


def test_a_heavy_point_pulls_from_afar():
    fitted = MeanShift(1).fit([[0.0], [4.5]], sample_weight=[1e7, 1])
    assert fitted.labels_.tolist() == [0, 0]


@KERNELS
def test_weights_equal_repeated_rows(kernel):
    points, _ = make_blobs(150, 2, centers=3, random_state=3)
    counts = np.random.default_rng(0).integers(0, 4, len(points))
    weighted = MeanShift(2, kernel).fit(points, sample_weight=counts)
    repeated = MeanShift(2, kernel).fit(points.repeat(counts, axis=0))
    np.testing.assert_allclose(weighted.cluster_centers_, repeated.cluster_centers_, atol=1e-3)
    np.testing.assert_array_equal(weighted.labels_.repeat(counts), repeated.labels_)


@KERNELS
@pytest.mark.parametrize(("scale", "offset"), [(1e-30, 0), (1e30, 0), (1, 1e9)])
def test_scale_and_offset_change_nothing(kernel, scale, offset):
    points, _ = make_blobs(300, 2, centers=3, random_state=1)
    moved = MeanShift(kernel=kernel).fit_predict(points * scale + offset)
    np.testing.assert_array_equal(moved, MeanShift(kernel=kernel).fit_predict(points))


@KERNELS
def test_paths_are_the_steps_of_the_climb(kernel):
    points, _ = make_blobs(200, 2, centers=2, random_state=1)
    fitted = MeanShift(2, kernel).fit(points)
    for start, label, path in zip(points, fitted.labels_, fitted.paths(points[:9]), strict=False):
        np.testing.assert_array_equal(path[0], start)
        for here, there in pairwise(path):
            pull = references.kernel_weights([here], points, 2, kernel)[0]
            np.testing.assert_allclose(there, pull @ points / pull.sum(), atol=1e-4)
        assert np.linalg.norm(path[-1] - fitted.cluster_centers_[label]) < 0.5


def test_thousands_of_clusters_in_many_dimensions_need_no_huge_grid(monkeypatch):
    monkeypatch.setattr("segkit.cluster.modes.MAX_CELLS", 1 << 17)
    rng = np.random.default_rng(0)
    centers = 10 * np.indices((6,) * 5).reshape(5, -1).T
    blobs = rng.integers(0, len(centers), 540_000)
    fitted = MeanShift(1).fit(centers[blobs] + rng.normal(0, 0.3, (len(blobs), 5)))
    assert len(fitted.cluster_centers_) == len(centers)
    assert np.abs(fitted.cluster_centers_[fitted.labels_] - centers[blobs]).max() < 1
