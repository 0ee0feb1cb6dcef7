"""Weka's ARFF files, dense and sparse."""

import datetime as dt
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from hornbeam.data.cells import Cells, Source
from hornbeam.data.limits import MAX_SPREAD_CELLS, check_width
from hornbeam.data.names import counted, distinct_names
from hornbeam.data.numbers import is_plain, numbers_in
from hornbeam.data.values import listed_cells, text_cells
from hornbeam.errors import DataError

_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%.*|[{},'"]|[^\s{},%'"][^\s{},%]*+""")
_NEEDS_TOKENS = re.compile(r"""['"{}%\s]""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_NUMERIC = ("numeric", "real", "integer")
_DATE_FIELDS = {  # from Java's SimpleDateFormat to strptime: by the whole field, or else by its letter
    **{"yy": "%y", "MMM": "%b", "MMMM": "%B", "EEEE": "%A"},
    **{letter: f"%{code}" for letter, code in zip("yMdDEHhmsSaXZz", "YmdjaHIMSfpzzZ", strict=True)},
}


@dataclass
class _Attribute:
    name: str
    kind: str
    levels: tuple[str, ...] = ()
    date_format: str = ""


def _tokens(line: str, number: int) -> list[str]:
    tokens = [token for token in _TOKEN.findall(line) if token != "," and token[0] != "%"]
    if "'" in tokens or '"' in tokens:
        raise DataError(f"Line {number} has a quote that is not closed.")
    return tokens


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])


def _attributes(lines: Iterator[tuple[int, str]]) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for number, line in lines:
        keyword = line.split(None, 1)[0].lower()
        if keyword == "@data" and attributes:
            return attributes
        if keyword == "@relation":
            continue
        tokens = _tokens(line, number)
        if keyword != "@attribute" or len(tokens) < 3:
            raise DataError(f"Line {number} should be an @attribute with its name and type.")
        name, kind = _unquoted(tokens[1]), tokens[2].lower()
        if kind == "{" and tokens[-1] == "}":
            attributes.append(_Attribute(name, "nominal", tuple(map(_unquoted, tokens[3:-1]))))
        elif kind in (*_NUMERIC, "string", "date"):
            attributes.append(_Attribute(name, kind, (), " ".join(map(_unquoted, tokens[3:])) * (kind == "date")))
        else:
            raise DataError(f"Line {number} has the type {tokens[2]!r}, not numeric, string, date or {{levels}}.")
        check_width(len(attributes))
    raise DataError("The ARFF file has no @data line.")


def _row(line: str, number: int, zeros: list[str | None]) -> list[str | None]:
    tokens = _tokens(line, number) if _NEEDS_TOKENS.search(line) else list(filter(None, line.split(",")))
    if "{" in tokens[1:]:
        raise DataError(f"Line {number} ends with a weight in braces. Put it in a column, named by `sample_weight`.")
    values = [None if token == "?" else _unquoted(token) for token in tokens]
    if tokens[:1] != ["{"]:
        if len(values) != len(zeros):
            raise DataError(f"Line {number} has {counted(len(values), 'value')}, but the header has {len(zeros)}.")
        return values
    row, indices = zeros.copy(), tokens[1:-1:2]
    valid = all(re.fullmatch("[0-9]{1,9}", index) and int(index) < len(row) for index in indices)
    if tokens[-1] != "}" or len(tokens) % 2 or not valid:
        raise DataError(f"Line {number} should hold pairs of an attribute's number and its value, in braces.")
    for index, value in zip(indices, values[2:-1:2], strict=True):
        row[int(index)] = value
    return row


def _declared_dates(cells: Cells, attribute: _Attribute) -> Cells:
    def translated(field: re.Match[str]) -> str:
        if field[0][0] == "'":
            return field[0][1:-1] or "'"
        return _DATE_FIELDS.get(field[0]) or _DATE_FIELDS.get(field[1], "%?")

    pattern = re.sub(r"'[^']*'|([A-Za-z])\1*", translated, attribute.date_format.replace("%", "%%"))
    moments: list[dt.datetime | dt.time] = []
    for text in cells.texts:
        try:
            moment = dt.datetime.strptime(text, pattern)
        except (ValueError, re.error):
            declared = f"{attribute.name!r} has the format {attribute.date_format!r}"
            raise DataError(f"The attribute {declared}, but {cells.cite([text])}.") from None
        moments.append(moment if re.search("%[yYmbBdj]", pattern) else moment.time())
    dates = listed_cells(moments)
    return replace(dates, values=cells.spread(dates.values), former=lambda: cells)


def read_arff(text: Iterable[str]) -> Source:
    lines = ((number, line) for number, line in enumerate(map(str.strip, text), 1) if line and line[0] != "%")
    attributes = _attributes(lines)
    zeros = [one.levels[0] if one.levels else "0" if one.kind in _NUMERIC else None for one in attributes]
    rows, numbers = [], []
    for number, line in lines:
        rows.append(_row(line, number, zeros))
        numbers.append(number)
        if len(rows) * len(zeros) > MAX_SPREAD_CELLS:
            raise DataError(f"The file has over {MAX_SPREAD_CELLS:,} cells. Use Parquet or a SciPy sparse matrix.")

    def fetch(position: int) -> Cells:
        attribute = attributes[position]
        cells = replace(text_cells([row[position] for row in rows]), row_numbers=numbers)
        if attribute.kind in _NUMERIC:
            if words := [text for text in cells.texts if not is_plain(text) and text != "NaN"]:
                raise DataError(f"The attribute {attribute.name!r} is numeric, but {cells.cite(words)}.")
            return Cells("number", cells.spread(numbers_in(cells.texts).under("point")))
        if attribute.date_format:
            return _declared_dates(cells, attribute)
        if attribute.kind == "nominal" and (unlisted := list(set(cells.texts) - set(attribute.levels))):
            raise DataError(f"The attribute {attribute.name!r} does not list every level: {cells.cite(unlisted)}.")
        return replace(cells, declared=attribute.kind == "nominal")

    return Source(distinct_names([one.name for one in attributes]), len(rows), fetch, typed=False, row_numbers=numbers)
