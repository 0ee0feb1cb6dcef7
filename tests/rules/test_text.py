"""The printed tree."""

import math
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from support import EXAMPLES

import hornbeam as hb
from hornbeam.data.schema import Column, Schema, Target
from hornbeam.show.text import tree_text
from hornbeam.tree.conditions import Condition
from hornbeam.tree.record import Estimate, Record
from hornbeam.tree.wording import condition_text, quoted, share_text

IRIS, PENGUINS = EXAMPLES / "iris.csv", EXAMPLES / "penguins.csv"
PRINTED = """\
Classification tree for species: 150 rows, 3 leaves, depth 2

all rows                                 #0  150 rows
├─ petal_length <= 2.45 → setosa         #1   50 rows, 100% setosa
└─ petal_length > 2.45                   #2  100 rows
   ├─ petal_width <= 1.75 → versicolor   #3   54 rows, 91% versicolor
   └─ petal_width > 1.75 → virginica     #4   46 rows, 98% virginica"""


def test_the_layout():
    assert str(hb.fit(IRIS, "species", algorithm="greedy", max_depth=2)) == PRINTED


def test_a_folded_part_says_what_it_holds():
    last = hb.from_text(PRINTED, IRIS, "species").to_text(max_depth=1).split("\n")[-1]
    assert last == "└─ petal_length > 2.45 → ... 2 leaves   #2  100 rows, 50% versicolor"


def test_the_head_states_the_estimate_and_reads_back():
    record = Record(estimate=Estimate(0.947, 0.018, 1 / 3, "5-fold cross-validation"))
    text = tree_text(replace(hb.from_text(PRINTED, IRIS, "species")._tree, record=record))
    assert "accuracy on new rows: 94.7% ± 1.8%, against 33.3% with no tree (5-fold cross-validation)" in text
    assert str(hb.from_text(text, IRIS, "species")) == PRINTED


@pytest.mark.parametrize(
    ("column", "condition", "text"),
    [
        (Column("x", has_blanks=True), Condition(0, ((30, 45),), blank=True), "30 < x <= 45 or missing"),
        (Column("x"), Condition(0, ((None, math.nextafter(4, 0)),), blank=True), "x < 4"),
        (Column("x"), Condition(0, ((-5e-324, math.inf),)), "x >= 0"),
        (Column("x"), Condition(0, ((math.nextafter(3, 0), 3),)), "x = 3"),
        (Column("x"), Condition(0, blank=True), "x is missing"),
        (Column("x"), Condition(0, ((None, math.inf),)), "x is not missing"),
        (Column("x", "date"), Condition(0, ((None, 365.5),)), "x <= 1971-01-01"),
        (Column("x", "time"), Condition(0, ((None, 3.6e9 - 1),)), "x < 01:00:00"),
        (Column("x", "ordered", ("s", "m", "l")), Condition(0, levels=frozenset([1, 2])), "x >= m"),
        (Column("x", "category", ("a", "b")), Condition(0, levels=frozenset([0]), inverted=True), "x = b"),
        (Column("x", "category", ("a", "b", "c")), Condition(0, levels=frozenset([0]), inverted=True), "x != a"),
        (
            Column("x", "category", tuple("abcdefghijklmnop")),
            Condition(0, levels=frozenset(range(9))),
            "x in {a, b, c, d, e, ... 4 more}",
        ),
    ],
)
def test_conditions_in_words(column, condition, text):
    assert condition_text(condition, Schema((column,), Target("y", "regression"))) == text


def test_only_what_could_be_misread_is_quoted():
    plain = ["<=50K", "men's", "年齢", "no checking", "0<=X<200", "12:30", "not round", "United-States"]
    assert [quoted(text) for text in plain] == plain
    assert [quoted(text) for text in ("x,y", "a or b", "\x1b[2J", "")] == ['"x,y"', '"a or b"', '"\\u001b[2J"', '""']


def test_a_share_is_never_rounded_to_certainty():
    assert [share_text(share) for share in (1, 0.9996, 0.914, 0.001, 0)] == ["100%", "99.96%", "91%", "0.1%", "0%"]


@pytest.mark.parametrize(("y", "shown"), [([1e9, 1e9 + 1], "1000000001.000"), ([1e-9, 2e-9], "2e-09")])
def test_predicted_values_are_told_apart(y, shown):
    tree = hb.from_text("x <= 0\nx > 0", pl.DataFrame({"x": [0, 1], "y": y}), "y", task="regression")
    assert f"x > 0 → {shown} " in str(tree)


