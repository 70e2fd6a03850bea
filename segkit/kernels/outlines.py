"""Outlines on pixel edges, traced over the runs of equal labels in each row.

Run r has two upright edges: 2r on its left, which is walked upwards, and 2r + 1 on its right,
walked downwards. `sides` holds their x, and row y has the runs `rows[y]` to `rows[y + 1]`.
"""

import numpy as np

from segkit.kernels.jit import inline, kernel
from segkit.support.arrays import Array, Labels


@inline
def _root(parents: Array, run: int) -> int:
    while parents[run] != run:
        parents[run] = parents[parents[run]]
        run = parents[run]
    return run


@kernel
def find_pieces(sides: Array, labels: Labels, rows: Array, pieces: Array) -> None:
    """Turn `pieces` from each run's own index into the first run of its 4-connected piece."""
    for y in range(1, len(rows) - 1):
        upper, lower = rows[y - 1], rows[y]
        while upper < rows[y]:
            if labels[upper] == labels[lower]:
                one, other = _root(pieces, upper), _root(pieces, lower)
                pieces[max(one, other)] = min(one, other)
            upper_end, lower_end = sides[2 * upper + 1], sides[2 * lower + 1]
            upper += upper_end <= lower_end
            lower += lower_end <= upper_end
    for run in range(len(pieces)):
        pieces[run] = pieces[pieces[run]]


@inline
def _meet(edge: int, arrives: bool, pieces: Array, waiting: Array, following: Array) -> None:
    piece = pieces[edge >> 1]
    other = waiting[piece]
    waiting[piece] = edge if other < 0 else -1
    if other >= 0:
        following[edge if arrives else other] = other if arrives else edge


@kernel
def link_edges(sides: Array, rows: Array, pieces: Array, waiting: Array, following: Array) -> None:
    """Find the edge that follows each. `waiting` has -1 for every run.

    Along the line between two rows, a piece's edges pair up from left to right. Where a piece
    touches itself at a corner, taking left edges first keeps each ring around one gap. Rings
    then never touch themselves, which a valid polygon forbids.
    """
    height = len(rows) - 1
    for y in range(height + 1):
        upper, upper_stop = 2 * rows[max(y - 1, 0)], 2 * rows[y]
        lower, lower_stop = 2 * rows[y], 2 * rows[min(y + 1, height)]
        while upper < upper_stop or lower < lower_stop:
            upper_x = sides[upper] if upper < upper_stop else 1 << 40
            lower_x = sides[lower] if lower < lower_stop else 1 << 40
            # At one x, a row has a right edge and the next left edge, or just one at its ends.
            above, below = upper_x <= lower_x, lower_x <= upper_x
            upper_left, lower_left = upper + (upper & 1), lower + (lower & 1)
            if above and upper_left < upper_stop:
                _meet(upper_left, False, pieces, waiting, following)
            if below and lower_left < lower_stop:
                _meet(lower_left, True, pieces, waiting, following)
            if above and upper & 1:
                _meet(upper, True, pieces, waiting, following)
            if below and lower & 1:
                _meet(lower, False, pieces, waiting, following)
            upper = upper_left + 1 if above else upper
            lower = lower_left + 1 if below else lower


@kernel
def trace_rings(
    sides: Array, run_rows: Array, following: Array, corners: Array, rings: Array
) -> int:
    """Write the (x, y) corners of all rings, and for each its first run and where its corners end.

    Returns the number of rings. A piece's outer ring starts at its first run. Spoils `following`.
    """
    n_rings = n_corners = 0
    for first in range(0, len(following), 2):
        if following[first] < 0:
            continue
        edge = first
        while following[edge] >= 0:
            after = following[edge]
            following[edge] = -1
            if sides[after] != sides[edge]:
                y = run_rows[edge >> 1] + (edge & 1)
                corners[n_corners, 0], corners[n_corners, 1] = sides[edge], y
                corners[n_corners + 1, 0], corners[n_corners + 1, 1] = sides[after], y
                n_corners += 2
            edge = after
        rings[n_rings, 0], rings[n_rings, 1] = first >> 1, n_corners
        n_rings += 1
    return n_rings


@kernel
def spell_rings(
    corners: Array,
    rings: Array,
    step: int,
    is_closed: bool,
    words: Array,
    bases: tuple[int, int],
    text: Array,
    offsets: Array,
) -> None:
    """Write rings as text, and the offset at which each ends.

    `words` are rows of bytes, the last of which is the word's length. A corner's x and y name
    two words, counting from `bases`. A ring is (first corner, end of corners, word to put before
    it), and is walked forwards or backwards for a `step` of 1 or -1. Its last byte, a comma,
    becomes a bracket.
    """
    at, last = np.uint64(0), words.shape[1] - 1
    for ring in range(len(rings)):
        start, stop = rings[ring, 0], rings[ring, 1]
        first, word = start if step > 0 else stop - 1, np.uint32(rings[ring, 2])
        for i in range(2 * (stop - start + is_closed) + 1):
            # Copying the padding too spares a branch that could not be predicted.
            for byte in range(last):
                text[at + np.uint64(byte)] = words[word, byte]
            at += words[word, last]
            corner = first + step * (i >> 1) if i >> 1 < stop - start else first
            word = np.uint32(corners[np.uint64(corner), i & 1] + (bases[1] if i & 1 else bases[0]))
        text[at - np.uint64(1)] = 93
        offsets[ring] = at
