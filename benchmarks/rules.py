"""Rules of a big tree, `predict --why` on a million rows, and simplified rules against the c4.5 tree's.

python benchmarks/rules.py [speed] [simplify]
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from timing import SHARED, peak_megabytes, seconds, shared_index

import hornbeam as hb

FOLDS = 5


def speed():
    from sklearn.datasets import make_classification
    from sklearn.tree import DecisionTreeClassifier, export_text

    X, y = make_classification(200_000, 28, n_informative=14, n_clusters_per_class=6, flip_y=0.05, random_state=0)
    rows = pl.DataFrame(X.astype(np.float32), [f"x{index}" for index in range(28)])
    some = rows[:150_000].with_columns(y=y[:150_000])
    tree = hb.fit(some, "y", algorithm="greedy", max_leaf_nodes=10_000)
    text, row = tree.to_text(full=True), rows.row(0, named=True)
    print(f"A tree of {tree.n_leaves:,} leaves")
    for name, work in {
        "rules, printed": lambda: str(tree.rules()),
        "text": lambda: tree.to_text(full=True),
        "from_text, on 150,000 rows": lambda: hb.from_text(text, some, "y"),
        "why": lambda: tree.why(row),
    }.items():
        print(f"  {name:<28}{seconds(work):7.3f} s{peak_megabytes(work):7.0f} MB")
    peer = DecisionTreeClassifier(max_leaf_nodes=10_000, max_features=2, random_state=0).fit(X[:80_000], y[:80_000])
    took = seconds(lambda: export_text(peer, max_depth=peer.get_depth()))
    print(f"  {'scikit-learn export_text':<28}{took:7.3f} s ({peer.get_n_leaves():,} leaves)")

    print("hornbeam predict on 1,000,000 rows of CSV")
    with tempfile.TemporaryDirectory() as folder:
        data, model, output = (str(Path(folder) / name) for name in ("rows.csv", "model.json", "out.csv"))
        pl.concat([rows] * 5).write_csv(data)
        command = [sys.executable, "-m", "hornbeam", "predict", model, data, "-o", output]
        for sized in tree.prune(leaves=100), tree:
            sized.save(model)
            plain, why = (seconds(lambda f=f: subprocess.run(command + f, check=True), 2) for f in ([], ["--why"]))
            print(f"  {sized.n_leaves:>6,} leaves: plain {plain:.2f} s, --why {why:.2f} s, ratio {why / plain:.2f}")


def held_out(data, target, folds):
    """The mean conditions and the pooled accuracy of the tree and of its list, and the seconds to make one list."""
    sums = np.zeros(5)
    for fold in range(FOLDS):
        train, test = data.filter(folds != fold), data.filter(folds == fold)
        tree = hb.fit(train, target, algorithm="c4.5")
        start = time.perf_counter()
        short = tree.rules(train, simplify=True)
        took = time.perf_counter() - start
        right = [100 * model.score(test) * FOLDS * len(test) / len(data) for model in (tree, short)]
        sums += tree.rules().n_conditions, short.n_conditions, *right, took
    return sums / FOLDS


def simplify():
    print(f"{'':26}{'conditions':^24}{'held-out accuracy':^24}")
    print(f"{'table':26}" + "".join(f"{title:>8}" for title in "tree list ratio tree list change seconds".split()))
    figures = []
    for name, entry in shared_index().items():
        if entry["task"] == "classification" and 100 <= int(entry["rows"]) <= 60_000:
            data = pl.read_csv(SHARED / entry["file"], infer_schema_length=None)
            long, short, before, after, took = held_out(data, entry["target"], np.arange(len(data)) % FOLDS)
            figures.append((short / long, after - before))
            sizes = f"{long:8.0f}{short:8.1f}{short / long:8.2f}"
            print(f"{name:26}{sizes}{before:8.1f}{after:8.1f}{after - before:+8.1f}{took:8.2f}")
    ratios, changes = np.array(figures).T
    print(f"Ratio of conditions: mean {ratios.mean():.2f}, most {ratios.max():.2f}.", end=" ")
    print(f"Change in accuracy: mean {changes.mean():+.2f} points, worst {changes.min():+.2f}.")


if __name__ == "__main__":
    for part in speed, simplify:
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
