"""Degenerate and extreme tables, on the sorted and the histogram path."""

import numpy as np
import pytest

import hornbeam as hb
from hornbeam.errors import DataError
from hornbeam.learn.histograms import memory_store
from hornbeam.learn.options import MISSING, PRUNERS

CLASSICS = ["greedy", "cart", "c4.5", "id3"]
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(autouse=True, params=["sorted", "histogram"])
def path(request, monkeypatch):
    monkeypatch.setattr(memory_store, "is_large", lambda *_: request.param == "histogram")


@pytest.mark.parametrize("algorithm", CLASSICS)
@pytest.mark.parametrize("n_rows", [1, 40])
def test_one_class_gives_one_leaf(algorithm, n_rows):
    tree = hb.fit({"x": np.arange(n_rows) / 2, "y": ["a"] * n_rows}, "y", algorithm=algorithm)
    assert tree.n_leaves == 1


@pytest.mark.parametrize("missing", [mode for mode in MISSING if mode != "drop"])
def test_blank_and_constant_columns_are_passed_over(missing):
    x = np.arange(40.0)
    data = {"blank": x * np.nan, "constant": x * 0, "x": x, "y": np.where(x < 15, "a", "b")}
    tree = hb.fit(data, "y", algorithm="greedy", missing=missing)
    assert (tree.n_leaves, tree.score(data)) == (2, 1)


@pytest.mark.parametrize("values", [(-1.7e308, 1.7e308), (1.6e308, 1.7e308), (0, 5e-324), (1, 1 + 2**-52)])
@pytest.mark.parametrize("algorithm", ["greedy", "cart", "id3"])
def test_extreme_values_are_told_apart(algorithm, values):
    data = {"x": np.repeat(values, 20), "y": np.repeat(["a", "b"], 20)}
    assert hb.fit(data, "y", algorithm=algorithm).score(data) == 1


@pytest.mark.parametrize("weight", [1e-24, 1e24])
def test_the_scale_of_weights_does_not_matter(weight):
    x = np.arange(40.0)
    data = {"x": x, "y": np.where(abs(x - 20) < 8, "a", "b")}
    tree = hb.fit(data, "y", algorithm="greedy", sample_weight=np.full(40, weight))
    assert (tree.n_leaves, tree.score(data)) == (3, 1)


@pytest.mark.parametrize(("scale", "offset"), [(1e-100, 0), (1e100, 0), (1, 1e14)])
def test_the_scale_of_targets_does_not_matter(scale, offset):
    x = np.arange(40.0)
    data = {"x": x, "y": (abs(x - 20) < 8) * float(scale) + offset}
    tree = hb.fit(data, "y", algorithm="greedy", task="regression")
    assert tree.n_leaves == 3
    np.testing.assert_allclose(np.asarray(tree.predict(data)) - offset, data["y"] - offset, atol=scale * 1e-6)


def test_hundreds_of_classes_and_levels():
    codes = np.arange(900) % 300
    data = {"x": [f"l{code}" for code in codes], "y": [f"c{code}" for code in codes]}
    for splits in ("binary", "multiway"):
        assert hb.fit(data, "y", algorithm="greedy", splits=splits).score(data) == 1


@pytest.mark.parametrize("prune", PRUNERS)
@pytest.mark.parametrize("missing", MISSING)
def test_limits_costs_and_pruners_combine(prune, missing):
    rng = np.random.default_rng(0)
    cells = rng.normal(size=(300, 3))
    y = np.where(cells.sum(axis=1) > 0, "a", "b")
    cells[rng.random(cells.shape) < 0.1] = np.nan
    options = {"max_leaf_nodes": 6, "max_features": 2, "significance": 0.2, "costs": {"a": 2}, "priors": {"a": 0.4}}
    options |= {"cp": 0.01} if prune == "cost-complexity" else {}
    tree = hb.fit(cells, y, algorithm="greedy", prune=prune, missing=missing, **options)
    assert 2 <= tree.n_leaves <= 6
    np.testing.assert_allclose(np.asarray(tree.predict_proba(cells)).sum(axis=1), 1)


@pytest.mark.parametrize("weight", [1e-200, 1e200])
def test_weights_past_the_limit_are_refused(weight):
    with pytest.raises(DataError, match="largest weight"):
        hb.fit({"x": [0.5, 1.5], "y": ["a", "b"]}, "y", algorithm="greedy", sample_weight=[weight] * 2)
