"""The command line, on forests and boosted trees."""

import io

import polars as pl
import pytest
from support import EXAMPLES

import hornbeam as hb

PENGUINS = EXAMPLES / "penguins.csv"


@pytest.fixture
def saved(ensemble, tmp_path):
    ensemble.save(path := tmp_path / "model.json")
    return path


@pytest.mark.parametrize(
    "flags, options",
    [
        (["--no-bootstrap"], {"algorithm": "forest", "bootstrap": False}),
        (["--learning-rate", "0.5"], {"algorithm": "boosting", "learning_rate": 0.5}),
    ],
)
def test_fit_prints_and_saves(flags, options, hornbeam, tmp_path):
    flags = [*flags, "--algorithm", options["algorithm"], "--n-estimators", 3, "-o", tmp_path / "model.json"]
    status, printed, _ = hornbeam("fit", PENGUINS, "-t", "sex", *flags)
    assert (status, printed) == (0, f"{hb.fit(PENGUINS, 'sex', n_estimators=3, **options)}\n")
    assert hornbeam("show", tmp_path / "model.json")[1] == printed


def test_predict_and_evaluate(ensemble, saved, hornbeam):
    rows = pl.read_csv(io.StringIO(hornbeam("predict", saved, PENGUINS, "--probabilities", "--contributions")[1]))
    assert rows["prediction"].to_list() == ensemble.predict(PENGUINS).tolist()
    assert (rows["probability_Gentoo"].to_numpy() == ensemble.predict_proba(PENGUINS)[:, 2]).all()
    names = [*(f"contribution_{name}_for_Chinstrap" for name in ensemble.features), "base_value_for_Chinstrap"]
    assert rows[names].to_numpy() == pytest.approx(ensemble.contributions(PENGUINS)[:, :, 1])
    assert hornbeam("evaluate", saved, PENGUINS)[1] == f"{ensemble.evaluate(PENGUINS)}\n"


def test_a_trees_contributions_sum_to_its_prediction(hornbeam, tmp_path):
    hb.fit(PENGUINS, "body_mass_g", algorithm="greedy", max_depth=3).save(path := tmp_path / "tree.json")
    rows = pl.read_csv(io.StringIO(hornbeam("predict", path, PENGUINS, "--contributions")[1]))
    sums = rows.select(pl.sum_horizontal("^contribution_.*$", "base_value")).to_series()
    assert sums.to_numpy() == pytest.approx(rows["prediction"].to_numpy())
    assert "holds a single tree" in hornbeam("show", path, "--tree", 0)[2]


def test_one_of_its_trees(ensemble, saved, hornbeam):
    tree = ensemble.trees[2]
    for command, expected in [
        (["show"], str(tree)),
        (["show", "--depth", 1], tree.to_text(max_depth=1)),
        (["rules"], str(tree.rules())),
        (["plot"], tree.to_svg()),
        (["export", "--format", "dot"], tree.to_dot()),
    ]:
        assert hornbeam(*command, saved, "--tree", 2)[1].strip() == expected.strip()
    assert f"from 0 to {len(ensemble.trees) - 1}" in hornbeam("show", saved, "--tree", 99)[2]


def test_what_needs_one_tree_is_refused_by_name(saved, hornbeam, tmp_path):
    for what, command in [
        ("--full", ["show", saved, "--full"]),
        ("--depth", ["show", saved, "--depth", 0]),
        ("rules", ["rules", saved]),
        ("steps", ["steps", saved, PENGUINS]),
        ("report", ["report", saved, "-o", tmp_path / "report.html"]),
        ("dot", ["export", saved, "--format", "dot"]),
        ("'size'", ["plot", saved, "--chart", "size"]),
        ("--max-depth", ["plot", saved, "--max-depth", 2]),
    ]:
        status, printed, errors = hornbeam(*command)
        assert (status, printed) == (2, "")
        assert f"{what} needs a single tree" in errors
    assert "does not run on Dask" in hornbeam("predict", saved, EXAMPLES)[2]


@pytest.mark.parametrize("flags", [["--report", "report.html"], ["--stability"], ["--full"], ["--scheduler", "local"]])
def test_fit_refuses_before_it_reads_the_table(flags, hornbeam):
    status, _, errors = hornbeam("fit", "absent.csv", "-t", "y", "--algorithm", "boosting", *flags)
    assert status == 2
    assert flags[0][2:] in errors and "boosting" in errors


def test_reasons_charts_and_exports(ensemble, saved, hornbeam):
    assert hornbeam("why", saved, PENGUINS, "--row", 2)[1] == f"{ensemble.why(pl.read_csv(PENGUINS)[1])}\n"
    reasons = pl.read_csv(io.StringIO(hornbeam("predict", saved, PENGUINS, "--why")[1]))["why"]
    assert any(name in reasons[0] for name in ensemble.features)
    assert "<svg" in hornbeam("plot", saved, PENGUINS, "--chart", "contributions")[1]
    assert hornbeam("export", saved, "--dialect", "duckdb")[1].strip() == ensemble.to_sql("duckdb").strip()
    exec(hornbeam("export", saved, "--format", "python")[1], module := {})
    assert module["predict"](pl.read_csv(PENGUINS).row(-1, named=True)) == ensemble.predict(PENGUINS)[-1]
