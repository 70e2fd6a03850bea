"""Image files as people save them, each with its right reading.

Every good file shows the same 48x32 image of four flat patches. A case is the file's bytes and:

shape      [height, width] as displayed, that is after orientation
labels     a key of LABELS, where patch 0 is the largest and -1 has no data
srgb       8-bit sRGB colour of each patch, for files that hold an image
tolerance  allowed error of a patch's median colour, in 8-bit steps
values     exact samples of each patch, for files deeper than 8 bits or with
           more than three bands
pages      number of pages or frames, if several; the rest describes the first
error      the cause, alone, for a file that must be refused
"""

from __future__ import annotations

import io
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
import pillow_heif
import png
import tifffile
from numpy.typing import ArrayLike, DTypeLike, NDArray
from PIL import ExifTags, Image

Array = NDArray[Any]
Chromaticities = Sequence[tuple[float, float]]

HEIGHT, WIDTH = 32, 48
LOSSY = 5
CONVERTED = 3
# CMYK without a profile has no exact sRGB: plain 1 - ink and a press profile are
# both fair, so this only catches inverted or swapped inks.
UNPROFILED_CMYK = 80

COLOURS = np.array([[200, 40, 40], [50, 170, 70], [30, 60, 190], [240, 220, 60]])
GREYS = np.array([100, 235, 30, 170])
# The offsets put information in the low byte, so a cut to 8 bits shows.
COLOURS_16 = COLOURS * 257 + [11, 57, 101]
GREYS_16 = GREYS * 257 + 77
COLOURS_12 = COLOURS * 16
GREYS_12 = np.array([1500, 4000, 400, 2700])

SRGB = ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06))
DISPLAY_P3 = ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06))
ADOBE_RGB = ((0.64, 0.33), (0.21, 0.71), (0.15, 0.06))
ADOBE_GAMMA = 563 / 256
D65 = np.array([0.95046, 1.0, 1.08906])
D50 = np.array([0.9642, 1.0, 0.8249])
BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)


def label_maps() -> dict[str, Array]:
    """Return the label maps by name. Edges lie on JPEG's 8-pixel grid."""
    patches = np.zeros((HEIGHT, WIDTH), np.int8)
    patches[8:, 32:] = 1
    patches[24:, :32] = 2
    patches[:8, 32:] = 3
    with_hole = patches.copy()
    with_hole[:8, :16] = -1
    two_tone = np.isin(patches, (1, 2)).astype(np.int8)
    return {"patches": patches, "with_hole": with_hole, "two_tone": two_tone}


LABELS = label_maps()
HOLE = LABELS["with_hole"] < 0


def paint(values: ArrayLike, dtype: DTypeLike = np.uint8) -> Array:
    """Return the image with one value, or row of values, per patch."""
    return np.asarray(values)[LABELS["patches"]].astype(dtype)


def with_hole(pixels: Array) -> Array:
    """Add an alpha band and leave garbage colours under the transparent area."""
    top = np.iinfo(pixels.dtype).max
    out = np.dstack([pixels, np.where(HOLE, 0, top).astype(pixels.dtype)])
    out[HOLE, :-1] = np.random.default_rng(0).integers(0, top, out[HOLE, :-1].shape)
    return out


def indexed(*, hole: bool = False) -> Image.Image:
    """Return the image as a palette image; the hole, if any, has index 4."""
    image = Image.fromarray(np.where(HOLE & hole, 4, paint(range(4))).astype(np.uint8))
    image.putpalette([*COLOURS.ravel().tolist(), 255, 0, 255])
    return image


def as_stored(pixels: Array, orientation: int) -> Array:
    """Return what a file with this EXIF orientation stores to display `pixels`."""
    turned = pixels.swapaxes(0, 1) if orientation >= 5 else pixels
    flips = {2: (1,), 3: (0, 1), 4: (0,), 6: (0,), 7: (0, 1), 8: (1,)}
    return np.ascontiguousarray(np.flip(turned, flips.get(orientation, ())))


