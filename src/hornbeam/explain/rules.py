"""A tree as a rule per leaf."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from hornbeam.data.table import Features
from hornbeam.kernels.records import Array
from hornbeam.tree.conditions import Condition, branch_conditions, opposite, split_conditions, union
from hornbeam.tree.tree import Tree


@dataclass(frozen=True, eq=False, repr=False)
class Detour:
    """One branch of a node with surrogates. The first split that can place a row decides whether it passes."""

    passing: list[Condition]  # of each split, the values that it sends down the branch
    unplaced: list[Condition]  # and those that it cannot place
    fallback: bool  # whether a row passes that none places
    earlier: "Detour | None" = None  # the nearest one above on the same column

    def passes(self, features: Features) -> Array:
        passing = np.full(features.n_rows, self.fallback)
        for sent, unplaced in zip(self.passing[::-1], self.unplaced[::-1], strict=True):
            values = features.column(sent.column)
            passing = sent.passes(values) | unplaced.passes(values) & passing
        return passing


@dataclass(frozen=True)
class Clause:
    """All that the branches above a node ask of one column."""

    sure: Condition  # the values that pass whatever else the row holds
    possible: Condition  # those, and the values that surrogates may let through
    detour: Detour | None = None

    def __and__(self, later: "Clause") -> "Clause":
        sure = self.sure & later.sure
        detour = replace(later.detour, earlier=self.detour) if later.detour else self.detour
        return Clause(sure, self.possible & later.possible if detour else sure, detour)

    def detours(self) -> list[Detour]:
        """From the root down."""
        detours, detour = [], self.detour
        while detour:
            detours.append(detour)
            detour = detour.earlier
        return detours[::-1]

    def passes(self, features: Features) -> Array:
        passing = self.possible.passes(features.column(self.possible.column))
        for detour in self.detours():
            passing &= detour.passes(features)
        return passing


def branch_clauses(tree: Tree, node: int) -> list[Clause]:
    conditions = branch_conditions(tree, node)
    if tree.nodes["n_splits"][node] == 1:
        return [Clause(condition, condition) for condition in conditions]
    splits = tree.splits_of(node)
    sides = [split_conditions(split, len(conditions)) for split in splits]
    unplaced = []
    for split, side in zip(splits, sides, strict=True):
        placed = union(side)
        unplaced.append(opposite(placed, split.by_level, blank=not placed.blank))
    fallback = tree.nodes["fallback"][node]
    return [
        Clause(sure, union([sure, unplaced[0]]), Detour([side[b] for side in sides], unplaced, b == fallback))
        for b, sure in enumerate(conditions)
    ]


def leaf_clauses(tree: Tree) -> Iterator[tuple[int, list[Clause]]]:
    """Each leaf in reading order, with a clause for each column on its path. Leaves share the clauses that they can."""
    stack: list[tuple[int, dict[int, Clause]]] = [(0, {})]
    while stack:
        node, clauses = stack.pop()
        if tree.is_leaf[node]:
            yield node, list(clauses.values())
            continue
        for child, clause in zip(tree.children(node)[::-1], branch_clauses(tree, node)[::-1], strict=True):
            column = clause.sure.column
            stack.append((child, {**clauses, column: clauses[column] & clause if column in clauses else clause}))
