"""Growing a whole tree in memory: large nodes from histograms, and the rest from sorted rows."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from itertools import count
from operator import iadd
from typing import TypeVar

import numpy as np

from hornbeam.data.table import Dense
from hornbeam.kernels.records import Array, Stop
from hornbeam.learn.growth.finishing import Piece, joined
from hornbeam.learn.growth.leaf_limit import enter, new_podium, stays_in_the_running
from hornbeam.learn.growth.sorted_rows import Job, SortedRows, root_frame
from hornbeam.learn.histograms.binned_rows import BinnedRows, bins_of, n_channels, sampled
from hornbeam.learn.histograms.binning import MAX_BINS
from hornbeam.learn.histograms.large_nodes import Cut, LargeNode, Wanted, can_use_histograms
from hornbeam.learn.problem import Problem
from hornbeam.notices import progress
from hornbeam.threads import drain, spans, thread_map
from hornbeam.tree.tree import Tree

Result = TypeVar("Result")

# Rough costs in nanoseconds. They choose between two paths to the same tree.
_SORTED_LEVEL, _SORTING = 3.0, 14.0  # per cell
_NODE, _CHANNEL = 400_000.0, 4.0  # per large node, and per number in its histogram
_BINNING_PAYS = 16  # times a large node's cost
_SHARED_WORDS = 1 << 13  # the smallest block that is worth a thread
_HUGE = 1.3  # times one thread's fair share of the rows
_PARTS, _PART_ROWS = 8, 1 << 16


def is_large(problem: Problem, n_rows: int, depth: int, margin: float = 1.0) -> bool:
    """Whether a node is split sooner from a histogram than from sorted rows."""
    levels_left = min(int(problem.rules["max_depth"][0]) - depth, 16)
    saving = n_rows * len(problem.columns) * (_SORTED_LEVEL + _SORTING / max(levels_left, 1))
    n_bins = (MAX_BINS + 1) * len(problem.columns) + problem.most_levels
    return saving > margin * (_NODE + _CHANNEL * n_bins * n_channels(problem.table.schema.n_classes, False))


def run_jobs(job: Job, threads: int) -> list[Piece]:
    """Finish a job, and return its pieces."""
    pieces = [job.piece]
    words = int(job.growth.frames["stop"][0] - job.growth.frames["start"][0])
    shared = threads > 1 and words > 2 * _SHARED_WORDS and not len(job.growth.podium)
    handover = max(_SHARED_WORDS // 2, words // (8 * threads)) if shared else words + 1

    def step(job: Job) -> list[Job]:
        jobs = list(job.step(handover))
        pieces.extend(new.piece for new in jobs[1:])
        return jobs

    drain(step, [job], threads if shared else 1)
    return pieces


@dataclass
class _Task:
    node: LargeNode
    ranges: Array
    n_rows: int
    threads: int = 1

    def in_parts(self, work: Callable[[Array], Result]) -> list[Result]:
        """The parts depend on the rows alone, so that sums come out the same on any number of threads."""
        n_parts = min(_PARTS, self.n_rows // _PART_ROWS)
        if n_parts < 2:
            return [work(self.ranges)]
        parts = spans(len(self.ranges), -(-len(self.ranges) // n_parts))
        return thread_map(work, [self.ranges[span] for span in parts], self.threads)


class _Grower:
    def __init__(self, problem: Problem, podium: Array) -> None:
        self.problem, self.podium = problem, podium
        bins = bins_of(sampled(problem.table), problem.columns["n_levels"])
        self.rows = BinnedRows(problem.table, bins, problem.threads)
        bins.values[self.rows.mixed] = np.nan
        self.pieces: list[Piece] = []
        self.rows_left = problem.table.n_rows

    def _count(self, task: _Task, centre: float) -> Array:
        return reduce(iadd, task.in_parts(lambda ranges: self.rows.count(ranges, centre)))

    def _gather(self, task: _Task, wanted: Wanted) -> Array:
        parts = task.in_parts(lambda ranges: self.rows.gather(ranges, *wanted))
        return np.concatenate(parts, axis=1) if len(parts) > 1 else parts[0]

    def _split(self, task: _Task) -> list[_Task]:
        node, rows = task.node, self.rows
        self.pieces.append(node.piece)
        if not len(node.histogram):
            node.histogram = self._count(task, node.recentre())
        cells = self._gather(task, node.screen())
        if (cut := node.resolve(cells)) is None:
            return []
        known = node.tallies_from_bins(cut, cells)
        children = node.children([known]) if known else []
        if known and not any(children):
            return []
        moved = task.in_parts(lambda ranges: rows.partition(ranges, *cut, tallied=not known))
        children = children or node.children([tallies for _, tallies in moved])
        sides = task.ranges.copy(), task.ranges.copy()
        sides[0][:, 1] = sides[1][:, 0] = np.concatenate([middles for middles, _ in moved])
        n_rows = node.growth.nodes["rows"][1:3].tolist()
        small = int(n_rows[1] < n_rows[0])
        smaller, larger = children[small], children[1 - small]
        if larger and is_large(self.problem, n_rows[1 - small], larger.depth) and node.can_subtract(larger):
            sibling = self._count(_Task(node, sides[small], n_rows[small], task.threads), node.centre)
            larger.histogram = np.subtract(node.histogram, sibling, out=node.histogram)
            if smaller and is_large(self.problem, n_rows[small], smaller.depth) and node.can_subtract(smaller):
                smaller.histogram = sibling
        return [_Task(child, sides[side], n_rows[side]) for side in (1 - small, small) if (child := children[side])]

    def _work(self, task: _Task) -> list[_Task]:
        node, n_rows, tasks = task.node, task.n_rows, []
        if is_large(self.problem, n_rows, node.depth):
            tasks = self._split(task)
            if len(self.podium) and node.node["stop"] == Stop.SPLIT:
                enter(self.podium, [node.priority])
        else:
            source = SortedRows(self.problem, self.rows.rows(task.ranges))
            job = source.job(self.problem, node.piece, root_frame(0, node.depth, node.priority), self.podium)
            self.pieces += run_jobs(job, 1)
        self.rows_left -= n_rows - sum(task.n_rows for task in tasks)
        progress("Growing", 1 - self.rows_left / self.problem.table.n_rows)
        return tasks

    def grow(self, depth: int) -> list[Piece]:
        """Huge nodes go one by one, each on every thread. So do all nodes under a leaf limit, the best first."""
        threads, node = self.problem.threads, LargeNode(self.problem, self.rows.bins, Piece(), depth)
        root = _Task(node, self.rows.ranges, self.problem.table.n_rows, threads)
        one_side = Cut(0, 0.0, np.zeros(self.rows.bins.offsets[1], np.int64))
        if self.problem.table.schema.n_classes:  # classes need no centre, so their histogram can come first
            node.histogram = self._count(root, 0.0)
        known = node.tallies_from_bins(one_side, np.empty((4, 0), self.rows.cell_type))
        node.start([known] if known else root.in_parts(lambda ranges: self.rows.partition(ranges, *one_side)[1]))
        node.recentre()
        if root.node.node["stop"] != Stop.SPLIT:
            return [root.node.piece]
        ticket = count()
        queue, rest = [(0.0, next(ticket), root)], []
        while queue:
            task = heapq.heappop(queue)[2]
            if not stays_in_the_running(self.podium, task.node.priority, task.node.piece):
                continue
            if len(self.podium) or task.n_rows * threads > _HUGE * root.n_rows:
                task.threads = threads
                for child in self._work(task):
                    heapq.heappush(queue, (-child.node.priority, next(ticket), child))
            else:
                rest.append(task)
        drain(self._work, sorted(rest, key=lambda task: task.n_rows), threads)
        return self.pieces


def uses_histograms(problem: Problem, depth: int = 0) -> bool:
    table = problem.table
    return (
        isinstance(table.features, Dense)
        and is_large(problem, table.n_rows, depth, _BINNING_PAYS)
        and can_use_histograms(problem)
    )


def grown_from(source: SortedRows, problem: Problem, kept: Array | None = None, depth: int = 0) -> Tree:
    """As `grown`, on the kept ones of rows that are sorted already. Without `kept`, the source is used up."""
    job = source.job(
        problem, Piece(), root_frame(problem.plan.seed, depth), new_podium(problem.plan, problem.table.n_rows), kept
    )
    return joined(run_jobs(job, problem.threads), problem)


def grown(problem: Problem, depth: int = 0) -> Tree:
    """The greedy tree of a problem, in the grower's terms, for a root that lies at `depth`."""
    if uses_histograms(problem, depth):
        return joined(_Grower(problem, new_podium(problem.plan, problem.table.n_rows)).grow(depth), problem)
    source = SortedRows(problem, np.arange(problem.table.n_rows, dtype=np.int32), problem.threads)
    return grown_from(source, problem, None, depth)
