"""A tree that imitates a model which the caller gives."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import hornbeam as hb
from hornbeam.learn.lookahead import searcher


def applicants(seed, n_rows=600):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"age": rng.integers(18, 80, n_rows), "debt": rng.random(n_rows).round(3)})
    frame["job"] = rng.choice(["clerk", "cook", "nurse"], n_rows)
    risk = 4 * frame.debt - frame.age / 20 + (frame.job == "cook") + rng.logistic(size=n_rows)
    return frame.assign(status=np.where(risk > 0, "bad", "good"))


def pipeline(frame):
    columns = make_column_transformer((OneHotEncoder(), ["job"]), remainder="passthrough")
    return make_pipeline(columns, LogisticRegression(max_iter=500)).fit(frame.drop(columns="status"), frame.status)


def used(tree):
    return {node.feature for node in tree.nodes} - {None}


class Rule:
    """Has nothing but `predict`, and takes any kind of frame."""

    def predict(self, frame):
        return np.where((np.asarray(frame["age"]) > 40) & (np.asarray(frame["job"]) != "cook"), "yes", "no")


@pytest.mark.parametrize("kind", [lambda frame: frame, pl.from_pandas, pa.Table.from_pandas])
def test_a_rule_is_recovered_from_any_frame(kind):
    tree = hb.fit(kind(applicants(0)), teacher=Rule())
    assert (tree.n_leaves, used(tree), tree.estimate.fidelity_to) == (3, {"age", "job"}, "Rule")
    assert (tree.predict(new := applicants(1)) == Rule().predict(new)).all()
    assert "Expected agreement with Rule on new rows: 100.0%" in str(tree)


def test_the_stated_fidelity_is_that_on_new_rows_and_the_target_is_never_split_on():
    model, new, gaps = pipeline(applicants(0)), applicants(99, 5000), []
    for seed in range(1, 6):
        tree = hb.fit(applicants(seed), teacher=model)
        assert (tree.features, tree.classes, tree.nodes[0].rows) == (["age", "debt", "job"], ["bad", "good"], 600)
        gaps.append(tree.estimate.score - np.mean(tree.predict(new) == model.predict(new.drop(columns="status"))))
        assert tree.estimate.score > 0.88
    assert abs(np.mean(gaps)) < 0.02
    assert tree.estimate.ceiling is None


def test_probabilities_are_imitated_where_every_label_is_the_same():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (4000, 3))
    model = LogisticRegression().fit(X, rng.random(4000) < 1 / (1 + np.exp(3 - 1.5 * X[:, 1])))
    assert not model.predict(X).any()
    tree = hb.fit(X[:800], teacher=model)
    ours, theirs = tree.predict_proba(X)[:, 1], model.predict_proba(X)[:, 1]
    assert tree.classes == [False, True]
    assert np.corrcoef(ours, theirs)[0, 1] > 0.85
    assert ours.mean() == pytest.approx(theirs.mean(), abs=0.005)


def test_a_model_that_decides_by_costs_has_its_decisions_imitated():
    model = hb.fit(frame := applicants(0), "status", costs={"bad": 6, "good": 1})
    tree = hb.fit(frame, teacher=model)
    assert np.mean(tree.predict(frame) == model.predict(frame)) > 0.98


def test_a_target_gives_its_name_and_nothing_else():
    model = pipeline(frame := applicants(0))
    tree, flipped = (hb.fit(own, "status", teacher=model) for own in (frame, frame.assign(status="good")))
    assert (tree.target, str(tree)) == ("status", str(flipped))
    assert tree.score(frame) == np.mean(tree.predict(frame) == frame.status)


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array, np.ndarray.tolist], ids=["array", "sparse", "lists"])
def test_numbers_and_labels_from_a_matrix(kind):
    X = np.random.default_rng(0).random((500, 4))
    for model in LinearRegression().fit(X, X[:, 2] * 3), LinearSVC().fit(X, np.where(X[:, 2] > 0.5, 7, 3)):
        tree = hb.fit(kind(X), teacher=model)
        assert tree.nodes[0].feature == "x2"
        assert tree.classes == list(getattr(model, "classes_", []))
        assert tree.score(X, model.predict(X)) > 0.95


@pytest.mark.parametrize(
    "told", [{"feature_names_in_": ["net_debt", "age"]}, {"feature_name": lambda: ["net_debt", "age"]}]
)
def test_a_model_that_goes_by_order_gets_the_columns_whose_names_it_respelt(told):
    model = SimpleNamespace(predict=lambda frame: frame.iloc[:, 0] > 0.5, **told)
    tree = hb.fit(applicants(0, 100).rename(columns={"debt": "net debt"}), teacher=model)
    assert (tree.features, used(tree)) == (["age", "net debt"], {"net debt"})


def test_our_own_model_keeps_its_target_out_where_names_differ_in_case_or_an_idle_column_is_gone():
    frame = applicants(0, 100)
    model = hb.fit(frame.assign(idle=1), "status", algorithm="greedy")
    assert hb.fit(frame.rename(columns=str.upper), teacher=model).features == ["AGE", "DEBT", "JOB"]


def test_lists_keep_their_numbers_beside_text_and_numbers_may_come_back_as_objects():
    model = SimpleNamespace(predict=lambda rows: rows[:, 1] * 2)
    tree = hb.fit(applicants(0, 100).to_numpy().tolist(), teacher=model)
    assert (tree.classes, tree.nodes[0].feature) == ([], "x1")


def test_answers_on_made_up_rows_stay_within_those_on_real_ones():
    X = np.random.default_rng(0).random((100, 1)).repeat(2, axis=1)
    model = SimpleNamespace(predict=lambda X: 1 + X[:, 0] + 1000 * (X[:, 0] - X[:, 1]))
    assert hb.fit(X, teacher=model, criterion="poisson").score(X, model.predict(X)) > 0.5


def test_a_model_of_one_class_gives_one_leaf():
    X = np.random.default_rng(0).random((50, 2))
    tree = hb.fit(X, teacher=DecisionTreeClassifier().fit(X, ["same"] * 50))
    assert (tree.n_leaves, tree.classes) == (1, ["same"])


def test_labels_that_no_tree_could_hold_are_refused():
    X = np.random.default_rng(0).random((50, 2))
    with pytest.raises(hb.DataError, match="one class for each row"):
        hb.fit(X, teacher=DecisionTreeClassifier().fit(X, (X * [2, 3]).astype(int)))
    with pytest.raises(hb.DataError, match="no blanks"):
        hb.fit(X, teacher=SimpleNamespace(predict=lambda X: np.where(X[:, 0] > 0.5, "yes", None)))


def test_rows_of_no_weight_do_not_shift_the_answers():
    frame = applicants(0).assign(weight=np.arange(600) % 3)
    tree = hb.fit(frame, teacher=pipeline(applicants(1)), sample_weight="weight")
    alone = hb.fit(frame[frame.weight > 0], teacher=pipeline(applicants(1)), sample_weight="weight")
    assert tree.to_text() == alone.to_text()


def test_a_large_table_is_searched_on_a_sample_and_counted_whole(monkeypatch):
    monkeypatch.setattr(searcher, "_MOST_ROWS", 500)
    for options in {}, {"max_leaf_nodes": 3, "prune": "none"}:
        tree = hb.fit(applicants(0, 3000), teacher=Rule(), **options)
        assert (tree.n_leaves, tree.nodes[0].rows) == (3, 3000)


@pytest.mark.parametrize("least", [300, 0.1])
def test_a_limit_on_rows_counts_those_of_a_large_table_and_not_of_its_sample(monkeypatch, least):
    monkeypatch.setattr(searcher, "_MOST_ROWS", 500)
    X = np.random.default_rng(0).random((3000, 2))
    tree = hb.fit(X, teacher=SimpleNamespace(predict=lambda X: X.sum(axis=1)), min_samples_leaf=least)
    assert 300 <= min(node.rows for node in tree.nodes) < 600


def test_the_command_line_imitates_a_saved_model(hornbeam, tmp_path):
    (frame := applicants(0)).to_csv(path := tmp_path / "rows.csv", index=False, sep=";", decimal=",")
    (model := hb.fit(path, "status", algorithm="boosting", n_estimators=20)).save(tmp_path / "boosted.json")
    status, out, _ = hornbeam("fit", path, "--teacher", tmp_path / "boosted.json", "-o", tmp_path / "tree.json")
    assert (status, "agreement with boosted.json" in out) == (0, True)
    tree = hb.load(tmp_path / "tree.json")
    assert (tree.target, tree.features) == ("status", model.features)
    assert np.mean(tree.predict(frame) == model.predict(frame)) > 0.85
    assert tree.predict_proba(frame) == pytest.approx(hb.fit(frame, teacher=model).predict_proba(frame))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": "cart"}, "teacher does not go with algorithm='cart'"),
        ({"prune": "none"}, "teacher does not go with prune"),
        ({"class_weight": "balanced"}, "teacher does not go with class_weight"),
        ({"min_impurity_decrease": 0.01}, "teacher does not go with min_impurity_decrease"),
        ({"task": "regression"}, "teacher predicts classes"),
        ({"scheduler": "local"}, "not available on Dask"),
        ({"teacher": 3}, "fitted model with predict or predict_proba, not int"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(options, message):
    with pytest.raises(hb.OptionError, match=message):
        hb.fit(applicants(0), **{"teacher": Rule()} | options)


def test_a_model_of_another_library_is_not_given_a_path(tmp_path):
    applicants(0).to_csv(tmp_path / "rows.csv", index=False)
    with pytest.raises(hb.DataError, match="needs a data frame or an array"):
        hb.fit(tmp_path / "rows.csv", teacher=Rule())
