"""Fitting and measuring a table in partitions, fold by fold."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

import numpy as np

from hornbeam.cluster.division import Fold
from hornbeam.cluster.fitting import fit_blocks
from hornbeam.cluster.tables import Partitioned
from hornbeam.data.table import Table
from hornbeam.learn.auto.rare_levels import conformed
from hornbeam.learn.options import Options
from hornbeam.tree.tree import Tree

Result = TypeVar("Result")


def _trained_on(fold: Fold, table: Table, first_row: int) -> Table:
    return table.take(np.flatnonzero(fold.sides(table, first_row)[0]))


def _measured(
    measure: Callable[[Tree, Table], Result], tree: Tree, fold: Fold, table: Table, first_row: int
) -> list[Result]:
    held_out = table.take(np.flatnonzero(fold.sides(table, first_row)[1]))
    return [measure(tree, conformed(held_out, tree))] if held_out.n_rows else []


def fold_measures(
    measure: Callable[[Tree, Table], Result], table: Partitioned, options: Options, folds: list[Fold]
) -> Iterator[tuple[Tree, list[Result]]]:
    """For each fold, the tree that is fitted without it, and `measure` of each block's share of it."""
    for fold in folds:
        tree = fit_blocks(table.changed(partial(_trained_on, fold)), options)
        tasks = table.each(partial(_measured, measure, tree, fold))
        if measures := [one for some in table.runner.results(tasks, "Evaluating") for one in some]:
            yield tree, measures
