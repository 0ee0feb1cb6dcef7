"""A seeded sample of a table's rows, and the totals of all of them."""

from functools import partial
from typing import NamedTuple

import numpy as np

from hornbeam.cluster.tables import Partitioned, concatenated
from hornbeam.data.table import Dense, Table
from hornbeam.kernels.records import Array
from hornbeam.learn.classes import class_totals


class Summary(NamedTuple):
    sample: Table
    # A row for each class that has any, with the class's whole weight; in regression one, with the largest target.
    # What depends on totals alone, such as class weights and priors, is worked out from this as from any table.
    totals: Table


def drawn(n_rows: int, size: int, seed: int) -> Array:
    """The number of one row from each of `size` equal stretches, so that a sorted table is sampled evenly."""
    if size >= n_rows:
        return np.arange(n_rows)
    ends = np.arange(size + 1) * n_rows // size
    return ends[:-1] + np.random.default_rng(seed).integers(np.diff(ends))


def within(numbers: Array, table: Table, first_row: int) -> Array:
    """The indices in a block of those of these sorted row numbers that fall in it."""
    start, stop = np.searchsorted(numbers, [first_row, first_row + table.n_rows])
    return numbers[start:stop] - first_row


def _summary(numbers: Array, table: Table, first_row: int) -> tuple[Table, Array, float]:
    sample = table.take(within(numbers, table, first_row))
    if table.schema.n_classes:
        return sample, class_totals(table), 0.0
    return sample, np.array([table.n_rows if table.weights is None else table.weights.sum()]), abs(table.target).max()


def summary_of(table: Partitioned, numbers: Array) -> Summary:
    samples, totals, largest = zip(
        *table.runner.results(table.each(partial(_summary, numbers)), "Sampling"), strict=True
    )
    weights = np.sum(totals, axis=0, dtype=float)
    present = np.flatnonzero(weights)
    y = present.astype(np.int32) if table.schema.n_classes else np.full((1, *samples[0].target.shape[1:]), max(largest))
    cells = Dense(np.zeros((len(y), len(table.schema.columns))), len(y))
    return Summary(concatenated(samples), Table(table.schema, cells, y, weights[present]))


def lots(first_row: int, n_rows: int, n_lots: int, seed: int) -> Array:
    """Deal consecutive rows into lots. Each run of `n_lots` rows fills every lot once, from a random one on."""
    runs, places = np.divmod(np.arange(first_row, first_row + n_rows), n_lots)
    stream = np.random.PCG64(seed).advance(first_row // n_lots)
    starts = stream.random_raw(n_rows // n_lots + 2) % np.uint64(n_lots)
    return (places + starts.astype(np.int64)[runs - first_row // n_lots]) % n_lots
