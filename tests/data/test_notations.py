"""A quantity gets one answer however it is written, or a refusal that names the cause."""

import datetime as dt
import io
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from export.engines import module_of

import hornbeam as hb
from hornbeam.data.inputs import matching_table, training_table
from hornbeam.notices import collected

LABELS = ["low"] * 20 + ["high"] * 20
POINTS = [2 * row + 0.5 for row in range(40)]


def fit(data, **options):
    return hb.fit(data, "y", algorithm="greedy", **options)


def file(columns, separator=","):
    return io.StringIO(pl.DataFrame(columns).write_csv(separator=separator))


def column_of(cells, **options):
    return training_table(file({"x": cells, "y": ["a"] * len(cells)}), "y", **options).schema.columns[0]


def reread(trained, given, **options):
    """The column x of one file, as the schema of another reads it."""
    schema = training_table(io.StringIO(trained), "y", **options).schema
    return matching_table(io.StringIO(given), schema, columns=[0]).features.column(0).tolist()


@pytest.fixture
def per_cents(tmp_path):
    """A table in which one column is POINTS per cent, written in one of four ways."""

    def write(way, name="x", other=("y", LABELS)):
        shares = [float(Decimal(str(point)) / 100) for point in POINTS]
        if way == "xlsx":
            with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
                sheet = book.add_worksheet()
                sheet.write_column(0, 0, [name, *shares], book.add_format({"num_format": "0.0%"}))
                sheet.write_column(0, 1, [other[0], *other[1]])
            return tmp_path / "t.xlsx"
        cells = {"csv": [f"{point}%" for point in POINTS], "shares": shares, "points": POINTS}[way]
        columns = {name: cells, other[0]: other[1]}
        return file(columns) if way == "csv" else pd.DataFrame(columns)

    return write


@pytest.mark.parametrize("trained, bare", [("csv", "points"), ("xlsx", "shares"), ("points",) * 2, ("shares",) * 2])
def test_a_per_cent_is_one_quantity(per_cents, trained, bare):
    tree = fit(per_cents(trained))
    expected = matching_table(per_cents(trained), tree._tree.schema).features.column(0).tolist()
    regression = fit(per_cents(trained, "y", ("x", range(40))))
    for way in ("csv", "xlsx", bare):
        assert matching_table(per_cents(way), tree._tree.schema).features.column(0).tolist() == expected
        assert tree.score(per_cents(way)) == 1
        assert regression.score(per_cents(way, "y", ("x", range(40)))) == pytest.approx(1, abs=1e-12)
    assert [module_of(tree)["predict"]({"x": cell}) for cell in ("38%", "41 %")] == ["low", "high"]


@pytest.mark.parametrize("trained, bare", [("csv", "shares"), ("xlsx", "points")])
def test_bare_numbers_that_seem_to_be_on_the_other_scale_are_pointed_out(per_cents, trained, bare):
    with pytest.warns(hb.HornbeamWarning, match="another scale"):
        fit(per_cents(trained)).predict(per_cents(bare))


def test_small_per_cents_draw_no_warning_in_training():
    with warnings.catch_warnings(action="error"):
        assert column_of([f"{row / 50}%" for row in range(40)]).unit == "%"


@pytest.mark.parametrize("trained, cell", [([0.25, 0.75], "0.5%"), ([1.5, 8.0], "4%"), ([10, 50_000], "12%")])
def test_a_per_cent_is_refused_where_bare_training_fits_either_scale(trained, cell):
    with pytest.raises(hb.DataError, match="'x' had no per-cent sign"):
        fit({"x": trained, "y": ["a", "b"]}).predict({"x": cell})


