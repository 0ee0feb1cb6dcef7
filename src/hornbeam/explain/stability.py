"""How often a tree's top splits recur when it is fitted again on resampled rows."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hornbeam.data.sums import under
from hornbeam.data.table import Table
from hornbeam.errors import DataError
from hornbeam.explain.reach import as_read_by
from hornbeam.explain.search import split_text
from hornbeam.kernels.records import Array
from hornbeam.learn.fitting import fit_tree
from hornbeam.learn.options import Options
from hornbeam.learn.plan import Plan, plan_of
from hornbeam.learn.validation.relations import relations_of
from hornbeam.notices import muted, progress, watched
from hornbeam.tree.conditions import branch_conditions
from hornbeam.tree.routing import leaves_of
from hornbeam.tree.tree import Tree

KEPT = 0.8  # of the rows, in a resample. None is drawn twice, which would put it on both sides of a fit's folds.
_ALIKE = 0.9  # of the rows that two splits on one column must divide alike to be the same split
_OVERLAP = 0.5  # of their rows that two trees' nodes must share to be the same node

_Found = tuple[frozenset[int], str, bool]  # a split's columns, its text, and whether it divides the rows alike


class Recurrence(NamedTuple):
    """Shares are of all the resamples."""

    node: int
    split: str
    recurs: float  # a split on this column that divides the node's rows nearly alike
    same_column: float  # any split on this column
    rival: str | None  # the other column that takes its place most often, by one of its splits
    rival_share: float


def _ancestors(tree: Tree, leaves: Array, depth: int) -> list[Array]:
    """For each level down to `depth`, each row's node there; or its leaf, if that lies higher."""
    nodes, levels = np.arange(len(tree.nodes)), []
    for level in range(max(len(tree.by_depth) - 1, depth), -1, -1):
        nodes = np.where(tree.depths[nodes] > level, tree.nodes["parent"][nodes], nodes)
        if level <= depth:
            levels.append(nodes[leaves])
    return levels[::-1]


def _counterpart(rows: Array, nodes: Array) -> int | None:
    """The other tree's node that holds mostly the same rows."""
    node = int(np.bincount(nodes[rows]).argmax())
    return node if (rows & (nodes == node)).sum() >= _OVERLAP * (rows | (nodes == node)).sum() else None


def _agreement(ours: Array, theirs: Array) -> float:
    """The share of rows that two splits divide alike, whatever the order of their branches."""
    ours, theirs = ours - ours.min(), theirs - theirs.min()
    pairs = np.zeros((ours.max() + 1, theirs.max() + 1))
    np.add.at(pairs, (ours, theirs), 1)
    return float(min(pairs.max(axis=0).sum(), pairs.max(axis=1).sum()) / len(ours))


def _units(table: Table, plan: Plan) -> Array:
    """For each row, a code that it shares with the rows that a resample must take or leave with it."""
    with muted():
        relations = relations_of(table, plan)
    units = relations.originals if relations.table.groups is None else relations.table.groups
    return np.arange(table.n_rows) if units is None else np.unique(units, return_inverse=True)[1]


def _refitted(table: Table, units: Array, plan: Plan, rng: np.random.Generator) -> Tree:
    kept = rng.permutation(units.max() + 1) < KEPT * (units.max() + 1)
    options = replace(Options(**(plan.given or {})), random_state=int(rng.integers(1 << 31)))
    with muted(), watched(None):
        return fit_tree(table.take(np.flatnonzero(kept[units])), options)


def _leaves(tree: Tree, table: Table) -> Array:
    return leaves_of(tree, as_read_by(tree, table).features)


def _asked(tree: Tree, node: int) -> frozenset[int]:
    """The column of a node's split, or the columns of its sum."""
    return frozenset(tree.schema.sources(tree.splits_of(node)[0].column))


def stability(tree: Tree, table: Table, resamples: int = 30, depth: int = 2) -> list[Recurrence]:
    """For each split of the top `depth` levels. The table is the training table, or one like it."""
    if tree.is_classifier and (table.target < 0).any():
        raise DataError(f"The table's {table.schema.target.name!r} has a class that the tree does not know.")
    table = under(table.schema.raw, table)  # each fit finds its own sums
    plan, ours = plan_of(tree), _ancestors(tree, _leaves(tree, table), depth)
    top = [node for node in range(len(tree.nodes)) if tree.depths[node] < depth and not tree.is_leaf[node]]
    found: dict[int, list[_Found]] = {node: [] for node in top}
    rng, units = np.random.default_rng(plan.seed), _units(table, plan)
    for done in range(resamples if top else 0):
        other = _refitted(table, units, plan, rng)
        theirs = _ancestors(other, _leaves(other, table), depth)
        for node in top:
            level = tree.depths[node]
            rows = ours[level] == node
            twin = _counterpart(rows, theirs[level]) if rows.any() else None
            if twin is not None and not other.is_leaf[twin]:
                rows &= theirs[level] == twin
                alike = _agreement(ours[level + 1][rows], theirs[level + 1][rows]) >= _ALIKE
                text = split_text(branch_conditions(other, twin), other.schema)
                found[node].append((_asked(other, twin), text, alike))
        progress("Resampling", (done + 1) / resamples)
    return [_recurrence(tree, node, found[node], resamples) for node in top]


def _recurrence(tree: Tree, node: int, found: list[_Found], resamples: int) -> Recurrence:
    own = _asked(tree, node)
    same = [alike for column, _, alike in found if column == own]
    rival, count = None, 0
    for other, times in Counter(column for column, _, _ in found if column != own).most_common(1):
        rival, count = Counter(text for column, text, _ in found if column == other).most_common(1)[0][0], times
    text = split_text(branch_conditions(tree, node), tree.schema)
    return Recurrence(node, text, sum(same) / resamples, len(same) / resamples, rival, count / resamples)
