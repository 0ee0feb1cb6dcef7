"""As `learn/auto/screening.py`, for a table in partitions: from one pass, which draws a probe and the extreme rows."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from hornbeam.cluster.division import tickets
from hornbeam.cluster.sampling import drawn, within
from hornbeam.cluster.tables import Partitioned, concatenated
from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.auto.wild_targets import TAIL, most_wild, target_limits, warn_of_wild_rows
from hornbeam.learn.plan import Plan
from hornbeam.learn.rows import beyond
from hornbeam.learn.validation.identifiers import may_identify
from hornbeam.learn.validation.relations import Relations, relations_of

PROBE_ROWS, _PROBE_CELLS = 1 << 16, 1 << 22  # for each way in which rows may belong together
_BY_NUMBER = 16  # a probe has so many times fewer rows that are drawn by their numbers, since keys may be few
_WILD_AS_IN = 100_000  # no more wild rows are looked for than in a table of this size


class Screened(NamedTuple):
    table: Partitioned  # without its wild rows
    probe: Table
    relations: Relations  # of the probe


class _Probed(NamedTuple):
    probe: Table
    extremes: Table  # of the other rows, those with the least and the greatest targets
    numbers: tuple[Array, Array]  # of both, in the whole table


def _probed(keys: list[list[int]], share: float, numbers: Array, n_extreme: int, table: Table, first: int) -> _Probed:
    """Rows that are drawn by a key bring along all that share it."""
    some = [
        np.flatnonzero(tickets(table, columns, 0) < share)[: int(4 * share * table.n_rows) + 64] for columns in keys
    ]
    rows = np.unique(np.concatenate([within(numbers, table, first), *some]))
    order = np.argsort(table.target, kind="stable") if n_extreme else rows[:0]
    extremes = np.setdiff1d(np.append(order[:n_extreme], order[len(order) - n_extreme :]), rows)
    return _Probed(table.take(rows), table.take(extremes), (first + rows + 1, first + extremes + 1))


def _tame(limits: tuple[float, float], table: Table, first_row: int) -> Table:
    return table.take(np.flatnonzero(~beyond(limits, table.target)))


def screened(table: Partitioned, plan: Plan) -> Screened:
    """The plan gets the target's limits."""
    columns, n_rows = table.schema.columns, min(table.n_rows, _WILD_AS_IN)
    size = min(PROBE_ROWS, _PROBE_CELLS // len(columns))
    named = [index for index, column in enumerate(columns) if may_identify(column, table.n_rows)]
    keys = [[index] for index in named] + [[index for index in range(len(columns)) if index not in named]]
    share, numbers = min(size / table.n_rows, 1.0), drawn(table.n_rows, max(size // _BY_NUMBER, 64), 0)
    n_extreme = (most_wild(n_rows) + TAIL + 1) * (plan.manner.wary and not table.schema.n_classes)
    found = table.runner.results(table.each(partial(_probed, keys, share, numbers, n_extreme)), "Sampling")
    probe = concatenated([one.probe for one in found])
    if n_extreme:
        both = concatenated([part for one in found for part in (one.probe, one.extremes)])
        both = replace(both, row_numbers=np.concatenate([numbers for one in found for numbers in one.numbers]))
        plan.target_limits = target_limits(both, n_rows)
    if plan.target_limits is not None:
        warn_of_wild_rows(both, np.flatnonzero(beyond(plan.target_limits, both.target)))
        table, probe = table.changed(partial(_tame, plan.target_limits)), _tame(plan.target_limits, probe, 0)
    return Screened(table, probe, relations_of(probe, plan, share))
