"""What a sweep of the search beyond greedy works on. This module does not import Numba."""

from typing import NamedTuple

import numpy as np

from hornbeam.kernels.records import Array

UNGUIDED = -1

AIM = np.dtype(
    [
        ("price", float),  # of a leaf, in risk
        ("blend", float),  # a classifier's risk is its errors and this much of its impurity
        ("least_gain", float),  # greedy growth stops at a split that gains less impurity
        ("breadth", int),  # the columns that are tried at a node: 1 grows greedily, and 0 not at all
        ("even", int),  # those that are tried with an even cut too
        ("trial_columns", int),  # the best so many are all that a trial may split on
        ("horizon", int),  # the most levels of a trial
        ("probes", int),  # the columns that are halved, at a large node with no clear split
        ("root", int),  # of the tree that is being written
        ("hidden", int),  # how many splits the probes have found
    ],
    align=True,
)

NOTE = np.dtype(
    [
        ("guide", int),  # the node of the previous tree that this one is refitted from
        ("cost", float),  # the risk of the subtree, and the price of its splits
        ("leaves", int),
        ("answer", int),  # the class that the node decides on
    ],
    align=True,
)


class Sweep(NamedTuple):
    aim: Array  # one AIM
    notes: Array  # NOTE, by node
    ids: Array  # the rows of the node that is being refitted
    segments: Array  # the candidates' places in their block
    gains: Array  # by candidate
