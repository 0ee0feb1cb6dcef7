"""From the column of each node and the leaf of each row, to a tree in the grower's terms."""

import math

import numpy as np

from hornbeam.kernels.records import PASS, Array, Stop
from hornbeam.learn.problem import Problem
from hornbeam.learn.search.state import TIE
from hornbeam.learn.statistics import LeafSums, with_sums
from hornbeam.tree.draft import Draft, built
from hornbeam.tree.tree import Split, Tree


def _side(leaf: int, node: int) -> int:
    """In a heap, the branch of a node that leads to a leaf; or -1."""
    child = leaf >> max(leaf.bit_length() - node.bit_length() - 1, 0)
    return child & 1 if child >> 1 == node else -1


_SIDES = np.array([[_side(leaf, node) for leaf in range(32)] for node in range(16)], np.int8)


def _split(column: int, by_level: bool, sides: list[Array]) -> tuple[Split, bool]:
    """The split that parts these cells, and whether it has the sides the other way round. Blanks alone go right."""
    lows = [float(np.fmin.reduce(cells)) for cells in sides]
    turned = math.isnan(lows[0]) or lows[1] < lows[0]
    (first, second), high = sides[::-1] if turned else sides, lows[1 - turned]
    blank = 0 if math.isnan(first.max()) else 1 if math.isnan(second.max()) else PASS
    if by_level:
        levels = np.unique(np.append(first, second))
        levels = levels[~np.isnan(levels)]
        branches = np.isin(levels, second).astype(int).tolist()
        return Split(column, True, tuple(levels.tolist()), tuple(branches), blank, PASS if any(branches) else 0), turned
    if math.isnan(high):
        return Split(column, False, (math.inf,), (0,), blank), turned
    return Split(column, False, (float(np.fmax.reduce(first)), high), (0, 1), blank), turned


def _stop(node: int, counts: Array, n_rows: int, problem: Problem) -> Stop:
    if np.count_nonzero(counts) < 2:
        return Stop.PURE
    if node >> int(problem.rules["max_depth"][0]):
        return Stop.DEPTH
    return Stop.FEW_ROWS if n_rows < problem.rules["min_split"][0] else Stop.LOW_GAIN


def tree_of(problem: Problem, columns: list[int], leaves: Array) -> Tree:
    """Nodes are numbered as in a heap. `columns` is negative at a leaf."""
    table, n_classes, size = problem.table, problem.table.schema.n_classes, _SIDES.shape[1]
    leaves = leaves.astype(np.intp)
    counts = np.bincount(leaves * n_classes + table.target, table.weights, size * n_classes).reshape(size, n_classes)
    true_weights = (counts if problem.factors is None else counts / problem.factors).sum(axis=1)
    n_rows, drafts, nodes = np.bincount(leaves, minlength=size), [Draft()], [1]
    for draft, node in zip(drafts, nodes, strict=True):  # the lists grow as they are read
        if node >= len(columns) or (column := columns[node]) < 0:
            draft.fields["stop"] = _stop(node, counts[node], n_rows[node], problem)
            continue
        cells, sides = table.features.column(column), _SIDES[node].take(leaves)
        split, turned = _split(column, problem.columns["n_levels"][column] > 0, [cells[sides == 0], cells[sides == 1]])
        weights = np.bincount(_SIDES[node] + 1, true_weights)[1:]
        draft.splits, draft.children = [split], [Draft(), Draft()]
        draft.fields["fallback"] = weights[1 - turned] > weights[int(turned)] * (1 + TIE)
        drafts += draft.children
        nodes += [2 * node + turned, 2 * node + 1 - turned]
    tree = built(drafts[0], table.schema)
    tree, counts = Tree(table.schema, *tree.arrays, problem.policy), counts[nodes]
    return with_sums(tree, LeafSums(tree.summed_up(n_rows[nodes]), counts.sum(axis=1), counts, np.zeros(len(nodes))))
