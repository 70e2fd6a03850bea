"""Distances between paired points."""

import numpy as np

from segkit.kernels.jit import Count, lenient_summing_kernel
from segkit.support.arrays import Floats


@lenient_summing_kernel
def squared_distances(
    first: Floats, second: Floats, unrolled: Count, axes: Floats | None, squares: Floats
) -> None:
    """Write the (N, M) squared lengths of `first - second`, or of its parts along (E, D) `axes`.

    Both are (N, M, D), where a side of 1 stands for all N or M.
    """
    n_dims = len(unrolled) or first.shape[2]
    a, b, gaps = first.reshape(-1), second.reshape(-1), np.empty(n_dims)
    step_a, step_b = n_dims * (first.shape[1] > 1), n_dims * (second.shape[1] > 1)
    for row in range(len(squares)):
        row_a = min(row, len(first) - 1) * first.shape[1] * n_dims
        row_b = min(row, len(second) - 1) * second.shape[1] * n_dims
        for i in range(squares.shape[1]):
            at_a, at_b, total = row_a + i * step_a, row_b + i * step_b, 0.0
            for dim in range(n_dims):
                gap = a[np.uint64(at_a + dim)] - b[np.uint64(at_b + dim)]
                if axes is None:
                    total += gap * gap
                else:
                    gaps[dim] = gap
            if axes is not None:
                for axis in range(len(axes)):
                    part = 0.0
                    for dim in range(n_dims):
                        part += gaps[dim] * axes[axis, dim]
                    total += part * part
            squares[row, i] = total
