"""The default tree's accuracy and size on the public tables, beside the peers' published figures.

    python benchmarks/quality.py [default] [suite] [sizes] [speed] [brier] [large] [rare] [parts] [--tables NAME,...]

Row i is in fold i mod 5, as for the peers. A score is the accuracy, or R², of the pooled held-out predictions.
"""

import argparse
import csv
import warnings
from collections import defaultdict
from functools import partial
from unittest.mock import patch

import numpy as np
from sklearn.datasets import make_classification
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier
from suite import Public, geometric_mean
from timing import SHARED, peak_megabytes, seconds

import hornbeam as hb
from hornbeam.learn.auto import sizing
from hornbeam.tree.conditions import conditions_of

GRID = {"max_leaf_nodes": [2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256, 512, 1024, 2048]}
TASKS = ("classification", "regression")


def listed_levels(tree):
    """The levels that the splits name, counting each split's shorter side."""
    inner, conditions = tree._tree, conditions_of(tree._tree)
    by_level = [node for node in np.flatnonzero(~inner.is_leaf) if inner.splits_of(node)[0].by_level]
    return sum(min(len(conditions[child].levels) for child in inner.children(node)) for node in by_level)


def measured(table, seeds=(0, 1, 2), **options):
    merits, briers, trees = [], [], []
    for seed in seeds:
        for rows in table.folds:
            trees.append(tree := table.fit(rows, random_state=seed, **options))
            merits.extend(table.merits(tree.predict(table.frame[rows]), rows))
            if table.classes is not None:
                briers.extend(table.briers(tree.predict_proba(table.frame[rows]), tree.classes, rows))
    return {
        "score": np.mean(merits),
        "error": np.std(merits) / len(table.y) ** 0.5,
        "leaves": np.mean([tree.n_leaves for tree in trees]),
        "levels": np.mean([listed_levels(tree) for tree in trees]),
        "estimate": np.mean([100 * tree.estimate.score if tree.estimate else np.nan for tree in trees]),
        "brier": np.mean(briers) if briers else np.nan,
    }


def summary(label, tables, results):
    line = f"{label:34}"
    for task in TASKS:
        if own := [results[table.name] for table in tables if table.task == task]:
            line += f"{np.mean([r['score'] for r in own]):16.2f}{geometric_mean(r['leaves'] for r in own):8.1f}"
    print(line, flush=True)


def suite_names():
    with open(SHARED / "suite.csv", encoding="utf-8") as file:
        return list(dict.fromkeys(row["name"] for row in csv.DictReader(file)))


def peers():
    figures = defaultdict(dict)
    with open(SHARED / "peers.csv", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            figures[row["peer"]][row["name"]] = {"score": 100 * float(row["score"]), "leaves": float(row["leaves"])}
    return figures


def default(tables):
    """Accuracy, size and honesty, as the mean of three seeds."""
    rivals, ours = peers(), {}
    print(f"{'':24}  score     ±  leaves  levels  estimate   Brier   behind  the best single tree")
    for table in tables:
        ours[table.name] = own = measured(table)
        scores = {p: r[table.name]["score"] for p, r in rivals.items() if table.name in r and p != "random_forest"}
        best = max(scores, key=scores.get)
        print(
            f"{table.name:24}{own['score']:7.1f}{own['error']:6.1f}{own['leaves']:8.1f}{own['levels']:8.1f}"
            f"{own['estimate']:10.1f}{own['brier']:8.3f}{scores[best] - own['score']:9.1f}  {best}",
            flush=True,
        )
    print(f"\n{'':34}        accuracy  leaves              R²  leaves")
    summary("hornbeam", tables, ours)
    for peer, results in rivals.items():
        summary(peer, [table for table in tables if table.name in results], results)
    gaps = [own["estimate"] - own["score"] for own in ours.values()]
    print(f"\nestimate less score: mean {np.mean(gaps):+.2f}, mean absolute {np.mean(np.abs(gaps)):.2f}")
    print(f"mean Brier score: {np.nanmean([own['brier'] for own in ours.values()]):.4f}")


def suite(_):
    """The default on every table of the wider suite, as the mean of three seeds."""
    tables = [Public(name) for name in suite_names()]
    summary(f"{len(tables)} tables", tables, {table.name: measured(table) for table in tables})


def sizes(tables):
    """The gain over scikit-learn with as many leaves, in points."""
    gains = defaultdict(list)
    for table in tables:
        for size in 4, 8, 16, 32:
            theirs = []
            for rows in table.folds:
                model = table.sklearn(max_leaf_nodes=size).fit(table.one_hot[~rows], table.y[~rows])
                theirs.extend(table.merits(model.predict(table.one_hot[rows]), rows))
            gains[size].append(measured(table, max_leaf_nodes=size, prune="none")["score"] - np.mean(theirs))
        print(f"{table.name:24}", *(f"{some[-1]:+6.1f}" for some in gains.values()), flush=True)
    means = {size: np.mean(some) for size, some in gains.items()}
    print(*(f"{size} leaves: {mean:+.2f}," for size, mean in means.items()), f"mean {np.mean([*means.values()]):+.2f}")


def grid_search(table, held_out):
    return GridSearchCV(table.sklearn(), GRID).fit(table.one_hot[~held_out], table.y[~held_out])


def speed(tables):
    """One fit against scikit-learn's grid search."""
    ratios = []
    tables[0].fit(tables[0].folds[0])  # which loads the kernels
    for table in tables:
        ours, theirs = (seconds(partial(fit, table, table.folds[0]), 0.1) for fit in (Public.fit, grid_search))
        ratios.append(theirs / ours)
        print(f"{table.name:24}{ours:8.3f} s{theirs:8.3f} s{ratios[-1]:7.1f}x", flush=True)
    print(f"geometric mean {geometric_mean(ratios):.1f}x")


def brier(tables):
    """The held-out Brier score of scikit-learn's grid search, to set beside the default's."""
    means = []
    for table in (table for table in tables if table.classes is not None):
        losses = []
        for rows in table.folds:
            model = grid_search(table, rows)
            losses.extend(table.briers(model.predict_proba(table.one_hot[rows]), model.classes_, rows))
        means.append(np.mean(losses))
        print(f"{table.name:24}{means[-1]:8.3f}", flush=True)
    print(f"mean Brier score: {np.mean(means):.4f}")


def large(_):
    """The default on 1,000,000 x 28, against one scikit-learn fit of depth 8."""
    X, y = make_classification(1_100_000, 28, n_informative=14, n_clusters_per_class=6, flip_y=0.05, random_state=0)
    X, new, y, truth = X[:1_000_000].astype(np.float32), X[1_000_000:], y[:1_000_000], y[1_000_000:]
    tree, model = hb.fit(X, y), DecisionTreeClassifier(max_depth=8)
    ours, theirs = seconds(lambda: hb.fit(X, y)), seconds(lambda: model.fit(X, y))
    print(f"hornbeam {ours:.1f} s, {peak_megabytes(lambda: hb.fit(X, y)):.0f} MB, {tree.n_leaves} leaves,", end=" ")
    print(f"{tree.score(new, truth):.1%}; scikit-learn {theirs:.1f} s, {model.score(new, truth):.1%}")
    print(f"{theirs / ours:.1f}x")


def rare_table(kind, n_rows, seed):
    """Rows with 2% positives."""
    if kind == "clusters":
        shape = {"n_informative": 5, "weights": [0.985], "flip_y": 0.01}
        return make_classification(n_rows, 12, random_state=seed, **shape)
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 12))
    risk = X[:, :3] @ [1.0, 0.7, 0.5] if kind == "smooth" else 2.5 * ((X[:, 0] > 0.8) & (X[:, 1] > 0)) + (X[:, 2] > 0)
    risk += rng.logistic(size=n_rows)
    return X, risk > np.quantile(risk, 0.98)


