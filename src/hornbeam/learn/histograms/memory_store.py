"""The store of rows for a table in memory."""

from collections.abc import Callable
from functools import reduce
from operator import iadd
from typing import TypeVar

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.learn.growth.driver import Division, Request
from hornbeam.learn.growth.leaf_limit import LeafLimit
from hornbeam.learn.growth.pieces import Piece
from hornbeam.learn.growth.sorted_rows import SortedRows
from hornbeam.learn.histograms.binned_rows import BinnedRows, divided, listed
from hornbeam.learn.histograms.binned_table import BinnedTable
from hornbeam.learn.histograms.binning import MAX_BINS
from hornbeam.learn.histograms.counting import TARGETS, n_channels
from hornbeam.learn.histograms.large_nodes import Cut, LargeNode
from hornbeam.learn.problem import Problem
from hornbeam.notices import progress
from hornbeam.threads import drain, spans, thread_map

Result = TypeVar("Result")

# Rough costs in nanoseconds. They choose between two paths to the same tree.
_SORTED_DEPTH, _SORTING = 3.0, 14.0  # per cell
_NODE, _CHANNEL = 400_000.0, 4.0  # per large node, and per number in its histogram
_HUGE = 1.3  # times one thread's fair share of the rows
_PARTS, _PART_ROWS = 8, 1 << 16


def is_large(problem: Problem, n_rows: int, depth: int, margin: float = 1.0) -> bool:
    """Whether a node is split sooner from a histogram than from sorted rows."""
    if n_rows * len(problem.columns) * (_SORTED_DEPTH + _SORTING) < margin * _NODE:  # which spares a small fit the rest
        return False
    depths_left, schema = min(int(problem.rules["max_depth"][0]) - depth, 16), problem.table.schema
    saving = n_rows * len(problem.columns) * (_SORTED_DEPTH + _SORTING / max(depths_left, 1))
    n_bins = (MAX_BINS + 1) * len(problem.columns) + problem.most_levels
    channels = n_channels(schema.n_outputs, classes=schema.n_classes > 0, weighted=False)
    return saving > margin * (_NODE + _CHANNEL * n_bins * channels)


class MemoryStore:
    """A node's `rows` are ranges. The threads share each huge node, and then take a subtree each."""

    batch_size = 1

    def __init__(self, problem: Problem, binned: BinnedTable, rows: Array) -> None:
        self.problem, self.bins, self.threads, self.n_rows = problem, binned.bins, problem.threads, len(rows)
        self.rows = BinnedRows(binned, problem.table, problem.rules, problem.scales, rows.astype(np.int32))

    def _in_parts(self, ranges: Array, n_rows: int, work: Callable[[Array], Result]) -> list[Result]:
        """The parts depend on the rows alone, so that sums come out the same on any number of threads."""
        n_parts = min(_PARTS, n_rows // _PART_ROWS)
        if n_parts < 2:
            return [work(ranges)]
        return thread_map(work, [ranges[span] for span in spans(len(ranges), -(-len(ranges) // n_parts))], self.threads)

    def start(self, root: LargeNode) -> None:
        root.rows = self.rows.ranges
        if self.problem.table.schema.n_classes:  # they need no centre, so their histogram can come first
            (root.histogram,) = self.count([Request(root.rows, root.n_rows, root.centres)])
        if root.counts_rows:
            one_side = Cut(0, 0.0, np.zeros(self.bins.offsets[1], np.int64))
            root.start([root.tallied(one_side, np.empty((TARGETS + 1, 0), self.rows.cell_type))[:1]])
        else:
            root.start(self._in_parts(root.rows, root.n_rows, self.rows.tally))
        root.recentre()

    def count(self, requests: list[Request]) -> list[Array]:
        ((ranges, n_rows, centres),) = requests
        return [reduce(iadd, self._in_parts(ranges, n_rows, lambda part: self.rows.count(part, centres)))]

    def cuts(self, nodes: list[LargeNode]) -> list[Cut | None]:
        (node,) = nodes
        wanted = node.screen()
        parts = self._in_parts(node.rows, node.n_rows, lambda part: self.rows.gather(part, *wanted))
        cut = node.resolve(cells := np.concatenate(parts, axis=1) if len(parts) > 1 else parts[0])
        node.tallies = node.tallied(cut, cells) if cut and node.counts_rows else None
        return [cut]

    def partition(self, cuts: dict[LargeNode, Cut]) -> list[Division]:
        ((node, cut),) = cuts.items()
        moved = self._in_parts(
            node.rows, node.n_rows, lambda part: self.rows.partition(part, *cut, tallied=node.tallies is None)
        )
        middles, tallies = zip(*moved, strict=True)
        return [Division(divided(node.rows, np.concatenate(middles)), list(tallies))]

    def is_large(self, node: LargeNode) -> bool:
        return is_large(self.problem, node.n_rows, node.depth)

    def is_shared(self, node: LargeNode) -> bool:
        return node.n_rows * self.threads > _HUGE * self.n_rows

    def finish(
        self, nodes: list[LargeNode], split: Callable[[list[LargeNode]], list[LargeNode]], limit: LeafLimit
    ) -> list[Piece]:
        pieces: list[Piece] = []
        rows_left, threads, self.threads = sum(node.n_rows for node in nodes), self.threads, 1

        def work(node: LargeNode) -> list[LargeNode]:
            nonlocal rows_left
            children = split([node]) if node.is_large else []
            if not node.is_large and limit.keeps(node.priority, node.piece):
                source = SortedRows(self.problem, listed(self.rows.coded.rows, node.rows))
                pieces.extend(source.job(self.problem, node.piece, node.frame, limit.best_priorities).finish(1))
            rows_left -= node.n_rows - sum(child.n_rows for child in children)
            progress("Growing", 1 - rows_left / self.n_rows)
            return children

        if limit.binds:  # the best go first, so that the others can be left alone
            drain(work, sorted(nodes, key=lambda node: node.priority), 1)
        else:
            drain(work, sorted(nodes, key=lambda node: node.n_rows), threads)
        return pieces
