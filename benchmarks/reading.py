"""How fast tables are read: a large CSV, frames, one row, a sparse fit, and the cost of ten times the input.

Run as `python benchmarks/reading.py [PART ...] [--rows N]`; the parts are csv, frames, sparse and scaling.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from timing import SHARED, peak_megabytes, seconds

import hornbeam as hb
from hornbeam.data.inputs import matching_table, training_table

rng = np.random.default_rng(0)


def csv(rows):
    decimals = pl.DataFrame(rng.normal(size=(rows, 28)).astype(np.float32))
    integers = pl.DataFrame(rng.integers(0, 1000, (rows, 28)))
    counts = (2, 3, 5, 10, 20, 50, 200, 1000)
    words = pl.DataFrame({f"w{n}": "level " + pl.Series(rng.integers(0, n, rows)).cast(pl.String) for n in counts})
    mixed = pl.DataFrame([*(column.round(4) for column in decimals[:, :10]), *integers[:, 10:20], *words])
    tables = {"decimals": decimals, "integers": integers, "mixed": mixed, "words": words}
    for name, values in tables.items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "table.csv"
            values.with_columns(y=rng.integers(0, 2, rows)).write_csv(path)
            ours, peer = seconds(partial(training_table, path, "y"), 2), seconds(partial(pl.read_csv, path), 2)
        size = f"{rows:,} x {values.width}"
        print(f"CSV of {size} {name}: {ours:.3f} s, polars {peer:.3f} s: {ours / peer:.2f} times as long")


def frames(rows):
    import pandas as pd

    X, y = rng.random((rows, 28), np.float32), rng.integers(0, 2, rows)
    schema = training_table(X, y).schema
    works = {
        f"array of {rows:,} x 28": partial(training_table, X, y),
        "one row of an array": partial(matching_table, X[:1], schema),
        "one row as a dict": partial(matching_table, dict.fromkeys(schema.names, 0.5), schema, columns=range(8)),
    }
    if SHARED.is_dir():
        flights = pd.read_csv(SHARED / "flights.csv.gz")
        for name, frame in {"pandas": flights, "polars": pl.from_pandas(flights), "500 rows": flights[:500]}.items():
            works[f"flights, {name}"] = partial(training_table, frame, "arrival")
    for name, work in works.items():
        print(f"{name}: {1000 * seconds(work, 0.3):.3f} ms")


def sparse(rows):
    from scipy.sparse import csr_matrix
    from sklearn.tree import DecisionTreeClassifier

    rows, columns = rows // 10, 50_000
    X = csr_matrix(
        (rng.random(50 * rows), rng.integers(0, columns, 50 * rows), 50 * np.arange(rows + 1)), (rows, columns)
    )
    X.sum_duplicates()
    y = X @ rng.normal(size=columns) > 0
    fit = partial(hb.fit, algorithm="greedy", max_depth=20)
    fit(X[:2000], y[:2000])
    ours, peer = seconds(lambda: fit(X, y)), seconds(lambda: DecisionTreeClassifier(max_depth=20).fit(X, y))
    memory = peak_megabytes(lambda: fit(X, y))
    print(
        f"sparse {rows:,} x {columns:,}: {ours:.2f} s, {memory:.0f} MB; scikit-learn {peer:.2f} s: {peer / ours:.1f}x"
    )


def _cost(rows, columns, levels):
    """The time and memory of a fit from a CSV file with one column of levels."""
    values, codes = rng.normal(size=(rows, columns)).astype(np.float32), rng.integers(0, levels, rows)
    y = values[:, 0] + rng.normal(size=levels)[codes] + rng.normal(size=rows) > 0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        pl.DataFrame(values).with_columns(word="w" + pl.Series(codes).cast(pl.String), y=y).write_csv(path)
        fit = partial(hb.fit, path, "y", algorithm="greedy", max_depth=8)
        fit()
        return np.array([seconds(fit, 0.5), peak_megabytes(fit)])


def scaling(rows):
    base = {"rows": rows // 10, "columns": 10, "levels": rows // 200}
    small = _cost(**base)
    for name, size in base.items():
        time, memory = _cost(**base | {name: 10 * size}) / small
        print(f"{size:,} to {10 * size:,} {name}: {time:.1f} times the time, {memory:.1f} times the memory")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (csv, frames, sparse, scaling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--rows", type=int, default=1_000_000)
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](arguments.rows)
