"""Rules, the simplified list, reasons and edits, as users meet them."""

import pickle
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from support import EXAMPLES, shared_table

import hornbeam as hb
from hornbeam.tree.record import Estimate, Record

IRIS, PENGUINS, WEATHER = (EXAMPLES / f"{name}.csv" for name in ("iris", "penguins", "weather_nominal"))
BANDS = """
petal_length <= 2.45
petal_length > 2.45
    petal_length <= 4.75
    petal_length > 4.75
"""
SURROGATES = """
surrogate: island = Dream | island = Biscoe
flipper_length_mm < 206.5
flipper_length_mm >= 206.5
"""


def test_a_rule_merges_its_conditions_and_is_measured():
    tree = hb.from_text(BANDS, IRIS, "species")
    rule = tree.rules()[1]
    assert str(rule) == "if 2.45 < petal_length <= 4.75 then versicolor"
    assert (rule.id, rule.prediction, rule.rows, rule.accuracy) == (3, "versicolor", 45, 44 / 45)
    assert tree.rules().to_frame().row(1) == (3, "2.45 < petal_length <= 4.75", "versicolor", 45, 44 / 45)
    other = pl.DataFrame({"petal_length": [3, 3, 4, 6], "species": ["versicolor", "setosa", "new", "virginica"]})
    assert [(rule.rows, rule.accuracy) for rule in tree.rules(other)] == [(0, None), (3, 1 / 3), (1, 1)]


def test_a_regression_rule_states_its_error():
    data = pl.DataFrame({"x": [0, 0, 1], "y": [1.5, 3.5, 7.5]})
    tree = hb.from_text("x <= 0\nx > 0 -> 4.5", data, "y")
    assert [rule.rmse for rule in tree.rules()] == [rule.rmse for rule in tree.rules(data)] == [1, 3]
    assert np.array_equal(tree.rules(data, simplify=True).predict(data), tree.predict(data))


def test_a_full_rule_spells_out_its_surrogates():
    rules = hb.from_text(SURROGATES, PENGUINS, "species").rules()
    assert rules[1].conditions == ("(flipper_length_mm >= 206.5 or by surrogate)",)
    full = "(flipper_length_mm >= 206.5 or flipper_length_mm is missing and island = Biscoe)"
    assert rules.to_frame(full=True)["conditions"][1] == full


def test_simplifying_finds_the_concept_that_a_tree_must_repeat():
    data = pl.DataFrame(np.random.default_rng(0).random((800, 4)) < 0.5, list("abcd"))
    data = data.with_columns(y=pl.col("a") & pl.col("b") | pl.col("c") & pl.col("d"))
    short = hb.fit(data, "y", algorithm="greedy").rules(data, simplify=True)
    assert sorted(sorted(rule.conditions) for rule in short) == [[], ["a = true", "b = true"], ["c = true", "d = true"]]
    assert short.score(data) == short.evaluate(data).accuracy == 1
    assert np.array_equal(pickle.loads(pickle.dumps(short)).predict(data), data["y"])
    assert np.array_equal(short.predict_proba(data).argmax(axis=1), data["y"])
    assert np.bincount(short.apply(data))[1:].tolist() == [rule.rows for rule in short]


@pytest.mark.parametrize("options", [{"class_weight": {"ill": 20}}, {"costs": {"ill": 20}}])
def test_simplifying_keeps_the_rules_for_a_costly_class(options):
    data = pl.DataFrame({"x": np.arange(400) % 2, "y": ["well", "ill", *["well"] * 8] * 40})
    tree = hb.fit(data, "y", algorithm="greedy", **options)
    assert tree.rules(data, simplify=True).predict(data[:2]).tolist() == ["well", "ill"]


def test_simplified_rules_are_shorter_and_about_as_accurate():
    path, target = shared_table("spam")
    data = pl.read_csv(path, infer_schema_length=None)
    tree = hb.fit(data[::2], target, algorithm="c4.5")
    short = tree.rules(data[::2], simplify=True)
    assert short.n_conditions <= tree.rules().n_conditions / 2
    assert short.score(data[1::2]) > tree.score(data[1::2]) - 0.01


def test_a_lone_leaf_has_one_rule_and_no_alternative():
    tree = hb.from_text("all rows", WEATHER, "play")
    assert [str(rules[0]) for rules in (tree.rules(), tree.rules(WEATHER, simplify=True))] == ["always yes"] * 2
    assert "No change" in str(tree.why({"outlook": "sunny"}))


