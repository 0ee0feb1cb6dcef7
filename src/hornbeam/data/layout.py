"""Where the table is among a file's rows. A row is skipped only if it cannot be data."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from hornbeam.data.cells import Cells, Source
from hornbeam.data.dates import is_date
from hornbeam.data.limits import check_width
from hornbeam.data.names import Finder, counted, default_names, listing
from hornbeam.data.numbers import is_number, is_plain
from hornbeam.data.reading import Reading
from hornbeam.data.values import text_cells
from hornbeam.data.words import NO_AMOUNT, all_tidy, tidy
from hornbeam.errors import DataError
from hornbeam.kernels.records import Array
from hornbeam.notices import notice, warn

Row = Sequence[str]
Numbered = tuple[int, Row]  # with the line on which it starts

HEAD_ROWS = 200
_NOTE = re.compile(r"[#*©†]|\(.* |[^:]+:( |$)").match
_BRACKETED = re.compile(r"[(\[]\D.*[)\]]").fullmatch
_UNIT = re.compile(r"\S+/\S+|(year|month|week|day|hour|minute|second|count|unit|degree|per ?cent)s?", re.I).fullmatch
_DASHES = re.compile(r"[ :]*-[- :]*").fullmatch
_TYPES = {*"continuous discrete string time int integer float double numeric nominal bool boolean str".split()}
_ORANGE_ROLES = {"", *"class meta ignore weight c m i w".split()}


def _filled(row: Row) -> int:
    return len(list(filter(str.strip, row)))


def _is_comment(row: Row) -> bool:
    return bool(row) and row[0].lstrip().startswith("#") and not row[0].lstrip().startswith("#N/A")


class _Shape:
    """What the rows of data look like, going by the lower half of a file's first rows."""

    def __init__(self, rows: list[Row]) -> None:
        lengths = Counter(map(len, rows))
        length = max(lengths, key=lambda length: (lengths[length] * min(length, 2), length))
        body = [row for row in rows if len(row) == length]
        self.columns = [all_tidy(column) for column in zip(*body[len(body) // 2 :][:20], strict=True)]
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

    def is_title(self, row: Row, below: Row, adjacent: bool) -> bool:
        if self.is_sparse(row):  # a header may leave names empty, but then data follows at once
            names_some = len(row) >= self.width and (_filled(row) > 1 or not row[0].strip()) and not _is_comment(row)
            return not (names_some and adjacent and not self.is_sparse(below) and not self.is_header(below))
        if _is_comment(row) and (_is_comment(below) or len(row) != len(below)):
            return True
        odd = _is_comment(row) or len(row) != len(below) or not adjacent and bool(self.numeric)
        return odd and (self.is_header(below) or self.is_sparse(below) and len(row) < self.width)


@dataclass
class Layout:
    header: Row | None  # as it is written, with an empty name added above R's row labels
    width: int
    start: int  # the rows above the first row of data
    shape: _Shape
    sample: list[Row]  # the first rows of data
    keeps_empty: bool  # whether a row of empty cells is a case whose values are all unknown
    repeated: Row | None = None  # the header, if a row like it cannot be data
    separator: str = ""

    def is_note(self, row: Row, follows_one: bool) -> bool:
        """Whether a row below the table is a remark, and unlike anything in the column where it begins."""
        at, text = next((at, tidy(cell)) for at, cell in enumerate(row) if cell.strip())
        short, fuller = len(row) < self.width, [one for one in self.sample if _filled(one) > 1]
        if not short and (_filled(row) > 1 or not fuller) or at >= self.width:
            return False
        above = [one[at] for one in fuller]
        if is_number(text) or is_date(text) or text in above:
            return False
        if _NOTE(text):
            return not any(map(_NOTE, above))
        if self.shape.numbers(row):
            return False
        longest = max((len(cell.split()) for cell in above), default=0)
        wordy = (" " in text or short and text not in NO_AMOUNT) and not text[0].isdigit()
        longer = follows_one and short or len(text.split()) > longest + 2
        return wordy and at in self.shape.numeric or longest < 4 and longer


def layout_of(rows: Sequence[Row], reading: Reading, target: str | None, quoted_labels: bool = False) -> Layout:
    """Find the header among a file's first rows. `target` is given where the table need not have that column."""
    used = [at for at in range(reading.skip_rows or 0, len(rows)) if any(map(str.strip, rows[at]))]
    if not used:
        raise DataError("The file is empty." if not reading.skip_rows else "No rows are left after `skip_rows`.")
    check_width(len(rows[used[-1]]))
    shape = _Shape([rows[at] for at in used])
    length, top = len(shape.columns), 0
    while reading.skip_rows is None and top + 1 < len(used):
        row = rows[used[top]]
        if reading.header is not False:
            if not shape.is_title(row, rows[used[top + 1]], used[top + 1] == used[top] + 1):
                break
        elif not (_is_comment(row) and (len(row) != length or shape.words(row) and row[0].startswith("# "))):
            if len(row) >= length or not shape.is_sparse(row) or shape.numbers(row):
                break
        top += 1
    first = used[top]
    if top:
        notice(f"Skipped {counted(first, 'row')} above the table. `skip_rows` sets how many.")
    if reading.header is False:
        width = len(rows[first])
        while not top and first > (reading.skip_rows or 0) and len(rows[first - 1]) == width:
            first -= 1  # a row of empty cells may be a case
        return Layout(None, width, first, shape, [row for row in rows[first:] if len(row) == width], target is not None)
    header = rows[first]
    if quoted_labels and length == len(header) + 1 and any(shape.columns[-1]):
        header = ["", *header]
    below = [at for at in used[top + 1 :] if len(rows[at]) == len(header)]
    others = [at for at in below if rows[at] != header]
    if shape.words(header) or len(below) - len(others) <= max(1, len(below) / 5):  # as where files were joined
        below = others
    sample = [rows[at] for at in below]
    is_data = _may_be_data(header, sample, shape)
    if is_data and reading.header is None and target is None:
        raise DataError(
            f"The first row has {listing(header)}, like the rows below it. Set `header` to say whether those are names."
        )
    keeps_empty = target is not None and Finder(header).find(target) is None
    layout = Layout(header, len(header), first + 1, shape, sample, keeps_empty)
    if len(header) > 1 and not is_data and not all(is_number(tidy(name)) for name in header if name.strip()):
        layout.repeated = header
    if len(sample) > 2 and below[0] == used[top + 1] and (count := _descriptions(sample, shape, below[0] + 1)):
        layout.start, layout.sample = below[count - 1] + 1, sample[count:]
        notice(f"Skipped {counted(count, 'row')} below the header, with a rule or the columns' units or types.")
    return layout


def _may_be_data(header: Row, sample: list[Row], shape: _Shape) -> bool:
    """Whether more of the names are like their columns' cells than unlike them."""
    if shape.words(header):
        return False
    names, votes = all_tidy(header), 0
    numbers = [float(name) for name in names if is_plain(name)]
    count_up = len(numbers) > 1 and numbers == [numbers[0] + step for step in range(len(numbers))]  # 0, 1, 2 or years
    for at, (name, column) in enumerate(zip(names, map(all_tidy, zip(*sample, strict=True)), strict=False)):
        if name in NO_AMOUNT or count_up and is_plain(name):
            continue
        if at in shape.numeric:
            values = [float(cell) for cell in column if is_plain(cell)] if is_plain(name) else []
            votes += -1 if values and abs(float(name) - values[0]) > 3 * (max(values) - min(values)) else 1
        elif is_date(column[-1]):
            votes += 1 if is_date(name) else -len(names)
        else:
            votes += 1 if name in column else -(2 * len(set(column)) <= len(column))
    return votes > 0


def _descriptions(sample: list[Row], shape: _Shape, line: int) -> int:
    """How many rows below the header describe the columns: a rule, units, or Orange's two of types and roles."""
    if _DASHES("".join(sample[0])) and not any(set(sample[0]) & set(row) - {""} for row in sample[1:]):
        if any("---" in cell for cell in sample[0]):
            return 1
        warn(f"Line {line} holds only dashes, and is read as a row of data. Delete it if it stands for units.")
    cells = {at: cell for at, cell in enumerate(all_tidy(sample[0])) if cell not in NO_AMOUNT}
    if not cells or any(tidy(row[at]) == cell for row in sample[2:] for at, cell in cells.items()):
        return 0
    kinds = {cell.lower() for cell in cells.values()}
    spelt_out = not _TYPES.isdisjoint(kinds)
    if all(kind in _TYPES or kind in ("c", "d", "s", "t") or " " in kind for kind in kinds) and (
        _ORANGE_ROLES.issuperset(sample[1]) and (spelt_out or "class" in sample[1] or shape.words(sample[0]))
    ):
        return 2
    if len(cells) > 1 and len(cells) == len(sample[0]) and kinds <= _TYPES | {"text", "date", "number", "category"}:
        raise DataError(f"Line {line} has {listing(sample[0])}, which look like types and not like data. Delete it.")
    if not all(_BRACKETED(cell) or at in shape.numeric and not cell[0].isdigit() for at, cell in cells.items()):
        return 0
    units = sum(bool(_BRACKETED(cell) or _UNIT(cell)) or is_number(f"1 {cell}") for cell in cells.values())
    return int(2 * units >= len(cells) and shape.words(sample[0]) > 0 and not shape.numbers(sample[0]))


def data_rows(rows: Iterable[Numbered], layout: Layout) -> Iterator[Numbered]:
    """The rows of data, each as wide as the table, without empty rows, comments, repeated headers and closing notes."""
    width, header = layout.width, layout.header
    named = width if header is None else max((at + 1 for at, name in enumerate(header) if name.strip()), default=width)
    comments = not any(_is_comment(row) and _filled(row) > 1 for row in layout.sample)
    held: list[Numbered] = []  # empty rows and notes, which may yet have data below them
    note = 0

    def whole(line: int, row: Row) -> Numbered:
        if len(row) < named or _filled(row[width:]):
            first = "header" if header else "first row"
            raise DataError(f"Line {line} has {counted(len(row), 'cell')}, but the {first} has {width}.")
        return line, [*row[:width], *[""] * (width - len(row))]

    for line, row in rows:
        if not (row and row[0].strip()) and not _filled(row):
            held.append((line, row))
        elif len(row) < named and comments and _is_comment(row):
            continue
        elif (held or len(row) < named) and layout.is_note(row, bool(note)):
            held.append((line, row))
            note = note or line
        else:
            if held:
                for at, kept in held:
                    if _filled(kept) or layout.keeps_empty and max(1, len(kept)) == width:
                        yield whole(at, kept or [""])
                held, note = [], 0
            if (all_tidy(row) if "\ufeff" in row[0] else row) != layout.repeated:
                yield (line, row) if len(row) == width else whole(line, row)
    if note:
        notice(f"Skipped the notes below the table, from line {note}.")
    elif layout.keeps_empty:
        yield from ((line, row) for line, row in held if len(row) == width)


def grid_source(rows: Sequence[Numbered], layout: Layout) -> Source:
    columns = list(zip(*(row for _, row in rows), strict=True)) or [()] * layout.width
    return untyped_source(layout, [line for line, _ in rows], lambda position: text_cells(columns[position]))


def untyped_source(layout: Layout, lines: Sequence[int] | Array, fetch: Callable[[int], Cells]) -> Source:
    names = default_names(layout.width) if layout.header is None else [name.strip() for name in layout.header]
    named = layout.header is not None
    return Source(names, len(lines), fetch, named, typed=False, separator=layout.separator, row_numbers=lines)