@pytest.mark.parametrize(
    "trained, same, other, units",
    [
        ("{} g", "1500g", "2.5 kg", "'g'.*'kg'"),
        ("${}", "$1,500.00", "€5", r"'\$'.*'€'"),
        ("{} EUR", "€1500", "5 GBP", "'€'.*'£'"),
        ("{} lbs", "1500 lb", "12%", "'lb'.*'%'"),
        ("{}%", "1500 %", "5 m", "'%'.*'m'"),
    ],
)
def test_another_unit_is_refused(trained, same, other, units, tmp_path):
    cells = [trained.format(50 * row) for row in range(40)]
    fit({"x": cells, "y": LABELS}).save(tmp_path / "model.json")
    tree = hb.load(tmp_path / "model.json")
    assert tree.predict({"x": [same, "1500", "100"]}).tolist() == ["high", "high", "low"]
    assert [module_of(tree)["predict"]({"x": cell}) for cell in cells] == LABELS
    for predict in (tree.predict, module_of(tree)["predict"]):
        with pytest.raises(ValueError, match=f"'x' was in {units}"):
            predict({"x": other})
    with pytest.raises(hb.DataError, match=f"'y' was in {units}"):
        fit(file({"x": range(40), "y": cells})).score({"x": [1], "y": [other]})


def test_units_that_training_did_not_have():
    tree = fit({"x": [50 * row for row in range(40)], "y": LABELS})
    assert tree.predict({"x": "$1,500.00"}).tolist() == ["high"]
    with pytest.warns(hb.HornbeamWarning, match="no unit in training.*'kg'"):
        tree.predict({"x": "2 kg"})
    with pytest.raises(hb.DataError, match="mixes the units 'g', 'kg'"):
        tree.predict({"x": ["2 kg", "500 g"]})


def test_mixed_units_are_never_one_scale():
    assert column_of(["500 g", "1 kg", "2 kg"]).levels == ("1 kg", "2 kg", "500 g")
    assert column_of([f"{row} EUR" if row % 2 else f"€{row}" for row in range(20)]).unit == "€"
    for name in ("x", "y"):
        with pytest.raises(hb.DataError, match=f"'{name}' mixes the units"):
            fit({"x": range(40), "y": LABELS} | {name: [f"{row} g" for row in range(39)] + ["1 kg"]})


def test_a_written_tree_has_the_units_of_its_table():
    table = {"x": [f"{50 * row} g" for row in range(40)], "y": LABELS}
    assert hb.from_text("x < 1,000 g -> low\nx >= 1000 -> high", table, "y").score(table) == 1
    for cut in ("1 kg", "1_000"):
        with pytest.raises(hb.ModelError, match="a number in 'g'"):
            hb.from_text(f"x < {cut} -> low\nx >= {cut} -> high", table, "y")


@pytest.mark.parametrize("labels", [["10%", "20%"], ["1,5", "2,5"], ["$1,000.50", "$5"]])
def test_classes_that_are_written_amounts_are_found_again(labels):
    table = {"x": range(40), "y": np.repeat(labels, 20)}
    assert fit(file(table), task="classification").score(file(table)) == 1


def test_the_files_own_evidence_settles_its_notation():
    points, commas = "x,z,y\n0.5,1.5,a\n", "x;z;y\n0,5;1,5;a\n"
    assert reread(points, "x;z\n12,125;1,5\n") == [12.125]
    assert reread(points, "x;other\n12,125;1,5\n") == [12.125]
    assert reread(points, 'x,z\n"12,125",1.5\n') == [12125]
    assert reread(commas, "x,z\n12.125,1.5\n") == [12.125]
    assert reread(commas, "x;z\n12.125;1\n") == [12125]
    assert reread("x,z,y\n13/01/1970,14/01/1970,a\n", "x,z\n01/02/1970,01/13/1970\n") == [1]
    for trained, given in [(points, "x;z\n12,125;1\n"), (commas, "x,z\n12.125,1\n")]:
        with pytest.raises(hb.DataError, match="`decimal`"):
            reread(trained, given)


def test_a_column_that_differed_in_training_is_no_evidence():
    assert reread("x;z;y\n0,5;1.5;a\n", "x;z\n12,125;1.5\n") == [12.125]
    assert reread("x;z;y\n0,5;1.5;a\n", "x;z\n12,125;1.5\n", ignore=["z"]) == [12.125]
    assert reread("x,z,y\n13/01/1970,01/13/1970,a\n", "x,z\n01/02/1970,01/13/1970\n") == [31]


