import pickle
import tracemalloc
from itertools import pairwise

import cv2
import numpy as np
import pytest
from skimage import data
from skimage.measure import label

import segkit
from segkit import SegkitError, SegkitWarning, SpatialMeanShift, segment


@pytest.fixture(scope="module")
def coffee():
    return np.ascontiguousarray(data.coffee()[..., ::-1])


def best_overlaps(labels, truth):
    """Return each true label's best intersection over union."""
    table = np.zeros((labels.max() + 1, truth.max() + 1))
    np.add.at(table, (labels, truth), 1)
    unions = table.sum(axis=0) + table.sum(axis=1, keepdims=True) - table
    return (table / np.maximum(unions, 1)).max(axis=0)


def covering(labels, truth):
    return best_overlaps(labels, truth) @ np.bincount(truth.ravel()) / truth.size


def noisy(picture, sigma, dtype=np.uint8):
    noise = np.random.default_rng(0).standard_normal(picture.shape, np.float32)
    return np.rint(picture + sigma * noise).clip(0, np.iinfo(dtype).max).astype(dtype)


def assert_sound(seg):
    assert label(seg.labels, connectivity=1).max() == seg.n_labels
    assert np.array_equal(np.bincount(seg.labels.ravel()), seg.areas)
    assert (np.diff(seg.areas[1:]) <= 0).all()
    assert seg.areas[1:].sum() == seg.image.n_valid


@pytest.mark.parametrize("scale", [0.3, 1, 2.7])
def test_cuts_are_exact_connected_and_nested(coffee, scale):
    picture = cv2.resize(coffee, None, fx=scale, fy=scale)
    seg = segment(picture)
    counts = [1, 2, 7, 40, 300]
    cuts = [seg.cut(count) for count in counts]
    assert [cut.n_labels for cut in cuts] == counts
    for coarse, fine in pairwise(cuts):
        assert_sound(fine)
        assert len(np.unique(fine.labels * 1000 + coarse.labels)) == fine.n_labels
    assert np.array_equal(seg.cut(seg.n_labels).labels, seg.labels)
    assert np.array_equal(segment(picture, n_regions=7).labels, cuts[2].labels)
    assert np.allclose(seg.colors[2], picture[seg.labels == 2].mean(axis=0))


