"""Layers of a small convolutional network.

A map is float32 (H + 2, W + 2, C), with a frame of zeros; C is a multiple of 16 in every output.
"""

from numpy import float32 as f32

from segkit.kernels.jit import inline, kernel
from segkit.kernels.simd import WIDTH, if_at_most, load, spread, spread_from, store
from segkit.support.arrays import Array, Floats


@inline
def _squashed(value: f32) -> f32:
    """Keep faint differences visible beside strong ones."""
    return value / (f32(4) + f32(0.35) * abs(value))


@kernel
def describe_blocks(lab: Floats, out: Floats) -> None:
    """Write 8 numbers for each 2x2 block of (3, H, W) Lab: its colour and its inner contrast."""
    last_y, last_x = lab.shape[1] - 1, lab.shape[2] - 1
    for row in range(out.shape[0] - 2):
        top, bottom = min(2 * row, last_y), min(2 * row + 1, last_y)
        for column in range(out.shape[1] - 2):
            left, right = min(2 * column, last_x), min(2 * column + 1, last_x)
            for axis in range(3):
                upper = lab[axis, top, left] + lab[axis, top, right]
                lower = lab[axis, bottom, left] + lab[axis, bottom, right]
                mean = f32(0.25) * (upper + lower)
                scaled = (mean - f32(50)) * f32(0.05) if axis == 0 else _squashed(f32(0.6) * mean)
                out[row + 1, column + 1, axis] = scaled
            falling = lab[0, top, left] - lab[0, bottom, right]
            rising = lab[0, top, right] - lab[0, bottom, left]
            twist = lab[0, top, left] + lab[0, bottom, right]
            twist -= lab[0, top, right] + lab[0, bottom, left]
            out[row + 1, column + 1, 3] = _squashed(f32(0.5) * falling)
            out[row + 1, column + 1, 4] = _squashed(f32(0.5) * rising)
            out[row + 1, column + 1, 5] = _squashed(abs(twist))
            out[row + 1, column + 1, 6] = _squashed(abs(falling) + abs(rising)) - f32(1)
            out[row + 1, column + 1, 7] = 1


@kernel
def convolve(source: Floats, weights: Floats, bias: Floats, floor: float, out: Floats) -> None:
    """Write `max(floor, bias + source * weights)` for (3, 3, C in, C out) weights; H, W >= 3."""
    height, width, depth = source.shape
    n_out = out.shape[2]
    first, stop = width + 1, (height - 1) * width - 1
    low = spread(floor)
    for block in range(first, stop, 8):
        pixel = min(block, stop - 8)
        for group in range(0, n_out, WIDTH):
            # Eight pixels at once keep the multipliers busy.
            s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = load(bias, group)
            for row in range(3):
                start = (pixel + (row - 1) * width - 1) * depth
                for tap in range(3 * depth):
                    weight = load(weights, (row * 3 * depth + tap) * n_out + group)
                    at = start + tap
                    s0 += weight * spread_from(source, at)
                    s1 += weight * spread_from(source, at + depth)
                    s2 += weight * spread_from(source, at + 2 * depth)
                    s3 += weight * spread_from(source, at + 3 * depth)
                    s4 += weight * spread_from(source, at + 4 * depth)
                    s5 += weight * spread_from(source, at + 5 * depth)
                    s6 += weight * spread_from(source, at + 6 * depth)
                    s7 += weight * spread_from(source, at + 7 * depth)
            at = pixel * n_out + group
            for sums in (s0, s1, s2, s3, s4, s5, s6, s7):
                store(out, at, if_at_most(sums, low, low, sums))
                at += n_out


@kernel
def add_halved(fine: Array, gain: float, coarse: Array) -> None:
    """Add `gain` times each pixel of `fine` to the pixel of `coarse` that covers it."""
    height, width, depth = fine.shape
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            source = (y * width + x) * depth
            target = ((y + 1) // 2 * coarse.shape[1] + (x + 1) // 2) * depth
            for group in range(0, depth, WIDTH):
                part = spread(gain) * load(fine, source + group)
                store(coarse, target + group, load(coarse, target + group) + part)


@kernel
def add_doubled(coarse: Array, gain: float, fine: Array, out: Array) -> None:
    """Write each pixel of `fine` plus `gain` times the pixel of `coarse` that covers it."""
    height, width, depth = fine.shape
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            target = (y * width + x) * depth
            source = ((y + 1) // 2 * coarse.shape[1] + (x + 1) // 2) * depth
            for group in range(0, depth, WIDTH):
                part = spread(gain) * load(coarse, source + group)
                store(out, target + group, load(fine, target + group) + part)
