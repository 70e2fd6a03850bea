"""Sums over label maps."""

import numpy as np

from segkit.arrays import Array, Floats, Labels
from segkit.kernels.jit import kernel


@kernel
def add_by_label(labels: Labels, samples: Array, totals: Floats) -> None:
    """Add each (N, C) sample to its label's row of `totals`, and 1 to that row's last column."""
    n_channels = samples.shape[1]
    flat = samples.reshape(-1)
    if n_channels == 3:
        sums = totals.reshape(-1)
        for i in range(len(labels)):
            row = np.uint64(4) * np.uint32(labels[i])
            first, second, third = flat[3 * i], flat[3 * i + 1], flat[3 * i + 2]
            sums[row] += first
            sums[row + np.uint64(1)] += second
            sums[row + np.uint64(2)] += third
            sums[row + np.uint64(3)] += 1
    else:
        for i in range(len(labels)):
            label = np.uint32(labels[i])
            for channel in range(n_channels):
                totals[label, channel] += samples[i, channel]
            totals[label, n_channels] += 1


@kernel
def renumber(labels: Labels, new_label: Labels) -> None:
    for i in range(len(labels)):
        labels[i] = new_label[np.uint32(labels[i])]
