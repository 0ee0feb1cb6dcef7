"""Zoned times, text, codes and single precision: an export is right, or raises an error."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import duckdb
import numpy as np
import polars as pl
import psycopg
import pytest
import sqlglot
from export.engines import assert_agrees, on_duckdb, on_postgresql, on_sqlite
from msgspec import structs

import hornbeam as hb
from hornbeam.export.dialects import DIALECTS
from hornbeam.facade.decision_tree import DecisionTree

REFUSALS = sqlite3.OperationalError, duckdb.Error, psycopg.Error
# Around the night on which New York's clocks go back, and an hour comes twice.
HOURS = [datetime(2024, 11, 3, tzinfo=UTC) + timedelta(minutes=20 * step) for step in range(-9, 36)]
DAYS = [datetime(2024, 11, day, tzinfo=UTC) for day in range(1, 6)]


def one_leaf_each(cells, **options):
    return hb.fit(pl.DataFrame({"x": cells}), np.arange(len(cells)) + 0.5, algorithm="greedy", **options)


def of_format_1(tree):
    """As a model that remembers neither a zone nor how a float32 is written."""
    (column,), schema = tree._tree.schema.columns, tree._tree.schema
    column = structs.replace(column, zoned=None, spellings={}, format_1=True)
    return DecisionTree(replace(tree._tree, schema=structs.replace(schema, columns=(column,))))


@pytest.fixture(params=["sqlite", "duckdb", "postgresql"])
def database(request):
    """A function from a tree and cells to the database's predictions."""
    connection = request.getfixturevalue("postgresql") if request.param == "postgresql" else None

    def predictions(tree, cells):
        given = [tree.to_sql(request.param)], pl.DataFrame({"x": cells})
        run = {"sqlite": on_sqlite, "duckdb": on_duckdb}.get(request.param)
        return [row[0] for row in (run(*given) if run else on_postgresql(connection, *given))]

    return predictions


def test_the_sessions_are_not_in_utc(postgresql):
    hour, rows = ["CAST(EXTRACT(HOUR FROM x) AS INTEGER)"], pl.DataFrame({"x": DAYS[:1]})
    assert on_duckdb(hour, rows) == on_postgresql(postgresql, hour, rows) == [(20,)]


@pytest.mark.parametrize("zone", ["UTC", "Asia/Kolkata", "America/New_York"])
@pytest.mark.parametrize("moments", [HOURS, DAYS], ids=["hours", "days"])
def test_zoned_times_are_instants(engine, moments, zone):
    tree = one_leaf_each(pl.Series(moments).dt.convert_time_zone(zone))
    cells = [moment + timedelta(microseconds=step) for moment in HOURS + DAYS for step in (-1, 0, 6e8, 6e8 + 1)]
    rows = pl.DataFrame({"x": pl.Series([*cells, None]).dt.convert_time_zone(zone)})
    if engine[0].startswith("onnx") and moments is DAYS:
        rows = rows.with_columns(pl.col("x").dt.convert_time_zone("UTC").dt.date())
    assert tree.n_leaves == len(moments)
    assert_agrees(tree, rows, engine)


@pytest.mark.parametrize("moments", [HOURS, DAYS], ids=["hours", "days"])
def test_a_column_may_have_a_zone_that_training_lacked_and_the_reverse(database, moments, request):
    zoned = pl.Series(moments)
    naive = zoned.dt.replace_time_zone(None)
    expected = (np.arange(len(moments)) + 0.5).tolist()
    for tree in one_leaf_each(zoned), of_format_1(one_leaf_each(zoned)):
        assert database(tree, zoned) == database(tree, naive) == expected
    if "sqlite" in request.node.name:
        with pytest.raises(sqlite3.OperationalError, match="column x must be"):
            database(one_leaf_each(naive), zoned)
    else:
        assert database(one_leaf_each(naive), zoned) == expected


def test_zoned_text_with_markers_is_read_with_its_offsets(database):
    cells = ["2024-03-01T09:00:00-05:00", "2024-03-01 13:30:00Z", "2024-03-01 19:15:00.5+05:30", "NA"]
    tree = one_leaf_each(cells)
    assert database(tree, cells) == [0.5, 1.5, 2.5, 3.5]


