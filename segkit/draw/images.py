"""Images of a result, in the type and units of the image that was segmented."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from segkit.draw.palette import distinct_colors
from segkit.errors import SegkitError
from segkit.image import Image
from segkit.image.alpha import alpha_channel, opaque_in
from segkit.image.tiles import Window, cropped
from segkit.image.value_range import ValueRange
from segkit.kernels import paint as kernels
from segkit.labels.record import LabelledImage, Matte
from segkit.support import checks
from segkit.support.arrays import Array, Floats, Labels, Mask, cast
from segkit.support.parallel import map_chunks

Color: TypeAlias = ArrayLike | str
"""(red, green, blue) in 0..255, "#rrggbb", or a name as in CSS."""
YELLOW = (255, 235, 0)
_INKS = np.array([(0, 0, 0), (0, 0, 0), (255, 255, 255)])
_CHUNK = 1 << 18
_PIXELS_PER_LINE_WIDTH = 1200  # Lines stay visible when a large image is fitted to a screen.


def filled(seg: LabelledImage, colors: str, *, as_rgb: bool = False) -> Image:
    """Return each label in its "mean" colour, or in a "distinct" one.

    `as_rgb` paints a BGR image in the order of files, which spares turning every pixel later.
    """
    if checks.one_of("colors", colors, ("mean", "distinct")) == "mean":
        like, table = seg.image, cast(seg.tally.means, seg.image.pixels.dtype)
        table = table.reshape(-1, *like.pixels.shape[2:])
    else:
        like = _color_canvas(seg.image, seg.image.value_range)
        table = _in_units(
            distinct_colors(seg.n_labels) if seg.palette is None else seg.palette, like
        )
    table[0] = _blank(table.dtype)
    like = replace(like, stated_range=like.value_range, alpha=None)
    if as_rgb and like.channels == "bgr":
        table = np.ascontiguousarray(table[:, ::-1])
        like = replace(like, channels="rgb", band_names=like.stored_names)
    pixels = np.empty((*seg.rows.shape, *table.shape[1:]), table.dtype)
    _by_strips(seg.rows, lambda rows: _paint(seg.rows[rows], table, pixels[rows]))
    return replace(like, pixels=pixels)


def overlay(
    seg: LabelledImage,
    color: ArrayLike | None = None,
    width: int | None = None,
    numbers: bool = False,
) -> Image:
    """Return the image with the borders drawn. A model's classes are tinted as well."""
    labels, shown = seg.rows, seg.image if seg.image.pixels.itemsize == 1 else seg.image.cleaned
    canvas = _color_canvas(shown, shown.filled_range)
    if width is None:
        width = max(1, round(max(labels.shape) / _PIXELS_PER_LINE_WIDTH))
    width = checks.whole_number("width", width)
    tints = None if seg.palette is None else _in_units(seg.palette, canvas)
    lines = tints
    if lines is None or color is not None:
        lines = _in_units(checked_rgb(YELLOW if color is None else color), canvas)
        lines = lines.repeat(seg.n_labels + 1, axis=0)
    pixels = np.empty((*labels.shape, 3), canvas.pixels.dtype)

    def draw(rows: slice) -> None:
        strip = pixels[rows]
        _copy_as_color(shown, rows, strip)
        if tints is not None:
            _tint(labels[rows], tints, strip)
        _paint(labels[rows], lines, strip, borders(labels, rows, width))
        if canvas.valid is not None:
            _clear(strip, ~canvas.valid[rows])

    _by_strips(labels, draw, least_rows=4 * width)  # A strip also reads the lines' reach around it.
    if numbers:
        from segkit.draw.numbers import lettering

        inks = lettering(seg)
        _paint(inks, _in_units(_INKS, canvas), pixels, inks > 0)
    return replace(canvas, pixels=pixels)


def cutout(
    image: Image, keep: Mask | Matte, *, crop: bool = False, background: Color | None = None
) -> Image:
    """Return an image in which only `keep` counts. The rest is erased, not merely hidden."""
    if isinstance(keep, Matte):
        image = _matted(image, keep)
        assert image.valid is not None
        keep = image.valid
    image = replace(image, valid=keep, has_alpha=True, stated_range=image.value_range)
    if crop:
        image = _trimmed(image, keep)
    if background is not None:
        return _backed(image, checked_rgb(background))
    pixels, valid = np.empty_like(image.pixels), np.asarray(image.valid)

    def cut(rows: slice) -> None:
        pixels[rows] = image.pixels[rows]
        _clear(pixels[rows], ~valid[rows])

    _by_strips(valid, cut)
    return replace(image, pixels=pixels)


def _matted(image: Image, matte: Matte) -> Image:
    window, dtype = matte.window, image.pixels.dtype
    pixels, alpha = np.zeros(image.pixels.shape, dtype), np.zeros(image.pixels.shape[:2], dtype)
    shares = matte.alpha * _opacity(cropped(image, window))
    pixels[window], alpha[window] = matte.pixels, cast(shares * opaque_in(dtype), dtype)
    return replace(
        image, pixels=pixels, valid=alpha > 0, alpha=alpha, stated_range=image.value_range
    )


def _opacity(image: Image) -> Floats:
    valid = np.ones(image.pixels.shape[:2], np.bool_) if image.valid is None else image.valid
    return alpha_channel(image.alpha, valid, np.dtype(np.float32))


