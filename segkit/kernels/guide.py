"""Loops that make and read the 8-bit guide image."""

import numpy as np

from segkit.kernels.jit import kernel
from segkit.support.arrays import Array, Floats, Labels


@kernel
def to_bytes(samples: Array, origin: Floats, matrix: Floats, shift: Floats, out: Array) -> None:
    """Write `matrix @ (sample - origin) + shift` for (N, C) samples, rounded into 0..255."""
    levels = np.empty(512)
    for start in range(0, len(samples), len(levels)):
        block, written = samples[start : start + len(levels)], out[start : start + len(levels)]
        for target in range(len(shift)):
            for i in range(len(block)):
                levels[i] = shift[target] + 0.5
            for source in range(len(origin)):
                factor, zero = matrix[target, source], origin[source]
                if factor != 0:
                    for i in range(len(block)):
                        levels[i] += (block[i, source] - zero) * factor
            for i in range(len(block)):
                written[i, target] = min(levels[i], 255.0) if levels[i] > 0 else 0.0


@kernel
def mark_unlike(labels: Labels, samples: Array, grounds: Labels, gaps: Array) -> None:
    """Write how far each sample lies from its label's three levels, if beyond the fourth number."""
    n_channels = samples.shape[1]
    for i in range(len(labels)):
        label, gap = np.uint32(labels[i]), 0
        if grounds[label, 3] < 255:
            for channel in range(n_channels):
                gap = max(gap, abs(samples[i, channel] - grounds[label, channel]))
        gaps[i] = gap if gap > grounds[label, 3] else 0
