"""Where the table is among a file's rows: below titles, above notes and totals, beside empty columns."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hornbeam.data.cells import Cells, Source
from hornbeam.data.limits import check_width
from hornbeam.data.names import Finder, counted, default_names, distinct_names
from hornbeam.data.numbers import is_number, numbers_in
from hornbeam.data.reading import Reading
from hornbeam.data.values import text_cells
from hornbeam.data.words import NO_AMOUNT, tidy
from hornbeam.errors import DataError
from hornbeam.notices import notice

Row = Sequence[str]
Numbered = tuple[int, Row]  # with the line on which it starts

HEAD_ROWS = 200
_TOTAL = re.compile(
    r"(grand |overall )?(totals?|sum|summe|gesamt|totale|totaal|合計|合计)( ?\(.*\))?:?", re.I
).fullmatch
_INDEX_NAMES = ("", "Unnamed: 0", "__index_level_0__")


@dataclass
class Layout:
    header: Row | None  # as it is written, with an empty name added above R's row labels
    width: int
    start: int  # the rows above the first row of data
    keeps_empty: bool = False  # whether a row of empty cells is a case whose values are all unknown


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_comment(row: Row) -> bool:
    return bool(row) and row[0].lstrip().startswith("#") and not row[0].lstrip().startswith("#N/A")


class _Shape:
    """What the rows of data look like, going by the lower half of a file's first rows."""

    def __init__(self, rows: list[Row]) -> None:
        lengths = [len(row) for row in rows]
        length = max(set(lengths), key=lambda length: (lengths.count(length) * min(length, 2), length))
        body = [row for row in rows if len(row) == length]
        body = body[len(body) // 2 :][:20]
        self.columns = [[tidy(cell) for cell in column] for column in zip(*body, strict=True)]
        self.width = max(1, sum(map(any, self.columns)))
        self.numeric = [at for at, column in enumerate(self.columns) if 2 * sum(map(is_number, column)) > len(column)]

    def is_sparse(self, row: Row) -> bool:
        return 2 * _filled(row) <= self.width

    def numbers(self, row: Row) -> int:
        return sum(is_number(tidy(row[at])) for at in self.numeric if at < len(row))

    def words(self, row: Row) -> int:
        """How many of the columns of numbers hold something else in this row."""
        return sum(tidy(row[at]) not in NO_AMOUNT for at in self.numeric if at < len(row)) - self.numbers(row)

    def is_header(self, row: Row) -> bool:
        if self.numeric:
            return not self.numbers(row) and self.words(row) > 0
        return not any(tidy(cell) in column for cell, column in zip(row, self.columns, strict=False))


def _is_title(row: Row, below: Row, adjacent: bool, shape: _Shape) -> bool:
    if shape.is_sparse(row):  # a header may leave names empty, but then data follows at once
        names_some = len(row) >= shape.width and (_filled(row) > 1 or not row[0].strip()) and not _is_comment(row)
        return not (names_some and adjacent and not shape.is_sparse(below) and not shape.is_header(below))
    if _is_comment(row) and (_is_comment(below) or len(row) != len(below)):
        return True
    odd = _is_comment(row) or len(row) != len(below) or not adjacent and bool(shape.numeric)
    return odd and (shape.is_header(below) or shape.is_sparse(below) and len(row) < shape.width)


def layout_of(rows: Sequence[Row], reading: Reading, target: str | None, quoted_labels: bool = False) -> Layout:
    """Find the header among a file's first rows. `target` is the column that a labelled table would have."""
    used = [at for at in range(reading.skip_rows or 0, len(rows)) if _filled(rows[at])]
    if not used:
        raise DataError("The file is empty." if not reading.skip_rows else "No rows are left after `skip_rows`.")
    check_width(len(rows[used[-1]]))
    shape = _Shape([rows[at] for at in used])
    top = 0
    while reading.skip_rows is None and top + 1 < len(used):
        row, below = rows[used[top]], rows[used[top + 1]]
        if reading.header is False:
            if not _is_comment(row) and (len(row) >= len(shape.columns) or not shape.is_sparse(row)):
                break
        elif not _is_title(row, below, used[top + 1] == used[top] + 1, shape):
            break
        top += 1
    first = used[top]
    if top:
        notice(f"Skipped {counted(first, 'row')} above the table. `skip_rows` sets how many.")
    if reading.header is False:
        return Layout(None, len(rows[first]), first, target is not None)
    header, start = rows[first], first + 1
    if quoted_labels and len(shape.columns) == len(header) + 1 and any(shape.columns[-1]):
        header = ["", *header]
    if len(used) > top + 3 and shape.words(rows[used[top + 1]]) == len(shape.numeric) > 1:
        start = used[top + 1] + 1
        notice(f"Skipped row {start}, which has words, such as units, in every column of numbers.")
    return Layout(header, len(header), start, target is not None and Finder(header).find(target) is None)


def data_rows(rows: Iterable[Numbered], layout: Layout) -> Iterator[Numbered]:
    """The rows of data, each as wide as the table, without empty rows, comments, repeated headers and closing notes."""
    width, header = layout.width, layout.header
    named = width if header is None else max((at + 1 for at, name in enumerate(header) if name.strip()), default=width)
    gap: list[int] = []
    note: Numbered | None = None
    for line, row in rows:
        empty = not (row and row[0].strip()) and not _filled(row)
        if empty and not (layout.keeps_empty and len(row) == width):
            gap.append(line)
            continue
        if len(row) != width or gap or note:
            if len(row) < named and _is_comment(row):
                continue
            if (gap or note) and (len(row) < named or width > 2 and _filled(row) == 1 and _is_prose(row[0])):
                note = note or (line, row)
                continue
            if note and len(note[1]) == width:
                yield note
            elif note or len(row) < named or _filled(row[width:]):
                line, row = note or (line, row)
                first = "header" if header else "first row"
                raise DataError(f"Line {line} has {counted(len(row), 'cell')}, but the {first} has {width}.")
            if width == 1 and layout.keeps_empty:
                yield from ((empty_line, [""]) for empty_line in gap)
            row, gap, note = [*row[:width], *[""] * (width - len(row))], [], None
        if row != header or width == 1:
            yield line, row
    if note:
        notice(f"Skipped the notes below the table, from line {note[0]}.")


def _is_prose(cell: str) -> bool:
    return " " in cell.strip() and not is_number(tidy(cell))


def grid_source(rows: Sequence[Numbered], layout: Layout) -> Source:
    columns = list(zip(*(row for _, row in rows), strict=True)) or [()] * layout.width
    source = untyped_source(layout, len(rows), lambda position: text_cells(columns[position]))
    source.row_numbers = [line for line, _ in rows]
    return source


def untyped_source(layout: Layout, n_rows: int, fetch: Callable[[int], Cells]) -> Source:
    names = default_names(layout.width) if layout.header is None else [name.strip() for name in layout.header]
    return Source(names, n_rows, fetch, named=layout.header is not None, typed=False)


def without_padding(source: Source, keep_index: bool = False) -> Source:
    """Leave out the columns that have neither name nor cells, and an unnamed index; name the rest apart."""
    kept = list(range(len(source.names)))
    if source.named and source.n_rows:
        kept = [at for at in kept if source.names[at] or not _is_empty(source.column(at))]
        may_be_index = not keep_index and len(kept) > 1 and source.names[kept[0]] in _INDEX_NAMES
        if may_be_index and _is_index(source.column(kept[0])):
            notice("Left out the first column, which is an index without a name.")
            del kept[0]
    names = distinct_names([source.names[at] for at in kept])
    if len(kept) == len(source.names):
        return replace(source, names=names)
    return source.selected(kept, names)


def _is_empty(cells: Cells) -> bool:
    return not any(map(str.strip, cells.texts)) if cells.kind == "text" else bool(cells.blank().all())


def _is_index(cells: Cells) -> bool:
    """Distinct labels or whole numbers, or row numbers that start again, as those of joined tables do."""
    if cells.kind == "text" and not all(text.strip().isdigit() for text in cells.texts if text):
        return len(cells.texts) == len(cells.values) and not all(is_number(tidy(text)) for text in cells.texts if text)
    values = _amounts(cells)
    values = values[~np.isnan(values)]
    counts_up = 2 * np.count_nonzero(np.diff(values) == 1) > len(values)
    return bool((values == np.rint(values)).all() and (counts_up or len(np.unique(values)) == len(values)))


def _amounts(cells: Cells) -> np.ndarray:
    if cells.kind != "text":
        return np.where(cells.blank(), np.nan, cells.values)
    numbers = numbers_in([tidy(text) or "?" for text in cells.texts])
    return cells.spread(numbers.under("comma" if numbers.notations() == {"comma"} else "point"))


def without_total(source: Source, last: Row) -> Source:
    """Leave out a last row that is labelled as a total, or that has gaps and otherwise the sums of its columns."""
    cells = [tidy(cell) for cell in last]
    words = [at for at, cell in enumerate(cells) if cell not in NO_AMOUNT and not is_number(cell)]
    numbers = [at for at, cell in enumerate(cells) if is_number(cell)]
    labelled = len(words) == 1 and bool(_TOTAL(cells[words[0]]))
    if source.n_rows < 3 or len(cells) < 2 or not labelled and (words or all(cells) or len(numbers) < 2):
        return source
    if labelled:
        label = source.column(words[0])
        if label.counts()[label.values[-1]] > 1:
            return source
        among_numbers = 2 * sum(is_number(tidy(text)) for text in label.texts[:20]) > len(label.texts[:20])
        is_total = not all(cells) or among_numbers or any(_sums_up(source.column(at)) for at in numbers)
    else:
        is_total = all(_sums_up(source.column(at)) for at in numbers)
    if not is_total:
        return source
    notice("Left out the last row, which holds totals.")
    return source.shortened()


def _sums_up(cells: Cells) -> bool:
    values = _amounts(cells)
    return bool(np.count_nonzero(values[:-1]) > 1 and np.isclose(np.nansum(values[:-1]), values[-1], rtol=1e-3, atol=0))
