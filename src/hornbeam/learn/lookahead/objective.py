"""What the default strives for: few errors, true probabilities and few leaves."""

from dataclasses import dataclass

from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.classes import class_totals, loss_matrix
from hornbeam.learn.problem import Problem, lone_error
from hornbeam.learn.pruning.cost_complexity import Sequence, errors_of, optimal_sequence
from hornbeam.learn.scoring import impurities
from hornbeam.losses.classes import ENTROPY
from hornbeam.tree.tree import Tree

BLENDS = {False: 0.7, True: 2.0}  # of the impurity beside the errors, by whether it is entropy


@dataclass(frozen=True)
class Objective:
    """A node's risk is its loss; or for classes, the cost of its errors plus `blend` times its impurity."""

    blend: float
    lone_risk: float  # about that of a lone leaf, per unit of weight
    lone_impurity: float  # in regression the same
    factors: Array | None = None  # as `Problem.factors`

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
        return Objective(1.0, error, error)
    totals, losses = class_totals(table), loss_matrix(problem.policy, n_classes)
    shares = totals / totals.sum()
    typical_cost = float(shares @ losses.sum(axis=1)) / max(n_classes - 1, 1) or 1.0
    blend, impurity = (
        BLENDS[plan.loss is ENTROPY] * typical_cost,
        float(impurities(class_totals(problem.table)[None], plan.loss)[0]),
    )
    return Objective(blend, float((shares @ losses).min()) + blend * impurity, impurity, problem.factors)
