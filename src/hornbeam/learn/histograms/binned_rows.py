"""Rows coded into bins, and the passes over them that splitting a large node takes."""

import numpy as np

from hornbeam.data.table import Table
from hornbeam.kernels.records import FLOAT32, NODE, STORAGE, Array
from hornbeam.learn.histograms import binning, counting
from hornbeam.learn.histograms.binning import MAX_BINS, NOTCHES, WIDEST, Bins
from hornbeam.learn.histograms.counting import Coded
from hornbeam.threads import spans, thread_map

SAMPLE_ROWS = 4096
RANGE_ROWS = 1 << 16
_BATCH = 128  # rows that are coded together, so that a matrix in C order is read from memory once

Tallies = tuple[Array, Array]  # NODE records and class counts, by part and then by child


def bins_of(samples: Array, n_levels: Array) -> Bins:
    """Bins from a sample of each column, one to a row. A column with levels gets a bin for each."""
    scales = np.zeros(len(samples), binning.SCALE)
    tables = np.empty((len(samples), NOTCHES + 1), np.uint8)
    widths, singles = np.empty(len(samples), np.int64), np.empty((len(samples), MAX_BINS))
    binning.choose_bins(np.sort(samples, axis=1), scales, tables, widths, singles)
    scales["by_level"] = n_levels > 0
    widths = np.where(n_levels > 0, n_levels, widths)
    even = widths.max() <= MAX_BINS and widths.mean() > MAX_BINS / 2  # columns of one width count a little faster
    offsets = np.append(0, np.cumsum(np.full(len(widths), WIDEST) if even else widths + 1))
    tables[:, NOTCHES] = np.minimum(np.diff(offsets) - 1, MAX_BINS)
    bins = Bins(scales, tables, offsets, np.full(offsets[-1], np.nan))
    for start, width, by_level, values in zip(offsets.tolist(), widths.tolist(), n_levels, singles, strict=False):
        bins.values[start : start + width] = np.arange(width) if by_level else values[:width]
    scales["watched"] = np.logical_or.reduceat(~np.isnan(bins.values), offsets[:-1]) & (n_levels == 0)
    return bins


def sampled(table: Table) -> Array:
    """A sample for `bins_of`."""
    rows = np.sort(np.random.default_rng(0).integers(table.n_rows, size=min(SAMPLE_ROWS, table.n_rows)))
    sample = table.features.take(rows)
    return np.array([sample.column(index) for index in range(len(table.schema.columns))], float)


def new_tallies(n_nodes: int, n_classes: int) -> Tallies:
    return np.zeros(n_nodes, NODE), np.zeros((n_nodes, n_classes))


def n_channels(n_classes: int, weighted: bool) -> int:
    return (n_classes or 3) + weighted


def _aligned(n_rows: int, width: int, kind: np.dtype) -> Array:
    """An empty matrix, with rows widened a little where that keeps each within one cache line."""
    fitting = 1 << (width - 1).bit_length()
    width = fitting if fitting * kind.itemsize <= 64 and fitting <= 1.5 * width else width
    memory = np.empty(n_rows * width * kind.itemsize + 64, np.uint8)
    return memory[-memory.ctypes.data % 64 :][: len(memory) - 64].view(kind).reshape(n_rows, width)


class BinnedRows:
    """A table's codes. A node's rows are given as ranges of `coded.rows`, one inside each of `self.ranges`."""

    def __init__(self, table: Table, bins: Bins, threads: int) -> None:
        self.bins, self.n_classes, self.table = bins, table.schema.n_classes, table
        self.channels = n_channels(self.n_classes, table.weights is not None)
        self.ranges = np.array([(span.start, span.stop) for span in spans(table.n_rows, RANGE_ROWS)], np.int64)
        n_columns, widest = len(bins.scales), max(int(np.diff(bins.offsets).max()), self.n_classes)
        codes = _aligned(table.n_rows, n_columns + 1, np.min_scalar_type(widest - 1))
        layout, rows = table.features.layout, np.empty(table.n_rows, np.int32)

        def encode(span: slice) -> Array:
            mixed = np.zeros(len(bins.values), bool)
            rows[span] = np.arange(span.start, span.stop, dtype=np.int32)
            binning.encode(layout, bins, rows[span], codes, mixed, np.empty(_BATCH), np.empty(_BATCH, np.uint32))
            codes[span, n_columns] = table.target[span] if self.n_classes else 0
            return mixed

        batch = min(RANGE_ROWS, -(-table.n_rows // threads))
        self.mixed = np.logical_or.reduce(thread_map(encode, spans(table.n_rows, batch), threads))  # by bin
        y, weights = None if self.n_classes else table.target, table.weights
        y, weights = (np.empty(0) if array is None else np.require(array, float, ["C", "W"]) for array in (y, weights))
        narrow = (
            self.channels == self.n_classes and (layout[:, STORAGE] == FLOAT32).all() and len(bins.values) < 1 << 24
        )
        self.cell_type = np.dtype(np.float32 if narrow else np.float64)  # it holds gathered cells exactly
        self.coded = Coded(layout, codes, y, weights, rows)

    def count(self, ranges: Array, centre: float) -> Array:
        histogram = np.zeros((len(self.bins.values), self.channels))
        counting.count(self.coded, self.bins.offsets, ranges, centre, self.channels, histogram.reshape(-1))
        return histogram

    def gather(self, ranges: Array, columns: Array, wanted: Array, most: int) -> Array:
        most = min(most, len(columns) * int((ranges[:, 1] - ranges[:, 0]).sum()))
        cells, rows = np.empty((4, most + 1), self.cell_type), np.empty(most + 1, np.int32)
        return cells[:, : counting.gather(self.coded, self.bins.offsets, ranges, columns, wanted, cells, rows)].copy()

    def partition(
        self, ranges: Array, column: int, cut: float, sides: Array, tallied: bool = True
    ) -> tuple[Array, Tallies]:
        """Where each range's second branch now begins, and the two children's tallies if they are asked for."""
        middles, spare = np.empty(len(ranges), np.int64), np.empty(RANGE_ROWS + 1, np.int32)
        tallies = new_tallies(2 * tallied, self.n_classes)
        counting.partition(self.coded, ranges, column, cut, sides, spare, middles, tallies)
        return middles, tallies

    def rows(self, ranges: Array) -> Array:
        return np.concatenate([self.coded.rows[start:stop] for start, stop in ranges.tolist()])
