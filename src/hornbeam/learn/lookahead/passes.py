"""The search beyond greedy. A *pass* writes a new tree from the root down, after the last one, in the same arrays.

Where the last tree has a split, the pass refits it as TAO does: it takes the split that best sends each row to the old
subtree that serves it better. Elsewhere it looks ahead: it rolls a few splits out, and takes the cheapest.
"""

from typing import Any

from hornbeam.kernels.jit import inner, kernel, reference
from hornbeam.learn.growth.depth_first import (
    DONE,
    NEEDS_ROOM,
    PAUSED,
    apply_split,
    has_room,
    load_node,
    plant,
    search_node,
)
from hornbeam.learn.growth.nodes import LEAF_LIMIT, LOW_GAIN, SPLIT, stop_reason
from hornbeam.learn.growth.state import Growth
from hornbeam.learn.lookahead.costs import cut_back, row_loss
from hornbeam.learn.lookahead.posing import pose_row, sum_posed_rows
from hornbeam.learn.lookahead.rollouts import NO_ROOM, look_ahead, probe, roll_back
from hornbeam.learn.lookahead.state import UNGUIDED, Pass
from hornbeam.learn.search.state import AMOUNTS, LEARN, NO_GAIN, TOTAL, Search
from hornbeam.learn.search.sums import begin, pose_two_classes


@inner
def _load_preferences(s: Search, g: Growth, p: Pass, frame: Any, first: int) -> None:
    """Label each row by which of two old siblings serves it better, and weigh it by how much."""
    node = g.nodes[frame.node]
    begin(s, node, g.summaries, frame)
    pose_two_classes(s)
    least = 1e-9 * node.impurity  # a row without a preference still counts toward a level or a limit
    for i in range(node.rows):
        row = p.ids[i] = s.arena[frame.start + i]
        lead = row_loss(s, g, p, first, row) - row_loss(s, g, p, first + 1, row)
        weight = g.weights[frame.start + node.rows + i] * (abs(lead) + least)
        pose_row(s, row, int(lead > 0), weight)
    sum_posed_rows(s, frame.start, node.rows)


@inner
def _hand_down(s: Search, g: Growth, p: Pass, node: Any, first: int) -> None:
    """Give the children of a node that was just split their guides: the old siblings, whichever way round suits."""
    lead = 0.0
    for i in range(node.rows if first != UNGUIDED else 0):
        row = s.rows[p.ids[i]]
        lead += row.weight if int(row.slot) == g.sides[p.ids[i]] else -row.weight
    for branch in range(node.n_children):
        p.notes[node.child + branch].guide = UNGUIDED if first == UNGUIDED else first + (branch ^ (lead < 0))


@inner
def _measure_gain(g: Growth, node: Any) -> None:
    """The true fall in impurity, in the place of the merit that the split was chosen by."""
    below = 0.0
    for child in range(node.child, node.child + node.n_children):
        below += g.nodes[child].impurity * g.nodes[child].weight
    node.gain = max(node.impurity - below / node.weight, 0.0)


@inner
def _step(s: Search, g: Growth, p: Pass) -> bool:
    """Settle the top frame, or move its guide down. False for lack of room."""
    frame, settings = g.frames[g.used[0].frames - 1], p.settings[0]
    node, note, first, best = g.nodes[frame.node], p.notes[frame.node], UNGUIDED, 0
    if node.stop == SPLIT and note.guide != UNGUIDED and g.nodes[note.guide].n_children:
        first = g.nodes[note.guide].child
        _load_preferences(s, g, p, frame, first)
        favourite = int(s.stats[TOTAL, AMOUNTS + 1] > s.stats[TOTAL, AMOUNTS])
        best = search_node(s, g, frame, NO_GAIN)
        if best < 0 or s.found[best].gain <= settings.alpha * p.notes[first + 1 - favourite].leaves + s.now[0].tie:
            note.guide = first + favourite  # the other subtree does not earn its leaves
            return True
    elif node.stop == SPLIT and settings.breadth == 0:
        node.stop = LEAF_LIMIT
    elif node.stop == SPLIT:
        guide = probe(s, g, p, frame) if note.guide == UNGUIDED and settings.probes else UNGUIDED
        if guide != UNGUIDED:
            note.guide = UNGUIDED if guide == NO_ROOM else guide
            return guide != NO_ROOM
        load_node(s, g, frame)
        if settings.breadth > 1:
            stop = look_ahead(s, g, p, frame)
            if stop == NO_ROOM:
                return False
            node.stop = stop
        else:
            best = search_node(s, g, frame, NO_GAIN)
            node.stop = LOW_GAIN if best >= 0 and s.found[best].gain < settings.least_gain else stop_reason(s, best)
    if node.stop != SPLIT:
        g.used[0].frames -= 1
    elif apply_split(s, g, s.found[best], False):
        _hand_down(s, g, p, node, first)
        if s.rules[0].missing == LEARN:
            _measure_gain(g, node)
    else:
        return False
    return True


@kernel
def run_pass(search: Search, growth: Growth, state: Pass, n_rows: int, guide: int, effort: int) -> int:
    """Write and cut back a tree for the frame on the stack, which has `n_rows` rows; or with 0, go on after a pause."""
    s, g, p = reference(search), reference(growth), reference(state)
    if p.before[0].frames:
        roll_back(g, p)
    if n_rows:
        plant(s, g, g.frames[0], n_rows)
        p.result[0].root, p.result[0].hidden = g.frames[0].node, 0
        p.notes[g.frames[0].node].guide = guide
    while g.used[0].frames:
        if effort < 0:
            return PAUSED
        frame = g.frames[g.used[0].frames - 1]
        effort -= (frame.stop - frame.start) * p.settings[0].breadth ** 2
        if not (has_room(g) and _step(s, g, p)):
            return NEEDS_ROOM
    cut_back(s, g, p, p.result[0].root)
    return DONE
