"""Reading cells in place, whatever their precision and order, so that no table is copied or compiled for."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy import uint64

from hornbeam.kernels.jit import inline, inner
from hornbeam.kernels.records import ADDRESS, COLUMN_IDS, FLOAT32, FLOAT64, ROW_STARTS, STORAGE, STRIDE, Array


def _loader(kind: Any) -> Any:
    @intrinsic
    def load(typing_context: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.load(builder.inttoptr(arguments[0], context.get_value_type(kind).as_pointer()), align=1)

        return kind(types.int64), generate

    return load


load_float32, load_float64 = _loader(types.float32), _loader(types.float64)
load_int32, load_int64 = _loader(types.int32), _loader(types.int64)


@intrinsic
def prefetch(typing_context: Any, address: Any) -> Any:
    """Ask for the memory at an address ahead of its use."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.inttoptr(arguments[0], cgutils.voidptr_t), word(0), word(3), word(1)])

    return types.void(types.int64), generate


@inner
def _sparse_cell(values: int, row_starts: int, column_ids: int, column: int, row: int) -> float:
    at = load_int64(row_starts + 8 * row)
    length = load_int64(row_starts + 8 * row + 8) - at
    while length > 1:
        half = length >> 1
        at += half * (load_int32(column_ids + 4 * (at + half)) <= column)
        length -= half
    return load_float64(values + 8 * at) if length and load_int32(column_ids + 4 * at) == column else 0.0


@inline
def cell(layout: Array, column: int, row: int) -> float:
    address = layout[column, ADDRESS] + row * layout[column, STRIDE]
    if layout[column, STORAGE] == FLOAT32:
        return load_float32(address)
    if layout[column, STORAGE] == FLOAT64:
        return load_float64(address)
    return _sparse_cell(address, layout[column, ROW_STARTS], layout[column, COLUMN_IDS], column, row)


@inner
def fetch(layout: Array, column: int, rows: Array, first: int, last: int, cells: Array) -> None:
    """Copy a dense column's cells in `rows[first:last]` to the same places in `cells`."""
    address, stride, narrow = layout[column, ADDRESS], layout[column, STRIDE], layout[column, STORAGE] == FLOAT32
    for i in range(first, last):
        at = address + rows[uint64(i)] * stride
        cells[uint64(i)] = load_float32(at) if narrow else load_float64(at)
