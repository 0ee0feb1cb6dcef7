"""A whole fit: prepare the rows, grow, and cut back."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from msgspec import structs

from hornbeam.data.table import Table
from hornbeam.learn.holdout import reduced_error_pruned, stopped_early
from hornbeam.learn.learner import Learner
from hornbeam.learn.options import Options
from hornbeam.learn.pessimistic import pessimistically_pruned
from hornbeam.learn.plan import recorded, resolve
from hornbeam.learn.pruning import given_price, sequence_of
from hornbeam.learn.rows import left_out, rows_for_fit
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


def fit_tree(table: Table, options: Options) -> Tree:
    plan = resolve(options, table.schema)
    if len(dropped := left_out(table, plan)):
        notice(f"{len(dropped):,} of {table.n_rows:,} rows were left out for their blanks.")
        if isinstance(plan.cv, np.ndarray | list) and len(plan.cv) == table.n_rows:
            plan.cv = np.delete(plan.cv, dropped)
    table = rows_for_fit(table, plan, dropped)
    if plan.manner.wary and table.n_rows < TEXTBOOK_ROWS and plan.prune == "cv" and options.prune is None:
        notice(f"With under {TEXTBOOK_ROWS} rows the tree is grown in full, and no accuracy is claimed for it.")
        plan.prune = "none"
    tree = PRUNERS[plan.prune](Learner(table, plan))
    return replace(tree, record=structs.replace(tree.record, options=recorded(plan)))
