"""The learner of `search="optimal"`."""

from dataclasses import replace

import numpy as np

from hornbeam.kernels.records import Array, Stop
from hornbeam.learn.classes import loss_matrix
from hornbeam.learn.growth.finishing import finished
from hornbeam.learn.growth.greedy import grown
from hornbeam.learn.learner import Learner
from hornbeam.learn.optimal.building import tree_of
from hornbeam.learn.optimal.orders import orders_of
from hornbeam.learn.optimal.solving import least_loss, solved
from hornbeam.learn.optimal.stakes import stakes_of
from hornbeam.learn.problem import Problem, with_rules
from hornbeam.learn.search.state import TIE
from hornbeam.learn.statistics import with_statistics
from hornbeam.losses.catalogue import CODES
from hornbeam.tree.proof import Proof
from hornbeam.tree.tree import Tree


def _losses(tree: Tree) -> tuple[Array, Array]:
    """What each node would lose as a leaf, and what the leaves below it lose."""
    alone = (tree.counts @ loss_matrix(tree.policy, tree.schema.n_classes)).min(axis=1)
    return alone, tree.summed_up(alone)


def _greedy_tree(problem: Problem) -> Tree:
    """By Gini, without the splits that correct nothing."""
    tree = finished(grown(with_rules(problem, loss=CODES["gini"], level_penalty=0)), problem)
    alone, below = _losses(tree)
    return tree.collapsed(below >= alone * (1 - TIE), Stop.LOW_GAIN)


def optimum(problem: Problem) -> tuple[Tree, Proof]:
    table, depth, least = problem.table, int(problem.rules["max_depth"][0]), int(problem.rules["min_leaf"][0])
    stakes = stakes_of(table.target, table.weights, problem.costs if len(problem.costs) else None, evenly=least > 1)
    orders = orders_of(table.features, problem.columns["n_levels"] > 0, stakes.rows, stakes.labels, stakes.gains, depth)
    solution = solved(orders, stakes, table.schema.n_classes, depth, least)
    leaves = solution.leaves if stakes.rows is None else solution.leaves[np.diff(stakes.rows, prepend=-1) > 0]
    columns = [orders.columns[order] if order >= 0 else -1 for order in solution.orders]
    tree, error = finished(tree_of(problem, columns, leaves), problem), solution.loss * stakes.scale
    partial = orders.partial if depth and solution.loss > least_loss(stakes, depth) else []
    if partial or not solution.is_finished:
        greedy = _greedy_tree(problem)
        if (greedy_error := float(_losses(greedy)[1][0])) < error * (1 - TIE):
            weights = table.weights if problem.factors is None else table.weights / problem.factors[table.target]
            tree, error = with_statistics(greedy, replace(table, weights=weights)), greedy_error
    names = tuple(table.schema.columns[column].name for column in partial)
    return tree, Proof(depth, least, tree.n_leaves, error, min(solution.bound * stakes.scale, error), names)


class Optimiser(Learner):
    """`proof` is that of the tree of all the rows, once it is grown."""

    proof: Proof

    def grow_each(self, row_sets: list[Array]) -> list[Tree]:
        """In turn, since Ctrl-C would not stop another thread's search."""
        return [self.grow(rows) for rows in row_sets]

    def _grow(self, problem: Problem, rows: Array | None) -> Tree:
        if rows is not None and not np.array_equal(rows, np.arange(self.table.n_rows)):
            return optimum(problem.take(rows))[0]
        tree, self.proof = optimum(problem)
        return tree
