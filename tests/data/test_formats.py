"""Each format's own rules, and one meaning for a table in any container."""

import datetime as dt
import io
import subprocess
import sys
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
import xlsxwriter

import hornbeam as hb
from hornbeam.data.formats import read_file
from hornbeam.data.inputs import training_table
from hornbeam.data.levels import as_text
from hornbeam.data.reading import Reading
from hornbeam.data.sources import source_of, vector_cells
from hornbeam.data.values import microseconds


def column_of(data):
    return source_of(data, Reading()).column(0)


def texts_of(cells):
    return [None if code < 0 else cells.texts[code] for code in cells.values]


def arff(declared, cell):
    return io.StringIO(f'@relation r\n@attribute day date {declared}\n@attribute y {{a}}\n@data\n"{cell}",a\n?,a\n')


@pytest.mark.parametrize(
    "declared, cell, moment",
    [
        ('"yy-MM-dd"', "23-01-28", dt.date(2023, 1, 28)),
        ("MM/dd/yyyy", "01/02/2024", dt.date(2024, 1, 2)),
        ("dd.MM.yyyy", "01.02.2024", dt.date(2024, 2, 1)),
        ("yyyyMMdd", "20240102", dt.date(2024, 1, 2)),
        ('"d MMM yyyy h:mm a"', "3 Feb 2024 1:05 PM", dt.datetime(2024, 2, 3, 13, 5)),
        ("\"yyyy-MM-dd'T'HH:mm:ss.SSSZ\"", "2024-01-02T03:04:05.250+0100", dt.datetime(2024, 1, 2, 2, 4, 5, 250_000)),
        ("HH:mm", "09:30", dt.time(9, 30)),
    ],
)
def test_arff_dates_follow_their_declared_format(declared, cell, moment):
    cells = column_of(arff(declared, cell))
    np.testing.assert_equal(cells.values, [microseconds(moment), np.nan])
    assert cells.kind == ("time" if isinstance(moment, dt.time) else "datetime")
    assert texts_of(cells.as_formerly()) == [cell, None]


def test_an_arff_date_in_another_format_is_refused():
    with pytest.raises(hb.DataError, match="'yy-MM-dd', but row 5 has '28/01/23'"):
        column_of(arff("yy-MM-dd", "28/01/23"))


def workbook(values, code, **options):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, options) as book:
        book.add_worksheet("Empty")
        sheet = book.add_worksheet("R&D")
        sheet.write_row(2, 1, ["x", "y"])
        sheet.write_column(3, 1, values, book.add_format({"num_format": code}))
        sheet.write_column(3, 2, ["a"] * len(values))
    return io.BytesIO(content.getvalue())


@pytest.mark.parametrize("from_1904", [False, True])
def test_durations_times_and_dates_of_a_workbook(from_1904):
    durations = column_of(workbook([0, 0.25, 1.25, 70.25], "[h]:mm:ss", date_1904=from_1904))
    assert (durations.kind, durations.values.tolist()) == ("number", [0, 21_600, 108_000, 6_069_600])
    times = column_of(workbook([0, 0.25, 0.75], "h:mm", date_1904=from_1904))
    assert (times.kind, times.values.tolist()) == ("time", [0, 6 * 3600e6, 18 * 3600e6])
    days = [dt.datetime(2024, 2, 29), dt.datetime(1999, 1, 1, 12)]
    dates = column_of(workbook(days, "yyyy-mm-dd", date_1904=from_1904))
    assert (dates.kind, dates.values.tolist()) == ("datetime", list(map(microseconds, days)))
    assert texts_of(durations.as_formerly())[1:] == (
        ["1904-01-01 06:00:00", "1904-01-02 06:00:00", "1904-03-11 06:00:00"]
        if from_1904
        else ["06:00:00", "1900-01-01 06:00:00", "1900-03-10 06:00:00"]
    )


@pytest.mark.parametrize(
    "code, shares",
    [("0%", True), ("0.00%", True), ("[Red]0.0 %;-0%", True), ('0"%"', False), ("0\\%", False), ("0.0_%", False)],
)
def test_a_workbook_says_which_numbers_are_per_cents(code, shares):
    source = read_file(workbook([0.07, 0.125, "NA"], code), Reading())
    cells = source.column(0)
    np.testing.assert_equal(cells.values, [0.07, 0.125, np.nan])
    assert (cells.shares, cells.markers, source.column(1).shares) == (shares, ("NA",), False)
    assert texts_of(source.column(0, literal=True))[:2] == (["7%", "12.5%"] if shares else ["0.07", "0.125"])


