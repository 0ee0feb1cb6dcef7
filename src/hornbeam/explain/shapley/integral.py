"""The kernel of path-dependent TreeSHAP.

Let each column be known with chance t. A split on a known column sends a row its own way, and any other split shares
it out by the branches' covers. A column's Shapley value is the integral, over t from 0 to 1, of what knowing it adds to
the expected output (Owen's multilinear extension). That is a polynomial in t, which Gauss-Legendre quadrature
integrates exactly. One pass over the nodes serves all the columns, and its factors are all chances, so it is stable
at any depth. The innermost loops run over a block of rows, and compile to vector instructions.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from hornbeam.explain.shapley.preorder import Preorder
from hornbeam.kernels.jit import inline, kernel, reference
from hornbeam.kernels.records import PASS, SPREAD, Array
from hornbeam.tree.branching import placed

_TINY = 1e-300  # keeps 0 / 0 from a path that neither the row nor any training row takes


class Path(NamedTuple):
    """For the node at each depth of the path in hand, and each row of a block. The rows are the last axis."""

    taken: Array  # the branch that the node gives the row, or SPREAD
    passed: Array  # the share of the row that the splits above, on the parent's column, let through to the node
    # These have an axis for the points t too.
    reach: Array  # the chance of reaching the node
    known: Array  # given that, the chance that its column is known
    unknown: Array  # the rest, which subtraction would round away
    expected: Array  # given that, each output's expected value, as far as the node's children are done


def empty_path(depth: int, n_points: int, n_outputs: int, n_rows: int) -> Path:
    reach, known, unknown = np.empty((3, depth, n_points, n_rows))
    taken, passed = np.empty((depth, n_rows), np.int64), np.ones((depth, n_rows))
    return Path(taken, passed, reach, known, unknown, np.empty((depth, n_points, n_outputs, n_rows)))


@cache
def _rule(n_points: int) -> Array:
    roots, weights = np.polynomial.legendre.leggauss(n_points)
    t = (roots + 1) / 2
    return np.column_stack([t, weights / (2 * t * (1 - t))])


def quadratures(sizes: list[int]) -> Array:
    """At [n, i], the i-th of n points t, and its weight divided by t (1 - t)."""
    table = np.zeros((max(sizes) + 1, max(sizes), 2))
    for size in sizes:
        table[size, :size] = _rule(size)
    return table


@inline
def _entering(taken: int, branch: int, share: float) -> float:
    """How much of a row a branch gets, if the column is known."""
    return 1.0 if taken == branch else share if taken == SPREAD else 0.0


@inline
def _route(model: Any, step: Any, layout: Array, first_row: int, n_rows: int, taken: Array) -> None:
    splits, points, branches = model.splits, model.points, model.branches
    for i in range(n_rows):
        branch = placed(step, splits, points, branches, layout, first_row + i)
        taken[i] = step.fallback if branch == PASS else branch


@inline
def _go_down(step: Any, parent: Any, values: Array, rule: Array, n_rows: int, path: Any) -> None:
    """Start on an inner node."""
    depth, above = step.depth, max(step.depth - 1, 0)
    branch, share, cover, earlier_cover = step.branch, step.share, step.cover, step.earlier_cover
    taken, passed, before = path.taken[above], path.passed[depth], path.passed[parent.earlier]
    if depth:
        for i in range(n_rows):
            passed[i] = before[i] * _entering(taken[i], branch, share)
    passed = path.passed[step.earlier]
    for point in range(step.n_points):
        t, reach = rule[point, 0], path.reach[depth, point]
        if depth:
            outer, known, unknown = path.reach[above, point], path.known[above, point], path.unknown[above, point]
            for i in range(n_rows):
                reach[i] = outer[i] * (known[i] * _entering(taken[i], branch, share) + unknown[i] * cover)
        else:
            for i in range(n_rows):
                reach[i] = 1.0
        known, unknown, blind = path.known[depth, point], path.unknown[depth, point], (1 - t) * earlier_cover
        for i in range(n_rows):
            scale = 1 / (t * passed[i] + (blind + _TINY))
            known[i], unknown[i] = t * passed[i] * scale, blind * scale
    for output in range(len(values)):
        for point in range(step.n_points if values[output] else 0):
            expected = path.expected[depth, point, output]
            for i in range(n_rows):
                expected[i] = 0.0


@inline
def _go_up(step: Any, values: Array, is_leaf: bool, rule: Array, n_rows: int, path: Any, sums: Array) -> None:
    """Add a finished node to its parent's expected values, and to the sums of its parent's column."""
    above, branch, share, cover = step.depth - 1, step.branch, step.share, step.cover
    taken = path.taken[above]
    for output in range(len(values)):
        value, total = values[output], sums[step.output + output]
        if value == 0:  # as are most classes' probabilities, low in a grown tree
            continue
        for point in range(step.n_points):
            weight, reach = rule[point, 1], path.reach[above, point]
            known, unknown = path.known[above, point], path.unknown[above, point]
            own, expected = path.expected[step.depth, point, output], path.expected[above, point, output]
            for i in range(n_rows):
                entering, below = _entering(taken[i], branch, share), value if is_leaf else own[i]
                gained = weight * reach[i] * known[i] * unknown[i] * (entering - cover) * below
                expected[i] += (known[i] * entering + unknown[i] * cover) * below
                total[i] += gained


@kernel
def add_shapley_values(
    preorder: Preorder, first: int, last: int, rules: Array, layout: Array, rows: Any, scratch: Path, sums: Array
) -> None:
    """Add the part of some steps to `sums`, which is blocks x slots x outputs x the rows of a block.

    `rows` is a start and a stop. A later call may go on from the middle of a tree, if there is only one block.
    """
    model, path, steps, width = reference(preorder), reference(scratch), preorder.steps, sums.shape[3]
    for block in range(len(sums)):
        first_row = rows[0] + block * width
        n_rows = min(width, rows[1] - first_row)
        for at in range(first, last):
            step = steps[at]
            parent, rule = at - step.parent, rules[step.n_points]
            if step.n_splits:
                _route(model, step, layout, first_row, n_rows, path.taken[step.depth])
                _go_down(step, steps[parent], model.values[at], rule, n_rows, path)
                continue
            _go_up(step, model.values[at], True, rule, n_rows, path, sums[block, steps[parent].slot])
            while step.is_last and steps[parent].depth:
                step, values, parent = steps[parent], model.values[parent], parent - steps[parent].parent
                _go_up(step, values, False, rule, n_rows, path, sums[block, steps[parent].slot])
