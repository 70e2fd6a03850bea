"""Down from an image to the size at which objects are sought, and back up with their labels."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from segkit.image import Image
from segkit.image.tiles import Window
from segkit.kernels.enlarge import enlarge
from segkit.labels.tally import Tally
from segkit.methods._composites import split
from segkit.support.arrays import Array, Floats, Labels, Mask
from segkit.support.parallel import map_chunks

_CHUNK = 1 << 15


class Level(NamedTuple):
    pixels: Array
    """(H, W, C) rendered composites, zero where hidden."""
    valid: Mask | None
    steps: tuple[float, float] = (1.0, 1.0)
    """The height and width of a pixel, in those of the level before."""

    def cropped(self, window: Window) -> Level:
        """Return a copy of a window."""
        valid = (
            None if self.valid is None or self.valid[window].all() else self.valid[window].copy()
        )
        return Level(self.pixels[window].copy(), valid)

    @property
    def is_hidden(self) -> bool:
        """Whether no pixel counts."""
        return self.valid is not None and not self.valid.any()

    def filled(self, values: Array) -> Array:
        """Continue pixels or labels into the hidden places, so that a mask's edge is no border."""
        if self.valid is None:
            return values
        _, ranks = cv2.distanceTransformWithLabels(
            (~self.valid).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
        )
        return np.asarray(values[self.valid][np.maximum(ranks - 1, 0)])


def reduce(image: Level, factor: float) -> list[Level]:
    """Return the image, then ever smaller ones until its sides are `factor` times shorter."""
    levels = [image]
    height, width = image.pixels.shape[:2]
    goal = (max(round(height / factor), 1), max(round(width / factor), 1))
    while levels[-1].pixels[..., 0].size > 1.1 * goal[0] * goal[1]:
        levels.append(_smaller(levels[-1], goal))
    return levels


def restore(labels: Labels, levels: list[Level]) -> Labels:
    """Return full-size labels, given those of the last level."""
    if len(levels) == 1:
        return labels if levels[0].valid is None else labels * levels[0].valid
    last = levels[-1]
    shown = labels if last.valid is None else labels * last.valid
    colors = Tally.of(Image(last.pixels, "bands"), shown, int(labels.max())).means.astype(
        np.float32
    )
    labels = last.filled(labels)
    for coarse, fine in pairwise(reversed(levels)):
        labels = _enlarged(labels, colors, coarse.steps, fine.pixels)
    return labels if levels[0].valid is None else labels * levels[0].valid


def _smaller(level: Level, goal: tuple[int, int]) -> Level:
    height, width = level.pixels.shape[:2]
    if level.valid is None and height >= 2 * goal[0] and width >= 2 * goal[1]:
        # OpenCV halves far faster than it reduces by any other factor.
        half = cv2.resize(level.pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return Level(np.atleast_3d(half), None, (2.0, 2.0))
    size = (max((width + 1) // 2, goal[1]), max((height + 1) // 2, goal[0]))
    steps = (height / size[1], width / size[0])

    def shrunk(values: Array) -> Array:
        # OpenCV averages over areas in at most four channels.
        parts = split(np.atleast_3d(values))
        return np.dstack([cv2.resize(part, size, interpolation=cv2.INTER_AREA) for part in parts])

    if level.valid is None:
        return Level(shrunk(level.pixels), None, steps)
    # Sixteen bits keep the mean of a few valid pixels among many hidden ones.
    sums, cover = (shrunk(values * np.uint16(256)) for values in (level.pixels, level.valid))
    means = np.rint(sums / np.maximum(cover, 1, dtype=np.float32)).clip(0, 255).astype(np.uint8)
    return Level(means, cover[..., 0] > 0, steps)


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
