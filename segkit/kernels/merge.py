"""Merging regions, always the cheapest pair, at the cost that a small model gives.

The rows of regions and borders are laid out in `graph`.
"""

import numpy as np
from numpy import float32 as f32
from numpy import uint32 as u32

from segkit.arrays import Floats, Labels
from segkit.kernels import graph as row
from segkit.kernels.jit import inline, kernel
from segkit.kernels.lanes import (
    WIDTH,
    if_at_most,
    load,
    root,
    rough_log,
    spread,
    spread_from,
    store,
    total,
)

N_TRAITS, N_FEATURES, N_HIDDEN = 16, 80, 32
_REGROWTH = 1.04  # A region's other borders are priced again once it has grown by this factor.


@inline
def _describe_region(regions: Floats, region: int, unit: f32, traits: Floats) -> None:
    """Write the logarithms of 16 traits that a region has by itself."""
    area, outline = regions[region, row.AREA], regions[region, row.OUTLINE] + f32(1)
    at = region * row.REGION_SIZE + row.AREA
    store(traits, region * WIDTH, load(regions, at) / spread(area))
    light, a, b = traits[region, 1], traits[region, 2], traits[region, 3]
    x, y = traits[region, row.X - row.AREA], traits[region, row.Y - row.AREA]
    traits[region, 0] = area * unit * unit
    traits[region, 1] = light + f32(20)
    traits[region, 2] = a + f32(40) if a > -30 else f32(10)
    traits[region, 3] = b + f32(50) if b > -40 else f32(10)
    traits[region, 4] = abs(traits[region, 4] - light * light) + f32(1)
    traits[region, 5] = abs(traits[region, 5] - a * a - b * b) + f32(1)
    traits[region, 6] = abs(x) + f32(0.3)
    traits[region, 7] = y + f32(1.5)
    traits[region, 8] = abs(traits[region, 8] - x * x) + f32(1e-5)
    traits[region, 9] = abs(traits[region, 9] - y * y) + f32(1e-5)
    traits[region, 10] += f32(0.003)
    traits[region, 11] = regions[region, row.FRAME] / outline + f32(0.05)
    traits[region, 12] = outline * outline / area
    traits[region, 13] = abs(regions[region, row.OUTLINE_CHANCES]) / outline + f32(0.01)
    traits[region, 14] = abs(regions[region, row.OUTLINE_CHANCES + 1]) / outline + f32(0.01)
    traits[region, 15] = 1
    store(traits, region * WIDTH, rough_log(load(traits, region * WIDTH)))


@inline
def _describe_pair(
    regions: Floats,
    traits: Floats,
    small: int,
    large: int,
    borders: Floats,
    border: int,
    unit: f32,
    features: Floats,
) -> None:
    """Write the features of two neighbours: their traits, then their border and differences."""
    store(features, 0, load(traits, small * WIDTH))
    store(features, WIDTH, load(traits, large * WIDTH))
    length = borders[border, row.LENGTH]
    store(
        features,
        2 * WIDTH,
        rough_log(load(borders, border * WIDTH) / spread(length) + spread(0.02)),
    )
    first, second = small * row.REGION_SIZE, large * row.REGION_SIZE
    share1, share2 = f32(1) / regions[small, row.AREA], f32(1) / regions[large, row.AREA]
    gaps = load(regions, first) * spread(share1) - load(regions, second) * spread(share2)
    store(features, 4 * WIDTH, root(gaps * gaps))
    at = 3 * WIDTH
    features[at] = abs(total(gaps * gaps) - features[4 * WIDTH] ** 2 - features[4 * WIDTH + 1] ** 2)
    for axis in range(3):
        bins = row.HISTOGRAMS + axis * WIDTH
        bins1 = load(regions, first + bins) * spread(share1)
        bins2 = load(regions, second + bins) * spread(share2)
        chi_square = total((bins1 - bins2) * (bins1 - bins2) / (bins1 + bins2 + spread(1e-6)))
        features[at + 1 + axis] = chi_square
        gap = regions[small, row.LAB + axis] * share1 - regions[large, row.LAB + axis] * share2
        features[at + 4 + axis] = abs(gap) + f32(0.5)
    features[at + 7] = length * unit
    for side, region in enumerate((small, large)):
        features[at + 8 + side] = length / (regions[region, row.OUTLINE] + f32(1))
        rest = abs(regions[region, row.OUTLINE_CHANCES] - borders[border, row.CHANCES]) + f32(0.2)
        features[at + 10 + side] = rest / (abs(regions[region, row.OUTLINE] - length) + f32(1))
        gap = regions[small, row.X + side] * share1 - regions[large, row.X + side] * share2
        features[at + 12 + side] = abs(gap)
    features[at + 14] = unit * unit / (share1 + share2)
    features[at + 15] = 1
    store(features, at, rough_log(load(features, at) + spread(0.02)))


