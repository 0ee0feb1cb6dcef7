"""Cutting a large CSV file between its rows, so that workers can read it side by side."""

import io
from codecs import BOM_UTF8
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hornbeam.cluster.parts import FilePart
from hornbeam.cluster.running import Runner, task
from hornbeam.data.cells import Source
from hornbeam.data.delimited import Delimited
from hornbeam.data.formats import delimited_file, opened_file
from hornbeam.data.layout import grid_source
from hornbeam.data.margins import without_padding
from hornbeam.errors import DataError
from hornbeam.threads import spans

RANGE_BYTES = 1 << 24


class _Reader:
    """What the first rows showed of a file, for reading any range of the others."""

    def __init__(self, file: Delimited, encoding: str) -> None:
        self.file, self.encoding, file.head = file, encoding, ""
        head = without_padding(grid_source(list(enumerate(file.layout.sample)), file.layout))
        self.kept, self.names = head.origins, head.names

    def read(self, content: bytes, lines_above: int, last: bool) -> Source:
        text = io.TextIOWrapper(io.BytesIO(content), self.encoding, newline="")
        return next(self.file.sources("", text, lines_above, whole=True, last=last)).selected(self.kept, self.names)


class TextRange(FilePart):
    def __init__(self, file: FilePart, reader: _Reader, start: int, stop: int, lines_above: int) -> None:
        vars(self).update(vars(file))
        self.reader, self.start, self.stop, self.lines_above = reader, start, stop, lines_above

    def _read(self) -> Source:
        try:
            return self.reader.read(_bytes(self.path, self.start, self.stop), self.lines_above, self.stop == self.size)
        except UnicodeError:
            raise DataError(f"The file is not {self.reader.encoding.upper()} text. Set `encoding`.") from None


def _bytes(path: str, start: int, stop: int) -> bytes:
    with open(path, "rb") as stream:
        stream.seek(start)
        return stream.read(stop - start)


class _Marks(NamedTuple):
    n_quotes: int
    n_lines: int
    # Where the first row to begin in the stretch does, and the lines that end before it: if the stretch begins outside
    # quotes, and if it begins inside them.
    starts: list[tuple[int, int]]


def _marks(path: str, start: int, stop: int) -> _Marks:
    content = np.frombuffer(_bytes(path, start, stop), np.uint8)
    quotes, ends = np.flatnonzero(content == ord('"')), np.flatnonzero(content == ord("\n"))
    # After a stray quote no line seems to end a row. Then the first is taken, and the reader checks it.
    lines = [int(np.argmax(np.searchsorted(quotes, ends) % 2 == inside)) for inside in (0, 1) if len(ends)]
    return _Marks(len(quotes), len(ends), [(start + int(ends[line]) + 1, line + 1) for line in lines])


def text_ranges(file: FilePart, runner: Runner) -> list[FilePart]:
    """The file itself where it is small, compressed, or not in lines of delimited bytes."""
    if file.size <= RANGE_BYTES:
        return [file]
    with opened_file(file.path, file.reading) as opened:
        if opened.format not in ("csv", "tsv") or not opened.path or not "a\n".encode(opened.encoding).endswith(b"a\n"):
            return [file]
        first_rows = delimited_file(opened, opened.text(), file.reading, file.target)
    if "\r" in (first_rows.top + first_rows.head[:10_000]).replace("\r\n", "")[:-1]:
        return [file]
    with open(file.path, "rb") as stream:
        top = sum(len(stream.readline()) for _ in range(first_rows.skipped))
        top = top or len(BOM_UTF8) * (stream.read(len(BOM_UTF8)) == BOM_UTF8)
    reader = _Reader(first_rows, "utf-8" if opened.encoding == "utf-8-sig" else opened.encoding)
    size = -(-(file.size - top) // max(1, -(-(file.size - top) // RANGE_BYTES)))  # even, so that the last is not a stub
    stretches = [task(_marks, file.path, top + span.start, top + span.stop) for span in spans(file.size - top, size)]
    n_quotes, n_lines, starts = 0, first_rows.skipped, {top: first_rows.skipped}
    for index, marks in enumerate(runner.results(stretches, "Finding rows")):
        if index and marks.starts:
            start, lines = marks.starts[n_quotes % 2]
            starts[start] = n_lines + lines
        n_quotes, n_lines = n_quotes + marks.n_quotes, n_lines + marks.n_lines
    return [TextRange(file, reader, start, stop, starts[start]) for start, stop in pairwise({**starts, file.size: 0})]
