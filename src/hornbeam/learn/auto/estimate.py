"""The last choices about a tree, and what it may claim: its shrinkage, its estimate and its table of sizes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec import structs

from hornbeam.data.table import Table
from hornbeam.kernels.records import Array, Stop
from hornbeam.learn.auto.sizing import Validation, shrunk
from hornbeam.learn.pruning.cost_complexity import errors_of
from hornbeam.learn.validation.held_out import COST, LONE_MISSES, LONE_SQUARES, MISSES, PARTS, PRODUCTS, SQUARES, WEIGHT
from hornbeam.tree.record import Estimate, SizePoint
from hornbeam.tree.tree import Tree

_SHRINKS = {
    "classification": (1.0, 3.0, 9.0, 27.0),
    "regression": (0.0, 1.0, 3.0, 9.0, 27.0),
}  # in rows of average weight


_MISLEADING = 0.1  # of a row's squared miss: about what it adds to those of the trees that train on it
_CLOSE = 0.1  # probabilities that rank alike
_RANKING_SHRINKS = (1.0, 9.0, 27.0, 81.0, 243.0)


class Scored(NamedTuple):
    """A tree whose size was chosen without the rows that it is scored on."""

    tree: Tree
    sums: Array  # as `held_out_sums`
    is_leaf: Array  # parts x nodes


class Verdict(NamedTuple):
    shrink: float | None  # in rows of average weight; None where it was given
    losses: Array  # parts x losses


def pruned_trials(validation: Validation) -> list[Scored]:
    """The trials, cut back for each part to the size that the other parts choose."""
    prices = validation.prices[[validation.best_step(part) for part in range(PARTS)]]
    return [Scored(trial.sequence.tree, trial.sums, trial.leaves_at(prices)) for trial in validation.trials]


def verdict_on(
    validation: Validation, scored: list[Scored], *, fixed_shrink: bool, class_shares: Array | None
) -> Verdict:
    """The best shrinkage, and each part's losses under the one that the other parts choose."""
    shrinks = (None,) if fixed_shrink else _SHRINKS[validation.whole.tree.schema.target.task]
    if validation.objective.ranking and not fixed_shrink:
        shrinks = _RANKING_SHRINKS
    losses = np.zeros((len(shrinks), *validation.curve.shape[1:]))
    for tree, sums, is_leaf in scored:
        for index, shrink in enumerate(shrinks):
            by_node = validation.losses(tree if shrink is None else shrunk(tree, shrink), sums, class_shares)
            losses[index] += np.einsum("pn,npl->pl", is_leaf, by_node)
    merits = validation.mixed(losses, validation.curve[0].sum(axis=0))
    totals = merits.sum(axis=1)
    return Verdict(shrinks[int(totals.argmin())], losses[(totals[:, None] - merits).argmin(axis=0), np.arange(PARTS)])


def _standard_error(losses: Array, n_rows: float) -> Array:
    """Of the mean miss."""
    means = losses / losses[..., WEIGHT, None]
    return np.sqrt(np.maximum(means[..., SQUARES] - means[..., MISSES] ** 2, 0) / n_rows)


def _error_of_r2(total: Array, n_rows: float) -> float:
    """The tree and the lone leaf both miss an extreme row, so the ratio of their errors is steadier than either."""
    means = total / total[WEIGHT]
    ratio = means[MISSES] / (means[LONE_MISSES] or 1)
    variance = means[SQUARES] - 2 * ratio * means[PRODUCTS] + ratio**2 * means[LONE_SQUARES]
    variance = max(variance, 0) + _MISLEADING**2 * means[SQUARES]
    return float(np.sqrt(variance / n_rows) / (means[LONE_MISSES] or 1))


