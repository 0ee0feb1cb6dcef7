"""The kernel that adds up each row's terms."""

import numpy as np

from hornbeam.kernels.cells import cell
from hornbeam.kernels.instructions import load_float32, load_float64
from hornbeam.kernels.jit import inline, kernel
from hornbeam.kernels.records import ADDRESS, FLOAT32, FLOAT64, STORAGE, STRIDE, Array

# A term as the kernel reads it. Ranked in reading order, the nodes that it holds for run from `first` to `last`.
TERM_STEP = np.dtype([("input", int), ("first", int), ("last", int), ("coefficient", float)])


@inline
def _read(layout: Array, column: int, first_row: int, count: int, values: Array) -> None:
    stride = layout[column, STRIDE]
    address = layout[column, ADDRESS] + first_row * stride
    if layout[column, STORAGE] == FLOAT64:
        for i in range(count):
            values[i] = load_float64(address + i * stride)
    elif layout[column, STORAGE] == FLOAT32:
        for i in range(count):
            values[i] = load_float32(address + i * stride)
    else:
        for i in range(count):
            values[i] = cell(layout, column, first_row + i)


@kernel
def add_terms(
    inputs: Array, steps: Array, layout: Array, first_row: int, ranks: Array, margins: Array, values: Array
) -> None:
    """Add to the `margins` of neighbouring rows, whose leaves have these `ranks`.

    `values` has room for each input of a block of rows. Each term passes over the whole block, which vectorises, and
    takes a fraction of the time of following each row's own path.
    """
    for start in range(0, len(ranks), values.shape[1]):
        size = min(values.shape[1], len(ranks) - start)
        for index in range(len(inputs)):
            own, low, high, blank = values[index], inputs[index].low, inputs[index].high, inputs[index].blank
            _read(layout, inputs[index].column, first_row + start, size, own)
            for i in range(size):
                value = own[i]
                value = low if value < low else value
                value = high if value > high else value
                own[i] = value if value == value else blank
        sums, places = margins[start : start + size], ranks[start : start + size]
        for index in range(len(steps)):
            step = steps[index]
            own, first, last, coefficient = values[step.input], step.first, step.last, step.coefficient
            for i in range(size):
                product = coefficient * own[i]
                sums[i] += product if (first <= places[i]) & (places[i] <= last) else 0.0
