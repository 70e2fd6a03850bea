"""Scoring points against Gaussian classes.

Every point passes through a full block, so the same vector instructions compute it wherever it
lies in a chunk.
"""

from typing import Any

import numpy as np

from segkit.kernels.jit import inline, kernel
from segkit.support.arrays import Array, Floats, Labels, Planes

_BLOCK = 256
GROUP = 3
"""Dimensions are taken three at a time, so that a colour needs one pass. The rest is padding."""


@inline
def _add_tile(block: Array, mean: Floats, tile: Floats, whitened: Array) -> None:
    """Add `tile @ (block - mean)` to `whitened`, both being three planes laid end to end."""
    mean_x, mean_y, mean_z = mean[0], mean[1], mean[2]
    a, b, c = tile[0, 0], tile[0, 1], tile[0, 2]
    d, e, f = tile[1, 0], tile[1, 1], tile[1, 2]
    g, h, j = tile[2, 0], tile[2, 1], tile[2, 2]
    for i in range(_BLOCK):
        x, y, z = block[i] - mean_x, block[i + _BLOCK] - mean_y, block[i + 2 * _BLOCK] - mean_z
        whitened[i] = whitened[i] + a * x + b * y + c * z
        whitened[i + _BLOCK] = whitened[i + _BLOCK] + d * x + e * y + f * z
        whitened[i + 2 * _BLOCK] = whitened[i + 2 * _BLOCK] + g * x + h * y + j * z


@inline
def _first_group(block: Planes, mean: Floats, factor: Floats, squares: Array) -> None:
    xs, ys, zs = block[0], block[1], block[2]
    mean_x, mean_y, mean_z = mean[0], mean[1], mean[2]
    a, b, c = factor[0, 0], factor[1, 0], factor[1, 1]
    d, e, f = factor[2, 0], factor[2, 1], factor[2, 2]
    for i in range(_BLOCK):
        x, y, z = xs[i] - mean_x, ys[i] - mean_y, zs[i] - mean_z
        u, v, w = a * x, b * x + c * y, d * x + e * y + f * z
        squares[i] = u * u + v * v + w * w


@inline
def _other_groups(
    block: Planes, mean: Floats, factor: Floats, whitened: Array, squares: Array
) -> None:
    flat = block.reshape(-1)
    for row in range(GROUP, len(block), GROUP):
        for column in range(0, row + 1, GROUP):
            _add_tile(flat[column * _BLOCK :], mean[column:], factor[row:, column:], whitened)
        for i in range(_BLOCK):
            u, v, w = whitened[i], whitened[i + _BLOCK], whitened[i + 2 * _BLOCK]
            squares[i] += u * u + v * v + w * w
            whitened[i] = whitened[i + _BLOCK] = whitened[i + 2 * _BLOCK] = 0


@inline
def _squares(block: Planes, mean: Floats, factor: Floats, whitened: Array, squares: Array) -> None:
    _first_group(block, mean, factor, squares)
    if len(block) > GROUP:
        _other_groups(block, mean, factor, whitened, squares)


@inline
def _load(planes: Planes, start: int, block: Planes) -> None:
    for dim in range(len(planes)):
        run = planes[dim, start : start + _BLOCK]
        for i in range(len(run)):
            block[dim, i] = run[i]


@kernel
def classify(
    planes: Planes, means: Floats, factors: Floats, costs: Floats, labels: Labels, smallest: Array
) -> None:
    """Write each point's class of least `square + cost`, and its smallest `square`.

    A class's square is the squared length of `factor @ (point - mean)`. Factors are lower
    triangular, and they and the means are padded with zeros to a multiple of GROUP.
    """
    block = np.zeros((means.shape[1], _BLOCK), planes.dtype)
    whitened = np.zeros(GROUP * _BLOCK, planes.dtype)
    state = np.zeros((3, _BLOCK), planes.dtype)
    squares, least_square, least_score = state[0], state[1], state[2]
    best = np.empty(_BLOCK, np.int32)
    for start in range(0, planes.shape[1], _BLOCK):
        _load(planes, start, block)
        for i in range(_BLOCK):
            least_square[i] = least_score[i] = np.inf
            best[i] = 0
        for label in range(len(means)):
            _squares(block, means[label], factors[label], whitened, squares)
            cost, number = costs[label], np.int32(label)
            for i in range(_BLOCK):
                square, score, so_far = squares[i], squares[i] + cost, least_score[i]
                best[i] = number if score < so_far else best[i]
                least_score[i] = score if score < so_far else so_far
                least_square[i] = square if square < least_square[i] else least_square[i]
        run_labels, run_smallest = labels[start : start + _BLOCK], smallest[start : start + _BLOCK]
        for i in range(len(run_labels)):
            run_labels[i], run_smallest[i] = best[i], least_square[i]


@kernel
def disown(planes: Planes, means: Floats, factors: Floats, limit: Any, labels: Labels) -> None:
    """Write K to the label of each point whose square is over `limit` for all K classes.

    A block tries its points' own classes first, and those nearly always clear it.
    """
    n_classes = len(means)
    block = np.zeros((means.shape[1], _BLOCK), planes.dtype)
    whitened, squares = np.zeros(GROUP * _BLOCK, planes.dtype), np.zeros(_BLOCK, planes.dtype)
    in_doubt, tried_at = np.empty(_BLOCK, np.int32), np.zeros(n_classes, np.int64)
    for start in range(0, planes.shape[1], _BLOCK):
        _load(planes, start, block)
        own = labels[start : start + _BLOCK]
        for i in range(len(own)):
            in_doubt[i] = own[i] + 1
        untried, highest = 0, np.int32(0)
        for turn in range(n_classes):
            label = int(highest - 1 if turn else own[0])
            if tried_at[label] > start:
                while tried_at[untried] > start:
                    untried += 1
                label = untried
            tried_at[label] = start + 1
            _squares(block, means[label], factors[label], whitened, squares)
            highest = np.int32(0)
            for i in range(len(own)):
                in_doubt[i] = np.int32(0) if squares[i] <= limit else in_doubt[i]
                highest = max(highest, in_doubt[i])
            if highest == 0:
                break
        for i in range(len(own) if highest else 0):
            own[i] = n_classes if in_doubt[i] else own[i]
