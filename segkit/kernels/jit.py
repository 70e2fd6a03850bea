"""The decorators that every kernel is compiled with.

The cache notices a change in a kernel's file, and in the modules of this folder that it
imports. So keep a kernel's callees and constants in this folder.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

from segkit.kernels.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])
Count = tuple[int, ...]
MOST_UNROLLED = 8


def unrolled(count: int) -> Count:
    """Return a tuple whose length, which Numba knows when it compiles, is `count`; 0 if large."""
    return (0,) * count if count <= MOST_UNROLLED else ()


def _compile(function: Function, fastmath: set[str]) -> Function:
    options: dict[str, Any] = {
        "nogil": True,
        "error_model": "numpy",
        "fastmath": fastmath,
        "no_cfunc_wrapper": True,
    }
    dispatcher: Any = numba.njit(**options)(function)
    with suppress(RuntimeError):  # No folder is writable.
        dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Compile on first use. Arithmetic keeps its order, and NaN behaves as usual."""
    return _compile(function, {"contract"})


def summing_kernel(function: Function) -> Function:
    """Like `kernel`, but sums may be reordered so that they vectorise. Input must be finite."""
    return _compile(function, {"contract", "reassoc", "nsz", "nnan"})


def lenient_summing_kernel(function: Function) -> Function:
    """Like `summing_kernel`, but NaN passes through."""
    return _compile(function, {"contract", "reassoc", "nsz"})


def inline(function: Function) -> Function:
    """Compile a small function into the kernels that call it."""
    options: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    jit = numba.njit(forceinline=True, error_model="numpy", fastmath={"contract"}, **options)
    return cast(Function, jit(function))
