"""How much each column contributes to a model."""

import numpy as np

from hornbeam.data.schema import Schema
from hornbeam.explain.extent import trees_of
from hornbeam.kernels.records import Array
from hornbeam.tree.ensemble import Model
from hornbeam.tree.tree import Tree


def _by_source(schema: Schema, amounts: Array) -> Array:
    """From an amount for each column and each sum, to one for each column. A sum's columns share it equally."""
    width = len(schema.raw.columns)
    own = amounts[:width].astype(float)
    for index in range(width, len(amounts)):
        sources = schema.sources(index)
        own[sources] += amounts[index] / len(sources)
    return own


def _margin_gains(tree: Tree) -> Array:
    """By node: its weight, times the variance among its children of the mean that is added below it."""
    from hornbeam.explain.shapley.linear import mean_margins

    parents, weights, size = tree.nodes["parent"][1:], tree.nodes["weight"][1:], len(tree.nodes)
    means, totals = mean_margins(tree)[1:], np.bincount(parents, weights, size)
    centres = np.bincount(parents, weights * means, size) / np.where(totals > 0, totals, 1)
    return np.bincount(parents, weights * (means - centres[parents]) ** 2, size)


def total_gains(tree: Tree) -> Array:
    """Each column's fall in impurity, times weight, over its splits. A surrogate earns a share of it.

    With linear leaves, a split and a term each earn the variance that they give the margins of their node's rows.
    """
    inner, weights = {name: tree.nodes[name][~tree.is_leaf] for name in ("split", "n_splits")}, tree.nodes["weight"]
    by_node = _margin_gains(tree) if tree.formulas else np.maximum(tree.nodes["gain"], 0) * weights
    credit = tree.splits["adjusted"].copy()
    credit[inner["split"]] = 1
    earned = credit * np.repeat(by_node[~tree.is_leaf], inner["n_splits"])
    gains = _by_source(tree.schema, np.bincount(tree.splits["column"], earned, len(tree.schema.columns)))
    if tree.formulas:
        terms = tree.formulas.terms
        np.add.at(gains, terms["column"], weights[terms["node"]] * terms["coefficient"] ** 2 * terms["variance"])
    return gains


def importances(model: Model) -> Array:
    """Each column's share of the gain of all the trees, in the schema's order. All are zero for a lone leaf."""
    gains = sum(map(total_gains, trees_of(model)), np.zeros(len(model.schema.raw.columns)))
    return gains / (gains.sum() or 1)
