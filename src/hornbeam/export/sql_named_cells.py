"""Conditions on cells that are read once and named, for the thousands of splits of an ensemble."""

from collections.abc import Callable
from dataclasses import replace

from hornbeam.export.columns import Input
from hornbeam.export.sql_conditions import ColumnTests
from hornbeam.tree.conditions import EVERY_NUMBER, Condition

_BITS = 31  # of an integer that is one in every database
_BLANK = -1  # as a level

Namer = Callable[[str], tuple[str, str]]  # from a word to a field's name, and to the reference that reads it


def n_fields(given: Input) -> int:
    """How many values are named for a column, at most."""
    return len(given.column.levels) // _BITS + 1


class NamedMeasure:
    """A number, date or time in its own type, and NULL for any blank."""

    def __init__(self, tests: ColumnTests, word: str, namer: Namer) -> None:
        name, reference = namer(word)
        dialect, cell = tests.dialect, tests.cell
        if tests.given.type == "number":
            cell = cell if tests.source.is_cast else f"CAST({cell} AS {dialect.type('number')})"
            cell = f"CASE WHEN {tests.passing(Condition(0, EVERY_NUMBER))} THEN {cell} END" if tests.not_nan else cell
        self.fields = {name: cell}
        self.passing = ColumnTests(tests.given, replace(dialect, compared_number="{}"), reference).passing


class NamedLevels:
    """A bit for a blank and for each level that a condition lists, in as many integers as that takes.

    A mask is shorter than a list, and for each IN list SQLite would build a table and DuckDB a join.
    """

    def __init__(self, tests: ColumnTests, word: str, namer: Namer) -> None:
        self.tests, self.bits = tests, dict[int, int]()
        self.names = [namer(f"{word}_{part}") for part in range(n_fields(tests.given))]

    def passing(self, condition: Condition) -> str:
        masks: dict[int, int] = {}
        for level in sorted(condition.levels) + [_BLANK] * (condition.blank != condition.inverted):
            part, bit = divmod(self.bits.setdefault(level, len(self.bits)), _BITS)
            masks[part] = masks.get(part, 0) | 1 << bit
        if not masks:
            return f"1 = {int(condition.inverted)}"
        found = " | ".join(f"({self.names[part][1]} & {mask})" for part, mask in masks.items())
        return f"{f'({found})' if len(masks) > 1 else found} {'=' if condition.inverted else '<>'} 0"

    @property
    def fields(self) -> dict[str, str]:
        """For the conditions so far."""
        whens: dict[str, list[str]] = {}
        for level, place in self.bits.items():
            part, bit = divmod(place, _BITS)
            alone = Condition(0, blank=True) if level == _BLANK else Condition(0, levels=frozenset([level]))
            whens.setdefault(self.names[part][0], []).append(f"  WHEN {self.tests.passing(alone)} THEN {1 << bit}")
        return {name: "\n".join(["CASE", *lines, "  ELSE 0\nEND"]) for name, lines in whens.items()}
