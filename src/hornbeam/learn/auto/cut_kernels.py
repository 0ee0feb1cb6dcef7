"""The loops behind round cuts: the room that each cut has, the roundest number in it, and which columns are whole."""

import math
from typing import Any

import numpy as np

from hornbeam.kernels.cells import cell
from hornbeam.kernels.jit import inline, kernel
from hornbeam.kernels.records import PASS, SPREAD, Array
from hornbeam.tree.branching import placed

_POWERS = np.array([float(10**power) for power in range(23)])  # those that a double holds exactly
_DIGITS = 15
_BLOCK = 256  # rows, which stay in the cache while their columns are read in turn


@inline
def _note(split: Any, points: Array, value: float, least: Array, most: Array) -> None:
    at = np.int64(split.start)
    at += points[at] < value
    while points[at] < value:
        at += 1
    least[at], most[at] = min(least[at], value), max(most[at], value)


@kernel
def fill_extremes(tree: Any, layout: Array, first: int, last: int, stack: Array, least: Array, most: Array) -> None:
    """By point of a split of numbers, the least and the most of the cells that take its branch, among these rows."""
    nodes, splits, points, branches = tree
    for row in range(first, last):
        stack[0], waiting = 0, 1
        while waiting:
            waiting -= 1
            node = nodes[stack[waiting]]
            while node.n_children:
                for at in range(node.split, node.split + node.n_splits):
                    value = cell(layout, splits[at].column, row)
                    if value == value and not splits[at].by_level:
                        _note(splits[at], points, value, least, most)
                branch = placed(node, splits, points, branches, layout, row)
                branch = node.fallback if branch == PASS else branch
                if branch == SPREAD:
                    for child in range(node.child + 1, node.child + node.n_children):
                        stack[waiting] = child
                        waiting += 1
                    branch = 0
                node = nodes[node.child + branch]


@inline
def _nearest_multiple(cut: float, low: float, high: float, digit: int, place: int) -> float:
    """Of `digit` times ten to the `place`, in the gap; NaN if there is none. It is the double that its text gives."""
    power, best = _POWERS[abs(place)], math.nan
    below = np.floor(cut / power / digit if place > 0 else cut * power / digit)
    for step in range(-1, 2):  # that quotient may be off by its last bit
        near = (below + step) * digit * power if place > 0 else (below + step) * digit / power
        if low <= near < high and not abs(best - cut) <= abs(near - cut):
            best = near
    return best


@kernel
def round_numbers(cuts: Array, lows: Array, highs: Array, is_whole: Array) -> None:
    """Move each cut to the roundest number from its low to below its high: 0, or a multiple of 50, 10, 5, 1 and so on.

    A cut stays where that would take more digits than a double has.
    """
    for i in range(len(cuts)):
        low, high = lows[i], highs[i]
        if low <= 0 < high:
            cuts[i] = 0.0
        elif low < high and math.isfinite(low) and math.isfinite(high):
            leading = int(math.floor(math.log10(max(abs(low), abs(high))))) + 1
            for place in range(leading, -1 if is_whole[i] else leading - _DIGITS - 1, -1):
                if abs(place) >= len(_POWERS):
                    break
                cut = min(max(cuts[i], low), high)
                near = _nearest_multiple(cut, low, high, 5, place)
                near = near if near == near else _nearest_multiple(cut, low, high, 1, place)
                if near == near:
                    cuts[i] = near
                    break


@kernel
def fill_whole_spans(layout: Array, columns: Array, first: int, last: int, least: Array, most: Array) -> None:
    """Widen each column's span to its cells in these rows. Its `least` becomes NaN at one that is not whole."""
    for start in range(first, last, _BLOCK):
        for i in range(len(columns)):
            low, high = least[i], most[i]
            for row in range(start, min(start + _BLOCK, last) if low == low else start):
                value = cell(layout, columns[i], row)
                if value != value:
                    continue
                if value != np.floor(value):
                    low = math.nan
                    break
                low, high = min(low, value), max(high, value)
            least[i], most[i] = low, high
