"""Splits on a column's levels: the best subset, or a branch for each. Each level's rows are summed into a *bucket*."""

from typing import Any

from hornbeam.kernels.jit import inline, inner
from hornbeam.kernels.records import Array
from hornbeam.kernels.sorting import argsort
from hornbeam.learn.search.entries import rank_at, row_at, run_end
from hornbeam.learn.search.gains import information, part_gain
from hornbeam.learn.search.limits import allowed, beats, checked_gain, is_barren
from hornbeam.learn.search.medians import begin_split, move_entries
from hornbeam.learn.search.optional import left_out
from hornbeam.learn.search.state import (
    AMOUNTS,
    BLANK,
    BUCKETS,
    LEFT,
    MANY_CLASSES,
    SIZE,
    SQUARES,
    TOTAL,
    TWO_CLASSES,
    WEIGHT,
    Search,
)
from hornbeam.learn.search.sums import add_entries, clear, combine

MAX_ORDERINGS = 8  # with many levels and outputs, order the levels by the mean of each of so many outputs
FREE_LEVELS = 3  # they offer no more luck than the cuts of a number do


@inline
def _typical_weight(s: Search, start: int, stop: int, part: int) -> float:
    """The mean weight of a part's rows, each counted by its weight; or the plain mean, where entries stand for many."""
    if stop - start != s.stats[part, SIZE]:
        return s.stats[part, WEIGHT] / s.stats[part, SIZE]
    squares = 0.0
    for i in range(start, stop):
        squares += s.rows[row_at(s.arena, i)].weight ** 2
    return squares / s.stats[part, WEIGHT]


@inner
def fill_buckets(s: Search, start: int, stop: int) -> int:
    """Sum the entries of each value into a bucket, and count the buckets."""
    count, s.edges[0] = 0, start
    while start < stop:
        end = s.edges[count + 1] = run_end(s.arena, start, stop)
        clear(s, BUCKETS + count)
        add_entries(s, BUCKETS + count, start, end)
        s.ranks[count] = rank_at(s.arena, start)
        if s.rules[0].level_penalty:
            s.typical_weights[count] = _typical_weight(s, start, end, BUCKETS + count)
        count += 1
        start = end
    return count


@inner
def _trust(s: Search, count: int, whole: int) -> float:
    """The share of the variance between the buckets that luck does not explain, judged by the variance within them."""
    stats, now, penalty = s.stats, s.now[0], s.rules[0].level_penalty
    if penalty == 0 or count <= FREE_LEVELS:
        return 1.0
    of_classes, weight = now.form in (TWO_CLASSES, MANY_CLASSES), stats[whole, WEIGHT]
    total, between, freedom = weight if of_classes else stats[TOTAL, SQUARES], 0.0, 0.0
    for slot in range(AMOUNTS, now.width):
        mean = stats[whole, slot] / weight
        total -= weight * mean * mean
        for bucket in range(BUCKETS, BUCKETS + count):
            between += (stats[bucket, slot] - mean * stats[bucket, WEIGHT]) ** 2 / stats[bucket, WEIGHT]
    for bucket in range(count):
        freedom += s.typical_weights[bucket]
    one_row = 1 / stats[whole, SIZE]  # of the whole, for when every level has a single row
    within = (max(total - between, 0.0) + total * one_row) / (max(weight - freedom, 0.0) + weight * one_row)
    return 1 - penalty * freedom * (count - FREE_LEVELS) / count * within / between if between > 0 else 0.0


@inner
def choose_sides(s: Search, count: int, column: int) -> None:
    """Keep the buckets' sides as the best split so far."""
    for bucket in range(count):
        s.chosen[bucket, 0], s.chosen[bucket, 1] = s.ranks[bucket], s.sides[bucket]
    s.now[0].n_chosen, s.now[0].chosen_column = count, column


@inner
def _empty_left(s: Search, count: int) -> float:
    """Put every bucket on the right. Where medians are needed, returns their absolute error."""
    clear(s, LEFT)
    return begin_split(s, s.medians, s.edges[0], s.edges[count]) if s.now[0].by_medians else 0.0


@inner
def _improves(s: Search, bucket: int, sign: float, whole: int, error: float, found: Any) -> bool:
    """Move a bucket to the left, or back, and keep the gain if it is the best so far. `error` is from `_empty_left`."""
    combine(s, LEFT, LEFT, sign, BUCKETS + bucket)
    gain = 0.0
    if s.now[0].by_medians:
        gain = max(error - move_entries(s, s.medians, s.edges[bucket], s.edges[bucket + 1], sign), 0.0)
    if not allowed(s, whole, s.stats[LEFT, SIZE], 0, 0, 0.0):
        return False
    gain = gain if s.now[0].by_medians else checked_gain(s, whole, 0)
    if not beats(s, gain, found.gain):
        return False
    found.gain, found.left_weight = gain, s.stats[LEFT, WEIGHT]
    return True


