"""A whole fit: prepare the rows, grow, and cut back."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from numbers import Integral

import numpy as np
from msgspec import structs

from hornbeam.data.table import Table
from hornbeam.learn.auto.course import Course
from hornbeam.learn.auto.default import dated_if_it_helps, default_tree, tree_of_given_size
from hornbeam.learn.auto.far_targets import winsorised_if_it_helps
from hornbeam.learn.auto.giveaways import warn_of_giveaway
from hornbeam.learn.auto.rare_levels import Recoder, common_schema
from hornbeam.learn.auto.round_cuts import with_round_cuts
from hornbeam.learn.auto.screening import released, screened
from hornbeam.learn.auto.sizing import TEXTBOOK_ROWS, shrunk
from hornbeam.learn.auto.teacher import MOST_CLASSES
from hornbeam.learn.classes import class_factors, class_totals, class_weighted
from hornbeam.learn.imitation import Teacher, limit_in_sample
from hornbeam.learn.learner import Learner
from hornbeam.learn.lookahead.searcher import searchable_rows
from hornbeam.learn.oblique.cuts import with_clear_cuts
from hornbeam.learn.oblique.learner import learner_of
from hornbeam.learn.options import Options
from hornbeam.learn.plan import Plan, recorded, resolve, with_least_leaf
from hornbeam.learn.problem import check_targets
from hornbeam.learn.pruning.cost_complexity import given_alpha, sequence_of
from hornbeam.learn.pruning.cross_validated import cross_validated
from hornbeam.learn.pruning.holdout import reduced_error_pruned, stopped_early
from hornbeam.learn.pruning.pessimistic import pessimistically_pruned
from hornbeam.learn.rows import left_out
from hornbeam.learn.statistics import with_statistics
from hornbeam.learn.validation.folds import among_kept
from hornbeam.learn.validation.relations import relations_of, without_copies
from hornbeam.losses.absolute_error import ABSOLUTE_ERROR
from hornbeam.notices import notice
from hornbeam.tree.monotonic import check_monotonic
from hornbeam.tree.record import NO_ESTIMATE
from hornbeam.tree.tree import Tree


def _at_given_alpha(learner: Learner) -> Tree:
    if learner.plan.cv is not None:
        return cross_validated(learner)
    sequence = sequence_of(learner.grow(), learner.plan)
    return sequence.at(given_alpha(sequence, learner.plan))


# Each value of `prune`, and the function that grows a tree and cuts it back that way.
PRUNERS: dict[str, Callable[[Learner], Tree]] = {
    "none": Learner.grow,
    "cost-complexity": _at_given_alpha,
    "cv": cross_validated,
    "cv-1se": cross_validated,
    "pessimistic": pessimistically_pruned,
    "reduced-error": reduced_error_pruned,
    "early-stopping": stopped_early,
}


def _sized(table: Table, natural: Table, plan: Plan, respected: str) -> Tree:
    def attempt(rows: Table) -> Tree:
        return default_tree(Course(rows, natural, plan, respected))

    def timed(rows: Table) -> Tree:
        return attempt(rows) if rows.times is None or plan.start else dated_if_it_helps(attempt, rows)

    if plan.loss is not ABSOLUTE_ERROR:
        return timed(table)
    check_targets(table, plan.loss)
    return winsorised_if_it_helps(timed, table)


def _searched(table: Table, natural: Table, plan: Plan, respected: str) -> Tree:
    if plan.leaf_model == "linear":
        from hornbeam.learn.linear.fitting import linear_tree

        return linear_tree(table, natural, plan, respected)
    can_validate, is_large = table.n_rows >= TEXTBOOK_ROWS, table.n_rows > searchable_rows(table)
    if not can_validate and plan.sizes_itself:
        notice(f"With under {TEXTBOOK_ROWS} rows the tree is grown in full, and no accuracy is claimed for it.")
        plan.prune, plan.search = "none", (plan.given or {}).get("search", "greedy")
        return learner_of(table, plan).grow()
    is_of_given_size = plan.prune == "none" and plan.max_leaf_nodes and plan.takes_lessons
    is_large |= table.schema.n_classes > MOST_CLASSES
    if plan.sizes_itself:
        tree = _sized(table, natural, plan, respected)
    elif is_of_given_size and can_validate and (plan.teacher or not is_large):
        tree = tree_of_given_size(Course(table, natural, plan, respected))
    else:
        tree = shrunk(PRUNERS[plan.prune](learner_of(table, plan)), None if "shrink" in (plan.given or {}) else 1.0)
    if can_validate and plan.teacher is None:
        warn_of_giveaway(tree, table)
    return tree


def _imitating(table: Table, plan: Plan, respected: str) -> Tree:
    """A teacher's answers have no noise, so a sample of a large table shows all that a readable tree can hold."""
    sample = table
    if table.n_rows > (most := searchable_rows(table)):
        plan.cv = plan.cv if isinstance(plan.cv, Integral) else None  # given folds are of all the rows
        sample = table.take(np.sort(np.random.default_rng(plan.seed).choice(table.n_rows, most, replace=False)))
        plan = copy(plan)
        for name in {"min_samples_leaf", "min_samples_split"} & set(plan.given or {}):
            setattr(plan, name, limit_in_sample(getattr(plan, name), table.n_rows, most))
    return with_statistics(_searched(sample, sample, plan, respected), table)


