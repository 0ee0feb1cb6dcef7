"""A leaf's best split, from its histogram. Subsets of levels are left to the search that every tree uses.

With `l2` added to each side's hessian, a split gains what it would under squared error, less the leaf's `_l2_cost`.
"""

from typing import Any

from numpy import int64, uint64

from hornbeam.kernels.jit import inline, inner
from hornbeam.kernels.records import PASS, Array
from hornbeam.learn.boosting.state import Boost
from hornbeam.learn.search.columns import mixed
from hornbeam.learn.search.drawn_columns import at_an_edge
from hornbeam.learn.search.levels import best_subset
from hornbeam.learn.search.state import (
    AMOUNTS,
    BLANK,
    BUCKETS,
    NO_GAIN,
    ONE_NUMBER,
    SIZE,
    SQUARES,
    TOTAL,
    WEIGHT,
    Search,
)
from hornbeam.learn.search.sums import clear, combine

_SLACK = 1 - 1e-12  # so that the screen lets through whatever gains more, and no order of work changes the winner
_ROUNDING = 1e-14  # of what the leaf's own step gains
ORDERED_LEVELS = 2  # so few have no subset that is not a cut


@inline
def count_of(b: Boost, mass: int) -> int:
    return mass & (1 << b.now[0].count_bits) - 1


@inline
def hessian_of(b: Boost, mass: int) -> float:
    return float(mass >> b.now[0].count_bits)


@inline
def _own_gain(b: Boost, amount: int, mass: int) -> float:
    return float(amount) ** 2 / (hessian_of(b, mass) + b.now[0].l2)


@inline
def _l2_cost(b: Boost, leaf: Any) -> float:
    """What a second `l2` takes from the leaf's own gain."""
    return _own_gain(b, leaf.amount, leaf.mass) * b.now[0].l2 / (hessian_of(b, leaf.mass) + 2 * b.now[0].l2)


@inline
def least_gain(b: Boost, leaf: Any) -> float:
    return max(b.now[0].min_gain, _ROUNDING * _own_gain(b, leaf.amount, leaf.mass))


@inline
def _gain(s: Search, b: Boost, leaf: Any, amount: int, mass: int) -> float:
    """Of the split with these sums on its left, or NO_GAIN if a side is too small."""
    rest = leaf.mass - mass
    if (
        min(count_of(b, mass), count_of(b, rest)) < s.rules[0].min_leaf
        or hessian_of(b, min(mass, rest)) < b.now[0].min_hessian
    ):
        return NO_GAIN
    return _own_gain(b, amount, mass) + _own_gain(b, leaf.amount - amount, rest) - _own_gain(b, leaf.amount, leaf.mass)


@inline
def _scan(s: Search, b: Boost, leaf: Any, bins: Array, begun: Any, direction: int, cut: Any, due: int, gap: int) -> int:
    """Raise `cut` to the best after any of these bins, and return that bin, or -1. `begun` is already on the left.

    Given a `gap`, only the cuts on both sides of the `due`th row are tried, and of every `gap`th after it.
    """
    now, (amount, mass), best = b.now[0], begun, -1
    bits, l2, least = now.count_bits, now.l2, int(s.rules[0].min_leaf)
    mask, lightest, cost = (1 << bits) - 1, now.min_hessian + l2, _l2_cost(b, leaf)
    most, whole, total = (leaf.mass & mask) - least, hessian_of(b, leaf.mass) + 2 * l2, float(leaf.amount)
    floor, fewest = (cut.gain + cost) * whole * _SLACK, max(least, (mass & mask) + 1)
    for at in range(len(bins) - 1):
        amount, mass = amount + bins[at].amount, mass + bins[at].mass
        if gap:
            if mass + bins[at + 1].mass & mask < due:
                continue
            if mass & mask >= due:
                due = (mass & mask) + gap
        left = float(mass >> bits) + l2
        surplus, product = float(amount) * whole - total * left, left * (whole - left)
        if (surplus * surplus > floor * product) & (fewest <= mass & mask) & (mass & mask <= most):
            gain = surplus * surplus / (product * whole) - cost
            if gain > cut.gain and min(left, whole - left) >= lightest and direction * surplus <= 0:
                cut.gain, cut.amount, cut.mass, best = gain, amount, mass, at
                floor = (cut.gain + cost) * whole * _SLACK
    return best


