"""Summing a node's rows into vectors of statistics, which are named by their index in `s.stats`."""

from typing import Any

from numpy import uint64

from hornbeam.kernels.jit import inline, inner
from hornbeam.kernels.records import Array
from hornbeam.learn.search.entries import row_at
from hornbeam.learn.search.optional import left_out
from hornbeam.learn.search.state import (
    AMOUNTS,
    MANY_CLASSES,
    MISCLASSIFICATION,
    ONE_NUMBER,
    SEVERAL_NUMBERS,
    SIZE,
    SQUARES,
    TIE,
    TOTAL,
    TWO_CLASSES,
    WEIGHT,
    Search,
)


@inner
def clear(s: Search, part: int) -> None:
    stats = s.stats
    for slot in range(s.now[0].width):
        stats[part, slot] = 0.0


@inner
def combine(s: Search, result: int, first: int, sign: float, second: int) -> None:
    stats = s.stats
    for slot in range(s.now[0].width):
        stats[result, slot] = stats[first, slot] + sign * stats[second, slot]


@inner
def begin(s: Search, node: Any, summaries: Array, frame: Any) -> None:
    """Set the search up for a frame's node."""
    now, rules = s.now[0], s.rules[0]
    now.loss, now.by_medians, now.min_leaf, now.min_weight = (
        rules.loss,
        rules.by_medians,
        rules.min_leaf,
        rules.min_weight,
    )
    now.n_rows, now.lower, now.upper, now.chosen_column, now.tied = node.rows, frame.lower, frame.upper, -1, False
    now.impurity, now.checks_values = node.impurity * node.weight, True
    now.tie = TIE * now.impurity + rules.tolerance * node.weight
    n_slots = 0
    for output in range(rules.n_outputs):
        present = rules.n_classes == 0 or summaries[frame.node, output] > 0
        s.slots[output] = n_slots if present else -1
        s.centres[output] = 0.0 if rules.n_classes else summaries[frame.node, output]
        n_slots += present
    now.width = AMOUNTS + max(n_slots, 1)
    now.form = TWO_CLASSES if n_slots == 2 else MANY_CLASSES
    now.form = ONE_NUMBER if n_slots < 2 else now.form if rules.n_classes else SEVERAL_NUMBERS
    clear(s, TOTAL)


@inline
def pose_two_classes(s: Search) -> None:
    """Search for the split that puts the most weight on its own side, once `set_row` has given each row a side."""
    now = s.now[0]
    now.loss, now.form, now.width = MISCLASSIFICATION, TWO_CLASSES, AMOUNTS + 2
    now.by_medians = now.checks_values = False
    clear(s, TOTAL)


@inline
def set_row(row: Any, form: int, slot: int, weight: float, size: float, amount: float) -> None:
    row.weight, row.size, row.slot = weight, size, slot
    row.amount = amount * slot if form == TWO_CLASSES else amount


@inner
def _describe_targets(s: Search, amounts: Array | None, row: int, y: Array, weight: float) -> float:
    if amounts is None:
        return left_out(s)
    squares = 0.0
    for target in range(len(y)):
        distance = s.scales[target] * (y[target] - s.centres[target])
        amounts[row, target] = weight * distance
        squares += weight * distance * distance
    return squares


@inline
def describe_row(s: Search, row: int, y: Array, weight: float) -> float:
    """Give a row id its targets, and return its part of the squares."""
    form, rules, record = s.now[0].form, s.rules[0], s.rows[uint64(row)]
    size = weight if rules.sizes_by_weight else 1.0 * (row < rules.n_real)
    if rules.n_classes:
        set_row(record, form, s.slots[uint64(int(y[0]))], weight, size, weight)
        return 0.0
    distance = y[0] - s.centres[0]
    set_row(record, form, 0, weight, size, weight * distance)
    return weight * distance * distance if form == ONE_NUMBER else _describe_targets(s, s.amounts, row, y, weight)


