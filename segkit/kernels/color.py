"""Colour conversion in place, on (3, N) float32 planes of sRGB in 0..255.

Powers are taken by Newton's method, which vectorises where `**` does not, and is right to
float32 precision. Values outside 0..255 are extended, never clipped.
"""

import numpy as np
from numpy import float32 as f32

from segkit.kernels.jit import Count, inline, kernel
from segkit.support.arrays import Array, Planes

WHITE_X, WHITE_Z = 0.950456, 1.088754  # D65: the row sums of the sRGB matrix.
WHITE_U = 4 * WHITE_X / (WHITE_X + 15 + 3 * WHITE_Z)
WHITE_V = 9 / (WHITE_X + 15 + 3 * WHITE_Z)
_BLOCK, _BLOCK_STRIDE = 512, 528


@kernel
def split_planes(
    samples: Array, unrolled: Count, reverse: bool, black: float, gain: float, out: Planes
) -> None:
    """Write `(samples - black) * gain` from (N, C) rows to C planes, in reverse order if asked."""
    n_channels, flat = len(unrolled) or samples.shape[1], samples.reshape(-1)
    # Going through one block spares the compiler from proving that the planes do not overlap.
    block = np.empty(n_channels * _BLOCK_STRIDE, samples.dtype)
    for start in range(0, len(samples), _BLOCK):
        size, rows = min(_BLOCK, len(samples) - start), flat[start * n_channels :]
        for i in range(size):
            for channel in range(n_channels):
                block[channel * _BLOCK_STRIDE + i] = rows[n_channels * i + channel]
        for channel in range(n_channels):
            values = block[channel * _BLOCK_STRIDE :]
            plane = out[n_channels - 1 - channel if reverse else channel, start:]
            for i in range(size):
                plane[i] = (values[i] - black) * gain


@inline
def _rough_power(value: f32, exponent: f32) -> f32:
    """Return value ** exponent within 4%: a float's bits are nearly its logarithm."""
    one = f32(1064866805.0)
    return np.int32((f32(f32(value).view(np.int32)) - one) * exponent + one).view(f32)


@inline
def _linear(encoded: f32) -> f32:
    """Decode sRGB in 0..255 to linear light in 0..1."""
    base = encoded * f32(1 / 255 / 1.055) + f32(0.055 / 1.055)
    root = _rough_power(base, f32(-1 / 5))
    for _ in range(3):
        square = root * root
        root *= f32(6 / 5) - base * f32(1 / 5) * root * (square * square)
    curved = base * root
    if encoded > f32(0.04045 * 255):
        return curved * curved * curved
    return encoded * f32(1 / 255 / 12.92)


@inline
def _compress(light: f32) -> f32:
    """Return CIE's cube root, with its straight toe."""
    root = _rough_power(light, f32(-1 / 3))
    for _ in range(3):
        root *= f32(4 / 3) - light * f32(1 / 3) * root * (root * root)
    if light > f32(216 / 24389):
        return light * root * root
    return light * f32(841 / 108) + f32(4 / 29)


@inline
def _lightness(compressed: f32) -> f32:
    return f32(116) * (compressed - f32(4 / 29))


@kernel
def linearize(plane: Array) -> None:
    for i in range(len(plane)):
        plane[i] = _linear(plane[i])


@inline
def _relative_xyz(red: f32, green: f32, blue: f32) -> tuple[f32, f32, f32]:
    """Return XYZ over the white's. Written around green, so that greys have no chroma at all."""
    red, blue = red - green, blue - green
    return (
        green + f32(0.412453 / WHITE_X) * red + f32(0.180423 / WHITE_X) * blue,
        green + f32(0.212671) * red + f32(0.072169) * blue,
        green + f32(0.019334 / WHITE_Z) * red + f32(0.950227 / WHITE_Z) * blue,
    )


@kernel
def linear_to_lightness(plane: Array) -> None:
    for i in range(len(plane)):
        plane[i] = _lightness(_compress(plane[i]))


@kernel
def linear_to_lab(planes: Planes) -> None:
    first, second, third = planes[0], planes[1], planes[2]
    for i in range(len(first)):
        x, y, z = _relative_xyz(first[i], second[i], third[i])
        x, y, z = _compress(x), _compress(y), _compress(z)
        first[i], second[i], third[i] = _lightness(y), f32(500) * (x - y), f32(200) * (y - z)


@kernel
def linear_to_luv(planes: Planes) -> None:
    first, second, third = planes[0], planes[1], planes[2]
    for i in range(len(first)):
        x, y, z = _relative_xyz(first[i], second[i], third[i])
        lightness = _lightness(_compress(y))
        total = f32(WHITE_X) * x + f32(15) * y + f32(3 * WHITE_Z) * z
        # Greys have no chroma, and noise below black would divide by nearly nothing.
        has_color = min(x, y, z) >= 0 and total > f32(1e-12) and (x != y or z != y)
        u = f32(4 * WHITE_X) * x / total - f32(WHITE_U) if has_color else f32(0)
        v = f32(9) * y / total - f32(WHITE_V) if has_color else f32(0)
        first[i], second[i], third[i] = lightness, f32(13) * lightness * u, f32(13) * lightness * v


@inline
def _cos_sin(angle: f32) -> tuple[f32, f32]:
    """Return both by Taylor's series, for an angle within 60 degrees of zero."""
    square = angle * angle
    cos = sin = f32(1)
    for n in range(10, 0, -2):
        cos = f32(1) - square * f32(1 / (n * (n - 1))) * cos
        sin = f32(1) - square * f32(1 / (n * (n + 1))) * sin
    return cos, angle * sin


@kernel
def rgb_to_hsv_cone(planes: Planes) -> None:
    """Write (V, SV cos H, SV sin H), with V in 0..100: hue wraps, and fades out toward grey."""
    first, second, third = planes[0], planes[1], planes[2]
    for i in range(len(first)):
        red, green, blue = first[i], second[i], third[i]
        value = max(red, green, blue)
        chroma = value - min(red, green, blue)
        if value == red:
            lean, primary_cos, primary_sin = green - blue, f32(1), f32(0)
        elif value == green:
            lean, primary_cos, primary_sin = blue - red, f32(-0.5), f32(0.75**0.5)
        else:
            lean, primary_cos, primary_sin = red - green, f32(-0.5), f32(-(0.75**0.5))
        cos, sin = _cos_sin(f32(np.pi / 3) * lean / max(chroma, f32(1e-20)))
        radius = chroma * f32(100 / 255)
        first[i] = value * f32(100 / 255)
        second[i] = radius * (primary_cos * cos - primary_sin * sin)
        third[i] = radius * (primary_sin * cos + primary_cos * sin)
