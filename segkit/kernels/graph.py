"""What is known of each region and of each border, as sums that add up when regions merge."""

import numpy as np
from numpy import float32 as f32
from numpy import uint32 as u32

from segkit.kernels.jit import kernel
from segkit.kernels.simd import WIDTH, if_at_most, load, spread, store
from segkit.support.arrays import Floats, Labels

CELL = 4
"""The side of the cells that cues describe."""
CROWD, LOG_WIDTH = 0, 1  # The other cues are coordinates.
# A region's row: 16 sums of cues, 16 of the following, then histograms of L, a, b and gradient.
AREA, LAB, LAB_SQUARES, X, Y, X_SQUARES, Y_SQUARES = 16, 17, 20, 22, 23, 24, 25
INNER_CHANCE, FRAME, OUTLINE, OUTLINE_CHANCES, GRADIENT = 26, 27, 28, 29, 31
HISTOGRAMS, REGION_SIZE = 32, 96
# A border's row: its length, sums of both chances and of contrast, and counts above 12 limits.
LENGTH, CHANCES, CONTRAST = 0, 1, 3


@kernel
def measure_regions(
    labels: Labels, lab: Floats, cues: Floats, zoom: float, chances: Floats, regions: Floats
) -> None:
    """Add every pixel to its region's row. The cues are those of the image times `zoom`."""
    height, width = labels.shape
    for y in range(height):
        cue_row = int((y + 0.5) * zoom) // CELL * cues.shape[1]
        down = f32((y + 0.5) / height - 0.5)
        for x in range(width):
            label = u32(labels[y, x])
            cue = load(cues, (cue_row + u32((x + 0.5) * zoom) // u32(CELL)) * WIDTH)
            store(regions, label * REGION_SIZE, load(regions, label * REGION_SIZE) + cue)
            light, a, b = lab[0, y, x], lab[1, y, x], lab[2, y, x]
            across = (f32(x) + f32(0.5)) / f32(width) - f32(0.5)
            regions[label, AREA] += f32(1)
            regions[label, LAB] += light
            regions[label, LAB + 1] += a
            regions[label, LAB + 2] += b
            regions[label, LAB_SQUARES] += light * light
            regions[label, LAB_SQUARES + 1] += a * a + b * b
            regions[label, X] += across
            regions[label, Y] += down
            regions[label, X_SQUARES] += across * across
            regions[label, Y_SQUARES] += down * down
            regions[label, INNER_CHANCE] += chances[y, x, 0]
            regions[label, FRAME] += f32((x == 0) | (y == 0) | (x == width - 1) | (y == height - 1))
            dx = abs(lab[0, y, u32(min(x + 1, width - 1))] - light)
            dy = abs(lab[0, u32(min(y + 1, height - 1)), x] - light)
            strength = u32(f32(8) * (dx + dy) / (dx + dy + f32(5)))
            regions[label, GRADIENT] += dx + dy
            regions[label, u32(HISTOGRAMS + 48 + 8 * (dx > dy)) + strength] += f32(1)
            regions[label, u32(HISTOGRAMS + light * f32(0.159))] += f32(1)
            regions[label, u32(HISTOGRAMS + 24 + f32(8) * a / (abs(a) + f32(14)))] += f32(1)
            regions[label, u32(HISTOGRAMS + 40 + f32(8) * b / (abs(b) + f32(18)))] += f32(1)


@kernel
def measure_borders(
    labels: Labels,
    lab: Floats,
    chances: Floats,
    limits: Floats,
    heads: Labels,
    ends: Labels,
    borders: Floats,
    inner_steps: Labels,
) -> int:
    """Add every pixel edge between two regions to its border's row; return how many there are.

    A row of `ends` is the border's two regions, then the next border of the higher one; `heads`
    has each region's first, and starts as -1. Label 0 has no borders. `inner_steps` counts the
    edges within each region that part two colours.
    """
    height, width = labels.shape
    n_borders = 0
    for y in range(height):
        for x in range(width):
            here = labels[y, x]
            for side in range(2):
                y2, x2 = u32(min(y + side, height - 1)), u32(min(x + 1 - side, width - 1))
                there = labels[y2, x2]
                step = (lab[0, y, x] - lab[0, y2, x2]) ** 2 + (lab[1, y, x] - lab[1, y2, x2]) ** 2
                step += (lab[2, y, x] - lab[2, y2, x2]) ** 2
                inner_steps[u32(here)] += (here == there) & (step > 0)
                if here == there or here == 0 or there == 0:
                    continue
                low, high = min(here, there), max(here, there)
                border = heads[high]
                while border >= 0 and ends[border, 0] != low:
                    border = ends[border, 2]
                if border < 0:
                    border = n_borders
                    n_borders += 1
                    ends[border, 0], ends[border, 1], ends[border, 2] = low, high, heads[high]
                    heads[high] = border
                    store(borders, border * WIDTH, spread(0))
                chance = f32(0.5) * (chances[y, x, 0] + chances[y2, x2, 0])
                above = if_at_most(load(limits, 0), spread(chance), spread(1), spread(0))
                store(borders, border * WIDTH, load(borders, border * WIDTH) + above)
                borders[border, CHANCES] += chance
                borders[border, CHANCES + 1] += f32(0.5) * (chances[y, x, 1] + chances[y2, x2, 1])
                borders[border, CONTRAST] += np.sqrt(step)
    return n_borders
