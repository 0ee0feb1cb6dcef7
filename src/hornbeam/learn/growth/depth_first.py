"""The grower: it splits the nodes on its stack, depth first, until none is left."""

import math
from typing import Any

from numpy import uint64

from hornbeam.kernels.jit import inner, kernel, reference
from hornbeam.kernels.records import PASS, SPREAD, Array
from hornbeam.learn.growth.dividing import divide, divide_in_two, room_for
from hornbeam.learn.growth.nodes import (
    LEAF_LIMIT,
    LOW_GAIN,
    SPLIT,
    add_nodes,
    add_split,
    commit,
    enter_podium,
    risk,
    settle,
    tally,
    verdict,
)
from hornbeam.learn.growth.surrogates import add_surrogates
from hornbeam.learn.search.columns import best_split, mixed
from hornbeam.learn.search.optional import left_out
from hornbeam.learn.search.segments import add_entries, begin, describe_row
from hornbeam.learn.search.state import (
    BLANK,
    CLEARLY_LESS,
    FRACTIONAL,
    LOW,
    MAX_SURROGATES,
    NO_GAIN,
    SURROGATE,
    TIE,
    TOTAL,
    Growth,
    Search,
)
from hornbeam.tree.branching import branch_of

DONE, PAUSED, NEEDS_ROOM = range(3)

_BATCH = 4  # times a block's length: the room that its children get at one time, when each has all the spread rows


@inner
def load_node(s: Search, g: Growth, frame: Any) -> None:
    """Set the search up for a frame's node and rows."""
    node, arena = g.nodes[frame.node], s.arena
    begin(s, node, g.counts, frame.node)
    for i in range(frame.start, frame.start + node.rows):
        row = uint64(arena[uint64(i)])
        describe_row(s, s.rows[row], g.y[row], g.weights[uint64(i + node.rows)])
    add_entries(s, TOTAL, frame.start, frame.start + node.rows)


@inner
def _ask_split(s: Search, g: Growth, frame: Any, split: Any) -> None:
    """Write each row's branch, or PASS, into the scratch segment, by row id.

    The column's segment is in order, so the split is asked once for each run of equal values.
    """
    arena, start, points, branches, values = s.arena, frame.start, g.points, g.branches, s.values
    n_rows, usual = g.nodes[frame.node].rows, s.columns[split.column].usual
    at = start + 2 * n_rows
    while arena[at] >> 32 != split.column:
        at += 1 + (arena[at] & LOW)
    if arena[at] & LOW < n_rows:
        side = branch_of(split, points, branches, values[usual])
        for i in range(start, start + n_rows):
            arena[uint64(arena[uint64(i)])] = side
    rank = side = -1
    for i in range(at + 1, at + 1 + (arena[at] & LOW)):
        entry = arena[uint64(i)]
        if not split.by_level or entry >> 32 != rank:
            rank = entry >> 32
            side = branch_of(split, points, branches, math.nan if rank == BLANK else values[uint64(rank)])
        arena[uint64(entry & LOW)] = side


@inner
def _place_rows(s: Search, g: Growth, frame: Any, split: Any) -> int:
    """Tally the rows that a split places, of those that no split before it did, and count the rest."""
    _ask_split(s, g, frame, split)
    arena, sides, nodes, counts, weights, y = s.arena, g.sides, g.nodes, g.counts, g.weights, g.y
    node, start = g.nodes[frame.node], frame.start
    n_rows, first_child = node.rows, node.child
    primary, unplaced = split.column == g.splits[node.split].column, 0
    for i in range(start, start + n_rows):
        row = uint64(arena[uint64(i)])
        if primary or sides[row] == PASS:
            side = sides[row] = arena[row]
            if side == PASS:
                unplaced += 1
            else:
                tally(nodes, counts, first_child + side, y[row], weights[uint64(i + n_rows)])
    return unplaced


