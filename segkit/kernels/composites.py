"""The loop that makes 8-bit composites."""

import numpy as np

from segkit.kernels.jit import kernel
from segkit.support.arrays import Array, Floats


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
