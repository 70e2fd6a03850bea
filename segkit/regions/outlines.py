"""The outlines of all labels as rings on pixel edges, in time linear in the picture."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from segkit.arrays import Array, Labels, Mask
from segkit.kernels import outlines as kernels
from segkit.parallel import map_chunks

_CHUNK = 1 << 18


class Outlines(NamedTuple):
    """Rings in the order of label, then 4-connected piece, a piece's outer ring before its holes.

    Outer rings have a positive area by the shoelace formula, and holes a negative one.
    """

    corners: Array
    """(N, 2) int32 x and y. The picture's top left corner is at 0, 0."""
    spans: Array
    """(R, 2): where each ring starts and ends in `corners`. Its first corner is not repeated."""
    labels: Labels
    is_outer: Mask

    @classmethod
    def of(cls, labels: Labels) -> Outlines:
        sides, run_rows, run_labels = _runs(labels)
        n_runs = len(run_labels)
        rows = np.searchsorted(run_rows, np.arange(len(labels) + 1, dtype=np.int32))
        pieces, following = np.arange(n_runs), np.empty(2 * n_runs, np.int64)
        kernels.find_pieces(sides, run_labels, rows, pieces)
        kernels.link_edges(sides, rows, pieces, np.full(n_runs, -1), following)
        # Room for the most that there can be. What is never written costs no memory.
        corners, rings = np.empty((4 * n_runs, 2), np.int32), np.empty((n_runs, 2), np.int64)
        firsts, ends = rings[: kernels.trace_rings(sides, run_rows, following, corners, rings)].T
        spans = np.column_stack([np.concatenate([[0], ends[:-1]]), ends])
        ring_labels = run_labels[firsts]
        order = np.lexsort((pieces[firsts], ring_labels))[np.count_nonzero(ring_labels == 0) :]
        is_outer = pieces[firsts] == firsts
        return cls(corners[: ends[-1]], spans[order], ring_labels[order], is_outer[order])


def _runs(labels: Labels) -> tuple[Array, Array, Labels]:
    """Return the x of each run's two sides, its row and its label."""
    height, width = labels.shape

    def find(top: int, end: int) -> tuple[Array, Array, Labels]:
        strip = labels[top:end]
        is_start = np.ones(strip.shape, np.bool_)
        np.not_equal(strip[:, 1:], strip[:, :-1], out=is_start[:, 1:])
        starts = np.flatnonzero(is_start)
        rows = starts // width
        sides = np.empty((len(starts), 2), np.int32)
        sides[:, 0] = starts - rows * width
        sides[:, 1] = np.append(starts[1:], strip.size) - rows * width
        return sides.reshape(-1), (rows + top).astype(np.int32), strip.take(starts)

    parts = map_chunks(find, height, max(1, _CHUNK // width))
    sides, rows, run_labels = (np.concatenate(part) for part in zip(*parts, strict=True))
    return sides, rows, run_labels
