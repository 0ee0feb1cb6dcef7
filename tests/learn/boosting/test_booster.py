import numpy as np
import pytest
from engine import random_table, structure
from scipy import sparse

import hornbeam as hb
from hornbeam.kernels.exponential import exp
from hornbeam.learn.boosting import booster, recipes, workspace
from hornbeam.learn.boosting.booster import Binned, Booster, Recipe
from hornbeam.learn.options import Options
from hornbeam.learn.plan import resolve
from hornbeam.learn.statistics import leaf_sums
from hornbeam.tree import routing
from hornbeam.tree.record import Policy

RECIPES = [
    Recipe(0.2, 12, 3, None, 0.0, 1.0, 0, False),
    Recipe(0.2, 300, 1, 2, 1.0, 0.6, 2, False),
    Recipe(0.2, 9, 5, None, 1.0, 0.3, 0, True),
]


def boosted(table, recipe, threads=1):
    binned = Binned(table, resolve(Options(algorithm="boosting"), table.schema), Policy(), recipe.max_leaf_nodes)
    grower = Booster(binned, recipe, threads)
    with grower.helped():
        return grower, list(grower.trees(4))


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("seed", range(6))
def test_the_trees_give_the_margins_and_counts_that_training_had(seed, recipe):
    table = random_table(seed, 2500, [0, 2, 3][seed % 3], blanks=seed > 1, weights=seed % 2)
    grower, trees = boosted(table, recipe)
    margins = np.tile(grower.base, (table.n_rows, 1))
    for index, tree in enumerate(trees):
        margins[:, index % len(grower.base)] += routing.values_of(tree, table.features)[:, 0]
        sums = leaf_sums(tree, table)
        assert tree.n_leaves > 1 and tree.nodes["rows"].tolist() == sums.rows.tolist()
        assert tree.nodes["rows"].min() >= recipe.min_samples_leaf
        np.testing.assert_allclose(tree.nodes["weight"], tree.summed_up(sums.weights))
    assert np.array_equal(margins, grower.margins.T)


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("threads", [2, 3, 7])
def test_threads_change_nothing(monkeypatch, threads, recipe):
    monkeypatch.setattr(booster, "_THREAD_EFFORT", 1)
    table = random_table(threads, 9000, threads % 4, blanks=True, weights=True)
    (one, alone), (many, shared) = boosted(table, recipe), boosted(table, recipe, threads)
    assert len(many.boost.board) == threads and np.array_equal(one.margins, many.margins)
    for first, second in zip(alone, shared, strict=True):
        assert structure(first) == structure(second) and np.array_equal(first.nodes["weight"], second.nodes["weight"])


def test_drawing_by_gradient_loses_little(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40_000, 5))
    chance = 1 / (1 + np.exp(3 - 2 * X[:, 0] - X[:, 1] * X[:, 2]))
    y, errors = rng.random(len(X)) < chance, []
    for ample in (10**9, 1000):
        monkeypatch.setattr(recipes, "_AMPLE_ROWS", ample)
        model = hb.fit(X, y, algorithm="boosting", n_estimators=50)
        assert model.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=0.003)
        errors.append(np.abs(model.predict_proba(X)[:, 1] - chance).mean())
    assert errors[0] != errors[1] and errors[1] < 1.2 * errors[0]


@pytest.mark.parametrize("ample", [100, 270, 10**9])
def test_the_settings_and_the_rounds_give_the_model_again(monkeypatch, ample):
    monkeypatch.setattr(recipes, "_AMPLE_ROWS", ample)
    X = np.random.default_rng(0).normal(size=(300, 3))
    model = hb.fit(X[:, 1:], y := X.sum(axis=1), algorithm="boosting")
    again = hb.fit(X[:, 1:], y, algorithm="boosting", n_estimators=model.n_estimators, **model.settings)
    assert np.array_equal(again.predict(X[:, 1:]), model.predict(X[:, 1:]))


def test_a_sparse_matrix_gives_the_dense_one_s_model():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 12)) * (rng.random((1500, 12)) < np.linspace(0.01, 1, 12))
    y = X @ rng.normal(size=12) > 0
    dense, thin = (hb.fit(form(X), y, algorithm="boosting", n_estimators=10) for form in (np.asarray, sparse.csr_array))
    assert np.array_equal(dense.predict_proba(X), thin.predict_proba(sparse.csr_array(X)))


@pytest.mark.parametrize("scale", [1e-60, 1e60])
def test_the_target_s_unit_changes_nothing(scale):
    X = np.random.default_rng(0).normal(size=(300, 3))
    y = X[:, 0] + np.sin(3 * X[:, 1])
    plain, scaled = (hb.fit(X, own, algorithm="boosting", n_estimators=10).predict(X) for own in (y, y * scale))
    np.testing.assert_allclose(scaled / scale, plain, atol=1e-9)


def test_exp():
    points = np.linspace(-700, 700, 4001) + 0.01
    np.testing.assert_allclose([exp(x) for x in points[:-1]], np.exp(points[:-1]), rtol=1e-12)
    assert 0 < exp(-np.inf) < 1e-300 and 1e300 < exp(np.inf) < np.inf


def test_medians_are_not_biased_by_drawing_by_gradient(monkeypatch):
    """Rows that are already right have no gradient, and are seldom drawn."""
    monkeypatch.setattr(recipes, "_AMPLE_ROWS", 1000)
    rng = np.random.default_rng(0)
    X, y = rng.integers(2, size=(10_000, 1)) * 1.0, rng.uniform(1, 2, 10_000) * (rng.random(10_000) < 0.4)
    model = hb.fit(X, y, algorithm="boosting", criterion="absolute_error", n_estimators=10)
    assert model.predict(X[:20]).tolist() == [0] * 20


def test_room_is_made_only_for_the_leaves_that_a_tree_can_have(monkeypatch):
    monkeypatch.setattr(workspace, "memory", lambda: 1e6)
    X = np.random.default_rng(0).normal(size=(2000, 3))
    options = {"algorithm": "boosting", "n_estimators": 1, "max_leaf_nodes": 10**9}
    assert hb.fit(X, X[:, 0], max_depth=3, **options).n_leaves == 8
    with pytest.raises(hb.OptionError, match=r"100 leaves needs .* Lower max_leaf_nodes"):
        hb.fit(X, X[:, 0], **options)
