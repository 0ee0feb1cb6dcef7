"""An ensemble's reasons, and the charts of contributions and dependence, show the model's own numbers."""

import numpy as np
import polars as pl
import pytest
from random_trees import random_cases, strange_rows
from scipy import sparse
from sklearn.inspection import partial_dependence
from sklearn.tree import DecisionTreeRegressor
from support import EXAMPLES

from hornbeam.data.inputs import labelled_table
from hornbeam.data.table import Dense, Table
from hornbeam.errors import DataError, ModelError, OptionError
from hornbeam.explain.contributions import contributions
from hornbeam.explain.dependence import dependence_of
from hornbeam.facade.attributions import CHARTS, figure_of, reasons_of, why_of
from hornbeam.facade.training import prepared
from hornbeam.learn.ensembles.fitting import fit_ensemble
from hornbeam.learn.fitting import fit_tree
from hornbeam.show.charts.frame import rendered
from hornbeam.tree.answers import predictions_of, values_of

PENGUINS = pl.read_csv(EXAMPLES / "penguins.csv", null_values="NA").with_columns(
    heavy=pl.when(pl.col("body_mass_g") > 4800).then(pl.lit("heavy")).otherwise(pl.lit("light"))
)
KINDS = {
    "log-odds of heavy = heavy": ("heavy", {"algorithm": "boosting", "ignore": ["body_mass_g"]}),
    "probability of heavy = heavy": ("heavy", {"algorithm": "forest", "ignore": ["body_mass_g"]}),
    "score of species = Adelie": ("species", {"algorithm": "boosting"}),
    "body_mass_g": ("body_mass_g", {"algorithm": "forest"}),
    "log of body_mass_g": ("body_mass_g", {"algorithm": "boosting", "criterion": "poisson"}),
}


def fitted(data, target, **options):
    table, chosen = prepared(data, target, options)
    return (fit_tree if options["algorithm"] == "greedy" else fit_ensemble)(table, chosen), table


def of_kind(unit):
    target, options = KINDS[unit]
    return fitted(PENGUINS.drop_nulls("body_mass_g"), target, n_estimators=8, max_depth=4, **options)


def row_of(table, row):
    return table.take(np.array([row]))


@pytest.mark.parametrize("unit", KINDS)
def test_why_has_the_rows_contributions(unit):
    model, table = of_kind(unit)
    row = row_of(table, 0)
    why, expected = why_of(model, row), contributions(model, row.features)[0]
    expected = expected[:, 0] if expected.ndim == 2 else expected
    amounts = {name: amount for name, amount in zip(model.schema.names, expected, strict=False) if abs(amount) > 1e-12}
    assert {one.feature: one.amount for one in why.contributions} == amounts
    assert [abs(one.amount) for one in why.contributions] == sorted(map(abs, amounts.values()), reverse=True)
    assert all(one.value == PENGUINS[one.feature][0] for one in why.contributions)
    assert (why.unit, why.base, why.total) == (unit, expected[-1], pytest.approx(expected.sum()))
    assert why.prediction == predictions_of(model, row.features)[0]
    assert why.probability == (values_of(model, row.features).max() if model.is_classifier else None)
    lines = str(why).splitlines()
    assert lines[2].endswith(unit) and lines[4].startswith(f"{why.contributions[0].feature} is ")


def test_small_contributions_are_summed_and_single_precision_stays_short():
    cells = np.random.default_rng(0).normal(size=(400, 30)).round(1).astype(np.float32)
    model, table = fitted(cells, cells.sum(axis=1), algorithm="forest", n_estimators=5)
    why = why_of(model, row_of(table, 0))
    *listed, rest = str(why).split("\n\n")[1].splitlines()[2:]
    assert len(listed) == 10 and all(len(line.split()[2]) <= 4 for line in listed)
    count, _, _, amount, total = rest.split()
    assert int(count) == len(why.contributions) - 10
    assert float(amount) == pytest.approx(sum(one.amount for one in why.contributions[10:]), abs=0.006)
    assert float(total) == pytest.approx(why.prediction, abs=0.006)


def test_blanks_and_new_levels_are_named():
    data = PENGUINS.select("island", "bill_length_mm", "species")
    model, table = fitted(data, "species", algorithm="boosting", n_estimators=20)
    given = {"island": "Atlantis", "bill_length_mm": None, "species": "Adelie"}
    why = why_of(model, labelled_table(pl.DataFrame([given]), model.schema), given)
    values = {one.feature: one.value for one in why.contributions}
    assert values["island"] == "Atlantis" and values["bill_length_mm"] is None
    assert "island is Atlantis" in str(why) and "bill_length_mm is missing" in str(why)
    with pytest.raises(DataError, match="one row"):
        why_of(model, table)


def test_several_targets():
    targets = ["body_mass_g", "bill_depth_mm"]
    model, table = fitted(PENGUINS.drop_nulls(targets), targets, algorithm="forest", n_estimators=3, max_depth=3)
    why = why_of(model, row_of(table, 0))
    assert why.unit == targets and why.total == pytest.approx(why.prediction)
    assert "(body_mass_g -" in reasons_of(model, table)[0]
    assert [axes.get_ylabel() for axes in figure_of(model, "dependence", table, "species").axes] == targets
    assert [axes.get_xlabel() for axes in figure_of(model, "contributions", row_of(table, 0)).axes] == targets