def exif(orientation: int) -> bytes:
    """Return an EXIF block that holds only an orientation."""
    block = Image.Exif()
    block[ExifTags.Base.Orientation] = orientation
    return block.tobytes()


def rgb_to_xyz(primaries: Chromaticities) -> Array:
    """Return the matrix from linear RGB with a D65 white to XYZ."""
    columns = np.array([[x / y, 1, (1 - x - y) / y] for x, y in primaries]).T
    return np.asarray(columns * np.linalg.solve(columns, D65))


def to_linear(values: Array) -> Array:
    """Decode 8-bit sRGB values to linear light."""
    unit = values / 255
    return np.where(unit <= 0.04045, unit / 12.92, ((unit + 0.055) / 1.055) ** 2.4)


def colours_in(primaries: Chromaticities, gamma: float | None, top: int) -> Array:
    """Return the patch colours in another RGB space (no gamma: sRGB's curve)."""
    matrix = np.linalg.solve(rgb_to_xyz(primaries), rgb_to_xyz(SRGB))
    linear = to_linear(COLOURS) @ matrix.T
    unit = linear ** (1 / gamma) if gamma else 1.055 * linear ** (1 / 2.4) - 0.055
    return np.asarray(np.rint(unit * top))


def icc_profile(name: str, primaries: Chromaticities | None, gamma: float | None) -> bytes:
    """Return an ICC v4 display profile (no primaries: grey; no gamma: sRGB's)."""

    def fixed(values: ArrayLike) -> bytes:
        return bytes(np.rint(np.asarray(values) * 65536).astype(">i4").tobytes())

    def text(value: str) -> bytes:
        data = value.encode("utf-16-be")
        return struct.pack(">4s4xII4sII", b"mluc", 1, 12, b"enUS", len(data), 28) + data

    xyz = b"XYZ " + bytes(4)
    terms = [gamma] if gamma else [2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045]
    curve = struct.pack(">4s4xH2x", b"para", 0 if gamma else 3) + fixed(terms)
    tags = {b"desc": text(name), b"cprt": text("CC0"), b"wtpt": xyz + fixed(D50)}
    if primaries is None:
        tags[b"kTRC"] = curve
    else:
        gains = np.diag((BRADFORD @ D50) / (BRADFORD @ D65))
        adapt = np.linalg.solve(BRADFORD, gains @ BRADFORD)
        tags[b"chad"] = b"sf32" + bytes(4) + fixed(adapt)
        columns = (adapt @ rgb_to_xyz(primaries)).T
        for band, column in zip((b"r", b"g", b"b"), columns, strict=True):
            tags[band + b"XYZ"] = xyz + fixed(column)
            tags[band + b"TRC"] = curve

    table, body, start = struct.pack(">I", len(tags)), b"", 132 + 12 * len(tags)
    for signature, data in tags.items():
        table += struct.pack(">4sII", signature, start + len(body), len(data))
        body += data + bytes(-len(data) % 4)
    header = (
        struct.pack(">I4xI", start + len(body), 0x04000000)
        + (b"mntrGRAYXYZ " if primaries is None else b"mntrRGB XYZ ")
        + struct.pack(">6H4s28x", 2020, 1, 1, 0, 0, 0, b"acsp")
        + fixed(D50)
    )
    return header.ljust(128, b"\0") + table + body


def by_pillow(image: Array | Image.Image, file_format: str, **options: Any) -> bytes:
    """Encode with Pillow."""
    buffer = io.BytesIO()
    source = image if isinstance(image, Image.Image) else Image.fromarray(image)
    source.save(buffer, file_format, **options)
    return buffer.getvalue()


def jpeg(image: Array | Image.Image, **options: Any) -> bytes:
    """Encode a JPEG at camera quality."""
    return by_pillow(image, "JPEG", quality=95, **options)


