"""The best tree of depth 3 or more. It tries the middle cut of the most promising range, by searching both sides.

More rows never lower the least score, and fewer lower it by at most their worth. So the cuts that were tried bound
those between them, as in ConTree (Brita, van der Linden and Demirović, 2025). Each side also hands on a bound for each
order, which spares later searches the orders that are far behind.

Under a least leaf size more rows can lower the score, by allowing more splits. A side is then first searched with the
rest of the range as idle rows, which gives a bound; and again without them, if the cut may be the best.
"""

from typing import Any

from numpy import uint64

from hornbeam.kernels.jit import inline, inner
from hornbeam.learn.optimal.frames import IDLE, IN, OUT, hand_down
from hornbeam.learn.optimal.state import NEVER, NODES, RESERVE, ROW, State

CHOOSING, LEFT, RIGHT, LEFT_AGAIN, RIGHT_AGAIN = range(5)  # a frame's phase: the side that is being searched


@inline
def _worth(s: State, level: int, order: int, low: int, high: int) -> int:
    entries, worths, worth = s.entries[level, order], s.worths[level], 0
    for i in range(low, high):
        worth += worths[uint64(entries[uint64(i)] & ROW)]
    return worth * s.now[0].unit


@inner
def _survey(s: State, level: int, own: Any) -> int:
    """Set a range's bound. Returns the middle one of its cuts that may beat the best tree, or 0."""
    frame, now, entries, worths = s.frames[level], s.now[0], s.entries[level, own.order], s.worths[level]
    before, whole, least, first, last = 0, _worth(s, level, own.order, own.low, own.high), NEVER, 0, 0
    for cut in range(own.low + 1, min(own.high, frame.n_rows - now.least + 1)):
        before += worths[uint64(entries[uint64(cut - 1)] & ROW)] * now.unit
        if entries[uint64(cut)] < 0 and cut >= now.least:
            left, right = max(own.low_left, own.high_left - whole + before), max(own.high_right, own.low_right - before)
            least = min(least, left + right + now.price)
            if left + right + now.price < frame.best:
                first, last = first if first else cut, cut
    own.bound = max(least, s.floors[level, own.order])
    now.work += 6 * (own.high - own.low)
    if own.bound >= frame.best:
        return 0
    below = above = (first + last) // 2
    while entries[uint64(below)] >= 0 and entries[uint64(above)] >= 0:
        below, above = below - 1, above + 1
    return below if entries[uint64(below)] < 0 else above


@inner
def _file(s: State, level: int) -> None:
    """Keep the range that lies just past the open ones, if it may hold a better tree."""
    own = s.pools[level, s.frames[level].n_open]
    if _survey(s, level, own):
        s.frames[level].n_open += 1
    else:
        s.bounds[level, own.order] = min(s.bounds[level, own.order], own.bound)


@inner
def begin_upper_levels(s: State, level: int) -> None:
    frame = s.frames[level]
    for order in range(s.entries.shape[1]):
        own = s.pools[level, frame.n_open]
        own.order, own.low, own.high, own.low_trial, own.high_trial = order, 0, frame.n_rows, -1, -1
        own.low_left, own.low_right, own.high_left, own.high_right = 0, frame.shallower, frame.shallower, 0
        _file(s, level)


@inner
def _choose(s: State, level: int) -> bool:
    """Take a range out of the pool, and pick its cut. False if none is left."""
    frame, pool = s.frames[level], s.pools[level]
    given, own = frame.cut if frame.n_taken == 0 else 0, pool[len(pool) - 1]
    first = s.trees[level, 1].order if given else -1  # a shallower tree's root soon leads to a good tree
    while frame.n_open:
        frame.n_open -= 1
        place = frame.n_open
        for other in range(frame.n_open - 1 if frame.n_open < len(pool) - RESERVE else -1, -1, -1):
            if pool[other].order == first or pool[place].order != first and _is_ahead(pool[other], pool[place]):
                place = other
        s.now[0].work += 2 * frame.n_open
        pool[len(pool) - 1] = pool[place]
        pool[place] = pool[frame.n_open]
        frame.cut = _survey(s, level, own)
        if frame.cut:
            frame.cut = given if own.order == first else frame.cut
            frame.left = max(own.low_left, own.high_left - _worth(s, level, own.order, frame.cut, own.high))
            frame.right = max(own.high_right, own.low_right - _worth(s, level, own.order, own.low, frame.cut))
            return True
        s.bounds[level, own.order] = min(s.bounds[level, own.order], own.bound)
    return False


