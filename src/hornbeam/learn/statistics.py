"""Filling in a tree's statistics from the rows that its splits route."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hornbeam.data.table import Table
from hornbeam.kernels.records import SPREAD, Array, copied
from hornbeam.learn.plan import plan_of
from hornbeam.learn.rows import rows_for_fit
from hornbeam.learn.scoring import impurities
from hornbeam.losses.absolute_error import HALF
from hornbeam.tree.answers import decisions_of
from hornbeam.tree.draft import Draft, built
from hornbeam.tree.formulas import input_values
from hornbeam.tree.record import Policy
from hornbeam.tree.routing import Visits, stops, visits, visits_by_rows
from hornbeam.tree.tree import Tree


class LeafSums(NamedTuple):
    """What some rows give a tree's nodes, under an additive loss. Those of several sets of rows can be added."""

    rows: Array  # of every node; the others are of the leaves alone
    weights: Array
    summaries: Array  # as `Tree.summaries`
    errors: Array  # in regression: the weighted loss about those means


def restated(tree: Tree, table: Table) -> Tree:
    """The same splits and fallbacks, with the statistics of a table under the tree's own options."""
    return with_statistics(tree, rows_for_fit(table, plan_of(tree)))


def _rows_reaching(tree: Tree, visited: Visits) -> Array:
    """A row that is spread over several leaves counts once in each node above any of them."""
    size, parents = len(tree.nodes), tree.nodes["parent"]
    whole = visited.shares == 1
    reaching = tree.summed_up(np.bincount(visited.leaves[whole], minlength=size))
    pairs = np.sort(visited.leaves[~whole].astype(np.int64) << 32 | visited.rows[~whole])
    for depth in reversed(tree.by_depth if len(pairs) else []):
        first = np.searchsorted(pairs, depth.start << 32)
        nodes, rows = pairs[first:] >> 32, pairs[first:] & 0xFFFFFFFF
        np.add.at(reaching, nodes, 1)
        pairs = np.sort(np.append(pairs[:first], parents[nodes].astype(np.int64) << 32 | rows))
        pairs = pairs[np.diff(pairs, prepend=-2 << 32) > 0]  # np.unique would hash them, which is far slower
    return reaching


def _pooled(tree: Tree, size: int, groups: Array, weights: Array, y: Array) -> tuple[Array, Array, Array]:
    """Each group's weight, means and weighted loss. Sums are about nearby values, so an offset costs no digits."""
    totals, means = np.bincount(groups, weights, size), np.zeros((size, y.shape[1]))
    means[groups] = y
    for mean, values in zip(means.T, y.T, strict=True):
        mean += np.bincount(groups, weights * (values - mean[groups]), size) / np.where(totals > 0, totals, 1)
    return totals, means, np.bincount(groups, weights * tree.errors(y, means[groups]), size)


def _sums_of(tree: Tree, table: Table, visited: Visits) -> LeafSums:
    (rows, leaves, shares), size, n_classes = visited, len(tree.nodes), tree.schema.n_classes
    y, weights = table.target[rows], shares if table.weights is None else shares * table.weights[rows]
    if not n_classes:
        y = y.reshape(len(rows), tree.schema.n_outputs)
        return LeafSums(_rows_reaching(tree, visited), *_pooled(tree, size, leaves, weights, y))
    counts: Array
    if table.soft_labels is None:
        counts = np.bincount(leaves.astype(np.int64) * n_classes + y, weights, size * n_classes).reshape(size, -1)
    else:
        np.add.at(counts := np.zeros((size, n_classes)), leaves, weights[:, None] * table.soft_labels[rows])
    return LeafSums(_rows_reaching(tree, visited), np.bincount(leaves, weights, size), counts, np.zeros(size))


def added(tree: Tree, parts: Sequence[LeafSums]) -> LeafSums:
    if tree.is_classifier:
        return LeafSums(*map(sum, zip(*parts, strict=True)))  # type: ignore[arg-type]
    rows, weights, means, errors = map(np.array, zip(*parts, strict=True))
    filled = np.nonzero(weights)
    totals, means, between = _pooled(tree, len(tree.nodes), filled[1], weights[filled], means[filled])
    return LeafSums(rows.sum(axis=0), totals, means, errors.sum(axis=0) + between)


def leaf_sums(tree: Tree, table: Table, rows: Array | None = None) -> LeafSums:
    parts = (_sums_of(tree, table, visited) for visited in visits_by_rows(tree, table.features, rows))
    return reduce(lambda first, second: added(tree, [first, second]), parts)


