"""Progress, drawn on the last line of a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from hornbeam.notices import is_watched, watched

PATIENCE = 1.0  # seconds of work before progress shows
_REDRAW = 0.1


class ProgressBar:
    def __init__(self, make_way: Callable[[], None] | None = None) -> None:
        """`make_way` erases the bar, and writes whatever is to go above it."""
        self.due, self.drawn, self.make_way = time.monotonic() + PATIENCE, False, make_way or self.erase

    def erase(self) -> None:
        if self.drawn:
            self.drawn = False
            sys.stderr.write("\r\033[K")

    def draw(self, stage: str, share_done: float) -> None:
        if time.monotonic() < self.due:
            return
        self.due = time.monotonic() + _REDRAW
        self.make_way()
        if share_done < 1 and sys.stderr.isatty():
            self.drawn = True
            print(f"{stage} [{'#' * int(20 * share_done):<20}] {share_done:.0%}", end="", file=sys.stderr, flush=True)


@contextmanager
def progress_shown() -> Iterator[None]:
    """Draw the progress made inside the block, unless something watches it already."""
    bar = ProgressBar()
    try:
        with nullcontext() if is_watched() else watched(bar.draw):
            yield
    finally:
        bar.erase()
