"""A picture at the working size, split into mean-shift regions and measured for merging."""

from __future__ import annotations

import math
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from segkit.arrays import Array, Floats, Labels
from segkit.kernels import graph as kernels
from segkit.kernels.lanes import WIDTH
from segkit.parallel import map_items
from segkit.regions.guide import to_lab
from segkit.regions.leaves import group_modes
from segkit.regions.modes import Window, blank_planes
from segkit.regions.network import N_BORDER_CUES, Network
from segkit.regions.pyramid import WORKING_PIXELS, Level, nearest_valid

LEAST_AREA = 30
"""The smallest region at the full working size; it shrinks with the picture."""
_LEAST_CUE_PIXELS = 96 * 96
_CHUNK = 1 << 13
# The first limit is always passed, which counts the length; the next three never are.
_CHANCE_LIMITS = np.float32([0, 2, 2, 2, *np.geomspace(0.01, 0.7, 12)])


class Scene(NamedTuple):
    """Rows of `regions` and `borders` are laid out as in `segkit.kernels.graph`."""

    labels: Labels
    regions: Floats
    borders: Floats
    ends: Labels
    """(N, 2): the regions on the two sides of each border."""

    @property
    def unit(self) -> float:
        """The length of a pixel, were the picture of the full working size."""
        return math.sqrt(WORKING_PIXELS / self.labels.size)

    @classmethod
    def of(cls, level: Level, channels: str, window: Window, network: Network) -> Scene:
        pixels, valid = level.pixels, level.valid
        if valid is not None:  # The edge of a mask must not look like the edge of an object.
            pixels = pixels.reshape(valid.size, -1)[nearest_valid(valid)]
        lab = to_lab(pixels, channels)
        height, width = lab.shape[1:]
        zoom = math.ceil(math.sqrt(_LEAST_CUE_PIXELS / (height * width)))
        planes = blank_planes(3, height, width)
        planes[:] = lab
        if valid is not None:
            planes[0][~valid] = np.nan
        modes = np.ones((height * width, 4), np.float32)

        def climb(start: int) -> None:
            stop = min(start + _CHUNK, len(modes))
            modes[start:stop, :3] = window.climb(planes, start, stop)

        climbs = [partial(climb, start) for start in range(0, len(modes), _CHUNK)]
        jobs = [partial(_cues, network, lab, zoom), *climbs]
        cues, chances = map_items(lambda job: job(), jobs)[0]
        least_area = LEAST_AREA * height * width / WORKING_PIXELS
        modes = modes.reshape(height, width, 4)
        labels, n_labels = group_modes(modes, chances[..., 0], window.color_radius, least_area)
        regions = np.zeros((n_labels + 1, kernels.REGION_SIZE), np.float32)
        measures = [
            partial(_measure_borders, labels, n_labels, lab, chances),
            partial(kernels.measure_regions, labels, lab, cues, float(zoom), chances, regions),
        ]
        return cls(labels, regions, *map_items(lambda job: job(), measures)[0])


def _cues(network: Network, lab: Floats, zoom: int) -> tuple[Floats, Floats]:
    """Return the network's cues, and from them each pixel's two chances of being on a border."""
    height, width = lab.shape[1:]
    cues = network.cues(lab.repeat(zoom, 1).repeat(zoom, 2) if zoom > 1 else lab)
    rows, columns = (height * zoom + 1) // 2, (width * zoom + 1) // 2
    logits = np.ascontiguousarray(cues[1 : rows + 1, 1 : columns + 1, :N_BORDER_CUES])
    size = (math.ceil(2 * columns / zoom), math.ceil(2 * rows / zoom))
    chances: Array = cv2.resize(0.5 + 0.5 * np.tanh(logits / 2), size)
    return cues, np.ascontiguousarray(chances[:height, :width])


def _measure_borders(
    labels: Labels, n_labels: int, lab: Floats, chances: Floats
) -> tuple[Floats, Labels]:
    most = 3 * n_labels  # Connected regions form a planar graph.
    borders, ends = np.empty((most, WIDTH), np.float32), np.empty((most, 3), np.int32)
    heads = np.full(n_labels + 1, -1, np.int32)
    count = kernels.measure_borders(labels, lab, chances, _CHANCE_LIMITS, heads, ends, borders)
    return borders[:count], ends[:count, :2].copy()
