"""Random choices of points: k-means++ starts, and importance samples."""

import numpy as np

from segkit.kernels.jit import inline, kernel, summing_kernel
from segkit.support.arrays import Array, Floats, Mask, Planes

BLOCK = 256


@inline
def _pick(masses: Floats, target: float) -> tuple[int, float]:
    """Return where the running sum passes `target`, and what is left of the target there."""
    last = 0
    for i in range(len(masses)):
        if masses[i] > 0:
            last = i
            if target < masses[i]:
                break
            target -= masses[i]
    return last, target


@summing_kernel
def _closer(planes: Planes, begin: int, point: int, closest: Floats, out: Floats) -> None:
    """Write the lesser of `closest` and the squared distance to `point`, for one block."""
    for i in range(len(out)):
        out[i] = 0
    for dim in range(len(planes)):
        plane, center = planes[dim, begin:], planes[dim, point]
        for i in range(len(out)):
            out[i] += (plane[i] - center) * (plane[i] - center)
    for i in range(len(out)):
        out[i] = min(out[i], closest[i])


@summing_kernel
def greedy_plus_plus(
    planes: Planes, weights: Floats, draws: Floats, first: int, so_far: Floats, chosen: Array
) -> None:
    """Choose a point for each row of `draws`, which holds a uniform number for each trial.

    Trials are drawn by weight times squared distance to the points chosen so far, and the one
    that leaves the least error is kept (Arthur and Vassilvitskii, 2007). A long run can be made in
    several calls, each from step `first` on: `so_far` carries the distances from one to the next.
    """
    n_points, n_trials = planes.shape[1], draws.shape[1]
    n_blocks = (n_points + BLOCK - 1) // BLOCK
    closest, trial_closest = np.empty(n_points, planes.dtype), np.empty(BLOCK, planes.dtype)
    masses, block_masses = np.empty(n_points), np.empty((n_trials, n_blocks))
    trials, winner = np.empty(n_trials, np.int64), 0
    for block in range(n_blocks):
        block_masses[0, block] = 0
        for i in range(block * BLOCK, min(block * BLOCK + BLOCK, n_points)):
            closest[i] = so_far[i] if first else np.inf
            masses[i] = weights[i] * so_far[i] if first else weights[i]
            block_masses[0, block] += masses[i]

    for step in range(first, len(draws)):
        total, n_tried = 0.0, n_trials if step else 1
        for block in range(n_blocks):
            total += block_masses[winner, block]
        for trial in range(n_tried):
            block, rest = _pick(block_masses[winner], draws[step, trial] * total)
            begin = block * BLOCK
            trials[trial] = begin + _pick(masses[begin : begin + BLOCK], rest)[0]

        for block in range(n_blocks):
            begin = block * BLOCK
            before, block_weights = closest[begin : begin + BLOCK], weights[begin:]
            after = trial_closest[: len(before)]
            for trial in range(n_tried):
                _closer(planes, begin, trials[trial], before, after)
                total = 0.0
                for i in range(len(after)):
                    total += after[i] * block_weights[i]
                block_masses[trial, block] = total
        least = 0.0
        for trial in range(n_tried):
            total = 0.0
            for block in range(n_blocks):
                total += block_masses[trial, block]
            if trial == 0 or total < least:
                winner, least = trial, total

        chosen[step] = trials[winner]
        for begin in range(0, n_points, BLOCK):
            before, block_weights = closest[begin : begin + BLOCK], weights[begin:]
            after, block_mass = trial_closest[: len(before)], masses[begin:]
            _closer(planes, begin, trials[winner], before, after)
            for i in range(len(after)):
                before[i], block_mass[i] = after[i], after[i] * block_weights[i]
    for i in range(n_points if len(draws) < len(chosen) else 0):
        so_far[i] = closest[i]


@kernel
def draw_evenly(chances: Floats, seed: int, taken: Mask) -> None:
    """Take each item with its chance, spreading the picks more evenly than independent draws.

    Thresholds step by the golden ratio, which falls in step with no stripe, from a fresh
    pseudo-random start every 1,024 items.
    """
    for begin in range(0, len(chances), 1024):
        mixed = np.uint64(seed + begin) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
        offset = np.uint32(mixed >> np.uint64(32))
        run, out = chances[begin : begin + 1024], taken[begin:]
        for i in range(len(run)):
            threshold = np.uint32(offset + np.uint32(i) * np.uint32(0x9E3779B9))
            out[i] = np.float32(threshold >> np.uint32(8)) * np.float32(2.0**-24) < run[i]
