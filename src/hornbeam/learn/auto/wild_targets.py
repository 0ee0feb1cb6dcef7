"""A few targets so far from the rest that they must be mistakes, and would take all of a tree's effort."""

import math
from dataclasses import replace

import numpy as np

from hornbeam.data.cells import row_array
from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.learner import Learner
from hornbeam.learn.plan import Plan
from hornbeam.notices import warn

TAIL = 30  # the next farthest rows, which show how fast the target's own tail spreads
_LEAST_TAIL = 10
_LEAST_GAP = 2.5  # times as far from the median as the next row
_SURPRISE = 7.0  # a tail that follows a power law leaves such a gap with a chance of about e to the minus this
_HARM = 0.25  # of the other rows' squared error
_SEGMENT = 3  # rows that a leaf can tell apart are no accident
_NAMED = 10


def most_wild(n_rows: int) -> int:
    return min(max(5, math.isqrt(n_rows) // 3), n_rows // 10)


def _wild_count(distances: Array, total: float, most: int) -> int:
    """How many of these falling distances from the median stand apart. `total` is the sum of all their squares."""
    for count in range(min(most, len(distances) - _LEAST_TAIL - 1), 0, -1):
        tail, own = distances[count:][: TAIL + 1], float(distances[:count] @ distances[:count])
        gap = distances[count - 1] / tail[0]
        spread = np.log(tail[:-1] / tail[-1]).mean()  # Hill's estimate
        if gap >= _LEAST_GAP and count * np.log(gap) > _SURPRISE * spread and own > _HARM * (total - own):
            return count
    return 0


def _explained(table: Table, wild: Array) -> bool:
    """Whether a small tree finds most of the wild rows, as it does a segment of large customers."""
    if wild.sum() < _SEGMENT:
        return False
    plan = Plan(criterion="squared_error", max_depth=2, min_samples_leaf=_SEGMENT)
    tree = Learner(replace(table, y=wild.astype(float), weights=None), plan).grow()
    leaves = tree.nodes[tree.is_leaf]
    found = (leaves["rows"] * leaves["mean"]).round()
    return bool(found[(found >= _SEGMENT) & (leaves["mean"] > 0.2)].sum() > wild.sum() / 2)


def target_limits(table: Table, n_rows: int) -> tuple[float, float] | None:
    """The values beyond which a target is wild, if some are. The table holds the most extreme of `n_rows` rows."""
    if table.schema.n_classes:
        return None
    median = float(np.median(table.target))
    distances = np.abs(table.target - median)
    unit, most = float(distances.max()) or 1.0, most_wild(n_rows)
    if not math.isfinite(unit):
        return None
    size = min(most + TAIL + 1, table.n_rows)
    farthest = -np.sort(np.partition(-distances, size - 1)[:size]) / unit
    total = float(np.square(distances / unit).sum())
    if not (count := _wild_count(farthest[farthest > 0], total, most)):
        return None
    reach = unit * math.sqrt(farthest[count - 1]) * math.sqrt(farthest[count])  # which is neither row's value
    return None if _explained(table, distances > reach) else (median - reach, median + reach)


def warn_of_wild_rows(table: Table, rows: Array) -> None:
    numbers = (rows + 1 if table.row_numbers is None else row_array(table.row_numbers)[rows]).tolist()
    named = ", ".join(map(str, numbers[:_NAMED])) + f" and {len(numbers) - _NAMED:,} more" * (len(numbers) > _NAMED)
    warn(
        f"Left out row{'s' * (len(rows) > 1)} {named}, where {table.schema.target.name!r} is wildly far from its "
        "other values. If that is no mistake, algorithm='greedy' keeps every row."
    )
