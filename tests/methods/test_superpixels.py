import csv
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from skimage.measure import label as connected

import segkit
from segkit import SegkitError, SegkitWarning, Superpixels
from segkit.cli import cli

COFFEE = Path(__file__).parents[2] / "images" / "coffee.jpg"


def patches(shape, rng, n_bands=3):
    """Flat patches with slanted borders, and their labels."""
    places = np.moveaxis(np.indices(shape), 0, -1)[:, :, None]
    truth = np.square(places - rng.random((8, 2)) * shape).sum(axis=3).argmin(axis=2)
    return rng.random((8, n_bands))[truth], truth


def accuracy(labels, truth):
    overlaps = np.zeros((labels.max() + 1, truth.max() + 1))
    np.add.at(overlaps, (labels, truth), 1)
    return overlaps.max(axis=1).sum() / labels.size


def any_mask(shape, rng):
    y, x = np.indices(shape) / np.reshape(shape, (2, 1, 1)) - 0.5
    ring = np.abs(np.hypot(x, y) - 0.35) < 0.1
    comb = (np.indices(shape)[0] % 11 == 1) | (x == -0.5)
    corners = (np.abs(x) > 0.4) & (np.abs(y) > 0.3)
    return [None, None, ring, comb, corners, rng.random(shape) > 0.03][rng.integers(6)]


@pytest.mark.parametrize("seed", range(80))
def test_they_are_connected_as_many_as_asked_and_obey_the_mask(seed):
    rng = np.random.default_rng(seed)
    shape = [(90, 130), (200, 150), (1, 3000), (2500, 2), (7, 900)][seed % 5]
    flat = patches(shape, rng, rng.choice([1, 3, 7]))[0]
    image = [flat, rng.random(flat.shape), 0 * flat, rng.normal(flat, 0.05)][seed % 4]
    image = [image, (image.clip(0, 1) * 255).astype("u1")][rng.integers(2)]
    mask = any_mask(shape, rng) if min(shape) > 7 else None
    valid = np.ones(shape, bool) if mask is None else mask
    count = int(min(rng.choice([9, 57, 400, 2000]), valid.sum()))
    seg = segkit.segment(image, Superpixels(count), mask=mask)
    assert 0.97 * count <= seg.n_labels <= count
    assert connected(seg.labels, connectivity=1).max() == seg.n_labels
    assert np.array_equal(seg.labels > 0, valid)
    assert np.array_equal(seg.areas[1:], np.sort(np.bincount(seg.labels[valid])[1:])[::-1])
    assert seg.colors[1] == pytest.approx(image[seg.labels == 1].mean(axis=0))


@pytest.mark.parametrize(
    ("dtype", "gain", "offset"), [("u1", 200, 0), ("u2", 300, 30000), ("f8", 1e-3, -5e4)]
)
def test_they_follow_a_border_in_any_band_and_depth(dtype, gain, offset):
    rng = np.random.default_rng(0)
    _, truth = patches((150, 200), rng, 1)
    image = rng.normal(0.5, 0.005, (150, 200, 6))
    image[..., 5] = truth * 3 % 8 / 8
    labels = segkit.segment((image * gain + offset).astype(dtype), Superpixels(150)).labels
    assert accuracy(labels, truth) > 0.995


def test_what_is_masked_or_stray_has_no_say():
    image = cv2.imread(str(COFFEE))[::2, ::2].astype("f4")
    mask = np.tri(*image.shape[:2], 100, dtype=bool)
    spoilt = np.where(mask[..., None], image, np.nan)
    labels = segkit.segment(image, Superpixels(), mask=mask).labels
    assert np.array_equal(segkit.segment(spoilt, Superpixels()).labels, labels)
    spoilt[150, 50] = 1e7
    seg = segkit.segment(spoilt, Superpixels())
    assert accuracy(seg.labels, labels) > 0.99
    own = seg.labels[150, 50]
    assert seg.colors[own] == pytest.approx(spoilt[seg.labels == own].mean(axis=0, dtype=float))


@pytest.mark.parametrize("noise", [0, 255])
def test_without_borders_they_are_of_like_size(noise):
    image = np.random.default_rng(0).integers(0, noise + 1, (200, 300, 3), np.uint8)
    areas = segkit.segment(image, Superpixels(100)).areas[1:]
    assert 300 < areas.min() <= areas.max() < 900


def test_more_compactness_gives_shorter_borders():
    results = [segkit.segment(COFFEE, Superpixels(400, c)) for c in (3, 10, 40, 1e300)]
    lengths = [np.count_nonzero(np.diff(seg.labels)) for seg in results]
    assert (np.diff(lengths) < 0).all()


def test_any_number_of_threads_gives_the_same():
    image, results = cv2.resize(cv2.imread(str(COFFEE)), (1200, 800)), []
    for count in (1, 3):
        with segkit.threads(count):
            results.append(segkit.segment(image, Superpixels(8000)).labels)
    assert np.array_equal(*results)


def test_a_number_that_cannot_be_kept_is_explained():
    with pytest.warns(SegkitWarning, match="6 superpixels, not 400"):
        segkit.segment(np.zeros((2, 3)), Superpixels())
    mask = np.indices((8, 8)).sum(axis=0) % 2
    with pytest.warns(SegkitWarning, match="32 superpixels, not 4: each island"):
        segkit.segment(np.zeros((8, 8)), Superpixels(4), mask=mask)


@pytest.mark.parametrize("arguments", [(0,), (2.5,), (10**9,), (9, 0), (9, np.nan)])
def test_bad_parameters_are_refused(arguments):
    with pytest.raises(SegkitError, match=r"n_superpixels|compactness"):
        segkit.segment(COFFEE, Superpixels(*arguments))


def test_the_command(tmp_path):
    line = ["superpixels", COFFEE, "-n", 50, "--compactness", 20, "--table", tmp_path / "t.csv"]
    assert CliRunner().invoke(cli, list(map(str, line))).exit_code == 0
    rows = csv.DictReader((tmp_path / "t.csv").read_text().splitlines())
    areas = segkit.segment(COFFEE, Superpixels(50, compactness=20)).areas[1:].tolist()
    assert [int(row["area"]) for row in rows] == areas
