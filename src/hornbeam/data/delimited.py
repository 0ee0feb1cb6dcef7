"""CSV and its kin. The `csv` module and `data_rows` say what a file means; `bulk` only speeds up regular stretches."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice, tee
from typing import Any, TextIO

from hornbeam.data.cells import Source
from hornbeam.data.layout import HEAD_ROWS, Numbered, data_rows, grid_source, layout_of
from hornbeam.data.limits import MAX_CELL_CHARACTERS
from hornbeam.data.margins import without_total
from hornbeam.data.reading import Reading
from hornbeam.errors import DataError
from hornbeam.forks import polars_is_stuck

SMALL_FILE = 1 << 19  # characters; up to here, importing polars costs more than it saves
BATCH = 1 << 23  # characters
_SLOW_BATCH_CELLS = 1 << 20
_SEPARATORS = "\t;,| "  # the first wins a tie
_QUOTED = re.compile(r'"(?:[^"]|"")*+"').fullmatch


def _separator_in(lines: list[str]) -> str:
    """The one that gives the most rows the same number of cells. Text is full of spaces, so those must suit all."""

    def agreement(separator: str) -> int:
        spaced = separator == " "
        reader = csv.reader(map(str.strip, lines) if spaced else lines, delimiter=separator, skipinitialspace=spaced)
        rows = [row for row in islice(reader, HEAD_ROWS) if row]
        count = max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
        if spaced:
            quoted = bool(rows) and len(rows[0]) > 1 and all(map(_QUOTED, re.split('(?<=") (?=")', lines[0].strip())))
            return len(rows) * (quoted or count == len(rows) > 2 and len(rows[0]) > 2)
        return count if 2 * count >= len(rows) or rows and len(rows[0]) > 1 else 0

    counts = {separator: agreement(separator) for separator in filter("".join(lines).__contains__, _SEPARATORS)}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else ","


class Delimited:
    """What a file's first rows show. `head` is the text that was read below the header, which is `top` long."""

    def __init__(self, text: TextIO, reading: Reading, target: str | None, separator: str | None) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
        self.reading, above = reading, reading.skip_rows or 0
        lines = text.readlines(SMALL_FILE) + list(islice(text, above + HEAD_ROWS))
        sample = lines[above:][: 2 * HEAD_ROWS]
        if any(4 * line.count("\0") > len(line) for line in sample[:2]):
            raise DataError("The file is not UTF-8 text. If it is text, set `encoding`, for example to utf-16-le.")
        stated = re.fullmatch(r'"?sep=([^"\r\n])"?\s*', sample[0]) if sample else None
        try:
            self.separator = separator or (stated[1] if stated else _separator_in(sample))
        except csv.Error as error:
            raise DataError(f"The file is not a table of text: {error}.") from None
        self.spaced = self.separator == " " or any(f'{self.separator} "' in line for line in sample)
        self.tabs = Counter(line.count("\t") for line in sample).most_common(1)[0][0] if sample else 0
        head = list(islice(self._records(lines, 0, strict=False), above + HEAD_ROWS))
        if len(head) > 1 and head[-1][0] < len(lines) and len(head) < above + HEAD_ROWS:  # its quote may never close
            head[-1] = head[-1][0], []
        rows = [[] if stated and line == above + 1 else row for line, row in head]
        self.layout = layout_of(rows, reading, target, all(line.startswith('"') for line in sample[:5]))
        start, self.layout.separator = self.layout.start, self.separator
        self.skipped = head[start][0] - 1 if start < len(head) else len(lines)
        self.top, self.head = "".join(lines[: self.skipped]), "".join(lines[self.skipped :])

    def _records(self, lines: Iterable[str], skipped: int, strict: bool = True) -> Iterator[Numbered]:
        """Most TSV has no quoting: there a quote that is not closed, or that would join whole rows, is plain text."""
        tabbed = self.separator == "\t"
        lines = (line.strip(" \r\n") + "\n" for line in lines) if self.separator == " " else lines
        ahead, behind = tee(lines) if tabbed else (lines, ())
        reader = csv.reader(ahead, delimiter=self.separator, skipinitialspace=self.spaced, strict=strict or tabbed)
        while True:
            first = skipped + reader.line_num + 1
            try:
                row = next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                if (big := "limit" in str(error)) and first == skipped + reader.line_num or not tabbed:
                    fault = "a cell past the limit of size" if big else "a quote that is not closed where its cell ends"
                    raise DataError(f"Line {first} has {fault}.") from None
                row = None
            taken = list(islice(behind, skipped + reader.line_num + 1 - first)) if tabbed else ()
            suspect = taken and self.tabs and (len(taken) > 1 or len(row or ()) <= self.tabs)
            if row is None or suspect and all(line.count("\t") == self.tabs for line in taken if line.strip()):
                for number, line in enumerate(taken, first):
                    cells = line.rstrip("\r\n").split("\t") if line.strip("\r\n") else []
                    yield number, [cell[1:-1].replace('""', '"') if _QUOTED(cell) else cell for cell in cells]
            else:
                yield first, row

    def _rows(self, block: str, text: TextIO, skipped: int) -> Iterator[Numbered]:
        return data_rows(self._records(chain(io.StringIO(block, newline=""), text), skipped), self.layout)

    def _frames(self, block: str, text: TextIO, skipped: int) -> Iterator[Any]:
        """The rows in batches, as frames of text. From the first irregular batch on, each row is looked at."""
        from hornbeam.data.bulk import regular_frame, rows_frame

        while block := block + text.read(BATCH) + text.readline():
            block += "".join(self._to_end_of_row(block, text))
            # A line goes first, since polars takes some openings for those of packed files.
            frame = None if self.spaced else regular_frame(f"\n{block}".encode(), "\n", skipped, self, {})
            if frame is None:
                break
            yield frame
            block, skipped = "", skipped + block.count("\n")
        rows = self._rows(block, text, skipped)
        while batch := list(islice(rows, _SLOW_BATCH_CELLS // self.layout.width + 1)):
            yield rows_frame(batch, self.layout)
        yield rows_frame([], self.layout)

    def _to_end_of_row(self, block: str, text: TextIO) -> Iterator[str]:
        """The lines that close a quoted cell, or that follow a gap. A stray quote has none, so the search gives up."""
        quotes, line = block.count('"') if '"' in block else 0, block[block.rfind("\n", 0, -1) + 1 :]
        for _ in range(10_000):
            if not quotes % 2 and line.strip() or not (line := text.readline()):
                return
            quotes += line.count('"')
            yield line

    def sources(
        self, block: str, text: TextIO, skipped: int, *, whole: bool, last: bool = True, path: str | None = None
    ) -> Iterator[Source]:
        """The rows of a block and of the text after it, in one batch or more. A `path` holds the same in UTF-8."""
        block += text.read(max(0, SMALL_FILE - len(block))) + text.readline()
        if len(block) < SMALL_FILE or polars_is_stuck():
            rows = list(self._rows(block, text, skipped))
            yield without_total(rows, partial(grid_source, layout=self.layout), rows[-1][1] if rows and last else ())
            return
        import polars as pl

        from hornbeam.data.bulk import frame_source, read_in_place

        frame = read_in_place(path, self) if path and whole and not self.spaced else None
        frames = self._frames(block, text, skipped)
        if frame is None:
            frame = pl.concat(frames) if whole else next(frames)
            for following in frames:
                if following.height >= min(frame.height, 1000) > 0:  # enough to tell a row of totals by
                    yield frame_source(frame, self, path)
                    frame = frame.clear()
                frame = frame.vstack(following)
        last_row = frame.row(-1)[:-1] if last and frame.height else ()
        yield without_total(frame, partial(frame_source, file=self, path=path), last_row)
