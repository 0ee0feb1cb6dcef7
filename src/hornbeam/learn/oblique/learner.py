"""Growing oblique trees for any pruner."""

from dataclasses import replace

from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.learner import Learner
from hornbeam.learn.lookahead.searcher import learner_for
from hornbeam.learn.oblique.cuts import widened
from hornbeam.learn.oblique.proposals import proposed_sums
from hornbeam.learn.plan import Plan
from hornbeam.learn.problem import Problem, with_rules
from hornbeam.tree.tree import Tree


class ObliqueLearner(Learner):
    """Each tree has sums of its own, from its own rows, so that those that are held out can judge it."""

    def prepare(self) -> None:
        """Its trees have no columns in common."""

    def _grow(self, problem: Problem, rows: Array | None) -> Tree:
        table, plan = self.table if rows is None else self.table.take(rows), replace(self.plan, n_jobs=problem.threads)
        scored = problem.table if rows is None else problem.table.take(rows)
        sums = proposed_sums(scored, plan, problem.policy.directions, table.n_rows)
        learner = learner_for(widened(table, sums), plan, problem.policy)
        learner.problem = with_rules(learner.problem, min_gain=problem.rules["min_gain"][0])
        return learner.grow()


def learner_of(table: Table, plan: Plan) -> Learner:
    return ObliqueLearner(table, plan) if plan.is_oblique else learner_for(table, plan)
