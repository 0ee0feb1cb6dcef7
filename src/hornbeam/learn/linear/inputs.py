"""The columns that may have a coefficient, and how a formula reads each."""

import math
from typing import NamedTuple

import numpy as np

from hornbeam.data.table import Features, Sparse
from hornbeam.kernels.records import Array
from hornbeam.learn.linear.lessons import Lesson

_MOST_COLUMNS = 128  # every step weighs each of them in every node
_SHARED_BY = 3  # rows: a value that so many have is no one person's
_WIDEST = 1e100  # of a range, or its inverse: squares must stay finite, and above 0
TRIM = 0.0
FENCE = 0.0


class Inputs(NamedTuple):
    """A *place* is an index of these arrays."""

    columns: Array
    lows: Array
    highs: Array
    blanks: Array

    def read(self, features: Features) -> Array:
        """Rows x places."""
        cells = np.empty((len(self.columns), features.n_rows))
        for own, column, low, high, blank in zip(cells, *self, strict=True):
            own[:] = features.column(column)
            own.clip(low, high, out=own)[np.isnan(own)] = blank
        return cells.T


def _upper_end(values: Array, decimals: int) -> float:
    """Of sorted values: the greatest, rounded up. If too few rows have it, the end lies beyond."""
    most = float(values[-1])
    end = round(most, decimals)
    is_shared = len(values) >= _SHARED_BY and values[-_SHARED_BY] == most
    return end if end > most or (end == most and is_shared) else round(end + 10.0**-decimals, decimals)


def _reading(cells: Array) -> tuple[float, float, float] | None:
    """The two ends, at two digits of the range, and the median at three. None if a slope would mean nothing."""
    values = np.sort(cells[np.isfinite(cells)])
    if not len(values) or not 1 / _WIDEST < (width := float(values[-1]) - float(values[0])) < _WIDEST:
        return None
    if TRIM:
        a, b = values[int(TRIM * len(values))], values[-1 - int(TRIM * len(values))]
        if a < b:
            values = values.clip(a - FENCE * (b - a), b + FENCE * (b - a))
            width = float(values[-1] - values[0])
    decimals = 1 - math.floor(math.log10(width))
    low, high = 0.0 - _upper_end(-values[::-1], decimals), _upper_end(values, decimals)
    return low, high, round(float(values[len(values) // 2]), decimals + 1) + 0.0


def _likeliest(lesson: Lesson, columns: Array) -> Array:
    """Those that go most with the target, each by itself."""
    features, weights = lesson.table.features, lesson.weights / lesson.n_real
    pulls = weights * (lesson.table.target - weights @ lesson.table.target)
    with np.errstate(all="ignore"):
        if isinstance(features, Sparse):
            matrix = features.by_column[:, columns]
            matrix.data[~np.isfinite(matrix.data)] = 0
            merits = (pulls @ matrix) ** 2 / (weights @ matrix.power(2) - (weights @ matrix) ** 2)
        else:
            merits = np.empty(len(columns))
            for place, column in enumerate(columns):
                known = np.isfinite(cells := features.column(column))
                cells = np.where(known, cells - cells.sum(dtype=float, where=known) / known.sum(), 0.0)
                merits[place] = (pulls @ cells) ** 2 / (weights @ cells**2)
    return np.sort(columns[np.argsort(-np.where(np.isfinite(merits), merits, 0), kind="stable")[:_MOST_COLUMNS]])


def inputs_of(lesson: Lesson) -> Inputs:
    table = lesson.table
    columns = np.flatnonzero([column.kind == "number" for column in table.schema.columns])
    if len(columns) > _MOST_COLUMNS:
        columns = _likeliest(lesson, columns)
    readings = {column: _reading(table.features.column(column)[: lesson.n_real]) for column in columns.tolist()}
    usable = {column: reading for column, reading in readings.items() if reading}
    return Inputs(np.array(list(usable), np.intp), *np.reshape(list(usable.values()), (-1, 3)).T)
