"""Passes over a node's coded rows. Their results add up across any division of the rows.

A histogram has a row for each bin: the vector of statistics of its rows, less the first entries where those follow from
the rest. So unweighted classes have only their counts. What is kept are the *channels*.
"""

import math
from typing import Any, NamedTuple

from numpy import int64, uint64

from hornbeam.kernels.cells import cell, fetch
from hornbeam.kernels.instructions import address_of, prefetch
from hornbeam.kernels.jit import inline, kernel
from hornbeam.kernels.records import PASS, UNSEEN, Array
from hornbeam.learn.growth.tallies import tally_class, tally_numbers
from hornbeam.learn.histograms.binning import WIDEST, Bins, notch
from hornbeam.learn.search.state import AMOUNTS, SIZE, SQUARES, WEIGHT
from hornbeam.tree.branching import branch_of

_AHEAD = 32  # rows

BIN, VALUE, ROW_WEIGHT, TARGETS = range(4)  # the rows of an array of gathered cells


def n_channels(n_outputs: int, *, classes: bool, weighted: bool) -> int:
    first = (SIZE if weighted else AMOUNTS) if classes else (WEIGHT if weighted else SQUARES)
    return AMOUNTS + n_outputs - first


class Coded(NamedTuple):
    layout: Array
    codes: Array  # row x column
    labels: Array  # uint16, by row; empty in regression
    y: Array  # row x target; empty in classification
    scales: Array  # as `Search.scales`
    weights: Array  # empty where each is 1
    rows: Array  # int32; a node's rows are some ranges of this


@inline
def _row_at(coded: Coded, at: int, stop: int, column: int) -> Any:
    """The row at a place, while the code that will be needed of a later one is sent for."""
    ahead, strides = coded.rows[uint64(min(at + _AHEAD, stop - 1))], coded.codes.strides
    prefetch(address_of(coded.codes) + ahead * strides[0] + column * strides[1])
    return uint64(coded.rows[uint64(at)])


@inline
def _send_for(by_row: Array, coded: Coded, at: int, stop: int) -> None:
    """A later row's target."""
    prefetch(address_of(by_row) + coded.rows[uint64(min(at + _AHEAD, stop - 1))] * by_row.strides[0])


@inline
def _weight(coded: Coded, row: Any) -> float:
    return coded.weights[row] if len(coded.weights) else 1.0


@kernel
def count_classes(coded: Coded, offsets: Array, ranges: Array, channels: int, histogram: Array) -> None:
    """Add the rows to a flattened histogram."""
    codes, n_columns, width, weighted = coded.codes, uint64(len(offsets) - 1), uint64(channels), len(coded.weights) > 0
    even = codes.itemsize == 1 and offsets[-1] == WIDEST * n_columns  # so that offsets need not be looked up
    for index in range(len(ranges)):
        for at in range(ranges[index, 0], ranges[index, 1]):
            row = _row_at(coded, at, ranges[index, 1], 0)
            _send_for(coded.labels, coded, at, ranges[index, 1])
            label = uint64(coded.labels[row])
            if weighted:
                weight = coded.weights[row]
                for column in range(n_columns):
                    place = (uint64(offsets[column]) + uint64(codes[row, column])) * width
                    histogram[place] += 1.0
                    histogram[place + uint64(1) + label] += weight
            elif even:
                for column in range(n_columns):
                    histogram[(column * uint64(WIDEST) + uint64(codes[row, column])) * width + label] += 1.0
            else:
                for column in range(n_columns):
                    histogram[(uint64(offsets[column]) + uint64(codes[row, column])) * width + label] += 1.0


