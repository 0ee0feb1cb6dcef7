"""The last choices about a tree, and what it may claim: its shrinkage, its estimate and its table of sizes."""

from typing import NamedTuple

import numpy as np

from hornbeam.data.table import Table
from hornbeam.kernels.records import Array, Stop
from hornbeam.learn.auto.sizing import Validation, shrunk
from hornbeam.learn.problem import lone_error
from hornbeam.learn.pruning.cost_complexity import errors_of
from hornbeam.learn.validation.folds import Fold
from hornbeam.learn.validation.held_out import (
    COST,
    LONE_MISSES,
    LONE_SQUARES,
    MISSES,
    PARTS,
    PRODUCTS,
    SMOOTH,
    SQUARES,
    WEIGHT,
    HeldOut,
    HeldOutClasses,
)
from hornbeam.learn.validation.ranking import mean_area
from hornbeam.learn.validation.schemes import effective_rows
from hornbeam.tree.record import Estimate, SizePoint
from hornbeam.tree.tree import Tree

_MISLEADING = 0.1  # of a row's squared miss: about what it adds to those of the trees that train on it


class Scored(NamedTuple):
    """A tree whose size was chosen without the rows that it is scored on."""

    tree: Tree
    held_out: HeldOut
    is_leaf: Array  # parts x nodes


def cut_to_size(validation: Validation) -> list[Scored]:
    """The folds' trees, cut back for each part to the size that the other parts choose."""
    alphas = validation.alphas[[validation.best(part) for part in range(PARTS)]]
    return [Scored(fold.sequence.tree, fold.held_out, fold.leaves_at(alphas)) for fold in validation.trees]


def _ranked(scored: Scored, shrink: float | None) -> tuple[Array, Array]:
    assert isinstance(scored.held_out, HeldOutClasses)
    return shrunk(scored.tree, shrink).values[:, 1], np.einsum("pn,npc->nc", scored.is_leaf, scored.held_out.counts)


def best_shrinkage(validation: Validation, scored: list[Scored]) -> tuple[float | None, Array, float | None]:
    """Also the losses as parts x measures, each part's under the shrinkage that the others choose; and any AUC."""
    by_fold = [np.einsum("pn,nspl->spl", is_leaf, validation.measures(rows, tree)) for tree, rows, is_leaf in scored]
    losses = np.sum(by_fold, axis=0)
    # Errors count too, or a small pure leaf would take its parent's label for a slight gain in log loss.
    merits = validation.merits(losses, validation.curve[0, 0].sum(axis=0), with_errors=True)
    totals = merits.sum(axis=1)
    shrink = validation.shrinks[int(totals.argmin())]
    auc = mean_area([_ranked(own, shrink) for own in scored]) if scored[0].tree.schema.n_classes == 2 else None
    return shrink, losses[(totals[:, None] - merits).argmin(axis=0), np.arange(PARTS)], auc


def _standard_error(losses: Array, n_rows: float) -> Array:
    """Of the mean miss."""
    means = losses / losses[..., WEIGHT, None]
    return np.sqrt(np.maximum(means[..., SQUARES] - means[..., MISSES] ** 2, 0) / n_rows)


def _error_of_share(losses: Array, n_rows: float) -> Array:
    """The tree and the lone leaf both miss an extreme row, so the ratio of their errors is steadier than either."""
    means = losses.T / losses.T[WEIGHT]
    lone = np.where(means[LONE_MISSES] > 0, means[LONE_MISSES], 1)
    ratio = means[MISSES] / lone
    variance = means[SQUARES] - 2 * ratio * means[PRODUCTS] + ratio**2 * means[LONE_SQUARES]
    return np.sqrt((np.maximum(variance, 0) + _MISLEADING**2 * means[SQUARES]) / n_rows) / lone


