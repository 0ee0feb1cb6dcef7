"""From a caller's data and keywords to a training table, its options, and a fitted model."""

import os
import re
from collections.abc import Collection
from dataclasses import fields
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.cluster import is_partitioned
from hornbeam.data.inputs import training_table
from hornbeam.data.reading import Reading
from hornbeam.data.schema import Schema
from hornbeam.data.table import Table
from hornbeam.errors import ModelError, OptionError, hint
from hornbeam.facade import partitioned
from hornbeam.facade.arguments import ROLES, refuse_partitions
from hornbeam.facade.decision_tree import DecisionTree
from hornbeam.facade.ensemble import Ensemble, held
from hornbeam.facade.teachers import answered
from hornbeam.learn.auto.rare_levels import discreet
from hornbeam.learn.editing.carrying import carried_over, check_start, table_options
from hornbeam.learn.ensembles.fitting import fit_ensemble
from hornbeam.learn.fitting import fit_tree
from hornbeam.learn.options import ENSEMBLES, Options
from hornbeam.learn.plan import implied_task, refuse_beside_teacher
from hornbeam.learn.validation.folds import among_kept
from hornbeam.notices import collected
from hornbeam.show.outline import MAX_CHARACTERS
from hornbeam.show.tree_parser import parse_tree, written_options
from hornbeam.tree.ensemble import Model
from hornbeam.tree.model_file import read_model
from hornbeam.tree.record import Record
from hornbeam.tree.tree import Tree

READING = tuple(field.name for field in fields(Reading))
OPTIONS = tuple(field.name for field in fields(Options))

_LIKE_A_PATH = re.compile(r"[^\s\0]{1,255}").fullmatch
_TABLE_KEYWORDS = frozenset((*READING, *ROLES))
_OPTIONS = frozenset(OPTIONS)


def refuse_unknown(keywords: Collection[str], known: Collection[str]) -> None:
    for name in keywords:
        if name not in known:
            raise OptionError(f"There is no option {name!r} here.{hint(name, sorted(known))}")


def is_for_dask(data: Any, scheduler: str | None, algorithm: Any, teacher: Any = None) -> bool:
    if teacher is not None and (scheduler is not None or is_partitioned(data)):
        raise OptionError("teacher is not available on Dask. Give a sample of the rows, as one file or a data frame.")
    if algorithm in ENSEMBLES:
        refuse_partitions(algorithm, data, scheduler)
    return scheduler is not None or is_partitioned(data)


def fit_model(table: Table, options: Options) -> Model:
    return fit_ensemble(table, options) if options.algorithm in ENSEMBLES else fit_tree(table, options)


def trained(
    data: Any, target: Any, keywords: dict[str, Any], teacher: Any = None
) -> tuple[DecisionTree | Ensemble, Table]:
    """The model, which keeps the notices given on the way, and the table as it was read."""
    with collected() as notes:
        if teacher is None:
            table, options = prepared(data, target, keywords)
            model = fit_model(table, options)
        else:
            reading, options = separated(keywords)
            refuse_beside_teacher(options)
            table, asked = answered(data, target, teacher, options, reading)
            model = fit_tree(table, options, asked)
    record = _remembering(model, table.schema, notes, keywords)
    return held(model if record is model.record else model.with_record(record)), table


def trained_on_dask(data: Any, target: Any, keywords: dict[str, Any], scheduler: str | None) -> DecisionTree:
    reading, options = separated(keywords)
    with collected() as notes:
        tree, schema = partitioned.fitted(data, target, options, scheduler=scheduler, **reading)
    return DecisionTree(tree.with_record(_remembering(tree, schema, notes, keywords)))


def _remembering(model: Model, read: Schema, notes: list[str], keywords: dict[str, Any]) -> Record:
    """The model's record with the fit's notes, and with its `groups`: a column's name, or else true."""
    record, groups = model.record, keywords.get("groups")
    if notes:
        kept = tuple(notes) if read is model.schema else discreet(notes, read, model.schema)
        record = structs.replace(record, notes=kept)
    if groups is not None:
        record = structs.replace(record, options=record.options | {"groups": not isinstance(groups, str) or groups})
    return record


