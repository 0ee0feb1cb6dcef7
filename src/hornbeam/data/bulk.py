"""Large delimited files through polars, with checks for what it would pass over in silence.

A frame here has a column for each of the file's, and last the row's line.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from hornbeam.data.cells import Cells, Source
from hornbeam.data.frames import polars_cells
from hornbeam.data.layout import Layout, Numbered, Row, untyped_source
from hornbeam.data.numbers import are_codes, is_plain, numbers_in
from hornbeam.data.reading import Reading
from hornbeam.data.words import number_markers, tidy
from hornbeam.kernels.records import Array
from hornbeam.threads import spans, thread_count, thread_map

_SCANNED_BYTES = 1 << 19


def _bytes_of(content: str | bytes) -> Array:
    return np.frombuffer(content, np.uint8) if isinstance(content, bytes) else np.asarray(np.memmap(content, mode="r"))


def _are_plain(texts: Sequence[str], reading: Reading) -> bool:
    """Whether these are numbers as a program writes them, with no doubt about the decimal mark."""
    if not texts or reading.decimal == "comma" or not all(map(is_plain, texts)) or are_codes(texts):
        return False
    if any(map(is_plain, reading.blanks or ())):  # such as -999
        return False
    numbers = numbers_in(texts)
    return bool(numbers.notations()) or not numbers.doubtful()


def number_types(sample: Sequence[Row], path: str, separator: str, reading: Reading) -> dict[int, Any]:
    """The columns that polars can parse as numbers at once, going by the first rows."""
    types: dict[int, Any] = {}
    for position, column in enumerate(zip(*sample[:50], strict=True)):
        texts = list(filter(None, column))
        if _are_plain(texts, reading):
            whole = pl.Int32 if max(map(len, texts)) < 8 else pl.Int64
            types[position] = whole if all(text.lstrip("-+").isdigit() for text in texts) else pl.Float64
    # Whole numbers may turn out to be codes such as 007. A few columns are quicker to check as text than all the bytes.
    decimals = {position: kind for position, kind in types.items() if kind == pl.Float64}
    if 8 * (len(types) - len(decimals)) <= len(types) or _has_leading_zero(_bytes_of(path), ord(separator)):
        return decimals
    return types


def _has_leading_zero(content: Array, separator: int) -> bool:
    def search(span: slice) -> bool:
        piece = content[span.start : span.stop + 2]
        opens = (
            piece[:-2] <= ord(",") if separator <= ord(",") else (piece[:-2] <= ord('"')) | (piece[:-2] == separator)
        )
        return bool((opens & (piece[1:-1] == ord("0")) & (piece[2:] - np.uint8(ord("0")) < 10)).any())

    return any(thread_map(search, spans(len(content), _SCANNED_BYTES), thread_count(None)))


def regular_frame(
    content: str | bytes, layout: Layout, separator: str, skip: int, lines_above: int, types: dict[int, Any]
) -> pl.DataFrame | None:
    """The rows of a path or a block, or None if any of them needs a closer look."""
    schema = {str(position): types.get(position, pl.String) for position in range(layout.width)}
    try:
        frame = pl.read_csv(content, has_header=False, separator=separator, schema=schema, skip_lines=skip, glob=False)
    except pl.exceptions.PolarsError:
        return None
    texts = [column for column in frame.get_columns() if column.dtype == pl.String]
    lines = pl.int_range(lines_above + 1, lines_above + 1 + frame.height, eager=True).alias("line")
    if len(texts) == layout.width > 1 and layout.header and (texts[0] == layout.header[0]).any():
        if frame.filter(texts[0] == layout.header[0], texts[1] == layout.header[1]).height:
            return None
    if (
        layout.width == 1
        and frame.to_series().null_count()
        or texts
        and texts[-1].str.contains("\r", literal=True).any()
    ):
        return None
    if frame.to_series(-1).null_count():  # polars pads a short row, so count the separators
        empty = frame.select(pl.all_horizontal(pl.all().is_null())).to_series()
        quoted = sum(int(column.str.count_matches(separator, literal=True).sum()) for column in texts)
        if _separators(_bytes_of(content), ord(separator), skip) - quoted != (~empty).sum() * (layout.width - 1):
            return None
        if empty.any():
            return frame.with_columns(lines).filter(~empty)
    return frame.with_columns(lines)


def _separators(content: Array, separator: int, skip: int) -> int:
    count = 0
    for span in spans(len(content), _SCANNED_BYTES):
        piece = content[span]
        if skip:
            ends = np.flatnonzero(piece == ord("\n"))
            piece, skip = (piece[ends[skip - 1] :], 0) if len(ends) >= skip else (piece[:0], skip - len(ends))
        count += int(np.count_nonzero(piece == separator))
    return count


def rows_frame(rows: Sequence[Numbered], layout: Layout) -> pl.DataFrame:
    columns = list(zip(*(row for _, row in rows), strict=True)) or [()] * layout.width
    series = [pl.Series(str(position), column, pl.String).replace("", None) for position, column in enumerate(columns)]
    return pl.DataFrame([*series, pl.Series("line", [line for line, _ in rows], pl.Int64)])


def frame_source(frame: pl.DataFrame, layout: Layout, reading: Reading) -> Source:
    *columns, lines = frame.get_columns()

    def literal(position: int) -> Cells:
        column = columns[position]
        return polars_cells(column.fill_null("") if column.dtype == pl.String else column)

    def fetch(position: int) -> Cells:
        column = columns[position]
        if column.dtype == pl.Int32 and -(2**24) <= column.min() and column.max() <= 2**24:  # type: ignore[operator]
            return Cells("number", column.cast(pl.Float32).to_numpy())
        return column.dtype == pl.String and _plain_numbers(column, reading) or literal(position)

    source = untyped_source(layout, frame.height, fetch)
    source.literal, source.series, source.row_numbers = literal, columns.__getitem__, lines.to_numpy()
    return source


def _plain_numbers(column: pl.Series, reading: Reading) -> Cells | None:
    """A column of plain numbers and blanks, without making a Python string of each. None for any other."""
    markers = number_markers(reading)
    sample = [text for text in map(tidy, column.drop_nulls().head(50).to_list()) if text not in markers]
    if not _are_plain(sample, reading):
        return None
    numbers = column.cast(pl.Float64, strict=False)
    if numbers.null_count() > column.null_count():
        numbers = column.str.strip_chars().cast(pl.Float64, strict=False)
    values = numbers.to_numpy()
    unread = column.filter(np.isnan(values)).drop_nulls().unique().head(100).to_list()
    if not markers.issuperset(map(tidy, unread)):
        return None
    if all(text.lstrip("-+").isdigit() for text in sample) and (column.str.len_bytes() > 1).any():
        if column.str.contains(r"^\s*(0[0-9]+|-?[0-9]{16,})\s*$").any():
            return None
    return Cells("number", values, markers=tuple(sorted(filter(None, unread))))
