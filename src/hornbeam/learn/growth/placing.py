"""Giving each of a node's rows its branch, and each child its statistics."""

import math
from typing import Any

from numpy import uint64

from hornbeam.kernels.jit import inline, inner
from hornbeam.kernels.records import PASS, SPREAD, Array
from hornbeam.learn.growth.nodes import set_fallback, settle
from hornbeam.learn.growth.state import Growth
from hornbeam.learn.growth.surrogates import add_surrogates
from hornbeam.learn.growth.tallies import centre_on_median, tally, tally_class, tally_numbers
from hornbeam.learn.search.drawn_columns import gather
from hornbeam.learn.search.entries import column_at, rank_at, row_at, segment_end
from hornbeam.learn.search.state import AMOUNTS, BLANK, SIZE, SURROGATE, WEIGHT, Codes, Search
from hornbeam.tree.branching import branch_of
from hornbeam.tree.coding import Edges, bin_of


@inner
def ask_split(s: Search, codes: Codes | None, g: Growth, frame: Any, split: Any) -> None:
    """Write each row's branch, or PASS, into the scratch segment, by row id.

    The column's segment is in order, so the split is asked once for each run of equal levels.
    """
    arena, start, points, branches, values = s.arena, frame.start, g.points, g.branches, s.values
    n_rows, usual = g.nodes[frame.node].rows, s.columns[split.column].usual
    if codes is not None:
        offset, gathered = codes.offsets[split.column], codes.gathered
        uppers, blanks = values[offset:], codes.offsets[split.column + 1] - offset - 1
        gather(codes, split.column, n_rows)
        if split.stop - split.start == 2 and not split.by_level:
            last, blank = bin_of(Edges(codes.offsets, values), split.column, points[split.start]) - offset, split.blank
            for i in range(n_rows):
                arena[i] = blank if gathered[i] == blanks else gathered[i] > last
        else:
            for i in range(n_rows):
                arena[i] = branch_of(split, points, branches, uppers[gathered[i]])
        return
    at = start + 2 * n_rows
    while column_at(arena, at) != split.column:
        at = segment_end(arena, at)
    if segment_end(arena, at) - at <= n_rows:
        side = branch_of(split, points, branches, values[usual])
        for i in range(start, start + n_rows):
            arena[row_at(arena, i)] = side
    rank = side = -1
    for i in range(at + 1, segment_end(arena, at)):
        if not split.by_level or rank_at(arena, i) != rank:
            rank = rank_at(arena, i)
            side = branch_of(split, points, branches, math.nan if rank == BLANK else values[uint64(rank)])
        arena[row_at(arena, i)] = side


@inline
def _place_two_classes(g: Growth, asked: Array, ids: Array, weights: Array) -> int:
    """`_place` for the first split of two branches. Its sums stay in registers, where no row waits for the last."""
    sides, y = g.sides, g.y
    n_left = n_right = 0
    left = right = left_zeros = left_ones = right_zeros = right_ones = 0.0
    for i in range(len(ids)):
        row = uint64(ids[i])
        side = sides[row] = asked[row]
        label, on_left, on_right = y[row, 0], weights[i] * (side == 0), weights[i] * (side == 1)
        n_left, n_right, left, right = n_left + (side == 0), n_right + (side == 1), left + on_left, right + on_right
        left_zeros, left_ones = left_zeros + on_left * (1 - label), left_ones + on_left * label
        right_zeros, right_ones = right_zeros + on_right * (1 - label), right_ones + on_right * label
    first, second = g.tallies[0], g.tallies[1]
    first[SIZE], first[WEIGHT], first[AMOUNTS], first[AMOUNTS + 1] = n_left, left, left_zeros, left_ones
    second[SIZE], second[WEIGHT], second[AMOUNTS], second[AMOUNTS + 1] = n_right, right, right_zeros, right_ones
    return len(ids) - n_left - n_right


@inner
def _place(s: Search, g: Growth, frame: Any, split: Any) -> int:
    """Tally the rows that a split places, of those that no split before it did, and count the rest."""
    ask_split(s, s.codes, g, frame, split)
    arena, sides, weights, node, start = s.arena, g.sides, g.weights, g.nodes[frame.node], frame.start
    n_rows, primary, unplaced = node.rows, split.column == g.splits[node.split].column, 0
    tallies, y, rules, scales, of_classes = g.tallies, g.y, s.rules, s.scales, s.rules[0].n_classes > 0
    ids, weights = arena[start : start + n_rows], weights[start + n_rows :]
    if primary and node.n_children == s.rules[0].n_classes == 2:
        return _place_two_classes(g, arena, ids, weights)
    for i in range(n_rows):
        row = uint64(ids[i])
        if primary or sides[row] == PASS:
            side = sides[row] = arena[row]
            if side == PASS:
                unplaced += 1
            elif of_classes:
                tally_class(tallies, side, int(y[row, 0]), weights[i])
            else:
                tally_numbers(rules, scales, tallies, side, y, ids[i], weights[i])
    return unplaced


@inner
def route_rows(s: Search, g: Growth, frame: Any) -> bool:
    """True if some row is spread."""
    node, rules = g.nodes[frame.node], s.rules[0]
    unplaced = _place(s, g, frame, g.splits[node.split])
    set_fallback(s, g, node)
    if rules.missing == SURROGATE:
        add_surrogates(s, s.classic, g, node, frame)
        for index in range(node.split + 1, node.split + node.n_splits):
            if unplaced:
                unplaced = _place(s, g, frame, g.splits[index])
    first, last = (0, node.n_children) if node.fallback == SPREAD else (node.fallback, node.fallback + 1)
    for i in range(frame.start, frame.start + node.rows if unplaced else 0):
        row = s.arena[i]
        if g.sides[row] == PASS:
            g.sides[row] = node.fallback
            for branch in range(first, last):
                share = g.nodes[node.child + branch].share if node.fallback == SPREAD else 1.0
                if share > 0:
                    tally(s, g, branch, row, g.weights[i + node.rows] * share)
    for branch in range(node.n_children):
        settle(s, g, node.child + branch, branch, frame.depth + 1)
        if rules.by_medians and g.nodes[node.child + branch].rows:
            centre_on_median(s, s.medians, g, node.child + branch, (frame.start, node.rows), branch)
    return unplaced > 0 and node.fallback == SPREAD
