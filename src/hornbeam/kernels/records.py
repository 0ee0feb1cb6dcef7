"""The records that make up a tree. This module does not import Numba."""

from enum import IntEnum

import numpy as np

Array = np.ndarray

# Stand-ins for a branch number.
PASS = -1  # this split cannot place the row: ask the next surrogate, and then the node's fallback
SPREAD = -2  # the row enters every child, in the children's shares

NO_LABEL = -1
UNSEEN = -1.0  # the code of a level that training did not see


class Stop(IntEnum):
    """Why a node is a leaf."""

    SPLIT = 0  # it is not
    PURE = 1
    DEPTH = 2
    FEW_ROWS = 3
    NO_SPLIT = 4  # no column offers a split that the limits allow
    LOW_GAIN = 5
    LEAF_LIMIT = 6
    NOT_SIGNIFICANT = 7
    EMPTY = 8
    PRUNED = 9
    EARLY = 10
    GIVEN = 11  # a person wrote, edited or imported it so


NODE = np.dtype(
    [
        ("parent", np.int32),  # -1 at the root
        ("child", np.int32),  # the first child; its siblings follow it
        ("n_children", np.int32),
        ("split", np.int32),  # the primary split; its surrogates follow it, best first
        ("n_splits", np.int32),
        ("fallback", np.int32),  # the branch, or SPREAD, for a row that no split places
        ("stop", np.int16),
        ("pinned", np.int16),  # 1 where a person gave the split, so that no pruner removes it
        ("removed", np.int32),  # the leaves of the subtree that pruning replaced by this leaf
        ("label", np.int32),  # the class that a person gave it, whatever its probabilities; else NO_LABEL
        ("rows", np.int64),  # training rows that reach the node, wholly or in part
        ("weight", np.float64),
        ("share", np.float64),  # of a row that the parent spreads
        ("impurity", np.float64),  # per unit of weight; entropy is in bits
        ("gain", np.float64),  # the fall in impurity that the split brings, per unit of this node's weight
        ("candidates", np.float64),  # the splits that were tried, for a test of significance; 0 once that is done
    ],
    align=True,
)

# A split maps a value to a branch through points[start:stop] and branches[start:stop].
#   By level:  the points are sorted level codes, and any other level takes `other`.
#   Otherwise: the points are rising cuts that end with inf, and a value takes the first that it does not exceed.
SPLIT = np.dtype(
    [
        ("column", np.int32),
        ("by_level", np.int32),
        ("start", np.int32),
        ("stop", np.int32),
        ("blank", np.int32),
        ("other", np.int32),
        ("agreement", np.float64),  # of a surrogate with the primary split
        ("adjusted", np.float64),  # that agreement, beyond what following the majority gets
    ],
    align=True,
)

# A layout has a row per column, which says where its cells lie in memory.
ADDRESS, STRIDE, STORAGE, ROW_STARTS, COLUMN_IDS = range(5)
FLOAT32, FLOAT64, SPARSE = range(3)


def copied(array: Array) -> Array:
    """A copy. NumPy copies records field by field, which takes several times as long as copying their bytes."""
    return array.view(np.uint8).copy().view(array.dtype) if array.dtype.names else array.copy()
