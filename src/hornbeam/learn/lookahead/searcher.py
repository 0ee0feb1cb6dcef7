"""The learner of `search="lookahead"`."""

from dataclasses import replace
from functools import cached_property
from operator import itemgetter

import numpy as np

from hornbeam.data.table import Sparse, Table
from hornbeam.kernels.records import Array, Stop, copied
from hornbeam.learn.growth.finishing import finished
from hornbeam.learn.growth.sorted_rows import SortedRows, root_frame
from hornbeam.learn.growth.stopping import best_first, with_only
from hornbeam.learn.learner import Learner
from hornbeam.learn.lookahead.objective import objective_of
from hornbeam.learn.lookahead.runner import MOST_PROBES, Runner
from hornbeam.learn.plan import Plan
from hornbeam.learn.problem import Problem, total_weight
from hornbeam.learn.statistics import with_statistics
from hornbeam.tree.record import Policy
from hornbeam.tree.tree import Tree

BREADTH = 3  # the columns that are tried at each node
LUCK = 3  # rows' risk: about what the best split of noise saves
_FULL_CELLS = 1 << 21  # effort is cut back beyond so many
_MOST_ROWS, _LEAST_SAMPLE = 100_000, 20_000
_TOP_LEAVES = 32  # of a tree whose top is searched on a sample


def n_cells(table: Table) -> int:
    features = table.features
    return len(features.values) if isinstance(features, Sparse) else table.n_rows * len(table.schema.columns)


