"""A tree's statistics from all the rows of a table in partitions."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from hornbeam.cluster.tables import Partitioned, concatenated
from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.classes import scaled_by_class
from hornbeam.learn.statistics import with_statistics
from hornbeam.tree.routing import stops
from hornbeam.tree.tree import Tree


class _Condensed(NamedTuple):
    """A few weighted rows that give each leaf the same statistics as many."""

    table: Table
    n_rows: Array  # by node


def _condensed(tree: Tree, table: Table) -> _Condensed:
    """A row for each class in each leaf; in regression two, a standard deviation to each side of its mean."""
    leaves, n_classes = stops(tree, table.features).astype(np.int64), tree.schema.n_classes
    _, firsts, groups = np.unique(leaves * n_classes + table.target if n_classes else leaves, True, True)
    weights = np.ones(table.n_rows) if table.weights is None else table.weights
    totals, n_rows = np.bincount(groups, weights), np.bincount(leaves, minlength=len(tree.nodes))
    if n_classes:
        return _Condensed(replace(table.take(firsts), weights=totals), n_rows)
    y = table.target
    means = y[firsts] + np.bincount(groups, weights * (y - y[firsts][groups])) / totals
    deviations = np.sqrt(np.bincount(groups, weights * (y - means[groups]) ** 2) / totals)
    pairs = {"y": np.append(means - deviations, means + deviations), "weights": np.tile(totals / 2, 2)}
    return _Condensed(replace(table.take(np.tile(firsts, 2)), **pairs), n_rows)  # type: ignore[arg-type]


def _of_block(tree: Tree, factors: Array | None, table: Table, first_row: int) -> _Condensed:
    return _condensed(tree, table if factors is None else scaled_by_class(table, factors))


def _joined(tree: Tree, parts: list[_Condensed]) -> _Condensed:
    table = _condensed(tree, concatenated([part.table for part in parts])).table
    return _Condensed(table, np.sum([part.n_rows for part in parts], axis=0))


def with_all_rows(tree: Tree, table: Partitioned, factors: Array | None, criterion: str) -> Tree:
    """As `with_statistics`, with each class's weight multiplied by its factor."""
    tasks = table.each(partial(_of_block, tree, factors))
    condensed = table.runner.reduced(tasks, partial(_joined, tree), "Counting")
    tree = with_statistics(tree, condensed.table, criterion)
    tree.nodes["rows"] = tree.summed_up(condensed.n_rows)
    return tree
