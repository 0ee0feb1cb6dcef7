"""Encoded rows, as the learner and the router read them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from hornbeam.data.cells import row_array
from hornbeam.data.schema import Parts, Schema
from hornbeam.kernels.records import FLOAT32, FLOAT64, SPARSE, Array

FLOATS = {np.dtype(np.float32): FLOAT32, np.dtype(np.float64): FLOAT64}


@lru_cache(maxsize=8)
def _matrix_layout(n_columns: int, strides: tuple[int, ...], dtype: np.dtype) -> tuple[Array, Array]:
    """A layout without addresses, and each column's offset. One-row predictions ask for the same one each time."""
    layout = np.zeros((n_columns, 5), np.int64)
    layout[:, 1:3] = strides[0], FLOATS[dtype]
    return layout, np.arange(n_columns, dtype=np.int64) * strides[1]


class Dense:
    """Cells that stay where they are: a matrix in any order, or a 1-D array per column. All are float32 or float64."""

    sums: tuple[Parts, ...] = ()  # what the last columns are known to be the sums of

    def __init__(self, values: Array | Sequence[Array], n_rows: int) -> None:
        self.values = values
        self.n_rows = n_rows
        if isinstance(values, np.ndarray):
            self.layout, offsets = _matrix_layout(values.shape[1], values.strides, values.dtype)
            self.layout = self.layout.copy()
            self.layout[:, 0] = offsets + values.ctypes.data
        else:
            places = [(column.ctypes.data, column.strides[0], FLOATS[column.dtype], 0, 0) for column in values]
            self.layout = np.array(places, np.int64).reshape(-1, 5)

    def __reduce__(self) -> tuple[Any, ...]:
        return Dense, (self.values, self.n_rows)  # the layout holds addresses, which no copy shares

    def column(self, index: int) -> Array:
        return self.values[:, index] if isinstance(self.values, np.ndarray) else self.values[index]

    def take(self, rows: Array) -> "Dense":
        if isinstance(self.values, np.ndarray):
            return Dense(self.values[rows], len(rows))
        return Dense([column[rows] for column in self.values], len(rows))

    def between(self, span: slice) -> "Dense":
        """Without a copy."""
        values = self.values[span] if isinstance(self.values, np.ndarray) else [column[span] for column in self.values]
        return Dense(values, span.stop - span.start)


class Sparse:
    """A SciPy sparse matrix, whose absent cells are zeros."""

    sums: tuple[Parts, ...] = ()

    def __init__(self, matrix: Any) -> None:
        matrix = matrix.tocsr().astype(np.float64, copy=False)
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        self.matrix = matrix
        self.n_rows = matrix.shape[0]
        self.values = np.ascontiguousarray(matrix.data)
        self.row_starts = np.ascontiguousarray(matrix.indptr, np.int64)
        self.column_ids = np.ascontiguousarray(matrix.indices, np.int32)
        place = [self.values.ctypes.data, 0, SPARSE, self.row_starts.ctypes.data, self.column_ids.ctypes.data]
        self.layout = np.tile(np.array(place, np.int64), (matrix.shape[1], 1))

    def __reduce__(self) -> tuple[Any, ...]:
        return Sparse, (self.matrix,)

    @cached_property
    def by_column(self) -> Any:
        return self.matrix.tocsc()

    def column(self, index: int) -> Array:
        return self.by_column[:, [index]].toarray().ravel()

    def take(self, rows: Array) -> "Sparse":
        return Sparse(self.matrix[rows])

    def between(self, span: slice) -> "Sparse":
        return Sparse(self.matrix[span])


Features = Dense | Sparse


@dataclass(frozen=True)
class Table:
    schema: Schema
    features: Features  # a column for each of the schema's; one that was not asked for is all blank
    # int32 class indices (-1 for a class that training did not see), or float64 values: rows x targets for several.
    y: Array | None = None  # with an exposure, the count divided by it
    weights: Array | None = None  # float64, positive; with an exposure, multiplied by it
    groups: Array | None = None  # int64 codes
    row_numbers: Sequence[int] | Array | None = None  # as the user counts them; by default from 1
    times: Array | None = None  # each row's date, where the rows are to be validated on later ones
    kept: Array | None = None  # of a training table that left rows out on reading: whether each given row is here
    soft_labels: Array | None = None  # rows x classes: a teacher's probabilities, which nodes count in the place of `y`

    @property
    def n_rows(self) -> int:
        return self.features.n_rows

    @property
    def target(self) -> Array:
        """`y`, in a table that was read with its target."""
        assert self.y is not None
        return self.y

    def take(self, rows: Array) -> "Table":
        """A copy of the rows at these indices."""
        arrays = self.y, self.weights, self.groups, self.times, self.soft_labels
        y, weights, groups, times, soft_labels = (None if array is None else array[rows] for array in arrays)
        numbers = rows + 1 if self.row_numbers is None else row_array(self.row_numbers)[rows]
        return Table(self.schema, self.features.take(rows), y, weights, groups, numbers, times, soft_labels=soft_labels)
