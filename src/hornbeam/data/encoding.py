"""Reading a column's cells as a schema says."""

import numpy as np

from hornbeam.data.cells import Cells, least_of
from hornbeam.data.dates import DAY
from hornbeam.data.levels import LevelCoder, as_text
from hornbeam.data.names import counted, listing
from hornbeam.data.notations import Misfit
from hornbeam.data.numbers import is_measure
from hornbeam.data.parsing import Parser, Written
from hornbeam.data.schema import Column, Schema
from hornbeam.data.single import check_kind
from hornbeam.data.values import as_floats
from hornbeam.data.words import tidy
from hornbeam.errors import DataError
from hornbeam.kernels.records import UNSEEN, Array
from hornbeam.notices import notice, warn

_TELLING_ROWS = 10


class Unseen:
    """The rows of each column that hold a level which training did not see, and a few of those levels."""

    def __init__(self) -> None:
        self.found: dict[str, tuple[int, list[str]]] = {}

    def add(self, cells: Cells, counts: Array) -> None:
        rows, levels = self.found.get(cells.name, (0, []))
        if counts.any():
            more = [cells.texts[at] for at in np.flatnonzero(counts)[:3]]
            self.found[cells.name] = rows + int(counts.sum()), list(dict.fromkeys(levels + more))[:3]

    def report(self) -> None:
        for name, (rows, levels) in self.found.items():
            notice(f"In {counted(rows, 'row')}, {name!r} has a level not seen in training, such as {listing(levels)}.")


def coder_of(schema: Schema, index: int) -> LevelCoder:
    if (coder := schema.lookups.get(index)) is None:
        coder = schema.lookups[index] = LevelCoder(schema.columns[index])
    return coder


def encoded(cells: Cells, schema: Schema, index: int, parser: Parser, unseen: Unseen | None = None) -> Array:
    """The floats that stand for these cells in one of the schema's columns."""
    column = schema.columns[index]
    if column.format_1 and not column.unit:
        cells = cells.as_formerly()
    if column.has_levels:
        return _level_codes(cells, coder_of(schema, index), parser, unseen)
    return measured(cells, column, parser)


def measured(cells: Cells, column: Column, parser: Parser) -> Array:
    """The floats of a column of numbers, dates or times, on the scale of training."""
    if cells.kind == column.kind == "number" and not (cells.shares or column.unit):
        return as_floats(cells, column.format_1)
    if cells.kind == "text" or cells.shares:
        written = Written(as_text(cells), parser.markers.union(map(tidy, column.blank_spellings)))
        readings = written.numbers if column.kind == "number" else written.dates
        cells = parser.read(written, readings, column)[0]
        if not (column.unit or column.format_1) and (units := list(filter(is_measure, getattr(readings, "units", ())))):
            warn(f"Column {cells.name!r} had no unit in training, and is taken to have been in {units[0]!r}.")
    elif parser.schema and column.unit == "%" and cells.kind == "number" and len(cells.values) >= _TELLING_ROWS:
        if reach_of(cells.values, least_of(cells.values)) == (100 if column.shares else 1) and np.nanstd(cells.values):
            scale = "0.12" if column.shares else "12"
            warn(
                f"Column {cells.name!r} is read as in training, where 12% is {scale}, but seems to be on another scale."
            )
    if cells.kind != column.kind and not cells.blank().all():
        try:
            check_kind(column, cells.kind)
        except Misfit as misfit:
            raise DataError(misfit.worded(cells.name)) from None
    return np.floor(cells.values / DAY) if column.kind == "date" else as_floats(cells, column.format_1)


def reach_of(values: Array, least: float) -> int:
    """As `Column.reach`. `least` is NaN where a value is."""
    if least == least and 0 < len(values) < 4096:
        most = max(values.item(values.argmax()), -least)
    else:
        most = max(np.fmax.reduce(values, initial=0), -(least if least == least else np.fmin.reduce(values)))
    return 1 if most <= 1 else 10 if most <= 10 else 100 if most <= 100 else 1000 if most <= 1000 else 0


def _level_codes(cells: Cells, coder: LevelCoder, parser: Parser, unseen: Unseen | None) -> Array:
    text = as_text(cells)
    per_text = coder.codes(text.texts, parser.reading, cells.kind == "text")
    if unseen and UNSEEN in per_text:
        unseen.add(text, text.counts() * np.equal(per_text, UNSEEN))
    return text.spread(per_text, dtype=np.float32)
