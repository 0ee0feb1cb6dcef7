"""What a tree costs: its risk on the training rows, and the price of its splits."""

import math
from typing import Any

from hornbeam.kernels.jit import inline, inner
from hornbeam.kernels.records import PASS, Stop
from hornbeam.learn.lookahead.state import Sweep
from hornbeam.learn.search.levels import FREE_LEVELS
from hornbeam.learn.search.state import ENTROPY, Growth
from hornbeam.tree.branching import placed

PRUNED = int(Stop.PRUNED)


@inner
def leaf_risk(g: Growth, w: Sweep, index: int) -> float:
    """A node's risk as a leaf. Its answer is noted."""
    node, n_classes = g.nodes[index], g.counts.shape[1]
    least = math.inf if n_classes else 0.0
    for answer in range(n_classes):
        lost = 0.0 if len(g.loss) else node.weight - g.counts[index, answer]
        for label in range(len(g.loss)):
            lost += g.counts[index, label] * g.loss[label, answer]
        if lost < least:
            least, w.notes[index].answer = lost, answer
    return least + w.aim[0].blend * node.impurity * node.weight


@inner
def cut_back(g: Growth, w: Sweep, root: int) -> float:
    """Remove the splits that do not pay from the newest tree, and return its cost."""
    notes = w.notes
    for index in range(g.used[0].nodes - 1, root - 1, -1):
        node, note = g.nodes[index], notes[index]
        risk = note.cost = leaf_risk(g, w, index)
        note.leaves = 1
        if node.n_children:
            cost, leaves = 0.0, 0
            for child in range(node.child, node.child + node.n_children):
                cost += notes[child].cost
                leaves += notes[child].leaves
            split = g.splits[node.split]
            luck = max(split.stop - split.start - FREE_LEVELS, 0) / node.rows
            cost += luck * cost + w.aim[0].price * (node.n_children - 1)
            if cost < risk or w.aim[0].price == 0:
                note.cost, note.leaves = cost, leaves
            else:
                node.n_children, node.stop = 0, PRUNED
    return notes[root].cost


@inline
def row_loss(g: Growth, w: Sweep, criterion: int, at: int, row: Any) -> float:
    """What a unit of a row's weight would add to the risk of the leaf that it reaches from a node."""
    nodes, y = g.nodes, g.y[row]
    while nodes[at].n_children:
        branch = placed(nodes[at], g.splits, g.points, g.branches, g.layout, g.table_rows[row])
        at = nodes[at].child + (nodes[at].fallback if branch == PASS else branch)
    leaf = nodes[at]
    if g.counts.shape[1] == 0:
        return (y - leaf.mean) ** 2
    label, answer = int(y), w.notes[at].answer
    share = g.counts[at, label] / leaf.weight
    if criterion == ENTROPY:
        surprise = -math.log2((share * leaf.rows + 0.1) / (leaf.rows + 0.2))
    else:
        surprise = 2 - 2 * share - leaf.impurity
    return (g.loss[label, answer] if len(g.loss) else 1.0 * (label != answer)) + w.aim[0].blend * surprise
