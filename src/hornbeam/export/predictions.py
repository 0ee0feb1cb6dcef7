"""Writing a table's rows with their answers, as CSV, Parquet or xlsx. Text stays text, also in a spreadsheet."""

import datetime as dt
import gzip
import math
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from decimal import Decimal
from itertools import chain
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import polars as pl

from hornbeam.data.cells import Cells, Source
from hornbeam.data.dates import DAY
from hornbeam.data.levels import as_text
from hornbeam.data.names import listing
from hornbeam.data.numbers import are_codes, is_plain, numbers_in
from hornbeam.errors import DataError
from hornbeam.notices import notice

Batch = tuple[Source, Mapping[str, pl.Series]]

SHEET_ROWS, SHEET_COLUMNS, SHEET_CHARACTERS = 1_048_575, 16_384, 32_767  # the header is one row more
_FORMULA = r"^(?:\s*[-+=@]|[\t\r])"
_HARMLESS = r"^\s*[-+]?(?:\p{Sc}? ?[.,]?[0-9][0-9.,'\s]*(?:[eE][-+]?[0-9]+)?\s?[%\p{Sc}]?|inf|Inf|Infinity)?\s*$"
_CODE = r"^\s*(0[0-9]|\+[0-9]{8}|[-+]?[0-9]{16})"  # a number whose text says more than its value
_MOMENTS = {dt.datetime: "yyyy-mm-dd hh:mm:ss", dt.date: "yyyy-mm-dd", dt.time: "hh:mm:ss", dt.timedelta: "[h]:mm:ss"}


def write_rows(batches: Iterable[Batch], stream: BinaryIO, name: str = "") -> None:
    """Each batch's own columns, and after them the added ones, in the format that a file's name says."""
    name = name.lower()
    if name.endswith((".parquet", ".xlsx")):
        with TemporaryDirectory() as folder:
            is_sheet, path = name.endswith(".xlsx"), f"{folder}/table"
            table = _gathered(batches, folder, is_sheet)
            if is_sheet:
                _write_sheet(table.collect(), path, folder)
            else:
                table.sink_parquet(path)
            with open(path, "rb") as written:
                shutil.copyfileobj(written, stream)
        return
    separator = "\t" if name.removesuffix(".gz").endswith((".tsv", ".tab")) else ","
    with gzip.GzipFile("", "wb", 6, stream, 0) if name.endswith(".gz") else nullcontext(stream) as out:
        for number, (names, frame, _) in enumerate(_frames(batches, typed=False)):
            header = [] if number else [pl.DataFrame([[name] for name in names])]
            for part in (*header, *frame.iter_slices(100_000)):  # through Python, so that a full disk is an OSError
                part = pl.DataFrame([_guarded(_flat(column)) for column in part])
                out.write(part.write_csv(include_header=False, separator=separator).encode())


def _frames(batches: Iterable[Batch], typed: bool) -> Iterator[tuple[list[str], pl.DataFrame, int]]:
    """The names, each batch with its columns numbered, and how many of those come from a file without types."""
    names: list[str] = []
    for source, added in batches:
        names = names or _header(source, added)
        own = [_echoed(source, position, typed) for position in range(len(names) - len(added))]
        frame = pl.DataFrame({str(position): column for position, column in enumerate([*own, *added.values()])})
        yield names, frame, len(own) * bool(source.separator)


def _header(source: Source, added: Mapping[str, Any]) -> list[str]:
    names, taken = list(source.names), {*source.names, *added}
    for position, name in enumerate(source.names):
        if name in added:
            while names[position] in taken:
                names[position] = f"input_{names[position]}"
            notice(f"The table's own column {name!r} is written as {listing([names[position]])}.")
    return [*names, *added]


def _echoed(source: Source, position: int, typed: bool) -> pl.Series:
    if source.series is not None:
        return pl.Series(source.series(position))
    cells = source.column(position, literal=not typed)
    if cells.kind == "text" or not typed and (cells.kind != "number" or cells.absent is not None):
        text = as_text(cells)
        return pl.Series([one or None for one in (*text.texts, "")], dtype=pl.String).gather(
            text.values % (len(text.texts) + 1)
        )
    column = pl.Series(cells.values, nan_to_null=True).scatter(cells.blank().nonzero()[0], None)
    return column if cells.kind in ("number", "boolean") else _moments(column.cast(pl.Int64), cells)


