"""Sending rows down a tree."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hornbeam.data.table import Dense, Features
from hornbeam.kernels.records import Array
from hornbeam.threads import spans, thread_count, thread_map
from hornbeam.tree.branching import descend
from hornbeam.tree.tree import Tree
from hornbeam.tree.walking import MIXED, NARROW, STEP, WIDE, fill_steps, walk

_SPAN = 1 << 16  # rows that a thread takes at a time
_IN_STEP = 64
_WALK_FROM = 2048  # rows, below which setting up a walk does not pay
_LEVELS_PER_ROW = 8  # how large a walk's lookup tables may be
_MOST_VISITS = 1 << 18  # that spreading makes at one time


class Visits(NamedTuple):
    """Which rows end in which leaves. A row that is spread appears once for each leaf, with its share."""

    rows: Array
    leaves: Array
    shares: Array


def _descended(tree: Tree, features: Features, rows: Array, reached: Array, threads: int | None = None) -> Array:
    """Move the rows on from the nodes in `reached`, in place."""
    arrays = tree.nodes, tree.splits, tree.points, tree.branches, features.layout
    if len(rows) <= _SPAN:
        descend(*arrays, rows, reached)
    else:
        thread_map(
            lambda span: descend(*arrays, rows[span], reached[span]), spans(len(rows), _SPAN), thread_count(threads)
        )
    return reached


def _steps(tree: Tree, features: Dense) -> tuple[Array, Array, int]:
    """The tree as `walk` reads it. Splits on levels get lookup tables from the root down, while the room lasts."""
    n_levels = np.array([len(column.levels) for column in tree.schema.columns])
    all_levels = int(n_levels[tree.splits["column"]].sum())
    targets = np.empty(3 * len(tree.nodes) + min(_LEVELS_PER_ROW * features.n_rows, all_levels), np.uint32)
    steps = np.empty(len(tree.nodes), STEP)
    fill_steps((tree.nodes, tree.splits, tree.points, tree.branches), features.layout, n_levels, steps, targets)
    n_narrow = np.count_nonzero(steps["narrow"])
    return steps, targets, MIXED if all_levels or 0 < n_narrow < len(steps) else NARROW if n_narrow else WIDE


def at_stops(tree: Tree, features: Features, by_node: Array | None, threads: int | None = None) -> Array:
    """For each row, the entry of `by_node` for its leaf or for the first node that spreads it; or else that node."""
    n_rows = features.n_rows
    if n_rows < max(_WALK_FROM, len(tree.nodes) // 8) or len(tree.nodes) == 1 or not isinstance(features, Dense):
        reached = _descended(tree, features, np.arange(n_rows), np.zeros(n_rows, np.intp), threads)
        return reached if by_node is None else by_node.take(reached, axis=0)
    steps = _steps(tree, features)
    result = np.empty(n_rows, np.intp) if by_node is None else np.empty((n_rows, *by_node.shape[1:]), by_node.dtype)

    def work(span: slice) -> None:
        reached = np.empty(span.stop - span.start, np.intp)
        if not walk(*steps, span.start, reached, np.empty((2, _IN_STEP), np.int64)):
            _descended(tree, features, np.arange(span.start, span.stop), reached)
        if by_node is None:
            result[span] = reached
        else:
            by_node.take(reached, axis=0, out=result[span], mode="clip")

    thread_map(work, spans(n_rows, _SPAN), thread_count(threads))
    return result


def stops(tree: Tree, features: Features) -> Array:
    """Each row's leaf, or else the first node that spreads it."""
    return at_stops(tree, features, None)


