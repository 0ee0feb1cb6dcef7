"""What boosting's kernels work on, beside a `Search` and a `Growth`.

A row's *amount* is its weight times how far its target lies above its prediction: the gradient, downhill. Its *mass*
packs its hessian above a count of 1. Both are scaled to whole numbers, whose sums and differences are exact.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.learn.search.state import record
from hornbeam.tree.coding import Edges, SparseCodes
from hornbeam.tree.sweeping import Passes

IDENTITY, LOG, LOGIT, SOFTMAX = range(4)
DRAW, SEARCH, UPDATE = range(3)  # the steps that threads share
BLOCK = 2048  # rows that are drawn or updated together

SETTINGS = record(
    link=int,
    by_medians=bool,
    learning_rate=float,
    l2=float,
    min_hessian=float,
    max_leaves=int,
    n_cuts=int,  # to try in a column, at random places; 0 for all
    share=float,  # of the rows, to draw
    by_gradient=bool,  # rows are drawn by the size of their gradients, and weigh more to make up for it
    keeps_trees=bool,
    weight_scale=float,  # makes whole numbers of the rows' weights
    seed=np.uint64,
)

# The tree in hand. Its `l2` and the fields after that are in the units of amounts and masses.
NOW = record(
    n_grown=int,
    margin=int,
    seed=np.uint64,
    step=int,
    n_leaves=int,
    counted=int,  # the leaf whose rows are to be counted
    sibling=int,  # the leaf whose histogram is what then remains of the parent's, or -1
    count_bits=int,
    amount_scale=float,
    hessian_scale=float,
    l2=float,
    min_hessian=float,
    min_gain=float,
    dispersion=float,  # the gain that one degree of freedom brings by luck
)

SUMS = record(amount=int, mass=int)

LEAF = record(histogram=int, amount=int, mass=int, is_open=bool)  # its frame has its node and its entries

CUT = record(
    gain=float,
    column=int,  # -1 for none
    low=int,  # the last bin of the first branch
    blank=int,  # the branch that blanks take, or PASS
    amount=int,  # of the first branch
    mass=int,
)


class Kept(NamedTuple):
    """Finished trees, one after another. Each one's links count from its own start."""

    ends: Array  # by tree, after a row of zeros: of its nodes, splits and points
    nodes: Array
    summaries: Array
    splits: Array
    points: Array
    branches: Array
    sources: Array  # scratch


class Boost(NamedTuple):
    settings: Array  # one SETTINGS
    now: Array  # one NOW
    board: Array  # as `crew.py`'s
    edges: Edges
    by_row: Array  # codes
    by_column: Array  # codes; of a sparse table, only those of each split's column
    sparse: SparseCodes | None
    y: Array  # target x row; a class is its index
    weights: Array  # by row, and 0 where it is held out; empty where each is 1
    margins: Array  # margin x row
    softmax: Array  # 2 x row: its greatest margin when the round began, and the factor that then gave probabilities
    sizes: Array  # by margin: the mean size of its last gradients
    scratch: Array  # part x 3 x BLOCK
    ones: Array  # BLOCK
    drawn: Array  # by block: its rows that were drawn, and the sums of their gradients' sizes, hessians and squares
    gradients: Array  # 2 x row; a block's drawn rows come first
    pairs: Array  # SUMS, by place among the drawn rows
    entries: Array  # each packs a place and a row; a leaf's are neighbours
    spare: Array
    leaves: Array  # LEAF, by slot
    histograms: Array  # SUMS, histogram x bin
    cuts: Array  # CUT, slot x part
    tried: Array  # 2 x column: whether the counted leaf, and its sibling, may split on it
    bounds: Array  # 2 x column: the most that any subset of its levels could gain there
    passes: Passes
    slots: Array  # part x BLOCK
    steps: Array  # by slot: what its rows' margins gain
    tallies: Array  # part x slot x (rows, scaled weight), of all the training rows
    kept: Kept
