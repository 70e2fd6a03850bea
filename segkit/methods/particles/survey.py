"""Looking over an image at several scales, to learn how large its objects are."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from segkit.image import Image
from segkit.image.tiles import Window, windows
from segkit.methods.particles.contrast import BLOCK
from segkit.methods.particles.detect import find
from segkit.methods.particles.tone import Tone, working_picture
from segkit.support.arrays import Array, Floats
from segkit.support.parallel import map_items

PERIODS = 16, 32, 64, 128, 256
_PATCH, _PATCHES = 128, 5  # at each scale


class Sightings(NamedTuple):
    """Possible objects at all scales. One object is often seen at two or three."""

    diameters: Floats
    """In the image's pixels."""
    periods: Floats
    quality: Floats
    contrast: Floats
    stands_for: Floats
    """How many such objects the image holds, given how much of it was looked at."""


def look_over(image: Image, tone: Tone) -> Array:
    """Return the rows of `Sightings`, from a few patches of each level of a pyramid."""
    whole = Window.whole(image.pixels.shape)
    levels = {2 * BLOCK: working_picture(image, whole, tone, 2 * BLOCK)}
    for period in PERIODS[2:]:
        if min(whole.shape) >= period:
            levels[period] = _halved(levels[period // 2])
    patches = [(BLOCK, *patch) for patch in _patches(whole.shape, levels[2 * BLOCK])]
    for period, level in levels.items():
        patches += [(period, *patch) for patch in _patches(level.shape[:2], level)]

    def look(patch: tuple[int, Window, float]) -> Array:
        period, window, stands_for = patch
        picture = (
            levels[period][window]
            if period in levels
            else working_picture(image, window, tone, period)
        )
        found = find(picture, tone)
        rows = found.expected * period / BLOCK, period, found.quality, found.contrast, stands_for
        return np.array(np.broadcast_arrays(*rows))[:, found.quality > 0]

    return np.hstack(map_items(look, patches))


def _halved(picture: Array) -> Array:
    return np.atleast_3d(cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))


def _patches(shape: tuple[int, int], picture: Array) -> list[tuple[Window, float]]:
    """Choose patches by how much detail they have; each comes with the number it stands for."""
    if shape[0] * shape[1] <= (_PATCHES + 1) * _PATCH**2:
        return [(Window.whole(shape), 1.0)]
    grid = list(windows(shape, (_PATCH, _PATCH)))
    down, across = (-(-side // _PATCH) for side in shape)
    smooth = cv2.blur(np.nan_to_num(picture), (3, 3))
    detail = np.square(smooth - cv2.blur(smooth, (9, 9)))
    busy = (
        cv2.resize(detail, (across, down), interpolation=cv2.INTER_AREA)
        .reshape(len(grid), -1)
        .sum(axis=1)
    )
    busy = np.maximum(busy - np.quantile(busy, 0.25) / 2, 0).astype(np.float64) ** 0.7 + 1e-12
    shares = busy / busy.sum()
    # Drawn at even steps along the running total, in order of detail, so that all kinds are met.
    order = np.argsort(shares, kind="stable")
    drawn = order[np.searchsorted(np.cumsum(shares[order]), (np.arange(_PATCHES) + 0.5) / _PATCHES)]
    return [
        (grid[i], n / (_PATCHES * shares[i]))
        for i, n in zip(*np.unique(drawn, return_counts=True), strict=True)
    ]
