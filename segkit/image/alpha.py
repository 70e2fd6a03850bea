"""Partial transparency. It changes no measurement, but a cut-out must keep it."""

from typing import Any

import numpy as np

from segkit.support.arrays import Array, Mask


def opaque_in(dtype: np.dtype[Any]) -> int:
    return np.iinfo(dtype).max if dtype.kind in "ui" else 1


def partial_alpha(alpha: Array) -> Array | None:
    """Return an alpha channel, C-contiguous, or None if it says no more than a mask does."""
    alpha = np.ascontiguousarray(alpha)
    is_mask = np.count_nonzero(alpha) == np.count_nonzero(alpha == opaque_in(alpha.dtype))
    return None if is_mask else alpha


def alpha_channel(alpha: Array | None, valid: Mask, dtype: np.dtype[Any]) -> Array:
    """Return alpha for a file of this type: 0 where pixels do not count, and nowhere else."""
    opaque = opaque_in(dtype)
    if alpha is None:
        return valid * dtype.type(opaque)
    alpha = np.where(valid, alpha, alpha.dtype.type(0))
    if alpha.dtype in (np.uint8, np.uint16):
        full = opaque_in(alpha.dtype)
    else:
        whites = sorted((1, 255, 65535, opaque_in(alpha.dtype)))
        full = next((white for white in whites if white >= alpha.max()), alpha.max())
    if full == opaque:
        return alpha.astype(dtype, copy=False)
    share = alpha / np.float64(full)
    if dtype.kind == "f":
        return share.astype(dtype)
    highest = np.nextafter(float(opaque + 1), 0)  # The largest int64 is no float.
    return np.rint(share * opaque).clip(valid, highest).astype(dtype)
