"""Handing tasks to Dask, on a cluster or on its local scheduler."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar
from uuid import uuid4

import dask
from dask.callbacks import Callback
from dask.delayed import Delayed, delayed
from distributed import Client, as_completed, get_client
from distributed.system import MEMORY_LIMIT

from hornbeam.errors import OptionError
from hornbeam.notices import progress
from hornbeam.progress_bar import progress_shown

Item = TypeVar("Item")

_FAN_IN = 8
_CONNECT_SECONDS = 10


def task(function: Callable[..., Any], *arguments: Any) -> Delayed:
    """A call that Dask may make, and make again, on any worker. Arguments may be tasks, or lists of them."""
    return delayed(function, name=getattr(function, "func", function).__name__, pure=False)(*arguments)


def _itself(value: Any) -> Any:
    return value


def shared(value: Any) -> Delayed:
    """A value that many tasks read. It travels once to each worker, and the scheduler keeps it for a new one."""
    return delayed(partial(_itself, value), name="shared")(dask_key_name=f"shared-{uuid4().hex}")


class Runner:
    def __init__(self, client: Any) -> None:
        self.client = client  # None for the local scheduler

    def memory(self) -> int:
        """The bytes that the workers have between them. It decides what is kept, and never a result."""
        workers = self.client.scheduler_info(n_workers=-1)["workers"].values() if self.client else ()
        return sum(worker["memory_limit"] or 0 for worker in workers) or MEMORY_LIMIT

    def can_hold(self, n_bytes: int) -> bool:
        """A cluster's workers spill to disk, but the local scheduler does not."""
        return self.client is not None or n_bytes < self.memory() // 3

    def held(self, tasks: Sequence[Delayed], stage: str) -> list[Delayed]:
        """The same tasks, whose results now stay with the workers."""
        if self.client:
            return self.client.persist(list(tasks), optimize_graph=False)
        with _reporting(stage):
            return list(dask.persist(*tasks, scheduler="threads", optimize_graph=False))

    def results(self, tasks: Sequence[Delayed], stage: str) -> list[Any]:
        progress(stage, 0.0)
        if not self.client:
            with _reporting(stage):
                return list(dask.compute(*tasks, scheduler="threads", optimize_graph=False))
        futures = self.client.compute(list(tasks), optimize_graph=False)
        try:
            for done, future in enumerate(as_completed(futures, loop=self.client.loop), 1):
                if future.status == "error":
                    future.result()
                progress(stage, done / len(futures))
            return self.client.gather(futures)
        finally:
            for future in futures:
                future.release()

    def reduced(self, tasks: Sequence[Delayed], combine: Callable[[list[Any]], Any], stage: str) -> Any:
        """The results combined, in a fixed order and mostly by the workers."""
        while len(tasks) > _FAN_IN:
            tasks = [task(combine, list(tasks[at : at + _FAN_IN])) for at in range(0, len(tasks), _FAN_IN)]
        return combine(self.results(tasks, stage))


def _reporting(stage: str) -> Callback:
    def report(key: Any, result: Any, graph: Any, state: dict[str, Any], worker: Any) -> None:
        done = len(state["finished"])
        progress(stage, done / (done + sum(len(state[name]) for name in ("ready", "waiting", "running"))))

    return Callback(posttask=report)


def _current_client() -> Any:
    try:
        return get_client()
    except ValueError:
        return None


@contextmanager
def _runner_on(scheduler: str | None) -> Iterator[Runner]:
    """`scheduler` is "local", a cluster's address, or None for the current client if there is one."""
    if scheduler is None or scheduler == "local":
        yield Runner(None if scheduler else _current_client())
        return
    if not isinstance(scheduler, str) or ":" not in scheduler:
        raise OptionError(f"scheduler is 'local' or an address such as tcp://127.0.0.1:8786, not {scheduler!r}.")
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OptionError(f"No Dask scheduler answers at {scheduler} ({error}).") from None
    with client:
        yield Runner(client)


@contextmanager
def runner_for(scheduler: str | None) -> Iterator[Runner]:
    with _runner_on(scheduler) as runner, progress_shown():
        yield runner


def batches(items: Sequence[Item], size: Callable[[Item], float], most: float) -> Iterator[list[Item]]:
    """Runs of items whose sizes add up to at most `most`. A larger item goes alone."""
    batch: list[Item] = []
    total = 0.0
    for item in items:
        if batch and total + size(item) > most:
            yield batch
            batch, total = [], 0.0
        batch.append(item)
        total += size(item)
    if batch:
        yield batch
