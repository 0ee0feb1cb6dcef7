"""An ensemble's margins, by the quickest way for its trees and rows. Every way adds the same numbers in one order."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from hornbeam.data.table import Dense, Features
from hornbeam.kernels.records import NODE, SPLIT, Array, copied
from hornbeam.threads import spans, thread_count, thread_map
from hornbeam.tree.adding import Joined, add_by_descent, add_by_sweeps, plan_sweeps
from hornbeam.tree.coding import BATCH, Edges, code_type, edges_of
from hornbeam.tree.routing import at_stops
from hornbeam.tree.sweeping import MASK_CODES, Passes, new_passes
from hornbeam.tree.tree import Tree

_SWEEP_FROM, _SWEEP_ROWS = 64, 4096
_SWEEP_NODES = 512  # in the average tree. A sweep visits them all, and a descent only those on its path
_DESCENTS = 1 << 20  # that a thread takes at a time
_FOREST_ROWS = 1 << 15
_JOINED_BYTES = 1 << 27  # of a forest that is worth copying, to answer for a few rows sooner


def averaged(trees: Sequence[Tree], features: Features) -> Array:
    """A forest's. Each thread takes some rows through all the trees."""
    totals, threads = np.zeros((features.n_rows, trees[0].values.shape[1])), thread_count(None)

    def work(span: slice) -> None:
        own, some = totals[span], features if span.stop - span.start == len(totals) else features.between(span)
        for tree in trees:
            own += at_stops(tree, some, tree.values, threads=1)

    thread_map(work, spans(len(totals), min(max(-(-len(totals) // threads), 1024), _FOREST_ROWS)), threads)
    return totals / len(trees)


def are_few(features: Features) -> bool:
    """Whether the rows are so few that each is best sent down all the trees, in one call."""
    return features.n_rows < _SWEEP_FROM


def is_joinable(trees: Sequence[Tree]) -> bool:
    return sum(tree.nodes.nbytes + tree.summaries.nbytes + tree.splits.nbytes for tree in trees) <= _JOINED_BYTES


def _joined(trees: Sequence[Tree]) -> Joined:
    lengths = np.array([(len(tree.nodes), len(tree.splits), len(tree.points)) for tree in trees]).T
    starts = np.cumsum(lengths, axis=1) - lengths
    nodes = np.frombuffer(bytearray().join(tree.nodes.data for tree in trees), NODE)
    splits = np.frombuffer(bytearray().join(tree.splits.data for tree in trees), SPLIT)
    for records, name, own, other in (
        (nodes, "child", 0, 0),
        (nodes, "split", 0, 1),
        (splits, "start", 1, 2),
        (splits, "stop", 1, 2),
    ):
        records[name] += np.repeat(starts[other], lengths[own])
    values, points, branches = map(np.concatenate, zip(*((t.values, t.points, t.branches) for t in trees), strict=True))
    return Joined(np.append(starts[0], len(nodes)), nodes, values, splits, points, branches)


class Adder:
    """Trees laid out together for prediction. Only boosted ones, which have one value a node, can be swept."""

    def __init__(self, trees: Sequence[Tree], base: Array) -> None:
        self.trees, self.base, self.columns = _joined(trees), base, trees[0].schema.columns
        self.used = np.unique(self.trees.splits["column"])

    @cached_property
    def sweeps(self) -> tuple[Edges, Passes, Array]:
        """On the columns in use, binned at the trees' own thresholds."""
        trees, splits = self.trees, copied(self.trees.splits)
        splits["column"] = np.searchsorted(self.used, splits["column"])
        n_levels = np.array([len(self.columns[index].levels) for index in self.used.tolist()], np.int64)
        owners = np.repeat(splits["column"], splits["stop"] - splits["start"])
        is_cut = (n_levels[owners] == 0) & (trees.points < np.inf)
        order = np.lexsort((trees.points[is_cut], owners[is_cut]))
        owners, cuts = owners[is_cut][order], trees.points[is_cut][order]
        is_new = np.append(True, (owners[1:] != owners[:-1]) | (cuts[1:] != cuts[:-1]))[: len(cuts)]
        edges = edges_of(owners[is_new], cuts[is_new], n_levels)
        widths = np.diff(edges.offsets)[splits["column"]]
        kind = code_type(edges, int(np.diff(trees.roots).max() + 1) // 2)
        passes = new_passes(len(splits), int(widths[widths > MASK_CODES].sum()), kind)
        by_slot = np.empty(len(splits) + len(trees.roots))
        plan_sweeps(trees._replace(splits=splits), edges, passes, by_slot, np.empty(len(trees.nodes), np.int64))
        return edges, passes, by_slot

    def margins(self, features: Features) -> Array:
        n_rows, n_trees = features.n_rows, len(self.trees.roots) - 1
        margins = np.empty((n_rows, len(self.base)))
        margins[:] = self.base
        if are_few(features):
            add_by_descent(*self.trees, features.layout, 0, margins)
        elif isinstance(features, Dense) and len(self.trees.nodes) <= _SWEEP_NODES * n_trees:
            self._swept(features.layout[self.used], margins)
        else:
            parts = spans(n_rows, max(_DESCENTS // n_trees, 1))
            thread_map(
                lambda span: add_by_descent(*self.trees, features.layout, span.start, margins[span]),
                parts,
                thread_count(None),
            )
        return margins

    def _swept(self, layout: Array, margins: Array) -> None:
        edges, passes, by_slot = self.sweeps

        def work(span: slice) -> None:
            rows, own, kind = np.arange(span.start, span.stop), margins[span].T.copy(), passes.marks.dtype
            codes = np.empty((len(layout), len(rows) + 64), kind)  # columns a power of 2 apart would share cache sets
            scratch = codes, np.empty(len(rows), kind), np.empty(BATCH), np.empty(BATCH, np.int64)
            add_by_sweeps(layout, edges, passes, self.trees.roots, by_slot, rows, own, scratch)
            margins[span] = own.T

        thread_map(work, spans(len(margins), _SWEEP_ROWS), thread_count(None))
