"""What formulas are fitted to: rows with one number each, which is a value, a rate or a class's probability."""

from typing import NamedTuple

import numpy as np
from msgspec import structs

from hornbeam.data.schema import Target
from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.auto.course import Course
from hornbeam.learn.lookahead.searcher import searchable_rows


class Lesson(NamedTuple):
    table: Table  # its target is a number, and its real rows come first
    n_real: int

    @property
    def weights(self) -> Array:
        """They sum to the number of real rows."""
        weights = np.ones(self.table.n_rows) if self.table.weights is None else self.table.weights
        return weights * (self.n_real / weights.sum())


def _as_numbers(table: Table, rows: Array, y: Array) -> Table:
    schema = structs.replace(table.schema, target=Target(table.schema.target.name, "regression"))
    return Table(schema, table.features.take(rows), y, None if table.weights is None else table.weights[rows])


def own_lesson(table: Table, rows: Array, seed: int) -> Lesson:
    """These rows with their own targets, or a sample of very many."""
    if len(rows) > (most := searchable_rows(table)):
        rows = np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))
    return Lesson(_as_numbers(table, rows, table.target[rows].astype(float)), len(rows))


def taught_lesson(course: Course, index: int) -> Lesson:
    """One of the course's sets of rows, and those made from them."""
    real, rows = course.row_sets[index], course.lesson_rows(index)
    y = course.teaching.values[index][rows, -1].astype(float)
    # What a good teacher misses is mostly what it has blurred, and what a poor one misses is mostly noise.
    y[: len(real)] += max(course.teaching.saved, 0.0) * (course.table.target[real] - y[: len(real)])
    return Lesson(_as_numbers(course.padded.table, rows, y), len(real))
