"""The client's side of growth: a level of large nodes at a time, from the sums that the blocks return."""

from collections.abc import Callable
from dataclasses import dataclass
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
from hornbeam.cluster.small_nodes import SmallNode, finished_pieces, is_small
from hornbeam.cluster.tables import Partitioned
from hornbeam.cluster.wanted_cells import Kept, Request
from hornbeam.data.table import Table
from hornbeam.kernels.records import Stop
from hornbeam.learn.growth.finishing import Piece, joined
from hornbeam.learn.growth.leaf_limit import enter, new_podium, stays_in_the_running
from hornbeam.learn.histograms.binned_rows import bins_of, n_channels, sampled
from hornbeam.learn.histograms.large_nodes import Cut, LargeNode
from hornbeam.learn.problem import Problem
from hornbeam.tree.tree import Tree

PASS_CELLS = 1 << 21  # that come to the client in one pass
PASS_NUMBERS = 1 << 21  # in the histograms of one pass
KEPT_SHARE = 1 / 64  # of the table's cells: more wanted ones than that are gathered again, and not kept
_FINER_ROUNDS = 3


@dataclass(eq=False)
class _Open:
    """A node that is to be split, and the key by which the blocks know it."""

    key: int
    node: LargeNode

    @property
    def n_rows(self) -> int:
        return int(self.node.node["rows"])


class _Screened:
    """A node on its way to a cut. `wanted` is what its own bins asked for, and `left` what its finest do."""

    def __init__(self, one: _Open) -> None:
        self.key, self.node, self.n_rows, self.histogram = one.key, one.node, one.n_rows, one.node.histogram
        self.wanted = self.left = self.node.screen()
        self.fine: FineBins | None = None

    def request(self) -> Request:
        if self.fine is None:
            return Request(self.key, self.wanted, self.node.centre)
        around = self.fine.around(self.left, self.wanted.n_cells)
        return Request(self.key, around, self.node.centre, self.fine, self.left.bins)


