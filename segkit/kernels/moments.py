"""Weighted sums and sums of products by class, in float64."""

import numpy as np

from segkit.kernels.jit import kernel, summing_kernel
from segkit.support.arrays import Floats, Labels, Planes

_BATCH = 256


@kernel
def class_sums(points: Floats, labels: Labels, weights: Floats, sums: Floats) -> None:
    """Add each point to its class's row of the (K, D + 1) `sums`, whose last column is weight."""
    n_dims = points.shape[1]
    for i in range(len(points)):
        label, weight = np.uint32(labels[i]), weights[i]
        for dim in range(n_dims):
            sums[label, dim] += weight * points[i, dim]
        sums[label, n_dims] += weight


@summing_kernel
def _add_batch(batch: Planes, count: np.int64, products: Floats) -> None:
    for row in range(1, len(batch)):
        for column in range(row + 1):
            first, second, total = batch[row], batch[column], 0.0
            for i in range(count):
                total += first[i] * second[i]
            products[row, column] += total


@kernel
def class_products(
    points: Floats, labels: Labels, weights: Floats, means: Floats, products: Floats
) -> None:
    """Add up weighted products of (1, *offsets from `means`), in (K, D + 1, D + 1) lower triangles.

    Each class gathers a batch of points as planes first, so that the sums vectorise.
    """
    n_classes, n_dims = means.shape
    # The padding keeps the planes out of each other's cache sets.
    batches = np.empty((n_classes, n_dims + 1, _BATCH + 8))
    counts = np.zeros(n_classes, np.uint32)
    for i in range(len(points)):
        label, root = np.uint32(labels[i]), np.sqrt(weights[i])
        place = counts[label]
        batches[label, 0, place] = root
        for dim in range(n_dims):
            batches[label, dim + 1, place] = root * (points[i, dim] - means[label, dim])
        counts[label] = (place + 1) % _BATCH
        if place + 1 == _BATCH:
            _add_batch(batches[label], np.int64(_BATCH), products[label])
    for index in range(n_classes):
        _add_batch(batches[index], np.int64(counts[index]), products[index])
