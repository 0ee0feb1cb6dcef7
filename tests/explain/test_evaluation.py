import numpy as np
import polars as pl
import pytest
from sklearn import metrics
from sklearn.datasets import make_classification, make_friedman1
from support import EXAMPLES

import hornbeam as hb


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("algorithm", ["greedy", "c4.5"])
def test_class_measures_agree_with_scikit_learn(n_classes, weighted, algorithm):
    random = np.random.default_rng(0)
    X, y = make_classification(600, 8, n_informative=5, n_classes=n_classes, random_state=0)
    X[random.random(X.shape) < 0.1] = np.nan
    tree = hb.fit(X[:300], y[:300], algorithm=algorithm, max_depth=4)
    X, y, weights = X[300:], y[300:], {"sample_weight": random.random(300) if weighted else None}
    found, predicted, probabilities = tree.evaluate(X, y, **weights), tree.predict(X), tree.predict_proba(X)
    assert found.accuracy == pytest.approx(metrics.accuracy_score(y, predicted, **weights))
    assert found.score == pytest.approx(tree.score(X, y, **weights))
    assert found.log_loss == pytest.approx(metrics.log_loss(y, probabilities, **weights))
    assert found.auc == pytest.approx(metrics.roc_auc_score(np.eye(n_classes)[y], probabilities, **weights), abs=1e-4)
    assert found.confusion == pytest.approx(metrics.confusion_matrix(y, predicted, **weights))
    assert found.precision == pytest.approx(metrics.precision_score(y, predicted, average=None, **weights))
    assert found.recall == pytest.approx(metrics.recall_score(y, predicted, average=None, **weights))
    assert found.baseline.accuracy == pytest.approx(
        metrics.accuracy_score(y, [tree.nodes[0].prediction] * 300, **weights)
    )
    assert found.baseline.auc == pytest.approx(0.5)
    assert found.cost is None and found.r2 is None


@pytest.mark.parametrize("weighted", [False, True])
def test_regression_measures_agree_with_scikit_learn(weighted):
    X, y = make_friedman1(400, random_state=0)
    tree, mean = hb.fit(X[:200], y[:200], algorithm="greedy", max_depth=3), y[:200].mean()
    X, y, weights = X[200:], y[200:], {"sample_weight": X[200:, 0] if weighted else None}
    found = tree.evaluate(X, y, **weights)
    for scores, predicted in [(found, tree.predict(X)), (found.baseline, np.full(200, mean))]:
        assert scores.rmse == pytest.approx(metrics.root_mean_squared_error(y, predicted, **weights))
        assert scores.mae == pytest.approx(metrics.mean_absolute_error(y, predicted, **weights))
        assert scores.r2 == pytest.approx(metrics.r2_score(y, predicted, **weights))


def test_cost_per_row():
    data = pl.DataFrame({"x": [0] * 10 + [1] * 10, "y": ["bad"] * 3 + ["good"] * 17})
    found = hb.fit(data, "y", algorithm="greedy", costs={"bad": 5, "good": 1}).evaluate(data)
    assert found.confusion.tolist() == [[3, 0], [7, 10]]
    assert (found.cost, found.baseline.cost) == (7 / 20, 15 / 20)
    assert "cost per row    0.35      0.75" in str(found)


def test_an_unknown_class_is_an_error():
    tree = hb.fit(pl.DataFrame({"x": [0, 1], "y": ["a", "b"]}), "y")
    found = tree.evaluate(pl.DataFrame({"x": [0, 1, 1, 1], "y": ["a", "b", "b", "c"]}))
    assert (found.accuracy, found.unknown, found.precision.tolist()) == (0.75, 1, [1, 2 / 3])
    assert "1 row of a class that training did not see" in str(found)


def test_measures_that_are_undefined():
    tree = hb.fit(pl.DataFrame({"x": [0, 1], "y": ["a", "b"]}), "y")
    found = tree.evaluate({"x": 0, "y": "a"})
    assert found.auc is None and np.isnan(found.recall[1]) and "nan" not in str(found)


def test_many_classes_name_their_commonest_mistake():
    data = pl.DataFrame({"x": np.arange(120) // 10, "y": [f"c{code:02}" for code in np.arange(120) // 10]})
    text = str(hb.fit(data, "y", algorithm="greedy").evaluate(data.with_columns(pl.col("x").clip(1))))
    assert "c01 (10)" in text and max(map(len, text.splitlines())) < 80


@pytest.mark.parametrize("target", ["species", "body_mass_g"])
def test_cross_validation_pools_the_held_out_predictions(target):
    data = pl.read_csv(EXAMPLES / "penguins.csv").drop_nulls(target)
    fold = np.arange(len(data)) % 3
    found = hb.cross_validate(data, target, algorithm="greedy", max_depth=3, cv=fold)
    trees = [hb.fit(data.filter(fold != k), target, algorithm="greedy", max_depth=3) for k in range(3)]
    predicted = np.concatenate([tree.predict(data.filter(fold == k)) for k, tree in enumerate(trees)])
    measure = metrics.accuracy_score if target == "species" else metrics.r2_score
    assert found.score == pytest.approx(measure(data[target][np.argsort(fold, kind="stable")], predicted))
    assert found.fold_scores == pytest.approx([tree.score(data.filter(fold == k)) for k, tree in enumerate(trees)])
    assert found.fold_leaves == tuple(tree.n_leaves for tree in trees)
    assert "3 folds" in str(found) and found.baseline.auc == (0.5 if target == "species" else None)


def test_cross_validation_keeps_groups_together():
    random = np.random.default_rng(0)
    person = np.repeat(np.arange(100), 5)
    X, y = random.normal(size=(100, 2))[person], random.integers(0, 2, 100)[person]
    X += random.normal(0, 1e-6, X.shape)  # or they would be known as copies
    assert hb.cross_validate(X, y, algorithm="greedy").score > 0.9
    assert hb.cross_validate(X, y, algorithm="greedy", groups=person).score < 0.7
