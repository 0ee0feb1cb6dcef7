"""Levels: which a column has, and which one a cell is."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam.data.cells import Cells
from hornbeam.data.names import Finder, listing
from hornbeam.data.numbers import is_plain
from hornbeam.data.reading import Reading
from hornbeam.data.schema import Column
from hornbeam.data.values import DAY, text_of
from hornbeam.data.words import ANSWERS, MARKERS, level_markers, tidy
from hornbeam.kernels.records import UNSEEN, Array
from hornbeam.notices import notice, warn

BOOLEAN_LEVELS = ("false", "true")
_COUNTED_RANGE = 1 << 16


def factorized(values: Array) -> tuple[Array, Array]:
    """The distinct values, sorted, and each value's index among them. Small whole numbers are counted, not sorted."""
    if len(values) and values.dtype.kind in "iubf" and values.dtype != np.uint64:
        low, high = values.min().item(), values.max().item()
        if high - low < _COUNTED_RANGE and abs(low) < 2**30 and high - low < 64 * len(values):
            whole = values.astype(np.int32)
            if values.dtype.kind != "f" or (whole == values).all():
                if low:
                    whole -= int(low)
                present = np.ones(int(high - low) + 1, bool) if high - low < 2 else np.bincount(whole) > 0
                distinct = (np.flatnonzero(present) + int(low)).astype(values.dtype)
                return distinct, whole if present.all() else (np.cumsum(present, dtype=np.int32) - 1).take(whole)
    distinct, codes = np.unique(values, return_inverse=True)
    return distinct, codes.astype(np.int32)


def distinct_values(cells: Cells) -> tuple[Array, Array]:
    """As `factorized`, for cells that are not text. A blank has the index -1."""
    blank = cells.blank()
    if not blank.any():
        return factorized(cells.values)
    codes = np.full(len(blank), -1, np.int32)
    distinct, codes[~blank] = factorized(cells.values[~blank])
    return distinct, codes


def as_text(cells: Cells) -> Cells:
    """Any column as text, with its texts in the order of their values."""
    if cells.kind == "text":
        return cells
    distinct, codes = distinct_values(cells)
    if cells.kind in ("number", "boolean"):
        texts = [text_of(value) for value in (distinct if distinct.dtype == np.float32 else distinct.tolist())]
    else:
        moments = distinct.astype(np.int64).astype("M8[us]")
        texts = [text.replace("T", " ").removesuffix(".000000") for text in np.datetime_as_string(moments).tolist()]
        if cells.kind == "time":
            texts = [text[11:] for text in texts]
        elif not (distinct % DAY).any():
            texts = [text[:10] for text in texts]
    return replace(cells, kind="text", values=codes, texts=texts, absent=None)


def levels_by_text(cells: Cells, reading: Reading) -> dict[str, str | None]:
    """The level of each raw text that occurs in a column, or None where it means a blank."""
    cells = cells.compacted()
    tidied: dict[str, Any] = dict(zip(cells.texts, map(tidy, cells.texts), strict=True))
    distinct = set(tidied.values())
    markers = level_markers(distinct, reading)
    if cells.declared and reading.blanks is None:
        markers -= set(map(tidy, cells.order))
    if reading.blanks is None and (kept := sorted(MARKERS & distinct - markers)):
        notice(f"In column {cells.name!r}, {listing(kept)} is read as a level. List it in `blanks` if it is a blank.")
    renamed: dict[str, str | None] = dict.fromkeys(markers)
    by_case: dict[str, list[str]] = {}
    joined = "".join(distinct)
    if len(set(map(str.lower if joined.isascii() and "." not in joined else _bare, distinct))) < len(distinct):
        for level in sorted(distinct - markers, reverse=True):
            by_case.setdefault(_bare(level), []).append(level)
    if answers := ANSWERS.intersection(by_case):
        uses: Counter[str] = Counter()
        for text, count in zip(cells.texts, cells.counts().tolist(), strict=True):
            uses[tidied[text]] += count
        for answer in answers:
            renamed |= dict.fromkeys(by_case[answer], max(by_case[answer], key=uses.__getitem__))
    if twins := [group for key, group in by_case.items() if len(group) > 1 and key not in ANSWERS]:
        more = f", as are {len(twins) - 1:,} more such" if len(twins) > 1 else ""
        warn(
            f"In column {cells.name!r}, {listing(twins[-1][::-1])} differ only in case or form, "
            f"and are kept apart{more}."
        )
    return {text: renamed.get(level, level) for text, level in tidied.items()} if renamed else tidied


def _bare(level: str) -> str:
    """What is left of a level without case, full-width letters or a closing stop."""
    bare = (level if level.isascii() else unicodedata.normalize("NFKC", level)).casefold()
    return bare if bare.rstrip(".") in ("", *ANSWERS) else bare.rstrip(".")


class LevelCoder:
    """Finds a text among a column's levels: as training saw it, tidied, apart from case, or as an equal number."""

    def __init__(self, column: Column) -> None:
        self.levels = column.levels
        self.known: dict[str, float] = dict(zip(column.levels, range(len(column.levels)), strict=True))
        self.known |= {"": np.nan, **dict.fromkeys(column.blank_spellings, np.nan), **column.spellings}
        self._finder: Finder | None = None
        self._numbers: dict[str, float] | None = None
        self._numeric = column.stored_as == "number"
        self._boolean = column.kind == "boolean"

    def codes(self, texts: Sequence[str], reading: Reading, were_text: bool = True) -> list[float]:
        known, markers = self.known, MARKERS if reading.blanks is None else frozenset(map(tidy, reading.blanks))
        found = zip(texts, map(known.get, texts), strict=True)
        return [self._search(tidy(text), markers, were_text) if code is None else code for text, code in found]

    def _search(self, text: str, markers: frozenset[str], was_text: bool) -> float:
        if text in self.known:
            return self.known[text]
        if text in markers:
            return np.nan
        self._finder = self._finder or Finder(self.levels)
        if (found := self._finder.find(text)) is not None:
            return found
        if self._boolean and text in ("0", "1"):
            return int(text)
        if (self._numeric or not was_text) and is_plain(text):  # a frame's 7 is the file's 007
            if self._numbers is None:
                self._numbers = {}
                for level in filter(is_plain, self.levels):
                    self._numbers[_as_number(level)] = (
                        UNSEEN if _as_number(level) in self._numbers else self.known[level]
                    )
            return self._numbers.get(_as_number(text), UNSEEN)
        return UNSEEN


def _as_number(text: str) -> str:
    return text.lstrip("0") or "0" if text.isdigit() else text_of(float(text))
