"""The part of an exported Python module that reads a row's cells, as `predict` does."""

import keyword
import re
import unicodedata
from collections.abc import Collection, Mapping
from typing import NamedTuple

from hornbeam.data.schema import Column
from hornbeam.data.words import MARKERS, NUMBER_MARKERS, tidy
from hornbeam.export.columns import Input

# The names that the code around the variables uses.
_TAKEN = re.compile(r"row|isnan|date|datetime|time|(share|placed)[0-9_]*").fullmatch

_TEXT = r'''
def _text(cell):
    """A cell as tidy text, which is empty for None and NaN."""
    if cell is None or str(cell) == "<NA>" or cell != cell:
        return ""
    return normalize("NFC", str(cell).strip().strip("\ufeff\u200b").strip())
'''

_NUMBER = r'''
def _number(cell, blanks=(), decimal=""):
    """A float, or NaN for a blank. Text may have a currency or per-cent sign, and thousands marks."""
    if isinstance(cell, (float, int)):
        return float(cell)
    text = _text(cell)
    if text in _BLANK_AMOUNTS or text in blanks:
        return nan
    if not isinstance(cell, str):
        return float(cell)
    text = re.sub(r"\s?([A-Z]*[$%¢-¥₠-₿]|\b(?!INF)[A-Z]{3}|[A-Z]{3}(?<!INF)$|kr\.?|zł|Kč)\s?", "", text)
    text = re.sub(r"^\((.*)\)$|^[−–-]\s?(.*)|(.*)[−–-]$", r"-\1\2\3", text)
    mark = r"[\s'’%s]" % {"point": ",", "comma": ".", "": ""}[decimal]
    thousands = rf"(?<![\d.,])[1-9]\d?\d?({mark}\d\d\d?)*{mark}\d\d\d(?!\d)"
    text = re.sub(thousands, lambda found: re.sub(mark, "", found[0]), text)
    return float(text.replace(",", ".") if decimal == "comma" else text)
'''

_LEVEL = r'''
class _Levels:
    """Gives the level that a cell stands for: None for a blank, and "" for a level that training did not see."""

    def __init__(self, levels, spellings=(), numeric=False):
        self.numeric = numeric
        self.exact = {"": None, **dict.fromkeys(_BLANK_LEVELS), **dict(zip(levels, levels)), **dict(spellings)}
        self.loose = {}
        for level in levels:
            for key in {level.casefold(), self.as_number(level)}:
                self.loose[key] = "" if key in self.loose else level

    def __call__(self, cell):
        is_text = isinstance(cell, str)
        if is_text and cell in self.exact:
            return self.exact[cell]
        text = _text(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
        for spelling in (text, text if is_text else text.removesuffix(" 00:00:00")):
            if spelling in self.exact:
                return self.exact[spelling]
        return self.loose.get(text.casefold() if is_text and not self.numeric else self.as_number(text), "")

    @staticmethod
    def as_number(text):
        try:
            return int(text) if text.isdigit() else float(text)
        except ValueError:
            return text.casefold()
'''

_MOMENT = r'''
def _moment(cell, kind, blanks=(), order=""):
    """A date, a datetime in UTC or a time, as `kind` says, or None for a blank."""
    text = _text(cell)
    if text in _BLANK_AMOUNTS or text in blanks:
        return None
    day_text, *clock = re.fullmatch(_MOMENT, text.lower(), re.DOTALL).groups("")
    hour, minute, second, fraction, half, sign, zone_hours, zone_minutes = clock
    hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour or 0)
    of_day = time(hours, int(minute or 0), int(second or 0), int(fraction.ljust(6, "0")[:6]))
    if kind == "time":
        return of_day
    offset = timedelta(hours=int(zone_hours or 0), minutes=int(zone_minutes or 0))
    moment = datetime.combine(_day(day_text, order), of_day) + (offset if sign == "-" else -offset)
    return moment.date() if kind == "date" else moment


def _day(text, order):
    first, second, third = (*re.findall("|".join([r"[0-9]+", *_MONTHS]), text), "1")[:3]
    if len(first) == 4:
        year, month, day = first, second, third
    elif not second.isdigit() or first.isdigit() and (int(first) > 12 or "." in text and int(second) <= 12):
        day, month, year = first, second, third
    elif not first.isdigit() or int(second) > 12 or int(first) == int(second) or order == "month-first":
        month, day, year = first, second, third
    elif order == "day-first":
        day, month, year = first, second, third
    else:
        raise ValueError(f"{text!r} may have the day or the month first. Write it as YYYY-MM-DD.")
    century = 0 if len(year) == 4 else 1900 if year >= "69" else 2000
    return date(century + int(year), int(month) if month.isdigit() else _MONTHS.index(month) + 1, int(day))


_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_MOMENT = (
    r"(.*?)(?:(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?(?:\s?([ap])\.?m\.?)?"
    r"\s?(?:z|utc|gmt)?(?:([-+])(\d\d):?(\d\d)?)?)?"
)
'''


