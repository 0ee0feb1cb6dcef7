"""How SQL reads a column's cell: as the value that `predict` would read, or not at all."""

import re
from collections import Counter
from itertools import chain

from hornbeam.data.dates import is_date
from hornbeam.data.numbers import is_plain
from hornbeam.data.words import folded
from hornbeam.errors import ModelError
from hornbeam.export.columns import Input, Raw
from hornbeam.export.dialects import Dialect

# The text that every database converts alike. No pattern has a backslash, which each would want escaped its own way.
_DAY, _CLOCK = "[0-9]{4}-[0-9]{2}-[0-9]{2}", "([01][0-9]|2[0-3]):[0-9]{2}(:[0-9]{2}([.][0-9]+)?)?"
_PLAIN = {
    "number": "^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?$",
    "date": f"^{_DAY}([ T]{_CLOCK})?$",
    "datetime": f"^{_DAY}([ T]{_CLOCK})?$",
    "instant": f"^{_DAY}[ T]{_CLOCK}(Z|[-+][0-9]{{2}}(:[0-9]{{2}})?)$",
    "time": f"^{_CLOCK}$",
}
_PADDING = "0:. "  # without these at its end, every ISO spelling of a moment is the same
_ANSWERS = frozenset({"yes", "no", "y", "n", "t", "f"})
_is_integer = re.compile("0|-?[1-9][0-9]*").fullmatch


