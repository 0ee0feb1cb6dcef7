"""C4.5's pruning, which judges a subtree by an upper confidence limit on its training errors."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy import uint64

from hornbeam.kernels.jit import inner, kernel, reference
from hornbeam.kernels.records import PASS, SPREAD, Array, Stop
from hornbeam.tree.branching import placed

ALLOWANCE = 0.1 + 1e-6  # errors by which a simpler tree may be worse, and still win
PRUNED = int(Stop.PRUNED)

# A node and its rows. `top` is where the free space begins. The rows that the parent spreads are kept once for all
# siblings, from `spread` to `spread_stop`, until the visit's turn comes to take its `share` of them.
VISIT = np.dtype(
    [(name, int) for name in ("node", "start", "stop", "top", "spread", "spread_stop")]
    + [("share", float), ("opened", bool)],
    align=True,
)


class Pruning(NamedTuple):
    nodes: Array
    splits: Array
    points: Array
    branches: Array
    layout: Array
    y: Array
    factors: Array  # by class: its weight here over its true weight
    rows: Array  # a stack of the visits' rows, each in rising order, which starts with the table's
    weights: Array  # beside `rows`
    sides: Array  # scratch, for one visit's rows
    counts: Array  # scratch, by class
    node_counts: Array  # nodes x classes: the weights that reach each node in the end
    errors: Array  # by node: the estimated errors of its subtree
    visits: Array  # twice as many as nodes
    limit: Array  # the confidence, and its normal quantile


@inner
def _upper_errors(weight: float, errors: float, z: float) -> float:
    if errors + 0.5 >= weight:
        return max(weight, errors)
    rate, square = (errors + 0.5) / weight, z * z / weight
    return weight * (rate + square / 2 + z * math.sqrt((rate * (1 - rate) + square / 4) / weight)) / (1 + square)


@inner
def _leaf_errors(p: Pruning, visit: Any) -> float:
    """The estimated errors of one leaf for a visit's rows."""
    counts, rows, weights, y = p.counts, p.rows, p.weights, p.y
    for label in range(len(counts)):
        counts[label] = 0.0
    for i in range(visit.start, visit.stop):
        counts[uint64(y[uint64(rows[uint64(i)])])] += weights[uint64(i)]
    weight = most = 0.0
    for label in range(len(counts)):
        weight, most = weight + counts[label], max(most, counts[label])
    if weight < 1e-6:
        return 0.0
    errors = weight - most
    if errors >= 1:
        return _upper_errors(weight, errors, p.limit[1])
    flawless = weight * (1 - p.limit[0] ** (1 / weight))
    return flawless + errors * (max(_upper_errors(weight, 1.0, p.limit[1]), 1.0) - flawless)


@inner
def _deal(p: Pruning, visit: Any, first: int, lasting: bool) -> bool:
    """Write a visit for each child from `first` on, with its rows. False if there is no room for them."""
    node, start, stop, top = p.nodes[visit.node], visit.start, visit.stop, visit.top
    visits, rows, weights, sides = p.visits, p.rows, p.weights, p.sides
    splits, points, branches, layout = p.splits, p.points, p.branches, p.layout
    end = top + stop - start
    if end > len(rows):
        return False
    for branch in range(node.n_children):
        visits[first + branch].stop, visits[first + branch].share = 0, 0.0
    spread, known = end, 0.0
    for i in range(start, stop):
        side = placed(node, splits, points, branches, layout, rows[uint64(i)])
        side = sides[uint64(i - start)] = node.fallback if side == PASS else side
        if side == SPREAD:
            spread -= 1
        else:
            weight = weights[uint64(i)] / p.factors[uint64(p.y[uint64(rows[uint64(i)])])]
            visits[uint64(first + side)].stop += 1
            visits[uint64(first + side)].share += weight
            known += weight
    for branch in range(node.n_children):
        child = visits[first + branch]
        child.share = child.share / known if known > 0 else 1 / node.n_children
        child.start, top = top, top + child.stop
        child.node, child.stop, child.top, child.opened = node.child + branch, child.start, end, False
        child.spread, child.spread_stop = spread if child.share > 0 else end, end
        if lasting:
            p.nodes[child.node].share = child.share
    for i in range(start, stop):
        side, at = sides[uint64(i - start)], spread
        if side == SPREAD:
            spread += 1
        else:
            at = visits[uint64(first + side)].stop
            visits[uint64(first + side)].stop += 1
        rows[uint64(at)], weights[uint64(at)] = rows[uint64(i)], weights[uint64(i)]
    return True