@inline
def _every_subset(s: Search, count: int, whole: int, found: Any) -> bool:
    """In Gray code order, so that each step moves one level. The last level stays put."""
    error, best = _empty_left(s, count), 0
    for step in range(1, 1 << (count - 1)):
        subset, moved = step ^ step >> 1, 0
        while not step >> moved & 1:
            moved += 1
        if _improves(s, moved, 1.0 if subset >> moved & 1 else -1.0, whole, error, found):
            best = subset
    for bucket in range(count):
        s.sides[bucket] = (best >> bucket ^ best) & 1
    return best > 0


@inline
def _ordered_subset(s: Search, count: int, whole: int, slot: int, found: Any) -> bool:
    """The best of the subsets that cut the levels in two along one slot's mean."""
    order = s.order
    for bucket in range(count):
        order[bucket] = bucket
        s.keys[bucket] = s.stats[BUCKETS + bucket, slot] / s.stats[BUCKETS + bucket, WEIGHT]
    argsort(s.keys, order, s.spare, count)
    error, best = _empty_left(s, count), 0
    for place in range(1, count):
        if _improves(s, order[place - 1], 1.0, whole, error, found):
            best = place
    if best:
        for place in range(count):
            s.sides[order[place]] = place >= best
        first = s.sides[0]
        for bucket in range(count):
            s.sides[bucket] ^= first
    return best > 0


@inline
def _is_among_heaviest(s: Search, whole: int, slot: int) -> bool:
    stats, heavier = s.stats, 0
    if s.now[0].form != MANY_CLASSES:
        return slot - AMOUNTS < MAX_ORDERINGS
    for other in range(AMOUNTS, s.now[0].width):
        heavier += stats[whole, other] > stats[whole, slot] - (other < slot) * s.now[0].tie
    return heavier < MAX_ORDERINGS


@inner
def best_subset(s: Search, count: int, whole: int, found: Any) -> bool:
    """Look for a subset of the buckets that gains more than `found.gain`. The first level takes the first branch.

    With one mean or two classes, the best subset is a cut of the levels in the order of their means.
    """
    now, rules = s.now[0], s.rules[0]
    improved, floor, trust = False, found.gain, _trust(s, count, whole)
    if trust <= 0:
        return False
    found.gain = floor / trust
    if (rules.n_classes > 2 or now.form > TWO_CLASSES or now.by_medians) and count <= rules.exhaustive_levels:
        improved = _every_subset(s, count, whole, found)
    else:
        for slot in range(AMOUNTS, now.width if now.form > TWO_CLASSES else AMOUNTS + 1):
            if _is_among_heaviest(s, whole, slot):
                improved |= _ordered_subset(s, count, whole, slot, found)
    found.gain = found.gain * trust if improved else floor
    if improved:
        choose_sides(s, count, found.column)
    return improved


@inner
def branch_per_level(s: Search, classic: Array | None, count: int, whole: int, found: Any) -> bool:
    """Score the split with a branch for each bucket. Blanks, if they are a bucket, join the level that suits best."""
    if classic is None:
        return left_out(s)
    stats, now = s.stats, s.now[0]
    n_branches = count - (count > 2 and s.ranks[count - 1] == BLANK)
    if n_branches < count:
        host, best = 0, -now.impurity - 1
        for bucket in range(n_branches):
            combine(s, LEFT, BUCKETS + bucket, 1.0, BUCKETS + n_branches)
            change = part_gain(s, LEFT, whole) - part_gain(s, BUCKETS + bucket, whole)
            if change > best + now.tie:
                host, best = bucket, change
        combine(s, BUCKETS + host, BUCKETS + host, 1.0, BUCKETS + n_branches)
        s.sides[n_branches] = host
    gain, bits, large = 0.0, 0.0, 0
    for bucket in range(n_branches):
        if is_barren(s, BUCKETS + bucket):
            return False
        s.sides[bucket] = bucket
        gain += part_gain(s, BUCKETS + bucket, whole)
        bits += information(stats[BUCKETS + bucket, WEIGHT], stats[TOTAL, WEIGHT])
        large += stats[BUCKETS + bucket, SIZE] >= now.min_leaf and stats[BUCKETS + bucket, WEIGHT] >= now.min_weight
    trust = _trust(s, n_branches, whole)
    gain = max(gain * trust, 0.0)
    if trust <= 0 or large < (2 if s.rules[0].two_large_branches else max(n_branches, 2)):
        return False
    if not beats(s, gain, found.gain):
        return False
    found.gain, found.information = gain, bits
    choose_sides(s, count, found.column)
    return True