def rare(_):
    """Held-out AUC with 2% positives, against a scikit-learn tree whose size is tuned for AUC."""
    for kind in "smooth", "steps", "clusters":
        for n_rows in 2000, 10_000:
            results = []
            for seed in range(5):
                X, y = rare_table(kind, n_rows + 20_000, seed)
                search = GridSearchCV(DecisionTreeClassifier(random_state=0), GRID, scoring="roc_auc")
                models = hb.fit(X[:n_rows], y[:n_rows]), search.fit(X[:n_rows], y[:n_rows])
                results.append([roc_auc_score(y[n_rows:], model.predict_proba(X[n_rows:])[:, 1]) for model in models])
            print(f"{kind:10}{n_rows:7,} rows: hornbeam %.3f, scikit-learn %.3f" % tuple(np.mean(results, axis=0)))


def balanced_without(term):
    return {f"auto.sizing.{name}": getattr(sizing, name)._replace(**{term: 0.0}) for name in ("LABELS", "NUMBERS")}


ABLATIONS = {
    "the default": ({}, {}),
    "no search beyond greedy": ({"search": "greedy"}, {}),
    "no refitting": ({}, {"lookahead.searcher.REFITS": 0}),
    "no penalty on levels": ({}, {"problem._LEVEL_PENALTY": 0.0}),
    "no penalty on size": ({}, balanced_without("size_penalty")),
    "no prior on alpha": ({}, balanced_without("prior_weight")),
    "no shrinkage": ({"shrink": 0}, {}),
    "no merging of idle splits": ({}, {"auto.estimate.without_idle_splits": lambda tree, ranking: tree}),
    "greedy, at the least 10-fold error": ({"algorithm": "greedy", "prune": "cv"}, {}),
}


def parts(tables):
    """What each part of the default adds: the figures without it, on one seed."""
    print(f"{'':48}        accuracy  leaves              R²  leaves")
    for label, (options, changes) in ABLATIONS.items():
        for name, value in changes.items():
            patch(f"hornbeam.learn.{name}", value).start()
        results = {table.name: measured(table, (0,), **options) for table in tables}
        patch.stopall()
        summary(f"{label:36}Brier {np.nanmean([own['brier'] for own in results.values()]):.4f}", tables, results)


if __name__ == "__main__":
    sections = {section.__name__: section for section in (default, suite, sizes, speed, brier, large, rare, parts)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=["default"], metavar="|".join(sections))
    parser.add_argument("--tables", default=",".join(peers()["sklearn_cv"]))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    chosen = [Public(name) for name in arguments.tables.split(",")]
    for section in arguments.sections:
        sections[section](chosen)