@pytest.mark.parametrize(
    ("name", "kind", "literal"),
    [
        ("bigquery", "TIMESTAMP", "`x` < TIMESTAMP '2024-11-02 00:00:00+00'"),
        ("spark", "TIMESTAMP_LTZ", "`x` < '2024-11-02 00:00:00+00:00'"),
        ("snowflake", "TIMESTAMP_TZ", "\"x\" < '2024-11-02 00:00:00 +00:00'"),
        ("sqlserver", "DATETIMEOFFSET", "[x] < CAST('2024-11-02 00:00:00 +00:00' AS DATETIMEOFFSET)"),
        ("mysql", "TIMESTAMP(6)", "CAST(`x` AT TIME ZONE '+00:00' AS DATETIME(6)) < CAST('2024-11-02 00:00:00' AS"),
    ],
)
def test_the_other_dialects_name_the_zone_only_where_training_had_one(name, kind, literal):
    sql = one_leaf_each(DAYS[:2]).to_sql(name)
    assert f"'x': {kind}\n" in sql and literal in sql and sqlglot.parse_one(sql, DIALECTS[name].sqlglot)
    naive = one_leaf_each([moment.replace(tzinfo=None) for moment in HOURS]).to_sql(name)
    assert f"'x': {DIALECTS[name].type('datetime')}\n" in naive and "+00" not in naive
    assert "in UTC if it had a time zone" in of_format_1(one_leaf_each(HOURS)).to_sql(name)


def test_zoned_times_as_levels_are_refused():
    with pytest.raises(hb.ModelError, match="zoned times of 'x' as levels"):
        one_leaf_each(DAYS, categorical=["x"]).to_sql("duckdb")


@pytest.mark.parametrize("marked", [False, True])
@pytest.mark.parametrize(
    "written",
    [
        ["12:30 AM", "01:30 AM", "11:30 AM", "01:30 PM"],
        ["9:30", "10:15", "23:00"],
        ["2024-03-01 9:30", "2024-03-01 10:15", "2024-03-01 01:00 PM"],
        ["2024-03-01T09:00:00-05:00", "2024-03-01 16:00 +0100", "2024-03-01 15:30", "2024-03-01 16:00 UTC"],
        ["31/12/2023", "01/02/2024", "02/03/2024"],
        ["01.02.2024", "02.01.2025", "03.04.2025"],
        ["0,5", "2.500", "1.234,5"],
        ["$5", "$1,200.50", "$1,300"],
        ["9 g", "50 g", "1,000.5 g"],
        ["9%", "12%", "100%"],
        ["1 000", "(5)", "3-", "−2", "7"],
        ["1", "#NULL!", "10"],
        ["1", ".a", "10"],
        ["05JAN2020", "01FEB2020", "03MAR2019"],
        ["2024-01", "Feb 2024", "2023-12"],
    ],
    ids=lambda written: written[0],
)
def test_training_text_is_read_as_predict_reads_it_or_refused(database, written, marked):
    tree = one_leaf_each(cells := written + ["NA"] * marked)
    assert tree.n_leaves >= len(cells) - marked and not tree._tree.schema.columns[0].has_levels
    for cell, expected in zip(cells, tree.predict({"x": cells}), strict=True):
        try:
            found = database(tree, [cell])
        except REFUSALS:
            continue
        assert found == [expected], cell


@pytest.mark.parametrize("zone", [None, UTC])
def test_sqlite_checks_the_whole_cell(zone):
    tree = one_leaf_each([datetime(2024, 3, 1, hour, tzinfo=zone) for hour in (8, 10)] + [None])
    right = ["2024-03-01", "2024-03-01 09:00", "2024-03-01T08:59:59.9999999", "2024-03-01 09:00:00.000001", ""]
    right += ["2024-03-01T09:01", "9999-12-31 23:59:59.999999"]
    zoned = ["2024-03-01 09:00Z", "2024-03-01 04:00:00.1-05:00", "2024-03-01T14:30+05:30", "2024-02-29 23:00-11:00"]
    wrong = ["2024-03-01 9:30", "2024-03-01 09:00 PM", "2024-02-30", "2024-03-01 24:00", "2024-03-01  09:00", "now"]
    wrong += ["2024-03-01 09:00-05", "2024-03-01 09:00:7", "2024-03-01 09:00-05:00 ", "2024-03-01x", "2024", 2460370.5]
    for cell in right + zoned * bool(zone):
        assert on_sqlite([tree.to_sql()], pl.DataFrame({"x": [cell]})) == [(tree.predict({"x": [cell]})[0],)], cell
    for cell in wrong + zoned * (not zone):
        with pytest.raises(sqlite3.OperationalError, match="column x must be"):
            on_sqlite([tree.to_sql()], pl.DataFrame({"x": [cell]}))


