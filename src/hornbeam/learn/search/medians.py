"""The search under absolute error, in n log n with any weights.

A Fenwick tree over the places of the node's rows holds the weights and the weighted targets of the rows on the left,
and of all the rows that are being split. One descent finds a side's median and its absolute error. Row 0 of the tree
holds the totals.
"""

from typing import Any

from numpy import uint64

from hornbeam.kernels.jit import inline, inner
from hornbeam.kernels.records import Array
from hornbeam.kernels.sorting import argsort
from hornbeam.learn.search.entries import rank_at, row_at
from hornbeam.learn.search.limits import allowed, beats, direction_of, keeps_direction
from hornbeam.learn.search.optional import left_out
from hornbeam.learn.search.state import LEFT, WEIGHT, Medians, Search
from hornbeam.losses.absolute_error import HALF

LEFT_WEIGHT, LEFT_SUM, WHOLE_WEIGHT, WHOLE_SUM = range(4)
ON_LEFT, ON_RIGHT, ON_BOTH = (1.0, 0.0), (-1.0, 1.0), (0.0, 1.0)  # how much of the left and of the whole a side is
_REACH = 0.51  # of the weight that moves: a little over the half of it by which a median can


@inner
def place_rows(s: Search, medians: Medians | None, y: Array, start: int) -> float:
    """Put the node's rows in the order of their targets, and return their squares.

    A row's amount becomes its rank, so that levels are ordered much as their medians are.
    """
    if medians is None:
        return left_out(s)
    n_rows, keys, order = s.now[0].n_rows, medians.keys, medians.order
    for i in range(n_rows):
        keys[i], order[i] = y[s.arena[start + i], 0], i
    argsort(keys, order, medians.spare, n_rows)
    first = last = 0
    squares = 0.0
    for place in range(n_rows):
        if place == last:  # equal targets share their middle rank
            first = place
            while last < n_rows and keys[order[last]] == keys[order[first]]:
                last += 1
        row, rank = s.arena[start + order[place]], (first + last) / n_rows - 1
        medians.places[row], medians.ids[place], medians.values[place] = place, row, keys[order[place]] - s.centres[0]
        s.rows[row].amount = s.rows[row].weight * rank
        squares += s.rows[row].weight * rank * rank
    return squares


@inline
def _quantile(fenwick: Array, values: Array, side: Any, goal: float) -> Any:
    """The least target that `goal` of a side's weight does not exceed; and the weight and the sum before it."""
    of_left, of_whole = side
    place, step, weight, amount = 0, 1, 0.0, 0.0
    while 2 * step < len(values):
        step *= 2
    while step:
        at = uint64(min(place + step, len(values)))
        more = weight + of_left * fenwick[at, LEFT_WEIGHT] + of_whole * fenwick[at, WHOLE_WEIGHT]
        short = (more < goal) & (place + step < len(values))
        amount += short * (of_left * fenwick[at, LEFT_SUM] + of_whole * fenwick[at, WHOLE_SUM])
        weight = more if short else weight
        place += short * step
        step >>= 1
    return values[uint64(place)], weight, amount


@inline
def _error(fenwick: Array, values: Array, side: Any) -> float:
    weight = side[0] * fenwick[0, LEFT_WEIGHT] + side[1] * fenwick[0, WHOLE_WEIGHT]
    amount = side[0] * fenwick[0, LEFT_SUM] + side[1] * fenwick[0, WHOLE_SUM]
    median, weight_before, amount_before = _quantile(fenwick, values, side, weight / 2)
    return amount - 2 * amount_before + median * (2 * weight_before - weight)


@inner
def _range(fenwick: Array, values: Array, side: Any, low: float, high: float) -> Any:
    return _quantile(fenwick, values, side, low)[0], _quantile(fenwick, values, side, high)[0]


@inline
def _move(fenwick: Array, values: Array, place: int, weight: float) -> None:
    """Put weight on the left, or take it away."""
    amount, at = weight * values[uint64(place)], place + 1
    fenwick[0, LEFT_WEIGHT] += weight
    fenwick[0, LEFT_SUM] += amount
    while at <= len(values):
        fenwick[uint64(at), LEFT_WEIGHT] += weight
        fenwick[uint64(at), LEFT_SUM] += amount
        at += at & -at


