"""Oblique splits beside the default search, on the all-numeric classification tables.

    python benchmarks/oblique.py [LEAVES ...]

Each pair of figures is the default's and then that of `splits="oblique"`. By default both have 8 leaves and then 16;
0 leaves the size to validation. Time is the processor's, for one fit on one thread.
"""

import sys
import time
import warnings

import numpy as np
from suite import Public, geometric_mean, halves


def all_numeric(names):
    tables = (table for table in map(Public, names) if table.task == "classification")
    return [table for table in tables if all(kind.kind in "fiub" for kind in table.frame.dtypes)]


def measured(table, leaves, splits):
    """The accuracy, and a fit's leaves, terms and seconds."""
    size, start = {"max_leaf_nodes": leaves, "prune": "none"} if leaves else {}, time.process_time()
    trees = [table.fit(rows, splits=splits, n_jobs=1, **size) for rows in table.folds]
    seconds = (time.process_time() - start) / len(trees)
    return table.scores(trees)["score"], *np.mean([(tree.n_leaves, tree.n_terms) for tree in trees], axis=0), seconds


def show(name, figures):
    """Of tables x (default, oblique) x measures."""
    means, ratios = np.mean(figures, axis=0), [oblique[3] / plain[3] for plain, oblique in figures]
    (before, after), leaves, terms, _ = means.T
    line = f"{name:24}{before:6.1f}{after:6.1f}{after - before:+6.2f}  leaves{leaves[0]:6.1f}{leaves[1]:6.1f}"
    worst = f", at most {max(ratios):.1f}" if len(ratios) > 1 else f" of {means[0, 3]:.2f} s"
    print(f"{line}  terms{terms[0]:6.1f}{terms[1]:6.1f}  time × {geometric_mean(ratios):.1f}{worst}", flush=True)


def main():
    warnings.simplefilter("ignore")
    tables = {half: all_numeric(names) for half, names in halves().items()}
    measured(tables["tuning"][0], 8, "oblique")  # loads the kernels
    for leaves in map(int, sys.argv[1:] or (8, 16)):
        print(f"{leaves} leaves" if leaves else "sized by validation")
        figures = {half: [] for half in tables}
        for half, own in tables.items():
            for table in own:
                figures[half].append([measured(table, leaves, splits) for splits in ("binary", "oblique")])
                show(f"  {table.name}", figures[half][-1:])
        for half, own in (figures | {"all": figures["tuning"] + figures["held out"]}).items():
            show(half, own)


if __name__ == "__main__":
    main()
