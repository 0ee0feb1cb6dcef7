"""Long stretches of delimited text through polars, wherever it can be shown to give what the `csv` module would.

A frame here has a column for each of the file's, and last the row's line.
"""

import io
import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from hornbeam.data.cells import Cells, Source
from hornbeam.data.frames import polars_cells
from hornbeam.data.layout import Layout, Numbered, untyped_source
from hornbeam.data.numbers import FEW_VERSIONS, are_codes, is_plain, numbers_in
from hornbeam.data.reading import Reading
from hornbeam.data.scanning import count_marks
from hornbeam.data.words import number_markers, tidy
from hornbeam.kernels.records import Array
from hornbeam.threads import thread_count, thread_map

if TYPE_CHECKING:
    from hornbeam.data.delimited import Delimited

_STAMP = "^(?:19|20)[0-9][0-9]-[0-9][0-9]-[0-9][0-9]{}(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]{}{}$"
_FRACTION, _ZONE = r"(\.[0-9]{1,6})?", "(Z|[-+][01][0-9]:[0-5][0-9])"
_SCANNED_BYTES = 1 << 21
_LONGEST = 1e15  # longer numbers may be codes


def _number_type(texts: Sequence[str], reading: Reading) -> Any:
    """The type of these cells, if they are numbers whose spelling adds nothing to their values. Else text."""
    if not texts or reading.decimal == "comma" or any(map(is_plain, reading.blanks or ())):  # such as -999
        return pl.String
    if not all(map(is_plain, texts)) or are_codes(texts):
        return pl.String
    if all(text.lstrip("-").isdigit() for text in texts):
        return pl.Int32 if max(map(len, texts)) < 8 else pl.Int64
    return pl.Float64 if len(set(map(float, texts))) > FEW_VERSIONS and numbers_in(texts).notations() else pl.String


def _read(content: str | bytes, top: str, file: "Delimited", types: dict[int, Any], **options: Any) -> pl.DataFrame:
    schema = {str(position): types.get(position, pl.String) for position in range(file.layout.width)}
    options.update(has_header=False, separator=file.separator, skip_lines=top.count("\n"), glob=False)
    return pl.read_csv(content, schema=schema, **options)


def read_in_place(path: str, file: "Delimited") -> pl.DataFrame | None:
    """A whole file, with the columns that begin as plain numbers parsed on the way."""
    columns = zip(*file.layout.sample[:100], strict=True)
    types = {at: _number_type(list(filter(None, column)), file.reading) for at, column in enumerate(columns)}
    return None if "\r" in file.top.replace("\r\n", "") else regular_frame(path, file.top, file.skipped, file, types)


def regular_frame(
    content: str | bytes, top: str, lines_above: int, file: "Delimited", types: dict[int, Any]
) -> pl.DataFrame | None:
    """The rows of a path or a block that lie below the text `top`, or None if any of them needs a closer look."""
    layout, separator = file.layout, file.separator
    if (census := _census(content, len(top.encode()), ord(separator))) is None:
        return None
    try:
        frame = _read(content, top, file, types)
    except (pl.exceptions.PolarsError, OSError):  # the latter where a name such as x^2 looks like packed bytes
        return None
    (n_separators, n_gaps, n_codes, n_quotes), columns = census, frame.get_columns()
    texts = [column for column in columns if column.dtype == pl.String]

    def in_texts(pattern: str) -> Iterator[int]:
        """Its matches in each column of text, the likeliest first."""
        for column in sorted(texts, key=lambda column: not column.head(1000).str.contains(pattern).any()):
            yield int(column.str.count_matches(pattern).sum())

    escaped = rf"\x{ord(separator):02x}"
    if n_quotes and separator == "\t" and any(in_texts("[\n\t]")):
        return None
    if layout.repeated and texts and (texts[-1] == layout.repeated[int(texts[-1].name)]).any():
        if (columns[1].cast(pl.String) == layout.repeated[1]).any():
            return None
    as_text = accumulate(in_texts(rf"(?:^|[\x00-\x22{escaped}])(?:0[0-9]|\+)"), initial=0)
    if len(texts) < layout.width and all(count < n_codes for count in as_text):
        return None  # a cell such as 007 or +44 was parsed as a number
    frame = frame.with_columns(line=pl.int_range(lines_above + 1, lines_above + 1 + frame.height))
    empty = pl.repeat(True, frame.height, eager=True)
    for column in sorted(columns, key=lambda column: column.dtype == pl.String):
        empty = empty & _blank(column) if empty.any() else empty
    if not columns[-1].null_count() and not empty.any():
        return frame
    n_separators -= n_quotes and sum(in_texts(escaped))
    if layout.width == 1 or n_separators != (~empty).sum() * (layout.width - 1):
        return None  # polars pads a short row
    if not empty.any():
        return frame
    if n_gaps != empty.sum() or (empty.shift(1) & _blank(columns[-1]) & ~empty).any():
        return None  # a row of empty cells may be a case, and what follows a gap may be a note
    return frame.filter(~empty)


def _blank(column: pl.Series) -> pl.Series:
    return (column.str.strip_chars() == "").fill_null(True) if column.dtype == pl.String else column.is_null()


