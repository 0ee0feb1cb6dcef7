"""The one tree type: flat arrays, any number of children, statistics at every node."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from hornbeam.data.schema import Schema
from hornbeam.kernels.records import PASS, SPREAD, Array, Stop, copied
from hornbeam.tree.record import Policy, Record


@dataclass(frozen=True)
class Split:
    """A `SPLIT` record with its points and branches, for code that handles one node at a time."""

    column: int
    by_level: bool
    points: tuple[float, ...]
    branches: tuple[int, ...]
    blank: int = PASS
    other: int = PASS
    agreement: float = 0.0
    adjusted: float = 0.0


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes lie level by level from the root, so siblings are neighbours and a parent comes before its children.

    `kernels/records.py` describes the fields. No array is changed once the tree exists.
    """

    schema: Schema
    nodes: Array  # NODE records
    counts: Array  # nodes x classes: the weight of each class; no columns in regression
    splits: Array  # SPLIT records
    points: Array  # float64
    branches: Array  # int32
    policy: Policy = field(default_factory=Policy)
    record: Record = field(default_factory=Record)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @property
    def is_classifier(self) -> bool:
        return self.schema.target.task == "classification"

    @cached_property
    def is_leaf(self) -> Array:
        return self.nodes["n_children"] == 0

    @property
    def n_leaves(self) -> int:
        return int(np.count_nonzero(self.is_leaf))

    @cached_property
    def spreads(self) -> bool:
        """Whether a row can end in several leaves."""
        return bool((self.nodes["fallback"] == SPREAD).any())

    @cached_property
    def levels(self) -> list[slice]:
        """The nodes at each depth, from the root down."""
        ends = np.cumsum(self.nodes["n_children"]) + 1
        levels = [slice(0, 1)]
        while levels[-1].stop < len(self.nodes):
            levels.append(slice(levels[-1].stop, int(ends[levels[-1].stop - 1])))
        return levels

    @cached_property
    def depths(self) -> Array:
        return np.repeat(np.arange(len(self.levels)), [level.stop - level.start for level in self.levels])

    @cached_property
    def used_columns(self) -> list[int]:
        """The columns that prediction may read, surrogates included."""
        return np.unique(self.splits["column"]).tolist()

    def children(self, node: int) -> range:
        first = int(self.nodes["child"][node])
        return range(first, first + int(self.nodes["n_children"][node]))

    def path(self, node: int) -> list[int]:
        """The nodes from the root to `node`."""
        parents = self.nodes["parent"]
        path = [node]
        while path[-1]:
            path.append(int(parents[path[-1]]))
        return path[::-1]

    def preorder(self) -> list[int]:
        """The nodes as a reader meets them: each one, then its subtrees in turn."""
        firsts, widths = self.nodes["child"].tolist(), self.nodes["n_children"].tolist()
        order, stack = [], [0]
        while stack:
            order.append(node := stack.pop())
            stack.extend(range(firsts[node] + widths[node] - 1, firsts[node] - 1, -1))
        return order

    def splits_of(self, node: int) -> list[Split]:
        """The primary split and then its surrogates; none at a leaf."""
        first = self.nodes["split"][node]
        records = self.splits[first : first + self.nodes["n_splits"][node]].tolist()
        return [
            Split(column, bool(by_level), tuple(self.points[a:b].tolist()), tuple(self.branches[a:b].tolist()), *rest)
            for column, by_level, a, b, *rest in records
        ]

    def summed_up(self, at_leaves: Array) -> Array:
        """For each node, the sum of a per-node quantity over the leaves below it."""
        from hornbeam.tree.summing import add_to_parents

        sums = np.array(at_leaves, float, order="C")
        sums[~self.is_leaf] = 0
        add_to_parents(self.nodes["parent"].copy(), sums.reshape(len(sums), -1))
        return sums.astype(at_leaves.dtype, copy=False)

    @cached_property
    def values(self) -> Array:
        """Each node's class probabilities, or in regression a single column with its prediction."""
        values = self._estimates()
        if not self.is_classifier:
            verdicts = self.nodes["verdict"][:, None]
            values = np.where(np.isnan(verdicts), values, verdicts)
        return values

    def _estimates(self) -> Array:
        weights, shrink = self.nodes["weight"][:, None], self.policy.shrink
        if self.is_classifier:
            scaled = self.counts * self.policy.class_scale if self.policy.class_scale else self.counts
            totals = scaled.sum(axis=1, keepdims=True)
            values = scaled / np.where(totals > 0, totals, 1)
        else:
            values = self.nodes["mean"][:, None].copy()
        if shrink or not weights.all():  # an empty node takes its parent's estimate
            trust = np.divide(weights, weights + shrink, out=np.zeros_like(weights), where=weights > 0)
            parents = self.nodes["parent"]
            for level in self.levels[1:]:
                values[level] = trust[level] * values[level] + (1 - trust[level]) * values[parents[level]]
        return values

    def decide(self, probabilities: Array) -> Array:
        """The class of least expected cost for each row of probabilities; the first on a tie."""
        merit = -(probabilities @ np.array(self.policy.costs)) if self.policy.costs else probabilities
        best = merit.max(axis=1, keepdims=True)
        return (merit >= best - 1e-12 * np.abs(best)).argmax(axis=1)

    @cached_property
    def decisions(self) -> Array:
        """Each node's class index, or in regression its prediction."""
        if not self.is_classifier:
            return self.values[:, 0]
        verdicts = self.nodes["verdict"]
        return np.where(np.isnan(verdicts), self.decide(self.values), verdicts).astype(np.intp)

    @cached_property
    def predictions(self) -> Array:
        """Each node's prediction, as the user's label or value."""
        return self.schema.target.class_array()[self.decisions] if self.is_classifier else self.decisions

    def collapsed(self, nodes: Array | list[int], why: Stop) -> "Tree":
        """A tree in which these nodes, given as indices or as a mask, are leaves."""
        records = copied(self.nodes)
        cut = np.zeros(len(records), bool)
        cut[nodes] = True
        cut &= ~self.is_leaf
        if not cut.any():
            return self
        if why == Stop.PRUNED:
            records["removed"][cut] = self.summed_up(np.maximum(records["removed"], 1))[cut]
        records["n_children"][cut] = 0
        records["stop"][cut] = why
        return replace(self, nodes=records).arranged()

    def arranged(self) -> "Tree":
        """The standard order, from records in which only siblings need be neighbours and some may be unreachable."""
        from hornbeam.tree.arranging import breadth_first

        old = self.nodes, self.counts, self.splits, self.points, self.branches
        new = tuple(np.empty(array.shape, array.dtype) for array in old)
        n_nodes, n_splits, n_points = breadth_first(old, new, np.empty(len(self.nodes), np.int32))
        kept = [
            array[:length] for array, length in zip(new, (n_nodes, n_nodes, n_splits, n_points, n_points), strict=True)
        ]
        nodes, counts, splits, points, branches = kept if 2 * n_nodes > len(self.nodes) else map(copied, kept)
        return Tree(self.schema, nodes, counts, splits, points, branches, self.policy, self.record)
