"""The kinds of array that segkit passes around."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

FilePath = str | os.PathLike[str]

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Labels = NDArray[np.int32]
Mask = NDArray[np.bool_]

# Points stored as (D, N), C-contiguous: one plane per dimension, so that loops vectorise.
Planes = NDArray[np.floating[Any]]


_KERNEL_TYPES = frozenset(map(np.dtype, (np.uint8, np.uint16, np.float32, np.float64)))


def for_kernels(values: Array) -> Array:
    """Return pixel values in one of the few forms that kernels are compiled for."""
    values = values.view() if values.dtype in _KERNEL_TYPES else values.astype(np.float64)
    values.flags.writeable = False  # Numba compiles read-only and writable arrays apart.
    return values


def is_dask_array(source: object) -> bool:
    return hasattr(source, "__dask_graph__")


def cast(values: Floats, dtype: np.dtype[Any]) -> Array:
    """Return the nearest values that a type can hold."""
    if dtype.kind != "f":
        values = np.rint(values)
    if dtype.kind in "ui":
        # The largest 64-bit integers round up to a float that is out of range.
        limits = np.iinfo(dtype)
        values = values.clip(limits.min, np.nextafter(float(limits.max + 1), 0))
    return np.array(values, dtype, order="C")
