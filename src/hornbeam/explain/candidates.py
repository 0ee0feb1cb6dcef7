"""Every split that a node could make, as a table."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from msgspec import structs

from hornbeam.explain.arithmetic import Arithmetic
from hornbeam.explain.search import NodeSearch, Search, split_text
from hornbeam.kernels.records import PASS, Array
from hornbeam.learn.auto.round_cuts import given_edges, round_cuts
from hornbeam.learn.growth.finishing import cuts_for
from hornbeam.learn.search.state import AMOUNTS, SIZE, WEIGHT
from hornbeam.tree.conditions import Condition, split_conditions
from hornbeam.tree.tree import Split
from hornbeam.tree.wording import condition_text

EVERY_SUBSET = 10  # levels at a node, beyond which each is only set against the rest


class Batch(NamedTuple):
    """Splits of one column that have the same number of branches."""

    arithmetic: Arithmetic
    text: Callable[[int], str]
    cuts: Array | None = None  # where they are cuts of numbers or dates
    direction: int = 0  # that a monotonic constraint asks for, from the first branch to the second


class _Halves(NamedTuple):
    """The ways to part a column's values in two."""

    firsts: Array  # the sums of each first branch
    condition: Callable[[int], Condition]
    has_typical: Array  # whether the first branch has the median, or the commonest level
    spans: Array  # splits x branches x spans x (start, stop): the values in each branch, by their indices
    cuts: Array | None = None


def _spans(*branches: list[tuple[Any, Any]]) -> Array:
    """From each branch's spans, whose ends are one number for all the splits, or one for each."""
    ends = np.broadcast_arrays(*(end for spans in branches for span in spans for end in span))
    return np.stack(ends, axis=1).reshape(-1, len(branches), len(branches[0]), 2)


def _subsets(column: int, codes: Array, sums: Array) -> _Halves:
    count, commonest, each = len(codes), sums[:, WEIGHT].argmax(), np.arange(len(codes))
    if count > EVERY_SUBSET:
        spans = _spans([(each, each + 1), (0, 0)], [(0, each), (each + 1, count)])
        return _Halves(sums, lambda i: Condition(column, levels=frozenset([codes[i]])), each == commonest, spans)
    members = (2 * np.arange(2 ** (count - 1) - 1)[:, None] + 1 >> np.arange(count) & 1).astype(bool)
    spans = _spans(*([(level, level + side[:, level]) for level in each] for side in (members, ~members)))
    return _Halves(
        members @ sums, lambda i: Condition(column, levels=frozenset(codes[members[i]])), members[:, commonest], spans
    )


def _thresholds(search: Search, column: int, lows: Array, highs: Array) -> Array:
    cuts, own = cuts_for(search.problem, column, lows.copy(), highs.copy()), search.schema.columns[column]
    if not search.has_round_cuts or own.has_levels or own.name in given_edges(search.plan):
        return cuts
    if column in search.problem.edges:  # the values are the numbers of intervals
        return np.floor(cuts) if own.is_whole else cuts
    return round_cuts(cuts, lows, highs, np.full(len(cuts), column), search.schema.columns)


def _cuts(search: Search, column: int, values: Array, sums: Array) -> _Halves:
    kind, firsts = search.schema.columns[column].kind, np.cumsum(sums[:-1], axis=0)
    has_median = firsts[:, WEIGHT] >= sums[:, WEIGHT].sum() / 2
    cuts = _thresholds(search, column, values[:-1], values[1:])
    middles = np.arange(1, len(values))
    spans = _spans([(0, middles)], [(middles, len(values))])
    if kind in ("ordered", "boolean"):
        return _Halves(
            firsts, lambda i: Condition(column, levels=frozenset(range(int(cuts[i]) + 1))), has_median, spans
        )
    return _Halves(firsts, lambda i: Condition(column, ((None, float(cuts[i])),)), has_median, spans, cuts)


def _branch_per_value(search: NodeSearch, column: int, values: Array, sums: Array, has_blanks: bool) -> Batch:
    schema, count = search.problem.table.schema, len(values)
    by_level = schema.columns[column].has_levels
    points = values if by_level else np.append(search.problem.edges[column][values[:-1].astype(int)], math.inf)
    blank = count if search.search.plan.missing == "branch" else int(sums[:, WEIGHT].argmax())
    split = Split(column, by_level, tuple(points.tolist()), tuple(range(count)), blank if has_blanks else PASS)
    width = max(count, split.blank + 1)
    return Batch(search.scored(split, width), lambda _: split_text(split_conditions(split, width), schema))


