"""Breaking a tie as rpart does: by the rounding errors of its own arithmetic.

Cuts that gain exactly the same are common in small nodes. rpart compares them strictly, after weighting each class by
a factor that is 1 but for its last bit, so the same running sums in the same order nearly always pick the same winner.
"""

import math
from typing import Any

from hornbeam.kernels.jit import inline, inner
from hornbeam.kernels.records import Array
from hornbeam.learn.search.entries import column_at, rank_at, row_at, segment_end
from hornbeam.learn.search.limits import allowed
from hornbeam.learn.search.optional import left_out
from hornbeam.learn.search.segments import entries_of
from hornbeam.learn.search.state import AMOUNTS, GINI, KNOWN, LEFT, RIGHT, SIZE, SLOPES, WEIGHT, Search

FACTORS = SLOPES  # the row of `stats` that holds each slot's factor, now that the scan is over


@inline
def _term(s: Search, part: int, slot: int) -> float:
    weight = s.stats[part, WEIGHT]
    share = s.stats[part, slot] / weight
    if s.now[0].loss == GINI:
        return weight * (share * (1 - share))
    return weight * (-share * math.log(share)) if share > 0 else 0.0


@inline
def _move(s: Search, at: int, part: int, sign: float) -> None:
    row = s.rows[row_at(s.arena, at)]
    slot = AMOUNTS + int(row.slot)
    s.stats[part, slot] += sign * s.stats[FACTORS, slot] * row.weight
    s.stats[part, WEIGHT] += sign * s.stats[FACTORS, slot] * row.weight


@inner
def replay(s: Search, classic: Array | None, first: int, stop: int, found: Any) -> None:
    """Put the best cut of a block's numbers, by rpart's arithmetic, in the place of the one that was found."""
    if classic is None:
        left_out(s)
        return
    stats, width, best = s.stats, s.now[0].width, 0.0
    if len(classic) == 0:
        return
    for label in range(len(classic)):
        if s.slots[label] >= 0:
            stats[FACTORS, AMOUNTS + s.slots[label]] = classic[label]
    while first < stop:
        segment, column = first, column_at(s.arena, first)
        first = segment_end(s.arena, first)
        start, blanks, _ = entries_of(s, segment)
        if s.columns[column].n_levels:
            continue
        for slot in range(width):
            stats[LEFT, slot] = stats[RIGHT, slot] = stats[KNOWN, slot] = 0.0
        for at in range(start, blanks):
            _move(s, at, RIGHT, 1.0)
            stats[KNOWN, SIZE] += s.rows[row_at(s.arena, at)].size
        stats[KNOWN, WEIGHT] = stats[RIGHT, WEIGHT]
        whole = size = 0.0
        for slot in range(AMOUNTS, width):
            whole += _term(s, RIGHT, slot)
        for at in range(start + 1, blanks):
            _move(s, at - 1, RIGHT, -1.0)
            _move(s, at - 1, LEFT, 1.0)
            size += s.rows[row_at(s.arena, at - 1)].size
            low, high = rank_at(s.arena, at - 1), rank_at(s.arena, at)
            if low != high and allowed(s, KNOWN, size, low, high, 0.0):
                rest = 0.0
                for slot in range(AMOUNTS, width):
                    rest = rest + _term(s, LEFT, slot) + _term(s, RIGHT, slot)
                if whole - rest > best:
                    best, found.at, found.column, found.low, found.high = whole - rest, segment, column, low, high
