"""Sets of a table's rows, as bits, so that thousands of rules can be tried on it."""

import numpy as np

from hornbeam.data.table import Features
from hornbeam.kernels.records import Array
from hornbeam.tree.conditions import Condition


def packed(mask: Array) -> Array:
    octets = np.packbits(mask)
    return np.concatenate([octets, np.zeros(-len(octets) % 8, np.uint8)]).view(np.uint64)


class RowSets:
    def __init__(self, features: Features, weights: Array | None = None) -> None:
        self.features, self.weights = features, weights
        self.everyone = packed(np.ones(features.n_rows, bool))
        self._columns: dict[int, Array] = {}
        self._passing: dict[Condition, Array] = {}

    def passing(self, condition: Condition) -> Array:
        if (rows := self._passing.get(condition)) is None:
            if condition.column not in self._columns:
                self._columns[condition.column] = np.ascontiguousarray(self.features.column(condition.column))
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
        if self.weights is None:
            return np.bitwise_count(sets).sum(axis=-1, dtype=np.int32)
        return np.unpackbits(sets.view(np.uint8), axis=-1, count=len(self.weights)) @ self.weights
