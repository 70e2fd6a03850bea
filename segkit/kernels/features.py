"""Position features and linear maps. A pixel's result does not depend on its place in a chunk."""

import numpy as np

from segkit.kernels.jit import kernel
from segkit.support.arrays import Array, Floats, Planes


@kernel
def positions(flat: Array, width: int, left: int, top: int, step: float, out: Planes) -> None:
    """Write the x and y of the pixel centres at these flat positions, `step` to a pixel."""
    xs, ys = out[0], out[1]
    for i in range(len(flat)):
        row = np.floor((flat[i] + 0.5) / width)
        xs[i] = (flat[i] - row * width + left + 0.5) * step
        ys[i] = (row + top + 0.5) * step


@kernel
def project(planes: Planes, mean: Floats, matrix: Floats) -> Planes:
    """Return the planes of `(points - mean) @ matrix`."""
    out = np.zeros((matrix.shape[1], planes.shape[1]), planes.dtype)
    for target in range(matrix.shape[1]):
        total = out[target]
        for source in range(matrix.shape[0]):
            plane, center, factor = planes[source], mean[source], matrix[source, target]
            for i in range(len(plane)):
                total[i] += (plane[i] - center) * factor
    return out
