"""Grouping modes into mean-shift regions, the leaves of the merge tree.

Edge 2p joins pixel p to the one on its right, and edge 2p + 1 to the one below.
"""

import numpy as np
from numpy import float32 as f32
from numpy import uint32 as u32

from segkit.kernels.jit import inline, kernel
from segkit.support.arrays import Array, Floats, Labels

NO_EDGE = 255


@kernel
def grade_edges(modes: Floats, barriers: Floats, gain: float, grades: Array) -> None:
    """Grade each edge by the gap between its (H, W, 4) modes and by the barrier at its ends."""
    height, width = barriers.shape
    for y in range(height):
        below = u32(min(y + 1, height - 1))
        for x in range(width):
            beside = u32(min(x + 1, width - 1))
            across = down = f32(0)
            for axis in range(3):
                across += (modes[y, x, axis] - modes[y, beside, axis]) ** 2
                down += (modes[y, x, axis] - modes[below, x, axis]) ** 2
            across = np.sqrt(across) * f32(gain) + barriers[y, x] + barriers[y, beside]
            down = np.sqrt(down) * f32(gain) + barriers[y, x] + barriers[below, x]
            has_across, has_down = across >= 0 and beside != x, down >= 0 and below != y
            grades[0, y, x] = u32(min(across, f32(NO_EDGE - 1))) if has_across else NO_EDGE
            grades[1, y, x] = u32(min(down, f32(NO_EDGE - 1))) if has_down else NO_EDGE


@inline
def _root(parents: Labels, node: int) -> int:
    parent = parents[u32(node)]
    while parents[u32(parent)] != parent:
        parent = parents[u32(parent)]
    parents[u32(node)] = parent
    return parent


@kernel
def join_groups(
    edges: Array, width: int, tolerance: float, least: float, groups: Floats, parents: Labels
) -> int:
    """Join the groups at each edge if their means are close or one has under `least` pixels.

    A row of `groups` is a mean mode and a count. Returns how many edges still part two groups;
    those are moved to the front.
    """
    n_kept = 0
    for edge in edges:
        first = u32(_root(parents, edge >> 1))
        second = u32(_root(parents, (edge >> 1) + (width if edge & 1 else 1)))
        if first == second:
            continue
        if groups[first, 3] < groups[second, 3]:
            first, second = second, first
        d0, d1 = groups[second, 0] - groups[first, 0], groups[second, 1] - groups[first, 1]
        d2 = groups[second, 2] - groups[first, 2]
        if d0 * d0 + d1 * d1 + d2 * d2 < tolerance**2 or groups[second, 3] < least:
            parents[second] = first
            groups[first, 3] += groups[second, 3]
            share = groups[second, 3] / groups[first, 3]
            groups[first, 0] += share * d0
            groups[first, 1] += share * d1
            groups[first, 2] += share * d2
        else:
            edges[u32(n_kept)] = edge
            n_kept += 1
    return n_kept


@kernel
def number_groups(parents: Labels, groups: Floats, labels: Labels) -> int:
    """Number the groups from 1 in `labels`, which starts as zeros; NaN groups keep 0."""
    n_labels = 0
    for pixel in range(len(parents)):
        root = u32(_root(parents, pixel))
        if labels[root] == 0 and groups[root, 0] == groups[root, 0]:
            n_labels += 1
            labels[root] = n_labels
        labels[pixel] = labels[root]
    return n_labels
