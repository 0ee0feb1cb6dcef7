"""One factor varied at a time, beside scikit-learn: `python benchmarks/matrix.py [WORD...]`.

The base is a greedy fit to depth 8 on 50,000 x 10 float32 values in C order, with two classes. Words pick the groups
whose names hold them. The 10,000,000 rows take scikit-learn several minutes.
"""

import pickle
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from timing import compare

import hornbeam as hb

SCRIPT = """import sys, pandas, sklearn.tree
frame = pandas.read_csv(sys.argv[1])
y = frame.pop("y")
sklearn.tree.DecisionTreeClassifier(max_depth=8).fit(frame, y)"""


def table(n_rows=50_000, n_columns=10, n_classes=2, noise=0.5):
    rng = np.random.default_rng(0)
    cells = rng.standard_normal((n_rows, n_columns), np.float32)
    signal = np.sin(2 * cells[:, 0]) + cells[:, 1] * cells[:, 2] + np.abs(cells[:, 3]) + cells[:, 4] / 2
    signal = signal + noise * rng.standard_normal(n_rows)
    return cells, np.searchsorted(
        np.quantile(signal, np.arange(1, n_classes) / n_classes), signal
    ) if n_classes else signal


def peer_for(y, **options):
    return (DecisionTreeRegressor if y.dtype.kind == "f" else DecisionTreeClassifier)(**{"max_depth": 8} | options)


def fit(work, data, y, weights=None, theirs=None, **options):
    peer = peer_for(y, **options)
    task = "regression" if y.dtype.kind == "f" else "classification"
    ours = partial(
        hb.fit, data, y, sample_weight=weights, task=task, **{"algorithm": "greedy", "max_depth": 8} | options
    )
    compare(work, ours, {"scikit-learn": lambda: peer.fit(theirs() if theirs else data, y, weights)}, 0.3)


def rows():
    for n_rows in (150, 1_000, 10_000, 50_000, 1_000_000):
        fit(f"{n_rows:,} rows", *table(n_rows))


def ten_million():
    fit("10,000,000 rows", *table(10_000_000))


def columns():
    for n_rows, n_columns in ((50_000, 5), (50_000, 100), (5_000, 5_000)):
        fit(f"{n_columns:,} columns, {n_rows:,} rows", *table(n_rows, n_columns))


def targets():
    for n_classes in (10, 100, 0):
        fit(f"{n_classes} classes" if n_classes else "regression", *table(n_classes=n_classes))
    fit("weak signal", *table(noise=20))


def values():
    cells, y = table()
    order = np.argsort(cells[:, 0])
    fit("float64", cells.astype(float), y)
    fit("Fortran order", np.asfortranarray(cells), y)
    fit("skewed", np.exp(4 * cells), y)
    fit("heavily tied", np.round(cells), y)
    fit("0/1 values", (cells > 1).astype(np.float32), y)
    fit("already sorted", np.sort(cells, axis=0), y[order])
    fit("blanks", np.where(np.random.default_rng(1).random(cells.shape) < 0.1, np.float32("nan"), cells), y)
    fit("weights", cells, y, np.random.default_rng(1).uniform(0.5, 2, len(y)))
    frame = pd.DataFrame(cells).rename(columns=str)
    frame["0"] = frame["0"].rank().floordiv(25).astype(str)
    fit(
        "a column of 2,000 levels",
        frame,
        y,
        theirs=lambda: frame.assign(**{"0": OrdinalEncoder().fit_transform(frame[["0"]])}),
    )


def options():
    fit("entropy", *table(), criterion="entropy")
    fit("entropy, 100 classes", *table(n_classes=100), criterion="entropy")
    fit("depth 1", *table(), max_depth=1)
    fit("full depth", *table(), max_depth=None)
    fit("full depth, regression", *table(n_classes=0), max_depth=None)
    fit("16 leaves", *table(), max_depth=None, max_leaf_nodes=16)
    fit("sqrt of 100 columns", *table(n_columns=100), max_features="sqrt")
    fit("ccp_alpha", *table(), max_depth=None, ccp_alpha=1e-4)


