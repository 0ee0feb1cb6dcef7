"""What a labelled table holds beside its predictors: the targets, an exposure and weights. And which rows count."""

import csv
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs

from hornbeam.data.cells import Cells, Source
from hornbeam.data.encoding import measured
from hornbeam.data.levels import as_text
from hornbeam.data.matching import is_as_trained
from hornbeam.data.names import Finder, advice, counted, listing, positions_of
from hornbeam.data.parsing import Parser, Written
from hornbeam.data.reading import Reading
from hornbeam.data.schema import Column, Schema, Target
from hornbeam.data.sources import is_single, source_of, vector_cells
from hornbeam.data.targets import described_target, encoded_target, read_labels
from hornbeam.errors import DataError, OptionError
from hornbeam.kernels.records import Array
from hornbeam.notices import notice

Given = tuple[Cells, int]  # a column, and its position in the table, or -1 where it was given apart


class Names(tuple[Any, ...]):
    """Names of targets, which are never a value for each row. One that no column has may be a list with commas."""

    def split(self, source: Source) -> list[Any]:
        finder = Finder(source.names)
        names: list[Any] = []
        for name in self:
            is_list = isinstance(name, str) and name.isprintable() and "," in name and finder.find(name) is None
            listed = next(csv.reader([name], skipinitialspace=True)) if is_list else []
            names += listed if any(finder.find(item) is not None for item in listed) else [name]
        return names


class Outcomes(NamedTuple):
    """`y`, `weights` and `row_numbers` are those of a `Table` of the rows that count."""

    rows: Array | None  # None where all of them count
    y: Array
    weights: Array | None
    row_numbers: Sequence[int] | Array | None


def training_outcomes(
    parser: Parser, target: Any, task: str | None, counts: bool, exposure: Any, sample_weight: Any
) -> tuple[Schema, Outcomes]:
    """The schema has no columns yet. It skips the weights, and the table's copies of what was given apart."""
    source = parser.source
    given = given_targets(target, source, "target", task == "classification")
    n_targets = len(given)
    if exposure is not None:
        given.append(_given_exposure(exposure, source))
    if len(given) > 1:
        task = checked_roles([cells.name for cells, _ in given], n_targets, task)
    labels: list[Cells] = []
    notations, skipped = [], set()
    for cells, position in given:
        if position < 0:
            skipped.add(_copy_of(cells, source, is_target=len(labels) < n_targets))
        cells, written = read_labels(cells, task, parser, typed=source.typed or position < 0, exact=position < 0)
        labels.append(cells)
        notations.append(written)
    weights, weight_position = row_weights(sample_weight, parser)
    rows = None
    if weights is not None or any(map(Cells.has_blanks, labels[:n_targets])):
        rows = _kept_rows({cells.name: cells.blank() for cells in labels[:n_targets]}, weights)
    if exposure is not None:
        rows = _exposed_rows(labels[-1], [cells.values for cells in labels[:-1]], rows)
    if rows is not None:
        labels, weights = [cells.take(rows) for cells in labels], None if weights is None else weights[rows]
    if n_targets > 1 and task is None:
        task = joint_task(labels)
    text_type = target.dtype.str if isinstance(target, np.ndarray) and target.dtype.kind in "US" else "O"
    targets, values = [], []
    for at, (_, position) in enumerate(given):
        described, y = described_target(labels[at], notations[at], task, text_type)
        targets.append(described if position < 0 else structs.replace(described, position=position))
        values.append(y)
    schema = schema_of(targets, n_targets, counts, source, skipped | {weight_position}, weights is not None)
    return schema, _joined(schema, labels, values, weights, rows)


def schema_of(
    outcomes: list[Target], n_targets: int, counts: bool, source: Source, skipped: set[int], weighted: bool
) -> Schema:
    """A schema without columns, from the targets and any exposure after them."""
    exposure = outcomes[n_targets] if len(outcomes) > n_targets else None
    targets = outcomes[:n_targets]
    if counts or exposure:
        targets = [structs.replace(target, is_count=not target.classes) for target in targets]
    skipped = skipped - {-1}
    for outcome in outcomes:
        skipped.discard(outcome.position)
    weighted = weighted and exposure is not None
    return Schema((), targets[0], source.named, tuple(sorted(skipped)), tuple(targets[1:]), exposure, weighted)


