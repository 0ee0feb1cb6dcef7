"""Columns that give the target away."""

import numpy as np

from hornbeam.data.table import Table
from hornbeam.kernels.records import Array, Stop
from hornbeam.learn.pruning.cost_complexity import errors_of
from hornbeam.notices import warn
from hornbeam.tree.tree import Tree

_COPY = 0.025  # of the lone leaf's errors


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


def warn_of_giveaway(tree: Tree, table: Table) -> None:
    """A column that copies the target is always the first that a tree splits on."""
    if len(tree.nodes) > 1 and len(tree.schema.columns) > 1 and not tree.schema.more_targets:
        column = tree.splits_of(0)[0].column
        if not tree.schema.columns[column].parts and _copies_target(tree, table, column):
            name, target = tree.schema.columns[column].name, tree.schema.target.name
            warn(f"{name!r} all but gives away {target!r}. If it is known only afterwards, ignore it and fit again.")
