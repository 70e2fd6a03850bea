"""Where labels lie."""

import numpy as np

from segkit.kernels.jit import kernel
from segkit.support.arrays import Array, Labels


@kernel
def add_extents(labels: Labels, top: int, extents: Array) -> None:
    """Update each label's int64 row: twice the sum of x, the sum of y, left, top, right, bottom.

    `labels` are the image's rows from `top` on. Right and bottom are exclusive.
    """
    height, width = labels.shape
    for row in range(height):
        line, y = labels[row], top + row
        start = 0
        for x in range(1, width + 1):
            if x < width and line[np.uint32(x)] == line[np.uint32(x - 1)]:
                continue
            label = np.uint32(line[start])
            extents[label, 0] += (start + x - 1) * (x - start)
            extents[label, 1] += y * (x - start)
            extents[label, 2] = min(extents[label, 2], start)
            extents[label, 3] = min(extents[label, 3], y)
            extents[label, 4] = max(extents[label, 4], x)
            extents[label, 5] = y + 1
            start = x
