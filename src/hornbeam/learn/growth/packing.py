"""Turning cells into sorted blocks."""

import math
from typing import Any

import numpy as np
from numpy import uint64

from hornbeam.kernels.cells import fetch
from hornbeam.kernels.jit import inner, kernel
from hornbeam.kernels.records import Array
from hornbeam.kernels.sorting import argsort, merge_sort
from hornbeam.learn.search.entries import closed, column_at, packed, row_at, segment_end
from hornbeam.learn.search.state import BLANK

_SIGN = -(1 << 63)
_ROW_BATCH = 256  # rows read together, so that a matrix in C order is fetched from memory once


@inner
def _count_sort(cells: Array, order: Array, starts: Array) -> bool:
    """Put the cells' indices in order if they are whole numbers in a short range, as codes and counts are."""
    if cells[0] - np.floor(cells[0]) > 0 or cells[len(cells) // 2] - np.floor(cells[len(cells) // 2]) > 0:
        return False
    zeros = ones = 0
    for i in range(len(cells)):
        zeros += cells[i] == 0
        ones += cells[i] == 1
    if zeros + ones == len(cells):  # two cursors do for a 0/1 column, and need not wait on memory
        ones = 0
        for i in range(len(cells)):
            order[uint64(zeros + ones if cells[i] else i - ones)] = i
            ones += cells[i] != 0
        return True
    low, high, whole = math.inf, -math.inf, True
    for i in range(len(cells)):
        whole &= not cells[i] - np.floor(cells[i]) > 0
        low, high = cells[i] if cells[i] < low else low, cells[i] if cells[i] > high else high
    if not (whole and 0 <= high - low < len(cells)):
        return False
    blank = high - low + 1
    for i in range(int(blank) + 2):
        starts[i] = 0
    for i in range(len(cells)):
        starts[uint64(int(cells[i] - low if cells[i] == cells[i] else blank) + 1)] += 1
    for i in range(1, int(blank) + 1):
        starts[i] += starts[i - 1]
    for i in range(len(cells)):
        place = uint64(int(cells[i] - low if cells[i] == cells[i] else blank))
        order[uint64(starts[place])] = i
        starts[place] += 1
    return True


@kernel
def fill_keys(
    layout: Array, first_column: int, rows: Array, bits: int, cells: Array, keys: Array, places: Array
) -> int:
    """Copy columns into `cells`, and give each cell a key that sorts as it does, with its row in the low bits.

    `places` gets each column's row of `keys`, and beyond that is scratch. Returns how many rows of keys, at the
    front, have yet to be sorted.
    """
    for start in range(0, len(rows), _ROW_BATCH):
        for j in range(len(cells)):
            fetch(layout, first_column + j, rows, start, min(start + _ROW_BATCH, len(rows)), cells[j])
    front, back = 0, len(cells) - 1
    for j in range(len(cells)):
        if _count_sort(cells[j], keys[back], places[len(cells) :]):
            places[j] = back
            back -= 1
            continue
        for i in range(len(rows)):
            value = cells[j, i] + 0.0  # which turns -0 into 0
            key = np.float64(value).view(np.int64) if value == value else ~_SIGN
            keys[uint64(front), i] = (key ^ ~_SIGN if key < 0 else key) & -1 << bits | i
        places[j] = front
        front += 1
    return front


@inner
def pack(cells: Array, order: Array, known: int, count: int, usual: float, arena: Array, values: Array, at: Any) -> int:
    """Append entries for the cells in this order, of which the first `known` are not blank, and rank their values.

    `at` holds the ends of the arena and of the values. Cells equal to `usual` are left out: its rank is returned.
    """
    out, rank, usual_rank, last = at[0], at[1] - 1, -1, math.nan
    for i in range(known):
        row = order[uint64(i)]
        value = cells[uint64(row)]
        if usual_rank < 0 and value >= usual:
            rank = usual_rank = rank + 1
            values[rank] = last = usual
        rank += value != last
        values[uint64(rank)] = last = value
        arena[uint64(out)] = packed(rank, row)
        out += value != usual
    if usual_rank < 0 and usual == usual:
        rank = usual_rank = rank + 1
        values[rank] = usual
    for i in range(known, count):
        arena[out] = packed(BLANK, order[i])
        out += 1
    at[0], at[1] = out, rank + 1
    return usual_rank


@inner
def sort_cells(cells: Array, order: Array, spare: Array, first: int, count: int) -> int:
    """Put the indices of `count` cells in order, blanks last, and count the others."""
    known, blanks = 0, count
    for i in range(first, first + count):
        if cells[i] == cells[i]:
            order[known] = i
            known += 1
        else:
            blanks -= 1
            order[blanks] = i
    argsort(cells, order, spare, known)
    return known


@kernel
def pack_dense(
    first_column: int, bits: int, batch: Any, columns: Array, arena: Array, values: Array, at: Array
) -> None:
    """Append a segment for each column of a batch that `fill_keys` made, once its keys are sorted."""
    cells, keys, places = batch
    n_rows = cells.shape[1]
    for j in range(len(cells)):
        column, order = cells[j], keys[places[j]]
        known, in_order, last = 0, True, -math.inf
        for i in range(n_rows):
            order[i] &= (1 << bits) - 1
            value = column[uint64(order[i])]
            known += value == value
            in_order &= not value < last
            last = value
        if not in_order:  # values that differ only in the bits that the rows took
            merge_sort(column, order, arena, 0, known)
        usual, run = column[order[known // 2]], 2 * n_rows // 3
        ends = known > run and (
            column[order[run]] == column[order[0]] or column[order[known - 1 - run]] == column[order[known - 1]]
        )
        header = at[0]
        at[0] += 1
        columns[first_column + j].usual = pack(
            column, order, known, n_rows, usual if ends else math.nan, arena, values, at
        )
        at[0] = closed(arena, header, at[0], first_column + j, n_rows)


@kernel
def pack_sparse(
    starts: Array, rows: Array, cells: Array, scratch: Array, columns: Array, arena: Array, values: Array, at: Array
) -> None:
    """Append a segment for each column of a CSC matrix. `scratch` has three words for each row."""
    n_rows = len(scratch) // 3
    order, spare = scratch[:n_rows], scratch[n_rows:]
    for column in range(len(columns)):
        count = starts[column + 1] - starts[column]
        known = sort_cells(cells, order, spare, starts[column], count)
        header = at[0]
        at[0] += 1
        columns[column].usual = pack(cells, order, known, count, 0.0, arena, values, at)
        for i in range(header + 1, at[0]):
            arena[i] += rows[row_at(arena, i)] - row_at(arena, i)
        at[0] = closed(arena, header, at[0], column, n_rows)


@kernel
def select(source: Array, start: int, stop: int, kept: Array, n_kept: int, arena: Array, out: int) -> int:
    """Copy the segments from `start` to `stop` to `out`, with only the kept rows. Returns the copy's end."""
    while start < stop:
        header, end = out, segment_end(source, start)
        out += 1
        for i in range(start + 1, end):
            word, row = source[uint64(i)], row_at(source, i)
            arena[uint64(out)] = word
            out += kept[row]
        out = closed(arena, header, out, column_at(source, start), n_kept)
        start = end
    return out
