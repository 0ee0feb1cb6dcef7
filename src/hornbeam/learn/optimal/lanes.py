"""Vectors of 32 integers that stay in registers, each operation with a plain body that does the same.

Numba's own vectoriser would keep them in memory. LLVM cuts them to the width that the processor has.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from hornbeam.kernels.records import Array

LANES = 32

_WORD = ir.IntType(32)


class _Lanes(types.Type):
    def __init__(self, bits: int) -> None:
        self.bits = bits
        super().__init__(f"lanes{bits}")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, _vector(kind.bits))


def _vector(bits: int) -> Any:
    return ir.VectorType(ir.IntType(bits), LANES)


def _operation(result: Callable[..., Any], emit: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """From the types of two or three arguments `result` gives its own. `emit` gets a builder and the values."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def unpacked(kind: Any, value: Any) -> Any:
            if isinstance(kind, types.Array):
                return context.make_array(kind)(context, builder, value).data
            return context.cast(builder, value, kind, types.int64) if isinstance(kind, types.Integer) else value

        return emit(builder, *map(unpacked, signature.args, values))

    def of_two(typing_context: Any, first: Any, second: Any) -> Any:
        return result(first, second)(first, second), generate

    def of_three(typing_context: Any, first: Any, second: Any, third: Any) -> Any:
        return result(first, second, third)(first, second, third), generate

    def compiled(function: Callable[..., Any]) -> Any:
        return intrinsic(of_two if function.__code__.co_argcount == 2 else of_three)

    return lambda function: function if numba.config.DISABLE_JIT else compiled(function)


def _of_array(array: Any, number: Any) -> Any:
    return _Lanes(array.dtype.bitwidth)


def _as_last(*kinds: Any) -> Any:
    return kinds[-1]


def _row(builder: Any, cells: Any, index: Any) -> Any:
    return builder.gep(builder.bitcast(cells, ir.PointerType(_vector(cells.type.pointee.width))), [index])


@_operation(_of_array, lambda builder, cells, index: builder.load(_row(builder, cells, index), align=2))
def load(array: Array, index: int) -> Array:
    """A row of a C-ordered array with `LANES` columns."""
    return np.array(array[index])


def _store(builder: Any, cells: Any, index: Any, lanes: Any) -> None:
    row = _row(builder, cells, index)
    builder.store(builder.sext(lanes, row.type.pointee), row, align=2)


@_operation(lambda *kinds: types.void, _store)
def store(array: Array, index: int, lanes: Array) -> None:
    """The array's integers may be wider."""
    array[index] = lanes


def _filled(builder: Any, cells: Any, number: Any) -> Any:
    empty = ir.Constant(_vector(cells.type.pointee.width), None)
    first = builder.insert_element(empty, builder.trunc(number, cells.type.pointee), _WORD(0))
    return builder.shuffle_vector(first, empty, ir.Constant(_vector(32), None))


@_operation(_of_array, _filled)
def filled(like: Array, number: int) -> Array:
    return np.full(LANES, number, like.dtype)


@_operation(_as_last, lambda builder, first, second: builder.add(first, second))
def plus(first: Array, second: Array) -> Array:
    return first + second


@_operation(_as_last, lambda builder, first, second: builder.sub(first, second))
def minus(first: Array, second: Array) -> Array:
    return first - second


def _extreme(comparison: str) -> Callable[..., Any]:
    return lambda builder, first, second: builder.select(builder.icmp_signed(comparison, first, second), first, second)


@_operation(_as_last, _extreme(">"))
def greater(first: Array, second: Array) -> Array:
    return np.maximum(first, second)


@_operation(_as_last, _extreme("<"))
def lesser(first: Array, second: Array) -> Array:
    return np.minimum(first, second)


def _where(builder: Any, bits: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.bitcast(builder.trunc(bits, _WORD), _vector(1)), first, second)


@_operation(_as_last, _where)
def where(bits: int, first: Array, second: Array) -> Array:
    """`first` in the lanes whose bits are set, and else `second`."""
    return np.where(bits >> np.arange(LANES) & 1, first, second)


def _at_least(builder: Any, first: Any, second: Any) -> Any:
    return builder.zext(builder.bitcast(builder.icmp_signed(">=", first, second), _WORD), ir.IntType(64))


@_operation(lambda *kinds: types.int64, _at_least)
def at_least(first: Array, second: Array) -> int:
    """A bit for each lane."""
    return int((first >= second) @ (1 << np.arange(LANES)))