@inline
def scan_column(s: Search, b: Boost, slot: int, seed: Any, column: int, cut: Any) -> None:
    """Raise `cut` to the column's best, with the blanks on either side."""
    leaf, offset, n_cuts = b.leaves[slot], b.edges.offsets[column], b.settings[0].n_cuts
    bins = b.histograms[leaf.histogram][offset : b.edges.offsets[column + 1]]
    blanks, direction = (bins[-1].amount, bins[-1].mass), s.columns[column].direction
    for blanks_left in range(1 + (blanks[1] != 0)):
        begun = blanks if blanks_left else (0, 0)
        if n_cuts:
            gap = count_of(b, leaf.mass) // n_cuts + 1
            due = 1 + (int64(mixed(seed, column) >> uint64(33)) * gap >> 31)
            at = _scan(s, b, leaf, bins[:-1], begun, direction, cut, due, gap)
        else:
            at = _scan(s, b, leaf, bins[:-1], begun, direction, cut, 0, 0)
        if at >= 0:
            cut.column, cut.low, cut.blank = column, offset + at, 1 - blanks_left if blanks[1] else PASS
    if blanks[1]:  # the cut that parts them from the rest has no direction
        known = leaf.amount - blanks[0], leaf.mass - blanks[1]
        gain = _gain(s, b, leaf, known[0], known[1])
        if gain > cut.gain:
            cut.gain, cut.amount, cut.mass = gain, known[0], known[1]
            cut.column, cut.low, cut.blank = column, offset + len(bins) - 2, 1


@inline
def bound_on_levels(b: Boost, slot: int, column: int) -> float:
    """What a branch for each level would gain."""
    leaf, total = b.leaves[slot], 0.0
    bins = b.histograms[leaf.histogram][b.edges.offsets[column] : b.edges.offsets[column + 1]]
    mean = leaf.amount / hessian_of(b, leaf.mass)
    for at in range(len(bins)):
        hessian = hessian_of(b, bins[at].mass)
        total += (bins[at].amount - mean * hessian) ** 2 / (hessian + b.now[0].l2 + 1)
    return total


@inner
def search_levels(s: Search, b: Boost, slot: int, column: int, cut: Any) -> None:
    """Raise `cut` to the column's best subset, which is left in `s.chosen`. `l2` pulls each level toward the leaf."""
    leaf, now, stats, found, offset = b.leaves[slot], s.now[0], s.stats, s.found[0], b.edges.offsets[column]
    bins, l2, count = b.histograms[leaf.histogram][offset : b.edges.offsets[column + 1]], b.now[0].l2 + 1, 0
    now.loss, now.form, now.width = s.rules[0].loss, ONE_NUMBER, AMOUNTS + 1
    now.min_leaf, now.min_weight = s.rules[0].min_leaf, b.now[0].min_hessian
    mean = leaf.amount / hessian_of(b, leaf.mass)
    clear(s, TOTAL)
    for at in range(len(bins)):
        if bins[at].mass:
            bucket, hessian = stats[BUCKETS + count], hessian_of(b, bins[at].mass)
            bucket[WEIGHT], bucket[SIZE] = hessian + l2, count_of(b, bins[at].mass)
            bucket[AMOUNTS], s.ranks[count] = (
                bins[at].amount - mean * hessian,
                offset + at if at + 1 < len(bins) else BLANK,
            )
            combine(s, TOTAL, TOTAL, 1.0, BUCKETS + count)
            count += 1
    stats[TOTAL, SQUARES] = b.now[0].dispersion * stats[TOTAL, SIZE]
    for bucket in range(count):
        s.typical_weights[bucket] = (
            (1 - l2 / stats[BUCKETS + bucket, WEIGHT]) * stats[TOTAL, WEIGHT] / stats[TOTAL, SIZE]
        )
    found.column, found.gain = column, cut.gain
    if count < 2 or not best_subset(s, count, TOTAL, found):
        return
    amount = mass = 0
    for bucket in range(count):
        if s.chosen[bucket, 1] == 0:
            at = len(bins) - 1 if s.chosen[bucket, 0] == BLANK else s.chosen[bucket, 0] - offset
            amount, mass = amount + bins[at].amount, mass + bins[at].mass
    gain = min(found.gain, _gain(s, b, leaf, amount, mass))
    if gain > cut.gain:
        cut.gain, cut.column, cut.amount, cut.mass = gain, column, amount, mass


@inner
def describe(s: Search, b: Boost, slot: int, cut: Any) -> Any:
    """A leaf's cut as the search would have found it, for `open_split`."""
    found, column, start, stop = s.found[0], cut.column, b.edges.offsets[cut.column], b.edges.offsets[cut.column + 1]
    bins, n_levels = b.histograms[b.leaves[slot].histogram], s.columns[column].n_levels
    gain, s.now[0].n_chosen = cut.gain, 0
    if n_levels > ORDERED_LEVELS:
        cut.gain = NO_GAIN
        search_levels(s, b, slot, column, cut)
    for at in range(start, stop if 0 < n_levels <= ORDERED_LEVELS else start):
        if bins[at].mass:
            chosen = s.chosen[s.now[0].n_chosen]
            chosen[0], chosen[1] = (at, int64(at > cut.low)) if at + 1 < stop else (BLANK, cut.blank)
            s.now[0].n_chosen += 1
    high = cut.low + 1
    while not n_levels and high < stop - 1 and not bins[high].mass:
        high += 1
    found.column, found.blank, found.low, found.high = column, cut.blank, cut.low, high if high < stop - 1 else BLANK
    found.gain = gain * b.now[0].hessian_scale / b.now[0].amount_scale / b.now[0].amount_scale
    at_an_edge(found, stop)
    return found
