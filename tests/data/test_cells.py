"""What cells are read as, in training and at prediction."""

import datetime as dt
import io
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from support import shared_table

import hornbeam as hb
from hornbeam.data import limits
from hornbeam.data.inputs import labelled_table, matching_table, training_table
from hornbeam.notices import collected
from hornbeam.tree.wording import value_text

NAN = np.nan


def read(cells, **options):
    table = training_table({"x": cells}, ["a"] * len(cells), **options)
    return table.schema.columns[0], table.features.column(0).tolist()


def reread(trained, cells, **options):
    schema = training_table({"x": trained}, ["a"] * len(trained), **options).schema
    return matching_table({"x": cells}, schema).features.column(0).tolist()


@pytest.mark.parametrize(
    "cells, values",
    [
        (["1,5", "1.234", "-2"], [1.5, 1234, -2]),
        (["1.5", "1,234", "1,23,456"], [1.5, 1234, 123456]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["1 234,5", "1'234"], [1234.5, 1234]),
        (["$1,200.50", "-$3", "($4)", "$-5"], [1200.5, -3, -4, -5]),
        (["−1", "2-", " 3 ", "1e3", "inf"], [-1, -2, 3, 1000, np.inf]),
        (["12%", "0.5 %", "None", "-", "?"], [12, 0.5, NAN, NAN, NAN]),
        ([1, None, Decimal("2.5"), pd.NA, "3"], [1, NAN, 2.5, NAN, 3]),
        ([dt.timedelta(minutes=1), None], [60, NAN]),
    ],
)
def test_numbers(cells, values):
    column, found = read(cells)
    assert column.kind == "number"
    np.testing.assert_equal(found, values)


@pytest.mark.parametrize(
    "cells, message",
    [
        (["1,234", "2,345"], "`decimal`"),
        (["1,5", "2.5"], "two ways"),
        ([*map(str, range(50)), "unknown"], "row 51 has 'unknown'.*`blanks`"),
        ([f"{'$€'[at % 2]}{at}" for at in range(20)], "mixes the units"),
        (["01/02/2024", "03/04/2024"], "`dates`"),
        (["13/02/2024", "02/13/2024"], "two ways"),
        ([*(f"2024-01-{day:02}" for day in range(1, 20)), "2024-02-30"], "2024-02-30"),
        (np.array([2**53, 2**53 + 1]), "'x'.*too long"),
        ([str(2**53), str(2**53 + 1)], "'x'.*too long"),
    ],
)
def test_what_is_in_doubt_is_refused(cells, message):
    with pytest.raises(hb.DataError, match=message):
        read(cells)


def test_options_settle_the_doubt_for_prediction_too():
    assert reread(["1,234", "2,345"], ["5,678", "1.000"], decimal="comma") == [5.678, 1000]
    assert reread(["1,234", "2,345"], ["5,678"], decimal="point") == [5678]
    assert reread(["13/01/1970"], ["01/02/1970"]) == [31]
    assert reread(["01/02/1970"], ["01/03/1970"], dates="month-first") == [2]
    np.testing.assert_equal(reread(["1", "-999"], ["-999", "2"], blanks=["-999"]), [NAN, 2])
    with pytest.raises(hb.DataError, match="row 2 has 'many'"):
        reread([1, 2], ["1", "many"])


@pytest.mark.parametrize(
    "cells, levels",
    [
        (["007", "12"], ("007", "12")),
        (["2", "3", "5more"], ("2", "3", "5more")),
        (["1.2.10", "1.3.11"], ("1.2.10", "1.3.11")),
        (["None", "Brick", "NA"], ("Brick", "None")),
        (["EU", "NA", "AS", "?"], ("AS", "EU", "NA")),
        (["M", "F", "NA"], ("F", "M")),
        (["?", "!", "."], ("!", ".", "?")),
        (["Yes", "Yes", "YES", "no", " no"], ("Yes", "no")),
        (["TRUE", "true", "False"], ("false", "true")),
        (pd.Categorical([10, 2], [2, 5, 10]), ("2", "10")),
        (pd.Categorical(["l", "s"], ["s", "m", "l"], ordered=True), ("s", "m", "l")),
        (pl.Series(["l", "s"], dtype=pl.Enum(["s", "m", "l"])), ("s", "m", "l")),
    ],
)
def test_levels(cells, levels):
    assert read(cells)[0].levels == levels


