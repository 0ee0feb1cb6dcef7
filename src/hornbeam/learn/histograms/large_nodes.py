"""The steps that split a large node from sums over its rows, wherever those rows are."""

from typing import NamedTuple

import numpy as np

from hornbeam.kernels.records import NODE, Array, Stop
from hornbeam.learn.growth.finishing import Piece
from hornbeam.learn.growth.workspace import new_growth, new_search
from hornbeam.learn.histograms import counting, screening
from hornbeam.learn.histograms.binned_rows import Tallies, new_tallies
from hornbeam.learn.histograms.binning import Bins
from hornbeam.learn.problem import Problem
from hornbeam.learn.search.state import LEARN

_NO_ROWS, _NO_FLOATS, _NO_WORDS = np.empty(0, np.int32), np.empty(0), np.empty(0, np.int64)
_FRESH_BELOW = (
    1e-4  # of the impurity where a histogram was last counted: below that, subtracting has cost too many digits
)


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
    plain = (
        rules["missing"] == LEARN and not (rules["multiway"] and problem.most_levels) and not rules["count_candidates"]
    )
    return bool(plain and rules["max_features"] == len(problem.columns) > 0)


class LargeNode:
    """Call `screen`, `resolve` and `children` in turn, with the histogram, the wanted cells and the tallies."""

    def __init__(self, problem: Problem, bins: Bins, piece: Piece, depth: int, priority: float = np.inf) -> None:
        self.problem, self.bins, self.piece, self.depth, self.priority = problem, bins, piece, depth, priority
        self.growth = new_growth(problem, _NO_ROWS, _NO_FLOATS, _NO_WORDS, _NO_FLOATS, 1)
        self.growth.used["nodes"] = 1
        self.node = self.growth.nodes[0]
        self.histogram: Array = _NO_FLOATS
        self.centre = self.counted_impurity = 0.0

    def start(self, tallies: list[Tallies]) -> None:
        """Take the root's statistics from the first child's of a partition that sent every row there."""
        self.growth.nodes[:1], self.growth.counts[0] = np.zeros(1, NODE), 0
        self.node["verdict"] = np.nan
        self._settle(0, self.depth, [(nodes[:1], counts[:1]) for nodes, counts in tallies])

    def _settle(self, first: int, depth: int, tallies: list[Tallies]) -> None:
        nodes = np.array([nodes.view(np.uint8) for nodes, _ in tallies]).view(NODE)
        counts = np.array([counts for _, counts in tallies])
        screening.settle_tallies(self.problem.rules, self.growth, first, depth, nodes, counts)
        self.piece.keep(self.growth)

    @property
    def impurity(self) -> float:
        return float(self.node["impurity"] * self.node["weight"])

    @property
    def _counts_rows(self) -> bool:
        """Whether the histogram holds nothing but whole counts of classes."""
        return self.histogram.ndim == 2 and self.histogram.shape[1] == self.problem.table.schema.n_classes

    def recentre(self) -> float:
        """Prepare for a histogram that is counted afresh, and return the centre to count about."""
        self.centre, self.counted_impurity = float(self.node["mean"]), self.impurity
        return self.centre

    def can_subtract(self, child: "LargeNode") -> bool:
        """Whether this node's histogram, less the sibling's counted about this centre, serves the child."""
        if child.impurity < _FRESH_BELOW * self.counted_impurity:
            return False
        child.centre, child.counted_impurity = self.centre, self.counted_impurity
        return True

    def screen(self) -> Wanted:
        n_bins = len(self.histogram)
        self._open, wanted = np.empty((2, n_bins), bool)
        columns = np.empty(len(self.problem.columns) + 1, np.int64)
        self._search = new_search(self.problem, 0, self.problem.columns, _NO_WORDS, _NO_FLOATS)
        n_columns, n_cells, self._fullest, self._n_rows = screening.screen(
            self._search,
            self.growth,
            self.bins,
            self.histogram,
            self.centre,
            np.empty(n_bins),
            (self._open, wanted, columns),
        )
        return Wanted(columns[:n_columns], wanted, n_cells)

    def resolve(self, cells: Array) -> Cut | None:
        """The node's split, or None if it stays a leaf."""
        growth, length = self.growth, self._n_rows + len(self.problem.columns) + self.histogram.shape[1] + 2
        has_blanks = self.histogram[self.bins.offsets[1:] - 1].any()
        search = self._search._replace(
            arena=np.empty(length + max(length * has_blanks, 2 * self._fullest), np.int64),
            values=np.empty(length),
            rows=np.empty(length - cells.shape[1] * (self._counts_rows and not has_blanks), self._search.rows.dtype),
        )
        work = np.zeros(len(self.histogram) + 2, np.int64), np.empty(cells.shape[1], np.int32), np.empty(3, np.int64)
        screening.resolve(
            search, growth, self.bins, self.histogram, self.centre, self._open, np.ascontiguousarray(cells), work
        )
        if self.node["stop"] != Stop.SPLIT:
            self.piece.keep(growth)
            return None
        column = int(growth.splits["column"][0])
        sides = np.empty(self.bins.offsets[column + 1] - self.bins.offsets[column], np.int64)
        counting.sides_of_bins(self.bins, growth.splits, growth.points, growth.branches, sides)
        self.priority = min(self.priority, float(self.node["gain"] * self.node["weight"]))
        return Cut(column, float(growth.points[0]), sides)

    def tallies_from_bins(self, cut: Cut, cells: Array) -> Tallies | None:
        """The children's tallies with no pass over the rows, where the histogram holds exact counts."""
        if not self._counts_rows:
            return None
        tallies = new_tallies(2, self.histogram.shape[1])
        counting.tally_bins(self.histogram, self.bins.offsets[cut.column], cut.cut, cut.sides, cells, tallies)
        return tallies

    def children(self, tallies: list[Tallies]) -> list["LargeNode | None"]:
        """Each child, or None where it stays a leaf."""
        self._settle(1, self.depth + 1, tallies)
        children: list[LargeNode | None] = [None, None]
        for index in (1, 2):
            if self.growth.nodes["stop"][index] == Stop.SPLIT:
                child = LargeNode(self.problem, self.bins, Piece(self.piece, index), self.depth + 1, self.priority)
                child.growth.nodes[0], child.growth.counts[0] = self.growth.nodes[index], self.growth.counts[index]
                children[index - 1] = child
        return children
