"""The classic presets against the outputs of rpart and Weka."""

import csv

import numpy as np
import pytest
from references import REFERENCE, fitted, rpart_differences, weka_difference, weka_lines
from support import EXAMPLES, needs_shared

import hornbeam as hb
from hornbeam.learn import problem

# Two columns' levels make the same split, and rpart's rounding prefers the later column.
RPART_TIES = {"soybean.rpart.json", "soybean.rpart-deep.json"}
# Such a tie arises in one fold, so that one validated error differs.
RPART_FOLD_TIES = {"contact_lenses.rpart-full.json"}
# J48 cannot cut between refractive indices that differ by 1e-5.
J48_GAPS = {"glass.j48.txt", "glass.j48-unpruned.txt"}


def files(pattern):
    return pytest.mark.parametrize("file", sorted(REFERENCE.glob(pattern)), ids=lambda file: file.name)


@needs_shared
def test_the_exceptions_are_few():
    assert len(RPART_TIES) <= 0.05 * len(list(REFERENCE.glob("*.rpart*.json")))
    assert len(J48_GAPS) <= 0.05 * len(list(REFERENCE.glob("*.j48*.txt")))


@needs_shared
@files("*.rpart*.json")
def test_cart_is_rpart(file):
    differences = rpart_differences(file)
    if file.name in RPART_TIES:
        assert "tie" in differences
        assert not {"tree", "predictions", "surrogates", "cp table"} & set(differences)
    else:
        assert list(differences) == ["validation"] * (file.name in RPART_FOLD_TIES), differences


@needs_shared
@files("*.j48*.txt")
def test_c45_is_j48(file, monkeypatch):
    name, kind = file.name.split(".")[:2]
    options = {"algorithm": "c4.5", "prune": "none" if kind == "j48-unpruned" else None}
    if file.name in J48_GAPS:
        assert weka_difference(fitted(name, **options)[0]._tree, weka_lines(file))
        monkeypatch.setattr(problem, "_least_gap", lambda cells: 1e-5)
    model, path = fitted(name, **options)
    assert weka_difference(model._tree, weka_lines(file)) is None
    if kind == "j48":
        with open(file.with_suffix(".pred.csv"), encoding="utf-8") as lines:
            labels, probabilities = zip(*list(csv.reader(lines))[1:], strict=True)
        assert [str(label).lower() for label in model.predict(path)] == [label.lower() for label in labels]
        np.testing.assert_allclose(model.predict_proba(path).max(axis=1), np.array(probabilities, float), atol=1e-6)


@needs_shared
@files("*.id3.txt")
def test_id3_is_wekas(file):
    assert weka_difference(fitted(file.name.split(".")[0], algorithm="id3")[0]._tree, weka_lines(file)) is None


def test_id3_gives_the_textbook_tree():
    tree = hb.fit(EXAMPLES / "weather_nominal.csv", "play", algorithm="id3")
    assert (tree.n_leaves, tree.nodes[0].feature, round(tree.nodes[0].gain, 4)) == (5, "outlook", 0.2467)
    assert tree.score(EXAMPLES / "weather_nominal.csv") == 1
