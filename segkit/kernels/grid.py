"""A sparse grid, kept as a hash table of the cells that hold points."""

import numpy as np

from segkit.kernels.jit import kernel
from segkit.support.arrays import Array, Floats, Labels, Planes


@kernel
def cell_keys(planes: Planes, cells_per_unit: float, keys: Array) -> None:
    """Write a 64-bit hash of each point's cell. It is wide enough to stand for the cell."""
    for i in range(len(keys)):
        keys[i] = 0
    for dim in range(len(planes)):
        plane = planes[dim]
        for i in range(len(keys)):
            # Cells are centred on zero, where greys lie. The float's bits cannot overflow.
            bits = np.float64(np.floor(plane[i] * cells_per_unit + 0.5)).view(np.uint64)
            mixed = (keys[i] + (bits ^ (bits >> np.uint64(32)))) * np.uint64(0x9E3779B97F4A7C15)
            keys[i] = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)


@kernel
def find_cells(keys: Array, table: Labels, known: Array, n_known: int, cells: Labels) -> int:
    """Write each key's cell, adding new keys to `known`, and return how many are known.

    `table` has a length that is a power of two, and holds a cell plus one, or 0 where it is free.
    """
    wrap = np.uint64(len(table) - 1)
    for i in range(len(keys)):
        key = keys[i]
        slot = (key >> np.uint64(32)) & wrap
        while table[slot] and known[np.uint32(table[slot] - 1)] != key:
            slot = (slot + np.uint64(1)) & wrap
        if not table[slot]:
            known[n_known] = key
            n_known += 1
            table[slot] = n_known
        cells[i] = table[slot] - 1
    return n_known


@kernel
def add_to_cells(planes: Planes, weights: Floats, cells: Labels, totals: Floats) -> None:
    """Add each point to its cell's row of weighted sums, and its weight to the last column."""
    n_dims = len(planes)
    if n_dims == 3:  # Colour, spelled out because the inner loop costs more than its body.
        xs, ys, zs = planes[0], planes[1], planes[2]
        for i in range(len(cells)):
            cell, weight, x, y, z = np.uint32(cells[i]), weights[i], xs[i], ys[i], zs[i]
            totals[cell, 0] += weight * x
            totals[cell, 1] += weight * y
            totals[cell, 2] += weight * z
            totals[cell, 3] += weight
        return
    for i in range(len(cells)):
        cell, weight = np.uint32(cells[i]), weights[i]
        for dim in range(n_dims):
            totals[cell, dim] += weight * planes[dim, i]
        totals[cell, n_dims] += weight
