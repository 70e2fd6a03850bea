"""Argument checks. Each returns the value in the type that the code behind it expects.

Messages about points use scikit-learn's words, which its tools and its users look for.
"""

import math
from collections.abc import Collection
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from segkit.errors import NotNumbersError, SegkitError
from segkit.support.arrays import Array, Floats


def whole_number(name: str, value: object, minimum: int = 1, most: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise SegkitError(f"{name} must be a whole number of at least {minimum}, not {value!r}")
    if int(value) > most:
        raise SegkitError(f"{name} can be at most {most:,}, not {value}")
    return int(value)


def positive(name: str, value: object) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise SegkitError(f"{name} must be a number above 0, not {value!r}")
    return float(value)


def not_negative(name: str, value: object) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise SegkitError(f"{name} must be a number of at least 0, not {value!r}")
    return float(value)


def pixel(x: float, y: float, shape: tuple[int, ...]) -> tuple[int, int]:
    """Return the row and the column of a point in an image of this shape."""
    height, width = shape[:2]
    if not (-0.5 <= x < width - 0.5 and -0.5 <= y < height - 0.5):
        raise SegkitError(
            f"the point {x},{y} is outside the image; "
            f"x runs from 0 to {width - 1} and y from 0 to {height - 1}"
        )
    return int(y + 0.5), int(x + 0.5)


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise SegkitError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return value


def numbers(name: str, values: ArrayLike) -> Array:
    """Return an array of booleans, integers or real numbers, without copying if it is one."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise SegkitError(f"{name} must be a rectangular array of numbers") from error
    if array.dtype == object and array.ndim:  # Such as a data frame with columns of several types.
        array = _from_objects(name, array)
    if array.dtype.kind not in "buif":
        found = array.dtype if array.ndim else type(values).__name__
        hint = ". Complex data not supported" * (array.dtype.kind == "c")
        hint += "; make sparse data dense with toarray()" * hasattr(values, "toarray")
        raise SegkitError(f"{name} must be an array of real numbers, not {found}{hint}")
    return array


def _from_objects(name: str, array: Array) -> Array:
    try:
        return array.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise NotNumbersError(f"{name} must be an array of real numbers: {error}") from error


def points(values: ArrayLike, n_dims: int | None = None, name: str = "points") -> Floats:
    """Return finite (N, D) points: float32 stays, and any other type becomes float64."""
    array = numbers(name, values)
    if np.any(getattr(values, "_mask", False)):
        raise SegkitError(f"{name} contain masked values; drop those rows first")
    if array.ndim == 2 and array.shape[1] == 0:
        shape = f"(shape={array.shape})"
        raise SegkitError(f"{name} have 0 feature(s) {shape} while a minimum of 1 is required.")
    if array.ndim != 2 or array.size == 0:
        hint = ". Reshape your data with reshape(-1, 1)" * (array.ndim == 1 and array.size > 0)
        raise SegkitError(f"{name} must have shape (N, D), N and D >= 1, not {array.shape}{hint}")
    if n_dims is not None and array.shape[1] != n_dims:
        raise SegkitError(f"{name} must have {n_dims} columns, not {array.shape[1]}")
    largest = max(abs(float(array.min())), abs(float(array.max())))
    if not math.isfinite(largest):
        raise SegkitError(f"{name} contain NaN or infinity; drop those rows first")
    if largest > 1e140 or 0 < largest < 1e-140:
        raise SegkitError(f"{name} of size {largest:.0e} cannot be squared; rescale them first")
    squares_fit = array.dtype == np.float32 and (largest == 0 or 1e-10 < largest < 1e15)
    return array if squares_fit else array.astype(np.float64, copy=False)


def weights(values: ArrayLike | None, n_points: int) -> Floats:
    """Return one float64 weight per point; None means all ones."""
    if values is None:
        return np.ones(n_points)
    array = numbers("sample_weight", values).astype(np.float64)
    if array.shape != (n_points,):
        raise SegkitError(f"sample_weight must have shape ({n_points},), not {array.shape}")
    if not (array.min() >= 0 and 0 < array.sum() < math.inf):
        raise SegkitError("sample_weight must be finite, not negative, and not all zero")
    return array
