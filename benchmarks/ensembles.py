"""Forests and boosting beside their peers, from the raw table. Peers get every core.

    python benchmarks/ensembles.py [large] [tables] [forest] [predict] [shap] [defaults] [forest_defaults]

Memory is the rise of a fresh process's peak over what it held with the table loaded and a small fit done.
"""

import argparse
import contextlib
import io
import multiprocessing
import threading
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache

import numpy as np
import psutil
from sklearn.datasets import make_classification
from sklearn.metrics import log_loss
from suite import Public, geometric_mean, halves, published
from timing import compare, seconds, shared_index

import hornbeam as hb
from hornbeam.threads import thread_count

CORES = thread_count(None)
HELD_OUT = 100_000


@cache
def made_up(n_rows):
    X, y = make_classification(
        n_rows + HELD_OUT, 28, n_informative=14, n_clusters_per_class=6, flip_y=0.05, random_state=1
    )
    X = X.astype(np.float32)
    return X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:]


def fitted(name, X, y):
    """100 trees: of 31 leaves at a rate of 0.1, or of a forest."""
    if name in ("boosting", "forest"):
        return hb.fit(X, y, algorithm=name, n_estimators=100)
    if name == "LightGBM":
        import lightgbm

        return lightgbm.LGBMClassifier(n_jobs=CORES, verbose=-1).fit(X, y)
    if name == "XGBoost":
        import xgboost

        return xgboost.XGBClassifier(learning_rate=0.1, max_leaves=31, max_depth=0, grow_policy="lossguide").fit(X, y)
    if name == "scikit-learn-intelex":
        from sklearnex.ensemble import RandomForestClassifier

        return RandomForestClassifier(n_jobs=CORES, random_state=0).fit(X, y)
    from sklearn import ensemble

    if name == "scikit-learn's forest":
        return ensemble.RandomForestClassifier(n_jobs=CORES, random_state=0).fit(X, y)
    return ensemble.HistGradientBoostingClassifier(early_stopping=False).fit(X, y)


def with_peak(work):
    process, over = psutil.Process(), threading.Event()
    before = peak = process.memory_info().rss

    def watch():
        nonlocal peak
        while not over.wait(0.01):
            peak = max(peak, process.memory_info().rss)

    (watcher := threading.Thread(target=watch)).start()
    result = work()
    over.set()
    watcher.join()
    return result, (peak - before) / 1e6


def measured(name, X, y, new, truth):
    fitted(name, X[:3000], y[:3000])
    model, megabytes = with_peak(lambda: fitted(name, X, y))
    quality = log_loss(truth, model.predict_proba(new)), np.mean(model.predict(new) == truth)
    del model
    return seconds(lambda: fitted(name, X, y), 5), megabytes, *quality


def side_by_side(title, n_rows, names):
    print(f"{title:32} seconds   ratio      MB  log loss  accuracy")
    for name in names:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            took, megabytes, loss, accuracy = pool.submit(measured, name, *made_up(n_rows)).result()
        if name == names[0]:
            name, ours = "hornbeam", took
        print(f"  {name:30}{took:8.2f}{took / ours:8.1f}{megabytes:8.0f}{loss:10.4f}{accuracy:10.2%}", flush=True)


def large():
    side_by_side("boosting, 1,000,000 x 28", 1_000_000, ["boosting", "LightGBM", "XGBoost", "scikit-learn"])


def forest():
    side_by_side("a forest, 100,000 x 28", 100_000, ["forest", "scikit-learn-intelex", "scikit-learn's forest"])


def predict():
    X, y, new, _ = made_up(1_000_000)
    ours, theirs = fitted("boosting", X, y), fitted("XGBoost", X, y).get_booster()
    for title, rows in ("predict 100,000 rows", new), ("predict one row", new[:1]):
        compare(
            title,
            lambda rows=rows: ours.predict_proba(rows),
            {"XGBoost": lambda rows=rows: theirs.inplace_predict(rows)},
        )


def shap():
    import pandas as pd
    import shap
    import woodelf

    X, y, new, _ = made_up(1_000_000)
    X, new = (pd.DataFrame(rows).add_prefix("x") for rows in (X, new[:10_000]))
    ours, theirs = fitted("boosting", X, y), fitted("LightGBM", X, y)

    def by_woodelf():
        with contextlib.redirect_stderr(io.StringIO()), contextlib.redirect_stdout(io.StringIO()):
            woodelf.WoodelfExplainer(theirs, feature_perturbation="tree_path_dependent").shap_values(new)

    def afresh():
        hb.Ensemble(ours._model.with_record(ours._model.record)).contributions(new)  # as the peers start from the trees

    peers = {"woodelf": by_woodelf, "shap": lambda: shap.TreeExplainer(theirs).shap_values(new)}
    compare("SHAP values of 10,000 rows", afresh, peers, 3)


