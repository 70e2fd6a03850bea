"""The numbers behind the figures. Reference values are the best of 2,000 starts."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

import segkit
from segkit import BayesClassifier, KMeans, MeanShift, Whitener, distances, figures
from segkit.cli import cli
from segkit.figures import canvas, data, geometry, kmeans, meanshift

ROOT = Path(__file__).parents[1].parent


def same_partition(labels, groups):
    return len(set(zip(labels, groups, strict=True))) == len(set(labels)) == len(set(groups))


def test_each_mean_shift_step_goes_to_the_mean_of_its_window():
    points, path = meanshift.one_climb()
    windows = [points[np.hypot(*(points - here).T) <= meanshift.RADIUS] for here in path]
    means = [window.mean(axis=0) for window in windows]
    np.testing.assert_allclose([*path[1:], path[-1]], means, atol=1e-3)
    assert len(windows[-1]) > 5 * len(windows[0])


def test_mean_shift_finds_the_two_groups():
    points, groups = data.two_groups()
    model = MeanShift(meanshift.BANDWIDTH).fit(points)
    assert same_partition(model.labels_, groups)
    ends = [path[-1] for path in model.paths(points)]
    np.testing.assert_allclose(ends, model.cluster_centers_[model.labels_], atol=0.01)


def test_the_cloud_has_the_axes_that_it_was_made_with():
    whitener = Whitener().fit(data.correlated_cloud())
    one_deviation_out = [[2.2 * 3**0.5 / 2, 2.2 / 2], [-0.8 / 2, 0.8 * 3**0.5 / 2]]
    found = distances.mahalanobis(one_deviation_out, (0, 0), whitener.covariance_)
    np.testing.assert_allclose(found, 1, atol=0.06)


def test_whitening_rights_the_cut():
    points, groups = data.stretched_groups()
    assert np.mean(KMeans(2).fit_predict(points) == groups) == pytest.approx(0.5, abs=0.1)
    assert same_partition(KMeans(2).fit_predict(Whitener().fit_transform(points)), groups)


def test_priors_halve_the_mistakes():
    points, groups = data.large_and_small()
    alone, bayes = (BayesClassifier(priors).fit(points, groups) for priors in (False, True))
    np.testing.assert_allclose(bayes.priors_, [0.95, 0.05])
    assert 1 - bayes.score(points, groups) < (1 - alone.score(points, groups)) / 2


def test_lloyds_steps_reach_the_three_groups():
    points, groups = data.three_groups()
    steps = kmeans.lloyd_steps(points, kmeans.POOR_START)
    assert len(steps) > 3
    np.testing.assert_allclose(steps[-1], [points[groups == g].mean(axis=0) for g in range(3)])


def test_the_square_is_right_to_rounding():
    square, error = geometry.squared_through_eigenvectors()
    expected = [[3, -2, -2, 2], [-2, 3, 2, -2], [-2, 2, 3, -2], [2, -2, -2, 3]]
    np.testing.assert_allclose(square, expected)
    assert np.abs(error).max() < 1e-14


def test_the_blobs_are_the_articles():
    points, model = canvas.clustered_blobs()
    centers = data.blobs()[1]
    assert (len(points), len(centers), *centers[0]) == (663, 4, 483, 131)
    assert distances.euclidean(centers[:, None], model.cluster_centers_).min(axis=1).max() < 6


def test_the_textbooks_run():
    melons = data.watermelons()
    start = melons[[5, 11, 26]]
    expected = [[0.473, 0.214], [0.394, 0.066], [0.623, 0.388]]
    np.testing.assert_allclose(kmeans.lloyd_steps(melons, start)[-1], expected, atol=5.1e-4)
    assert list(np.bincount(KMeans(3, init=start).fit_predict(melons))) == [14, 3, 13]


def test_the_whitened_watermelons():
    model = canvas.whitened_watermelons()
    members = [set(np.flatnonzero(model.labels_ == label) + 1) for label in range(3)]
    assert {3, 5, 7, 9, 13, 14, 16, 17, 21} in members
    assert {6, 8, 10, 11, 12, 15, 18, 19, 20} in members
    assert model.inertia_ == pytest.approx(19.1599, abs=5e-5)


def test_the_watermelons_elbow():
    result = segkit.elbow(data.watermelons(), range(2, 6))
    np.testing.assert_allclose(result.inertia, [0.69323, 0.40966, 0.24775, 0.20076], atol=5e-6)
    np.testing.assert_allclose(result.distortion, [0.04587, 0.03916, 0.03199, 0.02991], atol=5e-6)


def run(*arguments):
    return CliRunner().invoke(cli, ["figures", *map(str, arguments)])


def test_the_command_writes_all_twelve(tmp_path):
    assert run("-o", tmp_path / "new").exit_code == 0
    written = {path.stem: cv2.imread(path) for path in (tmp_path / "new").iterdir()}
    assert set(written) == set(figures.NAMES)
    assert len(written) == 12
    assert all(picture.std() > 3 for picture in written.values())
    for name, n_colors in [("kmeans-blobs", 4), ("watermelon-mahalanobis", 3), ("elbow", 4)]:
        assert written[name].shape == (500, 500, 3)
        colors = set(map(tuple, written[name].reshape(-1, 3).tolist()))
        assert {(0, 0, 0), *canvas.COLORS[:n_colors]} <= colors


def test_the_command_takes_names_and_keeps_existing_files(tmp_path):
    (tmp_path / "elbow.png").write_text("mine")
    assert run("kmeans-blobs", "elbow", "-o", tmp_path).exit_code == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    assert run("elbow", "-o", tmp_path, "--force").exit_code == 0
    assert [path.read_bytes()[1:4] for path in tmp_path.iterdir()] == [b"PNG"]
    assert run("knee", "-o", tmp_path).exit_code == 2


@pytest.mark.parametrize("name", figures.NAMES)
def test_the_docs_show_every_figure(name):
    assert (ROOT / "images" / "figures" / f"{name}.png").is_file()
    assert f"images/figures/{name}.png" in (ROOT / "docs" / "figures.md").read_text("utf-8")