@inner
def _take_share(p: Pruning, visit: Any) -> bool:
    """Merge a visit's share of the spread rows with its own, in the free space. False if there is no room."""
    rows, weights, own, spread = p.rows, p.weights, visit.start, visit.spread
    if spread == visit.spread_stop:
        return True
    end = visit.top + visit.stop - own + visit.spread_stop - spread
    if end > len(rows):
        return False
    for at in range(visit.top, end):
        if spread == visit.spread_stop or (own < visit.stop and rows[uint64(own)] < rows[uint64(spread)]):
            rows[uint64(at)], weights[uint64(at)] = rows[uint64(own)], weights[uint64(own)]
            own += 1
        else:
            rows[uint64(at)], weights[uint64(at)] = rows[uint64(spread)], weights[uint64(spread)] * visit.share
            spread += 1
    visit.start, visit.stop, visit.top, visit.spread = visit.top, end, end, spread
    return True


@inner
def _raised_errors(p: Pruning, bottom: int, child: int, enough: float) -> float:
    """The estimated errors of a child's subtree on the rows of the visit below `bottom`; NaN for lack of room."""
    visits, errors, count = p.visits, 0.0, bottom + 1
    visits[bottom] = visits[bottom - 1]
    visits[bottom].node = child
    while count > bottom and errors <= enough:
        count -= 1
        visit = visits[count]
        width = p.nodes[visit.node].n_children
        if not _take_share(p, visit):
            return math.nan
        if visit.stop > visit.start and width == 0:
            errors += _leaf_errors(p, visit)
        elif visit.stop > visit.start:
            if not _deal(p, visit, count, False):
                return math.nan
            count += width
    return errors


@kernel
def prune(pruning: Pruning) -> bool:
    """From the leaves up, keep each subtree, or put a leaf or its heaviest branch in its place.

    False if `rows` is too short, and then the nodes are spoilt.
    """
    p = reference(pruning)
    nodes, visits, count = p.nodes, p.visits, 1
    while count:
        visit = visits[count - 1]
        node = nodes[visit.node]
        if not _take_share(p, visit):
            return False
        if node.n_children and not visit.opened:
            visit.opened = True
            if not _deal(p, visit, count, True):
                return False
            count += node.n_children
            continue
        as_leaf = p.errors[visit.node] = _leaf_errors(p, visit)
        node.weight, node.rows = 0.0, visit.stop - visit.start
        for label in range(len(p.counts)):
            p.node_counts[visit.node, label] = p.counts[label] / p.factors[label]
            node.weight += p.counts[label]
        as_tree, heaviest, n_leaves = 0.0, node.child, 0
        for child in range(node.child, node.child + node.n_children):
            as_tree += p.errors[child]
            n_leaves += max(nodes[child].removed, 1)
            heaviest = child if nodes[child].weight >= nodes[heaviest].weight - 1e-6 else heaviest
        if node.n_children:
            node.removed, raised = n_leaves, as_leaf
            if node.pinned:
                as_leaf = raised = math.inf
            elif nodes[heaviest].n_children:
                raised = _raised_errors(p, count, heaviest, as_tree + ALLOWANCE)
            if raised != raised:
                return False
            if as_leaf <= min(as_tree, raised) + ALLOWANCE:
                node.n_children, node.stop = 0, PRUNED
            elif raised <= as_tree + ALLOWANCE:
                below = nodes[heaviest]
                node.child, node.n_children, node.fallback = below.child, below.n_children, below.fallback
                node.split, node.n_splits, visit.opened = below.split, below.n_splits, False
                continue
            else:
                p.errors[visit.node] = as_tree
        count -= 1
    return True
