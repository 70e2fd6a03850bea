"""Douglas and Peucker's simplification, for rings that share their borders.

A ring is a list of nodes, and `kept` marks nodes, so both sides of a border keep the same points.
Nodes are numbered in reading order: row y has the nodes from `rows[y]` to `rows[y + 1]`.
"""

from segkit.kernels.jit import inline, kernel
from segkit.support.arrays import Array, Mask

_FEWEST_CORNERS = 4


@kernel
def thread_rings(
    corners: Array, spans: Array, down: Array, places: Array, nodes: Array, ends: Array
) -> None:
    """List all the nodes along each ring, with those at which only its neighbours turn.

    `corners` are nodes. `down` lists the nodes column by column, and `places` is its inverse.
    """
    at = 0
    for ring in range(len(spans)):
        start, stop = spans[ring, 0], spans[ring, 1]
        for i in range(start, stop):
            here, there = corners[i], corners[i + 1 if i + 1 < stop else start]
            step = 1 if there > here else -1
            if (i - start) & 1:  # Rings start with a level edge.
                for place in range(places[here], places[there], step):
                    nodes[at] = down[place]
                    at += 1
            else:
                for node in range(here, there, step):
                    nodes[at] = node
                    at += 1
        ends[ring] = at


@inline
def _node(ring: Array, i: int) -> int:
    return ring[i - len(ring) if i >= len(ring) else i]


@inline
def _next_kept(ring: Array, kept: Mask, i: int) -> int:
    while not kept[_node(ring, i)]:
        i += 1
    return i


@inline
def _farthest(ring: Array, first: int, last: int, points: Array) -> tuple[int, float]:
    """Return the place between two others that is farthest from their chord, and that squared."""
    a, b = _node(ring, first), _node(ring, last)
    dx, dy = float(points[b, 0] - points[a, 0]), float(points[b, 1] - points[a, 1])
    length = max(dx * dx + dy * dy, 1.0)
    best, most = first, -1.0
    for i in range(first + 1, last):
        node = _node(ring, i)
        x, y = float(points[node, 0] - points[a, 0]), float(points[node, 1] - points[a, 1])
        along = x * dx + y * dy
        square = (x * dy - y * dx) ** 2 / length
        if along <= 0:
            square = x * x + y * y
        elif along >= length:
            square = (x - dx) ** 2 + (y - dy) ** 2
        # Of equal teeth the middle one is taken, or a saw would take quadratic time.
        if square > most or (square == most and 2 * i <= first + last):
            best, most = i, square
    return best, most


@inline
def _is_swept(node: int, ring: Array, first: int, last: int, points: Array) -> bool:
    """Return whether a node lies on the chord, or between it and the border that it replaces."""
    x, y, is_inside = points[node, 0], points[node, 1], False
    before = _node(ring, last)
    for i in range(first, last + 1):
        after = _node(ring, i)
        x1, y1 = float(points[before, 0] - x), float(points[before, 1] - y)
        x2, y2 = float(points[after, 0] - x), float(points[after, 1] - y)
        cross = x1 * y2 - x2 * y1
        if cross == 0 and x1 * x2 + y1 * y2 < 0:
            return True
        is_inside ^= (y1 > 0) != (y2 > 0) and (cross > 0) == (y2 > 0)
        before = after
    return is_inside


@inline
def _is_blocked(
    ring: Array, first: int, last: int, reach: float, points: Array, rows: Array, kept: Mask
) -> bool:
    """Return whether a chord would pass a kept node, which must then be within `reach` of it."""
    a, b = _node(ring, first), _node(ring, last)
    left, top = right, bottom = points[a, 0], points[a, 1]
    for i in range(first + 1, last + 1):
        x, y = points[_node(ring, i), 0], points[_node(ring, i), 1]
        left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
    dx, dy = float(points[b, 0] - points[a, 0]), float(points[b, 1] - points[a, 1])
    slope = dx / dy if dy else 0.0
    half = reach * (1 + slope * slope) ** 0.5 + 0.5 if dy else float(right - left)
    for y in range(top, bottom + 1):
        middle = points[a, 0] + slope * (y - points[a, 1])
        least, most = max(left, middle - half), min(right, middle + half)
        node, end = rows[y], rows[y + 1]
        while node < end:
            probe = (node + end) >> 1
            node, end = (probe + 1, end) if points[probe, 0] < least else (node, probe)
        while node < rows[y + 1] and points[node, 0] <= most:
            if kept[node] and node != a and node != b:  # noqa: SIM102
                if _is_swept(node, ring, first, last, points):
                    return True
            node += 1
    return False


@kernel
def keep_within(nodes: Array, spans: Array, points: Array, tolerance: float, kept: Mask) -> None:
    """Keep enough nodes that no border moves by more than `tolerance`, and no ring collapses."""
    for index in range(len(spans)):
        ring = nodes[spans[index, 0] : spans[index, 1]]
        count = 0
        for node in ring:
            count += kept[node]
        if count == 0:
            kept[ring.min()], count = True, 1
        start = _next_kept(ring, kept, 0)
        first, worst, worst_square = start, start, -1.0
        while first < start + len(ring):
            last = _next_kept(ring, kept, first + 1)
            place, square = _farthest(ring, first, last, points)
            if square > tolerance * tolerance:
                kept[_node(ring, place)] = True
                count += 1
                continue
            if square > worst_square:
                worst, worst_square = place, square
            first = last
            if first == start + len(ring) and count < _FEWEST_CORNERS:
                kept[_node(ring, worst)] = True
                count += 1
                first, worst_square = start, -1.0


@kernel
def untangle(nodes: Array, spans: Array, points: Array, rows: Array, kept: Mask) -> None:
    """Split the chords that pass a kept node. Once there are none, no borders cross.

    Saalfeld, "Topologically consistent line simplification with the Douglas-Peucker
    algorithm", 1999.
    """
    for index in range(len(spans)):
        ring = nodes[spans[index, 0] : spans[index, 1]]
        first = start = _next_kept(ring, kept, 0)
        while first < start + len(ring):
            last = _next_kept(ring, kept, first + 1)
            place, square = _farthest(ring, first, last, points)
            if square > 0 and _is_blocked(ring, first, last, square**0.5, points, rows, kept):
                kept[_node(ring, place)] = True
            else:
                first = last