def test_why_tells_the_path_and_the_nearest_change():
    why = hb.from_text(BANDS, IRIS, "species").why({"petal_length": 4.5})
    assert (why.prediction, why.probability, why.leaf) == ("versicolor", 44 / 45, 3)
    assert [(step.value, step.before, step.after) for step in why.steps] == [(4.5, 1 / 3, 0.5), (4.5, 0.5, 44 / 45)]
    assert "petal_length is 4.5" in str(why) and "50% → 98%" in str(why)
    assert str(why).endswith("  petal_length > 4.75 (now 4.5) → virginica")


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (SURROGATES, "a blank follows the surrogate island = Biscoe, and island is Biscoe"),
        ("flipper_length_mm < 206.5\nflipper_length_mm >= 206.5", "a blank takes the heavier branch"),
        ("flipper_length_mm < 206.5\nflipper_length_mm >= 206.5 or missing", "a blank takes this branch"),
        ("sex = male\nsex = female", "a level unseen in training takes the heavier branch"),
        (
            "fallback: every branch\nflipper_length_mm < 206.5\nflipper_length_mm >= 206.5",
            "a blank is shared among the branches, and 62% goes this way",
        ),
    ],
)
def test_why_says_what_placed_a_blank_or_an_unseen_level(text, note):
    why = hb.from_text(text, PENGUINS, "species").why({"flipper_length_mm": None, "island": "Biscoe", "sex": "other"})
    assert why.steps[0].note == note and note in str(why)


def test_edits_give_new_trees_without_the_estimate():
    record = Record(estimate=Estimate(0.95, 0.02, 1 / 3, "5-fold cross-validation"))
    tree = hb.DecisionTree(replace(hb.from_text(BANDS, IRIS, "species")._tree, record=record))
    before, stump = str(tree), tree.collapse(2)
    again = stump.split(2, "petal_length <= 4.75", IRIS)
    assert [node.rows for node in again.nodes] == [150, 50, 100, 45, 55]
    assert tree.split(0, "sepal_width > 3", IRIS).n_leaves == stump.n_leaves == tree.prune(leaves=2).n_leaves == 2
    edits = [stump, again, tree.prune(leaves=2), tree.merge_branches(), tree.to_binary()]
    assert tree.estimate and not any(edit.estimate for edit in edits) and str(tree) == before


def test_pruning_keeps_the_splits_that_a_fit_started_from():
    tree = hb.fit(IRIS, "species", algorithm="greedy", start=BANDS)
    with pytest.warns(hb.HornbeamWarning, match="3 leaves remain"):
        assert tree.prune(leaves=2).n_leaves == 3


def test_a_split_keeps_the_fits_class_weights():
    tree = hb.fit(IRIS, "species", algorithm="greedy", max_depth=1, class_weight={"virginica": 3})
    assert tree.split(1, "sepal_width > 3", IRIS).nodes[0].counts == tree.nodes[0].counts


def test_merging_joins_leaves_and_identical_subtrees():
    below = "  windy = yes -> no\n  windy = no -> yes\n"
    text = (
        f"outlook = sunny\n{below}outlook = overcast\n  humidity = high\n  humidity = normal\noutlook = rainy\n{below}"
    )
    merged = hb.from_text(text, WEATHER, "play").merge_branches()
    assert [(node.condition, node.rows) for node in merged.nodes[1:]] == [
        ("outlook != overcast", 10),
        ("outlook = overcast", 4),
        ("windy = yes", 4),
        ("windy = no", 6),
    ]


@pytest.mark.parametrize("name", ["soybean", "vote", "credit_g"])
@pytest.mark.parametrize("algorithm", ["c4.5", "id3"])
def test_reshaping_keeps_the_labels_of_real_tables(name, algorithm):
    path, target = shared_table(name)
    tree = hb.fit(path, target, algorithm=algorithm)
    for reshaped in tree.merge_branches(), tree.to_binary(), tree.merge_branches().to_binary():
        assert np.array_equal(reshaped.predict(path), tree.predict(path))


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda tree: tree.collapse(5), "no node 5"),
        (lambda tree: tree.collapse(-1), "no node -1"),
        (lambda tree: tree.split(1, "petal_widht < 1", IRIS), "Did you mean 'petal_width'"),
        (lambda tree: tree.split(1, 3, IRIS), "text"),
        (lambda tree: tree.split(1, "petal_width < 1", pl.read_csv(IRIS).with_columns(species=pl.lit("x"))), "class"),
        (lambda tree: tree.rules(simplify=True), "needs the data"),
        (lambda tree: tree.why(IRIS), "one row"),
    ],
)
def test_misuse_is_named(misuse, message):
    with pytest.raises(hb.HornbeamError, match=message):
        misuse(hb.from_text(BANDS, IRIS, "species"))


def test_the_commands(hornbeam, tmp_path):
    tree, model = hb.from_text(BANDS, IRIS, "species"), tmp_path / "model.json"
    tree.save(model)
    assert hornbeam("rules", model)[:2] == (0, f"{tree.rules()}\n")
    assert hornbeam("rules", model, IRIS, "--simplify")[:2] == (0, f"{tree.rules(IRIS, simplify=True)}\n")
    told = f"{tree.why({'petal_length': 4.7})}\n"
    assert (
        hornbeam("why", model, IRIS, "--row", 51)[1]
        == hornbeam("why", model, "--values", "petal_length=4.7")[1]
        == told
    )
    assert "petal_length is missing" in hornbeam("why", model, "--values", "petal_length=")[1]
    for mistake in [], [IRIS], [IRIS, "--row", 0], [IRIS, "--row", 151], ["--values", "petal_lenght=1"]:
        status, _, error = hornbeam("why", model, *mistake)
        assert status == 2 and error.count("\n") == 1
