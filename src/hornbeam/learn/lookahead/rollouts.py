"""Judging a split by the subtree that it leads to. A *rollout* grows a copy of the top frame, further up the stack."""

import math
from typing import Any

from numpy import uint64

from hornbeam.kernels.jit import inner
from hornbeam.kernels.records import PASS, Array
from hornbeam.learn.growth.depth_first import DONE, apply_split, grow_stack, has_room, load_node
from hornbeam.learn.growth.nodes import LOW_GAIN, NO_SPLIT, SPLIT, stop_reason
from hornbeam.learn.growth.state import Growth
from hornbeam.learn.lookahead.costs import cut_back, leaf_risk
from hornbeam.learn.lookahead.posing import pose_row, sum_posed_rows
from hornbeam.learn.lookahead.state import UNGUIDED, Pass
from hornbeam.learn.search.columns import search_column
from hornbeam.learn.search.entries import column_at, segment_end
from hornbeam.learn.search.state import NO_GAIN, SIZE, TOTAL, Search
from hornbeam.learn.search.sums import begin, pose_two_classes
from hornbeam.tree.branching import placed

NO_ROOM = -2
_NEVER = 1 << 62

_EVEN, _HALF = 0.3, 0.47  # the least share of the rows on each side of an even cut, and of a probe
_FAR_SMALLER = 0.7  # of the leaves
_PROBE_DEPTH, _PROBE_ROWS = 2, 60
_CLEAR_ROWS, _CLEAR_SHARE = 16, 0.01  # a gain of so many rows' impurity, and of this share of it, is no luck


@inner
def _rank_columns(s: Search, g: Growth, p: Pass, frame: Any, wanted: int) -> int:
    """List the segments with the best splits, best first, and count them."""
    count, at = 0, frame.start + 2 * g.nodes[frame.node].rows
    while at < frame.stop:
        if search_column(s, at, p.gains[count - 1] if count == wanted else NO_GAIN, s.found[0]):
            count = min(count + 1, wanted)
            place = count - 1
            while place and p.gains[place - 1] + s.now[0].tie < s.found[0].gain:
                p.gains[place], p.segments[place] = p.gains[place - 1], p.segments[place - 1]
                place -= 1
            p.gains[place], p.segments[place] = s.found[0].gain, at - frame.start
        at = segment_end(s.arena, at)
    return count


@inner
def _propose(s: Search, g: Growth, frame: Any, place: int, share: float) -> bool:
    """Put a segment's best split that leaves each side this share of the rows into `s.found[0]`."""
    load_node(s, g, frame)
    s.now[0].min_leaf = max(s.rules[0].min_leaf, share * s.stats[TOTAL, SIZE])
    return search_column(s, frame.start + place, NO_GAIN, s.found[0]) and stop_reason(s, 0) == SPLIT


@inner
def _copy(arena: Array, start: int, length: int, out: int) -> int:
    for i in range(length):
        arena[uint64(out + i)] = arena[uint64(start + i)]
    return out + length


@inner
def _roll_out(s: Search, g: Growth, p: Pass, n_segments: int, depth: int) -> int:
    """Split a copy of the top frame by `s.found[0]`, grow it greedily to this depth, and return its root.

    The copy has only the first of the listed segments.
    """
    used, rules, arena, settings = g.used[0], s.rules[0], s.arena, p.settings[0]
    p.before[0], g.frames[used.frames] = used, g.frames[used.frames - 1]
    frame, copy, root, bottom = g.frames[used.frames - 1], g.frames[used.frames], used.nodes, used.frames
    used.nodes, used.frames, used.arena = root + 1, bottom + 1, 2 * frame.stop - frame.start
    if used.arena > len(arena) or not has_room(g):
        return NO_ROOM
    stop = _copy(arena, frame.start, 2 * g.nodes[frame.node].rows, frame.stop)
    for index in range(n_segments):
        at = frame.start + p.segments[index]
        stop = _copy(arena, at, segment_end(arena, at) - at, stop)
    g.nodes[root], copy.node, copy.start, copy.stop = g.nodes[frame.node], root, frame.stop, stop
    for output in range(rules.n_outputs):
        g.summaries[root, output] = g.summaries[frame.node, output]
    max_depth, floor = rules.max_depth, settings.least_gain if settings.alpha else NO_GAIN
    rules.max_depth = min(max_depth, frame.depth + depth)
    grown = apply_split(s, g, s.found[0], False) and grow_stack(s, g, bottom, floor, _NEVER, _NEVER) == DONE
    rules.max_depth = max_depth
    return root if grown else NO_ROOM


@inner
def roll_back(g: Growth, p: Pass) -> None:
    """Forget the rollout that is under way."""
    g.used[0] = p.before[0]
    p.before[0].frames = 0


@inner
def _promote(s: Search, g: Growth, p: Pass, frame: Any, count: int, model: int) -> bool:
    """Put the split that parts the frame's rows as that of the node `model` would into `s.found[0]`."""
    node, example = g.nodes[frame.node], g.nodes[model]
    if not example.n_children:
        return False
    begin(s, node, g.summaries, frame)
    pose_two_classes(s)
    for i in range(node.rows):
        row = s.arena[frame.start + i]
        branch = placed(example, g.splits, g.points, g.branches, g.layout, g.table_rows[uint64(row)])
        pose_row(s, row, example.fallback if branch == PASS else branch, g.weights[frame.start + node.rows + i])
    sum_posed_rows(s, frame.start, node.rows)
    for index in range(count):
        if column_at(s.arena, frame.start + p.segments[index]) == g.splits[example.split].column:
            return search_column(s, frame.start + p.segments[index], NO_GAIN, s.found[0])
    return False


