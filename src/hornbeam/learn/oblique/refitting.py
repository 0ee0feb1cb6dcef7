"""Refitting a searched tree's splits from the root down, each to the two subtrees below it, at a price for each term.

A search takes a sum wherever it gains a hair more than a column. Here one that does not pay gives way to a column,
and any split gives way to a sum that suits its node so much better as to pay.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from hornbeam.data.schema import Parts
from hornbeam.data.sums import summed
from hornbeam.data.table import Table
from hornbeam.kernels.records import PASS, Array
from hornbeam.learn.growth.thresholds import shortest_cuts
from hornbeam.learn.oblique.node import MOST_ROWS, Node
from hornbeam.learn.oblique.proposals import price_of, rounded
from hornbeam.learn.oblique.sample import Sample
from hornbeam.learn.statistics import with_statistics
from hornbeam.tree.branching import descend
from hornbeam.tree.draft import Draft, built, drafts_of
from hornbeam.tree.oblique import MOST_PARTS, with_sum_columns
from hornbeam.tree.routing import stops
from hornbeam.tree.tree import Split, Tree

_ERROR = 0.35  # what a wrong label costs beside the log loss, as in the search's objective
_RIVALS = 3  # single columns


class Cut(NamedTuple):
    loss: float
    parts: Parts  # one for a single column
    threshold: float
    blank: int
    is_above: Array  # by row
    is_swapped: bool  # the rows above it go to the first subtree

    @property
    def goes_first(self) -> Array:
        return self.is_above == self.is_swapped


def _best_cut(values: Array, parts: Parts, stakes: Array) -> Cut | None:
    """A row's stake is what it loses by going to the first subtree, and not to the second."""
    known = ~np.isnan(values)
    order = np.argsort(values)[: np.count_nonzero(known)]
    in_order = values[order]
    if not len(ends := np.flatnonzero(in_order[:-1] < in_order[1:])):
        return None
    below, blanks, unit = np.cumsum(stakes[order])[ends], stakes[~known].sum(), 1e-9 * np.abs(stakes).sum()
    losses = np.rint(np.array([below, stakes[known].sum() - below]) / unit)  # those that round alike are ties
    swaps = int(losses.min(axis=1).argmin())
    ties = np.flatnonzero(losses[swaps] == (least := losses[swaps].min()))
    end = ends[ties[len(ties) // 2]]
    threshold, blank = float(shortest_cuts(in_order[end, None], in_order[end + 1, None])[0]), int(blanks >= 0) ^ swaps
    is_above = np.where(known, values > threshold, bool(blank))
    return Cut(least * unit + min(blanks, 0), parts, threshold, PASS if known.all() else blank, is_above, bool(swaps))


def _contenders(sample: Sample, rows: Array, stakes: Array) -> Iterator[Parts]:
    """The columns and sums that best tell which way rows should go. The rows are drawn by their stakes."""
    passed = np.cumsum(np.abs(stakes))
    marks = (np.arange(MOST_ROWS) + 0.5) * (passed[-1] / MOST_ROWS)
    drawn, counts = np.unique(np.searchsorted(passed, marks), return_counts=True)
    cells, tame = sample.cells[: len(sample.tame)].take(rows[drawn], 1), sample.tame.take(rows[drawn], 1)
    node = Node(cells, tame, (stakes[drawn] > 0).astype(int), counts.astype(float))
    singles = node.singles()
    yield from (((index, 1.0),) for index in sample.indices[singles["columns"][:_RIVALS, 0]].tolist())
    last = singles[:1]
    while last["size"][0] < MOST_PARTS and len(last := node.widened(last)):
        yield rounded(node, sample, last)[1]


class Refit:
    """One pass. The leaves keep their values throughout. Losses are in logs of the real rows' likelihood."""

    def __init__(self, tree: Tree, sample: Sample, real: Table, least_rows: float) -> None:
        self.tree, self.sample, self.least_rows = with_statistics(tree, sample.table), sample, least_rows
        self.schema, self.features = tree.schema, summed(sample.table.features, tree.schema)
        scale = min(real.n_rows, sample.table.n_rows) / sample.weights.sum()
        self.weights, self.is_real = sample.weights * scale, sample.rows < real.n_rows
        if tree.is_classifier:
            counts = self.tree.counts * scale + 1 / tree.schema.n_classes
            is_wrong = counts.argmax(axis=1)[:, None] != np.arange(tree.schema.n_classes)
            self.by_class = _ERROR * is_wrong - np.log(counts / counts.sum(axis=1, keepdims=True))
        else:  # the noise is that of the real targets, which a teacher's answers lack
            errors = self._errors(real.target, stops(self.tree, real.features))
            floor = 1e-9 * self.tree.nodes["impurity"][0]
            self.weights /= 2 * max(np.average(errors, weights=real.weights), floor, 1e-300)

    def _errors(self, y: Array, leaves: Array) -> Array:
        if self.tree.is_classifier:
            return self.by_class[leaves, y]
        values = self.tree.centres.reshape(len(self.tree.nodes), -1)
        values = values + 1e-3 * (values[0] - values)  # a rate of 0 could not be scored
        return self.tree.errors(y.reshape(len(y), -1), values[leaves])

    def _leaves(self, node: int, rows: Array) -> Array:
        tree, reached = self.tree, np.full(len(rows), node)
        descend(tree.nodes, tree.splits, tree.points, tree.branches, self.features.layout, rows, reached)
        return reached

    def _fullness(self, leaves: Array, rows: Array) -> Array:
        """By leaf, its real rows up to the least that it needs; and under some losses, whether any has a count."""
        size, is_real = len(self.tree.nodes), self.is_real[rows]
        fullness = np.minimum(np.bincount(leaves, is_real, size), self.least_rows)
        if self.tree.loss.needs_positive:
            return np.append(fullness, np.bincount(leaves, is_real * self.sample.table.target[rows], size) > 0)
        return fullness

    def _adopt(self, draft: Draft, cut: Cut, rows: Array) -> None:
        column = cut.parts[0][0]
        if len(cut.parts) > 1:
            self.schema = with_sum_columns(self.schema, [cut.parts])
            column = len(self.schema.raw.columns) + self.schema.sums.index(cut.parts)
        draft.splits = [Split(column, False, (cut.threshold, math.inf), (0, 1), cut.blank)]
        draft.fields["fallback"] = np.average(cut.is_above, weights=self.weights[rows]) > 0.5
        if cut.is_swapped:
            draft.children.reverse()

    def _resplit(self, node: int, draft: Draft, rows: Array) -> Array:
        """Give it a better split if there is one. Whether each row then goes to what was its first subtree."""
        own, first, second = (self._leaves(start, rows) for start in (node, *self.tree.children(node)))
        y, column = self.sample.table.target[rows], draft.splits[0].column
        stakes = self.weights[rows] * (self._errors(y, first) - self._errors(y, second))
        size = len(self.schema.sources(column))
        if column in self.tree.policy.directions or not stakes.min() < 0 < stakes.max():
            return own == first
        loss = stakes[own == first].sum()
        price = price_of(len(self.sample.tame)) + np.abs(stakes).max()  # no one row is to buy a term
        contenders = _contenders(self.sample, rows, stakes)
        found = (_best_cut(self.sample.values(parts, rows), parts, stakes) for parts in contenders)
        cuts = [cut._replace(loss=cut.loss + price * (len(cut.parts) - size)) for cut in found if cut]
        fullness = self._fullness(own, rows)
        for cut in sorted(cuts, key=attrgetter("loss")):
            if cut.loss < loss - 1e-6 * np.abs(stakes).sum():
                if (self._fullness(np.where(cut.goes_first, first, second), rows) >= fullness).all():
                    self._adopt(draft, cut, rows)
                    return cut.goes_first
        return own == first

    def run(self) -> Tree:
        """Its statistics are to be restated."""
        drafts, waiting = drafts_of(self.tree), [(0, np.arange(len(self.weights)))]
        for node, rows in waiting:  # the list grows as it is read
            if len(rows) and not self.tree.is_leaf[node]:
                goes_first = self._resplit(node, drafts[node], rows)
                waiting += zip(self.tree.children(node), (rows[goes_first], rows[~goes_first]), strict=True)
        return built(drafts[0], replace(self.tree, schema=self.schema))
