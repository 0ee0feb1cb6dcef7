"""What an export is given: each column's type, and the raw values that stand for its levels and blanks."""

import math
from typing import NamedTuple

import numpy as np

from hornbeam.data.numbers import is_plain
from hornbeam.data.schema import Column
from hornbeam.data.values import text_of
from hornbeam.data.words import MARKERS
from hornbeam.tree.conditions import Condition
from hornbeam.tree.ensemble import Model

Raw = str | float | bool


class Input(NamedTuple):
    column: Column
    type: str  # number, text, boolean, date, datetime or time
    levels: list[list[Raw]]  # the raw values of each level, its own first
    blanks: list[str]  # in a column of text, what means a blank

    @property
    def scale(self) -> str:
        """What a bare number means, where training's had a unit."""
        if self.column.is_duration:
            return ", in seconds"
        if self.column.unit == "%":
            return f", with 12% as {0.12 if self.column.shares else 12}"
        return f", in {self.column.unit!r}" if self.column.unit else ""

    def listed(self, condition: Condition) -> list[Raw]:
        """The raw values that pass a condition on levels or, if it is inverted, that fail it."""
        values = [raw for level in sorted(condition.levels) for raw in self.levels[level]]
        return [*values, *self.blanks] if condition.blank != condition.inverted else values


def inputs_of(model: Model) -> dict[int, Input]:
    """The columns that the model reads, by index."""
    return {index: input_of(model.schema.columns[index]) for index in model.used_columns}


def input_of(column: Column) -> Input:
    if not column.has_levels:
        return Input(column, column.kind, [], [])
    if column.stored_as == "boolean" and set(column.levels) <= {"false", "true"}:
        return Input(column, "boolean", [[level == "true"] for level in column.levels], [])
    if column.stored_as == "number" and all(map(_is_double, column.levels)):
        return Input(column, "number", _level_numbers(column), [])
    levels: list[list[Raw]] = [[level] for level in column.levels]
    for spelling, level in (column.spellings | ({"0": 0, "1": 1} if column.kind == "boolean" else {})).items():
        levels[level].append(spelling)
    unseen_markers = sorted(MARKERS.difference(column.levels, column.spellings))
    return Input(column, "text", levels, list(dict.fromkeys(["", *column.blank_spellings, *unseen_markers])))


def _level_numbers(column: Column) -> list[list[Raw]]:
    """A level such as 0.1 is also the float32 that is written so, which is another double."""
    numbers = [float(level) for level in column.levels]
    with np.errstate(over="ignore"):
        singles = np.array(numbers, np.float32)
    codes = {float(spelling): code for spelling, code in column.spellings.items() if is_plain(spelling)}
    codes |= {
        float(single): code
        for code, single in enumerate(singles)
        if numbers[code] % 1 and float(str(single)) == numbers[code]
    }
    levels: list[list[Raw]] = [[number] for number in numbers]
    for number in sorted(codes.keys() - numbers):
        levels[codes[number]].append(number)
    return levels


def _is_double(level: str) -> bool:
    """A code of twenty digits is not, and can only be matched as text."""
    return bool(is_plain(level)) and math.isfinite(float(level)) and text_of(float(level)) == level