class Cell:
    """A number, boolean, date or time, whether it is measured or is a level."""

    def __init__(self, given: Input, dialect: Dialect) -> None:
        self.given, self.column, self.dialect = given, given.column, dialect
        self.name, self.in_sqlite = dialect.name(self.column.name), dialect.sqlglot == "sqlite"
        self.is_dated = given.type in ("date", "datetime")
        self.type = "instant" if self.is_dated and self.column.zoned else given.type
        self.as_instant = self.is_dated and bool(dialect.instant) and (self.column.zoned or dialect.instants_always)
        self.may_have_offset = self.is_dated and self.column.zoned is not False
        # A marker such as NA makes a database load a column as text. But a cast would misread 2.500 beside 1,5, and
        # MySQL casts nothing to an instant.
        castable = self.column.notation != "comma" and (self.type, dialect.sqlglot) != ("instant", "mysql")
        spellings = self.column.blank_spellings if castable and given.type != "boolean" else ()
        self.markers = ", ".join(map(dialect.text, dict.fromkeys(["", *spellings])))
        self.is_cast = any(spellings)

    @property
    def expected(self) -> str:
        """The column's type, in words."""
        unknown = self.type == "datetime" and self.column.zoned is None
        return self.dialect.type(self.type) + (", in UTC if it had a time zone" if unknown else self.given.scale)

    @property
    def value(self) -> str:
        """The cell in its own type, and NULL for a marker."""
        dialect, cell = self.dialect, self.name
        stays_text = self.in_sqlite and self.type not in ("number", "boolean")
        # SQLite converts nothing for IN, and a DECIMAL may have more digits than the double that is its level.
        is_level = self.type == "number" and self.column.has_levels
        needs_double = is_level and (self.in_sqlite or any(float(level) % 1 for level in self.column.levels))
        if self.is_cast:
            cell = f"CASE WHEN {dialect.as_text.format(cell)} NOT IN ({self.markers}) THEN {cell} END"
        elif stays_text or self.in_sqlite and needs_double:
            cell = f"NULLIF({cell}, '')"
        return f"CAST({cell} AS {dialect.type(self.type)})" if needs_double or self.is_cast and not stays_text else cell

    @property
    def compared(self) -> str:
        """The cell, ready to be compared with a literal."""
        cell, name = self.value, self.name
        if self.in_sqlite and self.may_have_offset:
            # SQLite would round the seconds, so they stay text. An offset after them sorts below any digit.
            offset = f"CASE WHEN {name} GLOB '*[+-]??:??' THEN substr({name}, -6) ELSE '' END"
            return f"strftime('%Y-%m-%d %H:%M', substr({cell}, 1, 16) || {offset}) || rtrim(substr({name}, 17), 'Z')"
        if self.in_sqlite and self.type in ("datetime", "time"):
            cell = f"REPLACE({cell}, 'T', ' ')" if self.is_dated else cell
            return f"rtrim({cell}, '{_PADDING}')" if self.column.has_levels else cell
        if self.type == "time" and self.dialect.sqlglot == "duckdb":  # it does not compare its TIME_NS with a TIME
            return f"CAST({cell} AS TIME)"
        return self.dialect.instant_cell.format(cell) if self.as_instant else cell

    @property
    def marked(self) -> str:
        """The cell, ready to be compared with a text that means a blank."""
        return self.compared

    def literal(self, raw: Raw) -> str:
        if self.type == "number":
            return self.dialect.compared(float(raw))
        if self.type in ("boolean", "text"):
            return self.dialect.value(raw)
        return self.moment(str(raw).rstrip(_PADDING) if self.in_sqlite else str(raw))

    def moment(self, text: str) -> str:
        """The literal for a date, datetime or time, from its ISO text."""
        if self.as_instant:
            return self.dialect.instant.format(text if " " in text else f"{text} 00:00:00")
        return self.dialect.dated(self.given.type, text)

    def guard(self) -> str:
        """A WHEN that fails on text such as 1.234,5 or 31/12/2024, where the database would compare it all the same."""
        if not (tests := self._sqlite_misfit() if self.in_sqlite else self._misfit()):
            return ""
        text = self.name if self.in_sqlite else self.dialect.as_text.format(self.name)
        if self.is_cast or self.in_sqlite:
            tests.append(f"{text} NOT IN ({self.markers})")
        return self._refusal(" AND ".join(tests), text)

    def ticks_guard(self) -> str:
        """A WHEN that fails on a duration that was loaded from Parquet, which counts in an unknown part of a second."""
        if not (self.column.is_duration and self.dialect.is_ticks):
            return ""
        text = self.dialect.as_text.format(self.name)
        return self._refusal(
            f"{self.name} IS NOT NULL AND {self.dialect.is_ticks.format(self.name)}", text, self.expected
        )

    def spelling_guard(self, named: set[int]) -> str:
        """A WHEN that fails on a new spelling of one of these levels, such as RED for red."""
        return ""

    def _refusal(self, misfit: str, text: str, wanted: str = "") -> str:
        wanted = wanted or self.dialect.type(self.type)
        message = self.dialect.text(f"column {self.column.name} must be {wanted}, and holds ")
        return self.dialect.refusal.format(misfit=misfit, message=message, cell=text)

    def _misfit(self) -> list[str]:
        """The tests that a cell passes if it would be misread; none where the database raises an error by itself."""
        dialect, column = self.dialect, self.column
        is_text = [dialect.is_text.format(self.name)] if dialect.is_text else []
        if self.type == "boolean" or not (is_text or self.is_cast):
            return []
        was_written = column.unit or column.grouped or column.notation == "comma"
        if self.type == "number" and not (is_text and (was_written or dialect.converts_anything)):
            return []
        if column.notation == "comma" or self.type == "instant" and not self.is_cast:
            return is_text
        text = dialect.as_text.format(self.name)
        if dialect.unlike:
            return [*is_text, dialect.unlike.format(text, _PLAIN[self.type])]
        return [*is_text, f"{text} NOT LIKE '____-__-__%'"] if self.is_dated else []

    def _sqlite_misfit(self) -> list[str]:
        name = self.name
        if self.column.notation == "comma":  # its 1.234 would pass for another number
            return [f"typeof({name}) = 'text'"]
        if self.type in ("number", "boolean"):  # text that is no number ranks above infinity
            return [f"{name} > CAST(9e999 AS REAL)"]
        # Its own parser reads the whole cell, but also takes numbers, spaces, "now", 24:00 and the 30th of February.
        form, length = ("%H:%M", 5) if self.type == "time" else ("%Y-%m-%d %H:%M", 16)
        start = f"substr({name}, 1, {length})"
        written = start if self.type == "time" else f"REPLACE(substr({name} || ' 00:00', 1, 16), 'T', ' ')"
        tests = [
            f"strftime('{form}', {start}, '+0 days') IS NOT {written}",
            f"substr({name}, {length + 1}) GLOB '*[^0-9:.{'Z+-' * self.may_have_offset}]*'",
            f"time(substr({name}, {length - 4})) IS NULL AND length({name}) > {length}",
        ]
        return [f"({' OR '.join(tests)})"]


