"""Finding the wild and the related rows of a table in partitions, from a sample that keeps them."""

from dataclasses import replace
from functools import partial

import numpy as np

from hornbeam.cluster.division import tickets
from hornbeam.cluster.sampling import drawn, within
from hornbeam.cluster.tables import Partitioned, concatenated
from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.auto.wild_targets import TAIL, can_be_wild, most_wild, target_limits, warn_of_wild_rows
from hornbeam.learn.plan import Plan
from hornbeam.learn.rows import beyond, observed
from hornbeam.learn.validation.identifiers import may_identify
from hornbeam.learn.validation.relations import Relations, relations_of

PROBE_ROWS, _PROBE_CELLS = 1 << 16, 1 << 22  # for each way in which rows may belong together
_BY_NUMBER = 16  # a probe has so many times fewer rows that are drawn by their numbers, since keys may be few
_WILD_AS_IN = 100_000  # no more wild rows are looked for than in a table of this size


def _probe_size(table: Partitioned) -> int:
    return min(PROBE_ROWS, _PROBE_CELLS // len(table.schema.columns))


def _with_extremes(numbers: Array, count: int, table: Table, first_row: int) -> tuple[Table, Array]:
    order = np.argsort(observed(table), axis=0, kind="stable")
    rows = np.union1d(within(numbers, table, first_row), np.append(order[:count], order[-count:]))
    return table.take(rows), first_row + rows + 1


def _tame(limits: tuple[tuple[float, float], ...], table: Table, first_row: int) -> Table:
    return table.take(np.flatnonzero(~beyond(limits, table)))


def tamed(table: Partitioned, plan: Plan) -> Partitioned:
    """Without its wild rows. The plan gets the targets' limits."""
    if not can_be_wild(plan):
        return table
    n_rows = min(table.n_rows, _WILD_AS_IN)
    draw = partial(_with_extremes, drawn(table.n_rows, _probe_size(table), 0), most_wild(n_rows) + TAIL + 1)
    samples, numbers = zip(*table.runner.results(table.each(draw), "Sampling"), strict=True)
    sample = replace(concatenated(samples), row_numbers=np.concatenate(numbers))
    plan.target_limits = target_limits(sample, n_rows, plan.loss)
    if not plan.target_limits:
        return table
    warn_of_wild_rows(sample, np.flatnonzero(beyond(plan.target_limits, sample)))
    return table.changed(partial(_tame, plan.target_limits))


def _probed(keys: list[list[int]], share: float, numbers: Array, table: Table, first_row: int) -> Table:
    """Rows that are drawn by a key bring along all that share it."""
    most = int(4 * share * table.n_rows) + 64
    some = [np.flatnonzero(tickets(table, columns, 0) < share)[:most] for columns in keys]
    return table.take(np.unique(np.concatenate([within(numbers, table, first_row), *some])))


def probed(table: Partitioned, plan: Plan) -> tuple[Table, Relations]:
    """A sample that shows how the rows belong together, and how they do."""
    columns, size = table.schema.columns, _probe_size(table)
    named = [index for index, column in enumerate(columns) if may_identify(column, table.n_rows)]
    keys = [[index] for index in named] + [[index for index in range(len(columns)) if index not in named]]
    share, numbers = min(size / table.n_rows, 1.0), drawn(table.n_rows, max(size // _BY_NUMBER, 64), 0)
    probe = concatenated(table.runner.results(table.each(partial(_probed, keys, share, numbers)), "Sampling"))
    return probe, relations_of(probe, plan, share)
