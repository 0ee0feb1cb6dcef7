"""The one tree type: flat arrays, any number of children, statistics at every node."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from hornbeam.data.schema import Schema
from hornbeam.errors import ModelError
from hornbeam.kernels.records import NO_LABEL, PASS, SPREAD, Array, Stop, copied
from hornbeam.losses.catalogue import LOSSES, USUAL
from hornbeam.losses.loss import Loss
from hornbeam.tree.formulas import Formulas
from hornbeam.tree.links import Link, link_of
from hornbeam.tree.monotonic import Bounds
from hornbeam.tree.record import Policy, Record

TIE = 1e-12  # the share of the best merit within which `Tree.decide` takes the first class
REFIT = "Its formulas were fitted together. Fit it again with other limits, or edit its text."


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
    """Nodes lie depth by depth from the root, so siblings are neighbours and a parent comes before its children.

    `kernels/records.py` describes the fields. No array is changed once the tree exists.
    """

    schema: Schema
    nodes: Array  # NODE records
    summaries: Array  # nodes x outputs: each class's weight, or the value that fits each target best
    splits: Array  # SPLIT records
    points: Array  # float64
    branches: Array  # int32
    policy: Policy = field(default_factory=Policy)
    record: Record = field(default_factory=Record)
    stored: Array | None = None  # nodes x outputs: values that do not follow from the statistics, and else NaN
    formulas: Formulas | None = None  # with them the leaves are linear, and answer through `answers.py` alone

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @property
    def arrays(self) -> tuple[Array, Array, Array, Array, Array]:
        return self.nodes, self.summaries, self.splits, self.points, self.branches

    @property
    def is_classifier(self) -> bool:
        return self.schema.target.task == "classification"

    @property
    def loss(self) -> Loss:
        return LOSSES[self.policy.loss or USUAL[self.schema.target.task]]

    @property
    def counts(self) -> Array:
        """Nodes x classes."""
        return self.summaries if self.is_classifier else self.summaries[:, :0]

    @property
    def centres(self) -> Array:
        """Nodes x numeric targets: means, or under absolute error medians."""
        return self.summaries[:, :0] if self.is_classifier else self.summaries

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
    def by_depth(self) -> list[slice]:
        """The nodes at each depth, from the root down."""
        ends = np.cumsum(self.nodes["n_children"]) + 1
        depths = [slice(0, 1)]
        while depths[-1].stop < len(self.nodes):
            depths.append(slice(depths[-1].stop, int(ends[depths[-1].stop - 1])))
        return depths

    @cached_property
    def depths(self) -> Array:
        return np.repeat(np.arange(len(self.by_depth)), [nodes.stop - nodes.start for nodes in self.by_depth])

    @cached_property
    def used_columns(self) -> list[int]:
        """The table's own columns that prediction may read: in splits, surrogates, sums and terms."""
        width = len(self.schema.raw.columns)
        return sorted(self.sloping_columns.union(index for index in self.split_columns if index < width))

    @cached_property
    def sloping_columns(self) -> frozenset[int]:
        """Those in sums or terms, along which the answer can change elsewhere than at their own cuts."""
        in_sums = (source for index in self.split_columns for source, _ in self.schema.columns[index].parts)
        return frozenset([*in_sums, *(self.formulas.inputs["column"].tolist() if self.formulas else ())])

    @cached_property
    def split_columns(self) -> list[int]:
        """The columns and the sums that splits test, surrogates included."""
        return np.unique(self.splits["column"]).tolist()

    @property
    def is_oblique(self) -> bool:
        return any(self.schema.columns[index].parts for index in self.split_columns[-1:])

    @property
    def n_terms(self) -> int:
        """What a reader must take in: each column of each split, surrogates aside, and each coefficient."""
        widths = np.array([len(column.parts) or 1 for column in self.schema.columns])
        in_splits = int(widths[self.splits["column"][self.nodes["split"][~self.is_leaf]]].sum())
        return in_splits + (len(self.formulas.terms) if self.formulas else 0)

    @property
    def linear(self) -> Formulas:
        """`formulas`, in a tree that has them."""
        assert self.formulas
        return self.formulas

    @property
    def link(self) -> Link:
        """Of its formulas."""
        return link_of(self.loss, self.schema.n_classes)

    @property
    def plain(self) -> "Tree":
        """Without any formulas, so that each node's value is that of its training rows."""
        return self._without_formulas if self.formulas else self

    @cached_property
    def _without_formulas(self) -> "Tree":
        return replace(self, formulas=None)

    def refuse_linear(self, what: str, remedy: str = "") -> None:
        """For whatever needs one value in each leaf."""
        if self.formulas:
            raise ModelError(f"{what} is not available for a tree with linear leaves. {remedy}".rstrip())

    @property
    def point_columns(self) -> Array:
        """The column of each point."""
        return np.repeat(self.splits["column"], self.splits["stop"] - self.splits["start"])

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
        """Nodes x outputs: the class probabilities, or each target's prediction."""
        self.refuse_linear("One value for each leaf")  # so that no reader takes the means for the answers
        values = self.estimates(Bounds(self) if self.policy.directions else None)
        return values if self.stored is None else np.where(np.isnan(self.stored), values, self.stored)

    def estimates(self, bounds: Bounds | None) -> Array:
        """The values that follow from the statistics: under priors, shrunk, and within any bounds."""
        weights, shrink, values = self.nodes["weight"][:, None], self.policy.shrink, self.summaries.copy()
        if self.is_classifier:
            values *= self.policy.class_scale or 1.0
            totals = values.sum(axis=1, keepdims=True)
            values /= np.where(totals > 0, totals, 1)
        if not (shrink or bounds) and weights.all():
            return values
        trust = np.divide(weights, weights + shrink, out=np.zeros_like(weights), where=weights > 0)
        for depth in self.by_depth[1:]:  # an empty node takes its parent's estimate
            values[depth] = trust[depth] * values[depth] + (1 - trust[depth]) * values[self.nodes["parent"][depth]]
            if bounds:
                values[depth, -1] = bounds.applied(depth, values[depth, -1])
                values[depth, :-1] = 1 - values[depth, -1:]
        return values

    def with_record(self, record: Record) -> "Tree":
        """In a third of the time that `replace` takes."""
        return Tree(self.schema, *self.arrays, self.policy, record, self.stored, self.formulas)

    def with_stored(self, nodes: Array, values: Array) -> "Tree":
        """A tree in which these nodes, given as indices or as a mask, predict these values; with NaN, their own."""
        stored = np.full(self.summaries.shape, np.nan) if self.stored is None else self.stored.copy()
        stored[nodes] = values
        return replace(self, stored=None if np.isnan(stored).all() else stored)

    @cached_property
    def is_written(self) -> Array:
        """By node: whether its label or value was given, and does not follow from its statistics."""
        labelled = self.nodes["label"] != NO_LABEL
        return labelled if self.stored is None or self.is_classifier else ~np.isnan(self.stored[:, 0])

    def unwritten(self) -> "Tree":
        """A tree in which every node's answer follows from its statistics."""
        nodes = copied(self.nodes)
        nodes["label"] = NO_LABEL
        return replace(self, nodes=nodes, stored=None)

    def errors(self, y: Array, predictions: Array) -> Array:
        """In regression, each row's loss. Several targets are averaged, by their weights."""
        errors = self.loss.errors(y, predictions)
        if y.ndim == 1 or y.shape[1] == 1:
            return errors.ravel()
        return errors @ self.policy.weights_of(y.shape[1])

    def decide(self, probabilities: Array) -> Array:
        """The class of least expected cost for each row of probabilities; the first on a tie."""
        merit = -(probabilities @ np.array(self.policy.costs)) if self.policy.costs else probabilities
        best = merit.max(axis=1, keepdims=True)
        return (merit >= best - TIE * np.abs(best)).argmax(axis=1)

    @cached_property
    def decisions(self) -> Array:
        """Each node's class index, or its prediction: a number, or a row of them for several targets."""
        if not self.is_classifier:
            return self.values if self.schema.more_targets else self.values[:, 0]
        return np.where(self.is_written, self.nodes["label"], self.decide(self.values)).astype(np.intp)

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
        self.refuse_linear("Removing splits", REFIT)
        if why == Stop.PRUNED:
            records["removed"][cut] = self.summed_up(np.maximum(records["removed"], 1))[cut]
        records["n_children"][cut] = 0
        records["stop"][cut] = why
        return replace(self, nodes=records).arranged()

    def arranged(self) -> "Tree":
        """The standard order, from records in which only siblings need be neighbours and some may be unreachable."""
        from hornbeam.tree.arranging import breadth_first

        old, sources = self.arrays, np.empty(len(self.nodes), np.int32)
        new = tuple(np.empty(array.shape, array.dtype) for array in old)
        n_nodes, n_splits, n_points = breadth_first(old, new, sources)
        kept = [
            array[:length] for array, length in zip(new, (n_nodes, n_nodes, n_splits, n_points, n_points), strict=True)
        ]
        nodes, summaries, splits, points, branches = kept if 2 * n_nodes > len(self.nodes) else map(copied, kept)
        stored = None if self.stored is None else self.stored[sources[:n_nodes]]
        formulas = self.formulas and self.formulas.moved(sources[:n_nodes])
        return Tree(self.schema, nodes, summaries, splits, points, branches, self.policy, self.record, stored, formulas)
