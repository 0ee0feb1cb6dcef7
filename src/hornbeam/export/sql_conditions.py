"""Conditions on one column, in SQL. Each is true for the values that pass, and false or NULL for the others."""

import math
from functools import cache

from hornbeam.export.columns import Input
from hornbeam.export.dialects import Dialect
from hornbeam.export.layout import number_bound
from hornbeam.tree.conditions import Condition
from hornbeam.tree.wording import just_above, value_text

_ISO_FORMS = {"date": "????-??-??", "datetime": "????-??-??", "time": "??:??"}


class ColumnTests:
    def __init__(self, given: Input, dialect: Dialect) -> None:
        self.given, self.dialect = given, dialect
        self.cell = _cell(given, dialect)
        self.literal = cache(dialect.compared if given.type == "number" else dialect.value)
        self.null_tested = dialect.name(given.column.name) if given.type == "text" else self.cell
        self.is_blank, self.not_nan = [f"{self.null_tested} IS NULL"], []
        if given.type == "number" and dialect.is_nan:
            self.is_blank.append(dialect.is_nan.format(self.cell))
            self.not_nan.append(dialect.not_nan.format(self.cell))

    def passing(self, condition: Condition) -> str:
        """Most databases rank NaN above every number, so a test with no upper end must leave it out."""
        not_nan = [] if condition.blank else self.not_nan
        if not self.given.column.has_levels:
            options = [
                self._within(low, high) + (not_nan if high == math.inf else []) for low, high in condition.ranges
            ]
        elif condition.inverted:
            options = [self._among(condition, "<>", "NOT IN") + not_nan]
        else:
            options = [among] if (among := self._among(condition, "=", "IN")) else []
        texts = [
            " AND ".join(parts if parts != not_nan else [f"{self.null_tested} IS NOT NULL", *parts])
            for parts in options
        ]
        return " OR ".join(texts + self.is_blank if condition.blank else texts) or "1 = 0"

    def _among(self, condition: Condition, one: str, several: str) -> list[str]:
        literals = [self.literal(raw) for raw in self.given.listed(condition)]
        if len(literals) > 1:
            return [f"{self.cell} {several} ({', '.join(literals)})"]
        return [f"{self.cell} {one} {literal}" for literal in literals]

    def _within(self, low: float | None, high: float) -> list[str]:
        parts = []
        if low is not None:
            literal, strict = self._bound(low)
            parts.append(f"{self.cell} {'>=' if strict else '>'} {literal}")
        if high != math.inf:
            literal, strict = self._bound(high)
            parts.append(f"{self.cell} {'<' if strict else '<='} {literal}")
        return parts

    def _bound(self, cut: float) -> tuple[str, bool]:
        column = self.given.column
        if column.kind == "number":
            number, strict = number_bound(column, cut)
            return self.literal(number), strict
        above = value_text(column, just_above(column, cut))
        if column.kind == "date":  # `<` the next day also holds for a date that is stored with a time
            return self.dialect.dated(column.kind, above), True
        if not self.dialect.type(column.kind).startswith(("TEXT", "STRING")):
            return self.dialect.dated(column.kind, value_text(column, cut)), False
        # As text, 10:00:00.000 is above 10:00:00. But no spelling of a moment is below its shortest.
        return f"'{above.rstrip('0') if '.' in above else above.removesuffix(' 00:00:00')}'", True


def _markers(given: Input, dialect: Dialect) -> list[str]:
    """A marker such as NA makes a database load a column as text. A cast would misread 1.234,5 and 01/02/2024."""
    spellings = given.column.blank_spellings if given.column.notation in ("", "point") else ()
    return [dialect.text(marker) for marker in dict.fromkeys(["", *spellings])]


def sqlite_guard(given: Input, dialect: Dialect) -> str:
    """A WHEN that fails on text such as 1.234,5 or 31/12/2024, which SQLite alone would compare all the same."""
    name = dialect.name(given.column.name)
    if given.type in _ISO_FORMS:
        misfit = f"{name} NOT GLOB '{_ISO_FORMS[given.type]}*'"
    elif given.column.notation == "comma":  # its 1.234 would pass for another number
        misfit = f"typeof({name}) = 'text'"
    else:  # text that is no number ranks above infinity
        misfit = f"{name} > CAST(9e999 AS REAL)"
    blanks = ", ".join(_markers(given, dialect) if given.type != "boolean" else ["''"])
    message = dialect.text(f"column {given.column.name} must be {dialect.type(given.type)}, and holds ")
    # A bad JSON path is the one way to raise an error with a message outside a trigger.
    return f"WHEN {misfit} AND {name} NOT IN ({blanks}) THEN json_extract('0', {message} || {name})"


def _cell(given: Input, dialect: Dialect) -> str:
    """A column's value, ready to be compared."""
    column, is_sqlite = given.column, dialect.sqlglot == "sqlite"
    cell = dialect.name(column.name)
    if given.type == "boolean":
        return cell
    if given.type == "text":
        if column.kind == "boolean":  # a database may well have loaded true and false as booleans
            cell = dialect.as_text.format(cell)
        case_matters = len(set(map(str.casefold, column.levels))) < len(column.levels)
        return dialect.exact_text.format(cell) if case_matters or dialect.loose_by_default else cell
    if len(markers := _markers(given, dialect)) > 1:
        cell = f"CASE WHEN {dialect.as_text.format(cell)} NOT IN ({', '.join(markers)}) THEN {cell} END"
        if given.type == "number" or not is_sqlite:
            cell = f"CAST({cell} AS {dialect.type(given.type)})"
    elif is_sqlite and given.type != "number":
        cell = f"NULLIF({cell}, '')"
    return f"REPLACE({cell}, 'T', ' ')" if is_sqlite and given.type == "datetime" else cell
