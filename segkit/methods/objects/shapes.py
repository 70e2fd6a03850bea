"""Flat shapes on a flat background, which count however small they are.

Such a shape can vanish at the working size, and a model of photographs takes it for texture.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from segkit.image import Image
from segkit.kernels.guide import mark_unlike
from segkit.support.arrays import Array, Floats, Labels
from segkit.support.parallel import map_chunks

LEAST_AREA = 16
_SAMPLE_SIZE = 1 << 12
_LEAST_GROUND_SHARE = 0.02
_LEAST_CONTRAST, _MOST_RIPPLE, _MOST_NOISE = 3, 24, 16  # In 8-bit levels.
_LEAST_CONTRAST_PER_NOISE = 1.5  # The peaks of a texture that passes for noise only just stand out.
_CHUNK = 1 << 18


def mark_shapes(labels: Labels, groups: Labels, pixels: Array) -> Floats:
    """Give new labels to shapes that lie wholly within a flat group of labels.

    Returns the height in the merge tree of each new label; they follow the old ones.
    """
    samples = Image(pixels, "bands").samples()
    grounds = _flat_grounds(labels, groups, samples)[groups]
    if (grounds[:, 3] == 255).all():
        return np.zeros(0)
    places, contrasts, blobs, n_blobs = _blobs(labels, samples, grounds)
    if len(places) == 0:
        return np.zeros(0)
    flat_labels = labels.reshape(-1)
    peaks = np.zeros(n_blobs, np.uint8)
    np.maximum.at(peaks, blobs, contrasts)
    # A soft edge is split at half its height.
    is_core = contrasts > peaks[blobs] // 2
    areas = np.bincount(blobs, is_core, n_blobs)
    is_shape = areas >= LEAST_AREA
    noises = np.zeros(n_blobs)
    noises[blobs] = grounds[flat_labels[places], 3] - _LEAST_CONTRAST
    means = np.bincount(blobs, contrasts * is_core, n_blobs) / np.maximum(areas, 1)
    # The ripples of JPEG are faint and uneven.
    is_shape &= means >= np.where(peaks > _MOST_RIPPLE, 0.7 * peaks - noises / 4, 0.97 * peaks)
    is_shape &= means >= _LEAST_CONTRAST_PER_NOISE * noises
    at_border = map_chunks(
        lambda start, stop: _is_at_border(places[start:stop], labels, groups), len(places), _CHUNK
    )
    is_shape[blobs[np.concatenate(at_border)]] = False
    chosen = is_core & is_shape[blobs]
    flat_labels[places[chosen]] = len(groups) - 1 + np.cumsum(is_shape)[blobs[chosen]]
    return 0.1 * np.log(areas[is_shape])


class _Blobs(NamedTuple):
    """Pixels unlike their background: each one's flat position, contrast and connected blob."""

    places: Array
    contrasts: Array
    blobs: Array
    n_blobs: int


def _blobs(labels: Labels, samples: Array, grounds: Labels) -> _Blobs:
    """Return the blobs that are large enough to be shapes."""
    flat_labels, gaps = labels.reshape(-1), np.empty(labels.size, np.uint8)

    def mark(start: int, stop: int) -> Array:
        run = slice(start, stop)
        mark_unlike(flat_labels[run], samples[run], grounds, gaps[run])
        return np.flatnonzero(gaps[run] > 0) + start

    places = np.concatenate(map_chunks(mark, labels.size, _CHUNK))
    if len(places) < LEAST_AREA:
        return _Blobs(places[:0], gaps[:0], places[:0], 0)
    blobs: Array = cv2.connectedComponents(gaps.reshape(labels.shape), connectivity=4)[1]
    blobs = blobs.take(places)
    is_large = np.bincount(blobs) >= LEAST_AREA
    is_kept = is_large[blobs]
    places, numbers = places[is_kept], np.cumsum(is_large) - 1
    return _Blobs(places, gaps[places], numbers[blobs[is_kept]], int(numbers[-1]) + 1)


def _flat_grounds(labels: Labels, groups: Labels, samples: Array) -> Labels:
    """Return each group's three levels, and how far noise strays from them: 255 if not flat."""
    grounds = np.full((groups.max() + 1, 4), 255, np.int32)
    step = math.ceil(labels.size / _SAMPLE_SIZE)
    while math.gcd(step, labels.shape[1]) > 1:  # Every column gets its turn.
        step += 1
    members, sample = groups[labels.reshape(-1)[::step]], samples[::step].astype(np.int16)
    beside = samples.take(np.arange(2, labels.size + 2, step), axis=0, mode="clip")
    is_large = np.bincount(members) >= max(_LEAST_GROUND_SHARE * len(members), LEAST_AREA)
    for group in np.flatnonzero(is_large[1:]) + 1:
        values = sample[members == group]
        level = _middle(values)
        spread = _middle(np.abs(values - level).max(axis=1))
        noise = _middle(np.abs(values - beside[members == group]).max(axis=1))
        # Noise parts neighbours as much as any two pixels; shading and texture do not.
        if spread <= min(0.8 * noise, _MOST_NOISE):
            grounds[group, :3], grounds[group, 3] = level, _LEAST_CONTRAST + 4 * spread
    return grounds


def _middle(values: Array) -> Array:
    return np.partition(values, len(values) // 2, axis=0)[len(values) // 2]


def _is_at_border(places: Array, labels: Labels, groups: Labels) -> Array:
    """Return which flat positions lie beside another group. Hidden pixels are none."""
    height, width = labels.shape
    y, x = np.divmod(places, width)
    own = groups[labels.take(places)]
    at_border = np.zeros(len(places), bool)
    for step, exists in ((-1, x > 0), (1, x < width - 1), (-width, y > 0), (width, y < height - 1)):
        other = groups[labels.take(places + step * exists)]
        at_border |= (other != own) & (other != 0)
    return at_border
