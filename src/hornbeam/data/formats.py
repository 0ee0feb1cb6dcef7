"""Opening a file of any format, whole or in batches."""

import gzip
import io
import json
import os
import re
import sys
import zlib
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, TextIO

from hornbeam.data.arff import read_arff
from hornbeam.data.cells import Source
from hornbeam.data.delimited import Delimited
from hornbeam.data.limits import check_memory
from hornbeam.data.margins import without_padding
from hornbeam.data.packages import read_package
from hornbeam.data.reading import Reading
from hornbeam.data.sources import arrow_source, rows_source, source_of
from hornbeam.errors import DataError, OptionError, hint

_BATCH_CELLS = 1 << 22
_AS_RECORDS = 'From pandas, write it with to_json(orient="records").'
_SUFFIXES = {"parquet": "parquet", "xlsx": "xlsx", "jsonl": "jsonl", "ndjson": "jsonl", "json": "jsonl", "arff": "arff"}
_OPENINGS = {
    "parquet": rb"PAR1[\x00-\x1f]",
    "xlsx": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "jsonl": rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"',
    "arff": rb"(?i)(\xef\xbb\xbf)?(\s|%[^\n]*\n)*+@relation",
    "stata": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01",
    "spss": rb"\$FL[23]@\(#\)",
    "sas": rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB",
}
_UNREAD = {
    "packed with bzip2": rb"BZh\d1AY&SY",
    "packed with xz": rb"\xfd7zXZ",
    "packed with Zstandard": rb"\x28\xb5\x2f\xfd",
    "in Feather format": rb"ARROW1\0",
    "an SQLite database": rb"SQLite format 3\0",
}


class MissingFileError(DataError, FileNotFoundError):
    """There is no file at a path."""


@dataclass
class _File:
    stream: Any
    format: str
    path: str | None  # where the bytes can be read in place
    size: int  # unpacked; 0 where it is not known
    encoding: str
    stack: ExitStack  # closes it, and what wraps it

    def text(self) -> TextIO:
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        return self.stack.enter_context(io.TextIOWrapper(self.stream, encoding, newline=""))


def _stream(file: Any, stack: ExitStack) -> Any:
    if hasattr(file, "read"):
        content = file.read()
        return io.BufferedReader(io.BytesIO(content.encode() if isinstance(content, str) else content))
    if file == "-":
        return stack.enter_context(open(sys.stdin.fileno(), "rb", closefd=False))
    path = os.path.expanduser(file)
    if os.path.isdir(path):
        raise DataError(f"{path} is a folder, not a table.")
    if not os.path.exists(path):
        folder, name = os.path.split(path)
        nearest = hint(name, os.listdir(folder or ".")) if os.path.isdir(folder or ".") else ""
        raise MissingFileError(f"There is no file {path[:200]!r}.{nearest if 'Did you' in nearest else ''}")
    return stack.enter_context(open(path, "rb"))


def _unpacked_size(path: str) -> int:
    """Going by how the file's start unpacks. Its own record of the size wraps round at 4 GB."""
    with open(path, "rb") as packed:
        return len(gzip.GzipFile(fileobj=packed).read(1 << 20)) * os.path.getsize(path) // packed.tell()


