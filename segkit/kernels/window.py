"""Mean shift in the joint space of position and colour.

`planes` is (C >= 3, bands, width, rows): the image in bands of 1, 2 or 4 rows, stored column by
column, so that one vector holds a tile 16, 8 or 4 pixels wide. Hidden pixels, and a frame as wide
as the window's radius, are `HIDDEN` on the first plane; all values are finite. A point is a column
of `colors`, and one of `places`: the x and y of its pixel, which are those of its window's corner
in the framed image.
"""

import numpy as np
from numpy import float32 as f32
from numpy import uint32 as u32

from segkit.kernels.jit import kernel
from segkit.kernels.simd import WIDTH, add_pairs, if_at_most, load, spread, spread_from, store
from segkit.support.arrays import Floats, Labels

HIDDEN = f32(1e30)
"""Out of every window's reach, yet nothing once multiplied by zero, unlike NaN."""
BLOCK = WIDTH * WIDTH
"""The room for one sum: a vector for each of 16 points."""


@kernel
def shift_once(
    planes: Floats,
    outside: Floats,
    lane_x: Floats,
    last_y: Floats,
    color_radius: float,
    settled: float,
    n_compared: int | None,
    colors: Floats,
    places: Labels,
    moving: Labels,
    sums: Floats,
) -> int:
    """Move each point in `moving` to its window's mean; put those that go on first, and count them.

    A window is covered by a grid of tiles. `outside[row in the band, column, tile]` is infinity at
    the lanes beyond it. `lane_x[column]` is the lanes' x from its middle, and `last_y[row in the
    band]` their y in the lowest tile.
    A point stops when it stays on its pixel and its colour moves by no more than `settled`.
    Colours are compared on the first `n_compared` planes; None stands for an image of three
    planes, and compiles to a much tighter loop. `sums` is room for C + 3 blocks.
    """
    n_planes = 3 if n_compared is None else len(planes)
    _, n_bands, width, n_rows = planes.shape
    _, n_across, n_down, _ = outside.shape
    area, n_points = n_bands * width * n_rows, colors.shape[1]
    zero, one, reach = spread(0), spread(1), spread(color_radius * color_radius)
    n_kept = 0
    for first in range(0, len(moving), WIDTH):
        n_copies = min(len(moving) - first, WIDTH)
        for lane in range(n_copies):
            point = moving[u32(first + lane)]
            x, y = places[0, u32(point)], places[1, u32(point)]
            row = y & (n_rows - 1)
            corner = (y - row) * width + x * n_rows
            c0, c1 = spread_from(colors, point), spread_from(colors, point + n_points)
            c2 = spread_from(colors, point + 2 * n_points)
            # Sums are of differences from the point, so that a flat window changes nothing at all.
            count = sum_x = sum_y = sum0 = sum1 = sum2 = zero
            own = lane * WIDTH
            if n_compared is not None:
                for plane in range(3, n_planes):
                    store(sums, own + (3 + plane) * BLOCK, zero)
            tile = row * n_across * n_down * WIDTH
            for column in range(n_across):
                at, in_column = corner + column * WIDTH, zero
                for _ in range(n_down):
                    d0, d1 = load(planes, at) - c0, load(planes, at + area) - c1
                    d2 = load(planes, at + 2 * area) - c2
                    square = load(outside, tile) + d0 * d0 + d1 * d1 + d2 * d2
                    if n_compared is not None:
                        for plane in range(3, n_compared):
                            gap = load(planes, at + plane * area)
                            gap = gap - spread_from(colors, point + plane * n_points)
                            square += gap * gap
                    # Multiplying is quicker than choosing, except on the widest registers.
                    inside = if_at_most(square, reach, one, zero)
                    if n_compared is not None:
                        for plane in range(3, n_planes):
                            gap = load(planes, at + plane * area)
                            gap = gap - spread_from(colors, point + plane * n_points)
                            to = own + (3 + plane) * BLOCK
                            store(sums, to, load(sums, to) + inside * gap)
                    sum_y += in_column  # A pixel counts once for each tile below it.
                    in_column += inside
                    sum0 += inside * d0
                    sum1 += inside * d1
                    sum2 += inside * d2
                    at, tile = at + width * n_rows, tile + WIDTH
                count += in_column
                sum_x += in_column * load(lane_x, column * WIDTH)
            sum_y = count * load(last_y, row * WIDTH) - sum_y * spread(n_rows)
            store(sums, own, count)
            store(sums, own + BLOCK, sum_x)
            store(sums, own + 2 * BLOCK, sum_y)
            store(sums, own + 3 * BLOCK, sum0)
            store(sums, own + 4 * BLOCK, sum1)
            store(sums, own + 5 * BLOCK, sum2)
        # Adding up sixteen vectors together takes a third of the work of adding up each alone.
        for level in range(1, 5):
            for at in range(0, (3 + n_planes) * BLOCK >> level, WIDTH):
                store(sums, at, add_pairs(load(sums, 2 * at), load(sums, 2 * at + WIDTH)))
        count = if_at_most(load(sums, 0), one, one, load(sums, 0))
        for at in range(WIDTH, (3 + n_planes) * WIDTH, WIDTH):
            store(sums, at, load(sums, at) / count)
        for lane in range(n_copies):
            point, moved = u32(moving[u32(first + lane)]), f32(0)
            for plane in range(n_planes):
                step = sums[u32((3 + plane) * WIDTH + lane)]
                colors[plane, point] += step
                moved += step * step if n_compared is None or plane < n_compared else f32(0)
            step_x = np.int32(np.rint(sums[u32(WIDTH + lane)]))
            step_y = np.int32(np.rint(sums[u32(2 * WIDTH + lane)]))
            places[0, point] += step_x
            places[1, point] += step_y
            moving[u32(n_kept)] = point
            n_kept += (moved > f32(settled * settled)) | ((step_x | step_y) != 0)
    return n_kept
