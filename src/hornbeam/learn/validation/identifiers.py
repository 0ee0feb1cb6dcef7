"""Columns that name a row, or whom it is about."""

import re

import numpy as np

from hornbeam.data.levels import factorized
from hornbeam.data.schema import Column
from hornbeam.data.table import Dense, Table
from hornbeam.kernels.records import Array

_PERSON = (
    "applicant|borrower|client|cust|customer|employee|member|participant|patient|person|pupil|respondent|student|user"
)
_WHO = f"{_PERSON}|account|acct|animal|case|child|device|family|household|policy|session|subj|subject"
_ID = r"(?:id|uuid|guid|identifier|mrn|ssn)"
_NUMBER = "no|nr|nbr|num|number|key|code|ref|#"
_NAMES_WHO = re.compile(rf"(?i)(({_WHO})[\W_]*(id|no|nr|#)|({_PERSON})[\W_]*({_NUMBER}|name))\.?$").search
_SURELY_AN_ID = re.compile(rf"(?i:(^|[\W_]){_ID}[\W_]*\d*$|^{_ID}[\W_])|[a-z0-9]I[Dd]$|^I[Dd][A-Z][a-z]").search
_NAMES_A_KIND = re.compile(r"(?i)(type|kind|category|status|level|grade|education|occupation|reason)[\W_]*id$").search
# `household` may be a size, `subject` a school's, and `phone` whether there is one.
_MAYBE_WHO = re.compile(
    rf"(?i)^({_WHO}|driver|player|speaker|(first|last|full|sur)?[\W_]?name|(tele)?phone|iban|vin|ip[\W_]?address)$"
    rf"|^([cepsu]|pat|pt|emp|hh|claim|invoice|loan|order|visit)id$|({_WHO})[\W_]*name$"
    rf"|({_WHO}|card|claim|contract|invoice|loan|nhs|order|passport|phone|record|serial)[\W_]*({_NUMBER})\.?$"
).search
_IS_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+").fullmatch
_MAYBE_AN_ID = re.compile(
    r"(?i:[\W_]id[\W_]|(^|[\W_])(key|no|nr)\.?$|^(index|idx|row[\W_]?(id|num|number|names?)?)$|^unnamed: \d+$)"
).search

_LEAST_ROWS = 10  # fewer values may well be distinct by chance
_DISTINCT = 0.98  # of the values, so that a few repeated rows do not hide an identifier
_LEAST_CODES = 5  # fewer values sort the rows into kinds, as `sex_id` does, and name no one
_LEAST_CODES_IN_DOUBT = 20


def _least_codes(name: str, levels: tuple[str, ...] = ()) -> float:
    """How many distinct values make such a column an identifier even though they repeat."""
    if _NAMES_WHO(name) or _SURELY_AN_ID(name) and not _NAMES_A_KIND(name):
        return _LEAST_CODES
    sample = levels[:: len(levels) // 8 + 1]
    in_doubt = _MAYBE_WHO(name) or 2 * sum(map(bool, map(_IS_EMAIL, sample))) > len(sample)
    return _LEAST_CODES_IN_DOUBT if in_doubt else np.inf


def names_an_identifier(name: str) -> bool:
    return _least_codes(name) < np.inf


def may_identify(column: Column, n_rows: int) -> bool:
    """Whether a column's name, or its number of levels, calls for a look at its cells."""
    if column.kind not in ("category", "ordered", "number"):
        return column.kind == "date" and bool(_NAMES_WHO(column.name))  # 2019-07 may be the seventh patient of 2019
    if _least_codes(column.name, column.levels) < np.inf:
        return True
    if column.kind == "category":
        return len(column.levels) >= max(_LEAST_ROWS, n_rows / 2)
    return column.kind == "number" and bool(_MAYBE_AN_ID(column.name))


def identifiers_of(table: Table, predictors: list[int]) -> dict[int, Array | None]:
    """By column: a code for each row, where rows share an identifier, or else None. `predictors` may not repeat."""
    found: dict[int, Array | None] = {}
    for index, column in enumerate(table.schema.columns if isinstance(table.features, Dense) else ()):
        if not may_identify(column, table.n_rows):
            continue
        cells = table.features.column(index)
        known = cells >= 0 if column.has_levels else np.isfinite(cells)
        if not known.any() or (cells[known] != np.floor(cells[known])).any() and not _NAMES_WHO(column.name):
            continue
        distinct, codes = factorized(cells[known])
        repeats = len(distinct) < len(codes)
        if repeats and len(distinct) >= _least_codes(column.name, column.levels) and index not in predictors:
            found[index] = groups = np.cumsum(~known) + (len(distinct) - 1)  # a blank is a group of its own
            groups[known] = codes
        elif len(codes) >= _LEAST_ROWS and len(distinct) >= _DISTINCT * len(codes):
            found[index] = None
    return found
