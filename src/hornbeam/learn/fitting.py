"""A whole fit: prepare the rows, grow, and cut back."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from msgspec import structs

from hornbeam.data.table import Sparse, Table
from hornbeam.errors import DataError
from hornbeam.learn.classes import class_weighted
from hornbeam.learn.learner import Learner
from hornbeam.learn.options import Options
from hornbeam.learn.plan import recorded, resolve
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
}


def _complete_rows(table: Table) -> Table:
    features, blank = table.features, np.zeros(table.n_rows, bool)
    if isinstance(features, Sparse):
        blank[np.searchsorted(features.row_starts, np.flatnonzero(np.isnan(features.values)), "right") - 1] = True
    else:
        for index in range(len(table.schema.columns)):
            blank |= np.isnan(features.column(index))
    if blank.all():
        raise DataError("missing='drop' leaves no rows: every row has a blank.")
    if blank.any():
        notice(f"{blank.sum():,} of {table.n_rows:,} rows have a blank, and were left out.")
    return table.take(np.flatnonzero(~blank)) if blank.any() else table


def fit_tree(table: Table, options: Options) -> Tree:
    plan = resolve(options, table.schema)
    table = class_weighted(_complete_rows(table) if plan.missing == "drop" else table, plan)
    if plan.manner.wary and table.n_rows < TEXTBOOK_ROWS and plan.prune == "cv" and options.prune is None:
        notice(f"With under {TEXTBOOK_ROWS} rows the tree is grown in full, and no accuracy is claimed for it.")
        plan.prune = "none"
    tree = PRUNERS[plan.prune](Learner(table, plan))
    return replace(tree, record=structs.replace(tree.record, options=recorded(plan)))
