import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cluster_references as references
import cv2
import numpy as np
import pytest
from scipy.spatial.distance import cdist

import segkit
from segkit import KMeans, MeanShift, SegkitWarning, pixel_features, segment

IMAGES = Path(__file__).parents[2] / "images"
COFFEE = cv2.imread(str(IMAGES / "coffee.jpg"))
BOTH = pytest.mark.parametrize("method", [KMeans(2), MeanShift(), MeanShift(kernel="flat")])


@pytest.mark.parametrize(
    "options", [{}, {"space": "hsv"}, {"space": "gray"}, {"space": "rgb", "spatial_weight": 0.7}]
)
def test_labels_are_nearest_centres_and_measurements_are_exact(options):
    seg = segment(COFFEE, KMeans(7), **options)
    distances = cdist(pixel_features(COFFEE, **options), seg.centers)
    own = distances[np.arange(len(distances)), seg.labels.ravel() - 1]
    np.testing.assert_allclose(own, distances.min(axis=1), rtol=1e-5, atol=1e-5)
    assert seg.labels.dtype == np.int32
    assert seg.areas.tolist() == [0, *sorted(np.bincount(seg.labels.ravel())[1:], reverse=True)]
    for label in range(1, 8):
        np.testing.assert_allclose(seg.colors[label], COFFEE[seg.labels == label].mean(axis=0))


@pytest.mark.parametrize("name", ["cat", "coffee", "rocket"])
def test_error_is_no_worse_than_opencvs(name):
    picture = cv2.imread(str(IMAGES / f"{name}.jpg"))
    cv2.setRNGSeed(0)
    points = picture.reshape(-1, 3).astype(np.float32)
    theirs = cv2.kmeans(points, 8, None, (3, 10, 1.0), 3, cv2.KMEANS_PP_CENTERS)[0]
    for exact in (False, True):
        seg = segment(picture, KMeans(8), space="rgb", exact=exact)
        assert np.square(picture - seg.colors[seg.labels]).sum() < 1.02 * theirs


def test_an_exact_run_is_the_estimator_on_all_pixels():
    seg = segment(COFFEE, KMeans(5), exact=True)
    expected = KMeans(5).fit_predict(pixel_features(COFFEE))
    np.testing.assert_array_equal(seg.labels.ravel() - 1, expected)


@pytest.mark.parametrize(("kernel", "bandwidth"), [("gaussian", 4), ("flat", 9)])
@pytest.mark.parametrize("exact", [False, True])
def test_mean_shift_agrees_with_the_plain_climb(kernel, bandwidth, exact):
    picture = COFFEE[::8, ::8] if exact else COFFEE[::3, ::3]
    seg = segment(picture, MeanShift(bandwidth, kernel), exact=exact)
    points = pixel_features(picture).astype(float)
    values, counts = np.unique(points, axis=0, return_counts=True)
    probes = np.random.default_rng(0).choice(len(points), 200, replace=False)
    _, labels = references.mean_shift(values, bandwidth, kernel, points[probes], counts)
    assert labels.max() >= 2
    assert references.agreement(seg.labels.ravel()[probes], labels) >= (1 if exact else 0.98)


@pytest.mark.parametrize("name", ["cat.jpg", "coffee.jpg", "rocket.jpg", "stain.jpg", "coins.png"])
def test_the_estimate_gives_a_handful_of_colours(name):
    seg = segment(IMAGES / name, MeanShift())
    assert 2 <= seg.n_labels <= 15
    assert seg.areas[2] > 0.01 * seg.labels.size


