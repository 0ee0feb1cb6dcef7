"""Choosing alpha, which is the price of a leaf, and so the size of the default tree, from held-out losses."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import structs

from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.lookahead.objective import Objective
from hornbeam.learn.plan import Plan
from hornbeam.learn.pruning.cost_complexity import Sequence
from hornbeam.learn.validation.curves import FoldTree, curve_of
from hornbeam.learn.validation.folds import Fold, fold_numbers, folds_from, folds_of, later_folds
from hornbeam.learn.validation.held_out import COST, PARTS, SMOOTH, WEIGHT, HeldOut, held_out
from hornbeam.tree.tree import Tree

TEXTBOOK_ROWS = 25  # fewer cannot be validated
ENOUGH_ROWS = 4000  # to hold out, over all folds
N_FOLDS, _MOST_FOLDS = 5, 10
_PILOT_SHRINK = 2.0  # in rows that tell much
_AMPLE_GAIN = 0.3  # where the best size saves less of the loss, the penalty falls in step, or it would take it all


class Balance(NamedTuple):
    """How a size and a shrinkage are chosen. Losses are shares of the lone leaf's.

    The penalty and the usual alpha fall with the least loss on the curve, so a table without noise is fitted exactly.
    """

    smooth: float  # the part of the loss that is the probabilities'; the rest is the decisions'
    size_penalty: float  # what multiplying the leaves by e must save
    usual_alpha: float  # in rows' risk: about what the best split of noise saves
    prior_weight: float  # of a prior at that alpha, over the number of rows: few rows validate badly
    shrinks: tuple[float, ...]  # the candidates, in rows of average weight; for counts, in rows above 0


LABELS = Balance(0.4, 0.06, 6.7, 10.0, (1.0, 3.0, 9.0, 27.0))
RANKS = Balance(0.8, 0.005, 2.5, 12.0, (1.0, 9.0, 27.0, 81.0, 243.0))
NUMBERS = Balance(0.0, 0.045, 6.0, 3.0, (0.0, 1.0, 3.0, 9.0, 27.0))
COUNTS = Balance(0.0, 0.005, 4.0, 9.0, (1.0, 3.0, 9.0, 27.0))


def validation_folds(table: Table, plan: Plan) -> list[Fold]:
    """Small tables repeat their folds, and large ones use only a few. A count of 0 tells little, and is not counted."""
    if plan.cv is not None:
        return folds_of(table, plan.cv, plan.seed)
    if table.times is not None:
        return later_folds(table)
    rng, folds = np.random.default_rng(plan.seed), []
    telling = np.count_nonzero(table.target) if plan.loss.of_counts else table.n_rows
    wanted = min(max(-(-ENOUGH_ROWS * N_FOLDS // int(telling)), 2), _MOST_FOLDS)
    for _ in range(-(-wanted // N_FOLDS)):
        folds += folds_from(fold_numbers(table, N_FOLDS, rng))
    return folds if len(folds) > N_FOLDS else folds[:wanted]


def slices_of(table: Table, folds: list[Fold]) -> Array:
    """A part for each row, whatever its fold. Rows that err together stay together: a group's, or a period's."""
    if table.times is None:
        return (np.arange(table.n_rows) if table.groups is None else table.groups) % PARTS
    rows, slices = np.unique(np.concatenate([rows for _, rows in folds])), np.zeros(table.n_rows, np.int64)
    slices[rows[np.argsort(table.times[rows], kind="stable")]] = np.arange(len(rows)) * PARTS // len(rows)
    return slices


def shrunk(tree: Tree, rows: float) -> Tree:
    """With estimates that are pulled toward their parents' by so many rows of average weight."""
    root = tree.nodes[0]
    return replace(tree, policy=structs.replace(tree.policy, shrink=float(rows * root["weight"] / root["rows"])))


