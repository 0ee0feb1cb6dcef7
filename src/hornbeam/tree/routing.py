"""Sending rows down a tree."""

from typing import NamedTuple

import numpy as np

from hornbeam.data.table import Features
from hornbeam.kernels.records import SPREAD, Array
from hornbeam.kernels.routing import descend
from hornbeam.threads import spans, thread_count, thread_map
from hornbeam.tree.tree import Tree

_SPAN = 1 << 16


class Visits(NamedTuple):
    """Which rows end in which leaves. A row that is spread appears once for each leaf, with its share."""

    rows: Array
    leaves: Array
    shares: Array


def _descended(tree: Tree, features: Features, rows: Array, starts: Array) -> Array:
    reached = starts.astype(np.int32)

    def walk(span: slice) -> None:
        descend(tree.nodes, tree.splits, tree.points, tree.branches, features.layout, rows[span], reached[span])

    thread_map(walk, spans(len(rows), _SPAN), thread_count(None))
    return reached


def stops(tree: Tree, features: Features) -> Array:
    """Each row's leaf, or else the first node that spreads it."""
    return _descended(tree, features, np.arange(features.n_rows), np.zeros(features.n_rows, np.int32))


def spreads(tree: Tree) -> bool:
    return bool((tree.nodes["fallback"] == SPREAD).any())


def visits(tree: Tree, features: Features, rows: Array | None = None) -> Visits:
    """Of every row, or of those at these indices."""
    rows = np.arange(features.n_rows) if rows is None else rows.astype(np.int64)
    reached, shares = _descended(tree, features, rows, np.zeros(len(rows), np.int32)), np.ones(len(rows))
    parts = []
    while not (ended := tree.is_leaf[reached]).all():
        parts.append((rows[ended], reached[ended], shares[ended]))
        widths = tree.nodes["n_children"][reached[~ended]]
        children = np.repeat(tree.nodes["child"][reached[~ended]] - np.cumsum(widths) + widths, widths)
        children += np.arange(len(children))
        rows = np.repeat(rows[~ended], widths)
        shares = np.repeat(shares[~ended], widths) * tree.nodes["share"][children]
        rows, children, shares = (array[shares > 0] for array in (rows, children, shares))
        reached = _descended(tree, features, rows, children)
    parts.append((rows, reached, shares))
    return Visits(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))


def visits_below(tree: Tree, features: Features, node: int) -> tuple[Array, Array]:
    """The rows that reach a node, and the share of each that does."""
    below = np.arange(len(tree.nodes)) == node
    for level in tree.levels[tree.depths[node] + 1 :]:
        below[level] = below[tree.nodes["parent"][level]]
    rows, leaves, shares = visits(tree, features)
    totals = np.bincount(rows, shares * below[leaves], features.n_rows)
    return np.flatnonzero(totals), totals[totals > 0]


def leaves_of(tree: Tree, features: Features) -> Array:
    """Each row's leaf. A spread row is given the leaf that holds its largest share."""
    if not spreads(tree):
        return stops(tree, features)
    rows, leaves, shares = visits(tree, features)
    order = np.lexsort((leaves, -shares, rows))
    return leaves[order[np.searchsorted(rows[order], np.arange(features.n_rows))]]


def values_of(tree: Tree, features: Features) -> Array:
    """Each row's class probabilities, or in regression a single column with its prediction."""
    if not spreads(tree):
        return tree.values.take(stops(tree, features), axis=0)
    rows, leaves, shares = visits(tree, features)
    return np.column_stack([np.bincount(rows, shares * column[leaves], features.n_rows) for column in tree.values.T])


def decisions_of(tree: Tree, features: Features) -> Array:
    """Each row's class index, or in regression its prediction."""
    reached = stops(tree, features)
    decisions = tree.decisions.take(reached)
    if spreads(tree) and len(spread := np.flatnonzero(~tree.is_leaf[reached])):
        blended = values_of(tree, features.take(spread))
        decisions[spread] = tree.decide(blended) if tree.is_classifier else blended[:, 0]
    return decisions


def predictions_of(tree: Tree, features: Features) -> Array:
    """Each row's prediction, as the user's label or value."""
    if not spreads(tree):
        return tree.predictions.take(stops(tree, features))
    decisions = decisions_of(tree, features)
    return tree.schema.target.class_array()[decisions] if tree.is_classifier else decisions
