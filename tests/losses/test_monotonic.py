import json

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import hornbeam as hb
from hornbeam.learn.pruning.cost_complexity import size_table

SIZES = ["S", "M", "L", "XL"]
WAYS = {"income": -1, "day": 1, "size": 1, "owner": -1}


def applicants(seed, n_rows, task):
    """Each constrained column goes its way overall, and against it in places."""
    rng = np.random.default_rng(seed)
    income, day, size, age = (
        rng.normal(size=n_rows).round(1),
        rng.integers(60, size=n_rows),
        *rng.integers(4, size=(2, n_rows)),
    )
    risk = (
        np.sin(4 * income)
        - income
        + np.sin(day / 4)
        + day / 40
        + np.array([0, 1.5, 0.5, 2])[size]
        + (age - 1.5) * income
    )
    frame = pd.DataFrame(
        {"income": income, "day": np.datetime64("2024-01-01") + day, "owner": rng.random(n_rows) < 0.5}
    )
    frame = frame.assign(size=pd.Categorical.from_codes(size, SIZES, True), age=age + (income > 0) / 2)
    frame.loc[rng.random(n_rows) < 0.1, "income"] = frame.loc[rng.random(n_rows) < 0.1, "age"] = np.nan
    risk += frame["owner"] * (age - 2) + rng.normal(size=n_rows)
    targets = {"classes": np.where(risk > 2, "bad", "good"), "poisson": rng.poisson(np.exp(risk / 4))}
    return frame.assign(y=targets.get(task, risk))


def options_for(task):
    return {"monotonic_cst": WAYS} | ({"positive": "bad"} if task == "classes" else {"criterion": task})


def assert_monotonic(tree, frame):
    rows = frame.drop(columns="y").iloc[:60]
    for name, way in WAYS.items():
        values = frame[name].dropna().drop_duplicates().sort_values()
        grid = rows.loc[rows.index.repeat(len(values))].reset_index(drop=True)
        grid[name] = pd.concat([values] * len(rows), ignore_index=True)
        answers = tree.predict_proba(grid)[:, 0] if tree.classes else tree.predict(grid)
        assert (way * np.diff(answers.reshape(len(rows), -1)) >= -1e-12).all(), name


