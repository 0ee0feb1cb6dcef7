"""Using a fitted tree on a table in partitions."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np

from hornbeam.cluster import is_dask_frame
from hornbeam.cluster.listing import parts_of, with_column, with_targets
from hornbeam.cluster.parts import Part, restricted
from hornbeam.cluster.running import runner_for, shared, task
from hornbeam.cluster.survey import Roles
from hornbeam.data.inputs import labelled_table, matching_table
from hornbeam.data.outcomes import Names, outcome_cells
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


def _answered_frame(answered: Callable[[Any], Array], name: str, outputs: list[Any], frame: Any) -> Any:
    import pandas as pd

    values = answered(frame)
    if values.ndim == 2:
        return pd.DataFrame(values, frame.index, outputs)
    is_text = values.dtype.kind in "UO" and isinstance(outputs[0], str)  # Dask cannot write a column of objects
    return pd.Series(values, frame.index, "string" if is_text else None, name)


def _answered_part(part: Part, answered: Callable[[Any], Array]) -> Array:
    with part.named_in_errors():
        return answered(part.source())


def answers_of(answer: Answer, name: str, tree: Tree, data: Any, **reading: Any) -> Any:
    """For a Dask frame, a lazy series or frame with its index. For files, one array."""
    answered = partial(_answered, answer, tree, reading)
    if is_dask_frame(data):
        frame = _only_needed(data, tree)
        outputs = tree.schema.target.class_array().tolist() or [target.name for target in tree.schema.targets]
        function = partial(_answered_frame, answered, name, outputs)
        return frame.map_partitions(function, meta=function(frame._meta))
    with runner_for(None) as runner:
        job, parts = shared(answered), parts_of(data, reading_of(reading), tree.schema.target.name, runner)
        return np.concatenate(runner.results([task(_answered_part, part, job) for part in parts], "Predicting"))


def _measured(part: Part, job: tuple[Callable[[Tree, Table], Any], Tree, Roles, Any]) -> Any:
    measure, tree, roles, exposure = job
    with part.named_in_errors(), muted():
        source = part.source()
        if not source.n_rows:
            return None
        y = roles.targets or None
        if not len(rows := roles.kept(source, outcome_cells(source, tree.schema, y, exposure)).rows):
            return None
        wanted = {"columns": tree.used_columns, "sample_weight": roles.weight, "exposure": exposure}
        return measure(tree, labelled_table(restricted(source, rows), tree.schema, y, **wanted, **vars(roles.reading)))


def measures_of(
    measure: Callable[[Tree, Table], Result],
    tree: Tree,
    data: Any,
    y: Any,
    sample_weight: Any,
    exposure: Any = None,
    **reading: Any,
) -> list[Result]:
    """`measure` of the labelled rows of each partition that has any."""
    schema = tree.schema
    data, targets = (data, Names()) if y is None else with_targets(data, y, "y")
    data, sample_weight = with_column(data, sample_weight, "sample_weight")
    data, exposure = with_column(data, exposure, "exposure")
    exposed = schema.exposure.name if exposure is None and schema.exposure else exposure
    if is_dask_frame(data):
        data = _only_needed(data, tree, *targets or (target.name for target in schema.targets), sample_weight, exposed)
    blanks = frozenset((index, text) for index, target in enumerate(schema.targets) for text in target.blank_spellings)
    roles = Roles(targets, sample_weight, exposed, (), reading_of(reading), blanks)
    job = shared((measure, tree, roles, exposure))
    with runner_for(None) as runner:
        parts = parts_of(data, roles.reading, schema.target.name, runner)
        found = runner.results([task(_measured, part, job) for part in parts], "Evaluating")
    if not (measures := [one for one in found if one is not None]):
        raise DataError("The table has no row with a target and some weight.")
    return measures