@kernel
def count_numbers(coded: Coded, offsets: Array, ranges: Array, centres: Array, own: Array, histogram: Array) -> None:
    """As `count_classes`. `own` is scratch, for one row's channels."""
    codes, n_columns, width, n_targets = coded.codes, uint64(len(offsets) - 1), uint64(len(own)), len(centres)
    weighted, first_amount = len(coded.weights) > 0, len(own) - n_targets
    for index in range(len(ranges)):
        for at in range(ranges[index, 0], ranges[index, 1]):
            row = _row_at(coded, at, ranges[index, 1], 0)
            _send_for(coded.y, coded, at, ranges[index, 1])
            weight, amount, squares = _weight(coded, row), 0.0, 0.0
            for target in range(n_targets):
                distance = coded.scales[target] * (coded.y[row, target] - centres[target])
                amount = own[uint64(first_amount + target)] = weight * distance
                squares += amount * distance
            if n_targets == 1:  # its channels stay in registers
                for column in range(n_columns):
                    place = (uint64(offsets[column]) + uint64(codes[row, column])) * width
                    if weighted:
                        histogram[place] += weight
                        place += uint64(1)
                    histogram[place] += squares
                    histogram[place + uint64(1)] += 1.0
                    histogram[place + uint64(2)] += amount
                continue
            own[0] = weight
            own[first_amount - 2], own[first_amount - 1] = squares, 1.0
            for column in range(n_columns):
                place = (uint64(offsets[column]) + uint64(codes[row, column])) * width
                for channel in range(width):
                    histogram[place + channel] += own[channel]


@kernel
def gather(
    coded: Coded, offsets: Array, ranges: Array, columns: Array, wanted: Array, cells: Array, rows: Array
) -> int:
    """Write the cells of these columns that lie in wanted bins to `cells`, and count them. `rows` is scratch."""
    codes, n_cells = coded.codes, 0
    for column in columns:
        offset, first = uint64(offsets[column]), n_cells
        for index in range(len(ranges)):
            for at in range(ranges[index, 0], ranges[index, 1]):
                row = _row_at(coded, at, ranges[index, 1], column)
                place = offset + uint64(codes[row, uint64(column)])
                rows[uint64(n_cells)], cells[BIN, uint64(n_cells)] = row, int64(place)
                n_cells += wanted[place]
        fetch(coded.layout, column, rows, first, n_cells, cells[VALUE])
    for i in range(n_cells):
        row = uint64(rows[i])
        cells[ROW_WEIGHT, i] = _weight(coded, row)
        for target in range(len(cells) - TARGETS):
            cells[TARGETS + target, i] = coded.labels[row] if len(coded.labels) else coded.y[row, target]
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
    coded: Coded, rules: Array, ranges: Array, column: int, cut: float, sides: Array, work: Any, tallies: Array
) -> None:
    """Move each range's rows of the first branch to its front, in order. Tally both branches, if given tallies.

    `work` is scratch for a range's rows, and an array that gets the place where each range's second branch begins.
    """
    spare, middles = work
    codes, rows = coded.codes, coded.rows
    for index in range(len(ranges)):
        here, there, stop = ranges[index, 0], 0, ranges[index, 1]
        for at in range(here, stop):
            row = _row_at(coded, at, stop, column)
            side = sides[codes[row, uint64(column)]]
            if side == PASS:
                side = int(cell(coded.layout, column, rows[uint64(at)]) > cut)
            rows[uint64(here)] = spare[uint64(there)] = row
            here += 1 - side
            there += side
            if len(tallies) and len(coded.labels):
                tally_class(tallies, side, coded.labels[row], _weight(coded, row))
            elif len(tallies):
                _send_for(coded.y, coded, at, stop)
                tally_numbers(rules, coded.scales, tallies, side, coded.y, int(row), _weight(coded, row))
        middles[index] = here
        for i in range(there):
            rows[uint64(here + i)] = spare[uint64(i)]


@kernel
def tally_bins(histogram: Array, first_bin: int, cut: float, sides: Array, cells: Array, tallies: Array) -> None:
    """Tally both branches without their rows, from whole counts of classes and the cells of the bin that is cut."""
    for i in range(cells.shape[1]):
        code = int(cells[BIN, i]) - first_bin
        if 0 <= code < len(sides) and sides[code] == PASS:
            tally_class(tallies, int(cells[VALUE, i] > cut), int(cells[TARGETS, i]), 1.0)
    for code in range(len(sides)):
        for label in range(histogram.shape[1] if sides[code] != PASS else 0):
            for entry in (WEIGHT, SIZE, AMOUNTS + label):
                tallies[sides[code], entry] += histogram[first_bin + code, label]
