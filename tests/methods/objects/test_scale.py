"""The working scale, tiles, bands, and images that are not in memory."""

from functools import partial

import cv2
import dask.array as da
import numpy as np
import pytest
import tifffile
from click.testing import CliRunner
from scipy.spatial import KDTree
from skimage import data
from skimage.measure import label

import segkit
from segkit import SegkitError, SpatialMeanShift, segment
from segkit.cli import cli
from segkit.image import as_image
from segkit.methods._composites import Composites
from segkit.methods.objects import pyramid, seams, streamed
from segkit.methods.objects.finder import Finder
from segkit.methods.objects.pyramid import Level
from segkit.methods.objects.scale import Scale
from segkit.methods.objects.survey import Survey, choose_scale, read_from


def f1(labels, truth):
    pairs, shared = np.unique(labels.astype(np.int64) << 32 | truth, return_counts=True)
    sums = np.bincount(labels.ravel())[pairs >> 32] + np.bincount(truth.ravel())[pairs & 0xFFFFFFFF]
    return 2 * np.sum(3 * shared > sums) / (len(np.unique(labels)) + len(np.unique(truth)))


def noisy(values, sigma):
    noise = np.random.default_rng(0).standard_normal(values.shape, np.float32)
    return (values + sigma * noise).clip(0, 255).astype(np.uint8)


