"""Millions of corners as JSON text."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from segkit.kernels.outlines import spell_rings
from segkit.labels.outlines import Outlines
from segkit.support.arrays import Array

_CORNERS_PER_BATCH = 1 << 18


def spelled(
    outlines: Outlines,
    openings: Sequence[str],
    xs: Sequence[str],
    ys: Sequence[str],
    *,
    is_closed: bool,
    step: int = 1,
) -> Iterator[tuple[bool, Any]]:
    """Yield the rings' text in parts, and whether each is the start of a label's.

    Args:
        outlines: Their corners are places in `xs` and `ys`, whose texts end in a comma.
        openings: What stands before a hole, a further polygon, and a label's first polygon.
        is_closed: Repeat each ring's first corner.
        step: -1 walks the rings backwards.
    """
    letters = np.array([*openings, *xs, *ys], np.bytes_)[:, None].view(np.uint8)
    words = np.column_stack([letters, np.count_nonzero(letters, axis=1).astype(np.uint8)])
    bases, opens_label = (len(openings), len(openings) + len(xs)), outlines.opens_label
    rings = np.column_stack([outlines.spans, outlines.is_outer.astype(np.int64) + opens_label])
    ends: Array = np.cumsum(rings[:, 1] - rings[:, 0] + 2)
    start = 0
    while start < len(rings):
        before = ends[start - 1] if start else 0
        stop = max(start + 1, int(np.searchsorted(ends, before + _CORNERS_PER_BATCH)))
        text = np.empty(2 * words.shape[1] * (ends[stop - 1] - before), np.uint8)
        offsets = np.zeros(stop - start + 1, np.int64)
        batch = rings[start:stop]
        spell_rings(outlines.corners, batch, step, is_closed, words, bases, text, offsets[1:])
        cuts, view = [*offsets[:-1][opens_label[start:stop]].tolist(), offsets[-1]], text.data
        if cuts[0]:
            yield False, view[: cuts[0]]
        for first, end in pairwise(cuts):
            yield True, view[first:end]
        start = stop
