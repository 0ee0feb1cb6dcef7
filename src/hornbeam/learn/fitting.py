"""A whole fit: prepare the rows, grow, and cut back."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from msgspec import structs

from hornbeam.data.table import Sparse, Table
from hornbeam.errors import DataError
from hornbeam.kernels.records import Array
from hornbeam.learn.classes import class_weighted
from hornbeam.learn.holdout import reduced_error_pruned, stopped_early
from hornbeam.learn.pessimistic import pessimistically_pruned
from hornbeam.learn.learner import Learner
from hornbeam.learn.options import Options
from hornbeam.learn.plan import Plan, recorded, resolve
from hornbeam.learn.pruning import given_price, sequence_of
from hornbeam.learn.validation import cross_validated
from hornbeam.notices import notice
from hornbeam.tree.tree import Tree

TEXTBOOK_ROWS = 25  # the default grows a smaller table in full


def _at_given_price(learner: Learner) -> Tree:
    if learner.plan.cv is not None:
        return cross_validated(learner)
    sequence = sequence_of(learner.grow(), learner.plan)
    return sequence.at(given_price(sequence, learner.plan))


# Each value of `prune`, and the function that grows a tree and cuts it back that way.
PRUNERS: dict[str, Callable[[Learner], Tree]] = {
    "none": Learner.grow,
    "cost-complexity": _at_given_price,
    "cv": cross_validated,
    "cv-1se": cross_validated,
    "pessimistic": pessimistically_pruned,
    "reduced-error": reduced_error_pruned,
    "early-stopping": stopped_early,
}


def _blanks_per_row(table: Table) -> Array:
    features, counts = table.features, np.zeros(table.n_rows, int)
    if isinstance(features, Sparse):
        np.add.at(counts, np.searchsorted(features.row_starts, np.flatnonzero(np.isnan(features.values)), "right") - 1, 1)
        return counts
    for index, column in enumerate(table.schema.columns):
        if column.has_blanks:
            counts += np.isnan(features.column(index))
    return counts


def _usable_rows(table: Table, plan: Plan) -> Table:
    """`missing="drop"` leaves out a row with any blank, and rpart one with nothing but blanks."""
    columns = table.schema.columns
    if plan.missing == "drop":
        dropped, why = _blanks_per_row(table) > 0, "have a blank"
        if dropped.all():
            raise DataError("missing='drop' leaves no rows: every row has a blank.")
    elif plan.manner.rpart and all(column.has_blanks for column in columns):
        dropped, why = _blanks_per_row(table) == len(columns), "are blank in every column"
    else:
        return table
    if dropped.all() or not dropped.any():
        return table
    notice(f"{dropped.sum():,} of {table.n_rows:,} rows {why}, and were left out.")
    if isinstance(plan.cv, np.ndarray | list) and len(plan.cv) == table.n_rows:
        plan.cv = np.asarray(plan.cv)[~dropped]
    return table.take(np.flatnonzero(~dropped))


def fit_tree(table: Table, options: Options) -> Tree:
    plan = resolve(options, table.schema)
    table = class_weighted(_usable_rows(table, plan), plan)
    if plan.manner.wary and table.n_rows < TEXTBOOK_ROWS and plan.prune == "cv" and options.prune is None:
        notice(f"With under {TEXTBOOK_ROWS} rows the tree is grown in full, and no accuracy is claimed for it.")
        plan.prune = "none"
    tree = PRUNERS[plan.prune](Learner(table, plan))
    return replace(tree, record=structs.replace(tree.record, options=recorded(plan)))