def _moments(microseconds: pl.Series, cells: Cells) -> pl.Series:
    if cells.kind == "time":
        return (1000 * microseconds).cast(pl.Time)
    moments = microseconds.cast(pl.Datetime("us", "UTC" if cells.zoned else None))
    return moments if cells.zoned or (microseconds % DAY != 0).any() else moments.cast(pl.Date)


def _flat(column: pl.Series) -> pl.Series:
    """In a type that a cell can hold."""
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration, pl.Object, pl.BaseExtension):
        return pl.Series(column.name, [None if value is None else str(value) for value in column], dtype=pl.String)
    return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column


def _guarded(column: pl.Series) -> pl.Series:
    """Put an apostrophe before whatever a spreadsheet would run, but never before a number or a lone sign."""
    if column.dtype != pl.String:
        return column
    risky = column.str.contains(_FORMULA)
    if risky.any():
        risky &= ~column.str.contains(_HARMLESS)
    if not risky.any():
        return column
    return ("'" + column).zip_with(risky.fill_null(False), column).alias(column.name)


def _spells(column: pl.Series, dtype: Any) -> bool:
    """Whether a column of text holds only plain numbers of a type, and no codes such as 007, or 1.1 beside 1.10."""
    if column.cast(dtype, strict=False).null_count() > column.null_count() or column.str.contains(_CODE).any():
        return False
    texts = column.drop_nulls().unique(maintain_order=True).head(200).to_list()
    if not texts:
        return True
    numbers = numbers_in(texts)
    return all(map(is_plain, texts)) and not are_codes(texts) and bool(numbers.notations() or not numbers.doubtful())


def _gathered(batches: Iterable[Batch], folder: str, is_sheet: bool) -> pl.LazyFrame:
    """All the rows, kept on disk until each column's type is known."""
    parts: list[pl.LazyFrame] = []
    n_rows = 0
    types: dict[str, list[Any]] = {}
    for names, frame, n_untyped in _frames(batches, typed=True):
        n_rows += frame.height
        if is_sheet and (n_rows > SHEET_ROWS or len(names) > SHEET_COLUMNS):
            limits = f"{SHEET_ROWS:,} rows below its header and {SHEET_COLUMNS:,} columns"
            raise DataError(f"A sheet holds at most {limits}. Write Parquet or CSV instead.")
        for column in frame.get_columns()[:n_untyped]:
            possible = types.get(column.name, (pl.Int64, pl.Float64))
            types[column.name] = [dtype for dtype in possible if _spells(column, dtype)]
        frame.write_ipc(path := f"{folder}/{len(parts)}")
        parts.append(pl.scan_ipc(path, glob=False))
    table = pl.concat(parts, how="vertical_relaxed").cast({name: left[0] for name, left in types.items() if left})
    return table.rename({str(position): name for position, name in enumerate(names)})


def _write_sheet(frame: pl.DataFrame, path: str, folder: str) -> None:
    import xlsxwriter

    options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
    with xlsxwriter.Workbook(path, options) as book:
        sheet = book.add_worksheet("predictions")
        formats = {kind: book.add_format({"num_format": code}) for kind, code in _MOMENTS.items()}
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, frame.width - 1, 19)  # a date that does not fit is shown as ####
        for row, values in enumerate(chain([frame.columns], frame.iter_rows())):
            for column, value in enumerate(values):
                if value is not None and _write_cell(sheet, row, column, value, formats):
                    place = f"Row {row + 1} of {frame.columns[column][:40]!r}"
                    raise DataError(
                        f"{place} has over {SHEET_CHARACTERS:,} characters, the most that a sheet's cell holds."
                    )


def _write_cell(sheet: Any, row: int, column: int, value: Any, formats: Mapping[type, Any]) -> Any:
    """What a sheet cannot hold exactly goes in as text. Gives the library's code for text that is too long."""
    if isinstance(value, dt.datetime) and value.tzinfo:
        value = value.astimezone(dt.UTC).replace(tzinfo=None)
    if isinstance(value, bool):
        return sheet.write_boolean(row, column, value)
    if isinstance(value, float) and math.isfinite(value) or isinstance(value, int | Decimal) and -1e15 < value < 1e15:
        return sheet.write_number(row, column, value)
    if type(value) in formats and getattr(value, "year", 1901) > 1900:
        return sheet.write_datetime(row, column, value, formats[type(value)])
    if (text := str(value)).startswith("<r>"):  # the library would take it for its own markup
        return sheet.write_rich_string(row, column, "<", "r", text[2:])
    return sheet.write_string(row, column, text)
