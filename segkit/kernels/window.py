"""Mean shift in the joint space of position and colour."""

import numpy as np
from numpy import float32 as f32

from segkit.arrays import Array, Floats
from segkit.kernels.jit import kernel
from segkit.kernels.lanes import WIDTH, if_at_most, load, spread, spread_from, store, total

_LANE = np.arange(WIDTH, dtype=np.float32)


@kernel
def shift_once(
    planes: Floats,
    n_compared: int,
    radius: int,
    color_radius: float,
    settled: float,
    points: Floats,
    moving: Array,
    goes_on: Array,
    sums: Floats | None,
) -> None:
    """Move each point named in `moving` to the mean of its window, and say if it goes on.

    `planes` is (C >= 3, H, W), NaN where hidden, with 16 readable values past its end. Colours
    are compared on the first `n_compared`. `points` is (N, C + 2): colour, then x and y. A point
    stops when it stays on its pixel and its colour moves by no more than `settled`.
    `sums` is 16 C zeros, or None for three planes, which compiles to a much tighter loop.
    """
    n_planes, height, width = planes.shape
    n_planes = 3 if sums is None else n_planes
    area = height * width
    zero, one, lane, reach = spread(0), spread(1), load(_LANE, 0), spread(color_radius**2)
    for i in range(len(moving)):
        point = np.uint32(moving[i])
        own = point * (n_planes + 2)
        x, y = int(points[point, n_planes]), int(points[point, n_planes + 1])
        top, bottom = max(y - radius, 0), min(y + radius + 1, height)
        right = min(x + radius + 1, width)
        c0, c1 = spread_from(points, own), spread_from(points, own + 1)
        c2 = spread_from(points, own + 2)
        # Sums are of differences from the point, so that a flat window changes nothing at all.
        count = sum_x = sum_y = sum0 = sum1 = sum2 = zero
        for left in range(max(x - radius, 0), right, WIDTH):
            limit = if_at_most(lane, spread(right - left - 1), reach, spread(-1))
            in_columns, dy = zero, spread(top - y)
            for row in range(top, bottom):
                at = row * width + left
                d0, d1 = load(planes, at) - c0, load(planes, at + area) - c1
                d2 = load(planes, at + 2 * area) - c2
                square = d0 * d0 + d1 * d1 + d2 * d2
                if sums is not None:
                    for plane in range(3, n_compared):
                        gap = load(planes, at + plane * area) - spread_from(points, own + plane)
                        square += gap * gap
                    for plane in range(3, n_planes):
                        gap = load(planes, at + plane * area) - spread_from(points, own + plane)
                        gap = if_at_most(square, limit, gap, zero)
                        store(sums, plane * WIDTH, load(sums, plane * WIDTH) + gap)
                sum0 = if_at_most(square, limit, sum0 + d0, sum0)
                sum1 = if_at_most(square, limit, sum1 + d1, sum1)
                sum2 = if_at_most(square, limit, sum2 + d2, sum2)
                sum_y = if_at_most(square, limit, sum_y + dy, sum_y)
                in_columns = if_at_most(square, limit, in_columns + one, in_columns)
                dy += one
            count += in_columns
            sum_x += in_columns * (lane + spread(left - x))
        n_inside = max(total(count), f32(1))
        share = f32(1) / n_inside
        step0, step1, step2 = total(sum0) * share, total(sum1) * share, total(sum2) * share
        step_x, step_y = np.rint(total(sum_x) / n_inside), np.rint(total(sum_y) / n_inside)
        points[point, 0] += step0
        points[point, 1] += step1
        points[point, 2] += step2
        moved = step0 * step0 + step1 * step1 + step2 * step2
        if sums is not None:
            for plane in range(3, n_planes):
                step = total(load(sums, plane * WIDTH)) * share
                store(sums, plane * WIDTH, zero)
                points[point, plane] += step
                moved += step * step * f32(plane < n_compared)
        points[point, n_planes] += step_x
        points[point, n_planes + 1] += step_y
        goes_on[i] = (moved > f32(settled**2)) | (step_x != 0) | (step_y != 0)
