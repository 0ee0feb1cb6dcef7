"""The arithmetic of a split: its branches' sums, their impurities and its gain.

The last axis of an array of sums is the engine's vector of statistics. In regression, SQUARES has the rows' loss about
the node's centres, and each amount is the weight times the rows' own centre less the node's. Under a loss that is not
additive, SQUARES is about the rows' own centre, and vectors cannot be added.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.learn.plan import loss_of
from hornbeam.learn.scoring import impurities, part_gains
from hornbeam.learn.search.state import AMOUNTS, SIZE, SQUARES, WEIGHT
from hornbeam.tree.tree import Tree


def _surplus_loss(tree: Tree, centres: Array, about: Array) -> Array:
    """What a unit of weight adds to SQUARES, if its own centres are these."""
    flat = centres.reshape(-1, centres.shape[-1])
    return tree.errors(flat, about).reshape(centres.shape[:-1]) * tree.loss.is_additive


@dataclass(frozen=True, eq=False)
class Arithmetic:
    """Of any number of splits that share their rows and their number of branches."""

    tree: Tree  # whose loss it follows
    criterion: str
    centre: Array  # of each numeric target, at the node
    sums: Array  # splits x branches x statistics
    known: Array  # the sums of the rows that are scored
    node: Array  # the node's sums, which include the rows that the splits leave out for being blank
    adds_up: bool  # the branches' amounts add up to the known ones, and so give the gain

    @property
    def weights(self) -> Array:
        return self.sums[..., WEIGHT]

    @property
    def known_share(self) -> float:
        share = float(self.known[WEIGHT] / self.node[WEIGHT])
        return 1.0 if share > 1 - 1e-9 else share

    def values(self, sums: Array) -> Array:
        """Each class's share, or each target's centre, along the last axis."""
        shares = sums[..., AMOUNTS:] / np.maximum(sums[..., WEIGHT, None], 1e-300)
        if self.tree.is_classifier:
            return shares
        values = self.centre + shares
        if self.tree.loss.needs_positive:  # as in the engine, so little of the node's count is only rounding
            values *= values * sums[..., WEIGHT, None] > 1e-9 * self.centre * self.node[WEIGHT]
        return values

    def impurity(self, sums: Array) -> Array:
        weights = np.maximum(sums[..., WEIGHT], 1e-300)
        if self.tree.is_classifier:
            counts = sums.reshape(-1, sums.shape[-1])[:, AMOUNTS:]
            return impurities(counts, loss_of(self.criterion)).reshape(weights.shape)
        about_node = sums[..., SQUARES] / weights
        own = about_node - _surplus_loss(self.tree, self.values(sums), self.centre)
        return np.where(own > 1e-12 * about_node, own, 0.0)

    @cached_property
    def remaining(self) -> Array:
        """Each split's weighted impurity."""
        return (self.weights * self.impurity(self.sums)).sum(axis=1) / self.known[WEIGHT]

    @cached_property
    def gains(self) -> Array:
        """Per unit of the node's weight."""
        if not self.adds_up:
            return np.maximum(self.impurity(self.known) - self.remaining, 0) * self.known[WEIGHT] / self.node[WEIGHT]
        parts, known = self.sums.reshape(-1, self.sums.shape[-1]), self.known
        scales = np.sqrt(self.tree.policy.weights_of(len(self.tree.schema.targets)))
        branches, whole = (parts[:, WEIGHT], parts[:, AMOUNTS:] * scales), (known[WEIGHT], known[AMOUNTS:] * scales)
        gains = part_gains(*branches, *whole, loss_of(self.criterion), float(self.centre[:1].sum()))
        gains = np.maximum(gains.reshape(self.weights.shape).sum(axis=1), 0) / self.node[WEIGHT]
        return gains * (gains > 1e-15) if self.criterion == "misclassification" else gains  # 0 is common here

    @cached_property
    def informations(self) -> Array:
        """The entropy of each split's branch weights, in which the rows left out count as a branch."""
        left_out = np.full(len(self.sums), (1 - self.known_share) * self.node[WEIGHT])
        return impurities(np.column_stack([self.weights, left_out]), loss_of("entropy"))


def recorded_arithmetic(tree: Tree, node: int, criterion: str) -> Arithmetic:
    """From the statistics that the tree keeps, without any table. A leaf is its own only branch."""
    nodes = [*(tree.children(node) or [node]), node]
    records, centre = tree.nodes[nodes], tree.centres[node]
    sums = np.zeros((len(nodes), AMOUNTS + tree.schema.n_outputs))
    sums[:, WEIGHT], sums[:, SIZE] = records["weight"], records["rows"]
    if tree.is_classifier:
        sums[:, AMOUNTS:] = tree.counts[nodes]
        return Arithmetic(tree, criterion, centre, sums[None, :-1], sums[:-1].sum(axis=0), sums[-1], True)
    sums[:, SQUARES] = records["weight"] * (records["impurity"] + _surplus_loss(tree, tree.centres[nodes], centre))
    sums[:, AMOUNTS:] = records["weight"][:, None] * (tree.centres[nodes] - centre)
    return Arithmetic(tree, criterion, centre, sums[None, :-1], sums[-1], sums[-1], False)
