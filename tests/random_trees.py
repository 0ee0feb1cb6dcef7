"""Random trees with every kind of split, on tables with awkward names, for properties that hold for any tree."""

import math
from dataclasses import replace

import numpy as np

from hornbeam.data.schema import Column, Schema, Target
from hornbeam.data.table import Dense, Table
from hornbeam.kernels.records import PASS, SPREAD, UNSEEN
from hornbeam.learn.editing.edits import settled
from hornbeam.tree.draft import Draft, built
from hornbeam.tree.tree import Split

AWKWARD = [
    *["R&D <5", "men's", "x,y", "年齢", "</script>", "=1+1", "a or b", "in", "is missing", "missing", "<=50K", ">50K"],
    *["0<=X<200", "a: b", "12:30", "a->b", "→", "#1", "no #2", 'say "hi"', "'tis", "two  spaces", "line\nbreak", "\\"],
    *["{x}", "(1)", "b (2)", "[subtree 1]", "... 3 more", "else", "if", "then", "all rows", "not", "not x", "- x", "|"],
    *["3", "-1", "1e5", "class", "surrogate", "fallback", "return x", "├─", "A", "a", "tab\t.", "=", "x = 1", "--x"],
]
KINDS = ["number", "number", "category", "category", "ordered", "boolean", "date", "datetime", "time"]
_SCALES = {"date": 20_000, "datetime": 1.7e15, "time": 8.6e10}


def _words(rng, count):
    return [AWKWARD[index] for index in rng.permutation(len(AWKWARD))[:count]]


def random_table(rng, n_rows=200, regression=False):
    *names, target = _words(rng, len(KINDS) + 1)
    columns, cells = [], []
    for name, kind in zip(names, KINDS, strict=True):
        levels = tuple(_words(rng, rng.integers(2, 10))) if kind in ("category", "ordered") else ()
        levels = ("false", "true") if kind == "boolean" else levels
        if levels:
            values = rng.integers(len(levels), size=n_rows).astype(float)
        elif kind == "number":
            values = rng.normal(size=n_rows).round(rng.integers(3)) * 10.0 ** rng.choice([-9, 0, 0, 20])
        else:
            values = np.floor(rng.random(n_rows) * _SCALES[kind])
        values[rng.random(n_rows) < rng.choice([0, 0.2])] = np.nan
        columns.append(Column(name, kind, levels, bool(np.isnan(values).any())))
        cells.append(values)
    if regression:
        return Table(
            Schema(tuple(columns), Target(target, "regression")), Dense(cells, n_rows), rng.normal(size=n_rows)
        )
    schema = Schema(tuple(columns), Target(target, "classification", tuple(sorted(_words(rng, 3)))))
    return Table(schema, Dense(cells, n_rows), rng.choice(3, n_rows, p=[0.5, 0.3, 0.2]).astype(np.int32))


def _random_split(rng, table, width):
    index = int(rng.integers(len(KINDS)))
    column = table.schema.columns[index]
    if column.has_levels:
        points = np.sort(rng.permutation(len(column.levels))[: rng.integers(1, len(column.levels) + 1)])
        branches = rng.permutation(len(points)) % width
        return Split(index, True, tuple(map(float, points)), tuple(branches.tolist()))
    values = table.features.column(index)
    cuts = np.unique(rng.choice(values[~np.isnan(values)], rng.choice([0, *[width - 1] * 6, width])))
    if rng.random() < 0.3:
        cuts = np.nextafter(cuts, -np.inf) if column.kind == "number" else cuts + 0.5
    return Split(index, False, (*cuts.tolist(), math.inf), tuple((rng.permutation(len(cuts) + 1) % width).tolist()))


def random_tree(rng, table, blanks, n_splits=12):
    """`blanks` is "learn", "surrogate" or "fractional"."""
    root = Draft()
    leaves = [root]
    for _ in range(n_splits):
        draft, width = leaves.pop(rng.integers(len(leaves))), int(rng.choice([2, 2, 3, 5]))
        draft.splits = [
            _random_split(rng, table, width) for _ in range(rng.integers(1, 4) if blanks == "surrogate" else 1)
        ]
        draft.fields["fallback"] = SPREAD if blanks == "fractional" else rng.choice([PASS, PASS, 0, 1])
        if blanks == "learn":
            blank, other = rng.choice([PASS, *range(width)], 2).tolist()
            draft.splits = [replace(draft.splits[0], blank=blank, other=other if draft.splits[0].by_level else PASS)]
        draft.children = [Draft() for _ in range(width)]
        leaves.extend(draft.children)
    return settled(built(root, table.schema), table)[0]


def strange_rows(rng, table):
    """The table's cells, shuffled, with blanks everywhere, unseen levels, and numbers one step from a cut."""
    cells = []
    for index, column in enumerate(table.schema.columns):
        values = rng.permutation(table.features.column(index))
        odd = rng.random(table.n_rows) < 0.15
        if column.has_levels:
            values[odd] = UNSEEN
        elif column.kind == "number":
            values[odd] = np.nextafter(values[odd], rng.choice([-np.inf, np.inf], odd.sum()))
        values[rng.random(table.n_rows) < 0.15] = np.nan
        cells.append(values)
    return Dense(cells, table.n_rows)


def random_cases(blanks, count):
    """Seeded triples of a generator, a table and a tree; every fourth is a regression."""
    for seed in range(count):
        rng = np.random.default_rng(seed)
        table = random_table(rng, regression=seed % 4 == 3)
        yield rng, table, random_tree(rng, table, blanks)
