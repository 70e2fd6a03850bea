import multiprocessing
import os
import struct
import sys
import tracemalloc
import zlib

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from image_files import (
    DISPLAY_P3,
    GREY,
    HOLE,
    LABELS,
    RGB,
    RGB_16,
    all_cases,
    by_pillow,
    colours_in,
    jpeg,
    paint,
    tiff,
    with_hole,
)
from PIL import Image

from segkit import SegkitError, read_image

CASES = all_cases()
GOOD = [name for name, (_, expected) in CASES.items() if "error" not in expected]


@pytest.fixture
def saved(tmp_path):
    def save(data, name="image"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return save


def in_file_order(image):
    return np.atleast_3d(image.pixels)[..., :: -1 if image.channels == "bgr" else 1]


def nodata_tag(text):
    return [(42113, "s", 0, text, True)]


@pytest.mark.parametrize("name", GOOD)
def test_file_reads_as_it_was_saved(name, saved):
    data, expected = CASES[name]
    image = read_image(saved(data, name), page=1 if "pages" in expected else None)
    patches, samples = LABELS[expected["labels"]], in_file_order(image)
    assert samples.shape[:2] == patches.shape
    assert np.array_equal(patches >= 0, patches > -2 if image.valid is None else image.valid)
    medians = np.array([np.median(samples[patches == n], axis=0) for n in range(patches.max() + 1)])
    if "values" in expected:
        assert medians.tolist() == expected["values"]
    if "srgb" in expected:
        shown = medians * 255 / image.value_range.white
        assert np.abs(shown - expected["srgb"]).max() <= expected["tolerance"]


@pytest.mark.parametrize("name", sorted(CASES.keys() - GOOD))
def test_broken_file_is_refused_with_its_cause(name, saved):
    data, expected = CASES[name]
    with pytest.raises(SegkitError, match=f"image: .*{expected['error']}"):
        read_image(saved(data))


@pytest.mark.parametrize("name", GOOD)
def test_file_cut_short_is_refused_or_read_in_full(name, saved):
    data, expected = CASES[name]
    page = 1 if "pages" in expected else None
    whole = read_image(saved(data), page=page).pixels
    for length in (3, 10, 30, len(data) // 3, len(data) * 2 // 3, len(data) - 20):
        try:
            pixels = read_image(saved(data[:length]), page=page).pixels
        except SegkitError:
            continue
        assert np.array_equal(pixels, whole, equal_nan=True), length


@pytest.mark.parametrize("progressive", [False, True])
def test_jpeg_that_lost_data_is_refused_but_an_odd_one_is_read(progressive, saved):
    noise = np.random.default_rng(0).integers(0, 256, (256, 256, 3), np.uint8)
    data = jpeg(noise, progressive=progressive)
    third, whole = len(data) // 3, read_image(saved(data)).pixels
    for damaged in (data[:third] + data[2 * third :], data[:third].ljust(len(data), b"\0")):
        with pytest.raises(SegkitError, match="truncated or damaged"):
            read_image(saved(damaged))
    stray_bytes, new_version = data[:20] + b"abc" + data[20:], data[:11] + b"\3" + data[12:]
    for odd in (stray_bytes, new_version, data + bytes(500), data[:-2] + bytes(99) + data[-2:]):
        assert np.array_equal(read_image(saved(odd)).pixels, whole)


@pytest.mark.parametrize("mode", ["LAB", "YCbCr", "PA"])
def test_tiff_in_a_rarer_colour_model(mode, saved):
    picture = Image.fromarray(RGB)
    picture = picture.quantize(4).convert(mode) if mode == "PA" else picture.convert(mode)
    if mode == "PA":
        picture.putalpha(Image.fromarray(~HOLE))
    image = read_image(saved(by_pillow(picture, "TIFF")))
    assert np.abs(in_file_order(image).astype(int) - RGB).max() <= 3
    assert image.n_valid == GREY.size - HOLE.sum() * (mode == "PA")


def test_heic_that_only_names_display_p3(saved):
    names = {"color_primaries": 12, "transfer_characteristics": 13, "save_nclx_profile": True}
    data = by_pillow(paint(colours_in(DISPLAY_P3, None, 255)), "HEIF", quality=95, **names)
    assert (
        np.abs(in_file_order(read_image(saved(data)))[10, 20] - RGB[10, 20].astype(int)).max() <= 5
    )


def test_colour_is_bgr_like_opencv(saved):
    path = saved(by_pillow(RGB, "PNG"), "a.png")
    assert np.array_equal(read_image(path), cv2.imread(str(path)))


def test_name_that_is_not_utf8(saved):
    for data in (
        by_pillow(RGB, "PNG"),
        tiff(RGB),
        by_pillow(RGB, "BMP"),
        CASES["tiff_cmyk.tif"][0],
    ):
        assert read_image(saved(data, os.fsdecode(b"caf\xe9[page=2].png"))).width == 48


def test_rewritten_file_is_read_anew(saved):
    read_image(saved(by_pillow(RGB, "PNG")))
    assert np.array_equal(read_image(saved(by_pillow(GREY, "PNG"))).pixels, GREY)


def test_what_is_no_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name, cause in (("gone", "no such file"), (".", "a folder"), ("pipe", "a pipe")):
        with pytest.raises(SegkitError, match=cause):
            read_image(tmp_path / name)


FRAMES = [GREY, GREY[::-1], 255 - GREY]


def animation(file_format, **options):
    first, *rest = (Image.fromarray(frame).convert("RGB") for frame in FRAMES)
    return by_pillow(first, file_format, save_all=True, append_images=rest, **options)


@pytest.mark.parametrize(
    "data",
    [
        animation("PNG"),
        animation("GIF"),
        animation("TIFF"),
        animation("WEBP", lossless=True),
        animation("AVIF", quality=100),
        animation("HEIF", quality=100),
        tiff(np.stack(FRAMES)[:, None], imagej=True, truncate=True),
    ],
    ids=["png", "gif", "tiff", "webp", "avif", "heic", "imagej"],
)
def test_pages_must_be_chosen(data, saved):
    path = saved(data)
    with pytest.raises(SegkitError, match=r"3 pages.*--page"):
        read_image(path)
    with pytest.raises(SegkitError, match="no page 4"):
        read_image(path, page=4)
    stack = read_image(path, pages_as_bands=True)
    assert stack.channels == "bands"
    for index, frame in enumerate(FRAMES):
        page = in_file_order(read_image(path, page=index + 1))[..., 0]
        assert np.abs(page.astype(int) - frame).max() <= 2
        assert np.array_equal(stack.pixels[..., index * stack.n_channels // 3], page)


def test_stack_that_lost_its_later_pages(saved):
    path = saved(tiff(np.stack(FRAMES), photometric="minisblack")[: 2 * GREY.size])
    with pytest.raises(SegkitError, match="truncated"):
        read_image(path)
    assert np.array_equal(read_image(path, page=1).pixels, GREY)


def test_pages_of_different_sizes_are_no_bands(tmp_path):
    for page in (GREY, GREY[:9]):
        tifffile.imwrite(tmp_path / "a.tif", page, append=True)
    with pytest.raises(SegkitError, match="differ in size"):
        read_image(tmp_path / "a.tif", pages_as_bands=True)


def test_overviews_are_no_pages_and_a_mask_is_obeyed(tmp_path):
    rasterio = pytest.importorskip("rasterio")
    layout = {"width": 48, "height": 32, "count": 3, "dtype": "uint8", "crs": "EPSG:32633"}
    position = rasterio.Affine(10, 0, 500_000, 0, -10, 4_000_000)
    with rasterio.open(tmp_path / "a.tif", "w", **layout, transform=position) as dataset:
        dataset.write(np.moveaxis(RGB, 2, 0))
        dataset.write_mask(~HOLE)
        dataset.build_overviews([2, 4])
    image = read_image(tmp_path / "a.tif")
    assert np.array_equal(in_file_order(image), RGB)
    assert np.array_equal(image.valid, ~HOLE)
    assert image.georeference.transform == position[:6]


@pytest.mark.parametrize("compression", ["zstd", "lzw", "packbits", "lerc"])
def test_satellite_tiff_with_bands_in_separate_tiles(compression, saved):
    bands = np.random.default_rng(0).integers(0, 9000, (6, 32, 48), np.uint16)
    layout = {"photometric": "minisblack", "planarconfig": "separate", "tile": (16, 16)}
    image = read_image(saved(tiff(bands, compression=compression, **layout)))
    assert np.array_equal(image.pixels, np.moveaxis(bands, 0, 2))


def test_deep_colour_in_formats_that_pillow_cuts(saved):
    ppm = b"P6 48 32 65535\n" + RGB_16.astype(">u2").tobytes()
    for data in (ppm, imagecodecs.jpeg2k_encode(RGB_16, level=0)):
        assert np.array_equal(in_file_order(read_image(saved(data))), RGB_16)


@pytest.mark.parametrize("suffix", [".tif", ".png", ".webp"])
def test_alpha_as_opencv_writes_it(suffix, saved):
    image = read_image(saved(cv2.imencode(suffix, with_hole(RGB))[1].tobytes()))
    assert np.array_equal(image.valid, ~HOLE)
    assert np.array_equal(image.pixels[~HOLE], RGB[~HOLE])


def test_premultiplied_alpha_is_undone(saved):
    faint = np.dstack([RGB // 2, np.full(GREY.shape, 128, np.uint8)])
    image = read_image(saved(tiff(faint, extrasamples=["assocalpha"])))
    assert np.abs(in_file_order(image).astype(int) - RGB).max() <= 2


def test_srgb_and_unusable_profiles_change_nothing(saved):
    srgb = Image.open(saved(CASES["icc_srgb.jpg"][0])).info["icc_profile"]
    for profile in (srgb, b"no profile", srgb[:200]):
        image = read_image(saved(tiff(RGB_16, iccprofile=profile)))
        assert np.array_equal(in_file_order(image), RGB_16)


def test_bands_count_from_one_in_the_files_order(saved):
    path = saved(by_pillow(RGB, "PNG"))
    assert np.array_equal(read_image(path, bands=[3, 1]).pixels, RGB[..., [2, 0]])
    red = read_image(path, bands=[1])
    assert red.channels == "gray"
    assert np.array_equal(red.pixels, RGB[..., 0])
    for wrong in ([4], [0], [], [1.5]):
        with pytest.raises(SegkitError, match="band"):
            read_image(path, bands=wrong)


@pytest.mark.parametrize(
    ("dtype", "text"),
    [("i2", "-9999"), ("u2", "0"), ("f4", "-3.4028234663852886e+38"), ("f4", "0.1"), ("f8", "nan")],
)
def test_a_tiffs_own_nodata(dtype, text, saved):
    heights = np.where(HOLE, float(text), GREY).astype(dtype)
    image = read_image(saved(tiff(heights, extratags=nodata_tag(text))))
    assert np.array_equal(image.valid, ~HOLE)


def test_nodata_takes_a_colour_only_whole_but_a_measurement_by_any_band(saved):
    pixels = np.array([[[0, 0, 0], [255, 0, 0], [9, 9, 9]]], np.uint8)
    assert read_image(saved(by_pillow(pixels, "PNG")), nodata=0).valid.tolist() == [[0, 1, 1]]
    layout = {"photometric": "minisblack", "planarconfig": "contig"}
    path = saved(tiff(pixels.astype(np.int16), **layout))
    assert read_image(path, nodata=0).valid.tolist() == [[0, 0, 1]]
    assert read_image(path, nodata=0, bands=[1]).valid.tolist() == [[0, 1, 1]]
    assert read_image(path, nodata=1e9).valid is None


def huge_png():
    data = by_pillow(GREY, "PNG")
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def huge_jpeg():
    return jpeg(RGB).replace(b"\x08\x00\x20\x00\x30", b"\x08" + struct.pack(">HH", 60_000, 60_000))


def huge_bmp():
    data = by_pillow(RGB, "BMP")
    return data[:18] + struct.pack("<ii", 60_000, 60_000) + data[26:]


@pytest.mark.parametrize(
    "data",
    [huge_png(), huge_jpeg(), huge_bmp(), b"P5 60000 60000 255\n\0"],
    ids=["png", "jpeg", "bmp", "pgm"],
)
def test_picture_over_the_limit_is_refused_from_its_header(data, saved):
    path = saved(data)
    tracemalloc.start()
    with pytest.raises(SegkitError, match=r"60000x60000.*--max-pixels"):
        read_image(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20e6


def test_limit_can_be_moved_and_counts_bands(saved):
    assert read_image(saved(tiff(RGB)), max_pixels=GREY.size).n_pixels == GREY.size
    with pytest.raises(SegkitError, match="limit"):
        read_image(saved(tiff(RGB)), max_pixels=GREY.size - 1)
    with pytest.raises(SegkitError, match="5 bands"):
        read_image(saved(CASES["tiff_5_band.tif"][0]), max_pixels=GREY.size)


def test_heic_without_the_extra_says_what_to_install(saved, monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(SegkitError, match=r"pip install.*heic"):
        read_image(saved(CASES["heic_rgb.heic"][0]))


def total(path):
    return int(read_image(path).pixels.sum())


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_reading_in_a_forked_child_after_the_parent(saved):
    paths = [saved(CASES[name][0], name) for name in ("icc_p3.jpg", "png_rgb.png", "tiff_lzw.tif")]
    expected = [total(path) for path in paths]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(total, paths).get(timeout=60) == expected