@inline
def _add_one_amount(s: Search, part: int, weight: float, size: float, amount: float) -> None:
    s.stats[part, WEIGHT] += weight
    s.stats[part, SIZE] += size
    if s.now[0].form == ONE_NUMBER:
        s.stats[part, AMOUNTS] += amount
    elif s.now[0].form == TWO_CLASSES:
        s.stats[part, AMOUNTS] += weight - amount
        s.stats[part, AMOUNTS + 1] += amount


@inline
def describe_plain_rows(s: Search, ids: Array, weights: Array, y: Array) -> None:
    """`describe_row` of each, and their sum in TOTAL, in one pass: for the forms that have one amount."""
    rows, slots, centre, of_classes, by_weight = (
        s.rows,
        s.slots,
        s.centres[0],
        s.rules[0].n_classes > 0,
        s.rules[0].sizes_by_weight,
    )
    form, n_real, total, sizes, amounts, squares = s.now[0].form, s.rules[0].n_real, 0.0, 0.0, 0.0, 0.0
    for i in range(len(ids)):
        row, weight = rows[uint64(ids[i])], weights[i]
        target, size = y[uint64(ids[i]), 0], weight if by_weight else 1.0 * (ids[i] < n_real)
        if of_classes:
            set_row(row, form, slots[uint64(int(target))], weight, size, weight)
        else:
            set_row(row, ONE_NUMBER, 0, weight, size, weight * (target - centre))
            squares += weight * (target - centre) * (target - centre)
        total, sizes, amounts = total + weight, sizes + size, amounts + row.amount
    s.stats[TOTAL, SQUARES] = squares
    _add_one_amount(s, TOTAL, total, sizes, amounts)


@inner
def _add_amounts(s: Search, amounts: Array | None, part: int, start: int, stop: int) -> bool:
    if amounts is None:
        return left_out(s)
    arena, sums = s.arena, s.stats[part, AMOUNTS:]
    for i in range(start, stop):
        for target in range(amounts.shape[1]):
            sums[target] += amounts[row_at(arena, i), target]
    return True


@inner
def add_entries(s: Search, part: int, start: int, stop: int) -> None:
    arena, rows, stats, now = s.arena, s.rows, s.stats, s.now[0]
    weight = size = amount = 0.0
    for i in range(start, stop):
        row = rows[row_at(arena, i)]
        weight += row.weight
        size += row.size
        amount += row.amount
    _add_one_amount(s, part, weight, size, amount)
    if now.form == MANY_CLASSES:
        for i in range(start, stop):
            row = rows[row_at(arena, i)]
            stats[uint64(part), uint64(AMOUNTS) + row.slot] += row.amount
    elif now.form == SEVERAL_NUMBERS:
        _add_amounts(s, s.amounts, part, start, stop)


@inner
def _copy_amounts(s: Search, amounts: Array | None, part: int, row: int) -> bool:
    if amounts is None:
        return left_out(s)
    for target in range(amounts.shape[1]):
        amounts[row, target] = s.stats[part, AMOUNTS + target]
    return True


@inner
def stand_ins(s: Search, part: int, first_row: int) -> int:
    """Write rows whose sum is `part`, one for each class that it holds or else just one, and count them."""
    stats, form, size = s.stats, s.now[0].form, s.stats[part, SIZE]
    if form == SEVERAL_NUMBERS:
        _copy_amounts(s, s.amounts, part, first_row)
    if form in (ONE_NUMBER, SEVERAL_NUMBERS):
        set_row(s.rows[first_row], form, 0, stats[part, WEIGHT], size, stats[part, AMOUNTS])
        return 1
    count, n_slots = 0, s.now[0].width - AMOUNTS
    for slot in range(n_slots):
        weight = stats[part, AMOUNTS + slot]
        if weight > 0 or (count == 0 and slot == n_slots - 1):
            set_row(s.rows[first_row + count], form, slot, weight, size, weight)
            size = 0.0
            count += 1
    return count
