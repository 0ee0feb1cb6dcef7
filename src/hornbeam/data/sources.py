"""Whatever a user passes as a table, or as one column of values, in a common form."""

import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from hornbeam.data.cells import Cells, Source
from hornbeam.data.frames import arrow_cells, pandas_cells, polars_cells
from hornbeam.data.limits import MAX_SPARSE_COLUMNS, check_width
from hornbeam.data.margins import is_index, without_padding
from hornbeam.data.names import default_names, distinct_names, listing
from hornbeam.data.reading import Reading
from hornbeam.data.values import array_cells, listed_cells
from hornbeam.errors import DataError
from hornbeam.forks import working_polars
from hornbeam.kernels.records import Array
from hornbeam.notices import notice

_STORED_INDEX = re.compile(r"__(index_level_\d+|null_dask_index)__").fullmatch  # as pandas and Dask name row labels


def is_of(data: Any, module: str, *classes: str) -> bool:
    """`isinstance`, without importing a library that the user has not."""
    library = sys.modules.get(module)
    return library is not None and isinstance(data, tuple(getattr(library, name) for name in classes))


def is_single(value: Any) -> bool:
    if isinstance(value, str | bytes) or getattr(value, "ndim", None) == 0:
        return True
    return not (hasattr(value, "__len__") or hasattr(value, "__array__"))


def source_of(data: Any, reading: Reading, target: str | None = None) -> Source:
    """`target` is given where the table need not have that column, as at prediction."""
    if isinstance(data, Source):
        return data
    if isinstance(data, np.ndarray):
        return _array_source(data)
    if isinstance(data, str | os.PathLike) or hasattr(data, "read") and not hasattr(data, "columns"):
        from hornbeam.data.formats import read_file

        return read_file(data, reading, target)
    if is_of(data, "pandas", "DataFrame"):
        source = _pandas_source(data)
        return without_padding(source) if "Unnamed: 0" in source.names[:1] else source
    if is_of(data, "pandas", "Series") and data.index.inferred_type == "string":
        return _mapping_source(data.to_dict())
    if is_of(data, "scipy.sparse", "sparray", "spmatrix"):
        return _sparse_source(data)
    if isinstance(data, Mapping):
        return _mapping_source(data)
    if is_of(data, "polars", "DataFrame", "LazyFrame"):
        frame = working_polars().LazyFrame.collect(data) if is_of(data, "polars", "LazyFrame") else data
        return _columnar(frame.columns, frame.height, frame.to_series, polars_cells)
    if hasattr(data, "__arrow_c_stream__") and (hasattr(data, "columns") or hasattr(data, "schema")):
        import pyarrow as pa

        return arrow_source(data if isinstance(data, pa.Table) else pa.RecordBatchReader.from_stream(data).read_all())
    if hasattr(data, "__array__"):
        return _array_source(np.asarray(data))
    if isinstance(data, Iterable) and not isinstance(data, bytes | set):
        return rows_source(list(data))
    raise DataError(f"A table is a path, a data frame, an array, or a list of rows, not {type(data).__name__}.")


def _named(names: Sequence[Any], n_rows: int, fetch: Any) -> Source:
    check_width(len(names))
    return Source(distinct_names(list(map(str, names))), n_rows, fetch)


def _unnamed(n_columns: int, n_rows: int, fetch: Any, matrix: Any = None) -> Source:
    check_width(n_columns)
    return Source(default_names(n_columns), n_rows, fetch, named=False, matrix=matrix)


def arrow_source(table: Any) -> Source:
    """`table` is a Table or a RecordBatch. One that came from pandas says which columns were its index."""
    index = (table.schema.pandas_metadata or {}).get("index_columns", ())
    return _columnar(table.column_names, table.num_rows, table.column, arrow_cells, index)


def _columnar(names: list[str], n_rows: int, column: Any, cells_of: Any, index: Sequence[Any] = ()) -> Source:
    """As in a pandas frame, row labels predict nothing. Those that have a name can still be found by it."""
    kept = [at for at, name in enumerate(names) if not _STORED_INDEX(name)]
    check_width(len(kept))
    source = Source([names[at] for at in kept], n_rows, lambda position: cells_of(column(kept[position])))
    source.series = lambda position: column(kept[position])
    source.index = [at for at, name in enumerate(source.names) if name in index]
    if source.index:
        notice(f"The stored index, {listing([source.names[at] for at in source.index])}, is no predictor.")
    elif len(kept) > 1 and n_rows and is_index(source, 0):
        source.index = [0]
    source.names = distinct_names(source.names)
    return source


def _pandas_source(frame: Any) -> Source:
    labels = frame.columns.tolist()
    # Making a Series of a column takes longer than reading a small one.
    column = getattr(frame, "_get_column_array", None) or [series for _, series in frame.items()].__getitem__

    def fetch(position: int) -> Cells:
        return pandas_cells(column(position))

    if labels == list(range(len(labels))):
        return _unnamed(len(labels), len(frame), fetch)
    return _named(labels, len(frame), fetch)


