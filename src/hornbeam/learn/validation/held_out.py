"""What a tree's nodes lose on rows that it was not grown on, each as if it were a leaf.

The rows are routed once, and then give the losses under any shrinkage. They may come in parts, so that each part can be
scored by a choice that was made on the others.
"""

import numpy as np

from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.classes import loss_matrix
from hornbeam.learn.validation.path_losses import add_path_losses
from hornbeam.losses.catalogue import CODES
from hornbeam.tree.routing import visits_in_parts
from hornbeam.tree.tree import Tree

PARTS = 5
SUREST = 1e-6  # the least probability that a log loss counts

# The measures. In regression the first three are all the tree's own loss, and so is a miss.
COST = 0  # of the decisions
SMOOTH = 1  # of the probabilities: the log loss
MISSES = 2  # the wrong labels, with the classes weighed as they will be met
LONE_MISSES = 3  # those of the root, without `class_weight`
SQUARES = 4  # of each row's miss
PRODUCTS = 5  # of each row's miss and the root's
LONE_SQUARES = 6
WEIGHT = 7


class HeldOutClasses:
    def __init__(self, tree: Tree, table: Table, rows: Array, parts: Array | None) -> None:
        n_classes, n_parts = tree.schema.n_classes, 1 if parts is None else PARTS
        counts = np.zeros(len(tree.nodes) * n_parts * n_classes)
        soft = None if table.soft_labels is None else np.zeros((len(tree.nodes) * n_parts, n_classes))
        for visitors, leaves, shares in visits_in_parts(tree, table.features, rows):
            places = leaves.astype(np.int64) if parts is None else leaves * np.int64(PARTS) + parts[visitors]
            weights = shares if table.weights is None else shares * table.weights[visitors]
            np.add.at(counts, places * n_classes + table.target[visitors], weights)
            if soft is not None and table.soft_labels is not None:
                np.add.at(soft, places, weights[:, None] * table.soft_labels[visitors])
        self.counts = tree.summed_up(counts.reshape(len(tree.nodes), n_parts, n_classes))
        self.soft_counts = None if soft is None else tree.summed_up(soft.reshape(self.counts.shape))

    def costs(self, tree: Tree) -> Array:
        """Nodes x 2: the weighted sums of the rows' costs and of their squares."""
        counts, costs = self.counts.sum(axis=1), loss_matrix(tree.policy, tree.schema.n_classes).T[tree.decisions]
        return np.column_stack([(counts * costs).sum(axis=1), (counts * costs**2).sum(axis=1)])

    def measures(self, tree: Tree, unit: float, class_shares: Array | None) -> Array:
        """Nodes x parts x measures."""
        classes, shares = np.arange(tree.schema.n_classes), 1.0 if class_shares is None else class_shares
        guess, measures = tree.decide(tree.counts[:1] * shares)[0], np.zeros((*self.counts.shape[:2], WEIGHT + 1))

        def total(by_class: Array, counts: Array = self.counts) -> Array:
            return (counts @ by_class[..., None])[..., 0]

        surprises = -np.log(np.maximum(tree.values, SUREST)) * (tree.policy.class_scale or 1.0)
        measures[..., COST] = total(loss_matrix(tree.policy, len(classes)).T[tree.decisions])
        measures[..., SMOOTH] = total(surprises, self.counts if self.soft_counts is None else self.soft_counts)
        measures[..., MISSES] = measures[..., SQUARES] = total((tree.decisions[:, None] != classes) * shares)
        measures[..., LONE_MISSES] = total((classes != guess) * shares)
        measures[..., WEIGHT] = total(np.ones(len(classes)) * shares)
        return measures


class HeldOutNumbers:
    def __init__(self, tree: Tree, table: Table, rows: Array, parts: Array | None) -> None:
        self.n_parts, self.visits = 1 if parts is None else PARTS, []
        for visitors, leaves, shares in visits_in_parts(tree, table.features, rows):
            own = np.zeros(len(visitors), np.int64) if parts is None else parts[visitors].astype(np.int64)
            y = np.ascontiguousarray(table.target[visitors], float).reshape(len(visitors), tree.schema.n_outputs)
            self.visits.append((leaves, own, y, shares if table.weights is None else shares * table.weights[visitors]))
        self._lone: dict[float, Array] = {}

    def _sums(self, tree: Tree, unit: float) -> Array:
        factors = np.array(tree.policy.weights_of(tree.schema.n_outputs)) / unit
        sums, parents = np.zeros((len(tree.nodes), self.n_parts, 3)), tree.nodes["parent"].copy()
        for some in self.visits:
            add_path_losses(CODES[tree.loss.name], factors, parents, tree.values, some, sums)
        return sums

    def costs(self, tree: Tree) -> Array:
        return self._sums(tree, 1.0).sum(axis=1)[:, :2]

    def _of_root(self, tree: Tree, unit: float) -> Array:
        """The measures that no shrinkage changes: the root's misses, their squares, and the weight."""
        if unit not in self._lone:
            sums = np.zeros((3, len(tree.nodes) * self.n_parts))
            for leaves, parts, y, weights in self.visits:
                errors = tree.errors(y, tree.values[:1]) / unit
                for total, amounts in zip(sums, (weights * errors, weights * errors**2, weights), strict=True):
                    total += np.bincount(leaves * self.n_parts + parts, amounts, len(total))
            self._lone[unit] = tree.summed_up(sums.T.reshape(len(tree.nodes), self.n_parts, 3))
        return self._lone[unit]

    def measures(self, tree: Tree, unit: float, class_shares: Array | None) -> Array:
        """Errors are counted in units of `unit`, so that their squares stay finite."""
        own = self._sums(tree, unit)
        measures = np.empty((*own.shape[:2], WEIGHT + 1))
        measures[..., :LONE_MISSES], measures[..., SQUARES:LONE_SQUARES] = own[..., :1], own[..., 1:]
        measures[..., [LONE_MISSES, LONE_SQUARES, WEIGHT]] = self._of_root(tree, unit)
        return measures


HeldOut = HeldOutClasses | HeldOutNumbers


def held_out(tree: Tree, table: Table, rows: Array, parts: Array | None = None) -> HeldOut:
    """`parts` has a part for each of the table's rows."""
    return (HeldOutClasses if tree.is_classifier else HeldOutNumbers)(tree, table, rows, parts)
