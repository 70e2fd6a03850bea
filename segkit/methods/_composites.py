"""The 8-bit colour images in which objects are sought, whatever the input's type and bands."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from segkit.image import Image
from segkit.kernels.composites import to_bytes
from segkit.support.arrays import Array, Floats
from segkit.support.parallel import map_chunks

_CHUNK = 1 << 18
_SAMPLE_SIZE, _MOST_SAMPLED = 1 << 13, 1 << 22  # Places, and values.
_OUTLIER_SHARE = 3e-4
_LEAST_SPAN, _SPAN_OF_BANDS = 128, 220
_MOST_GAIN_ON_BYTES = 4  # Any more would turn the steps of a smooth 8-bit ramp into borders.
_BLOCK = 4  # Bands are compared by the means of blocks with this side, which calm the noise.
_BLOCK_PLACES = np.indices((_BLOCK, _BLOCK)).reshape(2, -1, 1)
_COLUMN_PLACES = np.array([[0, -2, 2], [0, 0, 0]])[..., None]
_LEAST_SIGNAL = 12  # In deviations of a block's noise. Pure noise spans about 8.
# Three components become lightness, red against green, and blue against yellow.
_OPPONENTS = np.array([[1, 1, 1], [1.2, -1.2, 0], [0.7, 0.7, -1.4]])


class Composites(NamedTuple):
    """A linear map from pixels to levels: three for each composite, or one for a grey image.

    A colour image is its own composite, stretched if it is faint. Bands get as many false-colour
    composites as it takes to show each principal component that stands above the noise.
    """

    origin: Floats
    matrix: Floats
    shift: Floats
    channels: str
    """The order of the colours in a composite."""
    gain: float
    """By how much contrast is raised."""

    @staticmethod
    def sample(image: Image, share: float = 1) -> Floats:
        """Return (neighbours, places, C) values from all over an image, or a tile of one."""
        down, across = _BLOCK_PLACES if image.channels == "bands" else _COLUMN_PLACES
        count = share * min(_SAMPLE_SIZE, _MOST_SAMPLED / len(down) / image.n_channels)
        firsts = _places(image, int(count))
        y, x = np.divmod(firsts, image.width)
        places = np.clip(y + down, 0, image.height - 1) * image.width
        places += np.clip(x + across, 0, image.width - 1)
        if image.valid is not None:
            places = np.where(image.valid.take(places), places, firsts)
        values = image.samples(places.ravel()).astype(np.float64)
        return values.reshape(*places.shape, image.n_channels)

    @classmethod
    def fit(cls, image: Image, sample: Floats) -> Composites:
        """Choose the map for an image, of which only the sample's pixels are read."""
        # Zeros often fill the corners of a map, far below its data, and blend into its rim.
        with_data = np.flatnonzero((np.abs(sample) @ np.ones(sample.shape[2])).all(axis=0))
        sample = sample[:, with_data] if 2 * len(with_data) > sample.shape[1] else sample
        if image.channels == "bands":
            return cls._of_bands(sample)
        origin = np.full(image.n_channels, image.value_range.black, np.float64)
        scale = 255 / image.value_range.span
        gain, shift = _stretch((sample[0] - origin) * scale)
        channels = "bgr" if image.channels == "bgr" else "rgb"
        return cls(origin, np.eye(image.n_channels) * (scale * gain), shift, channels, gain)

    @classmethod
    def _of_bands(cls, blocks: Floats) -> Composites:
        """Rank components by their ratio to the noise, as the minimum noise fraction does."""
        means = blocks.mean(axis=0)
        origin, spans = means.mean(axis=0), np.ptp(means, axis=0)
        noises = 1.05 * np.median(np.abs(blocks[0] - blocks[2]), axis=0) / _BLOCK
        units = np.maximum(noises, spans / 100)
        weights = np.divide(1, units, out=np.zeros_like(units), where=units > 0)
        scaled = (means - origin) * weights
        axes = np.linalg.eigh(scaled.T @ scaled).eigenvectors[:, ::-1]
        axes = axes * np.where(axes.sum(axis=0) < 0, -1, 1)
        is_signal = np.ptp(scaled @ axes, axis=0) > _LEAST_SIGNAL
        is_signal[0] = True
        signals, matrices, shifts = axes[:, is_signal], [], []
        for first in range(0, signals.shape[1], 3):
            three = signals[:, first : first + 3]
            colors = three @ _OPPONENTS[: three.shape[1]]
            low, high = _extremes(scaled @ colors)
            gain = _SPAN_OF_BANDS / max((high - low).max(), 10 * _LEAST_SIGNAL)
            matrices.append(weights[:, None] * colors * gain)
            shifts.append(128 - gain * (low + high) / 2)
        return cls(origin, np.hstack(matrices), np.concatenate(shifts), "rgb", 1.0)

    def render(self, image: Image) -> Array:
        """Return (H, W, levels) uint8 pixels, which are zero where hidden."""
        shape, valid = (image.height, image.width, -1), image.valid
        is_plain = image.channels != "bands" and image.pixels.dtype == np.uint8 and self.gain == 1
        if is_plain and valid is None and image.value_range == (0, 255):
            return image.pixels.reshape(shape)
        out = np.empty((image.n_pixels, len(self.shift)), np.uint8)
        by_output = np.ascontiguousarray(self.matrix.T)

        def convert(start: int, stop: int) -> None:
            run = slice(start, stop)
            to_bytes(image.samples(run), self.origin, by_output, self.shift, out[run])
            if valid is not None:
                out[run][~valid.reshape(-1)[run]] = 0

        map_chunks(convert, image.n_pixels, _CHUNK)
        return out.reshape(shape)


def split(pixels: Array) -> list[Array]:
    """Return each composite of rendered pixels."""
    firsts = range(0, pixels.shape[2], 3)
    return [np.ascontiguousarray(pixels[..., first : first + 3]) for first in firsts]


def _places(image: Image, most: int) -> Array:
    """Return valid flat positions from all over the image, at steps that fit no pattern in it."""
    count = min(image.n_valid, most)
    jitter = np.arange(count) * 0.618034
    positions = (np.arange(count) + jitter - np.floor(jitter)) * (image.n_valid / max(count, 1))
    chosen = positions.astype(np.int64)
    return chosen if image.valid is None else np.flatnonzero(image.valid)[chosen]


def _extremes(levels: Floats) -> tuple[Floats, Floats]:
    skipped = int(len(levels) * _OUTLIER_SHARE)
    ranked = np.sort(np.ascontiguousarray(levels.T))
    return ranked[:, skipped], ranked[:, -1 - skipped]


def _stretch(levels: Floats) -> tuple[float, Floats]:
    """Return a gain and a shift that give a faint image a photograph's contrast."""
    low, high = _extremes(levels)
    are_bytes = np.abs(levels - np.rint(levels)).max() < 1e-3
    if are_bytes:  # Rounding errors must not tell one type from another.
        low, high = np.rint(low), np.rint(high)
    span = float((high - low).max())
    gain = _LEAST_SPAN / span if span else _MOST_GAIN_ON_BYTES
    if are_bytes:  # A whole gain keeps the steps between levels even.
        gain = min(round(gain), _MOST_GAIN_ON_BYTES)
    if gain <= 1:
        return 1.0, np.zeros(len(low))
    middle, margin = (low + high) / 2, min(gain * span / 2 + 32, 127.5)
    return float(gain), np.rint(middle.clip(margin, 255 - margin) - gain * middle)
