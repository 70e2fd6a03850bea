"""Grouping modes into mean-shift regions, the leaves of the merge tree.

Edge 2p joins pixel p to the one on its right, and edge 2p + 1 to the one below.
"""

import numpy as np
from numpy import float32 as f32
from numpy import uint32 as u32

from segkit.kernels.jit import Count, inline, kernel
from segkit.support.arrays import Array, Floats, Labels, Mask

NO_EDGE = 255
_SAME = 1e-6  # A squared gap that only rounding makes.


@kernel
def grade_edges(modes: Floats, axes: Count, barriers: Floats, gain: float, grades: Array) -> None:
    """Grade each edge by the gap between its modes and by the barrier at its ends."""
    height, width = barriers.shape
    for y in range(height):
        below = u32(min(y + 1, height - 1))
        for x in range(width):
            beside = u32(min(x + 1, width - 1))
            across = down = f32(0)
            for axis in range(len(axes) or modes.shape[2] - 1):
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
    edges: Array,
    width: int,
    is_barrier: Mask,
    limits: tuple[float, float, float],
    axes: Count,
    groups: Floats,
    parents: Labels,
) -> int:
    """Join the groups at each edge if their means are close or one has under `least` pixels.

    At a barrier, means that are close but not the same join only a group under `sizable` pixels.
    A row of `groups` is a mean mode and a count. Returns how many edges still part two groups;
    those are moved to the front.
    """
    tolerance, least, sizable = limits
    count, n_kept = len(axes) or groups.shape[1] - 1, 0
    for edge in edges:
        first = u32(_root(parents, edge >> 1))
        second = u32(_root(parents, (edge >> 1) + (width if edge & 1 else 1)))
        if first == second:
            continue
        if groups[first, count] < groups[second, count]:
            first, second = second, first
        gap, area = f32(0), groups[second, count]
        for axis in range(count):
            gap += (groups[second, axis] - groups[first, axis]) ** 2
        is_open = area < sizable or gap < _SAME or not is_barrier[u32(edge >> 1)]
        if (gap < tolerance**2 and is_open) or area < least:
            parents[second] = first
            groups[first, count] += area
            share = area / groups[first, count]
            for axis in range(count):
                groups[first, axis] += share * (groups[second, axis] - groups[first, axis])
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
