"""The other losses beside their peers: `python benchmarks/losses.py [speed] [claims]`.

`claims` scores the default Poisson tree on five folds, row i in fold i mod 5, as the mean of three seeds. rpart's tree
is grown with cp=0.0001, and pruned at its least 10-fold error. Debian has it as r-cran-rpart.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1
from sklearn.metrics import mean_poisson_deviance
from sklearn.tree import DecisionTreeRegressor
from timing import SHARED, compare, shared_index

import hornbeam as hb

SEEDS = 3

RPART = """library(rpart)
given <- commandArgs(TRUE)
table <- read.csv(given[1], stringsAsFactors = TRUE)
fold <- (seq_len(nrow(table)) - 1) %% 5
set.seed(as.integer(given[2]))
rates <- numeric(nrow(table))
for (k in 0:4) {
    tree <- rpart(cbind(exposure, count) ~ ., table[fold != k, ], method = "poisson", cp = 0.0001)
    tree <- prune(tree, tree$cptable[which.min(tree$cptable[, "xerror"]), "CP"])
    rates[fold == k] <- predict(tree, table[fold == k, ])
    cat(sum(tree$frame$var == "<leaf>"), "")
}
cat(rates)"""


def speed():
    X, y = make_friedman1(100_000, 20, noise=3, random_state=0)
    X, rng = X.astype(np.float32), np.random.default_rng(0)
    weights, several = rng.lognormal(size=len(y)), np.column_stack([y, *(X[:, 5:8].T + rng.normal(size=(3, len(y))))])
    cases = {
        "poisson, counts near 14": (rng.poisson(y.clip(1)), None, {"criterion": "poisson"}),
        "poisson, rare counts with weights": (rng.poisson(y.clip(1) / 150), weights, {"criterion": "poisson"}),
        "absolute error": (y, None, {"criterion": "absolute_error"}),
        "absolute error with weights": (y, weights, {"criterion": "absolute_error"}),
        "absolute error of noise": (rng.standard_t(2, len(y)), None, {"criterion": "absolute_error"}),
        "four targets": (several, None, {}),
        "monotonic in five columns": (y, None, {"monotonic_cst": [1, 1, -1, 1, 1] + [0] * 15}),
    }
    for name, (target, weights, options) in cases.items():
        ours, peer = (model(max_depth=8, **options) for model in (hb.DecisionTreeRegressor, DecisionTreeRegressor))
        compare(name, partial(ours.fit, X, target, weights), {"scikit-learn": partial(peer.fit, X, target, weights)})


def our_rates(frame, seed):
    rates, leaves, fold = np.empty(len(frame)), [], np.arange(len(frame)) % 5
    for held_out in range(5):
        tree = hb.fit(frame[fold != held_out], "count", criterion="poisson", exposure="exposure", random_state=seed)
        rates[fold == held_out] = tree.predict(frame[fold == held_out])
        leaves.append(tree.n_leaves)
    return rates, leaves


def rpart_rates(frame, seed):
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(table := Path(folder) / "table.csv", index=False)
        (script := Path(folder) / "fit.R").write_text(RPART)
        numbers = np.array(subprocess.check_output(["Rscript", script, table, str(seed)]).split(), float)
    return numbers[5:], numbers[:5]


def lone_rates(frame, seed):
    fold = np.arange(len(frame)) % 5
    others = frame[["count", "exposure"]].sum() - frame.groupby(fold)[["count", "exposure"]].sum()
    return (others["count"] / others["exposure"]).to_numpy()[fold], [1]


def claims():
    print(f"{'held-out deviance per 100 rows (leaves)':40}{'hornbeam':>16}{'rpart':>16}{'no tree':>16}")
    for name, entry in shared_index(("special",)).items():
        if entry["task"] == "count":
            frame, cells = pd.read_csv(SHARED / entry["file"]), []
            for model in our_rates, rpart_rates, lone_rates:
                rates, leaves = zip(*(model(frame, seed) for seed in range(SEEDS)), strict=True)
                deviance = np.mean([mean_poisson_deviance(frame["count"], one * frame["exposure"]) for one in rates])
                cells.append(f"{100 * deviance:.3f} ({np.mean(leaves):.1f})")
            print(f"{name:40}" + "".join(f"{cell:>16}" for cell in cells), flush=True)


if __name__ == "__main__":
    for section in sys.argv[1:] or ["speed", "claims"]:
        {"speed": speed, "claims": claims}[section]()
