"""Shapes of labels, as scikit-image's `regionprops` defines them.

A hull goes around the middles of the pixels' edges. Those lie on whole numbers once coordinates
are doubled, so every test of a turn is exact.
"""

import numpy as np

from segkit.kernels.jit import inline, kernel
from segkit.support.arrays import Array, Floats, Labels

VAR_X, VAR_Y, COVARIANCE, CONVEX_AREA, FERET, SCALED_FERET = range(6)
_FAR = 1 << 40


@kernel
def sort_by_label(starts: Labels, labels: Labels, firsts: Array, width: int, ends: Array) -> Labels:
    """Return the y, first x and last x of the runs of label 1, then of label 2, and so on.

    `ends` comes with where each label's runs are to begin, and is left with where they end.
    """
    out = np.empty((ends[-1], 3), np.int32)
    for y in range(len(firsts) - 1):
        for run in range(firsts[y], firsts[y + 1]):
            label = labels[run]
            if label:
                at, stop = ends[label], starts[run + 1] if run + 1 < firsts[y + 1] else width
                out[at, 0] = y
                out[at, 1] = starts[run]
                out[at, 2] = stop - 1
                ends[label] = at + 1
    return out


@inline
def _push(chain: Array, size: int, y: int, x: int) -> int:
    """Add a point to a hull's right side, which runs downwards; return its new size."""
    if size and chain[size - 1, 0] == y:
        if chain[size - 1, 1] >= x:
            return size
        size -= 1
    while size > 1:
        top, left = chain[size - 2, 0], chain[size - 2, 1]
        if (chain[size - 1, 1] - left) * (y - top) > (x - left) * (chain[size - 1, 0] - top):
            break
        size -= 1
    chain[size, 0], chain[size, 1] = y, x
    return size + 1


@inline
def _right_side(reach: Array, chain: Array) -> int:
    """Write the hull's side for each row's greatest x, and return how many corners it has."""
    size = 0
    for y in range(len(reach)):
        if reach[y] > -_FAR:
            for step in range(-1, 2):
                size = _push(chain, size, 2 * y + step, 2 * reach[y] + (step == 0))
    return size


@inline
def _fill(reach: Array, chain: Array) -> None:
    """Move each row's x out to the last pixel whose centre lies within the hull."""
    corner = 0
    for y in range(len(reach)):
        while chain[corner + 1, 0] < 2 * y:
            corner += 1
        down, across = (
            chain[corner + 1, 0] - chain[corner, 0],
            chain[corner + 1, 1] - chain[corner, 1],
        )
        reach[y] = (chain[corner, 1] * down + across * (2 * y - chain[corner, 0])) // (2 * down)


@kernel
def measure(
    runs: Labels, bounds: Array, height: int, x_size: float, y_size: float, out: Floats
) -> None:
    """Fill a row of `out` for each label, whose runs lie between two of the `bounds`."""
    # The left side is a right side in the mirror.
    reaches, chains = np.empty((2, height), np.int64), np.empty((2, 2 * height + 2, 2), np.int64)
    corners = np.empty((4 * height + 4, 2))
    for label in range(len(out)):
        first, stop = bounds[label], bounds[label + 1]
        if first == stop:
            continue
        top, left = runs[first, 0], runs[first, 1]
        n_rows = runs[stop - 1, 0] - top + 1
        for y in range(n_rows):
            reaches[0, y] = reaches[1, y] = -_FAR
        n = sum_x = sum_y = sum_xx = sum_yy = sum_xy = 0.0
        for run in range(first, stop):
            y, start, last = runs[run, 0] - top, runs[run, 1] - left, runs[run, 2] - left
            reaches[0, y], reaches[1, y] = max(reaches[0, y], last), max(reaches[1, y], -start)
            length, middle = last - start + 1.0, (start + last) / 2
            n, sum_x, sum_y = n + length, sum_x + length * middle, sum_y + length * y
            sum_xx += length * middle * middle + length * (length * length - 1) / 12
            sum_yy, sum_xy = sum_yy + length * y * y, sum_xy + length * middle * y
        out[label, VAR_X] = (n * sum_xx - sum_x * sum_x) / (n * n)
        out[label, VAR_Y] = (n * sum_yy - sum_y * sum_y) / (n * n)
        out[label, COVARIANCE] = (n * sum_xy - sum_x * sum_y) / (n * n)

        for side in range(2):
            _right_side(reaches[side, :n_rows], chains[side])
            _fill(reaches[side, :n_rows], chains[side])
        for y in range(n_rows):
            length = max(reaches[0, y] + reaches[1, y] + 1, 0)
            out[label, CONVEX_AREA] += length
            if length == 0:
                reaches[0, y] = reaches[1, y] = -_FAR
        n_corners = 0
        for side in range(2):  # Feret's diameter is that of the filled hull.
            for corner in range(_right_side(reaches[side, :n_rows], chains[side])):
                corners[n_corners, 0] = chains[side, corner, 0] / 2
                corners[n_corners, 1] = chains[side, corner, 1] * (0.5 - side)
                n_corners += 1
        longest = longest_scaled = 0.0
        for one in range(n_corners):
            for other in range(one):
                down, across = (
                    corners[one, 0] - corners[other, 0],
                    corners[one, 1] - corners[other, 1],
                )
                longest = max(longest, down * down + across * across)
                longest_scaled = max(longest_scaled, (down * y_size) ** 2 + (across * x_size) ** 2)
        out[label, FERET], out[label, SCALED_FERET] = np.sqrt(longest), np.sqrt(longest_scaled)


@kernel
def add_steps(labels: Labels, rims: Labels, steps: Floats) -> None:
    """Add each label's steps along its rim: across, down and diagonal.

    `labels` has a frame of two pixels, which are looked at and not counted. `rims` is as large.
    """
    height, width = labels.shape
    for y in range(1, height - 1):
        above, row, below, rim = labels[y - 1], labels[y], labels[y + 1], rims[y]
        for x in range(width - 2):
            label = row[x + 1]
            is_inner = (above[x + 1] == label) & (below[x + 1] == label)
            is_inner &= (row[x] == label) & (row[x + 2] == label)
            rim[x + 1] = 0 if is_inner else label
    for y in range(2, height - 2):
        above, row, below = rims[y - 1], rims[y], rims[y + 1]
        for x in range(width - 4):
            label = row[x + 2]
            if label == 0:
                continue
            across = int(row[x + 1] == label) + int(row[x + 3] == label)
            straight = across + int(above[x + 2] == label) + int(below[x + 2] == label)
            diagonal = int(above[x + 1] == label) + int(above[x + 3] == label)
            diagonal += int(below[x + 1] == label) + int(below[x + 3] == label)
            # The weights of Benkrid and Crookes.
            if 2 <= straight <= 3 and diagonal <= 2:
                steps[label, 0] += across / straight
                steps[label, 1] += 1 - across / straight
            elif straight == 1 and 1 <= diagonal <= 2:
                steps[label, 1 - across] += 0.5
                steps[label, 2] += 0.5
            elif straight <= 1 and diagonal == straight + 2:
                steps[label, 2] += 1