def test_a_notation_holds_across_batches(monkeypatch):
    from hornbeam.data import formats
    from hornbeam.data.inputs import matching_batches
    from hornbeam.data.sources import source_of

    def read(*batches):
        def read_batches(file, reading, *arguments, **options):
            return (source_of({"x": [cell]}, reading) for cell in batches)

        monkeypatch.setattr(formats, "read_batches", read_batches)
        schema = training_table({"x": ["13/01/1970"], "y": ["a"]}, "y").schema
        return [table.features.column(0)[0] for _, table in matching_batches("", schema)]

    assert read("01/13/1970", "01/02/1970") == [12, 1]
    with pytest.raises(hb.DataError, match="day-first at first.*`dates`"):
        read("01/02/1970", "01/13/1970")


def test_versions_are_levels_and_prices_are_numbers():
    versions = {"a": [0, 1, 2] * 4, "y": ["1.1", "1.10", "1.2"] * 4}
    for task in ("classification", None):
        assert list(fit(file(versions), task=task).classes) == ["1.1", "1.10", "1.2"]
    assert column_of(versions["y"]).levels == ("1.1", "1.10", "1.2")
    assert column_of([f"3.{minor}" for minor in range(14)]).kind == "category"
    for prices in (["1.5", "1.50", "2"], ["1.1", "1.10", "2.99"], ["1", "1.0", "2"]):
        assert column_of(prices).kind == "number"
    assert column_of(["1.10", *(str(row / 10) for row in range(40))]).kind == "number"
    assert list(fit(file({"a": range(3), "y": ["1", "1.0", "2"]}), task="classification").classes) == [1, 2]


@pytest.mark.parametrize("code", ["038.9", "+4915112345678", "1234567890123456789"])
def test_a_late_code_is_read_as_in_a_small_file(code, tmp_path):
    common = [f"{row}.9" if "." in code else str(row) for row in range(1, 400)]
    for name, repeats in (("small.csv", 1), ("large.csv", 1100)):
        pl.DataFrame({"x": [*common * repeats, code]}).with_columns(y=pl.lit("a")).write_csv(tmp_path / name)
    small, large = (training_table(tmp_path / name, "y").schema for name in ("small.csv", "large.csv"))
    assert small == large and code in large.columns[0].levels


def test_phone_numbers_are_levels_and_signed_amounts_are_not():
    assert column_of(["+4915112345678", "+33 612 345 678", "4915112345679"]).kind == "category"
    assert column_of(["+12", "+30", "5"]).kind == column_of(["+120000000", "-3"]).kind == "number"


def holders(numbers):
    yield np.array(numbers)
    yield pl.Series([Decimal(number) for number in numbers], dtype=pl.Decimal(38, 0))
    yield pd.Series([Decimal(number) for number in numbers])
    yield list(map(str, numbers))


def test_long_whole_numbers_are_kept_apart_in_every_holder():
    for cells in holders([10**18, 10**18 + 1]):
        for options in ({}, {"categorical": ["x"]}):
            tree = fit({"x": cells, "y": ["a", "b"]}, **options)
            assert all(tree.predict({"x": other}).tolist() == ["a", "b"] for other in holders([10**18, 10**18 + 1]))
    for cells in [*holders([2**53, 2**53 + 1]), ["1.5", str(2**53 + 1)], [1.5, 2**53 + 1], ["?", f"{2**53 + 1:,}"]]:
        with pytest.raises(hb.DataError, match="'x' has whole numbers too long.*row 2"):
            fit({"x": cells, "y": ["a", "b"]})
    assert column_of(["10" * 3000, "11" * 3000]).kind == "category"
    assert column_of(["1.5", "100000000000000000000000"]).kind == "number"


