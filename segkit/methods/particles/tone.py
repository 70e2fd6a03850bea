"""From any image to the brightness and colour that the network works on, at a working scale.

A scale is a `period`: the number of the image's pixels in one block of working pixels. As it is a
whole number, all tiles of an image can share one grid.
"""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from segkit.image import Image
from segkit.image.strays import spread_sample
from segkit.image.tiles import Window
from segkit.image.value_range import ValueSurvey
from segkit.methods.particles.contrast import BLOCK, OPPONENTS
from segkit.support.arrays import Array

_SAMPLES = 1 << 14
_STRIP_PIXELS = 1 << 17
_FAINT = 0.015


class Tone(NamedTuple):
    """How an image's bands become brightness and colour, whatever their type and units."""

    origin: Array
    """(C,): a typical pixel."""
    mix: Array
    """(C, 1 or 3), giving multiples of `unit`."""
    unit: float
    """The spread of the image's values."""
    floor: float
    """Contrast that is too faint to amplify: about one level, and a little of the whole."""

    @classmethod
    def of(cls, values: Array, channels: str) -> Tone:
        """Settle the tone from (N, C) sample pixels."""
        n_bands, span = values.shape[1], ValueSurvey.of(values[None]).value_range().span
        low, origin, high = np.quantile(values, [0.001, 0.5, 0.999], axis=0, method="nearest")
        step = np.diff(np.unique(values[:, np.argmax(high - low)])).min(initial=span / 255)
        unit = max((high - low).max(), step)
        if (values == values[:, :1]).all():
            mix = np.full((1, n_bands), 1 / n_bands)
        elif n_bands == 3:
            mix = OPPONENTS[:, :: -1 if channels == "rgb" else 1].astype(np.float64)
        else:
            mix = _principal_axes((values.clip(low, high) - origin) / unit)
        return cls(origin, mix.T / unit, unit, 0.7 * step / unit + _FAINT)

    def applied(self, pixels: Array) -> Array:
        """Return (H, W, 1 or 3) float32."""
        values = pixels.reshape(*pixels.shape[:2], -1)
        if values.dtype.kind == "u" and values.itemsize <= 2:  # These are exact in float32.
            return _mixed(values.astype(np.float32), self.mix)
        with np.errstate(all="ignore"):  # Pixels without data can hold anything.
            offsets = np.subtract(values, self.origin, dtype=np.float64)
            return _mixed(offsets, self.mix).clip(-1e9, 1e9).astype(np.float32)


def _mixed(values: Array, mix: Array) -> Array:
    if len(mix) > 4:
        return values @ mix.astype(values.dtype)
    # After so thin a product, BLAS' threads would spin on the cores that the network needs.
    return np.atleast_3d(cv2.transform(values, mix.T))


def sample(image: Image) -> Array:
    """Return (N, C) float64 pixels from all over an image."""
    where = spread_sample(image.pixels.shape, image.valid, _SAMPLES)
    return image.samples(where).astype(np.float64)


def _principal_axes(values: Array) -> Array:
    """Return the three mixtures of the bands that vary most, with brighter bands brighter."""
    axes = np.linalg.eigh(values.T @ values)[1].T[::-1][:3]
    axes = axes * np.where(axes.sum(axis=1, keepdims=True) < 0, -1, 1) / np.sqrt(values.shape[1])
    return np.pad(axes, ((0, 3 - len(axes)), (0, 0)))


def working_picture(image: Image, window: Window, tone: Tone, period: int) -> Array:
    """Return a window at a working scale, as (h, w, 1 or 3) float32. No data is NaN."""
    pixels = image.pixels[window]
    valid = None if image.valid is None else image.valid[window]
    height, width = window.shape
    # Strips stay in the cache. Shrinking leaves no seams between them; enlarging would.
    strip = max(_STRIP_PIXELS // (period * width), 1) * period if period >= BLOCK else height
    strips = []
    for top in range(0, height, strip):
        rows = slice(top, top + strip)
        mixed = tone.applied(pixels[rows])
        if valid is None:
            strips.append(_resized(mixed, period))
        else:
            mixed[~valid[rows]] = 0
            share = _resized(valid[rows].astype(np.float32), period)
            strips.append(_resized(mixed, period) / np.where(share > 0.25, share, np.nan))
    down, across = (max(round(side * BLOCK / period), 1) for side in window.shape)
    return np.concatenate(strips)[:down, :across]


def _resized(picture: Array, period: int) -> Array:
    height, width = picture.shape[:2]
    whole = cv2.copyMakeBorder(
        picture, 0, -height % period, 0, -width % period, cv2.BORDER_REPLICATE
    )
    size = [side // period * BLOCK for side in whole.shape[1::-1]]
    how = cv2.INTER_AREA if period > 1.5 * BLOCK else cv2.INTER_LINEAR
    return np.atleast_3d(cv2.resize(whole, size, interpolation=how))
