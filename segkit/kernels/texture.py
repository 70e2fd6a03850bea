"""Differences between neighbouring pixels. `framed` has one more pixel on every side."""

import numpy as np
from numpy import float32 as f32

from segkit.kernels.jit import kernel
from segkit.support.arrays import Array, Floats, Planes


@kernel
def ridges(framed: Floats, scale: int, out: Floats) -> None:
    """Write the Hessian's two eigenvalues and the gradient's size, in units of `scale` pixels."""
    size = f32(scale)
    for y in range(out.shape[1]):
        above, row, below = framed[y], framed[y + 1], framed[y + 2]
        greater, lesser, slope = out[0, y], out[1, y], out[2, y]
        for x in range(len(slope)):
            twice = f32(2) * row[x + 1]
            xx, yy = row[x] + row[x + 2] - twice, above[x + 1] + below[x + 1] - twice
            xy = (above[x] + below[x + 2] - above[x + 2] - below[x]) * f32(0.5)
            spread = np.sqrt((xx - yy) * (xx - yy) + xy * xy)
            greater[x] = (xx + yy + spread) * (f32(0.5) * size * size)
            lesser[x] = (xx + yy - spread) * (f32(0.5) * size * size)
            dx, dy = row[x + 2] - row[x], below[x + 1] - above[x + 1]
            slope[x] = np.sqrt(dx * dx + dy * dy) * (f32(0.5) * size)


@kernel
def add_energies(framed: Floats, step: int, out: Floats) -> None:
    """Write means over squares of `step`: four differences' sizes, and the Laplacian's squares."""
    height, width = framed.shape[0] - 2, framed.shape[1] - 2
    sums = np.empty((6, width), np.float32)
    across, down, falling, rising, dark, bright = (
        sums[0],
        sums[1],
        sums[2],
        sums[3],
        sums[4],
        sums[5],
    )
    for cell_y in range(out.shape[1]):
        sums.fill(0)
        top, end = cell_y * step, min(cell_y * step + step, height)
        for y in range(top, end):
            above, row, below = framed[y], framed[y + 1], framed[y + 2]
            for x in range(width):
                across[x] += abs(row[x + 2] - row[x])
                down[x] += abs(below[x + 1] - above[x + 1])
            for x in range(width):
                falling[x] += abs(below[x + 2] - above[x])
                rising[x] += abs(below[x] - above[x + 2])
            for x in range(width):
                bend = row[x] + row[x + 2] + above[x + 1] + below[x + 1] - f32(4) * row[x + 1]
                dark[x] += max(bend, f32(0)) * bend
                bright[x] += min(bend, f32(0)) * bend
        for plane in range(6):
            for cell_x in range(out.shape[2]):
                left, right = cell_x * step, min(cell_x * step + step, width)
                total = f32(0)
                for x in range(left, right):
                    total += sums[plane, np.uint32(x)]
                out[plane, cell_y, cell_x] = total / f32((right - left) * (end - top))


@kernel
def interpolate(planes: Floats, step: int, width: int, flat: Array) -> Planes:
    """Return (R, N) values at an image's flat positions, from (R, h, w) means over its squares."""
    _, n_down, n_across = planes.shape
    corners, shares = np.empty((4, len(flat)), np.uint32), np.empty((2, len(flat)), np.float32)
    for i in range(len(flat)):
        row = np.floor((flat[i] + 0.5) / width)
        y = min(max((row + 0.5) / step - 0.5, 0), n_down - 1)
        x = min(max((flat[i] - row * width + 0.5) / step - 0.5, 0), n_across - 1)
        top, left = int(y), int(x)
        bottom, right = min(top + 1, n_down - 1), min(left + 1, n_across - 1)
        corners[0, i], corners[1, i] = top * n_across + left, top * n_across + right
        corners[2, i], corners[3, i] = bottom * n_across + left, bottom * n_across + right
        shares[0, i], shares[1, i] = x - left, y - top
    out = np.empty((len(planes), len(flat)), np.float32)
    for index in range(len(planes)):
        plane = planes[index].reshape(-1)
        for i in range(len(flat)):
            upper, lower = plane[corners[0, i]], plane[corners[2, i]]
            upper += shares[0, i] * (plane[corners[1, i]] - upper)
            lower += shares[0, i] * (plane[corners[3, i]] - lower)
            out[index, i] = upper + shares[1, i] * (lower - upper)
    return out
