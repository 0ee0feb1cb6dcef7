"""Sets of a table's rows, as bits, so that thousands of rules can be tried on it."""

import numpy as np

from hornbeam.data.table import Features
from hornbeam.kernels.records import Array
from hornbeam.tree.conditions import Condition

_TIERS_PER_DOUBLING = 16


def packed(mask: Array) -> Array:
    octets = np.packbits(mask)
    return np.concatenate([octets, np.zeros(-len(octets) % 8, np.uint8)]).view(np.uint64)


def _by_weight(weights: Array) -> tuple[Array, Array, Array]:
    """Lay rows out so that a word's 64 weigh the same, within about 2%, and counting bits is enough to weigh a set.

    Returns the row of each bit, whether the bit is more than padding, and the weight of each word's rows.
    """
    steps = np.round(_TIERS_PER_DOUBLING * np.log2(np.maximum(weights / weights.max(), 1e-9)))
    _, tiers, sizes = np.unique(steps, return_inverse=True, return_counts=True)
    words = -(-sizes // 64)
    places = np.arange(64 * words.sum()) - np.repeat(64 * (np.cumsum(words) - words), 64 * words)
    present, rows = places < np.repeat(sizes, 64 * words), np.zeros(len(places), np.intp)
    rows[present] = np.argsort(tiers, kind="stable")
    return rows, present, np.repeat(np.bincount(tiers, weights) / sizes, words)


class RowSets:
    def __init__(self, features: Features, weights: Array | None = None) -> None:
        self.rows: Array | slice = slice(None)  # the row of each bit
        self.word_weights, present = None, np.ones(features.n_rows, bool)
        if weights is not None:
            self.rows, present, self.word_weights = _by_weight(weights)
        self.features, self.everyone = features, packed(present)
        self._columns: dict[int, Array] = {}
        self._passing: dict[Condition, Array] = {}

    def passing(self, condition: Condition) -> Array:
        if (rows := self._passing.get(condition)) is None:
            if condition.column not in self._columns:
                self._columns[condition.column] = np.ascontiguousarray(
                    self.features.column(condition.column)[self.rows]
                )
            rows = self._passing[condition] = packed(condition.passes(self._columns[condition.column]))
        return rows

    def meeting(self, conditions: tuple[Condition, ...]) -> Array:
        rows = self.everyone.copy()
        for condition in conditions:
            rows &= self.passing(condition)
        return rows

    def meeting_all_but_one(self, conditions: tuple[Condition, ...]) -> Array:
        """A set for each condition left out, and last the set that meets them all."""
        each = [self.passing(condition) for condition in conditions]
        sets = np.empty((len(each) + 1, len(self.everyone)), np.uint64)
        sets[0] = self.everyone
        for at, rows in enumerate(each):
            np.bitwise_and(sets[at], rows, out=sets[at + 1])
        later = self.everyone.copy()
        for at in range(len(each) - 1, 0, -1):
            later &= each[at]
            sets[at - 1] &= later
        return sets

    def weight(self, sets: Array) -> Array:
        """Of one set, or of each in a stack."""
        counts = np.bitwise_count(sets)
        return counts.sum(axis=-1, dtype=np.int32) if self.word_weights is None else counts @ self.word_weights
