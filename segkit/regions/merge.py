"""The order in which a scene's regions merge."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from segkit.arrays import Floats, Labels
from segkit.kernels import merge as kernels
from segkit.regions.pieces import unite
from segkit.regions.scene import Scene
from segkit.regions.weights import Cost


class Merges(NamedTuple):
    """Each step's kept and absorbed region, and its height, which rises from step to step."""

    pairs: Labels
    heights: Floats
    n_regions: int
    """With region 0, which never merges."""

    @classmethod
    def of(cls, scene: Scene, cost: Cost, seen: Floats | None = None) -> Merges:
        """`seen` collects the pairs that were priced, for fitting; see `kernels.merge_all`."""
        n_regions, n_borders = len(scene.regions), len(scene.borders)
        work = (
            np.full(n_regions, -1, np.int32),
            np.empty(2 * n_borders, np.int32),
            np.full(n_regions, -1, np.int32),
            np.zeros(n_regions, np.float32),
            np.empty((n_regions, kernels.N_TRAITS), np.float32),
            np.empty(kernels.N_FEATURES, np.float32),
            np.full(2 << n_borders.bit_length(), np.inf, np.float32),
        )
        pairs, costs = np.empty((n_regions, 2), np.int32), np.empty(n_regions)
        count = kernels.merge_all(
            scene.regions.copy(),
            scene.borders.copy(),
            scene.ends.flatten(),
            np.float32(scene.unit),
            cost.hidden,
            cost.output,
            np.float32(cost.size_weight),
            work,
            pairs,
            costs,
            np.empty((0, 0), np.float32) if seen is None else seen,
        )
        heights = np.maximum.accumulate(costs[:count]) + 1e-9 * np.arange(count)
        return cls(pairs[:count], heights, n_regions)

    def groups_below(self, height: float) -> Labels:
        """Return each region's group after the merges below `height`."""
        return unite(self.pairs[: np.searchsorted(self.heights, height)], self.n_regions)[0]

    def meeting_heights(self, pairs: Labels) -> Floats:
        """Return the height at which the regions of each pair become one; infinity if never."""
        parents, leaves_at = np.arange(self.n_regions), np.full(self.n_regions, np.inf)
        parents[self.pairs[:, 1]], leaves_at[self.pairs[:, 1]] = self.pairs[:, 0], self.heights
        first, second = pairs.T.copy()
        heights = np.full(len(pairs), -np.inf)
        # The larger region is always the one kept, so paths to the root are short.
        while len(apart := np.flatnonzero((first != second) & (heights < np.inf))):
            one, other = first[apart], second[apart]
            is_sooner = leaves_at[one] < leaves_at[other]
            sooner, later = np.where(is_sooner, one, other), np.where(is_sooner, other, one)
            heights[apart], first[apart], second[apart] = leaves_at[sooner], parents[sooner], later
        return heights
