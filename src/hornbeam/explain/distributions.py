"""How the column of a split is distributed over its node's rows. No single row can be read from the result."""

import math
from dataclasses import dataclass

import numpy as np

from hornbeam.explain.reach import Reach, branches_of
from hornbeam.kernels.records import Array
from hornbeam.tree.tree import Split

CROWD = 5  # fewer rows than this are not summarised, since the summary would all but show them
_BINS = 20
_TAIL = 0.01  # the share of rows at each end that is counted in the end bin, beyond the axis


@dataclass(frozen=True)
class Distribution:
    weights: Array  # bins x classes; one column in regression. The last bin holds the blanks.
    means: Array | None  # in regression, the centre of the first target in each bin
    cuts: tuple[float, ...]  # where the branch changes, in bins from the left
    levels: tuple[int | None, ...] = ()  # each bin's level; None for a bin of several
    ends: tuple[float, float] | None = None  # of the axis, for numbers and dates


def distribution(reach: Reach, node: int) -> Distribution | None:
    """None where the node has too few rows."""
    tree, table = reach.tree, reach.table
    split = tree.splits_of(node)[0]
    rows, shares = reach.at(node)
    values = table.features.column(split.column)[rows].astype(float, copy=False)
    known = ~np.isnan(values)
    has_levels = tree.schema.columns[split.column].has_levels
    if np.count_nonzero(known) < (CROWD if has_levels else 2 * CROWD):
        return None
    levels: tuple[int | None, ...] = ()
    ends = None
    if has_levels:
        known_bins, cuts, levels = _level_bins(values[known], split)
        n_bins = len(levels)
    elif binned := _number_bins(values[known], split):
        known_bins, cuts, ends, n_bins = binned
    else:
        return None
    bins = np.full(len(rows), n_bins)
    bins[known] = known_bins
    weights = shares if table.weights is None else shares * table.weights[rows]
    y, size = table.target[rows], n_bins + 1
    if n_classes := tree.schema.n_classes:
        counts = np.bincount(bins * n_classes + np.maximum(y, 0), weights * (y >= 0), size * n_classes)
        return Distribution(counts.reshape(size, n_classes), None, cuts, levels, ends)
    totals = np.bincount(bins, weights, size)
    crowded = np.bincount(bins, minlength=size) >= CROWD
    y, loss = y.reshape(len(y), -1)[:, 0], tree.loss
    means = np.full(size, loss.centre(y, weights))
    if loss.is_additive:
        means[crowded] = np.bincount(bins, weights * y, size)[crowded] / totals[crowded]
    else:
        means[crowded] = [loss.centre(y[bins == at], weights[bins == at]) for at in np.flatnonzero(crowded)]
    return Distribution(totals[:, None], means, cuts, levels, ends)


def _number_bins(values: Array, split: Split) -> tuple[Array, tuple[float, ...], tuple[float, float], int] | None:
    """Equal bins, with an edge on the first cut."""
    cuts = [point for point in split.points if math.isfinite(point)]
    values = np.clip(values, -1e300, 1e300)
    tail = max(2, int(_TAIL * len(values)))
    inner = np.partition(values, [tail, -tail - 1])[[tail, -tail - 1]].tolist()
    low, high = min(inner + cuts), max(inner + cuts)
    step = (high - low) / (_BINS - 2)
    if not 1e-300 < step < 1e290:
        return None
    origin = cuts[0] if cuts else low
    if grain := _grain(values):  # so that each bin holds as many of the values that can occur
        cuts = [(math.floor(cut / grain + 1e-6) + 0.5) * grain for cut in cuts]
        step, origin = math.ceil(step / grain) * grain, cuts[0] if cuts else low - grain / 2
    first = min(math.ceil((low - origin) / step) - 1, -1)
    n_bins = max(math.ceil((high - origin) / step), 1) - first
    start, stop = origin + first * step, origin + (first + n_bins) * step
    bins = np.ceil((np.clip(values, start, stop) - origin) / step) - 1 - first
    ends = max(start + grain / 2, 0 if low >= 0 else -math.inf), stop - grain / 2
    return np.clip(bins, 0, n_bins - 1).astype(np.intp), tuple((cut - start) / step for cut in cuts), ends, n_bins


def _grain(values: Array) -> float:
    """The last decimal place of values that have few, or else 0."""
    sample = values[:: len(values) // 500 + 1]
    for grain in (1, 0.1, 0.01, 0.001):
        whole = np.round(sample / grain)
        if np.abs(sample / grain - whole).max() < 1e-4 and np.ptp(whole):
            return grain
    return 0


def _level_bins(values: Array, split: Split) -> tuple[Array, tuple[float, ...], tuple[int | None, ...]]:
    """A bin for each common level, grouped by branch, and one in each branch for the rest."""
    codes = values.astype(np.intp) + 1  # an unseen level is -1
    sizes = np.bincount(codes)
    present = np.flatnonzero(sizes)
    branches = branches_of(split, present - 1.0)
    by_size = np.argsort(-sizes[present], kind="stable")
    common = np.zeros(len(present), bool)
    common[by_size[: _BINS - 2]] = True
    common &= (present > 0) & ((sizes[present] >= CROWD) | (np.bincount(branches + 1)[branches + 1] == 1))
    if len(np.unique(branches)) > _BINS:  # too many branches for a bin each
        branches[~common] = branches.max() + 1
    within = np.argsort(by_size) if split.by_level else present
    keys = np.column_stack([branches, np.where(common, within, len(sizes))])
    groups, firsts, places = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    bin_of = np.zeros(len(sizes), np.intp)
    bin_of[present] = places.ravel()
    cuts = tuple((np.flatnonzero(np.diff(groups[:, 0])) + 1.0).tolist())
    return bin_of[codes], cuts, tuple(int(present[i]) - 1 if common[i] else None for i in firsts)
