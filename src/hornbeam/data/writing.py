"""Writing rows as CSV in which text stays text, also in a spreadsheet."""

from collections.abc import Iterable, Mapping
from typing import BinaryIO

import polars as pl

from hornbeam.data.cells import Cells, Source
from hornbeam.data.levels import as_text
from hornbeam.data.names import listing
from hornbeam.notices import notice

_FORMULA = r"^(?:\s*[-+=@]|[\t\r])"
_HARMLESS = r"^\s*[-+]?(?:\p{Sc}? ?[.,]?[0-9][0-9.,'\s]*(?:[eE][-+]?[0-9]+)?\s?[%\p{Sc}]?|inf|Inf|Infinity)?\s*$"


def _guarded(column: pl.Series) -> pl.Series:
    """Put an apostrophe before whatever a spreadsheet would run, but never before a number or a lone sign."""
    if column.dtype != pl.String:
        return column
    risky = column.str.contains(_FORMULA)
    if risky.any():
        risky &= ~column.str.contains(_HARMLESS)
    return ("'" + column).zip_with(risky.fill_null(False), column) if risky.any() else column


def _series(cells: Cells) -> pl.Series:
    if cells.kind == "number" and cells.absent is None:
        return pl.Series(cells.values, nan_to_null=True)
    text = as_text(cells)
    texts = _guarded(pl.Series([one or None for one in (*text.texts, "")], dtype=pl.String))
    return texts.gather(text.values % len(texts))


def _echoed(source: Source, position: int) -> pl.Series:
    if source.series is None:
        return _series(source.column(position, literal=True))
    column = source.series(position)
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration, pl.Object):
        column = pl.Series([None if value is None else str(value) for value in column.to_list()], dtype=pl.String)
    return _guarded(column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column)


def write_csv(batches: Iterable[tuple[Source, Mapping[str, Cells]]], stream: BinaryIO) -> None:
    """Each batch's own columns, and after them the added ones."""
    width = None
    for source, added in batches:
        first, width = width is None, width or len(source.names)
        columns = [*(_echoed(source, position) for position in range(width)), *map(_series, added.values())]
        frame = pl.DataFrame({str(position): column for position, column in enumerate(columns)})
        if first:
            names = _guarded(pl.Series(_header(source, added)))
            stream.write(names.to_frame().transpose().write_csv(include_header=False).encode())
        for part in frame.iter_slices(100_000):  # through Python, so that a closed pipe or a full disk is an OSError
            stream.write(part.write_csv(include_header=False).encode())


def _header(source: Source, added: Mapping[str, Cells]) -> list[str]:
    names, taken = list(source.names), {*source.names, *added}
    for position, name in enumerate(source.names):
        if name in added:
            while names[position] in taken:
                names[position] = f"input_{names[position]}"
            notice(f"The table's own column {name!r} is written as {listing([names[position]])}.")
    return [*names, *added]
