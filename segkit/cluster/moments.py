"""The weight, mean and covariance of points, class by class."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from segkit.kernels import moments as kernels
from segkit.support.arrays import Floats, Labels
from segkit.support.parallel import map_chunks

_VALUES_PER_CHUNK = 1 << 18
# Arithmetic on the way to a value leaves an error of a few steps of its type.
_ROUNDING_STEPS = 4


class Moments(NamedTuple):
    weights: Floats
    """(K,) the total weight of each class."""
    means: Floats
    """(K, D)."""
    covariances: Floats
    """(K, D, D) sample covariances; zero for a class of one point."""

    @classmethod
    def of(cls, points: Floats, weights: Floats, labels: Labels | None = None) -> Moments:
        """Measure checked points. Weights count as repeats; without labels there is one class."""
        if labels is None:
            labels = np.zeros(len(points), np.int32)
        n_classes, n_dims = int(labels.max()) + 1, points.shape[1]

        def total(add: Callable[..., None], shape: tuple[int, ...], *arguments: Floats) -> Floats:
            def add_chunk(start: int, stop: int) -> Floats:
                rows = np.ascontiguousarray(points[start:stop])
                rows.flags.writeable = False  # Numba compiles read-only and writable arrays apart.
                sums = np.zeros((n_classes, *shape))
                add(rows, labels[start:stop], weights[start:stop], *arguments, sums)
                return sums

            return np.add.reduce(
                map_chunks(
                    add_chunk,
                    len(points),
                    max(_VALUES_PER_CHUNK // n_dims, 256 * n_classes, 8 * n_dims),
                )
            )

        sums = total(kernels.class_sums, (n_dims + 1,))
        totals = np.maximum(sums[:, -1:], np.finfo(float).tiny)
        means = sums[:, :-1] / totals
        products = total(kernels.class_products, (n_dims + 1, n_dims + 1), means)
        leftovers, lower = products[:, 1:, 0], products[:, 1:, 1:]

        # Offsets from a mean should add up to zero. What is left is the mean's rounding error.
        errors = leftovers / totals
        scatter = lower + np.tril(lower, -1).transpose(0, 2, 1)
        scatter -= errors[:, :, None] * leftovers[:, None]
        # "n - 1" must also hold for weights that are shares: the lightest point is one sample.
        one_sample = min(1.0, weights.min() or weights[weights > 0].min())
        freedom = np.maximum(totals - one_sample, one_sample)
        return cls(sums[:, -1], means + errors, scatter / freedom[:, :, None])


def rounding_noise(mean: Floats, covariance: Floats, dtype: np.dtype[np.floating]) -> Floats:
    """Return, for each column, the deviation that rounding to `dtype` alone could cause."""
    size = np.hypot(mean, np.sqrt(np.abs(np.diag(covariance))))
    return _ROUNDING_STEPS * float(np.finfo(dtype).eps) * size
