"""Columns that name a row, or whom it is about."""

import re

import numpy as np

from hornbeam.data.levels import factorized
from hornbeam.data.schema import Column
from hornbeam.data.table import Dense, Table
from hornbeam.kernels.records import Array

_WHO = (
    "account|acct|animal|applicant|borrower|case|child|client|cust|customer|device|employee|family|household|member"
    "|participant|patient|person|policy|pupil|respondent|session|student|subj|subject|user"
)
_ID = r"(?:id|uuid|guid|identifier|mrn|ssn)"
_SURELY_AN_ID = re.compile(
    rf"(?i:(^|[\W_]){_ID}[\W_]*\d*$|^{_ID}[\W_]|({_WHO})[\W_]*(id|no|nr|nbr|num|number|key|code|ref|name|#)\.?$)"
    r"|[a-z0-9]I[Dd]$|^I[Dd][A-Z][a-z]"
).search
_MAYBE_WHO = re.compile(_WHO, re.IGNORECASE).fullmatch  # `household` may be a size, and `subject` a school's
_MAYBE_AN_ID = re.compile(
    r"(?i:[\W_]id[\W_]|(^|[\W_])(key|no|nr)\.?$|^(index|idx|row[\W_]?(id|num|number|names?)?)$|^unnamed: \d+$)"
).search

_LEAST_ROWS = 10  # fewer values may well be distinct by chance
_DISTINCT = 0.98  # of the values, so that a few repeated rows do not hide an identifier
_LEAST_CODES = 5  # fewer values sort the rows into kinds, as `sex_id` does, and name no one
_LEAST_CODES_IN_DOUBT = 20


def _least_codes(name: str) -> float:
    """How many distinct values make a column of this name an identifier even though they repeat."""
    return _LEAST_CODES if _SURELY_AN_ID(name) else _LEAST_CODES_IN_DOUBT if _MAYBE_WHO(name) else np.inf


def names_an_identifier(name: str) -> bool:
    return _least_codes(name) < np.inf


def may_identify(column: Column, n_rows: int) -> bool:
    """Whether a column's name, or its number of levels, calls for a look at its cells."""
    if column.kind not in ("category", "number"):
        return False
    if names_an_identifier(column.name):
        return True
    if column.kind == "category":
        return len(column.levels) >= max(_LEAST_ROWS, n_rows / 2)
    return bool(_MAYBE_AN_ID(column.name))


def identifiers_of(table: Table, predictors: list[int]) -> dict[int, Array | None]:
    """By column: a code for each row, where rows share an identifier, or else None. `predictors` may not repeat."""
    found: dict[int, Array | None] = {}
    for index, column in enumerate(table.schema.columns if isinstance(table.features, Dense) else ()):
        if not may_identify(column, table.n_rows):
            continue
        cells = table.features.column(index)
        known = cells >= 0 if column.has_levels else np.isfinite(cells)
        if not known.any() or (cells[known] != np.floor(cells[known])).any():
            continue
        distinct, codes = factorized(cells[known])
        repeats = len(distinct) < len(codes)
        if repeats and len(distinct) >= _least_codes(column.name) and index not in predictors:
            found[index] = groups = np.cumsum(~known) + (len(distinct) - 1)  # a blank is a group of its own
            groups[known] = codes
        elif len(codes) >= _LEAST_ROWS and len(distinct) >= _DISTINCT * len(codes):
            found[index] = None
    return found
