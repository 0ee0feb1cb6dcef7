"""Growing trees on a table, or on some of its rows, as far as the plan's limits allow."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.classes import policy_of
from hornbeam.learn.growth.driver import grown, grown_from, uses_histograms
from hornbeam.learn.growth.finishing import Piece, finished, joined
from hornbeam.learn.growth.sorted_rows import SortedRows
from hornbeam.learn.growth.stopping import within_leaf_limit, within_limits
from hornbeam.learn.plan import Plan
from hornbeam.learn.problem import Problem, problem_of
from hornbeam.learn.statistics import with_statistics
from hornbeam.learn.watching import watched_map
from hornbeam.tree.routing import visits
from hornbeam.tree.tree import Tree


class Learner:
    def __init__(self, table: Table, plan: Plan) -> None:
        self.table, self.plan = table, plan
        self.problem = problem_of(table, plan, policy_of(plan, table))

    @cached_property
    def sorted_rows(self) -> SortedRows:
        return SortedRows(self.problem, np.arange(self.table.n_rows, dtype=np.int32), self.problem.threads)

    def grow(self) -> Tree:
        return self._grow(self.problem, self.table)

    def grow_each(self, row_sets: list[Array]) -> list[Tree]:
        """A tree for each set of rows. Limits that are shares apply to each set's own size."""
        threads = self.problem.threads
        source = None if self.plan.start or uses_histograms(self.problem) else self.sorted_rows

        def grow(rows: Array) -> Tree:
            problem = replace(self.problem.sized_for(rows), threads=max(1, threads // len(row_sets)))
            if source is None:
                return self._grow(problem.take(rows), self.table.take(rows))
            kept = np.zeros(self.table.n_rows, bool)
            kept[rows] = True
            return finished(within_limits(grown_from(source, problem, kept), self.plan), problem)

        return watched_map("Validating", grow, row_sets, threads)

    def grown(self, problem: Problem, depth: int = 0) -> Tree:
        """A problem's tree in the grower's terms, for a root that lies at `depth`."""
        return within_limits(grown(problem, depth), self.plan)

    def _grow(self, problem: Problem, table: Table) -> Tree:
        if self.plan.start is None:
            return finished(self.grown(problem), problem)
        nodes = self.plan.start.nodes.copy()
        nodes["pinned"] = nodes["n_children"] > 0
        start = with_statistics(replace(self.plan.start, nodes=nodes), table, self.plan.criterion)
        rows, leaves, shares = visits(start, table.features)
        order = np.argsort(leaves, kind="stable")
        pieces = [top := Piece.of(start)]
        for some in np.split(order, np.flatnonzero(np.diff(leaves[order])) + 1):
            if not np.isnan(nodes["verdict"][leaf := int(leaves[some[0]])]):  # its label is final
                continue
            below = problem.take(rows[some], shares[some])
            subtree = self.grown(below, int(start.depths[leaf]))
            pieces.append(Piece.of(finished(subtree, below), top, leaf))
        return within_leaf_limit(joined(pieces, problem), self.plan.max_leaf_nodes)
