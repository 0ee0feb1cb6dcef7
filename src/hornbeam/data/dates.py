"""Dates and times as people write them."""

import datetime as dt
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from hornbeam.data.values import microseconds
from hornbeam.kernels.records import Array

_MONTH_NAMES = "january february march april may june july august september october november december".split()
_MONTHS = {name[:length]: number for number, name in enumerate(_MONTH_NAMES, 1) for length in (3, 4, 9)}
_CLOCK = r"(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?(?:\s?([ap])\.?m\.?)?"
_ZONE = r"(?:\s?(?:z|utc|gmt)?(?:([-+])(\d\d):?(\d\d)?)?)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_PART = r"(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"{_WEEKDAY}{_PART}([-/. 年]|\. ){_PART}(?:\2|[,.]? |月)(\d{{1,4}})日?(?:(?:t|,? ){_CLOCK}{_ZONE})?", re.ASCII
).fullmatch
_TIME = re.compile(_CLOCK, re.ASCII).fullmatch
_YEAR_MONTH = re.compile(r"((?:19|20)\d\d)-(0[1-9]|1[0-2])", re.ASCII).fullmatch
_ISO_LINES = re.compile(r"(?:\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?)?\n)*+", re.ASCII).fullmatch
_NEITHER = (np.nan, np.nan)


class Dates(NamedTuple):
    """What a column's texts are in microseconds, under either order of day and month; NaN where they are no date."""

    texts: Sequence[str]
    kind: Literal["datetime", "time"]
    day_first: Array
    month_first: Array

    def words(self) -> list[str]:
        """The texts that are no date."""
        return [self.texts[at] for at in np.flatnonzero(np.isnan(self.day_first) & np.isnan(self.month_first)).tolist()]

    def notations(self) -> set[str]:
        """The orders that some cell proves."""
        day, month = ~np.isnan(self.day_first), ~np.isnan(self.month_first)
        return {name for name, only in (("day-first", day & ~month), ("month-first", month & ~day)) if only.any()}

    def doubtful(self) -> list[str]:
        """The texts, such as 01/02/2024, whose value depends on the order."""
        return [self.texts[at] for at in np.flatnonzero(np.abs(self.day_first - self.month_first) > 0).tolist()]

    def under(self, notation: str) -> Array:
        return self.month_first if notation == "month-first" else self.day_first


def _clock(hour: str, minute: str, second: str, fraction: str, half: str) -> float:
    hours, minutes, seconds = int(hour or 0), int(minute or 0), int(second or 0)
    if hours > (12 if half else 23) or minutes > 59 or seconds > 59:
        return np.nan
    if half:
        hours = hours % 12 + 12 * (half == "p")
    return (hours * 3600 + minutes * 60 + seconds) * 1e6 + int(fraction.ljust(6, "0")[:6])


def _midnight(year: str, month: str, day: str) -> float:
    if len(year) not in (2, 4) or not year.isdigit() or not day.isdigit() or len(day) > 2:
        return np.nan
    century = 0 if len(year) == 4 else 1900 if year >= "69" else 2000
    try:
        return microseconds(dt.date(century + int(year), _MONTHS.get(month) or int(month), int(day)))
    except ValueError:
        return np.nan


def _moment(text: str) -> tuple[float, float]:
    """A text's value with the day first, and with the month first."""
    match = _DATE(text.lower().replace("\u202f", " "))
    if not match:
        month = _YEAR_MONTH(text)
        return (_midnight(month[1], month[2], "1"),) * 2 if month else _NEITHER
    first, mark, second, third, hour, minute, seconds, fraction, half, sign, zone_hours, zone_minutes = match.groups("")
    if first.isdigit() and second.isdigit() and (mark == " " or mark == "." and _is_version(first, second, third)):
        return _NEITHER
    if len(first) == 4 and first.isdigit():
        day_first = month_first = _midnight(first, second, third)
    else:
        day_first, month_first = _midnight(third, second, first), _midnight(third, first, second)
        if first.isalpha() or second.isalpha() or mark[0] == "." and day_first == day_first:
            day_first = month_first = month_first if first.isalpha() else day_first
    offset = _clock(zone_hours, zone_minutes, "", "", "") * (-1 if sign == "-" else 1) if sign else 0
    time = _clock(hour, minute, seconds, fraction, half) - offset if hour else 0
    return day_first + time, month_first + time


def _is_version(*parts: str) -> bool:
    """1.2.10 is more likely a version than a date, which would be 01.02.10 or 1.2.2010."""
    return min(map(len, parts)) < 2 and max(map(len, parts)) < 4


def _time(text: str) -> float:
    match = _TIME(text.lower().replace("\u202f", " "))
    return _clock(*match.groups("")) if match else np.nan


def is_date(text: str) -> bool:
    return len(text) < 60 and any(value == value for value in (*_moment(text), _time(text)))


def dates_in(texts: Sequence[str]) -> Dates:
    """`texts` are tidy, and none is blank."""
    if _ISO_LINES("\n".join([*texts, ""])):
        try:
            values = np.array(texts, "M8[us]").view(np.int64).astype(np.float64)
            return Dates(texts, "datetime", values, values)
        except ValueError:
            pass
    sample = texts[:101]
    if 2 * sum(not np.isnan(_time(text)) for text in sample) > len(sample):
        values = np.array(list(map(_time, texts)))
        return Dates(texts, "time", values, values)
    return Dates(texts, "datetime", *np.array(list(map(_moment, texts)), np.float64).T)
