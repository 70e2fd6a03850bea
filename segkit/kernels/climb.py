"""Mean shift on weighted points, which are found through a tree of bounding boxes.

The points are in an order that keeps neighbours together. Node 1 is the root, node n has children
2n and 2n + 1, and each leaf holds a run of `LEAF` points. `lows` and `highs` are (nodes, D).
"""

import numpy as np
from numpy import float32 as f32

from segkit.kernels.jit import inline, kernel, summing_kernel
from segkit.support.arrays import Array, Floats, Labels, Planes

LEAF = 32
GROUP = 128


@kernel
def z_order_codes(steps: Array, n_bits: int, codes: Array) -> None:
    """Interleave the bits of (D, N) whole coordinates into `codes`, which start at zero."""
    for bit in range(n_bits - 1, -1, -1):
        for dim in range(len(steps)):
            for i in range(len(codes)):
                codes[i] = (codes[i] << 1) | ((steps[dim, i] >> bit) & 1)


@kernel
def _points_near(
    planes: Planes, reaches: Floats, lows: Floats, highs: Floats, node_reaches: Floats,
    low: Floats, high: Floats, found: Labels,
) -> int:  # fmt: skip
    """List the points that are within their own squared reach of a box; return how many."""
    n_dims, n_points = planes.shape
    n_leaves, n_found, node = len(lows) // 2, 0, 1
    while node:
        gap = 0.0
        for dim in range(n_dims):
            gap += max(0.0, lows[node, dim] - high[dim], low[dim] - highs[node, dim]) ** 2
        if gap <= node_reaches[node]:
            if node < n_leaves:
                node *= 2
                continue
            first = (node - n_leaves) * LEAF
            for point in range(first, min(first + LEAF, n_points)):
                gap = 0.0
                for dim in range(n_dims):
                    value = planes[dim, np.uint64(point)]
                    gap += max(0.0, value - high[dim], low[dim] - value) ** 2
                found[n_found] = point
                n_found += gap <= reaches[np.uint64(point)]
        while node & 1:
            node >>= 1
        node += node > 0
    return n_found


@inline
def _exp2(power: f32) -> f32:
    """Return 2 ** power for power <= 0, to float32 precision, in a way that vectorises."""
    power = max(power, f32(-100))
    whole = np.floor(power + f32(0.5))
    x = (power - whole) * f32(0.6931471805599453)
    tail = f32(1 / 6) + x * (f32(1 / 24) + x * (f32(1 / 120) + x * f32(1 / 720)))
    series = f32(1) + x * (f32(1) + x * (f32(1 / 2) + x * tail))
    return series * np.int32((np.int32(whole) + np.int32(127)) << np.int32(23)).view(f32)


@summing_kernel
def _mean_offset(
    near: Planes, n_near: int, at: Floats, radius: float, flat: bool, offset: Floats
) -> float:
    """Write the kernel-weighted mean offset from `at`, and return the density there.

    `near` has a row per dimension, then a row of weights, then a row to work in.
    """
    n_dims = len(at)
    weights, pull = near[n_dims], near[n_dims + 1]
    for i in range(n_near):
        pull[i] = 0
    for dim in range(n_dims):
        plane, center = near[dim], at[dim]
        for i in range(n_near):
            pull[i] += (plane[i] - center) * (plane[i] - center)
    density, limit, decay = f32(0), f32(radius * radius), f32(-0.7213475204444817 / radius**2)
    if flat:
        for i in range(n_near):
            pull[i] = weights[i] * f32(pull[i] <= limit)
            density += pull[i]
    else:
        for i in range(n_near):
            pull[i] = weights[i] * _exp2(pull[i] * decay)
            density += pull[i]
    for dim in range(n_dims):
        plane, center, moment = near[dim], at[dim], f32(0)
        for i in range(n_near):
            moment += pull[i] * (plane[i] - center)
        offset[dim] = moment / density if density > 0 else 0
    return float(density)