@contextmanager
def opened_file(file: Any, reading: Reading) -> Iterator[_File]:
    encoding = "utf-8" if isinstance(file, io.TextIOBase) else reading.encoding
    try:
        with ExitStack() as stack:
            stream = _stream(file, stack)
            name = getattr(stream, "name", None)
            path = os.path.abspath(name) if isinstance(name, str) and os.path.isfile(name) else None
            suffix = str(name).lower().removesuffix(".gz").rpartition(".")[2]
            size = os.path.getsize(path) if path else 0
            if stream.peek(2).startswith(b"\x1f\x8b"):
                size = _unpacked_size(path) if path else 0
                stream, path = stack.enter_context(gzip.open(stream)), None
            opening = stream.peek(4096)
            encoding = encoding or ("utf-16" if opening.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8")
            if unread := next((what for what, pattern in _UNREAD.items() if re.match(pattern, opening)), None):
                raise DataError(f"The file is {unread}. Save the table as CSV, plain or gzipped, or as Parquet.")
            found = next((name for name, pattern in _OPENINGS.items() if re.match(pattern, opening)), None)
            file_format = reading.file_format or found or _SUFFIXES.get(suffix, "csv")
            if reading.sheet is not None and file_format != "xlsx":
                raise OptionError("`sheet` is for workbooks, and this file is not one.")
            yield _File(stream, file_format, path, size, encoding, stack)
    except UnicodeError:
        raise DataError(
            f"The file is not {str(encoding).upper()} text. Set `encoding`, such as to cp1252 or utf-16."
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise DataError(f"The gzip file is damaged: {error}.") from None


def read_file(file: Any, reading: Reading, target: str | None = None) -> Source:
    """`file` is a path, "-" or an open file. `target` is given where the table need not have that column."""
    with opened_file(file, reading) as opened:
        check_memory(opened.size)
        return next(_sources(opened, reading, target, None))


def read_batches(file: Any, reading: Reading, target: str, keep_index: bool = False) -> Iterator[Source]:
    """At least one batch of rows. Delimited text, JSON Lines and Parquet are never held whole."""
    with opened_file(file, reading) as opened:
        yield from _sources(opened, reading, target, _BATCH_CELLS, keep_index)


def delimited_file(opened: _File, text: TextIO, reading: Reading, target: str | None) -> Delimited:
    return Delimited(text, reading, target, reading.separator or ("\t" if opened.format == "tsv" else None))


def _sources(
    opened: _File, reading: Reading, target: str | None, cells: int | None, keep_index: bool = False
) -> Iterator[Source]:
    if opened.format == "parquet":
        yield from _parquet(opened.path or io.BytesIO(opened.stream.read()), cells)
    elif opened.format == "jsonl":
        records = _json_records(opened.text())
        size = cells and cells // 64
        rows = list(islice(records, size))
        by_column = len(rows) == 1 and all(isinstance(value, dict | list) for value in rows[0].values())
        if by_column:
            _check_orient(rows[0])
        first = source_of(rows[0] if by_column else rows, reading)
        yield first
        while rows := list(islice(records, size)):
            yield rows_source([dict.fromkeys(first.names) | rows[0], *rows[1:]])
    elif opened.format == "arff":
        yield read_arff(opened.text())
    elif opened.format == "xlsx":
        from hornbeam.data.workbook import read_workbook

        yield without_padding(read_workbook(opened.stream.read(), reading, target), keep_index)
    elif opened.format in ("stata", "spss", "sas"):
        yield read_package(opened.stream.read(), opened.format, opened.path, reading)
    else:
        file, kept = delimited_file(opened, text := opened.text(), reading, target), None
        path = opened.path if opened.encoding == "utf-8" else None
        for source in file.sources(file.head, text, file.skipped, whole=cells is None, path=path):
            kept = kept or without_padding(source, keep_index)
            yield source.selected(kept.origins, kept.names)


@contextmanager
def opened_parquet(file: Any) -> Iterator[Any]:
    from pyarrow import ArrowException, parquet

    try:
        with parquet.ParquetFile(file, pre_buffer=False) as opened:
            yield opened
    except (ArrowException, OSError) as error:
        raise DataError(f"The file is not readable Parquet: {str(error).splitlines()[0].rstrip('.')}.") from None


def _parquet(file: Any, cells: int | None) -> Iterator[Source]:
    with opened_parquet(file) as opened:
        n_rows, width, start = opened.metadata.num_rows, max(1, opened.metadata.num_columns), 1
        if cells is None:
            check_memory(4 * n_rows * width)
        for table in opened.iter_batches(cells // width + 1) if cells and n_rows else [opened.read()]:
            source = arrow_source(table)
            source.row_numbers = range(start, start := start + source.n_rows)
            yield source


def _check_orient(parts: dict[str, Any]) -> None:
    """Of the ways in which pandas writes a table as one object, only that by column is read."""
    first = next(iter(parts.values()), ())
    by_row = isinstance(first, dict) and all(map(str.isdigit, parts)) and not all(map(str.isdigit, first))
    if by_row or set(parts) in ({"columns", "index", "data"}, {"schema", "data"}):
        raise DataError(f"The JSON is neither a list of rows nor an object of columns. {_AS_RECORDS}")


def _json_records(text: TextIO) -> Iterator[dict[str, Any]]:
    """A value on each line, or one that begins on a line of its own and takes up the rest."""
    for number, line in enumerate(text, 1):
        if not line.strip():
            continue
        is_rest = line.lstrip().startswith("[") or line.rstrip().endswith(("{", "[", ","))
        content = line + text.read() if is_rest else line
        try:
            value = json.loads(content)
        except (ValueError, RecursionError) as error:
            number += getattr(error, "lineno", 1) - 1 if is_rest else 0
            raise DataError(f"Line {number} is not valid JSON.") from None
        records = value if isinstance(value, list) else [value]
        if not all(isinstance(record, dict) for record in records):
            raise DataError(f"Line {number} is not a JSON object with a value for each column. {_AS_RECORDS}")
        yield from records