def _with_copies(tree: Tree, table: Table, plan: Plan) -> Tree:
    """With the statistics of every row, and the same predictions."""
    before, tree = tree.nodes["weight"][0], with_statistics(tree, table)
    factor = 1.0 if "shrink" in (plan.given or {}) else float(tree.nodes["weight"][0] / before)
    return replace(tree, policy=structs.replace(tree.policy, shrink=tree.policy.shrink * factor))


def cautious_tree(table: Table, plan: Plan, *, tamed: bool = False) -> Tree:
    """The default's. A `tamed` table has lost its wild rows already."""
    relations = relations_of(table, plan) if tamed else screened(table, plan)[1]
    plan, distinct = with_least_leaf(plan, relations.table.n_rows, relations.times_over), without_copies(relations)
    recoder = Recoder(distinct.schema, common_schema(distinct, plan.start), pooled=True)
    natural = distinct if relations.originals is None else relations.table.take(relations.distinct)
    plan.start = plan.start and recoder.tree(plan.start)
    if plan.teacher is None:
        tree = _searched(class_weighted(recoder.table(distinct), plan), natural, plan, relations.method)
    else:
        tree = _imitating(recoder.table(distinct), plan, relations.method)
    if relations.originals is not None:
        tree = _with_copies(tree, class_weighted(recoder.table(relations.table), plan), plan)
    return released(with_round_cuts(tree, recoder.table(table), plan, is_sample=tamed), relations, plan)


def _without_estimate(tree: Tree) -> Tree:
    """No row is known to be new to splits that were given, so what validation found is no measure of the tree."""
    if tree.record.estimate:
        notice(NO_ESTIMATE)
    sizes = tuple(
        structs.replace(size, validated_error=None, standard_error=None, score=None) for size in tree.record.sizes
    )
    return replace(tree, record=structs.replace(tree.record, estimate=None, sizes=sizes))


def with_options(tree: Tree, plan: Plan, totals: Table) -> Tree:
    """The tree with a record of how it was fitted. `totals` has the classes' weights before `class_weight`."""
    factors = () if plan.class_weight is None else class_factors(plan, class_totals(totals), tree.schema.target)
    record = structs.replace(tree.record, options=recorded(plan), class_weights=tuple(map(float, factors)))
    return tree.with_record(record)


def without_dropped(table: Table, plan: Plan) -> Table:
    """The rows that are not left out for their blanks. The plan gets folds that suit them."""
    if len(dropped := left_out(table, plan)):
        notice(f"{len(dropped):,} of {table.n_rows:,} rows were left out for their blanks.")
        kept = np.bincount(dropped, minlength=table.n_rows) == 0
        plan.cv, table = among_kept(plan.cv, kept), table.take(np.flatnonzero(kept))
    return table


def fit_tree(table: Table, options: Options, teacher: Teacher | None = None) -> Tree:
    table = without_dropped(table, plan := resolve(options, table.schema, teacher))
    if plan.search == "optimal":
        from hornbeam.learn.optimal.fitting import optimal_tree

        tree = optimal_tree(table, plan, PRUNERS[plan.prune])
    elif plan.manner.cautious:
        tree = cautious_tree(table, plan)
    else:
        tree = PRUNERS[plan.prune](learner_of(class_weighted(table, plan), plan))
    if plan.is_oblique:
        tree = with_clear_cuts(tree, table)
    if plan.start is not None:
        check_monotonic(tree := _without_estimate(tree))
    return with_options(tree, plan, table)
