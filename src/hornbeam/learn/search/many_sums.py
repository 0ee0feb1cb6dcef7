"""The engine's scorer, for Python to call on many sums at once."""

from hornbeam.kernels.jit import kernel, reference
from hornbeam.kernels.records import Array
from hornbeam.learn.search.gains import class_impurity, part_gain
from hornbeam.learn.search.state import Sums


@kernel
def fill_impurities(loss: int, counts: Array, weights: Array, impurities: Array) -> None:
    for index in range(len(counts)):
        impurities[index] = class_impurity(loss, counts, index, weights[index]) if weights[index] > 0 else 0.0


@kernel
def fill_part_gains(sums: Sums, gains: Array) -> None:
    """Each row of sums but the last is a branch, and the last is the whole."""
    s = reference(sums)
    for part in range(len(gains)):
        gains[part] = part_gain(s, part, len(gains))