def _array_source(array: Array) -> Source:
    if array.dtype.names and array.ndim < 2:
        names, records = array.dtype.names, np.atleast_1d(array)
        return _named(names, len(records), lambda position: array_cells(records[names[position]]))
    _check_matrix(array)
    masked = isinstance(array, np.ma.MaskedArray)
    matrix = array if masked else np.asarray(array)
    numbers = matrix if matrix.dtype.kind in "fiu" and not masked else None
    return _unnamed(matrix.shape[1], len(matrix), lambda position: array_cells(matrix[:, position]), numbers)


def _check_matrix(array: Any) -> None:
    if array.ndim != 2:
        raise DataError(
            f"A table has two dimensions, and this one has {array.ndim}. "
            "Reshape your data: [[1, 2, 3]] is one row, and [[1], [2], [3]] is one column."
        )
    if array.dtype.kind == "c":
        raise DataError("Complex data not supported.")


def _sparse_source(matrix: Any) -> Source:
    _check_matrix(matrix)
    check_width(matrix.shape[1], MAX_SPARSE_COLUMNS)
    rows = matrix.tocsr()

    def fetch(position: int) -> Cells:
        return array_cells(rows[:, [position]].toarray().ravel())

    return Source(default_names(rows.shape[1]), rows.shape[0], fetch, named=False, matrix=rows)


def _mapping_source(data: Mapping[Any, Any]) -> Source:
    """One row, or for each name its values: a list, or a mapping from row labels as pandas writes."""
    names, columns = list(data), list(data.values())
    if any(map(is_single, columns)):
        row = [value[()] if isinstance(value, np.ndarray) else value for value in columns]
        return _named(names, 1, lambda position: listed_cells([row[position]]))
    if all(isinstance(column, Mapping) for column in columns):
        labels = {label: None for column in columns for label in column}
        return _named(names, len(labels), lambda position: listed_cells(list(map(columns[position].get, labels))))
    for name, column in data.items():
        if len(column) != len(columns[0]):
            raise DataError(f"Column {name!r} has {len(column):,} values, but {names[0]!r} has {len(columns[0]):,}.")
    return _named(names, len(columns[0]) if columns else 0, lambda at: vector_cells(columns[at], str(names[at])))


def rows_source(rows: list[Any]) -> Source:
    """Rows that are each a mapping, a named tuple or a sequence."""
    if not rows:
        raise DataError("The table has no rows.")
    if all(isinstance(row, Mapping) for row in rows):
        names = list({name: None for row in rows for name in row})
        return _named(names, len(rows), lambda position: listed_cells([row.get(names[position]) for row in rows]))
    if is_single(rows[0]):
        _check_matrix(np.empty(len(rows)))
    width = len(rows[0])
    for number, row in enumerate(rows, 1):
        if is_single(row) or isinstance(row, Mapping) or len(row) != width:
            raise DataError(f"Row {number} is not a list of {width} values, as the first row is.")
    columns = list(zip(*rows, strict=True))

    def fetch(position: int) -> Cells:
        return listed_cells(columns[position])

    return (
        _named(rows[0]._fields, len(rows), fetch) if hasattr(rows[0], "_fields") else _unnamed(width, len(rows), fetch)
    )


def vector_cells(values: Any, what: str) -> Cells:
    """One column of values, under its own name if it has one."""
    if isinstance(values, np.ndarray):
        if values.ndim == 2 and values.shape[1] == 1:
            values = np.ravel(values)
        if values.ndim != 1:
            raise DataError(f"`{what}` must be one column of values, but its shape is {values.shape}.")
        return array_cells(values)
    if is_of(values, "pandas", "Series", "Index", "Categorical") or is_of(
        values, "pandas.api.extensions", "ExtensionArray"
    ):
        cells = pandas_cells(values)
    elif is_of(values, "polars", "Series"):
        cells = polars_cells(values)
    elif hasattr(values, "columns") or hasattr(values, "tocsr"):
        source = source_of(values, Reading())
        if len(source.names) != 1:
            raise DataError(f"`{what}` must be one column of values, but it has {len(source.names)} columns.")
        return source.column(0)
    elif is_of(values, "pyarrow", "Array", "ChunkedArray"):
        return arrow_cells(values)
    elif hasattr(values, "__array__"):
        return vector_cells(np.asarray(values), what)
    elif isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping | set):
        listed = list(values)
        if listed and not is_single(listed[0]):
            return vector_cells(np.array(listed, object), what)
        return listed_cells(listed)
    else:
        raise DataError(f"`{what}` must be a column's name or a value for each row, not {type(values).__name__}.")
    name = getattr(values, "name", None)
    cells.name = name if isinstance(name, str) else ""
    return cells