def visits_in_parts(tree: Tree, features: Features, rows: Array | None = None) -> Iterator[Visits]:
    """Of every row, or of those at these indices. A blank can reach every leaf, so all visits may not fit in memory."""
    rows = np.arange(features.n_rows) if rows is None else rows.astype(np.int64)
    stack = [(rows, np.zeros(len(rows), np.intp), np.ones(len(rows)))]
    while stack:
        rows, reached, shares = stack.pop()
        ended = tree.is_leaf[_descended(tree, features, rows, reached)]
        if ended.all():
            yield Visits(rows, reached, shares)
            continue
        yield Visits(rows[ended], reached[ended], shares[ended])
        rows, reached, shares = rows[~ended], reached[~ended], shares[~ended]
        widths = tree.nodes["n_children"][reached]
        if len(rows) > 1 and widths.sum() > _MOST_VISITS:
            stack += [(rows[half], reached[half], shares[half]) for half in spans(len(rows), (len(rows) + 1) // 2)]
            continue
        children = np.repeat(tree.nodes["child"][reached] - np.cumsum(widths) + widths, widths)
        children += np.arange(len(children))
        shares = np.repeat(shares, widths) * tree.nodes["share"][children]
        kept = shares > 0
        stack.append((np.repeat(rows, widths)[kept], children[kept].astype(np.intp), shares[kept]))


def visits(tree: Tree, features: Features, rows: Array | None = None) -> Visits:
    return Visits(*map(np.concatenate, zip(*visits_in_parts(tree, features, rows), strict=True)))


def visits_by_rows(tree: Tree, features: Features, rows: Array | None = None) -> Iterator[Visits]:
    """In parts that fit in memory, each of which has every visit of its rows."""
    rows = np.arange(features.n_rows) if rows is None else rows.astype(np.int64)
    if not tree.spreads or len(rows) * tree.n_leaves <= _MOST_VISITS:
        yield visits(tree, features, rows)
        return
    ended = tree.is_leaf[reached := _descended(tree, features, rows, np.zeros(len(rows), np.intp))]
    yield Visits(rows[ended], reached[ended], np.ones(np.count_nonzero(ended)))
    rows, count = rows[~ended], max(4 * _MOST_VISITS // tree.n_leaves, 1)
    for start in range(0, len(rows), count):
        yield visits(tree, features, rows[start : start + count])


def visits_below(tree: Tree, features: Features, node: int, rows: Array | None = None) -> tuple[Array, Array]:
    """The rows that reach a node, of all or of those at these indices, and the share of each that does."""
    path, nodes = tree.path(node), tree.nodes
    below = np.arange(len(nodes)) == node
    for depth in tree.by_depth[len(path) :]:
        below[depth] = below[nodes["parent"][depth]]
    onward = np.zeros(len(nodes), np.intp)  # a row that is spread need only follow the branch towards the node
    onward[path[:-1]] = path[1:]
    rows = np.arange(features.n_rows) if rows is None else rows.astype(np.int64)
    moving, reached, shares = np.arange(len(rows)), np.zeros(len(rows), np.intp), np.ones(len(rows))
    while len(moving):
        ended = below[_descended(tree, features, rows[moving], reached)]
        moving, reached = moving[~ended], onward[reached[~ended]]
        shares[moving] *= np.where(reached > 0, nodes["share"][reached], 0)
        moving, reached = moving[reached > 0], reached[reached > 0]
    return rows[shares > 0], shares[shares > 0]


def leaves_of(tree: Tree, features: Features) -> Array:
    """Each row's leaf. A spread row is given the leaf that holds its largest share."""
    if not tree.spreads:
        return stops(tree, features)
    best, most = np.zeros(features.n_rows, np.intp), np.zeros(features.n_rows)
    for rows, leaves, shares in visits_in_parts(tree, features):
        best[rows[shares > most[rows]]] = len(tree.nodes)
        np.maximum.at(most, rows, shares)
        largest = shares == most[rows]
        np.minimum.at(best, rows[largest], leaves[largest])
    return best


def values_of(tree: Tree, features: Features) -> Array:
    """Each row's class probabilities, or a column for each numeric target."""
    if not tree.spreads:
        return at_stops(tree, features, tree.values)
    values = np.zeros((features.n_rows, tree.values.shape[1]))
    for rows, leaves, shares in visits_in_parts(tree, features):
        for totals, by_node in zip(values.T, tree.values.T, strict=True):
            np.add.at(totals, rows, shares * by_node[leaves])
    return values


def decisions_of(tree: Tree, features: Features) -> Array:
    """Each row's class index, or in regression its prediction."""
    reached = stops(tree, features)
    decisions = tree.decisions.take(reached, axis=0)
    if tree.spreads and len(spread := np.flatnonzero(~tree.is_leaf[reached])):
        blended = values_of(tree, features.take(spread))
        decisions[spread] = tree.decide(blended) if tree.is_classifier else blended.reshape(-1, *decisions.shape[1:])
    return decisions


def predictions_of(tree: Tree, features: Features) -> Array:
    """Each row's prediction, as the user's label or value."""
    if not tree.spreads:
        return at_stops(tree, features, tree.predictions)
    decisions = decisions_of(tree, features)
    return tree.schema.target.class_array()[decisions] if tree.is_classifier else decisions
