"""Turning a column of text into the numbers or dates that it spells."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from msgspec.structs import replace

from hornbeam.data.cells import Cells, Source
from hornbeam.data.dates import Dates, dates_in, has_zone, is_date
from hornbeam.data.names import listing
from hornbeam.data.notations import Misfit, Readings
from hornbeam.data.numbers import EXACT, Numbers, are_codes, is_number, numbers_in
from hornbeam.data.reading import Reading
from hornbeam.data.schema import Column, Schema
from hornbeam.data.words import all_tidy, number_markers, tidy
from hornbeam.errors import DataError
from hornbeam.kernels.records import Array

_ISO = r"(?!0000)\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?)?"
_ISO_LINES = re.compile(rf"(?:{_ISO}\n)*+", re.ASCII).fullmatch
_THOUSANDS = {"point": ",", "comma": "."}


class Written:
    """A column of text, with the distinct texts that occur in it and that are not blank as a number."""

    def __init__(self, cells: Cells, markers: frozenset[str]) -> None:
        self.cells = cells
        self.counts = cells.counts()
        self.tidied = all_tidy(cells.texts)
        used = np.flatnonzero(self.counts).tolist()
        self.filled = [at for at in used if self.tidied[at] not in markers]
        self.texts = [self.tidied[at] for at in self.filled]
        self.markers = tuple(sorted(cells.texts[at] for at in used if self.tidied[at] in markers and cells.texts[at]))

    @cached_property
    def numbers(self) -> Numbers:
        return numbers_in(self.texts)

    @cached_property
    def dates(self) -> Dates:
        if _ISO_LINES("\n".join([*self.texts, ""])):
            with suppress(ValueError):
                return Dates(self.texts, np.array(self.texts, "M8[us]").view(np.int64).astype(np.float64))
        return dates_in(self.texts)

    def likely(self) -> Readings | None:
        """The numbers or the dates, where half of a sample are such."""
        sample = self.texts[:: len(self.texts) // 24 + 1]
        if 2 * sum(map(is_number, sample)) >= len(sample):
            return self.numbers
        return self.dates if 2 * sum(map(is_date, sample)) >= len(sample) else None

    def rows_with(self, texts: Iterable[str]) -> int:
        wanted = set(texts)
        return int(self.counts[[at for at in self.filled if self.tidied[at] in wanted]].sum())

    def cite(self, texts: Iterable[str]) -> str:
        wanted = set(texts)
        return self.cells.cite([self.cells.texts[at] for at in self.filled if self.tidied[at] in wanted])

    def stray(self, readings: Readings, remedy: str = "") -> DataError:
        blanks = [*dict.fromkeys(map(tidy, self.markers)), *readings.words()]
        return DataError(
            f"Column {self.cells.name!r} holds {readings.what}, but {self.cite(readings.words())}. Correct it, "
            f"or set `blanks` to {listing([text for text in blanks if text])} if that means a blank{remedy}."
        )

    def spread(self, kind: Any, values: Array | Sequence[float], blank: float = np.nan) -> Cells:
        """The column with a value for each of `texts`."""
        per_text = np.full(len(self.tidied), blank)
        per_text[self.filled] = values
        values = self.cells.spread(per_text, blank, per_text.dtype)
        return replace(self.cells, kind=kind, values=values, texts=(), markers=self.markers)


class Parser:
    """Reads the text of one table. What one column proves about the notation settles another's doubtful cells.

    `schema` is the model's, at prediction. `settled` has each column's notation in the earlier batches of a file.
    """

    def __init__(
        self, source: Source, reading: Reading, schema: Schema | None = None, settled: dict[str, str] | None = None
    ) -> None:
        self.source, self.reading, self.schema, self.settled = source, reading, schema, settled
        self.markers = number_markers(reading)

    def shows_point(self, cells: Cells) -> bool:
        """Whether a text file's reader has already read a decimal point in these cells."""
        read = cells.kind == "number" and self.source.separator
        return bool(read and (np.abs(np.modf(cells.values[:1000])[0]) > 0).any())

    @cached_property
    def _proofs(self) -> set[tuple[str, bool]]:
        """The notations that the table's columns prove, and whether such a column was so in training too."""
        trained = {column.name.casefold(): column for column in self.schema.columns} if self.schema else {}
        proofs = set()
        for position, name in enumerate(self.source.names):
            column = trained.get(name.casefold())
            if column.has_levels if column else self.schema and position in self.schema.skipped:
                continue
            with suppress(DataError):
                cells = self.source.column(position)
                proven = {"point"} if self.shows_point(cells) else set()
                readings = Written(cells, self.markers).likely() if cells.kind == "text" and not cells.shares else None
                if readings and not readings.words() and not are_codes(readings.texts):
                    proven = readings.notations()
                proofs |= {(notation, bool(column and column.notation.endswith(notation))) for notation in proven}
        return proofs

    def _notation(self, readings: Readings, column: Column, given: str | None) -> str:
        """The option, or what the column proves, or what the table proves, or the model's; else nothing."""
        notation = readings.notation(given, column)
        if not notation and (readings.notations() or not readings.doubtful()):
            return column.notation
        if not notation and not (notation := (self.settled or {}).get(column.name, "")):
            # A column that differed from this one in training says nothing of it now.
            proofs = {proof for proof, as_trained in self._proofs if not as_trained or column.notation in ("", proof)}
            proven = proofs.intersection(readings.pair)
            notation = min(proven) if len(proven) == 1 else column.notation
            if isinstance(readings, Numbers) and len(proven) != 1:
                usual = {";": "comma", ",": "point"}.get(self.source.separator, notation)
                if usual != (notation or "point") and usual and not column.grouped:
                    readings.check_doubt(_THOUSANDS.get(notation, "."))
        if self.settled is not None and notation and self.settled.setdefault(column.name, notation) != notation:
            option = "decimal" if isinstance(readings, Numbers) else "dates"
            raise Misfit(
                f"Column {{column}} was read as {self.settled[column.name]} at first, but later rows show that it is "
                f"{notation}. Set `{option}`.",
                readings.texts,
            )
        return notation

    def read(self, written: Written, readings: Readings, trained: Column | None = None) -> tuple[Cells, Column]:
        """The column as numbers, datetimes or times, and how it is written."""
        if readings.words():
            raise written.stray(readings)
        column = trained or Column(written.cells.name)
        try:
            if isinstance(readings, Numbers):
                return self._numbers(written, readings, column, not trained)
            assert isinstance(readings, Dates)
            notation: Any = self._notation(readings, column, self.reading.dates)
            cells = written.spread(readings.kind, readings.values(notation))
            cells.zoned = bool(readings.second and has_zone("\n".join(readings.texts)))
            return cells, replace(column, notation=notation)
        except Misfit as misfit:
            raise DataError(misfit.worded(column.name, written.cite(misfit.texts))) from None

    def _numbers(self, written: Written, numbers: Numbers, column: Column, training: bool) -> tuple[Cells, Column]:
        shares = written.cells.shares
        notation: Any = "point" if shares else self._notation(numbers, column, self.reading.decimal)
        if training:
            unit = "%" if shares else "".join(numbers.units[:1])
            grouped = notation in _THOUSANDS and _THOUSANDS[notation] in "".join(numbers.texts)
            column = Column(column.name, notation=notation, grouped=grouped, unit=unit, shares=shares)
        if EXACT <= np.abs(first := np.asarray(numbers.first)).max(initial=0) < 2**63 and not column.format_1:
            with suppress(ValueError):  # whole numbers stay exact, for labels and for codes
                cells = written.spread("number", list(map(int, numbers.texts)), 0)
                return replace(cells, absent=written.spread("number", first).blank()), column
        values = numbers.amounts(notation, column, shares)
        return written.spread("number", first if values is numbers.first else values), column
