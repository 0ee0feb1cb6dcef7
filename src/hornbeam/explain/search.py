"""The search for one node's split, run again on a table so that it can be shown."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hornbeam.data.schema import Schema
from hornbeam.data.table import Features, Sparse
from hornbeam.errors import DataError
from hornbeam.explain.arithmetic import Arithmetic
from hornbeam.explain.constraints import search_bounds
from hornbeam.explain.medians import span_medians
from hornbeam.explain.reach import Reach, branches_of
from hornbeam.kernels.records import PASS, Array
from hornbeam.learn.auto.round_cuts import given_edges, rounded_points
from hornbeam.learn.auto.whole_columns import with_whole_columns
from hornbeam.learn.plan import plan_of
from hornbeam.learn.problem import problem_of
from hornbeam.learn.scoring import best_of_column
from hornbeam.learn.search.state import AMOUNTS, SIZE, SQUARES, WEIGHT
from hornbeam.learn.validation.relations import set_aside
from hornbeam.tree.conditions import Condition, branch_conditions
from hornbeam.tree.monotonic import split_directions
from hornbeam.tree.tree import Split, Tree
from hornbeam.tree.wording import column_text, condition_text, counted, singled_branches


def split_text(conditions: list[Condition], schema: Schema) -> str:
    """The first branch's condition; or the column, where it has a branch for each level or interval."""
    with_values = [condition for condition in conditions if condition.ranges or condition.levels or condition.inverted]
    if len(with_values) > 2:
        return f"{column_text(schema.columns[conditions[0].column])} ({counted(len(conditions), 'branch', 'branches')})"
    return condition_text(conditions[0], schema)


