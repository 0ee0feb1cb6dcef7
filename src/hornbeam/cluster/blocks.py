"""A worker's side of growth: the passes over one block of rows.

Each function leaves its arguments as they were, so that Dask can work out again whatever a lost worker held.
"""

from copy import copy
from functools import reduce
from operator import iadd
from typing import NamedTuple

import numpy as np

from hornbeam.cluster.tables import Rows
from hornbeam.data.table import Table
from hornbeam.errors import DataError
from hornbeam.kernels.records import Array
from hornbeam.learn.growth.driver import Request
from hornbeam.learn.histograms.binned_rows import BinnedRows, divided
from hornbeam.learn.histograms.binned_table import BinnedTable
from hornbeam.learn.histograms.binning import Bins
from hornbeam.learn.histograms.large_nodes import Cut

ROOT = 0  # a node's key


class Block(BinnedRows):
    """Codes and targets alone. The values and the order of the rows are lent to it for each pass."""

    def __init__(self, rows: Rows, bins: Bins, rules: Array, scales: Array) -> None:
        table = rows.table()
        binned = BinnedTable(table.features, bins, 1)
        super().__init__(binned, table, rules, scales, np.empty(table.n_rows, np.int32))
        self.cell_type = np.dtype(float)  # since finer bins are numbered in the cells
        coded, self.mixed, self.stamp = self.coded, binned.mixed, rows.stamp
        codes = np.ascontiguousarray(coded.codes[:, : len(bins.scales)])  # without padding
        self.coded = coded._replace(codes=codes, layout=np.zeros_like(coded.layout), rows=coded.rows[:0].copy())
        self.lender: Table | None = None  # it keeps the values alive

    def __sizeof__(self) -> int:
        return sum(array.nbytes for array in self.coded)

    def using(self, order: Array, table: Table | None = None) -> BinnedRows:
        lent = copy(self)
        lent.coded = self.coded._replace(rows=order)
        if table is not None:
            lent.lender, lent.coded = table, lent.coded._replace(layout=table.features.layout)
        return lent


class Order:
    """A block's rows, arranged by node, with the tallies of the splits that last moved them."""

    def __init__(self, rows: Array, ranges: dict[int, Array], tallies: list[Array], stamp: int) -> None:
        self.rows, self.ranges, self.tallies, self.stamp = rows, ranges, tallies, stamp

    def __sizeof__(self) -> int:
        return self.rows.nbytes


class Move(NamedTuple):
    key: int
    children: tuple[int, int]
    cut: Cut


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
    return Order(rows, {ROOT: block.ranges}, [block.using(rows).tally(block.ranges)], block.stamp)


def opening(block: Block, order: Order) -> tuple[Array, Array]:
    """The bins that turned out to hold several values, and the root's tally."""
    return block.mixed, order.tallies[0]


def moved(block: Block, order: Order, rows: Rows, moves: list[Move]) -> Order:
    check_same(block.stamp, order.stamp, rows.stamp)
    columns = {move.cut.column for move in moves if (move.cut.sides < 0).any()}  # whose cut runs through a bin
    lent = block.using(order.rows.copy(), rows.table(sorted(columns)) if columns else None)
    ranges, tallies = dict(order.ranges), []
    for key, (first, second), cut in moves:
        whole = ranges.pop(key)
        middles, both = lent.partition(whole, *cut)
        ranges[first], ranges[second] = divided(whole, middles)
        tallies.append(both)
    return Order(lent.coded.rows, ranges, tallies, order.stamp)


def tallies_of(order: Order) -> Array:
    return np.array(order.tallies)


def counted(block: Block, order: Order, requests: list[Request]) -> list[Array]:
    check_same(block.stamp, order.stamp)
    lent = block.using(order.rows)
    return [packed(lent.count(order.ranges[key], centres)) for key, _, centres in requests]


def added(parts: list[list[Array]]) -> list[Array]:
    """Each node's histogram, from those of several blocks."""
    return [packed(reduce(iadd, own[1:], own[0].astype(float))) for own in zip(*parts, strict=True)]
