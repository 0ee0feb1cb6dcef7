"""Tables that lie in partitions, on Dask. This module does not import Dask; those beside it do."""

import os
import sys
from importlib.util import find_spec
from typing import Any

from hornbeam.errors import OptionError


def is_dask_frame(data: Any) -> bool:
    library = sys.modules.get("dask.dataframe")
    return library is not None and isinstance(data, library.DataFrame)


def is_partitioned(data: Any) -> bool:
    """Whether this is a Dask data frame, a folder or a pattern. A file called `data[1].csv` is no pattern."""
    if not isinstance(data, str) and not hasattr(type(data), "__fspath__"):
        return is_dask_frame(data)
    path = os.path.expanduser(os.fsdecode(data))
    return os.path.isdir(path) or (any(mark in path for mark in "*?[") and not os.path.exists(path))


def require_dask() -> None:
    if not all(map(find_spec, ("dask", "distributed"))):
        raise OptionError("A folder, a pattern or a `scheduler` needs Dask: install hornbeam with its extra `dask`.")
