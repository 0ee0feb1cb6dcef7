"""From any fitted model and a table that it takes, to a table of its answers and a way to ask it for more."""

import os
from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.data.cells import Source, row_array
from hornbeam.data.inputs import listed_names, training_table
from hornbeam.data.names import Finder, positions_of
from hornbeam.data.outcomes import Names, may_be_names
from hornbeam.data.reading import reading_of
from hornbeam.data.recombining import recombined, recombined_source
from hornbeam.data.sources import source_of
from hornbeam.data.table import Table
from hornbeam.errors import DataError, OptionError
from hornbeam.facade.arguments import ROLES
from hornbeam.facade.ensemble import held
from hornbeam.facade.fitted_model import FittedModel
from hornbeam.kernels.records import Array
from hornbeam.learn.imitation import Teacher
from hornbeam.learn.options import Options
from hornbeam.learn.plan import implied_task
from hornbeam.notices import muted, notice
from hornbeam.tree.model_file import read_model

_AGREEING = 0.99  # of a model's labels: fewer being its likeliest class, it decides by costs or a cut-off of its own


def _taken_by(model: Any, source: Source) -> list[int]:
    """The positions of the columns that a model takes, in its order; or none, if their names do not tell."""
    if isinstance(model, FittedModel):  # it needs only those that it splits on, and names any that it misses
        return [at for at in map(Finder(source.names).find, model.features) if at is not None]
    # LightGBM writes a space in a name as an underscore, and takes columns by their order alone.
    places = {name.replace(" ", "_"): at for at, name in enumerate(source.names)}
    places |= {name: at for at, name in enumerate(source.names)}
    for attribute in "feature_names_in_", "feature_names_", "feature_name":
        if (names := getattr(model, attribute, None)) is not None:
            names = list(names() if callable(names) else names)
            return [places[name] for name in names] if set(names) <= set(places) else []
    return []


class _Asker:
    """Puts rows to a model, in the kind of table that the caller gave, and with only the columns that it takes."""

    def __init__(self, model: Any, data: Any, source: Source, apart: set[int], reading: dict[str, Any]) -> None:
        self.model, self.data, self.source = model, data, source
        self.reading = reading if isinstance(model, FittedModel) else None
        taken = _taken_by(model, source) if source.named else []
        self.positions = taken or [at for at in range(len(source.names)) if at not in apart]

    def __call__(self, method: str, rows: Array | None = None, others: Mapping[str, Array] | None = None) -> Array:
        picks = {at: (others or {}).get(self.source.names[at], rows) for at in self.positions}
        if self.reading is None:
            answers = np.asarray(getattr(self.model, method)(recombined(self.data, self.source, picks)))
        else:
            with muted():
                answers = getattr(self.model, method)(recombined_source(self.source, picks), **self.reading)
        if answers.ndim not in (1, 2) or len(answers) != (self.source.n_rows if rows is None else len(rows)):
            raise DataError(f"The teacher's {method} must give an answer for each row, not the shape {answers.shape}.")
        if answers.dtype == object and all(isinstance(answer, Real) for answer in answers.flat):
            answers = np.array(answers.tolist())
        return answers[:, 0] if answers.shape[1:] == (1,) else answers


def _probabilities(answers: Array, n_classes: int | None) -> Array:
    """One column is the second class's, if there is a second."""
    is_second = answers.ndim == 1 and n_classes != 1
    values = np.column_stack([1 - answers, answers]) if is_second else answers.astype(float).reshape(len(answers), -1)
    if n_classes not in (None, values.shape[1]) or not ((values >= 0).all() and (values.sum(axis=1) > 0).all()):
        raise DataError("The teacher's predict_proba must give each row a probability for each of its classes.")
    return values / values.sum(axis=1, keepdims=True)


def _of_classes(ask: _Asker, labels: Array | None, classes: Array | None, for_labels: bool) -> tuple[Array, Array, Any]:
    """The classes, each row's probabilities, and a function that gives those of other rows."""
    if hasattr(ask.model, "predict_proba") and not (for_labels and labels is not None):
        values = _probabilities(ask("predict_proba"), None if classes is None else len(classes))
        listed, width = np.arange(values.shape[1]) if classes is None else classes, values.shape[1]
        if labels is None or np.mean(listed[values.argmax(axis=1)] == labels) >= _AGREEING:
            return listed, values, lambda *rows: _probabilities(ask("predict_proba", *rows), width)
    assert labels is not None
    try:
        listed = np.unique(labels) if classes is None else classes
    except TypeError:
        raise DataError("The teacher's labels must be all text or all numbers, with no blanks.") from None

    def one_hot(answers: Array) -> Array:
        matches = answers[:, None] == listed
        return np.where(matches.any(axis=1, keepdims=True), matches, np.nan)

    if np.isnan(values := one_hot(labels)).any():
        raise DataError("The teacher predicts a label that is not one of its classes.")
    return listed, values, lambda *rows: one_hot(ask("predict", *rows))


