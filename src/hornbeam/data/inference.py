"""Deciding what a training column is, from all of its cells."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from hornbeam.data.cells import Cells, least_of
from hornbeam.data.dates import DAY, is_date
from hornbeam.data.encoding import reach_of
from hornbeam.data.levels import BOOLEAN_LEVELS, LevelCoder, as_text, respelt
from hornbeam.data.names import listing
from hornbeam.data.notations import Readings
from hornbeam.data.numbers import LONG_CODE, Numbers, are_codes, is_number, is_plain
from hornbeam.data.parsing import Parser, Written
from hornbeam.data.reading import Reading
from hornbeam.data.schema import Column, Kind
from hornbeam.data.values import exact_floats, text_of
from hornbeam.data.words import MISSING_CODES, all_tidy, tidy
from hornbeam.errors import DataError, OptionError
from hornbeam.kernels.records import UNSEEN, Array
from hornbeam.notices import notice, warn

FEW_NUMBERS = 12  # this many distinct numbers, beside a word, may well be levels: 2, 3, 4, "5 or more"
FEW_WORDS = 3
RARE = 0.05

_DIGIT = re.compile(r"\d").search
_AMOUNT = re.compile(r"[-+<>~]?[0-9][0-9.,]* ?[^\W\d]+").fullmatch


def inferred(
    cells: Cells, parser: Parser, categorical: bool = False, order: Sequence[Any] = ()
) -> tuple[Column, Cells]:
    """What a column is, and its cells with any numbers or dates in their text already read."""
    if order:
        cells = replace(cells, declared=True, order=[text_of(level) for level in order])
    if categorical or cells.declared:
        cells = cells.compacted()
        if cells.kind == "text" and not parser.source.typed:
            written = Written(cells, parser.markers)
            if written.texts and all(map(is_plain, written.texts)) and _stay_distinct(written):
                cells = parser.read(written, written.numbers)[0]
        return _with_levels(cells, parser.reading), cells
    if cells.kind == "number" and has_long_codes(cells.values):
        cells = as_text(cells)
    cells, column = interpreted(cells, parser)
    if cells.kind in ("text", "boolean"):
        return _with_levels(cells, parser.reading), cells
    if cells.kind == "number":
        return of_numbers(column, cells), cells
    column = replace(column, has_blanks=cells.has_blanks(), blank_spellings=cells.markers)
    timed = cells.kind != "datetime" or any((part % DAY > 0).any() for part in np.split(cells.values, [100]))
    kind = cells.kind if timed else "date"
    return replace(column, kind=kind, stored_as="temporal", zoned=_zoned(cells)), cells


def _zoned(cells: Cells) -> bool | None:
    return cells.zoned if cells.kind in ("date", "datetime", "time") else None


def of_numbers(column: Column, cells: Cells) -> Column:
    """A column as it is written, with what its numbers show."""
    least = least_of(cells.values)
    has_blanks = least != least or cells.absent is not None and cells.has_blanks()
    reach = 0 if column.unit else reach_of(cells.values, least)
    return replace(column, has_blanks=has_blanks, blank_spellings=cells.markers, reach=reach)


def has_long_codes(values: Array) -> bool:
    """`are_codes`, for whole numbers that are not text."""
    if values.dtype.kind not in "iu" or values.itemsize < 8 or not values.size:
        return False
    long = values.max() >= LONG_CODE or least_of(values) <= -LONG_CODE
    return long and exact_floats(values[(values >= LONG_CODE) | (values <= -LONG_CODE)]) is None


def _stay_distinct(written: Written) -> bool:
    """Whether a file's codes are the same as numbers: not 007, and not both 1.1 and 1.10."""
    return not are_codes(written.texts) and len(set(written.numbers.first)) == len(set(written.texts))


