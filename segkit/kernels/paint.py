"""Colouring label maps. Pixels are rows of bytes, so that one version serves every type."""

import numpy as np

from segkit.kernels.jit import kernel
from segkit.support.arrays import Array, Labels, Mask


@kernel
def paint(labels: Labels, colors: Array, out: Array) -> None:
    """Set each (N, B) pixel of `out` to its label's row of `colors`."""
    size = out.shape[1]
    table, flat = colors.reshape(-1), out.reshape(-1)
    if size == 3:
        for i in range(len(labels)):
            row = np.uint64(3) * np.uint32(labels[i])
            first, second, third = table[row], table[row + np.uint64(1)], table[row + np.uint64(2)]
            flat[3 * i], flat[3 * i + 1], flat[3 * i + 2] = first, second, third
    else:
        for i in range(len(labels)):
            label = np.uint32(labels[i])
            for byte in range(size):
                out[i, byte] = colors[label, byte]


@kernel
def paint_where(where: Mask, labels: Labels, colors: Array, out: Array) -> None:
    for i in range(len(labels)):
        if where[i]:
            label = np.uint32(labels[i])
            for byte in range(out.shape[1]):
                out[i, byte] = colors[label, byte]
