"""Summing up a tree."""

from hornbeam.kernels.jit import kernel
from hornbeam.kernels.records import Array


@kernel
def add_to_parents(parents: Array, sums: Array) -> None:
    """Add each node's row of `sums` to its parent's, from the leaves up."""
    for node in range(len(sums) - 1, 0, -1):
        for column in range(sums.shape[1]):
            sums[parents[node], column] += sums[node, column]
