"""The most that a cut inside some bins could gain, from their sums alone.

Such a cut has the rows of LEFT on its left, and any of those of INSIDE. A gain is convex in the left side's weight and
amounts, so it is greatest at a corner of any shape that holds all the sums that the left side can have.
"""

import math

from hornbeam.kernels.jit import inline, inner
from hornbeam.learn.search.gains import curvature, divergence
from hornbeam.learn.search.state import AMOUNTS, KNOWN, LEFT, MISCLASSIFICATION, SQUARES, TOTAL, WEIGHT, Search

INSIDE = KNOWN  # the row of `stats` for the bins in hand


@inline
def _branch_gain(loss: int, surplus: float, weight: float, mean: float) -> float:
    return weight * divergence(loss, surplus / weight, mean) if weight > 0 else 0.0


@inline
def _cut_gain(loss: int, surplus: float, left: float, total: float, mean: float) -> float:
    """One slot's term, where the left side has this weight, and this much more than its share of the amount."""
    return _branch_gain(loss, surplus, left, mean) + _branch_gain(loss, -surplus, total - left, mean)


@inline
def _spread(surplus: float, left: float, total: float) -> float:
    return surplus * surplus * total / (left * (total - left)) if 0 < left < total else math.inf


@inline
def _classes_bound(s: Search) -> float:
    """Each class's term is greatest with none or all of that class on the left, and none or all of the rest."""
    stats, now = s.stats, s.now[0]
    total, before, within = stats[TOTAL, WEIGHT], stats[LEFT, WEIGHT], stats[INSIDE, WEIGHT]
    bound = most_left = most_right = most = 0.0
    for slot in range(AMOUNTS, now.width):
        whole, here, own = stats[TOTAL, slot], stats[LEFT, slot], stats[INSIDE, slot]
        if now.loss == MISCLASSIFICATION:
            most_left, most_right, most = max(most_left, here + own), max(most_right, whole - here), max(most, whole)
            continue
        share, best = whole / total, -math.inf
        for corner in range(4):
            weight = before + own * (corner & 1) + (within - own) * (corner >> 1)
            best = max(best, _cut_gain(now.loss, here + own * (corner & 1) - share * weight, weight, total, share))
        bound += best
    return bound + most_left + most_right - most


@inline
def _inner_error(s: Search) -> float:
    """The squared error of the rows inside about their own mean. For two classes, that of the second."""
    stats, width = s.stats, s.now[0].width
    error = squares = stats[INSIDE, width - 1] if s.rules[0].n_classes else stats[INSIDE, SQUARES]
    for slot in range(width - 1 if s.rules[0].n_classes else AMOUNTS, width):
        error -= stats[INSIDE, slot] ** 2 / stats[INSIDE, WEIGHT]
    return max(error, 0.0) + 1e-12 * squares


@inline
def _surpluses(s: Search, slot: int) -> tuple[float, float]:
    """That of the left side, with none of the rows inside and with all of them."""
    stats, mean = s.stats, s.stats[TOTAL, slot] / s.stats[TOTAL, WEIGHT]
    start = stats[LEFT, slot] - mean * stats[LEFT, WEIGHT]
    return start, start + stats[INSIDE, slot] - mean * stats[INSIDE, WEIGHT]


@inline
def _numbers_bound(s: Search) -> float:
    """A running sum strays from the straight line by at most half the root of the weight times the squared error."""
    stats, now, rules = s.stats, s.now[0], s.rules[0]
    total, before, within = stats[TOTAL, WEIGHT], stats[LEFT, WEIGHT], stats[INSIDE, WEIGHT]
    start = end = starts = ends = steps = 0.0
    for slot in range(AMOUNTS, now.width):
        start, end = _surpluses(s, slot)
        starts, ends, steps = starts + start * start, ends + end * end, steps + (end - start) ** 2
    error, mean, after = _inner_error(s), stats[TOTAL, AMOUNTS] / total + s.centres[0], total - before - within
    stray = math.sqrt(within * error) / 2
    if rules.needs_positive:  # nor by more than the whole amount inside
        stray = min(stray, abs(stats[INSIDE, AMOUNTS] + s.centres[0] * within) + 1e-9 * mean * within)
    tight = max(
        _spread(math.sqrt(starts) + stray, before, total), _spread(math.sqrt(ends) + stray, before + within, total)
    )
    sides = (starts / before if before > 0 else 0.0) + (ends / after if after > 0 else 0.0)
    bound = curvature(now.loss, mean) * min(tight, sides + error + steps / within)  # the latter: a leaf for each row
    if rules.reference != rules.reference:  # NaN: the loss is squared error, whose curvature is exact
        return bound
    exact = 0.0
    for corner in range(4):  # the curvature is generous, so the loss itself may give less
        surplus, left = (
            (end if corner >> 1 else start) + (stray if corner & 1 else -stray),
            before + within * (corner >> 1),
        )
        if not 0 < left < total or (rules.needs_positive and not -mean * left <= surplus <= mean * (total - left)):
            return bound
        exact = max(exact, _cut_gain(now.loss, surplus, left, total, mean))
    return min(bound, exact)


@inner
def gain_bound(s: Search, direction: int) -> float:
    """Minus infinity where every such cut would go against a column's monotonic `direction`."""
    if direction:
        start, end = _surpluses(s, s.now[0].width - 1)
        stray = math.sqrt(s.stats[INSIDE, WEIGHT] * _inner_error(s)) / 2
        rounding = 1e-9 * (abs(s.stats[LEFT, s.now[0].width - 1]) + abs(s.centres[0]) * s.stats[TOTAL, WEIGHT])
        if min(direction * start, direction * end) > stray + rounding:
            return -math.inf
    return _classes_bound(s) if s.rules[0].n_classes else _numbers_bound(s)
