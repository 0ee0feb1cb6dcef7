"""Writing a growing tree's records, and deciding when a node stays a leaf."""

import math
from typing import Any

from hornbeam.kernels.jit import inline, inner
from hornbeam.kernels.records import NO_LABEL, PASS, SPREAD, Stop
from hornbeam.learn.growth.state import Growth
from hornbeam.learn.growth.tallies import clear_tallies, summarise
from hornbeam.learn.search.columns import mixed, typical_rank
from hornbeam.learn.search.segments import entries_of
from hornbeam.learn.search.state import AMOUNTS, BLANK, FIRST, FRACTIONAL, IMPUTE, OWN, SIZE, TIE, WEIGHT, Search

# Plain numbers, which compile faster than enum members.
SPLIT, PURE, DEPTH, FEW_ROWS, NO_SPLIT, LOW_GAIN, LEAF_LIMIT, _, EMPTY, PRUNED = map(int, list(Stop)[:10])


@inner
def add_nodes(g: Growth, count: int) -> int:
    """Append empty leaves, each with an empty tally, and return the first."""
    first = g.used[0].nodes
    g.used[0].nodes += count
    clear_tallies(g.tallies, count)
    for index in range(first, first + count):
        node = g.nodes[index]
        node.n_children = node.n_splits = node.pinned = node.removed = node.fallback = node.rows = 0
        node.weight = node.share = node.impurity = node.gain = node.candidates = 0.0
        node.label = NO_LABEL
    return first


@inner
def settle(s: Search, g: Growth, index: int, branch: int, depth: int) -> None:
    """Give a node the statistics of a branch's tally, and set `stop` to SPLIT if a split is to be sought."""
    node, rules = g.nodes[index], s.rules[0]
    if g.tallies[branch, SIZE] == 0:
        node.stop = EMPTY
        for output in range(rules.n_outputs):
            g.summaries[index, output] = 0.0
        return
    summarise(s, g, index, g.tallies[branch])
    size = node.weight if rules.sizes_by_weight else node.rows
    if node.impurity <= (1e-15 if rules.n_classes else 0.0):
        node.stop = PURE
    elif depth >= rules.max_depth:
        node.stop = DEPTH
    elif size < rules.min_split or node.weight < 2 * rules.min_weight:
        node.stop = FEW_ROWS
    else:
        node.stop = SPLIT


@inner
def set_fallback(s: Search, g: Growth, node: Any) -> None:
    """Give the children their shares of the true weight tallied so far, and the node its heavier branch."""
    children, total, heaviest = g.nodes[node.child :], 0.0, 0
    for branch in range(node.n_children):
        child = children[branch]
        child.share = 0.0 if len(g.factors) else g.tallies[branch, WEIGHT]
        for label in range(len(g.factors)):
            child.share += g.tallies[branch, AMOUNTS + label] / g.factors[label]
        total += child.share
        if child.share > children[heaviest].share * (1 + TIE):
            heaviest = branch
    for branch in range(node.n_children):
        children[branch].share /= total
    node.fallback = SPREAD if s.rules[0].missing == FRACTIONAL else heaviest


@inner
def best_label(g: Growth, index: int) -> Any:
    """The class that costs a node's rows least, and that cost."""
    best, least = 0, math.inf
    for answer in range(g.summaries.shape[1]):
        cost = 0.0 if len(g.costs) else g.nodes[index].weight - g.summaries[index, answer]
        for label in range(len(g.costs)):
            cost += g.summaries[index, label] * g.costs[label, answer]
        if cost < least:
            best, least = answer, cost
    return best, least


@inline
def risk(s: Search, g: Growth, index: int) -> float:
    """What a node's best answer loses on its rows."""
    return best_label(g, index)[1] if s.rules[0].n_classes else g.nodes[index].impurity * g.nodes[index].weight


@inline
def _value(s: Search, g: Growth, index: int) -> float:
    return g.summaries[index, -1] / (g.nodes[index].weight if s.rules[0].n_classes else 1.0)


