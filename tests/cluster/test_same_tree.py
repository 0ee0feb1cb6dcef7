"""On Dask's local scheduler, which runs the same tasks as a cluster and starts at once."""

import numpy as np
import pandas as pd
import pytest
from partitions import assert_same, dask_frame, pieces_of, random_frame

import hornbeam as hb
from hornbeam.cluster import running, store

pytestmark = pytest.mark.usefixtures("in_levels")


def check(frame, seed=0, **options):
    options = {"algorithm": "greedy", **({} if "sample_weight" in options else {"ignore": ["w"]}), **options}
    found, expected = (hb.fit(data, "y", **options) for data in (dask_frame(pieces_of(frame, seed)), frame))
    assert_same(found, expected)
    return found


@pytest.mark.parametrize("weights", [{}, {"sample_weight": "w"}])
@pytest.mark.parametrize(
    ("n_classes", "criterion"),
    [(2, "gini"), (5, "gini"), (3, "entropy"), (3, "gain_ratio"), (2, "misclassification"), (0, "squared_error")],
)
def test_every_criterion(monkeypatch, n_classes, criterion, weights):
    monkeypatch.setattr(store, "KEPT_SHARE", (n_classes + len(weights)) % 2)
    seed = n_classes + len(criterion) + len(weights)
    assert check(random_frame(seed, n_classes), seed, criterion=criterion, max_depth=7, **weights).n_leaves > 5


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_depth": 0},
        {"max_leaf_nodes": 12},
        {"min_samples_leaf": 0.02, "min_samples_split": 200},
        {"min_impurity_decrease": 0.002, "sample_weight": "w"},
        {"min_weight_fraction_leaf": 0.05, "sample_weight": "w"},
        {"ccp_alpha": 0.002},
        {"cp": 0.01, "shrink": 5},
        {"class_weight": "balanced", "max_depth": 4},
        {"class_weight": {0: 0, 1: 2.5}, "max_depth": 4},
        {"costs": {0: 4}, "max_depth": 4},
        {"priors": {0: 0.8}, "max_depth": 4, "sample_weight": "w"},
    ],
    ids=str,
)
def test_options_on_rows_sorted_by_the_target(options):
    check(random_frame(1, 3).sort_values("y"), **options)


@pytest.mark.parametrize("regression", [False, True])
def test_noise_sends_few_cells(monkeypatch, regression):
    """In noise most bins may hold the best cut, until they are made finer. One value is common inside a bin."""
    rng, sent, resolve = np.random.default_rng(0), [], store.LargeNode.resolve
    frame = pd.DataFrame(rng.normal(size=(300_000, 3)), columns=["a", "b", "w"])
    frame.loc[::40, "a"] = 0.5
    frame["y"] = rng.normal(size=len(frame)) if regression else rng.integers(2, size=len(frame))
    expected = hb.fit(frame, "y", algorithm="greedy", max_depth=2)
    monkeypatch.setattr(store, "PASS_CELLS", 20_000)
    monkeypatch.setattr(
        store.LargeNode, "resolve", lambda node, cells: sent.append(cells.shape[1]) or resolve(node, cells)
    )
    assert_same(hb.fit(dask_frame(pieces_of(frame, 0)), "y", algorithm="greedy", max_depth=2), expected)
    assert sent[0] < 20_000


def test_the_tree_does_not_depend_on_memory(monkeypatch):
    """With next to none, nothing is held, and every level and wave is cut into several passes."""
    monkeypatch.setattr(running.Runner, "memory", lambda self: 1000)
    monkeypatch.setattr(store, "PASS_NUMBERS", 1)
    check(random_frame(2, 0, 1500), max_depth=5, sample_weight="w")


@pytest.mark.parametrize("n_rows", [1, 2, 40])
def test_tiny_tables(n_rows):
    check(random_frame(3, 2, 40).iloc[:n_rows])
