"""The search for one node's split, run again on a table so that it can be shown."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hornbeam.data.schema import Schema
from hornbeam.data.table import Sparse
from hornbeam.errors import DataError
from hornbeam.explain.arithmetic import AMOUNTS, SIZE, WEIGHT, Arithmetic
from hornbeam.explain.reach import Reach, branches_of
from hornbeam.kernels.records import PASS, Array
from hornbeam.learn.plan import plan_of
from hornbeam.learn.problem import problem_of
from hornbeam.learn.scoring import best_of_column
from hornbeam.learn.validation.relations import set_aside
from hornbeam.tree.conditions import Condition, branch_conditions
from hornbeam.tree.tree import Split, Tree
from hornbeam.tree.wording import condition_text, counted, quoted


def split_text(conditions: list[Condition], schema: Schema) -> str:
    """The first branch's condition; or the column, where it has a branch for each level or interval."""
    with_values = [condition for condition in conditions if condition.ranges or condition.levels or condition.inverted]
    if len(with_values) > 2:
        return f"{quoted(schema.columns[conditions[0].column].name)} ({counted(len(conditions), 'branch', 'branches')})"
    return condition_text(conditions[0], schema)


class Search:
    """A table as the tree's own options have it searched."""

    def __init__(self, reach: Reach) -> None:
        self.tree, self.plan, table = reach.tree, plan_of(reach.tree), reach.table
        if self.tree.is_classifier and (table.target < 0).any():
            raise DataError(f"The table's {table.schema.target.name!r} has a class that the tree does not know.")
        aside = [index for index, name in enumerate(table.schema.names) if name in self.tree.record.identifiers]
        used = set(self.tree.used_columns)  # an edit may split on one
        self.problem = problem_of(set_aside(table, set(aside) - used), self.plan, self.tree.policy)
        if (factors := self.problem.factors) is not None and not factors.all():  # the problem has lost those rows
            reach = Reach(self.tree, table.take(np.flatnonzero(factors[table.target])))
        self.reach = reach

    @property
    def skips_blanks(self) -> bool:
        """Whether a split is scored only on the rows where its column is known."""
        return self.plan.missing in ("surrogate", "fractional")


class NodeSearch:
    def __init__(self, search: Search, node: int) -> None:
        self.search, self.node = search, node
        self.rows, self.shares = search.reach.at(node)
        if not len(self.rows):
            raise DataError(f"No row of the table reaches node {node}.")
        self.problem = search.problem.take(self.rows, self.shares)
        table = self.problem.table
        self.weights = np.ones(table.n_rows) if table.weights is None else table.weights
        self.centre = 0.0 if table.schema.n_classes else float(np.average(table.target, weights=self.weights))
        self.total = self.sums(np.zeros(table.n_rows, np.intp), 1)[0]

    def sums(self, groups: Array, count: int) -> Array:
        """For each group, the sums of its rows. Those of group -1 are left out."""
        table, groups, size = self.problem.table, groups + 1, count + 1
        n_classes = table.schema.n_classes
        sums = np.empty((size, AMOUNTS + (n_classes or 2)))
        sums[:, SIZE] = np.bincount(groups, self.weights if self.search.plan.manner.sizes_by_weight else None, size)
        sums[:, WEIGHT] = np.bincount(groups, self.weights, size)
        if n_classes:
            places = groups * n_classes + table.target
            sums[:, AMOUNTS:] = np.bincount(places, self.weights, size * n_classes).reshape(size, n_classes)
        else:
            for power in 1, 2:
                sums[:, AMOUNTS + power - 1] = np.bincount(
                    groups, self.weights * (table.target - self.centre) ** power, size
                )
        return sums[1:]

    def arithmetic(self, sums: Array) -> Arithmetic:
        return Arithmetic(sums, self.total, self.search.plan.criterion, self.centre)

    def scored(self, split: Split, n_branches: int, fallback: int = PASS) -> Arithmetic:
        branches = branches_of(split, self.search.reach.table.features.column(split.column)[self.rows])
        if not self.search.skips_blanks and fallback >= 0:
            branches[branches == PASS] = fallback
        return self.arithmetic(self.sums(branches, n_branches)[None])

    def own(self) -> "Contender":
        """The split that the tree has here."""
        return Contender(self, self.search.tree, self.node)

    def varying_columns(self) -> Sequence[int]:
        """Those that may offer a split. Most of a sparse matrix's are all zero at a node."""
        features = self.problem.table.features
        return (
            np.unique(features.column_ids).tolist()
            if isinstance(features, Sparse)
            else range(len(self.problem.columns))
        )

    def best_of(self, column: int) -> "Contender | None":
        """None where the column offers no split that the limits allow."""
        stump = best_of_column(replace(self.problem, threads=1), column, self.search.problem)
        if stump.is_leaf[0]:
            return None
        best = Contender(self, stump, 0, float(stump.nodes["gain"][0] * stump.nodes["weight"][0] / self.total[WEIGHT]))
        if self.search.plan.manner.corrects_cuts and (price := float(best.arithmetic.gains[0]) - best.gain) > 1e-9:
            best.price = price
        return best


@dataclass(eq=False)
class Contender:
    """The split at a node of some tree, as it does on the rows of a search."""

    search: NodeSearch
    tree: Tree
    node: int
    found: float | None = None  # the gain, where the engine has just found it
    price: float = 0.0  # what C4.5 takes off the gain for having had many cuts to choose from

    @cached_property
    def split(self) -> Split:
        return self.tree.splits_of(self.node)[0]

    @cached_property
    def conditions(self) -> list[Condition]:
        return branch_conditions(self.tree, self.node)

    @cached_property
    def arithmetic(self) -> Arithmetic:
        record = self.tree.nodes[self.node]
        return self.search.scored(self.split, int(record["n_children"]), int(record["fallback"]))

    @property
    def gain(self) -> float:
        """Less the price."""
        return float(self.arithmetic.gains[0]) - self.price if self.found is None else self.found

    @property
    def merit(self) -> float:
        """What the columns are compared by: the gain, or the gain ratio."""
        if self.search.search.plan.criterion != "gain_ratio":
            return self.gain
        return self.gain / (float(self.arithmetic.informations[0]) or 1)
