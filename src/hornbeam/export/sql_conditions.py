"""Conditions on one column, in SQL. Each is true for the values that pass, and false or NULL for the others."""

import math
from functools import cache

from hornbeam.data.schema import Column
from hornbeam.export.columns import Input, input_of
from hornbeam.export.dialects import Dialect
from hornbeam.export.layout import number_bound
from hornbeam.export.models import signed
from hornbeam.export.sql_cells import cell_of
from hornbeam.tree.conditions import Condition
from hornbeam.tree.wording import just_above, value_text


class ColumnTests:
    def __init__(self, given: Input, dialect: Dialect, read: str = "", may_be_nan: bool = False) -> None:
        """`read` is a number, date or time that is ready to be compared. A blank is NULL, unless it `may_be_nan`."""
        self.source = cell_of(given, dialect)
        self.given, self.dialect = self.source.given, dialect
        self.cell, self.marked = read or self.source.compared, self.source.marked
        self.literal = cache(self.source.literal)
        self.named: set[int] = set()  # the levels that the conditions so far have listed
        self.null_tested = read or self.source.value
        self.is_blank, self.not_nan = [f"{self.null_tested} IS NULL"], []
        if given.type == "number" and dialect.is_nan and (may_be_nan or not read):
            self.is_blank.append(dialect.is_nan.format(self.cell))
            self.not_nan.append(dialect.not_nan.format(self.cell))

    @property
    def double(self) -> str:
        """A number's cell, to calculate with. A blank is NULL, or NaN where the database has that."""
        source = self.source
        cell = f"NULLIF({self.cell}, '')" if source.in_sqlite else self.cell
        return self.cell if source.is_cast else f"CAST({cell} AS {self.dialect.type('number')})"

    def guards(self) -> list[str]:
        """The WHENs that fail on a cell that the conditions so far would misread."""
        return list(
            filter(None, [self.source.guard(), self.source.ticks_guard(), self.source.spelling_guard(self.named)])
        )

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
            options = [[test] for test in self._among(condition, "=", "IN")]
        texts = [
            " AND ".join(parts if parts != not_nan else [f"{self.null_tested} IS NOT NULL", *parts])
            for parts in options
        ]
        return " OR ".join(texts + self.is_blank if condition.blank else texts) or "1 = 0"

    def _among(self, condition: Condition, one: str, several: str) -> list[str]:
        self.named.update(condition.levels)
        lists: dict[str, list[str]] = {}
        for raw in self.given.listed(condition):
            lists.setdefault(self.marked if raw in self.given.blanks else self.cell, []).append(self.literal(raw))
        return [
            f"{cell} {several} ({', '.join(literals)})" if len(literals) > 1 else f"{cell} {one} {literals[0]}"
            for cell, literals in lists.items()
        ]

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
            return self.source.moment(above), True
        if not self.dialect.type(column.kind).startswith(("TEXT", "STRING")):
            return self.source.moment(value_text(column, cut)), False
        # As text, 10:00:00.000 is above 10:00. But no spelling of a moment is below its shortest.
        return f"'{above.rstrip('0') if '.' in above else above.removesuffix(':00').removesuffix(' 00:00')}'", True


def sum_tests(column: Column, tests: dict[int, ColumnTests], dialect: Dialect) -> ColumnTests:
    """Of a sum, given those of its columns. In SQLite, arithmetic gives NULL for NaN."""
    (first, _), *others = column.parts
    total = tests[first].double + signed([(tests[source].double, weight) for source, weight in others], dialect.operand)
    return ColumnTests(input_of(Column("sum")), dialect, f"({total})", may_be_nan=dialect.sqlglot != "sqlite")
