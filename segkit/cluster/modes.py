"""Mean shift on a summary of the points, for when there are too many to climb from each.

In few dimensions the summary is a grid, and a point follows the mean of its cell. In many, no
grid is much smaller than the data; then a sample climbs, and a point follows its nearest landmark.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from segkit.arrays import Floats, Labels, Planes
from segkit.cluster.density import Climb, Density, Peaks, merge_peaks
from segkit.cluster.grid import Cells, binned
from segkit.cluster.nearest import nearest
from segkit.errors import SegkitError

SAMPLE_SIZE = 8192
MAX_CELLS = 1 << 22
_ROOMY_GRID_DIMS = 3
_MAX_CELLS_IN_MANY_DIMS = 1 << 16
# The fewest cells to a bandwidth. A flat window has an edge to resolve, and is twice as wide.
_CELLS_PER_BANDWIDTH = {"gaussian": 4, "flat": 8}
M = dict(join=1.0, src=2, srcflat=1)

BinAll = Callable[[float, int], Cells | None]
"""Bins all the points into cells of a size; gives None if that takes more than so many."""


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
        return self.labels[nearest(planes, self.points)[0]]


class Modes(NamedTuple):
    """The modes of a density, and the peaks that merged into them."""

    centers: Floats
    density: Density
    peaks: Peaks
    mode_of_peak: Labels
    cell_size: float | None

    @classmethod
    def climbed(
        cls, planes: Planes, weights: Floats, climb: Climb, cell_size: float | None
    ) -> Modes:
        """Climb from each of these points: exactly, unless they are cells of `cell_size`."""
        sources = planes, weights
        if cell_size and climb.kernel == "gaussian":
            sources = binned(planes, weights, M["src"] * cell_size)[:2]
        density = Density(*sources, climb, exact=cell_size is None)
        peaks = density.peaks(planes, weights, cell_size and cell_size * M["join"])
        centers, mode_of_peak = merge_peaks(peaks, climb.bandwidth)
        return cls(centers, density, peaks, mode_of_peak, cell_size)

    @property
    def of_start(self) -> Labels:
        return self.mode_of_peak[self.peaks.of_start]

    def label(self, planes: Planes, join: bool) -> Labels:
        """Return the mode that each new point climbs to. With `join`, neighbours climb as one."""
        weights, of_point = np.ones(planes.shape[1]), np.arange(planes.shape[1], dtype=np.int32)
        cell_size = self.cell_size if join else None
        if cell_size:
            planes, weights, of_point = binned(planes, weights, cell_size)
        arrivals = self.density.peaks(planes, weights, cell_size and cell_size * M["join"])
        modes = Landmarks(self.peaks.places.T, self.mode_of_peak).label(arrivals.places)
        return modes[arrivals.of_start][of_point]


def summarized_modes(
    sample: Planes, weights: Floats, bin_all: BinAll, climb: Climb
) -> tuple[Modes, Cells | Landmarks]:
    """Return the modes, and either the cells that climbed to them or landmarks for them."""
    cell_size = choose_cell_size(sample, weights, climb)
    cells = None
    if len(sample) > _ROOMY_GRID_DIMS:
        cells = bin_all(cell_size, _MAX_CELLS_IN_MANY_DIMS)
        if cells is None:
            modes, landmarks = sampled_modes(sample, weights, climb)
            if landmarks is not None:
                return modes, landmarks
    cells = cells or bin_all(cell_size, MAX_CELLS)
    if cells is None:
        raise too_narrow(climb)
    return Modes.climbed(cells.means, cells.weights, climb, cell_size), cells


def sampled_modes(sample: Planes, weights: Floats, climb: Climb) -> tuple[Modes, Landmarks | None]:
    """Return a sample's modes, with landmarks unless it is too thin to stand for the rest."""
    cell_size = choose_cell_size(sample, weights, climb)
    cells = binned(sample, weights, cell_size)
    modes = Modes.climbed(cells.means, cells.weights, climb, cell_size)
    labels = modes.of_start[cells.of_point]
    alone = np.bincount(labels)[labels] == 1
    if weights[alone & (weights > 1)].sum() > 0.1 * weights.sum():
        return modes, None
    return modes, Landmarks.condensed(sample, labels)


def too_narrow(climb: Climb) -> SegkitError:
    return SegkitError(
        f"a bandwidth of {climb.bandwidth:.3g} leaves nearly every value a cluster of its own; "
        "raise it, or leave it to the estimate"
    )


def choose_cell_size(sample: Planes, weights: Floats, climb: Climb) -> float:
    """Return the usual size, or a finer one where the points fill few cells, as greys do."""
    size = climb.bandwidth / _CELLS_PER_BANDWIDTH[climb.kernel]
    for _ in range(4):
        if len(binned(sample, weights, size / 2).weights) > 1500:
            break
        size /= 2
    return size
