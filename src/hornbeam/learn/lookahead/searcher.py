"""The learner of `search="lookahead"`, and the greedy pilot that tells it what a leaf is worth."""

from dataclasses import replace
from functools import cached_property
from operator import itemgetter

import numpy as np

from hornbeam.data.table import Sparse, Table
from hornbeam.kernels.records import Array, Stop, copied
from hornbeam.learn.auto.sizing import TEXTBOOK_ROWS, Validation, validated, validation_folds
from hornbeam.learn.growth.finishing import finished
from hornbeam.learn.growth.sorted_rows import SortedRows
from hornbeam.learn.growth.stopping import best_first, with_only
from hornbeam.learn.learner import Learner
from hornbeam.learn.lookahead.objective import objective_of
from hornbeam.learn.lookahead.runner import MOST_PROBES, Sweeper
from hornbeam.learn.plan import Plan
from hornbeam.learn.problem import Problem
from hornbeam.learn.statistics import with_statistics
from hornbeam.learn.watching import watched_map
from hornbeam.tree.tree import Tree

BREADTH = 4  # the columns that are tried at each node
REFITS = True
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

    def __init__(self, table: Table, plan: Plan) -> None:
        super().__init__(table, plan)
        self.objective = objective_of(self.problem, table)
        # Refitting moves rows between two subtrees, and knows of no least gain or weight.
        in_two = plan.splits == "binary" and plan.missing in ("learn", "drop") and not plan.manner.quinlan
        limited = plan.min_impurity_decrease or plan.min_weight_fraction_leaf or plan.criterion == "gain_ratio"
        self.refits = REFITS and in_two and not limited
        cells = n_cells(table) * min(searchable_rows(table) / table.n_rows, 1)
        self.breadth = BREADTH if cells <= 2 * _FULL_CELLS else 2
        self.probes = MOST_PROBES // (1 + (cells > _FULL_CELLS / 8)) if self.refits else 0

    def _sweeper(self, rows: Array) -> Sweeper:
        kept = np.zeros(self.table.n_rows, bool)
        kept[rows] = True
        problem = self.problem.sized_for(rows) if self.plan.has_limits_by_share else self.problem
        return Sweeper(problem, self.sorted_rows, kept, self.objective.blend)

    def _cut_to_limit(self, sweeper: Sweeper, root: int) -> tuple[Tree, list[int]]:
        """A tree, and those of its splits that pay best and fit under the leaf limit."""
        tree = sweeper.tree(root)
        nodes = copied(tree.nodes)
        nodes["gain"], nodes["weight"] = self.objective.sequence(finished(tree, sweeper.problem)).prices, 1.0
        return tree, best_first(replace(tree, nodes=nodes), self.plan.max_leaf_nodes or len(nodes))

    def _swept(self, sweeper: Sweeper, price: float, breadth: int, *, in_full: bool) -> int:
        root = sweeper.sweep(price, breadth=breadth, probes=self.probes)
        if self.refits:
            root = sweeper.sweep(price, root)
            return sweeper.sweep(0.0, root) if in_full else root
        return root

    def _search(self, sweeper: Sweeper, price: float, *, in_full: bool) -> Tree:
        """In the grower's terms. Without refitting, a tree cannot be grown on later, and so pays no price in full."""
        limit, given_price = self.plan.max_leaf_nodes, price
        if limit:
            greedy = self.objective.sequence(finished(sweeper.tree(sweeper.sweep(price)), sweeper.problem))
            price = max(price, np.sort(greedy.prices)[-limit] if len(greedy.prices) >= limit else 0.0)
        if in_full and not self.refits:
            price = price / 2 if limit else 0.0
        if not limit:
            return sweeper.tree(self._swept(sweeper, price, self.breadth, in_full=in_full))
        # No price gives just so many leaves. Where the limit binds, trees at a few prices are cut to it and compared.
        attempts = [(1.0, self.breadth), (1.0, 1), (2.0, self.breadth), (0.5, self.breadth)]
        trees = []
        for factor, breadth in attempts if in_full and self.refits and price > given_price else attempts[:1]:
            root = self._swept(sweeper, factor * price, breadth, in_full=in_full)
            tree, split_nodes = self._cut_to_limit(sweeper, root)
            if not self.refits:
                return with_only(tree, split_nodes, Stop.LEAF_LIMIT)
            sweeper.keep_only(root, split_nodes)
            root = sweeper.sweep(0.0, sweeper.sweep(0.0, root, breadth=0), breadth=0)
            trees.append((sweeper.cost(root), sweeper.tree(root)))
        return min(trees, key=itemgetter(0))[1]

    def searched(self, rows: Array, price: float) -> Tree:
        """The tree of these rows whose leaves each pay the price, which is per unit of weight."""
        sweeper = self._sweeper(rows)
        weight = len(rows) if self.table.weights is None else self.table.weights[rows].sum()
        return finished(self._search(sweeper, price * weight, in_full=False), self.problem)

    def _greedy(self, sweeper: Sweeper) -> Tree:
        root = sweeper.sweep(0.0, probes=self.probes)
        tree = with_only(*self._cut_to_limit(sweeper, root), Stop.LEAF_LIMIT) if self.plan.max_leaf_nodes else None
        return finished(tree or sweeper.tree(root), self.problem)

    @cached_property
    def pilot(self) -> Validation:
        """Greedy trees of every size, validated. Probes go on only where they find something in the whole table."""
        whole = self._greedy(sweeper := self._sweeper(np.arange(self.table.n_rows)))
        self.probes *= sweeper.found_hidden_splits
        folds = validation_folds(self.table, self.plan)
        trees = watched_map(
            "Validating", lambda fold: self._greedy(self._sweeper(fold[0])), folds, self.problem.threads
        )
        return validated(whole, trees, self.table, folds, self.objective)

    @property
    def has_pilot(self) -> bool:
        """Whether `grow` needs one: for a pruner that is to follow, or for the default under a leaf limit."""
        plan = self.plan
        needed = plan.prune != "none" or (plan.manner.wary and plan.max_leaf_nodes is not None)
        return needed and plan.start is None and TEXTBOOK_ROWS <= self.table.n_rows <= self._most_rows

    @cached_property
    def _price(self) -> float:
        """For a tree that is grown in full. Without a pilot it is next to nothing."""
        if self.has_pilot:
            pilot = self.pilot if self.plan.cv is None else Searcher(self.table, replace(self.plan, cv=None)).pilot
            return min(float(pilot.prices[pilot.best_step()]), float(pilot.prices[2]))
        return 0.1 * self.objective.lone_risk / self.table.n_rows

    @cached_property
    def _most_rows(self) -> int:
        return searchable_rows(self.table)

    def grow_each(self, row_sets: list[Array]) -> list[Tree]:
        self._price  # noqa: B018 (it is found once, before the threads need it)

        def grow(rows: Array) -> Tree:
            problem = replace(self.problem.sized_for(rows), threads=max(1, self.problem.threads // len(row_sets)))
            return self._grow(problem.take(rows), self.table.take(rows))

        return watched_map("Validating", grow, row_sets, self.problem.threads)

    def grown(self, problem: Problem, depth: int = 0) -> Tree:
        if problem.table.n_rows > self._most_rows:
            return super().grown(problem, depth)
        return self._searched_whole(problem, depth, self._price, in_full=True)

    def _searched_whole(self, problem: Problem, depth: int, price: float, *, in_full: bool) -> Tree:
        n_rows, weights = problem.table.n_rows, problem.table.weights
        source = SortedRows(problem, np.arange(n_rows, dtype=np.int32), problem.threads)
        sweeper = Sweeper(problem, source, np.ones(n_rows, bool), self.objective.blend, depth)
        if self.plan.start is None:
            price *= n_rows if weights is None else weights.sum()
        else:
            price *= self.table.n_rows if self.table.weights is None else self.table.weights.sum()
        return self._search(sweeper, price, in_full=in_full)

    def _grow(self, problem: Problem, table: Table) -> Tree:
        """Of too many rows, a sample gives the top of the tree, and all of them the rest."""
        if table.n_rows <= self._most_rows or self.plan.start is not None:
            return super()._grow(problem, table)
        rows = np.sort(np.random.default_rng(self.plan.seed).choice(table.n_rows, self._most_rows, replace=False))
        limit = self.plan.max_leaf_nodes
        sample = Searcher(table.take(rows), replace(self.plan, max_leaf_nodes=min(limit or _TOP_LEAVES, _TOP_LEAVES)))
        top = sample.searched(np.arange(len(rows)), 10 * sample.objective.lone_risk / len(rows))
        if top.n_leaves == limit:
            return with_statistics(top, table, self.plan.criterion)
        below = Learner(table, replace(self.plan, start=top))
        below.problem = problem
        tree = below.grow()
        nodes = copied(tree.nodes)
        nodes["pinned"] = 0
        return replace(tree, nodes=nodes)
