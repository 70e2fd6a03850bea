import cv2
import numpy as np
import PIL.Image
import pytest
import skimage.color

import segkit
from segkit import SegkitError, pixel_features
from segkit.image import as_image

RGB = np.random.default_rng(0).integers(0, 256, (40, 70, 3), np.uint8)
BGR = RGB[..., ::-1]


@pytest.mark.parametrize(
    ("space", "convert"),
    [
        ("lab", skimage.color.rgb2lab),
        ("luv", skimage.color.rgb2luv),
        ("rgb", np.asarray),
        ("gray", lambda rgb: cv2.cvtColor(rgb.astype(np.float32), cv2.COLOR_RGB2GRAY)),
    ],
)
def test_spaces_equal_their_references(space, convert):
    expected = convert(RGB).reshape(RGB.size // 3, -1)
    np.testing.assert_allclose(pixel_features(BGR, space), expected, atol=0.02)
    np.testing.assert_allclose(pixel_features(RGB, space, channels="rgb"), expected, atol=0.02)


def test_hue_is_an_angle():
    hue, saturation, value = skimage.color.rgb2hsv(RGB).reshape(-1, 3).T
    chroma = saturation * value * np.exp(2j * np.pi * hue)
    expected = 100 * np.column_stack([value, chroma.real, chroma.imag])
    np.testing.assert_allclose(pixel_features(BGR, "hsv"), expected, atol=1e-3)


@pytest.mark.parametrize("space", ["lab", "luv", "hsv"])
def test_grey_has_one_axis_and_no_chroma(space):
    gray = np.arange(256, dtype=np.uint8).reshape(16, 16)
    as_color = pixel_features(np.dstack([gray] * 3), space)
    np.testing.assert_allclose(pixel_features(gray, space), as_color[:, :1], atol=1e-4)
    np.testing.assert_allclose(as_color[[0, -1], 0], [0, 100], atol=1e-4)
    assert not as_color[:, 1:].any()


@pytest.mark.parametrize("brightest", [255, 60])
@pytest.mark.parametrize(
    "convert",
    [
        lambda a: a.astype(np.uint16) * 257,
        lambda a: (a.astype(np.uint16) * 257).astype(">u2"),
        lambda a: a / 255,
        lambda a: (a / 255).astype(np.float32),
        lambda a: a.astype(np.float32),
        lambda a: a.astype(np.float16),
        lambda a: a.astype(np.int64),
        np.asfortranarray,
        lambda a: a.repeat(2, axis=1)[:, ::2],
    ],
)
def test_type_and_layout_change_nothing(convert, brightest):
    picture = np.minimum(BGR, brightest)
    np.testing.assert_array_equal(pixel_features(convert(picture)), pixel_features(picture))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (np.uint16([1000, 1400]), (0, 4095)),
        (np.uint16([5, 40000]), (0, 65535)),
        (np.float32([-0.03, 1.04]), (0, 1)),
        (np.float32([0, 1]), (0, 1)),
        (np.float32([-4.5, 270.5]), (0, 255)),
        (np.float32([-1, 1]), (-1, 1)),
        (np.int16([-900, 2500]), (-900, 2500)),
        (np.float64([0.5, 6.5]), (0, 6.5)),
        (np.array([False, True]), (0, 1)),
    ],
)
def test_black_and_white(values, expected):
    assert as_image(values[None]).value_range == expected


def test_hidden_values_do_not_set_the_range():
    assert as_image(np.float32([[0.2, 0.9, -9999]]), mask=[[1, 1, 0]]).value_range == (0, 1)


def test_position_does_not_depend_on_size():
    small, large = (pixel_features(np.zeros((n, 2 * n), np.uint8), None, 0.5) for n in (10, 300))
    np.testing.assert_allclose(small.mean(axis=0), [0, 25, 12.5], atol=1e-3)
    np.testing.assert_allclose(large.mean(axis=0, dtype=float), [0, 25, 12.5], atol=1e-3)


def test_bands_stay_raw_even_beyond_float32():
    bands = 2**31 + np.arange(10, dtype=np.uint32).reshape(1, 2, 5)
    np.testing.assert_array_equal(pixel_features(bands), bands[0])


def test_alpha_nan_and_mask_make_one_mask():
    picture = np.ones((1, 5, 4), np.float32)
    picture[0, 0, 3], picture[0, 1, 1], picture[0, 2, 0] = 0, np.nan, np.inf
    valid = as_image(picture, mask=[[1, 1, 1, 0, 255]]).valid
    assert valid.tolist() == [[False, False, False, False, True]]
    assert len(pixel_features(np.ma.masked_equal([[1, 2, 3]], 2))) == 2


def test_a_pillow_image_is_rgb():
    np.testing.assert_array_equal(pixel_features(PIL.Image.fromarray(RGB)), pixel_features(BGR))


@pytest.mark.parametrize(
    ("picture", "options", "message"),
    [
        (np.zeros((0, 4, 3)), {}, "empty"),
        (np.zeros(5), {}, r"\(H, W\)"),
        (np.zeros((2, 4, 4, 3)), {}, r"\(H, W\)"),
        (np.zeros((3, 64, 64)), {}, "moveaxis"),
        (None, {}, "NoneType"),
        (np.zeros((2, 2), complex), {}, "real numbers"),
        (np.full((2, 2), np.nan), {}, "no pixel is left"),
        (BGR, {"mask": np.zeros((40, 70))}, "no pixel is left"),
        (BGR, {"mask": np.ones((70, 40))}, "mask must have"),
        (BGR, {"space": "xyz"}, "space must be one of"),
        (BGR, {"spatial_weight": -1}, "at least 0"),
        (BGR, {"value_range": (9, 1)}, "black first"),
        (BGR, {"n_regions": 3}, "does not apply to KMeans"),
        (np.zeros((9, 9, 5)), {"space": "lab"}, "plain bands"),
    ],
)
def test_bad_input(picture, options, message):
    with pytest.raises(SegkitError, match=message):
        segkit.segment(picture, segkit.KMeans(2), **options)
