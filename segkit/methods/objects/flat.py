"""What a graphic needs beyond the network, which gets nearly all of it right, but not all.

These rules are for crowds only, as a photograph with few levels has flat patches that mean nothing.
"""

from collections.abc import Sequence

import numpy as np

from segkit.kernels.graph import AREA, CONTRAST, LAB, LENGTH
from segkit.methods.objects.graph import RegionGraph
from segkit.support.arrays import Array, Floats, Mask

_LEAST_STEP = 1.9  # In Lab, and more than one level of a faint image after stretching.
_MOST_STEPS = 0.5  # For each pixel of a flat patch. The least noise makes more.
_BELOW_LEVEL = -1.0


def corrected(heights: Floats, graphs: Sequence[RegionGraph]) -> Floats:
    """Return the heights of the borders, on the right side of the default level of zero.

    A clear step between two flat patches is a border. A line of blended pixels that would be left
    alone between two regions belongs to the one that is more like it.
    """
    ends, is_blend = graphs[0].ends, _is_blend(graphs)
    is_flat = sum(graph.inner_steps for graph in graphs) < _MOST_STEPS * graphs[0].regions[:, AREA]
    steps = sum(graph.borders[:, CONTRAST] for graph in graphs) / graphs[0].borders[:, LENGTH]
    is_sure = (is_flat & ~is_blend)[ends].all(axis=1) & (steps > _LEAST_STEP)
    heights = np.where(is_sure & (heights < 1), np.exp(np.minimum(heights - 1, 0) / 8), heights)
    is_long = graphs[0].borders[:, LENGTH, None] > graphs[0].regions[ends, AREA] / 4
    is_rim = is_blend[ends] & ~is_blend[ends[:, ::-1]] & is_long
    rims, sides = np.nonzero(is_rim & (steps > _LEAST_STEP)[:, None])
    blends = ends[rims, sides]
    # Such a line must not be a bridge, through another beside it or at a corner where it ends.
    is_line = np.isin(ends, blends)
    is_bridge = is_line.all(axis=1) | (is_line & ~is_long).any(axis=1)
    heights[is_bridge] = np.maximum(heights[is_bridge], 0.1)
    is_alone = ~np.isin(blends, blends[heights[rims] < 0])
    order = np.flatnonzero(is_alone)[np.argsort(steps[rims[is_alone]], kind="stable")]
    heights[rims[order[np.unique(blends[order], return_index=True)[1]]]] = _BELOW_LEVEL
    return heights


def _is_blend(graphs: Sequence[RegionGraph]) -> Mask:
    """Return the thin regions whose neighbours lie in opposite directions of colour."""
    graph = graphs[0]

    def along_outline(values: Array | float) -> Floats:
        weights = np.broadcast_to(graph.borders[:, LENGTH, None] * values, graph.ends.shape)
        return np.bincount(graph.ends.ravel(), weights.ravel(), len(graph.regions)) * 1.0

    areas, outlines = graph.regions[:, AREA], along_outline(1)
    sums = np.hstack([one.regions[:, LAB : LAB + 3] for one in graphs])
    colors = sums / np.maximum(areas[:, None], 1)
    steps = colors[graph.ends[:, 1]] - colors[graph.ends[:, 0]]
    directions = steps / (np.linalg.norm(steps, axis=1, keepdims=True) + 1e-6)
    pulls = [along_outline(np.outer(axis, [1, -1])) for axis in directions.T]
    return (areas < 0.7 * outlines) & (np.linalg.norm(pulls, axis=0) < 0.9 * outlines)
