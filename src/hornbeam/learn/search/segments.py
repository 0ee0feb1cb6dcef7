"""Reading a node's rows and segments."""

from typing import Any

from numpy import uint64

from hornbeam.kernels.jit import inline, inner
from hornbeam.kernels.records import Array
from hornbeam.learn.search.gains import clear, combine
from hornbeam.learn.search.state import AMOUNTS, BLANK, LEFT, LOW, SIZE, TIE, TOTAL, WEIGHT, Search


@inner
def begin(s: Search, node: Any, counts: Array, index: int) -> None:
    """Set the search up for a node, whose class counts are `counts[index]`."""
    now, rules = s.now[0], s.rules[0]
    now.criterion, now.missing, now.min_leaf = rules.criterion, rules.missing, rules.min_leaf
    now.n_rows, now.centre, now.chosen_column, now.tied = node.rows, node.mean, -1, False
    now.min_weight = rules.min_weight
    now.impurity = node.impurity * node.weight
    now.tie = TIE * now.impurity + rules.tolerance * node.weight
    n_slots = 0
    for label in range(rules.n_classes):
        s.slots[label] = n_slots if counts[index, label] > 0 else -1
        n_slots += counts[index, label] > 0
    now.width = AMOUNTS + max(n_slots, 1)
    clear(s, TOTAL)


@inline
def set_row(row: Any, width: int, slot: int, weight: float, size: float, amount: float) -> None:
    """With two slots only the second has an amount, so that two classes scan just as regression does."""
    row.weight, row.size, row.slot = weight, size, slot
    row.amount = amount * slot if width == AMOUNTS + 2 else amount


@inline
def describe_row(s: Search, row: Any, y: float, weight: float) -> None:
    now, rules = s.now[0], s.rules[0]
    size = weight if rules.quinlan else 1.0
    if rules.n_classes:
        set_row(row, now.width, s.slots[int(y)], weight, size, weight)
    else:
        set_row(row, now.width, 0, weight, size, weight * (y - now.centre))


@inner
def add_entries(s: Search, part: int, start: int, stop: int) -> None:
    arena, rows, stats, width = s.arena, s.rows, s.stats, s.now[0].width
    weight = size = amount = 0.0
    for i in range(start, stop):
        row = rows[uint64(arena[uint64(i)] & LOW)]
        weight += row.weight
        size += row.size
        amount += row.amount
    for i in range(start, stop if width > AMOUNTS + 2 else start):
        row = rows[uint64(arena[uint64(i)] & LOW)]
        stats[uint64(part), uint64(AMOUNTS) + row.slot] += row.amount
    stats[part, WEIGHT] += weight
    stats[part, SIZE] += size
    if width <= AMOUNTS + 2:
        stats[part, width - 1] += amount
    if width == AMOUNTS + 2:
        stats[part, AMOUNTS] += weight - amount


@inner
def stand_ins(s: Search, part: int, first_row: int) -> int:
    """Write rows whose sum is `part`, one for each slot that it holds, and count them."""
    stats, width, size = s.stats, s.now[0].width, s.stats[part, SIZE]
    count = 0
    for slot in range(width - AMOUNTS):
        amount = stats[part, AMOUNTS + slot]
        weight = stats[part, WEIGHT] if width == AMOUNTS + 1 else amount
        if weight > 0 or (count == 0 and slot == width - AMOUNTS - 1):
            set_row(s.rows[first_row + count], width, slot, weight, size, amount)
            size = 0.0
            count += 1
    return count


@inner
def splice(s: Search, start: int, stop: int, extra: int, extra_stop: int, rank: int, out: int) -> int:
    """Copy entries to `out`, with the extra ones given `rank` and put in their place. Returns the copy's end."""
    arena = s.arena
    while start < stop and arena[uint64(start)] >> 32 < rank:
        arena[uint64(out)] = arena[uint64(start)]
        start += 1
        out += 1
    for i in range(extra, extra_stop):
        arena[uint64(out + i - extra)] = rank << 32 | arena[uint64(i)] & LOW
    out += extra_stop - extra
    for i in range(start, stop):
        arena[uint64(out + i - start)] = arena[uint64(i)]
    return out + stop - start


@inner
def _with_usual(s: Search, start: int, stop: int, rank: int) -> int:
    clear(s, LEFT)
    add_entries(s, LEFT, start, stop)
    combine(s, LEFT, TOTAL, -1.0, LEFT)
    scratch = len(s.rows)
    first_row = scratch - 2 * s.stats.shape[1]
    count = stand_ins(s, LEFT, first_row)
    for i in range(count):
        s.arena[scratch + i] = first_row + i
    if stop - start > 4 * s.now[0].width and s.arena[start] | LOW >= s.arena[stop - 1]:
        combine(
            s, LEFT, TOTAL, -1.0, LEFT
        )  # the entries share one value, as in a 0/1 column, so stand-ins serve them too
        other, start = s.arena[start] >> 32 << 32, scratch + count
        stop = start + stand_ins(s, LEFT, first_row + count)
        for i in range(start, stop):
            s.arena[i] = other | first_row + i - scratch
    return splice(s, start, stop, scratch, scratch + count, rank, 0)


@inline
def entries_of(s: Search, at: int) -> Any:
    """Where a segment's entries start, its blanks start and it stops, with stand-ins for the usual value."""
    arena = s.arena
    start, stop = at + 1, at + 1 + (arena[at] & LOW)
    if stop - start < s.now[0].n_rows and s.columns[arena[at] >> 32].usual >= 0:
        start, stop = 0, _with_usual(s, start, stop, s.columns[arena[at] >> 32].usual)
    blanks = stop
    while blanks > start and arena[uint64(blanks - 1)] >> 32 == BLANK:
        blanks -= 1
    return start, blanks, stop


@inline
def run_end(arena: Array, start: int, stop: int) -> int:
    """The end of the entries that share the first one's value."""
    limit, step = arena[uint64(start)] | LOW, 1
    while start + step < stop and arena[uint64(start + step)] <= limit:  # gallop out, and then halve back
        start += step
        step *= 2
    while step > 1:
        step >>= 1
        start += step * (start + step < stop and arena[uint64(start + step)] <= limit)
    return start + 1
