"""What a branch asks of a row, as a set of one column's values."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from hornbeam.kernels.records import PASS, SPREAD, Array
from hornbeam.tree.tree import Split, Tree

Range = tuple[float | None, float]  # above the first, if there is one, and at most the second
EVERY_NUMBER: tuple[Range, ...] = ((None, math.inf),)


class Condition(Struct, frozen=True):
    """The values that pass: `ranges` in a column of numbers or dates, `levels` in a column with levels."""

    column: int
    ranges: tuple[Range, ...] = ()  # rising, and apart
    levels: frozenset[int] = frozenset()
    inverted: bool = False  # `levels` lists those that fail, and every other level passes, unseen ones too
    blank: bool = False

    def __and__(self, other: "Condition") -> "Condition":
        """The values that pass two conditions on one column."""
        if self.inverted == other.inverted:
            levels = self.levels | other.levels if self.inverted else self.levels & other.levels
        else:
            levels = other.levels - self.levels if self.inverted else self.levels - other.levels
        ranges = _overlaps(self.ranges, other.ranges)
        return Condition(self.column, ranges, levels, self.inverted and other.inverted, self.blank and other.blank)

    def passes(self, values: Array) -> Array:
        """Which of a column's stored cells pass."""
        values = values.astype(np.float64, copy=False)
        passing = np.zeros(len(values), bool)
        if self.levels or self.inverted:
            passing = np.isin(values, list(self.levels), invert=self.inverted)
        for low, high in self.ranges:
            passing |= values <= high if low is None else (values > low) & (values <= high)
        passing[np.isnan(values)] = self.blank
        return passing


def _overlaps(first: tuple[Range, ...], second: tuple[Range, ...]) -> tuple[Range, ...]:
    overlaps, i, j = [], 0, 0
    while i < len(first) and j < len(second):
        (low, high), (other_low, other_high) = first[i], second[j]
        low = low if other_low is None else other_low if low is None else max(low, other_low)
        if low is None or low < min(high, other_high):
            overlaps.append((low, min(high, other_high)))
        i, j = i + (high <= other_high), j + (other_high <= high)
    return tuple(overlaps)


def union(conditions: Sequence[Condition]) -> Condition:
    """The values that pass any of some conditions on one column."""
    ranges: list[Range] = []
    spans = [span for condition in conditions for span in condition.ranges]
    for low, high in sorted(spans, key=lambda span: (span[0] is not None, span[0] or 0)):
        if ranges and (low is None or low <= ranges[-1][1]):
            ranges[-1] = ranges[-1][0], max(high, ranges[-1][1])
        else:
            ranges.append((low, high))
    levels = frozenset(level for condition in conditions if not condition.inverted for level in condition.levels)
    if barred := [condition.levels for condition in conditions if condition.inverted]:
        levels = frozenset.intersection(*barred) - levels
    blank = any(condition.blank for condition in conditions)
    return Condition(conditions[0].column, tuple(ranges), levels, bool(barred), blank)


def opposite(condition: Condition, by_level: bool, *, blank: bool = False) -> Condition:
    """The values that fail a condition, with blanks or without."""
    if by_level:
        return Condition(condition.column, (), condition.levels, not condition.inverted, blank)
    lows = [None, *(high for _, high in condition.ranges)]
    highs = [*(low for low, _ in condition.ranges), math.inf]
    gaps = [(low, high) for low, high in zip(lows, highs, strict=True) if high is not None and low != high]
    return Condition(condition.column, tuple(gaps), blank=blank)


def split_conditions(split: Split, n_branches: int, fallback: int = PASS) -> list[Condition]:
    """A condition for each branch. Values that the split cannot place go to `fallback`, if that is a branch."""
    blank, other = (fallback if branch == PASS else branch for branch in (split.blank, split.other))
    if split.by_level:
        members: list[list[int]] = [[] for _ in range(n_branches)]
        for point, branch in zip(split.points, split.branches, strict=True):
            members[branch].append(int(point))
        sets = [frozenset(levels) for levels in members]
        if other >= 0:
            sets[other] = frozenset(map(int, split.points)) - sets[other]
        return [Condition(split.column, (), sets[b], b == other, b == blank) for b in range(n_branches)]
    ranges: list[list[Range]] = [[] for _ in range(n_branches)]
    for low, high, branch in zip((None, *split.points), split.points, split.branches, strict=False):
        if ranges[branch] and ranges[branch][-1][1] == low:
            low = ranges[branch].pop()[0]
        ranges[branch].append((low, high))
    return [Condition(split.column, tuple(ranges[b]), blank=b == blank) for b in range(n_branches)]


def branch_conditions(tree: Tree, node: int) -> list[Condition]:
    """A condition for each child. A row that meets none is left to the node's surrogates, or is spread."""
    primary, *surrogates = tree.splits_of(node)
    fallback = int(tree.nodes["fallback"][node])
    return split_conditions(primary, len(tree.children(node)), PASS if surrogates or fallback == SPREAD else fallback)


def conditions_of(tree: Tree) -> list[Condition | None]:
    """The condition of the branch that leads to each node; None at the root."""
    conditions: list[Condition | None] = [None]
    for node in (~tree.is_leaf).nonzero()[0].tolist():
        conditions.extend(branch_conditions(tree, node))
    return conditions
