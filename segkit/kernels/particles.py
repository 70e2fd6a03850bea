"""Before and after the particle network: local contrast in, objects out.

A field is the network's answer, (4, h, w), with a cell for each 2x2 working pixels: the logit of
being an object, x and y towards its centre, and the logarithm of its size over the working size.
"""

import numpy as np

from segkit.kernels.jit import inline, kernel
from segkit.support.arrays import Array, Labels

# Cells just outside an outline climb too, as pixels between them and the object need a label.
_LEAST_LOGIT = -1.0
_STEPS = 3
_JUMPS = 5


@kernel
def compress_contrast(details: Array, brightness: Array, spread: Array, planes: Array) -> None:
    """Fill five planes with the details and the brightness's slopes, in units of `spread`."""
    height, width = brightness.shape
    knee = np.float32(0.35)
    across = np.empty(width, np.float32)
    for y in range(height):
        unit, row = spread[y], brightness[y]
        for c in range(len(details)):
            detail, plane = details[c, y], planes[c, y]
            for x in range(width):
                plane[x] = detail[x] / np.sqrt(unit[x] * (unit[x] + abs(detail[x])))
        for x in range(width - 2):
            across[x + 1] = row[x + 2] - row[x]
        across[0], across[-1] = row[1] - row[0], row[-1] - row[-2]
        above, below = brightness[max(y - 1, 0)], brightness[min(y + 1, height - 1)]
        slope_x, slope_y = planes[3, y], planes[4, y]
        for x in range(width):
            slope_x[x] = across[x] / (abs(across[x]) + knee * unit[x])
        for x in range(width):
            down = below[x] - above[x]
            slope_y[x] = down / (abs(down) + knee * unit[x])


@inline
def _between(plane: Array, x: float, y: float) -> float:
    left, top = int(x), int(y)
    right, bottom = min(left + 1, plane.shape[1] - 1), min(top + 1, plane.shape[0] - 1)
    upper = plane[top, left] + (x - left) * (plane[top, right] - plane[top, left])
    lower = plane[bottom, left] + (x - left) * (plane[bottom, right] - plane[bottom, left])
    return upper + (y - top) * (lower - upper)


@kernel
def climb(field: Array) -> Labels:
    """Return the flat position of the mode that each cell climbs to, or -1 for background."""
    _, height, width = field.shape
    logit, way_x, way_y = field[0], field[1], field[2]
    ends = np.full(height * width, -1, np.int32)
    for row in range(height):
        for column in range(width):
            if logit[row, column] > _LEAST_LOGIT:
                stride = 0.8 * np.exp(field[3, row, column])
                x, y = float(column), float(row)
                for _ in range(_STEPS):
                    dx, dy = _between(way_x, x, y), _between(way_y, x, y)
                    x = min(max(x + stride * dx, 0.0), width - 1.0)
                    y = min(max(y + stride * dy, 0.0), height - 1.0)
                ends[row * width + column] = int(y + 0.5) * width + int(x + 0.5)
    # The rest of a cell's way is that of the cell it has reached, so each round doubles it.
    before = np.empty_like(ends)
    for _ in range(_JUMPS):
        for cell in range(len(ends)):
            before[cell] = ends[cell]
        for cell in range(len(ends)):
            if before[cell] >= 0 and before[before[cell]] >= 0:
                ends[cell] = before[before[cell]]
    return ends.reshape(height, width)


@kernel
def weigh_objects(field: Array, cells: Labels, count: int) -> Array:
    """Return seven rows by label: the area in cells, and six means over the cells.

    These are of x, y, the chance of being an object, the log size, the length of the way to the
    centre, which shrinks when the network is in doubt, and of lying on the field's edge.
    """
    sums = np.zeros((7, count))
    height, width = cells.shape
    for y in range(height):
        for x in range(width):
            label = cells[y, x]
            if label > 0 and field[0, y, x] > 0:
                sums[0, label] += 1
                sums[1, label] += x
                sums[2, label] += y
                sums[3, label] += 1 / (1 + np.exp(-field[0, y, x]))
                sums[4, label] += field[3, y, x]
                sums[5, label] += np.sqrt(field[1, y, x] ** 2 + field[2, y, x] ** 2)
                sums[6, label] += x == 0 or y == 0 or x == width - 1 or y == height - 1
    for label in range(count):
        for row in range(1, 7):
            sums[row, label] /= max(sums[0, label], 1)
    return sums


@kernel
def outline_contrasts(field: Array, cells: Labels, picture: Array, count: int) -> Array:
    """Return by how much the (H, W, C) working image changes across each label's outline."""
    sums, lengths = np.zeros(count), np.zeros(count)
    height, width, n_channels = picture.shape
    for y in range(1, cells.shape[0] - 1):
        for x in range(1, cells.shape[1] - 1):
            label = cells[y, x]
            if (
                label == 0
                or label == cells[y - 1, x] == cells[y + 1, x] == cells[y, x - 1] == cells[y, x + 1]
            ):
                continue
            change = 0.0
            for c in range(n_channels):
                low, high = np.inf, -np.inf
                for step in (-2, 0, 2, 4):
                    row = min(max(int(2 * y + 1 + step * field[2, y, x]), 0), height - 1)
                    column = min(max(int(2 * x + 1 + step * field[1, y, x]), 0), width - 1)
                    low, high = (
                        min(low, picture[row, column, c]),
                        max(high, picture[row, column, c]),
                    )
                change += (high - low) ** 2
            sums[label] += np.sqrt(change)
            lengths[label] += 1
    return sums / np.maximum(lengths, 1)


@kernel
def paint_objects(logit: Array, cells: Labels, xs: Array, ys: Array, labels: Labels) -> None:
    """Label the pixels at `xs` and `ys`, in cells, where the interpolated logit is positive.

    A pixel takes the label with most weight among the four cells around it.
    """
    height, width = cells.shape
    lefts = xs.astype(np.int32)
    for row, y in enumerate(ys):
        top = int(y)
        bottom, v = min(top + 1, height - 1), y - top
        upper, lower = cells[top], cells[bottom]
        for column, left in enumerate(lefts):
            right = min(left + 1, width - 1)
            around = upper[left], upper[right], lower[left], lower[right]
            any_label = around[0] | around[1] | around[2] | around[3]
            if any_label == 0 or _between(logit, xs[column], y) <= 0:
                continue
            if around[0] == around[1] == around[2] == around[3]:
                labels[row, column] = any_label
                continue
            u, most = xs[column] - left, -1.0
            weights = (1 - u) * (1 - v), u * (1 - v), (1 - u) * v, u * v
            for label in around:
                weight = 0.0
                for i in range(4):
                    weight += weights[i] * (around[i] == label)
                if label and weight > most:
                    labels[row, column], most = label, weight
