"""The default tree's accuracy and size on the public tables, beside the peers' published figures.

    python benchmarks/quality.py [default] [labels] [sizes] [speed] [large] [roots] [parts] [--tables NAME,...]

`suite.py` has the tables, their folds and their two halves. `roots` runs on a release too, for comparison.
"""

import argparse
import warnings
from collections import Counter, defaultdict
from functools import partial
from unittest.mock import patch

import numpy as np
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier
from suite import Public, geometric_mean, halves, published
from timing import peak_megabytes, seconds

import hornbeam as hb

GRID = {"max_leaf_nodes": [2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256, 512, 1024, 2048]}
SINGLE_TREES = ("hornbeam_2477180", "rpart_cv_min", "rpart_cv_1se", "sklearn_cv")


def measured(table, seeds=(0, 1, 2), **options):
    runs = []
    for seed in seeds:
        trees = [table.fit(rows, random_state=seed, **options) for rows in table.folds]
        claims = [(own.score, own.ceiling) if (own := tree.estimate) else (None, None) for tree in trees]
        estimate, ceiling = 100 * np.array(claims, float).mean(axis=0)
        leaves = np.mean([tree.n_leaves for tree in trees])
        runs.append(table.scores(trees) | {"leaves": leaves, "estimate": estimate, "ceiling": ceiling})
    return {name: np.mean([run[name] for run in runs]) for name in runs[0]}


def groups_of(tables):
    by_half = {title: [table for table in tables if table.name in names] for title, names in halves().items()}
    return {title: some for title, some in (by_half | {"all": tables}).items() if some}


def summary(label, tables, results):
    """The AUC of two classes, the accuracy of any number, and R², each with its leaves."""
    line = f"  {label:38}"
    for measure, counts in ("auc", lambda n: n == 2), ("score", lambda n: n > 0), ("score", lambda n: n == 0):
        chosen = (table.name for table in tables if counts(0 if table.classes is None else len(table.classes)))
        own = [results[name] for name in chosen if name in results] or [{measure: np.nan, "leaves": np.nan}]
        line += f"{np.mean([r[measure] for r in own]):10.2f}{geometric_mean(r['leaves'] for r in own):7.1f}"
    print(line, flush=True)


def heading(title):
    print(f"{title:40}       AUC leaves  accuracy leaves        R² leaves")


def default(tables):
    """Accuracy, size and honesty, as the mean of three seeds."""
    ours = {}
    print(f"{'':24}  score    AUC  leaves  estimate  ceiling   behind  the best single tree")
    for table in tables:
        ours[table.name] = own = measured(table)
        rivals = {peer: known["score"] for peer in SINGLE_TREES if (known := published()[peer].get(table.name))}
        best = max(rivals, key=rivals.get)
        print(
            f"{table.name:24}{own['score']:7.1f}{own['auc']:7.1f}{own['leaves']:8.1f}{own['estimate']:10.1f}"
            f"{own['ceiling']:9.1f}{rivals[best] - own['score']:9.1f}  {best}",
            flush=True,
        )
    for title, some in groups_of(tables).items():
        heading(f"{title}, {len(some)} tables")
        summary("hornbeam", some, ours)
        for peer in (*SINGLE_TREES, "lightgbm"):
            summary(peer, some, published()[peer])
        gaps = [ours[table.name]["estimate"] - ours[table.name]["score"] for table in some]
        print(f"  estimate less score: mean {np.mean(gaps):+.2f}, mean absolute {np.mean(np.abs(gaps)):.2f}")


def labels(tables):
    """With scoring="accuracy"."""
    tables = [table for table in tables if table.classes is not None]
    ours = {table.name: measured(table, scoring="accuracy") for table in tables}
    heading('scoring="accuracy"')
    for title, some in groups_of(tables).items():
        summary(title, some, ours)


