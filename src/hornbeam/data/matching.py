"""Finding a schema's columns in another table."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hornbeam.data.cells import Source
from hornbeam.data.encoding import Unseen, coder_of, encoded
from hornbeam.data.matrices import matrix_features
from hornbeam.data.names import Finder, advice, counted, listing
from hornbeam.data.numbers import EXACT, is_number
from hornbeam.data.parsing import Parser
from hornbeam.data.schema import Column, Schema
from hornbeam.data.table import Dense, Features
from hornbeam.errors import DataError

_BLANK = np.float32("nan").tobytes()


def matched_features(
    source: Source, schema: Schema, columns: Sequence[int] | None, parser: Parser, unseen: Unseen | None = None
) -> Features:
    """Levels that training did not see are added to `unseen`, or else reported at once."""
    if source.matrix is not None and (schema.all_numbers or not isinstance(source.matrix, np.ndarray)):
        if not schema.all_numbers:
            raise DataError("A sparse matrix holds only numbers, but the tree was fitted on levels or dates too.")
        if len(source.names) == len(schema.columns):
            return matrix_features(source.matrix)
        if not isinstance(source.matrix, np.ndarray):
            return matrix_features(source.matrix[:, _in_order(source, schema)])
    needed = range(len(schema.columns)) if columns is None else columns
    arrays = [np.ndarray(source.n_rows, np.float32, _BLANK, strides=(0,))] * len(schema.columns)
    positions, tally = _positions(source, schema, needed, parser), unseen or Unseen()
    literal = {at for index, at in zip(needed, positions, strict=True) if _needs_text(schema.columns[index])}
    for index, cells in zip(needed, source.columns(positions, literal), strict=True):
        arrays[index] = encoded(cells, schema, index, parser, tally)
    if unseen is None:
        tally.report()
    return Dense(arrays, source.n_rows)


def _needs_text(column: Column) -> bool:
    return column.has_levels or any(map(str.isdigit, "".join(column.blank_spellings)))  # such as -999


def _positions(source: Source, schema: Schema, needed: Sequence[int], parser: Parser) -> list[int]:
    if source.named:
        finder = Finder(source.names)
        found = {index: _find(finder, schema, index) for index in needed}
        missing = [schema.columns[index].name for index, position in found.items() if position is None]
        if not missing and (schema.named or found):
            return [position for position in found.values() if position is not None]
        if schema.named or any(finder.find(name) is not None for name in schema.names):
            if not missing:
                return []
            which = "a column" if len(missing) == 1 else "columns"
            raise DataError(
                f"The table lacks {which} that the tree needs: {listing(missing)}.{advice(missing[0], source)}"
            )
        if not source.typed and parser.reading.header is None and _may_be_a_row(source.names, schema):
            raise DataError(f"The first row has {listing(source.names)}. Set `header` to say whether those are names.")
    positions = _in_order(source, schema)
    return [positions[index] for index in needed]


def _find(finder: Finder, schema: Schema, index: int) -> int | None:
    """A name that differs in case stands for a column, unless it is another column's own."""
    name = schema.columns[index].name
    position = finder.find(name)
    if position is None or finder.names[position] == name:
        return position
    if "names" not in schema.lookups:
        schema.lookups["names"] = Finder([*schema.names, *(outcome.name for outcome in schema.outcomes)])
    return position if schema.lookups["names"].find(finder.names[position]) == index else None


def _may_be_a_row(names: Sequence[str], schema: Schema) -> bool:
    return any(map(is_number, names)) or any(not set(names).isdisjoint(column.levels) for column in schema.columns)


def _in_order(source: Source, schema: Schema) -> Sequence[int]:
    """Without names, a table has the predictors alone, or the training table's columns with or without its target."""
    width, count, apart = len(source.names), len(schema.columns), schema.apart
    if width == count:
        return range(count)
    for absent in ((), schema.targets, schema.outcomes):
        present = sorted({*range(count + len(apart))} - {outcome.position for outcome in absent})
        if len(present) == width:
            return [position for position, origin in enumerate(present) if origin not in apart]
    raise DataError(f"The table has {counted(width, 'column')}, but the tree was fitted on {count:,}.")


def is_as_trained(source: Source, schema: Schema) -> bool:
    """Whether a table is as wide as training's, so that positions hold in it."""
    return len(source.names) == len(schema.columns) + len(schema.apart)


def plain_row(row: Mapping[str, Any], schema: Schema, columns: Sequence[int] | None) -> Dense | None:
    """One row whose names, numbers and levels are exactly as in training, at once. None for any other."""
    cells = np.empty((1, len(schema.columns)))
    cells.fill(np.nan)
    values = cells[0]
    if not row or columns is not None and not len(columns):
        return None
    for index in range(len(schema.columns)) if columns is None else columns:
        column = schema.columns[index]
        value = row.get(column.name, row)
        kind = type(value)
        if column.kind == "number" and (kind is float or kind is np.float64 or kind is int and abs(value) <= EXACT):
            values[index] = value
        elif kind is str and column.levels and (code := coder_of(schema, index).known.get(value)) is not None:
            values[index] = code
        elif kind is bool and column.kind == "boolean":
            values[index] = value
        elif value is not None:
            return None
    return Dense(cells, 1)
