"""Choosing a subtree by its error on rows that it was not grown on."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.classes import loss_matrix
from hornbeam.learn.learner import Learner
from hornbeam.learn.pruning.cost_complexity import errors_of, given_price, sequence_of
from hornbeam.learn.pruning.weakest_links import add_losses
from hornbeam.learn.validation.folds import folds_of
from hornbeam.tree.record import Record
from hornbeam.tree.routing import visits_in_parts
from hornbeam.tree.tree import Tree

FOLDS = 10


def held_out_losses(tree: Tree, table: Table, rows: Array) -> Array:
    """For each node as a leaf, the weighted sums of these rows' losses and of their squares."""
    if tree.is_classifier:
        answers = np.zeros((len(tree.nodes), max(tree.schema.n_classes, 2)))
        answers[:, : tree.schema.n_classes] = loss_matrix(tree.policy, tree.schema.n_classes).T[tree.decisions]
    else:
        answers = tree.values
    sums, parents = np.zeros((len(tree.nodes), 2)), tree.nodes["parent"].copy()
    for visitors, leaves, shares in visits_in_parts(tree, table.features, rows):
        weights = shares if table.weights is None else shares * table.weights[visitors]
        add_losses(parents, answers, leaves, table.target[visitors].astype(float), weights, sums)
    return sums


def cross_validated(learner: Learner) -> Tree:
    """Cost-complexity pruning with the validated error of each size: at the least error, or as `prune` says."""
    plan, table = learner.plan, learner.table
    folds = folds_of(table, FOLDS if plan.cv is None else plan.cv, plan.seed)
    (whole,) = learner.grow_each([np.arange(table.n_rows)])
    sequence = sequence_of(whole, plan)
    steps = sequence.steps(given_price(sequence, plan))
    if len(steps) == 1:  # there is no size to choose
        return sequence.at(steps[0])
    trees = learner.grow_each([train for train, _ in folds])
    typical = np.append(10 * steps[0], np.sqrt(steps[1:] * steps[:-1]))  # of the prices that give each subtree
    total = whole.nodes["weight"][0]
    losses, held_out = np.zeros((2, len(steps))), 0.0
    for tree, (_, rows) in zip(trees, folds, strict=True):
        share = tree.nodes["weight"][0] / total
        own, prices = sequence_of(tree, plan, steps[-1] * share), typical * share
        losses += [own.totals(sums, prices) for sums in held_out_losses(tree, table, rows).T]
        held_out += len(rows) if table.weights is None else table.weights[rows].sum()
    scale = total / held_out / (errors_of(whole)[0] or 1)
    errors = np.maximum(losses[0], 0) * scale
    spreads = np.sqrt(np.maximum(losses[1] - losses[0] ** 2 / held_out, 0) * max(held_out / total, 1)) * scale
    sizes = tuple(
        structs.replace(point, validated_error=error, standard_error=spread)
        for point, error, spread in zip(sequence.table(steps), errors.tolist(), spreads.tolist(), strict=True)
    )
    best = int(np.argmax(errors <= errors.min() + 1e-9))
    if plan.prune == "cv-1se":
        best = int(np.argmax(errors <= errors[best] + spreads[best] + 1e-9))
    chosen = sequence.at(steps[-1 if plan.prune == "cost-complexity" else best])
    return replace(chosen, record=Record(sizes=sizes))
