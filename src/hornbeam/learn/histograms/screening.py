"""The first half of the exact search in a histogram: which bins may hold the best cut.

The cuts between bins are scored, and their best is a floor. A bin stays *open* if some cut inside it could reach that
floor. It is *wanted* if it is open and holds several values, so that its cells must be fetched.
"""

import math
from typing import Any

from numpy import uint64

from hornbeam.kernels.jit import inline, inner, kernel, reference
from hornbeam.kernels.records import Array
from hornbeam.learn.growth.state import Growth
from hornbeam.learn.histograms.binning import Bins
from hornbeam.learn.histograms.bounds import INSIDE, gain_bound
from hornbeam.learn.search.columns import is_drawn, mixed
from hornbeam.learn.search.limits import allowed, checked_gain
from hornbeam.learn.search.state import AMOUNTS, BLANKS, LEFT, NO_GAIN, SIZE, TOTAL, WEIGHT, Search
from hornbeam.learn.search.sums import begin, clear, combine

_GROUP = 8  # bins that are bounded together first
_MARGIN = 1e-8  # of the node's impurity: far more than rounding and the width of a tie


@inner
def load_bins(s: Search, part: int, histogram: Array, start: int, stop: int) -> None:
    """Sum a range of bins into `part`, and fill in the entries that have no channel."""
    stats, rules = s.stats, s.rules[0]
    first, amounts = AMOUNTS + rules.n_outputs - histogram.shape[1], 0.0
    clear(s, part)
    for entry in range(first, AMOUNTS + rules.n_outputs):
        total = 0.0
        for place in range(start, stop):
            total += histogram[uint64(place), uint64(entry - first)]
        if entry < AMOUNTS:
            stats[part, entry] = total
        elif s.slots[entry - AMOUNTS] >= 0:
            stats[part, AMOUNTS + s.slots[entry - AMOUNTS]] = total
            amounts += total
    if first > SIZE:
        stats[part, SIZE] = amounts
    if first > WEIGHT:
        stats[part, WEIGHT] = amounts if rules.n_classes else stats[part, SIZE]


@inner
def load_histogram(s: Search, g: Growth, bins: Bins, histogram: Array, centres: Array) -> None:
    """Set the search up for the node of the first frame, whose histogram was counted about these centres."""
    begin(s, g.nodes[0], g.summaries, g.frames[0])
    for target in range(len(centres)):
        s.centres[target] = centres[target]
    load_bins(s, TOTAL, histogram, 0, bins.offsets[1])


@inner
def _step(s: Search, direction: int, floor: float) -> float:
    """Move the bins in hand to the left, and raise the floor to the gain of the cut after them."""
    combine(s, LEFT, LEFT, 1.0, INSIDE)
    return max(floor, checked_gain(s, TOTAL, direction)) if allowed(s, TOTAL, s.stats[LEFT, SIZE], 0, 0, 0.0) else floor


@inner
def _scan(s: Search, histogram: Array, column: int, start: int, blank: int, floor: float, bounds: Array) -> float:
    """Raise the floor along a column, with its blanks on each side. Given `bounds`, fill in those that may reach it."""
    stats, margin, direction = s.stats, _MARGIN * s.now[0].impurity, s.columns[column].direction
    load_bins(s, BLANKS, histogram, blank, blank + 1)
    has_blanks = stats[BLANKS, SIZE] > 0
    binding = 0 if has_blanks else direction  # the cut that parts the blanks from the rest has no direction
    for blanks_left in range(1 + has_blanks):
        clear(s, LEFT)
        combine(s, LEFT, LEFT, float(blanks_left), BLANKS)
        for first in range(start, blank, _GROUP):
            last = min(first + _GROUP, blank)
            load_bins(s, INSIDE, histogram, first, last)
            if stats[INSIDE, SIZE] == 0:
                continue
            if len(bounds) == 0:
                floor = _step(s, direction, floor)
            elif gain_bound(s, binding) < floor - margin:
                combine(s, LEFT, LEFT, 1.0, INSIDE)
            else:
                for place in range(first, last):
                    load_bins(s, INSIDE, histogram, place, place + 1)
                    if stats[INSIDE, SIZE] > 0:
                        bounds[place] = max(bounds[place], gain_bound(s, binding))
                        if bounds[place] >= floor:
                            floor = _step(s, direction, floor)
                        else:
                            combine(s, LEFT, LEFT, 1.0, INSIDE)
    return floor


