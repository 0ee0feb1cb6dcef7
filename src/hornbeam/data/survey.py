"""What each column of a table is read as, with its blanks and its levels or range."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.encoding import encoded
from hornbeam.data.inference import inferred
from hornbeam.data.names import positions_of
from hornbeam.data.outcomes import Names, training_outcomes
from hornbeam.data.parsing import Parser
from hornbeam.data.reading import reading_of
from hornbeam.data.schema import Column, Schema, Target
from hornbeam.data.sources import source_of
from hornbeam.errors import DataError


class Finding(NamedTuple):
    column: Column
    blanks: int = 0
    level_counts: tuple[int, ...] = ()
    extremes: tuple[float, ...] = ()
    problem: str = ""  # why a fit would refuse the column


class Survey(NamedTuple):
    n_rows: int
    findings: list[Finding]


def surveyed(data: Any, targets: Sequence[str], categorical: Sequence[str], **options: Any) -> Survey:
    """With `targets`, a notice states their task."""
    reading = reading_of(options)
    source = source_of(data, reading)
    parser, codes = Parser(source, reading), positions_of(categorical, source, "categorical")
    if targets:
        training_outcomes(parser, Names(targets), None, False, None, None)
    return Survey(source.n_rows, [_finding(parser, at, at in codes) for at in range(len(source.names))])


def _finding(parser: Parser, position: int, categorical: bool) -> Finding:
    try:
        column, cells = inferred(parser.source.column(position), parser, categorical)
        values = encoded(cells, Schema((column,), Target("", "regression")), 0, parser)
    except DataError as error:
        return Finding(Column(parser.source.names[position]), problem=str(error))
    known = values[~np.isnan(values)]
    blanks = len(values) - len(known)
    if column.has_levels:
        return Finding(column, blanks, tuple(np.bincount(known.astype(np.intp), minlength=len(column.levels)).tolist()))
    return Finding(column, blanks, extremes=(float(known.min()), float(known.max())) if len(known) else ())
