"""The one meaning of a split: where it sends a value, a blank and an unseen level."""

from typing import Any

import numpy as np

from hornbeam.kernels.cells import cell
from hornbeam.kernels.jit import inline, kernel
from hornbeam.kernels.records import PASS, SPREAD, Array


@inline
def branch_of(split: Any, points: Array, branches: Array, value: float) -> int:
    if value != value:
        return split.blank
    at = np.int64(split.start)
    length = split.stop - at
    if length == 2 and not split.by_level:
        return branches[np.uint64(at + (points[np.uint64(at)] < value))]
    while length > 1:
        half = length >> 1
        at += half & -np.int64(points[np.uint64(at + half - 1)] < value)
        length -= half
    if split.by_level and points[np.uint64(at)] != value:
        return split.other
    return branches[np.uint64(at)]


@inline
def placed(node: Any, splits: Array, points: Array, branches: Array, layout: Array, row: int) -> int:
    """The branch that the first applicable of a node's splits gives a row, or else PASS."""
    branch = PASS
    at = np.int64(node.split)
    while branch == PASS and at < node.split + node.n_splits:
        branch = branch_of(splits[at], points, branches, cell(layout, splits[at].column, row))
        at += 1
    return branch


@kernel
def descend(
    nodes: Array, splits: Array, points: Array, branches: Array, layout: Array, rows: Array, reached: Array
) -> None:
    """Move each row down from the node in `reached`, to a leaf or to a node that spreads it."""
    for i in range(len(rows)):
        at = reached[i]
        while nodes[at].n_children:
            branch = placed(nodes[at], splits, points, branches, layout, rows[i])
            if branch == PASS:
                branch = nodes[at].fallback
            if branch == SPREAD:
                break
            at = nodes[at].child + branch
        reached[i] = at
