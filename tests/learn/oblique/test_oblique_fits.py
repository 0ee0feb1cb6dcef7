"""Fits with `splits="oblique"` on tables whose boundary is known."""

from decimal import Decimal
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from scipy import sparse

import hornbeam as hb
from hornbeam.learn.lookahead import searcher
from hornbeam.learn.oblique import offer

SIZED = {"max_leaf_nodes": 4, "prune": "none"}
WAYS = [{}, SIZED, {"algorithm": "greedy"}, {"algorithm": "cart"}, {"prune": "cv", "cv": 3}]


def planks(size=400, seed=0):
    """A table, and how far each row lies beyond `length - 2.5 × width = 3`."""
    rng = np.random.default_rng(seed)
    length, width, age = rng.uniform(5, 25, size).round(1), rng.uniform(1, 9, size).round(1), rng.normal(size=size)
    kind = rng.choice(["oak", "ash", "elm"], size)
    return pl.DataFrame({"length": length, "width": width, "age": age, "kind": kind}), length - 2.5 * width - 3


def fit(table, y, **options):
    return hb.fit(table, y, splits="oblique", **options)


def root_sum(tree):
    """By column, in the terms of the first of the table's."""
    model = tree._tree
    parts = dict(model.schema.columns[model.splits_of(0)[0].column].parts)
    return {index: weight / parts[min(parts)] for index, weight in parts.items()}


@pytest.mark.parametrize("options", WAYS, ids=str)
def test_a_slanting_boundary_takes_one_split(options):
    (table, beyond), (new, truth) = planks(), planks(2000, 1)
    tree = fit(table, beyond > 0, **options)
    assert root_sum(tree) == pytest.approx({0: 1, 1: -2.5}, rel=0.05)
    assert tree.score(new, truth > 0) > 0.98
    assert all(float(f"{weight:.3g}") == weight for parts in tree._tree.schema.sums for _, weight in parts)


def test_three_columns():
    cells = np.random.default_rng(0).normal(size=(1000, 6))
    tree = fit(cells, cells[:, 1] + 2 * cells[:, 3] - cells[:, 4] > 0.5, algorithm="greedy", max_depth=1)
    assert root_sum(tree) == pytest.approx({1: 1, 3: 2, 4: -1}, rel=0.1)


@pytest.mark.parametrize("options", WAYS[:3], ids=str)
def test_a_difference_of_columns_that_say_nothing_alone(options):
    """Nor do they to the default's teacher, which would talk a student out of it."""
    rng = np.random.default_rng(0)
    cells, y = rng.normal(size=(500, 12)), rng.integers(3, size=500)
    cells[:, 10] = cells[:, 7] + (y + rng.normal(size=500) / 5) / 20
    tree = fit(cells, y, task="classification", **options)
    assert {frozenset(dict(parts)) for parts in tree._tree.schema.sums} == {frozenset({7, 10})}
    assert tree.predict_proba(cells)[np.arange(500), y].mean() > 0.95


@pytest.mark.parametrize("criterion", ["squared_error", "poisson", "absolute_error"])
def test_regression(criterion):
    table, beyond = planks()
    y = np.random.default_rng(0).poisson(np.where(beyond > 0, 20, 3))
    tree = fit(table, y, task="regression", criterion=criterion)
    assert root_sum(tree) == pytest.approx({0: 1, 1: -2.5}, rel=0.1)


def test_several_targets():
    table, beyond = planks()
    y = np.random.default_rng(0).normal(size=(len(beyond), 2)) + np.outer(beyond > 0, [9, -5])
    assert root_sum(fit(table, y)) == pytest.approx({0: 1, 1: -2.5}, rel=0.1)


@pytest.mark.parametrize("options", WAYS[:3], ids=str)
@pytest.mark.parametrize("truth", ["noise", "upright", "upright numbers"])
def test_no_sum_where_a_column_does_as_well(truth, options):
    rng = np.random.default_rng(0)
    cells = rng.normal(size=(400, 5))
    y = (cells[:, 0] > 0) & (cells[:, 1] > -0.5)
    y = {
        "noise": rng.random(400) < 0.5,
        "upright": y ^ (rng.random(400) < 0.1),
        "upright numbers": y + rng.normal(size=400) / 5,
    }[truth]
    assert not fit(cells, y, **options)._tree.is_oblique


@pytest.mark.parametrize("options", WAYS[:3], ids=str)
def test_units_do_not_change_the_tree(options):
    table, beyond = planks()
    y = beyond + np.random.default_rng(0).normal(size=len(beyond)) > 0
    leaves = fit(table, y, **options).apply(table)
    metric = table.with_columns(pl.col("length") / 100, pl.col("width") * 1000)
    np.testing.assert_array_equal(fit(metric, y, **options).apply(metric), leaves)


def test_other_units_change_only_the_rounding():
    table, beyond = planks()
    inches = table.with_columns(pl.col("length") / 2.54 + 1000)
    assert root_sum(fit(inches, beyond > 0, **SIZED)) == pytest.approx({0: 1, 1: -2.5 / 2.54}, rel=0.05)