@pytest.mark.parametrize("seed", range(40))
def test_any_shape_and_mask_gives_a_sound_tree(seed):
    rng = np.random.default_rng(seed)
    height, width = rng.choice([1, 2, 5, 33, 150, 601], 2)
    blocks = rng.integers(0, 256, (6, 6, rng.choice([1, 2, 3, 8])))
    picture = blocks[np.arange(height) * 6 // height][:, np.arange(width) * 6 // width]
    valid = rng.random((height, width)) < rng.choice([1, 0.95, 0.5, 0.001])
    valid[-1, -1] = True
    min_size = int(rng.choice([1, 4, 300]))
    seg = segment(noisy(picture, rng.choice([0, 10])), mask=valid, min_size=min_size)
    assert_sound(seg)
    islands = label(valid, connectivity=1)
    least = np.minimum(np.bincount(islands.ravel())[islands], min_size)
    assert (seg.areas[seg.labels] >= least)[valid].all()
    assert seg.cut(int(islands.max())).n_labels == islands.max()


@pytest.mark.parametrize("shape", [(1, 400_000), (400_001, 1, 3), (3, 250_000)])
def test_long_strips(shape):
    picture = np.zeros(shape, np.uint8)
    np.moveaxis(picture, np.argmax(shape), 0)[100_003:] = 200
    assert segment(picture).areas[2] == 100_003 * min(shape[:2])


def peak_bytes(picture):
    segment(picture)  # Compiling takes memory too.
    tracemalloc.start()
    with segkit.threads(2):
        segment(picture)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


@pytest.mark.parametrize("shape", [(1, 2000), (150_000, 1), (20, 50_000)])
def test_a_strip_takes_little_memory(shape):
    assert peak_bytes(np.random.default_rng(0).integers(0, 256, shape, np.uint8)) < 60e6


def test_a_halftone_takes_little_memory():
    picture = np.tile(np.uint8([[0, 255], [255, 0]]), (600, 800))
    assert peak_bytes(picture) < 40 * picture.size


def test_warns_when_the_count_cannot_be_met():
    halves = np.repeat(np.uint8([[0, 200]]), 20, axis=1).repeat(20, axis=0)
    with pytest.warns(SegkitWarning, match="only 2"):
        assert segment(halves, n_regions=5).n_labels == 2
    with pytest.warns(SegkitWarning, match="2 separate parts"):
        assert segment(halves, n_regions=1, mask=np.indices(halves.shape)[0] != 9).n_labels == 2


def test_detail_and_unmerged_regions(coffee):
    methods = [SpatialMeanShift(detail=detail) for detail in (-2, 0, 2)]
    counts = [segment(coffee, one).n_labels for one in (*methods, SpatialMeanShift(merge=False))]
    assert all(fewer < more for fewer, more in pairwise(counts))
    assert segment(coffee, SpatialMeanShift(merge=False), min_size=900).areas[1:].min() >= 900


def test_radii_are_in_the_inputs_pixels(coffee):
    picture = coffee[:321, :481]
    doubled = picture.repeat(2, axis=0).repeat(2, axis=1)

    def count(picture, *radii):
        return segment(picture, SpatialMeanShift(*radii, merge=False)).n_labels

    assert count(doubled, 16, 7) == pytest.approx(count(picture, 8, 7), rel=0.03)
    assert count(picture, 8, 20) < 0.7 * count(picture, 8, 7)
    assert count(picture, 1e9, 1e9) < 0.1 * count(picture, 8, 7)
    assert count(picture, 1e-9, 1e-9) > 1.5 * count(picture, 8, 7)


@pytest.mark.parametrize("scale", [0.5, 4])
def test_the_objects_do_not_depend_on_resolution(coffee, scale):
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    labels = segment(cv2.resize(coffee, None, fx=scale, fy=scale, interpolation=method)).labels
    labels = cv2.resize(labels, coffee.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    assert covering(labels, segment(coffee).labels) > 0.65


def test_borders_follow_the_full_size_edge():
    disc = cv2.circle(np.zeros((3000, 4000), np.uint8), (2011, 1490), 500, 1, cv2.FILLED)
    seg = segment(noisy(90 + 70 * disc, 20))
    assert seg.n_labels == 2
    assert best_overlaps(seg.labels, disc)[1] > 0.998


@pytest.mark.parametrize("turns", range(4))
def test_the_coins_lie_on_one_ground(turns):
    seg = segment(np.rot90(data.coins(), turns))
    assert 1000 < seg.areas[25] < seg.areas[2] < 3400
    assert seg.areas[26:].sum() < 200  # A dark corner may count too.


@pytest.mark.parametrize("size", [(240, 400), (1500, 2400)])
@pytest.mark.parametrize("sigma", [0, 3])
def test_every_flat_disc_is_found(size, sigma):
    truth = np.zeros(size, np.uint8)
    for index in range(40):
        center = np.array([index % 8 + 0.5, index // 8 + 0.5]) * size[::-1] / (8, 5)
        cv2.circle(truth, center.astype(int), 4 + index**2 * size[0] // 24_000, index + 1, -1)
    colors = np.random.default_rng(0).integers(0, 170, (41, 3))
    colors[0] = 210
    seg = segment(noisy(colors[truth], sigma))
    assert seg.n_labels == 41
    assert best_overlaps(seg.labels, truth).min() > 0.9


@pytest.mark.parametrize("side", [20, 50, 125])
def test_every_tile_of_a_drawing_is_a_region(side):
    tiles = np.random.default_rng(0).integers(0, 256, (10, 16, 3), np.uint8)
    assert segment(tiles.repeat(side, axis=0).repeat(side, axis=1)).n_labels == 160


def test_a_blended_edge_is_no_region_but_a_line_is():
    assert segment(data.checkerboard()).n_labels == 64
    parted = np.tile(np.repeat(np.uint8([150, 0, 220]), [40, 1, 40]), (60, 1))
    assert segment(parted).areas.tolist() == [0, 2400, 2400, 60]


@pytest.mark.parametrize("sigma", [0, 3, 15])
@pytest.mark.parametrize("ends", [(0, 255), (90, 130)])
def test_a_ramp_stays_whole(sigma, ends):
    assert segment(noisy(np.tile(np.linspace(*ends, 400), (300, 1)), sigma)).n_labels == 1


@pytest.mark.parametrize("sigma", [2, 5])
def test_a_ramp_through_grey_stays_whole(sigma):
    share = np.indices((321, 481)).sum(axis=0)[..., None] / 802
    assert segment(noisy([30, 60, 200] + share * [190, 120, -160], sigma)).n_labels == 1


@pytest.mark.parametrize("side", [30, 60, 100])
def test_the_noise_of_a_small_picture_is_no_drawing(side):
    ramp = np.linspace(60, 190, side)[:, None, None] * np.ones((side, side, 3))
    assert segment(noisy(ramp, 10)).n_labels == 1


@pytest.mark.parametrize(("low", "sigma"), [(1000, 0), (1000, 30), (30000, 0), (30000, 20)])
def test_a_faint_step_is_found(low, sigma):
    step = np.tile(np.repeat([low, low + 400], 50), (80, 1))
    assert segment(noisy(step, sigma, np.uint16)).areas.tolist() == [0, 4000, 4000]


def test_bands_in_any_unit():
    truth = np.arange(6).reshape(2, 3).repeat(60, axis=0).repeat(60, axis=1)
    rng = np.random.default_rng(0)
    bands = rng.uniform(0, 1, (6, 8))[truth] + rng.normal(0, 0.03, (*truth.shape, 8))
    for scaled in (bands, 1e-12 * bands, 1e9 + 50 * bands):
        assert covering(segment(scaled).labels, truth) > 0.99


@pytest.mark.parametrize("contrast", [1, 0.2])
def test_type_order_and_threads_change_nothing(coffee, contrast):
    picture = (coffee * contrast).astype(np.uint8)
    expected = segment(picture).labels
    for same in (picture * np.uint16(257), picture / np.float32(255), picture.astype(float)):
        assert np.array_equal(segment(same).labels, expected)
    assert np.array_equal(segment(picture[..., ::-1], channels="rgb").labels, expected)
    for count in (1, 5):
        with segkit.threads(count):
            assert np.array_equal(segment(picture).labels, expected)


def test_hidden_pixels_do_not_leak(coffee):
    valid = cv2.circle(np.zeros(coffee.shape[:2], np.uint8), (300, 200), 180, 1, cv2.FILLED) > 0
    seg = segment(coffee, mask=valid)
    assert np.array_equal(seg.labels > 0, valid)
    for hidden in (255, np.nan):
        other = segment(np.where(valid[..., None], coffee, hidden), mask=valid)
        assert np.array_equal(other.labels, seg.labels)


@pytest.mark.parametrize(
    ("picture", "expected"),
    [
        ([[7]], [[1]]),
        ([[9] * 5] * 3, [[1] * 5] * 3),
        ([[0, 255]], [[1, 2]]),
        ([[0, 0, 255, 0, 0]], [[1, 1, 3, 2, 2]]),
        ([[0, 1, np.nan, 200, 201]], [[1, 1, 0, 2, 2]]),
    ],
)
def test_tiny_pictures(picture, expected):
    assert segment(np.array(picture)).labels.tolist() == expected


def test_method_and_result_can_be_pickled(coffee):
    seg = segment(coffee, pickle.loads(pickle.dumps(SpatialMeanShift(detail=1))))
    assert np.array_equal(pickle.loads(pickle.dumps(seg)).cut(9).labels, seg.cut(9).labels)


@pytest.mark.parametrize(
    "options",
    [
        {"spatial_radius": 0},
        {"color_radius": -1},
        {"diameter": 0},
        {"detail": np.nan},
        {"detail": 1, "merge": False},
    ],
)
def test_refuses_bad_options(options):
    with pytest.raises(SegkitError, match=next(iter(options))):
        SpatialMeanShift(**options)
