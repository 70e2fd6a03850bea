"""Holding a video's values until they really change."""

import numpy as np

from segkit.kernels.jit import kernel
from segkit.support.arrays import Array


@kernel
def hold(
    frame: Array, held: Array, n_channels: int, gate: float, top: int, end: int, out: Array
) -> None:
    """Write rows `top:end` of the (H, W * C) values: `held`, except where `frame` departs from it.

    A value departs when it differs by `gate`, or its 3x3 neighbourhood does by a third of that
    on average, which is as unlikely for noise. A NaN on either side departs.
    """
    height, length = frame.shape
    columns = np.zeros(length + 2 * n_channels, np.float32)
    middle, right = columns[n_channels:], columns[2 * n_channels :]
    single, pooled = np.float32(gate), np.float32(3 * gate)
    for y in range(top, end):
        for i in range(length):
            middle[i] = 0
        for near in range(max(y - 1, 0), min(y + 2, height)):
            new, old = frame[near], held[near]
            for i in range(length):
                middle[i] += np.float32(new[i]) - np.float32(old[i])
        new, old, result = frame[y], held[y], out[y]
        for i in range(length):
            fresh, stale = new[i], old[i]
            is_noise = abs(np.float32(fresh) - np.float32(stale)) <= single
            is_noise &= abs(columns[i] + middle[i] + right[i]) <= pooled
            result[i] = stale if is_noise else fresh
