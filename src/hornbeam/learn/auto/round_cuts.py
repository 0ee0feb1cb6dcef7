"""Cuts that a person would write. Each moves within the gap between its node's rows, so no row changes its leaf."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from hornbeam.data.dates import DAY
from hornbeam.data.schema import Column
from hornbeam.data.sums import under
from hornbeam.data.table import Features, Table
from hornbeam.kernels.records import Array
from hornbeam.learn.auto.cut_kernels import fill_extremes, round_numbers
from hornbeam.learn.auto.whole_columns import with_told_ends, with_whole_columns
from hornbeam.learn.plan import Plan
from hornbeam.threads import spans, thread_count, thread_map
from hornbeam.tree.tree import Tree

_SPAN = 1 << 16  # rows that a thread takes at a time
_BLUR = 2.0**-23  # single precision's: a cell of 1.70000005 stands for 1.7, so `<= 1.7` must not leave it out
_CLOCK = ("D", "6h", "h", "30m", "15m", "5m", "m", "10s", "s", "100ms", "10ms", "ms", "us")


def _round_moments(cuts: Array, lows: Array, highs: Array, kind: str) -> Array:
    """The start of a year, a month, a day, an hour and so on. For dates, the day before it: `<= 2023-12-31`."""
    scale, shift = (DAY, 1) if kind == "date" else (1, 0)
    moments = ((np.floor(cuts) + shift).astype(np.int64) * int(scale)).view("M8[us]")
    rounded = np.full(len(cuts), np.nan)
    for unit in ("Y", "M", "D") if kind == "date" else ("Y", "M", *_CLOCK):
        starts = moments.astype(f"M8[{unit}]") + np.arange(2)[:, None]
        below, above = starts.astype("M8[us]").view(np.int64) // int(scale) - shift
        takes_below = (below >= lows) & ((above >= highs) | (cuts - below <= above - cuts))
        nearest = np.where(takes_below, below, np.where(above < highs, above, np.nan))
        rounded = np.where(np.isnan(rounded), nearest, rounded)
        if not np.isnan(rounded).any():
            break
    return np.where(np.isnan(rounded), cuts, rounded)


def round_cuts(cuts: Array, lows: Array, highs: Array, owners: Array, columns: Sequence[Column]) -> Array:
    """The roundest values from the lows to below the highs, and of those the nearest. `owners` index the columns."""
    indices, places = np.unique(owners, return_inverse=True)
    own = [columns[index] for index in indices.tolist()]
    is_moment = np.array([column.kind != "number" for column in own], bool)[places]
    is_whole = np.array([column.is_whole for column in own], bool)[places] | is_moment
    with np.errstate(over="ignore", invalid="ignore"):
        reach = np.where(is_moment, 1, np.maximum(np.abs(cuts) / 10, is_whole))  # into a gap that has no end
        lows, highs = np.where(lows > -np.inf, lows, cuts - reach), np.where(highs < np.inf, highs, cuts + reach)
        clear = highs - _BLUR * np.abs(highs)
    highs = np.where(is_whole | (clear <= lows), highs, clear)
    round_numbers(rounded := cuts.copy(), lows, highs, is_whole)
    for kind in {column.kind for column in own} - {"number"}:
        at = np.array([column.kind == kind for column in own])[places] & np.isfinite(cuts)
        rounded[at] = _round_moments(cuts[at], lows[at], highs[at], kind)
    return rounded


def _extremes(tree: Tree, features: Features, threads: int | None) -> tuple[Array, Array]:
    """By point, the least and the most of the cells that take its branch; inf and -inf where none does."""
    arrays, size = (tree.nodes, tree.splits, tree.points, tree.branches), len(tree.points)

    def of_rows(span: slice) -> tuple[Array, Array]:
        least, most, stack = np.full(size, np.inf), np.full(size, -np.inf), np.empty(len(tree.nodes), np.int64)
        fill_extremes(arrays, features.layout, span.start, span.stop, stack, least, most)
        return least, most

    if features.n_rows <= _SPAN:
        return of_rows(slice(0, features.n_rows))
    parts = np.array(thread_map(of_rows, spans(features.n_rows, _SPAN), thread_count(threads)))
    return parts[:, 0].min(axis=0), parts[:, 1].max(axis=0)


def rounded_points(tree: Tree, features: Features, fixed: Collection[str] = (), threads: int | None = None) -> Array:
    """With round cuts, but for pinned splits and the `fixed` columns. The tree's schema says what is whole."""
    splits, points, columns = tree.splits, tree.points.copy(), tree.schema.columns
    stays = np.repeat(tree.nodes["pinned"] > 0, tree.nodes["n_splits"]) | (splits["by_level"] > 0)
    if fixed:
        stays |= [columns[index].name in fixed for index in splits["column"].tolist()]
    moves = np.repeat(~stays, splits["stop"] - splits["start"]) & np.isfinite(points)
    if not len(at := np.flatnonzero(moves)):
        return points
    least, most = _extremes(tree, features, threads)
    empty = at[moves[at + 1] & (least[at + 1] > most[at + 1])] + 1  # two cuts share a gap, and each gets a half
    least[empty] = most[empty] = np.maximum(
        points[empty - 1] / 2 + points[empty] / 2, np.nextafter(points[empty - 1], np.inf)
    )
    points[at] = round_cuts(points[at], most[at], least[at + 1], tree.point_columns[at], columns)
    return points


def given_edges(plan: Plan | None) -> Collection[str]:
    """The columns whose cuts the user chose."""
    return plan.intervals if plan and isinstance(plan.intervals, Mapping) else ()


def with_round_cuts(tree: Tree, table: Table, plan: Plan | None = None, *, is_sample: bool = False) -> Tree:
    """`table` has the training rows. A sample of them cannot tell that a branch holds a single value."""
    table = under(tree.schema, table) if tree.schema.sums else table
    schema = with_whole_columns(tree.schema, table.features, tree.used_columns)
    threads = plan.n_jobs if plan else None
    points = rounded_points(replace(tree, schema=schema), table.features, given_edges(plan), threads)
    tree = replace(tree, points=points)
    return tree if is_sample else with_told_ends(tree, schema)
