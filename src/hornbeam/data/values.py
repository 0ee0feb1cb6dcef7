"""NumPy arrays and Python values as `Cells`."""

import datetime as dt
from collections.abc import Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from hornbeam.data.cells import Cells, least_of
from hornbeam.data.dates import microseconds
from hornbeam.data.numbers import EXACT, TOO_LONG
from hornbeam.data.single import is_blank, spelt
from hornbeam.data.table import FLOATS
from hornbeam.errors import DataError
from hornbeam.kernels.records import Array


class CellTypeError(DataError, TypeError):
    """A cell holds something that is not a single value."""


def array_cells(array: Array) -> Cells:
    if isinstance(array, np.ma.MaskedArray):
        return listed_cells(array.tolist())
    kind = array.dtype.kind
    if kind in "fiub":
        return Cells("boolean" if kind == "b" else "number", array)
    if kind == "c":
        raise DataError("Complex data not supported.")
    if kind in "Mm":
        ticks = array.astype(f"{kind}8[us]").view(np.int64)
        values = np.where(np.isnat(array), np.nan, ticks)
        return Cells("datetime", values) if kind == "M" else Cells("number", values / 1e6, is_duration=True)
    if kind == "U" and len(array) > 10_000 and (cells := _few_texts(array)):
        return cells
    return listed_cells(array.tolist())


def _few_texts(array: Array) -> Cells | None:
    """Where a sample holds every text, a search among those spares making a Python string of each cell."""
    texts = np.unique(array[:: len(array) // 1000])
    if len(texts) > 64:
        return None
    codes = np.minimum(np.searchsorted(texts, array), len(texts) - 1)
    return Cells("text", codes, texts.tolist()) if (texts[codes] == array).all() else None


def text_cells(texts: Sequence[str | None]) -> Cells:
    codes: dict[Any, int] = dict.fromkeys(texts, -1)
    distinct = [text for text in codes if text is not None]
    codes.update(zip(distinct, range(len(distinct)), strict=True))
    return Cells("text", np.fromiter(map(codes.__getitem__, texts), np.int32, len(texts)), distinct)


def listed_cells(values: Sequence[Any]) -> Cells:
    types = set(map(type, values))
    if types <= {str, type(None)}:
        return text_cells(values)
    if types == {float}:
        return Cells("number", np.array(values))
    values = [None if is_blank(value) else value for value in values]
    types = set(map(type, values)) - {type(None)}

    def all_are(*kinds: type) -> bool:
        return all(issubclass(kind, kinds) for kind in types)

    if all_are(dt.timedelta, np.timedelta64) and types:
        return array_cells(np.array(values, "m8[us]"))
    if all_are(Integral, np.bool_) and types:
        return _whole_cells(values, all_are(bool, np.bool_))
    if all_are(Real, Decimal, np.bool_):
        if not any(isinstance(value, int | np.integer | Decimal) and not -EXACT <= value <= EXACT for value in values):
            return Cells("number", np.array(values, np.float64))
        exact = text_cells([None if value is None else text_of(value) for value in values])
        whole = all(text.lstrip("-").isdigit() for text in exact.texts)
        return _whole_cells([None if value is None else int(value) for value in values], False) if whole else exact
    if all_are(dt.date, np.datetime64) or all_are(dt.time):
        moments = np.array([None if value is None else _microseconds(value) for value in values], np.float64)
        zoned = any(isinstance(value, dt.datetime) and value.tzinfo for value in values)
        return Cells("time" if all_are(dt.time) else "datetime", moments, zoned=zoned)
    cells = text_cells([None if value is None else text_of(value) for value in values])
    cells.mixed = len(types) > 1 and not all_are(str, bytes)
    return cells


def _whole_cells(values: Sequence[Any], boolean: bool) -> Cells:
    absent = np.array([value is None for value in values])
    try:
        filled = np.array([value or 0 for value in values], bool if boolean else np.int64)
    except OverflowError:
        return text_cells([None if value is None else str(value) for value in values])
    return Cells("boolean" if boolean else "number", filled, absent=absent if absent.any() else None)


def _microseconds(moment: dt.date | dt.time | np.datetime64) -> int:
    return int(moment.astype("M8[us]").view(np.int64)) if isinstance(moment, np.datetime64) else microseconds(moment)


def text_of(value: Any) -> str:
    """A value as a level."""
    if isinstance(value, list | tuple | dict | set | np.ndarray | complex):
        raise CellTypeError(f"A cell holds a {type(value).__name__}, but each argument must be a string or a number.")
    try:
        return spelt(value)
    except UnicodeDecodeError:
        raise DataError(f"The cell {value[:20]!r} is not UTF-8 text.") from None


def as_floats(cells: Cells, rounded: bool = False) -> Array:
    """Numbers or booleans in the narrowest float that holds each exactly. Floats are not copied."""
    values = cells.values
    if (floats := exact_floats(values)) is None:
        floats, row = values.astype(np.float64), int(((values > EXACT) | (values < -EXACT)).argmax())
        if not rounded:
            raise too_long(cells.name, f"{cells.place(row)} has {values[row]}")
    if cells.absent is not None:
        floats[cells.absent] = np.nan
    return floats


def exact_floats(values: Array) -> Array | None:
    """None where two different whole numbers could become one."""
    if values.dtype.kind == "f":
        return values if values.dtype in FLOATS else values.astype(np.float32 if values.itemsize < 8 else np.float64)
    reach = max(values.max().item(), -least_of(values)) if values.itemsize > 2 and values.size else 0
    if reach <= EXACT:
        return values.astype(np.float32 if reach <= 2**24 else np.float64)
    floats = values.astype(np.float64)
    with np.errstate(invalid="ignore"):
        return floats if (floats.astype(values.dtype) == values).all() else None


def too_long(name: str, cell: str) -> DataError:
    return DataError(TOO_LONG.format(column=repr(name), cell=cell))