def searchable_rows(table: Table) -> int:
    """The most rows that are searched beyond greedy."""
    return min(max(_FULL_CELLS * table.n_rows // max(n_cells(table), 1), _LEAST_SAMPLE), _MOST_ROWS)


class Searcher(Learner):
    """`grow` searches the tree that pays for its leaves, and grows it on greedily, so that any pruner can follow."""

    def __init__(self, table: Table, plan: Plan, policy: Policy | None = None) -> None:
        super().__init__(table, plan, policy)
        self.objective = objective_of(self.problem, table)
        # Refitting moves rows between two subtrees, and knows of no least gain or weight, nor of their values.
        in_two = plan.splits == "binary" and plan.missing in ("learn", "drop") and not plan.manner.sizes_by_weight
        limited = plan.min_impurity_decrease or plan.min_weight_fraction_leaf or plan.criterion == "gain_ratio"
        checks_values = self.problem.policy.directions or plan.loss.needs_positive
        self.refits = in_two and not limited and not checks_values
        cells = n_cells(table) * min(searchable_rows(table) / table.n_rows, 1)
        self.breadth = BREADTH if cells <= 2 * _FULL_CELLS else 2
        self.probes = MOST_PROBES // (1 + (cells > _FULL_CELLS / 8)) if self.refits else 0
        self._kept_runner: Runner | None = None

    @property
    def _runner(self) -> Runner:
        """Of all the rows. In Python 3.11 a cached property would make every other searcher's thread wait."""
        if self._kept_runner is None:
            self._kept_runner = self._new_runner(self.problem, root_frame(self.plan.seed))
        return self._kept_runner

    def _new_runner(self, problem: Problem, frame: Array) -> Runner:
        source = SortedRows(problem, np.arange(problem.table.n_rows, dtype=np.int32), problem.threads)
        return Runner(problem, source, self.objective.blend, frame)

    def _cut_to_limit(self, runner: Runner, root: int) -> tuple[Tree, list[int]]:
        """A tree, and those of its splits that pay best and fit under the leaf limit."""
        tree = runner.tree(root)
        alphas = self.objective.sequence(finished(tree, runner.problem)).alphas
        return tree, best_first(tree, self.plan.max_leaf_nodes or len(tree.nodes), alphas)

    def _refitted(self, runner: Runner, alpha: float, breadth: int, *, in_full: bool) -> int:
        root = runner.run(alpha, breadth=breadth, probes=self.probes, promotes=self.refits)
        if self.refits:
            root = runner.run(alpha, root)
            return runner.run(0.0, root) if in_full else root
        return root

    def _search(self, runner: Runner, alpha: float, *, in_full: bool) -> Tree:
        """In the grower's terms. Without refitting, a tree cannot be grown on later, and so pays nothing in full."""
        limit, given_alpha = self.plan.max_leaf_nodes, alpha
        if limit:
            greedy = self.objective.sequence(finished(runner.tree(runner.run(alpha)), runner.problem))
            alpha = max(alpha, np.sort(greedy.alphas)[-limit] if len(greedy.alphas) >= limit else 0.0)
        if in_full and not self.refits:
            alpha = alpha / 2 if limit else 0.0
        if not limit:
            return runner.tree(self._refitted(runner, alpha, self.breadth, in_full=in_full))
        # No alpha gives just so many leaves. Where the limit binds, trees at a few alphas are cut to it and compared.
        attempts = [(1.0, self.breadth), (1.0, 1), (2.0, self.breadth), (0.5, self.breadth)]
        trees = []
        for factor, breadth in attempts if in_full and self.refits and alpha > given_alpha else attempts[:1]:
            root = self._refitted(runner, factor * alpha, breadth, in_full=in_full)
            tree, split_nodes = self._cut_to_limit(runner, root)
            if not self.refits:
                return with_only(tree, split_nodes, Stop.LEAF_LIMIT)
            runner.keep_only(root, split_nodes)
            root = runner.run(0.0, runner.run(0.0, root, breadth=0), breadth=0)
            trees.append((runner.cost(root), runner.tree(root)))
        return min(trees, key=itemgetter(0))[1]

    def searched(self, alpha: float, *, in_full: bool = False) -> Tree:
        """The tree whose leaves each pay `alpha`, which is per unit of weight."""
        if in_full and not self.refits:  # it cannot be grown on later
            alpha = min(alpha, self._alpha)
        return finished(self._search(self._runner, alpha * total_weight(self.table), in_full=in_full), self.problem)

    def greedy(self, alpha: float) -> Tree:
        """As `searched`, with no more than probes."""
        runner = self._runner
        root = runner.run(alpha * total_weight(self.table), probes=self.probes)
        self.probes *= runner.found_hidden_splits
        tree = with_only(*self._cut_to_limit(runner, root), Stop.LEAF_LIMIT) if self.plan.max_leaf_nodes else None
        return finished(tree or runner.tree(root), self.problem)

    def refitted(self, alpha: float) -> Tree:
        """The tree that `greedy` has just given, cut back and refitted. That finds most of what `searched` does."""
        runner, price = self._runner, alpha * total_weight(self.table)
        if self.plan.max_leaf_nodes or not self.refits:
            return self.searched(alpha)
        return finished(runner.tree(runner.run(price, runner.cut_back(price))), self.problem)

    @property
    def _alpha(self) -> float:
        """For a tree grown in full: what a split gains by luck if a pruner follows, and else next to nothing."""
        return self.objective.lone_risk * min((0.1 if self.plan.prune == "none" else LUCK) / self.table.n_rows, 0.1)

    @cached_property
    def _most_rows(self) -> int:
        return searchable_rows(self.table)

    def prepare(self) -> None:
        if self.table.n_rows > self._most_rows:
            super().prepare()

    def subtree(self, problem: Problem, rows: Array | None, shares: Array | None, frame: Array) -> Tree:
        rows = np.arange(self.table.n_rows) if rows is None else rows
        if len(rows) > self._most_rows:
            return self.greedy_subtree(problem, rows, shares, frame)
        own = problem.take(rows, shares)
        runner = self._new_runner(own, frame)
        weight = total_weight(own.table if self.plan.start is None else self.table)
        return self._search(runner, self._alpha * weight, in_full=True)

    def _grow(self, problem: Problem, rows: Array | None) -> Tree:
        """Of too many rows, a sample gives the top of the tree, and all of them the rest."""
        n_rows, limit = self.table.n_rows if rows is None else len(rows), self.plan.max_leaf_nodes
        if n_rows <= self._most_rows or self.plan.start is not None:
            return super()._grow(problem, rows)
        drawn = np.sort(np.random.default_rng(self.plan.seed).choice(n_rows, self._most_rows, replace=False))
        table = self.table.take(drawn if rows is None else rows[drawn])
        if self.plan.loss.needs_positive and not table.target.any():
            return super()._grow(problem, rows)
        sample = Searcher(table, replace(self.plan, max_leaf_nodes=min(limit or _TOP_LEAVES, _TOP_LEAVES)))
        top = sample.searched(10 * sample.objective.lone_risk / len(drawn))
        if top.n_leaves == limit:
            return with_statistics(replace(top, policy=problem.policy), self.table, rows)
        tree = self.below(top, problem, rows, self.greedy_subtree)
        nodes = copied(tree.nodes)
        nodes["pinned"] = 0
        return replace(tree, nodes=nodes)


def learner_for(table: Table, plan: Plan) -> Learner:
    return Searcher(table, plan) if plan.search == "lookahead" else Learner(table, plan)
