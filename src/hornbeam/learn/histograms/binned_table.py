"""A table's cells as bins. It holds no target, so one serves every fold and every tree."""

import numpy as np

from hornbeam.data.table import Features, Table
from hornbeam.kernels.records import Array
from hornbeam.learn.histograms import binning
from hornbeam.learn.histograms.binning import MAX_BINS, NOTCHES, WIDEST, Bins
from hornbeam.threads import spans, thread_map

SAMPLE_ROWS = 4096
_SPAN = 1 << 16  # the most rows that a thread codes at a time
_BATCH = 128  # rows that are coded together, so that a matrix in C order is read from memory once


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


def aligned(n_rows: int, width: int, kind: np.dtype) -> Array:
    """An empty matrix, with rows widened a little where that keeps each within one cache line."""
    fitting = 1 << (width - 1).bit_length()
    width = fitting if fitting * kind.itemsize <= 64 and fitting <= 1.5 * width else width
    memory = np.empty(n_rows * width * kind.itemsize + 64, np.uint8)
    return memory[-memory.ctypes.data % 64 :][: len(memory) - 64].view(kind).reshape(n_rows, width)


class BinnedTable:
    def __init__(self, features: Features, bins: Bins, threads: int) -> None:
        self.features, self.bins, n_rows = features, bins, features.n_rows
        self.codes = aligned(n_rows, len(bins.scales), np.min_scalar_type(int(np.diff(bins.offsets).max()) - 1))

        def encode(span: slice) -> Array:
            rows, mixed = np.arange(span.start, span.stop, dtype=np.int32), np.zeros(len(bins.values), bool)
            binning.encode(
                features.layout, bins, rows, self.codes, mixed, np.empty(_BATCH), np.empty(_BATCH, np.uint32)
            )
            return mixed

        # By bin: whether it holds more than the one value that the sample showed.
        self.mixed = np.logical_or.reduce(thread_map(encode, spans(n_rows, min(_SPAN, -(-n_rows // threads))), threads))


def binned(table: Table, n_levels: Array, threads: int) -> BinnedTable:
    result = BinnedTable(table.features, bins_of(sampled(table), n_levels), threads)
    result.bins.values[result.mixed] = np.nan
    return result
