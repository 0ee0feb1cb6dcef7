"""Judging a split by the subtree that it leads to. A trial grows a copy of the top frame, further up the stack."""

import math
from typing import Any

from numpy import uint64

from hornbeam.kernels.appraising import cut_back, leaf_risk
from hornbeam.kernels.growing import DONE, apply_split, grow_stack, has_room, load_node
from hornbeam.kernels.jit import inner
from hornbeam.kernels.nodes import LOW_GAIN, NO_SPLIT, SPLIT, verdict
from hornbeam.kernels.search import search_column
from hornbeam.kernels.state import LOW, NO_GAIN, SIZE, TOTAL, Growth, Search
from hornbeam.kernels.sweep_state import UNGUIDED, Sweep

NO_ROOM = -2

_NEVER = 1 << 40
_EVEN, _HALF = 0.3, 0.47  # the least share of the rows on each side of an even cut, and of a probe
_PROBE_DEPTH, _PROBE_ROWS = 3, 60
_CLEAR_ROWS, _CLEAR_SHARE = 16, 0.01  # a gain of so many rows' impurity, and of this share of it, is no luck


@inner
def _rank_columns(s: Search, g: Growth, w: Sweep, frame: Any, wanted: int) -> int:
    """List the segments with the best splits, best first, and count them."""
    count, at = 0, frame.start + 2 * g.nodes[frame.node].rows
    while at < frame.stop:
        if search_column(s, at, w.gains[count - 1] if count == wanted else NO_GAIN, s.found[0]):
            count = min(count + 1, wanted)
            place = count - 1
            while place and w.gains[place - 1] + s.now[0].tie < s.found[0].gain:
                w.gains[place], w.segments[place] = w.gains[place - 1], w.segments[place - 1]
                place -= 1
            w.gains[place], w.segments[place] = s.found[0].gain, at - frame.start
        at += 1 + (s.arena[at] & LOW)
    return count


@inner
def _propose(s: Search, g: Growth, frame: Any, place: int, share: float) -> bool:
    """Put a segment's best split that leaves each side this share of the rows into `s.found[0]`."""
    load_node(s, g, frame)
    s.now[0].min_leaf = max(s.rules[0].min_leaf, share * s.stats[TOTAL, SIZE])
    return search_column(s, frame.start + place, NO_GAIN, s.found[0]) and verdict(s, 0) == SPLIT


@inner
def _try(s: Search, g: Growth, w: Sweep, levels: int) -> int:
    """Split a copy of the top frame by `s.found[0]`, grow it greedily to so many levels, and return its root."""
    used, mark, rules, arena = g.used[0], g.used[1], s.rules[0], s.arena
    mark.nodes, mark.splits, mark.points, mark.frames = used.nodes, used.splits, used.points, used.frames
    frame, copy, root = g.frames[used.frames - 1], g.frames[used.frames], used.nodes
    used.nodes, used.frames, used.arena = root + 1, used.frames + 1, 2 * frame.stop - frame.start
    if used.arena > len(arena) or not has_room(s, g):
        return NO_ROOM
    source, target = arena[frame.start :], arena[frame.stop :]
    for i in range(frame.stop - frame.start):
        target[uint64(i)] = source[uint64(i)]
    g.nodes[root] = g.nodes[frame.node]
    for label in range(g.counts.shape[1]):
        g.counts[root, label] = g.counts[frame.node, label]
    copy.node, copy.start, copy.stop, copy.depth = root, frame.stop, used.arena, frame.depth
    copy.priority, copy.cap, copy.seed = frame.priority, frame.cap, frame.seed
    max_depth, min_gain = rules.max_depth, rules.min_gain
    rules.max_depth, rules.min_gain = min(max_depth, frame.depth + levels), max(min_gain, w.aim[0].least_gain)
    grown = apply_split(s, g, s.found[0]) and grow_stack(s, g, mark.frames, _NEVER, _NEVER) == DONE
    rules.max_depth, rules.min_gain = max_depth, min_gain
    return root if grown else NO_ROOM


@inner
def roll_back(g: Growth) -> None:
    """Forget the trial that is under way."""
    used, mark = g.used[0], g.used[1]
    used.nodes, used.splits, used.points, used.frames = mark.nodes, mark.splits, mark.points, mark.frames
    mark.frames = 0


@inner
def look_ahead(s: Search, g: Growth, w: Sweep, frame: Any) -> int:
    """Leave the split whose trial costs least in `s.found[0]`, and return SPLIT; or else why not, or NO_ROOM.

    The candidates are the best splits of the best columns, and for the better half of those an even cut too.
    """
    aim = w.aim[0]
    count, tie = _rank_columns(s, g, w, frame, aim.breadth), s.now[0].tie
    least, best, best_share = leaf_risk(g, w, frame.node) if aim.price else math.inf, -1, 0.0
    for step in range(count + min(count, aim.breadth // 2)):
        index, share = step % count, _EVEN * (step >= count)
        if least <= aim.price:  # no split can cost less
            break
        if _propose(s, g, frame, w.segments[index], share) and not (share and s.found[0].gain >= w.gains[index]):
            root = _try(s, g, w, _NEVER)
            if root == NO_ROOM:
                return NO_ROOM
            cost = cut_back(g, w, root)
            if cost < least - tie:
                least, best, best_share = cost, index, share
            roll_back(g)
    if best >= 0 and _propose(s, g, frame, w.segments[best], best_share):
        return SPLIT
    return LOW_GAIN if count else NO_SPLIT


@inner
def _try_two_levels(s: Search, g: Growth, w: Sweep, frame: Any, index: int, share: float) -> int:
    if not _propose(s, g, frame, w.segments[index], share):  # a column with few values may have no even cut
        if not _propose(s, g, frame, w.segments[index], 0.0):
            return UNGUIDED
    return _try(s, g, w, 2)


@inner
def probe(s: Search, g: Growth, w: Sweep, frame: Any) -> int:
    """Look for a column that gains little by itself, but clearly more than the best one does a level further down.

    Returns the root of its two levels, to be refitted; or else UNGUIDED, or NO_ROOM.
    """
    node = g.nodes[frame.node]
    if frame.depth >= _PROBE_DEPTH or node.rows < _PROBE_ROWS:
        return UNGUIDED
    load_node(s, g, frame)
    clear = s.now[0].impurity * max(_CLEAR_ROWS / node.rows, _CLEAR_SHARE)
    count = _rank_columns(s, g, w, frame, w.aim[0].probes)
    if count == 0 or w.gains[0] > 2 * clear:
        return UNGUIDED
    most, best = clear, -1
    for index in range(-1, count):  # the best split sets the mark
        root = _try_two_levels(s, g, w, frame, max(index, 0), _HALF * (index >= 0))
        if root == NO_ROOM:
            return NO_ROOM
        if root == UNGUIDED:
            continue
        gain = 0.0
        for at in range(root, g.used[0].nodes):
            gain += g.nodes[at].gain * g.nodes[at].weight
        roll_back(g)
        if index < 0:
            most += gain
        elif gain > most:
            most, best = gain, index
    root = _try_two_levels(s, g, w, frame, best, _HALF) if best >= 0 else UNGUIDED
    if root >= 0:
        cut_back(g, w, root)
        g.used[1].frames = 0  # the trial stays
        w.aim[0].hidden += 1
    return root
