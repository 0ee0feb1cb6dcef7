"""The decorators that compile kernels, and their cache.

Kernels allocate nothing: they fill arrays that the caller owns. That lets them run without reference counting,
which would otherwise cost more than the work in a small node.
"""

import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

from hornbeam.notices import log

Function = TypeVar("Function", bound=Callable[..., Any])

_FLAGS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


@cache
def _stamp() -> tuple[int, bool]:
    """Numba stamps a cache with the function's own file alone, and so would miss a changed callee."""
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return zlib.crc32(sources), bool(numba.config.BOUNDSCHECK)


@cache
def _announce() -> None:
    log.warning("hornbeam is compiling its kernels for this machine. That takes some seconds, and happens once.")


class _Cache(FunctionCache):
    """Keyed on every kernel's source. A damaged or unwritable cache costs a compilation, never an error."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        name = self._impl.filename_base + (".checked" if numba.config.BOUNDSCHECK else "")
        self._cache_file = IndexDataCacheFile(self._cache_path, name, _stamp())

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            compiled = super().load_overload(signature, context)
        except Exception:
            compiled = None
            with suppress(OSError):
                self.flush()
        if compiled is None:
            _announce()
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL."""
    dispatcher = numba.njit(nogil=True, **_FLAGS)(function)
    with suppress(RuntimeError):  # there is no folder to cache in
        dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def inner(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_FLAGS)(function))


def inline(function: Function) -> Function:
    """As `inner`, for the body of a hot loop."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_FLAGS)(function))
