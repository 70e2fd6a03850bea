"""Down from an image to the size at which objects are sought, and back up with their labels."""

from __future__ import annotations

import math
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from segkit.kernels.enlarge import enlarge
from segkit.support.arrays import Array, Floats, Labels, Mask
from segkit.support.parallel import map_chunks

WORKING_PIXELS = 481 * 321
"""The size of the images that the model was fitted on."""
LONGEST_SIDE = 4096
"""The network widens a thin strip, so that its cost goes by the strip's length alone."""
_CHUNK = 1 << 15


class Level(NamedTuple):
    pixels: Array
    """(H, W, 1 or 3) uint8, zero where hidden."""
    valid: Mask | None
    steps: tuple[float, float] = (1.0, 1.0)
    """The height and width of a pixel, in those of the level before."""


def reduce(pixels: Array, valid: Mask | None) -> list[Level]:
    """Return the image, then ever smaller ones down to the working size."""
    levels = [Level(pixels, valid)]
    height, width = pixels.shape[:2]
    factor = max(math.sqrt(height * width / WORKING_PIXELS), max(height, width) / LONGEST_SIDE)
    goal = (max(round(height / factor), 1), max(round(width / factor), 1))
    while levels[-1].pixels[..., 0].size > 1.1 * goal[0] * goal[1]:
        levels.append(_smaller(levels[-1], goal))
    return levels


def restore(labels: Labels, colors: Floats, levels: list[Level]) -> Labels:
    """Return full-size labels, given those of the last level and each one's three mean values."""
    for coarse, fine in pairwise(reversed(levels)):
        labels = _enlarged(labels, colors, coarse.steps, fine.pixels)
    return labels if levels[0].valid is None else labels * levels[0].valid


def nearest_valid(valid: Mask) -> Array:
    """Return for each pixel the flat position of the closest valid one."""
    _, ranks = cv2.distanceTransformWithLabels(
        (~valid).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return np.flatnonzero(valid)[np.maximum(ranks - 1, 0)]


def _smaller(level: Level, goal: tuple[int, int]) -> Level:
    height, width = level.pixels.shape[:2]
    if level.valid is None and height >= 2 * goal[0] and width >= 2 * goal[1]:
        # OpenCV halves far faster than it reduces by any other factor.
        half = cv2.resize(level.pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return Level(np.atleast_3d(half), None, (2.0, 2.0))
    size = (max((width + 1) // 2, goal[1]), max((height + 1) // 2, goal[0]))
    steps = (height / size[1], width / size[0])

    def shrunk(values: Array) -> Array:
        return np.atleast_3d(cv2.resize(values, size, interpolation=cv2.INTER_AREA))

    if level.valid is None:
        return Level(shrunk(level.pixels), None, steps)
    # Sixteen bits keep the mean of a few valid pixels among many hidden ones.
    sums, cover = (shrunk(values * np.uint16(256)) for values in (level.pixels, level.valid))
    means = cv2.divide(sums, cv2.merge([cover] * sums.shape[2]), dtype=cv2.CV_8U)
    return Level(means.reshape(sums.shape), cover[..., 0] > 0, steps)


def _enlarged(labels: Labels, colors: Floats, steps: tuple[float, float], pixels: Array) -> Labels:
    framed: Array = cv2.copyMakeBorder(labels, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    _, rows, row_votes = _cells(len(labels), steps[0], pixels.shape[0])
    cells, columns, column_votes = _cells(labels.shape[1], steps[1], pixels.shape[1])
    out = np.empty(pixels.shape[:2], np.int32)
    pixels = pixels.view()
    pixels.flags.writeable = False  # Numba compiles read-only and writable arrays apart.

    def fill(top: int, bottom: int) -> None:
        layout = (rows[top : bottom + 1], columns, cells, row_votes, column_votes)
        is_mixed = np.empty(labels.shape[1], np.int32)
        enlarge(framed[top : bottom + 2], colors, pixels, *layout, is_mixed, out)

    map_chunks(fill, len(labels), max(_CHUNK // labels.shape[1], 1))
    return out


def _cells(n_cells: int, step: float, n_pixels: int) -> tuple[Labels, Labels, Floats]:
    """Along one axis: each pixel's cell, each cell's first pixel, and each pixel's three votes."""
    centers = (np.arange(n_pixels) + 0.5) / step
    cells = np.minimum(centers.astype(np.int32), n_cells - 1)
    firsts = np.searchsorted(cells, np.arange(n_cells + 1)).astype(np.int32)
    within = (centers - cells).clip(0, 1).astype(np.float32)
    before, after = (1 - within) ** 2 / 2, within**2 / 2  # A quadratic B-spline.
    return cells, firsts, np.column_stack([before, 1 - before - after, after])
