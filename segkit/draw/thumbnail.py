"""An image and its result, small enough for a screen, made from a grid of its pixels."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from segkit.draw import images
from segkit.draw.palette import distinct_colors
from segkit.image import Image
from segkit.image.color import display_rgb
from segkit.labels.record import Kind, LabelledImage
from segkit.support import checks
from segkit.support.arrays import Array, Mask

_SIDE = 640
_OVERSAMPLING = 2
# With less room than this for a region, its outline would hide it.
_PIXELS_PER_OUTLINED_REGION = 600
_CHECKER = 16


class Thumbnails(NamedTuple):
    original: Array
    """(H, W, 3) 8-bit RGB, chequered where there is no data."""
    result: Array
    colors: Array
    """(n_labels + 1, 3) 8-bit RGB, the colour of each label in `result`."""


def thumbnails(seg: LabelledImage, colors: str | None = None) -> Thumbnails:
    """Draw labels in "mean" or "distinct" colours; by default in whichever suits the result."""
    rows, columns = _grid(seg.image)
    shown = _for_display(seg.image, rows, columns)
    labels = np.asarray(seg.rows[rows][:, columns], order="C")
    table = _label_colors(seg, shown, colors)
    result = table.take(labels, axis=0)
    is_regions = seg.kind is Kind.REGION and seg.palette is None
    if is_regions and seg.n_labels * _PIXELS_PER_OUTLINED_REGION < labels.size:
        small = replace(seg, image=Image(result, "rgb"), labels=labels, ids=None)
        result = images.overlay(small, (255, 255, 255), _OVERSAMPLING).pixels
    original = display_rgb(shown.pixels, shown).reshape(result.shape)
    valid = seg.image.valid
    is_missing = np.zeros(labels.shape, bool) if valid is None else ~valid[rows][:, columns]
    return Thumbnails(_finished(original, is_missing), _finished(result, is_missing), table)


def label_colors(seg: LabelledImage, colors: str | None = None) -> Array:
    """Return the colours that `thumbnails` gives the labels."""
    return _label_colors(seg, _for_display(seg.image, *_grid(seg.image)), colors)


def _grid(image: Image) -> tuple[Array, Array]:
    """Return the rows and columns to show. Those of a small image repeat."""
    zoom = _SIDE / max(image.height, image.width)

    def spread(total: int) -> Array:
        count = _OVERSAMPLING * max(round(total * zoom), min(total, 4) * 4)
        return (2 * np.arange(count) + 1) * total // (2 * count)

    return spread(image.height), spread(image.width)


def _for_display(image: Image, rows: Array, columns: Array) -> Image:
    """Return the pixels on a grid, with the range that the image fills."""
    flat = (rows[:, None] * image.width + columns).reshape(-1)
    pixels = image.cleaned.pixels.reshape(image.n_pixels, 1, -1)[flat, :, :3]
    return Image(pixels, image.channels, stated_range=image.filled_range)


def _label_colors(seg: LabelledImage, shown: Image, colors: str | None) -> Array:
    if colors is None:
        is_plain = seg.palette is None and seg.kind is not Kind.OBJECT
        colors = "mean" if is_plain and seg.image.channels != "bands" else "distinct"
    if checks.one_of("colors", colors, ("mean", "distinct")) == "mean":
        return display_rgb(seg.tally.means[:, :3], shown)
    return distinct_colors(seg.n_labels) if seg.palette is None else seg.palette


def _finished(rgb: Array, is_missing: Mask) -> Array:
    y, x = np.nonzero(is_missing)
    rgb[y, x] = np.where((y // _CHECKER + x // _CHECKER) % 2, 215, 245)[:, None]
    shrink = 1 / _OVERSAMPLING
    return cv2.resize(rgb, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
