"""Breaking a tie as rpart does: by the rounding errors of its own arithmetic.

Cuts that gain exactly the same are common in small nodes. rpart compares them strictly, after weighting each class by
a factor that is 1 but for its last bit, so the same running sums in the same order nearly always pick the same winner.
"""

import math
from typing import Any

from hornbeam.kernels.jit import inline, inner
from hornbeam.kernels.records import Array
from hornbeam.learn.search.cuts import allowed
from hornbeam.learn.search.optional import left_out
from hornbeam.learn.search.segments import entries_of
from hornbeam.learn.search.state import AMOUNTS, GINI, KNOWN, LEFT, LOW, RIGHT, SCALE, SIZE, WEIGHT, Search


@inline
def _term(s: Search, part: int, slot: int) -> float:
    weight = s.stats[part, WEIGHT]
    share = s.stats[part, slot] / weight
    if s.now[0].criterion == GINI:
        return weight * (share * (1 - share))
    return weight * (-share * math.log(share)) if share > 0 else 0.0


@inline
def _move(s: Search, at: int, part: int, sign: float) -> None:
    row = s.rows[s.arena[at] & LOW]
    slot = AMOUNTS + int(row.slot)
    s.stats[part, slot] += sign * s.stats[SCALE, slot] * row.weight
    s.stats[part, WEIGHT] += sign * s.stats[SCALE, slot] * row.weight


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
            stats[SCALE, AMOUNTS + s.slots[label]] = classic[label]
    while first < stop:
        segment, column = first, s.arena[first] >> 32
        first += 1 + (s.arena[first] & LOW)
        start, blanks, _ = entries_of(s, segment)
        if s.columns[column].n_levels:
            continue
        for slot in range(width):
            stats[LEFT, slot] = stats[RIGHT, slot] = stats[KNOWN, slot] = 0.0
        for at in range(start, blanks):
            _move(s, at, RIGHT, 1.0)
            stats[KNOWN, SIZE] += s.rows[s.arena[at] & LOW].size
        stats[KNOWN, WEIGHT] = stats[RIGHT, WEIGHT]
        whole = size = 0.0
        for slot in range(AMOUNTS, width):
            whole += _term(s, RIGHT, slot)
        for at in range(start + 1, blanks):
            _move(s, at - 1, RIGHT, -1.0)
            _move(s, at - 1, LEFT, 1.0)
            size += s.rows[s.arena[at - 1] & LOW].size
            low, high = s.arena[at - 1] >> 32, s.arena[at] >> 32
            if low != high and allowed(s, KNOWN, size, low, high, 0.0):
                rest = 0.0
                for slot in range(AMOUNTS, width):
                    rest = rest + _term(s, LEFT, slot) + _term(s, RIGHT, slot)
                if whole - rest > best:
                    best, found.at, found.column, found.low, found.high = whole - rest, segment, column, low, high
