"""pandas and polars columns as `Cells`. Numbers stay where they are, and text is coded by value."""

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


def pandas_cells(column: Any) -> Cells:
    """`column` is a Series, an Index, or the array that one holds."""
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return array_cells(np.asarray(column))
    import pandas as pd

    array = getattr(column, "array", column)
    if isinstance(dtype, pd.StringDtype) and dtype.storage == "pyarrow":
        return _arrow_text(array.__arrow_array__())
    if isinstance(dtype, pd.CategoricalDtype):
        levels = dtype.categories.tolist()
        order = [text_of(level) for level in levels] if dtype.ordered else ()
        return replace(_coded(array.codes, listed_cells(levels)), declared=True, order=order)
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


def _arrow_text(chunks: Any) -> Cells:
    coded = chunks.dictionary_encode()
    coded = coded.chunk(0) if coded.num_chunks == 1 else coded.combine_chunks()
    codes = coded.indices.fill_null(-1) if coded.null_count else coded.indices
    return Cells("text", codes.to_numpy(), coded.dictionary.to_pylist())


def polars_cells(series: Any) -> Cells:
    import polars as pl

    dtype = series.dtype
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        order = dtype.categories.to_list() if dtype == pl.Enum else ()
        return replace(_polars_text(series.cast(pl.String)), declared=dtype != pl.String, order=order)
    if dtype == pl.Time:
        return Cells("time", (series.to_physical() // 1000).cast(pl.Float64).to_numpy())
    if dtype.is_float() and 1 < series.n_chunks() < len(series) // 2000:  # NumPy's large pages are quicker to fill
        return array_cells(np.concatenate([chunk.to_numpy() for chunk in series.get_chunks()]))
    if dtype.is_float() or dtype.is_temporal():
        return replace(array_cells(series.to_numpy()), zoned=bool(getattr(dtype, "time_zone", None)))
    if dtype.is_decimal() and dtype.scale:
        return Cells("number", series.cast(pl.String).cast(pl.Float64).to_numpy())
    if dtype == pl.Boolean or dtype.is_integer() and "128" not in str(dtype):
        if not series.null_count():
            return array_cells(series.to_numpy())
        return replace(array_cells(series.fill_null(strategy="zero").to_numpy()), absent=series.is_null().to_numpy())
    return listed_cells(series.to_list())


def _polars_text(series: Any) -> Cells:
    import polars as pl

    if len(series) < 2000:
        return listed_cells(series.to_list())
    coded = series.cast(pl.Categorical(pl.Categories.random()))  # codes of its own, which count up from 0
    codes = coded.to_physical().reinterpret(signed=True)
    texts = coded.dtype.categories.to_series().to_list()
    return Cells("text", (codes.fill_null(-1) if codes.null_count() else codes).to_numpy(), texts)