def _trimmed(image: Image, keep: Mask) -> Image:
    rows, columns = (np.flatnonzero(keep.any(axis=axis)).tolist() for axis in (1, 0))
    if not rows:
        raise SegkitError("the cut-out is empty, so there is nothing to crop to")
    window = Window(slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1))
    place = image.georeference and image.georeference.moved(*window.origin)
    return replace(cropped(image, window), georeference=place)


def _backed(image: Image, rgb: Array) -> Image:
    """Return a colour image that shows `image` before a plain background."""
    canvas, opacity = _color_canvas(image, image.value_range), _opacity(image)
    color = _in_units(rgb, canvas)
    pixels = np.empty((*opacity.shape, 3), color.dtype)

    def lay(rows: slice) -> None:
        strip, shares = pixels[rows], opacity[rows]
        _copy_as_color(image, rows, strip)
        _paint(np.zeros(shares.shape, np.int32), color, strip, shares == 0)
        is_mixed = (shares > 0) & (shares < 1)
        share = shares[is_mixed][:, None]
        strip[is_mixed] = cast(strip[is_mixed] * share + color * (1 - share), color.dtype)

    _by_strips(opacity, lay)
    return replace(canvas, pixels=pixels, valid=None, has_alpha=False)


def _by_strips(plane: Array, work: Callable[[slice], None], least_rows: int = 1) -> None:
    height, width = plane.shape
    map_chunks(lambda top, end: work(slice(top, end)), height, max(least_rows, _CHUNK // width))


def _paint(labels: Labels, table: Array, out: Array, where: Mask | None = None) -> None:
    colors = table.reshape(len(table), -1).view(np.uint8)
    pixels = out.reshape(labels.size, -1).view(np.uint8)
    if where is None:
        kernels.paint(labels.reshape(-1), colors, pixels)
    else:
        kernels.paint_where(where.reshape(-1), labels.reshape(-1), colors, pixels)


def _clear(out: Array, where: Mask) -> None:
    blank = np.full((1, *out.shape[2:]), _blank(out.dtype), out.dtype)
    _paint(np.zeros(where.shape, np.int32), blank, out, where)


def _blank(dtype: np.dtype[np.generic]) -> float:
    return np.nan if dtype.kind == "f" else 0


def _tint(labels: Labels, tints: Array, out: Array) -> None:
    painted = np.empty_like(out)
    _paint(labels, tints, painted)
    out[...] = out / 2 + painted / 2 if out.dtype.kind == "f" else out // 2 + painted // 2


def borders(labels: Array, rows: slice, width: int) -> Mask:
    """Return the pixels of these rows that lie on a line between two labels."""
    before, after = width // 2, (width - 1) // 2
    top = max(0, rows.start - before)
    near = labels[top : rows.stop + after + 1]
    edges = np.zeros(near.shape, np.bool_)
    np.not_equal(near[:, :-1], near[:, 1:], out=edges[:, :-1])
    edges[:-1] |= near[:-1] != near[1:]
    # By doubling, not with cv2.dilate: loading OpenCV takes longer than the whole overlay.
    for reach, is_forward in ((before, True), (after, False)):
        grown = 0
        while step := min(grown + 1, reach - grown):
            late, early = np.s_[step:], np.s_[:-step]
            to, source = (late, early) if is_forward else (early, late)
            edges[to] |= edges[source]
            edges[:, to] |= edges[:, source]
            grown += step
    return edges[rows.start - top : rows.stop - top]


def _color_canvas(image: Image, value_range: ValueRange) -> Image:
    """Return what a colour image made from `image` is like. Its pixels give only the type."""
    is_binary = image.pixels.dtype == np.bool_
    return replace(
        image,
        pixels=np.empty((0, 0, 3), np.uint8 if is_binary else image.pixels.dtype),
        channels="rgb" if image.channels == "rgb" else "bgr",
        stated_range=ValueRange(0, 255) if is_binary else value_range,
        band_names=None,
        alpha=None,
    )


def _copy_as_color(image: Image, rows: slice, out: Array) -> None:
    if image.channels in ("bgr", "rgb"):
        out[...] = image.pixels[rows]
        return
    bands = image.pixels[rows].reshape(*out.shape[:2], -1)
    bands = bands * np.uint8(255) if bands.dtype == np.bool_ else bands
    for band in range(3):  # The first three show as red, green and blue.
        out[..., 2 - band] = bands[..., min(band, image.n_channels - 1)]


def checked_rgb(color: Color) -> Array:
    if isinstance(color, str):
        from PIL import ImageColor

        try:
            return np.array([ImageColor.getrgb(color)[:3]])
        except ValueError:
            raise SegkitError(
                f"{color!r} is no colour; give a name such as white, or #rrggbb"
            ) from None
    values = checks.numbers("color", color)
    if values.shape != (3,) or not 0 <= values.min() <= values.max() <= 255:
        raise SegkitError(f"color must be (red, green, blue), each 0 to 255, not {color!r}")
    return values[None]


def _in_units(rgb: Array, canvas: Image) -> Array:
    """Return (N, 3) 8-bit RGB in a canvas's order, units and type."""
    black, span = canvas.value_range.black, canvas.value_range.span
    ordered = rgb if canvas.channels == "rgb" else rgb[:, ::-1]
    return cast(black + ordered / 255 * span, canvas.pixels.dtype)