def _census(content: str | bytes, start: int, separator: int) -> list[int] | None:
    """The separators, empty lines, codes and quotes below the top. None where polars would join or lose cells."""

    def read(at: int, size: int) -> bytes:
        with open(content, "rb") if isinstance(content, str) else io.BytesIO(content) as stream:
            stream.seek(at)
            return stream.read(size)

    def count(at: int) -> Array:
        block = read(at - 1, _SCANNED_BYTES + 2) if at > start else b"\n" + read(at, _SCANNED_BYTES + 1)
        block += b"\n" * (len(block) < _SCANNED_BYTES + 2)
        count_marks(np.frombuffer(block, np.uint8), separator, counts := np.zeros(7, np.int64))
        return counts

    start += len(BOM_UTF8) * (read(0, 3) == BOM_UTF8)
    end = os.path.getsize(content) if isinstance(content, str) else len(content)
    blocks = thread_map(count, range(start, max(end, start + 1), _SCANNED_BYTES), thread_count(None))
    separators, gaps, codes, returns, quotes, *strays = np.transpose(blocks)
    is_sound = not np.choose((np.cumsum(quotes) - quotes) % 2, strays).any() and not quotes.sum() % 2
    if not is_sound or returns.any() or read(end - 1, 1)[0] == separator:
        return None
    return [int(counts.sum()) for counts in (separators, gaps, codes, quotes)]


def rows_frame(rows: Sequence[Numbered], layout: Layout) -> pl.DataFrame:
    columns = list(zip(*(row for _, row in rows), strict=True)) or [()] * layout.width
    series = [pl.Series(str(position), column, pl.String).replace("", None) for position, column in enumerate(columns)]
    return pl.DataFrame([*series, pl.Series("line", [line for line, _ in rows], pl.Int64)])


def frame_source(frame: pl.DataFrame, file: "Delimited", path: str | None) -> Source:
    *columns, lines = frame.get_columns()

    def literal(position: int) -> Cells:
        column = columns[position]
        if column.dtype == pl.Float64:
            assert path
            column = _read(path, file.top, file, {}, columns=[position]).to_series().gather(lines - file.skipped - 1)
        return polars_cells(column.cast(pl.String).fill_null(""))

    def fetch(position: int) -> Cells:
        column = columns[position]
        if column.dtype == pl.String:
            return _spelt(column, file.reading) or _stamps(column, file.reading) or literal(position)
        return _numbers(column) or literal(position)

    source = untyped_source(file.layout, lines.to_numpy(), fetch)
    source.literal, source.series = literal, columns.__getitem__
    return source


def _numbers(column: pl.Series, markers: tuple[str, ...] = ()) -> Cells | None:
    """None where a cell was NaN, infinite or long, so that its spelling matters."""
    for dtype, limit in ((pl.Float32, 2**24), (pl.Float64, _LONGEST))[column.dtype != pl.Int32 :]:
        values = column.cast(dtype).rechunk().to_numpy()
        filled = column.drop_nulls().to_numpy() if column.null_count() else values
        if -limit < filled.min(initial=0) and filled.max(initial=0) < limit:
            return Cells("number", values, markers=markers)
    return None


def _spelt(column: pl.Series, reading: Reading) -> Cells | None:
    """A column of plain numbers and blanks, without making a Python string of each. None for any other."""
    markers = number_markers(reading)
    sample = [text for text in map(tidy, column.head(5000).drop_nulls().head(100).to_list()) if text not in markers]
    if (dtype := _number_type(sample, reading)) == pl.String:
        return None
    numbers = column.cast(dtype, strict=False)
    if numbers.null_count() > column.null_count():
        numbers = column.str.strip_chars().cast(dtype, strict=False)
    numbers = numbers.fill_nan(None) if dtype == pl.Float64 else numbers
    unread = column.filter(numbers.is_null()).drop_nulls().unique().head(100).to_list()
    if not markers.issuperset(map(tidy, unread)) or column.str.contains(r"^\s*(?:0[0-9]|\+)").any():
        return None
    return _numbers(numbers, tuple(sorted(filter(None, unread))))


def _stamps(column: pl.Series, reading: Reading) -> Cells | None:
    """As `_spelt`, for ISO timestamps that are all written one way. Few distinct ones are quicker read as text."""
    sample = column.head(5000).drop_nulls().head(100).to_list()
    first = len(set(sample)) >= 90 and re.match(_STAMP.format("([T ])", _FRACTION, f"{_ZONE}?"), sample[0])
    if not first or reading.blanks:
        return None
    mark, fraction, zone = first[1], bool(first[2]), bool(first[3])
    form = f"%Y-%m-%d{mark}%H:%M:%S{'%.f' * fraction}{'%#z' * zone}"
    moments = column.str.to_datetime(form, time_unit="us", strict=False, cache=False)
    sound = column.str.contains(_STAMP.format(mark, _FRACTION * fraction, _ZONE * zone)) & moments.is_not_null()
    values = moments.to_physical().cast(pl.Float64).to_numpy()
    return Cells("datetime", values, zoned=zone) if (sound | column.is_null()).fill_null(False).all() else None
