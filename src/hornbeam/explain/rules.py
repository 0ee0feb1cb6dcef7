"""A tree as a rule per leaf."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hornbeam.data.table import Features, Table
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
    direct: Condition | None  # what the branches without surrogates ask
    detour: Detour | None = None  # the last of the others

    def __and__(self, later: "Clause") -> "Clause":
        sure = self.sure & later.sure
        detour = replace(later.detour, earlier=self.detour) if later.detour else self.detour
        if not detour:
            return Clause(sure, sure)
        direct = self.direct & later.direct if self.direct and later.direct else self.direct or later.direct
        return Clause(sure, direct, detour)

    def detours(self) -> list[Detour]:
        """From the root down."""
        detours, detour = [], self.detour
        while detour:
            detours.append(detour)
            detour = detour.earlier
        return detours[::-1]

    def passes(self, features: Features) -> Array:
        passing = np.ones(features.n_rows, bool)
        if self.direct:
            passing = self.direct.passes(features.column(self.direct.column))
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
        Clause(sure, None, Detour([side[b] for side in sides], unplaced, b == fallback))
        for b, sure in enumerate(conditions)
    ]


def narrowed(clauses: dict[int, Clause], clause: Clause) -> dict[int, Clause]:
    """A path's clauses, by column, after one more branch."""
    column = clause.sure.column
    return {**clauses, column: clauses[column] & clause if column in clauses else clause}


def leaf_clauses(tree: Tree, *, in_order: bool = False) -> Iterator[tuple[int, list[Clause]]]:
    """Each leaf, with a clause for each column on its path. Leaves share the clauses that they can.

    `in_order` is for a list in which the first rule that a row meets decides. There a node's last branch needs no
    clause, so the one with the most leaves comes last.
    """
    sizes = tree.summed_up(np.ones(len(tree.nodes), int)).tolist() if in_order else []
    stack: list[tuple[int, dict[int, Clause]]] = [(0, {})]
    while stack:
        node, clauses = stack.pop()
        if tree.is_leaf[node]:
            yield node, list(clauses.values())
            continue
        branches = list(zip(tree.children(node), branch_clauses(tree, node), strict=True))[::-1]
        if in_order:
            branches.sort(key=lambda branch: -sizes[branch[0]])
            stack.append((branches.pop(0)[0], clauses))
        stack.extend((child, narrowed(clauses, clause)) for child, clause in branches)


def class_rows(tree: Tree) -> Array | None:
    """Nodes x classes: each class's rows, with `class_weight` undone. None where rows have weights of their own."""
    factors = np.array(tree.record.class_weights or 1.0)
    counts = tree.counts / np.where(factors > 0, factors, 1)
    unknown = tree.record.options.get("class_weight") is not None and not tree.record.class_weights
    return None if unknown or _weigh_otherwise(tree, counts.sum(axis=1)) else counts


def _weigh_otherwise(tree: Tree, weights: Array) -> bool:
    """Than one each. Sharing rows among branches can only lower a weight, and never the root's."""
    rows = tree.nodes["rows"]
    return bool(not np.isclose(rows[0], weights[0]) or (weights > rows * (1 + 1e-9)).any())


def is_weighted(tree: Tree) -> bool:
    """Whether the rows had weights, of their own or by class. An exposure is none."""
    if tree.schema.exposure:
        return tree.schema.weighs_exposure
    return tree.record.options.get("class_weight") is not None or _weigh_otherwise(tree, tree.nodes["weight"])


def has_row_weights(tree: Tree) -> bool:
    """Whether figures of the training rows can only be given weighted."""
    return class_rows(tree) is None if tree.is_classifier else is_weighted(tree)


def row_counts(tree: Tree) -> Array:
    """Each node's rows. One that is shared among branches counts in part, unless the rows have weights of their own."""
    return tree.nodes["weight" if tree.spreads and not (tree.schema.exposure or is_weighted(tree)) else "rows"]


def leaf_probabilities(tree: Tree) -> Array:
    """Each node's probability of the class that it predicts, as `predict_proba` gives it."""
    return tree.values[np.arange(len(tree.nodes)), tree.decisions]


class LeafScores(NamedTuple):
    rows: Array
    weights: Array
    means: Array  # the accuracy, or the mean loss; NaN without rows


def scores_centres(tree: Tree) -> bool:
    """Whether the training losses are only known about the centres, which are not quite what the tree predicts."""
    return not tree.loss.is_additive and bool((tree.values != tree.centres)[tree.nodes["weight"] > 0].any())


def leaf_scores(tree: Tree, table: Table | None = None) -> LeafScores:
    """How each leaf does on its rows: in training, or else in a table."""
    size, nodes = len(tree.nodes), tree.nodes
    if table is None:
        counts, totals = row_counts(tree), nodes["weight"]
        if tree.formulas:
            sums = totals * (1 - tree.formulas.errors if tree.is_classifier else tree.formulas.errors)
        elif tree.is_classifier:
            by_class = tree.counts if (rows := class_rows(tree)) is None else rows
            sums, totals = by_class[np.arange(size), tree.decisions], by_class.sum(axis=1)
        else:
            surplus = tree.errors(tree.centres, tree.values) if tree.loss.is_additive else 0
            sums = totals * np.maximum(nodes["impurity"] + surplus, 0)
    else:
        from hornbeam.tree.answers import decisions_of
        from hornbeam.tree.routing import visits_in_parts

        by_row = decisions_of(tree, table.features) if tree.formulas else None
        counts, totals, sums = np.zeros((3, size))
        for visitors, leaves, shares in visits_in_parts(tree, table.features):
            weights = shares if table.weights is None else shares * table.weights[visitors]
            pairs = table.target[visitors], tree.decisions[leaves] if by_row is None else by_row[visitors]
            counts += np.bincount(leaves, shares, size)
            totals += np.bincount(leaves, weights, size)
            sums += np.bincount(leaves, weights * (np.equal if tree.is_classifier else tree.errors)(*pairs), size)
    return LeafScores(counts, totals, np.divide(sums, totals, out=np.full(size, np.nan), where=totals > 0))