@inline
def _is_ahead(one: Any, other: Any) -> bool:
    return one.bound < other.bound or one.bound == other.bound and one.order < other.order


@inner
def _prepare_side(s: State, level: int) -> int:
    """Give the next level the rows and the floors of the side that the phase names. Returns its cap."""
    frame, now, own = s.frames[level], s.now[0], s.pools[level, s.pools.shape[1] - 1]
    is_left, again = frame.phase == LEFT or frame.phase == LEFT_AGAIN, frame.phase >= LEFT_AGAIN
    low, high = (frame.cut, frame.cut) if again or now.least == 1 else (own.low, own.high)
    entries = s.entries[level, own.order]
    for i in range(frame.n_rows):
        mark = IN if (i < frame.cut) == is_left else IDLE if low <= i < high else OUT
        s.marks[uint64(entries[uint64(i)] & ROW)] = mark
    hand_down(s, level)
    trial, ring = frame.n_taken if again else own.low_trial if is_left else own.high_trial, s.trials.shape[1]
    floor, is_kept = frame.left if is_left else frame.right, trial >= 0 and trial > frame.n_taken - ring
    for order in range(s.entries.shape[1]):
        known = s.trials[level, trial % ring, 0 if is_left else 1, order] if is_kept else 0
        s.floors[level + 1, order] = max(floor, known)
    s.frames[level + 1].shallower, s.frames[level + 1].cut = 0, 0
    if again:
        return frame.best - now.price - (frame.right if is_left else frame.left)
    return frame.best - now.price - (own.high_right if is_left else own.low_left)  # enough to rule out half the range


@inner
def _take_side(s: State, level: int) -> None:
    """Keep what the next level has found."""
    frame, value = s.frames[level], s.frames[level + 1].value
    side = 0 if frame.phase == LEFT or frame.phase == LEFT_AGAIN else 1
    frame.left, frame.right = (frame.left, max(frame.right, value)) if side else (max(frame.left, value), frame.right)
    for order in range(s.entries.shape[1] if frame.phase < LEFT_AGAIN else 0):
        s.trials[level, frame.n_taken % s.trials.shape[1], side, order] = s.bounds[level + 1, order]
    width = 1
    while 2 * width < NODES:
        for node in range(width, 2 * width):
            s.drafts[level, node + (1 + side) * width] = s.trees[level + 1, node]
        width *= 2


@inner
def _halve(s: State, level: int) -> None:
    """File the ranges on both sides of the cut."""
    frame, pool = s.frames[level], s.pools[level]
    for side in range(2):
        pool[frame.n_open] = pool[len(pool) - 1]
        half = pool[frame.n_open]
        if side:
            half.low, half.low_left, half.low_right, half.low_trial = frame.cut, frame.left, frame.right, frame.n_taken
        else:
            half.high, half.high_left, half.high_right = frame.cut, frame.left, frame.right
            half.high_trial = frame.n_taken
        _file(s, level)


@inner
def _conclude(s: State, level: int) -> None:
    frame, order = s.frames[level], s.pools[level, s.pools.shape[1] - 1].order
    score = frame.left + frame.right + s.now[0].price
    s.bounds[level, order] = min(s.bounds[level, order], score)
    if score < frame.best:  # then neither side reached its cap, so both are exact
        for node in range(2, NODES):
            s.trees[level, node] = s.drafts[level, node]
        root = s.trees[level, 1]
        frame.best, root.order, root.cut, root.row = score, order, frame.cut, s.entries[level, order, frame.cut] & ROW
    frame.phase = CHOOSING
    frame.n_taken += 1


@inner
def step_upper_levels(s: State, level: int) -> int:
    """Go on to the next side that is to be searched, and return its cap; or NEVER once the frame is done."""
    frame = s.frames[level]
    if frame.phase != CHOOSING:
        _take_side(s, level)
    if frame.phase == RIGHT:
        _halve(s, level)
    is_beaten = frame.left + frame.right + s.now[0].price >= frame.best
    if frame.phase == RIGHT_AGAIN or frame.phase >= RIGHT and (is_beaten or s.now[0].least == 1):
        _conclude(s, level)
    if frame.phase == CHOOSING and not _choose(s, level):
        return NEVER
    frame.phase += 1
    return _prepare_side(s, level)