@dataclass
class Validation:
    """The folds' trees along a ladder of alphas. Step 0 is the lone leaf."""

    whole: Sequence
    trees: list[FoldTree]
    objective: Objective
    n_held_out: float  # the distinct rows
    folds: list[Fold]
    parts: Array  # by row

    @cached_property
    def shares(self) -> Array:
        """The alphas, as shares of the lone leaf's risk, which no split can save more than."""
        return 2 ** (-np.arange(2 * np.log2(self.whole.tree.nodes["rows"][0]) + 10) / 2)

    @cached_property
    def alphas(self) -> Array:
        """Per unit of weight."""
        alphas = self.shares * self.whole.risks[0] / self.whole.tree.nodes["weight"][0]
        alphas[0] *= 2  # a fold's root may be riskier
        return alphas

    @cached_property
    def leaves(self) -> Array:
        tree = self.whole.tree
        return self.whole.totals(np.ones(len(tree.nodes)), self.alphas * tree.nodes["weight"][0]).round()

    @property
    def unit(self) -> float:
        """Of a regression's measures."""
        return float(self.whole.tree.nodes["impurity"][0]) or 1.0

    def measures(self, rows: HeldOut, tree: Tree, class_shares: Array | None = None) -> Array:
        return rows.measures(tree, self.unit, ranking=self.objective.ranking, class_shares=class_shares)

    @cached_property
    def curve(self) -> Array:
        """Steps x parts x measures."""

        def measure(rows: HeldOut, tree: Tree) -> Array:
            return self.measures(
                rows, tree if tree.policy.shrink else shrunk(tree, _PILOT_SHRINK / self.objective.rarity)
            )

        return curve_of(self.trees, self.alphas, measure)

    @property
    def balance(self) -> Balance:
        if self.whole.tree.is_classifier:
            return RANKS if self.objective.ranking else LABELS
        if not self.whole.tree.loss.of_counts:
            return NUMBERS
        return COUNTS._replace(shrinks=tuple(shrink / self.objective.rarity for shrink in COUNTS.shrinks))

    def mixed(self, losses: Array, lone: Array) -> Array:
        """One number for each set of losses, as a share of the lone leaf's."""
        smooth = self.balance.smooth
        shares = losses / np.where(lone > 0, lone, 1.0)
        return (1 - smooth) * shares[..., COST] + smooth * shares[..., SMOOTH]

    def best_step(self, without: int | None = None) -> int:
        """The step at which loss and size balance best, judged on every part or on all but one."""
        curve = self.curve[:, np.arange(PARTS) != without].sum(axis=1)
        lone, steps = curve[0], np.arange(len(curve))
        if not lone[WEIGHT] or not lone[SMOOTH]:
            return 0
        losses = self.mixed(curve, lone)
        _, penalty, usual, prior_weight, _ = self.balance
        noise, n_rows = np.sqrt(max(losses.min(), 1e-4)), self.whole.tree.nodes["rows"][0]
        n_rows = n_rows * min(4 * self.objective.rarity, 1)  # as many rows of even classes tell as much
        penalty *= np.clip((1 - losses.min()) / _AMPLE_GAIN, 0, 1)
        totals = losses + penalty * noise * np.log(self.leaves)
        nearness = np.exp(-((steps[:, None] - steps) ** 2) / 2)
        totals = nearness @ totals / nearness.sum(axis=1)
        totals += prior_weight / n_rows * np.log(self.shares * n_rows / (usual * noise**0.5)) ** 2
        # Some size will beat the lone leaf by luck, but hardly by this much.
        clear = (curve[:, SMOOTH] < lone[SMOOTH] * (1 - 2 / self.n_held_out)) | (
            curve[:, COST] < lone[COST] * (1 - 2.5 / np.sqrt(self.n_held_out))
        )
        return int(np.argmin(np.where(clear, totals, np.inf)))


def effective_rows(table: Table, rows: Array) -> float:
    """The number of equally heavy rows that would give as sure a mean."""
    if table.weights is None:
        return len(rows)
    weights = table.weights[rows] / table.weights[rows].max()
    return float(weights.sum() ** 2 / (weights**2).sum())


def parts_of(table: Table, folds: list[Fold]) -> Array:
    """A row's part follows from the first fold that holds it out; it is -1 if none does."""
    parts = np.full(table.n_rows, -1)
    for index, (_, rows) in reversed(list(enumerate(folds))):
        parts[rows] = index % PARTS if len(folds) > 1 else slices_of(table, folds)[rows]
    return parts


def validated(whole: Tree, trees: list[Tree], table: Table, folds: list[Fold], objective: Objective) -> Validation:
    """The validation of a tree of all the rows by a tree for each fold."""
    parts = parts_of(table, folds)
    fold_trees = [
        FoldTree(objective.sequence(tree), held_out(tree, table, rows, parts))
        for tree, (_, rows) in zip(trees, folds, strict=True)
    ]
    n_held_out = effective_rows(table, np.flatnonzero(parts >= 0))
    return Validation(objective.sequence(whole), fold_trees, objective, n_held_out, folds, parts)
