"""A whole fit: prepare the rows, grow, and cut back."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from msgspec import structs

from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.auto.columns import warn_of_copies, without_identifiers
from hornbeam.learn.auto.default import default_tree, shrink_for
from hornbeam.learn.auto.objective import for_rare_classes
from hornbeam.learn.auto.searcher import Searcher
from hornbeam.learn.auto.sizing import TEXTBOOK_ROWS, shrunk
from hornbeam.learn.classes import class_totals
from hornbeam.learn.holdout import reduced_error_pruned, stopped_early
from hornbeam.learn.learner import Learner
from hornbeam.learn.options import Options
from hornbeam.learn.pessimistic import pessimistically_pruned
from hornbeam.learn.plan import Plan, recorded, resolve
from hornbeam.learn.pruning import given_price, sequence_of
from hornbeam.learn.rows import left_out, rows_for_fit
from hornbeam.learn.validation import cross_validated
from hornbeam.notices import notice
from hornbeam.tree.tree import Tree

_UNEVEN = 0.4  # with fewer rows outside the commonest class, a tree that cannot label them may still rank them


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


def learner_for(table: Table, plan: Plan) -> Learner:
    plan = for_rare_classes(plan, table)
    return Searcher(table, plan) if plan.search == "lookahead" else Learner(table, plan)


def class_shares(table: Table, learner: Learner) -> Array | None:
    """What turns each class's weight in the fit into its weight among new rows, which `class_weight` does not move."""
    if learner.problem.policy.class_scale:
        return np.array(learner.problem.policy.class_scale)
    if learner.plan.class_weight is None:
        return None
    weighted = class_totals(learner.table)
    return class_totals(table) / np.where(weighted > 0, weighted, 1)


def _wary_fit(table: Table, used: Table, plan: Plan) -> Tree:
    """`used` is the table as `rows_for_fit` gives it."""
    given = plan.given or {}
    used = without_identifiers(used, plan.start.used_columns if plan.start else [])
    if used.n_rows < TEXTBOOK_ROWS and plan.sizes_itself:
        notice(f"With under {TEXTBOOK_ROWS} rows the tree is grown in full, and no accuracy is claimed for it.")
        plan.prune, plan.search = "none", given.get("search", "greedy")
        return learner_for(used, plan).grow()
    learner = learner_for(used, plan)
    if plan.sizes_itself:
        tree = default_tree(learner, class_shares(table, learner))
        if tree.n_leaves == 1 and (ranking := for_rare_classes(plan, used, _UNEVEN)).ranks > learner.plan.ranks:
            tree = default_tree(learner := learner_for(used, ranking), class_shares(table, learner))
    else:
        tree = PRUNERS[plan.prune](learner)
        tree = tree if "shrink" in given else shrunk(tree, shrink_for(learner))
    if used.n_rows >= TEXTBOOK_ROWS:
        warn_of_copies(tree, used)
    return tree


def fit_tree(table: Table, options: Options) -> Tree:
    plan = resolve(options, table.schema)
    if len(dropped := left_out(table, plan)):
        notice(f"{len(dropped):,} of {table.n_rows:,} rows were left out for their blanks.")
        if isinstance(plan.cv, np.ndarray | list) and len(plan.cv) == table.n_rows:
            plan.cv = np.delete(plan.cv, dropped)
    used = rows_for_fit(table, plan, dropped)
    tree = _wary_fit(table, used, plan) if plan.manner.wary else PRUNERS[plan.prune](learner_for(used, plan))
    return replace(tree, record=structs.replace(tree.record, options=recorded(plan)))
