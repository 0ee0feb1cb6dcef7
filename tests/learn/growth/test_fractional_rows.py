"""C4.5 on columns of many levels, where each blank enters every branch."""

import tracemalloc
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import make_hastie_10_2
from sklearn.ensemble import AdaBoostClassifier

import hornbeam as hb
from hornbeam.data.inputs import training_table
from hornbeam.learn.statistics import restated
from hornbeam.tree import routing


def table(n_rows, n_levels, noise=0.1):
    rng = np.random.default_rng(0)
    codes, x = rng.integers(n_levels, size=n_rows), rng.normal(size=n_rows)
    levels = [None if blank else f"level {code}" for code, blank in zip(codes, rng.random(n_rows) < 0.1, strict=True)]
    y = (codes % 2 == 0) ^ (x > 1) ^ (rng.random(n_rows) < noise)
    return pl.DataFrame({"code": levels, "x": np.where(rng.random(n_rows) < 0.1, np.nan, x), "y": y})


def test_memory_is_in_step_with_the_table():
    def work(data):
        tree = hb.fit(data, "y", algorithm="c4.5", n_jobs=2)
        return tree.n_leaves, tree.score(data), tree.apply(data)

    work(table(3000, 300))  # loads the kernels
    data = table(40_000, 4000)
    tracemalloc.start()
    n_leaves, score, _ = work(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert n_leaves >= 3990 and score > 0.7
    assert peak < 80e6  # a copy of the blanks' row ids alone, for each branch, would take 128 MB


@pytest.mark.parametrize("options", [{"prune": "reduced-error"}, {"prune": "cv", "cv": 2}])
def test_validating_and_explaining_hold_few_visits_at_a_time(options, monkeypatch):
    def work(data):
        tree = hb.fit(data, "y", algorithm="c4.5", **options)
        return tree.n_leaves, tree.rules(data), tree.to_svg(data)

    monkeypatch.setattr(routing, "_MOST_VISITS", 1 << 14)
    work(table(3000, 300))
    data = table(20_000, 1500)
    tracemalloc.start()
    n_leaves, *_ = work(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert n_leaves >= 1490 and peak < 30e6  # all visits would take 72 MB


def test_regression_statistics_do_not_depend_on_how_the_visits_are_divided(monkeypatch):
    data = table(1000, 40).with_columns(y=pl.col("y") + 1e6 + np.random.default_rng(0).random(1000))
    tree = hb.fit(data, "y", algorithm="c4.5", prune="none")._tree
    monkeypatch.setattr(routing, "_MOST_VISITS", 256)
    routed = restated(tree, training_table(data, "y"))
    for field in "rows", "weight", "impurity":
        np.testing.assert_allclose(routed.nodes[field], tree.nodes[field], rtol=1e-9, atol=1e-8)
    np.testing.assert_allclose(routed.centres, tree.centres, rtol=1e-9)


@pytest.mark.parametrize("options", [{}, {"prune": "none"}, {"prune": "none", "search": "lookahead"}, {"n_jobs": 1}])
@pytest.mark.parametrize("n_levels", [8, 150])
def test_each_node_holds_the_rows_that_are_routed_to_it(n_levels, options):
    data = table(3000, n_levels, 0.2)
    tree = hb.fit(data, "y", algorithm="c4.5", **options)._tree
    routed = restated(replace(tree, summaries=tree.counts * 0), training_table(data, "y"))
    assert tree.n_leaves >= n_levels and np.array_equal(tree.nodes["rows"], routed.nodes["rows"])
    np.testing.assert_allclose(tree.counts, routed.counts, atol=1e-9)


def test_answers_do_not_depend_on_how_the_visits_are_divided(monkeypatch):
    data = table(1000, 40)
    tree = hb.fit(data, "y", algorithm="c4.5", prune="none")
    leaves, chances = tree.apply(data), tree.predict_proba(data)
    monkeypatch.setattr(routing, "_MOST_VISITS", 16)
    assert np.array_equal(tree.apply(data), leaves)
    np.testing.assert_allclose(tree.predict_proba(data), chances, rtol=1e-12)


@pytest.mark.parametrize("mean", [1 / 600, 1e-12, 0.5])
def test_weights_that_average_under_one_are_scaled_to_average_one(mean):
    data, weights = table(600, 6), np.random.default_rng(1).choice([0.5, 1, 1.5], 600)
    weights /= weights.mean()
    for whole in np.ones(600), weights:
        scaled, expected = (hb.fit(data, "y", algorithm="c4.5", sample_weight=w) for w in (whole * mean, whole))
        assert scaled.n_leaves == expected.n_leaves > 6
        np.testing.assert_allclose(scaled.predict_proba(data), expected.predict_proba(data), atol=1e-9)


def test_weights_above_one_count_as_repeated_rows():
    data = table(60, 6)
    weighted = hb.fit(data, "y", algorithm="c4.5", sample_weight=np.full(60, 3))
    repeated = hb.fit(pl.concat([data] * 3), "y", algorithm="c4.5")
    np.testing.assert_allclose(weighted._tree.counts, repeated._tree.counts, atol=1e-9)


def test_adaboost_improves_on_one_tree():
    X, y = make_hastie_10_2(n_samples=2000, random_state=0)
    single = hb.DecisionTreeClassifier(algorithm="c4.5", max_depth=3)
    boosted = AdaBoostClassifier(single, n_estimators=30, random_state=0).fit(X[:1000], y[:1000])
    assert boosted.estimators_[0].get_n_leaves() == single.fit(X[:1000], y[:1000]).get_n_leaves() > 1
    assert boosted.score(X[1000:], y[1000:]) > single.score(X[1000:], y[1000:]) + 0.1
