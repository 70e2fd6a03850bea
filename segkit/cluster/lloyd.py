"""Lloyd's method: give points to their nearest centres, move the centres to their means, repeat."""

from typing import NamedTuple

import numpy as np

from segkit.cluster.nearest import chunk_size, nearest
from segkit.kernels import lloyd as kernels
from segkit.support.arrays import Array, Floats, Mask, Planes
from segkit.support.parallel import map_chunks


class Runs(NamedTuple):
    centers: Floats
    """(R, k, D)"""
    sizes: Floats
    """(R, k) weights of the clusters whose means the centres are."""
    inertia: Floats
    """(R,) errors just before the last move."""
    n_steps: Array


def lloyd(planes: Planes, weights: Floats, starts: Floats, max_iter: int, tol: float) -> Runs:
    """Run from each of the (R, k, D) starts. Runs go side by side, to share Python's overhead."""
    n_runs, n_clusters, n_dims = starts.shape
    n_points = planes.shape[1]
    centers = np.array(starts, np.float64, order="C")
    labels = np.full((n_runs, n_points), -1, np.int32)
    totals = np.zeros((n_runs, n_clusters + 1, n_dims + 2))
    running = np.ones(n_runs, np.bool_)
    chunk, group = chunk_size(n_dims, n_runs * n_clusters), kernels.dims_at_once(n_dims)

    def reassign(start: int, stop: int) -> Floats:
        changes = np.zeros(totals.shape)
        kernels.reassign(planes, group, weights, start, stop, centers, running, labels, changes)
        return changes

    n_steps = np.zeros(n_runs, np.int64)
    for step in range(1, max_iter + 1):
        totals[running, -1, 0] = 0
        for changes in map_chunks(reassign, n_points, chunk):
            totals += changes
        n_steps[running] = step
        n_running, n_empty = kernels.move_centers(totals, tol, centers, running)
        if n_empty and step < max_iter:
            for run in np.flatnonzero(n_steps == step):
                running[run] |= refill(planes, centers[run], totals[run, :-1, -1] == 0)
        if not (n_running or running.any()):
            break
    return Runs(centers, totals[:, :-1, -2], totals[:, -1, 0], n_steps)


def refill(planes: Planes, centers: Floats, is_empty: Mask) -> bool:
    """Move the centres of empty clusters to the points that are served worst.

    Returns whether any moved. None can once every point lies on a centre.
    """
    if not is_empty.any():
        return False
    _, distances = nearest(planes, centers[~is_empty])
    moved = False
    for cluster in np.flatnonzero(is_empty):
        farthest = planes[:, distances.argmax()]
        # The mean of equal points can miss them by a rounding error.
        if distances.max() <= 1e-28 * float(np.square(farthest, dtype=np.float64).sum()):
            break
        centers[cluster], moved = farthest, True
        np.minimum(distances, nearest(planes, farthest[None])[1], out=distances)
    return moved
