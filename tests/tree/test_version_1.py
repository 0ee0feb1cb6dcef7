"""Models that an earlier release saved. Never regenerate version_1/: it stands for users' files."""

import json
from pathlib import Path

import pytest
from export.engines import module_of
from tree.version_1_tables import TABLES

import hornbeam as hb

SAVED = Path(__file__).parent / "version_1"
ANSWERS = json.loads((SAVED / "answers.json").read_text())


def saved(name):
    return hb.load(SAVED / f"{name}.json")


@pytest.mark.parametrize("name", TABLES)
def test_it_predicts_what_it_did_on_its_own_file(name, tmp_path):
    assert json.loads((SAVED / f"{name}.json").read_text(encoding="utf-8"))["version"] == 1
    path = TABLES[name][0](tmp_path)
    saved(name).save(tmp_path / "again.json")
    for tree in (saved(name), hb.load(tmp_path / "again.json")):
        assert tree.predict(path).tolist() == ANSWERS[name]["predictions"]
        assert tree.score(path) == ANSWERS[name]["score"]


def test_its_units_are_recovered():
    with pytest.raises(hb.DataError, match="'x' was in 'g'.*'kg'"):
        saved("grams").predict({"x": "2.5 kg"})
    with pytest.raises(ValueError, match="'x' was in '€'.*'£'"):
        module_of(saved("euros"))["predict"]({"x": "£5"})
    assert saved("euros").predict({"x": ["1.000 €", "20.000 €"]}).tolist() == ["low", "high"]


@pytest.mark.parametrize("name", ["per_cents", "per_cent_workbook"])
@pytest.mark.parametrize("other", ["per_cents", "per_cent_workbook"])
def test_its_per_cents_are_on_their_scale(name, other, tmp_path):
    assert saved(name).score(TABLES[other][0](tmp_path)) == 1


@pytest.mark.parametrize(("name", "expected"), [("written_label", ["b", "b", "a"]), ("written_value", [9.25, 5, 20])])
def test_what_a_person_wrote_still_overrides_the_statistics(name, expected, tmp_path):
    saved(name).save(tmp_path / "again.json")
    for tree in (saved(name), hb.load(tmp_path / "again.json")):
        assert tree.predict({"x": [1, 4, 6]}).tolist() == expected
        assert tree._tree.is_written.tolist() == [False, True, False, False, False]


def test_its_loss_is_recovered_from_its_options():
    assert saved("id3")._tree.loss.name == "entropy" and saved("id3").nodes[0].impurity == pytest.approx(
        0.9183, abs=1e-4
    )
