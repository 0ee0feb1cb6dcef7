"""Growing oblique trees for any pruner, and on any number of rows."""

from dataclasses import replace

import numpy as np

from hornbeam.data.table import Table
from hornbeam.kernels.records import Array, copied
from hornbeam.learn.growth.stopping import within_size_limits
from hornbeam.learn.learner import Learner
from hornbeam.learn.lookahead.searcher import LUCK, Searcher, learner_for, searchable_rows
from hornbeam.learn.oblique.offer import Offer
from hornbeam.learn.oblique.proposals import MOST_NODES
from hornbeam.learn.plan import Plan
from hornbeam.learn.problem import Problem
from hornbeam.learn.statistics import with_statistics
from hornbeam.tree.oblique import without_unused_sums
from hornbeam.tree.tree import Tree


class ObliqueLearner(Learner):
    """Only the top of a tree has sums, since further down too few rows vouch for one. The rest is grown as usual.

    Each tree finds its sums in its own rows, so that those that are held out can judge it.
    """

    def __init__(self, table: Table, plan: Plan) -> None:
        self.plain = learner_for(table, plan)
        self.table, self.plan, self.problem, self.grower = table, plan, self.plain.problem, self.plain.grower

    def _top(self, table: Table) -> Tree | None:
        """The splits that gain more than luck does, if any sum is on offer."""
        limit, policy = self.plan.max_leaf_nodes, self.problem.policy
        plan = replace(self.plan, max_leaf_nodes=min(limit or MOST_NODES, MOST_NODES))
        if plan.loss.needs_positive and not table.target.any() or not (offer := Offer(table, None, plan, policy)).sums:
            return None
        searcher = Searcher(offer.table, plan, policy)
        alpha = LUCK * searcher.objective.lone_risk / table.n_rows
        tree = searcher.greedy(alpha) if plan.search == "greedy" else searcher.searched(alpha)
        return without_unused_sums(within_size_limits(with_statistics(offer.refitted(tree), table), plan))

    def _grow(self, problem: Problem, rows: Array | None) -> Tree:
        own, most = np.arange(self.table.n_rows) if rows is None else rows, searchable_rows(self.table)
        if is_large := len(own) > most:
            own = np.sort(np.random.default_rng(self.plan.seed).choice(own, most, replace=False))
        top = self._top(self.table.take(own))
        if top is None or not top.is_oblique:
            return self.plain._grow(problem, rows)
        if top.n_leaves == self.plan.max_leaf_nodes:
            return with_statistics(top, self.table, rows)
        tree = self.below(top, problem, rows, self.greedy_subtree if is_large else self.plain.subtree)
        nodes = copied(tree.nodes)
        nodes["pinned"] = 0
        return replace(tree, schema=top.schema, nodes=nodes)


def learner_of(table: Table, plan: Plan) -> Learner:
    return ObliqueLearner(table, plan) if plan.is_oblique else learner_for(table, plan)