def with_sums(tree: Tree, sums: LeafSums) -> Tree:
    nodes, summaries, errors = copied(tree.nodes), sums.summaries.astype(float), sums.errors.astype(float)
    nodes["rows"], nodes["weight"] = sums.rows, tree.summed_up(sums.weights.astype(float))
    if tree.is_classifier:
        nodes["impurity"] = impurities(summaries := tree.summed_up(summaries), tree.loss)
        return with_gains(replace(tree, nodes=nodes, summaries=summaries))
    for above, depth in reversed(list(pairwise(tree.by_depth))):
        filled = depth.start + np.flatnonzero(nodes["weight"][depth])
        parents, size = nodes["parent"][filled] - above.start, above.stop - above.start
        _, means, between = _pooled(tree, size, parents, nodes["weight"][filled], summaries[filled])
        summaries[above] += means  # 0 at a leaf, as the node's own were 0 at a split
        errors[above] += between + np.bincount(parents, errors[filled], size)
    nodes["impurity"] = errors / np.where(nodes["weight"] > 0, nodes["weight"], 1)
    return with_gains(replace(tree, nodes=nodes, summaries=summaries))


def _with_medians(tree: Tree, table: Table, rows: Array | None) -> Tree:
    """The rows rise from their leaves, a depth at a time, in the order of their targets."""
    visited, nodes, medians = visits(tree, table.features, rows), copied(tree.nodes), np.zeros(len(tree.nodes))
    rows, reached, weights = (array[np.argsort(table.target[visited.rows])] for array in visited)
    y, weights = table.target[rows], weights if table.weights is None else weights * table.weights[rows]
    nodes["rows"], nodes["impurity"] = _rows_reaching(tree, visited), 0.0
    nodes["weight"] = totals = tree.summed_up(np.bincount(reached, weights, len(nodes)).astype(float))
    for depth in reversed(tree.by_depth):
        here = np.flatnonzero(reached >= depth.start)
        here = here[np.argsort(reached[here], kind="stable")]
        filled, firsts = np.unique(reached[here], return_index=True)
        passed = np.cumsum(shares := weights[here] / totals[reached[here]])
        before = (passed - shares)[firsts]
        low, high = (y[here[np.searchsorted(passed, before + half)]] for half in HALF)
        medians[filled] = low / 2 + high / 2
        nodes["impurity"][filled] = np.add.reduceat(shares * np.abs(y[here] - medians[reached[here]]), firsts)
        reached[here] = nodes["parent"][reached[here]]
    return with_gains(replace(tree, nodes=nodes, summaries=medians[:, None]))


def with_statistics(tree: Tree, table: Table, rows: Array | None = None) -> Tree:
    """Those of a table, or of some of its rows, under the tree's own loss."""
    tree = with_sums(tree, leaf_sums(tree, table, rows)) if tree.loss.is_additive else _with_medians(tree, table, rows)
    return with_formula_statistics(tree, table if rows is None else table.take(rows)) if tree.formulas else tree


def with_formula_statistics(tree: Tree, table: Table) -> Tree:
    """Each leaf's error, and the mean and variance of each term's input. The formulas stay as they are."""
    formulas, leaves, size = tree.linear, stops(tree, table.features), len(tree.nodes)
    weights = np.ones(table.n_rows) if table.weights is None else table.weights
    totals = tree.summed_up(np.bincount(leaves, weights, size))

    def means(values: Array) -> Array:
        return tree.summed_up(np.bincount(leaves, weights * values, size)) / np.where(totals > 0, totals, 1)

    terms, decisions = formulas.terms.copy(), decisions_of(tree, table.features)
    with np.errstate(all="ignore"):
        for record in formulas.inputs:
            own, values = (
                terms["column"] == record["column"],
                input_values(table.features.column(record["column"]), record),
            )
            centre = values.mean()  # sums about it lose no digits to an offset
            first, second = (means(power)[terms["node"][own]] for power in (values - centre, (values - centre) ** 2))
            terms["mean"][own], terms["variance"][own] = centre + first, np.maximum(second - first**2, 0)
        errors = decisions != table.target if tree.is_classifier else tree.errors(table.target, decisions)
        errors = np.where(tree.is_leaf, np.maximum(means(errors), 0), 0.0)
    return replace(tree, formulas=replace(formulas, terms=terms, errors=errors))


def lone_leaf(table: Table, policy: Policy) -> Tree:
    return with_statistics(replace(built(Draft(), table.schema), policy=policy), table)


def with_gains(tree: Tree) -> Tree:
    """With the gains and shares that follow from the nodes' weights and impurities."""
    nodes, size = copied(tree.nodes), len(tree.nodes)
    totals, parents = nodes["weight"], nodes["parent"][1:]
    divisors = np.where(totals > 0, totals, 1)
    below = np.bincount(parents, (totals * nodes["impurity"])[1:], size)
    nodes["gain"] = ~tree.is_leaf * np.maximum(nodes["impurity"] - below / divisors, 0)
    spread = nodes["fallback"][parents] == SPREAD
    nodes["share"][1:] = np.where(spread, nodes["share"][1:], totals[1:] / divisors[parents])
    return replace(tree, nodes=nodes)
