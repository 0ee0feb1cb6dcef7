"""NumPy and SciPy matrices of numbers, which are read where they lie."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from hornbeam.data.cells import least_of
from hornbeam.data.names import default_names
from hornbeam.data.schema import Column
from hornbeam.data.table import Dense, Features, Sparse
from hornbeam.data.values import exact_floats, too_long
from hornbeam.kernels.records import Array
from hornbeam.threads import spans, thread_count, thread_map

_BLOCK_CELLS = 1 << 20


def matrix_features(matrix: Any) -> Features:
    dense = isinstance(matrix, np.ndarray)
    if dense and (floats := exact_floats(matrix)) is not None:
        return Dense(floats, len(floats))
    if not dense and (matrix.dtype.kind not in "iu" or exact_floats(matrix.data) is not None):
        return Sparse(matrix)
    values = matrix.ravel() if dense else matrix.data
    at = int((values.astype(np.float64).astype(object) != values.astype(object)).argmax())
    raise too_long(f"x{at % matrix.shape[1] if dense else matrix.indices[at]}", f"one is {values[at]}")


def columns_with_blanks(features: Features) -> list[int]:
    if isinstance(features, Sparse):
        return np.unique(features.column_ids[np.isnan(features.values)]).tolist()
    matrix = np.asarray(features.values)
    if matrix.size < _BLOCK_CELLS and not math.isnan(least_of(matrix)):
        return []
    found = np.zeros(matrix.shape[1], bool)

    def search(block: tuple[slice, slice]) -> None:
        cells = matrix[block]
        if not found[block[1]].all() and np.isnan(cells.min()):  # the least of all is far quicker than each column's
            found[block[1]][np.isnan(cells).any(axis=0)] = True

    blocks = _blocks(matrix)
    thread_map(search, blocks, thread_count(None) if len(blocks) > 1 else 1)
    return np.flatnonzero(found).tolist()


def _blocks(matrix: Array) -> list[tuple[slice, slice]]:
    """Pieces that each lie together in memory."""
    (n_rows, n_columns), every = matrix.shape, slice(None)
    if abs(matrix.strides[0]) < abs(matrix.strides[1]):
        return [(every, span) for span in spans(n_columns, _BLOCK_CELLS // n_rows + 1)]
    return [(span, every) for span in spans(n_rows, _BLOCK_CELLS // n_columns + 1)]


@lru_cache(maxsize=4)
def _plain_columns(n_columns: int) -> tuple[Column, ...]:
    return tuple(map(Column, default_names(n_columns)))


def matrix_columns(features: Features, positions: list[int] | None, width: int) -> tuple[Column, ...]:
    """The columns of a matrix that holds these positions of a table; None is all of them."""
    plain = _plain_columns(width)
    columns = list(plain) if positions is None else [plain[position] for position in positions]
    for index in columns_with_blanks(features):
        columns[index] = Column(columns[index].name, has_blanks=True)
    return tuple(columns)
