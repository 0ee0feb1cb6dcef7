"""Machine instructions that Python has no word for, each with a plain body that does the same."""

import ctypes
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from hornbeam.kernels.jit import inline, instruction

_WORD, _LONG = ir.IntType(32), ir.IntType(64)


@inline
def address_of(array: np.ndarray) -> Any:
    return np.int64(array.ctypes.data)


def _load(kind: Any) -> Any:
    return lambda builder, address: builder.load(builder.inttoptr(address, ir.PointerType(kind)), align=1)


@instruction(types.float32, _load(ir.FloatType()))
def load_float32(address: int) -> float:
    return np.float64(ctypes.c_float.from_address(int(address)).value)


@instruction(types.float64, _load(ir.DoubleType()))
def load_float64(address: int) -> float:
    return np.float64(ctypes.c_double.from_address(int(address)).value)


@instruction(types.int32, _load(_WORD))
def load_int32(address: int) -> int:
    return ctypes.c_int32.from_address(int(address)).value


@instruction(types.int64, _load(_LONG))
def load_int64(address: int) -> int:
    return ctypes.c_int64.from_address(int(address)).value


def _prefetch(builder: Any, address: Any) -> None:
    pointer = ir.PointerType(ir.IntType(8))
    kind = ir.FunctionType(ir.VoidType(), [pointer, _WORD, _WORD, _WORD])
    function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
    builder.call(function, [builder.inttoptr(address, pointer), _WORD(0), _WORD(3), _WORD(1)])


@instruction(types.void, _prefetch)
def prefetch(address: int) -> None:
    """Ask for the memory at an address ahead of its use. It is only a hint."""


@instruction(types.int64, lambda builder, bits: builder.cttz(bits, ir.IntType(1)(0)))
def trailing_zeros(bits: int) -> int:
    """Of a number that is not 0."""
    return int(bits & -bits).bit_length() - 1


def _add_pair(builder: Any, address: Any, first: Any, second: Any) -> None:
    pair = ir.Constant(ir.VectorType(_LONG, 2), None)
    pair = builder.insert_element(builder.insert_element(pair, first, _WORD(0)), second, _WORD(1))
    pointer = builder.inttoptr(address, ir.PointerType(pair.type))
    builder.store(builder.add(builder.load(pointer, align=8), pair), pointer, align=8)


@instruction(types.void, _add_pair)
def add_pair(address: int, first: int, second: int) -> None:
    """Add to two neighbouring int64 at once."""
    pair = (ctypes.c_int64 * 2).from_address(int(address))
    pair[:] = [pair[0] + int(first), pair[1] + int(second)]


def _add_floats(builder: Any, target: Any, source: Any, index: Any) -> None:
    four = ir.PointerType(ir.VectorType(ir.DoubleType(), 4))
    own = builder.load(builder.inttoptr(builder.add(source, builder.shl(index, _LONG(5))), four), align=8)
    own, pointer = builder.insert_element(own, ir.DoubleType()(0), _WORD(3)), builder.inttoptr(target, four)
    builder.store(builder.fadd(builder.load(pointer, align=8), own), pointer, align=8)


@instruction(types.void, _add_floats)
def add_floats(target: int, records: int, index: int) -> None:
    """Add the first three float64 of one of some 32-byte records to those at `target`, whose fourth word is 0."""
    for word in range(0, 24, 8):
        ctypes.c_double.from_address(int(target) + word).value += load_float64(records + 32 * int(index) + word)


def _shared(builder: Any, address: Any) -> Any:
    return builder.inttoptr(address, ir.PointerType(_LONG))


@instruction(types.int64, lambda builder, address: builder.load_atomic(_shared(builder, address), "acquire", 8))
def load_shared(address: int) -> int:
    """An int64 that another thread may change. What that thread wrote before is then visible."""
    return ctypes.c_int64.from_address(int(address)).value


def _swap_if(builder: Any, address: Any, expected: Any, new: Any) -> Any:
    return builder.extract_value(builder.cmpxchg(_shared(builder, address), expected, new, "acq_rel", "acquire"), 1)


@instruction(types.boolean, _swap_if)
def swap_if(address: int, expected: int, new: int) -> bool:
    """Replace an int64 if it is as expected, in one step that no other thread can split. Uncompiled, use one thread."""
    word = ctypes.c_int64.from_address(int(address))
    found = word.value == expected
    word.value = new if found else word.value
    return found
