"""A node's exact best split, from its histogram and the cells of a few bins.

`screen` scores the cuts between bins, whose best is a floor, and bounds what any cut inside a bin could gain. Only
the bins whose bound reaches the floor stay open. `resolve` then writes a small block in which stand-in rows take the
place of all the other bins, and runs the ordinary search on that.
"""

import math
from typing import Any

from numpy import uint64

from hornbeam.kernels.jit import inline, inner, kernel, reference
from hornbeam.kernels.records import Array
from hornbeam.kernels.sorting import argsort
from hornbeam.learn.growth.depth_first import set_fallback
from hornbeam.learn.growth.nodes import SPLIT, add_nodes, add_split, commit, settle, verdict
from hornbeam.learn.histograms.binning import Bins
from hornbeam.learn.histograms.counting import BIN, ROW_WEIGHT, TARGET, VALUE
from hornbeam.learn.search.columns import best_split
from hornbeam.learn.search.cuts import allowed
from hornbeam.learn.search.gains import clear, combine, cut_gain, gain_bound
from hornbeam.learn.search.segments import begin, describe_row, stand_ins
from hornbeam.learn.search.state import (
    AMOUNTS,
    BLANK,
    BLANKS,
    KNOWN,
    LEFT,
    NO_GAIN,
    SIZE,
    TOTAL,
    WEIGHT,
    Growth,
    Search,
)

_GROUP = 8  # bins that are bounded together first
_MARGIN = 1e-8  # of the node's impurity: far more than rounding and the width of a tie
INSIDE = KNOWN  # the sums of the bins in hand


@inner
def _load(s: Search, part: int, histogram: Array, start: int, stop: int) -> float:
    """Sum a range of bins into `part`. In regression, returns their sum of squares."""
    stats, n_classes = s.stats, s.rules[0].n_classes
    weight = squares = total = 0.0
    clear(s, part)
    for channel in range(histogram.shape[1]):
        total = 0.0
        for place in range(start, stop):
            total += histogram[uint64(place), uint64(channel)]
        if channel < n_classes:
            weight += total
            if s.slots[channel] >= 0:
                stats[part, AMOUNTS + s.slots[channel]] = total
        elif n_classes == 0 and channel == 0:
            stats[part, AMOUNTS] = total
        elif n_classes == 0 and channel < 3:
            squares, weight = weight, total
    stats[part, WEIGHT], stats[part, SIZE] = weight, total if histogram.shape[1] > n_classes else weight
    return squares


@inner
def _begin(s: Search, g: Growth, bins_of_first: int, histogram: Array, centre: float) -> None:
    begin(s, g.nodes[0], g.counts, 0)
    s.now[0].centre = centre
    _load(s, TOTAL, histogram, 0, bins_of_first)


@inner
def _step(s: Search, floor: float) -> float:
    """Move the bins in hand to the left, and raise the floor to the gain of the cut after them."""
    combine(s, LEFT, LEFT, 1.0, INSIDE)
    return max(floor, cut_gain(s, LEFT, TOTAL)) if allowed(s, TOTAL, s.stats[LEFT, SIZE], 0, 0, 0.0) else floor


@inner
def _sweep(s: Search, histogram: Array, start: int, blank: int, floor: float, bounds: Array) -> float:
    """Raise the floor along a column, with its blanks on each side. Given `bounds`, fill in those that may reach it."""
    stats, margin = s.stats, _MARGIN * s.now[0].impurity
    _load(s, BLANKS, histogram, blank, blank + 1)
    for blanks_left in range(1 + (stats[BLANKS, SIZE] > 0)):
        clear(s, LEFT)
        combine(s, LEFT, LEFT, float(blanks_left), BLANKS)
        for first in range(start, blank, _GROUP):
            last = min(first + _GROUP, blank)
            squares = _load(s, INSIDE, histogram, first, last)
            if stats[INSIDE, SIZE] == 0:
                continue
            if len(bounds) == 0:
                floor = _step(s, floor)
            elif gain_bound(s, LEFT, INSIDE, squares) < floor - margin:
                combine(s, LEFT, LEFT, 1.0, INSIDE)
            else:
                for place in range(first, last):
                    squares = _load(s, INSIDE, histogram, place, place + 1)
                    if stats[INSIDE, SIZE] > 0:
                        bounds[place] = max(bounds[place], gain_bound(s, LEFT, INSIDE, squares))
                        if bounds[place] >= floor:
                            floor = _step(s, floor)
                        else:
                            combine(s, LEFT, LEFT, 1.0, INSIDE)
    return floor


@kernel
def screen(
    search: Search, growth: Growth, bins: Bins, histogram: Array, centre: float, bounds: Array, tasks: Any
) -> Any:
    """Mark the open bins of node 0, and the wanted ones: those of them that hold several values.

    Returns how many columns have a wanted bin, how many cells are wanted, the most in one bin, and how many rows
    `resolve` will write.
    """
    s, g, offsets = reference(search), reference(growth), bins.offsets
    is_open, wanted, columns = tasks
    _begin(s, g, offsets[1], histogram, centre)
    for place in range(len(bounds)):
        bounds[place] = -math.inf
    floor, each_column = NO_GAIN, s.rules[0].by_ratio
    for length in (0, len(bounds)):
        for column in range(len(bins.scales)):
            if not bins.scales[column].by_level:
                least = s.found[column].gain if each_column and length else floor
                least = _sweep(s, histogram, offsets[column], offsets[column + 1] - 1, least, bounds[:length])
                s.found[column].gain, floor = least, NO_GAIN if each_column else least
    s.now[0].floor = floor - _MARGIN * s.now[0].impurity
    n_columns = n_cells = n_stretches = fullest = 0
    for column in range(len(bins.scales)):
        least = (s.found[column].gain if each_column else floor) - _MARGIN * s.now[0].impurity
        before = n_cells
        for place in range(offsets[column], offsets[column + 1]):
            is_open[place] = bounds[place] >= least or bins.scales[column].by_level
            wanted[place] = (
                is_open[place] and bins.values[place] != bins.values[place] and not bins.scales[column].by_level
            )
            n_stretches += (2 - bins.scales[column].by_level) * is_open[place]
            if wanted[place]:
                _load(s, INSIDE, histogram, place, place + 1)
                n_cells, fullest = n_cells + int(s.stats[INSIDE, SIZE]), max(fullest, int(s.stats[INSIDE, SIZE]))
        columns[n_columns] = column
        n_columns += n_cells > before
    return n_columns, n_cells, fullest, n_cells + (n_stretches + 2 * len(bins.scales)) * (s.now[0].width - AMOUNTS)


