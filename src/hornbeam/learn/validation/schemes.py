"""The folds on which a default tree or an ensemble is measured, and the parts that their held-out rows fall into."""

import numpy as np

from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.plan import Plan
from hornbeam.learn.validation.chronology import ONE_CUT
from hornbeam.learn.validation.folds import Fold, fold_numbers, folds_from, folds_of, later_folds
from hornbeam.learn.validation.held_out import PARTS

_ENOUGH_ROWS = 4000  # to hold out, over all folds: they give a standard error of under a point
_N_FOLDS = 5


def _tail_factor(table: Table) -> float:
    """How many times as much a mean of squared errors varies as it would under a normal target."""
    y = table.target.reshape(table.n_rows, -1)
    deviations = np.abs(y - y.mean(axis=0))
    squares = ((deviations / np.where(deviations.any(axis=0), deviations.max(axis=0), 1)) ** 2).sum(axis=1)
    return max(float(squares.var() / squares.mean() ** 2) / 2, 1.0) if squares.any() else 1.0


def validation_folds(table: Table, plan: Plan) -> list[Fold]:
    """Five, of which a large table uses only a few. A common class, a count of 0 and a heavy tail tell little."""
    if plan.cv is not None:
        return folds_of(table, plan.cv, plan.seed)
    if table.times is not None:
        return later_folds(table)
    telling = np.count_nonzero(table.target) if plan.loss.of_counts else table.n_rows
    if table.schema.n_classes:
        telling = min(4 * (telling - np.bincount(table.target).max()), telling)
    elif plan.loss.is_quadratic:
        telling = int(telling / _tail_factor(table))
    folds = folds_from(fold_numbers(table, _N_FOLDS, np.random.default_rng(plan.seed)))
    return folds[: max(-(-_ENOUGH_ROWS * _N_FOLDS // max(int(telling), 1)), 2)]


def one_part(table: Table, seed: int) -> Fold:
    if table.times is not None:
        return later_folds(table, ONE_CUT)[0]
    taken = fold_numbers(table, 10, np.random.default_rng(seed)) == 0
    return np.flatnonzero(~taken), np.flatnonzero(taken)


def method_of(folds: list[Fold], table: Table) -> str:
    n_held_out = np.count_nonzero(np.bincount(np.concatenate([rows for _, rows in folds])))
    if table.times is not None:
        return f"{n_held_out:,} later rows"
    if n_held_out < table.n_rows:
        return f"{n_held_out:,} held-out rows"
    rounds = max(sum(len(rows) for _, rows in folds) // table.n_rows, 1)
    return f"{len(folds) // rounds}-fold cross-validation" + f", {rounds} times" * (rounds > 1)


def slices_of(table: Table, folds: list[Fold]) -> Array:
    """A part for each row, whatever its fold. Rows that err together stay together: a group's, or a period's."""
    held = np.concatenate([rows for _, rows in folds])
    if table.times is None:
        if table.groups is not None and np.ptp(table.groups[held] % PARTS):
            return table.groups % PARTS
        return np.arange(table.n_rows) % PARTS  # a lone group too, since each part is scored by what the others choose
    rows, slices = np.unique(held), np.zeros(table.n_rows, np.int64)
    slices[rows[np.argsort(table.times[rows], kind="stable")]] = np.arange(len(rows)) * PARTS // len(rows)
    return slices


def effective_rows(table: Table, rows: Array) -> float:
    """The number of equally heavy rows that would give as sure a mean."""
    if table.weights is None:
        return len(rows)
    weights = table.weights[rows] / table.weights[rows].max()
    return float(weights.sum() ** 2 / (weights**2).sum())


def parts_of(table: Table, folds: list[Fold]) -> Array:
    """A row's part follows from the first fold that holds it out; it is -1 if none does."""
    parts = np.full(table.n_rows, -1)
    for index, (_, rows) in reversed(list(enumerate(folds))):
        parts[rows] = index % PARTS if len(folds) > 1 else slices_of(table, folds)[rows]
    return parts