@inline
def _price(features: Floats, hidden: Floats, output: Floats) -> f32:
    """Apply the model: (features + 1, hidden) weights, biases last, then (hidden + 1,) ones."""
    low = load(hidden, N_FEATURES * N_HIDDEN)
    high = load(hidden, N_FEATURES * N_HIDDEN + WIDTH)
    zero = low2 = high2 = spread(0)
    for i in range(0, N_FEATURES, 2):
        even, odd = spread_from(features, i), spread_from(features, i + 1)
        low += even * load(hidden, i * N_HIDDEN)
        high += even * load(hidden, i * N_HIDDEN + WIDTH)
        low2 += odd * load(hidden, i * N_HIDDEN + 2 * WIDTH)
        high2 += odd * load(hidden, i * N_HIDDEN + 3 * WIDTH)
    low, high = low + low2, high + high2
    low, high = if_at_most(low, zero, zero, low), if_at_most(high, zero, zero, high)
    return total(low * load(output, 0) + high * load(output, WIDTH)) + output[N_HIDDEN]


@inline
def _set_cost(costs: Floats, border: int, cost: f32) -> None:
    """`costs` is a binary tree of minima: node n has children 2n and 2n + 1, borders come last."""
    node = u32(len(costs) // 2 + border)
    while node and costs[node] != cost:
        costs[node] = cost
        cost = min(cost, costs[u32(node ^ 1)])
        node = u32(node >> 1)


@kernel
def merge_all(
    regions: Floats,
    borders: Floats,
    ends: Labels,
    unit: f32,
    hidden: Floats,
    output: Floats,
    size_weight: f32,
    work: tuple[Labels, Labels, Labels, Floats, Floats, Floats, Floats],
    merges: Labels,
    heights: Floats,
    seen: Floats,
) -> int:
    """Merge until no border is left. Write each kept and absorbed region; return their number.

    `ends` has the regions of border b at 2b and 2b + 1. While there is room, `seen` gets a row
    for each pair priced: its features, the number of merges so far, and its regions.
    """
    heads, links, border_with, priced_area, traits, features, costs = work
    for end in range(len(ends)):
        links[end], heads[ends[end]] = heads[ends[end]], end
        for column in range(3):
            regions[ends[end], row.OUTLINE + column] += borders[end >> 1, column]
    for region in range(1, len(regions)):
        _describe_region(regions, region, unit, traits)
    n_merges = n_seen = 0
    for turn in range(1, 2 * len(regions)):
        kept = turn
        if turn >= len(regions):  # Every border has its price by now.
            if costs[1] == np.inf:
                break
            node = 1
            while node < len(costs) // 2:
                node = 2 * node + (costs[2 * node] != costs[1])
            border = node - len(costs) // 2
            kept, gone = ends[2 * border], ends[2 * border + 1]
            if regions[kept, row.AREA] < regions[gone, row.AREA]:
                kept, gone = gone, kept
            merges[n_merges, 0], merges[n_merges, 1], heights[n_merges] = kept, gone, costs[1]
            n_merges += 1
            for column in range(row.REGION_SIZE):
                regions[kept, column] += regions[gone, column]
            for column in range(3):
                regions[kept, row.OUTLINE + column] -= f32(2) * borders[border, column]
            _describe_region(regions, kept, unit, traits)
            # The absorbed region's borders go first, marked as changed by a negative length.
            end, last = heads[gone], -1
            while end >= 0:
                ends[end] = kept
                borders[end >> 1, row.LENGTH] *= f32(-1)
                last, end = end, links[end]
            links[last], heads[kept] = heads[kept], heads[gone]
        # Drop spent borders from the list, and fold two with one neighbour into the first.
        end, last = heads[kept], -1
        while end >= 0:
            border, other = end >> 1, ends[end ^ 1]
            twin = border_with[other]
            is_live = borders[border, row.LENGTH] != 0
            if is_live and other != kept and twin < 0:
                border_with[other], last = border, end
            else:
                if is_live and other != kept:
                    length = borders[twin, row.LENGTH] - borders[border, row.LENGTH]
                    store(
                        borders,
                        twin * WIDTH,
                        load(borders, twin * WIDTH) + load(borders, border * WIDTH),
                    )
                    borders[twin, row.LENGTH] = length
                borders[border, row.LENGTH] = 0
                _set_cost(costs, border, f32(np.inf))
                if last < 0:
                    heads[kept] = links[end]
                else:
                    links[last] = links[end]
            end = links[end]
        has_grown = regions[kept, row.AREA] > f32(_REGROWTH) * priced_area[kept]
        if has_grown:
            priced_area[kept] = regions[kept, row.AREA]
        end = heads[kept]
        while end >= 0:
            border, other = end >> 1, ends[end ^ 1]
            border_with[other] = -1
            end = links[end]
            if borders[border, row.LENGTH] < 0 or (has_grown and other < turn):
                borders[border, row.LENGTH] = abs(borders[border, row.LENGTH])
                is_smaller = regions[kept, row.AREA] < regions[other, row.AREA]
                small, large = (kept, other) if is_smaller else (other, kept)
                _describe_pair(regions, traits, small, large, borders, border, unit, features)
                cost = _price(features, hidden, output) + size_weight * features[3 * WIDTH + 14]
                _set_cost(costs, border, cost)
                if n_seen < len(seen):
                    for i in range(N_FEATURES):
                        seen[n_seen, i] = features[i]
                    seen[n_seen, -3], seen[n_seen, -2], seen[n_seen, -1] = n_merges, small, large
                    n_seen += 1
    return n_merges
