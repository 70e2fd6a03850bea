"""The outlines of all labels as rings on pixel edges, in time linear in the image."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from segkit.kernels import outlines as kernels
from segkit.labels.runs import Runs
from segkit.support.arrays import Array, Labels, Mask


class Outlines(NamedTuple):
    """Rings in the order of label, then 4-connected piece, a piece's outer ring before its holes.

    Outer rings have a positive area by the shoelace formula, and holes a negative one.
    """

    corners: Array
    """(N, 2) int32 x and y. The image's top left corner is at 0, 0."""
    spans: Array
    """(R, 2): where each ring starts and ends in `corners`. Its first corner is not repeated."""
    labels: Labels
    is_outer: Mask

    @classmethod
    def of(cls, runs: Runs) -> Outlines:
        sides = np.column_stack([runs.starts, runs.ends]).reshape(-1)
        run_rows, run_labels, rows, n_runs = runs.rows, runs.labels, runs.firsts, len(runs.labels)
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
