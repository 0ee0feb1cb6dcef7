"""Measures, candidates and steps, against textbook answers and a naive scorer."""

import math

import numpy as np
import polars as pl
import pytest
from support import EXAMPLES

import hornbeam as hb

WEATHER, CATS, IRIS, PENGUINS = (EXAMPLES / f"{name}.csv" for name in ("weather_nominal", "cats", "iris", "penguins"))


def test_textbook_measures():
    assert hb.entropy([5, 5]) == 1
    assert hb.gini([8, 1, 1]) == pytest.approx(0.34)
    assert hb.misclassification([3, 1]) == 0.25
    assert hb.entropy([7, 0]) == 0 and hb.entropy([0.5, 0.25, 0.25]) == 1.5 and hb.entropy({"a": 1, "b": 1}) == 1
    assert round(hb.gain([[3, 0], [2, 5]]), 3) == 0.396
    assert round(hb.gain([[10, 3], [3, 4]]), 4) == 0.0827
    assert round(hb.gain([[10, 3], [3, 4]], "gini"), 4) == 0.0528
    assert hb.gain([[3, 0], [0, 0], [2, 5]], "misclassification") == pytest.approx(0.3)
    assert round(hb.gain([[2, 3], [4, 0], [3, 2]], "gain_ratio"), 4) == 0.1564


@pytest.mark.parametrize(
    "counts", [[], [0, 0], [1, -1], [1, math.nan], ["a"], 3, [[1, 2], [3]], [[1, 2], [3, 4]], None]
)
def test_bad_counts_are_refused(counts):
    with pytest.raises(hb.DataError):
        hb.entropy(counts)


@pytest.mark.parametrize(
    "path, target, gains",
    [
        (WEATHER, "play", {"outlook": 0.2467, "humidity": 0.1518, "windy": 0.0481, "temperature": 0.0292}),
        (CATS, "cat", {"ear": 0.2781, "whiskers": 0.1245, "face": 0.0349}),
    ],
)
def test_textbook_gains(path, target, gains):
    frame = hb.fit(path, target, algorithm="id3").candidates(path)
    assert list(zip(frame["feature"], frame["gain"].round(4), strict=True)) == list(gains.items())
    assert frame["chosen"].to_list() == [True] + [False] * (len(gains) - 1)


@pytest.mark.parametrize("criterion", ["gini", "entropy", "misclassification", "squared_error"])
def test_every_cut_is_listed_with_the_naive_arithmetic(criterion):
    random = np.random.default_rng(1)
    x, y, weights = random.integers(0, 9, (80, 3)).astype(float), random.integers(0, 3, 80), random.uniform(1, 3, 80)
    x[random.random(80) < 0.2, 0] = np.nan

    def impurity(rows):
        if criterion == "squared_error":
            return np.cov(y[rows], aweights=weights[rows], ddof=0).item()
        shares = np.bincount(y[rows], weights[rows]) / weights[rows].sum()
        shares = shares[shares > 0]
        return {"gini": 1 - shares @ shares, "entropy": -shares @ np.log2(shares)}.get(criterion, 1 - shares.max())

    sides = [column <= value for column in x.T for value in range(8)]
    sides += [np.isnan(x[:, 0]) | (x[:, 0] <= value) for value in range(-1, 8)]
    after = [sum(weights[rows].sum() * impurity(rows) for rows in (side, ~side)) / weights.sum() for side in sides]
    tree = hb.fit(x, y, algorithm="greedy", criterion=criterion, sample_weight=weights)
    frame = tree.candidates(x, y=y, sample_weight=weights)
    np.testing.assert_allclose(frame["weighted_impurity"], sorted(after))
    np.testing.assert_allclose(frame["gain"], impurity(slice(None)) - np.sort(after), atol=1e-12)
    assert frame["split"].n_unique() == len(frame) and frame["gain"].is_sorted(descending=True)


@pytest.mark.parametrize(
    "options",
    [
        {"algorithm": "greedy"},
        {"algorithm": "greedy", "missing": "impute"},
        {"algorithm": "greedy", "missing": "branch"},
        {"algorithm": "greedy", "missing": "drop", "class_weight": "balanced"},
        {"algorithm": "greedy", "missing": "fractional", "intervals": 4},
        {"algorithm": "greedy", "splits": "multiway", "ordered": {"island": ["Torgersen", "Biscoe", "Dream"]}},
        {"algorithm": "cart"},
        {"algorithm": "id3"},
    ],
    ids=str,
)
@pytest.mark.parametrize("target", ["species", "body_mass_g"])
def test_the_best_allowed_candidate_is_the_engines_split(options, target):
    options = {name: value for name, value in options.items() if name != "class_weight" or target == "species"}
    tree = hb.fit(PENGUINS, target, max_depth=2, **options)
    for node in (node for node in tree.nodes if node.children):
        frame = tree.candidates(PENGUINS, node.id).filter("allowed")
        assert frame["gain"][0] == pytest.approx(node.gain)
        assert frame.filter("chosen").select("feature", "gain").rows() == [(node.feature, pytest.approx(node.gain))]
        assert frame["split"].n_unique() == len(frame)
    assert "passes over" not in tree.steps(PENGUINS)


