"""The nearest centre of each point."""

import numpy as np

from segkit.kernels import lloyd as kernels
from segkit.support.arrays import Floats, Labels, Planes
from segkit.support.parallel import MOST_WORK_PER_CALL, map_chunks

# Differences per chunk: a millisecond or so, which is worth a thread.
_CHUNK_WORK = 1 << 23


def as_planes(points: Floats) -> Planes:
    """Return (N, D) points as (D, N) planes."""
    if points.T.flags.c_contiguous and points.flags.writeable:
        return points.T
    planes = np.empty(points.shape[::-1], points.dtype)

    def transpose(start: int, stop: int) -> None:
        planes[:, start:stop] = points[start:stop].T

    map_chunks(transpose, len(points), max(64, (1 << 17) // len(planes)))
    return planes


def chunk_size(n_dims: int, n_centers: int) -> int:
    """Return how many points to hand a thread at a time."""
    work_per_point = (n_dims + 2) * (n_centers + 8)
    # Each call lays out the centres anew, so chunks stay long unless that would hold up Ctrl-C.
    fewest = min(4096, 64 + 8 * MOST_WORK_PER_CALL // work_per_point)
    return max(fewest, _CHUNK_WORK // work_per_point)


def nearest(planes: Planes, centers: Floats) -> tuple[Labels, Floats]:
    """Return each point's nearest centre, the earlier one in a tie, and its squared distance."""
    n_dims, n_points = planes.shape
    labels, distances = np.empty(n_points, np.int32), np.empty(n_points, planes.dtype)
    centers = np.array(centers, np.float64, order="C")
    group = kernels.dims_at_once(n_dims)

    def search(start: int, stop: int) -> None:
        kernels.nearest(planes, group, start, centers, 0, labels[start:stop], distances[start:stop])

    map_chunks(search, n_points, chunk_size(n_dims, len(centers)))
    return labels, distances
