"""Steering the search: one depth after another, in slices of work, up to a bound on that work."""

from typing import NamedTuple

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.learn.optimal.last_splits import complete
from hornbeam.learn.optimal.orders import Orders
from hornbeam.learn.optimal.stakes import Stakes
from hornbeam.learn.optimal.state import LEAF, NEVER, NODES, State, new_state
from hornbeam.learn.optimal.stepping import advance
from hornbeam.learn.optimal.upper_levels import CHOOSING
from hornbeam.notices import progress

MOST_WORK = 10**11  # in steps, of which the quickest scan takes one for each row
_SLICE = 5 * 10**7
_CACHED_ROWS, _SLOWEST = 50_000, 8  # a step counts once more for so many rows, since it waits longer for memory


class Solution(NamedTuple):
    orders: list[int]  # by node of the heap; LEAF where it is not split
    leaves: Array  # by row
    loss: int  # in units of worth, as is the bound
    bound: int  # no tree that cuts these orders loses less
    is_finished: bool


def least_loss(stakes: Stakes, depth: int) -> int:
    """A bound for any splits at all: a tree gives no more labels than it has leaves."""
    if stakes.labels.max() < 1 << depth:
        return 0
    totals = np.zeros(stakes.labels.max() + 1, np.int64)
    np.add.at(totals, stakes.labels, stakes.gains)
    return max(int(stakes.worths.sum() - np.sort(totals)[-(1 << depth) :].sum()), 0)


def _open_ranges(s: State) -> Array:
    """The root's cuts that may still hold a better tree."""
    frame = s.frames[0]
    if frame["depth"] == 2:
        untaken = np.zeros(len(s.queue) - frame["n_taken"], s.stack.dtype)
        untaken["high"] = frame["n_rows"]
        return np.append(s.stack[: frame["n_open"]], untaken)
    return np.append(s.pools[0, : frame["n_open"]], s.pools[0, -1:][: int(frame["phase"] != CHOOSING)])


def _finishes(s: State, depth: int, cap: int) -> bool:
    slowness = min(1 + len(s.labels) // _CACHED_ROWS, _SLOWEST)
    most = max(MOST_WORK // slowness, 1)
    while not advance(s, depth, cap, min(int(s.now["work"][0]) + _SLICE // slowness, most)):
        if (spent := s.now["work"][0] / most) >= 1:
            return False
        ranges = _open_ranges(s)
        unsettled = (ranges["high"] - ranges["low"]).sum() / s.entries[0].size
        progress(f"Searching depth {depth}", max(spent, 1 - unsettled))
    return True


def _deepened(s: State, stakes: Stakes, depth: int, leaves: Array) -> tuple[int, int]:
    """The best score that is found, and a lower bound. Each depth's tree is the one to beat at the next."""
    score, bound, is_finished = NEVER, 0, True
    for stage in range(2, depth + 1):
        if is_finished:
            fewest_splits = 1 if stage == 2 else stage  # of a tree that no earlier stage has seen
            s.floors[0] = least_loss(stakes, stage) * stakes.unit + fewest_splits * stakes.price
            frame, root = s.frames[0], s.trees[0, 1]
            frame["shallower"], frame["cut"] = score, 0 if root["order"] == LEAF else root["cut"]
            is_finished = _finishes(s, stage, score)
            if not is_finished and stage == depth:
                bound = int(_open_ranges(s)["bound"].min(initial=frame["best"]))
        score = complete(s, stage, leaves)
    return score, score if is_finished else bound


def solved(orders: Orders, stakes: Stakes, n_classes: int, depth: int, least_rows: int) -> Solution:
    unit, price, size = stakes.unit, stakes.price, len(stakes.labels)
    now = n_classes, unit, price, min(least_rows * stakes.copies, size), -1, 0
    s = new_state(orders.entries, stakes.labels, stakes.gains, stakes.worths, now, orders.n_runs)
    leaves = np.empty(size, np.int8)
    if depth < 2 or not orders.columns:
        score = bound = complete(s, depth, leaves)
    else:
        score, bound = _deepened(s, stakes, depth, leaves)
    split_orders = s.trees["order"][0].tolist()
    loss = (score - price * (NODES - split_orders.count(LEAF))) // unit
    if bound >= score:
        return Solution(split_orders, leaves, loss, loss, True)
    bound = max(-(((NODES - 1) * price - bound) // unit), least_loss(stakes, depth))  # whatever the splits, rounded up
    return Solution(split_orders, leaves, loss, min(bound, loss), False)
