"""The loop of `HeldOutNumbers`."""

from typing import Any

from numpy import uint64

from hornbeam.kernels.jit import inline, kernel
from hornbeam.kernels.records import Array
from hornbeam.learn.search.gains import divergence


@inline
def _error(loss: int, factors: Array, y: Array, row: int, values: Array, node: int) -> float:
    error = 0.0
    for target in range(len(factors)):
        value = values[uint64(node), target]
        error += factors[target] * divergence(loss, y[row, target] - value, value)
    return error


@kernel
def add_path_losses(loss: int, factors: Array, parents: Array, values: Array, visits: Any, sums: Array) -> None:
    """Add each row to every node on its path, as if that were the leaf. `sums` is nodes x parts x 3.

    They are the weighted sums of the row's error, of its square, and of its product with the root's error.
    """
    leaves, parts, y, weights = visits
    for row in range(len(leaves)):
        node, part, lone = leaves[row], uint64(parts[row]), _error(loss, factors, y, row, values, 0)
        while node >= 0:
            error = _error(loss, factors, y, row, values, node)
            sums[uint64(node), part, 0] += weights[row] * error
            sums[uint64(node), part, 1] += weights[row] * error * error
            sums[uint64(node), part, 2] += weights[row] * error * lone
            node = parents[uint64(node)]
