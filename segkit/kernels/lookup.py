"""A table of the labels of all pixel values, filled in as values are met."""

import numpy as np

from segkit.kernels.jit import kernel
from segkit.support.arrays import Array, Labels


@kernel
def look_up(samples: Array, reverse: bool, table: Array, codes: Array, labels: Labels) -> int:
    """Write each grey's or 8-bit colour's code, and its label. Return how many labels are 0."""
    flat = samples.reshape(-1)
    first_shift, last_shift = (0, 16) if reverse else (16, 0)
    if samples.shape[1] == 1:
        for i in range(len(codes)):
            codes[i] = flat[i]
    else:
        for i in range(len(codes)):
            first, last = np.uint32(flat[3 * i]), np.uint32(flat[3 * i + 2])
            middle = np.uint32(flat[3 * i + 1]) << np.uint32(8)
            codes[i] = first << np.uint32(first_shift) | middle | last << np.uint32(last_shift)
    for i in range(len(codes)):
        labels[i] = table[codes[i]]
    n_missing = 0
    for i in range(len(codes)):
        n_missing += labels[i] == 0
    return n_missing