@inner
def inherit(s: Search, g: Growth, parent: Any, branch: int, frame: Any) -> None:
    """Fill in a child's frame but for its block, once the parent's is up to date with its split."""
    node = g.nodes[parent.node]
    frame.node, frame.depth, frame.priority, frame.cap = (
        node.child + branch,
        parent.depth + 1,
        parent.priority,
        parent.cap,
    )
    frame.seed, frame.dealt, frame.lower, frame.upper = mixed(parent.seed, branch + 1), 0, parent.lower, parent.upper
    split = g.splits[node.split]
    direction = s.columns[split.column].direction * (split.stop - split.start > 1)
    if direction:
        middle = _value(s, g, node.child) / 2 + _value(s, g, node.child + 1) / 2
        if (direction > 0) == (branch == 1):
            frame.lower = middle
        else:
            frame.upper = middle


@inner
def stop_reason(s: Search, best: int) -> int:
    """SPLIT if the search's winner gains enough, or else why the node is a leaf."""
    if best < 0:
        return NO_SPLIT
    rules, gain, tie = s.rules[0], s.found[best].gain, s.now[0].tie
    return LOW_GAIN if gain + tie < rules.min_gain or (rules.needs_gain and gain <= tie) else SPLIT


@inner
def add_point(g: Growth, split: Any, point: float, branch: int) -> None:
    g.points[split.stop], g.branches[split.stop] = point, branch
    split.stop += 1


@inner
def add_split(s: Search, g: Growth, node: Any, found: Any) -> int:
    """Append a found split to a node's, and return its number of branches. `commit` makes it last."""
    split = g.splits[node.split + node.n_splits]
    split.start = split.stop = g.splits[node.split + node.n_splits - 1].stop if node.n_splits else g.used[0].points
    node.n_splits += 1
    n_levels = s.columns[found.column].n_levels
    split.column, split.by_level, split.blank, split.other = found.column, n_levels > 0, PASS, PASS
    split.agreement = split.adjusted = 0.0
    typical = -1
    if s.rules[0].missing == IMPUTE:
        start, blanks, _ = entries_of(s, found.at)
        typical = typical_rank(s, s.classic, start, blanks, n_levels > 0)

    n_branches = 1
    if n_levels:
        every_level = s.rules[0].every_level
        for level in range(n_levels if every_level else 0):
            add_point(g, split, float(level), level)
            n_branches = n_levels
        for i in range(s.now[0].n_chosen):
            rank, branch = s.chosen[i, 0], s.chosen[i, 1]
            if every_level:
                branch = n_levels if s.chosen[branch, 0] == BLANK else int(s.values[s.chosen[branch, 0]])
            elif rank != BLANK:
                add_point(g, split, s.values[rank], branch)
            if rank in (BLANK, typical):
                split.blank = branch
            if rank != BLANK:
                n_branches = max(n_branches, branch + 1)
        if n_branches == 1:
            split.other = 0
    elif found.high == BLANK or found.low == FIRST:
        add_point(g, split, math.inf, 0)
        split.blank = 1
    else:
        add_point(g, split, s.values[found.low], 0)
        add_point(g, split, s.values[found.high], 1)
        split.blank = found.blank if typical < 0 else int(typical > found.low)
        n_branches = 2
    if found.blank == OWN:
        split.blank = n_branches
    return max(n_branches, split.blank + 1)


@inner
def open_split(s: Search, g: Growth, node: Any, found: Any) -> None:
    """Give a node a found split as its primary one, and empty children."""
    node.split, node.n_splits, node.gain = g.used[0].splits, 0, found.gain / node.weight
    node.candidates = found.candidates * s.rules[0].counts_candidates
    node.n_children = add_split(s, g, node, found)
    node.child = add_nodes(g, node.n_children)


@inline
def commit(g: Growth, node: Any) -> None:
    g.used[0].splits = node.split + node.n_splits
    g.used[0].points = g.splits[node.split + node.n_splits - 1].stop