def interpreted(
    cells: Cells, parser: Parser, remedy: str = ", or list the column in `categorical`", dates: bool = True
) -> tuple[Cells, Column]:
    """A column's text as numbers or dates, where that is what it holds, and how those are written."""
    if cells.kind != "text":
        if cells.is_duration:
            return cells, Column(cells.name, is_duration=True)
        if cells.shares:
            return cells, Column(cells.name, unit="%", shares=True)
        return cells, Column(cells.name, notation="point") if parser.shows_point(cells) else Column(cells.name)
    as_it_is = cells, Column(cells.name)
    if _are_words(cells.texts, parser.markers):
        return as_it_is
    written = Written(cells, parser.markers)
    if not written.texts:
        are_levels = any(tidy(text) in MISSING_CODES or text in ("None", "none") for text in written.markers)
        return as_it_is if are_levels else parser.read(written, written.numbers)
    readings = written.likely()
    if readings is None:
        sample = written.texts[:: len(written.texts) // 24 + 1]
        if len(written.texts) > FEW_NUMBERS and all(map(_AMOUNT, sample)):
            count = len(written.texts)
            warn(f"Column {cells.name!r} is read as {count:,} levels, not as numbers, since {written.cite(sample)}.")
        return as_it_is
    words, units = set(readings.words()), getattr(readings, "units", ())
    if isinstance(readings, Numbers):
        if are_codes([text for text in written.texts if text not in words] if words else written.texts):
            return as_it_is
    elif not dates:
        return as_it_is
    if words:
        _report_strays(written, readings, remedy)
    if words or len(units) > 1 and len(written.texts) <= FEW_NUMBERS:
        return as_it_is
    if units:
        notice(f"Column {cells.name!r} is read as numbers, in {listing(units)}.")
    return parser.read(written, readings)


def _are_words(texts: Sequence[str], markers: frozenset[str]) -> bool:
    """Whether a sample shows, without a look at every text, that these are neither numbers nor dates."""
    sample = [text for text in all_tidy(texts[:: len(texts) // 64 + 1]) if text not in markers]
    if not _DIGIT("".join(sample)):
        return not all(map(is_plain, sample))
    return not any(_AMOUNT(text) or is_number(text) or is_date(text) for text in sample[:: len(sample) // 16 + 1])


def _report_strays(written: Written, readings: Readings, remedy: str) -> None:
    words = readings.words()
    rows, others = written.rows_with(words), len(written.texts) - len(words)
    rare = rows <= max(1, RARE * written.counts.sum())
    if others > FEW_NUMBERS and (rare or len(words) <= FEW_WORDS):
        raise written.stray(readings, remedy)
    if others > FEW_NUMBERS or rare and others > len(words):
        warn(
            f"Column {written.cells.name!r} is read as {len(written.texts):,} levels, not as {readings.what}, "
            f"since {written.cite(words)}. If that means a blank, list it in `blanks`."
        )


def _with_levels(cells: Cells, reading: Reading) -> Column:
    if cells.kind == "boolean" and not cells.order:
        return Column(cells.name, "boolean", BOOLEAN_LEVELS, cells.has_blanks(), "boolean")
    stored_as: Any = cells.kind if cells.kind in ("text", "number", "boolean") else "text"
    text = as_text(cells)
    changed = respelt(text, reading)
    blanks = sorted(raw for raw, level in changed.items() if level is None)
    found: Any = text.texts
    if changed:
        found = [level for level in dict.fromkeys(map(changed.get, found, found)) if level is not None]
    kind: Kind
    if cells.order:
        kind, levels = "ordered", _ordered_levels(cells)
    elif found and all(level.lower() in BOOLEAN_LEVELS for level in found):
        kind, levels = "boolean", BOOLEAN_LEVELS
    else:
        kind, levels = "category", tuple(sorted(found) if cells.kind == "text" else found)
    has_blanks = bool(blanks) or cells.has_blanks()
    column = Column(cells.name, kind, levels, has_blanks, stored_as, {}, (*blanks, *cells.markers), zoned=_zoned(cells))
    if cells.kind == "number" and cells.values.dtype == np.float32:  # its 0.1 may come back as a double
        doubles = {text_of(float(np.float32(level))): code for code, level in enumerate(levels) if is_plain(level)}
        column = replace(column, spellings={text: code for text, code in doubles.items() if text != levels[code]})
    others = sorted((set(changed) if kind == "category" else set(text.texts) - set(levels)).difference(blanks))
    if not others:
        return column
    codes = LevelCoder(column).codes([changed.get(raw) or raw for raw in others], Reading(blanks=()))
    if unlisted := [raw for raw, code in zip(others, codes, strict=True) if code == UNSEEN]:
        raise DataError(f"`ordered` does not list every level of {cells.name!r}: {text.cite(unlisted)}.")
    return replace(column, spellings=column.spellings | dict(zip(others, map(int, codes), strict=True)))


def _ordered_levels(cells: Cells) -> tuple[str, ...]:
    levels = tuple(map(tidy, cells.order))
    if len(set(levels)) < len(levels) or "" in levels:
        raise OptionError(f"The order of {cells.name!r} has an empty or repeated level.")
    return levels
