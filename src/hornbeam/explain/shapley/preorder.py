"""A model's nodes in one list, tree by tree and depth first, with what Shapley values need that no row changes."""

from typing import NamedTuple

import numpy as np

from hornbeam.kernels.jit import kernel
from hornbeam.kernels.records import Array

STEP = np.dtype(
    [
        ("parent", np.int32),  # counted back from this step; 0 at a root
        ("depth", np.int32),
        ("branch", np.int32),  # of the parent
        ("split", np.int32),  # these three are the node's, in the joined splits; a leaf has none
        ("n_splits", np.int32),
        ("fallback", np.int32),
        ("slot", np.int32),  # the primary split's column, among those that are credited
        ("earlier", np.int32),  # the depth just below the path's last split on that column; else 0
        ("output", np.int32),  # the first that the tree adds to
        ("n_points", np.int16),  # of the tree's quadrature
        ("is_last", np.int16),  # of its siblings
        ("share", np.float64),  # of a row that the parent spreads
        ("cover", np.float64),  # of the parent's training weight
        ("earlier_cover", np.float64),  # the product of the covers of the path's branches on the node's column
    ],
    align=True,
)


class Preorder(NamedTuple):
    steps: Array
    values: Array  # steps x the outputs of one tree; at an inner node, they are 0 only if all those below are
    splits: Array
    points: Array
    branches: Array


@kernel
def list_steps(nodes: Array, slots: Array, covers: Array, latest: Array, steps: Array, order: Array) -> int:
    """Fill `steps`, and `order` with their nodes. Returns the most columns on a path.

    For each slot, `latest` has the step just below the path's last split on it, or 0. It starts and ends as zeros.
    """
    node = parent = n_columns = most = 0
    for at in range(len(nodes)):
        step, own = steps[at], nodes[node]
        order[at], step.parent, step.share, step.cover = node, at - parent, own.share, covers[node]
        step.split, step.n_splits, step.fallback = own.split, own.n_splits * (own.n_children > 0), own.fallback
        if at:
            step.depth, step.branch = steps[parent].depth + 1, node - nodes[own.parent].child
            step.is_last = step.branch == nodes[own.parent].n_children - 1
            latest[steps[parent].slot] = at
        if own.n_children:
            below = latest[slots[node]]
            step.slot, step.earlier, step.earlier_cover = slots[node], below, 1.0
            if below:
                step.earlier_cover = steps[below].cover * steps[below - steps[below].parent].earlier_cover
            n_columns += below == 0
            node, parent, most = own.child, at, max(most, n_columns)
            continue
        done = at
        while steps[done].is_last:
            done -= steps[done].parent
            latest[steps[done].slot] = steps[done].earlier
            n_columns -= steps[done].earlier == 0
            steps[done].earlier = steps[steps[done].earlier].depth  # it was a step while the path needed that
        node, parent = order[done] + 1, done - steps[done].parent
    return most
