"""The rows that sums are sought on, in columns that have lost their units."""

from collections.abc import Collection

import numpy as np

from hornbeam.data.schema import Parts
from hornbeam.data.sums import sum_of
from hornbeam.data.table import Sparse, Table
from hornbeam.kernels.records import Array
from hornbeam.learn.oblique.cuts import blur_of, unblurred
from hornbeam.learn.oblique.node import MOST_ROWS, Node, highest

_MOST_SAMPLED = 16 * MOST_ROWS  # so that the nodes of a readable tree are still full
_MOST_COLUMNS = 64  # the pairs of more take too long
_TAIL = 0.01  # of the rows, at each end: their values would set the covariances
_FAR = 1e6  # in spreads; it keeps float32 finite


def _standard(cells: Array) -> tuple[Array, Array, float]:
    """A column about its median and over its scale; the same without blanks and tails; and that scale.

    Rounding to float32 drops the last bits, in which alone a column in another unit differs.
    """
    known = np.sort(cells[np.isfinite(cells)]).astype(float)
    if not len(known) or known[0] == known[-1]:
        return np.zeros(len(cells), np.float32), np.zeros(len(cells), np.float32), 1.0
    tail = int(_TAIL * len(known))
    low, high = known[[tail, -1 - tail] if known[tail] < known[-1 - tail] else [0, -1]]
    centre, scale = known[len(known) // 2], high / 2 - low / 2
    with np.errstate(all="ignore"):
        standard = ((cells.astype(float) - centre) / scale).clip(-_FAR, _FAR).astype(np.float32)
        ends = np.float32((low - centre) / scale), np.float32((high - centre) / scale)
    return standard, np.where(np.isnan(standard), np.float32(0), standard.clip(*ends)), float(scale)


def _one_target(table: Table) -> Array:
    """Classes; or of several numbers, their first principal component."""
    if table.schema.n_classes:
        return table.target
    y = np.array([_standard(own)[1] for own in table.target.reshape(table.n_rows, -1).T], float)
    return y[0] if len(y) == 1 else np.linalg.eigh(np.cov(y))[1][:, -1] @ y


def _link(cells: Array, y: Array) -> float:
    """The share of a column's variance that the target explains."""
    cells = cells - cells.mean(dtype=float)
    if y.dtype.kind == "f":
        explained = (cells * y).sum() ** 2
    else:
        explained = (np.bincount(y, cells) ** 2 / np.maximum(np.bincount(y), 1)).sum()
    return float(explained / ((cells**2).sum() or 1))


def _most_telling(table: Table, indices: list[int], y: Array) -> list[int]:
    """Of a sparse matrix, only the fullest columns are looked at."""
    if isinstance(features := table.features, Sparse):
        filled = np.bincount(features.column_ids, minlength=len(table.schema.columns))[indices]
        indices = [indices[at] for at in highest(filled, 4 * _MOST_COLUMNS)]
    links = np.array([_link(_standard(features.column(index))[1], y) for index in indices])
    return sorted(indices[at] for at in highest(links, _MOST_COLUMNS))


class Sample:
    """The rows are in random order. The columns that a sum may hold come first, and those with levels last."""

    def __init__(self, table: Table, barred: Collection[int], seed: int) -> None:
        self.rows = np.random.default_rng(seed).choice(table.n_rows, min(table.n_rows, _MOST_SAMPLED), replace=False)
        table, columns = table.take(self.rows), table.schema.raw.columns
        self.table, self.y = table, _one_target(table)
        self.weights = np.ones(table.n_rows) if table.weights is None else table.weights
        ordered = [index for index, column in enumerate(columns) if column.kind != "category"]
        if len(ordered) > _MOST_COLUMNS:
            ordered = _most_telling(table, ordered, self.y)
        summable = [index for index in ordered if columns[index].kind == "number" and index not in barred]
        self.indices = np.array(summable + [index for index in ordered if index not in summable], int)
        standard = [_standard(table.features.column(index)) for index in self.indices.tolist()]
        self.cells = np.array([own[0] for own in standard], np.float32).reshape(-1, table.n_rows)
        self.tame = np.array([own[1] for own in standard[: len(summable)]], np.float32).reshape(-1, table.n_rows)
        self.scales = np.array([own[2] for own in standard])
        self.blurs = {index: blur_of(table.features.column(index)) for index in summable}
        levelled = (table.features.column(at) for at, column in enumerate(columns) if column.kind == "category")
        self.codes = [np.nan_to_num(cells, nan=-1.0).clip(-1).astype(np.intp) + 1 for cells in levelled]

    def risk(self, rows: Array) -> float:
        """Their squared error or their entropy, in all."""
        y, weights = self.y[rows], self.weights[rows]
        if y.dtype.kind == "f":
            return float((weights * (y - np.average(y, weights=weights)) ** 2).sum()) if np.ptp(y) else 0.0
        totals = (totals := np.bincount(y, weights))[totals > 0]
        return float(totals @ np.log(totals.sum() / totals))

    def _ranked_levels(self, which: int, rows: Array) -> Array:
        """Each row's level as its mean target, or as its share of the commonest class."""
        codes, y, weights = self.codes[which][rows], self.y[rows], self.weights[rows]
        y = y if y.dtype.kind == "f" else y == np.bincount(y, weights).argmax()
        return (np.bincount(codes, weights * y)[codes] / np.bincount(codes, weights)[codes]).astype(np.float32)

    def node(self, rows: Array) -> Node:
        rows = rows[:MOST_ROWS]
        cells = np.vstack([self.cells.take(rows, 1), *(self._ranked_levels(at, rows) for at in range(len(self.codes)))])
        return Node(cells, self.tame.take(rows, 1), self.y[rows], self.weights[rows])

    def values(self, parts: Parts, rows: Array) -> Array:
        """Of a sum or of one column, in the table's own units."""
        values = sum_of(self.table.features, parts)[rows]
        return unblurred(values, parts, self.blurs) if len(parts) > 1 else values

    def is_above(self, slant: Array, rows: Array) -> Array:
        columns, weights, size, cut, *_, blanks_above = slant[0].item()
        if columns[0] >= len(self.cells):
            return self._ranked_levels(columns[0] - len(self.cells), rows) >= cut
        values = np.einsum("c,cr->r", weights[:size], self.cells[columns[:size]].take(rows, 1))
        return np.where(np.isnan(values), bool(blanks_above), values >= cut)
