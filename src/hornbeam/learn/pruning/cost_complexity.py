"""Cost-complexity pruning: the sequence of a tree's best subtrees as the price of a leaf rises."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec import structs

from hornbeam.errors import OptionError
from hornbeam.kernels.records import Array, Stop
from hornbeam.learn.classes import loss_matrix
from hornbeam.learn.plan import Plan, plan_of
from hornbeam.learn.pruning.rpart import one_pass_alphas
from hornbeam.learn.pruning.weakest_links import weakest_links
from hornbeam.tree.record import SizePoint
from hornbeam.tree.tree import Tree

_SAME = 1 + 1e-9  # alphas that differ by a smaller factor are one
_IMPURITY_SHARE = 1e-4  # enough to rank the splits that correct no error


def _bounded_errors(tree: Tree) -> Array:
    """A node's monotonic bounds come from above it, so no pruning changes them."""
    plain = replace(tree, policy=structs.replace(tree.policy, shrink=0.0), stored=None)
    if tree.is_classifier:
        return (tree.counts * loss_matrix(tree.policy, 2).T[tree.decide(plain.values)]).sum(axis=1)
    return tree.nodes["weight"] * (tree.nodes["impurity"] + tree.errors(tree.centres, plain.values))


def errors_of(tree: Tree) -> Array:
    """What each node would lose on its training rows, were it a leaf: its errors' cost, or its loss in regression."""
    if tree.policy.directions and tree.loss.is_additive:
        return _bounded_errors(tree)
    if not tree.is_classifier:
        return tree.nodes["weight"] * tree.nodes["impurity"]
    if tree.policy.costs or tree.policy.class_scale:
        return (tree.counts @ loss_matrix(tree.policy, tree.schema.n_classes)).min(axis=1)
    return tree.nodes["weight"] - tree.counts.max(axis=1)


def risks_of(tree: Tree, plan: Plan) -> Array:
    """What a leaf's price is set against: impurity under `ccp_alpha`, and otherwise errors."""
    impurities = tree.nodes["weight"] * tree.nodes["impurity"]
    if plan.ccp_alpha is not None:
        return impurities
    return errors_of(tree) + (plan.cp is None and tree.is_classifier) * _IMPURITY_SHARE * impurities


class Sequence(NamedTuple):
    """A tree's subtrees. At some alpha, or price of a leaf, the nodes whose own alpha is higher stay split."""

    tree: Tree
    risks: Array
    alphas: Array  # by node: 0 at a leaf, and never above the parent's

    def steps(self, floor: float = 0.0) -> Array:
        """For each subtree from the smallest on, the least alpha that gives it. The last is `floor`."""
        alphas = np.unique(self.alphas[np.isfinite(self.alphas) & (self.alphas > floor * _SAME)])[::-1]
        return np.append(alphas[np.diff(np.log(alphas), prepend=np.inf) < -np.log(_SAME)], floor)

    def totals(self, by_node: Array, alphas: Array) -> Array:
        """At each alpha, the sum over the subtree's leaves of a quantity whose first axis is the nodes."""
        inner = np.flatnonzero(~self.tree.is_leaf)
        changes = np.add.reduceat(by_node, self.tree.nodes["child"][inner]) - by_node[inner]
        order = np.argsort(-self.alphas[inner])
        n_split = np.searchsorted(-self.alphas[inner][order], -alphas * _SAME)
        return np.cumsum(np.concatenate([by_node[:1], changes[order]]), axis=0)[n_split]

    def at(self, alpha: float) -> Tree:
        return self.tree.collapsed(self.alphas <= alpha * _SAME, Stop.PRUNED)

    def table(self, steps: Array) -> list[SizePoint]:
        errors = errors_of(self.tree)
        leaves = self.totals(np.ones(len(errors)), steps).round().astype(int)
        columns = leaves, steps / (self.risks[0] or 1), np.maximum(self.totals(errors, steps), 0) / (errors[0] or 1)
        return [SizePoint(*point) for point in zip(*(column.tolist() for column in columns), strict=True)]


def optimal_sequence(tree: Tree, risks: Array) -> Sequence:
    alphas = np.empty(size := len(tree.nodes))
    weakest_links(tree.nodes, risks, alphas, np.empty((size, 2)), np.empty((size, 2), np.int64))
    alphas[alphas < 1e-13 * risks[0]] = 0.0  # what rounding leaves of no saving at all
    return Sequence(tree, risks, alphas)


def sequence_of(tree: Tree, plan: Plan, least_alpha: float | None = None) -> Sequence:
    """A fold's tree is told the `least_alpha` in use, since its own root does not set it."""
    risks = risks_of(tree, plan)
    if plan.prunes_in_one_pass and set(tree.nodes["n_children"].tolist()) <= {0, 2}:
        least_alpha = (plan.cp or 0.0) * risks[0] if least_alpha is None else least_alpha
        return Sequence(tree, risks, one_pass_alphas(tree, risks, least_alpha))
    return optimal_sequence(tree, risks)


def given_alpha(sequence: Sequence, plan: Plan) -> float:
    """The price of a leaf that `cp` or `ccp_alpha` sets; 0 where neither does."""
    return (plan.cp or 0.0) * sequence.risks[0] + (plan.ccp_alpha or 0.0) * sequence.tree.nodes["weight"][0]


def size_table(tree: Tree) -> tuple[SizePoint, ...]:
    """The sizes that the fit validated, or else the tree's own subtrees."""
    if tree.record.sizes:
        return tree.record.sizes
    plan = plan_of(tree)
    sequence = sequence_of(tree, plan)
    least = sequence.alphas[~tree.is_leaf].min(initial=np.inf)
    return tuple(sequence.table(sequence.steps(alpha if (alpha := given_alpha(sequence, plan)) < least else 0.0)))


def pruned_to(tree: Tree, leaves: int | None = None, cp: float | None = None) -> Tree:
    """The largest subtree of the sequence that has at most `leaves` leaves, or else the one that `cp` gives."""
    if (leaves is None) == (cp is None):
        raise OptionError("Give either leaves or cp.")
    wanted = cp if leaves is None else leaves
    if not (isinstance(wanted, int | float | np.number) and wanted >= (leaves is not None)):
        raise OptionError(f"leaves must be at least 1 and cp at least 0, not {wanted!r}.")
    sequence = sequence_of(tree, plan_of(tree))
    if leaves is None:
        smaller = sequence.at(wanted * sequence.risks[0])
    else:
        steps = sequence.steps()
        fitting = int((sequence.totals(np.ones(len(tree.nodes)), steps) < leaves + 0.5).sum())
        smaller = tree if tree.n_leaves <= leaves else sequence.at(steps[max(fitting - 1, 0)])
    return tree if smaller is tree else replace(smaller, record=structs.replace(tree.record, estimate=None))
