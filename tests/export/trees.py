"""Trees of every shape, and rows that try each of their edges."""

import math
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from hornbeam.data.schema import Column, Schema, Target
from hornbeam.export.columns import input_of
from hornbeam.facade.decision_tree import DecisionTree
from hornbeam.kernels.records import PASS, SPREAD
from hornbeam.tree.draft import Draft, built
from hornbeam.tree.record import Policy
from hornbeam.tree.tree import Split

AWKWARD = [
    "R&D <5",
    "men's",
    "x,y",
    "年齢",
    "</script>",
    "=1+1",
    'say "hi"',
    "a\\",
    "a\\\nb",
    "a\r\nb",
    "-- x",
    "*/ /*",
]
AWKWARD += ["`a`", "[a]", "100%s", "${x}", "'''", "&amp;", "😀", "class", "row", "prediction", "step_0", "a", "isnan"]
EDGES = [0.0, 4.0, 2.45, 0.001, 1e-9, 2.0**24, 2.0**53, 1e308, 1.7976931348623157e308, 5e-324, 2.2250738585072014e-308]
DAY = 86_400_000_000

_TYPES = {"number": pl.Float64, "text": pl.String, "boolean": pl.Boolean}
_TYPES |= {"date": pl.Date, "datetime": pl.Datetime("us"), "time": pl.Time}


def random_tree(seed, missing="learn", leaves=40):
    """`missing` is "learn", "surrogate" or "fractional"."""
    rng = np.random.default_rng(seed)
    schema = random_schema(rng)
    drafts = [root := Draft()]
    ends = [root]
    while len(ends) < leaves:
        draft = ends.pop(rng.integers(len(ends)))
        width = int(rng.choice([2, 2, 2, 3, 5]))
        n_splits = 1 + rng.integers(4) * (missing == "surrogate")
        draft.splits = [random_split(rng, schema, width) for _ in range(n_splits)]
        draft.children = [Draft() for _ in range(width)]
        draft.fields["fallback"] = SPREAD if missing == "fractional" else rng.integers(width)
        shares = rng.random(width) * np.append(1, rng.random(width - 1) < 0.8)
        for child, share in zip(draft.children, shares / shares.sum(), strict=True):
            child.fields["share"] = share
        ends += draft.children
        drafts += draft.children
    for draft in drafts:
        counts = rng.integers(draft is root, 4, schema.n_classes).astype(float)
        mean = rng.random() * 10.0 ** rng.integers(-20, 20)
        draft.summary, draft.fields["weight"] = (counts, counts.sum()) if schema.n_classes else (mean, 1)
        if rng.random() < 0.1:
            draft.decide(rng.integers(schema.n_classes or 9), schema)
    costs = rng.integers(1, 9, (schema.n_classes,) * 2) * (1 - np.eye(schema.n_classes))
    policy = Policy(shrink=seed % 2 * 2.0, costs=tuple(map(tuple, costs.tolist())) if seed % 3 == 0 else ())
    return DecisionTree(replace(built(root, schema), policy=policy))


def random_schema(rng):
    names, levels = rng.permutation(AWKWARD).tolist(), tuple(sorted(rng.permutation(AWKWARD)[:9].tolist()))
    untidy = {"spellings": {f" {levels[0]}": 0, f"{levels[1]} ": 1}, "blank_spellings": ("", "?", " NA")}
    columns = (
        Column(names[0]),
        Column(names[1]),
        Column(names[2], "category", levels, True, "text", **untidy),
        Column(names[3], "ordered", ("small", "medium", "large"), stored_as="text"),
        Column(names[4], "boolean", ("false", "true"), stored_as="boolean"),
        Column(names[5], "category", ("-1", "0", "10", "2.5"), stored_as="number"),
        *(Column(names[6 + i], kind, stored_as="temporal") for i, kind in enumerate(["date", "datetime", "time"])),
    )
    targets = [
        Target(names[9], "regression"),
        Target(names[9], "classification", levels),
        Target(names[9], "classification", (-1, 0, 7), "int64"),
        Target(names[9], "classification", (0.1, 2.0), "float64"),
        Target(names[9], "classification", (False, True), "bool"),
    ]
    return Schema(columns, targets[rng.choice(5, p=[0.35, 0.35, 0.1, 0.1, 0.1])])


def random_split(rng, schema, width):
    column = schema.columns[index := int(rng.integers(len(schema.columns)))]
    blank, other = (int(rng.integers(width)) if rng.random() < 0.5 else PASS for _ in range(2))
    if column.has_levels:
        points = sorted(rng.permutation(len(column.levels))[: rng.integers(1, 10)].tolist())
        return Split(index, True, tuple(points), tuple(rng.integers(width, size=len(points)).tolist()), blank, other)
    points = [*sorted({_random_cut(rng, column.kind) for _ in range(width - rng.choice([2, 1, 1, 1, 0]))}), math.inf]
    branches = np.resize(rng.permutation(width), len(points)).tolist()
    return Split(index, False, tuple(points), tuple(branches), blank)


