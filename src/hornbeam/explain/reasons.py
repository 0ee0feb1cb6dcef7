"""Why one row gets its prediction, and what would change it."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Literal

import numpy as np

from hornbeam.data.table import Dense, Features
from hornbeam.explain.crossings import crossings
from hornbeam.explain.rules import Clause, branch_clauses, narrowed
from hornbeam.kernels.records import SPREAD, Array
from hornbeam.tree.answers import decisions_of
from hornbeam.tree.conditions import Condition, branch_conditions, split_conditions, union
from hornbeam.tree.routing import leaves_of, visits
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import just_above

_LEAVES_TRIED = 200
_ALTERNATIVES = 3

Decision = float | tuple[float, ...]  # a class index, a value, or one for each target


@dataclass(frozen=True)
class Turn:
    """One branch that a row takes."""

    node: int  # to which it leads
    condition: Condition
    placed_by: Literal["value", "surrogate", "fallback", "share"]
    surrogate: Condition | None = None


@dataclass(frozen=True)
class Escape:
    """Changes to a row that, together, give another prediction."""

    conditions: tuple[Condition, ...]
    values: dict[int, float]  # by column, the nearest value that meets each condition
    decision: Decision


def row_of(tree: Tree, features: Features) -> Array:
    """The first row's cells in the columns and the sums that the tree reads."""
    row, read = np.full(len(tree.schema.columns), np.nan), sorted({*tree.used_columns, *tree.split_columns})
    row[read] = [features.column(column)[0] for column in read]
    return row


def _meets(row: Array, condition: Condition) -> bool:
    return bool(condition.passes(row[condition.column : condition.column + 1])[0])


def turns_of(tree: Tree, row: Array) -> list[Turn]:
    """The way to the row's leaf; for a row that is spread, to the leaf with its largest share."""
    path, turns = tree.path(int(leaves_of(tree, Dense(row[None], 1))[0])), []
    for node, child in zip(path, path[1:], strict=False):
        branch, width = tree.children(node).index(child), len(tree.children(node))
        condition = branch_conditions(tree, node)[branch]
        primary, *surrogates = (split_conditions(split, width)[branch] for split in tree.splits_of(node))
        if _meets(row, primary):
            turns.append(Turn(child, condition, "value"))
        elif surrogate := next((side for side in surrogates if _meets(row, side)), None):
            turns.append(Turn(child, condition, "surrogate", surrogate))
        else:
            turns.append(Turn(child, condition, "share" if tree.nodes["fallback"][node] == SPREAD else "fallback"))
    return turns


def _decisions(tree: Tree, features: Features) -> list[Decision]:
    decisions = decisions_of(tree, features).tolist()
    return list(map(tuple, decisions)) if tree.schema.more_targets else decisions


def _decision(tree: Tree, row: Array, changes: dict[int, float]) -> Decision:
    changed = row.copy()
    changed[list(changes)] = list(changes.values())
    return _decisions(tree, Dense(changed[None], 1))[0]


def _nearest(tree: Tree, condition: Condition, value: float) -> float | None:
    """The passing value that is nearest to one that fails; a blank only if nothing else passes."""
    column = tree.schema.columns[condition.column]
    ends: list[float]
    if column.has_levels:
        ends = np.flatnonzero(condition.passes(np.arange(len(column.levels)))).astype(float).tolist()
    else:
        spans = [(-math.inf if low is None else just_above(column, low), high) for low, high in condition.ranges]
        whole = column.kind != "number" or column.is_whole
        if column.is_whole:
            spans = [(float(np.ceil(low)), high) for low, high in spans]
        ends = [float(np.floor(end)) if whole else end for span in spans if span[0] <= span[1] for end in span]
    if not ends:
        return math.nan if condition.blank else None
    origin = value if math.isfinite(value) else 0
    return min(ends, key=lambda end: abs(end - origin))


def _other_leaves(tree: Tree, row: Array, decision: Decision) -> Iterator[list[Condition]]:
    """For each leaf that decides otherwise, the conditions that the row fails; the fewest first."""
    differing = tree.summed_up((tree.decisions != decision).reshape(len(tree.nodes), -1).sum(axis=1))
    queue: list[tuple[int, float, int, dict[int, Clause], frozenset[int]]] = [(0, 0.0, 0, {}, frozenset())]
    while queue:
        _, _, node, clauses, failed = heapq.heappop(queue)
        if tree.is_leaf[node]:
            yield [clause.sure for column, clause in clauses.items() if column in failed]
            continue
        for child, clause in zip(tree.children(node), branch_clauses(tree, node), strict=True):
            if differing[child]:
                failing = failed if _meets(row, clause.sure) else failed | {clause.sure.column}
                entry = len(failing), -tree.nodes["weight"][child], child, narrowed(clauses, clause), failing
                heapq.heappush(queue, entry)


