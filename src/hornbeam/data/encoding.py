"""Reading a column's cells as a schema says."""

import numpy as np

from hornbeam.data.cells import Cells
from hornbeam.data.levels import LevelCoder, as_text
from hornbeam.data.names import counted, listing
from hornbeam.data.numbers import as_floats
from hornbeam.data.parsing import Parser, Written
from hornbeam.data.schema import Column, Schema
from hornbeam.data.values import DAY
from hornbeam.data.words import tidy
from hornbeam.errors import DataError
from hornbeam.kernels.records import UNSEEN, Array
from hornbeam.notices import notice

_IN_WORDS = {"number": "numbers", "boolean": "booleans", "date": "dates", "datetime": "dates", "time": "times of day"}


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
    if column.has_levels:
        return _level_codes(cells, coder_of(schema, index), parser, unseen)
    return measured(cells, column, parser)


def measured(cells: Cells, column: Column, parser: Parser) -> Array:
    """The floats of a column of numbers, dates or times."""
    if cells.kind == column.kind == "number":
        return as_floats(cells)
    if cells.kind == "text":
        written = Written(cells, parser.markers.union(map(tidy, column.blank_spellings)))
        cells = (parser.as_numbers if column.kind == "number" else parser.as_dates)(written, column.notation)[0]
    wanted, given = _IN_WORDS[column.kind], _IN_WORDS[cells.kind]
    if wanted != given and (wanted, given) != ("numbers", "booleans") and not cells.blank().all():
        raise DataError(f"Column {cells.name!r} held {wanted} in training, but here it holds {given}.")
    return np.floor(cells.values / DAY) if column.kind == "date" else as_floats(cells)


def _level_codes(cells: Cells, coder: LevelCoder, parser: Parser, unseen: Unseen | None) -> Array:
    text = as_text(cells)
    per_text = coder.codes(text.texts, parser.reading, cells.kind == "text")
    if unseen and UNSEEN in per_text:
        unseen.add(text, text.counts() * np.equal(per_text, UNSEEN))
    return text.spread(per_text, dtype=np.float32)
