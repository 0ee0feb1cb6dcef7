"""Some rows of a binned table with their targets, and the three passes over them: count, gather and partition."""

import numpy as np

from hornbeam.data.table import Table
from hornbeam.kernels.records import FLOAT32, STORAGE, Array
from hornbeam.learn.growth.state import tally_width
from hornbeam.learn.histograms import counting
from hornbeam.learn.histograms.binned_table import BinnedTable
from hornbeam.learn.histograms.counting import TARGETS, Coded, n_channels
from hornbeam.threads import spans

RANGE_ROWS = 1 << 16


def count(coded: Coded, offsets: Array, ranges: Array, centres: Array, histogram: Array) -> None:
    """Add some rows to a histogram."""
    if len(centres):
        counting.count_numbers(coded, offsets, ranges, centres, np.empty(histogram.shape[1]), histogram.reshape(-1))
    else:
        counting.count_classes(coded, offsets, ranges, histogram.shape[1], histogram.reshape(-1))


class BinnedRows:
    """A node's rows are given as ranges of `coded.rows`, one inside each of `self.ranges`."""

    def __init__(self, binned: BinnedTable, table: Table, rules: Array, scales: Array, rows: Array) -> None:
        """It rearranges `rows`, which are int32."""
        schema, layout = table.schema, binned.features.layout
        self.bins, self.rules, self.tally_width = binned.bins, rules, tally_width(schema.n_outputs, schema.n_classes)
        self.channels = n_channels(schema.n_outputs, classes=schema.n_classes > 0, weighted=table.weights is not None)
        self.ranges = np.array([(span.start, span.stop) for span in spans(len(rows), RANGE_ROWS)], np.int64)
        labels, y = np.empty(0, np.uint16), np.empty((0, 1))
        if schema.n_classes:
            labels = table.target.astype(np.uint16)
        else:
            y = np.require(table.target.reshape(table.n_rows, -1), float, ["C", "W"])
        weights = np.empty(0) if table.weights is None else np.require(table.weights, float, ["C", "W"])
        self.coded = Coded(layout, binned.codes, labels, y, scales, weights, rows)
        narrow = self.channels == schema.n_classes and (layout[:, STORAGE] == FLOAT32).all()
        self.cell_type = np.dtype(np.float32 if narrow and len(self.bins.values) < 1 << 24 else np.float64)

    def count(self, ranges: Array, centres: Array) -> Array:
        histogram = np.zeros((len(self.bins.values), self.channels))
        count(self.coded, self.bins.offsets, ranges, centres, histogram)
        return histogram

    def gather(self, ranges: Array, columns: Array, wanted: Array, most: int) -> Array:
        most = min(most, len(columns) * int((ranges[:, 1] - ranges[:, 0]).sum()))
        cells = np.empty((TARGETS + self.coded.y.shape[1], most + 1), self.cell_type)
        rows = np.empty(most + 1, np.int32)
        return cells[:, : counting.gather(self.coded, self.bins.offsets, ranges, columns, wanted, cells, rows)].copy()

    def partition(
        self, ranges: Array, column: int, cut: float, sides: Array, tallied: bool = True
    ) -> tuple[Array, Array]:
        """Where each range's second branch now begins, and the two branches' tallies if they are asked for."""
        work = np.empty(RANGE_ROWS + 1, np.int32), np.empty(len(ranges), np.int64)
        tallies = np.zeros((2 * tallied, self.tally_width))
        counting.partition(self.coded, self.rules, ranges, column, cut, sides, work, tallies)
        return work[1], tallies

    def tally(self, ranges: Array) -> Array:
        """As the one branch of a partition."""
        return self.partition(ranges, 0, 0.0, np.zeros(self.bins.offsets[1], np.int64))[1][:1]


def divided(ranges: Array, middles: Array) -> tuple[Array, Array]:
    """The ranges of each branch."""
    first, second = ranges.copy(), ranges.copy()
    first[:, 1] = second[:, 0] = middles
    return first, second


def listed(rows: Array, ranges: Array) -> Array:
    return np.concatenate([rows[start:stop] for start, stop in ranges.tolist()])
