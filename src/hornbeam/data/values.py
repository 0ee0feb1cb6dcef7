"""NumPy arrays and Python values as `Cells`."""

import datetime as dt
from collections.abc import Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from hornbeam.data.cells import Cells
from hornbeam.errors import DataError
from hornbeam.kernels.records import Array

DAY = 86_400_000_000  # in microseconds
EXACT = 2**53  # float64 holds every whole number up to this one

_EPOCH = dt.datetime(1970, 1, 1)
_MICROSECOND = dt.timedelta(microseconds=1)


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
        return Cells("datetime", values) if kind == "M" else Cells("number", values / 1e6)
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


def _is_blank(value: Any) -> bool:
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return True
    return isinstance(value, float | np.generic | Decimal) and value != value


def listed_cells(values: Sequence[Any]) -> Cells:
    types = set(map(type, values))
    if types <= {str, type(None)}:
        return text_cells(values)
    if types == {float}:
        return Cells("number", np.array(values))
    values = [None if _is_blank(value) else value for value in values]
    types = set(map(type, values)) - {type(None)}

    def all_are(*kinds: type) -> bool:
        return all(issubclass(kind, kinds) for kind in types)

    if all_are(dt.timedelta, np.timedelta64) and types:
        return array_cells(np.array(values, "m8[us]"))
    if all_are(Integral, np.bool_) and types:
        return _whole_cells(values, all_are(bool, np.bool_))
    if all_are(Real, Decimal, np.bool_):
        if any(isinstance(value, int | np.integer) and abs(int(value)) > EXACT for value in values):
            return text_cells([None if value is None else text_of(value) for value in values])
        return Cells("number", np.array(values, np.float64))
    if all_are(dt.date, np.datetime64) or all_are(dt.time):
        moments = np.array([None if value is None else microseconds(value) for value in values], np.float64)
        return Cells("time" if all_are(dt.time) else "datetime", moments)
    cells = text_cells([None if value is None else text_of(value) for value in values])
    cells.mixed = not all_are(str, bytes)
    return cells


def _whole_cells(values: Sequence[Any], boolean: bool) -> Cells:
    absent = np.array([value is None for value in values])
    try:
        filled = np.array([value or 0 for value in values], bool if boolean else np.int64)
    except OverflowError:
        return text_cells([None if value is None else str(value) for value in values])
    return Cells("boolean" if boolean else "number", filled, absent=absent if absent.any() else None)


def microseconds(moment: dt.date | dt.time | np.datetime64) -> int:
    """Since 1970 in UTC, or for a time since midnight."""
    if isinstance(moment, np.datetime64):
        return int(moment.astype("M8[us]").view(np.int64))
    if isinstance(moment, dt.time):
        moment = dt.datetime.combine(_EPOCH, moment, None)
    if not isinstance(moment, dt.datetime):
        return (moment - _EPOCH.date()).days * DAY
    return (moment - (_EPOCH.replace(tzinfo=dt.UTC) if moment.tzinfo else _EPOCH)) // _MICROSECOND


def text_of(value: Any) -> str:
    """A value as a level. Equal numbers give the same text, whatever their type."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, Integral):
        return str(int(value))
    if isinstance(value, Real | Decimal):
        number = float(str(value)) if isinstance(value, np.float32) else float(value)
        return str(int(number)) if number.is_integer() and abs(number) < 1e19 else repr(number)
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            raise DataError(f"The cell {value[:20]!r} is not UTF-8 text.") from None
    if isinstance(value, list | tuple | dict | set | np.ndarray | complex):
        raise CellTypeError(f"A cell holds a {type(value).__name__}, but each argument must be a string or a number.")
    return str(value)
