"""The search beyond greedy. A sweep writes a new tree from the root down, after the last one, in the same arrays.

Where the last tree has a split, the sweep refits it: it takes the split that best sends each row to the old subtree
that serves it better. Elsewhere it looks ahead: it tries a few splits, grows each greedily, and takes the cheapest.
"""

from typing import Any

from numpy import uint64

from hornbeam.kernels.jit import inner, kernel, reference
from hornbeam.learn.growth.depth_first import DONE, NEEDS_ROOM, PAUSED, apply_split, has_room, load_node, plant
from hornbeam.learn.growth.nodes import LEAF_LIMIT, LOW_GAIN, SPLIT, verdict
from hornbeam.learn.lookahead.costs import cut_back, row_loss
from hornbeam.learn.lookahead.rollouts import NO_ROOM, look_ahead, probe, roll_back
from hornbeam.learn.lookahead.state import UNGUIDED, Sweep
from hornbeam.learn.search.columns import best_split
from hornbeam.learn.search.gains import clear
from hornbeam.learn.search.segments import add_entries, begin, set_row
from hornbeam.learn.search.state import AMOUNTS, LEARN, MISCLASSIFICATION, NO_GAIN, TIE, TOTAL, Growth, Search


@inner
def _load_preferences(s: Search, g: Growth, w: Sweep, frame: Any, first: int) -> None:
    """Label each row by which of two old siblings serves it better, and weigh it by how much."""
    node, now, criterion = g.nodes[frame.node], s.now[0], s.rules[0].criterion
    begin(s, node, g.counts, frame.node)
    now.criterion, now.width = MISCLASSIFICATION, AMOUNTS + 2
    least = 1e-9 * node.impurity  # a row without a preference still counts toward a level or a limit
    for i in range(node.rows):
        row = w.ids[i] = s.arena[frame.start + i]
        lead = row_loss(g, w, criterion, first, uint64(row)) - row_loss(g, w, criterion, first + 1, uint64(row))
        weight = g.weights[frame.start + node.rows + i] * (abs(lead) + least)
        set_row(s.rows[row], AMOUNTS + 2, int(lead > 0), weight, 1.0, weight)
    clear(s, TOTAL)
    add_entries(s, TOTAL, frame.start, frame.start + node.rows)
    now.impurity = min(s.stats[TOTAL, AMOUNTS], s.stats[TOTAL, AMOUNTS + 1])
    now.tie = TIE * (s.stats[TOTAL, AMOUNTS] + s.stats[TOTAL, AMOUNTS + 1])


@inner
def _hand_down(s: Search, g: Growth, w: Sweep, node: Any, first: int) -> None:
    """Give the children of a node that was just split their guides: the old siblings, whichever way round suits."""
    lead = 0.0
    for i in range(node.rows if first != UNGUIDED else 0):
        row = s.rows[w.ids[i]]
        lead += row.weight if int(row.slot) == g.sides[w.ids[i]] else -row.weight
    for branch in range(node.n_children):
        w.notes[node.child + branch].guide = UNGUIDED if first == UNGUIDED else first + (branch ^ (lead < 0))


@inner
def _measure_gain(g: Growth, node: Any) -> None:
    """The true fall in impurity, in the place of the merit that the split was chosen by."""
    below = 0.0
    for child in range(node.child, node.child + node.n_children):
        below += g.nodes[child].impurity * g.nodes[child].weight
    node.gain = max(node.impurity - below / node.weight, 0.0)


@inner
def _step(s: Search, g: Growth, w: Sweep) -> bool:
    """Settle the top frame, or move its guide down. False for lack of room."""
    frame, aim = g.frames[g.used[0].frames - 1], w.aim[0]
    node, note, first, best = g.nodes[frame.node], w.notes[frame.node], UNGUIDED, 0
    if node.stop == SPLIT and note.guide != UNGUIDED and g.nodes[note.guide].n_children:
        first = g.nodes[note.guide].child
        _load_preferences(s, g, w, frame, first)
        favourite = int(s.stats[TOTAL, AMOUNTS + 1] > s.stats[TOTAL, AMOUNTS])
        best = best_split(s, frame.start + 2 * node.rows, frame.stop, frame.seed, NO_GAIN)
        if best < 0 or s.found[best].gain <= aim.price * w.notes[first + 1 - favourite].leaves + s.now[0].tie:
            note.guide = first + favourite  # the other subtree does not earn its leaves
            return True
    elif node.stop == SPLIT and aim.breadth == 0:
        node.stop = LEAF_LIMIT
    elif node.stop == SPLIT:
        guide = probe(s, g, w, frame) if note.guide == UNGUIDED and aim.probes else UNGUIDED
        if guide != UNGUIDED:
            note.guide = UNGUIDED if guide == NO_ROOM else guide
            return guide != NO_ROOM
        load_node(s, g, frame)
        if aim.breadth > 1:
            stop = look_ahead(s, g, w, frame)
            if stop == NO_ROOM:
                return False
            node.stop = stop
        else:
            best = best_split(s, frame.start + 2 * node.rows, frame.stop, frame.seed, NO_GAIN)
            node.stop = LOW_GAIN if best >= 0 and s.found[best].gain < aim.least_gain else verdict(s, best)
    if node.stop != SPLIT:
        g.used[0].frames -= 1
    elif apply_split(s, g, s.found[best], False):
        _hand_down(s, g, w, node, first)
        if s.rules[0].missing == LEARN:
            _measure_gain(g, node)
    else:
        node.n_children = 0
        return False
    return True


@kernel
def sweep(search: Search, growth: Growth, state: Sweep, n_rows: int, guide: int, effort: int) -> int:
    """Write and cut back a tree for the frame on the stack, which has `n_rows` rows; or with 0, go on after a pause.

    `growth.used` has a second record, which marks where a trial began.
    """
    s, g, w = reference(search), reference(growth), reference(state)
    if g.used[1].frames:
        roll_back(g)
    if n_rows:
        plant(s, g, g.frames[0], n_rows)
        w.aim[0].root = g.frames[0].node
        w.notes[g.frames[0].node].guide = guide
    while g.used[0].frames:
        if effort < 0:
            return PAUSED
        frame = g.frames[g.used[0].frames - 1]
        effort -= (frame.stop - frame.start) * w.aim[0].breadth ** 2
        if not (has_room(s, g) and _step(s, g, w)):
            return NEEDS_ROOM
    cut_back(g, w, w.aim[0].root)
    return DONE
