"""Choosing a subtree by its error on rows that it was not grown on."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from hornbeam.learn.learner import Learner
from hornbeam.learn.pruning.cost_complexity import errors_of, given_alpha, sequence_of
from hornbeam.learn.validation.curves import FoldTree, curve_of
from hornbeam.learn.validation.folds import folds_of
from hornbeam.learn.validation.held_out import held_out
from hornbeam.tree.record import Record
from hornbeam.tree.tree import Tree

FOLDS = 10


def cross_validated(learner: Learner) -> Tree:
    """Cost-complexity pruning with the validated error of each size: at the least error, or as `prune` says."""
    plan, table = learner.plan, learner.table
    folds = folds_of(table, FOLDS if plan.cv is None else plan.cv, plan.seed)
    (whole,) = learner.grow_each([np.arange(table.n_rows)])
    sequence = sequence_of(whole, plan)
    steps = sequence.steps(given_alpha(sequence, plan))
    if len(steps) == 1:  # there is no size to choose
        return sequence.at(steps[0])
    total, trees = whole.nodes["weight"][0], learner.grow_each([train for train, _ in folds])
    validated = (
        FoldTree(sequence_of(tree, plan, steps[-1] * tree.nodes["weight"][0] / total), held_out(tree, table, rows))
        for tree, (_, rows) in zip(trees, folds, strict=True)
    )
    typical = np.append(10 * steps[0], np.sqrt(steps[1:] * steps[:-1]))  # of the alphas that give each subtree
    costs, squares = curve_of(validated, typical / total, lambda rows, tree: rows.costs(tree)).T
    weight = sum(len(rows) if table.weights is None else table.weights[rows].sum() for _, rows in folds)
    scale = total / weight / (errors_of(whole)[0] or 1)
    errors = costs * scale
    spreads = np.sqrt(np.maximum(squares - costs**2 / weight, 0) * max(weight / total, 1)) * scale
    sizes = tuple(
        structs.replace(point, validated_error=error, standard_error=spread)
        for point, error, spread in zip(sequence.table(steps), errors.tolist(), spreads.tolist(), strict=True)
    )
    best = int(np.argmax(errors <= errors.min() + 1e-9))
    if plan.prune == "cv-1se":
        best = int(np.argmax(errors <= errors[best] + spreads[best] + 1e-9))
    chosen = sequence.at(steps[-1 if plan.prune == "cost-complexity" else best])
    return replace(chosen, record=Record(sizes=sizes))
