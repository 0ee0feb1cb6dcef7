"""Reading cells in place, whatever their precision and order, so that no table is copied or compiled for."""

from numpy import uint64

from hornbeam.kernels.instructions import load_float32, load_float64, load_int32, load_int64
from hornbeam.kernels.jit import inline, inner
from hornbeam.kernels.records import ADDRESS, COLUMN_IDS, FLOAT32, FLOAT64, ROW_STARTS, STORAGE, STRIDE, Array


@inner
def _sparse_cell(values: int, row_starts: int, column_ids: int, column: int, row: int) -> float:
    at = load_int64(row_starts + 8 * row)
    length = load_int64(row_starts + 8 * row + 8) - at
    while length > 1:
        half = length >> 1
        at += half * (load_int32(column_ids + 4 * (at + half)) <= column)
        length -= half
    return load_float64(values + 8 * at) if length and load_int32(column_ids + 4 * at) == column else 0.0


@inline
def cell(layout: Array, column: int, row: int) -> float:
    address = layout[column, ADDRESS] + row * layout[column, STRIDE]
    if layout[column, STORAGE] == FLOAT32:
        return load_float32(address)
    if layout[column, STORAGE] == FLOAT64:
        return load_float64(address)
    return _sparse_cell(address, layout[column, ROW_STARTS], layout[column, COLUMN_IDS], column, row)


@inner
def fetch(layout: Array, column: int, rows: Array, first: int, last: int, cells: Array) -> None:
    """Copy a dense column's cells in `rows[first:last]` to the same places in `cells`."""
    address, stride, narrow = layout[column, ADDRESS], layout[column, STRIDE], layout[column, STORAGE] == FLOAT32
    for i in range(first, last):
        at = address + rows[uint64(i)] * stride
        cells[uint64(i)] = load_float32(at) if narrow else load_float64(at)
