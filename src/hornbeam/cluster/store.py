"""The store of rows for a table in partitions. Each call is a pass over the blocks, for a whole depth of nodes."""

from collections.abc import Callable
from functools import cached_property, partial
from itertools import count
from typing import Any

import dask
import numpy as np
from dask.delayed import Delayed

from hornbeam.cluster import blocks, wanted_cells
from hornbeam.cluster.blocks import ROOT, Block, Move
from hornbeam.cluster.fine_bins import Edges, FineBins
from hornbeam.cluster.running import batches, shared, task
from hornbeam.cluster.small_nodes import finished_pieces, is_small
from hornbeam.cluster.tables import Partitioned
from hornbeam.cluster.wanted_cells import Kept, Request
from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.growth import driver
from hornbeam.learn.growth.driver import Division
from hornbeam.learn.growth.leaf_limit import LeafLimit
from hornbeam.learn.growth.pieces import Piece
from hornbeam.learn.histograms.binned_table import bins_of, sampled
from hornbeam.learn.histograms.counting import TARGETS, n_channels
from hornbeam.learn.histograms.large_nodes import Cut, LargeNode
from hornbeam.learn.problem import Problem

PASS_CELLS = 1 << 21  # that come to the client in one pass
PASS_NUMBERS = 1 << 21  # in the histograms of one pass
KEPT_SHARE = 1 / 64  # of the table's cells: more wanted ones than that are gathered again, and not kept
_FINER_ROUNDS = 3


class _Screened:
    """A node on its way to a cut. `wanted` is what its own bins asked for, and `left` what its finest do."""

    def __init__(self, node: LargeNode) -> None:
        self.node, self.histogram = node, node.histogram
        self.wanted = self.left = node.screen()
        self.fine: FineBins | None = None

    def request(self) -> Request:
        if self.fine is None:
            return Request(self.node.rows, self.wanted, self.node.centres)
        around = self.fine.around(self.left, self.wanted.n_cells)
        return Request(self.node.rows, around, self.node.centres, self.fine, self.left.bins)


