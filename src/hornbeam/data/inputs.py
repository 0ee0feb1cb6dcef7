"""The three ways in: a table to learn from, one to predict, and one to judge a tree on."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.data.cells import Cells, Source
from hornbeam.data.encoding import Unseen, encoded, measured
from hornbeam.data.inference import has_long_codes, inferred
from hornbeam.data.levels import as_text
from hornbeam.data.matching import has_target_in_place, matched_features, plain_row
from hornbeam.data.matrices import matrix_columns, matrix_features
from hornbeam.data.names import Finder, advice, counted, listing, positions_of
from hornbeam.data.parsing import Parser, Written
from hornbeam.data.reading import reading_of
from hornbeam.data.schema import Column, Schema
from hornbeam.data.sources import source_of, vector_cells
from hornbeam.data.table import FLOATS, Dense, Table
from hornbeam.data.targets import described_target, encoded_target, read_labels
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
    **reading: Any,
) -> Table:
    """Work out a table's schema, and encode it. Rows without a target, or of weight 0, are left out.

    `target`, `sample_weight` and `groups` are each a column's name or a value for each row.
    """
    parser = _parser(data, reading, None if target is None or isinstance(target, str | int) else "y")
    source = parser.source
    if not source.n_rows:
        raise DataError("The table has no rows.")
    if target is None:
        raise DataError("Name the column to predict as `target`, or give its values.")
    labels, position = _given(target, source, "target", task == "classification")
    copy = _copy_of(labels, source) if position < 0 else -1
    labels, written = read_labels(labels, task, parser, typed=source.typed or position < 0, exact=position < 0)
    weights, weight_position = row_weights(sample_weight, parser)
    group_cells, group_position = (None, -1) if groups is None else _given(groups, source, "groups", True)
    rows = _kept_rows(labels.blank(), weights, labels.name) if labels.has_blanks() or weights is not None else None
    if rows is not None:
        labels, weights = labels.take(rows), None if weights is None else weights[rows]
    text_type = target.dtype.str if isinstance(target, np.ndarray) and target.dtype.kind in "US" else "O"
    described, y = described_target(labels, written, task, text_type)

    ignored = positions_of(listed_names(ignore), source, "ignore")
    skipped = {*ignored, *source.index, copy, weight_position, group_position} - {-1, position}
    left_out = skipped | {position} - {-1}
    positions = [at for at in range(len(source.names)) if at not in left_out] if left_out else None
    if len(left_out) == len(source.names):
        remedy = " Set `separator` if the file has more columns." * (bool(source.separator) and source.origins == [0])
        raise DataError(f"The table has no columns to predict {labels.name!r} from.{remedy}")
    schema = Schema((), structs.replace(described, position=position), source.named, tuple(sorted(skipped)))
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
    return Table(schema, features, y, weights, group_codes, labels.row_numbers)


def matching_table(data: Any, schema: Schema, *, columns: Sequence[int] | None = None, **reading: Any) -> Table:
    """Every row of a table, or one row as a dict, encoded as a schema says. Only `columns` need be there."""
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

    reading, unseen = reading_of(options), Unseen()
    settled: dict[str, str] = {}
    for source in read_batches(file, reading, schema.target.name, keep_index=schema.named):
        parser = Parser(source, reading, schema, settled)
        yield source, Table(schema, matched_features(source, schema, columns, parser, unseen))
    unseen.report()


def labelled_table(
    data: Any,
    schema: Schema,
    y: Any = None,
    *,
    columns: Sequence[int] | None = None,
    sample_weight: Any = None,
    groups: Any = None,
    **reading: Any,
) -> Table:
    """As `matching_table`, with the target: `y`, or the schema's own column. Rows without one are left out."""
    parser = _parser(data, reading, None, schema)
    source = parser.source
    if not source.n_rows:
        raise DataError("The table has no rows.")
    as_written = any(isinstance(label, str) for label in schema.target.classes[:1])
    if y is None:
        labels = source.column(target_position(source, schema), as_written)
    else:
        labels = _given(y, source, "y", as_written)[0]
    values, blank = encoded_target(labels, schema, parser)
    weights = row_weights(sample_weight, parser)[0]
    rows = _kept_rows(blank, weights, labels.name)
    group_codes = None if groups is None else _group_codes(_given(groups, source, "groups", True)[0], None)
    features = matched_features(source, schema, columns, parser)
    table = Table(schema, features, values, weights, group_codes, labels.row_numbers)
    return table if rows is None else table.take(rows)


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


def _given(what: Any, source: Source, option: str, literal: bool = False) -> tuple[Cells, int]:
    """The cells of a column that is given by name or as values, and its position or else -1."""
    if isinstance(what, str | int | np.integer):
        (position,) = positions_of([what], source, option)
        return source.column(position, literal), position
    cells = vector_cells(what, option)
    if len(cells.values) != source.n_rows:
        count, rows = counted(len(cells.values), "value"), counted(source.n_rows, "row")
        raise DataError(f"`{option}` has {count}, but the table has {rows}.")
    cells.name = cells.name or ("y" if option == "target" else option)
    return cells, -1


def _copy_of(target: Cells, source: Source) -> int:
    """Where the table still holds a target that was given apart, as in `fit(frame, frame["y"])`; else -1."""
    if not source.named or target.name not in source.names:
        return -1
    position = source.names.index(target.name)
    given, own = as_text(target), as_text(source.column(position))
    codes = {text: code for code, text in enumerate(given.texts)}
    if not np.array_equal(own.spread([codes.get(text, -2) for text in own.texts], -1, np.int32), given.values):
        return -1
    notice(f"Left out the column {target.name!r}, which is the target itself.")
    return position


def target_position(source: Source, schema: Schema) -> int:
    name = schema.target.name
    position = Finder(source.names).find(name) if source.named else None
    if position is None and not (source.named and schema.named) and has_target_in_place(source, schema):
        position = schema.target.position
    if position is None:
        raise DataError(f"The table lacks the target {name!r}.{advice(name, source) if source.named else ''}")
    return position


def row_weights(sample_weight: Any, parser: Parser) -> tuple[Array | None, int]:
    if sample_weight is None:
        return None, -1
    if isinstance(sample_weight, float):
        sample_weight = np.full(parser.source.n_rows, sample_weight)
    cells, position = _given(sample_weight, parser.source, "sample_weight")
    if cells.kind == "text":
        written = Written(cells, parser.markers)
        cells = parser.read(written, written.numbers)[0]
    weights = np.array(measured(cells, Column(cells.name), parser), np.float64)
    if not (valid := (weights >= 0) & (weights < np.inf)).all():
        row = int(valid.argmin())
        found = "a blank" if np.isnan(weights[row]) else weights[row]
        raise DataError(f"A weight must be finite and not negative, but {cells.place(row)} has {found}.")
    return weights, position


def _kept_rows(blank: Array, weights: Array | None, target: str) -> Array | None:
    """The rows that have a target and some weight; None where that is all of them."""
    if missing := int(np.count_nonzero(blank)):
        if missing == len(blank):
            raise DataError(f"The target {target!r} is blank in every row.")
        notice(f"Left out {counted(missing, 'row')} in which {target!r} is blank.")
    elif weights is None or weights.all():
        return None
    rows = np.flatnonzero(~blank if weights is None else ~blank & (weights > 0))
    if not len(rows):
        raise DataError("Every row's weight is zero. At least one must be non-zero.")
    return rows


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
