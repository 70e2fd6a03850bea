import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import dask.array as da
import numpy as np
import pytest
from discs import discs, f1, shown
from skimage.measure import label as connected
from skimage.segmentation import clear_border

import segkit
from segkit import Particles, SegkitError
from segkit.methods.particles import tiles

COINS = Path(__file__).parents[2] / "images" / "coins.png"
TRUTH = discs((256, 256), np.linspace(14, 26, 40))
RAMP = np.linspace(0, 1, 256, dtype=np.float32)
EMPTY = np.zeros((256, 256), np.int32)


def count(image, diameter=None, **options):
    return segkit.segment(image, Particles(diameter), **options)


@pytest.mark.parametrize("diameter", [5, 9, 30, 100, 300])
def test_the_size_is_found(diameter):
    truth = discs((max(5 * diameter, 128),) * 2, [diameter] * 12)
    seg = count(shown(truth))
    assert f1(seg.labels, truth) == 1
    assert seg.settings["diameter"] == pytest.approx(diameter, rel=0.04, abs=1)


@pytest.mark.parametrize(
    "look",
    [
        {"levels": [40], "ground": 210},
        {"levels": [230, 45], "ground": 20},
        {"levels": [20, 185], "ground": 210},
        {"levels": [255, 40], "ground": 0, "noise": 0},
        {"levels": [4000, 400, 1000], "ground": 200, "noise": 20, "dtype": np.uint16},
        {"levels": [60], "ground": 220, "light": 0.12 + 0.88 * RAMP},
        {"ground": 80, "light": np.where(RAMP > 0.5, 0.25, 1)},
        {"levels": [130], "ground": 100, "noise": 15},
    ],
    ids=["dark", "dim", "pale", "drawn", "deep", "falling light", "shadow", "noisy"],
)
def test_discs_are_found_in_any_light(look):
    assert f1(count(shown(TRUTH, **look)).labels, TRUTH) >= 0.98


def test_touching_discs_are_separated():
    truth = discs((200, 200), [24] * 80, gap=-3)
    assert connected(truth > 0).max() < 0.8 * truth.max()
    assert f1(count(shown(truth)).labels, truth) == 1


@pytest.mark.parametrize(
    "sizes", [[10] * 60 + [120] * 3, [8] * 20 + [90] * 8, np.geomspace(7, 130, 40)]
)
def test_sizes_can_be_mixed(sizes):
    truth = discs((512, 512), sizes)
    assert f1(count(shown(truth)).labels, truth) > 0.95


def test_enlarged_grain_is_not_taken_for_objects():
    truth = discs((300, 300), [36] * 12)
    image = shown(truth, [14], 2, noise=3)
    enlarged = cv2.resize(image, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)
    assert f1(count(enlarged).labels, truth.repeat(3, 0).repeat(3, 1)) == 1


def test_a_few_objects_in_a_wide_field_are_found():
    truth = discs((1200, 1200), [12] * 3)
    assert f1(count(shown(truth)).labels, truth) == 1


def test_a_stated_diameter_chooses_between_objects_and_their_spots():
    large, small = discs((400, 400), [130] * 4), discs((400, 400), [10] * 150, seed=1)
    spots = small * np.isin(small, small[cv2.erode(large.astype(np.uint8), np.ones((31, 31))) > 0])
    image = shown(np.where(spots, 2, large > 0), [90, 230])
    assert f1(count(image, 130).labels, large) == 1
    assert f1(count(image, 10).labels, spots) > 0.9
    assert count(image, 10).settings == {"diameter": 10}


