"""What a pass of the search beyond greedy works on. This module does not import Numba."""

from typing import NamedTuple

from hornbeam.kernels.records import Array
from hornbeam.learn.search.state import record

UNGUIDED = -1

SETTINGS = record(
    alpha=float,  # the price of a leaf, in risk
    blend=float,  # a classifier's risk is its errors and this much of its impurity
    least_gain=float,  # greedy growth stops at a split that gains less impurity
    breadth=int,  # the columns that are tried at a node: 1 grows greedily, and 0 not at all
    even=int,  # those that are tried with an even cut too
    promotes=bool,  # the second splits of the greedy rollout are tried as the first
    rollout_columns=int,  # the best so many are all that a rollout may split on
    needs_margin=bool,  # a split must clearly beat the greedy one, unless the best tree of a given size is wanted
    horizon=int,  # the most depth of a rollout
    probes=int,  # the columns that are halved, at a large node with no clear split
)

RESULT = record(
    root=int,  # of the tree that is being written
    hidden=int,  # how many splits the probes have found
)

NOTE = record(
    guide=int,  # the node of the previous tree that this one is refitted from
    cost=float,  # the risk of the subtree, and the price of its splits
    leaves=int,
    label=int,  # the class that the node decides on
)


class Pass(NamedTuple):
    settings: Array  # one SETTINGS
    result: Array  # one RESULT
    before: Array  # two USED: as before the rollout under way, with no frames where none is; and before a node's first
    notes: Array  # NOTE, by node
    ids: Array  # the rows of the node that is being refitted
    segments: Array  # the candidates' places in their block
    gains: Array  # by candidate
