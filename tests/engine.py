"""Random encoded tables, and a naive scorer to hold the engine against."""

from dataclasses import replace
from itertools import combinations

import numpy as np
from msgspec import structs
from scipy.special import xlogy

from hornbeam.data.schema import Column, Schema, Target
from hornbeam.data.table import Dense, Table
from hornbeam.learn.fitting import fit_tree
from hornbeam.learn.histograms import memory_store
from hornbeam.learn.options import Options

CASES = [("gini", 2), ("gini", 5), ("entropy", 2), ("entropy", 4), ("misclassification", 2), ("misclassification", 3)]
CASES += [("squared_error", 0), ("poisson", 0), ("absolute_error", 0), ("several", 0)]

SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "skewed": lambda rng, n: rng.lognormal(sigma=4, size=n),
    "tied": lambda rng, n: rng.integers(0, 6, n).astype(float),
    "mostly zero": lambda rng, n: rng.normal(size=n) * (rng.random(n) < 0.2),
    "zero or more": lambda rng, n: rng.exponential(size=n) * (rng.random(n) < 0.2),
    "offset": lambda rng, n: 1e9 + rng.integers(0, 400, n) * 2.0**-23,
    "extreme": lambda rng, n: rng.choice([-np.inf, -1e308, -1.0, 0.0, 5e-324, 1.7e308, np.inf], n),
}


def random_table(seed, n_rows, n_classes, *, blanks=False, weights=False, levels=True):
    """Columns of every shape, each with a little signal. No classes means regression."""
    rng = np.random.default_rng(seed)
    cells = [SHAPES[name](rng, n_rows) for name in rng.permutation(list(SHAPES))[:4]]
    columns = [Column(f"x{index}", has_blanks=blanks) for index in range(4)]
    if levels:
        cells.append(rng.integers(0, 5, n_rows).astype(np.float32))
        columns.append(Column("kind", "category", tuple("abcde"), blanks, "text"))
    signal = sum(np.sin(np.unique(c, return_inverse=True)[1] / len(set(c)) * rng.uniform(2, 9)) for c in cells)
    signal = signal + rng.normal(size=n_rows)
    if blanks:
        for column in cells:
            column[rng.random(n_rows) < rng.choice([0.02, 0.3]) * (1 + (signal > 0))] = np.nan
    if n_classes:
        y = (signal.argsort().argsort() * n_classes // n_rows).astype(np.int32)
    else:
        y = np.round(signal, 1) + rng.choice([0, 1e6])
    target = Target("y", "classification" if n_classes else "regression", tuple(range(n_classes)), "<i8")
    weight = rng.choice([0.1, 0.7, 1.0, 3.3], n_rows) if weights else None
    return Table(Schema(tuple(columns), target), Dense(cells, n_rows), y, weight)


def suited_to(criterion, table, seed):
    """A regression table with targets for this loss, and the options that choose it. "several" is three targets."""
    if criterion not in ("poisson", "absolute_error", "several"):
        return table, {"criterion": criterion}
    rng, y = np.random.default_rng(seed), table.y - table.y.mean()
    if criterion == "several":
        more = tuple(Target(name, "regression") for name in ("u", "v"))
        y = np.column_stack([table.y, np.abs(y) * 2, table.features.column(0) > 0])
        return replace(table, schema=structs.replace(table.schema, more_targets=more), y=y), {}
    if criterion == "poisson":
        table = replace(table, y=rng.poisson(np.exp(y / 2) * [0.3, 3, 300][seed % 3]).astype(float))
    elif seed % 3:
        table = replace(table, y=table.y + rng.standard_cauchy(len(y)))
    return table, {"criterion": criterion}


def fit(table, **options):
    return fit_tree(table, Options(**{"algorithm": "greedy"} | options))


def use_histograms(monkeypatch, above):
    monkeypatch.setattr(memory_store, "is_large", lambda problem, n_rows, *_: n_rows > above)


def structure(tree):
    """Everything that routing reads."""
    return [(tree.splits_of(node), int(tree.nodes["fallback"][node])) for node in range(len(tree.nodes))]


def mass(y, weights, criterion):
    """Impurity times weight."""
    total = weights.sum()
    if not len(y):
        return 0.0
    if criterion == "squared_error":
        return (weights * (y - np.average(y, weights=weights)) ** 2).sum()
    if criterion == "several":
        return np.mean([mass(column, weights, "squared_error") for column in y.T])
    if criterion == "poisson":
        return weights @ xlogy(y, y / (np.average(y, weights=weights) or 1))
    if criterion == "absolute_error":
        return (np.abs(y[:, None] - y) @ weights).min()
    shares = np.bincount(y, weights) / total
    shares = shares[shares > 0]
    if criterion == "gini":
        return total * (1 - (shares**2).sum())
    return total * (1 - shares.max() if criterion == "misclassification" else -(shares * np.log2(shares)).sum())


def left_sides(cells, by_level):
    """Every way to send a column's known values left."""
    values = np.unique(cells[~np.isnan(cells)])
    if by_level:
        return [np.isin(cells, some) for size in range(1, len(values) + 1) for some in combinations(values, size)]
    return [cells <= value for value in values]


def best_gain(table, rows, criterion, min_leaf=1):
    """The most that any split in two gains on these rows, with blanks on either side; None if there is none."""
    y, weights = table.y[rows], np.ones(len(rows)) if table.weights is None else table.weights[rows]
    whole, gains = mass(y, weights, criterion), []
    for index, column in enumerate(table.schema.columns):
        cells = table.features.column(index)[rows]
        blank = np.isnan(cells)
        for known_left in left_sides(cells, column.has_levels):
            for left in (known_left, known_left | blank)[: 1 + blank.any()]:
                barren = criterion == "poisson" and not (y[left].any() and y[~left].any())
                if min_leaf <= left.sum() <= len(rows) - min_leaf and not barren:
                    gains.append(whole - sum(mass(y[side], weights[side], criterion) for side in (left, ~left)))
    return max(gains, default=None)