def _model(teacher: Any) -> tuple[Any, str]:
    """The model and its name."""
    if isinstance(teacher, str | os.PathLike):
        return held(read_model(teacher)), os.path.basename(teacher)
    if not (hasattr(teacher, "predict") or hasattr(teacher, "predict_proba")):
        raise OptionError(f"A teacher is a fitted model with predict or predict_proba, not {type(teacher).__name__}.")
    name = getattr(teacher, "algorithm", "tree") if isinstance(teacher, FittedModel) else type(teacher).__name__
    return teacher, name


def _named(table: Table, names: list[Any]) -> Table:
    if len(names) != len(table.schema.targets):
        return table
    first, *more = (structs.replace(own, name=name) for own, name in zip(table.schema.targets, names, strict=True))
    return replace(table, schema=structs.replace(table.schema, target=first, more_targets=tuple(more)))


def answered(data: Any, target: Any, teacher: Any, options: Options, keywords: dict[str, Any]) -> tuple[Table, Teacher]:
    """`keywords` say how the table is read. Of a `target`, only the name is used."""
    if keywords.get("exposure") is not None:
        raise OptionError("teacher does not go with exposure. Give the exposure as sample_weight.")
    (model, name), reading = _model(teacher), {key: value for key, value in keywords.items() if key not in ROLES}
    source = copy(source_of(data, reading_of(reading)))
    source.row_numbers = None
    if not source.n_rows:
        raise DataError("The table has no rows.")
    is_named = isinstance(target, str | int) or may_be_names(target)
    wanted = target.split(source) if isinstance(target, Names) else listed_names(target) if is_named else []
    targets, roles = positions_of(wanted, source, "target"), [keywords.get(role) for role in ROLES]
    apart = {*targets, *source.index, *positions_of([own for own in roles if isinstance(own, str)], source, "column")}
    ask, task = _Asker(model, data, source, apart, reading), implied_task(options)
    if wanted or target is not None and not is_named:
        notice("The tree is fitted to the teacher's answers, and not to the target. Evaluate it to see its accuracy.")

    unasked = set(range(len(source.names))) - set(ask.positions)
    ignore = [*listed_names(options.ignore), *(source.names[at] for at in sorted(unasked | set(targets)))]
    columns: dict[str, Any] = {"ignore": ignore, "categorical": options.categorical, "ordered": options.ordered}
    names = [source.names[at] for at in targets] or listed_names(model.target if ask.reading is not None else None)
    labels = ask("predict") if hasattr(model, "predict") else None
    classes = model.classes or None if isinstance(model, FittedModel) else getattr(model, "classes_", None)
    has_shares = hasattr(model, "predict_proba") and not isinstance(model, FittedModel)
    if not (classes is not None or has_shares or task == "classification" or labels.dtype.kind not in "fiu"):  # type: ignore[union-attr]
        table = training_table(source, labels, task="regression", **columns, **keywords)
        return _named(table, names), Teacher(name, lambda *rows: ask("predict", *rows).reshape(len(rows[0]), -1))

    if task == "regression":
        raise OptionError("The teacher predicts classes, so the tree cannot be a regression tree.")
    if labels is not None and labels.ndim > 1:
        raise DataError("The teacher must predict one class for each row.")
    listed = None if classes is None else np.asarray(classes)
    listed, values, asked = _of_classes(ask, labels, listed, options.scoring == "accuracy")
    # Every class is in the schema, even one that is no row's likeliest.
    of_classes = training_table(np.zeros((len(listed), 1)), listed, task="classification")
    order = np.argsort(of_classes.target)
    table = training_table(source, values[:, 0], task="regression", **columns, **keywords)
    values = values[slice(None) if table.row_numbers is None else row_array(table.row_numbers) - 1][:, order]
    schema = structs.replace(table.schema, target=of_classes.schema.target)
    table = replace(table, schema=schema, y=values.argmax(axis=1).astype(np.int32), soft_labels=values)
    return _named(table, names), Teacher(name, lambda *rows: asked(*rows)[:, order])