class _Grower:
    def __init__(self, table: Partitioned, problem: Problem, sample: Table) -> None:
        self.table, self.problem, self.sample, self.runner = table, problem, sample, table.runner
        self.bins = bins_of(sampled(sample), problem.columns["n_levels"])
        self.channels = n_channels(table.schema.n_classes, sample.weights is not None)
        self.keys, self.stage, self.direction = count(ROOT + 1), "Coding", 1
        self.podium = new_podium(problem.plan, table.n_rows)
        self.pieces: list[Piece] = []
        self.small: list[SmallNode] = []
        bins = shared(self.bins)
        self.blocks = [task(Block, rows, bins) for rows in table.blocks]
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

    def _counted(self, centres: dict[int, float]) -> blocks.Report:
        tasks = self._tasks(blocks.counted, centres)
        return self.runner.reduced(tasks, blocks.added, self.stage)

    def _root(self) -> _Open:
        tasks = [task(blocks.opening, *own) for own in zip(self.blocks, self.orders, strict=True)]
        mixed, tallies = zip(*self.runner.results(tasks, self.stage), strict=True)
        self.bins.values[np.logical_or.reduce(mixed)] = np.nan
        root = LargeNode(self.problem, self.bins, Piece(), 0)
        root.start(list(tallies))
        return _Open(ROOT, root)

    def _count_afresh(self, level: list[_Open]) -> None:
        if lacking := [one for one in level if not len(one.node.histogram)]:
            report = self._counted({one.key: one.node.recentre() for one in lacking})
            for one, histogram in zip(lacking, report.histograms, strict=True):
                one.node.histogram = histogram.astype(float)

    def _on_cells(self, function: Callable[..., Any], requests: list[Request], kept: list[Delayed]) -> list[Delayed]:
        if not kept:
            return self._with_values(partial(wanted_cells.afresh, function), requests)
        common = shared(requests)
        return [task(function, found, common) for found in kept]

    def _screen_finely(self, crowded: list[_Screened], kept: list[Delayed]) -> None:
        """Screen these nodes again, on bins that are finer than those they last had."""
        fine = {
            one: one.fine.divided(one.left.bins) if one.fine else self.edges.within(one.wanted, one.n_rows)
            for one in crowded
        }
        for some in batches(crowded, lambda one: len(fine[one].inside) * self.channels, PASS_NUMBERS):
            requests = [Request(one.key, one.wanted, one.node.centre, fine[one]) for one in some]
            tasks = self._on_cells(wanted_cells.counted_finely, requests, kept)
            for one, counted in zip(some, self.runner.reduced(tasks, blocks.added, self.stage).histograms, strict=True):
                one.fine, one.node.bins = fine[one], fine[one].bins(self.bins)
                one.node.histogram = fine[one].histogram(one.histogram, counted)
                one.left = one.node.screen()

    def _cuts(self, nodes: list[_Open]) -> dict[_Open, Cut]:
        """The cut of each node that is split."""
        level, kept = list(map(_Screened, nodes)), []
        if (
            PASS_CELLS
            < sum(one.left.n_cells for one in level)
            <= KEPT_SHARE * self.table.n_rows * len(self.bins.scales)
        ):
            kept = self.runner.held(self._with_values(Kept, [one.request() for one in level]), self.stage)
        for _ in range(_FINER_ROUNDS):
            if sum(one.left.n_cells for one in level) > PASS_CELLS:
                self._screen_finely([one for one in level if one.left.n_cells > PASS_CELLS / 4 / len(level)], kept)
        cuts = {one: one.node.resolve(np.empty((4, 0))) for one in level if not one.left.n_cells}
        for some in batches([one for one in level if one.left.n_cells], lambda one: one.left.n_cells, PASS_CELLS):
            tasks = self._on_cells(wanted_cells.gathered, [one.request() for one in some], kept)
            for one, cells in zip(some, self.runner.reduced(tasks, wanted_cells.stacked, self.stage), strict=True):
                cuts[one] = one.node.resolve(cells.astype(float))
        for one in level:
            one.node.bins, one.node.histogram = self.bins, one.histogram
        return {node: self._on_own_bins(cut) for node, one in zip(nodes, level, strict=True) if (cut := cuts[one])}

    def _on_own_bins(self, cut: Cut) -> Cut:
        """Fine bins leave the coding as it is, and only lengthen `sides` before its last, the blanks'."""
        width = self.bins.offsets[cut.column + 1] - self.bins.offsets[cut.column]
        return cut._replace(sides=np.append(cut.sides[: width - 1], cut.sides[-1]))

    def _lighter_side(self, node: LargeNode, cut: Cut) -> int:
        histogram = node.histogram[self.bins.offsets[cut.column] :][: len(cut.sides)]
        rows = histogram.sum(axis=1) if self.channels == self.table.schema.n_classes else histogram[:, -1]
        return int(rows[cut.sides == 1].sum() < rows[cut.sides == 0].sum())

    def _divide(self, cuts: dict[_Open, Cut]) -> list[_Open]:
        """Move the rows and count each lighter child in one pass. Its sibling's histogram is what is left."""
        moves = {one: Move(one.key, (next(self.keys), next(self.keys)), cut) for one, cut in cuts.items()}
        self.orders = self.runner.held(self._with_values(blocks.moved, list(moves.values())), self.stage)
        deepest = self.problem.rules["max_depth"][0]
        lighter = {one: self._lighter_side(one.node, cut) for one, cut in cuts.items() if one.node.depth + 1 < deepest}
        report = self._counted({moves[one].children[side]: one.node.centre for one, side in lighter.items()})
        counted, level = dict(zip(lighter, report.histograms, strict=True)), []
        for index, (one, move) in enumerate(moves.items()):
            for side, child in enumerate(one.node.children([tallies[index] for tallies in report.tallies])):
                if child and one.node.can_subtract(child):
                    own = counted[one].astype(float)
                    child.histogram = own if side == lighter[one] else one.node.histogram - own
                level += [_Open(move.children[side], child)] if child else []
        return level

    def _split(self, level: list[_Open]) -> list[_Open]:
        """Split these nodes, and return their children that are large."""
        self.stage = f"Growing, depth {max(one.node.depth for one in level) + 1}"
        self.pieces += [one.node.piece for one in level]
        self._count_afresh(level)
        cuts = self._cuts(level)
        enter(self.podium, [one.node.priority for one in cuts])
        large, sent = [], len(self.blocks) * len(self.bins.values) * self.channels
        for one in self._divide(cuts) if cuts else []:
            if is_small(self.problem, one.n_rows, one.node.depth, sent):
                self.small.append(SmallNode(one.key, one.n_rows, one.node.depth, one.node.priority, one.node.piece))
            else:
                large.append(one)
        return large

    def grow(self) -> list[Piece]:
        waiting = [root := self._root()]
        if root.node.node["stop"] != Stop.SPLIT:
            return [root.node.piece]
        widest = max(1, PASS_NUMBERS // (len(self.bins.values) * self.channels))
        while waiting := [
            one for one in waiting if stays_in_the_running(self.podium, one.node.priority, one.node.piece)
        ]:
            waiting[-widest:] = self._split(waiting[-widest:])
        self.blocks.clear()
        small = [node for node in self.small if stays_in_the_running(self.podium, node.priority, node.piece)]
        return self.pieces + finished_pieces(self.table, self.orders, self.problem, small)


def grown_on_blocks(table: Partitioned, problem: Problem, sample: Table) -> Tree:
    """The greedy tree, in the grower's terms. The sample chooses the bins, which change the time and not the tree."""
    return joined(_Grower(table, problem, sample).grow(), problem)
