"""A few targets so far from the rest that they must be mistakes, and would take all of a tree's effort."""

import math
import re
from dataclasses import replace

import numpy as np
from msgspec import structs

from hornbeam.data.cells import row_array
from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.learner import Learner
from hornbeam.learn.plan import Plan
from hornbeam.learn.rows import observed
from hornbeam.losses.loss import Loss
from hornbeam.losses.squared_error import SQUARED_ERROR
from hornbeam.notices import warn

TAIL = 30  # the next farthest rows, which show how fast the target's own tail spreads
_LEAST_TAIL = 10
_LEAST_GAP = 2.5  # times as far from the median as the next row
_SURPRISE = 7.0  # a tail that follows a power law leaves such a gap with a chance of about e to the minus this
_HARM = 0.25  # of the other rows' squared error
_SEGMENT = 3  # rows that a leaf can tell apart are no accident
_ALL_NINES, _MOST_STAND_INS = re.compile(r"-?99+\.[09]+").fullmatch, 0.05
_NAMED = 10
_NONE = 1e300  # a limit that no target passes


def most_wild(n_rows: int) -> int:
    return min(max(5, math.isqrt(n_rows) // 3), n_rows // 10)


def _wild_count(distances: Array, total: float, most: int, n_rows: int) -> int:
    """How many of these falling distances from the median stand apart. `total` is the sum of all their squares."""
    size = min(max(n_rows // 6, _LEAST_TAIL), TAIL)  # the middle of a small table is no part of its tail
    for count in range(min(most, len(distances) - _LEAST_TAIL - 1), 0, -1):
        tail, own = distances[count:][: size + 1], float(distances[:count] @ distances[:count])
        gap = distances[count - 1] / tail[0]
        spread = np.log(tail[:-1] / tail[-1]).mean()  # Hill's estimate
        if gap >= _LEAST_GAP and count * np.log(gap) > _SURPRISE * spread and own > _HARM * (total - own):
            return count
    return 0


def _stand_ins(target: Array, farthest: float) -> int:
    """The rows of the farthest value, if it is one such as -999 that stands for a blank, and they are not many."""
    written = repr(round(farthest, 9))  # a count is a rate times its exposure, which is not exact
    count = int(np.isclose(target, farthest, rtol=1e-12).sum()) if _ALL_NINES(written) else 0
    return count if count <= _MOST_STAND_INS * len(target) else 0


def _explained(table: Table, wild: Array) -> bool:
    """Whether a small tree finds most of the wild rows, as it does a segment of large customers."""
    if wild.sum() < _SEGMENT:
        return False
    plan = Plan(criterion="squared_error", max_depth=2, min_samples_leaf=_SEGMENT)
    tree = Learner(replace(table, y=wild.astype(float), weights=None), plan).grow()
    leaves, shares = tree.nodes[tree.is_leaf], tree.centres[tree.is_leaf, 0]
    found = (leaves["rows"] * shares).round()
    return bool(found[(found >= _SEGMENT) & (shares > 0.2)].sum() > wild.sum() / 2)


def _wild_as_rates(table: Table, counts: Array, wild: Array, loss: Loss) -> bool:
    """Whether large counts are not just those of a large exposure, and hold a good part of the loss."""
    rates, weights = table.target, np.ones(table.n_rows) if table.weights is None else table.weights
    tame = np.flatnonzero(~wild & (weights > 0))
    tail = tame[np.argsort(-counts[tame], kind="stable")[:TAIL]]
    usual, high = (np.average(rates[rows], weights=weights[rows]) for rows in (tame, tail))
    losses = weights * loss.divergence(rates - usual, usual)
    return bool(rates[wild].min() >= _LEAST_GAP * high and losses[wild].sum() > _HARM * losses[tame].sum())


def can_be_wild(plan: Plan) -> bool:
    """Medians have `far_targets.py`, and a teacher's answers hold no slips."""
    return plan.manner.cautious and plan.teacher is None and (plan.loss is SQUARED_ERROR or plan.loss.of_counts)


def target_limits(table: Table, n_rows: int, loss: Loss) -> tuple[tuple[float, float], ...]:
    """By target, the values beyond which it is wild, if any are. The table holds the most extreme of `n_rows` rows."""
    schemas = (structs.replace(table.schema, target=target, more_targets=()) for target in table.schema.targets)
    columns = zip(schemas, table.target.reshape(table.n_rows, -1).T, strict=True)
    found = [_limits(replace(table, schema=schema, y=y), n_rows, loss) for schema, y in columns]
    return tuple(limits or (-_NONE, _NONE) for limits in found) if any(found) else ()


def _limits(table: Table, n_rows: int, loss: Loss) -> tuple[float, float] | None:
    values = observed(table)[:, 0]
    median = float(np.median(values))
    distances = np.abs(values - median)
    unit, most = float(distances.max()) or 1.0, most_wild(n_rows)
    most = max(most, _stand_ins(values, float(values[distances.argmax()])))
    if not math.isfinite(unit):
        return None
    size = min(most + TAIL + 1, table.n_rows)
    farthest = -np.sort(np.partition(-distances, size - 1)[:size]) / unit
    total = float(np.square(distances / unit).sum())
    if not (count := _wild_count(farthest[farthest > 0], total, most, n_rows)):
        return None
    reach = unit * math.sqrt(farthest[count - 1]) * math.sqrt(farthest[count])  # which is neither row's value
    wild = distances > reach
    if loss.of_counts and not _wild_as_rates(table, values, wild, loss):
        return None
    return None if _explained(table, wild) else (median - reach, median + reach)


def warn_of_wild_rows(table: Table, rows: Array) -> None:
    numbers = (rows + 1 if table.row_numbers is None else row_array(table.row_numbers)[rows]).tolist()
    named = ", ".join(map(str, numbers[:_NAMED])) + f" and {len(numbers) - _NAMED:,} more" * (len(numbers) > _NAMED)
    what = "a target" if table.schema.more_targets else repr(table.schema.target.name)
    warn(
        f"Left out row{'s' * (len(rows) > 1)} {named}, where {what} is wildly far from its "
        "other values. If that is no mistake, algorithm='greedy' keeps every row."
    )
