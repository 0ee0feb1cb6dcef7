"""Surrogate splits: the other columns' best imitations of a node's split.

With each row labelled by its branch, the best imitation is the cut that misclassifies least.
"""

from typing import Any

from hornbeam.kernels.jit import inner
from hornbeam.kernels.records import PASS, Array
from hornbeam.learn.growth.nodes import add_split
from hornbeam.learn.growth.state import MAX_SURROGATES, Growth
from hornbeam.learn.search.cuts import best_cut
from hornbeam.learn.search.entries import column_at, segment_end
from hornbeam.learn.search.levels import choose_sides, fill_buckets
from hornbeam.learn.search.optional import left_out
from hornbeam.learn.search.segments import entries_of
from hornbeam.learn.search.state import AMOUNTS, BLANKS, BUCKETS, KNOWN, SIZE, TIE, TOTAL, TWO_CLASSES, WEIGHT, Search
from hornbeam.learn.search.sums import add_entries, clear, combine, pose_two_classes, set_row

ZERO, ONE = AMOUNTS, AMOUNTS + 1  # the slots of the two branches


@inner
def _agreeing_levels(s: Search, start: int, stop: int, column: int) -> float:
    """Give each level the branch that most of its rows take, and return the weight that agrees."""
    stats = s.stats
    count, agreeing, dissenting = 0, 0.0, 0.0
    for bucket in range(BUCKETS, BUCKETS + fill_buckets(s, start, stop)):
        zero, one = stats[bucket, ZERO], stats[bucket, ONE]
        if stats[bucket, SIZE] > 0:
            s.ranks[count] = s.ranks[bucket - BUCKETS]
            s.sides[count] = one > zero if one != zero else stats[KNOWN, ONE] >= stats[KNOWN, ZERO]
            count += 1
            agreeing += max(zero, one)
            dissenting += stats[bucket, SIZE] * min(zero, one) / stats[bucket, WEIGHT]
    choose_sides(s, count, column)
    return agreeing if dissenting > 1.5 and stats[KNOWN, SIZE] - dissenting > 1.5 else 0.0


@inner
def _imitate(s: Search, at: int, found: Any) -> None:
    """Find a segment's best imitation."""
    start, blanks, stop = entries_of(s, at)
    clear(s, BLANKS)
    add_entries(s, BLANKS, blanks, stop)
    combine(s, KNOWN, TOTAL, -1.0, BLANKS)
    found.at, found.column, found.gain, found.blank = at, column_at(s.arena, at), 0.0, PASS
    found.agreeing, found.swapped = 0.0, False
    if s.stats[KNOWN, SIZE] < 2:
        return
    if s.columns[found.column].n_levels:
        found.agreeing = _agreeing_levels(s, start, blanks, found.column)
    elif best_cut(s, start, blanks, KNOWN, found):
        found.agreeing = found.gain + max(s.stats[KNOWN, ZERO], s.stats[KNOWN, ONE])
        found.swapped = 2 * found.left_amount > found.left_weight


@inner
def add_surrogates(s: Search, classic: Array | None, g: Growth, node: Any, frame: Any) -> None:
    """Append the best surrogates to a node's primary split, given each row's branch in `g.sides`."""
    if classic is None:
        left_out(s)
        return
    now, arena, stats = s.now[0], s.arena, s.stats
    pose_two_classes(s)
    now.min_leaf, now.min_weight = 2.0, -1.0
    for i in range(frame.start, frame.start + node.rows):
        side = g.sides[arena[i]]
        weight = g.weights[i + node.rows] * (side != PASS)
        if len(g.factors):  # priors and costs choose the primary split, but not its imitations
            weight /= g.factors[int(g.y[arena[i], 0])]
        set_row(s.rows[arena[i]], TWO_CLASSES, max(side, 0), weight, 1.0 * (side != PASS), weight)
    add_entries(s, TOTAL, frame.start, frame.start + node.rows)
    total, majority = stats[TOTAL, WEIGHT], max(stats[TOTAL, ZERO], stats[TOTAL, ONE])
    now.tie = TIE * total

    count, at = 0, frame.start + 2 * node.rows
    while at < frame.stop:
        column = column_at(arena, at)
        if column != g.splits[node.split].column and s.columns[column].direction == 0:  # it could break a constraint
            _imitate(s, at, s.found[count])
            count += 1
        at = segment_end(arena, at)
    for _ in range(MAX_SURROGATES):
        best, most = -1, majority
        for i in range(count):
            if s.found[i].agreeing > most + now.tie:
                best, most = i, s.found[i].agreeing
        if best < 0:
            break
        found = s.found[best]
        if s.columns[found.column].n_levels:
            _imitate(s, found.at, found)
        found.agreeing = 0.0
        add_split(s, g, node, found)
        split = g.splits[node.split + node.n_splits - 1]
        split.agreement, split.adjusted, split.other = most / total, (most - majority) / (total - majority), PASS
        for point in range(split.start, split.stop):
            g.branches[point] ^= found.swapped
