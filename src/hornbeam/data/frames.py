"""Arrow, polars and pandas columns as `Cells`. Numbers stay where they are, and text is coded by value."""

from contextlib import suppress
from typing import Any

import numpy as np
from msgspec.structs import replace

from hornbeam.data.cells import Cells
from hornbeam.data.numbers import EXACT
from hornbeam.data.values import array_cells, listed_cells, text_of
from hornbeam.forks import polars_is_stuck
from hornbeam.kernels.records import Array
from hornbeam.threads import spans

_HASHED_ROWS = 1 << 16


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
    if isinstance(dtype, pd.CategoricalDtype):
        return _categories(array.codes, dtype.categories.tolist(), dtype.ordered)
    if isinstance(dtype, pd.PeriodDtype | pd.SparseDtype):
        return array_cells(np.asarray(array.to_timestamp() if isinstance(dtype, pd.PeriodDtype) else array))
    if isinstance(array, pd.arrays.ArrowExtensionArray):
        return arrow_cells(array.__arrow_array__())
    if isinstance(dtype, pd.DatetimeTZDtype):
        return replace(array_cells(np.asarray(array.tz_convert(None))), zoned=True)
    if dtype.kind in "fiub":
        values = array.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type("nan" if dtype.kind == "f" else 0))
        return Cells(
            "boolean" if dtype.kind == "b" else "number", values, absent=None if dtype.kind == "f" else array.isna()
        )
    if isinstance(dtype, np.dtype) and pd.api.types.infer_dtype(np.asarray(array)) != "string":
        return listed_cells(array.tolist())
    codes, distinct = pd.factorize(array)
    return _coded(codes, listed_cells(distinct.tolist()))


def polars_cells(series: Any) -> Cells:
    """By way of Arrow, which needs none of polars' threads. A CSV file's text is spared Arrow's import."""
    name = type(series.dtype).__name__
    if name == "String" and len(series) > 2000 and not polars_is_stuck():
        return _hashed_text(series) if len(series) > _HASHED_ROWS else _polars_text(series)
    if name in ("Float32", "Float64", "Int32", "Int64") and not series.null_count() and series.n_chunks() == 1:
        return Cells("number", series.to_numpy())  # a view, which is quicker to make
    if name in ("Int128", "UInt128", "Object", "String"):
        return listed_cells(series.to_list())
    import pyarrow as pa

    return arrow_cells(pa.chunked_array(series))


def _polars_text(series: Any) -> Cells:
    import polars as pl

    coded = series.cast(pl.Categorical(pl.Categories.random()))  # codes of its own, which count up from 0
    codes = coded.to_physical().reinterpret(signed=True).fill_null(-1)
    return Cells("text", codes.to_numpy(), coded.dtype.categories.to_series().to_list())


def _hashed_text(series: Any) -> Cells:
    """In half the time: the texts of a sample are found by their 64-bit hashes, and only the rest are compared."""
    sample = series.gather_every(len(series) // 5000 + 1).drop_nulls().unique(maintain_order=True)
    slots, kept = np.unique(sample.hash().to_numpy() >> 48, return_index=True)
    known, table = np.append(sample.gather(kept).hash().to_numpy(), np.uint64(0)), np.full(1 << 16, -1)
    table[slots], codes, missed = np.arange(len(slots)), np.empty(len(series), np.int32), []
    for span in spans(len(series), _HASHED_ROWS):
        hashes = series[span].hash().to_numpy()
        codes[span] = found = table.take((hashes >> 48).view(np.int64))
        missed.append(span.start + np.flatnonzero(known.take(found) != hashes))
    rest = _polars_text(series.gather(rows := np.concatenate(missed)))
    codes[rows] = np.where(rest.values < 0, -1, rest.values + len(slots))
    return Cells("text", codes, [*sample.gather(kept).to_list(), *rest.texts])


def arrow_cells(column: Any) -> Cells:
    """`column` is an Array or a ChunkedArray."""
    from pyarrow import ArrowInvalid, types

    kind = column.type
    if types.is_dictionary(kind) or types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        coded = column.dictionary_encode()
        coded = chunks[0] if len(chunks := getattr(coded, "chunks", [coded])) == 1 else coded.combine_chunks()
        indices = coded.indices.cast("int32") if types.is_dictionary(kind) else coded.indices
        codes, levels = _array_of(indices, "i4", -1), coded.dictionary
        if not types.is_dictionary(kind):
            return Cells("text", codes, levels.to_pylist())
        from_pandas = getattr(levels.type, "extension_name", "").startswith("pandas.")  # such as the intervals of `cut`
        return _categories(codes, levels.to_pandas().tolist() if from_pandas else levels.to_pylist(), kind.ordered)
    if types.is_decimal(kind):
        with suppress(ArrowInvalid):  # long ones are left to `listed_cells`, which keeps them exact
            cells = arrow_cells(column.cast("string").cast("float64" if kind.scale else "int64"))
            if not kind.scale or not (np.abs(cells.values) >= EXACT).any():
                return cells
    if types.is_floating(kind):
        return Cells("number", _array_of(column, f"f{kind.byte_width}", np.nan))
    if types.is_integer(kind) or types.is_boolean(kind):
        values = _array_of(column, "?" if types.is_boolean(kind) else f"{str(kind)[0]}{kind.byte_width}", 0)
        absent = _array_of(column.is_null(), "?", 0) if column.null_count else None
        return Cells("boolean" if types.is_boolean(kind) else "number", values, absent=absent)
    if types.is_time(kind):
        return Cells("time", array_cells(_array_of(column.cast("time64[ns]"), "M8[ns]", "NaT")).values)
    if types.is_date(kind):
        return arrow_cells(column.cast("timestamp[ms]"))
    if types.is_timestamp(kind) or types.is_duration(kind):
        moments = _array_of(column, f"{'m' if types.is_duration(kind) else 'M'}8[{kind.unit}]", "NaT")
        return replace(array_cells(moments), zoned=bool(getattr(kind, "tz", None)))
    return listed_cells(column.to_pylist())


def _array_of(column: Any, dtype: str, blank: Any) -> Array:
    """Arrow's own conversion imports pandas, which takes longer than most fits."""
    parts = []
    for chunk in filter(len, getattr(column, "chunks", [column])):
        (valid, data), rows = chunk.buffers(), slice(chunk.offset, chunk.offset + len(chunk))
        values = (_bits(data) if dtype == "?" else np.frombuffer(data, dtype, rows.stop))[rows]
        parts.append(np.where(_bits(valid)[rows], values, np.array(blank, dtype)) if chunk.null_count else values)
    return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, dtype), *parts])


def _bits(buffer: Any) -> Array:
    return np.unpackbits(np.frombuffer(buffer, np.uint8), bitorder="little").view(bool)
