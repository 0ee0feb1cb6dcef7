"""The best cut along a column's order, under an additive loss."""

from typing import Any

from numpy import uint64

from hornbeam.kernels.jit import inline, inner
from hornbeam.kernels.records import Array
from hornbeam.learn.search.entries import rank_at, row_at
from hornbeam.learn.search.gains import curvature, screen
from hornbeam.learn.search.limits import allowed, beats, checked_gain, direction_of
from hornbeam.learn.search.optional import left_out
from hornbeam.learn.search.state import (
    AMOUNTS,
    CURVATURES,
    LEFT,
    MANY_CLASSES,
    MISCLASSIFICATION,
    SEVERAL_NUMBERS,
    SLOPES,
    TWO_CLASSES,
    WEIGHT,
    Search,
)

_ROUNDING = 1 + 1e-9  # keeps the running sums from ruling out a cut by their own error


@inner
def _consider(s: Search, whole: int, weight: float, size: float, amount: float, at: int, found: Any) -> bool:
    """Score the cut before the entry at `at`, and keep it if it is the best so far."""
    stats, now = s.stats, s.now[0]
    low, high = rank_at(s.arena, at - 1), rank_at(s.arena, at)
    stats[LEFT, WEIGHT] = weight
    if not allowed(s, whole, size, low, high, s.columns[found.column].gap):
        return False
    if now.form <= TWO_CLASSES:
        stats[LEFT, AMOUNTS] = weight - amount
        stats[LEFT, now.width - 1] = amount
    gain = checked_gain(s, whole, direction_of(s, found.column, low, high))
    now.tied = abs(gain - found.gain) <= now.tie or (now.tied and gain < found.gain)
    if not beats(s, gain, found.gain):
        return False
    found.gain, found.low, found.high, found.left_weight, found.left_amount = gain, low, high, weight, amount
    return True


@inline
def _scan(s: Search, at: int, stop: int, whole: int, found: Any, line: Any, many: bool) -> bool:
    """Each step updates the spread, which bounds the gain, in constant time. Few cuts pass that screen to be scored."""
    arena, rows, stats, now = s.arena, s.rows, s.stats, s.now[0]
    scale, slope, offset = line
    total, margin = stats[whole, WEIGHT], -now.tie if s.rules[0].replays_ties else now.tie / 2
    improved = False
    weight = size = amount = squares = 0.0
    while True:
        curve, flat = screen(s, whole, found.gain + margin if found.gain >= 0 else found.gain, scale)
        hopeful = False
        while at < stop - 1 and not hopeful:  # with no call inside, the sums stay in registers
            row, rank = rows[row_at(arena, at)], rank_at(arena, at)
            at += 1
            weight += row.weight
            size += row.size
            if many:
                slot = uint64(AMOUNTS) + row.slot
                before = stats[LEFT, slot]
                stats[LEFT, slot] = before + row.weight
                squares += stats[CURVATURES, slot] * row.weight * (2 * before + row.weight)
                amount += stats[SLOPES, slot] * row.weight
                spread = squares * _ROUNDING + weight * (slope * weight - amount)
            else:
                amount += row.amount
                spread = (amount - slope * weight - offset) ** 2
            hopeful = spread > curve * weight * (total - weight) + flat and rank_at(arena, at) > rank
        if not hopeful:
            return improved
        improved |= _consider(s, whole, weight, size, amount, at, found)


@inner
def _scan_several(s: Search, amounts: Array | None, start: int, stop: int, whole: int, found: Any) -> bool:
    """As `_scan`, with a step for each target."""
    if amounts is None:
        return left_out(s)
    arena, rows, total = s.arena, s.rows, s.stats[whole, WEIGHT]
    left, means = s.stats[LEFT, AMOUNTS:], s.stats[SLOPES, AMOUNTS:]
    for target in range(amounts.shape[1]):
        left[target], means[target] = 0.0, s.stats[whole, AMOUNTS + target] / total
    improved, weight, size = False, 0.0, 0.0
    for at in range(start + 1, stop):
        row, spread = row_at(arena, at - 1), 0.0
        weight += rows[row].weight
        size += rows[row].size
        for target in range(amounts.shape[1]):
            left[target] += amounts[row, target]
            spread += (left[target] - means[target] * weight) ** 2
        if spread * total >= found.gain * weight * (total - weight) and rank_at(arena, at) > rank_at(arena, at - 1):
            improved |= _consider(s, whole, weight, size, 0.0, at, found)
    return improved


@inner
def best_cut(s: Search, start: int, stop: int, whole: int, found: Any) -> bool:
    """Scan sorted entries, whose sum is `whole`, for a cut that gains more than `found.gain`."""
    stats, now = s.stats, s.now[0]
    total = stats[whole, WEIGHT]
    if now.form == SEVERAL_NUMBERS:
        return _scan_several(s, s.amounts, start, stop, whole, found)
    if now.form == MANY_CLASSES:
        slope = 0.0
        for slot in range(AMOUNTS, now.width):
            share = stats[whole, slot] / total
            stats[LEFT, slot] = 0.0
            stats[CURVATURES, slot] = curvature(now.loss, share)
            stats[SLOPES, slot] = 2 * share * stats[CURVATURES, slot]
            slope += share * share * stats[CURVATURES, slot]
        return _scan(s, start, stop, whole, found, (1.0, slope, 0.0), True)
    slope, offset = stats[whole, now.width - 1] / total, 0.0
    scale = curvature(now.loss, slope + s.centres[0])
    if now.loss == MISCLASSIFICATION:
        slope, offset = 0.5, (slope - 0.5) * total / 2
    elif now.form == TWO_CLASSES:
        scale += curvature(now.loss, 1 - slope)
    return _scan(s, start, stop, whole, found, (scale, slope, offset), False)


@inner
def count_cuts(s: Search, classic: Array | None, start: int, stop: int, whole: int, gap: float) -> int:
    if classic is None:
        return left_out(s)
    arena, rows = s.arena, s.rows
    count, size, weight = 0, 0.0, 0.0
    for at in range(start + 1, stop):
        row = rows[row_at(arena, at - 1)]
        size, weight = size + row.size, weight + row.weight
        low, high = rank_at(arena, at - 1), rank_at(arena, at)
        if low != high:
            s.stats[LEFT, WEIGHT] = weight
            count += allowed(s, whole, size, low, high, gap)
    return count
