"""Excel workbooks, whose sheets are laid out as freely as CSV files are."""

import io
import re
import zipfile
import zlib
from typing import Any

import fastexcel
import polars as pl

from hornbeam.data.cells import Source
from hornbeam.data.layout import HEAD_ROWS, data_rows, grid_source, layout_of, without_total
from hornbeam.data.limits import MAX_SPREAD_CELLS, MAX_WORKBOOK_BYTES
from hornbeam.data.names import Finder, listing
from hornbeam.data.reading import Reading
from hornbeam.errors import DataError, hint
from hornbeam.notices import notice

_CORNER = re.compile(rb'<(?:\w+:)?dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,9})"')


def _check_size(content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if not any(name.startswith("xl/") or name == "mimetype" for name in archive.namelist()):
            raise DataError("The file is a zip archive, not a workbook. Unpack it first.")
        if (size := sum(entry.file_size for entry in archive.infolist())) > MAX_WORKBOOK_BYTES:
            raise DataError(f"The workbook unpacks to {size:,} bytes, and the limit is {MAX_WORKBOOK_BYTES:,}.")
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and (corner := _CORNER.search(archive.open(name).read(4096))):
                width = sum((letter - 64) * 26**power for power, letter in enumerate(corner[1][::-1]))
                if width * int(corner[2]) > MAX_SPREAD_CELLS:
                    place = (corner[1] + corner[2]).decode()
                    raise DataError(f"A sheet reaches to cell {place}, past the limit of {MAX_SPREAD_CELLS:,} cells.")


def _rows(book: Any, name: str) -> list[list[str]]:
    """Every cell as text. The reader rounds numbers as it writes them, so those are read apart."""
    texts, numbers = (
        book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind).to_polars() for kind in ("string", "float")
    )
    columns = []
    for text, number in zip(texts.get_columns(), numbers.get_columns(), strict=True):
        rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
        exact = number.cast(pl.String).zip_with(rounded, text)
        columns.append(exact.str.replace(r"^1899-12-3[01] (\d\d:)", "$1").fill_null("").to_list())
    return list(map(list, zip(*columns, strict=True)))


def _chosen_rows(book: Any, sheet: Any) -> list[list[str]]:
    names = book.sheet_names
    if sheet is not None:
        position = Finder(names).find(str(sheet))
        if position is None and str(sheet) not in map(str, range(1, len(names) + 1)):
            raise DataError(f"The workbook has no sheet {sheet!r}.{hint(sheet, names)}")
        return _rows(book, names[int(sheet) - 1 if position is None else position])
    sheets = [book.load_sheet(name, header_row=None) for name in names] if len(names) > 1 else []
    tables = [one.name for one in sheets if one.visible == "visible" and one.height > 1 and one.width > 1]
    name = (tables or names)[0]
    if len(tables) > 1:
        notice(f"Read the sheet {name!r}. `sheet` can choose {listing(tables[1:])} instead.")
    return _rows(book, name)


def read_workbook(content: bytes, reading: Reading, target: str | None) -> Source:
    try:
        if content.startswith(b"PK"):
            _check_size(content)
        rows = _chosen_rows(fastexcel.read_excel(content), reading.sheet)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
        raise DataError(f"The file is not a readable workbook: {str(error).splitlines()[0]}.") from None
    layout = layout_of(rows[: (reading.skip_rows or 0) + HEAD_ROWS], reading, target)
    body = list(data_rows(enumerate(rows[layout.start :], layout.start + 1), layout))
    source = grid_source(body, layout)
    return without_total(source, body[-1][1]) if body else source
