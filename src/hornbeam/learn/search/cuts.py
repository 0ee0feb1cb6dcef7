"""The best cut along a column's order."""

from typing import Any

from numpy import uint64

from hornbeam.kernels.jit import inline, inner
from hornbeam.kernels.records import Array
from hornbeam.learn.search.gains import cut_gain, screen, slot_scale
from hornbeam.learn.search.optional import left_out
from hornbeam.learn.search.state import (
    AMOUNTS,
    LEFT,
    LOW,
    MISCLASSIFICATION,
    PULL,
    SCALE,
    SIZE,
    WEIGHT,
    Search,
)

_ROUNDING = 1 + 1e-9  # keeps the running sums from ruling out a cut by their own error


@inline
def allowed(s: Search, whole: int, left_size: float, low: int, high: int, gap: float) -> bool:
    """Whether the limits allow a split with this size, and LEFT's weight, on its left."""
    now, stats = s.now[0], s.stats
    if min(left_size, stats[whole, SIZE] - left_size) < now.min_leaf:
        return False
    if min(stats[LEFT, WEIGHT], stats[whole, WEIGHT] - stats[LEFT, WEIGHT]) < now.min_weight:
        return False
    return gap == 0 or high >= len(s.values) or not s.values[low] + gap >= s.values[high]


@inner
def _consider(s: Search, whole: int, weight: float, size: float, amount: float, at: int, found: Any) -> bool:
    """Score the cut before the entry at `at`, and keep it if it is the best so far."""
    stats, now = s.stats, s.now[0]
    low, high = s.arena[at - 1] >> 32, s.arena[at] >> 32
    stats[LEFT, WEIGHT] = weight
    if not allowed(s, whole, size, low, high, s.columns[found.column].gap):
        return False
    if now.width <= AMOUNTS + 2:
        stats[LEFT, AMOUNTS] = weight - amount
        stats[LEFT, now.width - 1] = amount
    gain = cut_gain(s, LEFT, whole)
    now.tied = abs(gain - found.gain) <= now.tie or (now.tied and gain < found.gain)
    if gain <= found.gain + now.tie and found.gain >= 0:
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
            entry = arena[uint64(at)]
            row = rows[uint64(entry & LOW)]
            at += 1
            weight += row.weight
            size += row.size
            if many:
                slot = uint64(AMOUNTS) + row.slot
                before = stats[LEFT, slot]
                stats[LEFT, slot] = before + row.weight
                squares += stats[SCALE, slot] * row.weight * (2 * before + row.weight)
                amount += stats[PULL, slot] * row.weight
                spread = squares * _ROUNDING + weight * (slope * weight - amount)
            else:
                amount += row.amount
                spread = (amount - slope * weight - offset) ** 2
            hopeful = spread > curve * weight * (total - weight) + flat and arena[uint64(at)] > entry | LOW
        if not hopeful:
            return improved
        improved |= _consider(s, whole, weight, size, amount, at, found)


@inner
def best_cut(s: Search, start: int, stop: int, whole: int, found: Any) -> bool:
    """Scan sorted entries, whose sum is `whole`, for a cut that gains more than `found.gain`."""
    stats, now = s.stats, s.now[0]
    total = stats[whole, WEIGHT]
    if now.width > AMOUNTS + 2:
        slope = 0.0
        for slot in range(AMOUNTS, now.width):
            share = stats[whole, slot] / total
            stats[LEFT, slot] = 0.0
            stats[SCALE, slot] = slot_scale(now.criterion, share)
            stats[PULL, slot] = 2 * share * stats[SCALE, slot]
            slope += share * share * stats[SCALE, slot]
        return _scan(s, start, stop, whole, found, (1.0, slope, 0.0), True)
    scale, slope, offset = 1.0, stats[whole, now.width - 1] / total, 0.0
    if now.criterion == MISCLASSIFICATION:
        slope, offset = 0.5, (slope - 0.5) * total / 2
    elif now.width == AMOUNTS + 2:
        scale = slot_scale(now.criterion, slope) + slot_scale(now.criterion, 1 - slope)
    return _scan(s, start, stop, whole, found, (scale, slope, offset), False)


@inner
def count_cuts(s: Search, classic: Array | None, start: int, stop: int, whole: int, gap: float) -> int:
    if classic is None:
        return left_out(s)
    arena, rows = s.arena, s.rows
    count, size, weight = 0, 0.0, 0.0
    for at in range(start + 1, stop):
        row = rows[uint64(arena[uint64(at - 1)] & LOW)]
        size, weight = size + row.size, weight + row.weight
        low, high = arena[uint64(at - 1)] >> 32, arena[uint64(at)] >> 32
        if low != high:
            s.stats[LEFT, WEIGHT] = weight
            count += allowed(s, whole, size, low, high, gap)
    return count
