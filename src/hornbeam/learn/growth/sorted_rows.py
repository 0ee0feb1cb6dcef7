"""Growing from rows that are sorted once by every column. This path takes every option."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from hornbeam.data.table import Sparse
from hornbeam.errors import DataError
from hornbeam.kernels.records import Array, copied
from hornbeam.learn.growth import depth_first, packing
from hornbeam.learn.growth.pieces import Piece
from hornbeam.learn.growth.state import FRAME
from hornbeam.learn.growth.workspace import enlarged, new_growth, new_search, scratch_length
from hornbeam.learn.problem import Problem
from hornbeam.learn.search.state import BLANK
from hornbeam.threads import drain, spans, thread_map

_SORT_BATCH = 1 << 16  # cells that one thread sorts at a time
_EFFORT = 1 << 24  # words between returns to Python, where Ctrl-C is seen
_SHARED_WORDS = 1 << 13  # the smallest block that is worth a thread


class SortedRows:
    """Some rows of a problem's table, as a block at `arena[start:stop]`. Their row ids are their places in `rows`."""

    def __init__(self, problem: Problem, rows: Array, threads: int = 1) -> None:
        table, n_rows = problem.table, len(rows)
        self.layout, self.rows, self.columns = table.features.layout, rows, problem.columns.copy()
        self.y = np.ascontiguousarray(table.target[rows], float).reshape(n_rows, -1)
        self.weights = np.ones(n_rows) if table.weights is None else table.weights[rows]
        sparse = None
        if isinstance(table.features, Sparse):
            sparse = (table.features.matrix if n_rows == table.n_rows else table.features.matrix[rows]).tocsc()
        n_words = (n_rows * len(self.columns) if sparse is None else sparse.nnz) + len(self.columns) + 1
        if n_words >= BLANK:
            raise DataError(f"With these options a table can have at most {BLANK:,} cells.")
        self.start = scratch_length(problem, n_rows)
        self.arena = np.empty(self.start + 2 * (2 * n_rows + n_words) + 8, np.int64)
        self.values = np.empty(n_words)
        self.arena[self.start : self.start + n_rows] = np.arange(n_rows)
        self.arena.view(float)[self.start + n_rows : self.start + 2 * n_rows] = self.weights
        ends = np.array([self.start + 2 * n_rows, 1])
        if sparse is None:
            self._pack_dense(ends, threads)
        else:
            arrays = sparse.indptr.astype(np.int64), sparse.indices.astype(np.int32, copy=False), sparse.data
            packing.pack_sparse(*arrays, np.empty(3 * n_rows, np.int64), self.columns, self.arena, self.values, ends)
        self.stop = int(ends[0])

    def _pack_dense(self, ends: Array, threads: int) -> None:
        n_rows = len(self.rows)
        bits = n_rows.bit_length()

        def sort(columns: slice) -> tuple[Array, Array, Array]:
            shape = columns.stop - columns.start, n_rows
            cells, keys, places = np.empty(shape), np.empty(shape, np.int64), np.empty(shape[0] + n_rows + 3, np.int64)
            keys[: packing.fill_keys(self.layout, columns.start, self.rows, bits, cells, keys, places)].sort(axis=1)
            return cells, keys, places

        batches = spans(len(self.columns), max(1, _SORT_BATCH // n_rows))
        for some in spans(len(batches), 8 * threads if threads > 1 else 1):
            for columns, batch in zip(batches[some], thread_map(sort, batches[some], threads), strict=True):
                packing.pack_dense(columns.start, bits, batch, self.columns, self.arena, self.values, ends)

    def job(
        self, problem: Problem, piece: Piece, frame: Array, best_priorities: Array, draws: Array | None = None
    ) -> "Job":
        """The growth of a tree on each row as many times as `draws` says. Without that it uses this block up."""
        frame = frame.copy()
        if draws is None:
            frame["start"], frame["stop"] = self.start, self.stop
            return Job(problem, self, self.arena, len(self.rows), frame, best_priorities, piece)
        ids = np.flatnonzero(draws)
        arena, middle = np.empty_like(self.arena), self.start + len(ids)
        arena[self.start : middle] = ids
        arena.view(float)[middle : middle + len(ids)] = self.weights[ids] * draws[ids]
        segments = self.start + 2 * len(self.rows), self.stop
        frame["start"] = self.start
        frame["stop"] = packing.select(self.arena, *segments, draws > 0, len(ids), arena, middle + len(ids))
        return Job(problem, self, arena, len(ids), frame, best_priorities, piece)


def root_frame(seed: int, depth: int = 0, lower: float = -np.inf, upper: float = np.inf) -> Array:
    return np.array([(0, 0, 0, depth, np.inf, np.inf, lower, upper, seed % (1 << 64), 0, 0)], FRAME)


class Source(Protocol):
    """Rows that blocks refer to."""

    rows: Array  # by row id: the table's row
    y: Array  # as `Growth.y`
    columns: Array  # as `Search.columns`
    values: Array  # as `Search.values`
    start: int  # of an arena's blocks


class Job:
    """The growth of one piece, from one block."""

    def __init__(
        self,
        problem: Problem,
        source: Source,
        arena: Array,
        n_rows: int,
        frame: Array,
        best_priorities: Array,
        piece: Piece,
    ) -> None:
        self.problem, self.source, self.n_rows, self.piece = problem, source, n_rows, piece
        self.search = new_search(problem, len(source.rows), source.columns, arena, source.values)
        n_nodes = min(2 * n_rows, 1 << 15, (1 << 20) // problem.table.schema.n_outputs + 2)  # more are added as needed
        self.growth = new_growth(problem, source.rows, source.y, arena, best_priorities, n_nodes)
        self.growth.frames[:1] = frame
        self.growth.used["frames"] = 1

    def finish(self, threads: int) -> list[Piece]:
        """Grow to the end, and return the pieces."""
        pieces, words = [self.piece], int(self.growth.frames["stop"][0] - self.growth.frames["start"][0])
        shared = threads > 1 and words > 2 * _SHARED_WORDS and not len(self.growth.best_priorities)
        handover = max(_SHARED_WORDS // 2, words // (8 * threads)) if shared else words + 1

        def step(job: Job) -> list[Job]:
            jobs = list(job._step(handover))
            pieces.extend(new.piece for new in jobs[1:])
            return jobs

        drain(step, [self], threads if shared else 1)
        return pieces

    def _step(self, handover: int) -> Iterator["Job"]:
        """Grow for a while, and yield the jobs that are left: this one, and any block of `handover` words or more."""
        status = depth_first.grow(self.search, self.growth, self.n_rows, _EFFORT, handover)
        if status == depth_first.DONE:
            self.piece.keep(self.growth)
            if 8 * len(self.piece.arrays[0]) < len(self.growth.nodes) and self.piece.above:
                # A wide split can leave thousands of small pieces, each of which would hold on to all of its room.
                nodes, summaries, splits, points, branches = map(copied, self.piece.arrays)
                self.piece.arrays = nodes, summaries, splits, points, branches
            return
        yield self
        n_frames = int(self.growth.used["frames"][0])
        top = self.growth.frames[n_frames - 1 : n_frames].copy()
        node, start, stop = top[0].item()[:3]
        if status == depth_first.NEEDS_ROOM:
            self.search, self.growth = enlarged(self.search, self.growth)
        elif n_frames > 1 and stop - start >= handover and not top["dealt"][0]:
            self.growth.used["frames"] -= 1
            top["start"], top["stop"] = self.source.start, self.source.start + stop - start
            arena = np.empty(self.source.start + 2 * (stop - start) + 8, np.int64)
            arena[self.source.start : self.source.start + stop - start] = self.search.arena[start:stop]
            n_rows = int(self.growth.nodes["rows"][node])
            yield Job(
                self.problem,
                self.source,
                arena,
                n_rows,
                top,
                self.growth.best_priorities.copy(),
                Piece(self.piece, node),
            )
