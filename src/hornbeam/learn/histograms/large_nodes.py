"""The steps that split a large node from sums over its rows, wherever those rows are."""

from typing import Any, NamedTuple

import numpy as np

from hornbeam.kernels.records import NO_LABEL, NODE, Array, Stop
from hornbeam.learn.growth.pieces import Piece
from hornbeam.learn.growth.workspace import new_growth, new_search
from hornbeam.learn.histograms import counting, resolving, screening
from hornbeam.learn.histograms.binning import Bins
from hornbeam.learn.problem import Problem
from hornbeam.learn.search.state import LEARN

_NO_ROWS, _NO_FLOATS, _NO_WORDS, _NO_TARGETS = (
    np.empty(0, np.int32),
    np.empty(0),
    np.empty(0, np.int64),
    np.empty((0, 1)),
)
_FRESH_BELOW = 1e-4  # of the impurity where a histogram was last counted: below it, subtracting costs too many digits


class Wanted(NamedTuple):
    """The arguments of `BinnedRows.gather` after the ranges."""

    columns: Array
    bins: Array
    n_cells: int


class Cut(NamedTuple):
    """The arguments of `BinnedRows.partition` after the ranges."""

    column: int
    cut: float
    sides: Array


def can_use_histograms(problem: Problem) -> bool:
    rules = problem.rules[0]
    plain = rules["missing"] == LEARN and not (rules["multiway"] and problem.most_levels)
    return bool(plain and len(problem.columns) and not rules["counts_candidates"] and not rules["by_medians"])


class LargeNode:
    """Call `open`, `screen`, `resolve` and `children` in turn, with the histogram, the wanted cells and the tallies."""

    def __init__(self, problem: Problem, bins: Bins, piece: Piece, frame: Array, n_rows: int) -> None:
        """A node that turns out to be small needs no more than this, so `open` makes the rest."""
        self.problem, self.bins, self.piece, self.frame, self.n_rows = problem, bins, piece, frame, n_rows
        self.depth, self.priority = frame[0].item()[3:5]
        self.rows: Any = None  # what its store knows its rows by
        self.is_large = True  # as its store judges
        self.histogram: Array = _NO_FLOATS
        self.centres, self.counted_impurity = _NO_FLOATS, 0.0  # where the histogram, or its ancestor, was counted
        self.tallies: Array | None = None  # of its branches, where the histogram gave them

    def open(self) -> None:
        """Make room for its search, and take its statistics from the leaf that it replaces, if any."""
        self.search = new_search(self.problem, 0, self.problem.columns, _NO_WORDS, _NO_FLOATS)
        self.growth = growth = new_growth(self.problem, _NO_ROWS, _NO_TARGETS, _NO_WORDS, _NO_FLOATS, 1)
        growth.used["nodes"], growth.frames[:1], self.record = 1, self.frame, growth.nodes[0]
        growth.frames["node"] = 0
        if self.piece.above:
            nodes, summaries = self.piece.above.arrays[:2]
            growth.nodes[0], growth.summaries[0] = nodes[self.piece.leaf], summaries[self.piece.leaf]

    def start(self, tallies: list[Array]) -> None:
        """Give the root its statistics, from tallies of one branch each."""
        self.growth.nodes[:1] = np.zeros(1, NODE)
        self.record["label"] = NO_LABEL
        self._settle(tallies)

    def _settle(self, tallies: list[Array]) -> None:
        resolving.settle_tallies(self.search, self.growth, np.array(tallies))
        self.piece.keep(self.growth)

    @property
    def impurity(self) -> float:
        return float(self.record["impurity"] * self.record["weight"])

    @property
    def counts_rows(self) -> bool:
        """Whether the histogram holds nothing but whole counts of classes."""
        return self.histogram.ndim == 2 and self.histogram.shape[1] == self.problem.table.schema.n_classes

    def recentre(self) -> Array:
        """Prepare for a histogram that is counted afresh, and return the centres to count about. Classes have none."""
        self.counted_impurity = self.impurity
        self.centres = _NO_FLOATS if self.problem.table.schema.n_classes else self.growth.summaries[0].copy()
        return self.centres

    def can_subtract(self, child: "LargeNode") -> bool:
        """Whether this node's histogram, less the sibling's counted about these centres, serves the child."""
        if child.impurity < _FRESH_BELOW * self.counted_impurity:
            return False
        child.centres, child.counted_impurity = self.centres, self.counted_impurity
        return True

    def screen(self) -> Wanted:
        n_bins, n_columns = len(self.histogram), len(self.problem.columns)
        self._open, wanted = np.empty((2, n_bins), bool)
        out = self._open, wanted, np.empty(n_columns, bool), np.empty(n_columns + 1, np.int64)
        n_wanted, n_cells, self._fullest, self._n_entries = screening.screen(
            self.search, self.growth, self.bins, self.histogram, self.centres, np.empty(n_bins), out
        )
        return Wanted(out[-1][:n_wanted], wanted, n_cells)

    def resolve(self, cells: Array) -> Cut | None:
        """The node's split, or None if it stays a leaf."""
        growth, length = self.growth, self._n_entries + len(self.problem.columns) + self.histogram.shape[1] + 2
        has_blanks, amounts = self.histogram[self.bins.offsets[1:] - 1].any(), self.search.amounts
        search = self.search._replace(
            arena=np.empty(length + max(length * has_blanks, 2 * self._fullest), np.int64),
            values=np.empty(length),
            rows=np.empty(length - cells.shape[1] * (self.counts_rows and not has_blanks), self.search.rows.dtype),
            amounts=None if amounts is None else np.empty((length, amounts.shape[1])),
        )
        work = (
            np.zeros(len(self.histogram) + 2, np.int64),
            np.empty(cells.shape[1], np.int32),
            np.empty(1, resolving.ENDS),
        )
        cells = np.ascontiguousarray(cells)
        resolving.resolve(search, growth, self.bins, self.histogram, self.centres, self._open, cells, work)
        if self.record["stop"] != Stop.SPLIT:
            self.piece.keep(growth)
            return None
        column, self.priority = int(growth.splits["column"][0]), float(growth.frames["priority"][0])
        sides = np.empty(self.bins.offsets[column + 1] - self.bins.offsets[column], np.int64)
        counting.sides_of_bins(self.bins, growth.splits, growth.points, growth.branches, sides)
        return Cut(column, float(growth.points[0]), sides)

    def tallied(self, cut: Cut, cells: Array) -> Array:
        """The branches' tallies with no pass over the rows, where the histogram `counts_rows`."""
        tallies = np.zeros((2, self.growth.tallies.shape[1]))
        counting.tally_bins(self.histogram, self.bins.offsets[cut.column], cut.cut, cut.sides, cells, tallies)
        return tallies

    def children(self, tallies: list[Array]) -> list["LargeNode | None"]:
        """Each child, or None where it stays a leaf."""
        self._settle(tallies)
        nodes, frames = self.growth.nodes, self.growth.frames
        return [
            LargeNode(self.problem, self.bins, Piece(self.piece, index), frames[index : index + 1].copy(), n_rows)
            if stop == Stop.SPLIT
            else None
            for index, stop, n_rows in zip(
                (1, 2), nodes["stop"][1:3].tolist(), nodes["rows"][1:3].tolist(), strict=True
            )
        ]
