"""Deciding what a training column is, from all of its cells."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.data.cells import Cells
from hornbeam.data.dates import is_date
from hornbeam.data.levels import BOOLEAN_LEVELS, LevelCoder, as_text, levels_by_text
from hornbeam.data.names import listing
from hornbeam.data.numbers import are_codes, is_number, is_plain
from hornbeam.data.parsing import Parser, Written
from hornbeam.data.reading import Reading
from hornbeam.data.schema import Column
from hornbeam.data.values import DAY, text_of
from hornbeam.data.words import tidy
from hornbeam.errors import DataError, OptionError
from hornbeam.kernels.records import UNSEEN
from hornbeam.notices import notice, warn

FEW_NUMBERS = 12  # this many distinct numbers, beside a word, may well be levels: 2, 3, 4, "5 or more"
FEW_WORDS = 3
RARE = 0.05

_AMOUNT = re.compile(r"[-+<>~]?[0-9][0-9.,]* ?[^\W\d]+").fullmatch


def inferred(
    cells: Cells, parser: Parser, categorical: bool = False, order: Sequence[Any] = ()
) -> tuple[Column, Cells]:
    """What a column is, and its cells with any numbers or dates in their text already read."""
    if order:
        cells = replace(cells, declared=True, order=[text_of(level) for level in order])
    notation = ""
    if categorical or cells.declared:
        if cells.kind == "text" and not parser.source.typed:
            written = Written(cells, parser.markers)
            if written.texts and all(map(is_plain, written.texts)) and _stay_distinct(written):
                cells = parser.as_numbers(written)[0]
        return _with_levels(cells, parser.reading), cells
    if cells.kind == "text":
        cells, notation = interpreted(cells, parser)
    if cells.kind in ("text", "boolean"):
        return _with_levels(cells, parser.reading), cells
    details: dict[str, Any] = {"has_blanks": _has_blanks(cells), "blank_spellings": cells.markers, "notation": notation}
    if cells.kind == "number":
        return Column(cells.name, **details), cells
    whole_days = cells.kind == "datetime" and not (cells.values % DAY > 0).any()
    return Column(cells.name, "date" if whole_days else cells.kind, stored_as="temporal", **details), cells


def _stay_distinct(written: Written) -> bool:
    """Whether a file's codes are the same as numbers: not 007, and not both 1.1 and 1.10."""
    return not are_codes(written.texts) and len(set(written.numbers.point.tolist())) == len(set(written.texts))


def _has_blanks(cells: Cells) -> bool:
    if cells.values.dtype.kind == "f":
        return bool(np.isnan(cells.values.min(initial=0)))
    return cells.absent is not None and bool(cells.absent.any())


def interpreted(
    cells: Cells, parser: Parser, remedy: str = ", or list the column in `categorical`", dates: bool = True
) -> tuple[Cells, str]:
    """A column of text as numbers or dates, with its notation, where that is what it holds; else as it is."""
    if not any(character.isdigit() for text in cells.texts[:: len(cells.texts) // 200 + 1] for character in text[:20]):
        if not parser.markers.issuperset(map(tidy, cells.texts)) and not all(map(is_plain, cells.texts)):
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
    has_blanks = bool(cells.blank().any())
    if cells.kind == "boolean" and not cells.order:
        return Column(cells.name, "boolean", BOOLEAN_LEVELS, has_blanks, "boolean")
    stored_as: Any = cells.kind if cells.kind in ("text", "number", "boolean") else "text"
    text = as_text(cells)
    level_of = levels_by_text(text, reading)
    blanks = sorted(raw for raw, level in level_of.items() if level is None)
    column = Column(cells.name, "category", (), has_blanks or bool(blanks), stored_as, {}, (*blanks, *cells.markers))
    found: dict[str, Any] = level_of
    for raw in blanks:
        del found[raw]
    if cells.order:
        column = structs.replace(column, kind="ordered", levels=_ordered_levels(cells))
    elif found and all(level.lower() in BOOLEAN_LEVELS for level in found.values()):
        column = structs.replace(column, kind="boolean", levels=BOOLEAN_LEVELS)
    else:
        levels = sorted(dict.fromkeys(found.values())) if cells.kind == "text" else list(found.values())
        column = structs.replace(column, levels=tuple(levels))
    if column.kind == "category":
        others = sorted(raw for raw, level in found.items() if raw != level)
    else:
        others = sorted(found.keys() - column.levels)
    if not others:
        return column
    codes = LevelCoder(column).codes([found[raw] for raw in others], Reading(blanks=()))
    if unlisted := [raw for raw, code in zip(others, codes, strict=True) if code == UNSEEN]:
        raise DataError(f"`ordered` does not list every level of {cells.name!r}: {text.cite(unlisted)}.")
    return structs.replace(column, spellings=dict(zip(others, map(int, codes), strict=True)))


def _ordered_levels(cells: Cells) -> tuple[str, ...]:
    levels = tuple(map(tidy, cells.order))
    if len(set(levels)) < len(levels) or "" in levels:
        raise OptionError(f"The order of {cells.name!r} has an empty or repeated level.")
    return levels
