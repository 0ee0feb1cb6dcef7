"""Pruners that grow a tree on part of the rows, and judge its splits on the rest."""

import numpy as np

from hornbeam.kernels.records import Array, Stop
from hornbeam.learn.growth.stopping import best_first, with_only
from hornbeam.learn.learner import Learner
from hornbeam.learn.statistics import with_statistics
from hornbeam.learn.validation.folds import folds_of
from hornbeam.learn.validation.held_out import held_out
from hornbeam.tree.tree import Tree

PATIENCE = 10  # splits in a row that may fail to improve on the best before growth stops


def _grown_and_losses(learner: Learner, n_folds: int) -> tuple[Tree, Array]:
    plan = learner.plan
    train, rows = folds_of(learner.table, n_folds if plan.cv is None else plan.cv, plan.seed)[0]
    tree = learner.grow(train)
    return tree, held_out(tree, learner.table, rows).costs(tree)[:, 0]


def reduced_error_pruned(learner: Learner) -> Tree:
    """From the leaves up, a subtree gives way to a leaf that does no worse on a third of the rows."""
    tree, losses = _grown_and_losses(learner, 3)
    below, idle, parents = np.zeros(len(losses)), np.zeros(len(losses), bool), tree.nodes["parent"]
    for depth in reversed(tree.by_depth):
        no_worse = (losses[depth] <= below[depth] * (1 + 1e-12)) & (tree.nodes["pinned"][depth] == 0)
        idle[depth] = tree.is_leaf[depth] | no_worse
        if depth.start:
            np.add.at(below, parents[depth], np.where(idle[depth], losses[depth], below[depth]))
    return with_statistics(tree.collapsed(idle, Stop.PRUNED), learner.table)


def stopped_early(learner: Learner) -> Tree:
    """Splits are taken best first for as long as the loss on a fifth of the rows keeps reaching new lows."""
    tree, losses = _grown_and_losses(learner, 5)
    order = best_first(tree, tree.n_leaves)
    changes = np.bincount(tree.nodes["parent"][1:], losses[1:], len(losses)) - losses
    curve = np.append(0, np.cumsum(changes[order]))
    best = int(np.count_nonzero(tree.nodes["pinned"]))
    for n_splits in range(best + 1, len(curve)):
        if n_splits - best > PATIENCE:
            break
        if curve[n_splits] < curve[best] - 1e-12 * losses[0]:
            best = n_splits
    return with_statistics(with_only(tree, order[:best], Stop.EARLY), learner.table)