def separated(keywords: dict[str, Any]) -> tuple[dict[str, Any], Options]:
    """The keywords that say how the table is read, and the options."""
    reading: dict[str, Any] = {}
    options = Options()
    for name, value in keywords.items():
        if name in _TABLE_KEYWORDS:
            reading[name] = value
        elif name in _OPTIONS:
            setattr(options, name, value)
        else:
            refuse_unknown([name], _TABLE_KEYWORDS | _OPTIONS)
    if reading.get("exposure") is not None:
        if options.criterion not in (None, "poisson"):
            raise OptionError(f"exposure goes with criterion='poisson', not with criterion={options.criterion!r}.")
        options.criterion = "poisson"
    return reading, options


def prepared(data: Any, target: Any, keywords: dict[str, Any], *, measuring: bool = False) -> tuple[Table, Options]:
    """The table and the options, in which `start` has become a `Tree`. Only labels that a person wrote stay in it."""
    table, options, is_fitted = with_given_tree(data, target, keywords)
    if options.start is not None:
        check_start(options.start)
    if is_fitted and measuring:
        raise OptionError(
            "The splits of a fitted `start` may have seen these rows, so none can be held out from them. "
            "Fit the tree, and evaluate it on rows that neither fit has seen."
        )
    if is_fitted:
        options.start = options.start.unwritten()
    return table, options


def with_given_tree(data: Any, target: Any, keywords: dict[str, Any]) -> tuple[Table, Options, bool]:
    """The table, the options with `start` in the table's terms, and whether that is a tree or its printed text."""
    reading, options = separated(keywords)
    # This also checks the options before a slow read. The fit checks them again, which is soon enough for an array.
    is_quick = options.criterion is None and options.start is None and isinstance(data, np.ndarray)
    task = options.task if is_quick else implied_task(options)
    start = None if options.start is None else _tree_or_text(options.start)
    stated = {} if start is None else written_options(start) if isinstance(start, str) else table_options(start)
    _adopt(stated, options)
    if "criterion" in stated and task != "classification" and options.criterion in (None, stated["criterion"]):
        options.criterion = stated["criterion"]
        if reading.get("exposure") is None:
            reading["exposure"] = stated.get("exposure")
    columns: dict[str, Any] = {"ignore": options.ignore, "categorical": options.categorical, "ordered": options.ordered}
    counts = options.criterion == "poisson"
    table = training_table(data, target, task=task or stated.get("task"), counts=counts, **columns, **reading)
    if table.kept is not None:
        options.cv = among_kept(options.cv, table.kept)
    if start is not None:
        given = table, options.criterion
        options.start = parse_tree(start, *given) if isinstance(start, str) else carried_over(start, *given)
    return table, options, "task" in stated


def _adopt(stated: dict[str, Any], options: Options) -> None:
    """Read the columns as a given tree's were read, wherever the caller has not said otherwise."""
    if "ordered" in stated:
        options.ordered = {**stated["ordered"], **(options.ordered or {})}
    if "categorical" in stated:
        given = [options.categorical] if isinstance(options.categorical, str) else options.categorical or []
        options.categorical = [*given, *(name for name in stated["categorical"] if name not in given)]


def _tree_or_text(start: Any) -> Tree | str:
    """From a tree that is given as itself, as text, or as the path of a text or model file."""
    if isinstance(start, DecisionTree | Ensemble):
        return _lone(start._model)
    if isinstance(start, str) and not _LIKE_A_PATH(start) and not os.path.exists(start):
        return start
    if not isinstance(start, str | os.PathLike):
        raise OptionError(f"A written tree is a tree, its text or a file's path, not a {type(start).__name__}.")
    try:
        with open(start, encoding="utf-8-sig") as stream:
            text = stream.read(MAX_CHARACTERS + 1)
    except UnicodeError:
        raise ModelError(f"{os.fspath(start)} is not UTF-8 text. Save it as UTF-8.") from None
    return _lone(read_model(start)) if text.startswith("{") else text


def _lone(model: Model) -> Tree:
    if not isinstance(model, Tree):
        raise OptionError(f"A tree to start from must be a single tree, not an ensemble (algorithm={model.method!r}).")
    return model