def by_pypng(pixels: Array, **options: Any) -> bytes:
    """Encode the kinds of PNG that Pillow cannot write."""
    bands = np.atleast_3d(pixels).shape[2]
    writer = png.Writer(
        WIDTH,
        HEIGHT,
        greyscale=bands < 3,
        alpha=bands in (2, 4),
        bitdepth=8 * pixels.itemsize,
        **options,
    )
    buffer = io.BytesIO()
    writer.write(buffer, pixels.reshape(HEIGHT, -1).tolist())
    return buffer.getvalue()


def tiff(pixels: Array, **options: Any) -> bytes:
    """Encode a TIFF with no library-specific description tag."""
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, pixels, metadata=None, **options)
    return buffer.getvalue()


def picture(
    colours: ArrayLike = COLOURS, labels: str = "patches", tolerance: int = 0
) -> dict[str, Any]:
    """Describe a file that shows these sRGB colours or grey levels."""
    table = np.asarray(colours)
    table = np.repeat(table[:, None], 3, axis=1) if table.ndim == 1 else table
    return {
        "shape": [HEIGHT, WIDTH],
        "labels": labels,
        "srgb": table.tolist(),
        "tolerance": tolerance,
    }


def samples(values: Array, labels: str = "patches") -> dict[str, Any]:
    """Describe a file whose samples must be read exactly."""
    return {
        "shape": [HEIGHT, WIDTH],
        "labels": labels,
        "values": values.reshape(4, -1).tolist(),
    }


Case = tuple[bytes, dict[str, Any]]

RGB, GREY = paint(COLOURS), paint(GREYS)
RGB_16, GREY_16 = paint(COLOURS_16, np.uint16), paint(GREYS_16, np.uint16)
RGB_12, GREY_12 = paint(COLOURS_12, np.uint16), paint(GREYS_12, np.uint16)
TWO_TONE = LABELS["two_tone"].astype(bool)

IS_RGB, IS_GREY = picture(), picture(GREYS)
IS_LOSSY = picture(tolerance=LOSSY)
IS_CMYK = picture(tolerance=UNPROFILED_CMYK)
IS_HOLED = picture(labels="with_hole")
IS_TWO_TONE = picture([0, 255], "two_tone")
IS_RGB_16 = picture(tolerance=1) | samples(COLOURS_16)
IS_GREY_16 = picture(GREYS, tolerance=1) | samples(GREYS_16)


def jpeg_cases() -> dict[str, Case]:
    """JPEG from cameras, phones and print workflows."""
    second = [Image.fromarray(GREY[::2, ::2])]
    return {
        "jpeg_baseline.jpg": (jpeg(RGB), IS_LOSSY),
        "jpeg_progressive.jpg": (jpeg(RGB, progressive=True), IS_LOSSY),
        "jpeg_grey.jpg": (jpeg(GREY), picture(GREYS, tolerance=LOSSY)),
        "jpeg_cmyk.jpg": (jpeg(Image.fromarray(RGB).convert("CMYK")), IS_CMYK),
        # Phones append a gain map or a video clip to the photograph.
        "jpeg_multi_picture.jpg": (
            by_pillow(RGB, "MPO", quality=95, save_all=True, append_images=second),
            IS_LOSSY,
        ),
        "jpeg_trailing_data.jpg": (jpeg(RGB) + b"\0\0\0\x18ftypmp42" * 8, IS_LOSSY),
    }


def orientation_cases() -> dict[str, Case]:
    """Files that are stored turned or mirrored."""
    cases = {
        f"orient_{n}.jpg": (jpeg(as_stored(RGB, n), exif=exif(n)), IS_LOSSY) for n in range(1, 9)
    }
    turned, block = as_stored(RGB, 6), exif(6)
    return cases | {
        "orient_6.png": (by_pillow(turned, "PNG", exif=block), IS_RGB),
        "orient_6_rgba.png": (
            by_pillow(as_stored(with_hole(RGB), 6), "PNG", exif=block),
            IS_HOLED,
        ),
        "orient_6.webp": (by_pillow(turned, "WEBP", lossless=True, exif=block), IS_RGB),
        "orient_6.tif": (tiff(turned, extratags=[(274, "H", 1, 6, True)]), IS_RGB),
        "orient_6.avif": (by_pillow(turned, "AVIF", quality=95, exif=block), IS_LOSSY),
        "orient_6.heic": (by_pillow(turned, "HEIF", quality=95, exif=block), IS_LOSSY),
    }


