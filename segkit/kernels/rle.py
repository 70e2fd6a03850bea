"""COCO's run-length code, for all labels at once."""

import numpy as np

from segkit.kernels.jit import inline, kernel
from segkit.support.arrays import Array, Labels


@kernel
def column_runs(labels: Labels, cursors: Array, starts: Array, run_labels: Labels) -> None:
    """List the runs down each column x from `cursors[x]` on, by their position in column order."""
    height, width = labels.shape
    for y in range(height):
        row, above = labels[y], labels[max(y - 1, 0)]
        for x in range(width):
            if row[x] != above[x] or y == 0:
                starts[cursors[x]], run_labels[cursors[x]] = x * height + y, row[x]
                cursors[x] += 1


@inline
def _append(count: int, label: int | np.int64, states: Array, text: Array) -> None:
    """Write a count in groups of 5 bits; from the fourth on, less the count before last."""
    value = count - states[label, 3] if states[label, 2] > 2 else count
    states[label, 2] += 1
    states[label, 3], states[label, 4] = states[label, 4], count
    goes_on = True
    while goes_on:
        bits = value & 31
        value >>= 5
        goes_on = value != (-1 if bits & 16 else 0)
        if len(text):
            text[states[label, 0]] = 48 + bits + (32 if goes_on else 0)
        states[label, 0] += 1


@kernel
def encode(starts: Array, run_labels: Labels, states: Array, text: Array) -> None:
    """Write each label's code, or with an empty `text` only count its bytes.

    `starts` ends with the number of pixels. A label's row of `states` holds its offset in `text`,
    the end of its last run, how many counts it has, and the last two of them.
    """
    start = np.int64(0)
    for run in range(len(run_labels)):
        label = np.int64(run_labels[run])
        if run + 1 < len(run_labels) and run_labels[run + 1] == label:
            continue  # It goes on at the top of the next column.
        end = starts[run + 1]
        _append(start - states[label, 1], label, states, text)
        _append(end - start, label, states, text)
        states[label, 1] = start = end
    for other in range(len(states)):
        if 0 < states[other, 1] < start:
            _append(start - states[other, 1], other, states, text)
