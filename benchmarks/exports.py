"""Each export of a 10,000-leaf tree, which should take under two seconds: python benchmarks/exports.py"""

from functools import partial

import numpy as np
import polars as pl
from sklearn.tree import DecisionTreeClassifier, export_graphviz
from timing import peak_megabytes, seconds

import hornbeam as hb

LEAVES, ROWS = 10_000, 60_000


def noisy_table():
    """Numbers with blanks, and levels. The noise lets a tree grow as large as it may."""
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=(ROWS, 8))
    labels = np.digitize(numbers[:, :4].sum(axis=1) + 4 * rng.normal(size=ROWS), [-2, 2])
    numbers[rng.random(numbers.shape) < 0.02] = np.nan
    towns = {name: rng.choice([f"town {index}" for index in range(20)], ROWS) for name in ("home", "work")}
    return numbers, pl.DataFrame(numbers).with_columns(**towns), labels


def report(name, work):
    print(f"{name:<40}{seconds(work, 0.3):>8.2f}{peak_megabytes(work):>10.0f}")


def main():
    numbers, table, labels = noisy_table()
    print(f"{'':<40}{'seconds':>8}{'peak MB':>10}")
    for missing, formats in [
        ("learn", ["sqlite", "duckdb", "postgresql", "sqlserver", "python", "onnx", "dot"]),
        ("surrogate", ["sqlite", "python"]),
        ("fractional", ["python"]),
    ]:
        tree = hb.fit(table, labels, algorithm="greedy", missing=missing, max_leaf_nodes=LEAVES)
        assert tree.n_leaves == LEAVES
        for name in formats:
            report(f"{name}, missing={missing}", getattr(tree, f"to_{name}", partial(tree.to_sql, name)))
    model = DecisionTreeClassifier(max_leaf_nodes=LEAVES, random_state=0).fit(numbers, labels)
    report("from_sklearn", partial(hb.from_sklearn, model))
    ours, theirs = seconds(hb.from_sklearn(model).to_dot), seconds(partial(export_graphviz, model, filled=True))
    print(f"dot: {theirs / ours:.1f} times as fast as scikit-learn's export_graphviz of the same tree")


if __name__ == "__main__":
    main()
