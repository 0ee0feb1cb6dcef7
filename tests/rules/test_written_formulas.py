"""Oblique splits and linear leaves as text, and back."""

import numpy as np
import polars as pl
import pytest
from rich_trees import KINDS, rich_model

import hornbeam as hb

HOUSES = pl.DataFrame(
    {
        "area": [500.0, 1000, 2000, 4000, None],
        "age": [10.0, 50, 0, 20, 30],
        "floor-area": [1.0, 2, 3, 4, 5],
        "town": list("aabba"),
        "price": [70e3, 80e3, 170e3, 280e3, 90e3],
        "sold": ["no", "yes", "yes", "no", "yes"],
    }
)

PRINTED = """\
Regression tree for price: 5 rows, 2 leaves, 4 terms, depth 1
The terms above a leaf are those that the nodes on its path add, from the nearest up.
In a formula, area is kept within 500 to 4000, and a blank counts as 1000.
In a formula, age is kept within 0 to 50, and a blank counts as 20.
A sum is missing where any of its columns is.

all rows                                                                   #0  5 rows
│  every leaf below adds: − 480 × age
├─ area − 2.5 × age <= 1500 → price = 41,200 + 62.5 × area + terms above   #1  2 rows, mean 75000, RMSE 1675
└─ area − 2.5 × age > 1500 or missing → price = 200,000 + terms above      #2  3 rows, mean 180000, RMSE 77605"""


def test_a_written_tree_prints_and_predicts_as_by_hand():
    text = "add: -480 * age\narea - 2.5*age <= 1500 -> price = 41,200 + 62.5 * area\nelse -> 2e5"
    tree = hb.from_text(text, HOUSES, "price")
    assert str(tree) == PRINTED
    rows = {"area": [1525.0, 100, None, 9000], "age": [10.0, 60, None, 1]}
    by_hand = [41_200 + 62.5 * 1525 - 4800, 41_200 + 62.5 * 500 - 480 * 50, 200_000 - 9600, 200_000 - 480]
    assert tree.predict(rows).tolist() == by_hand


@pytest.mark.parametrize("kind", KINDS)
def test_the_text_gives_the_tree_back(kind):
    for seed in range(16):
        tree, data, rows = rich_model(seed, kind, awkward=seed > 3, n_splits=0 if seed == 5 else 5)
        text = tree.to_text(full=True)
        texts = [text, text.replace("−", "-").replace("×", "*")] if seed <= 3 else [text]
        for again in (hb.from_text(one, data, tree.target) for one in texts):
            assert again.predict(rows).tolist() == tree.predict(rows).tolist(), text
            assert again.to_text(full=True) == text
            assert not tree.classes or (again.predict_proba(rows) == tree.predict_proba(rows)).all()
        if kind != "oblique":  # the short text has the same numbers
            assert hb.from_text(str(tree), data, tree.target).predict(data).tolist() == tree.predict(data).tolist()


@pytest.mark.parametrize(
    "formula",
    [
        "price = 3 - 2 * floor-area + 0.01 * age",
        'price=3-2*"floor-area" + 1e-2*age',
        "-2 × floor-area + age * .01 + 3",
        "3 + -2 · floor-area − -1e-2 * AGE",
    ],
)
def test_ways_to_write_a_formula(formula):
    tree = hb.from_text(
        f"if town = a:\n    {formula if '=' in formula else '-> ' + formula}\nelse: -1", HOUSES, "price"
    )
    np.testing.assert_allclose(tree.predict(HOUSES), [1.1, -0.5, -1, -1, -6.7])


def test_a_column_that_is_named_as_a_sum_is_not_taken_for_it():
    data = pl.DataFrame({"a": [0.0, 1], "b": [0.0, 1], "a + b": [2.0, 0], "y": ["no", "yes"]})
    for condition, labels in ('"a" + "b" <= 1', ["no", "yes"]), ("a + b <= 1", ["yes", "no"]):
        tree = hb.from_text(f"{condition} -> no\nelse -> yes", data, "y")
        assert tree.predict(data).tolist() == hb.from_text(str(tree), data, "y").predict(data).tolist() == labels


@pytest.mark.parametrize(
    ("text", "target", "message"),
    [
        ("2 * area + age <= 1 -> 1\nelse -> 2", "price", "Line 1: a sum's first coefficient is 1"),
        ("area + age + 3 <= 1 -> 1\nelse -> 2", "price", "Move it to the other side"),
        ("area + area <= 1 -> 1\nelse -> 2", "price", "two or three different columns"),
        ("area + 2 * aeg <= 1 -> 1\nelse -> 2", "price", "no column 'aeg'. Did you mean 'age'"),
        ("area + town <= 1 -> 1\nelse -> 2", "price", "'town' does not hold numbers"),
        ("age <= 1 -> 1\nelse -> 2 + area * age", "price", "Line 2: 'area \\* age' is not a number times a column"),
        ("age <= 1 -> 1\nelse -> 2 + 2,5 * age", "price", "not a number times a column"),
        ("age <= 1 -> 1\nelse -> 2 + 1e999 * age", "price", "too large"),
        ("age <= 1 -> 1\nelse -> 2 + 3 + age", "price", "one number without a column"),
        ("add: 2 + age\nage <= 1 -> 1\nelse -> 2", "price", "Line 1: .* the lines above it have none"),
        ("age <= 1\nelse -> 2 + age", "price", "Line 1: .* each leaf needs one"),
        ("age <= 1 -> 1\nelse -> log rate = 2 + age", "price", "criterion='poisson'"),
        ("age <= 1 -> no\nelse -> log-odds of yes = age", "sold", "Line 1: .* such as log-odds of yes ="),
        ("age <= 1 -> log-odds of no = 1\nelse -> log-odds of yes = age", "sold", "Line 2: .* log-odds of no ="),
        ("In a formula, age is 5\nall rows -> 2 + age", "price", "Line 1: write this as"),
        (
            "In a formula, age is kept within 9 to 1, and a blank counts as 1.\nall rows -> 2 + age",
            "price",
            "ends below its start",
        ),
    ],
)
def test_mistakes_are_named(text, target, message):
    with pytest.raises(hb.ModelError, match=message):
        hb.from_text(text, HOUSES, target)


def test_a_deep_chain_with_a_term_at_each_split(tmp_path):
    data = pl.DataFrame({"x": np.arange(1200.0), "z": np.arange(1200.0) % 7, "y": np.arange(1200.0) / 3})
    text = "\n".join(f"{' ' * at}add: z\n{' ' * at}x + z <= {at} -> {at}\n{' ' * at}else" for at in range(1100))
    hb.from_text(f"{text} -> 0", data, "y").save(tmp_path / "model.json")
    tree = hb.from_text(str(hb.load(tmp_path / "model.json")), data, "y")
    assert tree.predict({"x": 1050, "z": 2}).tolist() == [1052 + 1053 * 2]
