"""Nothing that one person has is stored, and no one person's target decides the tree."""

import warnings

import numpy as np
import pandas as pd
import pytest
from spoilt import amounts, saved, signal, visits, with_notes
from support import SHARED, needs_shared, shared_table

import hornbeam as hb


def everything_written(tree, data, folder):
    tree.save(folder / "model.json")
    tree.report(folder / "report.html", data)
    files = [(folder / name).read_text(encoding="utf-8") for name in ("model.json", "report.html")]
    onnx = tree.to_onnx().SerializeToString().decode("latin-1")
    return "\n".join([*files, onnx, str(tree), *tree.notes, tree.to_sql(), tree.to_python(), tree.to_dot()])


@pytest.mark.parametrize("matters", [False, True])
def test_unique_notes_are_stored_nowhere(matters, tmp_path):
    frame = with_notes(signal(0, 1000))
    if matters:
        frame.loc[frame["note"] == "ok", "y"] = "fine"
    tree = hb.fit(frame, "y")
    assert "secret" not in everything_written(tree, frame, tmp_path)
    assert ("note" in tree.to_sql()) == matters
    assert tree.predict(frame).tolist() == tree.predict(frame.replace(r"^secret.*", "unheard of", regex=True)).tolist()


@needs_shared
def test_text_messages_are_stored_nowhere(tmp_path):
    frame = pd.read_csv(SHARED / "special" / "sms_spam.csv.gz")
    written = everything_written(hb.fit(frame, "label"), frame, tmp_path)
    counts = frame["text"].str.strip().value_counts()
    rare = [text[:25] for text in counts.index[counts < 5] if len(text) > 40]
    common = "\n".join(counts.index[counts >= 5])
    assert len(rare) > 1000 and not [text for text in rare if text in written and text not in common]


def test_a_level_of_four_rows_is_dropped_and_one_of_five_kept():
    towns = ["Four"] * 4 + ["Five"] * 5 + [f"town {row % 20}" for row in range(391)]
    model = saved(hb.fit(signal(0, 400).assign(town=towns), "y"))
    assert "Five" in model and "Four" not in model


def test_a_level_that_only_one_patient_has_is_dropped():
    frame = visits(0, 100)
    frame["street"] = np.where(frame["patient_id"] < 50, "secret " + frame["patient_id"].astype(str), "none")
    assert "secret" not in saved(hb.fit(frame, "y"))


@pytest.mark.parametrize("usual", ["", "ok"])
def test_a_few_notes_in_a_column_that_is_seldom_filled_are_stored_nowhere(usual):
    frame = signal(0, 600).assign(note=[f"secret of {row}" if row < 8 else usual for row in range(600)])
    tree = hb.fit(frame, "y")
    assert "secret" not in saved(tree) and tree.score(frame) > 0.7


def test_one_notice_names_every_column_with_rare_levels():
    frame = with_notes(signal(0, 300))
    (note,) = (note for note in hb.fit(frame.assign(remark=frame["note"]), "y").notes if "too rare" in note)
    assert "'note', 'remark'" in note


def test_a_notice_cites_no_rare_cell():
    frame = signal(0, 400).assign(town=[f"town {row % 50}" for row in range(398)] + ["Secret place", "Secret Place"])
    with pytest.warns(UserWarning, match="Secret"):
        model = saved(hb.fit(frame, "y"))
    assert "differ only in case" in model and "Secret" not in model


def test_the_classic_presets_keep_every_level():
    assert "secret" in saved(hb.fit(with_notes(signal(0, 200)), "y", algorithm="cart"))


def test_the_working_is_shown_for_a_column_with_rare_levels():
    frame = with_notes(signal(0, 600))
    frame.loc[frame["note"] == "ok", "y"] = "fine"
    tree = hb.fit(frame, "y")
    assert "note" in str(tree.steps(frame)) and "secret" not in str(tree.steps(frame)) + str(tree.candidates(frame))


