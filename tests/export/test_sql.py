import math
import re
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import polars as pl
import pytest
import sqlglot
from export.trees import AWKWARD, random_tree, shaped_tree
from sqlglot import exp

import hornbeam as hb
from hornbeam.export.dialects import DIALECTS


def stump(cells, name="x"):
    return hb.fit(pl.DataFrame({name: cells}), ["a", "b"], algorithm="greedy")


@pytest.mark.parametrize("name", DIALECTS)
def test_each_dialect_parses_and_keeps_names_and_levels(name):
    for seed in range(4):
        tree = random_tree(seed, ["learn", "surrogate"][seed % 2], leaves=15)
        parsed = sqlglot.parse_one(tree.to_sql(name), DIALECTS[name].sqlglot)
        names = {tree._tree.schema.columns[index].name for index in tree._tree.used_columns}
        assert {column.name for column in parsed.find_all(exp.Column)} <= names
    for text in AWKWARD:
        parsed = sqlglot.parse_one(DIALECTS[name].text(text), DIALECTS[name].sqlglot)
        pieces = [literal.this for literal in parsed.find_all(exp.Literal, exp.National, bfs=False)]
        assert "".join(pieces).replace("\\u0024", "$") == text
        if (name, text) != ("spark", "${x}"):
            assert sqlglot.parse_one(DIALECTS[name].name(text), DIALECTS[name].sqlglot).name == text


def test_spark_is_given_nothing_to_substitute():
    table = pl.DataFrame({"${a}`": ["${b}", "$${c}"], "${d}": ["${e}", "\\${f}"]})
    tree = hb.fit(table, "${d}", algorithm="greedy")
    for sql in tree.to_sql("spark"), tree.to_sql("spark", probability_of="${e}"):
        assert "${" not in sql and r"IDENTIFIER('`\u0024{a}```')" in sql


def test_bigquery_names_are_escaped_as_its_strings_are():
    assert r"WHEN `a\\\`\nb` <=" in stump([1, 2], "a\\`\nb").to_sql("bigquery")


def test_a_small_tree_reads_like_the_tree():
    table = pl.DataFrame({"age": [20, 30, 30, 20], "town": ["Ayr", "Ayr", "Ely", "Ely"]})
    tree = hb.from_text(
        "age <= 25 → no\nage > 25\n  town = Ayr → no\n  town = Ely → yes", table, ["no", "no", "yes", "no"]
    )
    assert tree.to_sql("duckdb").splitlines()[1:8] == [
        "-- It expects these columns, with NULL for a blank:",
        "--   'age': DOUBLE",
        "--   'town': VARCHAR",
        "-- It first raises an error on any cell that it would misread.",
        "CASE",
        """  WHEN CAST("town" AS VARCHAR) NOT IN ('Ely') AND LOWER(LTRIM(RTRIM(CAST("town" AS VARCHAR)))) IN ('ely')"""
        """ THEN ERROR('column town must be spelt as in training, and holds ' || CAST("town" AS VARCHAR))""",
        """  WHEN "age" <= 25 OR "age" IS NULL OR isnan("age") THEN 'no'""",
    ]


@pytest.mark.parametrize(("shape", "size"), [("chain", 1000), ("full", 12), ("wide", 1000)])
def test_big_trees_nest_little_and_grow_in_step_with_their_leaves(shape, size):
    tree = shaped_tree(shape, size)
    sql = tree.to_sql("sqlserver")
    assert np.cumsum([1 if word == "CASE" else -1 for word in re.findall(r"\b(CASE|END)\b", sql)]).max() <= 7
    assert len(sql) < 120 * tree.n_leaves
    assert len(tree.to_python()) < 250 * tree.n_leaves


def test_numbers_are_read_back_exactly(postgresql):
    rng = np.random.default_rng(0)
    numbers = rng.integers(0, 0x7FF0 << 48, 1500).view(float).tolist() + [5e-324, math.nextafter(math.inf, 0), 0.0]
    numbers += [float(f"{digits}e{power}") for digits, power in rng.integers([1, -12], [10**9, 3], (6000, 2))]
    with closing(sqlite3.connect(":memory:")) as sqlite:
        for name, database in {"sqlite": sqlite, "duckdb": duckdb, "postgresql": postgresql}.items():
            cast = "CAST({} AS FLOAT8)" if name == "postgresql" else "{}"
            rows = ", ".join(f"({cast.format(DIALECTS[name].double(number))})" for number in numbers)
            assert [row[0] for row in database.execute(f"VALUES {rows}").fetchall()] == numbers


def test_single_precision_columns_are_compared_as_doubles():
    tree, cell = stump([0.05, 0.15]), np.float32(0.1)
    assert duckdb.sql(f"SELECT {tree.to_sql('duckdb')} FROM (SELECT 0.1::FLOAT AS x)").fetchall() == [("b",)]
    assert tree.predict({"x": [cell]})[0] == "b"


@pytest.mark.filterwarnings("ignore:.*differ only in case")
def test_a_collation_does_not_merge_levels():
    tree = stump(["polish", "Polish"])
    with closing(sqlite3.connect(":memory:")) as sqlite, duckdb.connect() as duck:
        for name, database in {"sqlite": sqlite, "duckdb": duck}.items():
            database.execute("CREATE TABLE t (x TEXT COLLATE NOCASE)")
            database.execute("INSERT INTO t VALUES ('polish'), ('Polish')")
            assert database.execute(f"SELECT {tree.to_sql(name)} FROM t").fetchall() == [("a",), ("b",)]


def test_sqlite_reports_a_missing_column():
    with closing(sqlite3.connect(":memory:")) as database, pytest.raises(sqlite3.OperationalError, match="no such"):
        database.execute(f"SELECT {stump([1, 2]).to_sql()} FROM (SELECT 1 AS other)")


def test_mistakes_are_named():
    with pytest.raises(hb.HornbeamError, match="Did you mean 'duckdb'"):
        stump([1, 2]).to_sql("duck")
    with pytest.raises(hb.HornbeamError, match="no class 'c'"):
        stump([1, 2]).to_sql(probability_of="c")
    with pytest.raises(hb.HornbeamError, match="needs classes"):
        shaped_tree("full", 1).to_sql(probability_of="a")
    with pytest.raises(hb.HornbeamError, match="NUL"):
        stump(["a\0b", "a\0c"]).to_sql()
    twins = hb.fit(pl.DataFrame({"a": [0, 0, 1], "A": [0, 1, 0]}), ["p", "q", "r"], algorithm="greedy")
    with pytest.raises(hb.HornbeamError, match="for one column"):
        twins.to_sql("duckdb")
    assert '"A"' in twins.to_sql("Postgres")
