"""Partial dependence: the mean prediction, were every row given the same value in one column."""

from typing import NamedTuple

import numpy as np

from hornbeam.data.table import Dense, Table
from hornbeam.errors import DataError
from hornbeam.kernels.records import Array
from hornbeam.notices import progress
from hornbeam.tree.answers import values_of
from hornbeam.tree.ensemble import Model, baseline_of
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import just_above

_MOST_LEVELS, _MOST_NUMBERS, _BINS = 12, 60, 30
_TAIL = 0.01  # of the rows, left out at each end so that a few far values do not use up the axis


class Dependence(NamedTuple):
    column: int
    grid: Array  # the values tried: rising numbers, or levels; and last NaN, if the column has blanks
    means: Array  # grid x outputs
    edges: Array  # of the bins of a column of numbers
    shares: Array  # of the rows in each bin or at each level, and last of any blanks


def mean_values(model: Model, table: Table, index: int, grid: Array) -> Array:
    """For each value, each class's mean probability or each target's mean prediction."""
    cells = [np.full(table.n_rows, np.nan)] * len(model.schema.columns)
    for used in model.used_columns:
        cells[used] = table.features.column(used)
    cells[index] = tried = np.empty(table.n_rows)
    features, means = Dense(cells, table.n_rows), []
    for done, value in enumerate(grid):
        progress("Averaging", done / len(grid))
        tried[:] = value
        means.append(np.average(values_of(model, features), axis=0, weights=table.weights))
    return np.array(means)


def _cuts(model: Model, index: int) -> Array:
    cuts = [tree.points[tree.point_columns == index] for tree in ([model] if isinstance(model, Tree) else model.trees)]
    return np.unique(np.concatenate(cuts))


def _numbers(model: Model, index: int, cells: Array) -> tuple[Array, Array]:
    """The values to try, and the bins' edges. Where cuts are few, both sides of each give the exact steps."""
    column, distinct = model.schema.columns[index], np.unique(cells)
    low, high = np.quantile(cells, [_TAIL, 1 - _TAIL], method="nearest")
    if len(distinct) <= _BINS or low == high:
        low, high = distinct[[0, -1]]
    cuts = _cuts(model, index)
    cuts = cuts[(cuts >= low) & (cuts < high)]
    if 2 * len(cuts) <= _MOST_NUMBERS and index not in baseline_of(model).sloping_columns:
        grid = np.r_[low, high, cuts, [just_above(column, cut) for cut in cuts.tolist()]]
    else:
        steps = np.linspace(0, 1, _MOST_NUMBERS // 2)
        grid = np.r_[np.quantile(cells, steps, method="nearest"), low + steps * (high - low)].clip(low, high)
    if (distinct % 1 == 0).all() and max(-low, high) < 2**52:  # each bin holds as many whole numbers as the next
        width = np.ceil((high - low + 1) / _BINS)
        return np.unique(grid), low - 0.5 + width * np.arange((high - low) // width + 2)
    margin = 0 if high - low > 1e-12 * abs(high) else abs(high) / 10
    return np.unique(grid), np.linspace(low - margin, high + margin, _BINS + 1)


def dependence_of(model: Model, table: Table, sample: Table, index: int) -> Dependence:
    """The values and their shares are those of `table`, and the means are over `sample`."""
    column, cells = model.schema.columns[index], table.features.column(index).astype(float)
    weights = np.ones(table.n_rows) if table.weights is None else table.weights
    known, blank = np.isfinite(cells), np.isnan(cells)
    if not known.any():
        raise DataError(f"Column {column.name!r} has no values to draw.")
    if column.has_levels:
        levels, codes = np.unique(cells[known], return_inverse=True)
        amounts = np.bincount(codes, weights[known])
        kept = np.sort(np.argsort(-amounts, kind="stable")[:_MOST_LEVELS])
        grid, edges, amounts = levels[kept], np.empty(0), amounts[kept]
    else:
        grid, edges = _numbers(model, index, cells[known])
        amounts = np.histogram(cells[known], edges, weights=weights[known])[0]
    if blank.any():
        grid, amounts = np.r_[grid, np.nan], np.r_[amounts, weights[blank].sum()]
    return Dependence(index, grid, mean_values(model, sample, index, grid), edges, amounts / weights.sum())