@pytest.mark.parametrize("options", WAYS[:3], ids=str)
def test_no_row_can_lie_on_a_cut(options):
    cells = np.random.default_rng(0).integers(30, size=(600, 2))
    model = fit(cells / 10, cells.sum(axis=1) + np.arange(600) % 2 > 30, **options)._tree
    split = model.splits_of(0)[0]
    assert sorted(model.schema.columns[split.column].parts) == [(0, 1), (1, 1)]
    assert Decimal(repr(split.points[0])) % Decimal("0.1") == Decimal("0.05")


def test_a_fold_finds_its_sums_without_its_held_out_rows():
    table, beyond = planks()
    with patch.object(offer, "proposed_sums", wraps=offer.proposed_sums) as proposed:
        fit(table, beyond > 0, cv=np.arange(400) % 4)
    assert {call.args[0].table.n_rows for call in proposed.call_args_list} == {300, 400}


def test_a_large_table():
    table, beyond = planks(3000)
    with patch.multiple(searcher, _LEAST_SAMPLE=500, _MOST_ROWS=500):
        tree = fit(table, (beyond > 0) ^ (table["age"].to_numpy() > 1.5))
    assert tree._tree.is_oblique and tree.estimate.score > 0.97 and tree._tree.nodes["rows"][0] == 3000
    assert not tree._tree.nodes["pinned"].any()


def test_a_teacher():
    table, beyond = planks()
    tree = hb.fit(table, teacher=fit(table, beyond > 0, algorithm="greedy", max_depth=1), splits="oblique")
    assert root_sum(tree) == pytest.approx({0: 1, 1: -2.5}, rel=0.05)


@pytest.mark.parametrize("kind", [np.float32, sparse.csr_array])
def test_wide_matrices(kind):
    cells = np.random.default_rng(0).normal(size=(300, 80)).clip(0)
    tree = fit(kind(cells), cells[:, 70] + cells[:, 75] > 1, algorithm="greedy", max_depth=1)
    assert root_sum(tree) == pytest.approx({70: 1, 75: 1}, rel=0.1)


def test_blanks_infinities_and_odd_columns():
    table, beyond = planks()
    cells = np.column_stack([table[:, :2].to_numpy(), np.ones(400), table["width"], np.resize([1e300, -1e-300], 400)])
    cells[:20, 0], cells[20:23, 1], cells[23, 0] = np.nan, np.inf, -np.inf
    tree = fit(cells, beyond > 0, **SIZED)
    assert tree._tree.is_oblique and tree.score(cells[24:], beyond[24:] > 0) > 0.97


@pytest.mark.parametrize("options", WAYS[:3], ids=str)
def test_limits_hold(options):
    table, beyond = planks()
    y = 2 * np.tanh(beyond) + table["age"].to_numpy()
    tree = fit(table, y, min_samples_leaf=30, monotonic_cst={"age": 1}, **options)
    model = tree._tree
    assert model.is_oblique and model.nodes["rows"].min() >= 30
    assert all(index != 2 for parts in model.schema.sums for index, _ in parts)
    by_age = [tree.predict(table.with_columns(age=pl.lit(age))) for age in np.linspace(-3, 3, 13)]
    assert (np.diff(by_age, axis=0) >= 0).all()


def test_threads_do_not_change_the_tree():
    table, beyond = planks()
    assert (
        len(
            {
                fit(table, np.sign(beyond) + table["age"], task="regression", cv=2, n_jobs=n_jobs).to_text(full=True)
                for n_jobs in (1, 3)
            }
        )
        == 1
    )


@pytest.mark.parametrize(
    ("name", "value"),
    [("start", "age <= 0\nelse"), ("intervals", 3), ("max_features", 2), ("significance", 0.1)]
    + [("missing", "fractional"), ("search", "optimal"), ("algorithm", "c4.5"), ("algorithm", "forest")],
)
def test_refusals(name, value):
    table, beyond = planks(50)
    with pytest.raises(hb.OptionError, match=f"(?s)(?=.*splits).*{name}"):
        fit(table, beyond > 0, **{name: value})


def test_what_refits_a_tree_or_retraces_it(tmp_path):
    table, beyond = planks(200)
    table = table.with_columns(long=beyond > 0, kind=pl.Series([f"k{at % 50 if at < 60 else 0}" for at in range(200)]))
    tree = fit(table, "long", **SIZED)
    assert "×" in str(tree.stability(table, resamples=2)) and "×" in str(tree.steps(table))
    assert hb.cross_validate(table, "long", splits="oblique", algorithm="greedy", cv=2).score > 0.9
    tree.report(tmp_path / "report.html", data=table)
    assert "×" in (tmp_path / "report.html").read_text("utf-8")
    model = hb.DecisionTreeClassifier(splits="oblique", max_leaf_nodes=2).fit(table[:, :3], table["long"])
    assert model.score(table[:, :3], table["long"]) > 0.97