@inner
def set_fallback(rules: Any, g: Growth, node: Any) -> None:
    """Give the children their shares of the true weight placed so far, and the node its heavier branch."""
    nodes, total, heaviest = g.nodes, 0.0, 0
    for child in range(node.child, node.child + node.n_children):
        nodes[child].share = 0.0 if len(g.factors) else nodes[child].weight
        for label in range(len(g.factors)):
            nodes[child].share += g.counts[child, label] / g.factors[label]
        total += nodes[child].share
        if nodes[child].share > nodes[node.child + heaviest].share * (1 + TIE):
            heaviest = child - node.child
    for child in range(node.child, node.child + node.n_children):
        nodes[child].share /= total
    node.fallback = SPREAD if rules.missing == FRACTIONAL else heaviest


@inner
def route_rows(s: Search, g: Growth, frame: Any) -> bool:
    """Give each row its side and each child its statistics. True if some row is spread."""
    node, rules = g.nodes[frame.node], s.rules[0]
    unplaced = _place_rows(s, g, frame, g.splits[node.split])
    set_fallback(rules, g, node)
    if rules.missing == SURROGATE:
        add_surrogates(s, s.classic, g, node, frame)
        for index in range(node.split + 1, node.split + node.n_splits):
            if unplaced:
                unplaced = _place_rows(s, g, frame, g.splits[index])
    first, last = (0, node.n_children) if node.fallback == SPREAD else (node.fallback, node.fallback + 1)
    for i in range(frame.start, frame.start + node.rows if unplaced else 0):
        row = s.arena[i]
        if g.sides[row] == PASS:
            g.sides[row] = node.fallback
            for child in range(node.child + first, node.child + last):
                share = g.nodes[child].share if node.fallback == SPREAD else 1.0
                if share > 0:
                    tally(g.nodes, g.counts, child, g.y[row], g.weights[i + node.rows] * share)
    for child in range(node.child, node.child + node.n_children):
        settle(rules, g.nodes, g.counts, child, frame.depth + 1)
    return unplaced > 0 and node.fallback == SPREAD


@inner
def push_children(s: Search, g: Growth, gain: float, spread: bool, low: int, batched: bool) -> bool:
    """Put the children from branch `low` on that are to be split in the top frame's place. False for lack of room.

    If `batched`, and spread rows would fill too much of the arena, only some are pushed, above the top frame.
    """
    used, frames, nodes, arena = g.used[0], g.frames, g.nodes, s.arena
    top = frames[used.frames - 1]
    node, start, stop, depth, seed = nodes[top.node], top.start, top.stop, top.depth, top.seed
    priority, cap, price = min(top.priority, gain), top.cap, s.rules[0].leaf_price
    if price >= 0:
        cap = min(cap, risk(g, top.node)) - price
    in_two = node.n_children == 2 and not spread
    n_segments, at, used.arena = 0, start + 2 * node.rows, stop + 2 + (stop - start) * in_two
    while at < stop and not in_two:
        at += 1 + (arena[at] & LOW)
        n_segments += 1
    high = low
    while high < node.n_children and not (batched and spread and used.arena - stop > _BATCH * (stop - start)):
        child = nodes[node.child + high]
        if child.stop == SPLIT and price >= 0 and min(cap, risk(g, node.child + high)) <= price:
            child.stop = LOW_GAIN
        if child.stop == SPLIT and not in_two:
            used.arena += room_for(child.rows, n_segments, stop - start)
        high += 1
    if used.arena > len(arena):
        return False

    top.dealt, top.priority = high, priority
    first = last = used.frames - (high == node.n_children)
    larger = int(in_two and nodes[node.child + 1].rows > nodes[node.child].rows)  # it stays in place, and waits
    for place in range(low, high):
        branch = place ^ larger
        child = nodes[node.child + branch]
        child.split = last if child.stop == SPLIT else -1
        frame = frames[last if child.stop == SPLIT else len(frames) - 1 - (place & 1)]
        frame.node, frame.depth, frame.priority, frame.cap = node.child + branch, depth + 1, priority, cap
        frame.seed, frame.dealt = mixed(seed, branch + 1), 0
        last += child.stop == SPLIT
    if last > first and in_two:
        staying, moving = nodes[node.child + larger].split, nodes[node.child + 1 - larger].split
        divide_in_two(arena, g, start, stop, frames[staying], frames[moving if moving >= 0 else -2], 1 - larger)
    elif last > first:
        divide(s, s.classic, g, node, start, stop, n_segments, first, last)
    used.frames = last
    if low == 0:
        enter_podium(g.podium, priority)
    return True


