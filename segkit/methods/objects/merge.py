"""The order in which a scene's regions merge."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from segkit.kernels import merge as kernels
from segkit.kernels.graph import CHANCES, LENGTH
from segkit.kernels.simd import WIDTH
from segkit.labels.pieces import unite
from segkit.methods.objects.graphic import Graphic
from segkit.methods.objects.scene import Scene
from segkit.support.arrays import Floats, Labels
from segkit.support.parallel import map_items

_NOTHING = np.empty((0, 0), np.float32)


class Merges(NamedTuple):
    """Each step's kept and absorbed region, and its height, which rises from step to step."""

    pairs: Labels
    heights: Floats
    n_regions: int
    """With region 0, which never merges."""

    @classmethod
    def by_consensus(cls, scene: Scene, drawing: Graphic, models: Floats) -> Merges:
        """Merge by each model alone, then by the mean height at which they removed each border.

        One wrong merge spoils a greedy tree, but the models seldom make the same one.
        """

        def border_heights(index: int) -> Floats:
            return cls.by_model(scene, models[index]).meeting_heights(scene.ends)

        heights = np.mean(map_items(border_heights, range(len(models))), axis=0)
        borders = scene.borders.copy()
        borders[:, CHANCES] = borders[:, LENGTH] * drawing.raise_borders(heights)
        return cls.by_model(scene._replace(borders=borders), _NOTHING)

    @classmethod
    def by_model(cls, scene: Scene, model: Floats = _NOTHING, seen: Floats = _NOTHING) -> Merges:
        """See `kernels.merge_all`; `seen` serves to fit a model."""
        n_regions, n_borders = len(scene.regions), len(scene.borders)
        graph = kernels.Graph(
            regions=scene.regions.copy(),
            borders=scene.borders.copy(),
            ends=scene.ends.flatten(),
            links=np.empty(2 * n_borders, np.int32),
            heads=np.full(n_regions, -1, np.int32),
            border_with=np.full(n_regions, -1, np.int32),
            priced_areas=np.zeros(n_regions, np.float32),
            traits=np.empty(n_regions * WIDTH, np.float32),
            costs=np.full(2 << n_borders.bit_length(), np.inf, np.float32),
        )
        features = np.zeros(kernels.N_FEATURES, np.float32)
        pairs, costs = np.empty((n_regions, 2), np.int32), np.empty(n_regions)
        unit = np.float32(scene.unit)
        count = kernels.merge_all(graph, unit, model, features, pairs, costs, seen)
        heights = np.maximum.accumulate(costs[:count]) + 1e-9 * np.arange(count)
        return cls(pairs[:count], heights, n_regions)

    def groups_below(self, height: float) -> Labels:
        """Return each region's group after the merges below `height`."""
        return unite(self.pairs[: np.searchsorted(self.heights, height)], self.n_regions)[0]

    def meeting_heights(self, pairs: Labels) -> Floats:
        """Return the height at which the regions of each pair become one; infinity if never."""
        parents, absorbed_at = np.zeros(self.n_regions, np.int32), np.full(self.n_regions, np.inf)
        parents[self.pairs[:, 1]], absorbed_at[self.pairs[:, 1]] = self.pairs[:, 0], self.heights
        heights = np.empty(len(pairs))
        kernels.find_meetings(pairs, parents, absorbed_at, heights)
        return heights
