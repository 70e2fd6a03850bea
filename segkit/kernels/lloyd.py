"""Nearest centres, and the two halves of a step of Lloyd's method.

Distances are sums of squared differences. The usual |x|^2 - 2 x.c + |c|^2 cancels far from the
origin, and is no faster where additions run beside multiplications.
"""

import numpy as np

from segkit.arrays import Array, Floats, Labels, Mask, Planes
from segkit.kernels.jit import inline, kernel, summing_kernel

BLOCK = 512


@inline
def _add_squares(total: float, x: float, y: float, z: float, center: tuple[float, ...]) -> float:
    dx, dy, dz = x - center[0], y - center[1], z - center[2]
    return total + dx * dx + dy * dy + dz * dz


@inline
def _corner(centers: Floats, row: int, dim: int) -> tuple[float, ...]:
    return centers[row, dim], centers[row, dim + 1], centers[row, dim + 2]


@kernel
def nearest(
    planes: Planes, start: int, centers: Floats, first: int, labels: Labels, distances: Floats
) -> None:
    """Find the nearest centre, counted from `first`, of the `len(labels)` points from `start`.

    Writes squared distances too. Ties go to the earlier centre. Four centres and three
    dimensions are taken at a time, so that most of the work stays in registers.
    """
    n_dims, n_centers = planes.shape[0], len(centers)
    padded = np.empty(((n_centers + 3) // 4 * 4, (n_dims + 2) // 3 * 3), planes.dtype)
    for row in range(padded.shape[0]):
        for dim in range(padded.shape[1]):
            padded[row, dim] = centers[min(row, n_centers - 1), dim] if dim < n_dims else 0
    scratch = np.empty(5 * BLOCK, planes.dtype)
    for i in range(5 * BLOCK):
        scratch[i] = 0
    zeros = scratch[4 * BLOCK :]

    for offset in range(0, len(labels), BLOCK):
        size, begin = min(BLOCK, len(labels) - offset), start + offset
        owner, best = labels[offset:], distances[offset:]
        for i in range(size):
            owner[i], best[i] = first, np.inf
        for row in range(0, len(padded), 4):
            for dim in range(0, n_dims, 3):
                xs = planes[dim, begin:]
                ys = planes[dim + 1, begin:] if dim + 1 < n_dims else zeros
                zs = planes[dim + 2, begin:] if dim + 2 < n_dims else zeros
                a, b = _corner(padded, row, dim), _corner(padded, row + 1, dim)
                c, d = _corner(padded, row + 2, dim), _corner(padded, row + 3, dim)
                if dim + 3 < n_dims:
                    for i in range(size):
                        x, y, z = xs[i], ys[i], zs[i]
                        scratch[i] = _add_squares(scratch[i], x, y, z, a)
                        scratch[i + BLOCK] = _add_squares(scratch[i + BLOCK], x, y, z, b)
                        scratch[i + 2 * BLOCK] = _add_squares(scratch[i + 2 * BLOCK], x, y, z, c)
                        scratch[i + 3 * BLOCK] = _add_squares(scratch[i + 3 * BLOCK], x, y, z, d)
                    continue
                label_a, label_b = np.int32(first + row), np.int32(first + row + 1)
                label_c, label_d = np.int32(first + row + 2), np.int32(first + row + 3)
                for i in range(size):
                    x, y, z, least, label = xs[i], ys[i], zs[i], best[i], owner[i]
                    to_a = _add_squares(scratch[i], x, y, z, a)
                    to_b = _add_squares(scratch[i + BLOCK], x, y, z, b)
                    to_c = _add_squares(scratch[i + 2 * BLOCK], x, y, z, c)
                    to_d = _add_squares(scratch[i + 3 * BLOCK], x, y, z, d)
                    label, least = (label_a if to_a < least else label), min(least, to_a)
                    label, least = (label_b if to_b < least else label), min(least, to_b)
                    label, least = (label_c if to_c < least else label), min(least, to_c)
                    owner[i], best[i] = (label_d if to_d < least else label), min(least, to_d)
            if n_dims > 3:
                for i in range(4 * BLOCK):
                    scratch[i] = 0


@summing_kernel
def weighted_sum(values: Floats, weights: Floats) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i] * weights[i]
    return total


@kernel
def reassign(
    planes: Planes,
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
    owner, distances = np.empty(8 * BLOCK, np.int32), np.empty(8 * BLOCK, planes.dtype)
    moved = np.empty(8 * BLOCK, np.uint32)
    first = int(np.int64(0))  # A literal 0 would compile `nearest` a second time.
    for run in range(len(centers)):
        if not running[run]:
            continue
        gains, inertia = changes[run], 0.0
        for begin in range(start, stop, 8 * BLOCK):
            size = min(8 * BLOCK, stop - begin)
            nearest(planes, begin, centers[run], first, owner[:size], distances)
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
