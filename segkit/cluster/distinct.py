"""The distinct points among many."""

import numpy as np

from segkit.support.arrays import Array, Planes
from segkit.support.parallel import on_own_thread


def distinct(planes: Planes) -> tuple[Planes, Array, Array]:
    """Return the distinct points in rising order, which of them each point is, and their counts.

    `np.unique` along an axis gives the same, but is far slower and cannot be interrupted.
    """
    ranks = np.zeros(planes.shape[1], np.int64)
    for plane in planes:
        ranks = _ranks(ranks * len(plane) + _ranks(plane))
    counts = np.bincount(ranks)
    examples = np.empty(len(counts), np.int64)
    examples[ranks] = np.arange(len(ranks))
    return planes.take(examples, axis=1), ranks, counts


def _ranks(values: Array) -> Array:
    return on_own_thread(lambda: np.unique(values, return_inverse=True)[1])
