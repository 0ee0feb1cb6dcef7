"""Turning a column of text into the numbers or dates that it spells."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from hornbeam.data.cells import Cells, Source
from hornbeam.data.dates import Dates, dates_in
from hornbeam.data.names import listing
from hornbeam.data.numbers import Numbers, numbers_in
from hornbeam.data.reading import Reading
from hornbeam.data.values import EXACT
from hornbeam.data.words import all_tidy, number_markers, tidy
from hornbeam.errors import DataError
from hornbeam.kernels.records import Array


class Written:
    """A column of text, with the distinct texts that occur in it and that are not blank as a number."""

    def __init__(self, cells: Cells, markers: frozenset[str]) -> None:
        self.cells = cells
        self.counts = cells.counts()
        self.tidied = all_tidy(cells.texts)
        self.used = np.flatnonzero(self.counts).tolist()
        self.filled = [at for at in self.used if self.tidied[at] not in markers]
        self.texts = [self.tidied[at] for at in self.filled]
        self.markers = tuple(
            sorted(cells.texts[at] for at in self.used if self.tidied[at] in markers and cells.texts[at])
        )

    @cached_property
    def numbers(self) -> Numbers:
        return numbers_in(self.texts)

    @cached_property
    def dates(self) -> Dates:
        return dates_in(self.texts)

    def rows_with(self, texts: Iterable[str]) -> int:
        wanted = set(texts)
        return int(self.counts[[at for at in self.filled if self.tidied[at] in wanted]].sum())

    def cite(self, texts: Iterable[str]) -> str:
        wanted = set(texts)
        return self.cells.cite([self.cells.texts[at] for at in self.filled if self.tidied[at] in wanted])

    def spread(self, values: Array | Sequence[float], blank: float = np.nan) -> Array:
        """A value for each cell, from one for each of `texts`."""
        per_text = np.full(len(self.tidied), blank, np.asarray(values).dtype)
        per_text[self.filled] = values
        return self.cells.spread(per_text, blank, per_text.dtype)


def _check_per_cents(written: Written, values: Array) -> None:
    """Beside 50%, a bare 25 has only lost its sign, but a bare 0.25 may well be 25%."""
    bare = {text: abs(value) for text, value in zip(written.texts, values, strict=True) if value and "%" not in text}
    if bare and min(bare.values()) < 1 and max(bare.values()) <= 1 < np.abs(values).max():
        raise DataError(
            f"Column {written.cells.name!r} holds per cents, but {written.cite(bare)}, which may be a share. "
            "Write them all one way."
        )


class Parser:
    """Reads the text of one table. What one column proves about the notation settles another's doubtful cells."""

    def __init__(self, source: Source, reading: Reading) -> None:
        self.source, self.reading = source, reading
        self.markers = number_markers(reading)

    @cached_property
    def _proven(self) -> set[str]:
        """The notations that the table's columns of numbers and dates show."""
        proven = set()
        for position in range(len(self.source.names)):
            try:
                cells = self.source.column(position)
            except DataError:
                continue
            if cells.kind == "text":
                texts = [text for text in map(tidy, cells.texts[:1000]) if text not in self.markers]
                for parsed in (numbers_in(texts), dates_in(texts)) if texts else ():
                    proven |= set() if parsed.words() else parsed.notations()
            elif cells.kind == "number" and not self.source.typed and (np.modf(cells.values[:1000])[0] > 0).any():
                proven.add("point")
        return proven

    def _notation(self, written: Written, parsed: Numbers | Dates, option: str, trained: str) -> str:
        """The option, or what the column proves, or the model's, or what the table proves; else nothing."""
        if given := getattr(self.reading, option):
            return given
        proven = parsed.notations()
        if len(proven) == 1:
            return proven.pop()
        if proven or trained or not parsed.doubtful():
            return trained
        proven = self._proven & ({"point", "comma"} if option == "decimal" else {"day-first", "month-first"})
        return proven.pop() if len(proven) == 1 else ""

    def _check(self, written: Written, values: Array, what: str, notation: str, option: str) -> None:
        if not np.isnan(values).any():
            return
        bad = written.cite(written.texts[at] for at in np.flatnonzero(np.isnan(values)))
        how = f"`{option}` is {notation}" if getattr(self.reading, option) else "they are written in two ways"
        raise DataError(f"Column {written.cells.name!r} holds {what}, and {how}: {bad}. Write them all one way.")

    def stray(self, written: Written, words: Sequence[str], what: str, remedy: str = "") -> DataError:
        blanks = [*dict.fromkeys(map(tidy, written.markers)), *words]
        return DataError(
            f"Column {written.cells.name!r} holds {what}, but {written.cite(words)}. Correct it, "
            f"or set `blanks` to {listing([text for text in blanks if text])} if that means a blank{remedy}."
        )

    def as_numbers(self, written: Written, trained: str = "") -> tuple[Cells, str]:
        """The column as numbers, and the decimal mark that it is known to use."""
        name, numbers = written.cells.name, written.numbers
        if words := numbers.words():
            raise self.stray(written, words, "numbers")
        if len(numbers.units) > 1:
            raise DataError(
                f"Column {name!r} mixes the units {listing(sorted(numbers.units))}. "
                f"Convert them to one, or list it in `categorical`."
            )
        notation = self._notation(written, numbers, "decimal", trained)
        if not notation and len(numbers.notations()) < 2 and (doubtful := numbers.doubtful()):
            if self.source.separator == ";" or any("," in text for text in doubtful):
                raise DataError(
                    f"In column {name!r}, {written.cite(doubtful)}, whose mark may be for decimals or for thousands. "
                    "Set `decimal` to point or comma."
                )
        values = numbers.under(notation)
        self._check(written, values, "numbers", notation, "decimal")
        if "%" in numbers.units:
            _check_per_cents(written, values)
        cells = replace(written.cells, kind="number", values=written.spread(values), texts=(), markers=written.markers)
        if (
            len(values)
            and EXACT <= np.abs(values).max() < 2**63
            and all(t.lstrip("-").isdigit() for t in written.texts)
        ):
            cells.values, cells.absent = written.spread(np.array(list(map(int, written.texts))), 0), cells.blank()
        return cells, notation

    def as_dates(self, written: Written, trained: str = "") -> tuple[Cells, str]:
        """The column as datetimes or times, and the order of day and month that it is known to use."""
        dates = written.dates
        if words := dates.words():
            raise self.stray(written, words, "dates or times")
        notation = self._notation(written, dates, "dates", trained)
        if not notation and len(dates.notations()) < 2 and (doubtful := dates.doubtful()):
            raise DataError(
                f"In column {written.cells.name!r}, {written.cite(doubtful)}, and no date shows which part is the day. "
                "Set `dates` to day-first or month-first."
            )
        values = dates.under(notation)
        self._check(written, values, "dates", notation, "dates")
        cells = replace(
            written.cells, kind=dates.kind, values=written.spread(values), texts=(), markers=written.markers
        )
        return cells, notation
