"""Boosting's one kernel, which grows tree after tree."""

import math

from hornbeam.kernels.jit import inner, kernel, reference
from hornbeam.learn.boosting.best_first import grow_best_first
from hornbeam.learn.boosting.gradients import gather_rows
from hornbeam.learn.boosting.sharing import help_with, share
from hornbeam.learn.boosting.state import DRAW, UPDATE, Boost
from hornbeam.learn.growth.state import Growth
from hornbeam.learn.search.columns import mixed
from hornbeam.learn.search.state import Search
from hornbeam.tree.arranging import copy_breadth_first


@inner
def _keep(g: Growth, b: Boost, place: int) -> None:
    """Give the nodes their steps and the statistics of all the training rows, and copy the tree out."""
    nodes, kept, n_nodes = g.nodes, b.kept, g.used[0].nodes
    for index in range(n_nodes):
        nodes[index].rows, nodes[index].weight, nodes[index].impurity = 0, 0.0, math.nan
        g.summaries[index, 0] *= b.settings[0].learning_rate
    for slot in range(b.now[0].n_leaves):
        node, weight = nodes[g.frames[slot].node], 0
        for part in range(len(b.tallies)):
            node.rows, weight = node.rows + b.tallies[part, slot, 0], weight + b.tallies[part, slot, 1]
        node.weight = weight / b.settings[0].weight_scale if len(b.weights) else node.rows
    for index in range(n_nodes - 1, -1, -1):
        node = nodes[index]
        if node.n_children:
            first, second = nodes[node.child], nodes[node.child + 1]
            node.rows, node.weight = first.rows + second.rows, first.weight + second.weight
            node.gain, first.share, second.share = (
                node.gain / node.weight,
                first.weight / node.weight,
                second.weight / node.weight,
            )
    at, split, point = kept.ends[place, 0], kept.ends[place, 1], kept.ends[place, 2]
    out = kept.nodes[at:], kept.summaries[at:], kept.splits[split:], kept.points[point:], kept.branches[point:]
    counts = copy_breadth_first((nodes, g.summaries, g.splits, g.points, g.branches), out, kept.sources)
    for kind in range(3):
        kept.ends[place + 1, kind] = kept.ends[place, kind] + counts[kind]


@kernel
def grow_trees(search: Search, growth: Growth, boost: Boost, part: int, n_trees: int, n_training: int) -> None:
    """Part 0 grows so many more trees. A thread with any other part helps it."""
    s, g, b = reference(search), reference(growth), reference(boost)
    if part:
        help_with(s, g, b, part)
        return
    now, settings = b.now[0], b.settings[0]
    for place in range(n_trees):
        now.margin, now.seed = now.n_grown % len(b.margins), mixed(mixed(settings.seed, now.n_grown), 0)
        share(s, g, b, DRAW)
        grow_best_first(s, g, b, gather_rows(b, n_training))
        for slot in range(now.n_leaves):
            b.steps[slot] = g.summaries[g.frames[slot].node, 0] * settings.learning_rate
        share(s, g, b, UPDATE)
        if settings.keeps_trees:
            _keep(g, b, place)
        now.n_grown += 1
