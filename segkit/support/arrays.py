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


def is_dask_array(source: object) -> bool:
    return hasattr(source, "__dask_graph__")