def test_sqlite_reads_a_time_without_seconds():
    tree = hb.from_text("x < 10:00:00 -> a\nelse -> b", pl.DataFrame({"x": ["09:00", "11:00"]}), ["a", "b"])
    cells = ["09:59:59.999999", "10:00", "10:00:00", "10:00:00.000"]
    assert on_sqlite([tree.to_sql()], pl.DataFrame({"x": cells})) == [("a",), ("b",), ("b",), ("b",)]
    for cell in "24:00", "10:00 AM", "10:00+01:00", "10:0", "2024-03-01 10:00":
        with pytest.raises(sqlite3.OperationalError, match="column x must be"):
            on_sqlite([tree.to_sql()], pl.DataFrame({"x": [cell]}))


@pytest.mark.parametrize(
    ("written", "clean", "scale"),
    [
        (["1.234,5", "2.500"], [1234.5, 2500.0], "DOUBLE\n"),
        (["$5", "$1,200.50"], [5.0, 1200.5], ", in '$'"),
        (["9%", "12%"], [9.0, 12.0], ", with 12% as 12"),
    ],
)
def test_numbers_that_were_text_are_taken_bare_on_the_stated_scale(database, written, clean, scale):
    tree = one_leaf_each(written)
    assert database(tree, clean) == [0.5, 1.5] and scale in tree.to_sql("duckdb")


@pytest.mark.parametrize("name", ["mysql", "spark", "snowflake", "sqlserver"])
def test_databases_that_convert_text_unasked_are_guarded(name):
    for written in ["0,5", "2.500"], ["31/12/2023", "01/02/2024", "NA"]:
        sql = one_leaf_each(written).to_sql(name)
        assert "column x must be" in sql and sqlglot.parse_one(sql, DIALECTS[name].sqlglot)
    assert ("must be" in one_leaf_each([0.5, 2.5]).to_sql(name)) == (name in ("mysql", "spark"))


@pytest.mark.parametrize("values", [[0.1, 0.2, 0.3], [-1e-7, 0.5, 1.1, 123456792.0, 3e30]])
@pytest.mark.parametrize("option", ["categorical", "ordered"])
def test_single_precision_levels(engine, values, option):
    cells = pl.Series(values, dtype=pl.Float32)
    tree = one_leaf_each(cells, **{option: ["x"] if option == "categorical" else {"x": cells.to_numpy()}})
    assert len(set(tree.predict({"x": cells}))) == len(values)
    assert_agrees(tree, pl.DataFrame({"x": cells}), engine)
    assert_agrees(tree, pl.DataFrame({"x": cells.cast(pl.Float64)}), engine)


def test_single_precision_cells_match_levels_that_training_held_otherwise(database):
    cells = pl.Series([0.1, 0.2, 0.3], dtype=pl.Float32)
    for tree in one_leaf_each([0.1, 0.2, 0.3], categorical=["x"]), of_format_1(one_leaf_each(cells, categorical=["x"])):
        assert database(tree, cells) == tree.predict({"x": cells}).tolist() == [0.5, 1.5, 2.5]


@pytest.mark.parametrize(
    "cells",
    [
        pl.Series([10**18, 10**18 + 1, 10**18 + 2, None]),
        pl.Series([Decimal(10**18), Decimal(10**18 + 1), Decimal(10**22 + 1), None], dtype=pl.Decimal(38, 0)),
        pl.Series([Decimal("0.10"), Decimal("0.123456789012345678"), Decimal("1.50"), None], dtype=pl.Decimal(38, 18)),
        pl.Series([date(2024, 3, 1), date(2024, 3, 10), date(2024, 10, 1), None]),
        pl.Series([datetime(2024, 3, 10, 0, 0), datetime(2024, 3, 11, 0, 0), None]),
        pl.Series([datetime(2024, 3, 10, 2, 30), datetime(2024, 3, 10, 3, 30, 0, 500), datetime(2024, 3, 10), None]),
        pl.Series([time(0), time(1), time(10), time(10, 0, 0, 500), None]),
    ],
    ids=["int64", "long decimals", "decimals", "dates", "midnights", "datetimes", "times"],
)
def test_levels_are_found_in_the_type_that_training_had(database, cells):
    tree = one_leaf_each(cells, categorical=["x"])
    assert database(tree, cells) == (np.arange(len(cells)) + 0.5).tolist()


