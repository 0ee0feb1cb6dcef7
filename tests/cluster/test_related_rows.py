"""The default's folds and discretion, on tables that are too large for the client."""

import numpy as np
import pandas as pd
import pytest
from partitions import assert_same, dask_frame, pieces_of
from spoilt import amounts, noise, saved, seasons, signal, visits, with_notes

import hornbeam as hb
from hornbeam.cluster import auto, excerpts, survey


@pytest.fixture(autouse=True)
def small_sample(monkeypatch, in_levels):
    monkeypatch.setattr(auto, "SAMPLE_ROWS", 3000)


def spread(frame, seed=0):
    return dask_frame(pieces_of(frame.reset_index(drop=True), seed, 4))


def test_copies_share_a_fold():
    frame = pd.concat([noise(0, 400)] * 10)
    tree = hb.fit(spread(frame), "y")
    assert "copies" in tree.estimate.method and tree.estimate.score < 0.62
    assert hb.cross_validate(spread(frame), "y", algorithm="greedy", cv=3).score < 0.58


def test_so_do_copies_with_numbers_of_their_own():
    frame = pd.concat([noise(0, 1000)] * 4).assign(line=np.arange(4000))
    tree = hb.fit(spread(frame), "y")
    assert "near copies" in tree.estimate.method and tree.estimate.score < 0.6


@pytest.mark.parametrize("as_text", [False, True])
def test_a_patient_is_in_one_fold(as_text):
    frame = visits(0, 500, as_text=as_text, times=10)
    tree = hb.fit(spread(frame), "y")
    assert "patient_id" in tree.estimate.method and tree.estimate.score < 0.82
    assert "patient_id" not in tree.to_sql() and "P-1" not in saved(tree)
    assert_same(tree, hb.fit(spread(frame, 1), "y"))
    assert hb.cross_validate(spread(frame), "y", algorithm="greedy", cv=3).score < 0.75


@pytest.mark.parametrize("n_people", [250, 500])
def test_so_is_one_of_more_patients_than_there_can_be_levels(n_people, monkeypatch):
    for module in excerpts, survey:
        monkeypatch.setattr(module, "MAX_LEVELS", 100)
    frame = visits(0, n_people, as_text=True, times=10)
    tree = hb.fit(spread(frame), "y")
    assert "patient_id" in tree.estimate.method and tree.estimate.score < 0.82
    assert tree.features == list("abcd") and tree.score(signal(1, 2000)) > 0.65
    assert hb.cross_validate(spread(frame), "y", prune="none", cv=3).score < 0.75


def test_dated_rows_are_validated_on_later_ones():
    frame = seasons(0, 10_000)
    tree = hb.fit(spread(frame[:8000]), "y")
    assert "later rows" in tree.estimate.method
    assert -0.3 < tree.estimate.score - tree.score(frame[8000:]) < 0.05
    assert hb.cross_validate(spread(frame), "y").score < 0.25


def test_so_are_those_of_each_shop_in_turn():
    frame = seasons(0, 8000).assign(shop=np.arange(8000) % 4).sort_values(["shop", "day"])
    tree = hb.fit(spread(frame), "y")
    assert "later rows" in tree.estimate.method and tree.estimate.score < 0.25


def test_the_latest_rows_are_grown_on_too():
    frame = seasons(1, 8000)
    frame["y"] = frame["x"] + 5 * (frame["day"] > "2021-01-01") + 3 * (frame["day"] > "2023-10-01")
    assert hb.fit(spread(frame), "y").predict(frame[-500:]).mean() == pytest.approx(8, abs=0.2)


def test_rare_levels_are_stored_nowhere():
    frame = with_notes(signal(0, 5000))
    frame.loc[frame["note"] == "ok", "y"] = "fine"
    tree = hb.fit(spread(frame), "y")
    assert "secret" not in saved(tree) and np.array_equal(tree.predict(frame) == "fine", frame["note"] == "ok")


def test_a_wild_target_is_left_out_by_name():
    frame = amounts(0, 6000)
    frame.loc[4321, "y"] = 1e6
    with pytest.warns(UserWarning, match="row 4322,"):
        tree = hb.fit(spread(frame), "y")
    assert tree.score(amounts(1, 1000)) > 0.75


def test_a_wild_count_is_left_out_by_name():
    rng = np.random.default_rng(0)
    x, years = rng.normal(size=6000), rng.uniform(0.01, 1, 6000)
    frame = pd.DataFrame({"x": x, "years": years, "claims": rng.poisson(np.where(x > 0, 1, 0.2) * years)})
    frame.loc[4321, "claims"] = 9999
    with pytest.warns(UserWarning, match="row 4322,"):
        tree = hb.fit(spread(frame), "claims", criterion="poisson", exposure="years")
    assert tree.predict(pd.DataFrame({"x": [-1, 1]})) == pytest.approx([0.2, 1], rel=0.2)