def fields(height, width, diameter, n_bands=3):
    rng = np.random.default_rng(0)
    centers = rng.uniform(0, 1, (height * width // diameter**2, 2)) * (height, width)
    truth = KDTree(centers).query(np.indices((height, width)).transpose(1, 2, 0))[1]
    return noisy(rng.uniform(20, 235, (len(centers), n_bands))[truth], 3), truth + 1


def discs(count, pitch, radius):
    truth = np.zeros((count * pitch,) * 2, np.int32)
    shifts = np.random.default_rng(0).uniform(-1, 1, (count, count, 2)) * (pitch / 2 - radius - 2)
    for index, place in enumerate(np.ndindex(count, count), 1):
        center = (np.array(place) + 0.5) * pitch + shifts[place]
        cv2.circle(truth, center.astype(int), radius, index, cv2.FILLED)
    return noisy(np.where(truth > 0, 180, 70), 4), truth


@pytest.fixture
def small_tiles(monkeypatch):
    monkeypatch.setattr(seams, "SIDE", 150)


@pytest.fixture
def little_memory(monkeypatch):
    monkeypatch.setattr(streamed, "MOST_PIXELS", 100_000)
    monkeypatch.setattr(streamed, "TILE_SIDE", 256)
    monkeypatch.setattr(streamed, "_TILE_SIDES", (200, 200))


@pytest.mark.parametrize(("pitch", "radius"), [(22, 5), (45, 14), (110, 30)])
def test_hundreds_of_discs_are_found_at_their_own_scale(pitch, radius):
    image, truth = discs(20, pitch, radius)
    seg = segment(image)
    assert f1(seg.labels, truth) > 0.99
    assert seg.settings["diameter"] == pytest.approx(2 * radius, rel=0.5)


def test_a_crowd_that_the_overview_cannot_show_is_found():
    image, _ = fields(300, 300, 15)
    whole = Level(np.tile(image, (20, 20, 1)), None)
    shape, sample = whole.pixels.shape, as_image(image)
    finder = Finder(Composites.fit(sample, Composites.sample(sample)), Scale.overview(shape))
    overview = pyramid.reduce(whole, finder.scale.reduction)[-1]
    survey = Survey.of(finder.cues(overview), overview)
    scale = choose_scale(survey, shape, finder.composites, partial(read_from, whole))
    assert scale.diameter == pytest.approx(15, rel=0.4)


@pytest.mark.parametrize("name", ["coffee", "astronaut", "camera"])
def test_a_photograph_gives_few_regions_at_any_size(name):
    seg = segment(cv2.resize(getattr(data, name)(), None, fx=3, fy=3), channels="rgb")
    assert seg.settings == {"scale": pytest.approx((384 * 256 / seg.labels.size) ** 0.5)}
    assert seg.n_labels < 60


def test_the_reported_diameter_gives_the_same_result():
    image, _ = fields(300, 400, 25)
    seg = segment(image)
    again = segment(image, SpatialMeanShift(diameter=seg.settings["diameter"]))
    assert np.array_equal(again.labels, seg.labels)


def test_a_diameter_opens_up_a_photograph():
    seg = segment(data.coffee(), SpatialMeanShift(diameter=14), channels="rgb")
    assert seg.settings == {"scale": 2, "diameter": 14}
    assert seg.n_labels > 1.5 * segment(data.coffee(), channels="rgb").n_labels


@pytest.mark.parametrize("diameter", [1e-9, 1e9])
def test_any_diameter_is_safe(diameter):
    assert segment(data.coins()[:90], SpatialMeanShift(diameter=diameter)).areas[0] == 0


@pytest.mark.parametrize("count", [3000, 15_000])
def test_any_number_of_regions(count):
    seg = segment(data.coffee(), n_regions=count)
    assert seg.n_labels == count == label(seg.labels, connectivity=1).max()
    assert seg.cut(5).n_labels == 5


@pytest.mark.usefixtures("small_tiles")
def test_no_seam_shows_and_cuts_are_nested():
    image, truth = fields(450, 600, 35)
    seg = segment(image, SpatialMeanShift(diameter=30))
    assert f1(seg.labels, truth) > 0.97
    for ours, true in ((seg.labels, truth), (seg.labels.T, truth.T)):
        is_false = (ours[149:-1:150] != ours[150::150]) & (true[149:-1:150] == true[150::150])
        assert is_false.mean() < 0.01
    coarse, fine = seg.cut(20), seg.cut(seg.n_labels + 10)
    for few, many in ((coarse, seg), (seg, fine)):
        assert len(np.unique(many.labels * 1000 + few.labels)) == many.n_labels
        assert label(few.labels, connectivity=1).max() == few.n_labels
    with segkit.threads(3):
        assert np.array_equal(segment(image, SpatialMeanShift(diameter=30)).labels, seg.labels)


@pytest.mark.usefixtures("small_tiles")
@pytest.mark.parametrize("merge", [True, False])
def test_a_ground_is_one_across_tiles_and_around_a_hole(merge):
    image, truth = discs(10, 45, 14)
    valid = np.ones(truth.shape, bool)
    valid[135:315, 135:315] = False
    seg = segment(image, SpatialMeanShift(diameter=28, merge=merge), mask=valid)
    assert seg.areas[1] == pytest.approx((valid & (truth == 0)).sum(), rel=0.01)


@pytest.mark.parametrize("n_bands", [5, 12])
def test_a_border_in_any_one_band_counts(n_bands):
    truth = np.zeros((200, 400), np.int32)
    for band in range(n_bands):
        cv2.circle(truth, (50 + band % 4 * 100, 35 + band // 4 * 65), 24, band + 1, cv2.FILLED)
    bands = np.random.default_rng(0).normal(np.eye(n_bands + 1)[truth, 1:], 0.05)
    seg = segment(bands * np.geomspace(1, 1000, n_bands))
    assert f1(seg.labels, truth) == 1


def test_zeros_around_a_faint_map_do_not_hide_it():
    image, truth = fields(300, 400, 30, n_bands=1)
    image = 8000 + 3 * image[..., 0].astype(np.uint16)
    image[:40] = truth[:40] = 0
    assert f1(segment(image).labels, truth) > 0.8


def test_a_photograph_with_few_levels_has_no_false_contours():
    assert segment(data.camera() // 32 * 32).n_labels < 2 * segment(data.camera()).n_labels + 5


def test_a_small_dask_array_gives_the_result_in_memory():
    image, _ = fields(200, 300, 30)
    lazy = segment(da.from_array(image, (64, 100, 3)))
    assert np.array_equal(lazy.labels.compute(), segment(image).labels)


@pytest.mark.usefixtures("little_memory")
@pytest.mark.parametrize(("diameter", "n_bands"), [(30, 3), (30, 6), (130, 1)])
def test_streamed_fields(diameter, n_bands):
    image, truth = fields(501, 703, diameter, n_bands)
    image = image.astype(np.float32)
    image[:230, :230], truth[:230, :230] = np.nan, 0
    lazy = segment(da.from_array(image, (128, 128, -1)), min_size=40)
    labels = lazy.labels.compute()
    assert np.array_equal(labels == 0, truth == 0)
    assert np.array_equal(np.bincount(labels.ravel()), lazy.areas)
    assert label(labels, connectivity=1).max() == lazy.n_labels
    assert lazy.areas[1:].min() >= 40
    assert f1(labels, truth) > f1(segment(image, min_size=40).labels, truth) - 0.05


@pytest.mark.usefixtures("little_memory")
def test_a_streamed_photograph_gives_its_few_objects():
    image = cv2.resize(data.coffee()[..., ::-1], (1201, 803))
    lazy, seg = segment(da.from_array(image, (300, 300, 3))), segment(image)
    assert lazy.settings == seg.settings
    assert f1(lazy.labels.compute(), seg.labels) > 0.6


@pytest.mark.usefixtures("little_memory")
def test_a_streamed_image_without_data_is_refused():
    with pytest.raises(SegkitError, match="no pixel is left"):
        segment(da.full((400, 400), np.nan, chunks=100))


def test_the_command_prints_the_scale(tmp_path):
    tifffile.imwrite(path := str(tmp_path / "discs.tif"), discs(8, 45, 14)[0])
    arguments = ["segment", path, "--labels", str(tmp_path / "labels.tif"), "--diameter", "14"]
    assert "65 regions, scale 2, diameter 14" in CliRunner().invoke(cli, arguments).stdout
