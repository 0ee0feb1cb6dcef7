"""A node's best split: each column's best candidate, and then the choice among the columns."""

import math
from typing import Any

from numpy import uint64

from hornbeam.kernels.jit import inline, inner
from hornbeam.kernels.records import PASS, Array
from hornbeam.learn.search.cuts import allowed, best_cut, count_cuts
from hornbeam.learn.search.gains import clear, combine, information, part_gain
from hornbeam.learn.search.levels import best_subset, branch_per_level, choose_sides, fill_buckets
from hornbeam.learn.search.optional import left_out
from hornbeam.learn.search.rpart_ties import replay
from hornbeam.learn.search.segments import add_entries, entries_of, run_end, splice
from hornbeam.learn.search.state import (
    BLANK,
    BLANKS,
    ENTROPY,
    FIRST,
    IMPUTE,
    KNOWN,
    LEARN,
    LEFT,
    LOW,
    NO_GAIN,
    OWN_BRANCH,
    SIZE,
    TOTAL,
    WEIGHT,
    Search,
)


@inline
def mixed(seed: Any, salt: int) -> Any:
    """A well-stirred 64-bit number. Draws follow from a node's path, so no order of work can change them."""
    state = (seed + uint64(salt) + uint64(1)) * uint64(0x9E3779B97F4A7C15)
    state = (state ^ state >> uint64(31)) * uint64(0xBF58476D1CE4E5B9)
    return state ^ state >> uint64(29)


@inner
def typical_rank(s: Search, classic: Array | None, start: int, stop: int, by_level: bool) -> int:
    """The rank of the entries' commonest level, or of their median."""
    if classic is None:
        return left_out(s)
    clear(s, LEFT)
    add_entries(s, LEFT, start, stop)
    half = s.stats[LEFT, WEIGHT] / 2
    best, most, passed = 0, 0.0, 0.0
    while start < stop and (by_level or passed < half):
        end = run_end(s.arena, start, stop)
        clear(s, LEFT)
        add_entries(s, LEFT, start, end)
        passed += s.stats[LEFT, WEIGHT]
        if s.stats[LEFT, WEIGHT] > most or not by_level:
            best, most = s.arena[start] >> 32, s.stats[LEFT, WEIGHT]
        start = end
    return best


@inner
def _search_levels(s: Search, start: int, stop: int, whole: int, found: Any) -> bool:
    count = fill_buckets(s, start, stop)
    if s.rules[0].multiway:
        found.candidates = 1.0
        return branch_per_level(s, s.classic, count, whole, found)
    found.candidates = 2.0 ** (min(count, 1000) - 1) - 1
    return count > 1 and best_subset(s, count, whole, found)


@inner
def _search_order(s: Search, start: int, blanks: int, stop: int, whole: int, found: Any) -> bool:
    rules, now = s.rules[0], s.now[0]
    if rules.quinlan:
        tenth = 0.1 * s.stats[whole, WEIGHT] / max(rules.n_classes, 1)
        now.min_leaf = max(rules.min_leaf, min(tenth, 25.0) - rules.tolerance)
    improved = best_cut(s, start, stop, whole, found)
    if blanks < stop:
        found.blank = 1
        scratch = len(s.rows)
        if best_cut(s, scratch, splice(s, start, blanks, blanks, stop, FIRST, scratch), whole, found):
            improved, found.blank = True, 0
    if rules.count_candidates:
        found.candidates = count_cuts(s, s.classic, start, stop, whole, s.columns[found.column].gap) * (
            1 + (blanks < stop)
        )
    if rules.quinlan:
        now.min_leaf = rules.min_leaf
        if improved and now.criterion == ENTROPY:
            found.gain -= math.log2(max(found.candidates, 1.0))  # a cut with blanks on its left may be uncounted
            improved = found.gain > now.tie
    return improved


@inner
def _search_entries(s: Search, start: int, blanks: int, stop: int, whole: int, found: Any) -> bool:
    rules, stats = s.rules[0], s.stats
    by_level = s.columns[found.column].n_levels > 0
    improved = (
        _search_levels(s, start, stop, whole, found)
        if by_level
        else _search_order(s, start, blanks, stop, whole, found)
    )
    if rules.by_ratio and improved and not (by_level and rules.multiway):
        total, left = stats[TOTAL, WEIGHT], found.left_weight
        found.information = information(left, total) + information(stats[whole, WEIGHT] - left, total)
    return improved