def with_dish_and_scale_bar(truth):
    side = len(truth)
    image = np.full(truth.shape, 40, np.uint8)
    cv2.circle(image, (side // 2,) * 2, int(0.46 * side), 110, -1)
    cv2.circle(image, (side // 2,) * 2, int(0.46 * side), 220, 5)
    cv2.rectangle(image, (side - 80, side - 14), (side - 10, side - 9), 255, -1)
    cv2.putText(image, "10 mm", (side - 70, side - 20), cv2.FONT_HERSHEY_SIMPLEX, 0.5, 255)
    return np.where(truth, 210, image) + np.random.default_rng(0).normal(0, 3, truth.shape)


def test_a_dish_and_a_scale_bar_are_not_counted():
    truth = np.pad(TRUTH, 90)
    assert f1(count(with_dish_and_scale_bar(truth)).labels, truth) == 1
    assert count(with_dish_and_scale_bar(0 * truth)).n_labels == 0


@pytest.mark.parametrize(
    "image",
    [
        shown(EMPTY, noise=0),
        shown(EMPTY),
        shown(EMPTY, ground=200, light=0.2 + 0.8 * RAMP, noise=0),
        shown(
            EMPTY, ground=200, light=np.exp(-3 * ((RAMP - 0.5) ** 2 + (RAMP[:, None] - 0.5) ** 2))
        ),
        cv2.imdecode(cv2.imencode(".jpg", shown(EMPTY), [cv2.IMWRITE_JPEG_QUALITY, 60])[1], 0),
        cv2.GaussianBlur(shown(EMPTY, noise=8).astype(float), (0, 0), 1.5),
        np.random.default_rng(0).poisson(0.3, EMPTY.shape),
        np.where(np.random.default_rng(1).random(EMPTY.shape) < 0.002, 255, shown(EMPTY)),
    ],
    ids=["flat", "noise", "ramp", "vignette", "jpeg", "soft noise", "photons", "hot pixels"],
)
def test_an_empty_field_has_no_objects(image):
    seg = count(image)
    assert (seg.n_labels, seg.labels.any(), seg.table(), seg.settings) == (0, False, [], {})


def test_depth_units_and_layout_do_not_matter():
    gray = shown(TRUTH)
    labels = count(gray).labels
    forms = (
        gray * np.uint16(257),
        gray / 255,
        gray.astype(np.float32) * 1e-6,
        gray + 1e9,
        gray.astype(np.int16) - 99,
    )
    for image in (*forms, np.dstack([gray] * 3), np.dstack([gray] * 7), np.asfortranarray(gray)):
        other = count(image).labels
        assert f1(other, labels) == 1
        assert np.mean((other > 0) != (labels > 0)) < 1e-3


def test_hot_pixels_change_nothing():
    image = shown(TRUTH, [600], 300, noise=20, dtype=np.uint16)
    image[np.random.default_rng(0).random(image.shape) < 0.002] = 65535
    assert f1(count(image).labels, TRUTH) == 1


def test_objects_that_differ_only_in_hue_or_in_one_band_are_found():
    color = np.dstack([shown(TRUTH, [60], 140), shown(EMPTY, ground=100), shown(TRUTH, [140], 60)])
    assert f1(count(color).labels, TRUTH) == 1
    assert f1(count(color[..., ::-1], channels="rgb").labels, TRUTH) == 1
    bands = np.random.default_rng(0).normal(100, 3, (*TRUTH.shape, 6))
    bands[..., 4] = shown(TRUTH)
    assert f1(count(bands).labels, TRUTH) == 1


def test_pixels_without_data_hold_no_object_and_make_none():
    hidden = np.isin(TRUTH, range(1, 11)) | (RAMP > 0.9)
    truth = TRUTH * ~np.isin(TRUTH, TRUTH[hidden])
    hidden |= truth != TRUTH
    image = shown(TRUTH)
    for seg in (count(image, mask=~hidden), count(np.where(hidden, np.nan, image))):
        assert not seg.labels[hidden].any()
        assert f1(seg.labels, truth) == 1
    with pytest.raises(SegkitError, match="no pixel is left"):
        count(da.from_array(np.full((40, 40), np.nan)))


def test_filters_drop_whole_objects():
    image = shown(TRUTH)[20:-20, 20:-20]
    every = count(image)
    middling = (every.areas >= 250) & (every.areas <= 400)
    inner = clear_border(every.labels)
    assert 0 < middling.sum() < every.n_labels
    assert (inner != every.labels).any()
    assert (
        f1(count(image, min_size=250, max_size=400).labels, every.labels * middling[every.labels])
        == 1
    )
    assert f1(count(image, drop_edge=True).labels, inner) == 1
    assert count(image, min_size=10**6).n_labels == 0


def test_the_coins_are_counted():
    seg = count(COINS)
    assert seg.n_labels == connected(seg.labels, connectivity=1).max() == 24
    np.testing.assert_array_equal(seg.areas, np.bincount(seg.labels.ravel()))
    assert (np.diff(seg.areas[1:]) <= 0).all()


@pytest.mark.parametrize(("diameter", "blocks"), [(8, 9), (20, 5), (45, 3)])
def test_no_object_is_lost_or_doubled_at_a_seam(diameter, blocks, monkeypatch):
    truth = discs((12 * diameter + 3, 14 * diameter + 1), [diameter] * 150, gap=-1)
    image = shown(truth)
    whole = count(image, diameter)
    monkeypatch.setattr(tiles, "_TILE", blocks)
    tiled = count(image, diameter)
    assert f1(tiled.labels, whole.labels) == f1(tiled.labels, truth) == 1
    assert np.mean((tiled.labels > 0) != (whole.labels > 0)) < 0.003


def test_dask_and_any_number_of_threads_give_one_result(monkeypatch):
    monkeypatch.setattr(tiles, "_TILE", 8)
    image = shown(TRUTH)
    with segkit.threads(1):
        seg = count(image, drop_edge=True)
    lazy = count(da.from_array(image, (100, 70)), drop_edge=True)
    np.testing.assert_array_equal(lazy.labels.compute(), seg.labels)
    assert lazy.table() == [pytest.approx(row) for row in seg.table()]
    with segkit.threads(3), ThreadPoolExecutor(3) as pool:
        for other in [count(image), *pool.map(count, [image] * 3)]:
            np.testing.assert_array_equal(other.labels, seg.labels)


def labels_of(image):
    return count(image).labels


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_counts_too():
    image = shown(TRUTH)
    labels = labels_of(image)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(labels_of, [image]).get(60), labels)


@pytest.mark.parametrize("seed", range(40))
def test_any_small_array_is_taken(seed):
    rng = np.random.default_rng(seed)
    shape = (*rng.choice([1, 2, 3, 17, 70, 300], 2), *[(), (1,), (2,), (3,), (9,)][seed % 5])
    image = (rng.random(shape) * rng.choice([0, 2, 100])).astype(
        rng.choice(["u1", ">u2", "f2", "f8", "i8", "?"])
    )
    mask = rng.random(shape[:2]) < rng.choice([0.3, 1])
    mask[0, 0], image.flags.writeable = True, False
    seg = count(image, [None, None, 0.5, 1000][seed % 4], mask=mask)
    assert not seg.labels[~mask].any()
    assert len(seg.table()) == seg.n_labels == connected(seg.labels, connectivity=1).max()


@pytest.mark.parametrize("diameter", [0, -3, float("nan"), "wide", 1e6])
def test_a_bad_diameter_is_refused(diameter):
    with pytest.raises(SegkitError, match="diameter"):
        Particles(diameter)


@pytest.mark.parametrize(
    "options", [{"max_size": 2.5}, {"min_size": 9, "max_size": 8}, {"n_regions": 3}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(SegkitError, match=list(options)[-1]):
        count(EMPTY, **options)
