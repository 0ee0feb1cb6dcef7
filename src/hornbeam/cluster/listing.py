"""Dividing a Dask frame, a folder, a pattern or one file into parts."""

import glob
import os
import re
import sys
from numbers import Integral
from pathlib import Path
from typing import Any

from hornbeam.cluster import is_dask_frame
from hornbeam.cluster.parts import FilePart, FramePart, ParquetPart
from hornbeam.cluster.running import Runner, task
from hornbeam.cluster.text_ranges import text_ranges
from hornbeam.data.formats import opened_parquet
from hornbeam.data.names import listing
from hornbeam.data.outcomes import Names, may_be_names
from hornbeam.data.reading import Reading
from hornbeam.errors import DataError, OptionError
from hornbeam.notices import notice
from hornbeam.threads import spans

PART_CELLS = 1 << 24
_TEXT_FILE = re.compile(r".*\.(csv|tsv|part|jsonl|ndjson|gz)", re.IGNORECASE)
_LOGS = {  # beside the files of a table that keeps those of its old versions too
    "Delta Lake": "_delta_log",
    "Iceberg": "metadata/*.metadata.json*",
    "Hudi": ".hoodie",
    "Paimon": "snapshot/snapshot-[0-9]*",
    "DuckLake": "ducklake-*-*.parquet",
    "Spark streaming": "_spark_metadata",
    "Databricks": "_committed_*",
}


def with_column(data: Any, given: Any, option: str) -> tuple[Any, Any]:
    """The table, and the name in it of a column that is given by name or as a Dask series."""
    if given is None or isinstance(given, str | Integral):
        return data, given
    if not (is_dask_frame(data) and isinstance(given, sys.modules["dask.dataframe"].Series)):
        raise DataError(f"On Dask, `{option}` is a column's name or a Dask series, not a {type(given).__name__}.")
    if given.name in data.columns and given.simplify()._name == data[given.name].simplify()._name:
        return data, given.name  # as in fit(frame, frame["y"]), where a copy would predict the target
    name = given.name if isinstance(given.name, str) else "y" if option == "target" else option
    while name in data.columns:
        name += "_"
    return data.assign(**{name: given}), name


def with_targets(data: Any, given: Any, option: str) -> tuple[Any, Names]:
    """As `with_column`, for one target, a list of names or a Dask frame of targets."""
    if isinstance(given, Names) or may_be_names(given):
        return data, Names(given)
    names = []
    for column in [given[name] for name in given.columns] if is_dask_frame(given) else [given]:
        data, name = with_column(data, column, option)
        names.append(name)
    return data, Names(names)


def parts_of(data: Any, reading: Reading, target: str, runner: Runner) -> list[Any]:
    """Each is a `Part`, or a task that gives one."""
    if is_dask_frame(data):
        return [task(FramePart, frame, number) for number, frame in enumerate(data.to_delayed())]
    if not isinstance(data, str | os.PathLike):
        kind = type(data).__name__
        raise OptionError(f"`scheduler` goes with a Dask data frame, a file, a folder or a pattern, not a {kind}.")
    parts: list[Any] = []
    for path, label in _files(os.path.expanduser(os.fsdecode(data)), reading).items():
        whole = FilePart(path, label, reading, target)
        with whole.named_in_errors():
            parts += _parquet_parts(whole) if _is_parquet(path) else text_ranges(whole, runner)
    return parts


def _is_parquet(path: str) -> bool:
    with open(path, "rb") as stream:
        return stream.read(4) == b"PAR1"


def _parquet_parts(file: FilePart) -> list[ParquetPart]:
    with opened_parquet(file.path) as opened:
        n_rows = opened.metadata.num_rows
        n_parts = -(-n_rows * opened.metadata.num_columns // PART_CELLS)
    ranges = spans(n_rows, -(-n_rows // n_parts)) if n_rows else [slice(0, 0)]
    return [ParquetPart(file, rows) for rows in ranges]


def _in_folder(folder: str) -> list[str]:
    """Names that begin with a dot or an underscore are writers' own files, such as _SUCCESS.

    Links are followed last, and only to folders that are neither read already nor above this one.
    """
    paths, tops, real = [], [folder], Path(folder).resolve()
    seen = set(real.parents)
    for top in tops:
        for parent, folders, names in os.walk(top):
            if (real := Path(parent).resolve()) in seen:
                notice(f"Left out {os.path.relpath(parent, folder)!r}: a link to rows that are read already.")
                folders.clear()
                continue
            seen.add(real)
            folders[:] = sorted(name for name in folders if name[0] not in "._" or "=" in name)
            tops += filter(os.path.islink, (os.path.join(parent, name) for name in folders))
            paths += [os.path.join(parent, name) for name in names if name[0] not in "._"]
    return paths


def _check_no_log(paths: list[str], root: str) -> None:
    """Look in each folder from the files up to the root, and on up out of a table's partitions."""
    folders = {Path(os.path.abspath(root))}
    for path in paths:
        folders.update(
            folder for folder in Path(os.path.abspath(path)).parents if folder.is_relative_to(os.path.abspath(root))
        )
    for folder in sorted({folder.resolve() for folder in folders}):
        while True:
            for name, pattern in _LOGS.items():
                if any(folder.glob(pattern)):
                    raise DataError(
                        f"{folder} is a {name} table, whose log says which of its files count. "
                        "Read it with its own library, and pass the frame or save it as plain Parquet."
                    )
            if "=" not in folder.name and folder.name != "data":
                break
            folder = folder.parent


def _natural(path: str) -> list[Any]:
    """So that part.9 comes before part.10."""
    return [int(piece) if at % 2 else piece for at, piece in enumerate(re.split("([0-9]+)", path))]


def _files(where: str, reading: Reading) -> dict[str, str]:
    """Each file's absolute path, which is what workers need, and its name below the folder or the pattern's start."""
    if os.path.isfile(where):
        return {os.path.abspath(where): os.path.basename(where)}
    is_folder = os.path.isdir(where)
    matches = [where] if is_folder else glob.glob(where, recursive=True)
    root = where if is_folder else os.path.dirname(re.split(r"[*?[]", where)[0]) or "."
    named = {path for path in matches if os.path.isfile(path)}
    found = named.union(*(_in_folder(path) for path in matches if os.path.isdir(path)))
    paths = sorted(filter(os.path.getsize, found), key=_natural)
    _check_no_log(paths, root)
    parquet = set(filter(_is_parquet, paths))
    expected = {path for path in paths if path.lower().endswith(".parquet") or path in named or reading.file_format}
    tables = [path for path in paths if path in parquet or path in expected or _TEXT_FILE.fullmatch(path)]
    if not tables:
        raise DataError(f"There is no Parquet or CSV file {'in' if is_folder else 'that matches'} {where}.")
    if parquet and (other := next((path for path in tables if path not in parquet), None)):
        raise DataError(f"{other} is not Parquet, as {min(parquet)} is. Name the files of one kind with a pattern.")
    if skipped := sorted(set(paths) - set(tables)):
        notice(f"Left out {listing([os.path.relpath(path, root) for path in skipped])}: not Parquet or CSV.")
    return {os.path.abspath(path): os.path.relpath(path, root) for path in tables}
