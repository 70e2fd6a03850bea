"""Distances between points, and the matrix powers behind the Mahalanobis distance.

Coordinates lie along the last axis, and the other axes broadcast: `(N, D)` against `(D,)` gives N
distances, and `a[:, None]` against `b` gives every pair. Results are float64.
"""

import math
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from segkit import checks
from segkit.arrays import Floats
from segkit.errors import SegkitError

__all__ = ["euclidean", "mahalanobis", "squared_euclidean", "standardized"]

# An eigenvalue of a correlation matrix below this share of the largest is an error of summing.
FLAT = 1e-12


def squared_euclidean(a: ArrayLike, b: ArrayLike) -> Floats:
    """Return the sum of squared differences. It ranks like `euclidean`, but is not a metric."""
    return _squared_length(_difference(a, b))


def euclidean(a: ArrayLike, b: ArrayLike) -> Floats:
    """Return the straight-line distance."""
    return np.sqrt(squared_euclidean(a, b))


def standardized(a: ArrayLike, b: ArrayLike, deviations: ArrayLike) -> Floats:
    """Return the distance with each axis in units of its standard deviation.

    An axis whose deviation is zero is left out.
    """
    difference = _difference(a, b)
    scale = checks.numbers("deviations", deviations).astype(np.float64)
    if scale.shape != difference.shape[-1:] or not (np.isfinite(scale) & (scale >= 0)).all():
        raise SegkitError(f"deviations must be {difference.shape[-1]} numbers of at least 0")
    return np.sqrt(_squared_length(difference / np.where(scale > 0, scale, np.inf)))


def mahalanobis(a: ArrayLike, b: ArrayLike, covariance: ArrayLike) -> Floats:
    """Return the distance in standard deviations of a cloud with this (D, D) covariance.

    Directions in which the cloud has no spread are left out.
    """
    difference = _difference(a, b)
    matrix = _symmetric("covariance", covariance)
    if len(matrix) != difference.shape[-1]:
        n_dims = difference.shape[-1]
        raise SegkitError(f"covariance must have shape {(n_dims, n_dims)}, not {matrix.shape}")
    return np.sqrt(_squared_length(difference @ whitening_matrix(matrix)))


def matrix_power(matrix: ArrayLike, exponent: float) -> Floats:
    """Raise a symmetric matrix to any real power: `V @ diag(eigenvalues ** exponent) @ V.T`.

    Under a negative power an eigenvalue of zero stays zero, as in the pseudo-inverse.
    """
    if not isinstance(exponent, Real) or not math.isfinite(exponent):
        raise SegkitError(f"exponent must be a finite number, not {exponent!r}")
    values, vectors = np.linalg.eigh(_symmetric("matrix", matrix))
    is_zero = np.abs(values) <= 4 * len(values) * np.finfo(float).eps * np.abs(values).max()
    if exponent % 1 and values[~is_zero].min(initial=0) < 0:
        raise SegkitError(
            f"a matrix with a negative eigenvalue ({values[0]:.3g}) has no real power {exponent}; "
            "use a whole exponent"
        )
    powers = np.full(len(values), float(exponent == 0))
    powers[~is_zero] = values[~is_zero] ** exponent
    return (vectors * powers) @ vectors.T


def whitening_matrix(covariance: Floats, noise: Floats | float = 0.0) -> Floats:
    """Return a (D, E) matrix W for which `W.T @ covariance @ W` is the identity.

    E counts the directions with more spread than `noise`, a deviation for each column, explains.
    """
    variances = np.diag(covariance)
    deviations = np.sqrt(np.abs(variances))
    varies = deviations > noise
    # Eigenvalues are only as precise as the largest, so the columns' units are divided out first.
    scale = 1 / np.where(varies, deviations, np.inf)
    correlation = covariance * scale * scale[:, None]
    values, vectors = np.linalg.eigh(correlation)
    if values[0] < -1e-5:
        raise SegkitError("covariance has a negative eigenvalue, so no points have this covariance")
    has_spread = values > FLAT * values[-1] + np.square(noise * scale) @ np.square(vectors)
    basis = vectors[:, has_spread]
    if not has_spread.any():
        return basis
    return scale[:, None] * basis @ matrix_power(basis.T @ correlation @ basis, -0.5)


def _difference(a: ArrayLike, b: ArrayLike) -> Floats:
    first, second = np.atleast_1d(checks.numbers("a", a), checks.numbers("b", b))
    sizes = zip(first.shape[::-1], second.shape[::-1], strict=False)
    if first.shape[-1] != second.shape[-1] or any(m != n and 1 not in (m, n) for m, n in sizes):
        raise SegkitError(
            f"points of shapes {first.shape} and {second.shape} do not pair up; the last axes "
            "must be equal, and a[:, None] against b gives every pair"
        )
    return np.subtract(first, second, dtype=np.float64)  # Unsigned pixels would wrap around.


def _squared_length(vectors: Floats) -> Floats:
    return np.einsum("...i,...i->...", vectors, vectors)


def _symmetric(name: str, values: ArrayLike) -> Floats:
    matrix = np.atleast_2d(checks.numbers(name, values)).astype(np.float64)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or matrix.size == 0:
        raise SegkitError(f"{name} must be square, not of shape {matrix.shape}")
    if not np.isfinite(matrix).all():
        raise SegkitError(f"{name} contains NaN or infinity")
    if np.abs(matrix - matrix.T).max() > 1e-6 * np.abs(matrix).max():
        raise SegkitError(f"{name} must be symmetric, that is equal to its transpose")
    return matrix / 2 + matrix.T / 2