@BOTH
@pytest.mark.parametrize("size", [4, 700])
def test_faint_contrast_is_split(method, size):
    picture = np.full((size, size), 100, np.uint8)
    picture[:, : size // 4] = 101
    np.testing.assert_array_equal(segment(picture, method).labels, picture - 99)


@BOTH
@pytest.mark.parametrize("period", [2, 3, 8, 89, 1024])
def test_stripes_survive(method, period):
    picture = np.zeros((1024, 1024, 3), np.uint8)
    picture[:, 1::period] = 200
    np.testing.assert_array_equal(segment(picture, method).labels, 1 + (picture[..., 0] > 0))


@pytest.mark.parametrize("method", [KMeans(3), MeanShift()])
def test_one_pixel_of_a_third_colour_is_found(method):
    picture = np.full((2000, 2000, 3), (20, 30, 200), np.uint8)
    picture[1200:], picture[777, 1234] = (200, 180, 10), (0, 255, 0)
    seg = segment(picture, method)
    assert seg.areas.tolist() == [0, 2_399_999, 1_600_000, 1]
    assert seg.colors[3].tolist() == [0, 255, 0]


@pytest.mark.parametrize("seed", range(6))
def test_every_colour_of_a_drawing_is_found(seed):
    rng = np.random.default_rng(seed)
    palette, areas = rng.integers(0, 256, (24, 3), np.uint8), np.geomspace(1, 2e5, 24).astype(int)
    picture = rng.permutation(palette.repeat(areas, axis=0))[None]
    seg = segment(picture, KMeans(24))
    np.testing.assert_array_equal(seg.colors[seg.labels], picture)


def test_too_few_colours():
    picture = np.uint8([[[1, 2, 3], [90, 9, 9], [9, 9, 90]]]).repeat(300, 0).repeat(100, 1)
    with pytest.warns(SegkitWarning, match="k is 3, not 5"):
        seg = segment(picture, KMeans(5))
    assert seg.areas.tolist() == [0, 30000, 30000, 30000]


@pytest.mark.parametrize("method", [KMeans(1), MeanShift()])
@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (1000, 1000)])
@pytest.mark.parametrize("whiten", [False, True])
def test_one_colour(method, shape, whiten):
    seg = segment(np.full((*shape, 3), (201, 77, 255), np.uint8), method, whiten=whiten)
    assert (seg.labels == 1).all()
    assert seg.colors[1].tolist() == [201, 77, 255]


@BOTH
def test_missing_pixels_do_not_leak(method):
    seg = segment(np.array([[0, 1, np.nan, 10, 11]]), method)
    assert seg.labels.tolist() == [[1, 1, 0, 2, 2]]
    assert (seg.colors.tolist(), seg.areas.tolist()) == ([0, 0.5, 10.5], [1, 2, 2])


@pytest.mark.parametrize("method", [KMeans(4), MeanShift()])
@pytest.mark.parametrize("options", [{}, {"spatial_weight": 1, "whiten": True}])
def test_what_is_hidden_changes_nothing(method, options):
    alpha = np.full(COFFEE.shape[:2], 255, np.uint8)
    alpha[:150], alpha[:, ::7] = 0, 0
    vandalised = np.where(alpha[..., None], COFFEE, np.uint8([0, 255, 0]))
    seg = segment(np.dstack([vandalised, alpha]), method, **options)
    np.testing.assert_array_equal(seg.labels, segment(COFFEE, method, mask=alpha, **options).labels)
    np.testing.assert_array_equal(seg.labels > 0, alpha > 0)


@pytest.mark.parametrize("method", [KMeans(5), MeanShift()])
def test_type_and_channel_order_change_nothing(method):
    expected = segment(COFFEE, method).labels
    for picture in (COFFEE.astype(np.uint16) * 257, COFFEE / 255, COFFEE.astype(np.float32)):
        np.testing.assert_array_equal(segment(picture, method).labels, expected)
    as_rgb = segment(COFFEE[..., ::-1], method, channels="rgb")
    np.testing.assert_array_equal(as_rgb.labels, expected)


@BOTH
def test_a_step_in_16_bits_is_found(method):
    truth = np.arange(200) >= 120
    picture = np.random.default_rng(0).normal(1000 + 400 * truth, 15, (200, 200)).astype(np.uint16)
    assert (segment(picture, method).labels == 1 + truth).all()


