"""Trees as people write them, and their mistakes."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from support import EXAMPLES, SHARED, shared_table

import hornbeam as hb
from hornbeam.data.inputs import training_table
from hornbeam.show.outline import MAX_CHARACTERS, MAX_LINES
from hornbeam.show.tree_parser import parse_tree

IRIS, PENGUINS, WEATHER = (EXAMPLES / f"{name}.csv" for name in ("iris", "penguins", "weather_nominal"))


@pytest.mark.parametrize(
    "text",
    [
        "petal_length<2.5 -> setosa\npetal_length>=2.5\n\tpetal_width<=1.75 -> versicolor\n\telse -> virginica",
        "\ufeffPETAL_LENGTH ≤ 2.45 → Setosa\r\n2.45 < petal_length\r\n  petal_width ≤ 1.75\r\n  petal_width > 1.75\r\n",
        "petal_length <= 2: setosa (50.0)\npetal_length > 2 (100 rows)\n|   petal_width <= 1.7: versicolor (54.0/5.0)\n"
        "|   petal_width > 1.7: virginica [46 rows]",
        "if petal_length < 2.5:\n    return 'setosa'\nelif (petal_width < 1.75):\n    return \"versicolor\"\nelse:\n"
        "    return 'virginica'  # it's the rest",
        "if petal_length < 2.5: return setosa\nif petal_width < 1.75: return versicolor\nreturn virginica",
        "IF petal_length < 2.5 THEN species = setosa ELSE IF petal_width < 1.75 THEN versicolor ELSE virginica",
        "- petal_length < 2.5 => setosa\n- otherwise\n  - 0 < petal_width and petal_width < 1.75\n      versicolor\n"
        "  - petal_width >= 1.75\n      -> virginica",
        "+-- petal_length < 2.5\n`-- petal_length >= 2.5 -> versicolor\n    +-- petal_width < 1.75\n    `-- else",
    ],
)
def test_ways_to_write_one_tree(text):
    tree = hb.from_text(text, IRIS, "species")
    leaves = [(node.rows, node.prediction) for node in tree.nodes if not node.children]
    assert leaves == [(50, "setosa"), (54, "versicolor"), (46, "virginica")]


@pytest.mark.parametrize("name", ["iris", "credit_g", "titanic", "mushroom"])
def test_wekas_text_reads_as_it_is(name):
    path, target = shared_table(name)
    tree = hb.from_text((SHARED / "reference" / f"{name}.j48.txt").read_text(), path, target)
    labels = pl.read_csv(SHARED / "reference" / f"{name}.j48.pred.csv")[:, 0]
    assert tree.predict(path).tolist() == labels.to_list()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("body_mass_g < 3000\n\nbody_mass_g > 4000", "Line 3: no branch takes 3000 <= body_mass_g <= 4000"),
        ("bill_depth_mm < 17\nbill_depth_mm > 17", "Line 2: no branch takes bill_depth_mm = 17"),
        ("body_mass_g < 3000", "Line 1: no branch takes body_mass_g >= 3000"),
        ("body_mass_g <= 4000\nbody_mass_g > 3000", "Line 2: it overlaps line 1: both take 3000 < body_mass_g <= 4000"),
        ("island = Dream\nisland = Biscoe", "Line 1: no branch takes island = Torgersen"),
        ("island != Dream\nisland != Biscoe", "Line 2: it overlaps line 1"),
        ("sex = male or missing\nsex = female or missing", "Line 2: it overlaps line 1: both take sex is missing"),
        ("sex = male\nelse\n  ilsand = Dream", "Line 3: there is no column 'ilsand'. Did you mean 'island'?"),
        ("island = Draem\nelse", "Line 1: 'island' has no level 'Draem'. Did you mean 'Dream'?"),
        ("sex = male\nelse -> Gento (3 rows)", "Line 2: 'species' has no class 'Gento'. Did you mean 'Gentoo'?"),
        ("sex = male\n  Gento\nelse", "Line 2: 'species' has no class 'Gento'. Did you mean 'Gentoo'?"),
        ("sex = male\nisland = Dream", "Line 2: it tests 'island', but line 1 beside it tests 'sex'"),
        ("sex = male and island = Dream\nelse", "Line 1: a branch tests one column"),
        ("island < Dream\nelse", "Line 1: the levels of 'island' have no order"),
        ("body_mass_g < heavy\nelse", "Line 1: 'body_mass_g' needs a number"),
        ("species = Adelie\nelse", "Line 1: 'species' is the target"),
        ("sex = male\n    island = Dream\n  else\nelse", "Line 3: its indentation"),
        ("else -> Adelie", "Line 1: else needs a branch before it"),
        ("sex = male\nelse\nsex = female", "Line 3: the else on line 2"),
        ('sex = "male\nelse', "Line 1: a quotation mark is not closed"),
        ("island in {Dream, ... 2 more}\nelse", "Line 1: the list of levels is abridged"),
        ("sex = male\nelse → ... 12 leaves", "Line 2: this part of the tree is folded"),
        ("sex = male\nelse -> [subtree 1]", "Line 2: [subtree 1] is not written below"),
        ("sex = male -> [subtree 1]\nelse -> [subtree 1]", "Line 2: line 1 already leads to [subtree 1]"),
        ("  # nothing\n", "The text holds no tree"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, message):
    with pytest.raises(hb.ModelError) as caught:
        hb.from_text(text, PENGUINS, "species")
    assert str(caught.value).startswith(message)


def test_a_printed_tree_takes_new_levels_as_it_would_in_prediction():
    data = pl.read_csv(WEATHER)
    tree = hb.fit(data.filter(pl.col("outlook") != "rainy"), "play", algorithm="id3")
    with pytest.warns(hb.HornbeamWarning, match=r"Line 4: no branch takes outlook = rainy \(5 rows\)"):
        assert np.array_equal(hb.from_text(str(tree), data, "play").apply(data), tree.apply(data))


def test_a_written_label_stands_against_the_data():
    tree = hb.from_text("outlook = overcast -> no\nelse", WEATHER, "play")
    assert (tree.nodes[1].prediction, tree.nodes[1].counts) == ("no", {"no": 0, "yes": 4})
    assert hb.from_text("sex = male -> 4500\nelse", PENGUINS, "body_mass_g").nodes[1].prediction == 4500
    assert hb.from_text("all rows -> no", WEATHER, "play").score(WEATHER) == 5 / 14


def test_rows_that_no_branch_places_follow_the_heavier_one_and_else_takes_them():
    rows = pl.DataFrame({"island": [None, "Atlantis"]})
    assert list(hb.from_text("island = Torgersen\nisland = Biscoe or Dream", PENGUINS, "species").apply(rows)) == [2, 2]
    assert list(hb.from_text("island in [Biscoe, Dream]\nelse", PENGUINS, "species").apply(rows)) == [2, 2]


def test_the_heavier_branch_counts_the_blanks_sent_down_from_above():
    data = pl.DataFrame({"a": [0, 0, 0, 1, None, None], "b": [0, 0, 1, 1, 1, 1], "y": list("xxyyxy")})
    tree = hb.from_text("a <= 0\n  b <= 0\n  b > 0\na > 0", data, "y")
    assert [node.rows for node in tree.nodes] == [6, 5, 1, 2, 3]
    assert tree.apply({"a": 0, "b": None})[0] == 4


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("n <= 1\nn >= 2", [1, 3]),
        ("n = 1\nn == 2\nn in {3, 4}", [1, 1, 2]),
        ("n != 2\nn = 2", [3, 1]),
        ("if n < 2\nelif n < 4\nelse", [1, 2, 1]),
        ("n < 2 or n > 3\nelse", [2, 2]),
        ("n > 2\n  2 < n <= 3\n  n > 3\nelse", [2, 2, 1, 1]),
        ("n < 1,000\nelse", [4, 0]),
        ("day < 2024-01-02\nday >= 2024-01-02", [1, 3]),
        ("member\nnot member", [1, 3]),
        ("member == True\nmember is no", [1, 3]),
        ("team = research and development\nteam is not 'research and development'", [3, 1]),
    ],
)
def test_kinds_of_condition(text, rows):
    data = {
        "n": [1, 2, 3, 4],
        "day": [date(2024, 1, day) for day in (1, 2, 3, 4)],
        "member": [True, False, False, False],
        "team": ["sales", *["research and development"] * 3],
        "y": list("abab"),
    }
    assert [node.rows for node in hb.from_text(text, pl.DataFrame(data), "y").nodes[1:]] == rows


@pytest.mark.parametrize(("unit", "count"), [("\n", MAX_LINES + 1), ("x", MAX_CHARACTERS + 1)])
def test_too_long_a_text_is_refused(unit, count):
    with pytest.raises(hb.ModelError, match="1,000,000 lines"):
        parse_tree(unit * count, training_table(WEATHER, "play"))


@pytest.mark.parametrize("unit", [" ", "-", "{", " (", '\\"', "' ", " in ", " or ", "<", "1,", " else ", "| ", "a: "])
def test_a_long_run_of_punctuation_does_not_hang(unit):
    for start in "", "outlook = sunny -> ", "Regression tree for ":
        with pytest.raises(hb.ModelError):
            parse_tree(f"{start}z{unit * 30_000}z", training_table(WEATHER, "play"))
