"""Pessimistic pruning, with subtree raising."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from hornbeam.kernels.pessimistic import VISIT, Pruning, prune
from hornbeam.kernels.records import Stop
from hornbeam.learn.learner import Learner
from hornbeam.learn.statistics import with_statistics
from hornbeam.tree.tree import Tree


def pessimistically_pruned(learner: Learner) -> Tree:
    tree, table, confidence = learner.grow(), learner.table, learner.plan.confidence
    scored = learner.problem.table.weights
    factors = np.ones(table.schema.n_classes) if learner.problem.factors is None else learner.problem.factors
    room = 8
    while True:
        rows, weights = np.empty(room * table.n_rows, np.int32), np.empty(room * table.n_rows)
        rows[: table.n_rows], weights[: table.n_rows] = np.arange(table.n_rows), 1.0 if scored is None else scored
        nodes, visits = tree.nodes.copy(), np.empty(room * len(tree.nodes), VISIT)
        visits[0] = (0, 0, table.n_rows, table.n_rows, False)
        scratch = np.empty(table.n_rows, np.int32), np.empty(len(nodes)), np.empty(table.schema.n_classes)
        routing = tree.splits, tree.points, tree.branches, table.features.layout
        limit = np.array([confidence, NormalDist().inv_cdf(1 - confidence)])
        y = np.require(table.target, np.int32, ["C", "W"])
        if prune(Pruning(nodes, *routing, y, factors, rows, weights, *scratch, np.empty(len(nodes)), visits, limit)):
            break
        room *= 4
    raised = (nodes["split"] != tree.nodes["split"]).any()
    nodes["weight"] = tree.nodes["weight"]
    nodes["removed"][nodes["n_children"] > 0] = 0
    pruned = replace(tree, nodes=nodes).arranged()
    if raised:  # the rows have moved
        pruned = with_statistics(pruned, table, learner.plan.criterion)
        stops, empty = pruned.nodes["stop"], pruned.nodes["rows"] == 0
        stops[pruned.is_leaf & (stops == Stop.EMPTY)] = Stop.PRUNED
        stops[pruned.is_leaf & empty] = Stop.EMPTY
    return pruned
