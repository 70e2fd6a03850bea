"""Sixteen float32 values that kernels handle as one, in the processor's vector registers.

Numba vectorises only long inner loops, which a mean-shift window or a block of a convolution is
not. LLVM maps these vectors to whatever registers a processor has. Positions count elements from
the start of a C-contiguous float32 array, and are not checked.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from segkit.support.arrays import Floats

WIDTH = 16
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INDICES = ir.VectorType(ir.IntType(32), WIDTH)


def aligned(*shape: int) -> Floats:
    """Return an empty float32 array that starts on a cache line, so that no vector spans two."""
    size = math.prod(shape)
    memory = np.empty(size + WIDTH, np.float32)
    start = -memory.ctypes.data // 4 % WIDTH
    return memory[start : start + size].reshape(shape)


class _VectorType(types.Type):
    pass


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_FLOAT32X16 = _VectorType("float32x16")
_ARRAY, _POSITION = types.Array, types.Integer


def _operation(result: Any, *parameters: Any, named: Any = None) -> Callable[[Any], Any]:
    """Make a function that emits LLVM instructions callable from kernels, or bind an operator."""

    def define(emit: Any) -> Any:
        def type_call(first: Any, second: Any = None, third: Any = None, fourth: Any = None) -> Any:
            given = [kind for kind in (first, second, third, fourth) if kind is not None]
            fits = len(given) == len(parameters) and all(map(isinstance, given, parameters))
            return result if fits else None

        def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            def plain(value: Any, kind: Any, parameter: Any) -> Any:
                if parameter is _ARRAY:
                    return context.make_array(kind)(context, builder, value).data
                if parameter is types.Number:
                    return context.cast(builder, value, kind, types.float32)
                return value

            emitted = emit(builder, *map(plain, arguments, signature.args, parameters))
            return context.get_dummy_value() if result is types.none else emitted

        for function in named or [emit]:
            type_callable(function)(lambda _: type_call)
            lower_builtin(function, *parameters)(lower)
        return emit

    return define


def _address(builder: Any, data: Any, position: Any) -> Any:
    return builder.bitcast(builder.gep(data, [position]), _VECTOR.as_pointer())


@_operation(_FLOAT32X16, _ARRAY, _POSITION)
def load(builder: Any, data: Any, position: Any) -> Any:
    return builder.load(_address(builder, data, position), align=4, typ=_VECTOR)


@_operation(types.none, _ARRAY, _POSITION, _VectorType)
def store(builder: Any, data: Any, position: Any, vector: Any) -> None:
    builder.store(vector, _address(builder, data, position), align=4)


@_operation(_FLOAT32X16, types.Number)
def spread(builder: Any, value: Any) -> Any:
    """`spread(value)` has that value in every lane."""
    first = builder.insert_element(_VECTOR(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INDICES(None))


@_operation(_FLOAT32X16, _ARRAY, _POSITION)
def spread_from(builder: Any, data: Any, position: Any) -> Any:
    return spread(builder, builder.load(builder.gep(data, [position])))


@_operation(_FLOAT32X16, _VectorType, _VectorType, _VectorType, _VectorType)
def if_at_most(builder: Any, value: Any, limit: Any, then: Any, otherwise: Any) -> Any:
    """`if_at_most(value, limit, then, otherwise)` chooses lane by lane. NaN takes `otherwise`."""
    return builder.select(builder.fcmp_ordered("<=", value, limit), then, otherwise)


@_operation(types.float32, _VectorType)
def total(builder: Any, vector: Any) -> Any:
    """`total(vector)` adds the lanes up, in the same order on every processor."""
    for half in (8, 4, 2, 1):
        halves = [ir.VectorType(ir.IntType(32), half)(list(range(n, n + half))) for n in (0, half)]
        vector = builder.fadd(*(builder.shuffle_vector(vector, vector, part) for part in halves))
    return builder.extract_element(vector, ir.IntType(32)(0))


@_operation(_FLOAT32X16, _VectorType, _VectorType)
def add_pairs(builder: Any, first: Any, second: Any) -> Any:
    """`add_pairs(first, second)` has the sums of neighbouring lanes: eight from each."""
    evens, odds = (_INDICES(list(range(start, 2 * WIDTH, 2))) for start in (0, 1))
    return builder.fadd(*(builder.shuffle_vector(first, second, part) for part in (evens, odds)))


@_operation(_FLOAT32X16, _VectorType)
def root(builder: Any, vector: Any) -> Any:
    signature = ir.FunctionType(_VECTOR, [_VECTOR])
    square_root = cgutils.get_or_insert_function(builder.module, signature, "llvm.sqrt.v16f32")
    return builder.call(square_root, [vector])


@_operation(_FLOAT32X16, _VectorType)
def rough_log(builder: Any, vector: Any) -> Any:
    """`rough_log(vector)` is within 0.09 of log2: a float's bits are nearly its logarithm."""
    bits = builder.sitofp(builder.bitcast(vector, _INDICES), _VECTOR)
    return builder.fsub(builder.fmul(bits, _VECTOR([2.0**-23] * WIDTH)), _VECTOR([127.0] * WIDTH))


for _instruction, _operators in {
    "fadd": (operator.add, operator.iadd),
    "fsub": (operator.sub,),
    "fmul": (operator.mul,),
    "fdiv": (operator.truediv,),
}.items():
    _operation(_FLOAT32X16, _VectorType, _VectorType, named=_operators)(
        getattr(ir.IRBuilder, _instruction)
    )
