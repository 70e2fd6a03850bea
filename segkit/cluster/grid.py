"""Points gathered into the cells of a grid, each cell keeping its points' true mean."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from segkit.kernels import grid as kernels
from segkit.support.arrays import Array, Floats, Labels, Planes


class Cells(NamedTuple):
    means: Planes
    weights: Floats
    of_point: Labels
    """The cell of each point."""


class Grid:
    """Cells are numbered as they are first met, and only those take memory."""

    def __init__(self, n_dims: int, cell_size: float) -> None:
        self.cell_size = cell_size
        self.n_cells = 0
        self._keys = np.empty(0, np.uint64)
        self._totals = np.empty((0, n_dims + 1))
        self._table = np.empty(0, np.int32)

    @property
    def weights(self) -> Floats:
        return self._totals[: self.n_cells, -1].copy()

    @property
    def means(self) -> Planes:
        totals = self._totals[: self.n_cells].T
        return np.divide(totals[:-1], totals[-1], order="C")

    def add(self, planes: Planes, weights: Floats) -> Labels:
        """Add points, and return the cell of each."""
        keys = np.empty(planes.shape[1], np.uint64)
        kernels.cell_keys(planes, 1 / self.cell_size, keys)
        cells = self._find(keys)
        kernels.add_to_cells(planes, weights, cells, self._totals)
        return cells

    def absorb(self, other: Grid) -> Labels:
        """Add another grid's points, and return the cell here of each cell there."""
        cells = self._find(other._keys[: other.n_cells])
        self._totals[cells] += other._totals[: other.n_cells]
        return cells

    def _find(self, keys: Array) -> Labels:
        self._reserve(self.n_cells + len(keys))
        cells = np.empty(len(keys), np.int32)
        self.n_cells = kernels.find_cells(keys, self._table, self._keys, self.n_cells, cells)
        return cells

    def _reserve(self, n_cells: int) -> None:
        if n_cells <= len(self._keys):
            return
        room = 1 << n_cells.bit_length()
        keys, totals = self._keys[: self.n_cells], self._totals[: self.n_cells]
        self._keys, self._table = np.empty(room, np.uint64), np.zeros(2 * room, np.int32)
        self._totals = np.zeros((room, totals.shape[1]))
        self._totals[: self.n_cells] = totals
        kernels.find_cells(keys, self._table, self._keys, 0, np.empty(len(keys), np.int32))


def binned(planes: Planes, weights: Floats, cell_size: float) -> Cells:
    grid = Grid(len(planes), cell_size)
    of_point = grid.add(planes, weights)
    return Cells(grid.means, grid.weights, of_point)