def png_cases() -> dict[str, Case]:
    """PNG in each colour type and depth."""
    keyed = np.where(HOLE[..., None], np.array([255, 0, 255], np.uint8), RGB)
    return {
        "png_rgb.png": (by_pillow(RGB, "PNG"), IS_RGB),
        "png_grey.png": (by_pillow(GREY, "PNG"), IS_GREY),
        "png_grey_alpha.png": (by_pypng(with_hole(GREY)), picture(GREYS, "with_hole")),
        "png_rgba.png": (by_pypng(with_hole(RGB)), IS_HOLED),
        "png_rgb_trns.png": (by_pypng(keyed, transparent=(255, 0, 255)), IS_HOLED),
        "png_grey_trns.png": (
            by_pypng(GREY * ~HOLE, transparent=0),
            picture(GREYS, "with_hole"),
        ),
        "png_palette.png": (by_pillow(indexed(), "PNG"), IS_RGB),
        "png_palette_trns.png": (
            by_pillow(indexed(hole=True), "PNG", transparency=4),
            IS_HOLED,
        ),
        "png_1bit.png": (by_pillow(TWO_TONE, "PNG"), IS_TWO_TONE),
        "png_grey16.png": (by_pypng(GREY_16), IS_GREY_16),
        "png_rgb16.png": (by_pypng(RGB_16), IS_RGB_16),
        "png_rgba16.png": (
            by_pypng(with_hole(RGB_16)),
            IS_RGB_16 | {"labels": "with_hole"},
        ),
        "png_12_in_16.png": (by_pypng(GREY_12), samples(GREYS_12)),
        "png_rgb_12_in_16.png": (by_pypng(RGB_12), samples(COLOURS_12)),
        "png_interlaced.png": (by_pypng(RGB, interlace=True), IS_RGB),
    }


