"""The arrays that the kernels work in."""

import numpy as np

from hornbeam.kernels.records import NODE, SPLIT, Array
from hornbeam.learn.growth.state import FRAME, MAX_SURROGATES, SPARE_FRAMES, USED, Growth, tally_width
from hornbeam.learn.problem import Problem
from hornbeam.learn.search.state import AMOUNTS, BUCKETS, FOUND, NOW, ROW, Medians, Search


def stats_width(problem: Problem) -> int:
    return AMOUNTS + max(problem.table.schema.n_outputs, 2)  # surrogates need two slots


def scratch_length(problem: Problem, n_rows: int) -> int:
    """Where an arena's blocks begin."""
    return 2 * (n_rows + 2 * stats_width(problem))


def new_medians(n_rows: int) -> Medians:
    (places, ids), (values, weights, keys) = np.empty((2, n_rows), np.int32), np.empty((3, n_rows))
    order, spare = np.empty(n_rows + 1, np.int64), np.empty(2 * n_rows, np.int64)
    return Medians(places, ids, values, np.empty((n_rows + 1, 4)), weights, keys, order, spare)


def new_search(problem: Problem, n_rows: int, columns: Array, arena: Array, values: Array) -> Search:
    width, n_buckets, n_targets = stats_width(problem), problem.most_levels + 1, len(problem.scales)
    return Search(
        rules=problem.rules,
        columns=columns,
        scales=problem.scales,
        arena=arena,
        values=values,
        rows=np.empty(n_rows + 2 * width, ROW),
        now=np.zeros(1, NOW),
        slots=np.empty(width, np.int64),
        centres=np.zeros(width),
        stats=np.zeros((BUCKETS + n_buckets, width)),
        edges=np.empty(n_buckets + 1, np.int64),
        ranks=np.empty(n_buckets, np.int64),
        sides=np.empty(n_buckets, np.int64),
        typical_weights=np.empty(n_buckets),
        keys=np.empty(n_buckets),
        order=np.empty(n_buckets, np.int64),
        spare=np.empty(2 * n_buckets, np.int64),
        chosen=np.empty((n_buckets, 2), np.int64),
        found=np.empty(len(columns) + 1, FOUND),
        classic=problem.classic,
        amounts=np.empty((n_rows + 2 * width, n_targets)) if n_targets > 1 else None,
        medians=None if problem.plan.loss.is_additive else new_medians(n_rows),
        codes=None,
    )


def new_growth(problem: Problem, table_rows: Array, y: Array, arena: Array, priorities: Array, n_nodes: int) -> Growth:
    """Room for `n_nodes` nodes, besides the most that one more split can take."""
    schema, widest = problem.table.schema, 3 + problem.most_levels * (problem.plan.splits == "multiway")
    most_points = (problem.most_levels + 2) * (1 + MAX_SURROGATES * (problem.plan.missing == "surrogate"))
    return Growth(
        layout=problem.table.features.layout,
        table_rows=table_rows,
        y=y,
        sides=np.empty(len(y), np.int32),
        weights=arena.view(float),
        costs=problem.costs,
        factors=np.empty(0) if problem.factors is None else problem.factors,
        best_priorities=priorities,
        tallies=np.empty((widest, tally_width(schema.n_outputs, schema.n_classes))),
        child_frames=np.empty(widest, np.int64),
        frames=np.empty(64 + widest, FRAME),
        used=np.array([(0, 0, 0, 0, 0, widest, most_points)], USED),
        nodes=np.empty(n_nodes + widest, NODE),
        summaries=np.empty((n_nodes + widest, schema.n_outputs)),
        splits=np.empty(n_nodes // 2 + 1 + MAX_SURROGATES, SPLIT),
        points=np.empty(n_nodes + most_points),
        branches=np.empty(n_nodes + most_points, np.int32),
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
        "frames": frames + widest + SPARE_FRAMES + 1,
        "nodes": nodes + widest,
        "summaries": nodes + widest,
        "splits": splits + 1 + MAX_SURROGATES,
        "points": points + most_points,
        "branches": points + most_points,
    }
    grown = {
        name: longer(getattr(growth, name), 2 * need)
        for name, need in needs.items()
        if need > len(getattr(growth, name))
    }
    return search, growth._replace(weights=search.arena.view(float), **grown)
