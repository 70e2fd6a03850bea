"""Loops over a label map that is kept as `segkit.labels.runs.Runs`."""

import numpy as np

from segkit.kernels.jit import kernel
from segkit.support.arrays import Array, Floats, Labels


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


@kernel
def add_spread(
    starts: Labels, labels: Labels, firsts: Array, rows: Array, means: Floats, out: Floats
) -> None:
    """Update each label's (3, C) squared deviations, least and greatest values.

    `rows` are (H, W, C) pixels, and `firsts` has the first run of each and the end of the last.
    """
    for y in range(len(rows)):
        for run in range(firsts[y], firsts[y + 1]):
            label = labels[run]
            stop = starts[run + 1] if run + 1 < firsts[y + 1] else rows.shape[1]
            for band in range(rows.shape[2] if label else 0):
                squares, least, most = 0.0, out[label, 1, band], out[label, 2, band]
                mean = means[label, band]
                for x in range(starts[run], stop):
                    value = np.float64(rows[y, np.uint32(x), band])
                    squares += (value - mean) ** 2
                    least, most = min(least, value), max(most, value)
                out[label, 0, band] += squares
                out[label, 1, band], out[label, 2, band] = least, most
