"""What the kernels of the optimal search share.

An *order* is a ranking of the rows, and a *cut* a place in it: the rows before it go left. Each entry of an order is a
row's number, with the sign bit set if a cut may fall just before it.

A row is *worth* what its worst label would cost, and *gains* some of that back if its leaf has the row's own label.
A tree's *score* is its loss times `unit`, plus `price` for each split. All of these are whole numbers.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.learn.optimal.lanes import LANES

ROW = (1 << 31) - 1  # an entry's bits that hold its row
NEVER = 1 << 61  # a score that nothing has
LEAF = -1  # in the place of an order
NODES = 16  # a tree is a heap: the root is 1, and the children of node i are 2i and 2i + 1
PAIRS = LANES // 2  # a range of cuts takes a lane for each side
SHORT, MEDIUM = 1 << 15, 1 << 31  # smaller sums fit in 16 and in 32 bits
POOL = 2048  # open ranges, beyond one for each order, among which the most promising is taken
RESERVE = 64  # more places, which are enough to finish any range depth first
RING = 1 << 18  # bounds that are kept of each side of the latest cuts


def _record(*names: str) -> np.dtype:
    return np.dtype([(name, np.int64) for name in names])


NOW = _record("n_classes", "unit", "price", "least", "level", "work")  # `least` is the entries that a leaf needs

FRAME = _record(
    "depth",
    "n_rows",
    "largest",  # no sum of gains or of rows is larger
    "leaf",  # the score without a split
    "best",  # the score to beat: the best tree's, or the cap that the frame was given
    "value",  # once it is done: the least score if that is below the cap, and else a lower bound that is not
    "shallower",  # a lower bound on trees of one level less
    "n_open",  # ranges
    "n_taken",  # at depth 2, of the queue of orders; deeper, the cuts that were tried
    "phase",
    "cut",  # the one that is being tried; before the first, one to start with
    "left",  # lower bounds on its two subtrees
    "right",
)

# At depth 2 the cuts from `low` to `high`. Deeper, those between two that were tried, with what is known of these.
RANGE = _record(
    "order", "low", "high", "bound", "low_left", "low_right", "high_left", "high_right", "low_trial", "high_trial"
)
CUTS = _record("count", "last")  # of an order
SPLIT = _record("order", "cut", "row")  # `row` is the first to go right


class State(NamedTuple):
    now: Array  # one NOW
    labels: Array  # by row
    # By level. Level 0 has all the rows, and each further one a side of the cut that is being tried above it.
    frames: Array  # FRAME
    gains: Array  # by row
    worths: Array
    entries: Array  # orders x rows
    cuts: Array  # CUTS by order
    floors: Array  # by order: a lower bound on the trees whose root cuts it, as known beforehand
    bounds: Array  # the same, as found
    trees: Array  # the best so far, as SPLIT by node, without the last splits
    drafts: Array  # the tree of the cut that is being tried
    pools: Array  # the open RANGE records; the last is the one that is being tried
    trials: Array  # the `bounds` of both sides of the latest cuts, in a ring
    # At depth 2
    queue: Array  # the orders, most promising first
    stack: Array  # RANGE
    needs: Array  # by place in the stack and order: a lower bound on the trees in which a child cuts that order
    batch: Array  # a RANGE for each pair of lanes
    wanted: Array  # by order: whether the batch needs it scanned
    members: Array  # by row: a bit for each lane in which it gains, and above those for each in which it may lie
    toggles: Array  # by place in an order: the bits of `members` that change there
    signed: Array  # by row, for two classes: its gain, which is negative in the second
    found: Array  # by order and lane: the most that a split gains. Then a row each for any split, a leaf and the worth
    shorts: Array  # lanes of int16: each class's total, its running sum, and a row for each run of an order
    mediums: Array  # the same in int32
    longs: Array  # and in int64
    # Scratch
    marks: Array  # by row
    picked: Array  # the entries of some rows
    sums: Array  # 3 x classes
    spare: Array  # by order


def new_state(entries: Array, labels: Array, gains: Array, worths: Array, now: tuple[int, ...], n_runs: int) -> State:
    """`entries` has room for every level. No order has more than `n_runs` runs of equal rows."""
    (levels, n_orders, _), n_rows, n_classes, least = entries.shape, len(labels), now[0], now[3]
    n_lanes = 2 * n_classes + (0 if n_classes == 2 and least == 1 else n_runs)
    height = PAIRS * (n_rows.bit_length() // 2 + 2)  # each batch on the stack has ranges a quarter as long
    amounts = np.empty((2, levels, n_rows), np.int64)
    amounts[0, 0], amounts[1, 0] = gains, worths
    frames, trees = np.zeros(levels, FRAME), np.zeros((levels, NODES), SPLIT)
    frames["n_rows"], trees["order"] = n_rows, LEAF
    largest = max(int(gains.sum()), n_rows)
    return State(
        now=np.array([now], NOW),
        labels=labels,
        frames=frames,
        gains=amounts[0],
        worths=amounts[1],
        entries=entries,
        cuts=np.empty((levels, n_orders), CUTS),
        floors=np.empty((levels, n_orders), np.int64),
        bounds=np.empty((levels, n_orders), np.int64),
        trees=trees,
        drafts=np.zeros((levels, NODES), SPLIT),
        pools=np.empty((levels - 1, n_orders + POOL + RESERVE), RANGE),
        trials=np.empty((levels - 1, min(32 * n_orders, RING // (n_orders + 1)) + 2, 2, n_orders), np.int64),
        queue=np.empty(n_orders, np.int64),
        stack=np.empty(height, RANGE),
        needs=np.empty((height, n_orders), np.int64),
        batch=np.empty(PAIRS, RANGE),
        wanted=np.empty(n_orders, np.bool_),
        members=np.empty(n_rows, np.int64),
        toggles=np.zeros(n_rows, np.int64),
        signed=np.empty(n_rows, np.int64),
        found=_lanes(n_orders + 3, np.int64),
        shorts=_lanes(n_lanes, np.int16),
        mediums=_lanes(n_lanes * (largest >= SHORT), np.int32),
        longs=_lanes(n_lanes * (largest >= MEDIUM), np.int64),
        marks=np.empty(n_rows, np.int8),
        picked=np.empty(n_rows, np.int32),
        sums=np.empty((3, n_classes), np.int64),
        spare=np.empty(n_orders, np.int64),
    )


def _lanes(count: int, kind: type) -> Array:
    """Each row starts a cache line."""
    cells: Array = np.empty((count + 1) * LANES, kind)
    start = -cells.ctypes.data % 64 // cells.itemsize
    return cells[start : start + count * LANES].reshape(count, LANES)
