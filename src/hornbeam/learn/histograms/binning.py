"""Coding cells into ordered bins. Any coding that keeps the order gives the same tree; an even one gives it soonest.

A value's distance from the column's median is read as a float, whose exponent and leading bits name a *notch*. That
is fine near the median and coarse far out, so it suits skewed and offset columns alike. A table maps notches to bins.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy import uint64

from hornbeam.kernels.cells import fetch
from hornbeam.kernels.jit import inline, inner, kernel
from hornbeam.kernels.records import Array

MAX_BINS = 255  # besides the blanks' bin
WIDEST = MAX_BINS + 1
NOTCHES = 8192
_SHIFT = 52 - 7  # 128 notches to an octave, so 32 octaves on each side

SCALE = np.dtype([("by_level", bool), ("centre", float), ("base", int), ("watched", bool)], align=True)


class Bins(NamedTuple):
    scales: Array  # SCALE, by column; `watched` where some bin may hold a single value
    tables: Array  # uint8, column x notch, and then the blanks' code
    offsets: Array  # each column's first bin, and then the total; a column's last bin holds its blanks
    values: Array  # by bin: the one value that it holds, or NaN


@inline
def _magnitude(distance: float) -> Any:
    return np.float64(abs(distance)).view(np.int64) >> _SHIFT


@inline
def notch(value: float, centre: float, base: int) -> int:
    distance = value - centre
    size = min(max(_magnitude(distance) - base, 0), NOTCHES // 2 - 1)
    return NOTCHES // 2 + (size if distance > 0 else ~size)


@inner
def _cut_notches(sample: Array, centre: float, base: int, fill: int, table: Array, values: Array) -> int:
    """Make bins of `fill` sampled values, with a bin to itself for a notch that has as many. Returns their count."""
    current = filled = done = start = 0
    values[0] = math.nan
    while start < len(sample):
        here, stop = notch(sample[start], centre, base), start + 1
        while stop < len(sample) and notch(sample[stop], centre, base) == here:
            stop += 1
        heavy = stop - start >= fill
        for edge in range(here, here + (2 if heavy else filled >= fill)):
            if done < edge < NOTCHES:
                if current + 1 == MAX_BINS:
                    return MAX_BINS + 1
                for i in range(done, edge):
                    table[i] = current
                current, done, filled = current + 1, edge, 0
                values[current] = math.nan
            if heavy and edge == here and sample[start] == sample[stop - 1]:
                values[current] = sample[start]
        filled += 0 if heavy else stop - start
        start = stop
    for i in range(done, NOTCHES):
        table[i] = current
    return current + 1


@kernel
def choose_bins(samples: Array, scales: Array, tables: Array, widths: Array, values: Array) -> None:
    """Fit each row of `samples`, which is sorted with its blanks last, with a scale and a table."""
    for column in range(len(samples)):
        known = samples.shape[1]
        while known and samples[column, known - 1] != samples[column, known - 1]:
            known -= 1
        sample, scale = samples[column, :known], scales[column]
        scale.centre = sample[known // 2] if known and math.isfinite(sample[known // 2]) else 0.0
        nearest = 1 << 62  # among a few spread-out values, the least distance that is not 0
        for i in range(0, known, known // 128 + 1):
            if sample[i] != scale.centre:
                nearest = min(nearest, _magnitude(sample[i] - scale.centre))
        scale.base = (nearest if nearest < 1 << 62 else _magnitude(1e-3)) - 4 * 128
        fill, widths[column] = 1, MAX_BINS + 1
        while widths[column] > MAX_BINS:
            widths[column] = _cut_notches(sample, scale.centre, scale.base, fill, tables[column], values[column])
            fill = max(known // MAX_BINS, fill + fill // 8) + 1


@kernel
def encode(layout: Array, bins: Bins, rows: Array, codes: Array, mixed: Array, cells: Array, places: Array) -> None:
    """Code some neighbouring rows, and mark in `mixed` each bin that turns out to hold more than its one value.

    `cells` and `places` are scratch, as long as the batches in which rows are read.
    """
    scales, tables, offsets, values = bins
    for first in range(0, len(rows), len(cells)):
        count, batch = min(len(cells), len(rows) - first), rows[first:]
        for column in range(len(scales)):
            fetch(layout, column, batch, 0, count, cells)
            offset, blank = offsets[column], offsets[column + 1] - offsets[column] - 1
            out, table = codes[batch[0] :, column], tables[column]
            if scales[column].by_level:
                for i in range(count):
                    out[i] = int(cells[i]) if cells[i] == cells[i] else blank
                continue
            centre, base = scales[column].centre, scales[column].base
            for i in range(count):
                places[i] = notch(cells[i], centre, base) if cells[i] == cells[i] else NOTCHES
            for i in range(count):
                out[i] = table[places[i]]
            for i in range(count if scales[column].watched else 0):
                place = uint64(offset + out[i])
                if cells[i] != values[place] and not mixed[place]:
                    mixed[place] = True
