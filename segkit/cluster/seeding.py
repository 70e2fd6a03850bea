"""Starting centres for k-means."""

import math

import numpy as np

from segkit.kernels import seeding as kernels
from segkit.support.arrays import Floats, Planes
from segkit.support.parallel import MOST_WORK_PER_CALL, map_chunks, stop_if_abandoned

_CHUNK_WORK = 1 << 18


def plus_plus_starts(
    planes: Planes, weights: Floats, n_runs: int, n_clusters: int, rng: np.random.Generator
) -> Floats:
    """Return (R, k, D) greedy k-means++ starts. They repeat a point only if all are taken."""
    draws = rng.random((n_runs, n_clusters, 2 + int(math.log(n_clusters))))
    chosen = np.empty((n_runs, n_clusters), np.int64)
    n_steps = 1 + MOST_WORK_PER_CALL // (planes.size * draws.shape[2])

    def choose(start: int, stop: int) -> None:
        so_far = np.empty(len(weights), planes.dtype)
        for run in range(start, stop):
            for first in range(0, n_clusters, n_steps):
                stop_if_abandoned()
                part = draws[run, : first + n_steps]
                kernels.greedy_plus_plus(planes, weights, part, first, so_far, chosen[run])

    map_chunks(choose, n_runs, 1 + _CHUNK_WORK // (len(weights) * n_clusters))
    return planes.T[chosen]


def random_starts(
    planes: Planes, weights: Floats, n_runs: int, n_clusters: int, rng: np.random.Generator
) -> Floats:
    """Return (R, k, D) starts drawn by weight."""
    chances, too_few = weights / weights.sum(), len(weights) < n_clusters
    chosen = [rng.choice(len(weights), n_clusters, too_few, chances) for _ in range(n_runs)]
    return planes.T[np.array(chosen)]


STARTS = {"k-means++": plus_plus_starts, "random": random_starts}