def tiff_cases() -> dict[str, Case]:
    """TIFF from scanners, microscopes, mapping software and editors."""
    heights = np.array([-12.5, 830.25, 0.125, 410.0])
    with_nan = np.where(HOLE, np.nan, paint(heights, np.float32)).astype(np.float32)
    signed = np.array([-900, 2500, -20, 1200])
    bands = np.column_stack([COLOURS_12, GREYS_12, GREYS_12[::-1]])
    five = paint(bands, np.uint16)
    stack = np.stack([GREY, GREY[::-1], GREY[:, ::-1]])
    private = [(33550, "d", 3, (1.0, 1.0, 0.0), True), (65000, "s", 0, "stage 4", True)]
    grey = {"photometric": "minisblack"}
    planar = {"photometric": "rgb", "planarconfig": "separate"}
    return {
        "tiff_lzw.tif": (tiff(RGB, compression="lzw", predictor=True), IS_RGB),
        "tiff_deflate.tif": (tiff(RGB, compression="zlib"), IS_RGB),
        "tiff_jpeg.tif": (tiff(RGB, compression="jpeg"), IS_LOSSY),
        "tiff_tiled.tif": (tiff(RGB, tile=(16, 16), compression="zlib"), IS_RGB),
        "tiff_bigtiff.tif": (tiff(RGB, bigtiff=True), IS_RGB),
        # Instruments and mapping software add tags that libtiff warns about.
        "tiff_private_tags.tif": (tiff(RGB, extratags=private), IS_RGB),
        "tiff_palette.tif": (by_pillow(indexed(), "TIFF"), IS_RGB),
        "tiff_cmyk.tif": (
            by_pillow(Image.fromarray(RGB).convert("CMYK"), "TIFF"),
            IS_CMYK,
        ),
        "tiff_fax.tif": (
            by_pillow(TWO_TONE, "TIFF", compression="group4"),
            IS_TWO_TONE,
        ),
        "tiff_grey16.tif": (tiff(GREY_16), IS_GREY_16),
        "tiff_grey16_big_endian.tif": (tiff(GREY_16, byteorder=">"), IS_GREY_16),
        "tiff_rgb16.tif": (tiff(RGB_16, compression="lzw"), IS_RGB_16),
        "tiff_12_in_16.tif": (tiff(GREY_12), samples(GREYS_12)),
        "tiff_rgb_12_in_16.tif": (tiff(RGB_12), samples(COLOURS_12)),
        "tiff_rgb_float32.tif": (
            tiff(paint(COLOURS / 256, np.float32), photometric="rgb"),
            samples(COLOURS / 256),
        ),
        "tiff_int16.tif": (tiff(paint(signed, np.int16)), samples(signed)),
        "tiff_float32_nan.tif": (tiff(with_nan), samples(heights, "with_hole")),
        "tiff_planar.tif": (tiff(np.moveaxis(RGB, 2, 0), **planar), IS_RGB),
        "tiff_planar16.tif": (tiff(np.moveaxis(RGB_16, 2, 0), **planar), IS_RGB_16),
        "tiff_min_is_white.tif": (tiff(~GREY, photometric="miniswhite"), IS_GREY),
        "tiff_min_is_white16.tif": (
            tiff(~GREY_16, photometric="miniswhite"),
            IS_GREY_16,
        ),
        "tiff_rgba.tif": (tiff(with_hole(RGB), extrasamples=["unassalpha"]), IS_HOLED),
        # Red, green, blue and near infrared: the fourth band is not alpha.
        "tiff_4_band.tif": (
            tiff(five[..., :4], photometric="rgb", extrasamples=["unspecified"]),
            samples(bands[:, :4]),
        ),
        "tiff_5_band.tif": (tiff(five, planarconfig="contig", **grey), samples(bands)),
        "tiff_multi_page.tif": (tiff(stack, **grey), IS_GREY | {"pages": 3}),
    }


def other_format_cases() -> dict[str, Case]:
    """The remaining formats in everyday use."""
    frames = [indexed().transpose(Image.Transpose.FLIP_LEFT_RIGHT)]
    return {
        "bmp_rgb.bmp": (by_pillow(RGB, "BMP"), IS_RGB),
        "bmp_palette.bmp": (by_pillow(indexed(), "BMP"), IS_RGB),
        "gif_plain.gif": (by_pillow(indexed(), "GIF"), IS_RGB),
        "gif_transparent.gif": (
            by_pillow(indexed(hole=True), "GIF", transparency=4),
            IS_HOLED,
        ),
        "gif_animated.gif": (
            by_pillow(indexed(), "GIF", save_all=True, append_images=frames),
            IS_RGB | {"pages": 2},
        ),
        "webp_lossy.webp": (by_pillow(RGB, "WEBP", quality=95), IS_LOSSY),
        "webp_lossless.webp": (by_pillow(RGB, "WEBP", lossless=True), IS_RGB),
        "webp_rgba.webp": (
            by_pillow(with_hole(RGB), "WEBP", lossless=True, exact=True),
            IS_HOLED,
        ),
        "avif_rgb.avif": (by_pillow(RGB, "AVIF", quality=95), IS_LOSSY),
        "heic_rgb.heic": (by_pillow(RGB, "HEIF", quality=95), IS_LOSSY),
        "ppm_rgb.ppm": (by_pillow(RGB, "PPM"), IS_RGB),
        "pgm_grey.pgm": (by_pillow(GREY, "PPM"), IS_GREY),
        "pgm_grey16.pgm": (by_pillow(GREY_16, "PPM"), IS_GREY_16),
        "jpeg2000_rgb.jp2": (by_pillow(RGB, "JPEG2000"), IS_RGB),
        "jpeg2000_grey16.jp2": (by_pillow(GREY_16, "JPEG2000"), IS_GREY_16),
    }


