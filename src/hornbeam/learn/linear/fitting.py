"""A fit with `leaf_model="linear"`, from screened rows to a tree with its estimate."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from msgspec import structs

from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.auto.course import Course
from hornbeam.learn.auto.default import dated_if_it_helps
from hornbeam.learn.auto.giveaways import warn_of_giveaway
from hornbeam.learn.auto.sizing import TEXTBOOK_ROWS
from hornbeam.learn.ensembles.estimate import Scorer
from hornbeam.learn.learner import Learner
from hornbeam.learn.linear.building import margins_of, tree_of
from hornbeam.learn.linear.lessons import Lesson, own_lesson, taught_lesson
from hornbeam.learn.linear.path import ROWS_TO_A_TERM, Path
from hornbeam.learn.linear.sizing import MOST_TERMS, Validation, ladder
from hornbeam.learn.plan import Plan
from hornbeam.learn.policies import policy_of
from hornbeam.learn.problem import check_targets
from hornbeam.learn.statistics import lone_leaf
from hornbeam.learn.watching import watched_map
from hornbeam.notices import notice
from hornbeam.threads import thread_count
from hornbeam.tree.links import link_of
from hornbeam.tree.positive import positive_class
from hornbeam.tree.tree import Tree

Lessons = Callable[[int], Lesson]  # by the index of one of a course's sets of rows

_GIVEAWAY_ROWS, _GIVEAWAY_DEPTH = 10_000, 4
_CLEAR = 0.9  # of the loss: where students save so much, a teacher's blur can matter more than the rows' noise
_KEPT_PATHS = 10  # many more would fill the memory, and so start again at each stage


def _most_terms(plan: Plan) -> int:
    return MOST_TERMS if plan.max_terms is None else int(plan.max_terms)


def _fitted(lesson: Lesson, n_terms: int, table: Table, natural: Table, plan: Plan) -> Tree:
    """The path goes on a little, since what it drops later may leave a better model of this size."""
    path, policy = Path(lesson, link_of(plan.loss, table.schema.n_classes), plan), policy_of(plan, table)
    model = path.models(n_terms + n_terms // 3)[: n_terms + 1][-1]
    return tree_of(path, model, table, policy, int(positive_class(lone_leaf(natural, policy)) != 0))


def _validated(course: Course, lessons: Lessons, answers: Array | None = None) -> Validation:
    """The folds' paths go on in stages, until the best size lies well behind them."""
    table, plan, paths = course.table, course.plan, dict[int, Path]()
    scorer = Scorer(lone_leaf(table, course.policy), table, course.folds, course.class_shares)
    validation, sizes = Validation(scorer, answers), ladder(min(_most_terms(plan), table.n_rows))

    def held_out_margins(sizes: list[int], index: int) -> Array:
        path = paths.get(index) or Path(lessons(index), scorer.baseline.link, plan)
        if index < _KEPT_PATHS:
            paths[index] = path
        models = path.models(sizes[-1])
        tried = [models[min(size, len(models) - 1)] for size in sizes]
        return margins_of(path, tried, table.features.take(course.folds[index][1]))

    while stage := [size for size in sizes[len(validation.sizes) :] if size <= validation.reach]:
        work = partial(held_out_margins, stage)
        validation.add(
            stage, np.hstack(watched_map("Validating", work, range(len(course.folds)), thread_count(plan.n_jobs)))
        )
    return validation


def _better_lessons(course: Course) -> tuple[Lessons, Validation]:
    """A teacher that its students beat may mislead them, as where the truth is a formula. Then they try without."""

    def own(index: int) -> Lesson:
        return own_lesson(course.table, course.row_sets[index], course.plan.seed)

    if not course.teaching.values:
        return own, _validated(course, own)
    answers = [values[rows, -1] for values, (_, rows) in zip(course.teaching.values, course.folds, strict=False)]
    first = _validated(course, taught := partial(taught_lesson, course), np.concatenate(answers))
    if course.plan.teacher or first.saved <= min(course.teaching.saved, _CLEAR):
        return taught, first
    second = _validated(course, own)
    return (own, second) if second.beats(first) else (taught, first)


def _sized(table: Table, natural: Table, plan: Plan, respected: str) -> Tree:
    course = Course(table, natural, plan, respected)
    lessons, validation = _better_lessons(course)
    tree = _fitted(lessons(len(course.folds)), int(validation.sizes[validation.best()]), table, natural, plan)
    return tree.with_record(structs.replace(tree.record, estimate=course.completed(validation.estimate(course.method))))


def linear_tree(table: Table, natural: Table, plan: Plan, respected: str) -> Tree:
    """The arguments are a `Course`'s."""
    if table.n_rows < TEXTBOOK_ROWS:
        check_targets(table, plan.loss)
        notice(
            f"With under {TEXTBOOK_ROWS} rows the tree gets up to one term for every {ROWS_TO_A_TERM} rows, "
            "and no accuracy is claimed for it."
        )
        n_terms = min(table.n_rows // ROWS_TO_A_TERM, _most_terms(plan))
        return _fitted(own_lesson(table, np.arange(table.n_rows), plan.seed), n_terms, table, natural, plan)
    if plan.teacher is None:  # a plain tree shows a giveaway at its root, where this one may have a slope
        some = table.take(np.arange(0, table.n_rows, -(-table.n_rows // _GIVEAWAY_ROWS)))
        if some.target.any():
            warn_of_giveaway(Learner(some, replace(plan, max_depth=_GIVEAWAY_DEPTH)).grow(), some)
    attempt = partial(_sized, natural=natural, plan=plan, respected=respected)
    return attempt(table) if table.times is None else dated_if_it_helps(attempt, table)
