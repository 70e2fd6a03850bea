"""The decorators that every kernel is compiled with.

Numba's cache notices a change only in a kernel's own file. Keep a kernel's callees in its file,
and delete the `__pycache__` folder here after changing an option below.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import caching
from numba.core.runtime.nrt import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])
Count = tuple[int, ...]
MOST_UNROLLED = 8
# The lean cache rests on Numba's private parts, so later versions get the usual one.
_NEWEST_TRIED_NUMBA = (0, 68)


def unrolled(count: int) -> Count:
    """Return a tuple whose length, which Numba knows when it compiles, is `count`; 0 if large."""
    return (0,) * count if count <= MOST_UNROLLED else ()


class _LeanCache(caching.FunctionCache):
    """Loads machine code without first loading Numba's compiler, a quarter of a short command."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def _compile(function: Function, fastmath: set[str]) -> Function:
    options: dict[str, Any] = {
        "nogil": True,
        "error_model": "numpy",
        "fastmath": fastmath,
        "no_cfunc_wrapper": True,
    }
    dispatcher: Any = numba.njit(**options)(function)
    with suppress(RuntimeError):  # No folder is writable.
        if numba.version_info.short <= _NEWEST_TRIED_NUMBA:
            dispatcher._cache = _LeanCache(function)
        else:
            dispatcher.enable_caching()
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
    """Compile a small function into the kernels of its file that call it."""
    options: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    jit = numba.njit(forceinline=True, error_model="numpy", fastmath={"contract"}, **options)
    return cast(Function, jit(function))
