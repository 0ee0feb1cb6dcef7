"""Using a fitted tree on a table in partitions."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np

from hornbeam.cluster import is_dask_frame
from hornbeam.cluster.listing import parts_of, with_column
from hornbeam.cluster.parts import Part, restricted
from hornbeam.cluster.running import runner_for, shared, task
from hornbeam.cluster.survey import Roles
from hornbeam.data.inputs import labelled_table, matching_table, target_position
from hornbeam.data.reading import reading_of
from hornbeam.data.table import Features, Table
from hornbeam.errors import DataError
from hornbeam.kernels.records import Array
from hornbeam.notices import muted
from hornbeam.tree.tree import Tree

Result = TypeVar("Result")
Answer = Callable[[Tree, Features], Array]


def _only_needed(frame: Any, tree: Tree, *more: Any) -> Any:
    """So that Dask need not read the other columns. A name that is not found as it is spelt is left to the matching."""
    names = [tree.schema.columns[index].name for index in tree.used_columns] + [
        name for name in more if name is not None
    ]
    return frame[list(dict.fromkeys(names))] if names and set(names) <= set(frame.columns) else frame


def _answered(answer: Answer, tree: Tree, reading: dict[str, Any], data: Any) -> Array:
    with muted():
        return answer(tree, matching_table(data, tree.schema, columns=tree.used_columns, **reading).features)


def _answered_frame(answered: Callable[[Any], Array], name: str, classes: list[Any], frame: Any) -> Any:
    import pandas as pd

    values = answered(frame)
    if values.ndim == 2:
        return pd.DataFrame(values, frame.index, classes)
    is_text = values.dtype.kind in "UO" and isinstance(classes[0], str)  # Dask cannot write a column of objects
    return pd.Series(values, frame.index, "string" if is_text else None, name)


def _answered_part(part: Part, answered: Callable[[Any], Array]) -> Array:
    with part.named_in_errors():
        return answered(part.source())


def answers_of(answer: Answer, name: str, tree: Tree, data: Any, **reading: Any) -> Any:
    """For a Dask frame, a lazy series or frame with its index. For files, one array."""
    answered = partial(_answered, answer, tree, reading)
    if is_dask_frame(data):
        frame = _only_needed(data, tree)
        function = partial(_answered_frame, answered, name, tree.schema.target.class_array().tolist())
        return frame.map_partitions(function, meta=function(frame._meta))
    with runner_for(None) as runner:
        job, parts = shared(answered), parts_of(data, reading_of(reading), tree.schema.target.name, runner)
        return np.concatenate(runner.results([task(_answered_part, part, job) for part in parts], "Predicting"))


def _measured(part: Part, job: tuple[Callable[[Tree, Table], Any], Tree, Roles]) -> Any:
    measure, tree, roles = job
    with part.named_in_errors(), muted():
        source = part.source()
        if not source.n_rows:
            return None
        labels = source.column(target_position(source, tree.schema)) if roles.target is None else roles.labels(source)
        if not len(rows := np.flatnonzero(roles.blank_and_kept(source, labels)[1])):
            return None
        wanted = {"columns": tree.used_columns, "sample_weight": roles.weight, **vars(roles.reading)}
        return measure(tree, labelled_table(restricted(source, rows), tree.schema, roles.target, **wanted))


def measures_of(
    measure: Callable[[Tree, Table], Result], tree: Tree, data: Any, y: Any, sample_weight: Any, **reading: Any
) -> list[Result]:
    """`measure` of the labelled rows of each partition that has any."""
    data, y = with_column(data, y, "y")
    data, sample_weight = with_column(data, sample_weight, "sample_weight")
    target = tree.schema.target
    if is_dask_frame(data):
        data = _only_needed(data, tree, target.name if y is None else y, sample_weight)
    roles = Roles(y, sample_weight, (), reading_of(reading), frozenset({"", *target.blank_spellings}))
    job = shared((measure, tree, roles))
    with runner_for(None) as runner:
        parts = parts_of(data, roles.reading, target.name, runner)
        found = runner.results([task(_measured, part, job) for part in parts], "Evaluating")
    if not (measures := [one for one in found if one is not None]):
        raise DataError("The table has no row with a target and some weight.")
    return measures
