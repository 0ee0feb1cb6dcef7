"""Checking and reading what is passed to a model's methods."""

import os
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.cluster import is_dask_frame, is_partitioned
from hornbeam.data.inputs import labelled_table
from hornbeam.data.reading import reading_of
from hornbeam.data.schema import Column
from hornbeam.data.sources import source_of
from hornbeam.data.table import Dense, Table
from hornbeam.errors import ModelError, OptionError
from hornbeam.notices import muted
from hornbeam.tree.tree import REFIT, Tree

ROLES = ("sample_weight", "groups", "exposure")  # the keywords that take a column's name, or a value per row


def check_whole(what: str, value: Any, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise OptionError(f"{what} must be a whole number of at least {least}, not {value!r}.")


def refuse_partitions(algorithm: str, data: Any, scheduler: Any) -> None:
    """For an ensemble."""
    if scheduler is not None:
        raise OptionError(f"scheduler does not go with algorithm={algorithm!r}: an ensemble does not run on Dask.")
    if is_partitioned(data):
        what = "a Dask frame" if is_dask_frame(data) else f"the folder or pattern {os.fspath(data)}"
        remedy = "Call its compute() first." if is_dask_frame(data) else "Give one file, or a data frame."
        raise OptionError(f"algorithm={algorithm!r} cannot take {what}: an ensemble does not run on Dask. {remedy}")


def with_impurities(tree: Tree) -> Tree:
    """The tree, for whatever needs its pruning sequence."""
    tree.refuse_linear("The pruning sequence", REFIT)
    if not tree.is_classifier and np.isnan(tree.nodes["impurity"]).all():
        raise ModelError("This tree has no pruning sequence: as in any boosted tree, its errors were not measured.")
    return tree


def node_id(tree: Tree, node: Any) -> int:
    """Of a node that is given as itself or by its id."""
    node, count = getattr(node, "id", node), len(tree.nodes)
    if isinstance(node, bool) or not isinstance(node, Integral) or not 0 <= int(node) < count:
        raise OptionError(f"There is no node {node!r}. The printed tree shows their ids, from 0 to {count - 1}.")
    return int(node)


def for_refitting(tree: Tree, data: Any, y: Any, reading: dict[str, Any]) -> Table:
    """Every column, with what keeps rows together in a fit: its `groups`, and identifiers that are text."""
    source = source_of(data, reading_of({name: value for name, value in reading.items() if name not in ROLES}))
    if tree.record.options.get("groups") in source.names and reading.get("groups") is None:
        reading = reading | {"groups": tree.record.options["groups"]}
    table = labelled_table(source, tree.schema, y, **reading)
    columns = list(tree.schema.columns)
    lost = [at for at, column in enumerate(columns) if column.name in tree.record.identifiers and column.has_levels]
    if not lost:
        return table
    cells = [table.features.column(index) for index in range(len(columns))]
    for index in lost:
        by_name: dict[str, Any] = reading | {"groups": columns[index].name}
        with muted():
            codes = labelled_table(source, tree.schema, y, columns=tree.used_columns, **by_name).groups
        cells[index], columns[index] = np.asarray(codes, float), Column(columns[index].name)
    schema = structs.replace(tree.schema, columns=tuple(columns))
    return replace(table, schema=schema, features=Dense(cells, table.n_rows))