def _distance(tree: Tree, row: Array, values: dict[int, float]) -> float:
    """Each change counts one at most; a number's by its step, as a share of the two values' size."""
    total = 0.0
    for column, value in values.items():
        old = float(row[column])
        step = abs(value - old) / (abs(value) + abs(old)) if value != old else 0
        total += 1 if tree.schema.columns[column].has_levels or math.isnan(step) else step
    return total


def _single_changes(tree: Tree, row: Array, decision: Decision) -> Iterator[Escape]:
    """By trying, in each column that the row's way reads, a value from every stretch between the tree's cuts."""
    leaves = visits(tree, Dense(row[None], 1)).leaves.tolist()
    passed = {node for leaf in leaves for node in tree.path(leaf)}
    point_columns = tree.point_columns
    read = {source for node in passed for split in tree.splits_of(node) for source in tree.schema.sources(split.column)}
    for index in sorted(read | tree.sloping_columns):
        column, brackets = tree.schema.columns[index], crossings(tree, row, index)
        values = np.unique([*tree.points[point_columns == index], *chain(*brackets), math.inf])
        if column.has_levels:
            values = np.arange(len(column.levels), dtype=float)
        elif column.kind != "number":
            values = np.unique(np.floor(values))
        cells = list(np.broadcast_to(row, (len(values), len(row))).T)
        cells[index] = values
        outcomes = _decisions(tree, Dense(cells, len(values)))
        stretches: dict[Decision, list[Condition]] = {}
        ends = zip([None, *values.tolist()], values.tolist(), [None, *outcomes], outcomes, strict=False)
        for low, high, earlier, outcome in ends:
            is_mixed = earlier != outcome and any(below < high <= above for below, above in brackets)
            if outcome != decision and not is_mixed:
                levels = frozenset([int(high)] if column.has_levels else [])
                stretches.setdefault(outcome, []).append(Condition(index, () if levels else ((low, high),), levels))
        for outcome, parts in stretches.items():
            whole = union(parts)
            for condition in [Condition(index, (span,)) for span in whole.ranges] or [whole]:
                if (value := _nearest(tree, condition, row[index])) is not None:
                    yield Escape((condition,), {index: value}, outcome)


def _joint_changes(tree: Tree, row: Array, decision: Decision) -> Iterator[Escape]:
    """By moving the row into each of the nearest other leaves, and undoing the changes that prove needless."""
    fewest = math.inf
    # Surrogates and shares can carry a row past a condition that it fails, so a farther leaf may need fewer changes.
    is_carried = tree.spreads or (tree.nodes["n_splits"] > 1).any()
    for failed in islice(_other_leaves(tree, row, decision), _LEAVES_TRIED):
        if len(failed) > fewest and not is_carried:
            break
        nearest = {condition.column: _nearest(tree, condition, row[condition.column]) for condition in failed}
        values = {column: value for column, value in nearest.items() if value is not None}
        if (outcome := _decision(tree, row, values)) == decision:
            continue
        for column in list(values):
            fewer = {other: value for other, value in values.items() if other != column}
            if _decision(tree, row, fewer) == outcome:
                values = fewer
        fewest = min(fewest, len(values))
        yield Escape(tuple(condition for condition in failed if condition.column in values), values, outcome)


def alternatives_of(tree: Tree, row: Array) -> list[Escape]:
    """A few ways to another prediction that change the fewest columns, nearest first. Each is checked by predicting.

    With sums or terms, only one column is changed. A linear leaf's number moves with any change, so it has none.
    """
    if tree.formulas and not tree.is_classifier:
        return []
    decision = _decision(tree, row, {})
    found = list(_single_changes(tree, row, decision))
    if not (found or tree.sloping_columns or tree.formulas):
        found = list(_joint_changes(tree, row, decision))
    fewest = min((len(way.values) for way in found), default=0)
    distinct: dict[frozenset[int], Escape] = {}
    for way in sorted(found, key=lambda way: _distance(tree, row, way.values)):
        if len(way.values) == fewest:
            distinct.setdefault(frozenset(way.values), way)
    return list(distinct.values())[:_ALTERNATIVES]
