"""Cells as the numbers of their bins, where the bins' edges are the only thresholds that trees may use."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy import uint64

from hornbeam.kernels.cells import fetch
from hornbeam.kernels.jit import inline, inner, kernel
from hornbeam.kernels.records import UNSEEN, Array

BATCH = 128  # rows that are coded together, so that a matrix in C order is read from memory once


class Edges(NamedTuple):
    """A value is in the first of its column's bins whose upper edge it does not exceed. Its *code* counts from 0.

    A column's edges are its thresholds and inf, or else UNSEEN and each level. Then comes NaN, for the blanks' bin. So
    a split sends a whole bin where it sends the upper edge.
    """

    offsets: Array  # each column's first bin, and then the total. Bin 0 belongs to none
    uppers: Array  # by bin


class SparseCodes(NamedTuple):
    """The bins of a sparse matrix's stored cells, by row and by column."""

    row_starts: Array
    row_bins: Array
    column_starts: Array
    column_rows: Array
    column_bins: Array
    zero_bins: Array  # by column


def edges_of(columns: Array, thresholds: Array, n_levels: Array) -> Edges:
    """From thresholds that are sorted by column and then by value. A column that has levels has none."""
    counts = np.bincount(columns, minlength=len(n_levels))
    offsets = np.cumsum(np.append(1, counts + n_levels + 2))
    uppers = np.arange(offsets[-1], dtype=float)
    uppers[1:] += UNSEEN - np.repeat(offsets[:-1], np.diff(offsets))
    uppers[np.arange(len(columns)) + (offsets[:-1] - np.cumsum(counts) + counts)[columns]] = thresholds
    uppers[offsets[1:][n_levels == 0] - 2], uppers[offsets[1:] - 1] = math.inf, math.nan
    return Edges(offsets, uppers)


def code_type(edges: Edges, n_leaves: int = 1) -> np.dtype:
    """One that can also number so many leaves."""
    return np.min_scalar_type(max(int(np.diff(edges.offsets).max(initial=1)), n_leaves) - 1)


@inline
def bin_of(edges: Edges, column: int, value: float) -> int:
    at, length = edges.offsets[column], edges.offsets[column + 1] - edges.offsets[column] - 1
    if value != value:
        return at + length
    while length > 1:
        half = length >> 1
        at += half & -np.int64(edges.uppers[uint64(at + half - 1)] < value)
        length -= half
    return at


@inner
def encode(layout: Array, edges: Edges, rows: Array, codes: Array, first_place: int, cells: Array, at: Array) -> None:
    """Code a batch of dense rows into `codes[column, first_place:]`. `cells` and `at` are scratch.

    This is `bin_of`, with each halving done for all the rows, so that none waits on memory.
    """
    for column in range(len(layout)):
        uppers = edges.uppers[edges.offsets[column] :]
        length = blank = edges.offsets[column + 1] - edges.offsets[column] - 1
        fetch(layout, column, rows, 0, len(rows), cells)
        for i in range(len(rows)):
            at[i] = 0
        while length > 1:
            half = length >> 1
            middles = uppers[half - 1 :]
            for i in range(len(rows)):
                at[i] += half & -np.int64(middles[uint64(at[i])] < cells[i])
            length -= half
        out = codes[column, first_place:]
        for i in range(len(rows)):
            out[i] = at[i] if cells[i] == cells[i] else blank


@kernel
def encode_both_ways(layout: Array, edges: Edges, rows: Array, by_column: Array, by_row: Array, work: Any) -> None:
    """Of some neighbouring rows."""
    cells, at = work
    for first in range(0, len(rows), BATCH):
        batch = rows[first : first + BATCH]
        encode(layout, edges, batch, by_column, batch[0], cells, at)
        for column in range(len(layout)):
            source, out = by_column[column, batch[0] :], by_row[batch[0] :, column]
            for i in range(len(batch)):
                out[i] = source[i]


@kernel
def find_bins(edges: Edges, columns: Array, values: Array, bins: Array) -> None:
    for i in range(len(values)):
        bins[i] = bin_of(edges, columns[i], values[i])
