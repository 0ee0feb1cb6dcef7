"""Growing trees on a table, or on some of its rows, as far as the plan's limits allow."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.growth.finishing import finished
from hornbeam.learn.growth.greedy import Grower, grown
from hornbeam.learn.growth.pieces import Piece, joined
from hornbeam.learn.growth.sorted_rows import root_frame
from hornbeam.learn.growth.stopping import within_leaf_limit, within_limits
from hornbeam.learn.plan import Plan
from hornbeam.learn.policies import policy_of
from hornbeam.learn.problem import Problem, problem_of
from hornbeam.learn.statistics import with_statistics
from hornbeam.learn.watching import watched_map
from hornbeam.tree.monotonic import Bounds
from hornbeam.tree.record import Policy
from hornbeam.tree.routing import visits
from hornbeam.tree.tree import Tree

# From a problem, some of its rows or None for all, the share of each or None, and the root's frame.
Subtree = Callable[[Problem, Array | None, Array | None, Array], Tree]


def _in_growers_terms(bounds: Array, problem: Problem) -> Array:
    """Monotonic bounds on a probability, as bounds on that class's share of the weights that splits are scored by."""
    if problem.factors is None or not problem.policy.directions:
        return bounds
    (first, second), shares = problem.factors / (problem.policy.class_scale or 1.0), bounds.clip(0, 1)
    return second * shares / (second * shares + first * (1 - shares))


class Learner:
    def __init__(self, table: Table, plan: Plan, policy: Policy | None = None) -> None:
        self.table, self.plan = table, plan
        self.problem = problem_of(table, plan, policy or policy_of(plan, table))
        self.grower = Grower(self.problem)

    def grow(self, rows: Array | None = None) -> Tree:
        """Limits that are shares apply to the rows that are given."""
        return self._grow(self.problem if rows is None else self.problem.sized_for(rows), rows)

    def prepare(self) -> None:
        """Do what the trees of `grow_each` have in common."""
        self.grower.prepare()

    def grow_each(self, row_sets: list[Array]) -> list[Tree]:
        self.prepare()
        threads = max(1, self.problem.threads // len(row_sets))

        def grow(rows: Array) -> Tree:
            return self._grow(replace(self.problem.sized_for(rows), threads=threads), rows)

        return watched_map("Validating", grow, row_sets, self.problem.threads)

    def _grow(self, problem: Problem, rows: Array | None) -> Tree:
        if self.plan.start is None:
            return finished(self.subtree(problem, rows, None, root_frame(self.plan.seed)), problem)
        return self.below(self.plan.start, problem, rows, self.subtree)

    def subtree(self, problem: Problem, rows: Array | None, shares: Array | None, frame: Array) -> Tree:
        """In the grower's terms."""
        return self.greedy_subtree(problem, rows, shares, frame)

    def greedy_subtree(self, problem: Problem, rows: Array | None, shares: Array | None, frame: Array) -> Tree:
        if rows is None or shares is None or (shares == 1).all():
            return within_limits(self.grower.grow(problem, rows, frame), self.plan)
        return within_limits(grown(problem.take(rows, shares), frame), self.plan)

    def below(self, top: Tree, problem: Problem, rows: Array | None, subtree: Subtree) -> Tree:
        """A tree whose splits are pinned, with a subtree grown on each leaf that has no written answer."""
        nodes = top.nodes.copy()
        nodes["pinned"] = nodes["n_children"] > 0
        top = with_statistics(replace(top, nodes=nodes, policy=problem.policy), self.table, rows)
        top.estimates(bounds := Bounds(top))
        lower, upper = (_in_growers_terms(own, problem) for own in (bounds.lower, bounds.upper))
        rows, leaves, shares = visits(top, self.table.features, rows)
        order, pieces = np.argsort(leaves, kind="stable"), [piece := Piece.of(top)]
        for some in np.split(order, np.flatnonzero(np.diff(leaves[order])) + 1):
            if not top.is_written[leaf := int(leaves[some[0]])]:
                frame = root_frame(self.plan.seed, int(top.depths[leaf]), lower[leaf], upper[leaf])
                pieces.append(
                    Piece.of(finished(subtree(problem, rows[some], shares[some], frame), problem), piece, leaf)
                )
        return within_leaf_limit(joined(pieces, problem, top.stored), self.plan.max_leaf_nodes)
