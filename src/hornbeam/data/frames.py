"""Arrow, polars and pandas columns as `Cells`. Numbers stay where they are, and text is coded by value."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam.data.cells import Cells
from hornbeam.data.values import array_cells, listed_cells, text_of
from hornbeam.kernels.records import Array


def _coded(codes: Array, distinct: Cells) -> Cells:
    """The column whose cells are these indices into its distinct values, with -1 for a blank."""
    if distinct.kind == "text":
        if len(distinct.texts) < len(distinct.values):
            codes = np.append(distinct.values, -1).take(codes)
        return replace(distinct, values=codes)
    if distinct.values.dtype.kind == "f":
        return replace(distinct, values=np.append(distinct.values, np.float32("nan")).take(codes))
    return replace(distinct, values=distinct.values.take(codes), absent=codes < 0)


def _categories(codes: Array, levels: list[Any], ordered: bool) -> Cells:
    order = [text_of(level) for level in levels if level is not None] if ordered else ()
    return replace(_coded(codes, listed_cells(levels)), declared=True, order=order)


def pandas_cells(column: Any) -> Cells:
    """`column` is a Series, an Index, or the array that one holds."""
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return array_cells(np.asarray(column))
    import pandas as pd

    array = getattr(column, "array", column)
    if isinstance(array, pd.arrays.ArrowExtensionArray):
        return arrow_cells(array.__arrow_array__())
    if isinstance(dtype, pd.CategoricalDtype):
        return _categories(array.codes, dtype.categories.tolist(), dtype.ordered)
    if isinstance(dtype, pd.DatetimeTZDtype):
        return replace(array_cells(np.asarray(array.tz_convert(None))), zoned=True)
    if isinstance(dtype, pd.PeriodDtype):
        return array_cells(np.asarray(array.to_timestamp()))
    if isinstance(dtype, pd.SparseDtype):
        return array_cells(np.asarray(array))
    if dtype.kind == "f":
        return Cells("number", array.to_numpy(dtype.numpy_dtype, na_value=np.nan))
    if dtype.kind in "iub":
        cells = array_cells(array.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0)))
        return replace(cells, absent=np.asarray(array.isna()))
    if isinstance(dtype, np.dtype) and pd.api.types.infer_dtype(np.asarray(array)) != "string":
        return listed_cells(array.tolist())
    codes, distinct = pd.factorize(array)
    return _coded(codes, listed_cells(distinct.tolist()))


def polars_cells(series: Any) -> Cells:
    """By way of Arrow, which needs none of polars' threads."""
    import pyarrow as pa

    name = type(series.dtype).__name__
    if name in ("Int128", "UInt128", "Object") or name == "String" and len(series) < 200:
        return listed_cells(series.to_list())
    return arrow_cells(pa.chunked_array(series))


def arrow_cells(column: Any) -> Cells:
    """`column` is a ChunkedArray."""
    from pyarrow import ArrowInvalid, time64, types

    kind = column.type
    if types.is_dictionary(kind) or types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        coded = column.dictionary_encode()
        coded = coded.chunk(0) if coded.num_chunks == 1 else coded.combine_chunks()
        indices = coded.indices.cast("int32") if types.is_dictionary(kind) else coded.indices
        codes, levels = (indices.fill_null(-1) if coded.null_count else indices).to_numpy(), coded.dictionary
        if not types.is_dictionary(kind):
            return Cells("text", codes, levels.to_pylist())
        from_pandas = getattr(levels.type, "extension_name", "").startswith("pandas.")  # such as the intervals of `cut`
        return _categories(codes, levels.to_pandas().tolist() if from_pandas else levels.to_pylist(), kind.ordered)
    if types.is_decimal(kind):
        with suppress(ArrowInvalid):  # whole numbers too long for int64 are left to `listed_cells`
            return arrow_cells(column.cast("string").cast("float64" if kind.scale else "int64"))
    if types.is_time(kind):
        return Cells("time", column.cast(time64("us"), safe=False).cast("int64").to_numpy().astype(np.float64))
    if (types.is_integer(kind) or types.is_boolean(kind)) and column.null_count:
        filled = column.fill_null(0 if types.is_integer(kind) else False)
        return replace(array_cells(filled.to_numpy()), absent=column.is_null().to_numpy())
    if types.is_primitive(kind) and not types.is_null(kind) and not types.is_interval(kind):
        return replace(array_cells(column.to_numpy()), zoned=bool(getattr(kind, "tz", None)))
    return listed_cells(column.to_pylist())