class BlockStore:
    """A node's `rows` is the key by which the blocks know it. The sample chooses the bins."""

    def __init__(self, table: Partitioned, problem: Problem, sample: Table) -> None:
        self.table, self.problem, self.sample, self.runner, self.n_rows = (
            table,
            problem,
            sample,
            table.runner,
            table.n_rows,
        )
        self.bins, schema = bins_of(sampled(sample), problem.columns["n_levels"]), table.schema
        self.channels = n_channels(schema.n_outputs, classes=schema.n_classes > 0, weighted=sample.weights is not None)
        self.batch_size = max(1, PASS_NUMBERS // (len(self.bins.values) * self.channels))
        self.keys, self.stage, self.direction = count(ROOT + 1), "Coding", 1
        bins = shared(self.bins)
        self.blocks = [task(Block, rows, bins, problem.rules, problem.scales) for rows in table.blocks]
        if self.runner.can_hold(table.n_rows * (len(problem.columns) + 16)):
            self.blocks = self.runner.held(self.blocks, self.stage)
        self.orders = self.runner.held([task(blocks.first_order, block) for block in self.blocks], self.stage)

    @cached_property
    def edges(self) -> Edges:
        return Edges(self.sample, self.bins)

    def _tasks(self, function: Callable[..., Any], argument: Any, *more: list[Any]) -> list[Delayed]:
        common, tasks = shared(argument), []
        for index, own in enumerate(zip(self.blocks, self.orders, *more, strict=True)):
            with dask.annotate(priority=self.direction * index):
                tasks.append(task(function, *own, common))
        return tasks

    def _with_values(self, function: Callable[..., Any], argument: Any) -> list[Delayed]:
        """Each pass begins with the blocks that the last one ended on, since a full worker has spilled the others."""
        self.direction *= -1
        return self._tasks(function, argument, self.table.blocks)

    def start(self, root: LargeNode) -> None:
        tasks = [task(blocks.opening, *own) for own in zip(self.blocks, self.orders, strict=True)]
        mixed, tallies = zip(*self.runner.results(tasks, self.stage), strict=True)
        self.bins.values[np.logical_or.reduce(mixed)] = np.nan
        root.rows = ROOT
        root.start(list(tallies))

    def count(self, requests: list[driver.Request]) -> list[Array]:
        histograms = self.runner.reduced(self._tasks(blocks.counted, requests), blocks.added, self.stage)
        return [histogram.astype(float) for histogram in histograms]

    def _on_cells(self, function: Callable[..., Any], requests: list[Request], kept: list[Delayed]) -> list[Delayed]:
        if not kept:
            return self._with_values(partial(wanted_cells.afresh, function), requests)
        common = shared(requests)
        return [task(function, found, common) for found in kept]

    def _screen_finely(self, crowded: list[_Screened], kept: list[Delayed]) -> None:
        """Screen these nodes again, on bins that are finer than those they last had."""
        fine = {
            one: one.fine.divided(one.left.bins) if one.fine else self.edges.within(one.wanted, one.node.n_rows)
            for one in crowded
        }
        for some in batches(crowded, lambda one: len(fine[one].inside) * self.channels, PASS_NUMBERS):
            requests = [Request(one.node.rows, one.wanted, one.node.centres, fine[one]) for one in some]
            tasks = self._on_cells(wanted_cells.counted_finely, requests, kept)
            for one, counted in zip(some, self.runner.reduced(tasks, blocks.added, self.stage), strict=True):
                one.fine, one.node.bins = fine[one], fine[one].bins(self.bins)
                one.node.histogram = fine[one].histogram(one.histogram, counted)
                one.left = one.node.screen()

    def cuts(self, nodes: list[LargeNode]) -> list[Cut | None]:
        self.stage = f"Growing, depth {max(node.depth for node in nodes) + 1}"
        batch, kept = list(map(_Screened, nodes)), []
        if (
            PASS_CELLS
            < sum(one.left.n_cells for one in batch)
            <= KEPT_SHARE * self.table.n_rows * len(self.bins.scales)
        ):
            kept = self.runner.held(self._with_values(Kept, [one.request() for one in batch]), self.stage)
        for _ in range(_FINER_ROUNDS):
            if sum(one.left.n_cells for one in batch) > PASS_CELLS:
                self._screen_finely([one for one in batch if one.left.n_cells > PASS_CELLS / 4 / len(batch)], kept)
        cuts = {
            one: one.node.resolve(np.empty((TARGETS + len(self.problem.scales), 0)))
            for one in batch
            if not one.left.n_cells
        }
        for some in batches([one for one in batch if one.left.n_cells], lambda one: one.left.n_cells, PASS_CELLS):
            tasks = self._on_cells(wanted_cells.gathered, [one.request() for one in some], kept)
            for one, cells in zip(some, self.runner.reduced(tasks, wanted_cells.stacked, self.stage), strict=True):
                cuts[one] = one.node.resolve(cells.astype(float))
        for one in batch:
            one.node.bins, one.node.histogram = self.bins, one.histogram
        return [(cut := cuts[one]) and self._on_own_bins(cut) for one in batch]

    def _on_own_bins(self, cut: Cut) -> Cut:
        """Fine bins leave the coding as it is, and only lengthen `sides` before its last, the blanks'."""
        width = self.bins.offsets[cut.column + 1] - self.bins.offsets[cut.column]
        return cut._replace(sides=np.append(cut.sides[: width - 1], cut.sides[-1]))

    def partition(self, cuts: dict[LargeNode, Cut]) -> list[Division]:
        moves = [Move(node.rows, (next(self.keys), next(self.keys)), cut) for node, cut in cuts.items()]
        self.orders = self.runner.held(self._with_values(blocks.moved, moves), self.stage)
        by_block = self.runner.results([task(blocks.tallies_of, order) for order in self.orders], self.stage)
        return [Division(move.children, [own[index] for own in by_block]) for index, move in enumerate(moves)]

    def is_large(self, node: LargeNode) -> bool:
        return not is_small(
            self.problem, node.n_rows, node.depth, len(self.blocks) * len(self.bins.values) * self.channels
        )

    def is_shared(self, node: LargeNode) -> bool:
        return True

    def finish(self, nodes: list[LargeNode], split: object, limit: LeafLimit) -> list[Piece]:
        self.blocks.clear()
        return finished_pieces(self.table, self.orders, self.problem, nodes)
