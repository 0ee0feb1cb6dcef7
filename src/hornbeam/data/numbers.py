"""Numbers as people write them: decimal commas, thousands marks, currencies, units and per cents."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from math import isnan, nan
from typing import TYPE_CHECKING

from hornbeam.data.notations import Misfit, Readings

if TYPE_CHECKING:
    from hornbeam.data.schema import Column

EXACT = 2**53  # float64 holds every whole number up to this one
LONG_CODE = 10**18
FEW_VERSIONS = 30
TOO_LONG = (
    "Column {column} has whole numbers too long to compare exactly: {cell}. "
    "List it in `categorical` or `ignore`, or subtract its least value."
)

_PLAIN = r"[-+]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[iI]nf(?:inity)?|INF)"
is_plain = re.compile(_PLAIN).fullmatch
_NOT_PLAIN = re.compile(r"[^-+.0-9eE\n]").search
_SIGN = r"(?:US|[ACRS]|AU|CA|NZ|HK)?\$|[%¢-¥₠-₿]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|BRL|kr\.?|zł|Kč"
_MEASURE = r"[kcmµn]?m|[km]?g|m?l|m?s|min|h|lbs?|oz|ft|mi|km/h|mph|kWh?|[KMG]B|°[CF]?|m[2²]"
is_measure = re.compile(_MEASURE).fullmatch
_SAME_UNITS = {"EUR": "€", "GBP": "£", "INR": "₹", "PLN": "zł", "kr.": "kr", "lbs": "lb", "m2": "m²", "US$": "USD"}
_WRITTEN = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+]?) ?(?:(?P<prefix>{_SIGN}) ?(?P<inner>[-+(]?))?"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9.])?)(?P<power>[eE][-+]?[0-9]+)?"
    rf"(?: ?(?P<suffix>{_SIGN}|{_MEASURE}))?(?P<close>[-)])?"
).fullmatch
_ASCII = str.maketrans({"\xa0": " ", "\u202f": " ", "\u2009": " ", "−": "-", "–": "-", "’": "'"})
_DIGITS = r"(?:[0-9]*|[1-9][0-9]{0,2}([,' ])(?:[0-9]{3}\1|[0-9]{2},)*[0-9]{3})(?:\.[0-9]*)?"
_WITH_POINT = re.compile(_DIGITS).fullmatch
_SWAPPED, _UNGROUPED = str.maketrans(".,", ",."), str.maketrans("", "", ",' ")
_EITHER = re.compile(r"[-+]?[1-9][0-9]{0,2}\.[0-9]{3}").fullmatch
_WHOLE = re.compile(r"[-+]?[0-9]+").fullmatch

_ADDRESS = re.compile(r"\.".join([r"(?:25[0-5]|2[0-4][0-9]|[01]?[0-9]?[0-9])"] * 4)).fullmatch
_LEADING_ZERO = re.compile(r"\n0[0-9]").search
_DOTTED = re.compile(r"[0-9]+(?:\.[0-9]+)?").fullmatch
_DIALLED = re.compile(r"\n\+[0-9](?: ?[0-9]){7}").search
_PHONE = re.compile(r"\+?[0-9 ]+").fullmatch
_VERSION = re.compile(r"[0-9]+(?:\.[1-3]?[0-9])?").fullmatch


class Numbers(Readings):
    what, pair = "numbers", ("point", "comma")
    units: Sequence[str] = ()

    def notations(self) -> set[str]:
        if self.second:
            return super().notations()
        return {"point"} if any("." in text and not _EITHER(text) for text in self.texts) else set()

    def doubtful(self) -> list[str]:
        return super().doubtful() if self.second else list(filter(_EITHER, self.texts))

    def under(self, notation: str) -> Sequence[float]:
        if notation == "comma" and not self.second:
            return [_written(text)[1] for text in self.texts]
        return super().under(notation)

    def check_doubt(self, mark: str = ",") -> None:
        """With nothing to go by, 1.234 is read as a program would read it."""
        if doubtful := [text for text in self.doubtful() if mark in text]:
            raise Misfit(
                "In column {column}, {cell}, whose mark may be for decimals or for thousands. "
                "Set `decimal` to point or comma.",
                doubtful,
            )

    def amounts(self, notation: str, column: Column, shares: bool = False) -> Sequence[float]:
        """The values on a column's scale. With `shares`, a bare number is a workbook's per cent."""
        values = self.values(notation)
        if len(units := sorted({*self.units, *"%" * shares})) > 1:
            remedy = "Convert them to one, or list it in `categorical`."
            raise Misfit(f"Column {{column}} mixes the units {', '.join(map(repr, units))}. {remedy}", self.texts)
        if units and column.unit not in ("", units[0]):
            raise Misfit(
                f"Column {{column}} was in {column.unit!r} in training, but here it is in {units[0]!r}: {{cell}}. "
                f"Convert it to {column.unit!r}.",
                [text for text in self.texts if shares or _written(text)[2]],
            )
        if not column.format_1 and max(map(len, self.texts), default=0) > 15 and max(map(abs, values)) >= EXACT:
            if rounded := list(filter(_is_rounded, self.texts)):
                raise Misfit(TOO_LONG, rounded)
        return self._per_cents(values, column, shares) if units == ["%"] else values

    def _per_cents(self, values: Sequence[float], column: Column, shares: bool) -> list[float]:
        cells = [(text, value, "%" in text) for text, value in zip(self.texts, values, strict=False)]
        most = max((abs(value) * (100 if shares and not signed else 1) for _, value, signed in cells), default=0)
        to_shares = column.shares or shares and not column.unit and column.reach < 100
        if most and not (column.unit or column.format_1 or to_shares):
            # Training had bare numbers. Those past 10 were out of 100; smaller ones were shares if 100ths cannot fit.
            to_shares = column.reach < 100
            if not column.reach or (most > 2 * column.reach) != to_shares:
                raise Misfit(
                    "Column {column} had no per-cent sign in training, but {cell}. Write it as in training, "
                    "as a share of 1 or of 100.",
                    [text for text, _, signed in cells if signed or shares],
                )
        if not shares and (bare := {text: abs(value) for text, value, signed in cells if value and not signed}):
            # Beside 50%, a bare 25 has only lost its sign, but a bare 0.25 may well be 25%.
            if max(bare.values()) > 1 if to_shares else min(bare.values()) < 1 >= max(bare.values()) and most > 1:
                message = "Column {column} holds per cents, but {cell}, which may be a share of 1 or of 100."
                raise Misfit(f"{message} Write them all one way.", list(bare))
        if to_shares:
            return [_shifted(value / 100) if signed else value for _, value, signed in cells]
        return [_shifted(value * 100) if shares and not signed else value for _, value, signed in cells]


def _shifted(value: float) -> float:
    """Without the error of a multiplication: 0.07 is 7%, and not 7.000000000000001%."""
    return float(f"{value:.15g}")


def _is_rounded(text: str) -> bool:
    """Whether float64 would change a whole number. Past int64, a float that was written out in full is that float."""
    digits = text.translate(_UNGROUPED)
    if not _WHOLE(digits):
        return False
    whole = Decimal(digits)
    return float(whole) != whole and (abs(whole) < 2**63 or Decimal(repr(float(whole))) != whole)


def _written(text: str) -> tuple[float, float, str]:
    """A text's value with a decimal point and with a decimal comma, and its unit."""
    match = _WRITTEN(text if text.isascii() else text.translate(_ASCII))
    if not match:
        value = float(text) if is_plain(text) else nan
        return value, value, ""
    opened, sign, prefix, inner, digits, power, suffix, close = match.groups("")
    signs, unit = opened + sign + inner + close, prefix or suffix
    if signs not in ("", "+", "-", "()") or prefix and suffix:
        return nan, nan, ""
    minus = "" if signs in ("", "+") else "-"
    swapped = digits.translate(_SWAPPED)
    point = float(minus + digits.translate(_UNGROUPED) + power) if _WITH_POINT(digits) else nan
    comma = float(minus + swapped.translate(_UNGROUPED) + power) if _WITH_POINT(swapped) else nan
    return point, comma, _SAME_UNITS.get(unit, unit)


