"""Every form of scikit-learn's `export_text`, read as a written tree."""

import numpy as np
import polars as pl
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, export_text

import hornbeam as hb

X = np.random.default_rng(0).integers(-5, 6, (200, 3)) * 2.0  # thresholds are whole, so no `decimals` rounds them
CODES = (X[:, 0] > 0).astype(int) + (X[:, 1] > X[:, 2])
NAMES = ["a", "b", "c"]


def table(y, names=NAMES):
    return pl.DataFrame(X, names).with_columns(y=pl.Series(y))


@pytest.mark.parametrize("weights", [False, True])
@pytest.mark.parametrize("form", [{}, {"decimals": 0}, {"decimals": 9}, {"spacing": 1}, {"spacing": 8}])
@pytest.mark.parametrize("y", [CODES, CODES * 1.0, CODES > 0, np.array(["low", "mid", "high"])[CODES]])
def test_each_form_gives_the_same_tree(y, form, weights):
    model = DecisionTreeClassifier(max_depth=4, random_state=0).fit(X, y)
    text = export_text(model, feature_names=NAMES, show_weights=weights, **form)
    tree = hb.from_text(text, table(y), "y", task="classification")
    assert tree.n_leaves == model.get_n_leaves() and np.array_equal(tree.predict(table(y)), model.predict(X))


@pytest.mark.parametrize(
    "words",
    [["<=50K", ">50K", "a <= 1"], ["ratio: a/b", "# of rooms", '5" pipe'], ["if so", "x -> y", "- then else (cm)"]],
)
def test_names_and_classes_may_hold_any_punctuation(words):
    model = DecisionTreeClassifier(max_depth=4, random_state=0).fit(X, CODES)
    data = table(np.array(words)[CODES], words)
    tree = hb.from_text(export_text(model, feature_names=words, class_names=words, show_weights=True), data, "y")
    assert np.array_equal(tree.predict(data), np.array(words)[model.predict(X)])


@pytest.mark.parametrize("leaves", [1, 12])
def test_regression_keeps_the_printed_values(leaves):
    y = X[:, 0] * X[:, 1] / 7
    model = DecisionTreeRegressor(max_leaf_nodes=12, min_samples_split=2 if leaves > 1 else 999).fit(X, y)
    tree = hb.from_text(export_text(model, feature_names=NAMES, decimals=4, show_weights=True), table(y), "y")
    assert tree.n_leaves == leaves and np.allclose(tree.predict(table(y)), model.predict(X), rtol=0, atol=5e-5)


def test_unnamed_features_are_the_columns_of_an_array():
    model = DecisionTreeClassifier(max_depth=4, random_state=0).fit(X, CODES)
    assert np.array_equal(hb.from_text(export_text(model), X, CODES).predict(X), model.predict(X))
    with pytest.raises(hb.ModelError, match="Line 1: there is no column 'feature_.'. Give export_text the feature_n"):
        hb.from_text(export_text(model), table(CODES), "y")


def test_booleans_are_cut_at_a_half():
    data = table(CODES).with_columns(pl.col("a") > 0)
    model = DecisionTreeClassifier(max_depth=4, random_state=0).fit(data.drop("y"), CODES)
    text = export_text(model, feature_names=NAMES)
    assert "a <= 0.50" in text and np.array_equal(
        hb.from_text(text, data, "y", task="classification").predict(data), model.predict(data.drop("y"))
    )


def test_a_threshold_of_infinity_parts_the_blanks():
    x, y = np.array([[1.0], [2], [3], [np.nan]]), np.array(list("aaab"))
    text = export_text(DecisionTreeClassifier().fit(x, y))
    assert "inf" in text and np.array_equal(hb.from_text(text, x, y).predict(x), y)


def test_what_the_text_leaves_out_is_refused_by_name():
    cut = export_text(DecisionTreeClassifier(random_state=0).fit(X, CODES), feature_names=NAMES, max_depth=1)
    with pytest.raises(hb.ModelError, match="Line 3: this branch is truncated. Give export_text a greater max_depth"):
        hb.from_text(cut, table(CODES), "y")
    several = export_text(DecisionTreeRegressor(max_depth=1).fit(X, X), feature_names=NAMES)
    with pytest.raises(hb.ModelError, match="Line 2: this leaf predicts several targets"):
        hb.from_text(several, table(X[:, 0] / 7), "y")
