import cv2
import numpy as np
import pytest
from skimage import data

import segkit
from segkit import SegkitError, mean_shift_filter


def reference(values, radius, color_radius, max_iter, compared=None, valid=None):
    """One pixel at a time, in float64. `compared` are the coordinates that distance is taken in."""
    values = np.atleast_3d(values).astype(np.float64)
    compared = values if compared is None else compared
    valid = np.ones(values.shape[:2], bool) if valid is None else valid
    out = values.copy()
    rows, columns = np.indices(valid.shape)
    for start in zip(*np.nonzero(valid), strict=True):
        (y, x), point = start, compared[start]
        for _ in range(max_iter):
            inside = valid & (abs(rows - y) <= radius) & (abs(columns - x) <= radius)
            inside &= np.linalg.norm(compared - point, axis=2) <= color_radius
            if not inside.any():
                break
            dy, dx = round(np.mean(rows[inside] - y)), round(np.mean(columns[inside] - x))
            moved = np.linalg.norm(compared[inside].mean(axis=0) - point)
            y, x, point = y + dy, x + dx, compared[inside].mean(axis=0)
            out[start] = values[inside].mean(axis=0)
            if dy == dx == 0 and moved <= color_radius / 16:
                break
    return out


def patch(n_channels=3):
    rng = np.random.default_rng(0)
    bands = np.tile(data.astronaut()[100:124, 180:217], 3)[..., :n_channels]
    return (bands + rng.uniform(-3, 3, bands.shape)).clip(0, 255)


def share_equal(ours, expected):
    """A neighbour right on the window's rim can fall either way in float32."""
    return np.mean(np.abs(np.atleast_3d(ours) - expected).max(axis=2) < 0.01)


@pytest.mark.parametrize("n_channels", [1, 2, 3, 8])
@pytest.mark.parametrize(("radius", "max_iter"), [(1, 1), (3, 5), (5, 2), (8, 3), (20, 2)])
def test_equals_the_plain_reference(n_channels, radius, max_iter):
    picture = patch(n_channels)
    ours = mean_shift_filter(picture, radius, 20, max_iter=max_iter)
    assert share_equal(ours, reference(picture, radius, 20, max_iter)) > 0.99


@pytest.mark.parametrize("shape", [(1, 30), (30, 1), (2, 3), (11, 5), (6, 23)])
@pytest.mark.parametrize("radius", [2, 4, 8])
def test_thin_pictures_in_small_patches(shape, radius, monkeypatch):
    monkeypatch.setattr("segkit.filters.mean_shift._CHUNK", 17)
    monkeypatch.setattr("segkit.filters.mean_shift._PIXELS_PER_CONVERSION", 7)
    picture = np.random.default_rng(0).uniform(100, 140, (*shape, 3))
    expected = reference(picture, radius, 20, 5)
    assert share_equal(mean_shift_filter(picture, radius, 20), expected) == 1


@pytest.mark.parametrize("height", range(9, 13))
@pytest.mark.parametrize("radius", [1, 3, 6, 8])
def test_nothing_beyond_the_corners_counts_as_black(height, radius):
    picture = np.full((height, 20, 3), 5.0)
    assert np.array_equal(mean_shift_filter(picture, radius, value_range=(0, 255)), picture)


@pytest.mark.parametrize("space", ["lab", "luv", "hsv", "gray"])
def test_compares_colours_in_the_space_asked_for(space):
    picture = patch()
    compared = segkit.pixel_features(picture, space).reshape(*picture.shape[:2], -1)
    expected = reference(picture, 4, 9, 5, compared.astype(np.float64))
    assert share_equal(mean_shift_filter(picture, 4, 9, space), expected) > 0.99


def test_hidden_pixels_do_not_count_and_come_back_unchanged():
    picture = patch()
    valid = np.random.default_rng(1).random(picture.shape[:2]) < 0.7
    ours = mean_shift_filter(picture, 3, 20, mask=valid)
    assert share_equal(ours, reference(picture, 3, 20, 5, valid=valid)) > 0.99
    holed = mean_shift_filter(np.where(valid[..., None], picture, np.nan), 3, 20)
    assert np.array_equal(holed[valid], ours[valid])
    assert np.isnan(holed[~valid]).all()


def test_alpha_comes_back_as_it_was():
    bgra = np.dstack([patch(), np.resize([0, 128, 255], (24, 37))]).astype(np.uint8)
    filtered = mean_shift_filter(bgra)
    assert np.array_equal(filtered[..., 3], bgra[..., 3])
    assert np.array_equal(filtered[..., :3], mean_shift_filter(bgra[..., :3], mask=bgra[..., 3]))


def test_is_close_to_opencv():
    picture = np.ascontiguousarray(data.astronaut()[:200, 100:300])
    theirs = cv2.pyrMeanShiftFiltering(picture, 8, 16, maxLevel=0).astype(int)
    gaps = np.abs(mean_shift_filter(picture, 8, 16) - theirs)
    assert gaps.mean() < 0.25 * np.abs(picture - theirs).mean()


@pytest.mark.parametrize(("dtype", "white"), [("u2", 65535), ("f4", 1), ("f8", 255), ("i4", 255)])
def test_keeps_type_and_units(dtype, white):
    picture = patch().astype(np.uint8)
    filtered = mean_shift_filter((picture * (white / 255)).astype(dtype))
    assert filtered.dtype == dtype
    assert np.mean(np.abs(filtered * (255 / white) - mean_shift_filter(picture)) < 0.51) > 0.99


@pytest.mark.parametrize("shape", [(1, 1), (1, 40, 3), (40, 1), (70, 90, 3)])
@pytest.mark.parametrize("radius", [0.2, 8, 50, 1e9])
@pytest.mark.parametrize("dtype", [np.uint16, np.float32, np.float64, bool])
def test_flat_patches_stay_exactly_as_they_are(shape, radius, dtype):
    picture = np.full(shape, 0.1 if dtype in (np.float32, np.float64) else 0, dtype)
    picture.reshape(-1)[picture.size // 2 :] = 0.7 if picture.dtype.kind == "f" else 40001
    assert np.array_equal(mean_shift_filter(picture, radius), picture)


def test_a_wide_window_stays_close_to_the_full_one():
    noisy = np.random.default_rng(0).normal(np.repeat([80, 160], 35), 4, (40, 70))
    assert np.abs(mean_shift_filter(noisy, 40, 16) - reference(noisy, 40, 16, 5)[..., 0]).max() < 1


@pytest.mark.parametrize("name", ["spatial_radius", "color_radius", "max_iter", "space"])
def test_refuses_bad_options(name):
    with pytest.raises(SegkitError, match=name):
        mean_shift_filter(patch(), **{name: 0})
