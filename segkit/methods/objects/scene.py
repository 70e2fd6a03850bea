"""An image at the working size, split into mean-shift regions and measured for merging."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar, cast

import cv2
import numpy as np

from segkit.filters.search import PaddedImage, Patch, SearchWindow
from segkit.kernels import graph as kernels
from segkit.kernels.simd import WIDTH
from segkit.methods.objects.guide import to_lab
from segkit.methods.objects.leaves import group_modes
from segkit.methods.objects.network import N_BORDER_CUES, Network
from segkit.methods.objects.pyramid import LONGEST_SIDE, WORKING_PIXELS, Level, nearest_valid
from segkit.support.arrays import Floats, Labels, Mask
from segkit.support.parallel import map_items

Result = TypeVar("Result")

_LEAST_AREA_PER_RADIUS, _LARGEST_LEAST_AREA = 10, 30  # At the full working size.
_MOST_ZOOM = 3.0  # Except for the tiniest images, which get a quarter of the working side.
_CHUNK = 1 << 14
# The first limit is always passed, which counts the length; the next three never are.
_CHANCE_LIMITS = np.array([0, 2, 2, 2, *np.geomspace(0.01, 0.7, 12)], np.float32)


class Scene(NamedTuple):
    """Rows of `regions` and `borders` are laid out as in `segkit.kernels.graph`."""

    lab: Floats
    labels: Labels
    regions: Floats
    borders: Floats
    ends: Labels
    """(N, 2): the regions on the two sides of each border."""
    inner_steps: Labels
    """How many pixel edges within each region part two colours."""

    @classmethod
    def of(cls, level: Level, channels: str, window: SearchWindow, network: Network) -> Scene:
        pixels, valid = level.pixels, level.valid
        if valid is not None:  # The edge of a mask must not look like the edge of an object.
            pixels = pixels.reshape(valid.size, -1)[nearest_valid(valid)]
        lab = to_lab(pixels, channels)
        modes, climbs = _climbs(lab, valid, window)
        cues = _together(partial(_Cues.of, lab, network), *climbs)
        least = least_share(window) * lab[0].size
        labels, n_labels = group_modes(modes, cues.chances[..., 0], window.color_radius, least)
        regions = np.zeros((n_labels + 1, kernels.REGION_SIZE), np.float32)
        borders = _together(
            partial(_measure_borders, labels, n_labels, lab, cues.chances),
            partial(kernels.measure_regions, labels, lab, *cues, regions),
        )
        return cls(lab, labels, regions, *borders)

    @property
    def unit(self) -> float:
        """The length of a pixel, were the image of the full working size."""
        return math.sqrt(WORKING_PIXELS / self.labels.size)


def least_share(window: SearchWindow) -> float:
    """Return the smallest region's share of the image. A small window asks for small ones."""
    return min(_LEAST_AREA_PER_RADIUS * window.radius, _LARGEST_LEAST_AREA) / WORKING_PIXELS


class _Cues(NamedTuple):
    """The network's cues for the image times `zoom`, and each pixel's chances of a border."""

    blocks: Floats
    zoom: float
    chances: Floats

    @classmethod
    def of(cls, lab: Floats, network: Network) -> _Cues:
        height, width = lab.shape[1:]
        zoom = _zoom(height, width)
        if zoom > 1:
            size = (math.ceil(width * zoom), math.ceil(height * zoom))
            lab = np.array([cv2.resize(plane, size) for plane in lab])
        blocks = network.cues(lab)
        rows, columns = ((side + 1) // 2 for side in lab.shape[1:])
        logits = [blocks[1 : rows + 1, 1 : columns + 1, cue] for cue in range(N_BORDER_CUES)]
        size = (max(round(2 * columns / zoom), width), max(round(2 * rows / zoom), height))
        chances = cv2.resize(0.5 + 0.5 * np.tanh(np.dstack(logits) / 2), size)
        return cls(blocks, zoom, np.ascontiguousarray(chances[:height, :width]))


def _zoom(height: int, width: int) -> float:
    """Return by how much to enlarge a small image, whose objects the network would overlook."""
    zoom = min(math.sqrt(WORKING_PIXELS / (height * width)), LONGEST_SIDE / max(height, width))
    return 1.0 if zoom < 1.25 else max(min(zoom, _MOST_ZOOM), zoom / 4)


def _together(first: Callable[[], Result], *others: Callable[[], object]) -> Result:
    """Do the jobs side by side, and return the first one's result."""
    return cast(Result, map_items(lambda job: job(), [first, *others])[0])


def _climbs(
    lab: Floats, valid: Mask | None, window: SearchWindow
) -> tuple[Floats, list[Callable[[], None]]]:
    """Return room for modes as `group_modes` takes them, and the jobs that fill it."""
    _, height, width = lab.shape
    padded = PaddedImage(window, *lab.shape)
    padded.put(np.s_[0:height, 0:width], lab, valid)
    modes = np.ones((height, width, 4), np.float32)

    def climb(patch: Patch) -> None:
        for axis, values in enumerate(padded.climb(patch)):
            modes[*patch, axis] = values

    return modes, [partial(climb, patch) for patch in padded.patches(_CHUNK)]


def _measure_borders(
    labels: Labels, n_labels: int, lab: Floats, chances: Floats
) -> tuple[Floats, Labels, Labels]:
    most = 3 * n_labels  # Connected regions form a planar graph.
    borders, ends = np.empty((most, WIDTH), np.float32), np.empty((most, 3), np.int32)
    heads, inner_steps = np.full(n_labels + 1, -1, np.int32), np.zeros(n_labels + 1, np.int32)
    count = kernels.measure_borders(
        labels, lab, chances, _CHANCE_LIMITS, heads, ends, borders, inner_steps
    )
    return borders[:count], ends[:count, :2].copy(), inner_steps
