"""The default fit, from the rows to a tree with its estimate."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.auto.estimate import Scored, concluded, estimate_of, pruned_trials, verdict_on
from hornbeam.learn.auto.sizing import (
    Validation,
    effective_rows,
    slices_of,
    validated,
    validation_folds,
)
from hornbeam.learn.learner import Learner
from hornbeam.learn.lookahead.objective import objective_of
from hornbeam.learn.lookahead.searcher import Searcher, searchable_rows
from hornbeam.learn.problem import with_rules
from hornbeam.learn.statistics import with_statistics
from hornbeam.learn.validation.chronology import ONE_CUT, clocks_of
from hornbeam.learn.validation.folds import Fold, fold_numbers, later_folds
from hornbeam.learn.validation.held_out import PARTS, held_out_sums
from hornbeam.learn.validation.relations import set_aside
from hornbeam.learn.watching import watched_map
from hornbeam.tree.tree import Tree

_ESTIMATE_ROWS = 2000  # give a standard error of about one point at most
_LEAST_GAIN = 3  # rows' impurity: a large table's splits gain as much by luck


def at_best_step(validation: Validation) -> Tree:
    whole = validation.whole
    return whole.at(validation.prices[validation.best_step()] * whole.tree.nodes["weight"][0])


def _first_round(folds: tuple[Fold, ...], parts: Array) -> list[Fold]:
    """The folds up to the first that holds a row out again, or until enough rows are held out."""
    held_out, chosen = np.zeros(len(parts), bool), []
    for fold in folds:
        if held_out[fold[1]].any() or held_out.sum() >= _ESTIMATE_ROWS:
            break
        held_out[fold[1]] = True
        chosen.append(fold)
    return chosen


def _searched(searcher: Searcher) -> tuple[Tree, Validation, list[Scored], list[Fold]]:
    """A search at the pilot's price; and one for each fold, at the price that the pilot chooses without it."""
    table, pilot = searcher.table, searcher.pilot
    assert pilot.parts is not None
    folds = _first_round(pilot.folds, pilot.parts) if table.times is None else list(pilot.folds)
    steps = [pilot.best_step(part) for part in range(PARTS)]
    step_of_row, slices = np.array(steps)[pilot.parts], slices_of(table, folds)
    jobs = [(np.arange(table.n_rows), np.empty(0, int), pilot.best_step())]
    for train, rows in folds:
        jobs += [(train, rows[step_of_row[rows] == step], step) for step in np.unique(step_of_row[rows])]

    def search(job: tuple[Array, Array, int]) -> Scored:
        tree = searcher.searched(job[0], pilot.prices[job[2]])
        return Scored(tree, held_out_sums(tree, table, job[1], slices), np.tile(tree.is_leaf, (PARTS, 1)))

    final, *scored = watched_map("Searching", search, jobs, searcher.problem.threads)
    return final.tree, pilot, scored, folds


def _pruned(learner: Learner) -> tuple[Tree, Validation, list[Scored], list[Fold]]:
    """The learner's tree, cut back by cross-validation."""
    table, folds = learner.table, validation_folds(learner.table, learner.plan)
    whole, *trees = learner.grow_each([np.arange(table.n_rows), *(train for train, _ in folds)])
    validation = validated(whole, trees, table, folds, objective_of(learner.problem, table))
    return at_best_step(validation), validation, pruned_trials(validation), folds


def _one_part(table: Table, seed: int) -> Fold:
    if table.times is not None:
        return later_folds(table, ONE_CUT)[0]
    held_out = fold_numbers(table, 10, np.random.default_rng(seed)) == 0
    return np.flatnonzero(~held_out), np.flatnonzero(held_out)


def grown_past_luck(learner: Learner) -> Tree:
    """A large table's tree, short of the splits that gain no more than noise does."""
    table, problem = learner.table, learner.problem
    weight = 1.0 if table.weights is None else float(table.weights.mean())
    least_gain = _LEAST_GAIN * weight * objective_of(problem, table).lone_impurity
    learner.problem = with_rules(problem, min_gain=max(least_gain, problem.rules["min_gain"][0]))
    return learner.grow()


