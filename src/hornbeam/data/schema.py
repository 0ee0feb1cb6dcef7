"""What a table's numbers mean: its columns' names, kinds and levels, and its target."""

from typing import Literal

import numpy as np
from msgspec import Struct

Kind = Literal["number", "category", "boolean", "ordered", "date", "datetime", "time"]
Task = Literal["classification", "regression"]
Label = str | bool | int | float

LEVEL_KINDS = ("category", "boolean", "ordered")


class Column(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One predictor. Its cells are floats, with NaN for a blank.

    A level is stored as its index in `levels`, and one that training did not see as UNSEEN. A date is stored as days
    since 1970, a datetime as microseconds since 1970, and a time as microseconds since midnight.
    """

    name: str
    kind: Kind = "number"
    levels: tuple[str, ...] = ()  # in code point order, or in their own for "ordered"; ("false", "true") for "boolean"
    has_blanks: bool = False  # in training
    # How the training table held the column, which is what an export is given.
    stored_as: Literal["number", "text", "boolean", "temporal"] = "number"
    spellings: dict[str, int] = {}  # raw text seen in training that is not a level's own, to the level's index
    blank_spellings: tuple[str, ...] = ()  # raw text that training read as blank

    @property
    def has_levels(self) -> bool:
        return self.kind in LEVEL_KINDS


class Target(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    name: str
    task: Task
    classes: tuple[Label, ...] = ()  # sorted
    dtype: str = "O"  # the NumPy type in which labels come back

    def class_array(self) -> np.ndarray:
        return np.array(self.classes, dtype=self.dtype)


class Schema(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    columns: tuple[Column, ...]
    target: Target
    named: bool = True  # False where the table had no names, and its columns are called x0, x1, ...

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def n_classes(self) -> int:
        """Zero in regression."""
        return len(self.target.classes)