@pytest.mark.parametrize(
    ("written", "loaded"),
    [
        (["yes", "no"], [True, False]),
        (["2024-01-31", "2024-02-01"], [date(2024, 1, 31), date(2024, 2, 1)]),
        (["1000000000000000001", "1000000000000000002"], [10**18 + 1, 10**18 + 2]),
        (["007", "08"], [7, 8]),
    ],
)
def test_levels_of_text_are_found_in_the_type_that_a_loader_gave_them(postgresql, written, loaded):
    tree, rows = one_leaf_each([*written, ""], categorical=["x"]), pl.DataFrame({"x": [*loaded, None]})
    found = on_duckdb([tree.to_sql("duckdb")], rows)
    assert found == on_postgresql(postgresql, [tree.to_sql("postgresql")], rows) == [(0.5,), (1.5,), (2.5,)]


@pytest.mark.parametrize("codes", [["1.1", "1.10", "1.2"], ["007", "7", "12"], [str(10**22 + 1), str(10**22 + 2)]])
def test_codes_that_are_one_number_must_be_text(database, codes):
    tree = one_leaf_each(codes, categorical=["x"])
    assert database(tree, codes) == (np.arange(len(codes)) + 0.5).tolist()
    with pytest.raises(REFUSALS, match="column x must be (TEXT|VARCHAR)"):
        database(tree, list(map(float, codes)))


@pytest.mark.parametrize("kind", ["TEXT", "NUMERIC", "REAL", ""])
def test_sqlite_finds_levels_that_are_numbers_in_any_column(kind):
    tree = one_leaf_each([0.1, 0.2, 1.5, 2, None], categorical=["x"])
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE t (x {kind})")
        database.execute("INSERT INTO t VALUES ('0.10'), ('.2'), (1.5), ('2.0'), ('')")
        assert database.execute(f"SELECT {tree.to_sql()} FROM t").fetchall() == [(row + 0.5,) for row in range(5)]


def test_a_loose_collation_takes_no_unseen_code_for_a_marker():
    sql = hb.fit({"x": ["007", "08", "08", "08", None]}, list("abbba"), algorithm="greedy").to_sql("mysql")
    assert "`x` = '007' OR CONVERT(CAST(`x` AS CHAR) USING utf8mb4) COLLATE utf8mb4_bin IN ('', " in sql


@pytest.mark.parametrize("cell", ["RED", " red", "Red ", " École", "blue", "green", "GREEN ", "na", "NA", "", None])
def test_a_new_spelling_of_a_level_is_right_or_refused(database, cell):
    levels = ["red", "Blue", "École", "Na", "grey"]
    tree = hb.fit({"x": levels[:4] + ["grey"] * 3}, [0.5, 1.5, 2.5, 3.5, 9, 9, 9], algorithm="greedy")
    assert database(tree, levels) == tree.predict({"x": levels}).tolist()
    cells = pl.Series([cell], dtype=pl.String)
    if cell in ("RED", " red", "Red ", " École", "na"):
        with pytest.raises(REFUSALS, match="spelt as in training"):
            database(tree, cells)
    else:
        assert database(tree, cells) == tree.predict({"x": cells}).tolist()


def test_the_ticks_of_a_duration_are_not_taken_for_seconds(tmp_path):
    waits = pl.Series([timedelta(seconds=30 * step) for step in range(1, 5)])
    one_leaf_each(waits).save(tmp_path / "model.json")
    tree = hb.load(tmp_path / "model.json")
    pl.DataFrame({"x": waits}).write_parquet(path := tmp_path / "waits.parquet")
    assert "in seconds" in (sql := tree.to_sql("duckdb"))
    with pytest.raises(duckdb.Error, match="in seconds"):
        duckdb.execute(f"SELECT {sql} FROM read_parquet(?)", [str(path)]).fetchall()
    found = duckdb.execute(f"SELECT {sql} FROM (SELECT x / 1e6 AS x FROM read_parquet(?))", [str(path)]).fetchall()
    assert found == [(0.5,), (1.5,), (2.5,), (3.5,)]
