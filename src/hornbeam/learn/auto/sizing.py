"""Choosing alpha, which is the price of a leaf, and so the size of the default tree, from held-out losses."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from msgspec import structs

from hornbeam.kernels.records import Array
from hornbeam.learn.plan import Plan
from hornbeam.learn.pruning.cost_complexity import Sequence
from hornbeam.learn.validation.curves import FoldTree, curve_of
from hornbeam.learn.validation.held_out import COST, PARTS, SMOOTH, WEIGHT, HeldOut
from hornbeam.tree.tree import Tree

TEXTBOOK_ROWS = 25  # fewer cannot be validated
SHRINKS = (1.0, 2.5, 10.0, 40.0, 160.0, 640.0, 2560.0)  # in rows of average weight; the last are for rare events
# Twice the share of the lone leaf's loss that e times the leaves must save, where the best tree saves half.
PENALTIES = {"labels": 0.08, "probabilities": 0.032, "numbers": 0.065}
_FAINT = 0.2  # where the best tree saves less of the loss, the penalty falls in step, or it would take it all
EVIDENCE = 4.0  # noise seldom makes the held-out rows e to this power likelier than the lone leaf does


def penalty_factor(losses: Array) -> float:
    """From each size's share of the lone leaf's loss. It falls to 0 where a model can save everything, or nothing."""
    least = min(max(losses.min(), 1e-4), 1.0)
    return float(np.sqrt(least * (1 - least) * min((1 - least) / _FAINT, 1)))


def shrunk(tree: Tree, rows: float | None) -> Tree:
    """With estimates that are pulled toward their parents' by so many rows of average weight; with None, as it is."""
    if rows is None:
        return tree
    root = tree.nodes[0]
    return replace(tree, policy=structs.replace(tree.policy, shrink=float(rows * root["weight"] / root["rows"])))


@dataclass
class Validation:
    """The folds' trees along a ladder of alphas. Step 0 is the lone leaf."""

    whole: Sequence
    trees: list[FoldTree]
    n_held_out: float  # the distinct rows
    plan: Plan
    class_shares: Array | None  # turn each class's weight in the table into its weight among new rows

    @property
    def for_labels(self) -> bool:
        return self.plan.scoring == "accuracy"

    @cached_property
    def shrinks(self) -> tuple[float | None, ...]:
        """The candidates, or None for the one that was given. A probability or a rate of 0 could not be scored."""
        if "shrink" in (self.plan.given or {}):
            return (None,)
        return SHRINKS if self.whole.tree.is_classifier or self.plan.loss.needs_positive else (0.0, *SHRINKS)

    @cached_property
    def alphas(self) -> Array:
        """Per unit of weight. No split can save more than the lone leaf's risk."""
        root = self.whole.tree.nodes[0]
        alphas = 2 ** (-np.arange(2 * np.log2(root["rows"]) + 10) / 2) * self.whole.risks[0] / root["weight"]
        alphas[0] *= 2  # a fold's root may be riskier
        return alphas

    @cached_property
    def leaves(self) -> Array:
        tree = self.whole.tree
        return self.whole.totals(np.ones(len(tree.nodes)), self.alphas * tree.nodes["weight"][0]).round()

    def measures(self, rows: HeldOut, tree: Tree) -> Array:
        """Nodes x shrinks x parts x measures."""
        unit = float(self.whole.tree.nodes["impurity"][0]) or 1.0
        measures = [rows.measures(shrunk(tree, shrink), unit, self.class_shares) for shrink in self.shrinks]
        if self.shrinks == (None,) and tree.is_classifier and not tree.policy.shrink:  # or a miss would rule out a size
            measures[0][..., SMOOTH] = rows.measures(shrunk(tree, SHRINKS[0]), unit, self.class_shares)[..., SMOOTH]
        return np.stack(measures, axis=1)

    @cached_property
    def curve(self) -> Array:
        """Steps x shrinks x parts x measures."""
        return curve_of(self.trees, self.alphas, self.measures)

    def merits(self, losses: Array, lone: Array, with_errors: bool) -> Array:
        """One number for each set of measures, as a share of the lone leaf's."""
        shares = losses / np.where(lone > 0, lone, 1.0)
        return (shares[..., SMOOTH] + shares[..., COST]) / 2 if with_errors else shares[..., SMOOTH]

    @property
    def saved(self) -> float:
        """The share of the lone leaf's loss that the best size saves."""
        losses = self.curve[..., SMOOTH].sum(axis=2)
        return float(1 - losses.min() / losses[0, 0]) if losses[0, 0] else 0.0

    def _evidence(self, curve: Array) -> Array:
        """By step: the log of how much likelier the held-out rows are under the tree than under the lone leaf."""
        lone, saved = curve[0, 0], curve[0, 0, SMOOTH] - curve[..., SMOOTH].min(axis=1)
        return self.n_held_out * saved / (lone[WEIGHT] if self.whole.tree.is_classifier else 2 * lone[SMOOTH])

    def totals(self, without: int | None = None) -> Array:
        """By step, the loss and the penalty on size, on every part or all but one. Infinite where it may be luck."""
        curve = self.curve[:, :, np.arange(PARTS) != without].sum(axis=2)
        lone, steps = curve[0, 0], np.arange(len(curve))
        if not lone[WEIGHT] or not lone[SMOOTH]:
            return np.full(len(curve), np.inf)
        losses = self.merits(curve, lone, self.for_labels).min(axis=1)
        kind = "labels" if self.for_labels else "probabilities" if self.whole.tree.is_classifier else "numbers"
        totals = losses + PENALTIES[kind] * penalty_factor(losses) * np.log(self.leaves)
        nearness = np.exp(-(((steps[:, None] - steps) / 2) ** 2) / 2)  # a dip that its neighbours lack is luck
        return np.where(self._evidence(curve) > EVIDENCE, nearness @ totals / nearness.sum(axis=1), np.inf)

    def best(self, without: int | None = None) -> int:
        return int(self.totals(without).argmin())
