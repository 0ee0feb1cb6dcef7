"""What the default strives for: few errors, true probabilities and few leaves."""

from dataclasses import dataclass

import numpy as np

from hornbeam.data.table import Table
from hornbeam.kernels.pruning import weakest_links
from hornbeam.kernels.records import Array
from hornbeam.learn.classes import class_totals, loss_matrix
from hornbeam.learn.problem import Problem
from hornbeam.learn.pruning import Sequence, errors_of
from hornbeam.tree.tree import Tree

_BLEND, _RANKING_BLEND = 0.7, 10.0
_RARE = 0.1


def has_rare_classes(table: Table) -> bool:
    """Whether one class so outweighs the others that a tree's use is to rank rows by risk, more than to label them."""
    if not table.schema.n_classes:
        return False
    totals = class_totals(table)
    return bool(totals.max() > (1 - _RARE) * totals.sum())


@dataclass(frozen=True)
class Objective:
    """A node's risk is its squared error; or for classes, the cost of its errors plus `blend` times its impurity."""

    blend: float
    ranking: bool
    factors: Array | None  # as `Problem.factors`
    lone_risk: float  # about that of a lone leaf, per unit of weight
    lone_impurity: float  # its variance, or its Gini impurity

    def risks(self, tree: Tree) -> Array:
        if not tree.is_classifier:
            return errors_of(tree)
        weights = tree.nodes["weight"] if self.factors is None else tree.counts @ self.factors
        return errors_of(tree) + self.blend * weights * tree.nodes["impurity"]

    def sequence(self, tree: Tree) -> Sequence:
        """Of a finished tree."""
        risks, size = self.risks(tree), len(tree.nodes)
        prices = np.empty(size)
        weakest_links(tree.nodes, risks, prices, np.empty((size, 2)), np.empty((size, 2), np.int64))
        return Sequence(tree, risks, prices)


def objective_of(problem: Problem, table: Table) -> Objective:
    n_classes, ranking = table.schema.n_classes, has_rare_classes(table)
    if not n_classes:
        deviations = table.target - np.average(table.target, weights=table.weights)
        variance = float(np.average(deviations**2, weights=table.weights))
        return Objective(1.0, False, None, variance, variance)
    shares, losses = class_totals(table), loss_matrix(problem.policy, n_classes)
    shares = shares / shares.sum()
    typical_cost = float(shares @ losses.sum(axis=1)) / max(n_classes - 1, 1) or 1.0
    blend = (_RANKING_BLEND if ranking else _BLEND) * typical_cost
    gini = float(1 - shares @ shares)
    return Objective(blend, ranking, problem.factors, float((shares @ losses).min()) + blend * gini, gini)