def is_number(text: str) -> bool:
    return bool(is_plain(text)) or not all(map(isnan, _written(text)[:2]))


def numbers_in(texts: Sequence[str]) -> Numbers:
    if not _NOT_PLAIN("\n".join(texts)):
        with suppress(ValueError):
            return Numbers(texts, list(map(float, texts)))
    point, comma, units = zip(*map(_written, texts), strict=True)
    numbers = Numbers(texts, point, comma)
    numbers.units = sorted(set(units) - {""})
    return numbers


def number_key(text: str) -> Decimal | float | None:
    """What equal numbers share, however they are written: 007 and 7.0, or 10% and 0.1. None for other text."""
    if _WHOLE(text):
        return Decimal(text)
    point, comma, unit = _written(text)
    value = comma if isnan(point) else point
    if isnan(value) or unit not in ("", "%") or "," in text and abs(point - comma) > 0:
        return None
    return _shifted(value / 100) if unit else value


def are_codes(texts: Sequence[str]) -> bool:
    """Whether a column's distinct texts look like numbers, but name things."""
    lines = "\n" + "\n".join(texts)
    if _LEADING_ZERO(lines) and all(map(_DOTTED, texts)):  # such as 007, or the diagnosis 038.9
        return True
    if _DIALLED(lines) and all(map(_PHONE, texts)):
        return True
    if len(texts) <= FEW_VERSIONS and all(map(_VERSION, texts)) and has_twins(texts):  # and no 1.50 or 1.05
        return True
    if max(map(len, texts), default=0) > 18 and all(map(_WHOLE, texts)):
        return any(abs(whole) >= LONG_CODE and float(whole) != whole for whole in map(Decimal, texts))
    return all(map(_ADDRESS, texts))


def has_twins(texts: Sequence[str]) -> bool:
    """Whether a fraction is written in two ways, as 1.1 and 1.10 are."""
    known = set(texts)
    return any("." in text.rstrip("0")[:-1] and text[:-1] in known for text in known if text.endswith("0"))
