"""Colour spaces: from pixel values to coordinates, and to colours for a screen."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from segkit.errors import SegkitError
from segkit.image import Image
from segkit.image.value_range import ValueRange
from segkit.kernels import color as kernels
from segkit.kernels.jit import unrolled
from segkit.support import checks
from segkit.support.arrays import Array, Planes


class Space(NamedTuple):
    axes: tuple[str, ...]
    gray_axis: str
    """The one axis that is left for a grey image."""
    span: float
    """The distance from black to white along an axis."""


SPACES = {
    "lab": Space(("L", "a", "b"), "L", 100),
    "rgb": Space(("red", "green", "blue"), "gray", 255),
    "luv": Space(("L", "u", "v"), "L", 100),
    "hsv": Space(("V", "SV cos H", "SV sin H"), "V", 100),
    "gray": Space(("gray",), "gray", 255),
}
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def choose_space(image: Image, space: str | None) -> str:
    """Return the space asked for, if the image allows it; by default Lab, or raw bands."""
    if space is None:
        return "bands" if image.channels == "bands" else "lab"
    if checks.one_of("space", space, [*SPACES, "bands"]) != "bands" and image.channels == "bands":
        raise SegkitError(
            f"space {space!r} needs a grey or colour image, not {image.n_channels} plain bands; "
            "use space 'bands'"
        )
    return space


def axis_names(space: str, n_channels: int) -> tuple[str, ...]:
    if space == "bands":
        return tuple(f"band {band + 1}" for band in range(n_channels))
    return (SPACES[space].gray_axis,) if n_channels == 1 else SPACES[space].axes


def convert(
    samples: Array, channels: str, value_range: ValueRange, space: str, out: Planes
) -> None:
    """Write the coordinates of (N, C) samples to `out`, one plane per axis of the space."""
    split = partial(kernels.split_planes, samples, unrolled(samples.shape[1]))
    if space == "bands":
        split(False, 0.0, 1.0, out)
        return
    is_gray = samples.shape[1] == 1
    rgb = np.empty((3, len(samples)), np.float32) if space == "gray" and not is_gray else out
    split(channels == "bgr", value_range.black, 255 / value_range.span, rgb)
    if space in ("lab", "luv"):
        kernels.linearize(out.reshape(-1))
        if is_gray:
            kernels.linear_to_lightness(out[0])
        elif space == "lab":
            kernels.linear_to_lab(out)
        else:
            kernels.linear_to_luv(out)
    elif space == "hsv":
        if is_gray:
            out *= np.float32(100 / 255)
        else:
            kernels.rgb_to_hsv_cone(out)
    elif rgb is not out:
        out[0] = _LUMA[0] * rgb[0] + _LUMA[1] * rgb[1] + _LUMA[2] * rgb[2]


def display_rgb(values: ArrayLike, image: Image) -> Array:
    """Return (N, 3) 8-bit RGB for N pixel values of `image`. Of bands, the first three show."""
    rows = np.asarray(values, np.float64).reshape(-1, image.n_channels)
    if image.channels == "bgr":
        rows = rows[:, ::-1]
    rows = rows[:, np.minimum(np.arange(3), image.n_channels - 1)]
    scaled = (rows - image.value_range.black) * (255 / image.value_range.span)
    return np.rint(np.nan_to_num(scaled).clip(0, 255)).astype(np.uint8)


def hex_colors(values: ArrayLike, image: Image) -> list[str]:
    """Return "#rrggbb" for N pixel values of `image`."""
    return [f"#{r:02x}{g:02x}{b:02x}" for r, g, b in display_rgb(values, image).tolist()]
