"""polars' threads do not survive a fork, and a child that asks for them waits for ever."""

import os
import sys
from typing import Any

from hornbeam.errors import HornbeamError

_WORKERS = ("polars-0", "async-executor", "tokio-")


def _polars_has_threads() -> bool:
    """Where the system does not list a process's threads, it may have."""
    if "polars" not in sys.modules:
        return False
    try:
        for thread in os.listdir("/proc/self/task"):
            with open(f"/proc/self/task/{thread}/comm", errors="replace") as name:
                if name.read().startswith(_WORKERS):
                    return True
    except OSError:
        return True
    return False


def _was_forked_after_polars() -> bool:
    """For a worker that is the first to import hornbeam. Threads that polars started here would be alive."""
    library = sys.modules.get("multiprocessing")
    if library is None or "polars" not in sys.modules or library.parent_process() is None:
        return False
    alive = os.path.isdir("/proc/self/task") and _polars_has_threads()
    return not alive and library.get_start_method(allow_none=True) != "spawn"


_state = {"threads": False, "stuck": _was_forked_after_polars()}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=lambda: _state.update(threads=_state["stuck"] or _polars_has_threads()),
        after_in_child=lambda: _state.update(stuck=_state["threads"]),
    )


def polars_is_stuck() -> bool:
    return _state["stuck"]


def working_polars() -> Any:
    """The polars module, for work that may need its threads."""
    if polars_is_stuck():
        raise HornbeamError(
            "This needs polars, which cannot run in a process that was forked after it was used. "
            "Spawn workers instead: multiprocessing.get_context('spawn')."
        )
    import polars

    return polars
