"""Held-out loss against size. Both `prune="cv"` and the default choose a size from such a curve."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.learn.pruning.cost_complexity import Sequence
from hornbeam.learn.validation.held_out import HeldOut
from hornbeam.tree.tree import Tree


class FoldTree(NamedTuple):
    """A tree's subtrees, and the rows that it was not grown on."""

    sequence: Sequence
    held_out: HeldOut

    def alphas(self, per_weight: Array) -> Array:
        return per_weight * self.sequence.tree.nodes["weight"][0]

    def leaves_at(self, per_weight: Array) -> Array:
        """Alphas x nodes: whether the node is a leaf."""
        split = self.sequence.alphas > self.alphas(per_weight)[:, None]
        reached = split[:, self.sequence.tree.nodes["parent"]]
        reached[:, 0] = True
        return reached & ~split


def curve_of(folds: Iterable[FoldTree], per_weight: Array, measure: Callable[[HeldOut, Tree], Array]) -> Array:
    """At each alpha per unit of weight, the sum of a per-node measure over the leaves of every fold's subtree."""
    totals = (
        fold.sequence.totals(measure(fold.held_out, fold.sequence.tree), fold.alphas(per_weight)) for fold in folds
    )
    return np.maximum(sum(totals), 0)