def labelled_outcomes(parser: Parser, schema: Schema, y: Any, exposure: Any, sample_weight: Any) -> Outcomes:
    labels = outcome_cells(parser.source, schema, y, exposure)
    values, blanks = zip(*map(encoded_target, labels, schema.outcomes, [parser] * len(labels)), strict=True)
    weights = row_weights(sample_weight, parser)[0]
    rows = _kept_rows({labels[at].name: blanks[at] for at in range(len(schema.targets))}, weights)
    if schema.exposure:
        rows = _exposed_rows(structs.replace(labels[-1], kind="number", values=values[-1]), values[:-1], rows)
    if rows is None:
        return _joined(schema, labels, values, weights, None)
    labels, weights = [cells.take(rows) for cells in labels], None if weights is None else weights[rows]
    return _joined(schema, labels, [column[rows] for column in values], weights, rows)


def outcome_cells(source: Source, schema: Schema, y: Any, exposure: Any) -> list[Cells]:
    """The cells of each of a schema's outcomes: as they are given, or else the table's own."""
    as_written = bool(schema.target.classes) and isinstance(schema.target.classes[0], str)
    if y is None:
        labels = [source.column(_position(source, schema, target), as_written) for target in schema.targets]
    else:
        y = Names(y) if schema.more_targets and may_be_names(y) else y
        labels = _in_order([cells for cells, _ in given_targets(y, source, "y", as_written)], schema)
    if schema.exposure is None:
        if exposure is not None:
            raise OptionError("The tree was fitted without an `exposure`, so it takes none.")
        return labels
    if exposure is None:
        return [*labels, source.column(_position(source, schema, schema.exposure))]
    return [*labels, _given_exposure(exposure, source)[0]]


def _joined(
    schema: Schema, labels: list[Cells], values: Sequence[Array], weights: Array | None, rows: Array | None
) -> Outcomes:
    """From each outcome's cells and values, in the rows that count."""
    n_targets = 1 + len(schema.more_targets)
    if schema.target.is_count:
        for cells, counts in zip(labels[:n_targets], values, strict=False):
            _require(counts >= 0, counts, cells, f"{cells.name!r} is a count, which cannot be negative")
    y = np.column_stack(values[:n_targets]) if schema.more_targets else values[0]
    if schema.exposure:
        exposure = values[-1]
        with np.errstate(over="ignore"):
            y = y / (exposure if y.ndim == 1 else exposure[:, None])
            weights = exposure if weights is None else exposure * weights
        usable = np.isfinite(y).reshape(len(y), -1).all(axis=1) & np.isfinite(weights) & (weights > 0)
        _require(usable, exposure, labels[-1], "An exposure must give a finite rate and weight")
    return Outcomes(rows, y, weights, labels[0].row_numbers)


def _require(valid: Array, values: Array, cells: Cells, rule: str) -> None:
    if not valid.all():
        row = int(valid.argmin())
        raise DataError(f"{rule}, but {cells.place(row)} has {'a blank' if np.isnan(values[row]) else values[row]}.")


def given_column(what: Any, source: Source, option: str, literal: bool = False) -> Given:
    """A column that is given by name or as values."""
    if isinstance(what, str | int | np.integer):
        (position,) = positions_of([what], source, option)
        return source.column(position, literal), position
    cells = vector_cells(what, option)
    if len(cells.values) != source.n_rows:
        count, rows = counted(len(cells.values), "value"), counted(source.n_rows, "row")
        raise DataError(f"`{option}` has {count}, but the table has {rows}.")
    cells.name = cells.name or ("y" if option == "target" else option)
    return cells, -1


def given_amounts(what: Any, source: Source, option: str) -> Given:
    """As `given_column`. One float stands for every row."""
    return given_column(np.full(source.n_rows, what) if isinstance(what, float) else what, source, option)