class TextCell(Cell):
    """A level of text. A database may well have loaded 007, 2024-01-31 or yes in another type."""

    def __init__(self, given: Input, dialect: Dialect) -> None:
        super().__init__(given, dialect)
        levels = self.column.levels
        self.are_codes = bool(levels) and all(map(is_plain, levels))
        self.are_values = self.are_codes or all(map(is_date, levels))
        self.are_answers = _ANSWERS.issuperset(map(str.casefold, levels))
        self.as_integers = bool(dialect.lost_integer) and all(map(_is_integer, levels))
        self.text = dialect.as_text.format(self.name)

    @property
    def value(self) -> str:
        return self.name

    @property
    def compared(self) -> str:
        cell, levels = self.text if self.as_integers or self.column.kind == "boolean" else self.name, self.column.levels
        case_matters = len(set(map(str.casefold, levels))) < len(levels)
        needs_collation = case_matters or self.dialect.loose_by_default and not self.are_values
        return self.dialect.exact_text.format(cell) if needs_collation else cell

    @property
    def marked(self) -> str:
        if not (self.are_values or self.are_answers):
            return self.compared
        return self.dialect.exact_text.format(self.text) if self.dialect.loose_by_default else self.text

    def guard(self) -> str:
        """A WHEN that fails on a number whose code is lost. Only a number can equal both '1.1' and '1.10'."""
        if not self.are_codes:
            return ""
        if self.as_integers:
            return self._refusal(self.dialect.lost_integer.format(self.name), self.text)
        equals: dict[float, list[str]] = {}
        for level in self.column.levels:
            equals.setdefault(float(level), []).append(self.dialect.text(level))
        pairs = [group[:2] for group in equals.values() if len(group) > 1]
        merged = " AND ".join(f"{self.name} IN ({', '.join(side)})" for side in zip(*pairs, strict=True))
        misfit = " OR ".join(filter(None, [self.dialect.lost_number.format(self.name), merged]))
        return self._refusal(misfit, self.text) if misfit else ""

    def spelling_guard(self, named: set[int]) -> str:
        """`predict` would find the level, and SQL would not. Other levels go where an unseen one does anyway."""
        dialect, levels = self.dialect, self.column.levels
        uses = Counter(map(folded, levels))
        sought = [levels[code] for code in sorted(named) if uses[folded(levels[code])] == 1]
        if self.are_values or not sought:
            return ""
        keys, spellings = set(map(folded, sought)), map(str, chain(*self.given.levels, self.given.blanks))
        known = ", ".join(dialect.text(text) for text in spellings if folded(text) in keys)
        # Databases differ on the case of other letters.
        lower = ", ".join(
            dialect.text(text.lower()) if text.isascii() else f"LOWER({dialect.text(text)})" for text in sought
        )
        cell, bare = self.text, f"LOWER(LTRIM(RTRIM({self.text})))"
        if dialect.loose_by_default:
            cell, bare = map(dialect.exact_text.format, (cell, bare))
        return self._refusal(f"{cell} NOT IN ({known}) AND {bare} IN ({lower})", self.text, "spelt as in training")


def cell_of(given: Input, dialect: Dialect) -> Cell:
    column = given.column
    if column.has_levels and column.zoned:
        raise ModelError(f"SQL cannot match the zoned times of {column.name!r} as levels. Refit on them as times.")
    for kind in ("datetime", "time") if column.levels and column.zoned is not None else ():
        if all(map(re.compile(_PLAIN[kind]).match, column.levels)):  # levels that training held as moments
            return Cell(Input(column, kind, [[level] for level in column.levels], []), dialect)
    return (TextCell if given.type == "text" else Cell)(given, dialect)