@inline
def _draw_columns(s: Search, g: Growth, bins: Bins, histogram: Array, drawn: Array) -> bool:
    """Mark the columns that the sorted search would draw under `max_features`. False if only their cells can tell."""
    remaining = 0
    for column in range(len(drawn)):
        filled = last = 0
        for place in range(bins.offsets[column], bins.offsets[column + 1]):
            load_bins(s, INSIDE, histogram, place, place + 1)
            if s.stats[INSIDE, SIZE] > 0:
                filled, last = filled + 1, place
            if filled > 1:
                break
        if filled == 1 and last + 1 < bins.offsets[column + 1] and bins.values[last] != bins.values[last]:
            return False
        drawn[column] = filled > 1
        remaining += filled > 1
    seed, wanted = g.frames[0].seed, s.rules[0].max_features
    for column in range(len(drawn)):
        if drawn[column]:
            seed = mixed(seed, 0)
            drawn[column] = is_drawn(seed, wanted, remaining)
            # Were the first to offer no split, another would be drawn in its place.
            if drawn[column] and wanted == s.rules[0].max_features:
                start, blank = bins.offsets[column], bins.offsets[column + 1] - 1
                if _scan(s, histogram, column, start, blank, NO_GAIN, s.values[:0]) < 0 or (
                    bins.scales[column].by_level and s.rules[0].min_leaf + s.rules[0].level_penalty > 1
                ):
                    return False
            wanted, remaining = wanted - drawn[column], remaining - 1
    return True


@kernel
def screen(
    search: Search, growth: Growth, bins: Bins, histogram: Array, centres: Array, bounds: Array, out: Any
) -> Any:
    """Fill `out`: whether each bin is open, and wanted; whether each column is drawn; those with a wanted bin.

    Returns the number of the latter, how many cells are wanted, the most in one bin, and how many rows `resolve` will
    write.
    """
    s, g, offsets = reference(search), reference(growth), bins.offsets
    is_open, wanted, drawn, columns = out
    load_histogram(s, g, bins, histogram, centres)
    for place in range(len(bounds)):
        bounds[place] = -math.inf
    limited = s.rules[0].max_features < len(drawn)
    decided = limited and _draw_columns(s, g, bins, histogram, drawn)
    floor, each_column = NO_GAIN, s.rules[0].by_ratio or (limited and not decided)  # needs its own best cut
    for length in (0, len(bounds)):
        for column in range(len(drawn)):
            drawn[column] |= not decided
            if drawn[column] and not bins.scales[column].by_level:
                least = s.found[column].gain if each_column and length else floor
                least = _scan(s, histogram, column, offsets[column], offsets[column + 1] - 1, least, bounds[:length])
                s.found[column].gain, floor = least, NO_GAIN if each_column else least
    s.now[0].floor = floor - _MARGIN * s.now[0].impurity
    n_columns = n_cells = n_stretches = fullest = 0
    for column in range(len(drawn)):
        least = (s.found[column].gain if each_column else floor) - _MARGIN * s.now[0].impurity
        before, by_level = n_cells, bins.scales[column].by_level
        for place in range(offsets[column], offsets[column + 1]):
            is_open[place] = drawn[column] and (by_level or bounds[place] >= least)
            wanted[place] = is_open[place] and bins.values[place] != bins.values[place] and not by_level
            n_stretches += (2 - by_level) * is_open[place]
            if wanted[place]:
                load_bins(s, INSIDE, histogram, place, place + 1)
                n_cells, fullest = n_cells + int(s.stats[INSIDE, SIZE]), max(fullest, int(s.stats[INSIDE, SIZE]))
        columns[n_columns] = column
        n_columns += n_cells > before
    return n_columns, n_cells, fullest, n_cells + (n_stretches + 2 * len(drawn)) * (s.now[0].width - AMOUNTS)
