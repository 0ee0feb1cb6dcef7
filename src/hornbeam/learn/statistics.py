"""Filling in a tree's statistics from the rows that its splits route."""

from dataclasses import replace

import numpy as np

from hornbeam.data.table import Table
from hornbeam.kernels.records import SPREAD, Array, copied
from hornbeam.learn.plan import plan_of
from hornbeam.learn.rows import rows_for_fit
from hornbeam.learn.scoring import impurities
from hornbeam.tree.routing import Visits, visits
from hornbeam.tree.tree import Tree


def restated(tree: Tree, table: Table) -> Tree:
    """The same splits and fallbacks, with the statistics of a table under the tree's own options."""
    plan = plan_of(tree)
    return with_statistics(tree, rows_for_fit(table, plan), plan.criterion)


def _rows_reaching(tree: Tree, visited: Visits) -> Array:
    """A row that is spread over several leaves counts once in each node above any of them."""
    size, parents = len(tree.nodes), tree.nodes["parent"]
    whole = visited.shares == 1
    reaching = tree.summed_up(np.bincount(visited.leaves[whole], minlength=size))
    pairs = np.unique(visited.leaves[~whole].astype(np.int64) << 32 | visited.rows[~whole])
    for level in reversed(tree.levels if len(pairs) else []):
        first = np.searchsorted(pairs, level.start << 32)
        nodes, rows = pairs[first:] >> 32, pairs[first:] & 0xFFFFFFFF
        np.add.at(reaching, nodes, 1)
        pairs = np.union1d(pairs[:first], parents[nodes].astype(np.int64) << 32 | rows)
    return reaching


def _moments(tree: Tree, leaves: Array, y: Array, weights: Array, totals: Array) -> tuple[Array, Array]:
    """Each node's mean and variance. Sums are taken about nearby values, so that a large offset costs no digits."""
    size, parents = len(tree.nodes), tree.nodes["parent"]
    divisors, means = np.where(totals > 0, totals, 1), np.zeros(size)
    means[leaves] = y
    means += np.bincount(leaves, weights * (y - means[leaves]), size) / divisors
    squares = np.bincount(leaves, weights * (y - means[leaves]) ** 2, size)
    for level in reversed(tree.levels[1:]):
        above = parents[level]
        np.add.at(means, above, means[level] * (totals[level] / divisors[above]))
        np.add.at(squares, above, squares[level] + totals[level] * (means[level] - means[above]) ** 2)
    return means, squares / divisors


def with_statistics(tree: Tree, table: Table, criterion: str) -> Tree:
    visited = rows, leaves, shares = visits(tree, table.features)
    y, size, n_classes = table.target[rows], len(tree.nodes), tree.schema.n_classes
    weights = shares if table.weights is None else shares * table.weights[rows]
    nodes, counts = copied(tree.nodes), np.zeros((size, 0))
    nodes["rows"] = _rows_reaching(tree, visited)
    nodes["weight"] = totals = tree.summed_up(np.bincount(leaves, weights, size))
    if n_classes:
        places = leaves.astype(np.int64) * n_classes + y
        counts = tree.summed_up(np.bincount(places, weights, size * n_classes).reshape(size, n_classes))
        nodes["impurity"] = impurities(counts, criterion)
    else:
        nodes["mean"], nodes["impurity"] = _moments(tree, leaves, y, weights, totals)
    return with_gains(replace(tree, nodes=nodes, counts=counts))


def with_gains(tree: Tree) -> Tree:
    """With the gains and shares that follow from the nodes' weights and impurities."""
    nodes, size = copied(tree.nodes), len(tree.nodes)
    totals, parents = nodes["weight"], nodes["parent"][1:]
    divisors = np.where(totals > 0, totals, 1)
    below = np.bincount(parents, (totals * nodes["impurity"])[1:], size)
    nodes["gain"] = ~tree.is_leaf * np.maximum(nodes["impurity"] - below / divisors, 0)
    spread = nodes["fallback"][parents] == SPREAD
    nodes["share"][1:] = np.where(spread, nodes["share"][1:], totals[1:] / divisors[parents])
    return replace(tree, nodes=nodes)
