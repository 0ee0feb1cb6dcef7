"""From the grower's pieces to a tree in the table's own terms."""

from dataclasses import dataclass, replace

import numpy as np

from hornbeam.data.table import Table
from hornbeam.kernels.records import NODE, PASS, SPLIT, Array, Stop, copied
from hornbeam.learn.growth.thresholds import cuts_between, shortest_cuts
from hornbeam.learn.problem import Problem
from hornbeam.learn.pruning.rpart import with_majority_by_rows
from hornbeam.learn.search.state import Growth
from hornbeam.tree.tree import Tree


@dataclass(eq=False)
class Piece:
    """Part of a tree, whose first node takes the place of a leaf of the piece above."""

    above: "Piece | None" = None
    leaf: int = 0
    arrays: tuple[Array, Array, Array, Array, Array] = (np.empty(0),) * 5  # nodes, counts, splits, points, branches

    @staticmethod
    def of(tree: Tree, above: "Piece | None" = None, leaf: int = 0) -> "Piece":
        return Piece(above, leaf, (tree.nodes, tree.counts, tree.splits, tree.points, tree.branches))

    def keep(self, growth: Growth) -> None:
        """Refer to what has been grown, without a copy."""
        nodes, splits, points = growth.used[0].item()[:3]
        self.arrays = (
            growth.nodes[:nodes],
            growth.counts[:nodes],
            growth.splits[:splits],
            growth.points[:points],
            growth.branches[:points],
        )


def joined(pieces: list[Piece], problem: Problem) -> Tree:
    """The pieces as one tree. The first is the top, and each comes after the one above."""
    if len(pieces) == 1:
        return Tree(problem.table.schema, *pieces[0].arrays, policy=problem.policy).arranged()
    nodes, counts, splits, points, branches = zip(*(piece.arrays for piece in pieces), strict=True)
    lengths = np.array([[len(array) for array in arrays] for arrays in (nodes, splits, points)])
    node_starts, split_starts, point_starts = np.cumsum(lengths, axis=1) - lengths
    all_nodes, all_splits = (
        np.concatenate([array.view(np.uint8) for array in arrays]).view(dtype)  # bytes join much faster than records
        for arrays, dtype in ((nodes, NODE), (splits, SPLIT))
    )
    all_nodes["child"] += np.repeat(node_starts, lengths[0])
    all_nodes["split"] += np.repeat(split_starts, lengths[0])
    for end in ("start", "stop"):
        all_splits[end] += np.repeat(point_starts, lengths[1])
    starts = dict(zip(pieces, node_starts.tolist(), strict=True))
    leaves = [starts[piece.above] + piece.leaf for piece in pieces[1:] if piece.above]
    for name in ("child", "n_children", "split", "n_splits", "fallback", "stop", "gain"):
        all_nodes[name][leaves] = all_nodes[name][node_starts[1:]]
    arrays = all_nodes, np.concatenate(counts), all_splits, np.concatenate(points), np.concatenate(branches)
    return Tree(problem.table.schema, *arrays, policy=problem.policy).arranged()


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
    if problem.plan.manner.thresholds == "observed" and kind != "ordered":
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


def _in_columns_terms(tree: Tree, problem: Problem) -> Tree:
    """A split by an interval's number becomes a split of the numbers, and a cut of ordered levels lists them."""
    ordered = [index for index, column in enumerate(tree.schema.columns) if column.kind == "ordered"]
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


def finished(tree: Tree, problem: Problem) -> Tree:
    """A tree of the grower's, with its thresholds chosen and with the rows' true weights."""
    nodes, counts, splits = tree.nodes, tree.counts, tree.splits
    if problem.rules["max_depth"][0] + 1 == problem.plan.max_leaf_nodes != (problem.plan.max_depth or 0) + 1:
        nodes = copied(nodes)  # the grower's limit on depth was only what the leaf limit implies
        nodes["stop"][nodes["stop"] == Stop.DEPTH] = Stop.LEAF_LIMIT
    if problem.plan.significance is not None:
        splits = copied(splits)
        splits["agreement"][nodes["split"][~tree.is_leaf]] = 0.0
    if problem.factors is not None:
        nodes, counts = copied(nodes), counts / problem.factors
        weights = counts.sum(axis=1)
        nodes["gain"] *= nodes["weight"] / np.where(weights > 0, weights, 1)
        nodes["weight"] = weights
    tree = Tree(tree.schema, nodes, counts, splits, _thresholds(tree, problem), tree.branches, tree.policy)
    return _in_columns_terms(with_majority_by_rows(tree) if problem.plan.manner.rpart else tree, problem)
