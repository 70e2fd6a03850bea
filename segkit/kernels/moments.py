"""Weighted sums and sums of products by class, in float64."""

import numpy as np

from segkit.arrays import Floats, Labels
from segkit.kernels.jit import kernel


@kernel
def class_sums(points: Floats, labels: Labels, weights: Floats, sums: Floats) -> None:
    """Add each point to its class's row of the (K, D + 1) `sums`, whose last column is weight."""
    n_dims = points.shape[1]
    for i in range(len(points)):
        label, weight = np.uint32(labels[i]), weights[i]
        for dim in range(n_dims):
            sums[label, dim] += weight * points[i, dim]
        sums[label, n_dims] += weight


@kernel
def class_products(
    points: Floats, labels: Labels, weights: Floats, means: Floats, products: Floats
) -> None:
    """Add up the offsets from `means` in the last row of each class's (D + 1, D) `products`,
    and their products in the lower triangle above it.
    """
    n_dims = points.shape[1]
    offset = np.empty(n_dims)
    for i in range(len(points)):
        label = np.uint32(labels[i])
        for row in range(n_dims):
            offset[row] = points[i, row] - means[label, row]
            weighted = weights[i] * offset[row]
            products[label, n_dims, row] += weighted
            for column in range(row + 1):
                products[label, row, column] += weighted * offset[column]
