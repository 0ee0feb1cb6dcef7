"""A node's best split: each column's best candidate, and then the choice among the columns."""

import math
from typing import Any

from numpy import uint64

from hornbeam.kernels.jit import inline, inner
from hornbeam.kernels.records import PASS, Array
from hornbeam.learn.search.cuts import best_cut, count_cuts
from hornbeam.learn.search.entries import column_at, rank_at, run_end, segment_end, splice
from hornbeam.learn.search.gains import information
from hornbeam.learn.search.levels import best_subset, branch_per_level, choose_sides, fill_buckets
from hornbeam.learn.search.limits import allowed, beats, checked_gain
from hornbeam.learn.search.medians import best_median_cut
from hornbeam.learn.search.optional import left_out
from hornbeam.learn.search.rpart_ties import replay
from hornbeam.learn.search.segments import entries_of
from hornbeam.learn.search.state import (
    BLANK,
    BLANKS,
    ENTROPY,
    FIRST,
    IMPUTE,
    KNOWN,
    LEARN,
    LEFT,
    NO_GAIN,
    OWN,
    OWN_BRANCH,
    SIZE,
    TOTAL,
    WEIGHT,
    Search,
)
from hornbeam.learn.search.sums import add_entries, clear, combine


@inline
def mixed(seed: Any, salt: int) -> Any:
    """A well-stirred 64-bit number. Draws follow from a node's path, so no order of work can change them."""
    state = (seed + uint64(salt) + uint64(1)) * uint64(0x9E3779B97F4A7C15)
    state = (state ^ state >> uint64(31)) * uint64(0xBF58476D1CE4E5B9)
    return state ^ state >> uint64(29)


@inline
def is_drawn(seed: Any, wanted: int, remaining: int) -> bool:
    """Whether the next of the remaining columns is one of those that `max_features` still wants."""
    return wanted >= remaining or int(seed >> uint64(33)) % remaining < wanted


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
            best, most = rank_at(s.arena, start), s.stats[LEFT, WEIGHT]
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
def _cut(s: Search, start: int, stop: int, whole: int, found: Any) -> bool:
    if s.now[0].by_medians:
        return best_median_cut(s, s.medians, start, stop, whole, found)
    return best_cut(s, start, stop, whole, found)


@inner
def _search_order(s: Search, start: int, blanks: int, stop: int, whole: int, found: Any) -> bool:
    rules, now = s.rules[0], s.now[0]
    if rules.corrects_cuts:
        tenth = 0.1 * s.stats[whole, WEIGHT] / max(rules.n_classes, 1)
        now.min_leaf = max(rules.min_leaf, min(tenth, 25.0) - rules.tolerance)
    improved = _cut(s, start, stop, whole, found)
    if blanks < stop:
        found.blank = 1
        scratch = len(s.rows)
        if _cut(s, scratch, splice(s.arena, start, blanks, blanks, stop, FIRST, scratch), whole, found):
            improved, found.blank = True, 0
    if rules.counts_candidates:
        cuts = count_cuts(s, s.classic, start, stop, whole, s.columns[found.column].gap)
        found.candidates = cuts * (1 + (blanks < stop))
    if rules.corrects_cuts:
        now.min_leaf = rules.min_leaf
        if improved and now.loss == ENTROPY:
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
    apart = checked_gain(s, TOTAL, 0)
    if apart < 0:
        return False
    found.gain = floor - apart - now.tie if floor > apart + now.tie else NO_GAIN
    split_too = _search_entries(s, start, blanks, blanks, KNOWN, found)
    found.gain, found.blank = found.gain + apart if split_too else apart, OWN
    if not beats(s, found.gain, floor):
        return False
    if not split_too:
        found.high, found.information = BLANK, information(stats[KNOWN, WEIGHT], stats[TOTAL, WEIGHT])
        count = fill_buckets(s, start, blanks) if s.columns[found.column].n_levels else 0
        if count > 1 and s.rules[0].every_level and s.rules[0].needs_positive:
            return False  # each level would get a branch all the same, and one may have only zeros
        for bucket in range(count):
            s.sides[bucket] = 0
        choose_sides(s, count, found.column)
    return True


@inner
def _search_around_blanks(s: Search, classic: Array | None, start: int, blanks: int, stop: int, found: Any) -> bool:
    """For the rules other than the learned branch."""
    if classic is None:
        return left_out(s)
    missing = s.rules[0].missing
    if missing == IMPUTE:
        scratch, typical = len(s.rows), typical_rank(s, s.classic, start, blanks, s.columns[found.column].n_levels > 0)
        stop = splice(s.arena, start, blanks, blanks, stop, typical, scratch)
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
    found.at, found.column, found.gain, found.blank, found.candidates = at, column_at(s.arena, at), floor, PASS, 0.0
    start, blanks, stop = entries_of(s, at)
    if start == blanks:
        return False
    if blanks < stop and s.rules[0].missing != LEARN:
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
    least = total / voters - (rules.below_average * s.stats[TOTAL, WEIGHT] or now.tie)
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
            at = segment_end(arena, at)
            remaining += 1
    count, tried, at = 0, 0, first
    while at < stop and (floor < now.impurity - now.tie or rules.counts_candidates or rules.replays_ties):
        seed = mixed(seed, 0)
        if is_drawn(seed, wanted, remaining):
            tried += 1
            if search_column(s, at, floor, found[count]):
                floor = NO_GAIN if rules.by_ratio else found[count].gain
                count += 1
                wanted -= 1
            else:
                wanted -= count > 0  # a column that offers nothing is drawn again
        remaining -= 1
        at = segment_end(arena, at)
    best = _best_ratio(s, s.classic, count) if rules.by_ratio else count - 1
    if best >= 0:
        column = found[best].column
        if s.columns[column].n_levels and now.chosen_column != column:
            search_column(s, found[best].at, NO_GAIN, found[best])
        if rules.replays_ties and now.tied and not s.columns[column].n_levels:
            replay(s, s.classic, first, stop, found[best])
        found[best].candidates *= tried
    return best
