"""How well each tree of the pruning sequence does."""

from dataclasses import dataclass

import numpy as np

from hornbeam.data.table import Table
from hornbeam.explain.evaluation import score
from hornbeam.kernels.records import Array
from hornbeam.learn.pruning.cost_complexity import errors_of, pruned_to, size_table
from hornbeam.tree.tree import Tree

_SCORED_SIZES = 30


@dataclass(frozen=True)
class SizeCurve:
    measure: str
    leaves: Array
    training: Array
    validated: Array | None
    margins: Array | None  # the standard errors of `validated`


def _scores_of(tree: Tree, errors: Array) -> tuple[str, Array]:
    """The name of a familiar measure, and its values for errors that are shares of the lone leaf's."""
    if not tree.is_classifier:
        return "R²", 1 - errors
    per_row = errors * errors_of(tree)[0] / (tree.nodes["weight"][0] or 1)
    return ("cost per row", per_row) if tree.policy.costs else ("accuracy", 1 - per_row)


def size_curve(tree: Tree) -> SizeCurve:
    points = [(point.leaves, point.error, point.validated_error, point.standard_error) for point in size_table(tree)]
    leaves, errors, validated, spreads = np.array(points, float).T
    measure, training = _scores_of(tree, errors)
    if np.isnan(validated).all():
        return SizeCurve(measure, leaves, training, None, None)
    scores = _scores_of(tree, validated)[1]
    return SizeCurve(measure, leaves, training, scores, np.abs(_scores_of(tree, validated + spreads)[1] - scores))


def scores_by_size(tree: Tree, table: Table) -> tuple[list[int], list[float]]:
    """Some of the sizes that the tree can be pruned to, and the accuracy or R² of each on a table."""
    limits = np.unique(np.geomspace(1, tree.n_leaves, _SCORED_SIZES).round()).astype(int).tolist()
    scores = {smaller.n_leaves: score(smaller, table) for smaller in (pruned_to(tree, limit) for limit in limits)}
    return list(scores), list(scores.values())
