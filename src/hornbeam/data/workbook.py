"""Excel workbooks, whose sheets are laid out as freely as CSV files are."""

import datetime as dt
import io
import re
import zipfile
import zlib
from decimal import Decimal
from functools import partial
from typing import Any
from xml.etree import ElementTree

from msgspec.structs import replace
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from hornbeam.data.cells import Cells, Source
from hornbeam.data.layout import HEAD_ROWS, Numbered, data_rows, layout_of, untyped_source
from hornbeam.data.limits import MAX_SPREAD_CELLS, MAX_WORKBOOK_BYTES
from hornbeam.data.margins import without_total
from hornbeam.data.names import Finder, listing
from hornbeam.data.reading import Reading
from hornbeam.data.values import listed_cells, text_cells, text_of
from hornbeam.data.words import number_markers, tidy
from hornbeam.errors import DataError, hint
from hornbeam.notices import notice

_CORNER = re.compile(rb'<(?:\w+:)?dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,9})"')
_PER_CENT = re.compile(r'(?:"[^"]*"|[\\_*].|\[[^]]*]|[^"\\_*[%])*+%').match  # a sign that is not quoted or escaped
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, NotImplementedError, ElementTree.ParseError, LookupError)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(letters[::-1]))


def _check_size(archive: zipfile.ZipFile) -> None:
    if not any(name.startswith("xl/") or name == "mimetype" for name in archive.namelist()):
        raise DataError("The file is a zip archive, not a workbook. Unpack it first.")
    if (size := sum(entry.file_size for entry in archive.infolist())) > MAX_WORKBOOK_BYTES:
        raise DataError(f"The workbook unpacks to {size:,} bytes, and the limit is {MAX_WORKBOOK_BYTES:,}.")
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and (corner := _CORNER.search(archive.open(name).read(4096))):
            if _column_number(corner[1]) * int(corner[2]) > MAX_SPREAD_CELLS:
                place = (corner[1] + corner[2]).decode()
                raise DataError(f"A sheet reaches to cell {place}, past the limit of {MAX_SPREAD_CELLS:,} cells.")


def _per_cent_cells(archive: Any, sheet: str) -> set[tuple[int, int]]:
    """The row and column, from 1, of each cell that is shown as a per cent. The library reports no formats."""

    def elements(part: str, path: str) -> list[Any]:
        return ElementTree.fromstring(archive.read(f"xl/{part}")).findall(path)

    own = elements("styles.xml", "{*}numFmts/*")
    codes = {"9": "%", "10": "%"} | {one.get("numFmtId"): one.get("formatCode", "") for one in own}
    formats = [codes.get(one.get("numFmtId"), "") for one in elements("styles.xml", "{*}cellXfs/*")]
    if not (styles := "|".join(str(at) for at, code in enumerate(formats) if _PER_CENT(code))):
        return set()
    links = [one for one in elements("workbook.xml", "{*}sheets/*") if one.get("name") == sheet][0].attrib
    link = [value for key, value in links.items() if key.endswith("}id")][0]
    part = elements("_rels/workbook.xml.rels", f"*[@Id='{link}']")[0].get("Target").removeprefix("/xl/")
    styled = rf'<(?:\w+:)?c(?=[^>]* s="(?:{styles})")[^>]* r="([A-Z]+)(\d+)"'.encode()
    return {(int(row), _column_number(letters)) for letters, row in re.findall(styled, archive.read(f"xl/{part}"))}


def _chosen_sheet(book: Any, sheet: Any) -> Any:
    names, load = book.sheet_names, partial(book.get_sheet_by_name, load_merged_cells=False)
    if sheet is not None:
        position = Finder(names).find(str(sheet))
        if position is None and str(sheet) not in map(str, range(1, len(names) + 1)):
            raise DataError(f"The workbook has no sheet {sheet!r}.{hint(sheet, names)}")
        return load(names[int(sheet) - 1 if position is None else position])
    visible = (one.name for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible)
    tables = [one for one in map(load, visible) if one.height > 1 and one.width > 1]
    if len(tables) > 1:
        others = listing([one.name for one in tables[1:]])
        notice(f"Read the sheet {tables[0].name!r}. `sheet` can choose {others} instead.")
    return tables[0] if tables else load(names[0])


def _text(value: Any) -> str:
    if type(value) is float:
        return repr(value).removesuffix(".0")
    return text_of(value.total_seconds() if isinstance(value, dt.timedelta) else value)


def _former_text(value: Any, from_1904: bool) -> str:
    """Models of format 1 saw each date, time and duration as a moment, and one on 1899-12-31 as a time."""
    if isinstance(value, dt.time):
        value = dt.datetime.combine(dt.date.min, value) - dt.datetime.min
    if isinstance(value, dt.timedelta):
        value += dt.datetime(1904, 1, 1) if from_1904 else dt.datetime(1899, 12, 31 - (value.days >= 60))
    if not isinstance(value, dt.date):
        return _text(value)
    text = str(value) if isinstance(value, dt.datetime) else f"{value} 00:00:00"
    return re.sub(r"^1899-12-3[01] |(?<=\.\d{3})000$", "", text)


def read_workbook(content: bytes, reading: Reading, target: str | None) -> Source:
    try:
        archive = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
        if archive:
            _check_size(archive)
        is_xlsx = archive and {"xl/workbook.xml", "xl/styles.xml"}.issubset(archive.namelist())
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet = _chosen_sheet(book, reading.sheet)
        per_cents = _per_cent_cells(archive, sheet.name) if is_xlsx else set()
        from_1904 = bool(archive and is_xlsx and re.search(rb'date1904="(1|true)"', archive.read("xl/workbook.xml")))
        top, left = sheet.start or (0, 0)
        values = [[]] * top + sheet.to_python()
    except _DAMAGE as error:
        raise DataError(f"The file is not a readable workbook: {str(error).splitlines()[0]}.") from None
    rows = [list(map(_text, row)) for row in values]
    places = ((line, column - left - 1) for line, column in per_cents if top < line <= len(values))
    shares = {(line, at) for line, at in places if 0 <= at < sheet.width and type(values[line - 1][at]) is float}
    for line, at in shares:
        rows[line - 1][at] = f"{Decimal(rows[line - 1][at]).scaleb(2):f}%"
    layout = layout_of(rows[: (reading.skip_rows or 0) + HEAD_ROWS], reading, target)
    body = list(data_rows(enumerate(rows[layout.start :], layout.start + 1), layout))

    def column_of(body: list[Numbered], position: int, literal: bool = False) -> Cells:
        """A column keeps the type of its cells, unless some are text."""
        texts, stored = [row[position] for _, row in body], [values[line - 1][position] for line, _ in body]
        cells, markers = text_cells(texts), number_markers(reading)
        blanks = {text for text in cells.texts if tidy(text) in markers}
        known = [None if text in blanks else value for text, value in zip(texts, stored, strict=True)]
        if not literal and len(blanks) < len(cells.texts) and not {str, bool} & set(map(type, known)):
            if (typed := listed_cells(known)).kind != "text":
                cells = replace(typed, markers=tuple(sorted(blanks - {""})))
        cells.shares = any((line, position) in shares for line, _ in body)
        cells.former = lambda: text_cells([_former_text(value, from_1904) for value in stored])
        return cells

    def source_of(body: list[Numbered]) -> Source:
        source = untyped_source(layout, [line for line, _ in body], partial(column_of, body))
        source.literal = partial(column_of, body, literal=True)
        return source

    return without_total(body, source_of, body[-1][1] if body else ())
