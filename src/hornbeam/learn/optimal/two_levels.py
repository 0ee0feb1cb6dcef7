"""The best tree of depth 2. A step bounds 16 ranges of root cuts, and the next steps divide those that may hold it.

A range's bound leaves out the rows between its ends, and gives each side its best split:

    order    | surely left |  either way  | surely right |
                          low            high

The rows left out still count toward a leaf's least size, on both sides. So the bound holds under that limit too, and
for a range of one cut it is the score. An order that cannot help either side of a range is not scanned again within it.
"""

from numpy import uint64

from hornbeam.kernels.jit import inline, inner
from hornbeam.kernels.sorting import merge_sort
from hornbeam.learn.optimal.scans import scan
from hornbeam.learn.optimal.state import MEDIUM, NEVER, PAIRS, ROW, SHORT, State

_MOST_TOGETHER = 4  # ranges that share a batch


@inner
def begin_two_levels(s: State, level: int) -> None:
    rows, gains = s.entries[level, 0], s.gains[level]
    for i in range(s.frames[level].n_rows):
        row = uint64(rows[uint64(i)] & ROW)
        s.signed[row] = gains[row] * (1 - 2 * s.labels[row])
    for order in range(len(s.queue)):
        s.queue[order] = order
    merge_sort(s.floors[level], s.queue, s.spare, 0, len(s.queue))


@inner
def _divide(s: State, level: int, order: int, low: int, high: int, used: int, parts: int) -> int:
    """Add the cuts from `low` to `high` to the batch, as at most so many ranges. Returns the batch's length."""
    entries, singly = s.entries[level, order], s.cuts[level, order].count <= parts
    while low <= high:
        if entries[uint64(low)] < 0:
            reach = end = low if singly else low + (high - low) // parts
            while entries[uint64(end)] >= 0:
                end -= 1
            part = s.batch[used]
            part.order, part.low, part.high = order, low, end
            used, parts, low = used + 1, parts - 1, reach
        low += 1
    return used


@inner
def _take_orders(s: State, level: int) -> int:
    """A batch of the next order, and of those after it while all their cuts fit."""
    frame, least, used = s.frames[level], s.now[0].least, 0
    while frame.n_taken < len(s.queue):
        order = s.queue[frame.n_taken]
        cuts = s.cuts[level, order]
        if s.floors[level, order] < frame.best:
            if used and used + cuts.count > PAIRS:
                break
            used = _divide(s, level, order, least, min(cuts.last, frame.n_rows - least), used, PAIRS - used)
        else:
            s.bounds[level, order] = s.floors[level, order]
        frame.n_taken += 1
    for order in range(len(s.wanted)):
        s.wanted[order] = s.cuts[level, order].count > 0
    return used


@inner
def _take_ranges(s: State, level: int) -> int:
    """A batch of the parts of the top few ranges."""
    frame, top, count, used = s.frames[level], s.frames[level].n_open, 0, 0
    while frame.n_open and count < _MOST_TOGETHER:
        frame.n_open -= 1
        count += s.stack[frame.n_open].bound < frame.best
    for order in range(len(s.wanted)):
        s.wanted[order] = False
    for place in range(frame.n_open, top):
        own = s.stack[place]
        if own.bound < frame.best:
            used = _divide(s, level, own.order, own.low, own.high, used, (PAIRS - used) // count)
            count -= 1
            for order in range(len(s.wanted)):
                s.wanted[order] |= s.needs[place, order] < frame.best
    return used


@inner
def _assign_lanes(s: State, level: int, used: int) -> None:
    members, toggles, n_rows, bits, kept = s.members, s.toggles, s.frames[level].n_rows, 0, 0
    for pair in range(used):
        part, left, right = s.batch[pair], 1 << pair, 1 << PAIRS + pair
        bits |= left | left << 32
        toggles[part.low] ^= left | _above(right)
        toggles[part.high] ^= right | left << 32
        if pair + 1 == used or s.batch[pair + 1].order != part.order:
            entries = s.entries[level, part.order]
            for i in range(n_rows):
                row = uint64(entries[uint64(i)] & ROW)
                bits ^= toggles[uint64(i)]
                members[row], toggles[uint64(i)] = members[row] & kept | bits, 0
            bits, kept = 0, -1
            s.now[0].work += 2 * n_rows


@inline
def _above(bit: int) -> int:
    """The same bit of the upper half. The last is the sign."""
    return -bit << 32 if bit >> 31 else bit << 32


@inline
def _score(s: State, lane: int, source: int, n_splits: int) -> int:
    return (s.found[len(s.wanted) + 2, lane] - s.found[source, lane]) * s.now[0].unit + n_splits * s.now[0].price


@inline
def _least_score(s: State, lane: int) -> int:
    return min(_score(s, lane, len(s.wanted), 1), _score(s, lane, len(s.wanted) + 1, 0))


@inner
def _judge(s: State, level: int, used: int, is_first: bool) -> None:
    """Keep the batch's best cut, and stack the ranges that may hold a better one, with the most promising on top."""
    frame, price = s.frames[level], s.now[0].price
    for pair in range(used):
        part = s.batch[pair]
        part.bound = max(_least_score(s, pair) + _least_score(s, PAIRS + pair) + price, s.floors[level, part.order])
        if is_first:
            s.bounds[level, part.order] = min(s.bounds[level, part.order], part.bound)
        if part.low == part.high and part.bound < frame.best:
            root = s.trees[level, 1]
            frame.best, root.order, root.cut = part.bound, part.order, part.low
            root.row = s.entries[level, part.order, part.low] & ROW
    while True:
        worst = -1
        for pair in range(used):
            if s.batch[pair].bound < frame.best and (worst < 0 or s.batch[pair].bound >= s.batch[worst].bound):
                worst = pair
        if worst < 0:
            return
        left, right = _least_score(s, worst), _least_score(s, PAIRS + worst)
        for order in range(len(s.wanted)):
            need = NEVER
            if s.wanted[order]:
                need = min(_score(s, worst, order, 2) + right, left + _score(s, PAIRS + worst, order, 2))
            s.needs[frame.n_open, order] = need
        s.stack[frame.n_open] = s.batch[worst]
        s.batch[worst].bound = NEVER
        frame.n_open += 1


@inner
def step_two_levels(s: State, level: int) -> bool:
    """True once the frame is done."""
    frame = s.frames[level]
    is_first = frame.n_open == 0
    used = _take_orders(s, level) if is_first else _take_ranges(s, level)
    if used:
        _assign_lanes(s, level, used)
        if frame.largest < SHORT:
            scan(s, level, s.shorts)
        elif frame.largest < MEDIUM:
            scan(s, level, s.mediums)
        else:
            scan(s, level, s.longs)
        _judge(s, level, used, is_first)
        s.now[0].work += 1000
    return is_first and used == 0
