"""What a tree's monotonic constraints did to it."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from hornbeam.kernels.records import Array
from hornbeam.tree.monotonic import Bounds
from hornbeam.tree.tree import Tree


def unbounded_values(tree: Tree) -> dict[int, float]:
    """For each node that a bound holds back, the value, or the second class's probability, that it would have had."""
    if not tree.policy.directions:
        return {}
    bounds, free = Bounds(tree), tree.estimates(None)[:, -1]
    values = tree.estimates(bounds)[:, -1]
    held = ((values == bounds.lower) | (values == bounds.upper)) & ~np.isclose(values, free, 1e-9, 0)
    held &= (values == tree.values[:, -1]) & (tree.nodes["weight"] > 0)
    return dict(zip(np.flatnonzero(held).tolist(), free[held].tolist(), strict=True))


def search_bounds(tree: Tree, factors: Array | None) -> Bounds:
    """As growth has them: before any shrinkage, and under the factors by which its search weighs the classes."""
    scale = () if factors is None else tuple(factors.tolist())
    growing = replace(tree, policy=structs.replace(tree.policy, shrink=0.0, class_scale=scale))
    growing.estimates(bounds := Bounds(growing))
    return bounds