def test_a_salary_that_was_exported_three_times_is_no_leaf():
    frame = amounts(0, 300).assign(age=20 + np.arange(300) % 40)
    frame.loc[0, ["age", "y"]] = 70, 33
    tree = hb.fit(pd.concat([frame] * 3).assign(line=np.arange(900)), "y")
    assert tree.predict(frame.assign(line=0))[0] < 30


def test_one_salary_is_no_leaf():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.integers(20, 60, 300), "salary": rng.normal(50_000, 15_000, 300).round()})
    frame.loc[7] = 64, 187_654
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tree = hb.fit(frame, "salary")
    assert "187654" not in (str(tree) + saved(tree)).replace(",", "")


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("options", [{}, {"prune": "none"}, {"max_leaf_nodes": 60}, {"splits": "multiway"}], ids=str)
def test_no_leaf_has_under_three_rows(seed, options):
    rng = np.random.default_rng(seed)
    frame = signal(seed, 100 + 40 * seed).assign(kind=lambda rows: rng.geometric(0.5, len(rows)).astype(str))
    frame["kind"] = "k" + frame["kind"]
    frame.loc[rng.random(len(frame)) < 0.03, "b"] = np.nan
    frame["y"] = np.exp(frame["a"]) + frame["b"].isna() * 5 if seed % 2 else frame["a"] * frame["c"] > 0
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        nodes = (tree := hb.fit(frame, "y", **options)._tree).nodes
    rows = nodes["rows"][tree.is_leaf]
    assert rows[rows > 0].min() >= 3


@pytest.mark.parametrize(("name", "spoil"), [("boston", lambda value: 999), ("ames", lambda value: value * 100)])
def test_a_wild_target_in_a_public_table_is_left_out_by_name(name, spoil):
    path, target = shared_table(name)
    clean = pd.read_csv(path)
    frame = clean.copy()
    frame.loc[40, target] = spoil(frame.loc[40, target])
    with pytest.warns(UserWarning, match="row 41,"):
        tree = hb.fit(frame, target)
    assert tree.score(clean) == pytest.approx(hb.fit(clean, target).score(clean), abs=0.04)
    assert tree.estimate == hb.fit(clean.drop(40), target).estimate


def test_a_few_stand_ins_for_blanks_are_left_out_by_their_lines(tmp_path):
    frame = amounts(0, 800)
    frame.loc[[3, 500, 700], "y"] = -9999, -9999, 99999
    frame.to_csv(tmp_path / "table.csv", index=False)
    with pytest.warns(UserWarning, match="rows 5, 502, 702,"):
        tree = hb.fit(tmp_path / "table.csv", "y")
    assert tree.n_leaves == 2 and tree.score(amounts(1, 800)) > 0.75


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("kind", ["log-normal", "mostly zero"])
def test_a_skewed_target_keeps_its_mean(seed, kind):
    rng, frame = np.random.default_rng(seed), signal(seed, 2000)
    frame["y"] = np.exp(frame["a"] / 2 + rng.normal(0, 1.3, 2000)) * (kind == "log-normal" or rng.random(2000) < 0.1)
    assert hb.fit(frame, "y", shrink=0).predict(frame).mean() == pytest.approx(frame["y"].mean())


@pytest.mark.parametrize("n_rows", [40, 60, 100])
def test_a_wild_target_in_a_small_table_is_left_out(n_rows):
    frame = amounts(0, n_rows)
    frame.loc[3, "y"] *= 10
    with pytest.warns(UserWarning, match="row 4,"):
        assert hb.fit(frame, "y").estimate.score > 0.5


@pytest.mark.parametrize("code", [-999, 9999, 999.9])
def test_many_stand_ins_for_blanks_are_left_out(code):
    frame = amounts(0, 500)
    frame.loc[::25, "y"] = code
    with pytest.warns(UserWarning, match="rows 1, 26,.* 10 more"):
        assert hb.fit(frame, "y").estimate.score > 0.7


def test_large_targets_that_a_column_explains_are_kept():
    frame = amounts(0, 1000).assign(client=["trade"] * 6 + ["retail"] * 994)
    frame.loc[:5, "y"] *= 50
    assert hb.fit(frame, "y").predict(frame[:6]).min() > 500
