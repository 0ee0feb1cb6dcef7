"""Running kernels side by side. Kernels release the GIL, so plain threads scale."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Condition
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count(n_jobs: int | None) -> int:
    """None and -1 mean every core, -2 all but one, and so on."""
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, cores + 1 + (n_jobs or -1))


@cache
def pool(process: int) -> ThreadPoolExecutor:
    """One pool per process, since a forked child inherits no threads."""
    return ThreadPoolExecutor(256, thread_name_prefix="hornbeam")


def drain(work: Callable[[Item], Iterable[Item]], items: Iterable[Item], threads: int) -> None:
    """Call `work` on each item and on each further item that it returns, the newest first.

    The calling thread works too. An error or Ctrl-C stops the others as soon as their current item is done.
    """
    stack = list(items)
    while stack and threads == 1:
        stack.extend(work(stack.pop()))
    if not stack:
        return
    changed = Condition()
    busy = 0
    failed = False

    def run() -> None:
        nonlocal busy, failed
        try:
            while True:
                with changed:
                    while busy and not stack and not failed:
                        changed.wait()
                    if failed or not stack:
                        return
                    item = stack.pop()
                    busy += 1
                more = list(work(item))
                with changed:
                    stack.extend(more)
                    busy -= 1
                    changed.notify_all()
        except BaseException:
            with changed:
                failed = True
                changed.notify_all()
            raise

    helpers = [pool(os.getpid()).submit(run) for _ in range(threads - 1)]
    run()
    for helper in helpers:
        if not helper.cancel():
            helper.result()


def thread_map(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> list[Result]:
    """`function` of each item, in the items' order."""
    listed = list(items)
    if threads == 1 or len(listed) < 2:
        return [function(item) for item in listed]
    results: dict[int, Result] = {}

    def work(index: int) -> tuple[()]:
        results[index] = function(listed[index])
        return ()

    drain(work, reversed(range(len(listed))), min(threads, len(listed)))
    return [results[index] for index in range(len(listed))]


def spans(length: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover `length`."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]
