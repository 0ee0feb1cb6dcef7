"""How much each column contributes to a tree."""

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.tree.tree import Tree


def total_gains(tree: Tree) -> Array:
    """Each column's fall in impurity, times weight, over its splits. A surrogate earns a share of it."""
    inner = tree.nodes[~tree.is_leaf]
    credit = tree.splits["adjusted"].copy()
    credit[inner["split"]] = 1
    gains = np.repeat(np.maximum(inner["gain"], 0) * inner["weight"], inner["n_splits"])
    return np.bincount(tree.splits["column"], credit * gains, len(tree.schema.columns)).astype(float)


def importances(tree: Tree) -> Array:
    """Each column's share of the total gain, in the schema's order. All are zero for a lone leaf."""
    gains = total_gains(tree)
    return gains / (gains.sum() or 1)
