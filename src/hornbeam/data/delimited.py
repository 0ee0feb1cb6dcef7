"""CSV and its kin. The standard library reads small and irregular files, and polars reads the rest."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, TextIO

from hornbeam.data.cells import Source
from hornbeam.data.layout import HEAD_ROWS, Layout, Numbered, data_rows, grid_source, layout_of, without_total
from hornbeam.data.limits import MAX_CELL_CHARACTERS
from hornbeam.data.reading import Reading
from hornbeam.errors import DataError

SMALL_FILE = 1 << 19  # characters; up to here, importing polars costs more than it saves
BATCH = 1 << 23  # characters
_SLOW_BATCH_CELLS = 1 << 20
_SEPARATORS = "\t;,|"  # the first wins a tie


def _separator_in(lines: list[str]) -> str:
    """The one that gives the most rows the same number of cells."""

    def agreement(separator: str) -> int:
        rows = [row for row in islice(csv.reader(lines, delimiter=separator), HEAD_ROWS) if row]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        count = max(widths.values(), default=0)
        return count if 2 * count >= len(rows) or rows and len(rows[0]) > 1 else 0

    best = max(_SEPARATORS, key=agreement)
    return best if agreement(best) else ","


class Delimited:
    """A file whose first rows have been looked at."""

    def __init__(self, text: TextIO, reading: Reading, target: str | None, separator: str | None) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
        self.text, self.reading = text, reading
        self.lines = text.readlines(SMALL_FILE)
        self.lines += islice(text, (reading.skip_rows or 0) + 20)
        self.small = not (more := text.readline())
        self.lines += [more] * bool(more)
        sample = self.lines[reading.skip_rows or 0 :][: 2 * HEAD_ROWS]
        if any(4 * line.count("\0") > len(line) for line in sample[:2]):
            raise DataError("The file is not UTF-8 text. If it is text, set `encoding`, for example to utf-16-le.")
        if sample and (stated := re.fullmatch(r'"?sep=([^"\r\n])"?\s*', sample[0])):
            separator, self.lines[reading.skip_rows or 0] = separator or stated[1], "\n"
        try:
            self.separator = separator or _separator_in(sample)
            self.spaced = self.separator == " " or any(f'{self.separator} "' in line for line in sample)
            reader = csv.reader(self.lines, delimiter=self.separator, skipinitialspace=self.spaced)
            head = [(row, reader.line_num) for row in islice(reader, (reading.skip_rows or 0) + HEAD_ROWS)]
        except csv.Error as error:
            raise DataError(f"The file is not a table of text: {error}.") from None
        if len(head) > 1 and head[-2][1] + 1 < head[-1][1] == len(self.lines):  # its quote may never close
            del head[-1]
        rows = [row for row, _ in head]
        quoted_labels = all(line.startswith('"') for line in sample[:5])
        self.layout: Layout = layout_of(rows, reading, target, quoted_labels)
        self.sample = [row for row in rows[self.layout.start :] if len(row) == self.layout.width]
        self.skipped = head[self.layout.start - 1][1] if self.layout.start else 0

    def _records(self, lines: Iterable[str], skipped: int) -> Iterator[Numbered]:
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=self.spaced, strict=True)
        line = skipped + 1
        try:
            for row in reader:
                yield line, row
                line = skipped + reader.line_num + 1
        except csv.Error as error:
            fault = (
                "a cell past the limit of size"
                if "limit" in str(error)
                else "a quote that is not closed where its cell ends"
            )
            raise DataError(f"Line {line} has {fault}.") from None

    def frames(self) -> Iterator[Any]:
        """The rows in batches, as frames of text. After the first irregular batch, each row is looked at."""
        from hornbeam.data.bulk import regular_frame, rows_frame

        block, skipped = "".join(self.lines[self.skipped :]), self.skipped
        while block := block + self.text.read(BATCH) + self.text.readline():
            if '"' in block and block.count('"') % 2:
                block += "".join(_to_closing_quote(self.text))
            frame = None if self.spaced else regular_frame(block.encode(), self.layout, self.separator, 0, skipped, {})
            if frame is None:
                break
            yield frame
            block, skipped = "", skipped + block.count("\n")
        rows = data_rows(self._records(chain(io.StringIO(block, newline=""), self.text), skipped), self.layout)
        while batch := list(islice(rows, _SLOW_BATCH_CELLS // self.layout.width + 1)):
            yield rows_frame(batch, self.layout)

    def source(self, frame: Any, last: bool) -> Source:
        from hornbeam.data.bulk import frame_source

        source = frame_source(frame, self.layout, self.reading)
        source.separator = self.separator
        if not (last and frame.height):
            return source
        return without_total(source, ["" if cell is None else str(cell) for cell in frame.row(-1)[:-1]])

    def whole(self, path: str | None = None) -> Source:
        """With the `path` of a plain UTF-8 file, polars reads it in place and parses its numbers on the way."""
        if self.small:
            rows = list(data_rows(self._records(self.lines[self.skipped :], self.skipped), self.layout))
            source = grid_source(rows, self.layout)
            source.separator = self.separator
            return without_total(source, rows[-1][1]) if rows else source
        import polars as pl

        from hornbeam.data.bulk import number_types, regular_frame, rows_frame

        frame = None
        if path and not self.spaced and all(line.endswith("\n") for line in self.lines[: self.skipped + 1]):
            types = number_types(self.sample, path, self.separator, self.reading)
            frame = regular_frame(path, self.layout, self.separator, self.skipped, self.skipped, types)
        if frame is None:
            frame = pl.concat([rows_frame([], self.layout), *self.frames()])
        return self.source(frame, last=True)

    def batches(self) -> Iterator[Source]:
        """At least one batch, however few the rows."""
        frames = iter(()) if self.small else self.frames()
        frame = next(frames, None)
        if frame is None:
            self.small = True
            yield self.whole()
        while frame is not None:
            following = next(frames, None)
            if following is not None and following.height < 3:  # too few to tell a total row by
                frame = frame.vstack(following)
                continue
            yield self.source(frame, last=following is None)
            frame = following


def _to_closing_quote(text: TextIO) -> Iterator[str]:
    """The lines that end a quoted cell. A stray quote has none, so the search gives up."""
    for line in islice(text, 10_000):
        yield line
        if line.count('"') % 2:
            return
