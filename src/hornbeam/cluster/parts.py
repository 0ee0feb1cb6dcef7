"""The partitions of a table, and how a worker opens one."""

import os
import zlib
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from hornbeam.data.cells import Cells, Source, row_array
from hornbeam.data.formats import opened_parquet
from hornbeam.data.frames import arrow_cells
from hornbeam.data.reading import Reading
from hornbeam.data.sources import arrow_source, source_of
from hornbeam.errors import DataError
from hornbeam.kernels.records import Array

_NO_KEY = "__HIVE_DEFAULT_PARTITION__"


class _Batched(Source):
    """A source like another, whose columns are fetched several at a time."""

    def __init__(self, like: Source, fetch_all: Callable[..., list[Cells]], **changes: Any) -> None:
        vars(self).update(vars(like), matrix=None, series=None, fetch_all=fetch_all, **changes)

    def column(self, position: int, literal: bool = False) -> Cells:
        return self.columns([position], [position] * literal)[0]

    def columns(self, positions: Sequence[int], literal: Container[int] = ()) -> list[Cells]:
        columns = vars(self)["fetch_all"](positions, literal)
        for position, cells in zip(positions, columns, strict=True):
            cells.name, cells.row_numbers = self.names[position], self.row_numbers
        return columns


def restricted(source: Source, rows: Array) -> Source:
    """The rows at these indices, under their own numbers."""
    if len(rows) == source.n_rows:
        return source
    numbers = rows + 1 if source.row_numbers is None else row_array(source.row_numbers)[rows]

    def fetch_all(positions: Sequence[int], literal: Container[int]) -> list[Cells]:
        return [cells.take(rows) for cells in source.columns(positions, literal)]

    return _Batched(source, fetch_all, n_rows=len(rows), row_numbers=numbers)


class Part:
    """Some consecutive rows of the table."""

    label: str

    def source(self) -> Source:
        raise NotImplementedError

    def stamp(self) -> int:
        """A checksum, where the rows may come in another order each time that they are worked out."""
        return 0

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except (DataError, OSError) as error:
            raise DataError(f"In {self.label}: {str(error).splitlines()[0]}") from None


class FramePart(Part):
    def __init__(self, frame: Any, number: int) -> None:
        self.frame, self.label = frame, f"partition {number}"

    def source(self) -> Source:
        return source_of(self.frame, Reading())

    def stamp(self) -> int:
        return zlib.crc32(repr(self.frame.iloc[:: len(self.frame) // 16 + 1].to_numpy().tolist()).encode())


class FilePart(Part):
    """A whole file, of any format. A folder such as year=2024 in its label gives it one more column."""

    def __init__(self, path: str, label: str, reading: Reading, target: str) -> None:
        self.path, self.label, self.reading, self.target = path, label, reading, target
        self.size = os.path.getsize(path)
        pairs = [folder.split("=", 1) for folder in label.split(os.sep)[:-1] if "=" in folder]
        self.keys = {unquote(name): "" if value == _NO_KEY else unquote(value) for name, value in pairs}

    def _read(self) -> Source:
        return source_of(self.path, self.reading, self.target)

    def source(self) -> Source:
        if os.path.getsize(self.path) != self.size:
            raise DataError("The file changed while it was in use.")
        own = self._read()
        names, width = [*own.names, *(name for name in self.keys if name not in own.names)], len(own.names)

        def constant(text: str) -> Cells:
            return Cells("text", np.full(own.n_rows, 0 if text else -1, np.int32), [text])

        def fetch_all(positions: Sequence[int], literal: Container[int]) -> list[Cells]:
            stored = iter(own.columns([at for at in positions if at < width], literal))
            return [next(stored) if at < width else constant(self.keys[names[at]]) for at in positions]

        return _Batched(own, fetch_all, names=names) if len(names) > width else own


class ParquetPart(FilePart):
    """A range of a file's rows. Only the columns that are asked for are read."""

    def __init__(self, file: FilePart, rows: slice) -> None:
        vars(self).update(vars(file))
        self.rows = rows

    def _read(self) -> Source:
        start, stop = self.rows.start, self.rows.stop
        with opened_parquet(self.path) as file:
            empty = arrow_source(file.schema_arrow.empty_table())
            edges = np.cumsum([0, *(file.metadata.row_group(at).num_rows for at in range(file.num_row_groups))])
        groups = np.flatnonzero((edges[:-1] < stop) & (edges[1:] > start)).tolist()

        def fetch_all(positions: Sequence[int], literal: Container[int]) -> list[Cells]:
            names, batches = [empty.names[at] for at in positions], []
            with opened_parquet(self.path) as file:
                row = int(edges[groups[0]]) if groups else stop
                for batch in file.iter_batches(row_groups=groups, columns=names, use_threads=False):
                    if row + len(batch) > start:
                        batches.append(batch.slice(max(0, start - row), stop - max(start, row)))
                    if (row := row + len(batch)) >= stop:
                        break
                table = pa.Table.from_batches(batches) if batches else file.schema_arrow.empty_table()
            return [arrow_cells(table[name]) for name in names]

        return _Batched(empty, fetch_all, n_rows=stop - start, row_numbers=range(start + 1, stop + 1))