def test_spellings_and_blanks_are_recorded_and_reported():
    with collected() as notes:
        column, _ = read(["yes", "yes", "YES", " no", "?", ""])
    assert (column.spellings, column.blank_spellings) == ({" no": 0, "YES": 1}, ("", "?"))
    assert any("'?' as a blank" in note for note in notes)
    assert read(["NA", "?", "x"], blanks=["x"])[0].levels == ("?", "NA")


def test_case_keeps_levels_apart_in_training_and_not_at_prediction():
    with pytest.warns(hb.HornbeamWarning, match="only in case"), collected() as notes:
        found = reread(["Polish", "polish", "red"], ["polish", "POLISH", "RED ", "blue", "NA"])
    np.testing.assert_equal(found, [1, -1, 2, -1, NAN])
    assert "In 2 rows" in notes[-1]


def test_codes_match_across_types():
    assert reread(["007", "012"], [12, 7.0]) == [1, 0]
    assert reread([10, 2], ["2.0", "10"], categorical=["x"]) == [0, 1]
    assert reread([True, False], ["TRUE", "0"]) == [1, 0]
    with pytest.raises(hb.DataError, match="'huge'"):
        read(["small", "huge"], ordered={"x": ["small", "large"]})


@pytest.mark.parametrize(
    "cell, text",
    [
        *[(cell, "2024-03-25") for cell in ("2024-03-25", "2024/3/25", "25.03.2024", "3/25/24", "25-Mar-2024")],
        *[(cell, "2024-03-25") for cell in ("March 25th, 2024", dt.date(2024, 3, 25), pd.Timestamp("2024-03-25"))],
        ("2024-03-25T10:30:00+02:00", "2024-03-25 08:30:00"),
        (pd.Timestamp("2024-03-25 10:30", tz="Europe/Paris"), "2024-03-25 09:30:00"),
        ("3/25/2024 1:05 PM", "2024-03-25 13:05:00"),
        ("9:05", "09:05:00"),
        (dt.time(9, 5, 1), "09:05:01"),
    ],
)
@pytest.mark.parametrize("holder", [list, pd.Series, pl.Series])
def test_dates(cell, text, holder):
    column, (value, blank) = read(holder([cell, None]))
    assert value_text(column, value) == text
    assert np.isnan(blank)


@pytest.mark.parametrize(
    "y, task",
    [
        ([0, 1, 2], "classification"),
        ([1e9, 1e9 + 1], "classification"),
        ([3, 5, 8] * 5, "classification"),
        (list(range(26)) * 10, "classification"),
        ([120, 250, 310, 480], "regression"),
        ([0.5, 1.5] * 9, "regression"),
        (np.random.default_rng(0).poisson(6, 2000), "regression"),
        ([f"${at}.50" for at in range(20)], "regression"),
    ],
)
def test_the_task_follows_from_the_target_and_is_stated(y, task):
    with collected() as notes:
        assert training_table(np.zeros((len(y), 1)), y).schema.target.task == task
    assert task in notes[-1]


@pytest.mark.parametrize("name", ["abalone", "ozone"])
def test_counts_are_amounts(name):
    assert training_table(*shared_table(name)).schema.target.task == "regression"


@pytest.mark.parametrize(
    "y",
    [
        *(np.array([1, 0, 1], dtype) for dtype in (bool, np.int8, np.uint64, np.float32, str, "S1", object)),
        np.array(["1", "2", "10"], object),
        np.array([" a", "a", "NA"]),
        np.array(["Yes", "yes", "?"]),
        np.array([2**53, 2**53 + 1, 2**53]),
    ],
)
def test_labels_come_back_as_they_went_in(y):
    X = np.arange(3.0)[:, None]
    tree = hb.fit(X, y, algorithm="greedy")
    assert tree.predict(X).tolist() == y.tolist()
    assert y.dtype == object or tree.predict(X).dtype == y.dtype
    assert tree.score(X, y) == 1