@inner
def begin_split(s: Search, medians: Medians | None, start: int, stop: int) -> float:
    """Put these entries on the right, and return their absolute error."""
    if medians is None:
        return left_out(s)
    fenwick, values, arena, rows = medians.fenwick, medians.values[: s.now[0].n_rows], s.arena, s.rows
    for at in range(len(values) + 1):
        for column in range(4):
            fenwick[at, column] = 0.0
    for i in range(start, stop):
        place, weight = uint64(medians.places[row_at(arena, i)]), rows[row_at(arena, i)].weight
        fenwick[place + uint64(1), WHOLE_WEIGHT], fenwick[place + uint64(1), WHOLE_SUM] = weight, weight * values[place]
    for at in range(1, len(values) + 1):
        above = uint64(at + (at & -at) if at + (at & -at) <= len(values) else 0)
        fenwick[above, WHOLE_WEIGHT] += fenwick[at, WHOLE_WEIGHT]
        fenwick[above, WHOLE_SUM] += fenwick[at, WHOLE_SUM]
    return _error(fenwick, values, ON_BOTH)


@inner
def move_entries(s: Search, medians: Medians | None, start: int, stop: int, sign: float) -> float:
    """Move entries to the left, or back, and return the absolute error of the two sides."""
    if medians is None:
        return left_out(s)
    fenwick, values = medians.fenwick, medians.values[: s.now[0].n_rows]
    for i in range(start, stop):
        _move(fenwick, values, medians.places[row_at(s.arena, i)], sign * s.rows[row_at(s.arena, i)].weight)
    return _error(fenwick, values, ON_LEFT) + _error(fenwick, values, ON_RIGHT)


@inner
def _keeps_direction(s: Search, fenwick: Array, values: Array, direction: int) -> bool:
    left, right = fenwick[0, LEFT_WEIGHT], fenwick[0, WHOLE_WEIGHT] - fenwick[0, LEFT_WEIGHT]
    lefts = _range(fenwick, values, ON_LEFT, HALF[0] * left, HALF[1] * left)
    rights = _range(fenwick, values, ON_RIGHT, HALF[0] * right, HALF[1] * right)
    centre = s.centres[0]
    return keeps_direction(s, direction, (lefts[0] + lefts[1]) / 2 + centre, (rights[0] + rights[1]) / 2 + centre)


@inner
def _hopeless(fenwick: Array, values: Array, shortfall: float, most: float) -> float:
    """How much weight, up to `most`, can go left with no chance of gaining `shortfall` more.

    A unit of weight that changes sides saves at most the distance between the two medians, and those move but little.
    """
    left, right = fenwick[0, LEFT_WEIGHT], fenwick[0, WHOLE_WEIGHT] - fenwick[0, LEFT_WEIGHT]
    most = min(most, left / 2, right / 2)
    lefts = _range(fenwick, values, ON_LEFT, left / 2 - _REACH * most, left / 2 + _REACH * most)
    rights = _range(fenwick, values, ON_RIGHT, right / 2 - _REACH * most, right / 2 + _REACH * most)
    distance = max(lefts[1] - rights[0], rights[1] - lefts[0])
    return most if most * distance <= shortfall else shortfall / distance


@inner
def best_median_cut(s: Search, medians: Medians | None, start: int, stop: int, whole: int, found: Any) -> bool:
    """As `best_cut`."""
    if medians is None:
        return left_out(s)
    fenwick, values, arena, rows = medians.fenwick, medians.values[: s.now[0].n_rows], s.arena, s.rows
    error, typical = begin_split(s, medians, start, stop), s.stats[whole, WEIGHT] / (stop - start)
    improved, size, stride, resume = False, 0.0, 0.0, 0.0
    for at in range(start + 1, stop):
        row, low, high = row_at(arena, at - 1), rank_at(arena, at - 1), rank_at(arena, at)
        _move(fenwick, values, medians.places[row], rows[row].weight)
        size += rows[row].size
        weight = fenwick[0, LEFT_WEIGHT]
        if weight < resume or low == high:
            continue
        s.stats[LEFT, WEIGHT] = weight
        if not allowed(s, whole, size, low, high, s.columns[found.column].gap):
            continue
        gain = max(error - _error(fenwick, values, ON_LEFT) - _error(fenwick, values, ON_RIGHT), 0.0)
        if not beats(s, gain, found.gain):
            stride = _hopeless(fenwick, values, max(found.gain - gain, 0.0), 2 * stride + 4 * typical)
            resume = weight + stride
            continue
        direction = direction_of(s, found.column, low, high)
        if direction == 0 or _keeps_direction(s, fenwick, values, direction):
            improved, found.gain, found.low, found.high, found.left_weight = True, gain, low, high, weight
    return improved
