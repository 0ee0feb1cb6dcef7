"""The cache of compiled kernels."""

import re
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

from hornbeam.notices import log


@cache
def _stamp(module: str) -> int:
    """A checksum of a kernel module and of those that it imports.

    Numba stamps a cache with the function's own file alone, and so would miss a changed callee or constant.
    """
    source = (Path(__file__).parent / f"{module}.py").read_text(encoding="utf-8")
    imported = re.findall(r"\nfrom hornbeam\.kernels\.(\w+) import", source)
    return zlib.crc32(f"{source}{[_stamp(name) for name in imported]}".encode())


@cache
def _announce() -> None:
    log.warning("hornbeam is compiling its kernels for this machine. That takes some seconds, and happens once.")


class KernelCache(FunctionCache):
    """Keyed on every source that went into a kernel. A damaged or unwritable cache costs time, never an error."""

    def _open(self, signature: Any, codegen: Any) -> None:
        """Files of its own for each variant, or two processes that compile at once could swap their code."""
        variant = zlib.crc32(repr((signature, codegen.magic_tuple(), numba.config.BOUNDSCHECK)).encode())
        stamp = _stamp(self._py_func.__module__.rpartition(".")[2])
        self._cache_file = IndexDataCacheFile(self._cache_path, f"{self._impl.filename_base}.{variant:x}", stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        self._open(signature, context.codegen())
        try:
            compiled = self._load_overload(signature, context)  # without importing Numba's whole library first
        except Exception:
            compiled = None
            with suppress(OSError):
                self.flush()
        if compiled is None:
            _announce()
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        self._open(signature, compiled.library.codegen)
        with suppress(OSError):
            super().save_overload(signature, compiled)
