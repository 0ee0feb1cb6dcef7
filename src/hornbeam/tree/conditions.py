"""What a branch asks of a row, as a set of one column's values."""

import math
from dataclasses import dataclass

from hornbeam.kernels.records import PASS, SPREAD
from hornbeam.tree.tree import Split, Tree

Range = tuple[float | None, float]  # above the first, if there is one, and at most the second


@dataclass(frozen=True)
class Condition:
    """The values that pass: `ranges` in a column of numbers or dates, `levels` in a column with levels."""

    column: int
    ranges: tuple[Range, ...] = ()
    levels: frozenset[int] = frozenset()
    inverted: bool = False  # `levels` lists those that fail, and every other level passes, unseen ones too
    blank: bool = False

    def __and__(self, other: "Condition") -> "Condition":
        """The values that pass two conditions on one column."""
        overlaps = [
            (low if other_low is None else other_low if low is None else max(low, other_low), min(high, other_high))
            for low, high in self.ranges
            for other_low, other_high in other.ranges
        ]
        if self.inverted == other.inverted:
            levels = self.levels | other.levels if self.inverted else self.levels & other.levels
        else:
            levels = other.levels - self.levels if self.inverted else self.levels - other.levels
        ranges = tuple((low, high) for low, high in overlaps if low is None or low < high)
        return Condition(self.column, ranges, levels, self.inverted and other.inverted, self.blank and other.blank)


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


EVERY_NUMBER: tuple[Range, ...] = ((None, math.inf),)
