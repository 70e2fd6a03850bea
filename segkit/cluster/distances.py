"""Distances between points, and the matrix powers behind the Mahalanobis distance.

Coordinates lie along the last axis, and the other axes broadcast: `(N, D)` against `(D,)` gives N
distances, and `a[:, None]` against `b` gives every pair. Results are float64.
"""

import math
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from segkit.errors import SegkitError
from segkit.kernels import distances as kernels
from segkit.kernels.jit import unrolled
from segkit.support import checks
from segkit.support.arrays import Array, Floats
from segkit.support.parallel import map_chunks

__all__ = ["euclidean", "mahalanobis", "squared_euclidean", "standardized"]

# An eigenvalue of a correlation matrix below this share of the largest is an error of summing.
FLAT = 1e-12
_VALUES_PER_CHUNK = 1 << 17


def squared_euclidean(a: ArrayLike, b: ArrayLike) -> Floats:
    """Return the sum of squared differences. It ranks like `euclidean`, but is not a metric.

    Example:
        >>> segkit.distances.squared_euclidean([[3, 4], [1, 0]], [0, 0])
        array([25.,  1.])
    """
    return _distances(*_paired(a, b), squared=True)


def euclidean(a: ArrayLike, b: ArrayLike) -> Floats:
    """Return the straight-line distance.

    Example:
        >>> segkit.distances.euclidean([[3, 4], [1, 0]], [0, 0])
        array([5., 1.])
    """
    return _distances(*_paired(a, b))


def standardized(a: ArrayLike, b: ArrayLike, deviations: ArrayLike) -> Floats:
    """Return the distance with each axis in units of its standard deviation.

    An axis whose deviation is zero is left out.

    Example:
        >>> segkit.distances.standardized([[30, 4]], [0, 0], deviations=[10, 1])
        array([5.])
    """
    first, second = _paired(a, b)
    scale = checks.numbers("deviations", deviations).astype(np.float64)
    if scale.shape != first.shape[-1:] or not (np.isfinite(scale) & (scale >= 0)).all():
        raise SegkitError(f"deviations must be {first.shape[-1]} numbers of at least 0")
    return _distances(first, second, np.diag(1 / np.where(scale > 0, scale, np.inf)))


def mahalanobis(a: ArrayLike, b: ArrayLike, covariance: ArrayLike) -> Floats:
    """Return the distance in standard deviations of a cloud with this (D, D) covariance.

    Directions in which the cloud has no spread are left out.

    Example:
        >>> segkit.distances.mahalanobis([[30, 4]], [0, 0], [[100, 0], [0, 1]])
        array([5.])

    References:
        Mahalanobis, "On the generalised distance in statistics", 1936.
    """
    first, second = _paired(a, b)
    matrix = _symmetric("covariance", covariance)
    if len(matrix) != (n_dims := first.shape[-1]):
        raise SegkitError(f"covariance must have shape {(n_dims, n_dims)}, not {matrix.shape}")
    return _distances(first, second, whitening_matrix(matrix))


def matrix_power(matrix: ArrayLike, exponent: float) -> Floats:
    """Raise a symmetric matrix to any real power: `V @ diag(eigenvalues ** exponent) @ V.T`.

    Under a negative power an eigenvalue of zero stays zero, as in the pseudo-inverse.

    Returns:
        A float64 matrix of the same (D, D) shape.

    Example:
        >>> segkit.matrix_power([[4, 0], [0, 16]], -0.5).diagonal()
        array([0.5 , 0.25])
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


def _paired(a: ArrayLike, b: ArrayLike) -> tuple[Array, Array]:
    first, second = np.atleast_1d(checks.numbers("a", a), checks.numbers("b", b))
    sizes = zip(first.shape[::-1], second.shape[::-1], strict=False)
    if first.shape[-1] != second.shape[-1] or any(m != n and 1 not in (m, n) for m, n in sizes):
        raise SegkitError(
            f"points of shapes {first.shape} and {second.shape} do not pair up; the last axes "
            "must be equal, and a[:, None] against b gives every pair"
        )
    return first, second


def _distances(
    first: Array, second: Array, matrix: Floats | None = None, *, squared: bool = False
) -> Floats:
    """Return the lengths of `(first - second) @ matrix`."""
    *shape, n_dims = np.broadcast_shapes(first.shape, second.shape)
    lengths = np.zeros((math.prod(shape[:-1]), math.prod(shape[-1:])))
    axes = None if matrix is None else np.ascontiguousarray(matrix.T)

    def as_grid(points: Array) -> Array:
        if math.prod(points.shape[:-2]) > 1:
            points = np.broadcast_to(points, (*shape[:-1], *points.shape[-2:]))
        return points.reshape(-1, *np.atleast_2d(points).shape[-2:])

    def measure(start: int, stop: int) -> None:
        part = (slice(start, stop),) if len(lengths) > 1 else (slice(None), slice(start, stop))
        side = len(part) - 1
        a, b = (np.array(g[part] if g.shape[side] > 1 else g, float, order="C") for g in grids)
        kernels.squared_distances(a, b, unrolled(n_dims), axes, lengths[part])
        if not squared:
            np.sqrt(lengths[part], out=lengths[part])

    if lengths.size and n_dims:
        grids = as_grid(first), as_grid(second)
        count = len(lengths) if len(lengths) > 1 else lengths.size
        map_chunks(measure, count, max(16, _VALUES_PER_CHUNK * count // (lengths.size * n_dims)))
    return lengths.reshape(shape)[()]


def _symmetric(name: str, values: ArrayLike) -> Floats:
    matrix = np.atleast_2d(checks.numbers(name, values)).astype(np.float64)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or matrix.size == 0:
        raise SegkitError(f"{name} must be square, not of shape {matrix.shape}")
    if not np.isfinite(matrix).all():
        raise SegkitError(f"{name} contains NaN or infinity")
    if np.abs(matrix - matrix.T).max() > 1e-6 * np.abs(matrix).max():
        raise SegkitError(f"{name} must be symmetric, that is equal to its transpose")
    return matrix / 2 + matrix.T / 2
