"""Linear leaves on the public tables of numbers and of two classes, beside the default tree and LightGBM.

    python benchmarks/linear.py [--half tuning] [--max-terms 20] [TABLE ...]

A score is R², or for two classes AUC. Terms and times are geometric means over the tables. A time is one thread's, on
the first fold.
"""

import argparse
import time
import warnings

import numpy as np
from suite import Public, geometric_mean, halves, published


def timed_fit(table, held_out, **options):
    start = time.process_time()
    return table.fit(held_out, n_jobs=1, **options), time.process_time() - start


def measured(table, max_terms):
    fits = [timed_fit(table, rows, leaf_model="linear", max_terms=max_terms) for rows in table.folds]
    trees, measure = [tree for tree, _ in fits], "score" if table.classes is None else "auc"
    return {
        "kind": "R²" if table.classes is None else "AUC",
        "score": table.scores(trees)[measure],
        "estimate": 100 * np.mean([getattr(tree.estimate, measure) for tree in trees]),
        "lightgbm": published()["lightgbm"][table.name][measure],
        "terms": max(np.mean([tree.n_terms for tree in trees]), 1),
        "seconds": fits[0][1],
        "default": timed_fit(table, table.folds[0])[1],
    }


def report(name, rows):
    score, estimate, lightgbm = (np.mean([row[key] for row in rows]) for key in ("score", "estimate", "lightgbm"))
    terms, seconds, default = (geometric_mean(row[key] for row in rows) for key in ("terms", "seconds", "default"))
    figures = f"{score:8.2f}{estimate:10.2f}{lightgbm:10.2f}{terms:7.1f}{seconds:9.2f}{seconds / default:11.1f}"
    print(f"{name:28}{rows[0]['kind']:4}{figures}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*")
    parser.add_argument("--half", choices=list(halves()))
    parser.add_argument("--max-terms", type=int)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print(f"{'':32}{'score':>8}{'estimate':>10}{'LightGBM':>10}{'terms':>7}{'seconds':>9}{'× default':>11}")
    results = []
    for half, names in halves().items():
        for name in names if arguments.half in (None, half) else ():
            if name in (arguments.tables or names) and (
                (table := Public(name)).classes is None or len(table.classes) == 2
            ):
                if not results or (table.classes is None) != (results[-1]["kind"] == "R²"):
                    table.fit(table.folds[0], leaf_model="linear"), table.fit(table.folds[0])  # to load the kernels
                results.append(measured(table, arguments.max_terms) | {"half": half})
                report(name, results[-1:])
    for kind in ("R²", "AUC"):
        for half in (*halves(), "all"):
            if rows := [row for row in results if row["kind"] == kind and half in (row["half"], "all")]:
                report(f"{half}, {len(rows)} tables", rows)


if __name__ == "__main__":
    main()