@inner
def _candidate(s: Search, g: Growth, p: Pass, frame: Any, count: int, step: int, greedy: int) -> bool:
    """Put a step's split into `s.found[0]`, if it has one. `greedy` is the root of the first step's rollout."""
    breadth = min(count, p.settings[0].breadth)
    if step < breadth:
        return _propose(s, g, frame, p.segments[step], 0.0)
    index = step - breadth - 2
    if index >= 0:
        return _propose(s, g, frame, p.segments[index], _EVEN) and s.found[0].gain < p.gains[index]
    if not p.settings[0].promotes or greedy < 0 or not g.nodes[greedy].n_children:
        return False
    return _promote(s, g, p, frame, count, g.nodes[greedy].child + step - breadth)


@inner
def _margin(s: Search, g: Growth, p: Pass, frame: Any, root: int, greedy: int) -> float:
    """What a rollout must save on the greedy one: half a leaf, since a narrower win would not recur in other rows.

    A reader takes the root for the main finding, so there it is half a standard error, unless the tree is far smaller.
    """
    alpha, n_rows = p.settings[0].alpha, min(g.nodes[frame.node].rows, s.rules[0].n_real)
    if greedy < 0 or not g.nodes[greedy].n_children or not (alpha and p.settings[0].needs_margin):
        return 0.0
    if frame.depth or p.notes[root].leaves <= _FAR_SMALLER * p.notes[greedy].leaves:
        return alpha / 2
    return max(alpha, leaf_risk(s, g, p, frame.node) / math.sqrt(n_rows)) / 2


@inner
def look_ahead(s: Search, g: Growth, p: Pass, frame: Any) -> int:
    """Leave the split whose rollout costs least in `s.found[0]`, and return SPLIT; or else why not, or NO_ROOM.

    The candidates are the best splits of the best columns; the two that follow the very best, since what both its
    branches ask next may be better asked first; and an even cut of the first few columns.
    """
    settings = p.settings[0]
    count, tie = _rank_columns(s, g, p, frame, settings.rollout_columns), s.now[0].tie
    least, best, greedy = leaf_risk(s, g, p, frame.node) if settings.alpha else math.inf, -1, -1
    p.before[1] = g.used[0]
    for step in range(min(count, settings.breadth) + 2 + min(count, settings.breadth, settings.even)):
        if least > settings.alpha and _candidate(s, g, p, frame, count, step, greedy):  # no split costs under alpha
            root = _roll_out(s, g, p, count, settings.horizon)
            if root == NO_ROOM:
                p.before[0] = p.before[1]
                return NO_ROOM
            cost = cut_back(s, g, p, root) + _margin(s, g, p, frame, root, greedy)
            if cost < least - tie:
                least, best = cost, step
            if step:
                roll_back(g, p)
            else:
                greedy = root
    is_found = best >= 0 and _candidate(s, g, p, frame, count, best, greedy)
    p.before[0] = p.before[1]
    roll_back(g, p)
    return SPLIT if is_found else LOW_GAIN if count else NO_SPLIT


@inner
def _two_deep(s: Search, g: Growth, p: Pass, frame: Any, count: int, index: int, share: float) -> int:
    if not _propose(s, g, frame, p.segments[index], share):  # a column with few values may have no even cut
        if not _propose(s, g, frame, p.segments[index], 0.0):
            return UNGUIDED
    return _roll_out(s, g, p, count, 2)


@inner
def probe(s: Search, g: Growth, p: Pass, frame: Any) -> int:
    """Look for a column that gains little by itself, but clearly more than the best one does one split further down.

    Returns the root of that rollout, to be refitted; or else UNGUIDED, or NO_ROOM.
    """
    node = g.nodes[frame.node]
    if frame.depth >= _PROBE_DEPTH or node.rows < _PROBE_ROWS:
        return UNGUIDED
    load_node(s, g, frame)
    clear = s.now[0].impurity * max(_CLEAR_ROWS / node.rows, _CLEAR_SHARE)
    count = _rank_columns(s, g, p, frame, p.settings[0].probes)
    if count == 0 or p.gains[0] > 1.5 * clear:
        return UNGUIDED
    most, best = clear, -1
    for index in range(-1, count):  # the best split sets the mark
        root = _two_deep(s, g, p, frame, count, max(index, 0), _HALF * (index >= 0))
        if root == NO_ROOM:
            return NO_ROOM
        if root == UNGUIDED:
            continue
        gain = 0.0
        for at in range(root, g.used[0].nodes):
            gain += g.nodes[at].gain * g.nodes[at].weight
        roll_back(g, p)
        if index < 0:
            most += gain
        elif gain > most:
            most, best = gain, index
    root = _two_deep(s, g, p, frame, count, best, _HALF) if best >= 0 else UNGUIDED
    if root >= 0:
        cut_back(s, g, p, root)
        p.before[0].frames = 0  # the rollout stays
        p.result[0].hidden += 1
    return root
