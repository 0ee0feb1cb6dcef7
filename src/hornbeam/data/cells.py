"""A table as its source held it, before anything is decided about its columns."""

from collections.abc import Callable, Container, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from hornbeam.data.schema import Kind
from hornbeam.kernels.records import Array
from hornbeam.threads import spans, thread_count, thread_map

Result = TypeVar("Result")

_THREADED_ROWS, _BLOCK_ROWS = 20_000, 1 << 16


class Cells(Struct):
    """One column. Text is held as indices into its distinct `texts`, so that each is interpreted once.

    Only a `declared` column may list texts that no cell holds.
    Dates and times are float64, in the units of `Column`. A blank is NaN, or the index -1, or marked in `absent`.
    """

    kind: Kind | Literal["text"]
    values: Array
    texts: Sequence[str] = ()
    absent: Array | None = None  # for integers and booleans, which have no NaN
    declared: bool = False  # the source itself calls this a column of categories
    order: Sequence[str] = ()  # the levels from least to greatest, where the source gives them
    markers: tuple[str, ...] = ()  # text that has already been read as blank
    mixed: bool = False  # some of the texts stand for values that were not text
    zoned: bool = False  # the datetimes are instants, held in UTC
    shares: bool = False  # a workbook shows these numbers as per cents
    is_duration: bool = False  # these numbers are seconds, and the source held durations
    former: "Callable[[], Cells] | None" = None  # the column as models of format 1 saw it, where that differs
    name: str = ""
    row_numbers: Sequence[int] | Array | None = None  # as the user counts them; by default from 1

    def take(self, rows: Array) -> "Cells":
        numbers = rows + 1 if self.row_numbers is None else row_array(self.row_numbers)[rows]
        absent = None if self.absent is None else self.absent[rows]
        former = self.former and (lambda: self.as_formerly().take(rows))
        return replace(self, values=self.values[rows], absent=absent, former=former, row_numbers=numbers).compacted()

    def as_formerly(self) -> "Cells":
        return replace(self.former(), name=self.name, row_numbers=self.row_numbers) if self.former else self

    def compacted(self) -> "Cells":
        """Without the texts that no cell holds."""
        if self.kind != "text":
            return self
        sample = self.values[:: len(self.values) // 2000 + 1]
        if len(self.texts) < 100 and set(sample.tolist()).issuperset(range(len(self.texts))):
            return self
        if (used := self.counts() > 0).all():
            return self
        texts = [text for text, kept in zip(self.texts, used.tolist(), strict=True) if kept]
        return replace(self, values=self.spread(np.cumsum(used) - 1, -1, np.int32), texts=texts)

    def blank(self) -> Array:
        """Which cells hold no value at all."""
        if self.kind == "text":
            return self.values < 0
        if self.values.dtype.kind == "f":
            return np.isnan(self.values)
        return np.zeros(len(self.values), bool) if self.absent is None else self.absent

    def has_blanks(self) -> bool:
        if self.kind != "text" and self.values.dtype.kind != "f":
            return self.absent is not None and bool(self.absent.any())
        least = least_of(self.values)
        return least < 0 if self.kind == "text" else least != least

    def counts(self) -> Array:
        """How often each text occurs."""
        return np.bincount(np.add(self.values, 1, dtype=np.intp), minlength=len(self.texts) + 1)[1:]

    def spread(self, per_text: Sequence[float] | Array, blank: float = np.nan, dtype: Any = np.float64) -> Array:
        """A value for each cell, from a value for each text."""
        lookup = np.empty(len(self.texts) + 1, dtype)
        lookup[:-1], lookup[-1] = per_text, blank
        if len(self.values) <= _BLOCK_ROWS:
            return lookup.take(self.values)
        result = np.empty(len(self.values), dtype)
        for span in spans(len(result), _BLOCK_ROWS):  # `take` copies its indices
            lookup.take(self.values[span], out=result[span], mode="wrap")
        return result

    def place(self, row: int) -> str:
        return f"row {row + 1 if self.row_numbers is None else self.row_numbers[row]}"

    def cite(self, texts: Sequence[str]) -> str:
        """The first cell that holds one of these texts, in words."""
        wanted = set(texts)
        row = int(self.spread([text in wanted for text in self.texts], False, bool).argmax())
        text = self.texts[self.values[row]]
        return f"{self.place(row)} has {text if len(text) <= 60 else text[:57] + '...'!r}"


def least_of(values: Array) -> float:
    """NaN if any value is, and 0 of none. On few values `argmin` is several times quicker than `min`."""
    return 0 if not values.size else values.item(values.argmin()) if values.size < 4096 else values.min().item()


def row_array(numbers: Sequence[int] | Array) -> Array:
    return np.arange(numbers.start, numbers.stop) if isinstance(numbers, range) else np.asarray(numbers, np.intp)


@dataclass
class Source:
    """A table whose columns are fetched when they are needed."""

    names: Sequence[str]
    n_rows: int
    fetch: Callable[[int], Cells]
    named: bool = True
    matrix: Any = None  # all the cells, where they are one NumPy or SciPy matrix of numbers
    typed: bool = True  # False for a file in which numbers and text are written alike
    separator: str = ""  # of a delimited file
    row_numbers: Sequence[int] | Array | None = None
    literal: Callable[[int], Cells] | None = None  # as `fetch`, but never reading text or labels as numbers
    series: Callable[[int], Any] | None = None  # the polars or Arrow column, where there is one
    origins: Sequence[int] = ()  # the columns' positions before some were left out
    index: Sequence[int] = ()  # the columns that were a pandas frame's index, and so predict nothing

    def column(self, position: int, literal: bool = False) -> Cells:
        cells = (literal and self.literal or self.fetch)(position)
        cells.name, cells.row_numbers = self.names[position], self.row_numbers
        return cells

    def columns(self, positions: Sequence[int], literal: Container[int] = ()) -> list[Cells]:
        return self.each(lambda position: self.column(position, position in literal), positions)

    def each(self, work: Callable[[int], Result], columns: Sequence[int]) -> list[Result]:
        """Work that passes over whole columns, on threads where they are long."""
        return thread_map(work, columns, thread_count(None) if self.n_rows >= _THREADED_ROWS else 1)

    def selected(self, positions: Sequence[int], names: Sequence[str]) -> "Source":
        """Only these columns."""

        def through(get: Any) -> Any:
            return get and (lambda position: get(positions[position]))

        source = copy(self)
        source.fetch, source.literal, source.series = map(through, (self.fetch, self.literal, self.series))
        source.names, source.origins = names, positions
        return source
