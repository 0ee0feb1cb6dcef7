"""What the search for one node's split works on. This module does not import Numba."""

from typing import NamedTuple

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.losses.catalogue import CODES

FIRST, BLANK = 0, (1 << 31) - 1  # ranks below and above every value's

TIE = 1e-11  # gains closer than this share of a node's impurity are equal, and the earlier candidate wins
NO_GAIN = -1.0  # below any real gain
OWN = -3  # in the place of the blanks' branch: they get one to themselves

GINI, ENTROPY, MISCLASSIFICATION = CODES["gini"], CODES["entropy"], CODES["misclassification"]
LEARN, SURROGATE, FRACTIONAL, OWN_BRANCH, IMPUTE = range(5)

# The statistics of some rows are one vector, under every loss. It has their weight; in regression the weighted squares
# of their targets about a centre; their size, which the limits count; and an amount for each output. That is a class's
# weight, or the weighted sum of a target about its centre.
WEIGHT, SQUARES, SIZE, AMOUNTS = range(4)

# The rows of `Search.stats`. A node's absent classes take no place there: a *slot* is an output that is present.
TOTAL, KNOWN, BLANKS, LEFT, RIGHT, CURVATURES, SLOPES, BUCKETS = range(8)

# How a node's rows hold their amounts. Each form has its own innermost loop.
ONE_NUMBER = 0  # in `amount`
TWO_CLASSES = 1  # `amount` is that of the second class alone, so that they scan just as a number does
MANY_CLASSES = 2  # `amount` belongs to `slot`
SEVERAL_NUMBERS = 3  # in `Search.amounts`


def record(**fields: type) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


RULES = record(
    loss=int,  # its code
    by_medians=bool,  # the loss is not additive
    needs_positive=bool,  # as the loss's
    reference=float,  # a value that the loss's divergence is summed about; NaN where that is the squared error
    by_ratio=bool,  # choose among columns by gain ratio
    n_classes=int,
    n_outputs=int,
    missing=int,
    multiway=bool,
    every_level=bool,  # a level with no rows gets a branch too
    exhaustive_levels=int,  # where no one order of the levels holds the best subset, try all of up to this many
    max_features=int,
    max_depth=int,
    min_split=float,
    min_leaf=float,
    min_weight=float,
    min_gain=float,  # times weight
    needs_gain=bool,  # a split that gains nothing is no split
    alpha=float,  # a node whose risk cannot pay this for a leaf is not split
    tolerance=float,  # gains per unit of weight that differ by less are equal
    sizes_by_weight=bool,
    corrects_cuts=bool,  # as C4.5: a cut needs larger sides, and pays the bits that its choice took
    two_large_branches=bool,  # the others may be under `min_leaf`
    below_average=float,  # how far a gain per unit of weight may be under the average, and still compete by its ratio
    counts_candidates=bool,
    replays_ties=bool,
    n_real=int,  # rows from this id on are made up, and have no size
    level_penalty=float,  # how much of the luck that many levels bring is taken off their gain
)

COLUMN = record(
    n_levels=int,  # 0 where the column is cut along its order
    usual=int,  # the rank of the usual value, or -1
    gap=float,  # values must differ by more to be cut apart
    direction=np.int8,  # 1 where higher values may not predict less, -1 for the reverse
    crowded=bool,  # it has so many levels that its gain stays out of the average
)

ROW = record(weight=float, size=float, amount=float, slot=np.uint64)

# The node in hand. Surrogates and TAO pose their own two-class problems on its rows, and so change the first fields.
NOW = record(
    loss=int,
    form=int,
    width=int,  # of the statistics in use
    by_medians=bool,
    checks_values=bool,  # some splits are ruled out by what their branches would predict
    min_leaf=float,
    min_weight=float,
    impurity=float,  # times weight, as all gains are here
    tie=float,
    n_rows=int,
    lower=float,  # the monotonic bounds on what the node's branches predict
    upper=float,
    floor=float,  # a gain that some cut between two bins is known to beat
    tied=bool,  # some cut has gained just as much as the best
    n_chosen=int,  # the levels in `Search.chosen`
    chosen_column=int,
)

FOUND = record(
    at=int,  # the segment
    column=int,
    gain=float,
    low=int,  # the ranks on both sides of a cut
    high=int,
    blank=int,  # the branch that blanks take, or PASS or OWN
    left_weight=float,
    left_amount=float,  # of the last slot
    information=float,  # the entropy of the branches' weights, times weight
    candidates=float,
    agreeing=float,  # of a surrogate: the weight that it sends as the primary split does
    swapped=bool,  # of a surrogate: its lower side imitates the second branch
)


class Medians(NamedTuple):
    """A node's rows in the order of their targets. A row's *place* is its index in that order."""

    places: Array  # by row id
    ids: Array  # by place
    values: Array  # by place: the target, less the node's median
    fenwick: Array  # places + 1 by 4: see `medians.py`
    weights: Array  # these four are for sorting
    keys: Array
    order: Array
    spare: Array


class Codes(NamedTuple):
    """Binned rows. Their blocks have no segments: `drawn_columns.py` makes one for each column that is drawn."""

    by_row: Array  # the table's row x column
    by_column: Array  # the same, transposed
    y: Array  # the table's row x target
    table_rows: Array  # by row id, which is a place in the node in hand: see `renumbering.py`
    offsets: Array  # as `Edges`', whose `uppers` are the search's values, so that a bin is a rank
    order: Array  # the columns, which each node shuffles further
    counts: Array  # by code; zeros between uses
    filled: Array  # a bit for each code; zeros between uses
    listed: Array  # scratch, for some codes
    gathered: Array  # by row id: its code in the column in hand


class Search(NamedTuple):
    """The inputs and scratch space of the search. A field that is None leaves out some code: see `optional.py`."""

    rules: Array  # one RULES
    columns: Array  # COLUMN
    scales: Array  # by target: the root of its error's weight
    arena: Array  # int64: two scratch segments as long as `rows`, and then the blocks of `entries.py`
    values: Array  # by rank
    rows: Array  # ROW, by row id; the last few stand for rows with the usual value
    now: Array  # one NOW
    slots: Array  # by output: its slot, or -1
    centres: Array  # by slot: what its amounts are about; 0 for a class
    stats: Array  # the named rows, and then a bucket for each level
    edges: Array  # by bucket: where its entries start, and then where the last one's stop
    ranks: Array  # by bucket
    sides: Array  # by bucket
    typical_weights: Array  # by bucket
    keys: Array  # these three are for sorting buckets
    order: Array
    spare: Array
    chosen: Array  # the best subset so far: rows of (rank, branch)
    found: Array  # FOUND, by segment
    classic: Array | None  # rpart's factor for each class, if its ties are replayed
    amounts: Array | None  # row id by target, where there are several
    medians: Medians | None
    codes: Codes | None


class Sums(NamedTuple):
    """As much of a `Search` as scoring needs."""

    now: Array
    centres: Array
    stats: Array
