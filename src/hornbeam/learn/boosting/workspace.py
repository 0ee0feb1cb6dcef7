"""The arrays that boosting's kernels work in."""

from typing import Any, Protocol

import numpy as np

from hornbeam.data.limits import memory
from hornbeam.errors import OptionError
from hornbeam.kernels.records import NODE, SPLIT, Array
from hornbeam.learn.boosting.state import BLOCK, CUT, LEAF, NOW, SETTINGS, SOFTMAX, SUMS, Boost, Kept
from hornbeam.learn.growth.state import FRAME, Growth
from hornbeam.learn.growth.workspace import new_growth, new_medians, new_search
from hornbeam.learn.problem import Problem
from hornbeam.learn.search.state import Search
from hornbeam.tree.coding import Edges, SparseCodes
from hornbeam.tree.sweeping import new_passes


class Coded(Protocol):
    """A table's codes and targets, as `Boost` has them."""

    edges: Edges
    kind: np.dtype  # of a code
    by_row: Array
    by_column: Array
    sparse: SparseCodes | None
    y: Array


def new_settings(**values: Any) -> Array:
    return np.array([tuple(values[name] for name in SETTINGS.names or ())], SETTINGS)


def new_search_and_growth(problem: Problem, edges: Edges, settings: Array) -> tuple[Search, Growth]:
    """With room for one whole tree. Only medians need any for the rows."""
    by_medians, leaves = bool(settings["by_medians"][0]), int(settings["max_leaves"][0])
    n_rows, n_points = problem.table.n_rows * by_medians, leaves * (problem.most_levels + 2)
    arena = np.empty(2 * n_rows, np.int64)
    search = new_search(problem, 0, problem.columns, arena, edges.uppers)
    growth = new_growth(problem, np.empty(0, np.int32), np.empty((n_rows, 1)), arena, np.empty(0), 2 * leaves)
    return search._replace(medians=new_medians(n_rows) if by_medians else None), growth._replace(
        frames=np.zeros(leaves + 1, FRAME), points=np.empty(n_points), branches=np.empty(n_points, np.int32)
    )


def new_kept(n_trees: int, leaves: int, points_per_tree: int) -> Kept:
    return Kept(
        ends=np.zeros((n_trees + 1, 3), np.int64),
        nodes=np.zeros(2 * leaves * n_trees, NODE),
        summaries=np.empty((2 * leaves * n_trees, 1)),
        splits=np.zeros(leaves * n_trees, SPLIT),
        points=np.empty(points_per_tree * n_trees),
        branches=np.empty(points_per_tree * n_trees, np.int32),
        sources=np.empty(2 * leaves, np.int32),
    )


def _check_room(leaves: int, bytes_per_leaf: int) -> None:
    if leaves * bytes_per_leaf > memory():
        raise OptionError(
            f"A boosted tree of {leaves:,} leaves needs {leaves * bytes_per_leaf / 1e9:,.1f} GB to grow on this table, "
            f"and there are {memory() / 1e9:,.1f} GB of memory. Lower max_leaf_nodes or max_bins."
        )


def new_boost(table: Coded, settings: Array, board: Array, weights: Array, margins: Array, rows: Array | None) -> Boost:
    """No row past the last of the training `rows` is drawn."""
    n_training, n_drawable = (margins.shape[1],) * 2 if rows is None else (len(rows), int(rows.max()) + 1)
    (n_margins, n_rows), leaves, n_parts = margins.shape, int(settings["max_leaves"][0]), len(board)
    widths, n_bins, is_sparse = np.diff(table.edges.offsets), len(table.edges.uppers), table.sparse is not None
    _check_room(leaves, n_bins * SUMS.itemsize + n_rows * table.kind.itemsize * is_sparse)
    return Boost(
        settings=settings,
        now=np.zeros(1, NOW),
        board=board,
        edges=table.edges,
        by_row=table.by_row,
        by_column=np.empty((leaves, n_rows), table.kind) if is_sparse else table.by_column,
        sparse=table.sparse,
        y=table.y,
        weights=weights,
        margins=margins,
        softmax=np.empty((2, n_rows if settings["link"][0] == SOFTMAX else 0)),
        sizes=np.zeros(n_margins),
        scratch=np.empty((n_parts, 3, BLOCK)),
        ones=np.ones(BLOCK),
        drawn=np.empty((-(-n_rows // BLOCK), 4)),
        gradients=np.empty((2, n_rows)),
        pairs=np.empty(n_training, SUMS),
        entries=np.empty(n_drawable, np.int64),
        spare=np.empty(n_training + 1, np.int64),
        leaves=np.zeros(leaves, LEAF),
        histograms=np.empty((leaves, n_bins), SUMS),
        cuts=np.zeros((leaves, 1 if is_sparse else max(min(n_parts, len(widths)), 1)), CUT),
        tried=np.ones((2, len(widths)), bool),
        bounds=np.empty((2, len(widths))),
        passes=new_passes(leaves, leaves * int(widths.max(initial=0)), table.kind),
        slots=np.empty((n_parts, BLOCK), table.kind),
        steps=np.empty(leaves),
        tallies=np.empty((n_parts, leaves + 8, 2), np.int64),
        kept=new_kept(0, leaves, 0),
    )
