"""Filling in a tree's statistics from the rows that its splits route."""

from dataclasses import replace

import numpy as np

from hornbeam.data.table import Table
from hornbeam.kernels.records import SPREAD, Array, copied
from hornbeam.learn.plan import plan_of
from hornbeam.learn.rows import rows_for_fit
from hornbeam.learn.scoring import impurities
from hornbeam.tree.routing import Visits, visits_by_rows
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
    pairs = np.sort(visited.leaves[~whole].astype(np.int64) << 32 | visited.rows[~whole])
    for level in reversed(tree.levels if len(pairs) else []):
        first = np.searchsorted(pairs, level.start << 32)
        nodes, rows = pairs[first:] >> 32, pairs[first:] & 0xFFFFFFFF
        np.add.at(reaching, nodes, 1)
        pairs = np.sort(np.append(pairs[:first], parents[nodes].astype(np.int64) << 32 | rows))
        pairs = pairs[np.diff(pairs, prepend=-2 << 32) > 0]  # np.unique would hash them, which is far slower
    return reaching


def _add_moments(moments: Array, leaves: Array, y: Array, weights: Array) -> None:
    """To each leaf's weight, mean and squared error. Sums are about nearby values, so an offset costs no digits."""
    totals, means, squares = moments
    size, added, centres = len(totals), np.bincount(leaves, weights, len(totals)), np.zeros(len(totals))
    centres[leaves] = y
    centres += np.bincount(leaves, weights * (y - centres[leaves]), size) / np.where(added > 0, added, 1)
    share = added / np.where(added > 0, totals + added, 1)
    squares += np.bincount(leaves, weights * (y - centres[leaves]) ** 2, size) + totals * share * (centres - means) ** 2
    means += share * (centres - means)
    totals += added


def _moments(tree: Tree, totals: Array, means: Array, squares: Array) -> tuple[Array, Array]:
    """Each node's mean and variance, from its weight and the leaves' means and squared errors."""
    divisors, parents = np.where(totals > 0, totals, 1), tree.nodes["parent"]
    for level in reversed(tree.levels[1:]):
        above = parents[level]
        np.add.at(means, above, means[level] * (totals[level] / divisors[above]))
        np.add.at(squares, above, squares[level] + totals[level] * (means[level] - means[above]) ** 2)
    return means, squares / divisors


def with_statistics(tree: Tree, table: Table, criterion: str) -> Tree:
    nodes, size, n_classes = copied(tree.nodes), len(tree.nodes), tree.schema.n_classes
    nodes["rows"], counts, moments = 0, np.zeros((size, n_classes)), np.zeros((3, size))
    for visited in visits_by_rows(tree, table.features):
        rows, leaves, shares = visited
        y, weights = table.target[rows], shares if table.weights is None else shares * table.weights[rows]
        nodes["rows"] += _rows_reaching(tree, visited)
        if n_classes:
            counts += np.bincount(leaves.astype(np.int64) * n_classes + y, weights, counts.size).reshape(counts.shape)
            moments[0] += np.bincount(leaves, weights, size)
        else:
            _add_moments(moments, leaves, y, weights)
    nodes["weight"] = totals = tree.summed_up(moments[0])
    if n_classes:
        counts = tree.summed_up(counts)
        nodes["impurity"] = impurities(counts, criterion)
    else:
        nodes["mean"], nodes["impurity"] = _moments(tree, totals, *moments[1:])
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
