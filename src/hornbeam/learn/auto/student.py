"""A search for the tree of some rows: on a lesson if they have one, and else on their own targets."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from hornbeam.data.table import Table
from hornbeam.kernels.records import Array, copied
from hornbeam.learn.growth.stopping import within_size_limits
from hornbeam.learn.lookahead.searcher import Searcher
from hornbeam.learn.oblique.offer import Offer
from hornbeam.learn.plan import Plan
from hornbeam.learn.problem import rules_of, with_rules
from hornbeam.learn.pruning.cost_complexity import Sequence
from hornbeam.learn.statistics import with_statistics
from hornbeam.tree.record import Policy
from hornbeam.tree.tree import Tree

_LEAST_ALPHA = 0.1  # of one row's risk
_TELLING_SUMS = 0.15  # of a plain tree's loss: where sums save more, the real rows teach better than a lesson


def search_plan(plan: Plan) -> Plan:
    """Entropy tells a risk of 1% from one of 5%, which Gini hardly does."""
    by_entropy = (
        plan.loss.task == "classification" and plan.scoring != "accuracy" and "criterion" not in (plan.given or {})
    )
    return replace(plan, criterion="entropy") if by_entropy else plan


def _with_real_majorities(tree: Tree) -> Tree:
    """A row that a split cannot place follows most of the real rows, as a reader would take it to."""
    nodes, split = copied(tree.nodes), np.flatnonzero(~tree.is_leaf)
    nodes["fallback"][split] = nodes["weight"][nodes["child"][split] + 1] > nodes["weight"][nodes["child"][split]]
    return replace(tree, nodes=nodes)


class Student:
    """Its trees have the real rows' statistics, under the plan's own loss. Its alphas are per unit of weight."""

    def __init__(self, table: Table, rows: Array, lesson: Table | None, plan: Plan, policy: Policy) -> None:
        self.table, self.rows, self.plan, self.policy = table, rows, plan, policy
        self.is_taught, self.has_grown = lesson is not None, False
        own = replace(search_plan(plan), n_jobs=1)
        if lesson is not None:
            own.min_samples_leaf = int(rules_of(plan, table.schema, len(rows), 1.0)["min_leaf"][0])
            own.min_samples_split = 2
        source = table.take(rows) if lesson is None else lesson
        self.offer = Offer(table.take(rows), lesson, plan, policy) if plan.is_oblique else None
        source = self.offer.table if self.offer else source
        self.searcher = Searcher(source, own, structs.replace(policy, loss=own.loss.name))
        if lesson is not None:  # the teacher has discounted the luck of many levels already
            self.searcher.problem = with_rules(self.searcher.problem, n_real=len(rows), level_penalty=0.0)

    @property
    def sees_past_teacher(self) -> bool:
        """Whether its sums show a boundary that the upright splits of our own teacher would blur."""
        return self.is_taught and not self.plan.teacher and self.offer is not None and self.offer.saved > _TELLING_SUMS

    def _restated(self, tree: Tree) -> Tree:
        return with_statistics(replace(tree, policy=self.policy), self.table, self.rows)

    def sequence(self) -> Sequence:
        """Of the greedy tree. Its risks and alphas are those of the search."""
        objective = self.searcher.objective
        sequence = objective.sequence(self.searcher.greedy(_LEAST_ALPHA * objective.lone_risk / len(self.rows)))
        self.has_grown = True
        return sequence._replace(tree=self._restated(sequence.tree))

    def searched(self, alpha: float, *, in_full: bool = False) -> Tree:
        if self.plan.search == "greedy":
            return self._finished(self.searcher.greedy(0.0 if in_full else alpha))
        return self._finished(self.searcher.searched(alpha, in_full=in_full))

    def refitted(self, alpha: float) -> Tree:
        """A quick stand-in for `searched`, which starts from the greedy tree."""
        if self.plan.search == "greedy":
            return self.searched(alpha)
        if not self.has_grown:
            self.sequence()
        return self._finished(self.searcher.refitted(alpha))

    def _finished(self, tree: Tree) -> Tree:
        tree = within_size_limits(self._restated(self.offer.refitted(tree) if self.offer else tree), self.plan)
        return _with_real_majorities(tree) if self.is_taught else tree
