"""Which of a table's rows a fit uses."""

import numpy as np

from hornbeam.data.table import Sparse, Table
from hornbeam.errors import DataError
from hornbeam.kernels.records import Array
from hornbeam.learn.classes import class_weighted
from hornbeam.learn.plan import Plan


def _blanks_per_row(table: Table) -> Array:
    features, counts = table.features, np.zeros(table.n_rows, int)
    if isinstance(features, Sparse):
        np.add.at(
            counts, np.searchsorted(features.row_starts, np.flatnonzero(np.isnan(features.values)), "right") - 1, 1
        )
        return counts
    for index, column in enumerate(table.schema.columns):
        if column.has_blanks:
            counts += np.isnan(features.column(index))
    return counts


def observed(table: Table) -> Array:
    """By row and target. With an exposure these are counts, since a rate is far out wherever its exposure is small."""
    y = table.target.reshape(table.n_rows, len(table.schema.targets))
    return y * table.weights[:, None] if table.schema.exposure and table.weights is not None else y


def beyond(limits: tuple[tuple[float, float], ...], table: Table) -> Array:
    """By row: whether some target is outside its limits."""
    (lows, highs), y = np.array(limits).T, observed(table)
    return ((y < lows) | (y > highs)).any(axis=1)


def left_out(table: Table, plan: Plan) -> Array:
    """The indices of the rows with any blank under `missing="drop"`, or as in rpart of those with nothing else."""
    columns = table.schema.columns
    if plan.missing == "drop":
        rows = np.flatnonzero(_blanks_per_row(table))
        if len(rows) == table.n_rows:
            raise DataError("missing='drop' leaves no rows: every row has a blank.")
        return rows
    if plan.manner.rpart and all(column.has_blanks for column in columns):
        rows = np.flatnonzero(_blanks_per_row(table) == len(columns))
        return rows[: len(rows) % table.n_rows]
    return np.empty(0, int)


def rows_in_use(table: Table, plan: Plan) -> Table:
    """The table without the rows that are left out, for their blanks or for a wild target."""
    dropped = left_out(table, plan)
    if plan.target_limits and not (wild := beyond(plan.target_limits, table)).all():
        dropped = np.union1d(dropped, np.flatnonzero(wild))
    return table.take(np.delete(np.arange(table.n_rows), dropped)) if len(dropped) else table


def rows_for_fit(table: Table, plan: Plan) -> Table:
    """The rows in use, with the classes' weights."""
    return class_weighted(rows_in_use(table, plan), plan)