@kernel
def _next_group(
    climbers: Floats, steps_left: Labels, first: int, width: float, low: Floats, high: Floats
) -> int:
    """Return the end of the group from `first` whose movers fit in a box, and write that box."""
    for dim in range(len(low)):
        low[dim] = high[dim] = climbers[first, dim]
    n_members = 0
    for climber in range(first, len(climbers)):
        if steps_left[climber] > 0:
            for dim in range(len(low)):
                value = climbers[climber, dim]
                if n_members == GROUP or max(value - low[dim], high[dim] - value) > width:
                    return climber
            for dim in range(len(low)):
                low[dim] = min(low[dim], climbers[climber, dim])
                high[dim] = max(high[dim], climbers[climber, dim])
            n_members += 1
    return len(climbers)


@kernel
def shift(
    planes: Planes, reaches: Floats, lows: Floats, highs: Floats, node_reaches: Floats,
    weights: Floats, radius: float, flat: bool, tol: float, most_pairs: int,
    climbers: Floats, steps_left: Labels, densities: Floats,
) -> bool:  # fmt: skip
    """Move the (M, D) `climbers` until no steps are left. A step under `tol` sets them to -1.

    Returns False if it paused, having weighed `most_pairs` of a climber and a point.

    Neighbouring climbers share one search, which serves until they leave the box that it was
    made for. What it finds is copied to float32 as offsets from the first of them, which loses
    nothing that matters however far the data lie from zero.
    """
    n_dims, n_points = planes.shape
    found = np.empty(n_points + 1, np.int32)
    near = np.empty((n_dims + 2, (n_points + 63) // 64 * 64 + 16), np.float32)
    low, high, origin = np.empty(n_dims), np.empty(n_dims), np.empty(n_dims)
    at, offset = np.empty(n_dims, np.float32), np.empty(n_dims)
    width, margin = (1.5 * radius, 0.15 * radius) if flat else (5 * radius, 0.5 * radius)
    first = int(np.int64(0))  # A literal 0 would compile `_next_group` a second time.
    while first < len(climbers):
        if steps_left[first] <= 0:
            first += 1
            continue
        stop = _next_group(climbers, steps_left, first, width, low, high)
        for dim in range(n_dims):
            origin[dim] = climbers[first, dim]
            if steps_left[first] > 1:
                low[dim] -= margin
                high[dim] += margin
        n_found = _points_near(planes, reaches, lows, highs, node_reaches, low, high, found)
        n_near = (n_found + 63) // 64 * 64  # Whole vectors, filled up with no weight.
        for dim in range(n_dims + 1):
            source, zero = (planes[dim], origin[dim]) if dim < n_dims else (weights, 0.0)
            for i in range(n_found):
                near[dim, i] = source[np.uint32(found[i])] - zero
            for i in range(n_found, n_near):
                near[dim, i] = 0
        for climber in range(first, stop):
            place, is_inside = climbers[climber], True
            while is_inside and steps_left[climber] > 0:
                for dim in range(n_dims):
                    at[dim] = place[dim] - origin[dim]
                densities[climber] = _mean_offset(near, n_near, at, radius, flat, offset)
                length = 0.0
                for dim in range(n_dims):
                    place[dim] += offset[dim]
                    length += offset[dim] * offset[dim]
                    is_inside &= low[dim] <= place[dim] <= high[dim]
                steps_left[climber] = steps_left[climber] - 1 if length > tol * tol else -1
                most_pairs -= n_near
                if most_pairs < 0:
                    return False
    return True


@kernel
def claim_neighbors(
    planes: Planes, reaches: Floats, lows: Floats, highs: Floats, node_reaches: Floats,
    turns: Array, owners: Labels,
) -> None:  # fmt: skip
    """In turn, let each point whose owner is -1 take all such points in reach, itself included."""
    found, at = np.empty(len(owners) + 1, np.int32), np.empty(len(planes))
    for point in turns:
        if owners[point] < 0:
            for dim in range(len(planes)):
                at[dim] = planes[dim, point]
            for i in range(_points_near(planes, reaches, lows, highs, node_reaches, at, at, found)):
                if owners[found[i]] < 0:
                    owners[found[i]] = point
