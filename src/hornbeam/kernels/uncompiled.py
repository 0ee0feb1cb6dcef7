"""Running a kernel as plain Python, under NUMBA_DISABLE_JIT=1, with the arithmetic that it has when compiled.

Compiled code reads a record's fields as attributes, and computes in 64 bits whatever an array holds. NumPy would add
two bytes in a byte, and compare a double with a float32 in float32. So a kernel gets views that widen what it reads.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np


def _widened(item: Any) -> Any:
    if isinstance(item, np.floating):
        return np.float64(item)  # which, unlike Python's float, can be divided by zero
    if isinstance(item, np.void):
        return _Record(item)
    return item.item() if isinstance(item, np.generic) else item


class _Record:
    def __init__(self, fields: np.void) -> None:
        vars(self)["_fields"] = fields

    def __getattr__(self, name: str) -> Any:
        try:
            return _widened(self._fields[name])
        except ValueError:
            raise AttributeError(name) from None

    def __setattr__(self, name: str, value: Any) -> None:
        self._fields[name] = value

    def __repr__(self) -> str:
        return repr(dict(zip(self._fields.dtype.names, self._fields.item(), strict=True)))


class _Array(np.ndarray):
    def __getitem__(self, index: Any) -> Any:
        return _widened(super().__getitem__(index))

    def __setitem__(self, index: Any, value: Any) -> None:
        super().__setitem__(index, value._fields if isinstance(value, _Record) else value)

    def __repr__(self) -> str:
        return repr(np.asarray(self))

    __str__ = __repr__


def _argument(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.view(_Array)
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(_argument, value))
    return np.float64(value) if isinstance(value, float) else _widened(value)


def _result(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_result, value))
    return value.item() if isinstance(value, np.generic) else value


def interpreted(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def run(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            return _result(function(*map(_argument, arguments)))

    return run
