"""A worker's side of growth: the passes over one block of rows.

Each function leaves its arguments as they were, so that Dask can work out again whatever a lost worker held.
"""

from copy import copy
from typing import NamedTuple

import numpy as np

from hornbeam.cluster.tables import Rows
from hornbeam.data.table import Table
from hornbeam.errors import DataError
from hornbeam.kernels.records import Array
from hornbeam.learn.histograms.binned_rows import BinnedRows, Tallies
from hornbeam.learn.histograms.binning import Bins
from hornbeam.learn.histograms.large_nodes import Cut

ROOT = 0  # a node's key


class Block(BinnedRows):
    """Codes alone. The values and the order of the rows are lent to it for each pass."""

    def __init__(self, rows: Rows, bins: Bins) -> None:
        super().__init__(rows.table(), bins, 1)
        del self.table
        self.cell_type = np.dtype(float)  # since finer bins are numbered in the cells
        coded, self.stamp = self.coded, rows.stamp
        codes = np.ascontiguousarray(coded.codes[:, : len(bins.scales) + 1])  # without padding
        self.coded = coded._replace(codes=codes, layout=np.zeros_like(coded.layout), rows=coded.rows[:0].copy())

    def __sizeof__(self) -> int:
        return sum(array.nbytes for array in self.coded)

    def using(self, order: Array, table: Table | None = None) -> BinnedRows:
        lent = copy(self)
        lent.coded = self.coded._replace(rows=order)
        if table is not None:
            lent.table, lent.coded = table, lent.coded._replace(layout=table.features.layout)
        return lent


class Order:
    """A block's rows, arranged by node, with the tallies of the splits that last moved them."""

    def __init__(self, rows: Array, ranges: dict[int, Array], tallies: list[Tallies], stamp: int) -> None:
        self.rows, self.ranges, self.tallies, self.stamp = rows, ranges, tallies, stamp

    def __sizeof__(self) -> int:
        return self.rows.nbytes

    def rows_of(self, key: int) -> Array:
        return np.concatenate([self.rows[start:stop] for start, stop in self.ranges[key].tolist()])


class Move(NamedTuple):
    key: int
    children: tuple[int, int]
    cut: Cut


class Report(NamedTuple):
    histograms: list[Array]
    tallies: list[list[Tallies]]  # by block, and then by move


def check_same(*stamps: int) -> None:
    if len(set(stamps)) > 1:
        raise DataError("A partition's rows changed during the fit. Write the table to Parquet first, and fit on that.")


def packed(array: Array) -> Array:
    """A copy to send, in half the bytes where that loses nothing."""
    with np.errstate(over="ignore"):
        narrow = array.astype(np.float32)
    return narrow if (narrow == array).all() else array.copy()


def first_order(block: Block) -> Order:
    rows = np.arange(len(block.coded.codes), dtype=np.int32)
    everything_first = np.zeros(block.bins.offsets[1], np.int64)
    tallies = block.using(rows).partition(block.ranges, 0, 0.0, everything_first)[1]
    return Order(rows, {ROOT: block.ranges}, [tallies], block.stamp)


def opening(block: Block, order: Order) -> tuple[Array, Tallies]:
    """The bins that turned out to hold several values, and the root's tallies."""
    return block.mixed, order.tallies[0]


def moved(block: Block, order: Order, rows: Rows, moves: list[Move]) -> Order:
    check_same(block.stamp, order.stamp, rows.stamp)
    columns = {move.cut.column for move in moves if (move.cut.sides < 0).any()}  # whose cut runs through a bin
    lent = block.using(order.rows.copy(), rows.table(sorted(columns)) if columns else None)
    ranges, tallies = dict(order.ranges), []
    for key, (first, second), cut in moves:
        whole = ranges.pop(key)
        middles, both = lent.partition(whole, *cut)
        ranges[first], ranges[second] = whole.copy(), whole.copy()
        ranges[first][:, 1] = ranges[second][:, 0] = middles
        tallies.append(both)
    return Order(lent.coded.rows, ranges, tallies, order.stamp)


def counted(block: Block, order: Order, centres: dict[int, float]) -> Report:
    check_same(block.stamp, order.stamp)
    lent = block.using(order.rows)
    return Report([packed(lent.count(order.ranges[key], centre)) for key, centre in centres.items()], [order.tallies])


def added(reports: list[Report]) -> Report:
    histograms = [part.astype(float) for part in reports[0].histograms]
    for report in reports[1:]:
        for total, part in zip(histograms, report.histograms, strict=True):
            total += part
    return Report(list(map(packed, histograms)), [tallies for report in reports for tallies in report.tallies])
