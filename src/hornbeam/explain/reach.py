"""The rows at each node, from one pass down the tree."""

from dataclasses import replace

import numpy as np

from hornbeam.data.schema import Column, Schema, Target
from hornbeam.data.sums import under
from hornbeam.data.table import Dense, Table
from hornbeam.kernels.records import SPREAD, Array
from hornbeam.learn.auto.rare_levels import conformed
from hornbeam.learn.plan import plan_of
from hornbeam.learn.rows import rows_for_fit
from hornbeam.tree.branching import descend
from hornbeam.tree.draft import Draft, built
from hornbeam.tree.routing import stops, visits_below, visits_in_parts
from hornbeam.tree.tree import Split, Tree

_ONE_COLUMN = Schema((Column("x"),), Target("y", "regression"))


class Reach:
    """Rows are sorted by leaf, in reading order, so that those below any node are neighbours.

    Those that are spread are kept apart, and routed when asked for, since each can reach every leaf.
    """

    def __init__(self, tree: Tree, table: Table) -> None:
        table = rows_for_fit(table, plan_of(tree))
        self.tree, self.table = tree, table  # the rows as a fit with the tree's options takes them
        whole = tree.is_leaf[reached := stops(tree, table.features)]
        rows, leaves, self._spread = np.flatnonzero(whole), reached[whole], np.flatnonzero(~whole)
        self._lengths = tree.summed_up(np.bincount(leaves, minlength=len(tree.nodes)))
        parents, before = tree.nodes["parent"], np.cumsum(self._lengths) - self._lengths
        self._starts = before - before[tree.nodes["child"][parents]]  # within the parent's span, and then in all
        self._starts[0] = 0
        for level in tree.by_depth[1:]:
            self._starts[level] += self._starts[parents[level]]
        order = np.sort(self._starts[leaves] << 32 | np.arange(len(leaves))) & 0xFFFFFFFF  # faster than argsort
        self._rows = rows[order]

    def at(self, node: int) -> tuple[Array, Array]:
        """The rows that reach a node, and the share of each that does."""
        whole = self._rows[self._starts[node] : self._starts[node] + self._lengths[node]]
        if not len(self._spread):
            return whole, np.ones(len(whole))
        spread, shares = visits_below(self.tree, self.table.features, node, self._spread)
        order = np.argsort(rows := np.append(whole, spread))
        return rows[order], np.append(np.ones(len(whole)), shares)[order]

    def is_training(self) -> bool:
        """Whether the table puts as many rows in each leaf as the training table did."""
        tree, counts = self.tree, self._lengths.copy()
        for part in visits_in_parts(tree, self.table.features, self._spread):
            counts += np.bincount(part.leaves, minlength=len(counts))
        return bool((counts == tree.nodes["rows"])[tree.is_leaf].all())


def as_read_by(tree: Tree, table: Table) -> Table:
    """A table that a tree was fitted on, wholly or in part, with the tree's own levels and sums."""
    if not (tree.schema.sums or table.schema.sums):
        return conformed(table, tree)
    return under(tree.schema, conformed(under(table.schema.raw, table), replace(tree, schema=tree.schema.raw)))


def splits_by_column(tree: Tree) -> Array:
    """How many nodes ask about each of the table's columns, alone or in a sum; surrogates aside."""
    asked = tree.splits["column"][tree.nodes["split"][~tree.is_leaf]].tolist()
    sources = np.array([source for index in asked for source in tree.schema.sources(index)], int)
    return np.bincount(sources, minlength=len(tree.schema.raw.columns))


def terms_by_column(tree: Tree) -> Array:
    """How many coefficients each of the table's columns has in linear leaves."""
    columns = tree.formulas.terms["column"] if tree.formulas else np.empty(0, int)
    return np.bincount(columns, minlength=len(tree.schema.raw.columns))


def branches_of(split: Split, values: Array) -> Array:
    """Where one split sends each value; PASS where it cannot place it."""
    n_branches = 1 + max(*split.branches, split.blank, split.other)
    stump = Draft([replace(split, column=0)], [Draft() for _ in range(n_branches)])
    stump.fields["fallback"] = SPREAD  # which leaves such a value at the root, one before the first branch
    tree, n_rows = built(stump, _ONE_COLUMN), len(values)
    cells, reached = Dense([values], n_rows), np.zeros(n_rows, np.intp)
    descend(tree.nodes, tree.splits, tree.points, tree.branches, cells.layout, np.arange(n_rows), reached)
    return reached - 1