@inner
def _stand_in(s: Search, histogram: Array, start: int, stop: int, value: float, blank: bool, at: Array) -> None:
    """Append entries that stand for a range of bins. `at` holds the ends of the arena, the values and the rows."""
    _load(s, INSIDE, histogram, start, stop)
    if s.stats[INSIDE, SIZE] > 0:
        s.values[at[1]] = value
        for _ in range(stand_ins(s, INSIDE, at[2])):
            s.arena[at[0]] = (BLANK if blank else at[1]) << 32 | at[2]
            at[0] += 1
            at[2] += 1
        at[1] += 1


@inline
def _open_cells(s: Search, cells: Array, order: Array, count: int, alike: bool, at: Array) -> None:
    """Append an entry for each cell. Where a class's rows are `alike`, the row numbered as the class serves all."""
    values = cells[VALUE]
    argsort(values, order, s.arena[len(s.values) :], count)
    for i in range(count):
        index = order[i]
        at[1] += i == 0 or values[index] != values[order[i - 1]]
        s.values[at[1] - 1] = values[index]
        row = int(cells[TARGET, index]) if alike else at[2]
        describe_row(s, s.rows[row], float(cells[TARGET, index]), float(cells[ROW_WEIGHT, index]))
        s.arena[at[0]] = (at[1] - 1) << 32 | row
        at[0] += 1
        at[2] += not alike


@kernel
def resolve(
    search: Search, growth: Growth, bins: Bins, histogram: Array, centre: float, is_open: Array, cells: Array, work: Any
) -> None:
    """Split node 0, given the wanted cells, and add its two children; or else say why it is a leaf."""
    s, g, offsets = reference(search), reference(growth), bins.offsets
    ends, order, at = work
    _begin(s, g, offsets[1], histogram, centre)
    for i in range(cells.shape[1]):  # a counting sort by bin; `ends` starts as zeros
        ends[int(cells[BIN, i]) + 2] += 1
    for place in range(2, len(ends)):
        ends[place] += ends[place - 1]
    for i in range(cells.shape[1]):
        place = int(cells[BIN, i]) + 1
        order[ends[place]] = i
        ends[place] += 1

    n_classes = s.rules[0].n_classes
    alike = histogram.shape[1] == n_classes
    at[0], at[1], at[2] = 0, 1, n_classes  # no column has a usual value, so the block takes the first scratch segment
    for column in range(len(bins.scales)):
        header, closed, blank = at[0], offsets[column], offsets[column + 1] - 1
        at[0] += 1
        for place in range(offsets[column], blank):
            if is_open[place]:
                if closed < place:
                    _stand_in(s, histogram, closed, place, math.nan, False, at)
                closed = place + 1
                if ends[place + 1] > ends[place]:
                    _open_cells(s, cells, order[ends[place] :], ends[place + 1] - ends[place], alike, at)
                else:
                    _stand_in(s, histogram, place, place + 1, bins.values[place], False, at)
        if at[0] > header + 1:
            _stand_in(s, histogram, closed, blank, math.nan, False, at)
            _stand_in(s, histogram, blank, blank + 1, math.nan, True, at)
        s.arena[header] = column << 32 | at[0] - header - 1
        at[0] -= at[0] == header + 1

    node = g.nodes[0]
    best = best_split(s, 0, at[0], uint64(0), s.now[0].floor)
    node.stop = verdict(s, best)
    if node.stop == SPLIT:
        node.split, node.n_splits, node.gain = 0, 0, s.found[best].gain / node.weight
        node.n_children = add_split(s, g, node, s.found[best])
        node.child = add_nodes(g, node.n_children)
        commit(g, node)


@kernel
def settle_tallies(rules: Array, growth: Growth, first: int, depth: int, nodes: Array, counts: Array) -> None:
    """Give the nodes from `first` on the sums of the tallies, which are by part and node, and their statistics."""
    g = reference(growth)
    for index in range(first, first + nodes.shape[1]):
        node = g.nodes[index]
        for part in range(len(nodes)):
            more = nodes[part, index - first]
            if node.rows == 0:
                node.mean = more.mean
            shift = more.mean - node.mean if more.rows else 0.0
            node.impurity += more.impurity + shift * (2 * more.gain + shift * more.weight)
            node.gain += more.gain + shift * more.weight
            node.rows += more.rows
            node.weight += more.weight
            for label in range(counts.shape[2]):
                g.counts[index, label] += counts[part, index - first, label]
        settle(rules[0], g.nodes, g.counts, index, depth)
    if first:
        set_fallback(rules[0], g, g.nodes[0])