class Variable(NamedTuple):
    """The local variable that holds a column's cell."""

    name: str
    given: Input
    reading: str  # the expression that gives it


def variables_of(inputs: dict[int, Input]) -> dict[int, Variable]:
    variables, names = {}, set()
    for index, given in inputs.items():
        name = _identifier(given.column.name) or "column"
        while name in names or keyword.iskeyword(name) or _TAKEN(name):
            name = f"{name}_{index}" if name in names else f"the_{name}"
        names.add(name)
        variables[index] = Variable(name, given, _reading(name, given.column))
    return variables


def _identifier(text: str) -> str:
    """In lower case and with no leading underscore, so that it hides no table or helper."""
    letters = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).lower())
    name = "_".join("".join(c if c.isalnum() and f"_{c}".isidentifier() else " " for c in letters).split())
    return name if name.isidentifier() or not name else f"column_{name}"


def _reading(name: str, column: Column) -> str:
    cell = f"row[{column.name!r}]"
    if column.has_levels:
        return f"_read_{name}({cell})"
    arguments = [cell] if column.kind == "number" else [cell, repr(column.kind)]
    if blanks := sorted(set(map(tidy, column.blank_spellings)) - NUMBER_MARKERS - {""}):
        arguments.append(f"blanks={blanks!r}")
    if column.notation:
        arguments.append(f"{'decimal' if column.kind == 'number' else 'order'}={column.notation!r}")
    return f"{'_number' if column.kind == 'number' else '_moment'}({', '.join(arguments)})"


def reading_code(variables: Collection[Variable]) -> tuple[list[str], list[str], list[str]]:
    """The imports, the helpers and the tables that these variables need."""
    kinds = {variable.given.column.kind for variable in variables}
    has_numbers, has_moments = "number" in kinds, bool(kinds & {"date", "datetime", "time"})
    readers = [_level_reader(variable) for variable in variables if variable.given.column.has_levels]
    imports = {
        "import re": has_numbers or has_moments,
        "from datetime import date, datetime, time, timedelta": has_moments,
        "from math import isnan, nan": has_numbers,
        "from unicodedata import normalize": kinds,
    }
    helpers = {_TEXT: kinds, _NUMBER: has_numbers, _LEVEL: readers, _MOMENT: has_moments}
    tables = {
        f"_BLANK_AMOUNTS = {{{str(['', *sorted(NUMBER_MARKERS)])[1:-1]}}}": has_numbers or has_moments,
        f"_BLANK_LEVELS = {sorted(MARKERS)}": readers,
    }
    return _needed(imports), _needed(helpers), _needed(tables) + readers


def _needed(parts: Mapping[str, object]) -> list[str]:
    return [part for part, is_needed in parts.items() if is_needed]


def _level_reader(variable: Variable) -> str:
    column = variable.given.column
    spellings: dict[str, str | None] = {"0": "false", "1": "true"} if column.kind == "boolean" else {}
    spellings |= {raw: None for raw in column.blank_spellings if raw and raw not in MARKERS}
    spellings |= {raw: column.levels[level] for raw, level in column.spellings.items()}
    arguments = {
        repr(list(column.levels)): True,
        repr(spellings): spellings,
        "numeric=True": column.stored_as == "number",
    }
    return f"_read_{variable.name} = _Levels({', '.join(_needed(arguments))})"
