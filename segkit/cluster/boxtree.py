"""A tree of bounding boxes, for finding the points near a place."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from segkit.kernels.climb import LEAF, z_order_codes
from segkit.support.arrays import Array, Floats, Planes
from segkit.support.parallel import on_own_thread

_QUICKLY_SORTED = 1 << 22


def z_order(planes: Planes) -> Array:
    """Return an order of the points that keeps neighbours together."""
    leading = planes[:31]
    n_bits = min(20, 62 // len(leading))
    offsets = leading - leading.min(axis=1, keepdims=True)
    steps = offsets / (offsets.max() or 1) * ((1 << n_bits) - 1)
    codes = np.zeros(planes.shape[1], np.int64)
    z_order_codes(steps.astype(np.int64, order="C"), n_bits, codes)
    sort = partial(codes.argsort, kind="stable")
    return on_own_thread(sort) if len(codes) > _QUICKLY_SORTED else sort()


class BoxTree(NamedTuple):
    """The arrays that `kernels.climb` searches. A point is found within its squared reach."""

    planes: Planes
    reaches: Floats
    lows: Floats
    highs: Floats
    node_reaches: Floats

    @classmethod
    def of(cls, planes: Planes, reaches: Floats) -> BoxTree:
        """Build it on points that are in `z_order`."""
        return cls(
            planes,
            reaches,
            -_maxima_by_node(-planes.T),
            _maxima_by_node(planes.T),
            _maxima_by_node(reaches),
        )


def _maxima_by_node(values: Floats) -> Floats:
    leaves = np.maximum.reduceat(values, np.arange(0, len(values), LEAF))
    width = 1 << (len(leaves) - 1).bit_length()
    nodes = np.full((2 * width, *values.shape[1:]), -np.inf)
    nodes[width : width + len(leaves)] = leaves
    while width > 1:
        level = nodes[width : 2 * width]
        np.maximum(level[::2], level[1::2], out=nodes[width // 2 : width])
        width //= 2
    return nodes
