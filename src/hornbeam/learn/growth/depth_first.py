"""The grower of sorted rows: it splits the nodes on its stack, depth first, until none is left."""

from typing import Any

from numpy import uint64

from hornbeam.kernels.jit import inline, inner, kernel, reference
from hornbeam.kernels.records import PASS, SPREAD, Array
from hornbeam.learn.growth.dividing import divide, divide_in_two, room_for
from hornbeam.learn.growth.nodes import (
    LEAF_LIMIT,
    LOW_GAIN,
    SPLIT,
    add_nodes,
    commit,
    inherit,
    open_split,
    risk,
    settle,
    stop_reason,
)
from hornbeam.learn.growth.placing import ask_split, route_rows
from hornbeam.learn.growth.renumbering import number_rows, restore_rows
from hornbeam.learn.growth.state import CLEARLY_LESS, MAX_SURROGATES, SPARE_FRAMES, Growth
from hornbeam.learn.growth.tallies import EVERY_ROW, centre_on_median, tally
from hornbeam.learn.search.columns import best_split
from hornbeam.learn.search.drawn_columns import best_drawn_split
from hornbeam.learn.search.entries import row_at, segment_end
from hornbeam.learn.search.medians import place_rows
from hornbeam.learn.search.optional import left_out
from hornbeam.learn.search.state import NO_GAIN, SQUARES, TOTAL, TWO_CLASSES, Codes, Search
from hornbeam.learn.search.sums import add_entries, begin, describe_plain_rows, describe_row

DONE, PAUSED, NEEDS_ROOM = range(3)

_BATCH = 4  # times a block's length: the room that its children get at one time, when each has all the spread rows


@inner
def load_node(s: Search, g: Growth, frame: Any) -> None:
    """Set the search up for a frame's node and rows."""
    node, arena, squares = g.nodes[frame.node], s.arena, 0.0
    begin(s, node, g.summaries, frame)
    if s.now[0].form <= TWO_CLASSES and not s.rules[0].by_medians:
        describe_plain_rows(s, arena[frame.start : frame.start + node.rows], g.weights[frame.start + node.rows :], g.y)
        return
    for i in range(frame.start, frame.start + node.rows):
        squares += describe_row(s, row_at(arena, i), g.y[row_at(arena, i)], g.weights[uint64(i + node.rows)])
    s.stats[TOTAL, SQUARES] = place_rows(s, s.medians, g.y, frame.start) if s.rules[0].by_medians else squares
    add_entries(s, TOTAL, frame.start, frame.start + node.rows)


@inline
def _search_block(s: Search, codes: Codes | None, n_rows: int, frame: Any, floor: float) -> int:
    if codes is None:
        return best_split(s, frame.start + 2 * n_rows, frame.stop, frame.seed, floor)
    return best_drawn_split(s, codes, frame.seed, floor)


@inline
def search_node(s: Search, g: Growth, frame: Any, floor: float) -> int:
    """As `best_split`, on the block of the node that is loaded."""
    return _search_block(s, s.codes, g.nodes[frame.node].rows, frame, floor)


@inner
def _enter(heap: Array, priority: float) -> None:
    """Put a split's priority in the place of the least, if it is greater."""
    at = 0
    if len(heap) == 0 or priority <= heap[0]:
        return
    while 2 * at + 1 < len(heap):
        child = 2 * at + 1
        child += child + 1 < len(heap) and heap[child + 1] < heap[child]
        if heap[child] >= priority:
            break
        heap[at] = heap[child]
        at = child
    heap[at] = priority


@inner
def _push_children(s: Search, g: Growth, gain: float, spread: bool, low: int, batched: bool) -> bool:
    """Put the children from branch `low` on that are to be split in the top frame's place. False for lack of room.

    If `batched`, and spread rows would fill too much of the arena, only some are pushed, above the top frame.
    """
    used, frames, nodes, arena, alpha = g.used[0], g.frames, g.nodes, s.arena, s.rules[0].alpha
    frames[-SPARE_FRAMES] = frames[used.frames - 1]
    top, parent = frames[used.frames - 1], frames[-SPARE_FRAMES]
    node, start, stop = nodes[top.node], top.start, top.stop
    parent.priority = min(top.priority, gain)
    if alpha >= 0:
        parent.cap = min(top.cap, risk(s, g, top.node)) - alpha
    in_two = node.n_children == 2 and not spread
    n_segments, at, used.arena = 0, start + 2 * node.rows, stop + 2 + (stop - start) * in_two
    while at < stop and not in_two:
        at = segment_end(arena, at)
        n_segments += 1
    high = low
    while high < node.n_children and not (batched and spread and used.arena - stop > _BATCH * (stop - start)):
        child = nodes[node.child + high]
        if child.stop == SPLIT and alpha >= 0 and min(parent.cap, risk(s, g, node.child + high)) <= alpha:
            child.stop = LOW_GAIN
        if child.stop == SPLIT and not in_two:
            used.arena += room_for(child.rows, n_segments, stop - start)
        high += 1
    if used.arena > len(arena):
        return False

    top.dealt, top.priority = high, parent.priority
    first = last = used.frames - (high == node.n_children)
    larger = int(in_two and nodes[node.child + 1].rows > nodes[node.child].rows)  # it stays in place, and waits
    for place in range(low, high):
        branch = place ^ larger
        goes_on = nodes[node.child + branch].stop == SPLIT
        g.child_frames[branch] = last if goes_on else -1
        inherit(s, g, parent, branch, frames[last if goes_on else len(frames) - 1 - (place & 1)])
        last += goes_on
    if last > first and in_two:
        staying, moving = g.child_frames[larger], g.child_frames[1 - larger]
        divide_in_two(arena, g, start, stop, frames[staying], frames[moving if moving >= 0 else -2], 1 - larger)
    elif last > first:
        divide(s, s.classic, g, parent, n_segments, first, last)
    used.frames = last
    if low == 0:
        _enter(g.best_priorities, parent.priority)
    return True


