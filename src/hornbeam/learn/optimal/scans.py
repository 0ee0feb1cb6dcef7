"""The most that one split can gain, in 32 sets of rows at once. Each set has a lane."""

from numpy import uint64

from hornbeam.kernels.jit import inline, inner
from hornbeam.kernels.records import Array
from hornbeam.learn.optimal.lanes import at_least, filled, greater, lesser, load, minus, plus, store, where
from hornbeam.learn.optimal.state import ROW, State


@inline
def _added(lanes: Array, sums: Array, bits: int, amount: int) -> Array:
    return where(bits, plus(sums, filled(lanes, amount)), sums)


@inline
def _of_two_classes(s: State, lanes: Array, entries: Array, last: int) -> Array:
    """The best cut is where the first class is furthest ahead, or furthest behind."""
    members, signed = s.members, s.signed
    lead = most = least = filled(lanes, 0)
    for i in range(last):
        entry = entries[uint64(i)]
        most, least = where(entry >> 32, greater(most, lead), most), where(entry >> 32, lesser(least, lead), least)
        lead = _added(lanes, lead, members[uint64(entry & ROW)], signed[uint64(entry & ROW)])
    return greater(plus(load(lanes, 1), greater(most, lead)), minus(load(lanes, 0), lesser(least, lead)))


@inline
def _counted(s: State, lanes: Array, gains: Array, row: int, n_classes: int) -> Array:
    """The running sum of a row's class, once the row is added to it."""
    at = n_classes + s.labels[uint64(row)]
    sums = _added(lanes, load(lanes, at), s.members[uint64(row)], gains[uint64(row)])
    store(lanes, at, sums)
    return sums


@inline
def _of_any_classes(s: State, lanes: Array, entries: Array, last: int, gains: Array, sizes: Array) -> Array:
    """Sums only grow, so a leaf's gain is a running maximum: forward for the left leaf, and back for the right."""
    n_classes, least, members = s.now[0].n_classes, s.now[0].least, s.members
    left = right = best = size = filled(lanes, 0)
    for label in range(n_classes):
        store(lanes, n_classes + label, left)
    run, enough, barred = 2 * n_classes, filled(lanes, least), filled(lanes, -1 << 8 * lanes.itemsize - 1)
    for i in range(last):
        entry = entries[uint64(i)]
        run -= entry >> 32
        left = greater(left, _counted(s, lanes, gains, entry & ROW, n_classes))
        if least > 1:
            size = _added(lanes, size, members[uint64(entry & ROW)] >> 32, 1)
            store(lanes, run, where(at_least(lesser(size, minus(sizes, size)), enough), left, barred))
        else:
            store(lanes, run, left)
    for label in range(n_classes):
        rest = minus(load(lanes, label), load(lanes, n_classes + label))
        store(lanes, n_classes + label, rest)
        right = greater(right, rest)
    cut = -1  # every lane's bit, where a cut follows the row
    for i in range(last - 1, -1, -1):
        entry = entries[uint64(i)]
        best = where(cut, greater(best, plus(right, load(lanes, run))), best)
        right = greater(right, _counted(s, lanes, gains, entry & ROW, n_classes))
        cut = entry >> 32
        run += cut
    return best


@inline
def _of_long_runs(s: State, lanes: Array, entries: Array, last: int, gains: Array, sizes: Array) -> Array:
    """With few cuts, it is quicker to look at every class at each of them."""
    n_classes, least, members = s.now[0].n_classes, s.now[0].least, s.members
    best = size = zero = filled(lanes, 0)
    for label in range(n_classes):
        store(lanes, n_classes + label, zero)
    for i in range(last):
        row = entries[uint64(i)] & ROW
        _counted(s, lanes, gains, row, n_classes)
        if least > 1:
            size = _added(lanes, size, members[uint64(row)] >> 32, 1)
        if entries[uint64(i + 1)] < 0:
            left = right = zero
            for label in range(n_classes):
                sums = load(lanes, n_classes + label)
                left, right = greater(left, sums), greater(right, minus(load(lanes, label), sums))
            allowed = at_least(lesser(size, minus(sizes, size)), filled(lanes, least)) if least > 1 else -1
            best = where(allowed, greater(best, plus(left, right)), best)
    return best


@inner
def scan(s: State, level: int, lanes: Array) -> None:
    """Fill `found` for the wanted orders. An order's last run is never read, since the totals tell of it."""
    now, gains, worths, members, n_orders = s.now[0], s.gains[level], s.worths[level], s.members, len(s.wanted)
    rows, n_rows, n_classes = s.entries[level, 0], s.frames[level].n_rows, now.n_classes
    best = leaf = worth = sizes = filled(lanes, 0)
    for label in range(n_classes):
        store(lanes, n_classes + label, best)
    for i in range(n_rows):
        row = rows[uint64(i)] & ROW
        _counted(s, lanes, gains, row, n_classes)
        worth = _added(lanes, worth, members[uint64(row)], worths[uint64(row)])
        sizes = _added(lanes, sizes, members[uint64(row)] >> 32, 1)
    for label in range(n_classes):
        store(lanes, label, load(lanes, n_classes + label))
        leaf = greater(leaf, load(lanes, label))
    steps = 8 * n_rows
    for order in range(n_orders):
        if s.wanted[order]:
            entries, cuts = s.entries[level, order], s.cuts[level, order]
            if n_classes == 2 and now.least == 1:
                own, cost = _of_two_classes(s, lanes, entries, cuts.last), 1
            elif cuts.count * (n_classes + 16) < 2 * cuts.last:
                own, cost = _of_long_runs(s, lanes, entries, cuts.last, gains, sizes), 3
            else:
                own, cost = _of_any_classes(s, lanes, entries, cuts.last, gains, sizes), 5
            store(s.found, order, own)
            best = greater(best, own)
            steps += cost * cuts.last + 4 * n_classes + 32
    store(s.found, n_orders, best)
    store(s.found, n_orders + 1, leaf)
    store(s.found, n_orders + 2, worth)
    now.work += steps * (lanes.itemsize + 1) // 3
