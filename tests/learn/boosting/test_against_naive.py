"""With no sampling and a bin for each value, boosting is the textbook's."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit, softmax

import hornbeam as hb
from hornbeam.losses.absolute_error import median

ROUNDS, RATE, LEAVES, LEAST = 6, 0.3, 7, 8


def best_split(X, rows, g, h, l2):
    def score(some):
        return g[some].sum() ** 2 / (h[some].sum() + l2)

    best = (1e-9, rows, rows)
    for cells in X[rows].T:
        for value in np.unique(cells[~np.isnan(cells)]):
            for left in (cells <= value, ~(cells > value)):
                if LEAST <= left.sum() <= len(rows) - LEAST:
                    gain = score(rows[left]) + score(rows[~left]) - score(rows)
                    best = (gain, rows[left], rows[~left]) if gain > best[0] * (1 + 1e-9) else best
    return best


def naive_leaves(X, g, h, l2):
    leaves = [(rows := np.arange(len(X)), best_split(X, rows, g, h, l2))]
    while len(leaves) < LEAVES:
        at = max(range(len(leaves)), key=lambda at: leaves[at][1][0])
        if leaves[at][1][0] <= 1e-9:
            break
        leaves += [(rows, best_split(X, rows, g, h, l2)) for rows in leaves.pop(at)[1][1:]]
    return [rows for rows, _ in leaves]


def naive_values(X, y, w, kind, l2):
    targets = np.eye(y.max() + 1)[y][:, kind == "two" :] if kind in ("two", "many") else y.reshape(len(y), -1)
    mean = np.average(targets, axis=0, weights=w)
    link, start = {
        "two": (expit, lambda: np.log(mean / (1 - mean))),
        "many": (lambda margins: softmax(margins, axis=1), lambda: np.log(mean)),
        "poisson": (np.exp, lambda: np.log(mean)),
        "absolute_error": (np.copy, lambda: median(y, w)),
    }.get(kind, (np.copy, lambda: mean))
    margins = np.zeros(targets.shape) + start()
    for _ in range(ROUNDS):
        p = link(margins)
        slopes = p * (1 - p) if kind in ("two", "many") else p if kind == "poisson" else np.ones(p.shape)
        for k, (residuals, slope) in enumerate(zip((targets - p).T, slopes.T, strict=True)):
            g, h = w * (np.sign(residuals) if kind == "absolute_error" else residuals), w * slope
            for rows in naive_leaves(X, g, h, l2):
                step = (
                    median(residuals[rows], w[rows])
                    if kind == "absolute_error"
                    else g[rows].sum() / (h[rows].sum() + l2)
                )
                margins[rows, k] += RATE * step
    return link(margins)


def problem(seed, kind):
    rng = np.random.default_rng(seed)
    X = np.round(rng.normal(size=(240, 4)) * [2, 8, 1, 4]) * (rng.random((240, 4)) < [1, 1, 1, 0.4])
    signal = np.sin(X[:, 0] / 2) + X[:, 1] / 10 * (X[:, 2] > 0) + X[:, 3] / 5 + rng.normal(size=240) / 2
    X[rng.random(240) < 0.3 * (signal > 0), seed % 4] = np.nan
    y = {
        "two": (signal > 0).astype(int),
        "many": np.digitize(signal, [-0.6, 0.6]),
        "poisson": rng.poisson(np.exp(signal / 2)).astype(float),
        "several": np.column_stack([signal, 100 * signal**2]),
    }.get(kind, signal)
    return X, y, rng.uniform(0.5, 2, 240)  # uneven weights leave no ties


@pytest.mark.parametrize("kind", ["squared_error", "two", "many", "poisson", "absolute_error", "several"])
@pytest.mark.parametrize(
    ("seed", "l2", "form"), [(0, 0.0, np.asarray), (1, 2.5, np.asarray), (3, 0.0, sparse.csr_array)]
)
def test_boosting_is_the_naive_one(kind, seed, l2, form):
    X, y, w = problem(seed, kind)
    options = {"n_estimators": ROUNDS, "learning_rate": RATE, "max_leaf_nodes": LEAVES, "min_samples_leaf": LEAST}
    options |= (
        {"task": "classification"}
        if kind in ("two", "many")
        else {"criterion": kind.replace("several", "squared_error")}
    )
    model = hb.fit(form(X), y, algorithm="boosting", sample_weight=w, l2_regularization=l2, **options)
    expected = naive_values(X, y, w, kind, l2)
    found = model.predict_proba(form(X))[:, -expected.shape[1] :] if model.classes else model.predict(form(X))
    np.testing.assert_allclose(found.reshape(expected.shape), expected, rtol=1e-8, atol=1e-9)
