"""Orders of the rows whose cuts are, between them, the splits of a column.

A column of numbers has one order, or with blanks two: blanks first and blanks last. A column of levels has as many as
it takes for every subset of them to be the left side of some cut.
"""

import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy import uint64

from hornbeam.data.table import Features
from hornbeam.errors import OptionError
from hornbeam.kernels.jit import inline, kernel
from hornbeam.kernels.records import Array
from hornbeam.learn.optimal.state import ROW

MOST_ENTRIES = 1 << 27  # in all the orders; each takes 4 bytes on each level of the search
SUBSET_WORK = 10**10  # the most that rows times orders to the power of the depth may reach, for a column's subsets
_FEW_LEVELS, _MOST_LEVELS = 6, 16  # whose subsets are always tried, and ever
_MOST_SHARES = 8  # classes whose shares order a column with too many levels


class Orders(NamedTuple):
    entries: Array  # as `State.entries`, with level 0 filled
    columns: list[int]  # by order
    n_runs: int  # the most in any of them
    partial: list[int]  # the columns of which only some subsets are cuts


@inline
def _differ(one: float, other: float) -> bool:
    return one != other and (one == one or other == other)


@kernel
def fill_order(keys: Array, rising: Array, entries: Array) -> int:
    """Write the rows as entries, and count their runs. The longer of the outer runs comes last, which scans skip."""
    size, first, last, n_runs = len(rising), 1, 1, 1
    while first < size and not _differ(keys[rising[first]], keys[rising[0]]):
        first += 1
    while last < size and not _differ(keys[rising[size - 1 - last]], keys[rising[size - 1]]):
        last += 1
    before = keys[rising[size - 1 if first > last else 0]]
    for i in range(size):
        row = rising[uint64(size - 1 - i if first > last else i)]
        starts = _differ(keys[uint64(row)], before)
        entries[uint64(i)], before = row | ~ROW if starts else row, keys[uint64(row)]
        n_runs += starts
    return n_runs


@cache
def chains(n_levels: int) -> Array:
    """The fewest rankings of the levels such that each way to part them in two is a cut in just one.

    The last level stays on the right. The subsets of the others fall into the symmetric chains of de Bruijn,
    van Ebbenhorst Tengbergen and Kruyswijk, in each of which one level after another moves left.
    """
    found: list[list[int]] = [[0]]  # a subset has a bit for each level
    for level in range(n_levels - 1):
        longer = [[*chain, chain[-1] | 1 << level] for chain in found]
        found = longer + [[subset | 1 << level for subset in chain[:-1]] for chain in found if len(chain) > 1]
    return np.array([[sum(~subset >> level & 1 for subset in chain) for level in range(n_levels)] for chain in found])


def _by_shares(codes: Array, labels: Array, gains: Array) -> Array:
    """Rankings of the levels by their share of each of the heaviest classes."""
    n_classes = int(labels.max()) + 1
    sums = np.bincount(codes * n_classes + labels, gains, (codes.max() + 1) * n_classes).reshape(-1, n_classes)
    heaviest = np.argsort(-sums.sum(axis=0), kind="stable")[: 1 if n_classes == 2 else _MOST_SHARES]
    shares = sums[:, heaviest] / np.maximum(sums.sum(axis=1, keepdims=True), 1)
    return np.argsort(np.argsort(shares, axis=0, kind="stable"), axis=0).T


def _of_numbers(cells: Array) -> Iterator[tuple[Array, Array]]:
    yield cells, (rising := cells.argsort())
    if math.isnan(cells[rising[-1]]):
        yield cells, np.roll(rising, np.count_nonzero(np.isnan(cells)))


def _of_levels(codes: Array, rankings: Array) -> Iterator[tuple[Array, Array]]:
    for ranks in rankings.astype(np.min_scalar_type(rankings.max())):  # NumPy sorts short integers by radix
        yield (keys := ranks[codes]).astype(float), keys.argsort(kind="stable")


def _partial(cells: dict[int, Array], by_level: Array, depth: int) -> list[int]:
    """The columns that have too many levels for all subsets. Those with fewer levels get theirs first."""
    counts = sorted((len(np.unique(own)), column) for column, own in cells.items())
    n_orders, partial = len(by_level), []
    for count, column in counts:
        more = math.comb(count - 1, (count - 1) // 2) - 1 if count <= _MOST_LEVELS else math.inf
        if count <= _FEW_LEVELS or (n_orders + more) ** max(depth, 2) * len(cells[column]) <= SUBSET_WORK:
            n_orders += int(more)
        else:
            partial.append(column)
    return sorted(partial)


def orders_of(
    features: Features, by_level: Array, rows: Array | None, labels: Array, gains: Array, depth: int
) -> Orders:
    """`rows` has the table's row for each of the search's, if they differ. A blank counts as a level."""

    def cells_of(column: int) -> Array:
        return features.column(column) if rows is None else features.column(column)[rows]

    partial = _partial({column: cells_of(column) for column in np.flatnonzero(by_level).tolist()}, by_level, depth)
    entries = np.empty(len(labels), np.int32)
    found: dict[bytes, int] = {}  # each order's column. A later twin adds nothing
    n_runs = 0
    for column, has_levels in enumerate(by_level.tolist()):
        if has_levels:
            values, codes = np.unique(cells_of(column), return_inverse=True)
            orders = _of_levels(codes, _by_shares(codes, labels, gains) if column in partial else chains(len(values)))
        else:
            orders = _of_numbers(np.array(cells_of(column), float))
        for keys, rising in orders:
            if (runs := fill_order(keys, rising, entries)) > 1:
                found.setdefault(entries.tobytes(), column)
                n_runs = max(n_runs, runs)
            if len(found) * len(labels) > MOST_ENTRIES:
                raise OptionError("This table is too large for search='optimal'. Give it fewer rows or columns.")
    stacked = np.empty((max(depth - 1, 1), len(found), len(labels)), np.int32)
    for place, own in enumerate(found):
        stacked[0, place] = np.frombuffer(own, np.int32)
    return Orders(stacked, list(found.values()), n_runs, partial)
