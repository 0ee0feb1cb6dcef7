"""Growing from binned rows, with cuts only between bins. It is the quickest way where few columns are drawn."""

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.learn.growth.pieces import Piece
from hornbeam.learn.growth.sorted_rows import Job
from hornbeam.learn.growth.workspace import scratch_length
from hornbeam.learn.histograms.binned_table import aligned
from hornbeam.learn.problem import Problem
from hornbeam.learn.search.state import ROW, Codes
from hornbeam.tree.coding import Edges


class CodedRows:
    """A problem's table, from which any number of trees are grown. Blocks have the table's own rows."""

    def __init__(self, problem: Problem, edges: Edges, by_row: Array, by_column: Array) -> None:
        table, self.by_row, self.by_column, self.offsets = problem.table, by_row, by_column, edges.offsets
        self.widest = int(np.diff(edges.offsets).max(initial=0))
        self.rows = np.arange(table.n_rows + self.widest, dtype=np.int32)  # the last are for the bins' stand-ins
        self.columns, self.values, self.weights = problem.columns, edges.uppers, table.weights
        self.y = np.require(table.target.reshape(table.n_rows, -1), float, ["C", "W"])
        self.start = scratch_length(problem, len(self.rows))

    def job(self, problem: Problem, piece: Piece, frame: Array, best_priorities: Array, draws: Array) -> Job:
        """As `SortedRows.job`."""
        rows = np.flatnonzero(draws > 0)  # of booleans it is ten times as quick
        weights = draws.take(rows) * (1.0 if self.weights is None else self.weights.take(rows))
        middle, stop = self.start + len(rows), self.start + 2 * len(rows)
        arena, frame = np.empty(stop + 4 * len(rows) + 8, np.int64), frame.copy()
        arena[self.start : middle], arena.view(float)[middle:stop] = rows, weights
        frame["start"], frame["stop"] = self.start, stop
        job = Job(problem, self, arena, len(rows), frame, best_priorities, piece)
        counts, filled, listed = np.zeros((3, self.widest), np.int64)
        order, gathered = np.arange(len(self.columns)), np.empty(len(rows), self.by_row.dtype)
        records, table_rows = aligned(len(job.search.rows), 1, ROW).ravel(), np.empty(len(rows), np.uint32)
        records[len(rows) :][: self.widest].view(np.uint8).fill(0)
        scratch = counts, filled, listed, gathered
        codes = Codes(self.by_row, self.by_column, self.y, table_rows, self.offsets, order, *scratch)
        job.search = job.search._replace(rows=records, codes=codes)
        job.growth = job.growth._replace(y=np.empty((len(rows), self.y.shape[1])))
        return job
