"""Deciding what a training column is, from all of its cells."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from msgspec import structs

from hornbeam.data.cells import Cells
from hornbeam.data.dates import is_date
from hornbeam.data.levels import BOOLEAN_LEVELS, LevelCoder, as_text, respelt
from hornbeam.data.names import listing
from hornbeam.data.numbers import are_codes, is_number, is_plain
from hornbeam.data.parsing import Parser, Written
from hornbeam.data.reading import Reading
from hornbeam.data.schema import Column, Kind
from hornbeam.data.values import DAY, text_of
from hornbeam.data.words import all_tidy, tidy
from hornbeam.errors import DataError, OptionError
from hornbeam.kernels.records import UNSEEN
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
    notation: Any = ""
    if categorical or cells.declared:
        cells = cells.compacted()
        if cells.kind == "text" and not parser.source.typed:
            written = Written(cells, parser.markers)
            if written.texts and all(map(is_plain, written.texts)) and _stay_distinct(written):
                cells = parser.as_numbers(written)[0]
        return _with_levels(cells, parser.reading), cells
    if cells.kind == "text":
        cells, notation = interpreted(cells, parser)
    if cells.kind in ("text", "boolean"):
        return _with_levels(cells, parser.reading), cells
    kind = cells.kind
    stored_as: Any = "number" if cells.kind == "number" else "temporal"
    if kind == "datetime" and not (cells.values % DAY > 0).any():
        kind = "date"
    return Column(cells.name, kind, (), cells.has_blanks(), stored_as, {}, cells.markers, notation), cells


def _stay_distinct(written: Written) -> bool:
    """Whether a file's codes are the same as numbers: not 007, and not both 1.1 and 1.10."""
    return not are_codes(written.texts) and len(set(written.numbers.point.tolist())) == len(set(written.texts))


def interpreted(
    cells: Cells, parser: Parser, remedy: str = ", or list the column in `categorical`", dates: bool = True
) -> tuple[Cells, str]:
    """A column of text as numbers or dates, with its notation, where that is what it holds; else as it is."""
    if _are_words(cells.texts, parser.markers):
        return cells, ""
    written = Written(cells, parser.markers)
    if not written.texts:
        return (cells, "") if "None" in written.markers or "none" in written.markers else parser.as_numbers(written)
    sample = written.texts[:: len(written.texts) // 24 + 1]
    if 2 * sum(map(is_number, sample)) >= len(sample):
        words = written.numbers.words()
        if are_codes([text for text in written.texts if text not in words] if len(words) < 100 else written.texts):
            return cells, ""
        if not words and (len(written.numbers.units) < 2 or len(written.texts) > FEW_NUMBERS):
            if written.numbers.units:
                notice(f"Column {cells.name!r} is read as numbers, without {listing(sorted(written.numbers.units))}.")
            return parser.as_numbers(written)
        if words:
            _report_strays(written, words, "numbers", parser, remedy)
    elif dates and 2 * sum(map(is_date, sample)) >= len(sample):
        if not (words := written.dates.words()):
            return parser.as_dates(written)
        _report_strays(written, words, "dates or times", parser, remedy)
    elif len(written.texts) > FEW_NUMBERS and all(map(_AMOUNT, sample)):
        warn(
            f"Column {cells.name!r} is read as {len(written.texts):,} levels, not as numbers, "
            f"since {written.cite(sample)}."
        )
    return cells, ""


def _are_words(texts: Sequence[str], markers: frozenset[str]) -> bool:
    """Whether a sample shows, without a look at every text, that these are neither numbers nor dates."""
    sample = [text for text in all_tidy(texts[:: len(texts) // 64 + 1]) if text not in markers]
    if not _DIGIT("".join(sample)):
        return not all(map(is_plain, sample))
    return not any(_AMOUNT(text) or is_number(text) or is_date(text) for text in sample[:: len(sample) // 16 + 1])


def _report_strays(written: Written, words: list[str], what: str, parser: Parser, remedy: str) -> None:
    rows, others = written.rows_with(words), len(written.texts) - len(words)
    rare = rows <= max(1, RARE * written.counts.sum())
    if others > FEW_NUMBERS and (rare or len(words) <= FEW_WORDS):
        raise parser.stray(written, words, what, remedy)
    if others > FEW_NUMBERS or rare and others > len(words):
        warn(
            f"Column {written.cells.name!r} is read as {len(written.texts):,} levels, not as {what}, "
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
    column = Column(cells.name, kind, levels, has_blanks, stored_as, {}, (*blanks, *cells.markers))
    others = sorted((set(changed) if kind == "category" else set(text.texts) - set(levels)).difference(blanks))
    if not others:
        return column
    codes = LevelCoder(column).codes([changed.get(raw) or raw for raw in others], Reading(blanks=()))
    if unlisted := [raw for raw, code in zip(others, codes, strict=True) if code == UNSEEN]:
        raise DataError(f"`ordered` does not list every level of {cells.name!r}: {text.cite(unlisted)}.")
    return structs.replace(column, spellings=dict(zip(others, map(int, codes), strict=True)))


def _ordered_levels(cells: Cells) -> tuple[str, ...]:
    levels = tuple(map(tidy, cells.order))
    if len(set(levels)) < len(levels) or "" in levels:
        raise OptionError(f"The order of {cells.name!r} has an empty or repeated level.")
    return levels