@inner
def _push_next_batch(s: Search, classic: Array | None, g: Growth, frame: Any) -> bool:
    """The subtrees of the earlier batches have written over the rows' sides, so the split is asked again."""
    if classic is None:
        return left_out(s)
    node, arena = g.nodes[frame.node], s.arena
    _ask_split(s, g, frame, g.splits[node.split])
    for i in range(frame.start, frame.start + node.rows):
        side = arena[arena[i]]
        g.sides[arena[i]] = SPREAD if side == PASS else side
    return push_children(s, g, frame.priority, True, frame.dealt, True)


@inner
def apply_split(s: Search, g: Growth, found: Any, batched: bool) -> bool:
    """Split the top frame's node. False, with nothing changed, if the arena lacks the room."""
    used = g.used[0]
    frame = g.frames[used.frames - 1]
    node, gain = g.nodes[frame.node], found.gain
    node.split, node.n_splits, node.gain = used.splits, 0, gain / node.weight
    node.n_children = add_split(s, g, node, found)
    node.child = add_nodes(g, node.n_children)
    if not push_children(s, g, gain, route_rows(s, g, frame), 0, batched):
        used.nodes = node.child
        return False
    commit(g, node)
    return True


@inner
def has_room(s: Search, g: Growth) -> bool:
    used = g.used[0]
    return (
        used.nodes + used.most_children <= len(g.nodes)
        and used.frames + used.most_children + 2 <= len(g.frames)
        and used.splits + 1 + MAX_SURROGATES <= len(g.splits)
        and used.points + used.most_points <= len(g.points)
    )


@inner
def plant(s: Search, g: Growth, frame: Any, n_rows: int) -> None:
    """Give a frame's block a new node, with its statistics."""
    frame.node = add_nodes(g, 1)
    for i in range(frame.start, frame.start + n_rows):
        tally(g.nodes, g.counts, frame.node, g.y[s.arena[i]], g.weights[i + n_rows])
    settle(s.rules[0], g.nodes, g.counts, frame.node, frame.depth)


@inner
def grow_stack(s: Search, g: Growth, bottom: int, effort: int, handover: int) -> int:
    """Split nodes until `bottom` frames are left. Pause after `effort` words, or at a block that is worth sharing."""
    used = g.used[0]
    while used.frames > bottom:
        frame = g.frames[used.frames - 1]
        node = g.nodes[frame.node]
        if effort < 0 or (used.frames > 1 and frame.stop - frame.start >= handover and not frame.dealt):
            return PAUSED
        if not has_room(s, g):
            return NEEDS_ROOM
        effort -= frame.stop - frame.start
        if frame.dealt:
            if not _push_next_batch(s, s.classic, g, frame):
                return NEEDS_ROOM
            continue
        if node.stop == SPLIT and len(g.podium):
            if min(frame.priority, node.impurity * node.weight) < g.podium[0] * CLEARLY_LESS:
                node.stop = LEAF_LIMIT
        if node.stop == SPLIT:
            load_node(s, g, frame)
            best = best_split(s, frame.start + 2 * node.rows, frame.stop, frame.seed, NO_GAIN)
            node.stop = verdict(s, best)
            if node.stop == SPLIT:
                if not apply_split(s, g, s.found[best], True):
                    return NEEDS_ROOM
                continue
        used.frames -= 1
    return DONE


@kernel
def grow(search: Search, growth: Growth, n_rows: int, effort: int, handover: int) -> int:
    """Grow from the frame on the stack, whose block has `n_rows` rows, or go on after a pause."""
    s, g = reference(search), reference(growth)
    if g.used[0].nodes == 0:
        plant(s, g, g.frames[0], n_rows)
    return grow_stack(s, g, 0, effort, handover)
