"""Monotonic constraints. Below a split on a constrained column, the middle of its two values bounds both subtrees.

The bounds are applied whenever values are worked out, so they hold after any pruning, refitting or shrinkage.
"""

from typing import TYPE_CHECKING

import numpy as np

from hornbeam.errors import OptionError
from hornbeam.kernels.records import PASS, Array

if TYPE_CHECKING:
    from hornbeam.tree.tree import Tree


def _branches_in_order(tree: "Tree", node: int) -> list[int]:
    """The branches that a column's values take, from the least value up, without repeats."""
    split = tree.splits_of(node)[0]
    branches = list(split.branches)
    if split.by_level:
        listed, other = dict(zip(split.points, branches, strict=True)), split.other
        other = int(tree.nodes["fallback"][node]) if other == PASS else other
        branches = [listed.get(level, other) for level in range(len(tree.schema.columns[split.column].levels))]
    return [branch for at, branch in enumerate(branches) if at == 0 or branch != branches[at - 1]]


def split_directions(tree: "Tree") -> Array:
    """By node: 1 where its second branch may not predict less than its first, -1 for the reverse, and else 0."""
    nodes, inner = tree.nodes, np.flatnonzero(~tree.is_leaf)
    by_column = np.zeros(len(tree.schema.columns), np.int8)
    by_column[list(tree.policy.directions)] = list(tree.policy.directions.values())
    for index in tree.split_columns if tree.policy.directions and tree.schema.sums else ():
        if (own := tree.schema.columns[index]).parts and by_column[tree.schema.sources(index)].any():
            raise OptionError(f"An oblique split on {own.name} would break monotonic_cst.")
    surrogates = np.delete(tree.splits["column"], nodes["split"][inner])
    for column in surrogates[by_column[surrogates] != 0].tolist():
        raise OptionError(f"A surrogate split on {tree.schema.columns[column].name!r} would break monotonic_cst.")
    splits, directions = tree.splits[nodes["split"][inner]], np.zeros(len(nodes), np.int8)
    directions[inner] = by_column[splits["column"]]
    plain = (splits["by_level"] == 0) & (splits["stop"] - splits["start"] == 2) & (nodes["n_children"][inner] == 2)
    plain &= (tree.branches[splits["start"]] == 0) & (tree.branches[splits["stop"] - 1] == 1)
    for node in inner[~plain & (directions[inner] != 0)].tolist():
        order = _branches_in_order(tree, node)
        if len(order) > 1 and (sorted(order) != [0, 1] or nodes["n_children"][node] > 2):
            name = tree.schema.columns[tree.splits_of(node)[0].column].name
            raise OptionError(f"Under monotonic_cst, a split on {name!r} must cut its order in two.")
        directions[node] *= order[-1] - order[0]
    return directions


class Bounds:
    """The least and the most that each node may predict: its value, or the probability of the second class."""

    def __init__(self, tree: "Tree") -> None:
        self.nodes, self.directions = tree.nodes, split_directions(tree)
        self.lower, self.upper = np.full(len(tree.nodes), -np.inf), np.full(len(tree.nodes), np.inf)

    def applied(self, depth: slice, values: Array) -> Array:
        """The values of the nodes at one depth, within their bounds. Call it for each depth below the root, in turn."""
        parents, nodes = self.nodes["parent"][depth], np.arange(depth.start, depth.stop)
        lower, upper, directions = self.lower[parents], self.upper[parents], self.directions[parents]
        values, bound = values.clip(lower, upper), directions != 0
        is_second = nodes > self.nodes["child"][parents]
        siblings = np.where(bound, nodes + 1 - 2 * is_second, nodes) - depth.start
        middles, is_higher = values / 2 + values[siblings] / 2, is_second == (directions > 0)
        self.lower[depth] = np.where(bound & is_higher, middles, lower)
        self.upper[depth] = np.where(bound & ~is_higher, middles, upper)
        return values.clip(self.lower[depth], self.upper[depth])


def check_monotonic(tree: "Tree") -> None:
    """Refuse a tree in which a value or label that a person gave goes against a constraint."""
    if not tree.policy.directions:
        return
    directions, nodes = split_directions(tree), tree.nodes
    for answers in tree.values[:, -1], tree.decisions.astype(float):
        least, most = np.where(tree.is_leaf, answers, np.inf), np.where(tree.is_leaf, answers, -np.inf)
        for depth in reversed(tree.by_depth[1:]):
            np.minimum.at(least, nodes["parent"][depth], least[depth])
            np.maximum.at(most, nodes["parent"][depth], most[depth])
        bound = np.flatnonzero(directions)
        lower, higher = (nodes["child"][bound] + (sign * directions[bound] > 0) for sign in (-1, 1))
        for node in bound[most[lower] > least[higher]].tolist():
            raise broken_at(tree, node)


def broken_at(tree: "Tree", node: int) -> OptionError:
    column = tree.splits_of(node)[0].column
    target, about_last = tree.schema.target, tree.policy.positive != 0
    what = f"the probability of {target.classes[-1 if about_last else 0]!r}" if target.classes else repr(target.name)
    way = "fall" if (tree.policy.directions[column] > 0) == about_last else "rise"
    name = tree.schema.columns[column].name
    return OptionError(f"That would let {what} {way} as {name!r} rises, which monotonic_cst forbids.")
