"""A few labelled points that stand for a clustering of any shape."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from segkit.cluster.nearest import nearest
from segkit.kernels.tally import renumber
from segkit.support.arrays import Floats, Labels, Planes


class Landmarks(NamedTuple):
    """Points with known labels. Any other point takes the label of the nearest."""

    points: Floats
    labels: Labels

    @classmethod
    def condensed(cls, planes: Planes, labels: Labels) -> Landmarks:
        """Keep only the points needed to label them all rightly (Hart, 1968)."""
        kept = np.unique(labels, return_index=True)[1]
        owners, distances = nearest(planes, planes.T[kept])
        guesses = labels[kept][owners]
        while len(wrong := np.flatnonzero((guesses != labels) & (distances > 0))):
            added = wrong[:: max(1, 4 * len(wrong) // (len(kept) + 4))]
            owners, to_added = nearest(planes, planes.T[added])
            guesses = np.where(to_added < distances, labels[added][owners], guesses)
            distances = np.minimum(distances, to_added)
            kept = np.concatenate([kept, added])
        return cls(planes.T[kept], labels[kept])

    def label(self, planes: Planes) -> Labels:
        owners, _ = nearest(planes, self.points)
        renumber(owners, self.labels)
        return owners