def test_blanks_are_mentioned_only_where_they_can_arrive():
    text = "body_mass_g <= 4000\n  body_mass_g <= 3500\n  body_mass_g > 3500\nbody_mass_g > 4000 or missing"
    assert str(hb.from_text(text, PENGUINS, "species")).count("or missing") == 1


def test_a_lighter_branch_says_that_it_takes_blanks_though_training_had_none():
    assert "petal_length > 6 or missing" in str(hb.from_text("petal_length <= 6\nelse", IRIS, "species"))
    assert "missing" not in str(hb.from_text("petal_length <= 2\nelse", IRIS, "species"))


def test_a_chain_5000_deep_prints_and_reads_back():
    data = pl.DataFrame({"x": np.arange(5001), "y": np.arange(5001) % 2})
    text = "".join(f"x <= {n}\nx > {n} -> [subtree {n}]\n[subtree {n}]\n" for n in range(5000))
    tree = hb.from_text(text, data, "y")
    printed = tree.to_text(full=True)
    assert tree.depth == 5000 and len(printed) < 2_000_000
    assert hb.from_text(printed, data, "y").score(data) == 1
    assert str(tree.rules()[4321]) == "if 4320 < x <= 4321 then 1"
    assert len(tree.why({"x": 4000}).steps) == 4001
    assert tree.merge_branches().to_binary().depth == 5000


@pytest.mark.parametrize("algorithm", ["auto", "greedy", "cart", "c4.5", "id3"])
@pytest.mark.parametrize("target", ["species", "sex"])
def test_each_preset_reads_back_and_meets_its_rules(algorithm, target):
    tree = hb.fit(PENGUINS, target, algorithm=algorithm)
    again = hb.from_text(tree.to_text(full=True), PENGUINS, target)
    assert [node.condition for node in again.nodes] == [node.condition for node in tree.nodes]
    leaves, data = tree.apply(PENGUINS), pl.read_csv(PENGUINS)
    assert np.array_equal(again.apply(PENGUINS), leaves)
    whole = data.select(pl.all_horizontal(pl.all().is_not_null())).to_series().to_numpy() | (algorithm != "c4.5")
    assert all(np.array_equal(rule.matches(data)[whole], (leaves == rule.id)[whole]) for rule in tree.rules())


def test_the_full_text_says_how_its_table_was_read():
    data = pl.DataFrame({"size": ["s", "m", "l", "l"] * 9, "zip": [1, 2, 3] * 12})
    data = data.with_columns(y=(pl.col("size") == "l") * 2 + (pl.col("zip") == 2))
    options = {"ordered": {"size": ["s", "m", "l"]}, "categorical": ["zip"], "task": "regression"}
    text = hb.fit(data, "y", algorithm="greedy", **options).to_text(full=True)
    assert "size <= m" in text
    assert hb.from_text(text, data, "y").to_text(full=True) == text


@pytest.mark.parametrize(
    ("target", "options", "caveat"),
    [
        ("species", {"class_weight": "balanced"}, "weighted by class_weight"),
        ("species", {"class_weight": "balanced", "algorithm": "c4.5"}, "weighted by class_weight"),
        ("species", {"costs": {"Chinstrap": 5}}, "least expected cost"),
        ("species", {"priors": {"Chinstrap": 0.8}}, "given priors"),
        ("species", {"shrink": 1000}, "leans toward"),
        ("bill_depth_mm", {"shrink": 10}, "leans toward"),
    ],
)
def test_the_head_says_why_a_prediction_may_not_follow_from_its_figures(target, options, caveat):
    table = pl.read_csv(PENGUINS, null_values="NA").drop_nulls(target)
    plain = {"algorithm": options.get("algorithm", "greedy"), "max_depth": 2}
    tree = hb.fit(table, target, **plain | options)
    assert caveat in str(tree) and caveat in str(tree.rules()) and caveat not in str(hb.fit(table, target, **plain))
    assert all(rule.rows == tree.nodes[rule.id].rows for rule in tree.rules())
    assert hb.from_text(tree.to_text(full=True), table, target).n_leaves == tree.n_leaves


def test_pictures_leave_out_the_levels_that_cannot_reach_a_branch():
    table = pl.DataFrame({"town": ["Ayr", "Ely", "Rye", "Wem", "Usk"], "y": list("ppqqr")})
    text = "town in {Ayr, Ely}\ntown in {Rye, Wem, Usk}\n  town in {Ayr, Ely, Usk}\n  town in {Rye, Wem}"
    tree = hb.from_text(text, table, "y")
    assert all("town = Usk" in drawn for drawn in (str(tree), tree.to_dot(), tree.to_svg()))