def _given_exposure(what: Any, source: Source) -> Given:
    if isinstance(what, int | np.integer) and source.named:
        raise OptionError(f"exposure={what} could mean a column's position. Give its name, or {what}.0 for every row.")
    return given_amounts(what, source, "exposure")


def may_be_names(what: Any) -> bool:
    """Whether this is a list of texts, or some of a pandas frame's `columns`. Only its first item is looked at."""
    is_list = isinstance(what, list | tuple) or type(what).__name__ == "Index"
    return is_list and len(what) > 0 and isinstance(what[0], str)


def given_targets(what: Any, source: Source, option: str, literal: bool) -> list[Given]:
    """One column, a list of names, or a table of values. A list with an item for each row is never one of names."""
    if isinstance(what, str) or isinstance(what, np.ndarray) and what.ndim == 1:  # at once, for small fits
        return [given_column(what, source, option, literal)]
    if isinstance(what, Names):
        return [given_column(name, source, option, literal) for name in what.split(source)]
    if may_be_names(what) and source.n_rows != len(what) <= len(source.names):
        if any(position is not None for position in map(Finder(source.names).find, map(str, what))):
            return [given_column(name, source, option, literal) for name in what]
    if not _has_several_columns(what):
        return [given_column(what, source, option, literal)]
    table = source_of(what, Reading())
    if table.n_rows != source.n_rows:
        raise DataError(f"`{option}` has {counted(table.n_rows, 'row')}, but the table has {source.n_rows:,}.")
    columns = table.columns([at for at in range(len(table.names)) if at not in table.index])
    return [(cells if table.named else structs.replace(cells, name=f"y{at}"), -1) for at, cells in enumerate(columns)]


def _has_several_columns(what: Any) -> bool:
    if isinstance(what, list | tuple):
        return len(what) > 0 and not is_single(what[0]) and len(what[0]) > 1
    shape: Any = getattr(what, "shape", ())
    return len(shape) == 2 and shape[1] > 1


def checked_roles(names: Sequence[str], n_targets: int, task: str | None) -> str | None:
    """The task, if it is settled yet. `names` are those of several targets, or of any number and an exposure."""
    for at, name in enumerate(names):
        if name in names[:at]:
            roles = "a target twice" if at < n_targets else "both a target and the exposure"
            raise OptionError(f"Column {name!r} is given as {roles}.")
    if task == "classification" and len(names) > n_targets:
        raise OptionError("`exposure` goes with counts, not with classes.")
    if task == "classification":
        raise OptionError(f"A tree predicts one target of classes, not {listing(names)}. Fit a tree for each.")
    return task or ("regression" if len(names) > n_targets else None)


def joint_task(labels: Sequence[Cells]) -> str:
    """The task of several targets, among which small whole numbers are amounts."""
    for cells in labels:
        if cells.kind != "number" or cells.declared:
            raise DataError(f"Several targets must all be numbers, but {cells.name!r} holds classes.")
    notice(f"The task is regression, of {listing([cells.name for cells in labels])} together.")
    return "regression"


def _in_order(labels: list[Cells], schema: Schema) -> list[Cells]:
    """Targets that bear training's names are matched by name, and others by their order."""
    if len(labels) == 1 and not schema.more_targets:
        return labels
    names = [target.name for target in schema.targets]
    if len(labels) != len(names):
        raise DataError(f"`y` has {counted(len(labels), 'column')}, but the tree predicts {listing(names)}.")
    found = list(map(Finder([cells.name for cells in labels]).find, names))
    if None not in found and len(set(found)) == len(found):
        return [labels[position] for position in found if position is not None]
    if any(position not in (at, None) for at, position in enumerate(found)):
        raise DataError(f"`y` has {listing([cells.name for cells in labels])}, but the tree predicts {listing(names)}.")
    return labels


def _copy_of(outcome: Cells, source: Source, is_target: bool) -> int:
    """Where the table still holds a column that was given apart, as in `fit(frame, frame["y"])`; else -1."""
    if not source.named or outcome.name not in source.names:
        return -1
    position = source.names.index(outcome.name)
    given, own = as_text(outcome), as_text(source.column(position))
    codes = {text: code for code, text in enumerate(given.texts)}
    if not np.array_equal(own.spread([codes.get(text, -2) for text in own.texts], -1, np.int32), given.values):
        return -1
    notice(f"Left out the column {outcome.name!r}, which is the {'target' if is_target else 'exposure'} itself.")
    return position