def _pruned_on_one_part(learner: Learner) -> tuple[Tree, Validation, list[Scored], list[Fold]]:
    """A tree of most of the rows, cut back on the others, and then given the statistics of all.

    Dated rows are all grown on again, as the latest matter most.
    """
    table, plan = learner.table, learner.plan
    fold, objective = _one_part(table, plan.seed), objective_of(learner.problem, table)
    tree = grown_past_luck(type(learner)(table.take(fold[0]), plan))
    validation = validated(tree if table.times is None else grown_past_luck(learner), [tree], table, [fold], objective)
    return (
        with_statistics(at_best_step(validation), table, plan.criterion),
        validation,
        pruned_trials(validation),
        [fold],
    )


def shrink_for(learner: Learner) -> float:
    """In rows, for a tree that the default does not size. One that fills a leaf limit may need much."""
    if not (learner.plan.prune == "none" and isinstance(learner, Searcher) and learner.has_pilot):
        return 1.0
    pilot = learner.pilot
    scored = [Scored(own.tree, sums, np.tile(own.tree.is_leaf, (PARTS, 1))) for own, sums in pilot.trials]
    return verdict_on(pilot, scored, fixed_shrink=False, class_shares=None).shrink or 0.0


def _method(folds: list[Fold], n_held_out: int, table: Table) -> str:
    if table.times is not None:
        return f"{n_held_out:,} later rows"
    if n_held_out < table.n_rows:
        return f"{n_held_out:,} held-out rows"
    rounds = max(sum(len(rows) for _, rows in folds) // table.n_rows, 1)
    return f"{len(folds) // rounds}-fold cross-validation" + f", {rounds} times" * (rounds > 1)


class Sized(NamedTuple):
    tree: Tree
    loss: float  # on held-out rows, as a share of the lone leaf's


def dated_if_it_helps(attempt: Callable[[Table], Sized], table: Table) -> Tree:
    """Later rows lie beyond every date that a tree has seen, so it may split on dates only if that helps with them."""
    clocks = clocks_of(table)
    return min(attempt(set_aside(table, clocks)), attempt(table), key=lambda sized: sized.loss).tree


def default_tree(learner: Learner, class_shares: Array | None, respected: str) -> Sized:
    """`class_shares` turn each class's weight in the table into its weight among new rows.

    `respected` says what the folds keep together, as `Relations.method` does.
    """
    table, plan = learner.table, learner.plan
    large = table.n_rows > searchable_rows(table)
    if large and plan.cv is None:
        tree, validation, scored, folds = _pruned_on_one_part(learner)
    elif isinstance(learner, Searcher) and plan.start is None and not large:
        tree, validation, scored, folds = _searched(learner)
    else:
        tree, validation, scored, folds = _pruned(learner)
    if plan.ranks:  # its impurities are those of even classes
        tree = with_statistics(tree, table, plan.criterion)
    rows = np.unique(np.concatenate([rows for _, rows in folds]))
    method = _method(folds, len(rows), table) + respected
    return judged(tree, validation, scored, learner, class_shares, effective_rows(table, rows), method)


def judged(
    tree: Tree,
    validation: Validation,
    scored: list[Scored],
    learner: Learner,
    class_shares: Array | None,
    n_scored: float,
    method: str,
) -> Sized:
    """A tree of the chosen size, with the shrinkage and the estimate that the scored trees give it."""
    fixed_shrink = "shrink" in (learner.plan.given or {})
    verdict = verdict_on(validation, scored, fixed_shrink=fixed_shrink, class_shares=class_shares)
    estimate = estimate_of(validation, verdict, n_scored, method, learner.table)
    loss = validation.mixed(verdict.losses.sum(axis=0), validation.curve[0].sum(axis=0))
    return Sized(concluded(tree, validation, verdict, estimate), float(loss))
