"""k-means in colour and position, where a centre searches only the window around it.

A centre is a row of x, y and its features. A box is left, top, right and bottom, as in a slice.
"""

import numpy as np

from segkit.kernels.jit import inline, kernel
from segkit.kernels.simd import WIDTH, if_at_most, load, root, spread, store
from segkit.support.arrays import Array, Floats, Labels

UNCLAIMED = -1
_Box = tuple[int, int, int, int]


@inline
def _area(box: _Box, counts: Array) -> int:
    left, top, right, bottom = box
    if counts.size == 0:
        return (right - left) * (bottom - top)
    return counts[bottom, right] - counts[top, right] - counts[bottom, left] + counts[top, left]


@inline
def _before(box: _Box, axis: int, cut: int) -> _Box:
    return (box[0], box[1], box[2], cut) if axis else (box[0], box[1], cut, box[3])


@inline
def _after(box: _Box, axis: int, cut: int) -> _Box:
    return (box[0], cut, box[2], box[3]) if axis else (cut, box[1], box[2], box[3])


@inline
def _place_of(rank: int, box: _Box, axis: int, counts: Array) -> int:
    """Return the column or row that holds a box's valid pixel of this rank, from 0."""
    low, high = box[axis], box[axis + 2] - 1
    while low < high:
        middle = (low + high) >> 1
        is_reached = _area(_before(box, axis, middle + 1), counts) > rank
        low, high = (low, middle) if is_reached else (middle + 1, high)
    return low


@kernel
def split_evenly(counts: Array, boxes: Array, shares: Array, seeds: Array) -> None:
    """Split the first box into squarish ones with equally many valid pixels, and seed each.

    `counts` is the integral image of the valid pixels, or empty if all are. A box that is yet to
    be split stands for as many rows of `boxes` as `shares` says.
    """
    i = 0
    while i < len(boxes):
        box = (boxes[i, 0], boxes[i, 1], boxes[i, 2], boxes[i, 3])
        area, share = _area(box, counts), shares[i]
        for axis in range(2):
            first, last = _place_of(0, box, axis, counts), _place_of(area - 1, box, axis, counts)
            box = _before(_after(box, axis, first), axis, last + 1)
        if share == 1:
            y = _place_of(area // 2, box, 1, counts)
            row = (box[0], y, box[2], y + 1)
            seeds[i, 0], seeds[i, 1] = _place_of(_area(row, counts) // 2, row, 0, counts), y
            boxes[i, 0], boxes[i, 1], boxes[i, 2], boxes[i, 3] = box
            i += 1
            continue
        width, height = box[2] - box[0], box[3] - box[1]
        axis = 1 if height > width else 0
        n_along = (share * max(width, height) / min(width, height)) ** 0.5
        n_along = min(max(round(n_along), 2), share)
        wanted = round(share * (n_along // 2) / n_along)
        cut = max(_place_of(round(area * (wanted / share)), box, axis, counts), box[axis] + 1)
        near, far = _before(box, axis, cut), _after(box, axis, cut)
        near_area = _area(near, counts)
        n_near = max(round(share * (near_area / area)), 1, share - (area - near_area))
        n_near = min(n_near, share - 1, near_area)
        shares[i], shares[i + n_near] = n_near, share - n_near
        for side in range(4):
            boxes[i, side], boxes[i + n_near, side] = near[side], far[side]


@kernel
def claim(
    planes: Floats,
    top: int,
    centers: Floats,
    reaches: Floats,
    color_weight: float,
    space_weight: float,
    least: Floats,
    owners: Floats,
) -> None:
    """Let each centre take the pixels in its reach to which it is nearer than `least`.

    `planes` are the (D, H, W) features of the rows from `top` on. Like `least` and `owners`,
    their rows end in a vector's width of padding.
    """
    n_dims, height, pitch = planes.shape
    lanes = load(np.arange(WIDTH).astype(np.float32), 0)
    for center in range(len(centers)):
        x, y = centers[center, 0], centers[center, 1] - top
        reach_x, reach_y = reaches[center, 0], reaches[center, 1]
        left, right = max(round(x - reach_x), 0), min(round(x + reach_x) + 1, pitch - WIDTH)
        for row in range(max(round(y - reach_y), 0), min(round(y + reach_y) + 1, height)):
            down = spread((row - y) ** 2)
            for column in range(left, right, WIDTH):
                at, squares = row * pitch + column, spread(0)
                for dim in range(n_dims):
                    gap = load(planes, dim * height * pitch + at) - spread(centers[center, 2 + dim])
                    squares += gap * gap
                across = lanes + spread(column - x)
                # Colour is not squared, so that faint borders count for more.
                cost = root(squares * spread(color_weight))
                cost += (across * across + down) * spread(space_weight)
                known = load(least, at)
                store(owners, at, if_at_most(cost, known, spread(center), load(owners, at)))
                store(least, at, if_at_most(cost, known, cost, known))


@kernel
def add_up(planes: Floats, top: int, owners: Floats, sums: Floats) -> None:
    """Add each pixel's x, y, features and a 1 to the row of its owner."""
    n_dims, height, pitch = planes.shape
    for y in range(height):
        start = 0
        for end in range(1, pitch - WIDTH + 1):
            if owners[y, end] == owners[y, start] and end < pitch - WIDTH:
                continue
            owner, length = int(owners[y, start]), end - start
            if owner != UNCLAIMED:
                sums[owner, 0] += length * (start + end - 1) / 2
                sums[owner, 1] += length * (top + y)
                sums[owner, 2 + n_dims] += length
                for dim in range(n_dims):
                    total = 0.0
                    for x in range(np.uint64(start), np.uint64(end)):
                        total += planes[dim, y, x]
                    sums[owner, 2 + dim] += total
            start = end


@kernel
def add_variation(planes: Floats, owners: Floats, centers: Floats, sums: Floats) -> None:
    """Sum squared differences within clusters, and count them.

    Row 0 is for those from a pixel's centre, and row 1 for those from the pixel on its left.
    """
    n_dims, height, pitch = planes.shape
    spread_sum = grain_sum = 0.0
    n_pixels = n_pairs = 0
    for y in range(height):
        for x in range(pitch - WIDTH):
            owner, left = int(owners[y, x]), max(x - 1, 0)
            if owner == UNCLAIMED:
                continue
            is_pair = x > 0 and owners[y, left] == owner
            from_center = from_left = 0.0
            for dim in range(n_dims):
                from_center += (planes[dim, y, x] - centers[owner, 2 + dim]) ** 2
                from_left += (planes[dim, y, x] - planes[dim, y, left]) ** 2
            spread_sum, grain_sum = spread_sum + from_center, grain_sum + from_left * is_pair
            n_pixels, n_pairs = n_pixels + 1, n_pairs + is_pair
    sums[0, 0], sums[0, 1], sums[1, 0], sums[1, 1] = spread_sum, n_pixels, grain_sum, n_pairs


@kernel
def name_owners(owners: Floats, names: Labels, labels: Labels) -> None:
    """Write `names[owner + 1]` for each pixel."""
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            labels[y, x] = names[np.uint32(np.int32(owners[y, x]) + 1)]
