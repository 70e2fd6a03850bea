"""The 8-bit image that guides the search for objects, whatever the input's type and bands."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from segkit.image import Image, color
from segkit.image.value_range import ValueRange
from segkit.kernels.guide import to_bytes
from segkit.support.arrays import Array, Floats
from segkit.support.parallel import map_chunks

_CHUNK = 1 << 18
_SAMPLE_SIZE = 1 << 14
_OUTLIER_SHARE = 2e-4
_LEAST_SPAN = 128
_MOST_GAIN_ON_BYTES = 4  # Any more would turn the steps of a smooth 8-bit ramp into borders.
# Principal components become lightness, red against green, and blue against yellow.
_OPPONENTS = np.array([[1, 1, 1], [1.2, -1.2, 0], [0.7, 0.7, -1.4]])


class Guide(NamedTuple):
    """(H, W, 1 or 3) uint8 pixels, zero where hidden, and by how much contrast was raised."""

    pixels: Array
    channels: str
    gain: float

    @classmethod
    def of(cls, image: Image) -> Guide:
        sample = _sample(image)
        if image.channels == "bands":
            origin, matrix = _principal_axes(sample)
        else:
            origin = np.full(image.n_channels, image.value_range.black)
            matrix = np.eye(image.n_channels) * (255 / image.value_range.span)
        gain, shift = _stretch((sample - origin) @ matrix, image.channels == "bands")
        channels = "bgr" if image.channels == "bgr" else "rgb"
        pixels = image.pixels.reshape(image.height, image.width, -1)
        as_is = pixels.dtype == np.uint8 and image.value_range == (0, 255) and gain == 1
        if not as_is or image.valid is not None or image.channels == "bands":
            pixels = _mapped(image, origin, matrix * gain, shift)
        return cls(pixels, channels, gain)


def to_lab(pixels: Array, channels: str) -> Floats:
    """Return (3, H, W) Lab for (H, W, 1 or 3) uint8 pixels."""
    height, width, depth = pixels.shape
    lab = np.zeros((3, height * width), np.float32)
    samples = Image(pixels, channels).samples()
    color.convert(samples, channels, ValueRange(0.0, 255.0), "lab", lab[:depth])
    return lab.reshape(3, height, width)


def _sample(image: Image) -> Floats:
    """Return valid pixels from all over the image, at steps that fit no pattern in it."""
    count = min(image.n_valid, _SAMPLE_SIZE)
    jitter = np.arange(count) * 0.618034
    positions = (np.arange(count) + jitter - np.floor(jitter)) * (image.n_valid / count)
    chosen = positions.astype(np.int64)
    if image.valid is not None:
        chosen = np.flatnonzero(image.valid)[chosen]
    return image.samples(chosen).astype(np.float64)


def _principal_axes(sample: Floats) -> tuple[Floats, Floats]:
    """Return an origin and a matrix that show bands as colours, within 0..255 or so."""
    origin = sample.mean(axis=0)
    size = np.abs(sample - origin).max() or 1.0
    scaled = (sample - origin) / size
    axes = np.linalg.eigh(scaled.T @ scaled).eigenvectors[:, :-4:-1]
    axes = axes * np.where(axes.sum(axis=0) < 0, -1, 1)
    matrix = axes @ _OPPONENTS[: axes.shape[1]]
    return origin, matrix / size * (100 / (np.abs(scaled @ matrix).max() or 1.0))


def _stretch(levels: Floats, is_centered: bool) -> tuple[float, Floats]:
    """Return a gain and a shift that give a faint image a photograph's contrast."""
    skipped = int(len(levels) * _OUTLIER_SHARE)
    ranked = np.sort(np.ascontiguousarray(levels.T))
    low, high = ranked[:, skipped], ranked[:, -1 - skipped]
    are_bytes = np.abs(levels - np.rint(levels)).max() < 1e-3
    if are_bytes:  # Rounding errors must not tell one type from another.
        low, high = np.rint(low), np.rint(high)
    span = float((high - low).max())
    if span >= _LEAST_SPAN and not is_centered:
        return 1.0, np.zeros(len(low))
    gain = _LEAST_SPAN / span if span else _MOST_GAIN_ON_BYTES
    if are_bytes:  # A whole gain keeps the steps between levels even.
        gain = min(round(gain), _MOST_GAIN_ON_BYTES)
    gain = max(gain, 1)
    middle = (low + high) / 2
    margin = min(gain * span / 2 + 32, 127.5)
    target = np.full(len(low), 128.0) if is_centered else middle.clip(margin, 255 - margin)
    shift = np.rint(target - gain * middle) if gain > 1 or is_centered else np.zeros(len(low))
    return float(gain), shift


def _mapped(image: Image, origin: Floats, matrix: Floats, shift: Floats) -> Array:
    out = np.empty((image.n_pixels, len(shift)), np.uint8)
    by_output = np.ascontiguousarray(matrix.T)

    def convert(start: int, stop: int) -> None:
        to_bytes(image.samples(slice(start, stop)), origin, by_output, shift, out[start:stop])
        if image.valid is not None:
            out[start:stop][~image.valid.reshape(-1)[start:stop]] = 0

    map_chunks(convert, image.n_pixels, _CHUNK)
    return out.reshape(image.height, image.width, -1)
