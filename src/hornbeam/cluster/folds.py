"""Dividing a table in partitions for validation, by the rows' numbers."""

from collections.abc import Callable, Iterator
from functools import partial
from numbers import Integral
from typing import TypeVar

import numpy as np

from hornbeam.cluster.fitting import fit_blocks
from hornbeam.cluster.sampling import lots
from hornbeam.cluster.tables import Partitioned
from hornbeam.data.table import Table
from hornbeam.errors import OptionError
from hornbeam.learn.options import Options
from hornbeam.learn.plan import resolve
from hornbeam.tree.tree import Tree

Result = TypeVar("Result")


def _fold(n_folds: int, seed: int, fold: int, held_out: bool, table: Table, first_row: int) -> Table:
    return table.take(np.flatnonzero((lots(first_row, table.n_rows, n_folds, seed) == fold) == held_out))


def _measured(measure: Callable[[Table], Result], held_out: Callable[..., Table], *block: object) -> list[Result]:
    table = held_out(*block)
    return [measure(table)] if table.n_rows else []


def fold_measures(
    measure: Callable[[Tree, Table], Result], table: Partitioned, options: Options, n_folds: int
) -> Iterator[tuple[Tree, list[Result]]]:
    """For each fold, the tree that is fitted without it, and `measure` of each block's share of it."""
    if not isinstance(n_folds, Integral) or not 2 <= n_folds <= table.n_rows:
        raise OptionError(f"On Dask, cv is a number of folds, from 2 up to the {table.n_rows:,} rows.")
    seed = resolve(options, table.schema).seed
    for fold in range(n_folds):
        rows = partial(_fold, n_folds, seed, fold)
        tree = fit_blocks(table.changed(partial(rows, False)), options)
        tasks = table.each(partial(_measured, partial(measure, tree), partial(rows, True)))
        yield tree, [one for some in table.runner.results(tasks, "Evaluating") for one in some]
