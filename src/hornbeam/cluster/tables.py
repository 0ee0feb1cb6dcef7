"""A training table in blocks, which the workers hold or read again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, compress
from typing import Any

import numpy as np
from dask.delayed import Delayed, unpack_collections
from dask.sizeof import sizeof

from hornbeam.cluster.checksums import widened, with_checksums
from hornbeam.cluster.parts import ParquetPart, Part, restricted
from hornbeam.cluster.running import Runner, batches, shared, task
from hornbeam.cluster.survey import Roles, Survey
from hornbeam.data.inputs import labelled_table, matching_table
from hornbeam.data.schema import Schema
from hornbeam.data.table import Dense, Table
from hornbeam.kernels.records import Array
from hornbeam.learn.classes import scaled_by_class
from hornbeam.notices import muted

BLOCK_CELLS = 1 << 22  # smaller parts are joined up to this size


@sizeof.register(Table)
def _bytes_of(table: Table) -> int:
    """Dask decides by this what to spill."""
    columns = (table.features.column(index) for index in range(len(table.schema.columns)))
    return sum(array.nbytes for array in (*columns, table.y, table.weights) if array is not None)


def concatenated(tables: Sequence[Table]) -> Table:
    if len(tables) == 1:
        return tables[0]
    first, n_rows = tables[0], sum(table.n_rows for table in tables)

    def column(index: int) -> Array:
        parts = [table.features.column(index) for table in tables]
        unread = all(part.strides == (0,) and len(part) for part in parts)
        return np.broadcast_to(parts[0][0], n_rows) if unread else np.concatenate(parts)

    y = None if first.y is None else np.concatenate([table.target for table in tables])
    weights = None if first.weights is None else np.concatenate([table.weights for table in tables])
    return Table(first.schema, Dense(list(map(column, range(len(first.schema.columns)))), n_rows), y, weights)


class Rows:
    """The rows of one block."""

    stamp: int

    def table(self, columns: Sequence[int] | None = None) -> Table:
        """With `columns`, the other columns, the target and the weights may be missing."""
        raise NotImplementedError


class _Read(Rows):
    def __init__(self, schema: Schema, roles: Roles, identifiers: list[str], parts: list[Part], complete: bool) -> None:
        self.schema, self.roles, self.identifiers = schema, roles, identifiers
        self.parts, self.complete = parts, complete
        self.stamp = hash(tuple(part.stamp() for part in parts))

    def _encoded(self, part: Part, columns: Sequence[int] | None) -> Table:
        schema, roles = self.schema, self.roles
        with part.named_in_errors(), muted():
            source, reading = part.source(), vars(roles.reading)
            if not self.complete:
                source = restricted(source, roles.kept(source, roles.outcomes(source)).rows)
            if columns is not None:
                table = matching_table(source, schema, columns=columns, **reading)
            else:
                table = labelled_table(source, schema, sample_weight=roles.weight, **reading)
            return with_checksums(table, source, self.identifiers)

    def table(self, columns: Sequence[int] | None = None) -> Table:
        return concatenated([self._encoded(part, columns) for part in self.parts])


class _Held(Rows):
    def __init__(self, rows: Rows) -> None:
        self.whole, self.stamp = rows.table(), rows.stamp

    def __sizeof__(self) -> int:
        return _bytes_of(self.whole)

    def table(self, columns: Sequence[int] | None = None) -> Table:
        return self.whole


class _Changed(Rows):
    def __init__(self, rows: Rows, change: Callable[[Table], Table], same_rows: bool) -> None:
        self.rows, self.change, self.same_rows, self.stamp = rows, change, same_rows, rows.stamp

    def table(self, columns: Sequence[int] | None = None) -> Table:
        return self.rows.table(columns) if columns is not None and self.same_rows else self.change(self.rows.table())


def _hold(make: Callable[..., Rows], *arguments: Any) -> Rows:
    return _Held(make(*arguments))


def _blocks(runner: Runner, hold: bool, make: Callable[..., Rows], arguments: list[tuple[Any, ...]]) -> list[Any]:
    """Rows that are read again on each pass are no task of their own, so that they are read where their codes are."""
    if hold:
        return runner.held([task(_hold, make, *own) for own in arguments], "Reading")
    return [task(make, *own) if unpack_collections(own)[1] else make(*own) for own in arguments]


def _applied(rows: Rows, function: Callable[[Table, int], Any], first_row: int) -> Any:
    return function(rows.table(), first_row)


def _size(table: Table, first_row: int) -> int:
    return table.n_rows


def _scaled(factors: Array, table: Table, first_row: int) -> Table:
    return scaled_by_class(table, factors)


@dataclass(frozen=True)
class Partitioned:
    """Rows are numbered through all the blocks, so a choice of rows by number does not depend on the partitioning."""

    runner: Runner
    schema: Schema
    width: int  # the columns of the schema that are no checksums
    blocks: list[Any]  # each is `Rows`, or a task that gives them; none is empty
    sizes: list[int]
    is_held: bool

    @property
    def n_rows(self) -> int:
        return sum(self.sizes)

    def _numbered(self) -> list[tuple[Any, int]]:
        return list(zip(self.blocks, accumulate(self.sizes, initial=0), strict=False))

    def each(self, function: Callable[[Table, int], Any]) -> list[Delayed]:
        """A task for each block, which calls `function` with its table and the number of its first row."""
        common = shared(function)
        return [task(_applied, rows, common, first_row) for rows, first_row in self._numbered()]

    def changed(self, change: Callable[..., Table], same_rows: bool = False) -> "Partitioned":
        """`change` takes a table and `first_row`, and may change weights or leave rows out."""
        arguments = [(rows, partial(change, first_row=first), same_rows) for rows, first in self._numbered()]
        table = replace(self, blocks=_blocks(self.runner, self.is_held, _Changed, arguments))
        if same_rows:
            return table
        sizes = self.runner.results(table.each(_size), "Reading")
        return replace(table, blocks=list(compress(table.blocks, sizes)), sizes=list(filter(None, sizes)))

    def scaled_by_class(self, factors: Array) -> "Partitioned":
        return self.changed(partial(_scaled, factors), bool(factors.all()))


def partitioned(parts: list[Any], survey: Survey, runner: Runner) -> Partitioned:
    """Parquet is read again for each pass, which is quicker than spilling it. Other tables are held once encoded."""
    width, n_kept = len(survey.schema.columns), survey.n_kept
    runs = list(batches(np.flatnonzero(n_kept).tolist(), lambda at: n_kept[at] * width, BLOCK_CELLS))
    n_cells = sum(n_kept) * (width + len(survey.schema.targets) + 1)
    hold = not isinstance(parts[0], ParquetPart) and runner.can_hold(8 * n_cells)
    common = partial(_Read, survey.schema, survey.roles, survey.identifiers)
    arguments = [([parts[at] for at in run], all(n_kept[at] == survey.n_rows[at] for at in run)) for run in runs]
    sizes = [sum(n_kept[at] for at in run) for run in runs]
    blocks = _blocks(runner, hold, common, arguments)
    return Partitioned(runner, widened(survey.schema, survey.identifiers), width, blocks, sizes, hold)
