"""Edits by hand, each of which gives a new tree."""

from dataclasses import replace

import numpy as np

from hornbeam.data.table import Table
from hornbeam.kernels.records import PASS, SPREAD
from hornbeam.learn.statistics import restated
from hornbeam.tree.tree import Tree


def settled(tree: Tree, table: Table) -> tuple[Tree, dict[int, list[int]]]:
    """The tree with a table's statistics, in which each fallback of PASS has become the heaviest branch.

    Also, for each such node, the levels of the rows that it could not place.
    """
    from hornbeam.kernels.routing import descend

    nodes = tree.nodes.copy()
    gates = tree.nodes.copy()  # opened a level at a time, since a branch's weight depends on the fallbacks above it
    gates["n_children"], gates["fallback"] = 0, SPREAD
    rows, reached = np.arange(table.n_rows), np.zeros(table.n_rows, np.int32)
    weights = np.ones(table.n_rows) if table.weights is None else table.weights
    strays: dict[int, list[int]] = {}
    for level, below in zip(tree.levels, tree.levels[1:], strict=False):
        rows, reached, weights = (array[~tree.is_leaf[reached]] for array in (rows, reached, weights))
        gates["n_children"][level] = nodes["n_children"][level]
        descend(gates, tree.splits, tree.points, tree.branches, table.features.layout, rows, reached)
        stuck = reached < below.start
        known = np.bincount(reached[~stuck] - below.start, weights[~stuck], below.stop - below.start)
        inner = level.start + np.flatnonzero(~tree.is_leaf[level])
        firsts, widths = nodes["child"][inner] - below.start, nodes["n_children"][inner]
        heaviest = np.lexsort((-known, nodes["parent"][below]))[firsts] - firsts
        known[firsts + heaviest] += known[firsts + heaviest] == 0  # where no row is placed, the first takes all
        nodes["share"][below] = known / np.repeat(np.add.reduceat(known, firsts), widths)
        open_nodes = nodes["fallback"][inner] == PASS
        for node in np.intersect1d(inner[open_nodes], reached[stuck]).tolist():
            if (split := tree.splits[nodes["split"][node]])["by_level"]:
                values = table.features.column(split["column"])[rows[reached == node]]
                if levels := values[values >= 0].astype(int).tolist():
                    strays[node] = levels
        nodes["fallback"][inner[open_nodes]] = heaviest[open_nodes]
        fallbacks = np.where(stuck, nodes["fallback"][reached], 0)
        spread = fallbacks == SPREAD
        copies = np.where(spread, nodes["n_children"][reached], 1)
        reached = np.where(stuck, nodes["child"][reached] + np.maximum(fallbacks, 0), reached)
        rows, reached, weights, spread = (np.repeat(array, copies) for array in (rows, reached, weights, spread))
        reached += np.arange(len(rows)) - np.repeat(np.cumsum(copies) - copies, copies)
        weights = np.where(spread, weights * nodes["share"][reached], weights)
        rows, reached, weights = (array[weights > 0] for array in (rows, reached, weights))
    return restated(replace(tree, nodes=nodes), table), strays
