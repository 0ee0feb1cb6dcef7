"""The rows at each node, from one pass down the tree."""

import numpy as np

from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.plan import plan_of
from hornbeam.learn.rows import rows_for_fit
from hornbeam.tree.routing import visits
from hornbeam.tree.tree import Split, Tree


class Reach:
    """Visits are sorted by leaf, in reading order, so that those below any node are neighbours."""

    def __init__(self, tree: Tree, table: Table) -> None:
        table = rows_for_fit(table, plan_of(tree))
        self.tree, self.table = tree, table  # the rows as a fit with the tree's options takes them
        rows, leaves, shares = visits(tree, table.features)
        self._is_spread = len(rows) > table.n_rows
        self._lengths = tree.summed_up(np.bincount(leaves, minlength=len(tree.nodes)))
        parents, before = tree.nodes["parent"], np.cumsum(self._lengths) - self._lengths
        self._starts = before - before[tree.nodes["child"][parents]]  # within the parent's span, and then in all
        self._starts[0] = 0
        for level in tree.levels[1:]:
            self._starts[level] += self._starts[parents[level]]
        order = np.sort(self._starts[leaves] << 32 | np.arange(len(leaves))) & 0xFFFFFFFF  # faster than argsort
        self._rows, self._shares = rows[order], shares[order]

    def at(self, node: int) -> tuple[Array, Array]:
        """The rows that reach a node, and the share of each that does."""
        span = slice(self._starts[node], self._starts[node] + self._lengths[node])
        if not self._is_spread:
            return self._rows[span], self._shares[span]
        rows, places = np.unique(self._rows[span], return_inverse=True)
        return rows, np.bincount(places, self._shares[span])

    def is_training(self) -> bool:
        """Whether the table puts as many rows in each leaf as the training table did."""
        leaves = self.tree.is_leaf
        return bool((self._lengths[leaves] == self.tree.nodes["rows"][leaves]).all())


def splits_by_column(tree: Tree) -> Array:
    """How many nodes ask about each column, surrogates aside."""
    return np.bincount(tree.splits["column"][tree.nodes["split"][~tree.is_leaf]], minlength=len(tree.schema.columns))


def branches_of(split: Split, values: Array) -> Array:
    """Where one split sends each value; PASS where it cannot place it."""
    points = np.array(split.points)
    at = np.minimum(np.searchsorted(points, values), len(points) - 1)
    branches = np.array(split.branches)[at]
    if split.by_level:
        branches[points[at] != values] = split.other
    branches[np.isnan(values)] = split.blank
    return branches
