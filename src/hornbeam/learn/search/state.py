"""What the search and the grower work on. This module does not import Numba.

A node's rows lie in a *block* of the arena:

    row ids | their weights | header, entries | header, entries | ...

There is a *segment* for each column that still varies. Its header packs the column and the number of entries into
the two halves of a word, and each entry packs a value's rank and a row. Entries are sorted, with blanks last. Rows
that hold the column's *usual* value, such as the zeros of a sparse matrix, have no entry.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.kernels.records import Array

LOW = (1 << 32) - 1
FIRST, BLANK = 0, (1 << 31) - 1  # ranks below and above every value's

TIE = 1e-11  # gains closer than this share of a node's impurity are equal, and the earlier candidate wins
CLEARLY_LESS = 1 - 1e-9  # a factor that puts a gain below any that ties with it
NO_GAIN = -1.0  # below any real gain
MAX_SURROGATES = 5

GINI, ENTROPY, MISCLASSIFICATION, SQUARED_ERROR = range(4)
LEARN, SURROGATE, FRACTIONAL, OWN_BRANCH, IMPUTE = range(5)

# A row of `Search.stats` sums some rows: their weight, their size, and an amount per slot. A slot is a class that is
# present in the node, and its amount is weight. Regression has one slot, with the weighted, centred target.
WEIGHT, SIZE, AMOUNTS = range(3)
TOTAL, KNOWN, BLANKS, LEFT, RIGHT, SCALE, PULL, BUCKETS = range(8)


def _record(**fields: type) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


RULES = _record(
    criterion=int,
    by_ratio=bool,  # choose among columns by gain ratio
    n_classes=int,
    missing=int,
    multiway=bool,
    every_level=bool,  # a level with no rows gets a branch too
    exhaustive_levels=int,  # with more than two classes, try every subset of up to this many levels
    max_features=int,
    max_depth=int,
    min_split=float,
    min_leaf=float,
    min_weight=float,
    min_gain=float,  # times weight
    needs_gain=bool,  # a split that gains nothing is no split
    leaf_price=float,  # a node whose risk cannot pay this is not split
    tolerance=float,  # gains per unit of weight that differ by less are equal
    quinlan=bool,  # C4.5's sizes by weight, its minimum sizes and its price for the choice of a cut
    count_candidates=bool,
    reports_candidates=bool,
    replays_ties=bool,
    level_price=float,  # how much of the luck that many levels bring is taken off their gain
)

COLUMN = _record(
    n_levels=int,  # 0 where the column is cut along its order
    usual=int,  # the rank of the usual value, or -1
    gap=float,  # values must differ by more to be cut apart
    crowded=bool,  # it has so many levels that its gain stays out of the average
)

ROW = _record(weight=float, size=float, amount=float, slot=np.uint64)

NOW = _record(
    criterion=int,
    missing=int,
    n_rows=int,
    width=int,  # of the stats in use
    centre=float,  # of the target, in regression
    impurity=float,  # times weight, as all gains are here
    tie=float,
    min_leaf=float,
    min_weight=float,
    floor=float,  # a gain that some cut between two bins is known to beat
    tied=bool,  # some cut has gained just as much as the best
    n_chosen=int,  # the levels in `Search.chosen`
    chosen_column=int,
)

FOUND = _record(
    at=int,  # the segment
    column=int,
    gain=float,
    merit=float,  # of a surrogate: the weight that agrees with the primary split
    low=int,  # the ranks on both sides of a cut
    high=int,
    blank=int,  # the branch that blanks take, or PASS
    left_weight=float,
    left_amount=float,  # of the last slot
    information=float,  # the entropy of the branches' weights, times weight
    candidates=float,
)

FRAME = _record(
    node=int,
    start=int,
    stop=int,
    mark=int,  # the header of the segment that is being written
    depth=int,
    priority=float,  # the least gain on the path here
    cap=float,  # the most risk that splitting here can save
    seed=np.uint64,
    dealt=int,  # 0 until the node is split; then how many of its children have been given their rows
)

# How much of each array is in use, and the most children and points that one more node can need.
USED = _record(nodes=int, splits=int, points=int, frames=int, arena=int, most_children=int, most_points=int)


class Search(NamedTuple):
    """The inputs and scratch space of the search for one node's split."""

    rules: Array  # one RULES
    columns: Array  # COLUMN
    arena: Array  # int64: two scratch segments as long as `rows`, and then blocks
    values: Array  # by rank
    rows: Array  # ROW, by row id; the last few stand for rows with the usual value
    now: Array  # one NOW
    slots: Array  # by class
    stats: Array  # the named rows, and then a bucket for each level
    ranks: Array  # by bucket
    sides: Array  # by bucket
    keys: Array  # by bucket
    order: Array
    spare: Array
    chosen: Array  # the best subset so far: rows of (rank, branch)
    found: Array  # FOUND, by segment
    classic: Array | None  # None leaves some parts out (`classic.py`); else rpart's factor for each class, if any


class Growth(NamedTuple):
    """A growing tree, and the stack of nodes that wait to be split.

    Until the tree is finished, a cut's two points are the values on both sides of it, and a primary split's
    `agreement` holds the number of its column's candidates, times the number of columns that were tried.
    """

    layout: Array
    table_rows: Array  # by row id
    y: Array  # float64, by row id
    sides: Array  # by row id: its branch in the node that is being split
    weights: Array  # the arena, seen as float64
    loss: Array  # true class x predicted class; empty where every error costs one
    factors: Array  # by class: its weight in the search over its true weight; empty where they are the same
    podium: Array  # a min-heap of the best priorities so far, one for each split that the leaf limit allows
    frames: Array
    used: Array  # one USED
    nodes: Array
    counts: Array
    splits: Array
    points: Array
    branches: Array


class Sums(NamedTuple):
    """As much of a `Search` as scoring needs."""

    now: Array
    stats: Array
