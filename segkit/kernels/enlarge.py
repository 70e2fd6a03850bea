"""Carrying labels to a larger image, so that borders follow its edges."""

import numpy as np
from numpy import float32 as f32
from numpy import uint32 as u32

from segkit.kernels.jit import kernel
from segkit.support.arrays import Array, Floats, Labels

_COLOR_WEIGHT = 1.25  # Above 1, so that a clear colour outvotes all neighbours, as at a corner.
_FAINT = 20.0  # The squared contrast in each channel at which colour has half its weight.


@kernel
def enlarge(
    coarse: Labels,
    colors: Floats,
    pixels: Array,
    rows: Labels,
    columns: Labels,
    cells: Labels,
    row_votes: Floats,
    column_votes: Floats,
    is_mixed: Array,
    out: Labels,
) -> None:
    """Give each pixel one of the nine coarse labels around it, by nearness and by colour.

    `coarse` has a frame of one cell. Its inner cell (x, y) covers the pixels from `columns[x]`
    and `rows[y]` to the next cell's; `cells` has the cell of each column. A pixel's row and column
    each give three cells a vote.
    """
    n_cells = coarse.shape[1] - 2
    for cell_y in range(len(rows) - 1):
        above, level, below = coarse[cell_y], coarse[cell_y + 1], coarse[cell_y + 2]
        for y in range(u32(rows[cell_y]), u32(rows[cell_y + 1])):
            for x in range(len(cells)):
                out[y, x] = level[u32(cells[x] + 1)]
        for x in range(n_cells):
            own = level[x + 1]
            differs = (above[x] ^ own) | (above[x + 1] ^ own) | (above[x + 2] ^ own)
            differs |= (below[x] ^ own) | (below[x + 1] ^ own) | (below[x + 2] ^ own)
            is_mixed[x] = differs | (level[x] ^ own) | (level[x + 2] ^ own)
        for cell_x in range(n_cells):
            if not is_mixed[cell_x]:
                continue
            own = level[cell_x + 1]
            # Two rivals are enough; those beside the cell come before those at its corners.
            rival1 = rival2 = own
            for near in (
                above[cell_x],
                above[cell_x + 2],
                below[cell_x],
                below[cell_x + 2],
                above[cell_x + 1],
                below[cell_x + 1],
                level[cell_x],
                level[cell_x + 2],
            ):
                is_new = (near != own) & (near != rival1)
                rival2 = rival1 if is_new else rival2
                rival1 = near if is_new else rival1
            for y in range(u32(rows[cell_y]), u32(rows[cell_y + 1])):
                for x in range(u32(columns[cell_x]), u32(columns[cell_x + 1])):
                    best, best_score, rival = own, f32(0), rival1
                    while rival != own:
                        lead = contrast = f32(0)
                        for axis in range(pixels.shape[2]):
                            mine, theirs = colors[u32(own), axis], colors[u32(rival), axis]
                            value = f32(pixels[y, x, axis])
                            lead += (theirs - mine) * (value + value - mine - theirs)
                            contrast += (theirs - mine) * (theirs - mine)
                        lead = max(min(lead, contrast), -contrast)
                        score = (
                            f32(_COLOR_WEIGHT) * lead / (contrast + f32(_FAINT * pixels.shape[2]))
                        )
                        for i in range(3):
                            for j in range(3):
                                near = coarse[u32(cell_y + i), u32(cell_x + j)]
                                side = f32(np.int32(near == rival) - np.int32(near == own))
                                score += side * row_votes[y, i] * column_votes[x, j]
                        best = rival if score > best_score else best
                        best_score = max(score, best_score)
                        rival = own if rival == rival2 else rival2
                    out[y, x] = best