def presets():
    """Each preset with its own defaults, against a scikit-learn tree with its own."""
    for n_rows in (1_000, 50_000):
        cells, y = table(n_rows)
        for algorithm in ("cart", "c4.5", "id3", "auto"):
            peers = {"scikit-learn": partial(DecisionTreeClassifier().fit, cells, y)}
            compare(f"{algorithm}, {n_rows:,} rows", partial(hb.fit, cells, y, algorithm=algorithm), peers, 0.3)


def interfaces():
    with tempfile.TemporaryDirectory() as folder:
        for n_rows in (150, 50_000):
            cells, y = table(n_rows)
            frame, path = pd.DataFrame(cells).add_prefix("x"), Path(folder) / "table.csv"
            frame.assign(y=y).to_csv(path, index=False)
            fit(f"pandas, {n_rows:,} rows", frame, y)
            fit(f"polars, {n_rows:,} rows", pl.from_pandas(frame), y)
            peers = {"scikit-learn": partial(peer_for(y).fit, cells, y)}
            compare(
                f"estimator, {n_rows:,} rows", partial(hb.DecisionTreeClassifier(max_depth=8).fit, cells, y), peers, 0.3
            )
            peers = {"pandas + scikit-learn": lambda path=path, y=y: peer_for(y).fit(pd.read_csv(path).iloc[:, :-1], y)}
            compare(
                f"CSV file, {n_rows:,} rows", partial(hb.fit, path, "y", algorithm="greedy", max_depth=8), peers, 0.3
            )
            run = partial(subprocess.run, check=True, capture_output=True)
            command = [
                sys.executable,
                "-m",
                "hornbeam",
                "fit",
                path,
                "--target=y",
                "--algorithm=greedy",
                "--max-depth=8",
            ]
            peers = {"a script": partial(run, [sys.executable, "-c", SCRIPT, path])}
            compare(f"command line, {n_rows:,} rows", partial(run, command), peers, 2)


def predicting():
    cells, y = table()
    many = table(1_000_000)[0]
    forms = {
        "array": np.asarray,
        "pandas": lambda a: pd.DataFrame(a).add_prefix("x"),
        "polars": lambda a: pl.DataFrame(a),
    }
    for form, made in forms.items():
        for depth in (8, None) if form == "array" else (8,):
            ours, peer = (
                hb.DecisionTreeClassifier(max_depth=depth).fit(made(cells), y),
                peer_for(y, max_depth=depth).fit(made(cells), y),
            )
            for count in (1, 1_000, len(many)):
                data = made(many[:count])
                peers = {"scikit-learn": partial(peer.predict, data)}
                compare(f"predict {count:,}, {form}, depth {depth or 'full'}", partial(ours.predict, data), peers, 0.3)
    peers = {"scikit-learn": partial(peer.predict_proba, data)}
    compare("probabilities of 1,000,000, polars", partial(ours.predict_proba, data), peers, 0.3)


def saving():
    """scikit-learn's only format is a pickle, which is not checked on loading."""
    cells, y = table()
    tree, peer = hb.fit(cells, y, algorithm="greedy"), DecisionTreeClassifier().fit(cells, y)
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder) / "tree.json", Path(folder) / "tree.pickle"
        compare(
            f"save {tree.n_leaves:,} leaves",
            partial(tree.save, ours),
            {"pickle": lambda: theirs.write_bytes(pickle.dumps(peer))},
            0.3,
        )
        compare("load them", partial(hb.load, ours), {"pickle": lambda: pickle.loads(theirs.read_bytes())}, 0.3)


if __name__ == "__main__":
    for group in (rows, ten_million, columns, targets, values, options, presets, interfaces, predicting, saving):
        if any(word in group.__name__ for word in sys.argv[1:] or [""]):
            print(f"\n{group.__name__.replace('_', ' ')}")
            group()