def estimate_of(losses: Array, tree: Tree, table: Table, folds: list[Fold], method: str) -> Estimate:
    """From the folds' held-out losses, as parts x measures. A regression's are in units of the tree's root impurity."""
    total, parts, held = losses.sum(axis=0), losses[losses[:, WEIGHT] > 0], np.concatenate([rows for _, rows in folds])
    n_rows = effective_rows(table, np.flatnonzero(np.bincount(held)))
    miss, lone = total[[MISSES, LONE_MISSES]] / total[WEIGHT]
    by_part = parts[:, MISSES] / parts[:, WEIGHT]
    if tree.is_classifier:
        unit, error = 1.0, float(_standard_error(total, n_rows))
    elif table.times is not None:  # later rows are scored about their own mean, which may have moved
        unit = lone_error(table.take(held), tree.policy) / (float(tree.nodes["impurity"][0]) or 1.0) or 1.0
        error = float(_error_of_share(total, n_rows)) * lone / unit
    else:
        unit, error = lone or 1.0, float(_error_of_share(total, n_rows))
        by_part -= miss / unit * parts[:, LONE_MISSES] / parts[:, WEIGHT]
    if (table.groups is not None or table.times is not None) and len(parts) > 1:
        draws = 1 if table.times is None else 2  # the period to come has its own luck, as the held-out one had
        error = max(error, np.std(by_part, ddof=1) / unit * (draws / len(parts)) ** 0.5)
    error = max(error, 1 / (n_rows + 2))  # no miss in a few rows is no certainty
    baseline = 1 - lone / unit if lone or tree.is_classifier else 0.0
    return Estimate(float(1 - miss / unit), float(error), float(baseline), method)


def sizes_of(validation: Validation, losses: Array, tree: Tree, estimate: Estimate) -> tuple[SizePoint, ...]:
    """The validated sizes, with the fitted tree in the place of the chosen one."""
    whole, best = validation.whole, validation.best()
    root, errors, own = whole.tree.nodes[0], errors_of(whole.tree), errors_of(tree)
    alphas, leaves, curve = validation.alphas * root["weight"], validation.leaves.copy(), validation.curve.sum(axis=2)
    curve = curve[np.arange(len(curve)), curve[..., SMOOTH].argmin(axis=1)]
    training = np.maximum(whole.totals(errors, alphas), 0) / (errors[0] or 1)
    leaves[best], training[best] = tree.n_leaves, own[tree.is_leaf].sum() / (own[0] or 1)
    curve[leaves == 1] = curve[0]  # at a lesser alpha, some folds' trees have split already
    curve[best] = losses.sum(axis=0)
    misses = curve[:, MISSES] / curve[:, WEIGHT]
    unit = 1.0 if tree.is_classifier else (misses[0] or 1) / (1 - estimate.baseline)
    if tree.is_classifier:
        validated = curve[:, COST] / curve[:, WEIGHT] / (errors[0] / root["weight"] or 1)
        spreads = validated * _standard_error(curve, validation.n_held_out) / np.where(misses > 0, misses, 1)
    else:  # against the lone leaf on the same rows, as the estimate is
        validated = curve[:, COST] / np.where(curve[:, LONE_MISSES] > 0, curve[:, LONE_MISSES], 1)
        spreads = _error_of_share(curve, validation.n_held_out)
    steps = np.arange(len(leaves))
    in_order = np.sign(leaves - tree.n_leaves) == np.sign(steps - best)
    listed = np.flatnonzero(in_order)
    listed = listed[np.diff(leaves[listed], append=np.inf) > 0]  # each size at its least alpha
    columns = (
        leaves.astype(int),
        np.minimum(alphas / (whole.risks[0] or 1), 1.0),
        training,
        validated,
        spreads,
        1 - misses / unit,
    )
    return tuple(SizePoint(*point) for point in zip(*(column[listed].tolist() for column in columns), strict=True))


def without_idle_splits(tree: Tree, *, for_labels: bool) -> Tree:
    """Siblings that decide alike become one leaf, if only labels matter or their rows differ less than by chance."""
    nodes = tree.nodes
    if not tree.is_classifier or len(nodes) == 1:
        return tree
    parents, weights = nodes["parent"][1:], np.maximum(nodes["weight"], 1e-300)
    shares = tree.counts / weights[:, None]
    gaps, expected = shares[1:] - shares[parents], np.maximum(shares[parents], 1e-300)

    def by_parent(amounts: Array) -> Array:
        return np.bincount(parents, amounts, len(nodes))

    chi_squared = by_parent(nodes["rows"][1:] * (gaps**2 / expected).sum(axis=1))
    alike = for_labels | (chi_squared < 1)
    idle = alike & (by_parent(tree.decisions[1:] != tree.decisions[parents]) == 0) & (nodes["pinned"] == 0)
    for depth in reversed(tree.by_depth[1:]):
        idle[nodes["parent"][depth][~(idle | tree.is_leaf)[depth]]] = False
    return tree.collapsed(idle, Stop.PRUNED)