def batches_of(search: NodeSearch, column: int) -> Iterator[Batch]:
    problem, missing = search.problem, search.search.plan.missing
    schema, cells = search.search.schema, problem.table.features.column(column).astype(float)
    is_known, groups = ~np.isnan(cells), np.full(len(cells), -1)
    values, groups[is_known] = np.unique(cells[is_known], return_inverse=True)
    sums, (blanks, known) = search.sums(groups, len(values)), search.sums(is_known.astype(np.intp), 2)
    groups[~is_known], direction = len(values), int(problem.columns["direction"][column])
    has_blanks, by_level = not is_known.all() and not search.search.skips_blanks, problem.columns["n_levels"][column]
    if len(values) and has_blanks and missing != "impute":
        yield Batch(
            search.arithmetic(np.array([[blanks, known]])),
            lambda _: condition_text(Condition(column, blank=True), schema),
        )
    if len(values) < 2:
        return
    if by_level and problem.plan.splits == "multiway":
        yield _branch_per_value(search, column, values, sums, has_blanks)
        return
    halves = _subsets(column, values.astype(int), sums) if by_level else _cuts(search.search, column, values, sums)
    sides, never = np.stack([halves.firsts, known - halves.firsts], axis=1), np.zeros(len(halves.firsts), bool)

    def batch(sums: Array, takes_blanks: Array) -> Batch:
        def text(i: int) -> str:
            condition = halves.condition(i)
            return condition_text(structs.replace(condition, blank=True) if takes_blanks[i] else condition, schema)

        if not search.is_additive:
            blank = _spans(
                *([(len(values), len(values) + takes)] for takes in (takes_blanks, has_blanks & ~takes_blanks))
            )
            search.fill_medians(sums, groups, np.concatenate([halves.spans, blank], axis=2))
        arithmetic = search.arithmetic(np.maximum(sums, 0) if schema.n_classes else sums, None if has_blanks else known)
        return Batch(arithmetic, text, halves.cuts, direction)

    if not has_blanks:
        yield batch(sides, never)
    elif missing == "branch":
        yield batch(np.concatenate([sides, np.broadcast_to(blanks, (len(sides), 1, len(blanks)))], axis=1), never)
    else:
        for first in [halves.has_typical] if missing == "impute" else [never, ~never]:
            yield batch(sides + np.column_stack([first, ~first])[:, :, None] * blanks, first)


def _is_same(batch: Arithmetic, one: Arithmetic) -> Array:
    """Which of a batch's splits part the rows as another does, whatever the order of its branches or its empty ones."""
    theirs = one.sums[0][one.weights[0] > 0]
    if len(theirs) != batch.sums.shape[1]:
        return np.zeros(len(batch.sums), bool)
    same = np.isclose(batch.sums, theirs, 1e-9, 1e-9 * np.abs(theirs).max(axis=0)).all(axis=(1, 2))
    if not same.any():
        same = np.isclose(batch.sums, theirs[::-1], 1e-9, 1e-9 * np.abs(theirs).max(axis=0)).all(axis=(1, 2))
    return same


def _lists(array: Array) -> pl.Series:
    inner: Any = pl.Float64
    for _ in array.shape[1:]:
        inner = pl.List(inner)
    return pl.Series(np.ascontiguousarray(array)).cast(inner)


def _frame(
    search: NodeSearch, column: int, texts: list[str], arithmetic: Arithmetic, direction: int, chosen: bool
) -> pl.DataFrame:
    sums, least = arithmetic.sums, search.problem.rules["min_leaf"][0]
    columns: dict[str, Any] = {"feature": search.problem.table.schema.columns[column].name}
    columns |= {"split": texts, "gain": arithmetic.gains}
    if arithmetic.criterion == "gain_ratio":
        columns["gain_ratio"] = arithmetic.gains / np.where(arithmetic.informations > 0, arithmetic.informations, 1)
    columns |= {"weighted_impurity": arithmetic.remaining, "weights": _lists(arithmetic.weights)}
    if (tree := arithmetic.tree).is_classifier:
        columns["counts"] = _lists(sums[..., AMOUNTS:])
    else:
        centres = arithmetic.values(sums)
        columns[f"{tree.loss.centre_name}s"] = _lists(centres if tree.schema.more_targets else centres[..., 0])
    allowed = ((sums[..., SIZE] >= least).sum(axis=1) > 1) & search.permits(arithmetic, direction)
    return pl.DataFrame(
        columns | {"impurities": _lists(arithmetic.impurity(sums)), "allowed": allowed, "chosen": chosen}
    )


def candidates(search: NodeSearch) -> pl.DataFrame:
    """By gain, and among equals in the order of the columns and of their cuts."""
    tree, frames = search.search.tree, []
    own = None if tree.is_leaf[search.node] else search.own()
    for column in search.varying_columns():
        # The tree's own split and the engine's best are listed as they are, in place of their equals among the rest.
        known = [own] if own and own.split.column == column and own.arithmetic.known[WEIGHT] else []
        best = search.best_of(column)
        if best and not (
            known and _is_same(best.arithmetic, known[0].arithmetic)[0] or known and best.split == known[0].split
        ):
            known.append(best)
        listed = [one.text for one in known]
        for one, own_text in zip(known, listed, strict=True):
            frames.append(_frame(search, column, [own_text], one.arithmetic, one.direction, one is own))
        for batch, text, _, direction in batches_of(search, column):
            texts = list(map(text, range(len(batch.sums))))
            is_new = np.ones(len(texts), bool)
            for one, own_text in zip(known, listed, strict=True):
                alike = np.flatnonzero(_is_same(batch, one.arithmetic) & is_new).tolist()
                is_new[([at for at in alike if texts[at] == own_text] or alike)[:1]] = False
            frames.append(_frame(search, column, texts, batch, direction, False).filter(is_new))
    if not frames:
        return _frame(search, 0, [""], search.arithmetic(search.total[None, None]), 0, False).clear()
    frame = pl.concat(frames)
    gains = frame["gain"].to_numpy()
    order = np.argsort(-np.round(gains / (gains.max() or 1), 10), kind="stable")
    return frame[order].with_columns(pl.col("gain").cum_min())  # so that equals do not differ in their last digit
