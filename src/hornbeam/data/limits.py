"""The sizes past which a table is refused."""

import os
from contextlib import suppress
from pathlib import Path

from hornbeam.errors import DataError

MAX_COLUMNS = 100_000
MAX_SPARSE_COLUMNS = 5_000_000
MAX_CLASSES = 10_000
MAX_WORKBOOK_BYTES = 2_000_000_000  # unpacked
MAX_SPREAD_CELLS = 100_000_000  # rows times columns, in a sheet or an ARFF file, which need not write each cell
MAX_CELL_CHARACTERS = 100_000_000


def memory() -> float:
    """The bytes of memory in this machine, or in its container; infinite where the system does not say."""
    sizes = [float("inf")]
    with suppress(AttributeError, OSError, ValueError):
        sizes.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(OSError, ValueError):
        sizes.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(sizes)


def check_memory(n_bytes: int) -> None:
    if n_bytes > memory():
        raise DataError(
            f"The table takes {n_bytes / 1e9:,.1f} GB, too large for the {memory() / 1e9:,.1f} GB of memory. "
            "To fit it in partitions, install hornbeam[dask] and set `scheduler` to local."
        )


def check_width(n_columns: int, limit: int = MAX_COLUMNS) -> None:
    if n_columns > limit:
        raise DataError(f"The table has {n_columns:,} columns, and the limit is {limit:,}.")