def estimate_of(validation: Validation, verdict: Verdict, n_rows: float, method: str, table: Table) -> Estimate:
    """`table` only tells whether rows err together: in groups, or in periods."""
    total, parts = verdict.losses.sum(axis=0), verdict.losses[verdict.losses[:, WEIGHT] > 0]
    miss, lone = total[[MISSES, LONE_MISSES]] / total[WEIGHT]
    by_part = parts[:, MISSES] / parts[:, WEIGHT]
    if validation.whole.tree.is_classifier:
        unit, error = 1.0, float(_standard_error(total, n_rows))
    elif table.times is not None:  # later rows are scored about their own mean, which may have moved
        unit = validation.variance or 1.0
        error = _error_of_r2(total, n_rows) * lone / unit
    else:
        unit, error = lone or 1.0, _error_of_r2(total, n_rows)
        by_part -= miss / unit * parts[:, LONE_MISSES] / parts[:, WEIGHT]
    if (table.groups is not None or table.times is not None) and len(parts) > 1:
        draws = 1 if table.times is None else 2  # the period to come has its own luck, as the held-out one had
        error = max(error, np.std(by_part, ddof=1) / unit * (draws / len(parts)) ** 0.5)
    error = max(error, 1 / (n_rows + 2))  # no miss in a few rows is no certainty
    baseline = 1 - lone / unit if lone or validation.whole.tree.is_classifier else 0.0
    return Estimate(float(1 - miss / unit), float(error), float(baseline), method)


def sizes_of(validation: Validation, verdict: Verdict, tree: Tree) -> tuple[SizePoint, ...]:
    """The validated sizes, with the fitted tree in the place of the chosen one."""
    whole, best = validation.whole, validation.best_step()
    root, errors, own = whole.tree.nodes[0], errors_of(whole.tree), errors_of(tree)
    prices, leaves, curve = validation.prices * root["weight"], validation.leaves.copy(), validation.curve.sum(axis=1)
    training = np.maximum(whole.totals(errors, prices), 0) / (errors[0] or 1)
    leaves[best], training[best] = tree.n_leaves, own[tree.is_leaf].sum() / (own[0] or 1)
    curve[best] = verdict.losses.sum(axis=0)
    lone = errors[0] / root["weight"] if tree.is_classifier else 1.0
    validated = curve[:, COST] / curve[:, WEIGHT] / (lone or 1)
    misses = curve[:, MISSES] / curve[:, WEIGHT]
    spreads = validated * _standard_error(curve, validation.n_held_out) / np.where(misses > 0, misses, 1)
    steps = np.arange(len(leaves))
    in_order = np.sign(leaves - tree.n_leaves) == np.sign(steps - best)
    listed = np.flatnonzero(in_order)
    listed = listed[np.diff(leaves[listed], append=np.inf) > 0]  # each size at its least price
    columns = leaves.astype(int), np.minimum(prices / (whole.risks[0] or 1), 1.0), training, validated, spreads
    return tuple(SizePoint(*point) for point in zip(*(column[listed].tolist() for column in columns), strict=True))


def without_idle_splits(tree: Tree, *, ranking: bool) -> Tree:
    """Sibling leaves become one where they decide alike, and their probabilities are close or differ by chance."""
    nodes = tree.nodes
    if not tree.is_classifier or len(nodes) == 1:
        return tree
    parents, weights = nodes["parent"][1:], np.maximum(nodes["weight"], 1e-300)
    shares = tree.counts / weights[:, None]
    gaps, expected = shares[1:] - shares[parents], np.maximum(shares[parents], 1e-300)

    def by_parent(amounts: Array) -> Array:
        return np.bincount(parents, amounts, len(nodes))

    chi_squared = by_parent(nodes["rows"][1:] * (gaps**2 / expected).sum(axis=1))
    freedom = np.maximum((nodes["n_children"] - 1) * ((shares > 0).sum(axis=1) - 1), 1)
    alike = chi_squared < (1 if ranking else 3 + 4 * freedom)
    if not ranking:
        alike |= by_parent(np.abs(gaps).max(axis=1)) < _CLOSE
    idle = alike & (by_parent(tree.decisions[1:] != tree.decisions[parents]) == 0) & (nodes["pinned"] == 0)
    for level in reversed(tree.levels[1:]):
        idle[nodes["parent"][level][~(idle | tree.is_leaf)[level]]] = False
    return tree.collapsed(idle, Stop.PRUNED)


def concluded(tree: Tree, validation: Validation, verdict: Verdict, estimate: Estimate) -> Tree:
    """A tree of the chosen size, with all the rows' statistics, as it is handed over."""
    tree = tree if verdict.shrink is None else shrunk(tree, verdict.shrink)
    tree = without_idle_splits(tree, ranking=validation.objective.ranking)
    record = structs.replace(tree.record, sizes=sizes_of(validation, verdict, tree), estimate=estimate)
    return replace(tree, record=record)
