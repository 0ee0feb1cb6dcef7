"""A model as a sum of trees, and that sum as the kernel reads it."""

from typing import NamedTuple

import numpy as np

from hornbeam.explain.shapley.preorder import STEP, Preorder, list_steps
from hornbeam.kernels.records import Array
from hornbeam.tree.tree import Tree


class Term(NamedTuple):
    """One tree of a sum."""

    tree: Tree
    values: Array  # nodes x outputs
    output: int  # the first to which those add


def covers_of(tree: Tree) -> Array:
    """Each node's share of its own and its siblings' training weight. Siblings that have none share equally."""
    parents, weights = tree.nodes["parent"][1:], tree.nodes["weight"][1:]
    totals = np.bincount(parents, weights)[parents]
    covers = np.ones(len(tree.nodes))
    covers[1:] = np.divide(weights, totals, out=1 / tree.nodes["n_children"][parents], where=totals > 0)
    return covers


def credited_columns(tree: Tree) -> Array:
    """The column of each inner node's primary split."""
    return tree.splits["column"][tree.nodes["split"][~tree.is_leaf]]


def _points_needed(n_columns: int) -> int:
    """To integrate over a path that has this many columns.

    Half as many are exact. The error with q is of the order of exp(-2 q² / columns), so a long path needs far fewer
    to leave nothing but rounding.
    """
    return int(np.ceil(min(n_columns / 2, np.sqrt(21 * n_columns))))


def preorder_of(terms: list[Term], columns: Array) -> Preorder:
    """No tree is a lone leaf. `columns` are the credited ones, in rising order."""
    trees = [term.tree for term in terms]
    steps = np.zeros(sum(len(tree.nodes) for tree in trees), STEP)
    listed = np.empty((len(steps), terms[0].values.shape[1]))
    splits = np.empty(sum(len(tree.splits) for tree in trees), trees[0].splits.dtype)
    latest = np.zeros(len(columns), np.int64)
    n_steps = n_splits = n_points = 0
    for tree, values, output in terms:
        span = slice(n_steps, n_steps + len(tree.nodes))
        own, own_splits = steps[span], splits[n_splits : n_splits + len(tree.splits)]
        slots, order = np.zeros((2, len(own)), np.int64)
        slots[~tree.is_leaf] = np.searchsorted(columns, credited_columns(tree))
        own["n_points"] = _points_needed(list_steps(tree.nodes, slots, covers_of(tree), latest, own, order))
        by_node = np.where(tree.is_leaf[:, None], values, tree.summed_up(np.abs(values)))
        own["output"], listed[span], own_splits[:] = output, by_node[order], tree.splits
        own["split"] += n_splits
        own_splits["start"] += n_points
        own_splits["stop"] += n_points
        n_steps, n_splits, n_points = span.stop, n_splits + len(tree.splits), n_points + len(tree.points)
    points, branches = (np.concatenate([getattr(tree, name) for tree in trees]) for name in ("points", "branches"))
    return Preorder(steps, listed, splits, points, branches)
