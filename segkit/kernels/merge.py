"""Merging regions, always the cheapest pair, at the cost that a small model gives.

The rows of regions and borders are laid out in `graph`. Border b has two ends, 2b and 2b + 1, one
in each of its regions. A region's ends form a linked list.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32
from numpy import uint32 as u32

from segkit.kernels import graph as row
from segkit.kernels.jit import inline, kernel
from segkit.kernels.simd import (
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
from segkit.support.arrays import Floats, Labels

N_FEATURES, N_HIDDEN = 5 * WIDTH, 2 * WIDTH
# Features: the traits of the smaller region and of the larger one, then these.
BORDER, CONTRASTS, CUE_GAPS = 2 * WIDTH, 3 * WIDTH, 4 * WIDTH
PAIR_SIZE = CONTRASTS + 15
_AREA, _SPINDLINESS = 0, 12
_REGROWTH = 1.04  # A region's other borders are priced again once it has grown by this factor.


class Graph(NamedTuple):
    """The state of one run of merges."""

    regions: Floats
    borders: Floats
    """A length of zero marks a spent border, and a negative one a border to be priced again."""
    ends: Labels
    """The region of each end."""
    links: Labels
    """The next end in the same region, or -1."""
    heads: Labels
    """The first end of each region; -1 to begin with."""
    border_with: Labels
    """While one region's list is tidied, its border with each other one; otherwise -1."""
    priced_areas: Floats
    traits: Floats
    costs: Floats
    """A binary tree of minima: node n has children 2n and 2n + 1, and the borders come last."""


@inline
def _describe_region(regions: Floats, region: int, unit: f32, traits: Floats) -> None:
    """Write the logarithms of 16 traits: size, colour, crowding, place, extent and outline."""
    at, own = region * row.REGION_SIZE, region * WIDTH
    area, outline = regions[u32(region), row.AREA], regions[u32(region), row.OUTLINE] + f32(1)
    store(traits, own, load(regions, at + row.AREA) / spread(area))
    light, a, b = traits[u32(own + 1)], traits[u32(own + 2)], traits[u32(own + 3)]
    x, y = traits[u32(own + 6)], traits[u32(own + 7)]
    for i, trait in enumerate(
        (
            area * unit * unit,
            light + f32(20),
            np.exp2(regions[u32(region), row.LOG_WIDTH] / area),
            max(b + f32(50), f32(10)),
            abs(traits[u32(own + 4)] - light * light) + f32(1),
            abs(traits[u32(own + 5)] - a * a - b * b) + f32(1),
            regions[u32(region), row.CROWD] / area + f32(0.2),
            y + f32(1.5),
            abs(traits[u32(own + 8)] - x * x) + f32(1e-5),
            abs(traits[u32(own + 9)] - y * y) + f32(1e-5),
            traits[u32(own + 10)] + f32(0.003),
            regions[u32(region), row.FRAME] / outline + f32(0.05),
            outline * outline / area,
            abs(regions[u32(region), row.OUTLINE_CHANCES]) / outline + f32(0.01),
            abs(regions[u32(region), row.OUTLINE_CHANCES + 1]) / outline + f32(0.01),
            traits[u32(own + 15)] + f32(0.3),
        )
    ):
        traits[u32(own + i)] = trait
    store(traits, own, rough_log(load(traits, own)))


@inline
def _describe_pair(
    regions: Floats, small: u32, large: u32, borders: Floats, border: u32, unit: f32, out: Floats
) -> None:
    """Write the features that two neighbours have together."""
    length, chance = borders[border, row.LENGTH], borders[border, row.CHANCES]
    store(out, BORDER, rough_log(load(borders, border * WIDTH) / spread(length) + spread(0.02)))
    first, second = small * row.REGION_SIZE, large * row.REGION_SIZE
    share1, share2 = spread(1 / regions[small, row.AREA]), spread(1 / regions[large, row.AREA])
    gaps = load(regions, first + row.AREA) * share1 - load(regions, second + row.AREA) * share2
    # Of these gaps, those of Lab stay in columns 1 to 3, and those of x and y in 6 and 7.
    store(out, CONTRASTS, root(gaps * gaps))
    gaps = load(regions, first) * share1 - load(regions, second) * share2
    store(out, CUE_GAPS, root(gaps * gaps))
    out[CONTRASTS] = abs(total(gaps * gaps) - out[CUE_GAPS] ** 2 - out[CUE_GAPS + 1] ** 2)
    for histogram in range(4):
        bins1 = load(regions, first + row.HISTOGRAMS + histogram * WIDTH) * share1
        bins2 = load(regions, second + row.HISTOGRAMS + histogram * WIDTH) * share2
        chi_squares = (bins1 - bins2) * (bins1 - bins2) / (bins1 + bins2 + spread(1e-6))
        out[u32(CONTRASTS + 8 + histogram)] = total(chi_squares)
    for column, region in ((4, small), (5, large)):
        outline = regions[region, row.OUTLINE]
        other_chances = abs(regions[region, row.OUTLINE_CHANCES] - chance) + f32(0.2)
        out[u32(CONTRASTS + column)] = length / (outline + f32(1))
        out[u32(CONTRASTS + 8 + column)] = other_chances / (abs(outline - length) + f32(1))
    out[CONTRASTS + 14] = length * unit
    out[PAIR_SIZE] = unit * unit / (1 / regions[small, row.AREA] + 1 / regions[large, row.AREA])
    store(out, CONTRASTS, rough_log(load(out, CONTRASTS) + spread(0.02)))


