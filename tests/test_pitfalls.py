"""Inputs that break other tree libraries, from end to end. The exports' tests have those that need an export."""

import csv
import io
import math
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest

import hornbeam as hb

AWKWARD = ["R&D <5", "men's", "x,y", "年齢", "</script>", "=1+1"]


def tenfold(**columns):
    return pl.DataFrame({name: list(values) * 10 for name, values in columns.items()})


def greedy(data, target="y", **options):
    return hb.fit(data, target, algorithm="greedy", **options)


def reloaded(tree, folder):
    tree.save(folder / "model.json")
    return hb.load(folder / "model.json")


def outline(tree):
    return [(node.feature, node.condition, node.prediction, node.weight) for node in tree.nodes]


@pytest.mark.parametrize(
    "pair",
    [
        (1e-9, 2e-9),
        (1.0, math.nextafter(1.0, 2)),
        (0.1, math.nextafter(0.1, 1)),
        (0.0, 5e-324),
        (2.0**24, 2.0**24 + 1),
        (1e308, 1.7e308),
        (-1.7e308, 1.7e308),
        (1.0, math.inf),
        (-math.inf, 1.0),
        (-math.inf, math.inf),
    ],
)
def test_close_or_extreme_values_give_two_pure_leaves(pair, tmp_path):
    data = tenfold(x=pair, y="ab")
    data.write_csv(tmp_path / "data.csv")
    X, y = data.select("x").to_numpy(), data["y"].to_list()
    for tree, rows in [
        (greedy(data), data),
        (greedy(tmp_path / "data.csv"), tmp_path / "data.csv"),
        (hb.DecisionTreeClassifier().fit(X, y).tree_, X),
    ]:
        assert tree.n_leaves == 2
        assert reloaded(tree, tmp_path).predict(rows).tolist() == y


@pytest.mark.parametrize("form", ["polars", "pandas", "array", "file"])
def test_integers_beyond_doubles_are_split_exactly_or_refused_by_name(form, tmp_path):
    data = tenfold(x0=[2**53, 2**53 + 1], y="ab")
    data.drop("y").write_csv(tmp_path / "data.csv")
    forms = {"polars": data.drop("y"), "pandas": data.drop("y").to_pandas(), "array": data.drop("y").to_numpy()}
    X, y = forms.get(form, tmp_path / "data.csv"), data["y"].to_list()
    try:
        assert greedy(X, y).predict(X).tolist() == y
    except hb.DataError as error:
        assert "x0" in str(error)


@pytest.mark.parametrize("targets", [(1e-9, 2e-9), (1e9, 1e9 + 1)])
def test_tiny_and_offset_targets_are_reproduced(targets, tmp_path):
    data = tenfold(x=[0, 1], y=targets)
    tree = greedy(data, task="regression")
    assert reloaded(tree, tmp_path).predict(data).tolist() == data["y"].to_list()
    assert len(set(re.findall(r"→ (\S+)", str(tree)))) == 2


@pytest.mark.parametrize("rows", [40, 20_000])
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_the_first_of_two_identical_columns_wins(rows, task):
    random = np.random.default_rng(0)
    x = random.normal(size=rows)
    data = pl.DataFrame({"first": x, "second": x, "y": (x + random.normal(size=rows) > 0).astype(int)})
    assert {node.feature for node in greedy(data, task=task, max_depth=6).nodes} == {"first", None}


@pytest.mark.parametrize("seed", range(5))
def test_whole_weights_are_repeated_rows(seed):
    random = np.random.default_rng(seed)
    data = pl.DataFrame(
        {"x": random.normal(size=80), "c": random.choice(list("pqrs"), 80), "y": random.choice(list("abc"), 80)}
    )
    weights = random.integers(0, 4, 80)
    repeated = data[np.repeat(np.arange(80), weights)]
    assert outline(greedy(data, sample_weight=weights)) == outline(greedy(repeated))


@pytest.mark.parametrize("weights", [[-1] + [1] * 19, [0] * 20])
def test_negative_or_all_zero_weights_are_refused(weights):
    with pytest.raises(hb.HornbeamError, match="weight"):
        greedy(tenfold(x=[0, 1], y="ab"), sample_weight=weights)


def test_a_split_on_blanks_alone_says_so():
    data = tenfold(x=[1.0, 1.0, None, None], y="aabb")
    tree = greedy(data)
    assert tree.n_leaves == 2 and tree.score(data) == 1
    assert "x is missing" in str(tree) and "inf" not in str(tree)


@pytest.mark.parametrize("blank_label", "ab")
def test_the_branch_that_takes_blanks_says_so_and_counts_them(blank_label):
    data = tenfold(x=[1.0, 2.0, None], y=["a", "b", blank_label])
    tree = greedy(data)
    leaves = tree.apply(data)
    assert [node.id for node in tree.nodes[1:] if "missing" in node.condition] == [leaves[2]]
    assert tree.nodes[leaves[2]].condition in str(tree)
    for node in tree.nodes[1:]:
        labels = data["y"].filter(leaves == node.id).to_list()
        assert (node.rows, node.counts) == (len(labels), {label: labels.count(label) for label in "ab"})


