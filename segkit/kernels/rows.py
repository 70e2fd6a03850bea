"""Loops over a label map that is kept as `segkit.labels.runs.Runs`."""

import numpy as np

from segkit.kernels.jit import kernel
from segkit.support.arrays import Array, Labels


@kernel
def paint_rows(
    starts: Labels, labels: Labels, firsts: Array, left: int, top: int, out: Labels
) -> None:
    """Fill `out` with the window whose corner is at (left, top)."""
    height, width = out.shape
    for row in range(height):
        run, stop = firsts[top + row], firsts[top + row + 1]
        beyond = stop
        while beyond - run > 1:  # Bisects for the run that holds `left`.
            middle = (run + beyond) >> 1
            run, beyond = (middle, beyond) if starts[middle] <= left else (run, middle)
        line, x = out[row], 0
        while x < width:
            end = min(starts[run + 1] - left, width) if run + 1 < stop else width
            label = labels[run]
            for at in range(x, end):
                line[np.uint32(at)] = label
            x, run = end, run + 1
