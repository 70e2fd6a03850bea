"""Sums over label maps."""

import numpy as np

from segkit.arrays import Array, Labels
from segkit.kernels.jit import Count, kernel


@kernel
def add_by_label(labels: Labels, samples: Array, unrolled: Count, totals: Array) -> None:
    """Add each (N, C) sample to its label's sums in `totals`, and 1 to the count after them.

    `totals` is (lanes, labels, C + 1). Neighbours mostly share a label, so they take turns among
    the lanes, a power of two of them, rather than each wait for the last one's sum.
    """
    n_channels, last_lane = len(unrolled) or samples.shape[1], len(totals) - 1
    flat, sums = samples.reshape(-1), totals.reshape(-1)
    lane_size = totals.shape[1] * totals.shape[2]
    for i in range(len(labels)):
        row = np.uint64((i & last_lane) * lane_size + (n_channels + 1) * labels[i])
        for channel in range(n_channels):
            sums[row + np.uint64(channel)] += flat[np.uint64(n_channels * i + channel)]
        sums[row + np.uint64(n_channels)] += 1


@kernel
def renumber(labels: Labels, new_label: Labels) -> None:
    for i in range(len(labels)):
        labels[i] = new_label[np.uint32(labels[i])]
