"""How well each tree of the pruning sequence does."""

from dataclasses import dataclass

import numpy as np

from hornbeam.data.table import Table
from hornbeam.explain.evaluation import score
from hornbeam.kernels.records import Array
from hornbeam.learn.problem import lone_error
from hornbeam.learn.pruning.cost_complexity import errors_of, pruned_to, size_table
from hornbeam.tree.routing import decisions_of
from hornbeam.tree.tree import Tree

_SCORED_SIZES = 30


@dataclass(frozen=True)
class SizeCurve:
    leaves: Array
    training: Array
    validated: Array | None
    margins: Array | None  # the standard errors of `validated`


def _scores_of(tree: Tree, errors: Array) -> Array:
    """The loss's score, or under costs the cost per row, for errors that are shares of the lone leaf's."""
    if not tree.is_classifier:
        return 1 - errors
    per_row = errors * errors_of(tree)[0] / (tree.nodes["weight"][0] or 1)
    return per_row if tree.policy.costs else 1 - per_row


def size_curve(tree: Tree) -> SizeCurve:
    points = [(point.leaves, point.error, point.validated_error, point.standard_error) for point in size_table(tree)]
    leaves, errors, validated, spreads = np.array(points, float).T
    training = _scores_of(tree, errors)
    if np.isnan(validated).all():
        return SizeCurve(leaves, training, None, None)
    scores = _scores_of(tree, validated)
    return SizeCurve(leaves, training, scores, np.abs(_scores_of(tree, validated + spreads) - scores))


def _score(tree: Tree, table: Table) -> float:
    """Several targets that were not scaled are pooled, as the fit's own errors are."""
    if not tree.schema.more_targets or tree.policy.target_weights:
        return score(tree, table)
    error = np.average(tree.errors(table.target, decisions_of(tree, table.features)), weights=table.weights)
    return float(1 - error / lone if (lone := lone_error(table, tree.policy)) else error == 0)


def scores_by_size(tree: Tree, table: Table) -> tuple[list[int], list[float]]:
    """Some of the sizes that the tree can be pruned to, and the score of each on a table."""
    limits = np.unique(np.geomspace(1, tree.n_leaves, _SCORED_SIZES).round()).astype(int).tolist()
    scores = {smaller.n_leaves: _score(smaller, table) for smaller in (pruned_to(tree, limit) for limit in limits)}
    return list(scores), list(scores.values())