@pytest.mark.parametrize("heavier", "ab")
def test_a_new_blank_or_level_takes_the_heavier_branch(heavier):
    labels = ["a", "b", heavier]
    numbers = greedy(tenfold(x=[float(label == "b") for label in labels], y=labels))
    levels = greedy(tenfold(x=[f"level {label}" for label in labels], y=labels))
    answers = [numbers.predict({"x": None}), levels.predict({"x": None}), levels.predict({"x": "new"})]
    assert np.concatenate(answers).tolist() == [heavier] * 3


def test_a_thousand_levels_and_five_classes():
    """A search of every subset would never end."""
    codes = np.tile(np.arange(1000), 10)
    labels = np.random.default_rng(0).choice(list("abcde"), 1000)[codes]
    data = pl.DataFrame({"x": [f"level {code}" for code in codes], "y": labels})
    tree = greedy(data)
    assert tree.score(data) == 1 and tree.n_leaves == 5


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame])
def test_columns_are_matched_by_name(frame):
    a, b, y = [0, 0, 1, 1] * 10, [0, 1, 0, 1] * 10, list("pqrr") * 10
    X = frame({"a": a, "b": b, "unused": [0] * 40})
    for model in (greedy(X, y), hb.DecisionTreeClassifier().fit(X, y)):
        assert model.predict(frame({"more": b, "b": b, "unused": a, "a": a})).tolist() == y
        assert model.predict(frame({"b": b, "a": a})).tolist() == y
        with pytest.raises(hb.DataError, match="'b'"):
            model.predict(frame({"a": a, "unused": b}))


@pytest.mark.parametrize("algorithm", ["auto", "greedy", "cart", "c4.5", "id3"])
@pytest.mark.parametrize(
    "data",
    [
        pl.DataFrame({"x": [1.0], "y": ["a"]}),
        tenfold(x=[1, 2, 3], y="aaa"),
        tenfold(x=[None] * 3, y="aab"),
        tenfold(x=[None] * 3, z=[1, 1, 1], y="aab"),
    ],
    ids=["one row", "one class", "only a blank column", "a blank column"],
)
def test_degenerate_tables_give_a_tree(data, algorithm, tmp_path):
    tree = reloaded(hb.fit(data, "y", algorithm=algorithm), tmp_path)
    assert tree.predict(data).tolist() == ["a"] * len(data)
    assert "→ a" in str(tree)


@pytest.mark.parametrize("container", [list, lambda labels: np.array(labels, object), pd.Series])
def test_labels_that_look_alike_are_never_merged(container):
    X, labels = np.array([[0.0], [1.0]] * 10), [1, "1"] * 10
    for fit in (greedy, hb.DecisionTreeClassifier().fit):
        try:
            assert fit(X, container(labels)).predict(X).tolist() == labels
        except hb.DataError as error:
            assert "1" in str(error)


def test_a_chain_five_thousand_deep(tmp_path):
    X, y = np.arange(5001.0)[:, None], np.arange(5001) % 2
    tree = greedy(X, y)
    assert tree.depth == 5000
    loaded = reloaded(tree, tmp_path)
    assert (loaded.predict(X) == y).all()
    assert str(loaded) == str(tree) and str(tree).count("x0 ") == 10_000


def test_printed_thresholds_select_the_rows_that_predict_does():
    data = tenfold(x=[0.001, 0.002, 0.003], y="aba")
    tree = greedy(data)
    low, high = sorted(map(float, re.findall(r"x <= (\S+)", str(tree))))
    assert (low, high) == (0.0015, 0.0025)
    probes = [0.001, low, math.nextafter(low, 1), 0.002, high, math.nextafter(high, 1), 0.003]
    assert tree.predict(pl.DataFrame({"x": probes})).tolist() == list("aabbbaa")


@pytest.mark.parametrize("text", AWKWARD)
def test_awkward_names_and_levels_are_kept_exactly(text, tmp_path):
    data = pl.DataFrame({text: [text, "plain"] * 10, "y": [text, "plain"] * 10})
    data.write_csv(tmp_path / "data.csv")
    tree = reloaded(greedy(tmp_path / "data.csv"), tmp_path)
    assert tree.nodes[0].feature == text and set(tree.classes) == {text, "plain"}
    assert tree.predict(data).tolist() == data["y"].to_list()
    assert str(tree).count(text) >= 4


def test_csv_output_guards_formulas_only(tmp_path, hornbeam):
    labels = ["=1+1", "@SUM(A1)", "+a", "-a", "-5", "+1.5", "+", "-", "men's", "x,y"]
    data = tenfold(x=range(len(labels)), y=labels)
    greedy(data).save(tmp_path / "model.json")
    data.select("x").head(len(labels)).write_csv(tmp_path / "data.csv")
    _, output, _ = hornbeam("predict", tmp_path / "model.json", tmp_path / "data.csv")
    written = [row["prediction"] for row in csv.DictReader(io.StringIO(output))]
    assert written == [f"'{label}" for label in labels[:4]] + labels[4:]
