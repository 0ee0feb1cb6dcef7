"""The three ways in: a table to learn from, one to predict, and one to judge a tree on."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.data.cells import Cells, Source
from hornbeam.data.encoding import Unseen, encoded
from hornbeam.data.inference import has_long_codes, inferred
from hornbeam.data.levels import as_text
from hornbeam.data.matching import matched_features, plain_row
from hornbeam.data.matrices import matrix_columns, matrix_features
from hornbeam.data.names import listing, positions_of
from hornbeam.data.outcomes import Names, given_column, labelled_outcomes, may_be_names, training_outcomes
from hornbeam.data.parsing import Parser
from hornbeam.data.reading import reading_of
from hornbeam.data.schema import Column, Schema
from hornbeam.data.sources import source_of
from hornbeam.data.sums import under
from hornbeam.data.table import FLOATS, Dense, Table
from hornbeam.data.words import tidy
from hornbeam.errors import DataError, OptionError
from hornbeam.kernels.records import Array
from hornbeam.notices import notice


def training_table(
    data: Any,
    target: Any,
    *,
    task: str | None = None,
    ignore: Sequence[str] | None = None,
    categorical: Sequence[str] | None = None,
    ordered: Mapping[str, Sequence[Any]] | None = None,
    sample_weight: Any = None,
    groups: Any = None,
    exposure: Any = None,
    counts: bool = False,
    **reading: Any,
) -> Table:
    """Work out a table's schema, and encode it. Rows without a target, or of weight 0, are left out.

    `target`, `sample_weight`, `groups` and `exposure` are each a column's name or a value for each row. `target` may
    also be several names, or a table of values. With `counts`, or an exposure, no target may be negative.
    """
    is_named = target is None or isinstance(target, str | int | Names)
    apart = None if is_named else target[0] if may_be_names(target) else "y"
    parser = _parser(data, reading, apart)
    source = parser.source
    if not source.n_rows:
        raise DataError("The table has no rows.")
    if target is None:
        raise DataError("Name the column to predict as `target`, or give its values.")
    schema, (rows, y, weights, row_numbers) = training_outcomes(parser, target, task, counts, exposure, sample_weight)
    group_cells, group_position = (None, -1) if groups is None else given_column(groups, source, "groups", True)
    left_out = schema.apart
    if more := {*positions_of(listed_names(ignore), source, "ignore"), *source.index, group_position} - {-1} - left_out:
        schema, left_out = structs.replace(schema, skipped=tuple(sorted({*schema.skipped, *more}))), left_out | more
    positions = [at for at in range(len(source.names)) if at not in left_out] if left_out else None
    if len(left_out) == len(source.names):
        remedy = " Set `separator` if the file has more columns." * (bool(source.separator) and source.origins == [0])
        raise DataError(f"The table has no columns to predict {schema.target.name!r} from.{remedy}")
    codes, orders = set(positions_of(listed_names(categorical), source, "categorical")), level_orders(ordered, source)
    has_ids = isinstance(source.matrix, np.ndarray) and has_long_codes(source.matrix)
    if source.matrix is not None and not (codes or orders or has_ids):
        matrix = source.matrix if positions is None else source.matrix[:, positions]
        features = matrix_features(matrix if rows is None else matrix[rows])
        schema = structs.replace(schema, columns=matrix_columns(features, positions, len(source.names)))
    elif source.matrix is not None and not isinstance(source.matrix, np.ndarray):
        raise OptionError("A sparse matrix holds only numbers, so `categorical` and `ordered` do not apply.")
    else:
        wanted = range(len(source.names)) if positions is None else positions
        found = [
            inferred(cells if rows is None else cells.take(rows), parser, at in codes, orders.get(at, ()))
            for at, cells in zip(wanted, source.columns(wanted, codes | set(orders)), strict=True)
        ]
        schema = structs.replace(schema, columns=tuple(column for column, _ in found))
        arrays = source.each(lambda index: encoded(found[index][1], schema, index, parser), range(len(found)))
        features = Dense(arrays, len(y))
        report_markers(schema.columns)
    group_codes = None if group_cells is None else _group_codes(group_cells, rows)
    kept = None if rows is None else np.bincount(rows, minlength=source.n_rows) > 0
    return Table(schema, features, y, weights, group_codes, row_numbers, kept=kept)


def matching_table(data: Any, schema: Schema, *, columns: Sequence[int] | None = None, **reading: Any) -> Table:
    """Every row of a table, or one row as a dict, encoded as a schema says. Only `columns` need be there."""
    if schema.sums:
        return under(schema, matching_table(data, schema.raw, columns=columns, **reading))
    if not reading:
        if type(data) is np.ndarray:
            if data.ndim == 2 and data.dtype in FLOATS and data.shape[1] == len(schema.columns) and schema.all_numbers:
                return Table(schema, Dense(data, len(data)))
        elif type(data) is dict and (row := plain_row(data, schema, columns)):
            return Table(schema, row)
    parser = _parser(data, reading, schema.target.name, schema)
    return Table(schema, matched_features(parser.source, schema, columns, parser))


def matching_batches(
    file: Any, schema: Schema, *, columns: Sequence[int] | None = None, **options: Any
) -> Iterator[tuple[Source, Table]]:
    """As `matching_table`, for a file of any size: each batch of rows as it was written, and encoded."""
    from hornbeam.data.formats import read_batches

    reading, unseen, raw = reading_of(options), Unseen(), schema.raw
    settled: dict[str, str] = {}
    for source in read_batches(file, reading, schema.target.name, keep_index=schema.named):
        parser = Parser(source, reading, raw, settled)
        yield source, under(schema, Table(raw, matched_features(source, raw, columns, parser, unseen)))
    unseen.report()


def labelled_table(
    data: Any,
    schema: Schema,
    y: Any = None,
    *,
    columns: Sequence[int] | None = None,
    sample_weight: Any = None,
    groups: Any = None,
    exposure: Any = None,
    **reading: Any,
) -> Table:
    """As `matching_table`, with the target: `y`, or the schema's own column. Rows without one are left out."""
    parser = _parser(data, reading, None, raw := schema.raw)
    source = parser.source
    if not source.n_rows:
        raise DataError("The table has no rows.")
    rows, values, weights, row_numbers = labelled_outcomes(parser, raw, y, exposure, sample_weight)
    group_codes = None if groups is None else _group_codes(given_column(groups, source, "groups", True)[0], rows)
    features = matched_features(source, raw, columns, parser)
    features = features if rows is None else features.take(rows)
    return under(schema, Table(raw, features, values, weights, group_codes, row_numbers))