def test_a_workbooks_numbers_have_no_decimal_mark():
    assert training_table(workbook([1.234, 5.678], "0.000"), "y", decimal="comma").features.column(0)[0] == 1.234


SURVEY = pd.DataFrame(
    {
        "region": [1, 2, 3, 1] * 10,
        "mood": [1, 2, 5, 3] * 10,
        "income": [0, *range(100, 139)],
        "day": [dt.date(2024, 1, 1 + at % 28) for at in range(40)],
        "y": [1, 2, 2, 1] * 10,
    }
)
LABELS = {
    "region": {1: "north", 2: "south", 3: "east"},
    "mood": {1: "low", 5: "high"},
    "income": {0: "none at all"},
    "y": {1: "no", 2: "yes"},
}


@pytest.mark.parametrize(
    "write, options",
    [
        (pyreadstat.write_dta, {}),
        (pyreadstat.write_dta, {"version": 11}),
        (pyreadstat.write_sav, {}),
        (pyreadstat.write_sav, {"compress": True}),
    ],
)
def test_value_labels_are_levels(write, options, tmp_path):
    write(SURVEY, path := str(tmp_path / "survey"), variable_value_labels=LABELS, **options)
    schema = training_table(path, "y").schema
    assert [(column.kind, column.levels) for column in schema.columns] == [
        ("category", ("east", "north", "south")),
        ("ordered", ("low", "2", "3", "high")),
        ("number", ()),
        ("date", ()),
    ]
    assert hb.fit(path, "y", algorithm="greedy").predict(path).tolist() == ["no", "yes", "yes", "no"] * 10


def test_user_missing_values_are_blanks(tmp_path):
    pyreadstat.write_sav(pd.DataFrame({"x": [1, 99, 3]}), str(tmp_path / "a.sav"), missing_ranges={"x": [99]})
    frame = pd.DataFrame({"x": [1.0, "a", 3.0]})
    pyreadstat.write_dta(frame, str(tmp_path / "a.dta"), missing_user_values={"x": ["a"]})
    for path in tmp_path.iterdir():
        assert column_of(path).blank().tolist() == [False, True, False]


def test_an_ordinal_variable_keeps_its_order(tmp_path):
    path = str(tmp_path / "a.sav")
    pyreadstat.write_sav(SURVEY, path, variable_value_labels=LABELS, variable_measure={"region": "ordinal"})
    assert column_of(path).order == ["north", "south", "east"]


def test_sas(tmp_path):
    pyreadstat.write_xport(SURVEY, str(tmp_path / "a.xpt"))
    assert training_table(tmp_path / "a.xpt", "y").schema == training_table(SURVEY, "y").schema


def test_a_package_file_that_cannot_be_read_says_why(tmp_path, monkeypatch):
    pyreadstat.write_dta(SURVEY, str(path := tmp_path / "a.dta"))
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(hb.DataError, match="not a readable Stata file"):
        hb.fit(path, "y")
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(hb.DataError, match="extra `stats`"):
        hb.fit(path, "y")


def containers(frame, folder):
    table = pa.Table.from_pandas(frame)
    frame.to_parquet(folder / "a.parquet", row_group_size=7)
    return (
        table,
        table.to_batches()[0],
        table.to_reader(),
        folder / "a.parquet",
        table.to_pandas(types_mapper=pd.ArrowDtype),
    )


@pytest.mark.parametrize("index", [[], ["id"], ["id", "day"]])
def test_an_index_and_an_order_mean_the_same_in_every_container(index, tmp_path):
    size = pd.Categorical(["L", "S", None, "M"] * 10, ["S", "M", "L", "XL"], ordered=True)
    frame = SURVEY.assign(id=np.arange(40) ** 2, size=size).sample(30, random_state=0)
    frame = frame.set_index(index) if index else frame
    expected = training_table(frame, "y")
    assert expected.schema.columns[-1].levels == ("S", "M", "L", "XL")
    for data in containers(frame, tmp_path):
        table = training_table(data, "y")
        assert table.schema.columns == expected.schema.columns
        for at in range(len(table.schema.columns)):
            np.testing.assert_array_equal(table.features.column(at), expected.features.column(at))


