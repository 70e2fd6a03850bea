"""The mean-shift filter: it flattens texture and noise, and keeps edges."""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import product
from types import EllipsisType

import numpy as np
from numpy.typing import ArrayLike

from segkit.filters.search import PaddedImage, Patch, SearchWindow
from segkit.image import Image, as_image, color
from segkit.support import checks
from segkit.support.arrays import Array, Floats, Mask
from segkit.support.parallel import MOST_WORK_PER_CALL, map_items

LARGEST_FULL_RADIUS = 31
"""A wider window takes every second pixel, or third, and so on, which bounds the time."""
_CHUNK = 1 << 14
_FARTHEST = 1e18
_PIXELS_PER_CONVERSION = 1 << 16


def mean_shift_filter(
    image: Image | ArrayLike,
    spatial_radius: float = 8,
    color_radius: float = 16,
    space: str | None = None,
    max_iter: int = 5,
    *,
    channels: str | None = None,
    mask: ArrayLike | None = None,
    value_range: tuple[float, float] | None = None,
) -> Array:
    """Replace each pixel by the mode that it climbs to in position and colour.

    This is the filter of Comaniciu and Meer, "Mean Shift: A Robust Approach Toward Feature Space
    Analysis" (2002), with a flat kernel. The window moves with the point.

    Args:
        image: (H, W) or (H, W, C), of any numeric type.
        spatial_radius: Half the side of the square window, in pixels. Larger flattens more.
        color_radius: How far a colour may lie from the point's and still count, in the units of
            `space`. Edges of less contrast are smoothed away.
        space: Where colours are compared. The default is "rgb", which runs from 0 to 255 whatever
            the type, or "bands", the raw values, for an image of bands.
        max_iter: The most steps that a point takes.
        channels, mask, value_range: As in `segment`. Hidden pixels come back unchanged.

    Returns:
        An array of the input's shape, type, channel order and units.

    Example:
        >>> segkit.mean_shift_filter(np.array([[10, 14, 200, 204]], np.uint8))
        array([[ 12,  12, 202, 202]], dtype=uint8)
    """
    checked = as_image(image, channels, mask, value_range).require_pixels()
    is_plain = space is None and checked.channels != "bands"
    space = color.choose_space(checked, "rgb" if is_plain else space)
    radius = checks.positive("spatial_radius", spatial_radius)
    window = SearchWindow(
        min(max(round(radius), 1), max(checked.height, checked.width)),
        checks.positive("color_radius", color_radius),
        checks.whole_number("max_iter", max_iter),
    )
    filtered = _filtered(checked, space, window)
    if not checked.has_alpha or checked.channels not in ("bgr", "rgb"):
        return filtered
    original = np.asarray(image)
    return np.dstack([filtered, original[..., 3]]) if original.shape[2] == 4 else filtered


def _filtered(image: Image, space: str, window: SearchWindow) -> Array:
    pixels = image.pixels.reshape(image.height, image.width, -1)
    out = np.empty_like(pixels)
    step = math.ceil(window.radius / LARGEST_FULL_RADIUS)
    window = replace(window, radius=round(window.radius / step))
    value_range = image.value_range

    def filter_lattice(corner: tuple[int, ...]) -> None:
        where = np.s_[corner[0] :: step, corner[1] :: step]
        valid = None if image.valid is None else np.ascontiguousarray(image.valid[where])
        part = Image(np.ascontiguousarray(pixels[where]), image.channels, valid)
        out[where] = _filter_fully(replace(part, stated_range=value_range), space, window)

    corners = product(range(min(step, image.height)), range(min(step, image.width)))
    map_items(filter_lattice, list(corners))
    return out.reshape(image.pixels.shape)


def _filter_fully(image: Image, space: str, window: SearchWindow) -> Array:
    # Other spaces carry the pixel values along, so that no colour has to be converted back.
    is_direct = space in ("rgb", "bands")
    n_axes = 0 if is_direct else len(color.axis_names(space, image.n_channels))
    first_value = 0 if is_direct else 3
    n_planes = max(first_value + image.n_channels, 3)
    black, unit = image.value_range.black, image.value_range.span / 255
    reach = window.color_radius / unit if space == "bands" else window.color_radius
    window = replace(
        window, color_radius=min(reach, _FARTHEST), n_compared=3 if n_axes else n_planes
    )
    padded = PaddedImage(window, n_planes, image.height, image.width)
    out = np.empty_like(image.pixels)

    def convert(patch: Patch) -> None:
        part = Image(np.ascontiguousarray(image.pixels[patch]), image.channels)
        planes = np.zeros((n_planes, part.n_pixels), np.float32)
        samples, values = part.samples(), planes[first_value : first_value + image.n_channels]
        color.convert(samples, "rgb", image.value_range, "rgb", values)
        if n_axes:
            color.convert(samples, image.channels, image.value_range, space, planes[:n_axes])
        # A stated range can leave values so far beyond white that their gaps would overflow.
        np.clip(planes, -_FARTHEST, _FARTHEST, out=planes)
        padded.put(patch, planes.reshape(n_planes, part.height, part.width), image.valid)

    def climb(patch: Patch) -> None:
        modes = padded.climb(patch)[first_value : first_value + image.n_channels]
        where: Mask | EllipsisType = ...
        if image.valid is not None:
            out[patch], where = image.pixels[patch], image.valid[patch]
        for channel, levels in enumerate(modes):
            values = _representable(levels[where] * np.float64(unit) + black, out.dtype)
            out[*patch, channel][where] = values

    map_items(convert, padded.patches(_PIXELS_PER_CONVERSION))
    work_per_pixel = n_planes * (2 * window.radius + 1) ** 2 // 4
    map_items(climb, padded.patches(min(_CHUNK, MOST_WORK_PER_CALL // work_per_pixel)))
    return out


def _representable(values: Floats, dtype: np.dtype) -> Floats:
    if dtype.kind == "f":
        return values
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return np.rint(values).clip(low, np.nextafter(high + 1.0, 0) if high > 1 else 1)
