import numpy as np
import pandas as pd
import pytest
from export.engines import assert_agrees, module_of
from export.trees import probing_rows
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier
from support import EXAMPLES

import hornbeam as hb
from hornbeam.data.table import Dense
from hornbeam.errors import ModelError
from hornbeam.tree.from_sklearn import double_cuts, imported
from hornbeam.tree.routing import predictions_of, values_of


def beside(values):
    return np.concatenate([values, np.nextafter(values, -np.inf), np.nextafter(values, np.inf)])


def test_a_double_cut_is_the_last_value_that_float32_sends_left():
    rng = np.random.default_rng(0)
    thresholds = np.append(rng.normal(size=2000) * 10.0 ** rng.integers(-46, 37, 2000), [0, 0.5, -0.5, 2**24, 2.45])
    thresholds = np.append(thresholds, thresholds.astype(np.float32))
    cuts = double_cuts(thresholds)
    assert (cuts.astype(np.float32) <= thresholds).all()
    assert (np.nextafter(cuts, np.inf).astype(np.float32) > thresholds).all()


@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeClassifier(),
        DecisionTreeClassifier(criterion="log_loss", max_leaf_nodes=20, class_weight="balanced"),
        DecisionTreeClassifier(min_samples_leaf=4, class_weight={"a": 0.1, "b": 0.3, "c": 0.2}),
        ExtraTreeClassifier(),
        DecisionTreeRegressor(),
        DecisionTreeRegressor(criterion="absolute_error", max_depth=4),
        DecisionTreeRegressor(min_samples_split=1000),
    ],
)
def test_predictions_are_identical_on_blanks_and_beside_every_threshold(model):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(400, 3)).round(1)
    y = x[:, 0] + rng.normal(size=400)
    blank = np.nan if model.__sklearn_tags__().input_tags.allow_nan else 0  # in 1.7, absolute_error takes none
    x[:, :2][rng.random((400, 2)) < 0.2] = blank
    classifies = hasattr(model, "predict_proba")
    model.set_params(random_state=0).fit(x, np.array(["a", "b", "c"])[np.digitize(y, [-1, 1])] if classifies else y)
    tree = imported(model)
    edges = np.concatenate([tree.points, model.tree_.threshold, [blank] * 30])
    rows = rng.choice(beside(edges[~np.isinf(edges)]), (5000, 3))
    assert (predictions_of(tree, Dense(rows, 5000)) == model.predict(rows)).all()
    if classifies:
        np.testing.assert_allclose(values_of(tree, Dense(rows, 5000)), model.predict_proba(rows), rtol=1e-13)
    assert (tree.n_leaves, tree.depths.max()) == (model.get_n_leaves(), model.get_depth())
    assert not tree.schema.columns[2].has_blanks


@pytest.mark.parametrize(
    ("options", "n_targets"),
    [({"criterion": "poisson"}, 1), ({"criterion": "absolute_error"}, 1), ({}, 3), ({"monotonic_cst": [1, 0, -1]}, 1)],
)
def test_other_losses_carry_over(options, n_targets, tmp_path):
    rng = np.random.default_rng(2)
    x = rng.normal(size=(300, 3)).round(1)
    y = rng.poisson(np.exp(x[:, :n_targets] + np.sin(3 * x[:, 1:2]))).squeeze()
    model = DecisionTreeRegressor(max_depth=4, random_state=0, **options).fit(x, y)
    tree = hb.from_sklearn(model)
    assert np.array_equal(tree.predict(x), model.predict(x))
    np.testing.assert_allclose(
        [module_of(tree)["predict"]({f"x{i}": v for i, v in enumerate(row)}) for row in x], model.predict(x)
    )
    own = tree.candidates(x, y=y).filter("chosen")
    assert own["gain"][0] == pytest.approx(tree.nodes[0].gain)
    assert hb.from_text(tree.to_text(full=True), x, y).predict(x) == pytest.approx(model.predict(x), abs=0.01)
    tree.report(tmp_path / "report.html", x, y)


def test_statistics_carry_over():
    tree = imported(DecisionTreeClassifier(criterion="entropy").fit([[1]] * 49 + [[2]] * 49, [3] * 49 + [7] * 49))
    assert tree.counts.tolist() == [[49, 49], [49, 0], [0, 49]]
    assert tree.nodes["gain"].tolist() == [1, 0, 0]
    assert tree.schema.target.classes == (3, 7)
    assert tree.record.options == {"algorithm": "greedy", "criterion": "entropy"}


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (DecisionTreeClassifier(), "not fitted"),
        (DecisionTreeClassifier().fit([[0], [1]], [[0, 1], [1, 0]]), "2 targets"),
        (RandomForestClassifier(2).fit([[0], [1]], [0, 1]), "estimators_"),
        ("model.pkl", "not a str"),
    ],
)
def test_what_is_not_one_fitted_tree_is_refused(model, message):
    with pytest.raises(ModelError, match=message):
        imported(model)


needs_categories = pytest.mark.skipif(
    "categorical_features" not in DecisionTreeClassifier().get_params(), reason="they came with scikit-learn 1.10"
)


@needs_categories
@pytest.mark.parametrize("kind", [DecisionTreeClassifier, ExtraTreeClassifier])
@pytest.mark.parametrize("blank", [None, np.nan, ""])
def test_categorical_splits(kind, blank, tmp_path):
    rng = np.random.default_rng(2)

    def table(*unseen):
        colours = np.array(["red", "Red", "red ", "NA", "blue", blank, *map(str, unseen)], object)
        cells = {"x": rng.normal(size=500), "code": rng.choice([2, 7, 10, 30, np.nan, *unseen], 500)}
        return pd.DataFrame(cells | {"colour": pd.Series(rng.choice(colours, 500), dtype=object), "on": cells["x"] > 1})

    model = kind(categorical_features=["code", "colour", "on"], random_state=0).fit(table(), rng.integers(2, size=500))
    hb.from_sklearn(model).save(tmp_path / "model.json")
    tree, rows = hb.load(tmp_path / "model.json"), table(99)
    assert (tree.predict(rows) == model.predict(rows)).all()
    assert [module_of(tree)["predict"](row) for row in rows[:50].to_dict("records")] == tree.predict(rows[:50]).tolist()
    assert "colour in {" in tree.to_text()


def test_an_imported_tree_keeps_its_names_and_exports(engine):
    iris = pd.read_csv(EXAMPLES / "iris.csv")
    model = DecisionTreeClassifier(random_state=0).fit(iris.iloc[:, :4], iris.iloc[:, 4])
    tree = hb.from_sklearn(model)
    rows = probing_rows(tree)
    assert rows.columns == list(iris.columns[:4])
    assert_agrees(tree, rows, engine)
    finite = rows.to_pandas().clip(-1e30, 1e30)
    assert (tree.predict(finite) == model.predict(finite)).all()
