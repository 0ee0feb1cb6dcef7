"""One cell of a row, as its table would put it."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from hornbeam.data.schema import Column
from hornbeam.kernels.records import UNSEEN
from hornbeam.tree.wording import column_text, quoted, value_text

Given = Mapping[str, Any]  # a row as the user passed it, which tells what an unseen level was


def _written(column: Column, value: float | np.floating) -> float:
    """A number in single precision, without the digits that widening it would add."""
    return float(str(value) if isinstance(value, np.float32) and column.kind == "number" else value)


def plain_cell(column: Column, value: float | np.floating, given: Given) -> Any:
    """As a Python value; None for a blank."""
    if math.isnan(value):
        return None
    if column.has_levels and value == UNSEEN:
        return given.get(column.name)
    if column.has_levels:
        return bool(value) if column.kind == "boolean" else column.levels[int(value)]
    return float(value) if column.kind == "number" else value_text(column, float(value))


def cell_text(column: Column, value: float | np.floating, given: Given) -> str:
    if column.has_levels and value == UNSEEN:
        unnamed = "a rare or new level" if column.has_rare_levels else "a new level"
        return quoted(str(given[column.name])) if column.name in given else unnamed
    return "missing" if math.isnan(value) else value_text(column, _written(column, value))


def fact_text(column: Column, value: float | np.floating, given: Given) -> str:
    return f"{column_text(column)} is {cell_text(column, value, given)}"