def test_labels_of_two_types_are_refused():
    with pytest.raises(hb.DataError, match="mixes"):
        training_table([[1], [2]], [1, "1"])


def test_rows_without_a_target_or_weight_leave_no_trace():
    with collected() as notes:
        table = training_table(io.StringIO("x,w,y\na,1,1\nb,0,2\nc,1,\nd,2,3\n"), "y", sample_weight="w")
    assert (table.schema.columns[0].levels, table.schema.target.classes) == (("a", "d"), (1, 3))
    assert table.weights.tolist() == [1, 2]
    assert "Left out 1 row" in notes[0]
    assert labelled_table({"x": ["d", "a", "a"], "y": [3.0, 7, None]}, table.schema).y.tolist() == [1, -1]
    for weights in ([1, -1], [0, 0], [1, NAN], [1]):
        with pytest.raises(hb.DataError):
            training_table([[1], [2]], [0, 1], sample_weight=weights)


def test_columns_are_matched_by_name_or_else_by_place():
    schema = training_table({"id": [7, 8], "a": [1, 2], "y": [0, 1], "b": [3, 4]}, "y", ignore=["id"]).schema
    for data in ({"B ": 4, "c": 0, "a": 2}, {"b": 4.0, "a": 2}, [[2, 4]], [[8, 2, 4]], np.array([[8.0, 2, 1, 4]])):
        features = matching_table(data, schema).features
        assert [features.column(0)[0], features.column(1)[0]] == [2, 4]
    assert np.isnan(matching_table({"b": 4}, schema, columns=[1]).features.column(0)[0])
    with pytest.raises(hb.DataError, match="needs: 'a'"):
        matching_table({"b": 4}, schema)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_matrix_is_not_copied(order, dtype):
    X = np.zeros((300_000, 8), dtype, order)
    X[0, 1] = X[-1, 6] = NAN
    table = training_table(X, np.arange(len(X)) % 2)
    assert np.shares_memory(table.features.values, X)
    assert [column.name for column in table.schema.columns if column.has_blanks] == ["x1", "x6"]


def test_a_sparse_matrix_stays_sparse():
    X = scipy.sparse.coo_array(([1, 2], ([0, 99_999], [5, 199_999])), (100_000, 200_000))
    assert training_table(X, np.arange(100_000) % 2).features.matrix.nnz == 2


def test_arrays_and_small_files_import_no_frame_library():
    code = (
        "import io, sys, numpy; from hornbeam.data.inputs import training_table as read;"
        "read(numpy.eye(2), ['a', 'b']); read(io.StringIO('x,y\\n1,a'), 'y');"
        "sys.exit(bool({'polars', 'pandas', 'scipy'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_limits(tmp_path, monkeypatch):
    import xlsxwriter

    with pytest.raises(hb.DataError, match="columns, and the limit"):
        training_table(np.zeros((1, limits.MAX_COLUMNS + 1)), [0])
    with pytest.raises(hb.DataError, match="classes, and the limit"):
        training_table(np.zeros((10_001, 1)), np.arange(10_001), task="classification")
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet().write("XFD1000000", 1)
    with pytest.raises(hb.DataError, match="XFD1000000"):
        training_table(tmp_path / "a.xlsx", "y")
    monkeypatch.setattr("hornbeam.data.workbook.MAX_WORKBOOK_BYTES", 1000)
    with pytest.raises(hb.DataError, match="unpacks to"):
        training_table(tmp_path / "a.xlsx", "y")
    monkeypatch.setattr(limits, "memory", lambda: 100)
    with pytest.raises(hb.DataError, match="`scheduler`"):
        training_table(tmp_path / "a.xlsx", "y")
