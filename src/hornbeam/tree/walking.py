"""Routing many rows at once. They go down in step and with no branch to mispredict, by tables made from the splits."""

import math
from typing import Any

import numpy as np
from numpy import int64, uint64

from hornbeam.kernels.instructions import address_of, load_float32, load_float64, prefetch
from hornbeam.kernels.jit import inline, kernel
from hornbeam.kernels.records import ADDRESS, FLOAT32, PASS, STORAGE, STRIDE, UNSEEN, Array
from hornbeam.tree.branching import branch_of

# A node's targets start at `first`: the next node for each side of the cut and then for a blank; or for a blank, an
# unseen level and each known one. A leaf is its own target, and so is a node wherever only `descend` can go on.
STEP = np.dtype(
    [("address", int), ("stride", int), ("cut", float), ("first", np.uint32)]
    + [(flag, bool) for flag in ("by_level", "narrow", "leaf")],
    align=True,
)
# A step that tests a sum adds a row of these to the cell that it reads. One that is not needed reads a zero.
ADDEND = np.dtype([("address", int), ("stride", int), ("weight", float), ("narrow", bool)], align=True)
NARROW, WIDE, MIXED = range(3)  # what the steps read: only float32 numbers, only float64 numbers, or anything

_ROUND = 4  # steps between the removals of rows that have arrived


@kernel
def fill_steps(tree: Any, layout: Array, n_levels: Array, steps: Array, targets: Array) -> None:
    nodes, splits, points, branches = tree
    first = 0
    for index in range(len(nodes)):
        node, step, split = nodes[index], steps[index], splits[nodes[index].split]
        width = n_levels[split.column] + 2 if split.by_level else 3
        fits = first + width + 3 * (len(nodes) - 1 - index) <= len(targets)
        usable = node.n_children > 0 and (fits if split.by_level else split.stop - split.start <= 2)
        step.address, step.stride = layout[split.column, ADDRESS], layout[split.column, STRIDE] * usable
        step.first, step.cut, step.narrow = first, points[split.start], layout[split.column, STORAGE] == FLOAT32
        step.by_level, step.leaf = usable and split.by_level, node.n_children == 0
        for place in range(width if usable else 3):
            if split.by_level:
                value = UNSEEN + place - 1 if place else math.nan
            else:
                value = step.cut if place == 0 else math.inf if place == 1 else math.nan
            branch = branch_of(split, points, branches, value) if usable else PASS
            if usable and branch == PASS and node.n_splits == 1:
                branch = node.fallback
            targets[first] = node.child + branch if branch >= 0 else index
            first += 1


@inline
def _cell(step: Any, row: int, reads: int, spare: Any) -> Any:
    address = step.address + row * step.stride
    if reads == MIXED:
        narrow = -int64(step.narrow)  # a mask
        single, double = load_float32(address), load_float64(spare & narrow | address & ~narrow)
        bits = np.float64(single).view(int64) & narrow | np.float64(double).view(int64) & ~narrow
        return int64(bits).view(np.float64)
    return np.float64(load_float32(address)) if reads == NARROW else load_float64(address)


@inline
def _place(step: Any, value: Any, reads: int) -> Any:
    side = int64(value > step.cut) + 2 * int64(value != value)
    if reads != MIXED:
        return side
    by_level = -int64(step.by_level)
    return (int(min(value if value > -2 else -2.0, 2.0**31)) + 2) & by_level | side & ~by_level


@inline
def _walk(
    steps: Array, targets: Array, reads: int, addends: Any, width: int, first_row: int, reached: Array, scratch: Array
) -> bool:
    rows, nodes = scratch[0], scratch[1]
    spare, arrived = address_of(steps), True
    for start in range(0, len(reached), len(rows)):
        count = min(len(rows), len(reached) - start)
        for i in range(count):
            rows[i], nodes[i], reached[uint64(start + i)] = first_row + start + i, 0, 0
        ahead, hop = (
            steps[0].address + (first_row + start + count) * steps[0].stride,
            min(steps[0].stride // _ROUND, 64),
        )
        while count:
            for _ in range(_ROUND):
                for i in range(count):
                    step = steps[uint64(nodes[i])]
                    value = _cell(step, rows[i], reads, spare)
                    if addends is not None:
                        for part in range(width):
                            addend = addends[uint64(nodes[i]), part]
                            value += addend.weight * _cell(addend, rows[i], reads, spare)
                    nodes[i] = targets[uint64(step.first + _place(step, value, reads))]
                    prefetch(ahead)  # the next rows, a little at each step of the first round
                    ahead += hop
            going = hop = 0
            for i in range(count):
                row, node = rows[i], uint64(nodes[i])
                moved = reached[uint64(row - first_row)] != nodes[i]
                reached[uint64(row - first_row)], rows[uint64(going)], nodes[uint64(going)] = node, row, node
                going += moved & (not steps[node].leaf)
                arrived &= moved | steps[node].leaf
            count = going
    return arrived


@kernel
def walk(steps: Array, targets: Array, reads: int, first_row: int, reached: Array, scratch: Array) -> bool:
    """Send some neighbouring rows down from the root. True if all of them have reached a leaf."""
    return _walk(steps, targets, reads, None, 0, first_row, reached, scratch)


@kernel
def walk_obliquely(
    steps: Array, targets: Array, reads: int, addends: Array, first_row: int, reached: Array, scratch: Array
) -> bool:
    """As `walk`. A row works out only the sums that it meets."""
    if addends.shape[1] == 1:  # the loop over a known number of addends is unrolled
        return _walk(steps, targets, reads, addends, 1, first_row, reached, scratch)
    return _walk(steps, targets, reads, addends, 2, first_row, reached, scratch)
