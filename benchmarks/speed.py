"""The headline ratios: `python benchmarks/speed.py`. scikit-learn's fits take most of its five minutes."""

import lightgbm
import numpy as np
import pandas as pd
import xgboost
from sklearn.datasets import make_classification, make_friedman1
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from timing import SHARED, compare, peak_megabytes, seconds, shared_index

import hornbeam as hb

ROWS, COLUMNS = 1_000_000, 28


def big_table(n_classes):
    if n_classes:
        options = {"n_informative": 14, "n_clusters_per_class": 6, "flip_y": 0.05, "n_classes": n_classes}
        cells, y = make_classification(ROWS, COLUMNS, random_state=0, **options)
    else:
        cells, y = make_friedman1(ROWS, COLUMNS, noise=8, random_state=0)
    return cells.astype(np.float32), y


def greedy(data, y, **options):
    return hb.fit(data, y, algorithm="greedy", **options)


def one_lightgbm_tree(data, y):
    options = {"objective": "binary", "max_depth": 8, "num_leaves": 256, "min_data_in_leaf": 1, "verbose": -1}
    return lightgbm.train(options, lightgbm.Dataset(data, y), num_boost_round=1)


def two_classes():
    cells, y = big_table(2)
    peer = DecisionTreeClassifier(max_depth=8)

    def fit(**options):
        return greedy(cells, y, max_depth=8, **options)

    compare(
        "1,000,000 x 28, depth 8",
        fit,
        {"scikit-learn": lambda: peer.fit(cells, y), "LightGBM": lambda: one_lightgbm_tree(cells, y)},
    )
    print(f"  extra memory: {1e6 * peak_megabytes(fit) / cells.nbytes:.2f} of the cells' size")
    compare("  two threads against one", lambda: fit(n_jobs=2), {"one thread": lambda: fit(n_jobs=1)}, budget=3)
    compare(
        "the same, full depth",
        lambda: greedy(cells, y),
        {"scikit-learn": lambda: DecisionTreeClassifier().fit(cells, y)},
    )
    tree, booster = fit(), xgboost.train({"max_depth": 8}, xgboost.QuantileDMatrix(cells, y), 1)
    for work, rows in (("predicting 1,000,000 rows", cells), ("predicting one row", cells[:1])):
        peers = {
            "scikit-learn": lambda rows=rows: peer.predict(rows),
            "XGBoost": lambda rows=rows: booster.inplace_predict(rows),
        }
        compare(work, lambda rows=rows: tree.predict(rows), peers)


def other_targets():
    for work, n_classes, peer in (
        ("five classes", 5, DecisionTreeClassifier),
        ("regression", 0, DecisionTreeRegressor),
    ):
        table = big_table(n_classes)
        peers = {"scikit-learn": lambda table=table, peer=peer: peer(max_depth=8).fit(*table)}
        compare(f"1,000,000 x 28, depth 8, {work}", lambda table=table: greedy(*table, max_depth=8), peers)


def real_tables():
    """Both sides get the same array, with a 0/1 column for each level."""
    ratios = {}
    for name, entry in shared_index().items():
        if 500 <= int(entry["rows"]) <= 50_000:
            frame = pd.read_csv(SHARED / entry["file"])
            y, regression = frame.pop(entry["target"]).to_numpy(), entry["task"] == "regression"
            y = y if regression else np.unique(y, return_inverse=True)[1]
            table = np.ascontiguousarray(pd.get_dummies(frame).to_numpy(np.float32)), y
            peer = DecisionTreeRegressor if regression else DecisionTreeClassifier
            ours = seconds(lambda table=table, task=entry["task"]: greedy(*table, task=task), 0.3)
            ratios[name] = seconds(lambda table=table, peer=peer: peer().fit(*table), 0.3) / ours
    mean = np.exp(np.mean(np.log(list(ratios.values()))))
    print(f"{len(ratios)} real tables, full depth: {mean:.1f}x scikit-learn (geometric mean)")
    print("  " + ", ".join(f"{name} {ratio:.1f}" for name, ratio in sorted(ratios.items(), key=lambda pair: pair[1])))


def flights():
    """LightGBM takes text only as pandas categories, so both forms are timed, each with what it needs."""
    frame = pd.read_csv(SHARED / "flights.csv.gz")
    y = (frame.pop("arrival") == "late").to_numpy()
    kinds = dict.fromkeys(frame.select_dtypes(exclude="number"), "category")
    typed = frame.astype(kinds)
    peers = {"LightGBM": lambda: one_lightgbm_tree(frame.astype(kinds), y)}
    compare("flights from pandas text, depth 8", lambda: greedy(frame, y, max_depth=8), peers)
    compare(
        "flights from pandas categories",
        lambda: greedy(typed, y, max_depth=8),
        {"LightGBM": lambda: one_lightgbm_tree(typed, y)},
    )


if __name__ == "__main__":
    two_classes()
    other_targets()
    if SHARED.is_dir():
        real_tables()
        flights()
