"""Whole fits with linear leaves, on tables whose truth is known."""

from datetime import date, timedelta

import numpy as np
import pytest
from scipy import sparse

import hornbeam as hb
from hornbeam.learn.linear import inputs
from hornbeam.learn.lookahead import searcher


def columns(size, seed=0):
    rng = np.random.default_rng(seed)
    area, age = rng.uniform(40, 200, size).round(), rng.uniform(0, 80, size).round()
    return {"area": area, "age": age, "noise": rng.normal(size=size), "town": rng.choice(["A", "B", "C"], size)}, rng


def houses(size=400, seed=0):
    rows, rng = columns(size, seed)
    return rows, 500 * rows["area"] - 800 * rows["age"] * (rows["town"] == "B") + 3000 * rng.normal(size=size)


def loans(size=1500, seed=0):
    rows, rng = columns(size, seed)
    return rows, np.where(rng.logistic(size=size) < 0.05 * rows["age"] - 3, "bad", "good")


def fit(*arguments, **options):
    return hb.fit(*arguments, leaf_model="linear", **options)


def slopes(tree):
    names = tree._tree.schema.names
    return {(node, names[column]): value for node, column, value, *_ in tree._tree.formulas.terms.tolist()}


def test_an_exact_formula_is_found():
    rows, _ = columns(300)
    rows["area"] = np.exp(rows["area"] / 30).round()  # its long tail is no reason to clip it
    tree = fit(rows, y := 41_200 + 62.5 * rows["area"] - 480 * rows["age"])
    assert slopes(tree) == {(0, "area"): 62.5, (0, "age"): -480} and tree.n_leaves == 1
    np.testing.assert_array_equal(tree.predict(rows), y)


@pytest.mark.parametrize("seed", range(6))
def test_noise_gives_one_leaf_with_no_term(seed):
    rows, rng = columns(300, seed)
    y = [rng.normal(size=300), rng.choice(["a", "b"], 300), rng.poisson(2, 300)][seed % 3]
    tree = fit(rows, y, **({"criterion": "poisson"} if seed % 3 == 2 else {}))
    assert (tree.n_leaves, tree.n_terms) == (1, 0)


def test_a_slope_for_all_rows_is_at_the_root_and_one_for_some_at_their_node():
    tree = fit(*houses())
    found = slopes(tree)
    assert tree.n_terms == 3 and "town = B" in str(tree)
    assert found.pop((0, "area")) == pytest.approx(500, rel=0.03)
    assert list(found.values()) == [pytest.approx(-800, rel=0.05)]


def test_an_effect_that_levels_off_takes_one_term():
    rows, rng = columns(600)
    tree = fit(rows, np.minimum(rows["area"], 160) + rng.normal(size=600) * 15)
    assert tree.n_terms == 1
    assert tree._tree.formulas.inputs["high"] == pytest.approx(160, abs=10)


def test_a_slope_that_changes_is_found_where_no_step_shows_it():
    rng = np.random.default_rng(0)
    cells = rng.normal(size=(500, 3)).round(2)
    tree = fit(cells, cells[:, 0] * np.where(cells[:, 1] > 0.5, 3, 1) + rng.normal(size=500) / 5, max_terms=3)
    assert tree._tree.split_columns == [1] and tree.estimate.score > 0.9


def test_an_effect_that_turns_is_not_clipped_at_the_turn():
    rows, rng = columns(400)
    tree = fit({"age": rows["age"]}, np.abs(rows["age"] - 30) + rng.normal(size=400), cv=2)
    assert tree._tree.formulas.inputs["low"] <= 10


def test_the_estimate_is_what_new_rows_give():
    tree, (rows, y) = fit(*loans()), loans(20_000, 1)
    assert tree.estimate.score == pytest.approx(tree.score(rows, y), abs=2 * tree.estimate.standard_error)
    assert tree.estimate.auc == pytest.approx(tree.estimate.ceiling_auc, abs=0.03)
    assert slopes(tree)[0, "age"] == pytest.approx(0.05, rel=0.2)  # the log-odds are the rarer class's