def _position(source: Source, schema: Schema, outcome: Target) -> int:
    name, is_exposure = outcome.name, outcome is schema.exposure
    position = Finder(source.names).find(name) if source.named else None
    if position is not None and source.names[position] in schema.names:  # a namesake of values that were given apart
        position = None
    if position is None and outcome.position >= 0 and not (source.named and schema.named):
        position = outcome.position if is_as_trained(source, schema) else None
    if position is None and is_exposure:
        raise DataError(f"The table lacks the exposure {name!r}. Give its column or its values as `exposure`.")
    if position is None:
        raise DataError(f"The table lacks the target {name!r}.{advice(name, source) if source.named else ''}")
    return position


def amounts_in(cells: Cells, parser: Parser) -> Array:
    """The numbers of a column that no schema describes."""
    if cells.kind == "text":
        written = Written(cells, parser.markers)
        cells = parser.read(written, written.numbers)[0]
    return np.array(measured(cells, Column(cells.name), parser), np.float64)


def row_weights(sample_weight: Any, parser: Parser) -> tuple[Array | None, int]:
    if sample_weight is None:
        return None, -1
    cells, position = given_amounts(sample_weight, parser.source, "sample_weight")
    weights = amounts_in(cells, parser)
    _require((weights >= 0) & (weights < np.inf), weights, cells, "A weight must be finite and not negative")
    return weights, position


def _kept_rows(blanks: Mapping[str, Array], weights: Array | None) -> Array | None:
    """The rows that have every target and some weight; None where that is all of them."""
    blank = reduce(np.logical_or, blanks.values())
    if n_blank := int(np.count_nonzero(blank)):
        report_blanks([name for name, own in blanks.items() if own.any()], n_blank, len(blank))
    elif weights is None or weights.all():
        return None
    rows = np.flatnonzero(~blank if weights is None else ~blank & (weights > 0))
    if not len(rows):
        raise DataError("Every row's weight is zero. At least one must be non-zero.")
    return rows


def report_blanks(names: Sequence[str], n_blank: int, n_rows: int) -> None:
    which = " or ".join(map(repr, names)) if len(names) < 4 else f"one of {listing(names)}"
    if n_blank == n_rows:
        raise DataError(f"The target {which} is blank in every row.")
    notice(f"Left out {counted(n_blank, 'row')} in which {which} is blank.")


def _exposed_rows(exposure: Cells, counts: Sequence[Array], rows: Array | None) -> Array | None:
    """Those of `rows` whose exposure is not 0."""
    values = np.where(exposure.blank(), np.nan, exposure.values)
    kept = np.ones(len(values), bool) if rows is None else np.bincount(rows, minlength=len(values)) > 0
    unexposed = unexposed_in(exposure, values, kept)
    if not unexposed.any():
        return rows
    n_counted = np.count_nonzero(np.any([column[unexposed] > 0 for column in counts], axis=0))
    report_unexposed(exposure.name, int(unexposed.sum()), int(n_counted), int(kept.sum()))
    return np.flatnonzero(kept & ~unexposed)


def unexposed_in(exposure: Cells, values: Array, kept: Array) -> Array:
    """Which of the rows that are kept so far have an exposure of 0."""
    rule = f"The exposure {exposure.name!r} must be finite and not negative"
    _require((values >= 0) & (values < np.inf) | ~kept, values, exposure, rule)
    return kept & (values == 0)


def report_unexposed(name: str, n_unexposed: int, n_counted: int, n_rows: int) -> None:
    """`n_counted` of the rows without exposure have a count all the same."""
    if n_unexposed == n_rows:
        raise DataError(f"The exposure {name!r} is 0 in every row.")
    lost = f" The count is above 0 in {n_counted:,} of them." * bool(n_counted)
    notice(f"Left out {counted(n_unexposed, 'row')} in which the exposure {name!r} is 0.{lost}")
