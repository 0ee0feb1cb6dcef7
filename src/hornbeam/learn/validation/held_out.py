"""What a tree's nodes lose on rows that it was not grown on.

The rows come in parts, so that each part can be scored by a choice that was made on the others. Their sums add up
across partitions of a table, and give the losses under any shrinkage.
"""

import numpy as np

from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.classes import loss_matrix
from hornbeam.tree.routing import visits
from hornbeam.tree.summing import add_to_parents
from hornbeam.tree.tree import Tree

PARTS = 5

# The losses. In regression the first three are the squared error, and so is a miss.
COST = 0  # of the decisions
SMOOTH = 1  # of the probabilities: the Brier score; where rows are to be ranked, as if all classes were as common
MISSES = 2  # the wrong labels, with the classes weighed as they will be met
LONE_MISSES = 3  # those of the root, without `class_weight`
SQUARES = 4  # of each row's miss
PRODUCTS = 5  # of each row's miss and the root's
LONE_SQUARES = 6
WEIGHT = 7


def held_out_sums(tree: Tree, table: Table, rows: Array, parts: Array) -> Array:
    """Nodes x PARTS x sums: each class's weight, or the powers 0 to 4 of the target in the root's standard units.

    `parts` has a part for each of the table's rows.
    """
    rows, leaves, shares = visits(tree, table.features, rows)
    weights = shares if table.weights is None else shares * table.weights[rows]
    places, size, n_classes = leaves * np.int64(PARTS) + parts[rows], len(tree.nodes) * PARTS, tree.schema.n_classes
    if n_classes:
        sums = np.bincount(places * n_classes + table.target[rows], weights, size * n_classes)
    else:
        y = _standard(tree, table.target[rows])
        sums = np.column_stack([np.bincount(places, weights * y**power, size) for power in range(5)])
    add_to_parents(tree.nodes["parent"].copy(), sums.reshape(len(tree.nodes), -1))
    return sums.reshape(len(tree.nodes), PARTS, -1)


def _spread(tree: Tree) -> float:
    return float(np.sqrt(tree.nodes["impurity"][0])) or 1.0


def _standard(tree: Tree, values: Array) -> Array:
    return (values - tree.nodes["mean"][0]) / _spread(tree)


def node_losses(tree: Tree, sums: Array, *, ranking: bool, class_shares: Array | None, unit: float) -> Array:
    """Nodes x PARTS x losses, for each node as a leaf. Squared errors are counted in units of `unit`."""
    if not tree.is_classifier:
        value, scale = _standard(tree, tree.values[:, 0]), _spread(tree) ** 2 / unit
        by_sum = np.zeros((len(value), 5, WEIGHT + 1))
        by_sum[:, :3, :LONE_MISSES] = scale * (value[:, None] ** [2, 1, 0] * [1, -2, 1])[:, :, None]
        by_sum[:, :, SQUARES] = scale**2 * value[:, None] ** [4, 3, 2, 1, 0] * [1, -4, 6, -4, 1]
        by_sum[:, 2:, PRODUCTS] = scale**2 * value[:, None] ** [2, 1, 0] * [1, -2, 1]
        by_sum[:, 4, LONE_SQUARES] = scale**2
        by_sum[:, 2, LONE_MISSES], by_sum[:, 0, WEIGHT] = scale, 1.0
        return np.maximum(sums @ by_sum, 0)
    values, classes = tree.values, np.arange(tree.schema.n_classes)
    by_class = np.zeros((*values.shape, WEIGHT + 1))
    by_class[..., COST] = loss_matrix(tree.policy, len(classes)).T[tree.decisions]
    emphasis = np.array(tree.policy.class_scale or 1.0)
    if ranking:
        evening = np.where(values[0] > 0, 1 / np.maximum(values[0], 1e-300), 0.0)
        values, emphasis = values * evening / (values @ evening)[:, None], emphasis * evening
    by_class[..., SMOOTH] = emphasis * (1 - 2 * values + (values**2).sum(axis=1)[:, None])
    by_class[..., MISSES] = by_class[..., SQUARES] = tree.decisions[:, None] != classes
    guess = tree.decide(tree.counts[:1] * (1 if class_shares is None else class_shares))[0]
    by_class[..., LONE_MISSES], by_class[..., WEIGHT] = classes != guess, 1.0
    if class_shares is not None:
        by_class[..., MISSES:] *= class_shares[:, None]
    return sums @ by_class