def sizes(tables):
    """The gain in accuracy over scikit-learn with as many leaves, in points, on one seed."""
    tables, gains = [table for table in tables if table.classes is not None], defaultdict(list)
    for table in tables:
        for size in 4, 8, 16, 32:
            theirs = []
            for rows in table.folds:
                model = table.sklearn(max_leaf_nodes=size).fit(table.one_hot[~rows], table.y[~rows])
                theirs.extend(table.merits(model.predict(table.one_hot[rows]), rows))
            ours = measured(table, (0,), max_leaf_nodes=size, prune="none")
            gains[table.name].append(ours["score"] - np.mean(theirs))
        print(f"{table.name:24}", *(f"{gain:+6.1f}" for gain in gains[table.name]), flush=True)
    for title, some in groups_of(tables).items():
        means = np.mean([gains[table.name] for table in some], axis=0)
        print(f"{title:24}", *(f"{mean:+6.2f}" for mean in means), f"  mean {means.mean():+.2f}")


def grid_search(table, held_out):
    return GridSearchCV(table.sklearn(), GRID).fit(table.one_hot[~held_out], table.y[~held_out])


def speed(tables):
    """One fit against scikit-learn's grid search."""
    ratios = {}
    for table in tables:
        (fit := partial(table.fit, table.folds[0]))()  # which loads any kernels
        ours, theirs = seconds(fit, 0.1), seconds(partial(grid_search, table, table.folds[0]), 0.1)
        ratios[table.name] = theirs / ours
        print(f"{table.name:24}{ours:8.3f} s{theirs:8.3f} s{theirs / ours:7.1f}x", flush=True)
    print(f"geometric mean {geometric_mean(ratios.values()):.1f}x; least {min(ratios.values()):.1f}x")


def large(_):
    """The default on 1,000,000 x 28, against one scikit-learn fit of depth 8."""
    X, y = make_classification(1_100_000, 28, n_informative=14, n_clusters_per_class=6, flip_y=0.05, random_state=0)
    X, new, y, truth = X[:1_000_000].astype(np.float32), X[1_000_000:], y[:1_000_000], y[1_000_000:]
    tree, model = hb.fit(X, y), DecisionTreeClassifier(max_depth=8)
    ours, theirs = seconds(lambda: hb.fit(X, y)), seconds(lambda: model.fit(X, y))
    print(f"hornbeam {ours:.1f} s, {peak_megabytes(lambda: hb.fit(X, y)):.0f} MB, {tree.n_leaves} leaves,", end=" ")
    print(f"{tree.score(new, truth):.1%}, ceiling {tree.estimate.ceiling:.1%};", end=" ")
    print(f"scikit-learn {theirs:.1f} s, {model.score(new, truth):.1%}; {theirs / ours:.1f}x")


def roots(tables):
    """In ten fits on a random half of the rows, the share of pairs whose roots split on the same column."""
    shares = {}
    for table in tables:
        rng = np.random.default_rng(0)
        counts = Counter(table.fit(rng.random(len(table.y)) < 0.5).nodes[0].feature for _ in range(10))
        shares[table.name] = sum(count * (count - 1) for name, count in counts.items() if name is not None) / 90
    for title, some in groups_of(tables).items():
        print(f"{title:24}{np.mean([shares[table.name] for table in some]):7.1%}")


ABLATIONS = {
    "the default": ({}, {}),
    "no teacher": ({}, {"auto.course.can_teach": lambda table: False}),
    "no made-up rows": ({}, {"auto.made_up.ROWS": 0}),
    "no search beyond greedy": ({"search": "greedy"}, {}),
    "no shrinkage": ({"shrink": 0}, {}),
}


def parts(tables):
    """What each part of the default adds: the figures without it, on one seed and the held-out half."""
    heading("")
    tables = groups_of(tables).get("held out", tables)
    for label, (options, changes) in ABLATIONS.items():
        for name, value in changes.items():
            patch(f"hornbeam.learn.{name}", value).start()
        results = {table.name: measured(table, (0,), **options) for table in tables}
        patch.stopall()
        summary(label, tables, results)


if __name__ == "__main__":
    sections = {section.__name__: section for section in (default, labels, sizes, speed, large, roots, parts)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=["default"], metavar="|".join(sections))
    parser.add_argument("--tables", default=",".join(name for names in halves().values() for name in names))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    chosen = [Public(name) for name in arguments.tables.split(",")]
    for section in arguments.sections:
        sections[section](chosen)
