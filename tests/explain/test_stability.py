"""How often the top splits recur."""

import numpy as np
import pytest
from spoilt import noise

import hornbeam as hb
from hornbeam.explain.stability import Recurrence
from hornbeam.show.stability_text import stability_text


def stability(X, y, **options):
    return hb.fit(X, y, **options).stability(X, y, resamples=20)


def test_clear_splits_always_recur():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 4))
    y = 3 * (X[:, 2] > 0) + (X[:, 0] > 0) + rng.normal(size=600) / 3
    frame = stability(X, y)
    assert [split[:2] for split in frame["split"]] == ["x2", "x0", "x0"]
    assert frame["recurs"].to_list() == [1, 1, 1]
    assert frame["rival"].to_list() == [None] * 3


def test_of_twin_columns_each_is_the_others_rival():
    rng = np.random.default_rng(1)
    cause = rng.normal(size=500)
    X = cause[:, None] + rng.normal(size=(500, 2)) / 10
    root = stability(X, cause + rng.normal(size=500) / 2 > 0, algorithm="greedy", max_depth=1).row(0, named=True)
    assert {root["split"][:2], root["rival"][:2]} == {"x0", "x1"}
    assert root["recurs"] <= root["same_column"] == pytest.approx(1 - root["rival_share"])
    assert root["rival_share"] > 0
    assert f"nearest rival, {root['rival']}: {root['rival_share']:.0%}" in stability_text([Recurrence(**root)])


def test_a_lone_leaf_has_no_rows_and_a_bad_count_is_refused():
    X, y = np.zeros((40, 1)), [0, 1] * 20
    assert stability(X, y).is_empty()
    with pytest.raises(hb.OptionError, match="resamples must be"):
        hb.fit(X, y).stability(X, y, resamples=0)


@pytest.mark.parametrize("spoilt", ["copies", "patients"])
def test_rows_that_belong_together_are_resampled_together(spoilt):
    frame = noise(0, 150).reset_index(names="patient_id").loc[np.repeat(np.arange(150), 30)]
    if spoilt == "copies":
        frame = frame.drop(columns="patient_id")
    else:
        frame = frame.assign(patient_id="P-" + frame["patient_id"].astype(str), d=np.arange(4500) % 30)
    tree = hb.fit(frame, "y", max_depth=1, prune="none")
    assert tree.stability(frame, resamples=40)["recurs"][0] < 0.75
