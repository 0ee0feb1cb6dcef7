"""What a printed tree and a report say is what the model does."""

import re

import numpy as np
import pandas as pd
import pytest
from spoilt import signal
from support import shared_table

import hornbeam as hb


def leaf_lines(tree):
    return [line for line in str(tree).split("\n\n")[1].splitlines() if "->" in line or "→" in line]


@pytest.mark.parametrize(
    "options", [{}, {"shrink": 50}, {"class_weight": "balanced"}, {"priors": {"no": 0.8}}], ids=str
)
def test_a_leaf_prints_the_probability_that_is_predicted(options):
    frame = signal(0, 200)
    tree = hb.fit(frame, "y", max_leaf_nodes=4, prune="none", **options)
    printed = sorted(float(re.search(r"([\d.]+)%", line)[1]) for line in leaf_lines(tree))
    predicted = np.unique(tree.predict_proba(frame), axis=0).max(axis=1)
    assert printed == pytest.approx(sorted(100 * predicted), abs=0.51)


@pytest.mark.parametrize(
    ("start", "where", "label"),
    [
        ("a < -0.5 -> yes\na >= -0.5", "a < -0.5", "yes"),
        ("b <= 0\nb > 0\n    c <= 0 -> no\n    c > 0", "b > 0 and c <= 0", "no"),
    ],
)
@pytest.mark.parametrize("algorithm", ["auto", "greedy", "cart"])
def test_a_written_label_makes_its_leaf_final(start, where, label, algorithm):
    frame = signal(0, 2000)
    tree = hb.fit(frame, "y", start=start, algorithm=algorithm)
    rows = frame.query(where)
    assert set(tree.predict(rows)) == {label} and len(set(tree.apply(rows))) == 1
    assert tree.n_leaves > start.count("\n")


def test_a_printed_tree_still_grows_on():
    frame = signal(0, 2000).assign(y=lambda rows: (rows["a"] > 0) & (rows["b"] > 0))
    stump = hb.fit(frame, "y", max_depth=1, prune="none")
    assert hb.fit(frame, "y", start=str(stump)).score(frame) == 1


def weighted_by_class():
    path, target = shared_table("credit_g")
    return pd.read_csv(path).rename(columns={target: "y"}), "balanced"


def weighted_by_hand():
    return signal(0, 1000).assign(y=lambda rows: np.where(rows["b"] > 0.5, rows["y"], "no")), {"yes": 6, "no": 1}


@pytest.mark.parametrize("table", [weighted_by_class, weighted_by_hand])
def test_rows_are_counted_as_rows_under_class_weights(table, tmp_path):
    frame, weights = table()
    tree = hb.fit(frame, "y", class_weight=weights)
    tree.report(tmp_path / "report.html", frame)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    leaves, right = tree.apply(frame), tree.predict(frame) == frame["y"]
    actual = {(round(100 * right[leaves == leaf].mean()), int((leaves == leaf).sum())) for leaf in set(leaves)}
    claims = re.findall(r"right for (\d+)% of the ([\d,]+)", page)
    assert claims and {(int(share), int(rows.replace(",", ""))) for share, rows in claims} <= actual
    assert tree.estimate.baseline == pytest.approx(frame["y"].value_counts(normalize=True).max())
    assert tree.evaluate(frame).baseline.accuracy == pytest.approx(tree.estimate.baseline)
    assert "weighted by class_weight" in str(tree) and "class_weight" in page
