"""Starting centres for k-means."""

import math

import numpy as np

from segkit.kernels import seeding as kernels
from segkit.support.arrays import Floats, Planes
from segkit.support.parallel import map_chunks

_CHUNK_WORK = 1 << 18


def plus_plus_starts(
    planes: Planes, weights: Floats, n_runs: int, n_clusters: int, rng: np.random.Generator
) -> Floats:
    """Return (R, k, D) greedy k-means++ starts. They repeat a point only if all are taken."""
    draws = rng.random((n_runs, n_clusters, 2 + int(math.log(n_clusters))))
    chosen = np.empty((n_runs, n_clusters), np.int64)

    def choose(start: int, stop: int) -> None:
        for run in range(start, stop):
            kernels.greedy_plus_plus(planes, weights, draws[run], chosen[run])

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
