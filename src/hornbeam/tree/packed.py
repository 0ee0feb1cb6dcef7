"""A long list of numbers as a model file holds it: in the narrowest type that loses nothing, and compressed."""

import zlib
from typing import Literal, get_args

import numpy as np
from msgspec import Struct

from hornbeam.errors import ModelError
from hornbeam.kernels.records import Array
from hornbeam.tree.soundness import require

NumberType = Literal["int8", "int16", "int32", "int64", "float32", "float64"]

_NARROWEST_FIRST = sorted((np.dtype(name).newbyteorder("<") for name in get_args(NumberType)), key=lambda t: t.itemsize)
_GLANCE = 256  # items, which rule out most types without a pass over all


class Packed(Struct, forbid_unknown_fields=True):
    type: NumberType
    data: bytes  # little-endian, and deflated by zlib; JSON has it in Base64


def _holds(dtype: np.dtype, values: Array) -> bool:
    """Bit for bit, so that a zero keeps its sign."""
    with np.errstate(all="ignore"):
        return (
            np.can_cast(dtype, values.dtype) and values.astype(dtype).astype(values.dtype).tobytes() == values.tobytes()
        )


def packed(values: Array) -> Packed:
    dtype = next(one for one in _NARROWEST_FIRST if _holds(one, values[:_GLANCE]) and _holds(one, values))
    return Packed(dtype.name, zlib.compress(values.astype(dtype).tobytes(), 1))


def unpacked(column: Packed, name: str, length: int, into: np.dtype) -> Array:
    """The list `name`, in its own type, which must fit `into`. No more is inflated than its `length` needs."""
    dtype, inflater = np.dtype(column.type).newbyteorder("<"), zlib.decompressobj()
    require(np.can_cast(dtype, into), f"`{name}` cannot be of type {column.type}")
    try:
        content = inflater.decompress(column.data, length * dtype.itemsize + 1)
    except zlib.error:
        raise ModelError(f"`{name}` is damaged") from None
    require(len(content) == length * dtype.itemsize, f"`{name}` differs in length from the lists beside it")
    require(inflater.eof and not inflater.unused_data, f"`{name}` is damaged")
    return np.frombuffer(content, dtype)
