"""Pessimistic pruning, with subtree raising."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from hornbeam.kernels.records import Stop
from hornbeam.learn.learner import Learner
from hornbeam.learn.pruning.pessimistic_pass import VISIT, Pruning, prune
from hornbeam.learn.scoring import impurities
from hornbeam.learn.statistics import with_gains
from hornbeam.tree.tree import Tree


def pessimistically_pruned(learner: Learner) -> Tree:
    tree, table, confidence = learner.grow(), learner.table, learner.plan.confidence
    scored = learner.problem.table.weights
    factors = np.ones(table.schema.n_classes) if learner.problem.factors is None else learner.problem.factors
    room = 8
    while True:
        rows, weights = np.empty(room * table.n_rows, np.int32), np.empty(room * table.n_rows)
        rows[: table.n_rows], weights[: table.n_rows] = np.arange(table.n_rows), 1.0 if scored is None else scored
        nodes, visits, counts = tree.nodes.copy(), np.empty(2 * len(tree.nodes), VISIT), tree.counts.copy()
        visits[0] = (0, 0, table.n_rows, table.n_rows, 0, 0, 1.0, False)
        scratch = np.empty(table.n_rows, np.int32), np.empty(table.schema.n_classes), counts, np.empty(len(nodes))
        routing = tree.splits, tree.points, tree.branches, table.features.layout
        limit = np.array([confidence, NormalDist().inv_cdf(1 - confidence)])
        y = np.require(table.target, np.int32, ["C", "W"])
        if prune(Pruning(nodes, *routing, y, factors, rows, weights, *scratch, visits, limit)):
            break
        room *= 4
    nodes["removed"][nodes["n_children"] > 0] = 0
    if (nodes["split"] == tree.nodes["split"]).all():
        nodes["weight"], nodes["rows"] = tree.nodes["weight"], tree.nodes["rows"]
        return replace(tree, nodes=nodes).arranged()
    # A subtree was raised, so the rows have moved.
    nodes["weight"], nodes["impurity"] = counts.sum(axis=1), impurities(counts, tree.loss)
    stops, is_leaf = nodes["stop"], nodes["n_children"] == 0
    stops[is_leaf & (stops == Stop.EMPTY)] = Stop.PRUNED
    stops[is_leaf & (nodes["rows"] == 0)] = Stop.EMPTY
    return with_gains(replace(tree, nodes=nodes, summaries=counts).arranged())
