"""Adding up an ensemble's values: row by row for a few rows, and by sweeps for many."""

from typing import Any, NamedTuple

from numpy import uint64

from hornbeam.kernels.jit import kernel
from hornbeam.kernels.records import PASS, Array
from hornbeam.tree.branching import placed
from hornbeam.tree.coding import BATCH, Edges, encode
from hornbeam.tree.sweeping import SOURCE, TARGET, Passes, plan_pass, sweep


class Joined(NamedTuple):
    """All the trees' arrays, end to end, with links that count from the very start."""

    roots: Array  # by tree, and then the number of nodes
    nodes: Array
    values: Array  # node x the margins that its tree adds to
    splits: Array
    points: Array
    branches: Array


@kernel
def add_by_descent(
    roots: Array,
    nodes: Array,
    values: Array,
    splits: Array,
    points: Array,
    branches: Array,
    layout: Array,
    first: int,
    margins: Array,
) -> None:
    """For the rows from `first` on. It takes a `Joined` field by field, which is quicker to call."""
    for tree in range(len(roots) - 1):
        margin = tree * values.shape[1] % margins.shape[1]
        for i in range(len(margins)):
            at = roots[tree]
            while nodes[uint64(at)].n_children:
                node = nodes[uint64(at)]
                branch = placed(node, splits, points, branches, layout, first + i)
                at = node.child + (node.fallback if branch == PASS else branch)
            for output in range(values.shape[1]):
                margins[i, margin + output] += values[uint64(at), output]


@kernel
def plan_sweeps(trees: Joined, edges: Edges, passes: Passes, by_slot: Array, slots: Array) -> None:
    """A pass for each split. `by_slot` gets each tree's leaves' values, and `slots` is scratch by node."""
    table = index = 0
    for tree in range(len(trees.roots) - 1):
        first, slots[trees.roots[tree]] = index, 0
        for at in range(trees.roots[tree], trees.roots[tree + 1]):
            node = trees.nodes[at]
            if node.n_children == 0:
                by_slot[first + tree + slots[at]] = trees.values[at, 0]
                continue
            table = plan_pass(
                passes, index, edges, node, trees.splits[node.split], (trees.points, trees.branches), table
            )
            passes.marks[index, SOURCE] = slots[node.child] = slots[at]
            passes.marks[index, TARGET] = slots[node.child + 1] = index - first + 1
            index += 1


@kernel
def add_by_sweeps(
    layout: Array, edges: Edges, passes: Passes, roots: Array, by_slot: Array, rows: Array, margins: Array, work: Any
) -> None:
    """For some neighbouring rows. `margins` is margin x row."""
    codes, slots, cells, places = work
    for first in range(0, len(rows), BATCH):
        encode(layout, edges, rows[first : first + BATCH], codes, first, cells, places)
    for tree in range(len(roots) - 1):
        first, last = (roots[tree] - tree) >> 1, (roots[tree + 1] - tree - 1) >> 1
        sweep(passes, first, last, codes, 0, slots)
        own, values = margins[tree % len(margins)], by_slot[first + tree :]
        for i in range(len(rows)):
            own[i] += values[slots[i]]
