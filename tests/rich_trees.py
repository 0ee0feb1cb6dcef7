"""Random trees with oblique splits and linear leaves, and a naive reading of them to compare with."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
from random_trees import AWKWARD

import hornbeam as hb
from hornbeam.data.schema import Column, Schema, Target
from hornbeam.data.table import Dense, Table
from hornbeam.kernels.records import PASS
from hornbeam.learn.editing.edits import given_tree, settled
from hornbeam.learn.formulas import with_formulas
from hornbeam.tree.draft import Draft
from hornbeam.tree.oblique import table_with_sums, without_unused_sums
from hornbeam.tree.record import Policy
from hornbeam.tree.tree import Split

KINDS = ("oblique", "linear", "both")
TASKS = ("squared_error", "poisson", "classes", "costs")
NUMBERS = 4  # and then a category
_NAMES = [
    *AWKWARD,
    "a + b",
    "a - b",
    "2 × a",
    "a*b",
    "a-b",
    "−",
    "2.5",
    "add",
    "log-odds",
    "x-",
    "1,000",
    "terms above",
]
_WEIGHTS = [1.0, -1.0, 2.5, -0.3, 0.1, 1e-7, -12500.0]


def rich_table(rng, task, awkward, n_rows=120):
    names = [*rng.permutation([name for name in _NAMES if name != "A"])[: NUMBERS + 2].tolist()]
    *names, target = names if awkward else [*"abcd", "colour", "y"]
    cells = [rng.normal(0, 3, n_rows).round(digits) for digits in (1, 1, 0, 2)] + [rng.integers(3, size=n_rows) * 1.0]
    for values in cells[1], cells[3]:
        values[rng.random(n_rows) < 0.15] = np.nan
    columns = [Column(names[at], has_blanks=at in (1, 3)) for at in range(NUMBERS)]
    columns.append(Column(names[-1], "category", ("blue", "green", "red"), stored_as="text"))
    if task in ("classes", "costs"):
        target, y = Target(target, "classification", ("bad", "good")), rng.integers(2, size=n_rows, dtype=np.int32)
    else:
        target, y = Target(target, "regression"), rng.poisson(3, n_rows) * 1.0
    return Table(Schema(tuple(columns), target), Dense(cells, n_rows), y)


def _split(rng, table, index):
    if index == NUMBERS:
        return Split(index, True, (0.0, 1.0, 2.0), (0, 1, int(rng.integers(2))))
    values = table.features.column(index)
    cut = float(rng.choice(values[~np.isnan(values)]))  # so that some row is exactly on it
    return Split(index, False, (cut, math.inf), (0, 1), int(rng.choice([PASS, 0, 1])))


def _with_terms(rng, tree, table, task):
    nodes, size = rng.integers(len(tree.nodes), size=len(tree.nodes)).tolist(), 0.1 if task == "poisson" else 1
    pairs = dict.fromkeys((node, int(rng.integers(NUMBERS))) for node in [0, *nodes])
    terms = [(*pair, round(float(rng.choice(_WEIGHTS[:-1]) * size), 9)) for pair in pairs]
    inputs = {at: (-4.5, 5.0 + at, 0.25 * at) for at in range(NUMBERS)}
    tree = replace(tree, policy=Policy(costs=((0.0, 1.0), (3.0, 0.0)))) if task == "costs" else tree
    of_class = int(rng.integers(2)) if tree.is_classifier else 1
    return with_formulas(tree, rng.normal(size=len(tree.nodes)).round(1), terms, inputs, table, of_class)


def rich_case(seed, kind, awkward=False, n_splits=5):
    """A generator, a table without sums, and a tree. The task goes with the seed."""
    rng, task = np.random.default_rng(seed), TASKS[seed % len(TASKS)]
    table = wide = rich_table(rng, task, awkward)
    if kind != "linear":
        picks = [rng.permutation(NUMBERS)[: rng.integers(2, 4)].tolist() for _ in range(6)]
        wide = table_with_sums(table, [zip(own, [1, *rng.choice(_WEIGHTS, 2)], strict=False) for own in picks])
    leaves, width = [root := Draft()], len(wide.schema.columns)
    for _ in range(n_splits):
        draft = leaves.pop(rng.integers(len(leaves)))
        draft.splits = [_split(rng, wide, width - 1 if draft is root else int(rng.integers(width)))]
        draft.children, draft.fields["fallback"] = [Draft(), Draft()], PASS
        leaves.extend(draft.children)
    tree = without_unused_sums(settled(given_tree(root, wide.schema, task if task == "poisson" else None), wide)[0])
    return rng, table, tree if kind == "oblique" else _with_terms(rng, tree, table, task)


def hard_rows(rng, table):
    """The table's rows, which lie on the cuts; and those again with cells an ulp away, far out, or blank."""
    cells = []
    for index in range(NUMBERS + 1):
        values = table.features.column(index)
        near, far, blank = (values.copy() for _ in range(3))
        if index < NUMBERS:
            near = np.nextafter(values, rng.choice([-np.inf, np.inf], len(values)))
            near[values == 0] = 0
            far *= rng.choice([1, -1000, 1e6], len(values))
        blank[rng.random(len(values)) < 0.3] = np.nan
        cells.append(np.concatenate([values, near, far, blank]))
    return Dense(cells, 4 * table.n_rows)


def as_columns(table, features=None):
    """As a user would give them, with the target unless the cells are other ones."""
    columns, target = {}, table.schema.target
    for index, column in enumerate(table.schema.columns):
        cells = (features or table.features).column(index).tolist()
        columns[column.name] = [
            None if math.isnan(cell) else column.levels[int(cell)] if column.levels else cell for cell in cells
        ]
    if features is None:
        columns[target.name] = (target.class_array()[table.y] if target.classes else table.y).tolist()
    return columns


@cache
def rich_model(seed, kind, awkward=False, n_splits=5):
    """The tree as a user has it, its training table, and hard rows."""
    rng, table, tree = rich_case(seed, kind, awkward, n_splits)
    return hb.DecisionTree(tree), *(pl.DataFrame(as_columns(table, rows)) for rows in (None, hard_rows(rng, table)))


def naive_leaf(tree, row, node=0, steps=math.inf):
    while not tree.is_leaf[node] and (steps := steps - 1) >= 0:
        (split,) = tree.splits_of(node)
        (first, _), *others = tree.schema.columns[split.column].parts or [(split.column, 1)]
        value = row[first]
        for column, weight in others:
            value += weight * row[column]
        branch = split.blank if math.isnan(value) else split.branches[sum(value > cut for cut in split.points)]
        node = tree.children(node)[tree.nodes["fallback"][node] if branch == PASS else branch]
    return node


def naive_values(tree, row):
    leaf, formulas = naive_leaf(tree, row), tree.formulas
    if not formulas:
        return tree.values[leaf].tolist()
    margin, inputs = formulas.intercepts[leaf], {column: rest for column, *rest in formulas.inputs.tolist()}
    for above in reversed(tree.path(leaf)):
        for node, column, coefficient, *_ in formulas.terms.tolist():
            low, high, blank = inputs[column]
            if node == above:
                margin += coefficient * (blank if math.isnan(row[column]) else min(max(row[column], low), high))
    if not tree.is_classifier:
        return [float(np.exp(margin)) if tree.loss.name == "poisson" else margin]
    return [1 / (1 + float(np.exp(-margin if index == formulas.of_class else margin))) for index in (0, 1)]
