"""Made-up rows, on which a teacher can say more than the few real ones show.

Each takes most of its cells from one real row, its *anchor*, and the rest from a row that is like it. So every cell
is a real value of its column, and columns that go together mostly still do.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hornbeam.data.table import Dense, Sparse, Table
from hornbeam.kernels.records import Array
from hornbeam.learn.auto.neighbours import nearest_of

ROWS = 4000  # real and made-up together; twice as many add a tenth of a point, for twice the time
_MOST_CELLS, _MOST_TO_A_ROW = 1 << 18, 10
_CANDIDATES = 16  # the nearest of so many rows is among the nearest sixteenth
_BORROWED = 1 / 3  # of the cells


class Padded(NamedTuple):
    table: Table  # the real rows, and then the made-up ones with their anchors' targets and weights
    anchors: Array  # by row; a real row is its own
    sources: Array  # column x made-up row: the real row that the cell is from


def _neighbours(table: Table, rows: Array, rng: np.random.Generator) -> Array:
    """Numbers are as far apart as their ranks. Two levels are half the range apart."""
    columns, n_rows = table.schema.columns, table.n_rows
    places = np.empty((n_rows, len(columns)), np.int16)
    for index, column in enumerate(columns):
        cells = table.features.column(index)
        if column.kind == "category":
            places[:, index] = np.nan_to_num(cells, nan=-1.0) % 251 * 128
        else:
            in_order = np.sort(cells)
            places[:, index] = (
                (np.searchsorted(in_order, cells) + np.searchsorted(in_order, cells, "right")) * 128 // n_rows
            )
    farthest = np.array([128 if column.kind == "category" else 256 for column in columns], np.int16)
    candidates = (rows[:, None] + rng.integers(1, n_rows, (len(rows), _CANDIDATES))) % n_rows
    nearest_of(places, farthest, rows, candidates, nearest := np.zeros(len(rows), np.int64))
    return nearest


def padded(table: Table, seed: int, *, wanted: bool = True) -> Padded:
    n_rows, n_columns, rng = table.n_rows, len(table.schema.columns), np.random.default_rng(seed)
    count = min(ROWS, _MOST_CELLS // max(n_columns, 1), _MOST_TO_A_ROW * n_rows) - n_rows
    if not (wanted and count > 0 and n_columns > 1):
        return Padded(table, np.arange(n_rows), np.empty((n_columns, 0), np.int64))
    if isinstance(table.features, Sparse):  # only a table of few cells gets this far
        table = replace(table, features=Dense(table.features.matrix.toarray(), n_rows))
    anchors = np.resize(rng.permutation(n_rows), count)
    sources = np.where(
        rng.random((n_columns, count), np.float32) < _BORROWED, _neighbours(table, anchors, rng), anchors
    )
    real = [table.features.column(index) for index in range(n_columns)]
    cells = [np.concatenate([own, own[rows]]) for own, rows in zip(real, sources, strict=True)]
    anchors = np.append(np.arange(n_rows), anchors)
    weights = None if table.weights is None else table.weights[anchors]
    return Padded(Table(table.schema, Dense(cells, len(anchors)), table.target[anchors], weights), anchors, sources)
