"""The default fit, from the rows to a tree with its estimate."""

from collections.abc import Callable

import numpy as np

from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.auto.estimate import Scored, best_shrinkage, concluded, cut_to_size, estimate_of
from hornbeam.learn.auto.sizing import (
    Validation,
    slices_of,
    validated,
    validation_folds,
)
from hornbeam.learn.learner import Learner
from hornbeam.learn.lookahead.objective import objective_of
from hornbeam.learn.lookahead.searcher import Searcher, searchable_rows
from hornbeam.learn.problem import with_rules
from hornbeam.learn.statistics import with_statistics
from hornbeam.learn.validation.chronology import ONE_CUT, clocks_of, drifts
from hornbeam.learn.validation.folds import Fold, fold_numbers, later_folds
from hornbeam.learn.validation.held_out import PARTS, held_out
from hornbeam.learn.validation.relations import set_aside
from hornbeam.learn.watching import watched_map
from hornbeam.tree.ensemble import Fitted
from hornbeam.tree.tree import Tree

_ESTIMATE_ROWS = 2000  # give a standard error of about one point at most
_LEAST_GAIN = 3  # rows' impurity: a large table's splits gain as much by luck


def at_best_step(validation: Validation) -> Tree:
    whole = validation.whole
    return whole.at(validation.alphas[validation.best_step()] * whole.tree.nodes["weight"][0])


def first_round(folds: list[Fold], n_rows: int, enough: float = np.inf) -> list[Fold]:
    """The folds up to the first that holds a row out again, or until enough rows are held out."""
    taken, chosen = np.zeros(n_rows, bool), []
    for fold in folds:
        if taken[fold[1]].any() or taken.sum() >= enough:
            break
        taken[fold[1]] = True
        chosen.append(fold)
    return chosen


def _searched(searcher: Searcher) -> tuple[Tree, Validation, list[Scored], list[Fold]]:
    """A search at the pilot's alpha; and one for each fold, at the alpha that the pilot chooses without it."""
    table, pilot = searcher.table, searcher.pilot
    enough = _ESTIMATE_ROWS / (pilot.objective.rarity if searcher.plan.loss.of_counts else 1)
    folds = first_round(pilot.folds, table.n_rows, enough) if table.times is None else pilot.folds
    steps = [pilot.best_step(part) for part in range(PARTS)]
    step_of_row, slices = np.array(steps)[pilot.parts], slices_of(table, folds)
    jobs = [(np.arange(table.n_rows), np.empty(0, int), pilot.best_step())]
    for train, rows in folds:
        jobs += [(train, rows[step_of_row[rows] == step], step) for step in np.unique(step_of_row[rows])]

    def search(job: tuple[Array, Array, int]) -> Scored:
        tree = searcher.searched(job[0], pilot.alphas[job[2]])
        return Scored(tree, held_out(tree, table, job[1], slices), np.tile(tree.is_leaf, (PARTS, 1)))

    final, *scored = watched_map("Searching", search, jobs, searcher.problem.threads)
    return final.tree, pilot, scored, folds


def _pruned(learner: Learner) -> tuple[Tree, Validation, list[Scored], list[Fold]]:
    """The learner's tree, cut back by cross-validation."""
    table, folds = learner.table, validation_folds(learner.table, learner.plan)
    whole, *trees = learner.grow_each([np.arange(table.n_rows), *(train for train, _ in folds)])
    validation = validated(whole, trees, table, folds, objective_of(learner.problem, table))
    return at_best_step(validation), validation, cut_to_size(validation), folds


def one_part(table: Table, seed: int) -> Fold:
    if table.times is not None:
        return later_folds(table, ONE_CUT)[0]
    taken = fold_numbers(table, 10, np.random.default_rng(seed)) == 0
    return np.flatnonzero(~taken), np.flatnonzero(taken)


def _pruned_on_one_part(learner: Learner) -> tuple[Tree, Validation, list[Scored], list[Fold]]:
    """A tree of most of the rows, cut back on the others, and then given the statistics of all.

    It stops short of the splits that gain no more than noise does. Dated rows are all grown on again, as the latest
    matter most.
    """
    table, problem = learner.table, learner.problem
    fold, objective = one_part(table, learner.plan.seed), objective_of(problem, table)
    luck = _LEAST_GAIN * (1.0 if table.weights is None else float(table.weights.mean())) * objective.lone_impurity
    learner.problem = with_rules(
        problem, min_gain=max(luck * table.n_rows / len(fold[0]), problem.rules["min_gain"][0])
    )
    tree = learner.grow(fold[0])
    validation = validated(tree if table.times is None else learner.grow(), [tree], table, [fold], objective)
    return with_statistics(at_best_step(validation), table), validation, cut_to_size(validation), [fold]


def shrink_for(learner: Learner) -> float:
    """In rows, for a tree that the default does not size. One that fills a leaf limit may need much."""
    if not (learner.plan.prune == "none" and isinstance(learner, Searcher) and learner.has_pilot):
        return 1.0
    pilot = learner.pilot
    scored = [Scored(own.tree, rows, np.tile(own.tree.is_leaf, (PARTS, 1))) for own, rows in pilot.trees]
    return best_shrinkage(pilot, scored, given=False, class_shares=None).rows or 0.0


def method_of(folds: list[Fold], table: Table) -> str:
    n_held_out = np.count_nonzero(np.bincount(np.concatenate([rows for _, rows in folds])))
    if table.times is not None:
        return f"{n_held_out:,} later rows"
    if n_held_out < table.n_rows:
        return f"{n_held_out:,} held-out rows"
    rounds = max(sum(len(rows) for _, rows in folds) // table.n_rows, 1)
    return f"{len(folds) // rounds}-fold cross-validation" + f", {rounds} times" * (rounds > 1)


def dated_if_it_helps(attempt: Callable[[Table], Fitted], table: Table) -> Fitted:
    """Later rows lie beyond every date that a tree has seen, so it splits on dates only if that clearly helps.

    Under a steady drift any gain will do: the standard error is then mostly the drift itself, which both trees meet.
    """
    timeless, dated = attempt(set_aside(table, clocks_of(table))), attempt(table)
    first, second = timeless.record.estimate, dated.record.estimate
    assert first and second
    margin = 0.0 if drifts(table) else second.standard_error
    return dated if second.score - margin > first.score else timeless


def default_tree(learner: Learner, class_shares: Array | None, respected: str) -> Tree:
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
        tree = with_statistics(tree, table)
    shrinkage = best_shrinkage(validation, scored, given="shrink" in (plan.given or {}), class_shares=class_shares)
    estimate = estimate_of(shrinkage.losses, validation.whole.tree, table, folds, method_of(folds, table) + respected)
    return concluded(tree, validation, shrinkage, estimate)
