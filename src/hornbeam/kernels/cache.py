"""The cache of compiled kernels: one file for each, whose name says what it was compiled from."""

import hashlib
import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

import numba

from hornbeam.files import write_file

_SOURCES = resources.files("hornbeam")
_IMPORT = re.compile(r"^ *from (hornbeam\.[\w.]+) import (\([^)]*|[\w, ]+)", re.MULTILINE)
_IMPORTED_NAME = re.compile(r"(?:^|[(,])\s*(\w+)")
_OWN_FOLDER = Path(__file__).parent / "__pycache__"
_GRACE = 30 * 86_400  # seconds for which a shared folder keeps what may be another installation's


def _checksum(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _path(module: str) -> str:
    return module.partition(".")[2].replace(".", "/")


@cache
def _read(module: str) -> tuple[bytes, list[str]]:
    """A module's digest, and the modules that it imports."""
    source, imported = _SOURCES.joinpath(_path(module) + ".py").read_bytes(), []
    for origin, names in _IMPORT.findall(source.decode()):
        is_package = _SOURCES.joinpath(_path(origin)).is_dir()
        imported += [f"{origin}.{name}" for name in _IMPORTED_NAME.findall(names)] if is_package else [origin]
    return hashlib.sha256(source).digest(), imported


@cache
def stamp(module: str) -> str:
    """A checksum of a kernel module and of all that its imports reach. Raises OSError where the sources are absent.

    Numba stamps a cache with the function's own file alone, and so would miss a changed callee or constant.
    """
    digests, waiting = {}, [module]
    while waiting:
        if (name := waiting.pop()) not in digests:
            digests[name], imported = _read(name)
            waiting += imported
    return _checksum(sorted(digests.items()), numba.__version__)


def _is_writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return os.access(folder, os.W_OK)


@cache
def folders(user_folder: Path) -> list[Path]:
    """Where to look, in turn. A NUMBA_CACHE_DIR that works takes the place of all but a read-only folder."""
    usual = [folder for folder in (_OWN_FOLDER, user_folder) if folder.is_absolute()]
    if not numba.config.CACHE_DIR:
        return usual
    chosen = Path(numba.config.CACHE_DIR, "hornbeam")
    return [chosen, *(folder for folder in usual if not (_is_writable(chosen) and os.access(folder, os.W_OK)))]


class CacheFiles:
    """The files of one function, one for each variant. Raises OSError where the sources are absent."""

    def __init__(self, function: Callable[..., Any], user_folder: Path) -> None:
        self.module, self.function = function.__module__.removeprefix("hornbeam."), function.__name__
        self.prefix = f"{self.module}.{stamp(function.__module__)}."  # now, before an upgrade can replace the sources
        self.user_folder = user_folder

    def _name(self, variant: Any) -> str:
        python = sys.implementation.cache_tag, getattr(sys, "abiflags", "")
        return f"{self.prefix}{self.function}.{_checksum(variant, numba.config.BOUNDSCHECK, python)}.nbc"

    def read(self, variant: Any) -> Iterator[bytes]:
        """Each folder's copy."""
        for folder in folders(self.user_folder):
            with suppress(OSError):
                yield (folder / self._name(variant)).read_bytes()

    def write(self, variant: Any, content: bytes) -> bool:
        """False if no folder takes it."""
        for folder in filter(_is_writable, folders(self.user_folder)):
            with suppress(OSError):
                write_file(folder / self._name(variant), content)
                self._remove_stale(folder)
                return True
        return False

    def _remove_stale(self, folder: Path) -> None:
        for path in folder.glob(f"{self.module}.*.nb[ci]"):
            with suppress(OSError):
                is_ours = folder == _OWN_FOLDER or path.stat().st_mtime < time.time() - _GRACE
                if is_ours and not path.name.startswith(self.prefix):
                    path.unlink()
