"""Counts, medians, several targets and monotonic constraints, through the functions, estimators and commands."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from partitions import dask_frame, pieces_of
from sklearn import config_context, metrics
from sklearn import tree as peer
from sklearn.model_selection import KFold, cross_val_score

import hornbeam as hb

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.integers(0, 40, (900, 3)).astype(float), columns=["age", "income", "noise"])
YEARS = RNG.integers(1, 9, len(X)) / 4
CLAIMS = RNG.poisson(YEARS * np.where(X["age"] < 15, 2, 0.5))
PRICE = X["income"].to_numpy() + 3 * RNG.standard_t(2, len(X))
BODY = pd.DataFrame({"height": X["age"] + RNG.normal(size=len(X)), "weight": X["income"] + RNG.normal(size=len(X))})
STATUS = np.where(RNG.random(len(X)) < 0.6 - X["income"] / 80, "bad", "good")
GREEDY = {"algorithm": "greedy", "max_depth": 3, "min_samples_leaf": 20}

PROBLEMS = {  # the table, the target and the options
    "poisson": (X.assign(claims=CLAIMS), "claims", {"criterion": "poisson"}),
    "exposure": (X.assign(claims=CLAIMS, years=YEARS), "claims", {"exposure": "years"}),
    "absolute_error": (X.assign(price=PRICE), "price", {"criterion": "absolute_error"}),
    "several": (pd.concat([BODY, X], axis=1), ["height", "weight"], {}),
    "monotonic": (X.assign(status=STATUS), "status", {"positive": "bad", "monotonic_cst": {"income": -1}}),
}
FLAGS = {
    "poisson": "--target claims --criterion poisson",
    "exposure": "--target claims --exposure years",
    "absolute_error": "--target price --criterion absolute_error",
    "several": "--target height --target weight",
    "monotonic": "--target status --positive bad --monotonic-cst income=-1",
}


def peers_score(name, rows, predicted):
    if name == "exposure":
        return metrics.d2_tweedie_score(rows["claims"] / rows["years"], predicted, sample_weight=rows["years"], power=1)
    if name == "poisson":
        return metrics.d2_tweedie_score(rows["claims"], predicted, power=1)
    measure = {"absolute_error": metrics.d2_absolute_error_score, "several": metrics.r2_score}
    return measure.get(name, metrics.accuracy_score)(rows[PROBLEMS[name][1]], predicted)


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_default_fit_scores_as_scikit_learn_does_and_is_saved_whole(name, tmp_path):
    data, target, options = PROBLEMS[name]
    tree, test = hb.fit(data[:600], target, **options), data[600:]
    assert tree.features == list(X) and tree.target == target and tree.exposure == options.get("exposure")
    predicted = tree.predict(test[list(X)])
    assert tree.score(test) == tree.evaluate(test).score == pytest.approx(peers_score(name, test, predicted))
    assert tree.n_leaves > 1 or name == "monotonic"
    assert [tree.nodes[leaf].prediction for leaf in tree.apply(test)] == predicted.tolist()
    assert tree.predict(X.iloc[600].to_dict()).tolist() == predicted[:1].tolist()
    tree.save(tmp_path / "model.json")
    loaded = hb.load(tmp_path / "model.json")
    assert str(loaded) == str(tree) and loaded.score(test) == tree.score(test) and loaded.positive == tree.positive


@pytest.mark.parametrize("name", PROBLEMS)
def test_cross_validation_pools_the_held_out_predictions(name):
    data, target, options = PROBLEMS[name]
    folds = list(KFold(3).split(data))
    predicted = [
        hb.fit(data.iloc[train], target, **options, **GREEDY).predict(data.iloc[test]) for train, test in folds
    ]
    result = hb.cross_validate(data, target, cv=folds, **options, **GREEDY)
    assert result.score == pytest.approx(peers_score(name, data, np.concatenate(predicted)))
    assert result.fold_scores[0] == pytest.approx(peers_score(name, data[:300], predicted[0]))


def test_an_evaluation_has_the_deviance_and_each_targets_errors():
    tree = hb.fit(X, CLAIMS, exposure=YEARS, **GREEDY)
    result = tree.evaluate(X, CLAIMS, exposure=YEARS)
    for scores, rates in (result, tree.predict(X)), (result.baseline, np.full(len(X), CLAIMS.sum() / YEARS.sum())):
        assert scores.deviance == pytest.approx(
            metrics.mean_poisson_deviance(CLAIMS / YEARS, rates, sample_weight=YEARS)
        )
    with pytest.raises(hb.OptionError, match="it is a rate"):
        tree.predict(X, exposure=YEARS)
    assert "D²" in str(result) and "Poisson deviance" in str(result)
    tree = hb.fit(X, BODY, **GREEDY)
    result, rmses = (
        tree.evaluate(X, BODY),
        metrics.root_mean_squared_error(BODY, tree.predict(X), multioutput="raw_values"),
    )
    assert [result.by_target[name].rmse for name in BODY] == pytest.approx(rmses) and "RMSE of weight" in str(result)


@pytest.mark.parametrize("criterion", ["poisson", "absolute_error", "friedman_mse"])
def test_small_whole_numbers_are_amounts_under_a_loss_for_amounts(criterion):
    assert hb.fit(X, CLAIMS.clip(max=2), criterion=criterion, **GREEDY).task == "regression"


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        (CLAIMS, {"exposure": YEARS, "criterion": "squared_error"}, "exposure goes with criterion='poisson'"),
        (np.append(CLAIMS[1:], -1), {"criterion": "poisson"}, "cannot be negative, but row 900 has -1"),
        (BODY, {"criterion": "absolute_error"}, "absolute_error"),
        (BODY, {"criterion": "gini"}, "one target of classes"),
        (STATUS, {"monotonic_cst": {"income": -1}}, "positive"),
        (STATUS, {"positive": "bda"}, "'bda'"),
        (PRICE, {"monotonic_cst": {"incom": 1}}, "'incom'"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(target, options, message):
    with pytest.raises(hb.HornbeamError, match=message):
        hb.fit(X, target, **options)


def test_the_positive_class_is_as_named_or_else_the_rarer():
    def positive(labels, **options):
        return hb.fit(X[: len(labels)], labels, algorithm="greedy", **options).positive

    assert (positive(list("abb")), positive(list("aab")), positive(list("ab"))) == ("a", "b", "b")
    assert positive(list("abb"), class_weight={"a": 9}) == "a" and positive(list("abb"), positive="b") == "b"
    assert positive(list("abc")) is None and positive([0.5, 1.5]) is None and positive([True, False, False]) is True


def test_a_written_tree_takes_the_loss_of_its_table():
    data = PROBLEMS["exposure"][0]
    tree, young = hb.from_text("age < 15\nage >= 15", data, "claims", exposure="years"), data[X["age"] < 15]
    assert tree.nodes[1].prediction == pytest.approx(young["claims"].sum() / young["years"].sum())
    assert tree.score(data) == pytest.approx(peers_score("exposure", data, tree.predict(data)))
    tree = hb.from_text("age < 15\nage >= 15", X, PRICE, criterion="absolute_error")
    assert tree.nodes[1].prediction == pytest.approx(np.median(PRICE[X["age"] < 15]))


@pytest.mark.parametrize(
    ("y", "options"),
    [
        (CLAIMS, {"criterion": "poisson"}),
        (PRICE, {"criterion": "absolute_error", "max_depth": 2}),
        (PRICE, {"criterion": "friedman_mse"}),
        (BODY, {}),
        (BODY[["height"]], {}),
        (PRICE, {"monotonic_cst": [0, 1, -1]}),
        (STATUS, {"criterion": "log_loss"}),
        (STATUS, {"monotonic_cst": np.array([0, 1, 0])}),
    ],
)
@pytest.mark.filterwarnings("ignore::FutureWarning")  # scikit-learn is giving up "friedman_mse"
def test_the_estimators_mean_what_scikit_learns_do(y, options):
    name = "DecisionTreeClassifier" if y is STATUS else "DecisionTreeRegressor"
    options = {"max_depth": 3, "min_samples_leaf": 20} | options
    ours, theirs = (getattr(library, name)(**options).fit(X, y) for library in (hb, peer))
    method = "predict_proba" if y is STATUS else "predict"
    np.testing.assert_allclose(getattr(ours, method)(X), getattr(theirs, method)(X), strict=True)
    assert ours.n_outputs_ == theirs.n_outputs_ and ours.score(X, y) == pytest.approx(theirs.score(X, y))


def test_the_regressor_takes_an_exposure_by_name_or_routed():
    model = hb.DecisionTreeRegressor(max_depth=2).fit(X.assign(years=YEARS).iloc[:, ::-1], CLAIMS, exposure="years")
    assert model.feature_importances_[0] == 0 and model.feature_importances_.argmax() == 3
    expected = metrics.r2_score(CLAIMS / YEARS, model.predict(X), sample_weight=YEARS)
    assert (
        model.score(X.assign(years=YEARS), CLAIMS) == model.score(X, CLAIMS, exposure=YEARS) == pytest.approx(expected)
    )
    with config_context(enable_metadata_routing=True):
        model.set_fit_request(exposure=True).set_score_request(exposure=True)
        scores = cross_val_score(model, X, CLAIMS, cv=3, params={"exposure": YEARS})
    model.fit(X[300:], CLAIMS[300:], exposure=YEARS[300:])
    assert scores[0] == model.score(X[:300], CLAIMS[:300], exposure=YEARS[:300])


def test_an_array_of_constraints_has_an_entry_for_each_column_of_x():
    by_name = hb.DecisionTreeRegressor(monotonic_cst={"noise": -1}).fit(X[["income", "noise"]], PRICE)
    in_order = hb.DecisionTreeRegressor(monotonic_cst=[0, 0, -1], ignore=["age"]).fit(X, PRICE)
    assert np.array_equal(by_name.predict(X), in_order.predict(X))


@pytest.mark.parametrize("name", PROBLEMS)
def test_dask_frames_are_predicted_and_scored_alike(name):
    data, target, options = PROBLEMS[name]
    tree, parts = hb.fit(data, target, **options, **GREEDY), dask_frame(pieces_of(data, 0))
    predicted = tree.predict(parts).compute()
    assert predicted.to_numpy().tolist() == tree.predict(data).tolist()
    assert name != "several" or list(predicted) == target
    assert tree.score(parts) == pytest.approx(tree.score(data)) == tree.score(parts, target)


@pytest.mark.parametrize("name", ["poisson", "exposure", "several"])
def test_dask_frames_are_fitted_alike(name):
    data, target, options = PROBLEMS[name]
    whole, parts = (hb.fit(rows, target, **options, **GREEDY) for rows in (data, dask_frame(pieces_of(data, 0))))
    assert str(whole) == str(parts)


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_commands(name, hornbeam, tmp_path):
    (data, target, options), table, model = PROBLEMS[name], tmp_path / "table.csv", tmp_path / "model.json"
    data.to_csv(table, index=False)
    tree = hb.fit(table, target, **options, max_leaf_nodes=6)
    assert hornbeam("fit", table, *FLAGS[name].split(), "--max-leaf-nodes", 6, "-o", model)[:2] == (0, f"{tree}\n")
    assert hornbeam("show", model)[:2] == (0, f"{tree}\n")
    assert hornbeam("evaluate", model, table)[:2] == (0, f"{tree.evaluate(table)}\n")
    written = pl.read_csv(hornbeam("predict", model, table)[1].encode())
    columns = ["prediction_height", "prediction_weight"] if name == "several" else "prediction"
    assert written[columns].to_numpy().tolist() == tree.predict(table).tolist()
    row = data.iloc[0].astype(str).to_dict()
    values = ",".join(f"{column}={cell}" for column, cell in row.items())
    assert hornbeam("why", model, "--values", values)[:2] == (0, f"{tree.why(row)}\n")


def test_targets_and_an_exposure_under_other_names(hornbeam, tmp_path):
    table, model = tmp_path / "table.csv", tmp_path / "model.json"
    pd.concat([X, BODY], axis=1).assign(h=BODY["height"], w=BODY["weight"], n=CLAIMS, t=YEARS, years=1).to_csv(
        table, index=False
    )
    assert "'height', 'weight' together" in hornbeam("inspect", table, "--target", "height,weight")[2]
    hornbeam("fit", table, "--target", "height,weight", "--ignore", "h,w", "--max-depth", 2, "-o", model)
    assert hornbeam("evaluate", model, table, "-t", "h", "-t", "w")[1] == f"{hb.load(model).evaluate(table)}\n"
    (tree := hb.fit(X, CLAIMS, exposure=YEARS)).save(model)
    expected = f"{tree.evaluate(X, CLAIMS, exposure=YEARS)}\n"
    assert hornbeam("evaluate", model, table, "-t", "n", "--exposure", "t")[1] == expected


@pytest.mark.parametrize("classes", [("0", "1"), ("007", "7"), ("false", "true"), ("0.5", "1.5"), ("1", "x")])
def test_the_positive_class_is_named_as_it_is_written(classes, hornbeam, tmp_path):
    X.assign(y=np.where(STATUS == "good", *classes)).to_csv(tmp_path / "a.csv", index=False)
    flags = "-t", "y", "--task", "classification", "--positive", classes[0], "--monotonic-cst=0,1,0"
    assert hornbeam("fit", tmp_path / "a.csv", *flags, "-o", tmp_path / "model.json")[0] == 0
    tree = hb.load(tmp_path / "model.json")
    assert tree.positive == tree.classes[0]
