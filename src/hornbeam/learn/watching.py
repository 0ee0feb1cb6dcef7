"""Side-by-side work that reports its progress."""

from collections.abc import Callable, Sequence
from itertools import count

from hornbeam.notices import progress
from hornbeam.threads import Item, Result, thread_map


def watched_map(stage: str, function: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """As `thread_map`. Only the calling thread has a watcher, so it reports for all."""
    done = count(1)

    def work(item: Item) -> Result:
        result = function(item)
        progress(stage, next(done) / len(items))
        return result

    return thread_map(work, items, threads)
