"""Sending rows down a tree."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np

from hornbeam.data.sums import raw_layout, summed
from hornbeam.data.table import Dense, Features
from hornbeam.kernels.records import ADDRESS, FLOAT32, STORAGE, STRIDE, Array
from hornbeam.threads import spans, thread_count, thread_map
from hornbeam.tree.branching import descend
from hornbeam.tree.tree import Tree
from hornbeam.tree.walking import ADDEND, MIXED, NARROW, STEP, WIDE, fill_steps, walk, walk_obliquely

_SPAN = 1 << 16  # rows that a thread takes at a time
_IN_STEP = 64
_WALK_FROM = 2048  # rows, below which setting up a walk does not pay
_LEVELS_PER_ROW = 8  # how large a walk's lookup tables may be
_MOST_VISITS = 1 << 18  # that spreading makes at one time
_ZERO = np.zeros(1)


class Visits(NamedTuple):
    """Which rows end in which leaves. A row that is spread appears once for each leaf, with its share."""

    rows: Array
    leaves: Array
    shares: Array


def _descended(tree: Tree, features: Features, rows: Array, reached: Array, threads: int | None = None) -> Array:
    """Move the rows on from the nodes in `reached`, in place."""
    arrays = tree.nodes, tree.splits, tree.points, tree.branches, (features := summed(features, tree.schema)).layout
    if len(rows) <= _SPAN:
        descend(*arrays, rows, reached)
    else:
        thread_map(
            lambda span: descend(*arrays, rows[span], reached[span]), spans(len(rows), _SPAN), thread_count(threads)
        )
    return reached


def _addends(tree: Tree, layout: Array, steps: Array) -> Array:
    """Nodes x the parts after the first of the longest sum."""
    columns, width = tree.schema.columns, max(map(len, tree.schema.sums)) - 1
    by_column = np.zeros((len(columns) + 1, width), ADDEND)  # the last row is for the leaves
    by_column["address"] = _ZERO.ctypes.data
    for index in tree.split_columns:
        for place, (source, weight) in enumerate(columns[index].parts[1:]):
            address, stride, storage = layout[source, [ADDRESS, STRIDE, STORAGE]]
            by_column[index, place] = address, stride, weight, storage == FLOAT32
    return by_column[np.where(steps["leaf"], -1, tree.splits["column"][tree.nodes["split"]])]


def _walker(tree: Tree, features: Dense) -> Callable[[int, Array, Array], bool]:
    """`walk`, for this tree. Splits on levels get lookup tables from the root down, while the room lasts."""
    schema = tree.schema
    n_levels = np.array([len(column.levels) for column in schema.columns])
    all_levels = int(n_levels[tree.splits["column"]].sum())
    targets = np.empty(3 * len(tree.nodes) + min(_LEVELS_PER_ROW * features.n_rows, all_levels), np.uint32)
    steps, layout = np.empty(len(tree.nodes), STEP), raw_layout(features)
    if schema.sums:  # a sum's step reads its first column
        layout = layout[[schema.sources(index)[0] for index in range(len(schema.columns))]]
    fill_steps((tree.nodes, tree.splits, tree.points, tree.branches), layout, n_levels, steps, targets)
    read = [source for index in tree.split_columns for source in schema.sources(index)]
    narrow = layout[read, STORAGE] == FLOAT32
    reads = MIXED if all_levels or narrow.any() != narrow.all() else NARROW if narrow.any() else WIDE
    if tree.is_oblique:
        return partial(walk_obliquely, steps, targets, reads, _addends(tree, layout, steps))
    return partial(walk, steps, targets, reads)


def _is_worth_a_walk(tree: Tree, features: Features) -> bool:
    is_long = features.n_rows >= max(_WALK_FROM, len(tree.nodes) // 8)
    return is_long and len(tree.nodes) > 1 and isinstance(features, Dense)


def from_stops(
    tree: Tree, features: Features, fill: Callable[[int, Array, Array], Any], result: Array, threads: int | None = None
) -> Array:
    """Fill in a result, by calling `fill(first row, their stops, their part of it)` for stretches of rows."""
    features = summed(features, tree.schema)
    if not _is_worth_a_walk(tree, features):
        fill(0, at_stops(tree, features, None, threads), result)
        return result
    walker = _walker(tree, cast(Dense, features))

    def work(span: slice) -> None:
        reached = np.empty(span.stop - span.start, np.intp)
        if not walker(span.start, reached, np.empty((2, _IN_STEP), np.int64)):
            _descended(tree, features, np.arange(span.start, span.stop), reached)
        fill(span.start, reached, result[span])

    thread_map(work, spans(features.n_rows, _SPAN), thread_count(threads))
    return result


def at_stops(tree: Tree, features: Features, by_node: Array | None, threads: int | None = None) -> Array:
    """For each row, the entry of `by_node` for its leaf or for the first node that spreads it; or else that node."""
    n_rows = features.n_rows
    if not _is_worth_a_walk(tree, features):
        reached = _descended(tree, features, np.arange(n_rows), np.zeros(n_rows, np.intp), threads)
        return reached if by_node is None else by_node.take(reached, axis=0)
    entries = np.arange(len(tree.nodes)) if by_node is None else by_node

    def fill(first_row: int, reached: Array, own: Array) -> None:
        entries.take(reached, axis=0, out=own, mode="clip")

    return from_stops(tree, features, fill, np.empty((n_rows, *entries.shape[1:]), entries.dtype), threads)


def stops(tree: Tree, features: Features) -> Array:
    """Each row's leaf, or else the first node that spreads it."""
    return at_stops(tree, features, None)


def _with_rows(tree: Tree, features: Features, rows: Array | None) -> tuple[Features, Array]:
    return summed(features, tree.schema), np.arange(features.n_rows) if rows is None else rows.astype(np.int64)


def visits_in_parts(tree: Tree, features: Features, rows: Array | None = None) -> Iterator[Visits]:
    """Of every row, or of those at these indices. A blank can reach every leaf, so all visits may not fit in memory."""
    features, rows = _with_rows(tree, features, rows)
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
    features, rows = _with_rows(tree, features, rows)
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
    features, rows = _with_rows(tree, features, rows)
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
