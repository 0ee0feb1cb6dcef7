"""From a tree in the grower's terms to one in the table's own."""

from dataclasses import replace

import numpy as np

from hornbeam.data.table import Table
from hornbeam.kernels.records import PASS, Array, Stop, copied
from hornbeam.learn.growth.thresholds import cuts_between, shortest_cuts
from hornbeam.learn.problem import Problem
from hornbeam.learn.pruning.rpart import with_majority_by_rows
from hornbeam.tree.tree import Tree


def _observed_cuts(table: Table, column: int, lows: Array, highs: Array) -> Array:
    """The largest value in the whole table that is not above each midpoint; of two nearly equal, the first seen."""
    cells = table.features.column(column)
    values, middles = np.unique(cells).astype(float), shortest_cuts(lows, highs, 0.0)
    places = np.searchsorted(values, middles, "right") - 1
    cuts, below = values[places], values[np.maximum(places - 1, 0)]
    for index in np.flatnonzero((lows <= below) & (below < cuts) & (cuts <= below + 1.000001e-6)):
        cuts[index] = cells[np.isin(cells, (below[index], cuts[index])).argmax()]
    return np.where(np.isfinite(cuts), cuts, middles)


def _number_cuts(problem: Problem, lows: Array, highs: Array) -> Array:
    if problem.plan.manner.thresholds == "midpoint":  # a value on the midpoint goes to the higher side
        return np.maximum(np.nextafter(shortest_cuts(lows, highs, 0.0), -np.inf), lows)
    return shortest_cuts(lows, highs)


def _is_plain(problem: Problem, column: int) -> bool:
    is_number = problem.table.schema.columns[column].kind == "number"
    return is_number and column not in problem.edges and problem.plan.manner.thresholds != "observed"


def cuts_for(problem: Problem, column: int, lows: Array, highs: Array) -> Array:
    """The thresholds that stand for cuts between these values of a problem's column."""
    kind = problem.table.schema.columns[column].kind
    if _is_plain(problem, column):
        return _number_cuts(problem, lows, highs)
    if column in problem.edges:
        return problem.edges[column][cuts_between(lows, highs, "ordered").astype(int)]
    if problem.plan.manner.thresholds == "observed" and not _cut_in_order(problem, column):
        return _observed_cuts(problem.table, column, lows, highs)
    return cuts_between(lows, highs, kind)


def _thresholds(tree: Tree, problem: Problem) -> Array:
    """The tree's points, with a threshold and inf in the place of the two values on the sides of each cut."""
    splits, points = tree.splits, tree.points.copy()
    starts = splits["start"].astype(np.intp)
    is_cut = (splits["stop"] - starts == 2) & (splits["by_level"] == 0)
    at = starts[is_cut]
    lows, highs = points[at], points[at + 1]
    cuts = _number_cuts(problem, lows, highs)
    if problem.edges or problem.plan.manner.thresholds == "observed" or not tree.schema.all_numbers:
        columns = splits["column"][is_cut]
        for column in np.flatnonzero(np.bincount(columns)).tolist():
            if not _is_plain(problem, column):
                own = columns == column
                cuts[own] = cuts_for(problem, column, lows[own], highs[own])
    points[at], points[at + 1] = cuts, np.inf
    return points


def _cut_in_order(problem: Problem, column: int) -> bool:
    """Whether the column has levels, but is searched as numbers are."""
    own = problem.table.schema.columns[column]
    return own.kind == "ordered" or (own.kind == "boolean" and not problem.columns["n_levels"][column])


def _in_columns_terms(tree: Tree, problem: Problem) -> Tree:
    """A split by an interval's number becomes a split of the numbers, and a cut of ordered levels lists them."""
    ordered = (
        [] if tree.schema.all_numbers else [at for at in range(len(tree.schema.columns)) if _cut_in_order(problem, at)]
    )
    if not ordered and not problem.edges:
        return tree
    splits, points = copied(tree.splits), tree.points.copy()
    owners = np.repeat(splits["column"], splits["stop"] - splits["start"])
    by_interval = np.isin(splits["column"], list(problem.edges)) & (splits["by_level"] == 1)
    numbered = np.repeat(by_interval, splits["stop"] - splits["start"])
    for column, edges in problem.edges.items():  # an interval without rows joins the next one
        own = numbered & (owners == column)
        points[own] = np.append(edges, np.inf)[points[own].astype(int)]
    points[splits["stop"][by_interval] - 1] = np.inf
    splits["by_level"][by_interval], splits["other"][by_interval] = 0, PASS

    all_points, all_branches, end = [points], [tree.branches], len(points)
    for index in np.flatnonzero(np.isin(splits["column"], ordered)):
        split = splits[index]
        old, levels = slice(split["start"], split["stop"]), np.arange(len(tree.schema.columns[split["column"]].levels))
        all_points.append(levels)
        all_branches.append(tree.branches[old][np.searchsorted(points[old], levels)])
        split["by_level"], split["other"] = 1, 0 if old.stop - old.start == 1 else PASS
        split["start"], split["stop"], end = end, end + len(levels), end + len(levels)
    return replace(
        tree, splits=splits, points=np.concatenate(all_points), branches=np.concatenate(all_branches)
    ).arranged()


def finished(tree: Tree, problem: Problem, *, binned: bool = False) -> Tree:
    """A tree of the grower's, with the rows' true weights, and with its thresholds unless it has its bins' edges."""
    nodes, summaries = tree.nodes, tree.summaries
    if problem.rules["max_depth"][0] + 1 == problem.plan.max_leaf_nodes != (problem.plan.max_depth or 0) + 1:
        nodes = copied(nodes)  # the grower's limit on depth was only what the leaf limit implies
        nodes["stop"][nodes["stop"] == Stop.DEPTH] = Stop.LEAF_LIMIT
    if problem.rules["counts_candidates"][0]:
        nodes = copied(nodes)
        nodes["candidates"] = 0.0
    if problem.factors is not None:
        nodes, summaries = copied(nodes), summaries / problem.factors
        weights = summaries.sum(axis=1)
        nodes["gain"] *= nodes["weight"] / np.where(weights > 0, weights, 1)
        nodes["weight"] = weights
    points = tree.points if binned else _thresholds(tree, problem)
    tree = Tree(tree.schema, nodes, summaries, tree.splits, points, tree.branches, tree.policy)
    return _in_columns_terms(with_majority_by_rows(tree) if problem.plan.manner.majority_by_rows else tree, problem)