@pytest.mark.parametrize("method", [KMeans(3), MeanShift()])
def test_many_noisy_bands(method):
    rng = np.random.default_rng(0)
    truth = np.digitize(np.arange(400), [200, 330]) * np.ones((400, 1), int)
    picture = rng.normal(rng.uniform(500, 3000, (3, 16))[truth], 200).astype(np.float32)
    np.testing.assert_array_equal(segment(picture, method).labels, truth + 1)


def test_whitening_grey_stored_as_colour():
    picture = np.dstack([np.uint8([[10, 12, 14, 200, 202]])] * 3)
    for space in ("lab", "luv", "rgb"):
        seg = segment(picture, KMeans(2), space=space, whiten=True)
        assert seg.labels.tolist() == [[1, 1, 1, 2, 2]]


def test_given_centres_keep_their_order():
    seg = segment(np.uint8([[0, 0, 0, 255]]), KMeans(2, init=[[255], [0]]), space="rgb")
    assert seg.labels.tolist() == [[2, 2, 2, 1]]


@pytest.mark.parametrize("bandwidth", [None, 0.01, 1e6])
def test_random_colours_finish(bandwidth):
    picture = np.random.default_rng(0).integers(0, 256, (320, 320, 3), np.uint8)
    seg = segment(picture, MeanShift(bandwidth), space="rgb")
    n_colors = len(np.unique(picture.reshape(-1, 3), axis=0))
    assert seg.n_labels in {None: range(1, 40), 0.01: [n_colors], 1e6: [1]}[bandwidth]


def all_labels(_=None):
    picture = np.tile(COFFEE, (2, 1, 1))
    return np.array([segment(picture, method).labels for method in (KMeans(6), MeanShift(), None)])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_and_forks_change_nothing():
    with segkit.threads(1):
        expected = all_labels()
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(all_labels, range(2)))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        results.append(pool.apply_async(all_labels).get(timeout=60))
    for result in results:
        np.testing.assert_array_equal(result, expected)


def test_inputs_are_left_alone():
    method, picture = KMeans(3), COFFEE.copy()
    segment(picture, method)
    assert picture.flags.writeable
    np.testing.assert_array_equal(picture, COFFEE)
    assert vars(method) == vars(KMeans(3))


def test_runs_with_no_writable_cache():
    # Permissions do not bind root, so every folder is made to refuse Numba's probe.
    program = """
import tempfile
def refuse(*args, **kwargs):
    raise PermissionError
tempfile.TemporaryFile = refuse
import segkit, segkit.kernels.color as kernels
assert kernels.split_planes.stats.cache_path is None
print(segkit.pixel_features([[0, 255]], "rgb").tolist())
"""
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"[[0.0], [255.0]]"


@pytest.mark.parametrize("kind", ["colour", "grey", "deep grey"])
def test_many_centres_are_still_the_nearest(kind):
    picture = cv2.resize(COFFEE, (1000, 600), interpolation=cv2.INTER_CUBIC)
    gray = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    deep = gray.astype(np.uint16) * 256 + picture[..., 0]
    picture = {"colour": picture, "grey": gray, "deep grey": deep}[kind]
    seg = segment(picture, KMeans(300 if kind != "grey" else 120), mask=gray != 100)
    distances = cdist(pixel_features(picture, mask=gray != 100)[::37], seg.centers)
    own = distances[np.arange(len(distances)), seg.labels[gray != 100][::37] - 1]
    np.testing.assert_allclose(own, distances.min(axis=1), atol=1e-4)


def test_features_of_a_file_can_be_whitened():
    points = pixel_features(IMAGES / "coffee.jpg", whiten=True)
    np.testing.assert_allclose(np.cov(points.T), np.eye(3), atol=0.02)


@pytest.mark.parametrize("value", [(255, 255, 255), (201, 77, 255)])
def test_a_million_equal_pixels_have_exactly_their_colour(value):
    seg = segment(np.full((1000, 1000, 3), value, np.uint8), KMeans(1))
    assert (seg.colors[1].tolist(), seg.areas[1]) == (list(value), 10**6)
