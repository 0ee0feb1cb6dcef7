"""What hornbeam tells its user while it works: notices, warnings and progress."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Watcher = Callable[[str, float], None]

log = logging.getLogger("hornbeam")
_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


class HornbeamWarning(UserWarning):
    """The result stands, but the input looks like a mistake."""


def notice(text: str) -> None:
    """State something that was decided for the user. A fit keeps its notices with the tree."""
    _keep(text)
    log.info(text)


def warn(text: str) -> None:
    _keep(text)
    warnings.warn(text, HornbeamWarning, stacklevel=2)


def _keep(text: str) -> None:
    if (notes := _notes.get()) is not None:
        notes.append(text)


@contextmanager
def collected() -> Iterator[list[str]]:
    """Gather the notices and warnings given inside the block."""
    notes: list[str] = []
    token = _notes.set(notes)
    try:
        yield notes
    finally:
        _notes.reset(token)


def progress(stage: str, share_done: float) -> None:
    if (watcher := _watcher.get()) is not None:
        watcher(stage, share_done)


@contextmanager
def watched(watcher: Watcher | None) -> Iterator[None]:
    """Send the progress made inside the block to `watcher`."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)
