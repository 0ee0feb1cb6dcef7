"""What the stages of a default fit share: a table's folds, its teachers, and a student for each."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace

import numpy as np
from msgspec import structs

from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.auto.lessons import lesson_of
from hornbeam.learn.auto.made_up import padded
from hornbeam.learn.auto.student import Student
from hornbeam.learn.auto.teacher import MOST_CLASSES, Teaching, can_teach, taught
from hornbeam.learn.classes import class_shares
from hornbeam.learn.ensembles.estimate import Scorer
from hornbeam.learn.lookahead.searcher import searchable_rows
from hornbeam.learn.plan import Plan
from hornbeam.learn.policies import policy_of
from hornbeam.learn.problem import check_targets
from hornbeam.learn.statistics import lone_leaf
from hornbeam.learn.validation.held_out import PARTS
from hornbeam.learn.validation.schemes import method_of, one_part, parts_of, validation_folds
from hornbeam.learn.watching import watched_map
from hornbeam.threads import Result, thread_count
from hornbeam.tree.record import Estimate

_FOLD_SHARE = 0.5  # of the padded rows: a fold's tree only measures, and five of them take most of the time


class Course:
    """`natural` has the table's rows as new ones will be, without class weights.

    `respected` says what the folds keep together, as `Relations.method` does.
    """

    def __init__(self, table: Table, natural: Table, plan: Plan, respected: str) -> None:
        check_targets(table, plan.loss)
        if plan.min_impurity_decrease:  # it is in the criterion's units, so the search may not take another
            plan = replace(plan, given=(plan.given or {}) | {"criterion": plan.criterion})
        self.table, self.plan, self.policy = table, plan, policy_of(plan, table)
        self.is_large = plan.teacher is None and table.n_rows > searchable_rows(table)
        self.has_many_classes = plan.teacher is None and table.schema.n_classes > MOST_CLASSES
        self.on_one_part = self.is_large and plan.cv is None
        self.folds = [one_part(table, plan.seed)] if self.on_one_part else validation_folds(table, plan)
        self.method, self.parts = method_of(self.folds, table) + respected, parts_of(table, self.folds)
        self.class_shares = class_shares(natural, table, self.policy)
        self.row_sets = [*(train for train, _ in self.folds), np.arange(table.n_rows)]
        is_taught = plan.teacher is not None or plan.takes_lessons and not self.is_large and can_teach(table)
        self.padded = padded(table, plan.seed, wanted=is_taught)
        self.teaching = self._teaching(is_taught)
        self._students: dict[int, Student] = {}

    def _teaching(self, is_taught: bool) -> Teaching:
        table, plan = self.table, self.plan
        if plan.teacher is not None:
            values = plan.teacher.values(table, self.padded.anchors, self.padded.sources)
            return Teaching([values] * len(self.row_sets))
        if plan.start is not None or not can_teach(table):
            return Teaching([])
        scorer = Scorer(lone_leaf(table, self.policy), table, self.folds, self.class_shares)
        return taught(table, self.padded.table, plan, scorer, self.method, values=is_taught)

    def untaught(self) -> "Course":
        """The same, with students who see only the real rows and their own targets."""
        other = copy(self)
        other.teaching, other._students = self.teaching._replace(values=[]), {}
        return other

    def lesson_rows(self, index: int) -> Array:
        """Among the padded rows: one of the `row_sets`, and then those that were made from it."""
        real, n_rows = self.row_sets[index], self.table.n_rows
        is_in = np.bincount(real, minlength=n_rows) > 0
        rows = np.append(real, n_rows + np.flatnonzero(is_in[self.padded.anchors[n_rows:]]))
        return rows[: max(int(_FOLD_SHARE * len(rows)), len(real))] if index < len(self.folds) else rows

    def student(self, index: int) -> Student:
        """Of one of the `row_sets`."""
        if index in self._students:
            return self._students[index]
        rows, lesson = self.row_sets[index], None
        if self.teaching.values:
            # What a good teacher misses is mostly what it has blurred, and what a poor one misses is mostly noise.
            values, truth = self.teaching.values[index], self.teaching.saved
            lesson = lesson_of(self.padded.table, values, self.lesson_rows(index), len(rows), truth, self.plan.seed)
        student = Student(self.table, rows, lesson, self.plan, self.policy)
        if len(self.folds) <= PARTS:  # many more would fill the memory
            self._students[index] = student
        return student

    def for_each(self, stage: str, work: Callable[[int], Result]) -> list[Result]:
        """Of the `row_sets`' indices. The last takes longest, and so starts first."""
        return watched_map(stage, work, range(len(self.row_sets))[::-1], thread_count(self.plan.n_jobs))[::-1]

    def completed(self, estimate: Estimate) -> Estimate:
        """With what the teacher scored, or with its name if its answers stood for the truth."""
        if ceiling := self.teaching.ceiling:
            return structs.replace(estimate, ceiling=ceiling.score, ceiling_auc=ceiling.auc)
        return structs.replace(estimate, fidelity_to=self.plan.teacher and self.plan.teacher.name)
