import pickle
from dataclasses import fields

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn import tree as peer
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor, BaggingClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import EXAMPLES

import hornbeam as hb
from hornbeam.learn.options import Options

X, y = make_classification(900, 12, n_informative=6, n_classes=3, random_state=0)
TRAIN, TEST = slice(600), slice(600, None)


def held_out_score(model):
    return model.fit(X[TRAIN], y[TRAIN]).score(X[TEST], y[TEST])


@parametrize_with_checks(
    [hb.DecisionTreeClassifier(criterion=name) for name in (None, "log_loss")]
    + [hb.DecisionTreeRegressor(criterion=name) for name in (None, "friedman_mse", "poisson", "absolute_error")]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_parameters_are_the_options():
    parameters = hb.DecisionTreeClassifier().get_params()
    assert set(parameters) == {field.name for field in fields(Options) if "tree" in field.metadata["of"]} - {"task"}
    assert parameters["algorithm"] == "greedy"
    assert repr(hb.DecisionTreeRegressor(max_depth=2)) == "DecisionTreeRegressor(max_depth=2)"


def test_they_drop_in_for_scikit_learns():
    for name, (rows, target) in {"Classifier": (X, y), "Regressor": make_friedman1(500, random_state=0)}.items():
        ours, theirs = (
            getattr(library, f"DecisionTree{name}")(max_depth=3, min_samples_leaf=20).fit(rows, target)
            for library in (hb, peer)
        )
        assert ours.predict(rows) == pytest.approx(theirs.predict(rows))
        assert ours.feature_importances_ == pytest.approx(theirs.feature_importances_)
        assert (ours.get_depth(), ours.get_n_leaves()) == (theirs.get_depth(), theirs.get_n_leaves())
        assert ours.score(rows, target) == pytest.approx(theirs.score(rows, target))


def test_pipeline():
    scaled = make_pipeline(StandardScaler(), hb.DecisionTreeClassifier(max_depth=4)).fit(X, y)
    assert (scaled.predict(X) == hb.DecisionTreeClassifier(max_depth=4).fit(X, y).predict(X)).all()


def test_grid_search_in_two_processes():
    grid = {"max_depth": [1, 5], "criterion": ["gini", "entropy"]}
    apart, together = (GridSearchCV(hb.DecisionTreeClassifier(), grid, n_jobs=jobs).fit(X, y) for jobs in (2, 1))
    assert apart.best_params_["max_depth"] == 5
    assert (apart.cv_results_["mean_test_score"] == together.cv_results_["mean_test_score"]).all()


@pytest.mark.parametrize("name", ["DecisionTreeClassifier", "DecisionTreeRegressor"])
def test_metadata_is_routed_as_to_scikit_learns(name):
    groups, weights = np.arange(len(y)) // 9, 1 + np.arange(len(y)) % 3
    with config_context(enable_metadata_routing=True):
        ours, theirs = (getattr(library, name)(max_depth=2) for library in (hb, peer))
        for params in {"groups": groups}, {"groups": groups, "sample_weight": weights}:
            scores = [cross_val_score(model, X, y, cv=GroupKFold(3), params=params) for model in (ours, theirs)]
            assert scores[0] == pytest.approx(scores[1])
            for model in ours, theirs:
                model.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        search = GridSearchCV(make_pipeline(getattr(hb, name)()), {f"{name.lower()}__max_depth": [1, 3]})
        assert search.set_params(cv=GroupKFold(3)).fit(X, y, groups=groups).best_estimator_[0].get_depth() == 3
        assert ours.set_fit_request(groups=True).get_metadata_routing().consumes("fit", ["groups"]) == {"groups"}


def test_boosting_matches_scikit_learns():
    ours, theirs = (AdaBoostClassifier(library.DecisionTreeClassifier(max_depth=1)) for library in (hb, peer))
    assert held_out_score(ours) == pytest.approx(held_out_score(theirs), abs=0.02)
    assert ours.feature_importances_.sum() == pytest.approx(1)
    rows, target = make_friedman1(300, random_state=0)
    boosted = AdaBoostRegressor(hb.DecisionTreeRegressor(max_depth=3), n_estimators=20, random_state=0)
    assert boosted.fit(rows, target).score(rows, target) > boosted.estimators_[0].score(rows, target)


def test_bagging_makes_a_random_forest():
    forest = BaggingClassifier(hb.DecisionTreeClassifier(max_features="sqrt"), n_estimators=50, random_state=0)
    assert held_out_score(forest) > held_out_score(hb.DecisionTreeClassifier()) + 0.05
    assert len({member.tree_.nodes[0].feature for member in forest.estimators_}) > 2


def test_bagging_with_a_class_that_some_samples_miss():
    labels = np.where(np.arange(len(y)) == 0, -1, y)
    forest = BaggingClassifier(hb.DecisionTreeClassifier(), n_estimators=20, random_state=0).fit(X, labels)
    assert forest.score(X, labels) > 0.98


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas, pa.table])
def test_frames_with_text_and_blanks(convert):
    frame = pd.read_csv(EXAMPLES / "penguins.csv")
    species = frame.pop("species")
    model = pickle.loads(pickle.dumps(hb.DecisionTreeClassifier().fit(convert(frame), species)))
    assert model.feature_names_in_.tolist() == list(frame)
    assert model.classes_.tolist() == ["Adelie", "Chinstrap", "Gentoo"]
    assert model.score(convert(frame), species) > 0.99
    assert cross_val_score(hb.DecisionTreeClassifier(algorithm="auto"), frame, species).mean() > 0.9


def test_importances_line_up_with_the_input_when_columns_are_left_out():
    frame = pd.DataFrame({"note": y, "noise": 0, "signal": y})
    assert hb.DecisionTreeClassifier(ignore=["note"]).fit(frame, y).feature_importances_.tolist() == [0, 0, 1]


def test_sparse_input_gives_the_dense_tree():
    thin = X * (np.abs(X) > 1)
    trees = [hb.DecisionTreeClassifier(max_depth=5).fit(rows, y).tree_ for rows in (thin, sparse.csc_array(thin))]
    assert str(trees[0]) == str(trees[1])


def test_lists_may_mix_text_and_numbers():
    rows = [["red", 1.5], ["blue", 2.5], ["red", 10.5], ["blue", None]] * 5
    model = hb.DecisionTreeClassifier().fit(rows, [0, 1, 2, 1] * 5)
    assert model.predict([["red", 9.0], ["red", 2.0]]).tolist() == [2, 0]
    assert model.classes_.dtype.kind == "i"
