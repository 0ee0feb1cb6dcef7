"""Filling in a tree's statistics from the rows that its splits route."""

from dataclasses import replace

import numpy as np

from hornbeam.data.table import Table
from hornbeam.kernels.records import SPREAD
from hornbeam.tree.routing import visits
from hornbeam.tree.tree import Tree


def restated(tree: Tree, table: Table) -> Tree:
    """The same splits and fallbacks, with the rows, weights, counts, means, impurities and gains of a table."""
    rows, leaves, shares = visits(tree, table.features)
    y, size, n_classes = table.target[rows], len(tree.nodes), tree.schema.n_classes
    weights = shares if table.weights is None else shares * table.weights[rows]
    nodes, counts, parents = tree.nodes.copy(), np.zeros((size, 0)), tree.nodes["parent"][1:]
    nodes["rows"] = tree.summed_up(np.bincount(leaves, minlength=size))
    nodes["weight"] = total = tree.summed_up(np.bincount(leaves, weights, size))
    divisor = np.where(total > 0, total, 1)
    if n_classes:
        counts = tree.summed_up(np.bincount(leaves * n_classes + y, weights, size * n_classes).reshape(size, -1))
        nodes["impurity"] = (total > 0) * (1 - ((counts / divisor[:, None]) ** 2).sum(axis=1))
    else:
        nodes["mean"] = tree.summed_up(np.bincount(leaves, weights * y, size)) / divisor
        nodes["impurity"] = tree.summed_up(np.bincount(leaves, weights * y * y, size)) / divisor - nodes["mean"] ** 2
    below = np.bincount(parents, (total * nodes["impurity"])[1:], size)
    nodes["gain"] = ~tree.is_leaf * (nodes["impurity"] - below / divisor)
    nodes["share"][1:] = np.where(nodes["fallback"][parents] == SPREAD, nodes["share"][1:], total[1:] / divisor[parents])
    return replace(tree, nodes=nodes, counts=counts)
