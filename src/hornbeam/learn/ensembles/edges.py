"""Choosing the edges of the bins, which are the thresholds that an ensemble may use."""

import numpy as np

from hornbeam.data.table import Sparse
from hornbeam.kernels.records import Array
from hornbeam.learn.ensembles.gaps import find_gaps
from hornbeam.learn.growth.thresholds import cuts_between, shortest_cuts
from hornbeam.learn.problem import Problem
from hornbeam.threads import thread_map
from hornbeam.tree.coding import Edges, edges_of

USUAL_BINS = 255  # with the blanks' bin, a code fits in a byte
_SAMPLE_ROWS = 128  # to a bin


def _add_rare_values(sample: Array, cells: Array) -> None:
    """Give a sorted sample that is nearly all one value, or blank, the column's other values, which it may lack."""
    n_known = int(np.searchsorted(sample, np.nan))
    usual = sample[n_known // 2]
    if n_known - (np.searchsorted(sample[:n_known], usual, "right") - np.searchsorted(sample, usual)) < USUAL_BINS:
        others = cells[(cells < usual) | (cells > usual) if n_known else ~np.isnan(cells)]
        others = others[:: 2 * len(others) // len(sample) + 1]
        sample[: len(others)], sample[len(others) :] = others, usual
        sample.sort()


def _dense_samples(problem: Problem, max_bins: int) -> tuple[Array, Array, Array]:
    features, is_cut, size = problem.table.features, problem.columns["n_levels"] == 0, _SAMPLE_ROWS * max(max_bins, 256)
    if features.n_rows > size:
        features = features.take(np.sort(np.random.default_rng(0).integers(features.n_rows, size=size)))
    samples = np.empty((np.count_nonzero(is_cut), features.n_rows))
    for sample, column in zip(samples, np.flatnonzero(is_cut).tolist(), strict=True):
        sample[:] = features.column(column)
    thread_map(np.ndarray.sort, np.array_split(samples, 1 + (samples.size >> 17)), problem.threads)
    if features is not problem.table.features:
        for sample, column in zip(samples, np.flatnonzero(is_cut).tolist(), strict=True):
            _add_rare_values(sample, problem.table.features.column(column))
    return samples.ravel(), np.append(0, np.cumsum(is_cut)) * features.n_rows, np.zeros(len(is_cut), np.int64)


def _sparse_samples(features: Sparse) -> tuple[Array, Array, Array]:
    stored = np.diff(features.by_column.indptr).astype(np.int64)
    absent = features.n_rows - stored
    owners = np.append(np.repeat(np.arange(len(stored)), stored), np.flatnonzero(absent))
    values = np.pad(features.by_column.data, (0, int(np.count_nonzero(absent))))
    return values[np.lexsort((values, owners))], np.append(0, np.cumsum(stored + (absent > 0))), (absent - 1).clip(0)


def chosen_edges(problem: Problem) -> Edges:
    table, max_bins = problem.table, problem.plan.max_bins or USUAL_BINS
    if isinstance(table.features, Sparse):
        samples, starts, zeros = _sparse_samples(table.features)
    else:
        samples, starts, zeros = _dense_samples(problem, max_bins)
    room = int(np.minimum(np.diff(starts), max_bins).sum())
    gaps, owners = np.empty((2, room)), np.empty(room, np.int64)
    count = find_gaps(samples, starts, zeros, max_bins, gaps, owners)
    (lows, highs), owners = gaps[:, :count], owners[:count]
    thresholds = shortest_cuts(lows, highs)
    for index, column in enumerate(() if table.schema.all_numbers else table.schema.columns):
        if column.kind != "number" and not problem.columns["n_levels"][index]:
            own = slice(*np.searchsorted(owners, (index, index + 1)))
            thresholds[own] = cuts_between(lows[own], highs[own], column.kind)
    return edges_of(owners, thresholds, problem.columns["n_levels"])
