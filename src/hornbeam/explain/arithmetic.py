"""The arithmetic of a split: its branches' sums, their impurities and its gain."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.learn.plan import loss_of
from hornbeam.learn.scoring import impurities, part_gains
from hornbeam.tree.tree import Tree

# The last axis of an array of sums. The amounts are each class's weight, or else the weighted sums of the centred
# target and of its square.
SIZE, WEIGHT, AMOUNTS = range(3)


@dataclass(frozen=True, eq=False)
class Arithmetic:
    """Of any number of splits that share their rows and their number of branches."""

    sums: Array  # splits x branches x sums
    node: Array  # the node's sums, which include the rows that the splits leave out for being blank
    criterion: str
    centre: float = 0.0  # of the target, in regression

    @property
    def has_classes(self) -> bool:
        return self.criterion != "squared_error"

    @property
    def weights(self) -> Array:
        return self.sums[..., WEIGHT]

    @cached_property
    def known(self) -> Array:
        """The sums of the rows that are scored."""
        return self.sums[0].sum(axis=0)

    @property
    def known_share(self) -> float:
        share = float(self.known[WEIGHT] / self.node[WEIGHT])
        return 1.0 if share > 1 - 1e-9 else share

    def mean(self, sums: Array) -> Array:
        return self.centre + sums[..., AMOUNTS] / np.maximum(sums[..., WEIGHT], 1e-300)

    def impurity(self, sums: Array) -> Array:
        weights = np.maximum(sums[..., WEIGHT], 1e-300)
        if not self.has_classes:
            return np.maximum(sums[..., AMOUNTS + 1] / weights - (sums[..., AMOUNTS] / weights) ** 2, 0)
        counts = sums.reshape(-1, sums.shape[-1])[:, AMOUNTS:]
        return impurities(counts, loss_of(self.criterion)).reshape(weights.shape)

    @cached_property
    def remaining(self) -> Array:
        """Each split's weighted impurity."""
        return (self.weights * self.impurity(self.sums)).sum(axis=1) / self.known[WEIGHT]

    @cached_property
    def gains(self) -> Array:
        """Per unit of the node's weight."""
        used = slice(AMOUNTS, None if self.has_classes else AMOUNTS + 1)
        parts = self.sums.reshape(-1, self.sums.shape[-1])
        gains = part_gains(
            parts[:, WEIGHT], parts[:, used], self.known[WEIGHT], self.known[used], loss_of(self.criterion)
        )
        return np.maximum(gains.reshape(self.weights.shape).sum(axis=1), 0) / self.node[WEIGHT]

    @cached_property
    def informations(self) -> Array:
        """The entropy of each split's branch weights, in which the rows left out count as a branch."""
        left_out = np.full(len(self.sums), (1 - self.known_share) * self.node[WEIGHT])
        return impurities(np.column_stack([self.weights, left_out]), loss_of("entropy"))


def recorded_arithmetic(tree: Tree, node: int, criterion: str) -> Arithmetic:
    """From the statistics that the tree keeps, without any table. A leaf is its own only branch."""
    nodes = [*(tree.children(node) or [node]), node]
    records, centre = tree.nodes[nodes], float(tree.centres[node, :1].sum())
    amounts = tree.counts[nodes]
    if not tree.is_classifier:
        offsets = tree.centres[nodes, 0] - centre
        amounts = records["weight"][:, None] * np.column_stack([offsets, records["impurity"] + offsets**2])
    sums = np.column_stack([records["rows"], records["weight"], amounts])
    return Arithmetic(sums[None, :-1], sums[-1], criterion, centre)
