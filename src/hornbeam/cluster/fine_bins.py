"""Finer bins inside a node's wanted ones, for when those hold too many cells to send.

A bin's bound on the gain shrinks with its rows: bins of about √n rows rule out most cuts even in pure noise, and those
that are left can be divided again. An edge moves every later bin up one place, so a cell's fine bin is its bin plus
the number of edges that are not above it.
"""

import numpy as np

from hornbeam.data.table import Dense, Table
from hornbeam.kernels.records import Array
from hornbeam.learn.histograms.binned_rows import count
from hornbeam.learn.histograms.binned_table import BinnedTable
from hornbeam.learn.histograms.binning import Bins
from hornbeam.learn.histograms.counting import BIN, ROW_WEIGHT, TARGETS, VALUE, Coded
from hornbeam.learn.histograms.large_nodes import Wanted

_PIECES = 8


class Edges:
    """The cells of a sample, in the order of their bins and values. Fine bins begin at some of them."""

    def __init__(self, sample: Table, bins: Bins) -> None:
        self.bins, codes = bins, BinnedTable(sample.features, bins, 1).codes
        columns = range(len(bins.scales))
        self.places = np.concatenate([np.sort(codes[:, at]) + bins.offsets[at] for at in columns])
        self.values = np.concatenate([np.sort(sample.features.column(at)).astype(float) for at in columns])

    def within(self, wanted: Wanted, n_rows: int) -> "FineBins":
        inside = np.flatnonzero(wanted.bins[self.places])
        step = max(1, int(len(inside) * np.sqrt(n_rows) / 2 / wanted.n_cells))
        changes = np.diff(self.places[inside], prepend=-1, append=-1) != 0
        inside = inside[changes[:-1] | changes[1:] | (np.arange(len(inside)) % step == 0)]
        places, values = self.places[inside], self.values[inside]
        again = np.append(False, (places[1:] == places[:-1]) & (values[1:] == values[:-1]))
        # A value that comes twice is common. It gets a bin to itself, whose cells need never be sent.
        kept = ~(again & np.roll(again, 1))
        places, values, closing = places[kept], values[kept], again[kept]
        values[closing] = np.nextafter(values[closing], np.inf)
        return FineBins(self.bins.offsets, np.flatnonzero(wanted.bins), places, values, closing)


class FineBins:
    def __init__(self, offsets: Array, coarse: Array, places: Array, edges: Array, closing: Array) -> None:
        self.offsets, self.places, self.edges, self.closing = offsets, places.astype(np.int32), edges, closing
        self.starts = np.searchsorted(places, offsets)  # of each column's edges
        self.n_bins = int(offsets[-1]) + len(edges)
        self.coarse = coarse  # the bins that are divided
        self.inside = np.union1d(coarse + np.searchsorted(places, coarse), places + np.arange(1, len(places) + 1))

    def divided(self, wanted: Array) -> "FineBins":
        """With each wanted fine bin that lies between two edges cut into equal widths."""
        places, edges = self.places, self.edges
        with np.errstate(all="ignore"):
            widths = np.diff(edges)
        between = (places[1:] == places[:-1]) & np.isfinite(widths)
        lows = np.flatnonzero(between & wanted[places[:-1] + np.arange(1, len(places))])
        new = np.minimum(
            edges[lows, None] + widths[lows, None] * (np.arange(1, _PIECES) / _PIECES), edges[lows + 1, None]
        )
        at = np.repeat(lows + 1, _PIECES - 1)
        longer = (
            np.insert(places, at, places[at]),
            np.insert(edges, at, new.ravel()),
            np.insert(self.closing, at, False),
        )
        return FineBins(self.offsets, self.coarse, *longer)

    def recode(self, column: int, cells: Array) -> None:
        start, stop = self.starts[column : column + 2]
        cells[BIN] += start + np.searchsorted(self.edges[start:stop], cells[VALUE], "right")

    def count(self, cells: Array, centres: Array, scales: Array, histogram: Array, *, weighted: bool) -> None:
        """Add recoded cells to a histogram, as the rows of a table with one column."""
        n_cells, layout = cells.shape[1], Dense(np.empty((0, 1)), 0).layout
        labels = cells[TARGETS, : 0 if len(centres) else n_cells].astype(np.uint16)
        y, weights = cells[TARGETS:].T.copy(), cells[ROW_WEIGHT, : n_cells * weighted].copy()
        codes, rows = cells[BIN].astype(np.uint32).reshape(-1, 1), np.arange(n_cells, dtype=np.int32)
        coded = Coded(layout, codes, labels, y, scales, weights, rows)
        count(coded, np.array([0, self.n_bins]), np.array([[0, n_cells]]), centres, histogram)

    def _firsts(self) -> Array:
        """Each bin's first fine bin."""
        coarse = np.arange(self.offsets[-1])
        return coarse + np.searchsorted(self.places, coarse)

    def bins(self, coarse: Bins) -> Bins:
        values = np.full(self.n_bins, np.nan)
        values[self._firsts()] = coarse.values
        closing = np.flatnonzero(self.closing)
        values[self.places[closing] + closing] = self.edges[closing - 1]
        return coarse._replace(offsets=coarse.offsets + self.starts, values=values)

    def histogram(self, coarse: Array, counted: Array) -> Array:
        """The counts inside the wanted bins, with the other bins as they were."""
        histogram = np.zeros((self.n_bins, coarse.shape[1]))
        histogram[self._firsts()], histogram[self.inside] = coarse, counted
        return histogram

    def around(self, fine: Wanted, most: int) -> Wanted:
        """The bins that hold these fine ones."""
        return Wanted(fine.columns, np.logical_or.reduceat(fine.bins, self._firsts()), most)
