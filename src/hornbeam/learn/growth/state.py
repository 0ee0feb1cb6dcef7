"""What the depth-first grower works on. This module does not import Numba."""

from typing import NamedTuple

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.learn.search.state import AMOUNTS, record

MAX_SURROGATES = 5
CLEARLY_LESS = 1 - 1e-9  # a factor that puts a gain below any that ties with it
SPARE_FRAMES = 3  # at the end of the stack: the parent's copy, and those of two children that stay leaves

# A node that waits to be split, and what it inherits.
FRAME = record(
    node=int,
    start=int,  # of its block
    stop=int,
    depth=int,
    priority=float,  # the least gain on the path here
    cap=float,  # the most risk that splitting here can save
    lower=float,  # the monotonic bounds on its values
    upper=float,
    seed=np.uint64,
    dealt=int,  # 0 until the node is split; then how many of its children have been given their rows
    header=int,  # of the segment that is being written
)

# How much of each array is in use, and the most children and points that one more node can need.
USED = record(nodes=int, splits=int, points=int, frames=int, arena=int, most_children=int, most_points=int)


def tally_width(n_outputs: int, n_classes: int) -> int:
    """A *tally* is a vector of statistics. In regression it goes on with its centres, and its rows' divergence."""
    return AMOUNTS + (n_classes or 2 * n_outputs + 1)


class Growth(NamedTuple):
    """A growing tree, and the stack of nodes that wait to be split.

    A cut's two points are the values on both sides of it, until `finishing.py` chooses a threshold between them.
    """

    layout: Array
    table_rows: Array  # by row id
    y: Array  # float64, row id by target; a class is its index
    sides: Array  # by row id: its branch in the node that is being split
    weights: Array  # the arena, seen as float64
    costs: Array  # true class x predicted class; empty where every error costs one
    factors: Array  # by class: its weight in the search over its true weight; empty where they are the same
    best_priorities: Array  # a min-heap, with a place for each split that the leaf limit allows
    tallies: Array  # by branch of the node that is being split
    child_frames: Array  # by branch: its index in `frames`, or -1 where it stays a leaf
    frames: Array
    used: Array  # one USED
    nodes: Array
    summaries: Array
    splits: Array
    points: Array
    branches: Array