@pytest.mark.parametrize("task", ["classes", "squared_error", "poisson", "absolute_error"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"shrink": 200},
        {"algorithm": "greedy"},
        {"algorithm": "greedy", "prune": "reduced-error", "shrink": 30},
        {"algorithm": "greedy", "missing": "fractional", "max_depth": 6},
        {"algorithm": "cart", "cp": 0.001},
        {"start": "income <= 0.35\nincome > 0.35", "prune": "none", "max_depth": 5},
    ],
    ids=str,
)
def test_it_holds_for_every_row(task, options):
    frame = applicants(len(str(options)), 700, task)
    tree = hb.fit(frame, "y", **options_for(task), **options)
    assert tree.n_leaves > 1
    for one in tree, tree.prune(max(tree.n_leaves // 2, 2)), tree.collapse(1), tree.merge_branches():
        assert_monotonic(one, frame)


def test_without_it_these_tables_break_it():
    frame = applicants(0, 700, "squared_error")
    with pytest.raises(AssertionError):
        assert_monotonic(hb.fit(frame, "y"), frame)


@pytest.mark.parametrize(
    "options", [{"class_weight": "balanced"}, {"priors": {"bad": 0.1}}, {"costs": {"bad": 4}}], ids=str
)
def test_it_holds_under_weighted_classes_and_after_loading(options, tmp_path):
    frame = applicants(1, 900, "classes")
    hb.fit(frame, "y", **options_for("classes"), **options).save(tmp_path / "model.json")
    assert_monotonic(hb.load(tmp_path / "model.json"), frame)


@pytest.mark.parametrize("criterion", ["gini", "squared_error", "poisson"])
def test_an_array_gives_scikit_learns_tree(criterion):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(2000, 3)).astype(np.float32), rng.uniform(0.5, 2, 2000)
    y = np.exp((np.sin(3 * X[:, 0]) + X[:, 0] - X[:, 1] * X[:, 2] + rng.normal(size=2000)) / 4)
    options = {"criterion": criterion, "max_depth": 5, "min_samples_leaf": 30, "monotonic_cst": [1, -1, 0]}
    options["random_state"] = 0
    peer, y, method = (
        (DecisionTreeClassifier, y > 1, "predict_proba")
        if criterion == "gini"
        else (DecisionTreeRegressor, y, "predict")
    )
    models = hb.fit(X, y, algorithm="greedy", sample_weight=weights, **options), peer(**options).fit(X, y, weights)
    np.testing.assert_allclose(*(getattr(model, method)(X) for model in models), atol=1e-9)


def test_a_name_is_about_the_positive_class():
    frame = applicants(0, 600, "classes")
    bad, good = (
        hb.fit(frame, "y", monotonic_cst={"income": way}, positive=label) for way, label in ((-1, "bad"), (1, "good"))
    )
    assert np.array_equal(bad.predict_proba(frame), good.predict_proba(frame))


def test_an_edit_that_would_break_it_is_refused():
    x = np.arange(300.0)
    data = {"x": x, "y": np.where(x < 100, 2.0, np.where(x < 150, 0.0, 5.0))}
    tree = hb.fit(data, "y", task="regression", monotonic_cst={"x": 1})
    with pytest.raises(hb.OptionError, match="'y' fall as 'x' rises"):
        tree.collapse(0).split(0, "x <= 149.5", data).split(1, "x <= 99.5", data)
    assert tree.collapse(0).split(0, "x <= 200", data).n_leaves == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"monotonic_cst": {"income": 1}}, "needs `positive`"),
        ({"monotonic_cst": {"incom": 1}, "positive": "bad"}, "Did you mean 'income'"),
        ({"monotonic_cst": {"income": 2}, "positive": "bad"}, "1, 0 or -1"),
        ({"monotonic_cst": {"age": 1}, "positive": "bad", "categorical": "age"}, "no order"),
        ({"monotonic_cst": [1, 0]}, "2 entries, for 5 predictors"),
        ({"monotonic_cst": [1, 0, 0, 0, 0], "algorithm": "c4.5"}, "does not go with splits"),
        ({"positive": "worse"}, "no class"),
        ({**options_for("classes"), "start": "income <= 0 -> good\nincome > 0 -> bad"}, "of 'bad' rise as 'income'"),
        ({"monotonic_cst": {1, 0, -1}}, "1, 0 or -1 by column"),
        ({**options_for("classes"), "start": "size in {S, L}\nsize in {M, XL}"}, "cut its order in two"),
    ],
)
def test_mistakes_are_refused_by_name(options, message):
    with pytest.raises(hb.OptionError, match=message):
        hb.fit(applicants(0, 200, "classes"), "y", **options)


def test_a_series_is_read_by_its_names():
    frame, ways = applicants(0, 300, "squared_error"), {"age": 0, "size": 1, "owner": 0, "day": 0, "income": -1}
    first, second = (hb.fit(frame, "y", monotonic_cst=one) for one in (ways, pd.Series(ways)))
    assert first._tree.policy == second._tree.policy


@pytest.mark.parametrize("options", [{"costs": {True: 30}}, {"priors": {True: 0.3}, "costs": {False: 5}}], ids=str)
def test_a_constrained_column_is_split_again_below_a_start(options):
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(20_000, 1))
    y = rng.random(20_000) < 0.1 * x[:, 0]
    options = options | {"algorithm": "greedy", "monotonic_cst": [1], "min_samples_leaf": 500}
    whole, top = (hb.fit(x, y, max_depth=depth, **options) for depth in (2, 1))
    grown_on = hb.fit(x, y, max_depth=2, start=top, **options)
    assert whole.n_leaves == 4 and np.array_equal(grown_on.apply(x), whole.apply(x))


@pytest.mark.parametrize("damage", [{"class_scale": [1, 1, 1]}, {"costs": [[1]]}], ids=str)
def test_a_damaged_policy_is_refused_before_the_constraint_is_checked(damage, tmp_path):
    hb.fit(applicants(0, 200, "classes"), "y", **options_for("classes")).save(path := tmp_path / "model.json")
    model = json.loads(path.read_text())
    path.write_text(json.dumps(model | {"policy": model["policy"] | damage}))
    with pytest.raises(hb.ModelError, match=next(iter(damage))):
        hb.load(path)


@pytest.mark.parametrize("task", ["classes", "squared_error", "poisson"])
def test_the_sizes_count_the_errors_of_the_bounded_values(task):
    frame = applicants(2, 700, task)
    tree = hb.fit(frame, "y", algorithm="greedy", max_depth=6, **options_for(task))
    lone = 1 - tree.collapse(0).score(frame)
    for size in size_table(tree._tree)[1::3]:
        assert size.error == pytest.approx((1 - tree.prune(size.leaves).score(frame)) / lone)
