"""Checking and reading what is passed to a tree's methods."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.data.inputs import labelled_table
from hornbeam.data.reading import reading_of
from hornbeam.data.schema import Column
from hornbeam.data.sources import source_of
from hornbeam.data.table import Dense, Table
from hornbeam.errors import OptionError
from hornbeam.notices import muted
from hornbeam.tree.tree import Tree

ROLES = ("sample_weight", "groups", "exposure")  # the keywords that take a column's name, or a value per row


def check_whole(what: str, value: Any, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise OptionError(f"{what} must be a whole number of at least {least}, not {value!r}.")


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
