"""Passes over a node's coded rows. Their results add up across any division of the rows.

A histogram has a row per bin. In classification its channels are the classes' weights and, if rows are weighted,
their number. In regression they are the sum of the centred targets, the sum of their squares, the weight and, if
rows are weighted, their number.
"""

import math
from typing import Any, NamedTuple

from numpy import int64, uint64

from hornbeam.kernels.cells import cell, fetch
from hornbeam.kernels.instructions import prefetch
from hornbeam.kernels.jit import inline, kernel
from hornbeam.kernels.records import PASS, UNSEEN, Array
from hornbeam.learn.growth.nodes import tally
from hornbeam.learn.histograms.binning import WIDEST, Bins, notch
from hornbeam.tree.branching import branch_of

_AHEAD = 32  # rows

BIN, VALUE, TARGET, ROW_WEIGHT = range(4)  # the rows of an array of gathered cells


class Coded(NamedTuple):
    layout: Array
    codes: Array  # row x column, and then the row's class
    y: Array  # empty in classification
    weights: Array  # empty where each is 1
    rows: Array  # int32; a node's rows are some ranges of this


@inline
def _row_at(coded: Coded, at: int, stop: int, column: int) -> Any:
    """The row at a place, while the code that will be needed of a later one is sent for."""
    ahead, strides = coded.rows[uint64(min(at + _AHEAD, stop - 1))], coded.codes.strides
    prefetch(int64(coded.codes.ctypes.data) + ahead * strides[0] + column * strides[1])
    return uint64(coded.rows[uint64(at)])


@inline
def _weight(coded: Coded, row: Any) -> float:
    return coded.weights[row] if len(coded.weights) else 1.0


@inline
def _target(coded: Coded, row: Any) -> float:
    return coded.y[row] if len(coded.y) else float(coded.codes[row, uint64(len(coded.layout))])


@kernel
def count(coded: Coded, offsets: Array, ranges: Array, centre: float, channels: int, histogram: Array) -> None:
    """Add the rows to a flattened histogram."""
    codes, n_columns, width, one = coded.codes, uint64(len(offsets) - 1), uint64(channels), uint64(1)
    weighted, regression = len(coded.weights) > 0, len(coded.y) > 0
    even = codes.itemsize == 1 and offsets[-1] == WIDEST * n_columns  # so that offsets need not be looked up
    for index in range(len(ranges)):
        for at in range(ranges[index, 0], ranges[index, 1]):
            row = _row_at(coded, at, ranges[index, 1], 0)
            weight = _weight(coded, row)
            if regression:
                distance = coded.y[row] - centre
                amount, square, channel = weight * distance, weight * distance * distance, uint64(0)
            else:
                amount, square, channel = weight, 0.0, uint64(codes[row, n_columns])
            if even and not (weighted or regression):
                for column in range(n_columns):
                    histogram[(column * uint64(WIDEST) + uint64(codes[row, column])) * width + channel] += 1.0
                continue
            for column in range(n_columns):
                place = (uint64(offsets[column]) + uint64(codes[row, column])) * width
                histogram[place + channel] += amount
                if regression:
                    histogram[place + one] += square
                    histogram[place + one + one] += weight
                if weighted:
                    histogram[place + width - one] += 1.0


@kernel
def gather(
    coded: Coded, offsets: Array, ranges: Array, columns: Array, wanted: Array, cells: Array, rows: Array
) -> int:
    """Write the cells of these columns that lie in wanted bins to `cells`, and count them. `rows` is scratch."""
    codes, layout, n_cells = coded.codes, coded.layout, 0
    for column in columns:
        offset, first = uint64(offsets[column]), n_cells
        for index in range(len(ranges)):
            for at in range(ranges[index, 0], ranges[index, 1]):
                row = _row_at(coded, at, ranges[index, 1], column)
                place = offset + uint64(codes[row, uint64(column)])
                rows[uint64(n_cells)], cells[BIN, uint64(n_cells)] = row, int64(place)
                cells[TARGET, uint64(n_cells)] = codes[row, uint64(len(layout))]
                n_cells += wanted[place]
        fetch(layout, column, rows, first, n_cells, cells[VALUE])
    for i in range(n_cells):
        cells[ROW_WEIGHT, i] = _weight(coded, uint64(rows[i]))
        if len(coded.y):
            cells[TARGET, i] = coded.y[uint64(rows[i])]
    return n_cells


@kernel
def sides_of_bins(bins: Bins, splits: Array, points: Array, branches: Array, sides: Array) -> None:
    """The branch that each bin of the first split's column takes, or PASS for the bin that the cut runs through."""
    split = splits[0]
    if split.by_level:
        other = branch_of(split, points, branches, UNSEEN)
        for code in range(len(sides)):
            sides[code] = other
        for point in range(split.stop):
            sides[int(points[point])] = branches[point]
    else:
        scale, table = bins.scales[split.column], bins.tables[split.column]
        low = table[notch(points[0], scale.centre, scale.base)]
        high = table[notch(points[split.stop - 1], scale.centre, scale.base)]
        for code in range(len(sides)):
            sides[code] = 0 if split.stop == 1 else PASS if code == low == high else code > low
    sides[-1] = branch_of(split, points, branches, math.nan)


@kernel
def partition(
    coded: Coded, ranges: Array, column: int, cut: float, sides: Array, spare: Array, middles: Array, tallies: Any
) -> None:
    """Move each range's rows of the first branch to its front, in order. Tally both children, if given nodes."""
    nodes, counts = tallies
    codes, rows = coded.codes, coded.rows
    for index in range(len(ranges)):
        here, there, stop = ranges[index, 0], 0, ranges[index, 1]
        for at in range(here, stop):
            row = _row_at(coded, at, stop, column)
            side = sides[codes[row, uint64(column)]]
            if side == PASS:
                side = cell(coded.layout, column, rows[uint64(at)]) > cut
            rows[uint64(here)] = spare[uint64(there)] = row
            here += 1 - side
            there += side
            if len(nodes):
                tally(nodes, counts, side, _target(coded, row), _weight(coded, row))
        middles[index] = here
        for i in range(there):
            rows[uint64(here + i)] = spare[uint64(i)]


@kernel
def tally_bins(histogram: Array, first_bin: int, cut: float, sides: Array, cells: Array, tallies: Any) -> None:
    """Tally both children without their rows, from whole counts of classes and the cells of the bin that is cut."""
    nodes, counts = tallies
    for i in range(cells.shape[1]):
        code = int(cells[BIN, i]) - first_bin
        if 0 <= code < len(sides) and sides[code] == PASS:
            tally(nodes, counts, int(cells[VALUE, i] > cut), cells[TARGET, i], 1.0)
    for code in range(len(sides)):
        for label in range(counts.shape[1] if sides[code] != PASS else 0):
            counts[sides[code], label] += histogram[first_bin + code, label]
            nodes[sides[code]].rows += int(histogram[first_bin + code, label])
            nodes[sides[code]].weight += histogram[first_bin + code, label]
