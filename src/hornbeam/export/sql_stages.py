"""Arithmetic in SQL: naming values in stages, and turning a margin into a value."""

from collections.abc import Callable
from functools import cache

from hornbeam.export.dialects import Dialect
from hornbeam.export.sql_conditions import ColumnTests
from hornbeam.tree.links import Link

FAR = 700.0  # beyond e to this power or its inverse, PostgreSQL raises an error
KINDS = {str: "text", bool: "boolean", int: "integer", float: "number"}
_GROUP = 32  # terms in a bracket or a call: SQLite allows a depth of 1,000, and 127 arguments


def grouped(parts: list[str], joined: Callable[[list[str]], str]) -> str:
    while len(parts) > 1:
        groups = (parts[start : start + _GROUP] for start in range(0, len(parts), _GROUP))
        parts = [joined(group) if len(group) > 1 else group[0] for group in groups]
    return parts[0]


class StagedWriter:
    """Of one expression."""

    def __init__(self, dialect: Dialect, tests: dict[int, ColumnTests]) -> None:
        self.dialect, self.tests, self.number = dialect, tests, cache(dialect.operand)
        self.stages: list[dict[str, str]] = []
        self.row = "hb"
        while any(test.given.column.name.casefold().startswith(self.row) for test in tests.values()):
            self.row += "_"  # so that no name hides a column

    def _around(self, value: str, kind: str) -> str:
        return self.dialect.scopes.around(value, self.dialect.type(kind), self.stages, self.row)

    def _name(self, word: str) -> tuple[str, str]:
        name = f"{self.row}_{word}"
        return name, self.dialect.scopes.reference.format(row=self.row, name=name)

    def _named(self, word: str, values: list[str]) -> list[str]:
        """Adds a stage, and gives what reads its values."""
        names = [self._name(f"{word}{index}") for index in range(len(values))]
        self.stages.append({name: value for (name, _), value in zip(names, values, strict=True)})
        return [reference for _, reference in names]

    def _linked(self, total: str, link: Link, is_own: bool) -> str:
        """A rate; or the probability of the class whose log-odds these are, or else of the other."""
        (margin,), one = self._named("sum", [total]), self.number(1.0)
        margin = self._greatest([self._least([margin, self.number(FAR)]), self.number(-FAR)])
        return f"EXP({margin})" if link == "log" else f"{one} / ({one} + EXP({'-' * is_own}{margin}))"

    def _greatest(self, values: list[str]) -> str:
        return grouped(values, lambda group: f"{self.dialect.greatest}({', '.join(group)})")

    def _least(self, values: list[str]) -> str:
        return f"{self.dialect.least}({', '.join(values)})"
