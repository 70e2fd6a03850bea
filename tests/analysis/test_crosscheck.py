import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

import segkit
from segkit import KMeans, SegkitError, SegkitWarning
from segkit.cli import cli

CAT = Path(__file__).parents[1].parent / "images" / "cat.jpg"
GROUPS = [np.random.default_rng(n).normal(30 * n, 1, (100 * n, 3)) for n in (1, 2, 3)]


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-4, 0), (1e60, 0), (1, 1e9)])
def test_both_find_clear_groups_in_any_units(scale, offset):
    result = segkit.crosscheck(np.vstack(GROUPS) * scale + offset, 3)
    error = sum(np.square(group - group.mean(axis=0)).sum() for group in GROUPS) * scale**2
    assert result.agrees
    for run in (result.same_start, result.own_start):
        assert run.agreement == 1
        assert run.center_distance < 1e-3 * scale
        assert (run.error, run.opencv_error) == pytest.approx((error, error), rel=1e-6)
        assert min(run.seconds, run.opencv_seconds) > 0


@pytest.mark.parametrize("seed", range(30))
def test_local_optima_and_ties_raise_no_alarm(seed):
    rng = np.random.default_rng(seed)
    points = rng.integers(0, 7, (60, 2)) if seed % 2 else rng.uniform(size=(500, 1 + seed % 3))
    assert segkit.crosscheck(points, 2 + seed % 9, seed=seed).problems == ()


def test_opencvs_drift_is_not_a_disagreement():
    picture = np.full((1000, 1000, 3), (201, 77, 255), np.uint8)
    picture[:300] = (3, 141, 59)
    result = segkit.crosscheck(picture, 2, space="rgb")
    assert result.agrees
    assert result.own_start.error == 0 < result.own_start.opencv_error


def test_only_valid_pixels_are_compared():
    mask = np.zeros((300, 451), bool)
    mask[100:200, 100:200] = True
    result = segkit.crosscheck(CAT, 4, mask=mask, spatial_weight=0.3, whiten=True)
    assert (result.agrees, result.own_start.n_points) == (True, 10_000)
    assert result.same_start.agreement > 0.99


def test_fewer_values_than_k():
    with pytest.warns(SegkitWarning, match="distinct"):
        result = segkit.crosscheck([[0], [0], [5]], 4)
    assert (result.k, result.agrees) == (2, True)


def test_opencvs_random_stream_is_left_alone():
    def next_draw(between):
        cv2.setRNGSeed(1)
        between()
        return cv2.randu(np.zeros((1, 1)), (0,), (1,)).item()

    assert next_draw(lambda: segkit.crosscheck(GROUPS[0], 3)) == next_draw(lambda: None)


@pytest.mark.parametrize(("points", "k"), [([[1, 2]], 1), (GROUPS[0], 0), (GROUPS[0], 5000)])
def test_bad_input_is_refused(points, k):
    with pytest.raises(SegkitError):
        segkit.crosscheck(points, k)


def run(*options):
    return CliRunner().invoke(cli, ["crosscheck", str(CAT), "-k", "5", *options])


def test_the_command_reports_agreement():
    result = run()
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (0, "segkit and OpenCV agree.")
    assert json.loads(run("--json").stdout)["same_start"]["agreement"] > 0.99


class StopsEarly(KMeans):
    def fit(self, X, y=None, sample_weight=None):
        self.max_iter = 1
        return super().fit(X, y, sample_weight)


class Mislabels(KMeans):
    def fit(self, X, y=None, sample_weight=None):
        super().fit(X, y, sample_weight).labels_[::50] = 0
        return self


class MisplacesCenters(KMeans):
    def fit(self, X, y=None, sample_weight=None):
        super().fit(X, y, sample_weight).cluster_centers_ += 3
        return self


@pytest.mark.parametrize(
    ("module", "faulty", "message"),
    [
        ("segkit.cluster.crosscheck", StopsEarly, "from the same start"),
        ("segkit.cluster.crosscheck", Mislabels, "from the same start"),
        ("segkit.cluster.crosscheck", MisplacesCenters, "from the same start"),
        ("segkit.analysis.crosscheck", MisplacesCenters, "not the means"),
        (
            "segkit.analysis.crosscheck",
            lambda k, **options: KMeans(k, init=[[50, 0, 0]] * k, max_iter=1),
            "from their own starts",
        ),
    ],
)
def test_a_faulty_kmeans_makes_the_command_fail(monkeypatch, module, faulty, message):
    monkeypatch.setattr(f"{module}.KMeans", faulty)
    result = run()
    assert result.exit_code == 1
    assert message in result.stderr
    assert "agree." not in result.stdout
