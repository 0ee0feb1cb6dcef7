"""Numbers put into intervals before a tree is grown."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam.data.table import Dense, Sparse, Table
from hornbeam.errors import OptionError, hint
from hornbeam.kernels.records import Array
from hornbeam.learn.growth.thresholds import cuts_between
from hornbeam.learn.plan import Plan


def _even_edges(table: Table, index: int, count: int) -> Array:
    """The edges, between distinct values, that come nearest to making `count` equally full intervals."""
    cells = table.features.column(index)
    order = np.argsort(cells)[: len(cells) - np.count_nonzero(np.isnan(cells))]
    values = cells[order].astype(float)
    after = np.flatnonzero(values[1:] != values[:-1])
    if len(after) >= count:
        passed = np.arange(1, len(order) + 1) if table.weights is None else np.cumsum(table.weights[order])
        goals, passed = passed[-1] * np.arange(1, count) / count, passed[after]
        above = np.searchsorted(passed, goals).clip(1, len(after) - 1)
        after = after[sorted(set((above - (goals - passed[above - 1] <= passed[above] - goals)).tolist()))]
    return cuts_between(values[after], values[after + 1], table.schema.columns[index].kind)


def _given_edges(table: Table, given: Mapping[str, Any]) -> dict[int, Array]:
    numbers = {column.name: index for index, column in enumerate(table.schema.columns) if column.kind == "number"}
    edges = {}
    for name, listed in given.items():
        if name not in numbers:
            raise OptionError(f"intervals names {name!r}, which is no column of numbers.{hint(name, numbers)}")
        try:
            cuts = np.array(listed, float)
        except (TypeError, ValueError):
            cuts = np.array([])
        if cuts.ndim != 1 or not len(cuts) or not np.isfinite(cuts).all() or (np.diff(cuts) <= 0).any():
            raise OptionError(f"intervals for {name!r} must be a list of rising numbers, not {listed!r}.")
        edges[numbers[name]] = cuts
    return edges


def in_intervals(table: Table, plan: Plan) -> tuple[Table, dict[int, Array]]:
    """The table with each such column's cells replaced by their interval's number, and those columns' edges."""
    if plan.intervals is None or (isinstance(table.features, Sparse) and "intervals" not in (plan.given or {})):
        return table, {}
    if isinstance(table.features, Sparse):
        raise OptionError("intervals does not go with a sparse matrix.")
    if isinstance(plan.intervals, Mapping):
        edges = _given_edges(table, plan.intervals)
    else:
        numbers = [index for index, column in enumerate(table.schema.columns) if not column.has_levels]
        edges = {index: _even_edges(table, index, plan.intervals) for index in numbers}
    columns = [table.features.column(index) for index in range(len(table.schema.columns))]
    for index, cuts in edges.items():
        cells = columns[index]
        columns[index] = np.where(np.isnan(cells), np.nan, np.searchsorted(cuts, cells)).astype(np.float32)
    return replace(table, features=Dense(columns, table.n_rows)), edges