def test_rates_are_per_unit_of_exposure():
    rows, rng = columns(2000)
    years = rng.uniform(0.2, 5, 2000)
    counts = rng.poisson(years * np.exp(0.02 * rows["age"] - 1))
    tree = fit(rows, counts, criterion="poisson", exposure=years)
    assert slopes(tree)[0, "age"] == pytest.approx(0.02, rel=0.1)
    assert tree.predict(rows) @ years == pytest.approx(counts.sum(), rel=0.02)


def test_weights_count():
    rows, rng = columns(400)
    is_heavy = rng.random(400) < 0.5
    tree = fit(rows, np.where(is_heavy, 2, -2) * rows["age"], sample_weight=np.where(is_heavy, 1000, 1), max_terms=1)
    assert slopes(tree) == {(0, "age"): pytest.approx(2, rel=0.03)}


def test_priors_and_class_weights_move_the_odds_and_costs_the_labels():
    rows, y = loans(600)
    plain, share = fit(rows, y, max_terms=1), np.mean(y == "bad")

    def log_odds(tree):
        return np.log(np.divide(*tree.predict_proba(rows).T))

    for options, error in ({"priors": {"bad": 0.5}}, 0.011), ({"class_weight": "balanced"}, 0.15):
        tree = fit(rows, y, max_terms=1, **options)
        assert np.mean(log_odds(tree) - log_odds(plain)) == pytest.approx(np.log((1 - share) / share), abs=error)
        assert "log-odds of bad" in str(tree)
    costly = fit(rows, y, max_terms=1, costs={"bad": 4})
    np.testing.assert_array_equal(costly.predict(rows) == "bad", plain.predict_proba(rows)[:, 0] > 0.2)


def test_limits_count_real_rows():
    rows, rng = columns(300)
    y = np.sin(rows["area"] / 12) + np.sin(rows["age"] / 7) + rng.normal(size=300) / 9
    tree = fit(rows, y, min_samples_leaf=20, min_samples_split=70)
    counts, is_leaf = tree._tree.nodes["rows"], tree._tree.is_leaf
    np.testing.assert_array_equal(np.bincount(tree.apply(rows), minlength=len(counts)), counts * is_leaf)
    assert tree.n_leaves > 4 and counts.min() >= 20 and counts[~is_leaf].min() >= 70
    assert fit(rows, y, max_terms=5).n_terms == 5


def test_numbers_are_short_and_no_end_is_one_row_s_value():
    rows, rng = columns(200)
    rows["year"] = rng.integers(1950, 2020, 200).astype(float)
    rows["age"][:2], rows["area"][:30] = (90, -7), np.nan
    y = 3.14159 * rows["year"] + 2.71828 * rows["age"] + 1.41421 * np.nan_to_num(rows["area"], nan=120)
    tree = fit(rows, y + rng.normal(size=200))
    assert len(slopes(tree)) == 3 and all(float(f"{value:.3g}") == value for value in slopes(tree).values())
    assert abs(np.mean(tree.predict(rows) - y)) < 0.5  # the intercept makes up for the rounding of 3.14159 × 2,000
    for column, *ends, blank in tree._tree.formulas.inputs.tolist():
        cells = rows[tree._tree.schema.names[column]]
        assert all(np.count_nonzero(cells == end) not in (1, 2) and end == round(end, 1) for end in ends)
        assert blank == pytest.approx(np.nanmedian(cells), abs=1)


def test_units_and_threads_do_not_change_the_tree():
    rows, y = houses(200)
    tree, scaled = fit(rows, y, n_jobs=1), fit(rows | {"area": rows["area"] * 1e6}, y / 1e9, n_jobs=2)
    np.testing.assert_allclose(scaled.predict(rows | {"area": rows["area"] * 1e6}) * 1e9, tree.predict(rows), atol=1e-6)


def test_a_large_table_is_fitted_on_a_sample_and_counted_in_full(monkeypatch):
    monkeypatch.setattr(searcher, "_MOST_ROWS", 500)
    tree = fit(*houses(3000))
    assert tree.n_terms == 3 and tree._tree.nodes["rows"][0] == 3000
    assert tree.estimate.method == "300 held-out rows"


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_wide_table_keeps_the_columns_that_matter(form, monkeypatch):
    monkeypatch.setattr(inputs, "_MOST_COLUMNS", 4)
    rng = np.random.default_rng(0)
    cells = rng.normal(size=(150, 14)) * (rng.random((150, 14)) < 0.4)
    tree = fit(form(cells), 2 * cells[:, 13] - 3 * cells[:, 5], max_terms=3, cv=2)
    assert slopes(tree) == {(0, "x13"): 2, (0, "x5"): -3}


