"""One cell, read as a model's column says. The Python export is given this source, and all that it uses.

So this module, `words`, `numbers`, `dates` and `notations` use only the standard library.
"""

from __future__ import annotations

from collections.abc import Collection
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from math import floor, isnan, nan
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

from hornbeam.data.dates import DAY, EPOCH, dates_in, microseconds, moment_key
from hornbeam.data.notations import Misfit
from hornbeam.data.numbers import EXACT, number_key, numbers_in
from hornbeam.data.words import MARKERS, NO_AMOUNT, folded, tidy

if TYPE_CHECKING:
    from hornbeam.data.schema import Column

_HELD = {"number": "numbers", "boolean": "booleans", "date": "dates", "datetime": "dates", "time": "times of day"}


def is_blank(value: Any) -> bool:
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return True
    return (isinstance(value, (float, Decimal)) or hasattr(value, "dtype") and not value.ndim) and value != value


def _native(value: Any) -> Any:
    """NumPy's moments as Python's, and a duration as seconds."""
    if type(value).__name__ in ("datetime64", "timedelta64"):
        value = value.astype(f"{value.dtype.kind}8[us]").item()
    return value // timedelta(microseconds=1) / 1e6 if isinstance(value, timedelta) else value


def spelt(value: Any) -> str:
    """A value as text. Equal numbers give the same text, whatever their type."""
    if isinstance(value, (str, bytes)):
        return str.__str__(value) if isinstance(value, str) else value.decode()
    if type(value := _native(value)).__name__ in ("bool", "bool_"):
        return "true" if value else "false"
    if isinstance(value, Integral) or isinstance(value, Decimal) and abs(value) < 1e40 and value == int(value):
        return str(int(value))
    if isinstance(value, (Real, Decimal)):
        number = float(str(value)) if type(value).__name__ == "float32" else float(value)
        return str(int(number)) if number.is_integer() and abs(number) < 1e19 else repr(number)
    return str(value)


def check_kind(column: Column, kind: str) -> None:
    wanted, given = _HELD[column.kind], _HELD[kind]
    if wanted != given and (wanted, given) != ("numbers", "booleans"):
        raise Misfit(f"Column {{column}} held {wanted} in training, but here it holds {given}.", ())


def measure_of(cell: Any, column: Column) -> float:
    """The float that stands for a number, date or time; NaN for a blank."""
    if type(cell) is float and column.kind == "number":
        return cell
    if is_blank(cell):
        return nan
    try:
        kind, value = _measure(cell, column)
        check_kind(column, kind)
    except Misfit as misfit:
        raise ValueError(misfit.worded(column.name, f"the row has {cell!r}")) from None
    return floor(value / DAY) if column.kind == "date" and not isnan(value) else value


def _measure(cell: Any, column: Column) -> tuple[str, float]:
    if isinstance(cell := _native(cell), (date, time)):
        return "time" if isinstance(cell, time) else "datetime", float(microseconds(cell))
    if isinstance(cell, (Real, Decimal)) or type(cell).__name__ in ("bool", "bool_"):
        if abs(float(cell)) >= EXACT and isinstance(cell, (Integral, Decimal)):
            numbers_in([spelt(cell)]).amounts("point", column)  # refuses one that a float would change
        return "number", float(cell)
    text = tidy(spelt(cell))
    if text in NO_AMOUNT or text in map(tidy, column.blank_spellings):
        return column.kind, nan
    if column.kind == "number":
        numbers = numbers_in([text])
        return "number", numbers.amounts(numbers.notation(None, column) or column.notation, column)[0]
    dates = dates_in([text])
    return dates.kind, dates.values(dates.notation(None, column) or column.notation)[0]


def moment_of(cell: Any, column: Column) -> date | datetime | time | None:
    """As `measure_of`, but a date, a datetime in UTC or a time; None for a blank."""
    if isnan(value := measure_of(cell, column)):
        return None
    moment = EPOCH + timedelta(microseconds=value * DAY if column.kind == "date" else value)
    return moment.date() if column.kind == "date" else moment.time() if column.kind == "time" else moment


class Levels:
    """Finds a text among a column's levels: as training saw it, tidied, apart from case, or as an equal value."""

    def __init__(self, column: Column) -> None:
        self.column = column
        self.known: dict[str, float] = {level: code for code, level in enumerate(column.levels)}
        self.known = {"": nan, **self.known, **dict.fromkeys(column.blank_spellings, nan), **column.spellings}
        self.loose: dict[Any, dict[Any, float]] = {}

    def __call__(self, cell: Any) -> str | None:
        """The level that a cell stands for: None for a blank, and "" for one that training did not see."""
        code = nan if is_blank(cell) else self.code(spelt(cell), MARKERS, isinstance(cell, (str, bytes)))
        return None if isnan(code) else "" if code < 0 else self.column.levels[int(code)]

    def code(self, text: str, markers: Collection[str], was_text: bool) -> float:
        """The level's index: NaN for a blank, and -1 for one that training did not see."""
        if text in self.known or (text := tidy(text)) in self.known:
            return self.known[text]
        if text in markers:
            return nan
        if self.column.kind == "boolean" and text in ("0", "1"):
            return int(text)
        keys: list[Any] = [folded]
        if self.column.stored_as == "number" or not was_text:  # a frame's 7 is the file's 007
            keys.append(number_key)
        if self.column.zoned is not None or not was_text:
            keys.append(moment_key)
        if self.column.format_1 and not was_text:
            keys.append(_rounded_key)
        for key in keys:
            if (value := key(text)) is not None and (code := self._by(key).get(value, -1)) >= 0:
                return code
        return -1

    def _by(self, key: Any) -> dict[Any, float]:
        """The levels by a key. One that several share finds none."""
        if key not in self.loose:
            codes: dict[Any, float] = {}
            for code, value in enumerate(map(key, self.column.levels)):
                codes[value] = -1 if value in codes else code
            exact = key is not _rounded_key or all(number_key(level) in codes for level in self.column.levels)
            self.loose[key] = codes if exact else {}
        return self.loose[key]


def _rounded_key(text: str) -> float | None:
    """Format 1 rounded a Decimal to a float, which shows in that every level is one."""
    return None if (number := number_key(text)) is None else float(number)
