"""How SQL reads a column's cell: as the value that `predict` would read, or not at all."""

from hornbeam.errors import ModelError
from hornbeam.export.columns import Input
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


class Cell:
    def __init__(self, given: Input, dialect: Dialect) -> None:
        self.given, self.column, self.dialect = given, given.column, dialect
        if self.column.zoned and self.column.has_levels:
            raise ModelError(
                f"SQL cannot match the zoned times of {self.column.name!r} as levels. Refit on them as times."
            )
        self.name, self.in_sqlite = dialect.name(self.column.name), dialect.sqlglot == "sqlite"
        self.is_dated = given.type in ("date", "datetime")
        self.type = "instant" if self.is_dated and self.column.zoned else given.type
        self.as_instant = self.is_dated and bool(dialect.instant) and (self.column.zoned or dialect.instants_always)
        self.may_have_offset = self.is_dated and self.column.zoned is not False
        # A marker such as NA makes a database load a column as text. But a cast would misread 2.500 beside 1,5, and
        # MySQL casts nothing to an instant.
        castable = self.column.notation != "comma" and (self.type, dialect.sqlglot) != ("instant", "mysql")
        spellings = self.column.blank_spellings if castable and given.type not in ("text", "boolean") else ()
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
        dialect, cell, levels = self.dialect, self.name, self.column.levels
        if self.type == "text":
            if self.column.kind == "boolean":  # a database may well have loaded true and false as booleans
                cell = dialect.as_text.format(cell)
            case_matters = len(set(map(str.casefold, levels))) < len(levels)
            return dialect.exact_text.format(cell) if case_matters or dialect.loose_by_default else cell
        stays_text = self.in_sqlite and self.type not in ("number", "boolean")
        if not self.is_cast:
            return f"NULLIF({cell}, '')" if stays_text else cell
        cell = f"CASE WHEN {dialect.as_text.format(cell)} NOT IN ({self.markers}) THEN {cell} END"
        return cell if stays_text else f"CAST({cell} AS {dialect.type(self.type)})"

    @property
    def compared(self) -> str:
        """The cell, ready to be compared with a literal."""
        cell, name = self.value, self.name
        if self.in_sqlite and self.may_have_offset:
            # SQLite would round the seconds, so they stay text. An offset after them sorts below any digit.
            offset = f"CASE WHEN {name} GLOB '*[+-]??:??' THEN substr({name}, -6) ELSE '' END"
            return f"strftime('%Y-%m-%d %H:%M', substr({cell}, 1, 16) || {offset}) || rtrim(substr({name}, 17), 'Z')"
        if self.in_sqlite and self.type == "datetime":
            return f"REPLACE({cell}, 'T', ' ')"
        if self.type == "time" and self.dialect.sqlglot == "duckdb":  # it does not compare its TIME_NS with a TIME
            return f"CAST({cell} AS TIME)"
        return self.dialect.instant_cell.format(cell) if self.as_instant else cell

    def moment(self, text: str) -> str:
        """The literal for a date, datetime or time, from its ISO text."""
        if self.as_instant:
            return self.dialect.instant.format(text if " " in text else f"{text} 00:00:00")
        return self.dialect.dated(self.given.type, text)

    def guard(self) -> str:
        """A WHEN that fails on text such as 1.234,5 or 31/12/2024, where the database would compare it all the same."""
        dialect = self.dialect
        if self.type == "text" or not (tests := self._sqlite_misfit() if self.in_sqlite else self._misfit()):
            return ""
        text = self.name if self.in_sqlite else dialect.as_text.format(self.name)
        if self.is_cast or self.in_sqlite:
            tests.append(f"{text} NOT IN ({self.markers})")
        message = dialect.text(f"column {self.column.name} must be {dialect.type(self.type)}, and holds ")
        return dialect.refusal.format(misfit=" AND ".join(tests), message=message, cell=text)

    def _misfit(self) -> list[str]:
        """The tests that a cell passes if it would be misread; none where the database raises an error by itself."""
        dialect, column = self.dialect, self.column
        is_text = [dialect.is_text.format(self.name)] if dialect.is_text else []
        if self.type == "boolean" or not (is_text or self.is_cast):
            return []
        if self.type == "number" and not (is_text and (column.unit or column.grouped or column.notation == "comma")):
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