@inline
def _price(features: Floats, model: Floats) -> f32:
    """Apply a model, whose rows are the weights of each feature, the biases, and the output's
    weights. The last row has the output's bias, the weight of the pair's size, and the weight and
    the logarithm of the thickness below which a region is a sliver, and readier to merge."""
    low, high = load(model, N_FEATURES * N_HIDDEN), load(model, N_FEATURES * N_HIDDEN + WIDTH)
    zero = low2 = high2 = spread(0)
    for i in range(0, N_FEATURES, 2):
        even, odd = spread_from(features, i), spread_from(features, i + 1)
        low += even * load(model, i * N_HIDDEN)
        high += even * load(model, i * N_HIDDEN + WIDTH)
        low2 += odd * load(model, i * N_HIDDEN + 2 * WIDTH)
        high2 += odd * load(model, i * N_HIDDEN + 3 * WIDTH)
    low, high, at = low + low2, high + high2, (N_FEATURES + 1) * N_HIDDEN
    low = if_at_most(low, zero, zero, low) * load(model, at)
    high = if_at_most(high, zero, zero, high) * load(model, at + WIDTH)
    extras = model[N_FEATURES + 2]
    thickness = f32(0.5) * (features[_AREA] - features[_SPINDLINESS])  # Area over outline.
    cost = total(low + high) + extras[0] + extras[1] * features[PAIR_SIZE]
    # A sliver merges last of all below the default level. Sooner, it would bridge its neighbours.
    just_below = f32(-0.1) / (f32(1) + abs(cost))
    return min(cost, max(cost + extras[2] * min(thickness - extras[3], f32(0)), just_below))


