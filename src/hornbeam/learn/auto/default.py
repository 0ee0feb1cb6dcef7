"""The default fit, from the rows to a tree with its estimate."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from msgspec import structs

from hornbeam.data.table import Table
from hornbeam.learn.auto.course import Course
from hornbeam.learn.auto.estimate import Scored, best_shrinkage, cut_to_size, estimate_of, sizes_of, without_idle_splits
from hornbeam.learn.auto.sizing import Validation, shrunk
from hornbeam.learn.auto.student import search_plan
from hornbeam.learn.lookahead.objective import objective_of
from hornbeam.learn.lookahead.searcher import LUCK
from hornbeam.learn.oblique.learner import learner_of
from hornbeam.learn.problem import with_rules
from hornbeam.learn.pruning.cost_complexity import Sequence
from hornbeam.learn.statistics import with_statistics
from hornbeam.learn.validation.chronology import clocks_of, drifts
from hornbeam.learn.validation.curves import FoldTree
from hornbeam.learn.validation.held_out import PARTS, SMOOTH, held_out
from hornbeam.learn.validation.relations import set_aside
from hornbeam.learn.validation.schemes import effective_rows
from hornbeam.tree.ensemble import Fitted
from hornbeam.tree.tree import Tree

_LUCK_OF_MANY = 1.2  # as `LUCK`: among many classes, the gains of noise hardly vary

Chosen = tuple[Tree, Validation, list[Scored]]


def _validated(course: Course, sequences: list[Sequence]) -> Validation:
    """From a tree for each of the course's sets of rows."""
    table, parts, plan = course.table, course.parts, course.plan
    trees = [
        FoldTree(own, held_out(own.tree, table, rows, parts))
        for own, (_, rows) in zip(sequences, course.folds, strict=False)
    ]
    n_held_out = effective_rows(table, np.flatnonzero(parts >= 0))
    return Validation(sequences[-1], trees, n_held_out, plan, course.class_shares)


def _by_greedy_students(course: Course) -> Validation:
    return _validated(course, course.for_each("Validating", lambda index: course.student(index).sequence()))


def _better_course(course: Course) -> tuple[Course, Validation]:
    """A teacher that its students beat may mislead them, as where the truth is a small tree. Then they try without."""
    if course.plan.is_oblique and course.student(len(course.folds)).sees_past_teacher:
        course = course.untaught()
    taught = _by_greedy_students(course)
    if not course.teaching.values or course.plan.teacher or taught.saved <= course.teaching.saved:
        return course, taught
    untaught = _by_greedy_students(rival := course.untaught())
    return (rival, untaught) if untaught.totals().min() < taught.totals().min() else (course, taught)


def _by_students(course: Course) -> Chosen:
    """A fold's tree is of the size that the other folds choose."""
    (course, validation), n_folds = _better_course(course), len(course.folds)
    parts = [index % PARTS if n_folds > 1 else None for index in range(n_folds)]
    alphas = [validation.alphas[validation.best(part)] for part in (*parts, None)]

    def search(index: int) -> Tree:
        student = course.student(index)
        return student.refitted(alphas[index]) if index < n_folds else student.searched(alphas[index])

    *trees, tree = course.for_each("Searching", search)
    scored = [
        Scored(own, held_out(own, course.table, rows, course.parts), np.tile(own.is_leaf, (PARTS, 1)))
        for own, (_, rows) in zip(trees, course.folds, strict=True)
    ]
    return tree, validation, scored


def _by_pruning(course: Course) -> Chosen:
    """For what a student cannot do: to grow below given splits, on very many rows, or with very many classes.

    Very many rows are grown on only once, on the fold, unless they are dated, since then the latest matter most. Among
    very many classes any split lowers the entropy, but chance lowers Gini by about one row's. In both cases growth
    stops short of the splits that gain no more than noise does.
    """
    table, plan = course.table, course.plan
    if course.has_many_classes:
        learner = learner_of(table, replace(plan, search=(plan.given or {}).get("search", "greedy")))
    else:
        learner = learner_of(table, search_plan(plan))
    objective = objective_of(learner.problem, table)
    if course.on_one_part or course.has_many_classes:
        rows = LUCK if course.on_one_part else _LUCK_OF_MANY
        luck = rows * (1.0 if table.weights is None else float(table.weights.mean())) * objective.lone_impurity
        least = max(luck * table.n_rows / len(course.row_sets[0]), learner.problem.rules["min_gain"][0])
        learner.problem = with_rules(learner.problem, min_gain=least)
    if course.on_one_part:
        trees = [tree := learner.grow(course.row_sets[0]), tree if table.times is None else learner.grow()]
    else:
        trees = learner.grow_each(course.row_sets)
    validation = _validated(course, [objective.sequence(tree) for tree in trees])
    whole = validation.whole.at(validation.alphas[validation.best()] * trees[-1].nodes["weight"][0])
    return with_statistics(replace(whole, policy=course.policy), table), validation, cut_to_size(validation)


def default_tree(course: Course) -> Tree:
    plan = course.plan
    is_textbook = plan.start is not None or plan.max_features or plan.significance
    is_pruned = course.is_large or course.has_many_classes or is_textbook
    tree, validation, scored = _by_pruning(course) if is_pruned else _by_students(course)
    shrink, losses, auc = best_shrinkage(validation, scored)
    estimate = course.completed(estimate_of(losses, validation.whole.tree, course.table, course.folds, course.method))
    estimate = structs.replace(estimate, auc=auc)
    tree = without_idle_splits(shrunk(tree, shrink), for_labels=plan.scoring == "accuracy")
    sizes = sizes_of(validation, losses, tree, estimate)
    return tree.with_record(structs.replace(tree.record, sizes=sizes, estimate=estimate))


def tree_of_given_size(course: Course) -> Tree:
    """The best tree that fills the leaf limit, which claims nothing."""
    course, validation = _better_course(course)
    tree = course.student(len(course.folds)).searched(validation.alphas[max(validation.best(), 2)], in_full=True)
    return shrunk(tree, validation.shrinks[int(validation.curve[-1, ..., SMOOTH].sum(axis=1).argmin())])


def dated_if_it_helps(attempt: Callable[[Table], Fitted], table: Table) -> Fitted:
    """Later rows lie beyond every date that a tree has seen, so it splits on dates only if that clearly helps.

    Under a steady drift any gain will do: the standard error is then mostly the drift itself, which both trees meet.
    """
    timeless, dated = attempt(set_aside(table, clocks_of(table))), attempt(table)
    first, second = timeless.record.estimate, dated.record.estimate
    assert first and second
    margin = 0.0 if drifts(table) else second.standard_error
    return dated if second.score - margin > first.score else timeless
