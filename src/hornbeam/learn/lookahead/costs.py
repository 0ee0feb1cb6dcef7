"""What a tree costs: its risk on the training rows, and the price of its splits."""

import math

from numpy import uint64

from hornbeam.kernels.jit import inline, inner
from hornbeam.kernels.records import PASS
from hornbeam.learn.growth.nodes import PRUNED, best_label
from hornbeam.learn.growth.state import Growth
from hornbeam.learn.lookahead.state import Pass
from hornbeam.learn.search.gains import divergence
from hornbeam.learn.search.levels import FREE_LEVELS
from hornbeam.learn.search.state import ENTROPY, Search
from hornbeam.tree.branching import placed


@inner
def leaf_risk(s: Search, g: Growth, p: Pass, index: int) -> float:
    """A node's risk as a leaf. Its label is noted."""
    node, errors = g.nodes[index], 0.0
    if s.rules[0].n_classes:
        p.notes[index].label, errors = best_label(g, index)
    return errors + p.settings[0].blend * node.impurity * node.weight


@inner
def cut_back(s: Search, g: Growth, p: Pass, root: int) -> float:
    """Remove the splits that do not pay from the newest tree, and return its cost."""
    notes, alpha = p.notes, p.settings[0].alpha
    for index in range(g.used[0].nodes - 1, root - 1, -1):
        node, note = g.nodes[index], notes[index]
        risk = note.cost = leaf_risk(s, g, p, index)
        note.leaves = 1
        if node.n_children:
            cost, leaves = 0.0, 0
            for child in range(node.child, node.child + node.n_children):
                cost += notes[child].cost
                leaves += notes[child].leaves
            split = g.splits[node.split]
            luck = max(split.stop - split.start - FREE_LEVELS, 0) / node.rows
            cost += luck * cost + alpha * (node.n_children - 1)
            if cost < risk or alpha == 0:
                note.cost, note.leaves = cost, leaves
            else:
                node.n_children, node.stop = 0, PRUNED
    return notes[root].cost


@inline
def row_loss(s: Search, g: Growth, p: Pass, at: int, row: int) -> float:
    """What a unit of a row's weight would add to the risk of the leaf that it reaches from a node."""
    nodes, rules, y = g.nodes, s.rules[0], g.y
    while nodes[at].n_children:
        branch = placed(nodes[at], g.splits, g.points, g.branches, g.layout, g.table_rows[uint64(row)])
        at = nodes[at].child + (nodes[at].fallback if branch == PASS else branch)
    if not rules.n_classes:
        error = 0.0
        for target in range(rules.n_outputs):
            centre = g.summaries[at, target]
            error += divergence(rules.loss, s.scales[target] * (y[uint64(row), target] - centre), centre)
        return error
    leaf, label, answer = nodes[at], int(y[uint64(row), 0]), p.notes[at].label
    share = g.summaries[at, label] / leaf.weight
    if rules.loss == ENTROPY:
        surprise = -math.log2((share * leaf.rows + 0.1) / (leaf.rows + 0.2))
    else:
        surprise = 2 - 2 * share - leaf.impurity
    return (g.costs[label, answer] if len(g.costs) else 1.0 * (label != answer)) + p.settings[0].blend * surprise
