"""Climbing on the cells of a grid, with the shortcuts that suit each kernel."""

import numpy as np

from segkit.cluster.density import Climb, Density, Peaks
from segkit.cluster.grid import binned
from segkit.support.arrays import Array, Floats, Planes


class Field:
    """The density of points, or of cells of `cell_size`.

    A Gaussian is smooth, so far fewer cells give the same field. A flat window stalls on bumps
    that only fine cells show, so coarse cells serve it only while the steps are long.
    """

    def __init__(self, planes: Planes, weights: Floats, climb: Climb, cell_size: float | None):
        self.cell_size = cell_size
        self._rough: Density | None = None
        if cell_size and climb.kernel == "gaussian":
            planes, weights, _ = binned(planes, weights, 3 * cell_size)
        elif cell_size:
            coarse = binned(planes, weights, 4 * cell_size)
            hurried = climb._replace(tol=max(climb.tol, cell_size))
            self._rough = Density(coarse.means, coarse.weights, hurried, exact=False)
        self.density = Density(planes, weights, climb, exact=cell_size is None)

    def peaks(self, starts: Planes, weights: Floats) -> Peaks:
        """Climb from cells of this field's size, or from any points if it has none."""
        if self.cell_size is None:
            return self.density.peaks(starts, weights)
        if self._rough is None:
            return self.density.peaks(starts, weights, join_within=2 * self.cell_size)
        coarse_size = 4 * self.cell_size
        seeds = binned(starts, weights, coarse_size)
        rough = self._rough.peaks(seeds.means, seeds.weights, coarse_size)
        arrived: Array = np.bincount(rough.of_start, seeds.weights)
        stops = binned(rough.places, arrived, coarse_size)
        fine = self.density.peaks(stops.means, stops.weights, coarse_size)
        return fine._replace(of_start=fine.of_start[stops.of_point][rough.of_start][seeds.of_point])