def profile_cases() -> dict[str, Case]:
    """Files whose samples are sRGB only after their ICC profile is applied."""
    p3 = icc_profile("Display P3 compatible", DISPLAY_P3, None)
    adobe = icc_profile("Adobe RGB compatible", ADOBE_RGB, ADOBE_GAMMA)
    grey = icc_profile("Grey, gamma 1.8", None, 1.8)
    in_p3 = paint(colours_in(DISPLAY_P3, None, 255))
    in_adobe = paint(colours_in(ADOBE_RGB, ADOBE_GAMMA, 255))
    in_adobe_16 = paint(colours_in(ADOBE_RGB, ADOBE_GAMMA, 65535), np.uint16)
    in_grey = paint(np.rint(255 * to_linear(GREYS) ** (1 / 1.8)))
    return {
        "icc_srgb.jpg": (
            jpeg(RGB, icc_profile=icc_profile("sRGB", SRGB, None)),
            IS_LOSSY,
        ),
        "icc_p3.jpg": (jpeg(in_p3, icc_profile=p3), IS_LOSSY),
        "icc_p3.heic": (by_pillow(in_p3, "HEIF", quality=95, icc_profile=p3), IS_LOSSY),
        "icc_p3_rgba.png": (
            by_pillow(with_hole(in_p3), "PNG", icc_profile=p3),
            picture(labels="with_hole", tolerance=CONVERTED),
        ),
        "icc_adobe_rgb.jpg": (jpeg(in_adobe, icc_profile=adobe), IS_LOSSY),
        "icc_adobe_rgb16.tif": (
            tiff(in_adobe_16, iccprofile=adobe),
            picture(tolerance=CONVERTED),
        ),
        "icc_adobe_rgb_float32.tif": (
            tiff((in_adobe_16 / 65535).astype("f4"), photometric="rgb", iccprofile=adobe),
            picture(tolerance=CONVERTED),
        ),
        "icc_grey.png": (
            by_pillow(in_grey, "PNG", icc_profile=grey),
            picture(GREYS, tolerance=CONVERTED),
        ),
    }


def name_cases() -> dict[str, Case]:
    """Good files under awkward names."""
    as_jpeg, as_png = (jpeg(RGB), IS_LOSSY), (by_pillow(RGB, "PNG"), IS_RGB)
    return {
        "NAME_UPPER.JPG": as_jpeg,
        "name_really_png.jpg": as_png,
        "name_really_jpeg.tif": as_jpeg,
        "name_really_webp.png": (by_pillow(RGB, "WEBP", lossless=True), IS_RGB),
        "name_no_extension": as_png,
        "name with spaces (1).png": as_png,
        "name_brackets[1].png": as_png,
        "name_图像 分割.png": as_png,
    }


def broken_cases() -> dict[str, Case]:
    """Files to refuse. Noise makes the cut fall in the pixels, not the header."""
    noise = np.random.default_rng(0).integers(0, 256, RGB.shape, dtype=np.uint8)

    def cut(data: bytes) -> Case:
        return data[: len(data) * 2 // 3], {"error": "truncated"}

    return {
        "broken_empty.png": (b"", {"error": "empty"}),
        "broken_text.png": (b"This is not an image.\n", {"error": "not an image"}),
        "broken_truncated.jpg": cut(jpeg(noise)),
        "broken_truncated_progressive.jpg": cut(jpeg(noise, progressive=True)),
        "broken_truncated.png": cut(by_pillow(noise, "PNG")),
        "broken_truncated.tif": cut(tiff(noise, compression="zlib", rowsperstrip=8)),
        "broken_truncated_tiled.tif": cut(tiff(noise, compression="zlib", tile=(16, 16))),
    }


def all_cases() -> dict[str, Case]:
    """Return every case by file name."""
    pillow_heif.register_heif_opener()
    return (
        jpeg_cases()
        | orientation_cases()
        | png_cases()
        | tiff_cases()
        | other_format_cases()
        | profile_cases()
        | name_cases()
        | broken_cases()
    )
