"""Levels: which a column has, and which one a cell is."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from msgspec.structs import replace

from hornbeam.data.cells import Cells, least_of
from hornbeam.data.dates import DAY
from hornbeam.data.names import listing
from hornbeam.data.reading import Reading
from hornbeam.data.single import Levels
from hornbeam.data.values import text_of
from hornbeam.data.words import ANSWERS, MARKERS, all_tidy, level_markers, tidy
from hornbeam.kernels.records import Array
from hornbeam.notices import notice, warn

BOOLEAN_LEVELS = ("false", "true")
_COUNTED_RANGE = 1 << 16


def factorized(values: Array) -> tuple[Array, Array]:
    """The distinct values, sorted, and each value's index among them. Small whole numbers are counted, not sorted."""
    if len(values):
        low, high = least_of(values), values.item(values.argmax())
        if high - low < min(_COUNTED_RANGE, 64 * len(values)) and abs(low) < 2**30:
            whole = values.astype(np.int32)
            if values.dtype.kind != "f" or (whole == values).all():
                if low:
                    whole -= int(low)
                span = int(high - low) + 1
                present = np.arange(span) if span <= 2 else np.bincount(whole).nonzero()[0]
                if len(present) < span:
                    whole = present.searchsorted(np.arange(span)).astype(np.int32).take(whole)
                return (present + int(low)).astype(values.dtype), whole
    distinct, codes = np.unique(values, return_inverse=True)
    return distinct, codes.astype(np.int32)


def distinct_values(cells: Cells) -> tuple[Array, Array]:
    """As `factorized`, for cells that are not text. A blank has the index -1."""
    if not cells.has_blanks():
        return factorized(cells.values)
    filled = ~cells.blank()
    codes = np.full(len(filled), -1, np.int32)
    distinct, codes[filled] = factorized(cells.values[filled])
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


def respelt(cells: Cells, reading: Reading) -> dict[str, str | None]:
    """The level of each text that is not a level as it is written, or None where it means a blank."""
    tidied = all_tidy(cells.texts)
    distinct = set(tidied)
    markers = level_markers(distinct, reading)
    if reading.blanks is None:
        markers.difference_update(map(tidy, cells.order))
        if kept := sorted((MARKERS & distinct) - markers):
            notice(
                f"In column {cells.name!r}, {listing(kept)} is read as a level. List it in `blanks` if it is a blank."
            )
    renamed: dict[str, str | None] = dict.fromkeys(markers)
    if twins := _twins(distinct - markers if markers else distinct, "".join(tidied)):
        uses: Counter[str] = Counter()
        for level, count in zip(tidied, cells.counts().tolist(), strict=True):
            uses[level] += count
        for answer in ANSWERS.intersection(twins):
            group = twins.pop(answer)
            renamed |= dict.fromkeys(group, max(group, key=uses.__getitem__))
    if twins:
        more = f", as are {len(twins) - 1:,} more such" if len(twins) > 1 else ""
        group = twins.popitem()[1][::-1]
        warn(f"In column {cells.name!r}, {listing(group)} differ only in case or form, and are kept apart{more}.")
    if not renamed and tidied == cells.texts:
        return {}
    levels = map(renamed.get, tidied, tidied)
    return {text: level for text, level in zip(cells.texts, levels, strict=True) if level != text}


def _twins(levels: set[str], joined: str) -> dict[str, list[str]]:
    """The groups of levels that differ only in case or form."""
    simple = joined.isascii() and "." not in joined
    if simple and joined in (joined.lower(), joined.upper()):
        return {}
    groups: dict[str, list[str]] = {}
    if len(set(map(str.lower if simple else _bare, levels))) < len(levels):
        for level in sorted(levels, reverse=True):
            groups.setdefault(_bare(level), []).append(level)
    return {bare: group for bare, group in groups.items() if len(group) > 1}


def _bare(level: str) -> str:
    """What is left of a level without case, full-width letters or a closing stop."""
    bare = (level if level.isascii() else unicodedata.normalize("NFKC", level)).casefold()
    return bare if bare.rstrip(".") in ("", *ANSWERS) else bare.rstrip(".")


class LevelCoder(Levels):
    def codes(self, texts: Sequence[str], reading: Reading, were_text: bool = True) -> list[float]:
        with suppress(KeyError):
            return list(map(self.known.__getitem__, texts))
        markers = MARKERS if reading.blanks is None else frozenset(map(tidy, reading.blanks))
        return [self.code(text, markers, were_text) for text in texts]