def _parser(data: Any, options: Mapping[str, Any], target: str | None, schema: Schema | None = None) -> Parser:
    reading = reading_of(options)
    return Parser(source_of(data, reading, target), reading, schema)


def listed_names(names: Any) -> list[Any]:
    return [] if names is None else [names] if isinstance(names, str | int) else list(names)


def level_orders(ordered: Any, source: Source) -> dict[int, Sequence[Any]]:
    if not ordered:
        return {}
    if not isinstance(ordered, Mapping) or any(isinstance(levels, str) for levels in ordered.values()):
        raise OptionError("`ordered` gives each column's levels as a list: {'size': ['small', 'large']}.")
    return dict(zip(positions_of(list(ordered), source, "ordered"), map(list, ordered.values()), strict=True))


def _group_codes(cells: Cells, rows: Array | None) -> Array:
    """Codes in the order of the groups' names. A row without a group is a group of its own."""
    text = as_text(cells if rows is None else cells.take(rows))
    names = list(map(tidy, text.texts))
    index = {name: code for code, name in enumerate(sorted(set(names) - {""}))}
    codes = text.spread([index.get(name, -1) for name in names], -1, np.int64)
    codes[codes < 0] = len(index) + np.arange(np.count_nonzero(codes < 0))
    return codes


def report_markers(columns: Sequence[Column]) -> None:
    names: dict[str, list[str]] = {}
    for column in columns:
        for marker in column.blank_spellings and dict.fromkeys(filter(None, map(tidy, column.blank_spellings))):
            names.setdefault(marker, []).append(column.name)
    for marker, where in names.items():
        notice(f"Read {marker!r} as a blank in {listing(where)}. `blanks` sets which texts are blank.")
