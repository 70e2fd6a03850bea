"""The regions of a tile and the borders between them, measured for merging."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from segkit.kernels import graph as kernels
from segkit.kernels.simd import WIDTH
from segkit.methods.objects.cues import Cues
from segkit.support.arrays import Floats, Labels

# The first limit is always passed, which counts the length; the next three never are.
_CHANCE_LIMITS = np.array([0, 2, 2, 2, *np.geomspace(0.01, 0.7, 12)], np.float32)


class RegionGraph(NamedTuple):
    """A region adjacency graph, with rows laid out as in `segkit.kernels.graph`."""

    regions: Floats
    borders: Floats
    ends: Labels
    """(N, 2): the regions on the two sides of each border."""
    inner_steps: Labels
    """How many pixel edges within each region part two colours."""
    zoom: float
    """The length of a pixel, in those that the network saw."""

    @classmethod
    def of(cls, labels: Labels, n_labels: int, lab: Floats, cues: Cues) -> RegionGraph:
        """Measure connected regions in one composite, given as (3, H, W) Lab."""
        regions = np.zeros((n_labels + 1, kernels.REGION_SIZE), np.float32)
        kernels.measure_regions(labels, lab, cues.cells, cues.zoom, cues.chances, regions)
        most = 3 * n_labels  # Connected regions form a planar graph.
        borders, ends = np.empty((most, WIDTH), np.float32), np.empty((most, 3), np.int32)
        heads, inner_steps = np.full(n_labels + 1, -1, np.int32), np.zeros(n_labels + 1, np.int32)
        count = kernels.measure_borders(
            labels, lab, cues.chances, _CHANCE_LIMITS, heads, ends, borders, inner_steps
        )
        return cls(regions, borders[:count], ends[:count, :2].copy(), inner_steps, cues.zoom)
