import inspect

import numpy as np
import polars as pl
import pytest
from support import EXAMPLES

import hornbeam as hb

IRIS, PENGUINS = EXAMPLES / "iris.csv", EXAMPLES / "penguins.csv"


def test_nodes():
    tree = hb.fit(IRIS, "species", algorithm="greedy", max_depth=2)
    root, setosa, rest = tree.nodes[:3]
    assert (tree.n_leaves, tree.depth, len(tree.nodes), tree.nodes[-1].id) == (3, 2, 5, 4)
    assert (root.parent, root.children, root.feature, root.condition) == (None, (1, 2), "petal_length", None)
    assert (root.rows, root.weight, root.stop) == (150, 150, None)
    assert (root.impurity, root.gain) == pytest.approx((2 / 3, 1 / 3))
    assert (setosa.parent, setosa.children, setosa.feature) == (0, (), None)
    assert (setosa.condition, rest.condition) == ("petal_length <= 2.45", "petal_length > 2.45")
    assert (setosa.prediction, setosa.counts["setosa"], rest.probabilities["virginica"]) == ("setosa", 50, 0.5)
    assert "same target" in setosa.stop and "depth" in tree.nodes[-1].stop


def test_answers_agree_with_the_nodes():
    tree = hb.fit(PENGUINS, target="species")
    leaves = [tree.nodes[leaf] for leaf in tree.apply(PENGUINS)]
    assert tree.predict(PENGUINS).tolist() == [leaf.prediction for leaf in leaves]
    assert tree.predict_proba(PENGUINS).tolist() == [[leaf.probabilities[c] for c in tree.classes] for leaf in leaves]


def test_the_record():
    tree = hb.fit(PENGUINS, "body_mass_g")
    assert any("2 rows" in note for note in tree.notes)
    assert tree.estimate.baseline < 0.1 < 0.7 < tree.estimate.score
    assert tree.sizes().columns == ["leaves", "cp", "error", "validated_error", "standard_error", "score"]
    assert tree.sizes().row(0)[:3:2] == (1, 1.0)


def test_importances():
    shares = hb.fit(IRIS, "species", algorithm="greedy", max_depth=1).importances()
    assert shares.row(0) == ("petal_length", 1.0) and shares["importance"].sum() == 1
    assert hb.fit(np.zeros((4, 2)), [0, 1, 0, 1]).importances()["importance"].to_list() == [0, 0]


def test_the_signature_lists_the_options():
    assert {"algorithm", "max_depth", "encoding", "groups"} <= set(inspect.signature(hb.fit).parameters)


@pytest.mark.parametrize(
    "call, words",
    [
        (lambda: hb.fit(IRIS, "species", maxdepth=2), "Did you mean 'max_depth'"),
        (lambda: hb.fit(IRIS, "specie"), "Did you mean 'species'"),
        (lambda: hb.fit(IRIS, "species", criterion="entrpy"), "Did you mean 'entropy'"),
        (lambda: hb.fit(IRIS, "petal_width", criterion="squared"), "Did you mean 'squared_error'"),
        (lambda: hb.fit(IRIS, "species").predict(IRIS, encodng="latin-1"), "Did you mean 'encoding'"),
        (lambda: hb.cross_validate(IRIS, "species", algoritm="cart"), "Did you mean 'algorithm'"),
        (lambda: hb.from_text("all rows", IRIS, "species", max_depth=2), "no option 'max_depth'"),
        (lambda: hb.fit(IRIS, "species", start=3), "not a"),
        (lambda: hb.fit(IRIS, "petal_width").predict_proba(IRIS), "no probabilities"),
    ],
)
def test_mistakes_are_named(call, words):
    with pytest.raises(hb.HornbeamError, match=words) as caught:
        call()
    assert isinstance(caught.value, ValueError)


def test_every_form_of_start(tmp_path):
    stump = hb.fit(IRIS, "species", algorithm="greedy", max_depth=1, ignore=["petal_length", "petal_width"])
    stump.save(tmp_path / "stump.json")
    (tmp_path / "my stump.txt").write_text(str(stump), encoding="utf-8")
    for start in (stump, str(stump), tmp_path / "stump.json", str(tmp_path / "my stump.txt")):
        tree = hb.fit(IRIS, "species", algorithm="greedy", start=start)
        assert tree.nodes[1].condition == stump.nodes[1].condition and tree.score(IRIS) == 1
    with pytest.raises(FileNotFoundError):
        hb.fit(IRIS, "species", start=str(tmp_path / "absent.txt"))


def test_from_text_reads_the_table_as_the_text_says():
    data = pl.DataFrame({"size": ["S", "M", "L", "L"] * 5, "code": [7, 8, 7, 9] * 5, "y": [0, 0, 1, 2] * 5})
    options = {"ordered": {"size": ["S", "M", "L"]}, "categorical": ["code"], "task": "regression"}
    text = hb.fit(data, "y", algorithm="greedy", **options).to_text(full=True)
    assert hb.from_text(text, data, "y").to_text(full=True) == text
