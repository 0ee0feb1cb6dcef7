"""Writing a growing tree's records, and deciding when a node stays a leaf."""

import math
from typing import Any

from numpy import uint64

from hornbeam.kernels.jit import inline, inner
from hornbeam.kernels.records import PASS, Array, Stop
from hornbeam.learn.search.columns import typical_rank
from hornbeam.learn.search.gains import impurity
from hornbeam.learn.search.segments import entries_of
from hornbeam.learn.search.state import BLANK, FIRST, IMPUTE, Growth, Search

# Plain numbers, which compile faster than enum members.
SPLIT, PURE, DEPTH, FEW_ROWS, NO_SPLIT, LOW_GAIN, LEAF_LIMIT, _, EMPTY = map(int, list(Stop)[:9])


@inner
def add_nodes(g: Growth, count: int) -> int:
    """Append empty leaves, and return the first."""
    first = g.used[0].nodes
    g.used[0].nodes += count
    for index in range(first, first + count):
        node = g.nodes[index]
        node.n_children = node.n_splits = node.pinned = node.removed = node.fallback = node.rows = 0
        node.weight = node.share = node.mean = node.impurity = node.gain = 0.0
        node.verdict = math.nan
        for label in range(g.counts.shape[1]):
            g.counts[index, label] = 0.0
    return first


@inline
def tally(nodes: Array, counts: Array, index: int, y: float, weight: float) -> None:
    """Add a row to a node. In regression, `mean` holds the first target, and `gain` and `impurity` sum about it."""
    node = nodes[uint64(index)]
    if counts.shape[1]:
        counts[uint64(index), uint64(int(y))] += weight
    else:
        if node.rows == 0:
            node.mean = y
        node.gain += weight * (y - node.mean)
        node.impurity += weight * (y - node.mean) ** 2
    node.rows += 1
    node.weight += weight


@inner
def settle(rules: Any, nodes: Array, counts: Array, index: int, depth: int) -> None:
    """Turn a node's tallies into its statistics, and set `stop` to SPLIT if a split is to be sought."""
    node = nodes[index]
    if node.rows == 0:
        node.stop = EMPTY
        return
    if rules.n_classes:
        weight = 0.0
        for label in range(rules.n_classes):
            weight += counts[index, label]
        node.weight, node.impurity = weight, impurity(rules.criterion, counts, index, weight)
    else:
        shift = node.gain / node.weight
        node.mean, node.gain = node.mean + shift, 0.0
        node.impurity = max(node.impurity / node.weight - shift * shift, 0.0)
    size = node.weight if rules.quinlan else node.rows
    if node.impurity <= (1e-15 if rules.n_classes else 0.0):
        node.stop = PURE
    elif depth >= rules.max_depth:
        node.stop = DEPTH
    elif size < rules.min_split or node.weight < 2 * rules.min_weight:
        node.stop = FEW_ROWS
    else:
        node.stop = SPLIT


@inner
def risk(g: Growth, index: int) -> float:
    """What a node's best answer loses on its rows."""
    node, n_classes = g.nodes[index], g.counts.shape[1]
    least = math.inf if n_classes else node.impurity * node.weight
    for answer in range(n_classes):
        lost = 0.0 if len(g.loss) else node.weight - g.counts[index, answer]
        for label in range(len(g.loss)):
            lost += g.counts[index, label] * g.loss[label, answer]
        least = min(least, lost)
    return least


@inner
def verdict(s: Search, best: int) -> int:
    """SPLIT if the search's winner gains enough, or else why the node is a leaf."""
    if best < 0:
        return NO_SPLIT
    rules, gain, tie = s.rules[0], s.found[best].gain, s.now[0].tie
    return LOW_GAIN if gain + tie < rules.min_gain or (rules.needs_gain and gain <= tie) else SPLIT


@inner
def enter_podium(podium: Array, priority: float) -> None:
    """Put a split's priority in the place of the least, if it is greater."""
    at = 0
    if len(podium) == 0 or priority <= podium[0]:
        return
    while 2 * at + 1 < len(podium):
        child = 2 * at + 1
        child += child + 1 < len(podium) and podium[child + 1] < podium[child]
        if podium[child] >= priority:
            break
        podium[at] = podium[child]
        at = child
    podium[at] = priority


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
    split.agreement, split.adjusted = found.candidates * s.rules[0].reports_candidates, 0.0
    typical = -1
    if s.now[0].missing == IMPUTE:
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
    if found.blank == BLANK:
        split.blank = n_branches
    return max(n_branches, split.blank + 1)


@inline
def commit(g: Growth, node: Any) -> None:
    g.used[0].splits = node.split + node.n_splits
    g.used[0].points = g.splits[node.split + node.n_splits - 1].stop
