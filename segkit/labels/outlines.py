"""The outlines of all labels as rings on pixel edges, in time linear in the image."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from segkit.kernels import keyholes, simplify
from segkit.kernels import outlines as kernels
from segkit.labels.runs import Runs
from segkit.support import checks
from segkit.support.arrays import Array, Labels, Mask

_RINGS_AT_ONCE = 1 << 16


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
    def of(cls, runs: Runs, chosen: Mask | None = None, tolerance: float = 0.0) -> Outlines:
        """Trace the `chosen` labels, or all but 0, straying by at most `tolerance` pixels."""
        tolerance = checks.not_negative("simplify", tolerance)
        if chosen is not None:
            runs = runs.renumbered(np.arange(len(chosen), dtype=np.int32) * chosen)
        rings, pieces = _traced(runs)
        if tolerance:
            rings = _simplified(rings, runs.shape, tolerance)
        order = np.lexsort((pieces, rings.labels))[np.count_nonzero(rings.labels == 0) :]
        return cls(rings.corners, rings.spans[order], rings.labels[order], rings.is_outer[order])

    @property
    def opens_label(self) -> Mask:
        """Whether each ring is its label's first."""
        return np.diff(self.labels, prepend=0) != 0

    def without_holes(self) -> Outlines:
        """Return one ring for each piece, which reaches its holes through slits of no width."""
        if self.is_outer.all():
            return self
        corners, spans = _from_top_left(self.corners, self.spans, self.is_outer)
        outers, holes = np.flatnonzero(self.is_outer), np.flatnonzero(~self.is_outer)
        edges, feet = np.full(len(spans), -1), np.full(len(spans), -1.0)
        keyholes.find_slits(corners, spans, np.append(outers, len(spans)), edges, feet)

        tips = spans[holes, 0]
        slits = corners[tips, None].repeat(3, axis=1)
        slits[:, ::2, 0] = feet[holes, None]
        firsts = len(corners) + 3 * np.arange(len(holes))
        corners = np.concatenate([corners, slits.reshape(-1, 2)])
        following = np.arange(1, len(corners) + 1)
        following[spans[:, 1] - 1] = spans[:, 0]
        keyholes.splice(firsts, tips, edges[holes], following)
        walked, ends = np.empty_like(corners), np.empty(len(outers), np.int64)
        keyholes.walk(spans[outers, 0], following, corners, walked, ends)
        return Outlines(
            walked[: ends[-1]], _spans(ends), self.labels[outers], self.is_outer[outers]
        )


def _traced(runs: Runs) -> tuple[Outlines, Array]:
    """Return the rings of all labels, 0 too, in reading order, and the piece of each."""
    sides = np.column_stack([runs.starts, runs.ends]).reshape(-1)
    run_rows, run_labels, rows, n_runs = runs.rows, runs.labels, runs.firsts, len(runs.labels)
    pieces, following = np.arange(n_runs), np.empty(2 * n_runs, np.int64)
    kernels.find_pieces(sides, run_labels, rows, pieces)
    kernels.link_edges(sides, rows, pieces, np.full(n_runs, -1), following)
    # Room for the most that there can be. What is never written costs no memory.
    corners, rings = np.empty((4 * n_runs, 2), np.int32), np.empty((n_runs, 2), np.int64)
    firsts, ends = rings[: kernels.trace_rings(sides, run_rows, following, corners, rings)].T
    pieces = pieces[firsts]
    return Outlines(corners[: ends[-1]], _spans(ends), run_labels[firsts], pieces == firsts), pieces


def _simplified(rings: Outlines, shape: tuple[int, int], tolerance: float) -> Outlines:
    """Drop corners from rings that cover the image. Neighbours still meet, and no rings cross."""
    height, width = shape
    keys = rings.corners[:, 1].astype(np.int64) * (width + 1) + rings.corners[:, 0]
    keys, corners = np.unique(keys, return_inverse=True)
    points = np.column_stack(np.divmod(keys, width + 1)[::-1])
    down = points[:, 0].argsort(kind="stable")
    places = np.empty_like(down)
    places[down] = np.arange(len(down))
    nodes, ends = np.empty(4 * len(points), np.int64), np.empty(len(rings.spans), np.int64)
    simplify.thread_rings(corners, rings.spans, down, places, nodes, ends)
    nodes, spans = nodes[: ends[-1]], _spans(ends)

    # Where three rings meet, or two on the image's edge, a point cannot go.
    kept = (np.bincount(nodes) > 2) | (points % (width, height) == 0).any(axis=1)
    rows = points[:, 1].searchsorted(np.arange(height + 2))
    batches = np.split(spans, range(_RINGS_AT_ONCE, len(spans), _RINGS_AT_ONCE))
    n_kept = -1
    while n_kept < (n_kept := int(np.count_nonzero(kept))):  # A point kept late makes new chords.
        for batch in batches:
            simplify.keep_within(nodes, batch, points, tolerance, kept)
        for batch in batches:
            simplify.untangle(nodes, batch, points, rows, kept)
    is_kept = kept[nodes]
    corners = points.astype(np.int32)[nodes[is_kept]]
    return rings._replace(corners=corners, spans=_spans(np.cumsum(is_kept)[ends - 1]))


def _from_top_left(corners: Array, spans: Array, is_outer: Mask) -> tuple[Array, Array]:
    """Start each ring at its top left corner, and put each piece's holes in the order of those."""
    turned = np.empty_like(corners)
    keyholes.turn_rings(corners, spans, turned)
    x, y = turned[spans[:, 0]].T
    return turned, spans[np.lexsort((x, y, ~is_outer, np.cumsum(is_outer)))]


def _spans(ends: Array) -> Array:
    return np.column_stack([np.concatenate([[0], ends[:-1]]), ends])