def further_tables():
    return [Public(name) for name in shared_index(("more",))]


def texts_of(frame):
    return [name for name in frame if frame[name].dtype.kind not in "fiub"]


def by_lightgbm(table, rows):
    import lightgbm

    kind, frame = lightgbm.LGBMRegressor if table.classes is None else lightgbm.LGBMClassifier, table.frame[rows]
    return kind(n_jobs=CORES, verbose=-1).fit(frame.astype(dict.fromkeys(texts_of(frame), "category")), table.y[rows])


def by_catboost(table, rows):
    import catboost

    kind, frame = (
        catboost.CatBoostRegressor if table.classes is None else catboost.CatBoostClassifier,
        table.frame[rows],
    )
    model = kind(cat_features=texts_of(frame), verbose=0, allow_writing_files=False)
    return model.fit(frame.fillna(dict.fromkeys(texts_of(frame), "")), table.y[rows])


def tables():
    """100 trees of 31 leaves on each whole table."""
    ratios = []
    for table in further_tables():
        none = np.zeros(len(table.y), bool)
        (fit := lambda table=table, none=none: table.fit(none, algorithm="boosting", n_estimators=100))()
        ours, theirs = seconds(fit, 0.2), seconds(lambda table=table, none=none: by_lightgbm(table, ~none), 0.3)
        ratios.append(theirs / ours)
        print(f"{table.name:24}{1e3 * ours:8.1f} ms{1e3 * theirs:8.1f} ms{ratios[-1]:6.1f}x LightGBM", flush=True)
    print(f"geometric mean {geometric_mean(ratios):.2f}x")


def summary(results, peers):
    """For all the tables, and for those that had no part in choosing the constants."""
    kinds = {name: entry["task"] == "classification" for name, entry in shared_index(("more",)).items()}
    for title, names in (
        ("all", list(results)),
        ("held out", [name for name in results if name in halves()["held out"]]),
    ):
        print(f"{title + f', {len(names)} tables':24}accuracy     AUC      R²")
        for peer, own in {"hornbeam": results, **{peer: published()[peer] for peer in peers}}.items():
            measures = ("score", True), ("auc", True), ("score", False)
            means = (np.nanmean([own[name][key] for name in names if kinds[name] == kind]) for key, kind in measures)
            print(f"  {peer:22}", *(f"{mean:7.2f}" for mean in means))
    print(f"estimate less score: {np.mean([own['estimate'] - own['score'] for own in results.values()]):+.2f}")


def cross_validated(table, algorithm):
    start = time.perf_counter()
    models = [table.fit(rows, algorithm=algorithm) for rows in table.folds]
    took = (time.perf_counter() - start) / len(models)
    own = table.scores(models) | {
        "seconds": took,
        "estimate": np.mean([100 * model.estimate.score for model in models]),
    }
    print(f"{table.name:24}{own['score']:7.2f}{own['auc']:7.2f}{took:7.2f} s", end="", flush=True)
    return own


def defaults():
    """Boosting's. CatBoost is timed on the first fold."""
    results, times = {}, []
    (some := further_tables())[0].fit(some[0].folds[0], algorithm="boosting")  # which loads the kernels
    for table in some:
        results[table.name] = cross_validated(table, "boosting")
        times.append(
            (results[table.name]["seconds"], seconds(lambda table=table: by_catboost(table, ~table.folds[0]), 1e-9))
        )
        print(f"{times[-1][1] / times[-1][0]:7.1f}x CatBoost", flush=True)
    summary(results, ["catboost", "lightgbm"])
    ours, theirs = np.array(times).T
    each, in_all = geometric_mean(theirs / ours), theirs.sum() / ours.sum()
    print(f"{each:.1f}x CatBoost's speed by the geometric mean, {in_all:.1f}x in all")


def forest_defaults():
    results = {}
    for table in further_tables():
        results[table.name] = cross_validated(table, "forest")
        print()
    summary(results, ["random_forest"])


if __name__ == "__main__":
    sections = {own.__name__: own for own in (large, tables, forest, predict, shap, defaults, forest_defaults)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=list(sections), metavar="|".join(sections))
    warnings.simplefilter("ignore", UserWarning)
    for section in parser.parse_args().sections:
        sections[section]()
