"""The class of interest, to which rates and contributions refer."""

import numpy as np

from hornbeam.tree.tree import Tree


def positive_class(tree: Tree) -> int | None:
    """The one that was named; or else the rarer of two, and on a tie the later."""
    if tree.policy.positive is not None or tree.schema.n_classes != 2:
        return tree.policy.positive
    factors = np.array(tree.record.class_weights or 1.0)
    first, second = tree.counts[0] / np.where(factors > 0, factors, 1)  # as in the table, before `class_weight`
    return 0 if first < second * (1 - 1e-9) else 1