class Search:
    """A table as the tree's own options have it searched."""

    def __init__(self, reach: Reach) -> None:
        self.tree, self.plan, table = reach.tree, plan_of(reach.tree), reach.table
        self.tree.refuse_linear(
            "The working of a split", "It compares means, and these splits were chosen with the terms."
        )
        if self.tree.is_classifier and (table.target < 0).any():
            raise DataError(f"The table's {table.schema.target.name!r} has a class that the tree does not know.")
        aside = [index for index, name in enumerate(table.schema.names) if name in self.tree.record.identifiers]
        used = set(self.tree.used_columns)  # an edit may split on one
        self.problem = problem_of(set_aside(table, set(aside) - used), self.plan, self.tree.policy)
        if (factors := self.problem.factors) is not None and not factors.all():  # the problem has lost those rows
            reach = Reach(self.tree, table.take(np.flatnonzero(factors[table.target])))
        self.reach = reach
        self.bounds = search_bounds(self.tree, factors) if self.tree.policy.directions else None

    @property
    def has_round_cuts(self) -> bool:
        return self.plan.manner.cautious and "algorithm" in self.tree.record.options  # a written tree names none

    @cached_property
    def schema(self) -> Schema:
        """The tree's own marks only the whole columns that it splits, and a rival may split any."""
        schema = self.tree.schema
        if not self.has_round_cuts:
            return schema
        return with_whole_columns(schema, self.reach.table.features, range(len(schema.names)))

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
        tree, bounds = search.tree, search.bounds
        self.bounds = (bounds.lower[node], bounds.upper[node]) if bounds else (-np.inf, np.inf)
        self.is_additive, self.centre = tree.loss.is_additive, np.empty(0)
        if not tree.is_classifier:
            self.centre = np.atleast_1d(tree.loss.centre(table.target, self.weights))
            y = table.target.reshape(table.n_rows, -1)
            self.offsets, self.losses = y - self.centre, self.weights * tree.errors(y, self.centre)
        self.total = self.sums(np.zeros(table.n_rows, np.intp), 1)[0]

    def sums(self, groups: Array, count: int) -> Array:
        """For each group, the sums of its rows. Those of group -1 are left out."""
        table, places, size = self.problem.table, groups + 1, count + 1
        n_classes = table.schema.n_classes
        sums = np.zeros((size, AMOUNTS + table.schema.n_outputs))
        sums[:, SIZE] = np.bincount(places, self.weights if self.search.plan.manner.sizes_by_weight else None, size)
        sums[:, WEIGHT] = np.bincount(places, self.weights, size)
        if n_classes:
            places = places * n_classes + table.target
            sums[:, AMOUNTS:] = np.bincount(places, self.weights, size * n_classes).reshape(size, n_classes)
        elif self.is_additive:
            sums[:, SQUARES] = np.bincount(places, self.losses, size)
            for at, offsets in enumerate(self.offsets.T, AMOUNTS):
                sums[:, at] = np.bincount(places, self.weights * offsets, size)
        else:
            self.fill_medians(sums[1:], groups, np.arange(count)[:, None, None] + np.arange(2))
        return sums[1:]

    def fill_medians(self, sums: Array, groups: Array, spans: Array) -> None:
        """Each vector of sums has some spans of groups, as (first, beyond the last), in the last axes of `spans`."""
        order = np.argsort(groups, kind="stable")
        spans = np.searchsorted(groups[order], np.arange(spans.max(initial=0) + 1))[spans]
        medians, sums[..., SQUARES] = span_medians(self.offsets[order, 0], self.weights[order], spans)
        sums[..., AMOUNTS] = medians * sums[..., WEIGHT]

    def arithmetic(self, sums: Array, known: Array | None = None) -> Arithmetic:
        """`known` is needed where the loss is not additive, unless every row is scored."""
        known = sums[0].sum(axis=0) if self.is_additive else self.total if known is None else known
        search = self.search
        return Arithmetic(search.tree, search.plan.criterion, self.centre, sums, known, self.total, self.is_additive)

    def scored(self, split: Split, n_branches: int, fallback: int = PASS) -> Arithmetic:
        branches = branches_of(split, self.search.reach.table.features.column(split.column)[self.rows])
        if not self.search.skips_blanks and fallback >= 0:
            branches[branches == PASS] = fallback
        known = None if self.is_additive else self.sums(np.minimum(branches, 0), 1)[0]
        return self.arithmetic(self.sums(branches, n_branches)[None], known)

    def permits(self, arithmetic: Arithmetic, direction: int) -> Array:
        """Which splits are not ruled out by what their branches would predict. `direction` is from first to second."""
        values, permitted = arithmetic.values(arithmetic.sums)[..., -1], np.ones(len(arithmetic.sums), bool)
        if self.search.tree.loss.needs_positive:
            permitted &= ((values > 0) | (arithmetic.weights == 0)).all(axis=1)
        if direction:
            (lower, upper), slack = self.bounds, 1e-11 * np.abs(values).sum(axis=1)
            permitted &= (lower - slack <= values.min(axis=1)) & (values.max(axis=1) <= upper + slack)
            permitted &= direction * (values[:, 1] - values[:, 0]) >= -slack
        return permitted

    @cached_property
    def features(self) -> Features:
        """The node's own cells, where the problem may have their intervals."""
        search = self.search
        return search.reach.table.features.take(self.rows) if search.problem.edges else self.problem.table.features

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
        stump = best_of_column(replace(self.problem, threads=1), column, self.search.problem, self.bounds)
        if stump.is_leaf[0]:
            return None
        if self.search.has_round_cuts:
            stump = replace(stump, schema=self.search.schema)
            stump = replace(stump, points=rounded_points(stump, self.features, given_edges(self.search.plan), 1))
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

    @property
    def text(self) -> str:
        return split_text(singled_branches(self.tree, self.node), self.tree.schema)

    @cached_property
    def arithmetic(self) -> Arithmetic:
        record = self.tree.nodes[self.node]
        return self.search.scored(self.split, int(record["n_children"]), int(record["fallback"]))

    @property
    def direction(self) -> int:
        return int(split_directions(self.tree)[self.node]) if self.tree.policy.directions else 0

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
