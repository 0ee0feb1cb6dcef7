"""Machine instructions that Python has no word for, each with a plain body that does the same."""

import ctypes
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from hornbeam.kernels.jit import instruction

_WORD = ir.IntType(32)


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


@instruction(types.int64, _load(ir.IntType(64)))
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
