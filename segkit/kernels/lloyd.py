"""Nearest centres, and the two halves of a step of Lloyd's method.

Distances are sums of squared differences. The usual |x|^2 - 2 x.c + |c|^2 cancels far from the
origin, and is no faster where additions run beside multiplications.
"""

import math

import numpy as np

from segkit.kernels.jit import MOST_UNROLLED, Count, inline, kernel, summing_kernel, unrolled
from segkit.support.arrays import Array, Floats, Labels, Mask, Planes

_BLOCK, _RUN, _FEW = 512, 4096, 4
_STRIDE = _BLOCK + 16  # Keeps the planes of a block out of each other's cache sets.


def dims_at_once(n_dims: int) -> Count:
    """Return the size of the equal groups in which the kernels take the dimensions."""
    return unrolled(math.ceil(n_dims / math.ceil(n_dims / MOST_UNROLLED)))


@inline
def _add_squares(
    total: float, values: Floats, i: int, group: Count, center: Floats, at: int
) -> float:
    for dim in range(len(group)):
        gap = values[dim * _STRIDE + i] - center[np.uint64(at + dim)]
        total += gap * gap
    return total


@kernel
def nearest(
    planes: Planes,
    group: Count,
    start: int,
    centers: Floats,
    first: int,
    labels: Labels,
    distances: Floats,
) -> None:
    """Find the nearest centre, counted from `first`, of the `len(labels)` points from `start`.

    Writes squared distances too. Ties go to the earlier centre. A few centres and a `group` of
    dimensions are taken at a time, so that most of the work stays in registers.
    """
    n_dims, n_centers = planes.shape[0], len(centers)
    last = (n_dims - 1) // len(group) * len(group)
    width = last + len(group)
    padded = np.zeros((n_centers + _FEW) * width, planes.dtype)
    for row in range(n_centers + _FEW):
        for dim in range(n_dims):
            padded[row * width + dim] = centers[min(row, n_centers - 1), dim]
    # In one block, the compiler can see that the planes overlap no output.
    block, so_far = np.zeros(width * _STRIDE, planes.dtype), np.zeros(_FEW * _STRIDE, planes.dtype)
    for offset in range(0, len(labels), _BLOCK):
        size = min(_BLOCK, len(labels) - offset)
        for dim in range(n_dims):
            source, target = planes[dim, start + offset :], block[dim * _STRIDE :]
            for i in range(size):
                target[i] = source[i]
        owner, best = labels[offset:], distances[offset:]
        for i in range(size):
            owner[i], best[i] = first, np.inf
        for row in range(0, n_centers, _FEW):
            for dim in range(0, last, len(group)):
                values, few = block[dim * _STRIDE :], padded[row * width + dim :]
                for i in range(size):
                    for n in range(_FEW):
                        at = np.uint64(n * _STRIDE + i)
                        so_far[at] = _add_squares(so_far[at], values, i, group, few, n * width)
            values, few = block[last * _STRIDE :], padded[row * width + last :]
            for i in range(size):
                least, label = best[i], owner[i]
                for n in range(_FEW):
                    total = _add_squares(so_far[n * _STRIDE + i], values, i, group, few, n * width)
                    label = np.int32(first + row + n) if total < least else label
                    least = min(least, total)
                owner[i], best[i] = label, least
            for i in range(len(so_far) if last else 0):
                so_far[i] = 0


@summing_kernel
def weighted_sum(values: Floats, weights: Floats) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i] * weights[i]
    return total


@kernel
def reassign(
    planes: Planes,
    group: Count,
    weights: Floats,
    start: int,
    stop: int,
    centers: Floats,
    running: Mask,
    labels: Labels,
    changes: Floats,
) -> None:
    """Give points `start:stop` to their nearest centres, in each of R runs that is `running`.

    `labels` is (R, N), -1 at first. `changes` is (R, k + 1, D + 2) and gets what each cluster
    gains: its weighted sums, weight and count. Few points move in a step, so this is far cheaper
    than summing afresh. Row k takes what leaves label -1, and has the inertia in its first place.
    """
    n_dims, n_centers = planes.shape[0], centers.shape[1]
    owner, distances = np.empty(_RUN, np.int32), np.empty(_RUN, planes.dtype)
    moved = np.empty(_RUN, np.uint32)
    first = int(np.int64(0))  # A literal 0 would compile `nearest` a second time.
    for run in range(len(centers)):
        if not running[run]:
            continue
        gains, inertia = changes[run], 0.0
        for begin in range(start, stop, _RUN):
            size = min(_RUN, stop - begin)
            nearest(planes, group, begin, centers[run], first, owner[:size], distances)
            inertia += weighted_sum(distances[:size], weights[begin:])
            previous, n_moved = labels[run, begin:], np.uint64(0)
            for i in range(size):
                moved[n_moved] = i
                n_moved += np.uint64(owner[i] != previous[i])
            for i in moved[:n_moved]:
                new, old, weight = owner[i], previous[i], weights[begin + i]
                previous[i] = new
                for dim in range(n_dims):
                    moment = weight * planes[dim, begin + i]
                    gains[new, dim] += moment
                    gains[old, dim] -= moment
                gains[new, n_dims] += weight
                gains[old, n_dims] -= weight
                gains[new, n_dims + 1] += 1
                gains[old, n_dims + 1] -= 1
        gains[n_centers, 0] = inertia


@kernel
def move_centers(totals: Floats, tol: float, centers: Floats, running: Array) -> tuple[int, int]:
    """Move the centres to their means, and stop the runs that gain under `tol` of their inertia.

    Returns how many runs go on, and how many empty clusters were met.
    """
    n_runs, n_centers, n_dims = centers.shape
    n_running = n_empty = 0
    for run in range(n_runs):
        if not running[run]:
            continue
        gain = 0.0
        for row in range(n_centers):
            if totals[run, row, n_dims + 1] == 0:
                n_empty += 1
                continue
            weight = totals[run, row, n_dims]
            for dim in range(n_dims):
                mean = totals[run, row, dim] / weight
                gain += weight * (mean - centers[run, row, dim]) ** 2
                centers[run, row, dim] = mean
        running[run] = gain > tol * totals[run, n_centers, 0]
        n_running += running[run]
    return n_running, n_empty
