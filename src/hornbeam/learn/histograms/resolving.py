"""The second half of the exact search in a histogram.

A small block is written, with an entry for each wanted cell, and stand-in rows for each stretch of other bins. The
ordinary search then runs on that.
"""

import math
from typing import Any

from hornbeam.kernels.jit import inline, inner, kernel, reference
from hornbeam.kernels.records import Array
from hornbeam.kernels.sorting import argsort
from hornbeam.learn.growth.nodes import SPLIT, commit, inherit, open_split, set_fallback, settle, stop_reason
from hornbeam.learn.growth.state import Growth
from hornbeam.learn.growth.tallies import add_tally, clear_tallies
from hornbeam.learn.histograms.binning import Bins
from hornbeam.learn.histograms.bounds import INSIDE
from hornbeam.learn.histograms.counting import BIN, ROW_WEIGHT, TARGETS, VALUE
from hornbeam.learn.histograms.screening import load_bins, load_histogram
from hornbeam.learn.search.columns import best_split
from hornbeam.learn.search.entries import closed, packed
from hornbeam.learn.search.state import BLANK, SIZE, Search, record
from hornbeam.learn.search.sums import describe_row, stand_ins

ENDS = record(arena=int, values=int, rows=int)  # of what has been written


@inner
def _stand_in(s: Search, histogram: Array, start: int, stop: int, value: float, blank: bool, ends: Any) -> None:
    """Append entries that stand for a range of bins."""
    load_bins(s, INSIDE, histogram, start, stop)
    if s.stats[INSIDE, SIZE] > 0:
        s.values[ends.values] = value
        for _ in range(stand_ins(s, INSIDE, ends.rows)):
            s.arena[ends.arena] = packed(BLANK if blank else ends.values, ends.rows)
            ends.arena += 1
            ends.rows += 1
        ends.values += 1


@inline
def _open_cells(s: Search, cells: Array, order: Array, count: int, alike: bool, ends: Any) -> None:
    """Append an entry for each cell. Where a class's rows are `alike`, the row numbered as the class serves all."""
    values = cells[VALUE]
    argsort(values, order, s.arena[len(s.values) :], count)
    for i in range(count):
        index = order[i]
        ends.values += i == 0 or values[index] != values[order[i - 1]]
        s.values[ends.values - 1] = values[index]
        row = int(cells[TARGETS, index]) if alike else ends.rows
        describe_row(s, row, cells[TARGETS:, index], float(cells[ROW_WEIGHT, index]))
        s.arena[ends.arena] = packed(ends.values - 1, row)
        ends.arena += 1
        ends.rows += not alike


@inline
def _sort_by_bin(cells: Array, starts: Array, order: Array) -> None:
    """A counting sort. `starts` is zeros at first, and then has each bin's first place in `order`."""
    for i in range(cells.shape[1]):
        starts[int(cells[BIN, i]) + 2] += 1
    for place in range(2, len(starts)):
        starts[place] += starts[place - 1]
    for i in range(cells.shape[1]):
        place = int(cells[BIN, i]) + 1
        order[starts[place]] = i
        starts[place] += 1


@kernel
def resolve(
    search: Search,
    growth: Growth,
    bins: Bins,
    histogram: Array,
    centres: Array,
    is_open: Array,
    cells: Array,
    work: Any,
) -> None:
    """Split the first frame's node, given the wanted cells, and add its two children; or else say why it is a leaf."""
    s, g, offsets = reference(search), reference(growth), bins.offsets
    starts, order, written = work
    ends = written[0]
    load_histogram(s, g, bins, histogram, centres)
    _sort_by_bin(cells, starts, order)
    alike = histogram.shape[1] == s.rules[0].n_classes
    ends.arena, ends.values, ends.rows = 0, 1, s.rules[0].n_classes  # no column has a usual value, so needs no scratch
    for column in range(len(bins.scales)):
        header, shut, blank = ends.arena, offsets[column], offsets[column + 1] - 1
        ends.arena += 1
        for place in range(offsets[column], blank):
            if is_open[place]:
                if shut < place:
                    _stand_in(s, histogram, shut, place, math.nan, False, ends)
                shut = place + 1
                if starts[place + 1] > starts[place]:
                    _open_cells(s, cells, order[starts[place] :], starts[place + 1] - starts[place], alike, ends)
                else:
                    _stand_in(s, histogram, place, place + 1, bins.values[place], False, ends)
        if ends.arena > header + 1:
            _stand_in(s, histogram, shut, blank, math.nan, False, ends)
            _stand_in(s, histogram, blank, blank + 1, math.nan, True, ends)
        ends.arena = closed(s.arena, header, ends.arena, column, ends.arena - header - 1)

    node, frame = g.nodes[0], g.frames[0]
    best = best_split(s, 0, ends.arena, frame.seed, s.now[0].floor)
    node.stop = stop_reason(s, best)
    if node.stop == SPLIT:
        frame.priority = min(frame.priority, s.found[best].gain)
        open_split(s, g, node, s.found[best])
        commit(g, node)


@kernel
def settle_tallies(search: Search, growth: Growth, tallies: Array) -> None:
    """Sum tallies, which are by part and branch. One branch is the node itself, and two are its children."""
    s, g, n_branches = reference(search), reference(growth), tallies.shape[1]
    clear_tallies(g.tallies, n_branches)
    for branch in range(n_branches):
        for part in range(len(tallies)):
            add_tally(s, g.tallies[branch], tallies[part, branch])
        settle(s, g, branch + n_branches - 1, branch, g.frames[0].depth + n_branches - 1)
    if n_branches > 1:
        set_fallback(s, g, g.nodes[0])
        for branch in range(n_branches):
            inherit(s, g, g.frames[0], branch, g.frames[1 + branch])
