"""Weighted sums of columns. Each is one more column, so an oblique split is an ordinary cut of one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam.data.schema import Parts, Schema
from hornbeam.data.table import Dense, Features, Sparse, Table
from hornbeam.kernels.records import Array


def sum_of(features: Features, parts: Parts) -> Array:
    """In float64, from left to right. It is blank where any of its columns is."""
    total = features.column(parts[0][0]).astype(np.float64)
    with np.errstate(all="ignore"):
        for column, weight in parts[1:]:
            total += np.multiply(features.column(column), weight, dtype=np.float64)
    return total


class Summed(Dense):
    """Dense cells and then their sums, which are worked out only if asked for: routing many rows needs none."""

    def __init__(self, raw: Dense, sums: Sequence[Parts]) -> None:
        self.raw, self.sums, self.n_rows = raw, tuple(sums), raw.n_rows
        self._columns: dict[int, Array] = {}

    def __getattr__(self, name: str) -> Any:
        if name not in ("values", "layout"):
            raise AttributeError(name)
        whole = Dense([self.column(index) for index in range(len(self.raw.layout) + len(self.sums))], self.n_rows)
        self.values, self.layout = whole.values, whole.layout
        return getattr(whole, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return Summed, (self.raw, self.sums)

    def column(self, index: int) -> Array:
        if (place := index - len(self.raw.layout)) < 0:
            return self.raw.column(index)
        if index in self._columns:
            return self._columns[index]
        # Of two threads the first wins, so that no layout holds the address of an array that is gone.
        return self._columns.setdefault(index, sum_of(self.raw, self.sums[place]))

    def take(self, rows: Array) -> "Summed":
        return Summed(self.raw.take(rows), self.sums)

    def between(self, span: slice) -> "Summed":
        return Summed(self.raw.between(span), self.sums)


def raw_layout(features: Features) -> Array:
    """One that has the table's own columns, for which no sum is worked out."""
    return (features.raw if isinstance(features, Summed) else features).layout


def raw_features(features: Features, width: int) -> Features:
    """The first `width` columns, without any sums."""
    features = features.raw if isinstance(features, Summed) else features
    if len(features.layout) == width:
        return features
    if isinstance(features, Sparse):
        return Sparse(features.matrix[:, :width])
    return Dense([features.column(index) for index in range(width)], features.n_rows)


def summed(features: Features, schema: Schema) -> Features:
    """With the schema's sums, in place of any others."""
    if not schema.sums or features.sums == schema.sums:
        return features
    raw = raw_features(features, len(schema.raw.columns))
    if isinstance(raw, Dense):
        return Summed(raw, schema.sums)
    from scipy import sparse

    columns = (sparse.csr_matrix(sum_of(raw, parts)[:, None]) for parts in schema.sums)
    widened = Sparse(sparse.hstack([raw.matrix, *columns]))
    widened.sums = schema.sums
    return widened


def under(schema: Schema, table: Table) -> Table:
    """The same rows, under a schema that differs in its sums."""
    features = summed(table.features, schema) if schema.sums else raw_features(table.features, len(schema.columns))
    return replace(table, schema=schema, features=features)
