"""Stray pixels: hot, dead or wrongly coded ones, which lie alone and far from all other values.

Three touching pixels are never strays, nor are lone ones that make up over 0.5% of an image.
"""

from __future__ import annotations

import numpy as np

from segkit.image.value_range import ValueSurvey
from segkit.kernels.strays import widen
from segkit.support.arrays import Array, Floats, Mask, for_kernels
from segkit.support.parallel import map_chunks

_FEWEST_PIXELS = 100
_SAMPLE_SIZE = 4096
_MOST_STRAY_SHARE = 0.005
# A stray lies beyond the range of the other values by this share of it.
_FENCE = 0.5
_FLAT_SHARE = 0.9
_CHUNK = 1 << 20
_NEIGHBOURS = np.array([(dy, dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dy or dx])


def spread_sample(shape: tuple[int, ...], valid: Mask | None, size: int) -> Array:
    """Return flat positions of valid pixels from all over, at steps that fit no pattern."""
    everywhere = None if valid is None else np.flatnonzero(valid)
    total = shape[0] * shape[1] if everywhere is None else len(everywhere)
    steps = np.arange(min(total, size))
    chosen = ((steps + steps * 0.618034 % 1) * (total / max(len(steps), 1))).astype(np.int64)
    return chosen if everywhere is None else everywhere[chosen]


def without_strays(pixels: Array, valid: Mask | None, *, bands_apart: bool) -> Array:
    """Return `pixels` itself, or a copy in which strays have the median of their neighbours.

    The channels of a colour share one range, so that a colour is no stray for being rare.
    """
    where = spread_sample(pixels.shape, valid, _SAMPLE_SIZE)
    if len(where) < _FEWEST_PIXELS or pixels.dtype == np.bool_:
        return pixels
    stack = pixels.reshape(*pixels.shape[:2], -1)
    flat = stack.reshape(-1, stack.shape[2])
    sample = flat.take(where, axis=0)
    bounds = _bounds(stack, valid, sample, bands_apart)
    if bounds is None:
        return pixels
    cleaned = _repaired(stack, valid, *bounds)
    # Without a sensor's noise this is a graphic, where any shade from black to white is meant.
    if (sample == flat.take(where - 1, axis=0)).all(axis=1).mean() > _FLAT_SHARE:
        black, white = ValueSurvey.of(cleaned, valid).value_range()
        survey = ValueSurvey.of(stack, valid)
        if black <= survey.low and survey.high <= white:
            return pixels
    return cleaned.reshape(pixels.shape)


def _bounds(
    stack: Array, valid: Mask | None, sample: Array, bands_apart: bool
) -> tuple[Floats, Floats] | None:
    """Return each band's least and greatest value without the strays, if there are any."""
    rank = 1 + int(_MOST_STRAY_SHARE * len(sample))
    ordered = np.sort(np.ascontiguousarray(sample.T), kind="stable").astype(np.float64)
    reach = np.array([-ordered[:, rank], ordered[:, -1 - rank]] * 2)

    def pooled(reach: Floats) -> Floats:
        return reach if bands_apart else reach.max(axis=1, keepdims=True).repeat(len(ordered), 1)

    def widened(top: int, end: int) -> Floats:
        rows, own = slice(max(top - 1, 0), end + 1), reach.copy()
        strip = for_kernels(stack[rows].reshape(-1, stack[0].size))
        widen(strip, np.empty((0, 0), bool) if valid is None else valid[rows], own)
        return own

    reach = pooled(reach)
    if stack.dtype == np.uint8 and (_fences(reach[:2]) >= [[0], [255]]).all():
        return None
    reach = pooled(np.max(map_chunks(widened, len(stack), max(8, _CHUNK // stack[0].size)), axis=0))
    return (-reach[0], reach[1]) if (reach[2:] > _fences(reach[:2])).any() else None


def _fences(reach: Floats) -> Floats:
    """Take and return minus the lower bound, and the upper one."""
    return reach + _FENCE * reach.sum(axis=0)


def _repaired(stack: Array, valid: Mask | None, low: Floats, high: Floats) -> Array:
    height, width, n_bands = stack.shape
    below, above = _fences(np.array([-low, high]))
    cleaned = stack.copy()
    for band in range(n_bands):
        plane = stack[..., band]
        is_stray = (plane < -below[band]) | (plane > above[band])
        y, x = np.divmod(np.flatnonzero(is_stray if valid is None else is_stray & valid), width)
        near_y = (y[:, None] + _NEIGHBOURS[:, 0]).clip(0, height - 1)
        near_x = (x[:, None] + _NEIGHBOURS[:, 1]).clip(0, width - 1)
        is_left_out = is_stray[near_y, near_x] | (valid is not None and ~valid[near_y, near_x])
        ordered = np.sort(np.where(is_left_out, np.inf, plane[near_y, near_x]))
        middle = (np.count_nonzero(~is_left_out, axis=1) - 1) // 2
        cleaned[y, x, band] = ordered[np.arange(len(y)), middle].clip(low[band], high[band])
    return cleaned
