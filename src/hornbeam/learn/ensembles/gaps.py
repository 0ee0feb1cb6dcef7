"""Where to cut sorted values into bins: one for each value where there are few, and else equally full ones."""

from typing import Any

from hornbeam.kernels.jit import inline, kernel
from hornbeam.kernels.records import Array

_LEAST_FILL = 3  # rows, where values must share bins


@inline
def _run(values: Array, start: int, zeros: int) -> Any:
    """The end of the equal values from `start`, and how many rows have them."""
    stop = start + 1
    while stop < len(values) and values[stop] == values[start]:
        stop += 1
    return stop, stop - start + zeros * (values[start] == 0)


@kernel
def find_gaps(samples: Array, starts: Array, zeros: Array, max_bins: int, gaps: Array, owners: Array) -> int:
    """Write the values on both sides of each edge, and its column, and count the edges.

    Each column's sample is sorted, with its blanks last. Its 0 stands for so many more `zeros`.
    """
    count = 0
    for column in range(len(zeros)):
        stop = starts[column + 1]
        while stop > starts[column] and samples[stop - 1] != samples[stop - 1]:
            stop -= 1
        values, distinct = samples[starts[column] : stop], 1
        for i in range(1, len(values)):
            distinct += values[i] != values[i - 1]
        rows_left, filled, at = len(values) + zeros[column], 0, 0
        bins_left = distinct if distinct <= max_bins else min(max_bins, max(rows_left // _LEAST_FILL, 2))
        while at < len(values):
            end, rows = _run(values, at, zeros[column])
            if filled and bins_left > 1 and (distinct < bins_left or (2 * filled + rows) * bins_left > 2 * rows_left):
                gaps[0, count], gaps[1, count], owners[count] = values[at - 1], values[at], column
                count, rows_left, bins_left, filled = count + 1, rows_left - filled, bins_left - 1, 0
            at, filled, distinct = end, filled + rows, distinct - 1
    return count