@inner
def _push_next_batch(s: Search, classic: Array | None, g: Growth, frame: Any) -> bool:
    """The subtrees of the earlier batches have written over the rows' sides, so the split is asked again."""
    if classic is None:
        return left_out(s)
    node, arena = g.nodes[frame.node], s.arena
    ask_split(s, s.codes, g, frame, g.splits[node.split])
    for i in range(frame.start, frame.start + node.rows):
        side = arena[arena[i]]
        g.sides[arena[i]] = SPREAD if side == PASS else side
    return _push_children(s, g, frame.priority, True, frame.dealt, True)


@inner
def apply_split(s: Search, g: Growth, found: Any, batched: bool) -> bool:
    """Split the top frame's node. False, with the node still a leaf, if the arena lacks the room."""
    frame, gain = g.frames[g.used[0].frames - 1], found.gain
    node = g.nodes[frame.node]
    open_split(s, g, node, found)
    if not _push_children(s, g, gain, route_rows(s, g, frame), 0, batched):
        g.used[0].nodes, node.n_children = node.child, 0
        return False
    commit(g, node)
    return True


@inner
def has_room(g: Growth) -> bool:
    used = g.used[0]
    return (
        used.nodes + used.most_children <= len(g.nodes)
        and used.frames + used.most_children + SPARE_FRAMES < len(g.frames)
        and used.splits + 1 + MAX_SURROGATES <= len(g.splits)
        and used.points + used.most_points <= len(g.points)
    )


@inner
def plant(s: Search, g: Growth, frame: Any, n_rows: int) -> None:
    """Give a frame's block a new node, with its statistics."""
    frame.node = add_nodes(g, 1)
    for i in range(frame.start, frame.start + n_rows):
        tally(s, g, 0, s.arena[i], g.weights[i + n_rows])
    settle(s, g, frame.node, 0, frame.depth)
    if s.rules[0].by_medians:
        centre_on_median(s, s.medians, g, frame.node, (frame.start, n_rows), EVERY_ROW)


@inner
def grow_stack(s: Search, g: Growth, bottom: int, floor: float, effort: int, handover: int) -> int:
    """Take splits that gain over `floor`, until `bottom` frames are left.

    Pause after `effort` words, or at a block of `handover` words, which is worth sharing with another thread.
    """
    used = g.used[0]
    while used.frames > bottom:
        frame = g.frames[used.frames - 1]
        node = g.nodes[frame.node]
        if effort < 0 or (used.frames > 1 and frame.stop - frame.start >= handover and not frame.dealt):
            return PAUSED
        if not has_room(g):
            return NEEDS_ROOM
        effort -= frame.stop - frame.start
        if frame.dealt:
            if not _push_next_batch(s, s.classic, g, frame):
                return NEEDS_ROOM
            continue
        if node.stop == SPLIT and len(g.best_priorities):
            if min(frame.priority, node.impurity * node.weight) < g.best_priorities[0] * CLEARLY_LESS:
                node.stop = LEAF_LIMIT
        if node.stop == SPLIT:
            number_rows(s, s.codes, g, frame, node.rows)
            load_node(s, g, frame)
            best = search_node(s, g, frame, floor)
            node.stop = stop_reason(s, best)
            if node.stop == SPLIT:
                top = used.frames - 1
                had_room = apply_split(s, g, s.found[best], True)
                restore_rows(s, s.codes, g, top)
                if not had_room:
                    return NEEDS_ROOM
                continue
        used.frames -= 1
    return DONE


@kernel
def grow(search: Search, growth: Growth, n_rows: int, effort: int, handover: int) -> int:
    """Grow from the frame on the stack, whose block has `n_rows` rows, or go on after a pause."""
    s, g = reference(search), reference(growth)
    if g.used[0].nodes == 0:
        number_rows(s, s.codes, g, g.frames[0], n_rows)
        plant(s, g, g.frames[0], n_rows)
        restore_rows(s, s.codes, g, 0)
    return grow_stack(s, g, 0, NO_GAIN, effort, handover)