@pytest.mark.parametrize("low", [10**18, -(2**63)])
def test_ids_of_19_digits_are_set_aside(low):
    ids = np.random.default_rng(0).integers(low, 2**63 - 1, 40)
    table = {"x0": ids, "x1": np.arange(40) // 20}
    for data in (file(table), pd.DataFrame(table), pl.DataFrame(table), np.column_stack(list(table.values()))):
        tree = hb.fit(data, LABELS)
        assert any("'x0'" in note and "set aside" in note for note in tree.notes)
        assert tree.predict(table).tolist() == LABELS


@pytest.mark.parametrize(
    "cells, moments, options",
    [
        (["05JAN2020", "28feb20"], ["2020-01-05", "2020-02-28"], {}),
        (["05JAN2020:10:30:00", "05jan2020 11:00:00"], ["2020-01-05T10:30", "2020-01-05T11"], {}),
        (["5JAN2020", "16FEB2021"], ["2020-01-05", "2021-02-16"], {}),
        (["Jan 2020", "FEB2020", "2020-03"], ["2020-01-01", "2020-02-01", "2020-03-01"], {}),
        (["03.25.2024", "03.04.2024"], ["2024-03-25", "2024-03-04"], {}),
        (["03.04.2024"], ["2024-03-04"], {"dates": "month-first"}),
        (["03.04.2024"], ["2024-04-03"], {}),
        (["24-03-25", "24-04-01"], ["2024-03-25", "2024-04-01"], {"dates": "year-first"}),
    ],
)
def test_dates_of_other_programs(cells, moments, options):
    table = training_table({"x": cells}, ["a"] * len(cells), **options)
    expected = matching_table({"x": np.array(moments, "M8[us]")}, table.schema).features.column(0).tolist()
    assert table.features.column(0).tolist() == expected
    assert [matching_table({"x": cell}, table.schema).features.column(0)[0] for cell in cells] == expected


def test_dates_that_may_start_with_the_year_are_refused():
    with pytest.raises(hb.DataError, match="year-first"):
        column_of([f"24-03-{day:02}" for day in range(1, 29)])
    assert column_of([f"{day:02}-03-24" for day in range(1, 29)]).notation == "day-first"


@pytest.mark.parametrize(
    "cell, zoned",
    [
        ("2024-03-25 10:30", False),
        ("25-03-2024", False),
        ("2024-03-25T10:30:00Z", True),
        ("2024-03-25 00:00-00", True),
        (dt.datetime(2024, 3, 25, 1), False),
        (dt.datetime(2024, 3, 25, 1, tzinfo=dt.UTC), True),
    ],
)
def test_a_zone_is_remembered(cell, zoned):
    assert training_table({"x": [cell]}, ["a"]).schema.columns[0].zoned is zoned


@pytest.mark.parametrize("marker", ["#NULL!", ".a", ".Z", "._", "#NUM!"])
def test_the_blanks_of_statistics_packages(marker):
    with collected() as notes:
        column = column_of(["1", "2", marker])
    assert (column.kind, column.blank_spellings) == ("number", (marker,)) and repr(marker) in notes[-1]


def test_file_extensions_are_no_blanks():
    assert column_of([".c", ".h"]).levels == (".c", ".h")


def test_intervals_and_the_empty_text_are_classes():
    X = np.arange(40.0)[:, None]
    bands = pd.cut(pd.Series(X[:, 0]), [-1, 9, 29, 40])
    for y in (bands, bands.astype(object)):
        tree = hb.fit(X, y, algorithm="greedy")
        assert tree.predict(X).tolist() == list(map(str, y)) and tree.score(X, y) == 1
    y = np.repeat(["", "a"], 20)
    model = hb.DecisionTreeClassifier().fit(X, y)
    assert model.classes_.tolist() == ["", "a"] and model.predict(X).tolist() == y.tolist()


@pytest.mark.parametrize(
    "trained, given",
    [
        (np.float32([0.1, 0.2, 0.3]), np.float32([0.1, 0.2, 0.3]).tolist()),
        (np.float32([0.1, 0.2, 0.3]), ["0.10", 0.2, np.float32(0.3)]),
        (["New York", "Oslo", "Rome"], ["New\xa0York", "OSLO", " Rome"]),
        (["10%", "20%", "30%"], [0.1, 0.2, 0.3]),
        (
            [dt.datetime(2024, 1, 1, hour) for hour in range(3)],
            [dt.date(2024, 1, 1), "2024-01-01T01:00", "1 Jan 24 2:00"],
        ),
    ],
)
def test_a_level_is_found_by_its_value(trained, given):
    tree = fit({"x": trained, "y": list("abc")}, categorical=["x"])
    assert [tree.predict({"x": cell})[0] for cell in given] == list("abc")
    assert [module_of(tree)["predict"]({"x": cell}) for cell in given] == list("abc")
