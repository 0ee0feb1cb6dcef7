"""What the default strives for: few errors, true probabilities and few leaves."""

from dataclasses import dataclass, replace

import numpy as np

from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.classes import class_totals, loss_matrix
from hornbeam.learn.plan import Plan
from hornbeam.learn.problem import Problem, lone_error
from hornbeam.learn.pruning.cost_complexity import Sequence, errors_of, optimal_sequence
from hornbeam.learn.scoring import impurities
from hornbeam.tree.tree import Tree

_BLEND = 0.7
_RANKING_BLEND = 15.0  # times the rarity, since even classes have that much more impurity than there are errors
_RARE = 0.1
_LEAST_EVENTS = 0.7  # that a leaf of counts must expect, times the root of them all


def _rarity(table: Table) -> float:
    """The share of all the classes but the commonest."""
    totals = class_totals(table)
    return float(1 - totals.max() / totals.sum())


def for_rare_events(plan: Plan, table: Table, rare: float = _RARE) -> Plan:
    """Where one class all but fills the table, the default's use is to rank rows by risk, more than to label them.

    Counts are to be ranked too. Either way, no leaf may be so small that a lucky event or two would make it.
    """
    if plan.min_weight_fraction_leaf is not None or plan.min_impurity_decrease is not None or not plan.sizes_itself:
        return plan
    if plan.loss.of_counts:
        total = table.target.sum() if table.weights is None else table.target @ table.weights
        return replace(
            plan, min_weight_fraction_leaf=_LEAST_EVENTS / max(total, np.count_nonzero(table.target), 9) ** 0.5
        )
    if not (table.schema.n_classes and 0 < _rarity(table) < rare):
        return plan
    least_share = 0.4 / np.sqrt(max(_rarity(table) * table.n_rows, 1))  # no leaf for a lucky rare row or two
    return replace(plan, ranks=True, min_weight_fraction_leaf=least_share / (table.schema.n_classes - 1))


@dataclass(frozen=True)
class Objective:
    """A node's risk is its loss; or for classes, the cost of its errors plus `blend` times its impurity."""

    blend: float
    lone_risk: float  # about that of a lone leaf, per unit of weight
    lone_impurity: float  # in regression the same, and else its Gini impurity
    factors: Array | None = None  # as `Problem.factors`
    ranking: bool = False  # some classes are rare, and rows are to be ranked
    rarity: float = 1.0  # the share of the rows that tell much: those of the rare classes, or with a count above 0

    def risks(self, tree: Tree) -> Array:
        if not tree.is_classifier:
            return errors_of(tree)
        if self.factors is None:
            return errors_of(tree) + self.blend * tree.nodes["weight"] * tree.nodes["impurity"]
        counts = tree.counts * self.factors
        return errors_of(tree) + self.blend * counts.sum(axis=1) * impurities(counts, tree.loss)

    def sequence(self, tree: Tree) -> Sequence:
        """Of a finished tree."""
        return optimal_sequence(tree, self.risks(tree))


def objective_of(problem: Problem, table: Table) -> Objective:
    n_classes, plan = table.schema.n_classes, problem.plan
    if not n_classes:
        error = lone_error(table, problem.policy)
        return Objective(1.0, error, error, rarity=float(np.mean(table.target > 0)) if plan.loss.of_counts else 1.0)
    totals, losses = class_totals(table), loss_matrix(problem.policy, n_classes)
    shares, scaled = totals / totals.sum(), class_totals(problem.table) / totals.sum()
    typical_cost = float(shares @ losses.sum(axis=1)) / max(n_classes - 1, 1) or 1.0
    rarity = (_rarity(table) or 1.0) if plan.ranks else 1.0
    blend, gini = (_RANKING_BLEND * rarity if plan.ranks else _BLEND) * typical_cost, float(1 - scaled @ scaled)
    return Objective(blend, float((shares @ losses).min()) + blend * gini, gini, problem.factors, rarity < 1, rarity)
