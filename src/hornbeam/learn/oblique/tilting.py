"""The loops that score a weighted sum of a node's columns by its best cut, and tilt it to score more.

Nothing is sorted. Values fall into bins that are narrow near the last cut and ever wider away from it.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from hornbeam.kernels.jit import inline, inner, kernel
from hornbeam.kernels.records import Array

BINS = 32
BLANK, BELOW, TOTAL = range(BINS, BINS + 3)  # the histogram's other rows

SLANT = np.dtype(
    [
        ("columns", np.int64, 3),
        ("weights", np.float64, 3),
        ("size", np.int64),  # so many of those count
        ("cut", np.float64),
        ("spread", np.float64),  # of the sum's values
        ("gain", np.float64),
        ("blanks_above", np.int64),
    ],
    align=True,
)


class Rows(NamedTuple):
    """Some rows of a node, and room to work on them."""

    cells: Array  # columns x rows, float32
    spreads: Array  # by column
    labels: Array
    counts: Array  # weights that are whole, so that entropy needs no logarithm
    amounts: Array  # in regression, the counts times the targets, which are centred; else empty
    x_log_x: Array  # by count
    bins: Array  # by row
    histogram: Array  # (TOTAL + 1) x classes; in regression the two columns are counts and amounts


@inline
def _merit(rows: Any, with_blanks: int) -> float:
    """Of the rows below a cut and those above it. It differs from the gain by a constant."""
    histogram, table = rows.histogram, rows.x_log_x
    if len(rows.amounts):
        count = histogram[BELOW, 0] + with_blanks * histogram[BLANK, 0]
        amount = histogram[BELOW, 1] + with_blanks * histogram[BLANK, 1]
        rest = histogram[TOTAL, 0] - count
        return amount * amount * (1 / count + 1 / rest) if count and rest else 0.0
    merit, n_below, n_above = 0.0, 0.0, 0.0
    for label in range(histogram.shape[1]):
        below = histogram[BELOW, label] + with_blanks * histogram[BLANK, label]
        above = histogram[TOTAL, label] - below
        merit += table[np.uint32(below)] + table[np.uint32(above)]
        n_below, n_above = n_below + below, n_above + above
    return merit - table[np.uint32(n_below)] - table[np.uint32(n_above)]


@inner
def _count(rows: Any, slant: Any, reach: float) -> None:
    cells, bins, histogram, last = rows.cells, rows.bins, rows.histogram, slant.size - 1
    first, second, third = cells[slant.columns[0]], cells[slant.columns[min(1, last)]], cells[slant.columns[last]]
    a, b = np.float32(slant.weights[0]), np.float32(slant.weights[1] * (last > 0))
    c, cut = np.float32(slant.weights[2] * (last > 1)), np.float32(slant.cut)
    narrow, half, top = np.float32(reach), np.float32(BINS / 2), np.float32(BINS - 1)
    for row in range(len(bins)):
        beyond = a * first[row] + b * second[row] + c * third[row] - cut
        place = half + half * beyond / (abs(beyond) + narrow)
        bins[row] = np.int32(min(place, top) if place == place else np.float32(BLANK))
    for at in range(TOTAL):
        for label in range(histogram.shape[1]):
            histogram[at, label] = 0.0
    for row in range(len(bins)):
        histogram[np.uint32(bins[row]), np.uint32(rows.labels[row])] += rows.counts[row]
    for row in range(len(rows.amounts)):
        histogram[np.uint32(bins[row]), 1] += rows.amounts[row]


@inner
def _score(rows: Any, slant: Any, reach: float) -> None:
    """Give it its best cut and the gain. Half of the bins lie within `reach` of the cut that it has."""
    _count(rows, slant, reach)
    histogram, blanks, best_edge = rows.histogram, 0.0, BINS // 2
    best = unsplit = _merit(rows, 0)
    for label in range(histogram.shape[1]):
        blanks += abs(histogram[BLANK, label])
    for edge in range(1, BINS):
        moved = 0.0
        for label in range(histogram.shape[1]):
            histogram[BELOW, label] += histogram[edge - 1, label]
            moved += abs(histogram[edge - 1, label])
        if not moved:
            continue
        merit = _merit(rows, 0)
        with_blanks = _merit(rows, 1) if blanks else merit
        if max(merit, with_blanks) > best:
            best, best_edge, slant.blanks_above = max(merit, with_blanks), edge, merit >= with_blanks
    place = 2 * best_edge / BINS - 1
    slant.cut += reach * place / (1 - abs(place))
    slant.gain = best - unsplit


@kernel
def add_products(first: Array, second: Array, products: Array) -> None:
    """Add `first.T @ second`. BLAS would start threads of its own, which take far longer than so small a product."""
    for row in range(len(first)):
        own = second[row]
        for i in range(first.shape[1]):
            factor, sums = first[row, i], products[i]
            for j in range(len(own)):
                sums[j] += factor * own[j]


@kernel
def score(rows: Any, slants: Array, reach: float) -> None:
    """`reach` is in each one's spread."""
    for at in range(len(slants)):
        _score(rows, slants[at], reach * slants[at].spread)


@kernel
def tilt(rows: Any, slants: Array, centres: Array, steps: Array) -> None:
    """Change one weight at a time for as long as that gains, by each of the steps, which are in the sum's spread."""
    for at in range(len(slants)):
        slant = slants[at]
        for step in steps:
            reach = math.sqrt(step) * slant.spread
            for part in range(1, slant.size):
                column = slant.columns[part]
                change, moves = step * slant.spread / rows.spreads[column], 0
                for attempt in range(4):
                    weight, cut, gain, blanks_above = slant.weights[part], slant.cut, slant.gain, slant.blanks_above
                    slant.weights[part] += change
                    slant.cut += change * centres[column]
                    _score(rows, slant, reach)
                    if slant.gain > gain:
                        moves += 1
                        continue
                    slant.weights[part], slant.cut, slant.gain, slant.blanks_above = weight, cut, gain, blanks_above
                    if moves or attempt:
                        break
                    change = -change
