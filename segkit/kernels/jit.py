"""The decorators that every kernel is compiled with.

Numba's cache notices a change only in a kernel's own file. Keep a kernel's callees in its file,
and delete the `__pycache__` folder here after changing an option below.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])
Count = tuple[int, ...]
_MOST_UNROLLED = 8


def unrolled(count: int) -> Count:
    """Return a tuple whose length, which Numba knows when it compiles, is `count`; 0 if large."""
    return (0,) * count if count <= _MOST_UNROLLED else ()


def _compile(function: Function, fastmath: set[str]) -> Function:
    options: dict[str, Any] = {
        "nogil": True,
        "error_model": "numpy",
        "fastmath": fastmath,
        "no_cfunc_wrapper": True,
    }
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # No folder is writable.
        return cast(Function, numba.njit(**options)(function))


def kernel(function: Function) -> Function:
    """Compile on first use. Arithmetic keeps its order, and NaN behaves as usual."""
    return _compile(function, {"contract"})


def summing_kernel(function: Function) -> Function:
    """Like `kernel`, but sums may be reordered so that they vectorise. Input must be finite."""
    return _compile(function, {"contract", "reassoc", "nsz", "nnan"})


def inline(function: Function) -> Function:
    """Compile a small function into the kernels of its file that call it."""
    options: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    jit = numba.njit(forceinline=True, error_model="numpy", fastmath={"contract"}, **options)
    return cast(Function, jit(function))
