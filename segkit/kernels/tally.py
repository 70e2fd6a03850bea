"""Sums over label maps."""

import numpy as np

from segkit.kernels.jit import Count, kernel
from segkit.support.arrays import Array, Labels

_BITS, _PACKED_RUN = 18, 4080


@kernel
def add_by_label(labels: Labels, samples: Array, unrolled: Count, totals: Array) -> None:
    """Add each (N, C) sample to its label's sums in `totals`, and 1 to the count after them.

    `totals` is (copies, labels, C + 1). Neighbours mostly share a label, so they take turns among
    the copies, a power of two of them, rather than each wait for the last one's sum.
    """
    n_channels, last_copy = len(unrolled) or samples.shape[1], len(totals) - 1
    flat, sums = samples.reshape(-1), totals.reshape(-1)
    copy_size = totals.shape[1] * totals.shape[2]
    for i in range(len(labels)):
        row = np.uint64((i & last_copy) * copy_size + (n_channels + 1) * labels[i])
        for channel in range(n_channels):
            sums[row + np.uint64(channel)] += flat[np.uint64(n_channels * i + channel)]
        sums[row + np.uint64(n_channels)] += 1


@kernel
def add_bytes_by_label(labels: Labels, samples: Array, totals: Array) -> None:
    """Do the same for (N, 3) bytes, with a pixel's four sums packed into one addition.

    `totals` is (labels, 4). Each of four copies takes under 1,024 pixels before it is unpacked.
    """
    flat, sums = samples.reshape(-1), np.zeros(4 * len(totals), np.uint64)
    packed, places = np.empty(_PACKED_RUN, np.uint64), np.empty(_PACKED_RUN, np.uint32)
    for start in range(0, len(labels), _PACKED_RUN):
        run, values = labels[start : start + _PACKED_RUN], flat[3 * start :]
        for i in range(len(run)):
            word = np.uint64(1)
            for channel in range(2, -1, -1):
                word = word << np.uint64(_BITS) | np.uint64(values[3 * i + channel])
            packed[i], places[i] = word, 4 * run[i] + (i & 3)
        for i in range(len(run)):
            sums[places[i]] += packed[i]
        for place in range(len(sums)):
            for column in range(4):
                field = sums[place] >> np.uint64(_BITS * column)
                totals[place >> 2, column] += field & np.uint64((1 << _BITS) - 1)
            sums[place] = 0


@kernel
def renumber(labels: Labels, new_label: Labels) -> None:
    for i in range(len(labels)):
        labels[i] = new_label[np.uint32(labels[i])]
