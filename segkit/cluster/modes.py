"""Mean shift on a summary of the points, for when there are too many to climb from each.

In few dimensions the summary is a grid, and a point follows the mean of its cell. In many, no
grid is much smaller than the data; then a sample climbs, and a point follows its nearest landmark.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from segkit.cluster.density import Climb, Peaks, merge_peaks
from segkit.cluster.field import Field
from segkit.cluster.grid import Cells, binned
from segkit.cluster.landmarks import Landmarks
from segkit.errors import SegkitError
from segkit.support.arrays import Floats, Labels, Planes

SAMPLE_SIZE, _LARGER_SAMPLE_SIZE = 1 << 13, 1 << 17
MAX_CELLS = 1 << 22
_ROOMY_GRID_DIMS = 3
_MAX_CELLS_IN_MANY_DIMS = 1 << 16
# The fewest cells to a bandwidth. A flat window has an edge to resolve.
_CELLS_PER_BANDWIDTH = {"gaussian": 4, "flat": 16}

BinAll = Callable[[float, int], Cells | None]
"""Bins all the points into cells of a size; gives None if that takes more than so many."""
SampleOf = Callable[[int], tuple[Planes, Floats]]
"""Draws a weighted sample of about so many points."""


class Modes(NamedTuple):
    """The modes of a density, and the peaks that merged into them."""

    centers: Floats
    field: Field
    peaks: Peaks
    mode_of_peak: Labels

    @classmethod
    def climbed(
        cls, planes: Planes, weights: Floats, climb: Climb, cell_size: float | None
    ) -> Modes:
        """Climb from each of these points: exactly, unless they are cells of `cell_size`."""
        field = Field(planes, weights, climb, cell_size)
        peaks = field.peaks(planes, weights)
        centers, mode_of_peak = merge_peaks(peaks, climb.bandwidth)
        return cls(centers, field, peaks, mode_of_peak)

    @property
    def of_start(self) -> Labels:
        return self.mode_of_peak[self.peaks.of_start]

    def label(self, planes: Planes, exact: bool) -> Labels:
        """Return the mode that each new point climbs to."""
        ones = np.ones(planes.shape[1])
        if exact or self.field.cell_size is None:
            arrivals = self.field.density.peaks(planes, ones)
            peak_of_point = arrivals.of_start
        else:
            cells = binned(planes, ones, self.field.cell_size)
            arrivals = self.field.peaks(cells.means, cells.weights)
            peak_of_point = arrivals.of_start[cells.of_point]
        known = Landmarks(self.peaks.places.T, self.mode_of_peak)
        return known.label(arrivals.places)[peak_of_point]


def summarized_modes(
    sample: tuple[Planes, Floats], sample_of: SampleOf, bin_all: BinAll, climb: Climb
) -> tuple[Modes, Cells | Landmarks]:
    """Return the modes, and either the cells that climbed to them or landmarks for them."""
    cell_size = choose_cell_size(*sample, climb)
    cells = None
    if len(sample[0]) > _ROOMY_GRID_DIMS:
        cells = bin_all(cell_size, _MAX_CELLS_IN_MANY_DIMS)
        if cells is None:
            modes, landmarks = sampled_modes(*sample, climb)
            if landmarks is None and sample[1].sum() > 4 * _LARGER_SAMPLE_SIZE:
                modes, landmarks = sampled_modes(*sample_of(_LARGER_SAMPLE_SIZE), climb)
            if landmarks is not None:
                return modes, landmarks
    cells = cells or bin_all(cell_size, MAX_CELLS)
    if cells is None:
        raise too_narrow(climb)
    if cell_size < (fine := climb.bandwidth / _CELLS_PER_BANDWIDTH[climb.kernel] / 2):
        # The blended edges of a drawing fill many cells that its sample did not show.
        cell_size = min(fine, choose_cell_size(cells.means, cells.weights, climb))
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