@inner
def _search_with_own_branch(s: Search, start: int, blanks: int, found: Any) -> bool:
    """Blanks go apart, and the known values may be split besides."""
    now, stats, floor = s.now[0], s.stats, found.gain
    combine(s, LEFT, TOTAL, -1.0, BLANKS)
    if not allowed(s, TOTAL, stats[KNOWN, SIZE], 0, 0, 0.0):
        return False
    apart = max(part_gain(s, KNOWN, TOTAL) + part_gain(s, BLANKS, TOTAL), 0.0)
    found.gain = floor - apart - now.tie if floor > apart + now.tie else NO_GAIN
    split_too = _search_entries(s, start, blanks, blanks, KNOWN, found)
    found.gain, found.blank = found.gain + apart if split_too else apart, BLANK
    if found.gain <= floor + now.tie and floor >= 0:
        return False
    if not split_too:
        found.high, found.information = BLANK, information(stats[KNOWN, WEIGHT], stats[TOTAL, WEIGHT])
        count = fill_buckets(s, start, blanks) if s.columns[found.column].n_levels else 0
        for bucket in range(count):
            s.sides[bucket] = 0
        choose_sides(s, count, found.column)
    return True


@inner
def _search_around_blanks(s: Search, classic: Array | None, start: int, blanks: int, stop: int, found: Any) -> bool:
    """For the rules other than the learned branch."""
    if classic is None:
        return left_out(s)
    missing = s.now[0].missing
    if missing == IMPUTE:
        scratch, typical = len(s.rows), typical_rank(s, s.classic, start, blanks, s.columns[found.column].n_levels > 0)
        stop = splice(s, start, blanks, blanks, stop, typical, scratch)
        return _search_entries(s, scratch, stop, stop, TOTAL, found)
    clear(s, BLANKS)
    add_entries(s, BLANKS, blanks, stop)
    combine(s, KNOWN, TOTAL, -1.0, BLANKS)
    if missing == OWN_BRANCH:
        improved = _search_with_own_branch(s, start, blanks, found)
    else:
        improved = _search_entries(s, start, blanks, blanks, KNOWN, found)
    found.information += information(s.stats[BLANKS, WEIGHT], s.stats[TOTAL, WEIGHT])
    return improved


@inner
def search_column(s: Search, at: int, floor: float, found: Any) -> bool:
    """Look for a split of one segment that gains more than `floor`."""
    found.at, found.column, found.gain, found.blank, found.candidates = at, s.arena[at] >> 32, floor, PASS, 0.0
    start, blanks, stop = entries_of(s, at)
    if start == blanks:
        return False
    if blanks < stop and s.now[0].missing != LEARN:
        return _search_around_blanks(s, s.classic, start, blanks, stop, found)
    return _search_entries(s, start, blanks, stop, TOTAL, found)


@inner
def _best_ratio(s: Search, classic: Array | None, count: int) -> int:
    """Among the columns with at least the average gain, the one with the highest gain ratio."""
    if classic is None:
        return left_out(s)
    now, rules, found = s.now[0], s.rules[0], s.found
    total, voters = 0.0, 0
    for i in range(count):
        if not s.columns[found[i].column].crowded:
            total += found[i].gain
            voters += 1
    if voters == 0:
        return -1
    least = total / voters - (1e-3 * s.stats[TOTAL, WEIGHT] if rules.quinlan else now.tie)
    best, highest = -1, NO_GAIN
    for i in range(count):
        ratio = found[i].gain / found[i].information
        if found[i].gain >= least and ratio > highest + max(rules.tolerance, 1e-11):
            best, highest = i, ratio
    return best


@inner
def best_split(s: Search, first: int, stop: int, seed: Any, floor: float) -> int:
    """Search a block's segments for a gain above `floor`, and return the winner's index in `s.found`, or -1."""
    arena, rules, now, found = s.arena, s.rules[0], s.now[0], s.found
    remaining = wanted = rules.max_features
    if wanted < len(s.columns):
        remaining, at = 0, first
        while at < stop:
            at += 1 + (arena[at] & LOW)
            remaining += 1
    count, tried, at = 0, 0, first
    while at < stop and (floor < now.impurity - now.tie or rules.count_candidates or rules.replays_ties):
        seed = mixed(seed, 0)
        if wanted >= remaining or int(seed >> uint64(33)) % remaining < wanted:
            tried += 1
            if search_column(s, at, floor, found[count]):
                floor = NO_GAIN if rules.by_ratio else found[count].gain
                count += 1
                wanted -= 1
            else:
                wanted -= count > 0  # a column that offers nothing is drawn again
        remaining -= 1
        at += 1 + (arena[at] & LOW)
    best = _best_ratio(s, s.classic, count) if rules.by_ratio else count - 1
    if best >= 0:
        column = found[best].column
        if s.columns[column].n_levels and now.chosen_column != column:
            search_column(s, found[best].at, NO_GAIN, found[best])
        if rules.replays_ties and now.tied and not s.columns[column].n_levels:
            replay(s, s.classic, first, stop, found[best])
        found[best].candidates *= tried
    return best
