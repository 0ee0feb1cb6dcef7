"""Starting and ending the search of one set of rows."""

from numpy import uint64

from hornbeam.kernels.jit import inner
from hornbeam.kernels.records import Array
from hornbeam.learn.optimal.state import LEAF, NEVER, ROW, State

OUT, IN, IDLE = range(3)  # a row's mark. An idle row counts toward a leaf's size, but can lose nothing


@inner
def pick(source: Array, n_rows: int, marks: Array, target: Array) -> int:
    """Copy an order's marked rows, and count them. A cut before a row that is left out passes to the next."""
    kept = pending = 0
    for i in range(n_rows):
        entry = source[uint64(i)] | pending
        keeps = int(marks[uint64(source[uint64(i)] & ROW)] != OUT)
        target[uint64(kept)], pending = entry, entry & ~ROW & keeps - 1
        kept += keeps
    target[0] &= ROW
    return kept


@inner
def hand_down(s: State, level: int) -> None:
    """Give the next level the marked rows, still in each order."""
    marks, n_rows, kept = s.marks, s.frames[level].n_rows, 0
    for order in range(s.entries.shape[1]):
        kept = pick(s.entries[level, order], n_rows, marks, s.entries[level + 1, order])
    for i in range(kept):
        row = uint64(s.entries[level + 1, 0, i] & ROW)
        counts = int(marks[row] == IN)
        s.gains[level + 1, row], s.worths[level + 1, row] = counts * s.gains[level, row], counts * s.worths[level, row]
    s.frames[level + 1].n_rows = kept
    s.now[0].work += 3 * n_rows * s.entries.shape[1]


@inner
def begin_frame(s: State, level: int, depth: int, cap: int) -> None:
    """Only trees that score below `cap` are of interest."""
    frame, sums, worth, total, most = s.frames[level], s.sums[0], 0, 0, 0
    for label in range(len(sums)):
        sums[label] = 0
    for i in range(frame.n_rows):
        row = uint64(s.entries[level, 0, i] & ROW)
        sums[uint64(s.labels[row])] += s.gains[level, row]
        worth += s.worths[level, row]
    for label in range(len(sums)):
        total, most = total + sums[label], max(most, sums[label])
    frame.depth, frame.leaf, frame.largest = depth, (worth - most) * s.now[0].unit, max(total, frame.n_rows)
    frame.best, frame.n_open, frame.n_taken, frame.phase = min(cap, frame.leaf), 0, 0, 0
    if frame.leaf < cap:
        s.trees[level, 1].order = LEAF
    for order in range(s.entries.shape[1]):
        entries, count, last = s.entries[level, order], 0, frame.n_rows - 1
        while last and entries[uint64(last)] >= 0:
            last -= 1
        for i in range(last + 1):
            count += int(entries[uint64(i)] < 0)
        s.cuts[level, order].count, s.cuts[level, order].last, s.bounds[level, order] = count, last, NEVER


@inner
def end_frame(s: State, level: int) -> None:
    """Make `bounds` hold for any set of rows that includes these."""
    frame, bounds = s.frames[level], s.bounds[level]
    least = frame.leaf
    for order in range(len(bounds)):
        least = min(least, bounds[order])
    frame.value = max(frame.best, least)
    # A root that sends all these rows one way has one subtree here, where any cut of them would need it twice.
    slack = s.now[0].price * ((1 << frame.depth - 1) - 1)
    for order in range(len(bounds)):
        bounds[order] = frame.value if bounds[order] == NEVER else max(frame.value, bounds[order] - slack)
