"""What hornbeam tells its user while it works: notices, warnings and progress."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Value = TypeVar("Value")
Watcher = Callable[[str, float], None]

log = logging.getLogger("hornbeam")
_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
_muted: ContextVar[list[str] | None] = ContextVar("muted", default=None)


class HornbeamWarning(UserWarning):
    """The result stands, but the input looks like a mistake."""


def notice(text: str) -> None:
    """State something that was decided for the user. A fit keeps its notices with the tree."""
    if _keep(text):
        log.info(text)


def warn(text: str) -> None:
    if _keep(text):
        warnings.warn(text, HornbeamWarning, stacklevel=2)


def _keep(text: str) -> bool:
    """Add a text to the list that is gathering them, if any. False if it is muted."""
    muted = _muted.get()
    if (notes := _notes.get() if muted is None else muted) is not None:
        notes.append(text)
    return muted is None


@contextmanager
def _setting(variable: ContextVar[Any], value: Value) -> Iterator[Value]:
    token = variable.set(value)
    try:
        yield value
    finally:
        variable.reset(token)


def collected() -> AbstractContextManager[list[str]]:
    """Gather the notices and warnings given inside the block."""
    return _setting(_notes, [])


def muted() -> AbstractContextManager[list[str]]:
    """Gather the notices and warnings given inside the block, and pass none of them on."""
    return _setting(_muted, [])


def progress(stage: str, share_done: float) -> None:
    if (watcher := _watcher.get()) is not None:
        watcher(stage, share_done)


def is_watched() -> bool:
    return _watcher.get() is not None


def watched(watcher: Watcher | None) -> AbstractContextManager[Watcher | None]:
    """Send the progress made inside the block to `watcher`."""
    return _setting(_watcher, watcher)