def _random_cut(rng, kind):
    if kind == "number":
        cut = rng.choice([*EDGES, *rng.normal(size=9) * 10.0 ** rng.integers(-300, 300, 9), *rng.normal(size=9)])
        cut = float(cut * rng.choice([-1, 1]))
        return math.nextafter(cut, -math.inf) if rng.random() < 0.3 else cut
    if kind == "date":
        return rng.integers(-20_000, 40_000) / 2
    grain = int(rng.choice([1, 500_000, 60_000_000, DAY if kind == "datetime" else DAY // 24]))
    low, high = (-DAY * 9000, DAY * 30_000) if kind == "datetime" else (DAY // 24, DAY - 2)
    return float(rng.integers(low, high) // grain * grain - rng.integers(2))


def shaped_tree(shape, size):
    """A regression tree whose leaves differ: a "chain" of this depth, a "full" one of this depth, or a "wide" one."""
    levels = tuple(f"level {index:05}" for index in range(size))
    columns = Column("x"), Column("kind", "category", levels, stored_as="text")
    drafts = [Draft()]
    if shape == "wide":
        _divide(drafts, drafts[0], Split(1, True, tuple(range(size)), tuple(range(size))), size)
    for index in range({"chain": size, "full": 2**size - 1, "wide": 0}[shape]):
        if shape == "chain":  # it turns left and right, and changes column
            by_number = Split(0, False, (index + 0.5, math.inf), (0, 1), 1)
            by_level = Split(1, True, (index,), (1,), 0, 0)
            draft = drafts[0] if index == 0 else drafts[-1 if index % 2 else -2]
            _divide(drafts, draft, by_level if index % 2 else by_number, 2)
        else:
            depth = (index + 1).bit_length()
            cut = (2 * (index + 1) + 1) / 2**depth
            _divide(drafts, drafts[index], Split(0, False, (cut, math.inf), (0, 1), index % 2), 2)
    for index, draft in enumerate(drafts):
        draft.summary, draft.fields["weight"] = index, 1
    return DecisionTree(built(drafts[0], Schema(columns, Target("y", "regression"))))


def _divide(drafts, draft, split, width):
    draft.splits, draft.children = [split], [Draft() for _ in range(width)]
    drafts += draft.children


def probing_rows(fitted, count=400, seed=0):
    """Random awkward rows, and then the same rows moved onto or beside a cut that they meet on their way."""
    tree, rng = fitted._tree, np.random.default_rng(seed)
    inputs = [input_of(column) for column in tree.schema.raw.columns]
    # Beside 0 a product would underflow, which is an error in PostgreSQL.
    cuts = [[-3.3, 0.7, 1e6] if at in tree.sloping_columns else [0.0] for at in range(len(inputs))]
    for split in (split for node in range(len(tree.nodes)) for split in tree.splits_of(node)):
        if split.column < len(inputs):
            cuts[split.column] += [cut for cut in split.points[:-1] if cut or split.column not in tree.sloping_columns]
    for column, *ends, _ in tree.formulas.inputs.tolist() if tree.formulas else ():
        cuts[column] += filter(None, ends)
    rows = [[_probe(rng, given, points) for given, points in zip(inputs, cuts, strict=True)] for _ in range(count // 2)]
    types = {given.column.name: _TYPES[given.type] for given in inputs}
    for row, leaf in zip(list(rows), fitted.apply(pl.DataFrame(rows, types, orient="row")).tolist(), strict=True):
        rows.append(moved := list(row))
        for split in tree.splits_of(int(rng.choice(tree.path(leaf)[:-1] or [0]))):
            (first, _), *others = tree.schema.columns[split.column].parts or [(split.column, 1)]
            rest = sum(weight * (math.nan if moved[at] is None else moved[at]) for at, weight in others)
            points = [cut - rest for cut in split.points[:-1] or [0.0]]
            if first not in tree.sloping_columns or all(points) and math.isfinite(rest):
                moved[first] = _probe(rng, inputs[first], points)
    return pl.DataFrame(rows, types, orient="row")


def _probe(rng, given, cuts):
    def one_of(values):
        return values[rng.integers(len(values))]

    column = given.column
    if rng.random() < 0.2:
        blanks = {"number": [math.nan], "text": ["", "NA", "null", *column.blank_spellings]}
        return one_of([None, *blanks.get(given.type, [])])
    if column.has_levels:
        if rng.random() < 0.1 and given.type != "boolean":
            return "never seen" if given.type == "text" else 12345.0
        level = one_of(column.levels) if rng.random() < 0.8 else one_of([*column.spellings] or column.levels)
        return {"text": str, "number": float, "boolean": "true".__eq__}[given.type](level)
    cut = one_of(cuts)
    if column.kind == "number":
        beside = [cut, math.nextafter(cut, -math.inf), math.nextafter(cut, math.inf)]
        return one_of(beside if rng.random() < 0.9 else [-math.inf, math.inf])
    step = timedelta(days=1) if column.kind == "date" else timedelta(microseconds=1)
    moment = datetime(1970, 1, 1) + step * (math.floor(cut) + int(rng.integers(-1, 2)))
    return {"date": moment.date(), "datetime": moment, "time": moment.time()}[column.kind]
