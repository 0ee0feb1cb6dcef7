"""Numbers as people write them: decimal commas, thousands marks, currency and per-cent signs."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hornbeam.data.cells import Cells, least_of
from hornbeam.data.table import FLOATS
from hornbeam.data.values import EXACT
from hornbeam.errors import DataError
from hornbeam.kernels.records import Array

_PLAIN = r"[-+]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[iI]nf(?:inity)?|INF)"
is_plain = re.compile(_PLAIN).fullmatch
_NOT_PLAIN = re.compile(r"[^-+.0-9eE\n]")
_UNIT = r"(?:US|[ACRS]|AU|CA|NZ|HK)?\$|[%¢-¥₠-₿]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|BRL|kr\.?|zł|Kč"
_MEASURE = r"[kcmµn]?m|[km]?g|m?l|m?s|min|h|lbs?|oz|ft|mi|km/h|mph|kWh?|[KMG]B|°[CF]?|m[2²]"
_WRITTEN = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+]?) ?(?:(?P<prefix>{_UNIT}) ?(?P<inner>[-+(]?))?"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9.])?)(?P<power>[eE][-+]?[0-9]+)?"
    rf"(?: ?(?P<suffix>{_UNIT}|{_MEASURE}))?(?P<close>[-)])?"
)
_SIGNS = str.maketrans({"\xa0": " ", "\u202f": " ", "\u2009": " ", "−": "-", "–": "-", "’": "'"})
_MARKS = {"point": (".", ","), "comma": (",", ".")}  # the decimal mark, and the thousands mark that goes with it
_DIGITS = {
    notation: re.compile(
        rf"(?:[0-9]*|[1-9][0-9]{{0,2}}([{group}' ])(?:[0-9]{{3}}\1|[0-9]{{2}},)*[0-9]{{3}})(?:[{decimal}][0-9]*)?"
    ).fullmatch
    for notation, (decimal, group) in _MARKS.items()
}
_EITHER = re.compile(r"[-+]?[1-9][0-9]{0,2}\.[0-9]{3}").fullmatch
_ADDRESS = re.compile(r"\.".join([r"(?:25[0-5]|2[0-4][0-9]|[01]?[0-9]?[0-9])"] * 4)).fullmatch
_LEADING_ZERO = re.compile(r"^0[0-9]", re.MULTILINE).search
_DOTTED = re.compile(r"[0-9]+(?:\.[0-9]+)?").fullmatch


class Numbers(NamedTuple):
    """What a column's texts are as numbers, under either decimal mark; NaN where they are none."""

    texts: Sequence[str]
    point: Array
    comma: Array | None = None  # None where every text is a number as a program writes it
    units: frozenset[str] = frozenset()

    def words(self) -> list[str]:
        """The texts that are no number."""
        if self.comma is None:
            return []
        return [self.texts[at] for at in np.flatnonzero(np.isnan(self.point) & np.isnan(self.comma)).tolist()]

    def notations(self) -> set[str]:
        """The decimal marks that some cell proves."""
        if self.comma is None:
            return {"point"} if any("." in text and not _EITHER(text) for text in self.texts) else set()
        point, comma = ~np.isnan(self.point), ~np.isnan(self.comma)
        return {name for name, only in (("point", point & ~comma), ("comma", comma & ~point)) if only.any()}

    def doubtful(self) -> list[str]:
        """The texts, such as 1,234 and 1.234, whose value depends on the decimal mark."""
        if self.comma is None:
            return list(filter(_EITHER, self.texts))
        return [self.texts[at] for at in np.flatnonzero((self.point < self.comma) | (self.point > self.comma)).tolist()]

    def under(self, notation: str) -> Array:
        if notation != "comma":
            return self.point
        return np.array([_written(text)[1] for text in self.texts]) if self.comma is None else self.comma


def _written(text: str) -> tuple[float, float, str]:
    """A text's value with a decimal point and with a decimal comma, and its unit."""
    match = _WRITTEN.fullmatch(text if text.isascii() else text.translate(_SIGNS))
    if not match:
        value = float(text) if is_plain(text) else np.nan
        return value, value, ""
    opened, sign, prefix, inner, digits, power, suffix, close = match.groups("")
    signs = opened + sign + inner + close
    if signs not in ("", "+", "-", "()") or prefix and suffix:
        return np.nan, np.nan, ""
    values = []
    for notation, (decimal, group) in _MARKS.items():
        if _DIGITS[notation](digits):
            bare = digits.replace(group, "").replace(" ", "").replace("'", "").replace(decimal, ".")
            values.append(np.nan if "." in bare[: bare.rfind(".")] and "." in bare else float(bare + power))
        else:
            values.append(np.nan)
    direction = 1 if signs in ("", "+") else -1
    return direction * values[0], direction * values[1], prefix or suffix


def is_number(text: str) -> bool:
    if is_plain(text):
        return True
    point, comma, _ = _written(text)
    return point == point or comma == comma


def numbers_in(texts: Sequence[str]) -> Numbers:
    """`texts` are tidy, and none is blank."""
    if not _NOT_PLAIN.search("\n".join(texts)):
        try:
            return Numbers(texts, np.fromiter(map(float, texts), np.float64, len(texts)))
        except ValueError:
            pass
    point, comma, units = zip(*map(_written, texts), strict=True)
    return Numbers(texts, np.array(point), np.array(comma), frozenset(units) - {""})


def are_codes(texts: Sequence[str]) -> bool:
    """Whether these are IP addresses, or digits that a number would change: by a leading zero, or by their length."""
    if _LEADING_ZERO("\n".join(texts)) and all(map(_DOTTED, texts)):  # such as 007, or the diagnosis 038.9
        return True
    if all(map(str.isdigit, texts)):
        return max(map(len, texts), default=0) > 18
    return all(map(_ADDRESS, texts))


def as_floats(cells: Cells) -> Array:
    """Numbers or booleans in the narrowest float that holds each exactly. Floats are not copied."""
    values = cells.values
    floats = exact_floats(values)
    if floats is None:
        row = int(((values > EXACT) | (values < -EXACT)).argmax())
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
    return DataError(
        f"Column {name!r} has whole numbers too long to compare exactly: {cell}. "
        "List it in `categorical` or `ignore`, or subtract its least value."
    )
