"""The least and the greatest value that several touching pixels reach."""

import numpy as np

from segkit.kernels.jit import inline, kernel
from segkit.support.arrays import Array, Floats, Mask

_BLOCK = 64


@inline
def _support(rows: Array, valid: Mask, n_bands: int, y: int, at: int, sign: float) -> float:
    """Return the second greatest of the values around one, each taken times `sign`."""
    first = second = -np.inf
    for near_y in range(max(y - 1, 0), min(y + 2, len(rows))):
        for near in range(at - n_bands, at + 2 * n_bands, n_bands):
            is_other = 0 <= near < rows.shape[1] and (near != at or near_y != y)
            if is_other and (len(valid) == 0 or valid[near_y, near // n_bands]):
                value = sign * rows[near_y, near]
                first, second = max(first, value), max(second, min(first, value))
    return second


@kernel
def widen(rows: Array, valid: Mask, reach: Floats) -> None:
    """Widen (4, C) bounds over (H, W * C) rows. `valid` is (H, W), or empty if all pixels count.

    The first two are minus the least, and the greatest, value that a pixel and two of its eight
    neighbours reach. The last two are the same for single pixels.
    """
    n_bands = reach.shape[1]
    size = _BLOCK * n_bands
    lows, highs = np.empty(size, rows.dtype), np.empty(size, rows.dtype)
    is_stale = True
    for y in range(len(rows)):
        for start in range(0, rows.shape[1], size):
            if is_stale:
                for i in range(size):
                    lows[i], highs[i] = -reach[0, i % n_bands], reach[1, i % n_bands]
            block = rows[y, start : start + size]
            is_stale = is_beyond = False
            for i in range(len(block)):
                is_beyond |= (block[i] < lows[i]) | (block[i] > highs[i])
            for i in range(len(block) if is_beyond else 0):
                if lows[i] <= block[i] <= highs[i]:
                    continue
                if len(valid) == 0 or valid[y, (start + i) // n_bands]:
                    side, band = int(block[i] > highs[i]), i % n_bands
                    sign = 2.0 * side - 1
                    value = sign * block[i]
                    held = min(value, _support(rows, valid, n_bands, y, start + i, sign))
                    is_stale |= held > reach[side, band]
                    reach[side, band] = max(reach[side, band], held)
                    reach[2 + side, band] = max(reach[2 + side, band], value)
