"""A few cells that stand for a partition's whole column, so that the data layer can decide what the column is."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import asdict, replace

from hornbeam.data.cells import Cells, row_array
from hornbeam.data.dates import DAY, dates_in, is_date
from hornbeam.data.levels import as_text, distinct_values
from hornbeam.data.numbers import is_number, numbers_in
from hornbeam.data.words import tidy
from hornbeam.errors import DataError
from hornbeam.kernels.records import Array

MAX_LEVELS = 65_535
_FEW, _FEW_NUMBERS = 256, 48  # cells that stand for the rest
_SHAPE = str.maketrans("123456789", "0" * 9)


class Excerpt(NamedTuple):
    cells: Cells
    counts: Array  # the rows that each of the cells stands for
    whole: bool  # every distinct value is among them


def excerpt_of(cells: Cells, whole: bool = False) -> Excerpt:
    """With `whole`, every distinct value, unless there are too many to be levels."""
    cells = replace(cells, former=None)  # which holds the whole column
    if cells.kind == "text":
        return _text_excerpt(cells, whole)
    if whole or cells.declared or cells.kind == "boolean":
        rows, counts = _occurrences(distinct_values(cells)[1])
        if len(rows) <= MAX_LEVELS + 1:
            return Excerpt(cells.take(rows), counts, True)
        telling = rows[: _FEW + 1]
    else:
        blank = cells.blank()
        filled = np.flatnonzero(~blank)[:_FEW_NUMBERS] if blank.any() else np.arange(min(len(blank), _FEW_NUMBERS))
        telling = np.append(filled, np.flatnonzero(blank)[:1])
    if cells.kind == "number" and len(filled := np.flatnonzero(~cells.blank())):
        telling = np.append(telling, filled[[cells.values[filled].argmin(), cells.values[filled].argmax()]])
    if cells.kind == "datetime":
        telling = np.append(telling, np.flatnonzero(cells.values % DAY > 0)[:1])
    telling = np.unique(telling)
    return Excerpt(cells.take(telling), np.ones(len(telling), np.int64), len(telling) == len(cells.values))


def _occurrences(codes: Array) -> tuple[Array, Array]:
    """The first row and the count of each code that occurs, from -1 up."""
    places = np.add(codes, 1, dtype=np.intp)
    counts = np.bincount(places)
    firsts = np.empty(len(counts), np.intp)
    firsts[places[::-1]] = np.arange(len(places))[::-1]
    return firsts[counts > 0], counts[counts > 0]


def _text_excerpt(cells: Cells, whole: bool) -> Excerpt:
    rows, counts = _occurrences(cells.values)
    texts = [cells.texts[code] if code >= 0 else None for code in cells.values[rows].tolist()]
    n_distinct = len(rows)
    if n_distinct > (MAX_LEVELS + 1 if whole or cells.declared else 4 * _FEW):
        standing = _standing_for([text or "" for text in texts])
        kept = np.unique(standing)
        if len(kept) > MAX_LEVELS + 1:
            kept = kept[:_FEW]
        rows, counts = rows[kept], np.bincount(standing, counts)[kept].astype(np.int64)
        texts = [texts[at] for at in kept.tolist()]
    return Excerpt(_with_texts(cells.take(rows), texts), counts, len(rows) == n_distinct)


def _standing_for(texts: list[str]) -> Array:
    """For each text, the one that stands for it: the first that differs from it in its digits alone."""
    firsts: dict[tuple[str, bool], int] = {}
    shapes = ((text.translate(_SHAPE), text.lstrip().startswith("0")) for text in texts)
    standing = np.array([firsts.setdefault(shape, at) for at, shape in enumerate(shapes)])
    own = list(range(0, len(texts), len(texts) // _FEW))
    tidied = [tidy(text) or "?" for text in texts]
    for is_one, read in (is_number, numbers_in), (is_date, dates_in):
        if 2 * sum(is_one(tidied[at]) for at in own) >= len(own):
            readings = read(tidied)
            one, other = np.array(readings.first), np.array(readings.second or readings.first)
            either = np.nan_to_num(np.fmax(one, other))
            proofs = np.isnan(one) & ~np.isnan(other), np.isnan(other) & ~np.isnan(one), np.isnan(one) & np.isnan(other)
            own += [int(proof.argmax()) for proof in (*proofs, either % DAY > 0, np.abs(either))]
    standing[own] = own
    return standing


def _with_texts(cells: Cells, texts: Sequence[str | None]) -> Cells:
    codes = {text: code for code, text in enumerate(dict.fromkeys(text for text in texts if text is not None))}
    values = np.array([-1 if text is None else codes[text] for text in texts], np.int32)
    return replace(cells, kind="text", values=values, texts=list(codes), absent=None)


class Merged(Cells):
    """The excerpts of a column, end to end. It counts and names rows as the whole column would."""

    times: dict[str, int] = {}
    origins: Sequence[tuple[str, int]] = ()  # each cell's partition, and its row there

    def counts(self) -> Array:
        return np.array([self.times.get(text, 1) for text in self.texts], np.int64) * (Cells.counts(self) > 0)

    def place(self, row: int) -> str:
        label, number = self.origins[row if self.row_numbers is None else self.row_numbers[row] - 1]
        return f"row {number} of {label}"


def kinds_of(excerpts: Sequence[Excerpt]) -> set[str]:
    """A partition in which a column is all blank says nothing of its kind."""
    kinds = {excerpt.cells.kind for excerpt in excerpts if not excerpt.cells.blank().all()}
    return set(kinds) or {excerpts[0].cells.kind}


def merged(excerpts: Sequence[Excerpt], labels: Sequence[str], typed: bool) -> Merged:
    """As one table would hold these cells: numbers beside text become text, and booleans beside numbers numbers."""
    kinds, parts = kinds_of(excerpts), [excerpt.cells for excerpt in excerpts]
    kind = "number" if kinds == {"number", "boolean"} and typed else "text" if len(kinds) > 1 else kinds.pop()
    origins = [
        (label, number)
        for label, cells in zip(labels, parts, strict=True)
        for number in row_array(cells.row_numbers).tolist()  # type: ignore[arg-type]
    ]
    column = Merged(**asdict(parts[0]), origins=origins)
    column.row_numbers, column.order = None, _order(parts)
    for flag in ("declared", "zoned", "shares", "is_duration"):
        setattr(column, flag, any(getattr(cells, flag) for cells in parts))
    column.markers = tuple(sorted({marker for cells in parts for marker in cells.markers}))
    if kind != "text":
        return replace(column, kind=kind, texts=(), **_joined_values(parts, kind))
    texts = [
        cells.texts[code] if code >= 0 else None for cells in map(as_text, parts) for code in cells.values.tolist()
    ]
    for text, count in zip(texts, np.concatenate([excerpt.counts for excerpt in excerpts]).tolist(), strict=True):
        if text is not None:
            column.times[text] = column.times.get(text, 0) + count
    column.mixed = any(cells.mixed for cells in parts) or (typed and len(kinds_of(excerpts)) > 1)
    return _with_texts(column, texts)  # type: ignore[return-value]


def _joined_values(parts: Sequence[Cells], kind: str) -> dict[str, Array | None]:
    blanks = [cells.blank() for cells in parts]
    telling = [cells for cells, blank in zip(parts, blanks, strict=True) if not blank.all()] or parts[:1]
    dtype = np.result_type(*(cells.values.dtype for cells in telling))
    values = np.concatenate(
        [
            np.zeros(len(blank), dtype) if blank.all() else cells.values.astype(dtype)
            for cells, blank in zip(parts, blanks, strict=True)
        ]
    )
    absent = np.concatenate(blanks)
    if dtype.kind == "f":
        values[absent] = np.nan
    return {"values": values, "absent": None if dtype.kind == "f" else absent}


def _order(parts: Sequence[Cells]) -> Sequence[str]:
    """The longest of the partitions' orders, which must hold each of the others."""
    orders = {tuple(cells.order) for cells in parts}
    longest = max(orders, key=len)
    for order in orders:
        remaining = iter(longest)
        if not all(level in remaining for level in order):
            raise DataError(f"The partitions order the levels of {parts[0].name!r} differently. Give them one order.")
    return longest