def test_steps_fill_in_the_formulas():
    text = hb.fit(WEATHER, "play", algorithm="id3").steps(WEATHER)
    for line in (
        "entropy = −5/14·log₂(5/14) − 9/14·log₂(9/14) = 0.9403",
        "weighted entropy = 4/14 × 0 + 5/14 × 0.971 + 5/14 × 0.971 = 0.6935",
        "gain = 0.9403 − 0.6935 = 0.2467",
        "Split on outlook. It has the highest gain.",
        "Predict yes. It is a leaf because all its rows have the same target.",
    ):
        assert line in text
    assert text.count("Node #") == 8


def test_steps_show_how_c45_prices_cuts_and_blanks():
    text = hb.fit(PENGUINS, "species", algorithm="c4.5").steps(PENGUINS, max_nodes=1)
    cuts = pl.read_csv(PENGUINS)["flipper_length_mm"].drop_nulls().sort()[11:-11].n_unique() - 1  # 12 rows on each side
    assert f"log₂({cuts} cuts)/344" in text and "342/344 known" in text and "gain ratio = " in text


def test_steps_say_what_pruning_removed_and_what_a_person_chose():
    full = hb.fit(IRIS, "species", algorithm="greedy")
    text = full.prune(leaves=3).steps(IRIS)
    assert f"2 subtrees, with {full.n_leaves - 1} leaves" in text and "pruning removed" in text and "ties for" in text
    assert "written, edited or imported" in full.split(0, "sepal_width <= 3", IRIS).steps(IRIS, max_nodes=1)


def test_steps_say_where_the_best_gain_was_passed_over():
    tree = hb.fit(IRIS, "species", algorithm="greedy", max_features=1, random_state=1)
    assert "passes over the best immediate gain" in tree.steps(IRIS)


def test_steps_say_where_the_default_looks_further():
    random = np.random.default_rng(0)
    x = random.random((600, 3))
    y = (x[:, 0] > 0.5) ^ (x[:, 1] > 0.5)
    x[:, 2] += 0.05 * y  # a weak signal, and the only one that a single split can see
    tree = hb.fit(x, y)
    assert tree.candidates(x, y=y)["feature"][0] == "x2" != tree.nodes[0].feature
    assert "passes over the best immediate gain" in tree.steps(x, y, max_nodes=1)


def test_steps_need_the_training_rows_and_their_weights():
    data = pl.read_csv(IRIS).with_columns(w=pl.int_range(pl.len()) % 3 + 1)
    tree = hb.fit(data, "species", algorithm="greedy", sample_weight="w")
    assert "sums of the rows’ weights" in tree.steps(data, sample_weight="w")
    with pytest.raises(hb.DataError, match="sample_weight"):
        tree.steps(data)
    with pytest.raises(hb.DataError, match="fitted on"):
        tree.steps(data.head(100), sample_weight="w")
    with pytest.raises(hb.OptionError, match="no node"):
        tree.candidates(data, 999)


def test_markdown_keeps_names_as_text():
    data = pl.DataFrame({"*a|b*": ["<img>", "[x](y)"] * 5, "y": ["_p_", "q"] * 5})
    text = hb.fit(data, "y", algorithm="id3").steps(data, format="markdown")
    assert text.startswith("# ") and "\n|---|" in text
    assert all(escaped in text for escaped in (r"\*a\|b\*", r"\<img>", r"\[x\](y)", r"\_p\_"))


def test_steps_on_the_command_line(hornbeam, tmp_path):
    tree = hb.fit(CATS, "cat", algorithm="id3")
    tree.save(model := tmp_path / "model.json")
    assert hornbeam("steps", model, CATS)[:2] == (0, tree.steps(CATS) + "\n")
    assert hornbeam("steps", model, CATS, "--node", 1, "-o", tmp_path / "steps.md")[0] == 0
    assert (tmp_path / "steps.md").read_text("utf-8") == tree.steps(CATS, format="markdown", node=1)
