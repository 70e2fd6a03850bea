"""The order in which regions merge."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from segkit.kernels import merge as kernels
from segkit.kernels.graph import CHANCES, LENGTH
from segkit.kernels.simd import WIDTH
from segkit.labels.pieces import unite
from segkit.methods.objects.flat import corrected
from segkit.methods.objects.graph import RegionGraph
from segkit.support.arrays import Floats, Labels
from segkit.support.parallel import map_items

COSTS_FILE = Path(__file__).with_name("costs.npy")
_NOTHING = np.empty((0, 0), np.float32)


@cache
def cost_models() -> Floats:
    """Return the models for photographs, then those for crowds. The default level is at zero."""
    return np.asarray(np.load(COSTS_FILE))


class Merges(NamedTuple):
    """Each step's kept and absorbed region, and its height, which never falls."""

    pairs: Labels
    heights: Floats
    n_regions: int
    """With region 0, which never merges."""

    @classmethod
    def by_consensus(
        cls, graphs: Sequence[RegionGraph], models: Floats, is_crowd: bool = False
    ) -> Merges:
        """Merge by each model alone, then by the mean height at which they removed each border.

        One wrong merge spoils a greedy tree, but the models seldom make the same one. Each
        composite has a graph of the same regions, and a border counts where it shows best.
        """

        def border_heights(graph: RegionGraph) -> Floats:
            trees = map_items(lambda index: cls.by_model(graph, models[index]), range(len(models)))
            return np.mean([tree.meeting_heights(graph.ends) for tree in trees], axis=0)

        heights = np.max([border_heights(graph) for graph in graphs], axis=0)
        heights = corrected(heights, graphs) if is_crowd else heights
        borders = graphs[0].borders.copy()
        borders[:, CHANCES] = borders[:, LENGTH] * heights
        return cls.by_model(graphs[0]._replace(borders=borders))

    @classmethod
    def by_model(
        cls, graph: RegionGraph, model: Floats = _NOTHING, seen: Floats = _NOTHING
    ) -> Merges:
        """See `kernels.merge_all`; `seen` serves to fit a model."""
        n_regions, n_borders = len(graph.regions), len(graph.borders)
        state = kernels.Graph(
            regions=graph.regions.copy(),
            borders=graph.borders.copy(),
            ends=graph.ends.flatten(),
            links=np.empty(2 * n_borders, np.int32),
            heads=np.full(n_regions, -1, np.int32),
            border_with=np.full(n_regions, -1, np.int32),
            priced_areas=np.zeros(n_regions, np.float32),
            traits=np.empty(n_regions * WIDTH, np.float32),
            costs=np.full(2 << n_borders.bit_length(), np.inf, np.float32),
        )
        features = np.zeros(kernels.N_FEATURES, np.float32)
        pairs, costs = np.empty((n_regions, 2), np.int32), np.empty(n_regions)
        count = kernels.merge_all(
            state, np.float32(graph.zoom), model, features, pairs, costs, seen
        )
        heights = np.maximum.accumulate(costs[:count]) + 1e-9 * np.arange(count)
        return cls(pairs[:count], heights, n_regions)

    @classmethod
    def by_links(cls, links: Labels, heights: Floats, n_regions: int) -> Merges:
        """Join the (N, 2) linked regions, lowest first."""
        order = np.argsort(heights, kind="stable")
        pairs, parents = links[order], np.arange(n_regions, dtype=np.int32)
        kernels.join_roots(pairs, parents, np.ones(n_regions, np.int32))
        is_used = pairs[:, 0] != pairs[:, 1]
        return cls(pairs[is_used], heights[order][is_used], n_regions)

    def groups_below(self, height: float) -> Labels:
        """Return each region's group after the merges below `height`."""
        return unite(self.pairs[: np.searchsorted(self.heights, height)], self.n_regions)[0]

    def meeting_heights(self, pairs: Labels) -> Floats:
        """Return the height at which the regions of each pair become one; infinity if never."""
        never = len(self.pairs) + 1
        parents = np.zeros(self.n_regions, np.int32)
        absorbed_at = np.full(self.n_regions, never, np.int32)
        kept, absorbed = self.pairs.T
        parents[absorbed], absorbed_at[absorbed] = kept, np.arange(1, never)
        steps = np.empty(len(pairs), np.int32)
        kernels.find_meetings(pairs, parents, absorbed_at, never, steps)
        return np.concatenate([[-np.inf], self.heights, [np.inf]])[steps]
