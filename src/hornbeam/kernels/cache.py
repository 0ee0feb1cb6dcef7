"""The cache of compiled kernels: one file for each, whose name says what it was compiled from."""

import hashlib
import os
import pickle
import pkgutil
import re
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from numba.misc.appdirs import user_cache_dir

from hornbeam.files import write_file
from hornbeam.notices import log

_OWN_FOLDER = Path(__file__).parent / "__pycache__"
_GRACE = 30 * 86_400  # seconds for which a shared folder keeps what may be another installation's


def _checksum(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@cache
def _stamp(module: str) -> str:
    """A checksum of a kernel module and of those that it imports.

    Numba stamps a cache with the function's own file alone, and so would miss a changed callee or constant.
    """
    source = pkgutil.get_data("hornbeam.kernels", f"{module}.py") or b""
    imported = re.findall(rb"\nfrom hornbeam\.kernels\.(\w+) import", source)
    return _checksum(hashlib.sha256(source).digest(), [_stamp(name.decode()) for name in imported], numba.__version__)


def _is_writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return os.access(folder, os.W_OK)


@cache
def _folders() -> list[Path]:
    """Where to look, in turn. A NUMBA_CACHE_DIR that works takes the place of all but a read-only folder."""
    usual = [folder for folder in (_OWN_FOLDER, Path(user_cache_dir("hornbeam", False))) if folder.is_absolute()]
    if not numba.config.CACHE_DIR:
        return usual
    chosen = Path(numba.config.CACHE_DIR, "hornbeam")
    return [chosen, *(folder for folder in usual if not (_is_writable(chosen) and os.access(folder, os.W_OK)))]


@cache
def _say_once(text: str) -> None:
    log.warning(text)


class KernelCache(NullCache):
    """A damaged or unwritable cache costs time, never an error. Raises OSError where the sources are absent."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.module, self.function = function.__module__.rpartition(".")[2], function.__name__
        self.prefix = f"{self.module}.{_stamp(self.module)}."  # now, before an upgrade can replace the sources

    def _name(self, signature: Any, codegen: Any) -> str:
        python = sys.implementation.cache_tag, getattr(sys, "abiflags", "")
        variant = _checksum(signature, codegen.magic_tuple(), numba.config.BOUNDSCHECK, python)
        return f"{self.prefix}{self.function}.{variant}.nbc"

    def load_overload(self, signature: Any, context: Any) -> Any:
        name = self._name(signature, context.codegen())
        for folder in _folders():
            with suppress(Exception):
                saved_signature, payload = pickle.loads((folder / name).read_bytes())
                if saved_signature == signature:
                    return CompileResult._rebuild(context, *payload)
        _say_once("hornbeam is compiling its kernels for this machine. That takes some seconds, and happens once.")
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # its addresses hold in this process alone
            return
        name, content = self._name(signature, compiled.library.codegen), dumps((signature, compiled._reduce()))
        for folder in filter(_is_writable, _folders()):
            with suppress(OSError):
                write_file(folder / name, content)
                self._remove_stale(folder)
                return
        _say_once("hornbeam cannot save its kernels, so the next process will compile too. Set NUMBA_CACHE_DIR.")

    def _remove_stale(self, folder: Path) -> None:
        for path in folder.glob(f"{self.module}.*.nb[ci]"):
            with suppress(OSError):
                is_ours = folder == _OWN_FOLDER or path.stat().st_mtime < time.time() - _GRACE
                if is_ours and not path.name.startswith(self.prefix):
                    path.unlink()
