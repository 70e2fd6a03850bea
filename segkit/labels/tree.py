"""The merge tree: built once, cut anywhere."""

from __future__ import annotations

import warnings
from dataclasses import dataclass

import numpy as np

from segkit.errors import SegkitWarning
from segkit.kernels.runs import span
from segkit.labels.components import numbered
from segkit.labels.pieces import Pieces, add_rows, unite
from segkit.labels.tally import Tally
from segkit.support.arrays import Floats, Labels, Mask


@dataclass(frozen=True, eq=False)
class MergeTree:
    """Connected leaves, and the order in which they join.

    Attributes:
        leaves: The finest regions, at full size.
        pairs: (N, 2) leaves that touch; each pair joins two regions into one.
        n_default: How many of the pairs make the default level.
        channels: The image's channel order.
    """

    leaves: Pieces
    pairs: Labels
    n_default: int
    channels: str

    @classmethod
    def spanning(
        cls,
        pieces: Pieces,
        contacts: Labels,
        heights: Floats,
        is_stray: Mask,
        min_size: int,
        level: float,
        channels: str,
    ) -> MergeTree:
        """Join the pieces along their contacts, lowest first; those below `level` by default.

        Stray pieces, and regions under `min_size`, belong to their first partner at every level.
        """
        order = np.argsort(heights, kind="stable")
        contacts, heights = contacts[order], heights[order]
        is_used, is_too_small = smaller_sides(contacts, pieces.areas, min_size)
        contacts, heights = contacts[is_used], heights[is_used]
        is_fixed = is_too_small[is_used] | smaller_sides(contacts, 1.0 - is_stray, 1)[1]
        groups, n_groups = unite(contacts[is_fixed], len(pieces))
        n_default = int(np.searchsorted(heights[~is_fixed], level))
        pairs = groups[contacts[~is_fixed]]
        return cls(pieces.grouped(groups, n_groups), pairs, n_default, channels)

    def cut(self, n_regions: int | None = None) -> tuple[Labels, Tally]:
        """Return the level with that many regions, or the default one, numbered by falling size."""
        n_merges = self.n_default if n_regions is None else self._merges_for(n_regions)
        groups, n_groups = unite(self.pairs[:n_merges], len(self.leaves))
        numbers, tally = numbered(add_rows(self.leaves.totals, groups, n_groups), self.channels)
        return self.leaves.paint(numbers.take(groups)), tally

    def _merges_for(self, n_regions: int) -> int:
        most = len(self.leaves) - 1
        fewest = most - len(self.pairs)
        if n_regions > most:
            cause = f"the tree has only {most} leaves"
        elif n_regions < fewest:
            cause = f"its valid pixels lie in {fewest} separate parts"
        else:
            return most - n_regions
        warnings.warn(f"cannot cut into {n_regions} regions: {cause}", SegkitWarning, stacklevel=4)
        return 0 if n_regions > most else len(self.pairs)


def smaller_sides(pairs: Labels, sizes: Floats, least: float) -> tuple[Mask, Mask]:
    """Join the pairs in order: which join two groups, and which a group under `least` in size?"""
    smaller = np.empty(len(pairs))
    span(pairs, sizes.copy(), np.arange(len(sizes), dtype=np.int32), smaller)
    return smaller >= 0, smaller < least
