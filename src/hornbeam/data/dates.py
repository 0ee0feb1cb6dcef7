"""Dates and times as people write them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from math import isnan, nan
from typing import TYPE_CHECKING, Literal

from hornbeam.data.notations import Misfit, Readings

if TYPE_CHECKING:
    from hornbeam.data.schema import Column

DAY = 86_400_000_000  # in microseconds
EPOCH = datetime(1970, 1, 1)

_MONTH_NAMES = "january february march april may june july august september october november december".split()
_MONTHS = {name[:length]: number for number, name in enumerate(_MONTH_NAMES, 1) for length in (3, 4, 9)}
_CLOCK = r"(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?(?:\s?([ap])\.?m\.?)?"
_ZONE = r"(?:\s?(?:z|utc|gmt)?(?:([-+])(\d\d):?(\d\d)?)?)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_PART = r"(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"{_WEEKDAY}{_PART}([-/. 年]|\. ){_PART}(?:\2|[,.]? |月)(\d{{1,4}})日?(?:(?:t|:|,? ){_CLOCK}{_ZONE})?", re.ASCII
).fullmatch
_TIME = re.compile(_CLOCK, re.ASCII).fullmatch
_RESPELT = (  # SAS's and Stata's 05JAN2020, and months
    (re.compile(r"(\d\d?)([a-z]{3})(\d\d.*)", re.ASCII).fullmatch, r"\1-\2-\3"),
    (re.compile(r"((?:19|20)\d\d)-(\d\d)", re.ASCII).fullmatch, r"\1-\2-01"),
    (re.compile(r"([a-z]{3,9})[- ]?((?:19|20)\d\d)", re.ASCII).fullmatch, r"01-\1-\2"),
)
_PAIRS = re.compile(r"\d\d[-/.]\d\d[-/.]\d\d(?!\d)").match
_DOTS = re.compile(r"\d\d?\. ?\d\d?\.").match
has_zone = re.compile(r"(?im):\d\d.*(?:z|utc|gmt|[-+]\d\d:?(?:\d\d)?)$").search


class Dates(Readings):
    """In microseconds. Dots put the day first, unless a column shows otherwise."""

    what, pair = "dates or times", ("day-first", "month-first")
    kind: Literal["datetime", "time"] = "datetime"

    def notation(self, given: str | None, column: Column) -> str:
        if not given and column.notation == "year-first" and any(map(_PAIRS, self.texts)):
            return column.notation
        notation = super().notation(given, column)
        if notation and not (given or column.notation) and all(map(_PAIRS, self.texts)):
            early, late = self.under("year-first"), self.under(notation)
            if not any(map(isnan, early)) and 2 * (max(early) - min(early)) < max(late) - min(late):
                raise Misfit(
                    "In column {column}, {cell}, which may start with the year. "
                    "Set `dates` to year-first, day-first or month-first.",
                    self.texts,
                )
        if notation == "month-first" and not column.format_1:
            if any(map(_DOTS, self.texts if given else (text for text, day, _ in self.unequal if isnan(day)))):
                return "dotted-month-first"
        return notation

    def under(self, notation: str) -> Sequence[float]:
        if notation in ("year-first", "dotted-month-first") and self.second and self.kind != "time":
            return [_moment(text, notation)[1] for text in self.texts]
        return super().under(notation)

    def check_doubt(self) -> None:
        if doubtful := self.doubtful():
            raise Misfit(
                "In column {column}, {cell}, and no date shows which part is the day. "
                "Set `dates` to day-first or month-first.",
                doubtful,
            )


def microseconds(moment: date | time) -> int:
    """Since 1970 in UTC, or for a time since midnight."""
    if isinstance(moment, time):
        moment = datetime.combine(EPOCH, moment, None)
    if not isinstance(moment, datetime):
        return (moment - EPOCH.date()).days * DAY
    return (moment.replace(tzinfo=None) - EPOCH - (moment.utcoffset() or timedelta())) // timedelta(microseconds=1)


def _clock(hour: str, minute: str, second: str = "", fraction: str = "", half: str = "") -> float:
    hours, minutes, seconds = int(hour or 0), int(minute or 0), int(second or 0)
    if hours > (12 if half else 23) or minutes > 59 or seconds > 59:
        return nan
    if half:
        hours = hours % 12 + 12 * (half == "p")
    return (hours * 3600 + minutes * 60 + seconds) * 1e6 + int(fraction.ljust(6, "0")[:6])


def _midnight(year: str, month: str, day: str) -> float:
    if len(year) not in (2, 4) or not year.isdigit() or not day.isdigit() or len(day) > 2:
        return nan
    century = 0 if len(year) == 4 else 1900 if year >= "69" else 2000
    try:
        return float(microseconds(date(century + int(year), _MONTHS.get(month) or int(month), int(day))))
    except ValueError:
        return nan


def _moment(text: str, notation: str = "") -> tuple[float, float]:
    """A text's value with the day first, and with the month first or else in one of the rarer notations."""
    text = text.lower().replace("\u202f", " ")
    match = _DATE(text) or _DATE(next((found.expand(form) for find, form in _RESPELT if (found := find(text))), ""))
    if not match:
        return nan, nan
    first, mark, second, third, hour, minute, seconds, fraction, half, sign, zone_hours, zone_minutes = match.groups("")
    parts = len(first), len(second), len(third)
    if (first + second).isdigit() and (mark == " " or mark == "." and min(parts) < 2 and max(parts) < 4):
        return nan, nan  # 1.2.10 is more likely a version than a date, which would be 01.02.10 or 1.2.2010
    if len(first) == 4 and first.isdigit() or notation == "year-first" and first.isdigit() and len(third) < 3:
        day_first = month_first = _midnight(first, second, third)
    else:
        day_first, month_first = _midnight(third, second, first), _midnight(third, first, second)
        if first.isalpha():
            day_first = month_first
        elif second.isalpha() or mark[0] == "." and not isnan(day_first) and notation != "dotted-month-first":
            month_first = day_first
        elif notation == "year-first" and day_first != month_first:
            month_first = nan
    offset = _clock(zone_hours, zone_minutes) * (-1 if sign == "-" else 1) if sign else 0
    of_day = _clock(hour, minute, seconds, fraction, half) - offset if hour else 0
    return day_first + of_day, month_first + of_day


def _time(text: str) -> float:
    match = _TIME(text.lower().replace("\u202f", " "))
    return _clock(*match.groups("")) if match else nan


def is_date(text: str) -> bool:
    return len(text) < 60 and not all(map(isnan, (*_moment(text), _time(text))))


def dates_in(texts: Sequence[str]) -> Dates:
    sample = texts[:101]
    if 2 * sum(not isnan(_time(text)) for text in sample) <= len(sample):
        return Dates(texts, *zip(*map(_moment, texts), strict=True)) if texts else Dates(texts, ())
    times = Dates(texts, values := list(map(_time, texts)), values)
    times.kind = "time"
    return times


def moment_key(text: str) -> tuple[bool, float] | None:
    """What equal moments share, however they are written. None for other text, and where the order is in doubt."""
    values = {value for value in (*_moment(text), _time(text)) if not isnan(value)} if len(text) < 60 else set()
    return (isnan(_time(text)), values.pop()) if len(values) == 1 else None