@inline
def _set_cost(costs: Floats, border: u32, cost: f32) -> None:
    node = u32(len(costs) // 2 + border)
    while node and costs[node] != cost:
        costs[node] = cost
        cost = min(cost, costs[u32(node ^ 1)])
        node = u32(node >> 1)


@inline
def _cheapest(costs: Floats) -> int:
    node = 1
    while node < len(costs) // 2:
        node = 2 * node + (costs[u32(2 * node)] != costs[1])
    return node - len(costs) // 2


@inline
def _absorb(graph: Graph, kept: int, gone: int, border: int) -> None:
    """Add one region's sums to another's, and put its ends first in that one's list."""
    regions, borders, ends, links, heads = graph[:5]
    for column in range(0, row.REGION_SIZE, WIDTH):
        at = kept * row.REGION_SIZE + column
        store(regions, at, load(regions, at) + load(regions, gone * row.REGION_SIZE + column))
    for column in range(3):
        regions[u32(kept), row.OUTLINE + column] -= f32(2) * borders[u32(border), column]
    end = last = heads[u32(gone)]
    while end >= 0:
        ends[u32(end)] = kept
        borders[u32(end >> 1), row.LENGTH] *= f32(-1)
        last, end = end, links[u32(end)]
    links[u32(last)], heads[u32(kept)] = heads[u32(kept)], heads[u32(gone)]


@inline
def _tidy(graph: Graph, region: int) -> None:
    """Drop spent borders from a region's list, and fold two with one neighbour into the first."""
    _, borders, ends, links, heads, border_with = graph[:6]
    end, last = heads[u32(region)], -1
    while end >= 0:
        border, other = u32(end >> 1), ends[u32(end ^ 1)]
        twin, length = border_with[u32(other)], borders[border, row.LENGTH]
        is_live = (length != 0) & (other != region)
        if is_live & (twin < 0):
            border_with[u32(other)], last = border, end
        else:
            if is_live:
                borders[border, row.LENGTH] = -length
                sums = load(borders, twin * WIDTH) + load(borders, border * WIDTH)
                store(borders, twin * WIDTH, sums)
            borders[border, row.LENGTH] = 0
            _set_cost(graph.costs, border, f32(np.inf))
            if last < 0:
                heads[u32(region)] = links[u32(end)]
            else:
                links[u32(last)] = links[u32(end)]
        end = links[u32(end)]


@kernel
def merge_all(
    graph: Graph,
    unit: f32,
    model: Floats,
    features: Floats,
    merges: Labels,
    heights: Floats,
    seen: Floats,
) -> int:
    """Merge until no border is left. Write each kept and absorbed region; return their number.

    With an empty model, a border costs its mean first chance. While there is room, `seen` gets a
    row for each pair priced: its features, the number of merges so far, and its regions.
    """
    regions, borders, ends, links, heads, border_with, priced_areas, traits, costs = graph
    for end in range(len(ends)):
        links[end], heads[u32(ends[end])] = heads[u32(ends[end])], end
        for column in range(3):
            regions[u32(ends[end]), row.OUTLINE + column] += borders[end >> 1, column]
    n_merges = n_seen = 0
    # Each region has a turn to price its borders with those before it; later turns are merges.
    for turn in range(1, 2 * len(regions)):
        kept = turn
        if turn >= len(regions):
            if costs[1] == np.inf:
                break
            cheapest = _cheapest(costs)
            kept, gone = ends[2 * cheapest], ends[2 * cheapest + 1]
            if regions[kept, row.AREA] < regions[gone, row.AREA]:
                kept, gone = gone, kept
            merges[n_merges, 0], merges[n_merges, 1], heights[n_merges] = kept, gone, costs[1]
            n_merges += 1
            _absorb(graph, kept, gone, cheapest)
            _tidy(graph, kept)
        _describe_region(regions, kept, unit, traits)
        area = regions[kept, row.AREA]
        has_grown = area > f32(_REGROWTH) * priced_areas[kept]
        priced_areas[kept] = area if has_grown else priced_areas[kept]
        end = heads[kept]
        while end >= 0:
            border, other = u32(end >> 1), u32(ends[u32(end ^ 1)])
            border_with[other], end = -1, links[u32(end)]
            if not (borders[border, row.LENGTH] < 0) | (has_grown & (other < turn)):
                continue
            borders[border, row.LENGTH] = abs(borders[border, row.LENGTH])
            cost = borders[border, row.CHANCES] / borders[border, row.LENGTH]
            small, large = other, u32(kept)
            if area < regions[other, row.AREA]:
                small, large = large, small
            if len(model):
                store(features, 0, load(traits, small * WIDTH))
                store(features, WIDTH, load(traits, large * WIDTH))
                _describe_pair(regions, small, large, borders, border, unit, features)
                cost = _price(features, model)
            _set_cost(costs, border, cost)
            if n_seen < len(seen):
                for column in range(0, N_FEATURES, WIDTH):
                    store(seen, n_seen * (N_FEATURES + 3) + column, load(features, column))
                seen[n_seen, -3], seen[n_seen, -2], seen[n_seen, -1] = n_merges, small, large
                n_seen += 1
    return n_merges


@kernel
def join_roots(pairs: Labels, parents: Labels, sizes: Labels) -> None:
    """Join the pairs in order, and replace each by the kept root and the absorbed one."""
    for i in range(len(pairs)):
        for side in range(2):
            while parents[pairs[i, side]] != pairs[i, side]:
                pairs[i, side] = parents[pairs[i, side]]
        kept, gone = pairs[i, 0], pairs[i, 1]
        if sizes[kept] < sizes[gone]:
            kept, gone = gone, kept
        if kept != gone:
            pairs[i, 0], pairs[i, 1], parents[gone] = kept, gone, kept
            sizes[kept] += sizes[gone]


@kernel
def find_meetings(
    pairs: Labels, parents: Labels, absorbed_at: Labels, never: int, steps: Labels
) -> None:
    """Climb from both regions of a pair, always from the one absorbed sooner, until they meet."""
    for i in range(len(pairs)):
        first, second, step = u32(pairs[i, 0]), u32(pairs[i, 1]), 0
        while first != second and step < never:
            if absorbed_at[second] < absorbed_at[first]:
                first, second = second, first
            first, step = u32(parents[first]), absorbed_at[first]
        steps[i] = step