def test_an_enum_keeps_its_order_in_parquet(tmp_path):
    frame = pl.DataFrame({"size": pl.Series(["L", "S", "M"], dtype=pl.Enum(["S", "M", "L"]))})
    frame.write_parquet(tmp_path / "a.parquet")
    assert column_of(tmp_path / "a.parquet").order == column_of(frame).order == ["S", "M", "L"]


def test_intervals_are_the_same_levels_in_arrow():
    frame = pd.DataFrame({"band": pd.cut([1, 5, 9], [0, 2, 6, 10])})
    assert column_of(pa.Table.from_pandas(frame)).order == column_of(frame).order == ["(0, 2]", "(2, 6]", "(6, 10]"]


def test_row_labels_without_a_name_predict_nothing_in_any_container(tmp_path):
    SURVEY.to_csv(path := tmp_path / "a.csv")
    for data in (path, pd.read_csv(path), pl.read_csv(path), *containers(pd.read_csv(path), tmp_path)):
        assert training_table(data, "y").schema.names == ["region", "mood", "income", "day"]


def test_a_zone_is_known_in_every_container(tmp_path):
    frame = pd.DataFrame({"at": pd.date_range("2024-03-01", periods=3, freq="h", tz="America/New_York")})
    for data in (frame, pl.from_pandas(frame), *containers(frame, tmp_path)):
        cells = column_of(data)
        assert cells.zoned and cells.values[0] == microseconds(dt.datetime(2024, 3, 1, 5))


@pytest.mark.parametrize(
    "kind, values",
    [
        *((kind, [3, 0, 100]) for kind in ("int8", "uint16", "int32", "uint64", "float32", "float64")),
        ("bool", [True, False, False]),
        *((kind, [dt.date(1950, 1, 2), dt.date(2024, 2, 29)]) for kind in ("date32", "date64")),
        *((kind, [dt.time(0, 0, 1), dt.time(23, 5)]) for kind in ("time32[s]", "time64[us]", "time64[ns]")),
        *((kind, [dt.datetime(1950, 1, 2, 3), dt.datetime(2024, 2, 29)]) for kind in ("timestamp[s]", "timestamp[ns]")),
        ("duration[ms]", [dt.timedelta(days=2), dt.timedelta(seconds=-1.5)]),
        ("string", ["a", "b", ""]),
    ],
)
def test_sliced_arrow_chunks_hold_what_a_list_does(kind, values):
    array = pa.array([*values, None] * 7, kind)
    for column in (array[3:], array[:0], pa.chunked_array([array[:2], array[:0], array[9:]])):
        cells, expected = (as_text(vector_cells(one, "x")) for one in (column, column.to_pylist()))
        assert texts_of(cells) == texts_of(expected)


@pytest.mark.parametrize("scale", [0, 9])
def test_long_decimals_stay_apart(scale):
    column = pa.array([Decimal(10**18), Decimal(10**18 + 1)], pa.decimal128(38, scale))
    assert len(training_table({"x": column}, ["a", "b"], categorical=["x"]).schema.columns[0].levels) == 2


@pytest.mark.parametrize("name, unwanted", [("a.csv", "pandas pyarrow"), ("a.parquet", "pandas polars")])
def test_a_file_is_read_without_the_libraries_of_other_tables(name, unwanted, tmp_path):
    frame = pl.DataFrame({"x": [1, None] * 70_000, "y": ["yes", None] * 70_000})
    (frame.write_csv if name == "a.csv" else frame.write_parquet)(tmp_path / name)
    script = f"import sys, hornbeam.data.inputs as inputs; inputs.training_table({name!r}, 'y'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
    assert "numpy" in loaded and not set(unwanted.split()) & set(loaded)


@pytest.mark.parametrize("n_texts", [0, 3, 3000, 10**6])
def test_a_long_polars_column_holds_what_its_list_does(n_texts):
    codes = np.random.default_rng(0).zipf(1.1, 100_000) % (n_texts + 1)
    texts = ["long " * (code % 5) + str(code) if code else None for code in codes.tolist()]
    cells = vector_cells(pl.Series(texts, dtype=pl.String), "x")
    assert texts_of(cells) == texts and sorted(cells.texts) == sorted(set(texts) - {None})


def test_a_text_file_is_closed(tmp_path):
    (tmp_path / "rows.csv").write_text("x,y\n1,2\n")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert read_file(tmp_path / "rows.csv", Reading()).n_rows == 1
    assert [str(warning.message) for warning in caught] == []
