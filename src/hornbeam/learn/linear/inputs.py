"""The columns that may have a coefficient, and how a formula reads each."""

import math
from typing import NamedTuple

import numpy as np

from hornbeam.data.table import Features, Sparse
from hornbeam.kernels.records import Array
from hornbeam.learn.linear.ends import best_ends
from hornbeam.learn.linear.lessons import Lesson
from hornbeam.learn.linear.objective import Objective

_MOST_COLUMNS = 128  # every step weighs each of them in every node
_SHARED_BY = 3  # rows: a value that so many have is no one person's
_WIDEST = 1e100  # of a range, or its inverse: squares must stay finite, and above 0
_BLUR = 1e-4  # of a step: in single precision, 1.70000005 stands for 1.7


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


def _round_end(values: Array, end: float, decimals: int) -> float:
    """An upper end, rounded up, and further if it would then be the value of one or two of the sorted values."""
    step = 10.0**-decimals
    ends = (math.ceil(end / step - _BLUR) + np.array([0, 1, 0.5])) * step
    counts = np.searchsorted(values, ends + _BLUR * step) - np.searchsorted(values, ends - _BLUR * step)
    return round(float(ends[np.argmax((counts == 0) | (counts >= _SHARED_BY))]), decimals + 1)


def _rounded(values: Array, low: float, high: float, blank: float) -> tuple[float, float, float]:
    """The ends, at two digits of their distance, and the blank's value at three."""
    decimals = 1 - math.floor(math.log10(max(high - low, 1 / _WIDEST)))
    low, high = 0.0 - _round_end(-values[::-1], -low, decimals), _round_end(values, high, decimals) + 0.0
    return low, high, min(max(round(float(blank), decimals + 1) + 0.0, low), high)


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


def inputs_of(lesson: Lesson, objective: Objective) -> Inputs:
    """A blank counts as the median."""
    features = lesson.table.features
    columns = np.flatnonzero([column.kind == "number" for column in lesson.table.schema.columns])
    in_order = {}
    for column in (_likeliest(lesson, columns) if len(columns) > _MOST_COLUMNS else columns).tolist():
        cells = features.column(column)[: lesson.n_real]
        values = np.sort(cells[np.isfinite(cells)]).astype(float)
        if len(values) and 1 / _WIDEST < float(values[-1]) - float(values[0]) < _WIDEST:
            in_order[column] = values
    ranges = [values[[0, -1, len(values) // 2]] for values in in_order.values()]
    whole = Inputs(np.array(list(in_order), np.intp), *np.reshape(ranges, (-1, 3)).T)
    readings = map(_rounded, in_order.values(), *best_ends(whole.read(features), objective), whole.blanks)
    return Inputs(whole.columns, *np.reshape(list(readings), (-1, 3)).T)
