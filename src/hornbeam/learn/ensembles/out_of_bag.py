"""Summing what a forest's trees say of the rows that they did not draw."""

from numpy import uint64

from hornbeam.kernels.jit import kernel
from hornbeam.kernels.records import Array


@kernel
def add_values(values: Array, leaves: Array, unseen: Array, totals: Array) -> None:
    """`totals` has a last column, which counts the trees."""
    for row in range(len(leaves)):
        share = 1.0 if unseen[row] else 0.0
        for output in range(values.shape[1]):
            totals[row, output] += share * values[uint64(leaves[row]), output]
        totals[row, values.shape[1]] += share
