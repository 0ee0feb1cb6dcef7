"""The greedy tree of rows in memory: large nodes from histograms, and the rest from sorted rows."""

from functools import cached_property

import numpy as np

from hornbeam.data.table import Dense
from hornbeam.kernels.records import Array
from hornbeam.learn.growth.driver import grown_in
from hornbeam.learn.growth.leaf_limit import LeafLimit
from hornbeam.learn.growth.pieces import Piece, joined
from hornbeam.learn.growth.sorted_rows import SortedRows, root_frame
from hornbeam.learn.histograms import memory_store
from hornbeam.learn.histograms.binned_table import BinnedTable, binned
from hornbeam.learn.histograms.large_nodes import can_use_histograms
from hornbeam.learn.problem import Problem
from hornbeam.tree.tree import Tree

_BINNING_PAYS = 16  # times a large node's cost


class Grower:
    """Grows any number of trees on rows of one table, which it sorts or bins once. Trees are in the grower's terms."""

    def __init__(self, problem: Problem, depth: int = 0) -> None:
        self.problem, table = problem, problem.table
        self.uses_histograms = (
            isinstance(table.features, Dense)
            and memory_store.is_large(problem, table.n_rows, depth, _BINNING_PAYS)
            and can_use_histograms(problem)
        )

    @cached_property
    def binned(self) -> BinnedTable:
        return binned(self.problem.table, self.problem.columns["n_levels"], self.problem.threads)

    @cached_property
    def sorted_rows(self) -> SortedRows:
        return SortedRows(self.problem, np.arange(self.problem.table.n_rows, dtype=np.int32), self.problem.threads)

    def prepare(self) -> None:
        """Call it before several trees are grown, and before threads share this."""
        self.binned if self.uses_histograms else self.sorted_rows  # noqa: B018

    def grow(self, problem: Problem, rows: Array | None = None, frame: Array | None = None) -> Tree:
        """`problem` has the same table, and may have other limits. By default every row starts at the top."""
        n_rows = problem.table.n_rows
        rows = np.arange(n_rows, dtype=np.int32) if rows is None else rows.astype(np.int32)
        frame = root_frame(problem.plan.seed) if frame is None else frame
        if self.uses_histograms and memory_store.is_large(problem, len(rows), int(frame["depth"][0])):
            return grown_in(memory_store.MemoryStore(problem, self.binned, rows), problem, frame)
        limit, kept = LeafLimit(problem.plan, len(rows)), None
        if "sorted_rows" in vars(self) and 4 * len(rows) > n_rows:  # to select them is quicker than to sort them
            source, kept = self.sorted_rows, np.zeros(n_rows, bool)
            kept[rows] = True
        else:
            source = SortedRows(problem, rows, problem.threads)
        return joined(source.job(problem, Piece(), frame, limit.best_priorities, kept).finish(problem.threads), problem)


def grown(problem: Problem, frame: Array | None = None) -> Tree:
    return Grower(problem, 0 if frame is None else int(frame["depth"][0])).grow(problem, None, frame)
