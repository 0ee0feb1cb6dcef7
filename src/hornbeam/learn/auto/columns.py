"""Columns that a tree should not learn from: identifiers, and copies of the target."""

import re
from dataclasses import replace

import numpy as np
from msgspec import structs

from hornbeam.data.schema import Column
from hornbeam.data.table import Dense, Table
from hornbeam.kernels.records import Array, Stop
from hornbeam.learn.pruning import errors_of
from hornbeam.notices import notice, warn
from hornbeam.tree.tree import Tree

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid)($|[\W_])|(^|[\W_])(key|no|nr)\.?$|^(index|idx|row[\W_]?(id|num|number|names?)?)$"
    r"|^unnamed: \d+$)|[a-z0-9]I[Dd]$"
)
_LEAST_ROWS = 10  # fewer values may well be distinct by chance
_DISTINCT = 0.98  # of the values, so that a few repeated rows do not hide an identifier
_COPY = 0.025  # of the lone leaf's errors


def _is_identifier(column: Column, table: Table, index: int) -> bool:
    if column.kind == "category":
        if len(column.levels) < max(_LEAST_ROWS, table.n_rows / 2):
            return False
    elif column.kind != "number" or not _ID_NAME.search(column.name):
        return False
    cells = table.features.column(index)
    cells = cells[~np.isnan(cells)]
    whole = len(cells) >= _LEAST_ROWS and (cells == np.floor(cells)).all()
    return bool(whole and len(np.unique(cells)) >= _DISTINCT * len(cells))


def without_identifiers(table: Table, needed: list[int]) -> Table:
    """Identifiers keep their places, but lose their cells and levels, so that no model holds them."""
    columns = list(table.schema.columns)
    if not isinstance(table.features, Dense):
        return table
    found = [i for i, column in enumerate(columns) if i not in needed and _is_identifier(column, table, i)]
    if not found:
        return table
    cells = [table.features.column(index) for index in range(len(columns))]
    for index in found:
        notice(f"{columns[index].name!r} has a different value in each row, and was set aside as an identifier.")
        cells[index] = np.zeros(table.n_rows, np.float32)
        columns[index] = structs.replace(columns[index], levels=(), spellings={})
    schema = structs.replace(table.schema, columns=tuple(columns))
    return replace(table, schema=schema, features=Dense(cells, table.n_rows))


def _ranks(values: Array) -> Array:
    return np.searchsorted(np.sort(values), values)


def _copies_target(tree: Tree, table: Table, column: int) -> bool:
    """Whether the tree's top splits on this column alone leave hardly any error; or a number ranks as the target."""
    if not tree.is_classifier and tree.schema.columns[column].kind == "number":
        rows = slice(None, None, max(table.n_rows // 10_000, 1))
        cells, y = table.features.column(column)[rows], table.target[rows]
        cells, y = _ranks(cells[~np.isnan(cells)]), _ranks(y[~np.isnan(cells)])
        return bool(len(y) > len(table.target[rows]) / 2 and cells.any() and y.any()) and (
            1 - np.corrcoef(cells, y)[0, 1] ** 2 < _COPY / 5
        )
    top = tree.collapsed(tree.splits["column"][tree.nodes["split"]] != column, Stop.PRUNED)
    errors = errors_of(top)
    return bool(errors[top.is_leaf].sum() < _COPY * errors[0] and top.n_leaves <= max(2 * tree.schema.n_classes, 32))


def warn_of_copies(tree: Tree, table: Table) -> None:
    """A column that copies the target is always the first that a tree splits on."""
    if len(tree.nodes) > 1 and len(tree.schema.columns) > 1:
        column = tree.splits_of(0)[0].column
        if _copies_target(tree, table, column):
            name, target = tree.schema.columns[column].name, tree.schema.target.name
            warn(f"{name!r} all but gives away {target!r}. If it is known only afterwards, ignore it and fit again.")