def test_awkward_columns_and_targets():
    rows, y = houses(60)
    rows |= {"same": np.ones(60), "huge": rows["noise"] * 1e300, "tiny": rows["noise"] * 1e-300}
    rows["area"][:2] = np.inf, -np.inf
    assert np.isfinite(fit(rows, y).predict(rows)).all()
    assert fit(rows, np.full(60, 1234.5678), task="regression").predict(rows)[0] == 1234.5678
    assert fit({"town": rows["town"]}, rows["town"] == "A").n_terms == 1
    assert fit(rows, np.arange(60) == 7).n_terms == 0
    assert fit(rows, 1.0 * (np.arange(60) == 7), criterion="poisson").n_terms == 0


def test_a_few_rows_get_a_few_terms_and_no_estimate():
    rows, y = houses(14)
    tree = fit(rows, y)
    assert tree.n_terms == 2 and tree.estimate is None


def test_copies_are_counted_and_dated_rows_are_validated_on_later_ones():
    rows, y = houses(150)
    twice = fit({name: np.tile(cells, 2) for name, cells in rows.items()}, np.tile(y, 2))
    assert twice._tree.nodes["rows"][0] == 300 and slopes(twice) == slopes(fit(rows, y))
    rows, y = houses()
    rows["day"] = [date(2020, 1, 1) + timedelta(days) for days in range(400)]
    assert "later rows" in fit(rows, y + 100 * np.arange(400)).estimate.method


def test_a_column_that_gives_the_target_away_is_named():
    rows, y = houses(100)
    with pytest.warns(UserWarning, match="'tax' all but gives away"):
        fit(rows | {"tax": y / 50}, y)


def test_a_teacher_is_imitated():
    rows, y = loans(300)
    teacher = hb.from_text(
        "add: 0.04 * area\ntown = A -> log-odds of bad = -6\nelse -> log-odds of bad = -4", rows | {"y": y}, "y"
    )
    tree = fit(rows, teacher=teacher)
    np.testing.assert_allclose(tree.predict_proba(rows), teacher.predict_proba(rows), atol=0.02)
    assert tree.n_terms <= 3 and tree.estimate.fidelity_to


def test_other_ways_to_fit(hornbeam):
    rows, y = houses(150)
    cells = np.column_stack([rows["area"], rows["age"]])
    assert hb.DecisionTreeRegressor(algorithm="auto", leaf_model="linear", max_terms=2).fit(cells, y).tree_.n_terms == 2
    assert hb.cross_validate(rows, y, leaf_model="linear", cv=2).score > 0.95
    assert fit(rows, y, cv=2).stability(rows, y, resamples=2)["recurs"].to_list() == [1.0]
    status, text, _ = hornbeam(
        "fit", "examples/penguins.csv", "--target", "sex", "--leaf-model", "linear", "--max-terms", 2
    )
    assert status == 0 and "2 terms" in text


@pytest.mark.parametrize(
    "options",
    [{"algorithm": name} for name in ("greedy", "cart", "boosting")]
    + [{"criterion": "absolute_error"}, {"splits": "oblique"}, {"search": "optimal"}, {"missing": "fractional"}]
    + [{"monotonic_cst": {"area": 1}}, {"start": "town = A\nelse"}, {"prune": "none"}, {"max_terms": -1}],
    ids=str,
)
def test_what_cannot_be_honoured_is_refused_by_name(options):
    with pytest.raises(hb.OptionError, match=next(iter(options))):
        fit(*houses(30), **options)


def test_other_targets_and_a_lone_max_terms_are_refused():
    rows, y = houses(30)
    with pytest.raises(hb.OptionError, match="two classes, but 'town' has 3"):
        fit(rows, "town")
    with pytest.raises(hb.OptionError, match="one target"):
        fit(rows, ["area", "age"])
    with pytest.raises(hb.OptionError, match="max_terms needs leaf_model"):
        hb.fit(rows, y, max_terms=3)