@pytest.mark.parametrize("unit", KINDS)
def test_reasons_push_toward_the_answer(unit):
    model, table = of_kind(unit)
    lines, n_classes = reasons_of(model, table), model.schema.n_classes
    assert len(lines) == table.n_rows
    for row in range(0, table.n_rows, 17):
        why = why_of(model, row_of(table, row))
        is_against = why.prediction == "light" if n_classes else why.total < why.base
        pushing = [one.feature for one in why.contributions if (one.amount < 0) == is_against][:3]
        assert [part.split(" is ")[0] for part in lines[row].split("; ")] == (pushing or ["the base value alone"])


def test_a_model_without_splits():
    model, table = fitted({"x": [1.0] * 30, "y": np.arange(30.0) + 0.5}, "y", algorithm="forest", n_estimators=2)
    assert reasons_of(model, table) == ["the base value alone"] * 30
    assert why_of(model, row_of(table, 0)).contributions == ()
    assert not figure_of(model, "contributions", row_of(table, 0)).axes[0].patches
    for chart in CHARTS:
        with pytest.raises(ModelError, match="split"):
            figure_of(model, chart, table)


def test_the_waterfall_and_the_summary_draw_the_contributions():
    model, table = of_kind("log-odds of heavy = heavy")
    why, expected = why_of(model, row_of(table, 0)), contributions(model, table.features)
    bars = figure_of(model, "contributions", row_of(table, 0)).axes[0].patches
    assert (bars[0].get_x(), bars[0].get_width()) == pytest.approx((why.base, why.contributions[0].amount))
    assert bars[-1].get_x() + bars[-1].get_width() == pytest.approx(why.total)
    axes, top = figure_of(model, "contributions", table).axes[0], np.abs(expected[:, :-1]).mean(axis=0).argmax()
    assert axes.get_yticklabels()[0].get_text() == model.schema.names[top]
    assert sorted(axes.collections[0].get_offsets()[:, 0]) == sorted(expected[:, top])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_dependence_is_scikit_learns(form):
    cells = np.random.default_rng(0).normal(size=(300, 3)).astype(np.float32).astype(float)
    y, limits = cells[:, 0] * cells[:, 1] + cells[:, 0], {"max_depth": 3, "min_samples_leaf": 20}
    tree, table = fitted(form(cells), y, algorithm="greedy", **limits)
    grid, means = figure_of(tree, "dependence", table, "x0").axes[0].lines[0].get_data()
    between = (grid[::2] + grid[1::2]) / 2  # the line is level from just above one cut to the next
    peer = DecisionTreeRegressor(**limits).fit(cells, y)
    expected = partial_dependence(peer, cells, [0], custom_values={0: between}, method="brute")["average"][0]
    assert len(between) > 2 and means == pytest.approx(expected.repeat(2))


def test_dependence_on_levels_and_blanks_is_the_weighted_mean():
    data, weights = PENGUINS.drop_nulls("body_mass_g"), np.arange(342) % 3 + 1
    model, table = fitted(data, "body_mass_g", algorithm="boosting", n_estimators=5, sample_weight=weights)
    index = model.schema.names.index("sex")
    found, levels = dependence_of(model, table, table, index), [*model.schema.columns[index].levels, None]
    for level, mean, share in zip(levels, found.means, found.shares, strict=True):
        changed = labelled_table(data.with_columns(sex=pl.Series([level] * 342, dtype=pl.String)), model.schema)
        assert mean == pytest.approx(np.average(values_of(model, changed.features), axis=0, weights=weights))
        assert share == pytest.approx(np.average(data["sex"].eq_missing(level), weights=weights))
    assert np.ptp(found.means) > 0


@pytest.mark.filterwarnings("ignore:Glyph")
def test_any_tree_can_be_drawn():
    for rng, table, tree in list(random_cases("fractional", 4))[2:]:
        rows = Table(table.schema, strange_rows(rng, table))
        figure = figure_of(tree, "dependence", rows, tree.schema.names)
        assert len(figure.axes) == 9
        for one in figure, figure_of(tree, "contributions", rows), figure_of(tree, "contributions", row_of(rows, 0)):
            assert rendered(one, "png", 20).startswith(b"\x89PNG")


def test_users_text_is_no_formula():
    bands = ["$\\oops 5 to $10", "_low"] * 20
    tree, table = fitted({"$a_$b_": bands, "$\\y$": bands[::-1]}, "$\\y$", algorithm="greedy")
    for chart, rows in ("contributions", table), ("contributions", row_of(table, 0)), ("dependence", table):
        assert b"oops 5 to $10" in rendered(figure_of(tree, chart, rows), "svg")


def test_mistakes():
    model, table = of_kind("body_mass_g")
    with pytest.raises(OptionError, match="no column 'iland'.*island"):
        figure_of(model, "dependence", table, "iland")
    with pytest.raises(OptionError, match="needs data"):
        figure_of(model, "dependence", None)
    with pytest.raises(OptionError, match="takes no columns"):
        figure_of(model, "contributions", row_of(table, 0), "island")
    blank = Table(table.schema, Dense(np.full((2, len(table.schema.columns)), np.nan), 2))
    with pytest.raises(DataError, match="no values"):
        figure_of(model, "dependence", blank, "island")
