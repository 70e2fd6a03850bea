"""Polygons without holes: each hole is joined to the ring on its left by a slit of no width.

Rings are walked with the inside on their right, so the edges left of a hole lead upwards.
"""

import math

from segkit.kernels.jit import kernel
from segkit.support.arrays import Array


@kernel
def turn_rings(corners: Array, spans: Array, turned: Array) -> None:
    """Copy each ring so that it starts at the leftmost of its highest corners."""
    for ring in range(len(spans)):
        start, stop = spans[ring, 0], spans[ring, 1]
        at = start
        for i in range(start, stop):
            if (corners[i, 1], corners[i, 0]) < (corners[at, 1], corners[at, 0]):
                at = i
        for i in range(start, stop):
            turned[i, 0], turned[i, 1] = corners[at, 0], corners[at, 1]
            at = at + 1 if at + 1 < stop else start


@kernel
def find_slits(corners: Array, spans: Array, outers: Array, edges: Array, feet: Array) -> None:
    """For each hole, find the nearest edge to the left of its first corner, and the x there.

    Piece p has the rings from `outers[p]` to `outers[p + 1]`. Its holes start at their top left
    corners, and are in the reading order of those. `edges` and `feet` start as -1.
    """
    for piece in range(len(outers) - 1):
        outer, end = outers[piece], outers[piece + 1]
        for ring in range(outer, end - 1):
            start, stop = spans[ring, 0], spans[ring, 1]
            for edge in range(start, stop):
                after = edge + 1 if edge + 1 < stop else start
                top, bottom = corners[after, 1], corners[edge, 1]
                for y in range(top, bottom):
                    shift = (corners[edge, 0] - corners[after, 0]) * (y - top) / (bottom - top)
                    x = corners[after, 0] + shift
                    hole, beyond = ring + 1, end
                    while hole < beyond:
                        probe = (hole + beyond) >> 1
                        tip_x, tip_y = corners[spans[probe, 0], 0], corners[spans[probe, 0], 1]
                        is_before = tip_y < y or (tip_y == y and tip_x < x)
                        hole, beyond = (probe + 1, beyond) if is_before else (hole, probe)
                    if hole < end and corners[spans[hole, 0], 1] == y and x > feet[hole]:
                        edges[hole], feet[hole] = edge, x
        for hole in range(outer + 1, end):
            if edges[hole] < 0:  # It starts on the hole before it.
                edges[hole], feet[hole] = edges[hole - 1], feet[hole - 1]
            feet[hole] = math.floor(feet[hole] + 0.5)


@kernel
def splice(holes: Array, tips: Array, edges: Array, following: Array) -> None:
    """Lead the walk from each edge into its hole and back.

    Hole h has three new corners from `holes[h]` on: the slit's foot, its tip, and the foot again.
    """
    for hole in range(len(holes)):
        foot, tip, edge = holes[hole], tips[hole], edges[hole]
        following[foot], following[foot + 1] = foot + 1, following[tip]
        following[tip], following[foot + 2] = foot + 2, following[edge]
        following[edge] = foot


@kernel
def walk(firsts: Array, following: Array, corners: Array, walked: Array, ends: Array) -> None:
    """List each ring's corners in turn, leaving out any that repeats the one before it."""
    at = 0
    for ring in range(len(firsts)):
        corner = firsts[ring]
        while True:
            after = following[corner]
            walked[at, 0], walked[at, 1] = corners[corner, 0], corners[corner, 1]
            at += corners[after, 0] != walked[at, 0] or corners[after, 1] != walked[at, 1]
            corner = after
            if corner == firsts[ring]:
                break
        ends[ring] = at
