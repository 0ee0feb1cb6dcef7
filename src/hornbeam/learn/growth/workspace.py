"""The arrays that the kernels work in."""

import numpy as np

from hornbeam.kernels.records import NODE, SPLIT, Array
from hornbeam.learn.problem import Problem
from hornbeam.learn.search import state
from hornbeam.learn.search.state import Growth, Search


def stats_width(problem: Problem) -> int:
    return state.AMOUNTS + max(problem.table.schema.n_classes, 2)  # surrogates need two slots


def scratch_length(problem: Problem, n_rows: int) -> int:
    """Where an arena's blocks begin."""
    return 2 * (n_rows + 2 * stats_width(problem))


def new_search(problem: Problem, n_rows: int, columns: Array, arena: Array, values: Array) -> Search:
    width = stats_width(problem)
    n_buckets = problem.most_levels + 1
    ranks, sides, order = np.empty((3, n_buckets), np.int64)
    return Search(
        problem.rules,
        columns,
        arena,
        values,
        np.empty(n_rows + 2 * width, state.ROW),
        np.zeros(1, state.NOW),
        np.empty(width, np.int64),
        np.empty((state.BUCKETS + n_buckets, width)),
        ranks,
        sides,
        np.empty(n_buckets),
        order,
        np.empty(2 * n_buckets, np.int64),
        np.empty((n_buckets, 2), np.int64),
        np.empty(len(columns) + 1, state.FOUND),
        problem.classic,
    )


def new_growth(problem: Problem, table_rows: Array, y: Array, arena: Array, podium: Array, n_nodes: int) -> Growth:
    """Room for `n_nodes` nodes, besides the most that one more split can take."""
    widest = 3 + problem.most_levels * (problem.plan.splits == "multiway")
    most_points = (problem.most_levels + 2) * (1 + state.MAX_SURROGATES * (problem.plan.missing == "surrogate"))
    n_points = n_nodes + most_points
    return Growth(
        problem.table.features.layout,
        table_rows,
        y,
        np.empty(len(y), np.int32),
        arena.view(float),
        problem.loss,
        np.empty(0) if problem.factors is None else problem.factors,
        podium,
        np.empty(64 + widest, state.FRAME),
        np.array([(0, 0, 0, 0, 0, widest, most_points)], state.USED),
        np.empty(n_nodes + widest, NODE),
        np.empty((n_nodes + widest, problem.table.schema.n_classes)),
        np.empty(n_nodes // 2 + 1 + state.MAX_SURROGATES, SPLIT),
        np.empty(n_points),
        np.empty(n_points, np.int32),
    )


def longer(array: Array, length: int) -> Array:
    if length <= len(array):
        return array
    result = np.empty((length, *array.shape[1:]), array.dtype)
    result[: len(array)] = array
    return result


def enlarged(search: Search, growth: Growth) -> tuple[Search, Growth]:
    """The same state, with room for the next split and for many more."""
    nodes, splits, points, frames, words, widest, most_points = growth.used[0].item()
    if words > len(search.arena):
        search = search._replace(arena=longer(search.arena, words + words // 4))
    needs = {
        "frames": frames + widest + 2,
        "nodes": nodes + widest,
        "counts": nodes + widest,
        "splits": splits + 1 + state.MAX_SURROGATES,
        "points": points + most_points,
        "branches": points + most_points,
    }
    grown = {
        name: longer(getattr(growth, name), 2 * need)
        for name, need in needs.items()
        if need > len(getattr(growth, name))
    }
    return search, growth._replace(weights=search.arena.view(float), **grown)
