"""What a table's numbers mean: its columns' names, kinds and levels, and its target."""

from functools import cached_property
from typing import Any, Literal

import numpy as np
from msgspec import Struct, structs

Kind = Literal["number", "category", "boolean", "ordered", "date", "datetime", "time"]
Task = Literal["classification", "regression"]
Label = str | bool | int | float
Parts = tuple[tuple[int, float], ...]  # of a weighted sum: each column's index and its coefficient

LEVEL_KINDS = ("category", "boolean", "ordered")


class Column(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One predictor. Its cells are floats, with NaN for a blank.

    A level is stored as its index in `levels`, and one that training did not see as UNSEEN. A date is stored as days
    since 1970, a datetime as microseconds since 1970, and a time as microseconds since midnight.
    """

    name: str
    kind: Kind = "number"
    # Text in code point order, numbers rising, an "ordered" column's in their own; ("false", "true") for "boolean".
    levels: tuple[str, ...] = ()
    has_blanks: bool = False  # in training
    # How the training table held the column, which is what an export is given.
    stored_as: Literal["number", "text", "boolean", "temporal"] = "number"
    spellings: dict[str, int] = {}  # raw text seen in training that is not a level's own, to the level's index
    blank_spellings: tuple[str, ...] = ()  # raw text that training read as blank
    # How training's text was written, which settles a cell such as 1,234 or 01/02/2024 at prediction.
    notation: Literal["", "point", "comma", "day-first", "month-first", "dotted-month-first", "year-first"] = ""
    grouped: bool = False  # training's text had the thousands mark of its notation
    unit: str = ""  # such as "%", "$" or "kg"
    shares: bool = False  # 12% is stored as 0.12, as a workbook stores it, and not as 12
    reach: int = 0  # without a unit, the least of 1, 10, 100 and 1000 that no number of training exceeded; else 0
    zoned: bool | None = None  # whether training's dates or datetimes had a time zone; None for other cells
    format_1: bool = False  # it comes from a model of format 1, which knew neither unit nor zone
    is_duration: bool = False  # training held durations, which are stored as seconds
    has_rare_levels: bool = False  # training had levels that were too rare to keep, which count as unseen
    # Training held only whole numbers, and a branch that has just one of them is to read `x = 2`.
    is_whole: bool = False
    least: int | None = None  # of those numbers; None where it is not told
    most: int | None = None
    parts: Parts = ()  # with them, it is no column of the user's table, but a sum that an oblique split tests

    @property
    def has_levels(self) -> bool:
        return self.kind in LEVEL_KINDS


class Target(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    name: str
    task: Task
    classes: tuple[Label, ...] = ()  # sorted
    dtype: str = "O"  # the NumPy type in which labels come back
    position: int = -1  # among the training table's columns; -1 where it was given apart
    blank_spellings: tuple[str, ...] = ()
    written: Column | None = None  # the notation, unit and scale of a target of numbers
    is_count: bool = False  # so a negative value is an error

    def class_array(self) -> np.ndarray:
        return np.array(self.classes, dtype=self.dtype)


class Schema(Struct, frozen=True, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    columns: tuple[Column, ...]  # the table's own, and then any sums of them
    target: Target
    named: bool = True  # False where the table had no names, and its columns are called x0, x1, ...
    skipped: tuple[int, ...] = ()  # the positions of the training table's ignored columns, weights and groups
    more_targets: tuple[Target, ...] = ()  # those after the first; then all are numbers
    exposure: Target | None = None  # what the target was divided by, to give a rate
    weighs_exposure: bool = False  # training multiplied the exposure by sample weights

    @property
    def names(self) -> list[str]:
        """Of the table's own columns."""
        return [column.name for column in self.raw.columns]

    @cached_property
    def sums(self) -> tuple[Parts, ...]:
        is_oblique = self.columns and self.columns[-1].parts
        return tuple(column.parts for column in self.columns if column.parts) if is_oblique else ()

    @property
    def raw(self) -> "Schema":
        """Without the sums: what a user's table is matched with."""
        if self.sums and "raw" not in self.lookups:
            self.lookups["raw"] = structs.replace(self, columns=self.columns[: -len(self.sums)])
        return self.lookups["raw"] if self.sums else self

    def sources(self, index: int) -> list[int]:
        """The table's own columns that a column is made of: those of a sum, or else itself."""
        return [source for source, _ in self.columns[index].parts] or [index]

    @cached_property
    def all_numbers(self) -> bool:
        return all(column.kind == "number" for column in self.columns)

    @cached_property
    def lookups(self) -> dict[Any, Any]:
        """What readers work out from the schema, kept so that a one-row prediction need not do it again."""
        return {}

    @property
    def n_classes(self) -> int:
        """Zero in regression."""
        return len(self.target.classes)

    @property
    def targets(self) -> tuple[Target, ...]:
        return (self.target, *self.more_targets)

    @property
    def n_outputs(self) -> int:
        """The number of classes, or else of targets."""
        return len(self.target.classes) or 1 + len(self.more_targets)

    @property
    def outcomes(self) -> tuple[Target, ...]:
        """What a labelled table holds beside the predictors: the targets, and then any exposure."""
        return (*self.targets, self.exposure) if self.exposure else self.targets

    @property
    def apart(self) -> set[int]:
        """The positions of the training table's columns that are no predictors."""
        return {*self.skipped, *[outcome.position for outcome in self.outcomes]} - {-1}
