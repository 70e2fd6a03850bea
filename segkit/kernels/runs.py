"""Label maps as runs of equal pixels, and graphs as lists of pairs.

Run i covers the flat positions from `starts[i]` to `starts[i + 1]`, within one row. Run 0 is empty
and stands for the pixels without data. Loops over specks add conditions up rather than branch on
them, because no processor can predict them.
"""

import numpy as np
from numpy import uint32 as u32

from segkit.kernels.jit import inline, kernel
from segkit.kernels.simd import WIDTH, spread_from, store
from segkit.support.arrays import Array, Floats, Labels


@kernel
def find_runs(labels: Labels, starts: Labels, values: Labels, links: Labels) -> tuple[int, int]:
    """Write the runs of (H, W) labels, and links between alike ones that touch; count both."""
    height, width = labels.shape
    starts[0] = values[0] = 0
    run = upper = n_links = 0
    for y in range(height):
        row, above = labels[y], labels[max(y - 1, 0)]
        last = last_above = np.int32(-1)
        for x in range(width):
            label, label_above = row[x], above[x]
            is_new, is_new_above = label != last, (label_above != last_above) & (y > 0)
            starts[u32(run + 1)], values[u32(run + 1)] = y * width + x, label
            run += is_new
            upper += is_new_above
            links[u32(2 * n_links)], links[u32(2 * n_links + 1)] = upper * (label != 0), run
            n_links += (is_new | is_new_above) & ((label == label_above) & (y > 0) | (label == 0))
            last, last_above = label, label_above
    starts[run + 1] = height * width
    return run + 1, n_links


@kernel
def find_contacts(starts: Labels, pieces: Labels, width: int, pairs: Labels) -> int:
    """Write the two pieces wherever runs of different ones touch; return how often they do."""
    n_pairs = 0
    upper = lower = 1
    row_start = width
    for run in range(1, len(pieces)):
        opens_row = starts[run] == row_start
        row_start += width * opens_row
        lower += starts[run] < width
        pairs[u32(n_pairs), 0], pairs[u32(n_pairs), 1] = pieces[u32(run - 1)], pieces[run]
        n_pairs += not opens_row
    while lower < len(pieces):
        first, second = pieces[u32(upper)], pieces[u32(lower)]
        pairs[u32(n_pairs), 0], pairs[u32(n_pairs), 1] = first, second
        n_pairs += first != second
        lead = starts[u32(upper + 1)] + width - starts[u32(lower + 1)]
        upper += lead <= 0
        lower += lead >= 0
    return n_pairs


@inline
def _root(parents: Labels, node: int) -> int:
    while parents[u32(node)] != node:
        above = parents[u32(parents[u32(node)])]
        parents[u32(node)] = above
        node = above
    return node


@kernel
def unite(pairs: Labels, groups: Labels) -> int:
    """Number the groups that `pairs` join, in order of their first nodes; return their number."""
    for node in range(len(groups)):
        groups[node] = node
    for i in range(len(pairs)):
        # Two steps up are taken unasked, which nearly always spares the loop.
        first = _root(groups, groups[u32(groups[u32(pairs[i, 0])])])
        second = _root(groups, groups[u32(groups[u32(pairs[i, 1])])])
        low = min(first, second)
        groups[u32(max(first, second))] = low
        groups[u32(pairs[i, 0])] = groups[u32(pairs[i, 1])] = low
    n_groups = 0
    for node in range(len(groups)):
        parent = groups[node]
        groups[node] = n_groups
        groups[node] = groups[u32(parent)]
        n_groups += parent == node
    return n_groups


@kernel
def add_rows(rows: Floats, groups: Labels, totals: Floats) -> None:
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            totals[u32(groups[row]), column] += rows[row, column]


@kernel
def paint(starts: Labels, pieces: Labels, labels: Floats, out: Floats) -> None:
    """Fill each run with its piece's label. Labels and `out` are int32 seen as float32."""
    for run in range(len(pieces)):
        at, stop = np.int64(starts[run]), starts[run + 1]
        if stop + WIDTH <= len(out):  # What spills over is painted again by the next run.
            label = spread_from(labels, pieces[run])
            store(out, at, label)
            while at + WIDTH < stop:
                at += WIDTH
                store(out, at, label)
        else:
            while at < stop:
                out[at] = labels[pieces[run]]
                at += 1


@kernel
def rename_pairs(pairs: Labels, names: Labels, wanted: Array) -> int:
    """Rename both ends. Move to the front those that part two nodes above 0, one being wanted."""
    n_kept = 0
    last_low = last_high = 0
    for i in range(len(pairs)):
        first, second = names[u32(pairs[i, 0])], names[u32(pairs[i, 1])]
        low, high = min(first, second), max(first, second)
        pairs[u32(n_kept), 0], pairs[u32(n_kept), 1] = low, high
        is_new = (low != last_low) | (high != last_high)
        n_kept += is_new & (low != 0) & (low != high) & (wanted[u32(low)] | wanted[u32(high)])
        last_low, last_high = low, high
    return n_kept


@kernel
def find_closest(pairs: Labels, totals: Floats, gaps: Floats, closest: Labels) -> None:
    """Lower each node's gap to that of the partner with the closest mean, and note that one."""
    count = totals.shape[1] - 1
    for i in range(len(pairs)):
        first, second = u32(pairs[i, 0]), u32(pairs[i, 1])
        gap = 0.0
        share1, share2 = 1 / totals[first, count], 1 / totals[second, count]
        for channel in range(count):
            gap += (totals[first, channel] * share1 - totals[second, channel] * share2) ** 2
        gap = min(gap, 1e308)
        for node, partner in ((first, second), (second, first)):
            known, best = closest[node], gaps[node]
            closest[node] = np.int32(partner) if gap < best else known
            gaps[node] = min(gap, best)


@kernel
def span(pairs: Labels, areas: Floats, parents: Labels, smaller: Floats) -> None:
    """Join the pairs in order. Write the area of each one's smaller side, or -1 if both are one."""
    for i in range(len(pairs)):
        first, second = _root(parents, pairs[i, 0]), _root(parents, pairs[i, 1])
        smaller[i] = -1
        if first != second:
            smaller[i] = min(areas[first], areas[second])
            parents[max(first, second)] = min(first, second)
            areas[min(first, second)] = areas[first] + areas[second]
