"""The one meaning of a split: where it sends a value, a blank and an unseen level."""

from typing import Any

import numpy as np

from hornbeam.kernels.cells import cell
from hornbeam.kernels.instructions import trailing_zeros
from hornbeam.kernels.jit import inline, kernel
from hornbeam.kernels.records import PASS, SPREAD, Array

_TOGETHER = 48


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
    """Move each row down from the node in `reached`, to a leaf or to a node that spreads it.

    A few dozen rows take a step each in turn, so that the processor works on several at once.
    """
    for first in range(0, len(rows), _TOGETHER):
        moving = 0  # a bit for each row
        for i in range(min(_TOGETHER, len(rows) - first)):
            moving |= (nodes[reached[first + i]].n_children > 0) << i
        while moving:
            waiting = moving
            while waiting:
                i = trailing_zeros(waiting)
                waiting &= waiting - 1
                place = np.uint64(first + i)
                node = nodes[np.uint64(reached[place])]
                branch = placed(node, splits, points, branches, layout, rows[place])
                branch = node.fallback if branch == PASS else branch
                if branch == SPREAD:
                    moving ^= 1 << i
                else:
                    reached[place] = node.child + branch
                    moving ^= (nodes[np.uint64(node.child + branch)].n_children == 0) << i
