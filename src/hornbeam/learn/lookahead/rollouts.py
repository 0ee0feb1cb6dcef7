"""Judging a split by the subtree that it leads to. A trial grows a copy of the top frame, further up the stack."""

import math
from typing import Any

from numpy import uint64

from hornbeam.kernels.jit import inner
from hornbeam.kernels.records import Array
from hornbeam.learn.growth.depth_first import apply_split, has_room, load_node
from hornbeam.learn.growth.nodes import LOW_GAIN, NO_SPLIT, SPLIT, verdict
from hornbeam.learn.lookahead.costs import cut_back, leaf_risk
from hornbeam.learn.lookahead.state import UNGUIDED, Sweep
from hornbeam.learn.search.columns import best_split, search_column
from hornbeam.learn.search.state import LOW, NO_GAIN, SIZE, TOTAL, Growth, Search

NO_ROOM = -2

_EVEN, _HALF = 0.3, 0.47  # the least share of the rows on each side of an even cut, and of a probe
_PROBE_DEPTH, _PROBE_ROWS = 2, 60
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
def _copy(arena: Array, start: int, length: int, out: int) -> int:
    for i in range(length):
        arena[uint64(out + i)] = arena[uint64(start + i)]
    return out + length


@inner
def _grow_greedily(s: Search, g: Growth, bottom: int, least_gain: float) -> bool:
    """Split the top frame by `s.found[0]`, and go on until `bottom` frames are left. False for lack of room."""
    used, best = g.used[0], 0
    while best < 0 or (has_room(s, g) and apply_split(s, g, s.found[best], False)):
        if used.frames == bottom:
            return True
        frame, best = g.frames[used.frames - 1], -1
        if g.nodes[frame.node].stop == SPLIT:
            load_node(s, g, frame)
            best = best_split(s, frame.start + 2 * g.nodes[frame.node].rows, frame.stop, frame.seed, least_gain)
        if verdict(s, best) != SPLIT:
            used.frames, best = used.frames - 1, -1
    return False


@inner
def _try(s: Search, g: Growth, w: Sweep, n_segments: int, levels: int) -> int:
    """Split a copy of the top frame by `s.found[0]`, grow it greedily to so many levels, and return its root.

    The copy has only the first of the listed segments.
    """
    used, mark, rules, arena = g.used[0], g.used[1], s.rules[0], s.arena
    mark.nodes, mark.splits, mark.points, mark.frames = used.nodes, used.splits, used.points, used.frames
    frame, copy, root = g.frames[used.frames - 1], g.frames[used.frames], used.nodes
    used.nodes, used.frames, used.arena = root + 1, used.frames + 1, 2 * frame.stop - frame.start
    if used.arena > len(arena):
        return NO_ROOM
    stop = _copy(arena, frame.start, 2 * g.nodes[frame.node].rows, frame.stop)
    for index in range(n_segments):
        at = frame.start + w.segments[index]
        stop = _copy(arena, at, 1 + (arena[at] & LOW), stop)
    g.nodes[root] = g.nodes[frame.node]
    for label in range(g.counts.shape[1]):
        g.counts[root, label] = g.counts[frame.node, label]
    copy.node, copy.start, copy.stop, copy.depth = root, frame.stop, stop, frame.depth
    copy.priority, copy.cap, copy.seed = frame.priority, frame.cap, frame.seed
    max_depth = rules.max_depth
    rules.max_depth = min(max_depth, frame.depth + levels)
    grown = _grow_greedily(s, g, mark.frames, w.aim[0].least_gain if w.aim[0].price else NO_GAIN)
    rules.max_depth = max_depth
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

    The candidates are the best splits of the best columns, and for the first few of those an even cut too.
    """
    aim = w.aim[0]
    count, tie = _rank_columns(s, g, w, frame, aim.trial_columns), s.now[0].tie
    least, best, best_share = leaf_risk(g, w, frame.node) if aim.price else math.inf, -1, 0.0
    breadth = min(count, aim.breadth)
    for step in range(breadth + min(breadth, aim.even)):
        index, share = step % breadth, _EVEN * (step >= breadth)
        if least <= aim.price:  # no split can cost less
            break
        if _propose(s, g, frame, w.segments[index], share) and not (share and s.found[0].gain >= w.gains[index]):
            root = _try(s, g, w, count, aim.horizon)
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
def _try_two_levels(s: Search, g: Growth, w: Sweep, frame: Any, count: int, index: int, share: float) -> int:
    if not _propose(s, g, frame, w.segments[index], share):  # a column with few values may have no even cut
        if not _propose(s, g, frame, w.segments[index], 0.0):
            return UNGUIDED
    return _try(s, g, w, count, 2)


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
    if count == 0 or w.gains[0] > 1.5 * clear:
        return UNGUIDED
    most, best = clear, -1
    for index in range(-1, count):  # the best split sets the mark
        root = _try_two_levels(s, g, w, frame, count, max(index, 0), _HALF * (index >= 0))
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
    root = _try_two_levels(s, g, w, frame, count, best, _HALF) if best >= 0 else UNGUIDED
    if root >= 0:
        cut_back(g, w, root)
        g.used[1].frames = 0  # the trial stays
        w.aim[0].hidden += 1
    return root
