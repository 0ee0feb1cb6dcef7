"""What each row stands to lose, in whole numbers, so that sums are exact in any order."""

from typing import NamedTuple

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.learn.optimal.state import NODES

_FINEST = 2.0**56  # units in all the gains, where they have no common measure
_MOST_WHOLE = 2.0**36
_TIE = 1 << 16  # of those units: a split must gain more than rounding could


class Stakes(NamedTuple):
    """A row whose mistakes differ in cost becomes several, one for each label that is better than its worst."""

    rows: Array | None  # the table's row for each, unless they are the same
    labels: Array
    gains: Array
    worths: Array  # only a row's first has any
    copies: int  # of every row, where they had to be equally many; else 1
    unit: int
    price: int
    scale: float  # the loss that a worth of 1 stands for


def _in_whole_numbers(gains: Array) -> tuple[Array, int, int, float]:
    """With the unit, the price and the scale."""
    least, total = float(gains[gains > 0].min()), float(gains.sum())
    for scale in (least, least / 2, least / 10, 1.0) if total < least * _MOST_WHOLE else ():
        whole = np.rint(gains / scale)
        if total < scale * 10 * _MOST_WHOLE and np.allclose(whole * scale, gains, 1e-14, 0):
            return whole.astype(np.int64), NODES, 1, scale
    scale = total / _FINEST
    return np.rint(gains / scale).astype(np.int64), 1, max(_TIE, len(gains)), scale


def stakes_of(y: Array, weights: Array | None, losses: Array | None, *, evenly: bool) -> Stakes:
    """`losses` is by true class and label, or None where each mistake costs 1. `evenly` keeps sizes in proportion."""
    y = np.array(y, np.int32)
    if weights is None and losses is None:
        return Stakes(None, y, ones := np.ones(len(y), np.int64), ones, 1, NODES, 1, 1.0)
    weights = np.ones(len(y)) if weights is None else weights
    if losses is None:
        gains, unit, price, scale = _in_whole_numbers(weights)
        return Stakes(None, y, gains, gains, 1, unit, price, scale)
    savings = losses.max(axis=1, keepdims=True) - losses
    ranked = np.argsort(-savings, axis=1, kind="stable")
    counts = np.count_nonzero(savings, axis=1)
    counts = (np.full_like(counts, counts.max()) if evenly else counts)[y]
    rows = np.repeat(np.arange(len(y)), counts)
    places = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
    labels = ranked[y[rows], places].astype(np.int32)
    gains, unit, price, scale = _in_whole_numbers(weights[rows] * savings[y[rows], labels])
    return Stakes(rows, labels, gains, gains * (places == 0), int(counts[0]) if evenly else 1, unit, price, scale)
