"""How much each column contributes to a model."""

import numpy as np

from hornbeam.explain.extent import trees_of
from hornbeam.kernels.records import Array
from hornbeam.tree.ensemble import Model
from hornbeam.tree.tree import Tree


def total_gains(tree: Tree) -> Array:
    """Each column's fall in impurity, times weight, over its splits. A surrogate earns a share of it."""
    inner = {name: tree.nodes[name][~tree.is_leaf] for name in ("split", "n_splits", "gain", "weight")}
    credit = tree.splits["adjusted"].copy()
    credit[inner["split"]] = 1
    gains = np.repeat(np.maximum(inner["gain"], 0) * inner["weight"], inner["n_splits"])
    return np.bincount(tree.splits["column"], credit * gains, len(tree.schema.columns)).astype(float)


def importances(model: Model) -> Array:
    """Each column's share of the gain of all the trees, in the schema's order. All are zero for a lone leaf."""
    gains = sum(map(total_gains, trees_of(model)), np.zeros(len(model.schema.columns)))
    return gains / (gains.sum() or 1)
