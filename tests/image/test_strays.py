"""Hot, dead and stray pixels, and the range that an image is shown in."""

import cv2
import dask.array as da
import numpy as np
import pytest
from scipy import ndimage

import segkit
from segkit import KMeans, MeanShift
from segkit.image import as_image
from segkit.kernels.strays import widen
from segkit.support.arrays import for_kernels

RNG = np.random.default_rng(0)
SMOOTH = cv2.resize(RNG.uniform(30, 225, (5, 5, 3)), (128, 128), interpolation=cv2.INTER_CUBIC)
BLOTCHES = RNG.normal(SMOOTH, 4).clip(0, 255).astype(np.uint8)
DISCS = np.zeros((150, 200), np.uint8)
for center in np.ndindex(3, 2):
    cv2.circle(DISCS, np.multiply(center, 60) + 40, 15, 1, -1)


def noisy(values, sigma, dtype=np.uint16):
    return np.random.default_rng(0).normal(values, sigma).clip(0).astype(dtype)


@pytest.mark.parametrize("seed", range(10))
def test_the_kernel_equals_a_rank_filter(seed):
    rng = np.random.default_rng(seed)
    stack = rng.normal(size=(rng.integers(3, 20), rng.integers(3, 150), rng.integers(1, 4)))
    valid, reach = rng.random(stack.shape[:2]) < 0.9, np.zeros((4, stack.shape[2]))
    widen(for_kernels(stack.reshape(len(stack), -1)), valid, reach)
    ring = np.arange(9).reshape(3, 3, 1) != 4
    for side, signed in enumerate((-stack, stack)):
        values = np.where(valid[..., None], signed, -np.inf)
        second = ndimage.rank_filter(values, -2, footprint=ring, mode="constant", cval=-np.inf)
        assert np.array_equal(reach[side], np.minimum(values, second).max((0, 1), initial=0))
        assert np.array_equal(reach[2 + side], values.max((0, 1), initial=0))


@pytest.mark.parametrize("method", [KMeans(2), MeanShift(), None], ids=str)
@pytest.mark.parametrize(
    ("clean", "value"),
    [
        (BLOTCHES.astype(np.uint16) * 16 + 5, 65535),
        (BLOTCHES.astype(np.int16) * 9, -32768),
        (BLOTCHES / 255, 1e6),
        (BLOTCHES / np.float32(255), -9999),
        (np.dstack([BLOTCHES[..., 0] * 9.0, BLOTCHES[..., 1] / 9.0]), [1000, 3000]),
        (noisy(33000 + 900.0 * DISCS, 8), 0),
        (noisy(20 + 40 * DISCS, 3, np.uint8), 255),
    ],
)
def test_strays_change_nothing_but_the_means(clean, value, method):
    spoilt = clean.copy()
    spoilt[0, 0] = spoilt[70, 9] = spoilt[71, 9] = value
    if method is None:  # Where smooth blotches are parted can turn on the noise of one pixel.
        clean = as_image(spoilt).cleaned.pixels
        assert clean[0, 0].tolist() != spoilt[0, 0].tolist()
    expected, seg = (segkit.segment(x, method) for x in (clean, spoilt))
    assert seg.image.value_range == pytest.approx(expected.image.value_range)
    assert seg.areas[1:].min() > 3 or expected.areas[1:].min() <= 3
    assert (seg.labels == expected.labels).mean() > 0.95
    label = seg.labels[0, 0]
    np.testing.assert_allclose(seg.colors[label], spoilt[seg.mask(label)].mean(0, float))


def test_a_model_gives_strays_no_cluster():
    image = noisy(20 + 60 * DISCS, 3)
    image[5, 5] = 60000
    model = segkit.fit(image, KMeans(2))
    assert model.space.value_range == (0, 255)
    assert model.apply(image).areas[2:].tolist() == [DISCS.sum(), 1]


@pytest.mark.parametrize("shape", [(3, 3), (2, 2), (1, 3)])
def test_few_bright_pixels_that_lie_together_are_found(shape):
    spots = np.full((400, 400), 20.0)
    spots[100 : 100 + shape[0], 100 : 100 + shape[1]] = 3000
    assert segkit.segment(noisy(spots, 3), KMeans(2)).areas[2] == np.prod(shape)


def test_many_lone_pixels_are_no_strays():
    stars = noisy(np.full((200, 200), 20), 3)
    stars[::8, ::8] = 3000
    assert segkit.segment(stars, KMeans(2)).areas[2] == 625


@pytest.mark.parametrize(
    ("values", "method"),
    [
        (np.uint8([100, 110, 255]), MeanShift(1)),
        (np.float32([0.1, 0.2, 1]), KMeans(3)),
        (np.uint16([1000, 2000, 60000]), KMeans(3)),
    ],
)
def test_a_rare_shade_among_flat_ones_is_found(values, method):
    image = values[DISCS]
    image[5, 5] = values[2]
    assert segkit.segment(image, method).areas[2:].tolist() == [DISCS.sum(), 1]


@pytest.mark.parametrize("dtype", [np.uint16, np.int32, np.float32])
def test_overlays_and_plots_use_the_range_that_is_filled(dtype, tmp_path):
    image = noisy(33030 + 900.0 * DISCS, 8, dtype)
    image[5, 5] = 65535
    for seg in (segkit.segment(image, KMeans(2)), segkit.fit(image, KMeans(2)).apply(image)):
        seg.save_overlay(tmp_path / "overlay.png")
        plotted = segkit.plot.comparison(seg).axes[0].images[0].get_array()
        for shown in (cv2.imread(tmp_path / "overlay.png"), cv2.resize(plotted.data, (200, 150))):
            green = shown[..., 1]
            assert np.median(green[DISCS > 0]) - np.median(green[DISCS == 0]) > 100


@pytest.mark.parametrize("fill", [0, 65535])
def test_a_fill_around_the_data_does_not_flatten_them(fill):
    scene = noisy(7500 + 900.0 * DISCS, 8)
    scene[:30] = fill
    assert as_image(scene).filled_range == pytest.approx((7500, 8400), abs=40)


def test_an_image_that_fills_its_range_is_shown_as_it_is():
    assert as_image(BLOTCHES / 255).filled_range == (0, 1)


def test_tiles_use_the_range_of_the_whole():
    model, deep = segkit.fit(BLOTCHES, KMeans(4)), BLOTCHES.astype(np.float32)
    deep[:64, :64] /= 255
    deep[100, 100] = 1e6
    lazy, whole = model.apply(da.from_array(deep, (64, 64, 3))), model.apply(deep)
    assert np.array_equal(lazy.labels.compute(), whole.labels)
    assert np.array_equal(lazy.areas, whole.areas)
