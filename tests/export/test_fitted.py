"""Exports of trees that were fitted, on clean tables and untidy ones."""

import csv
import math
import sqlite3
from contextlib import closing
from datetime import date, datetime, timedelta
from functools import cache

import numpy as np
import polars as pl
import pytest
from export.engines import assert_agrees, module_of, on_duckdb, on_postgresql
from export.trees import AWKWARD, probing_rows

import hornbeam as hb

PRESETS = [{"algorithm": name} for name in ("auto", "greedy", "cart", "c4.5", "id3")]
PRESETS += [{"algorithm": "c4.5", "missing": "learn"}, {"algorithm": "greedy", "missing": "branch"}]
PRESETS += [{"algorithm": "cart", "task": "regression"}, {"missing": "fractional", "task": "regression"}]
PRESETS += [{"search": "optimal"}]
PRESETS += [{"leaf_model": "linear"}, {"leaf_model": "linear", "task": "regression"}]
PRESETS += [{"leaf_model": "linear", "task": "regression", "criterion": "poisson"}]
PRESETS += [{"splits": "oblique"}, {"splits": "oblique", "algorithm": "greedy", "task": "regression"}]
UNTIDY = ["red", " red", "red ", "caf\u00e9", "cafe\u0301", "blue", "None", "", " ", "N/A", "?"]


@cache
def untidy_table():
    rng, size = np.random.default_rng(0), 300
    moments = [datetime(2024, 1, 1) + timedelta(seconds=int(s)) for s in rng.integers(10**7, size=size)]
    columns = {
        "R&D <5": rng.normal(size=size).round(2).tolist(),
        "men's": rng.choice(AWKWARD[:8], size).tolist(),
        "x,y": rng.choice(UNTIDY, size).tolist(),
        "年齢": rng.integers(18, 80, size).tolist(),
        "</script>": rng.choice(["Yes", "yes", "NO", "no"], size).tolist(),
        "=1+1": [moment.date() for moment in rng.permutation(moments)],
        "seen at": moments,
        "member": (rng.random(size) < 0.5).tolist(),
    }
    score = sum(np.unique(values, return_inverse=True)[1] / len(set(values)) for values in columns.values())
    cells = {name: [None if rng.random() < 0.06 else value for value in values] for name, values in columns.items()}
    return pl.DataFrame(cells), score


@cache
def fitted_case(index):
    (table, score), options = untidy_table(), PRESETS[index]
    labels = np.array(AWKWARD[:3])[np.digitize(score, np.quantile(score, [0.3, 0.7]))]
    labels = np.where(labels == AWKWARD[0], *AWKWARD[:2]) if "leaf_model" in options else labels
    tree = hb.fit(table, score if "task" in options else labels, **options)
    probes = probing_rows(tree, 300)
    return tree, pl.concat([table.cast(probes.schema), probes])


@pytest.mark.parametrize("index", range(len(PRESETS)), ids=lambda index: "-".join(PRESETS[index].values()))
def test_every_preset(engine, index):
    tree, rows = fitted_case(index)
    assert tree.n_leaves > 1
    assert_agrees(tree, rows, engine)


@pytest.mark.parametrize(
    "pair",
    [(1e-9, 2e-9), (0.1, math.nextafter(0.1, 1)), (2.0**24, 2.0**24 + 1), (1e308, 1.7e308), (1.0, math.inf)]
    + [(-math.inf, 1.0), (0.0, 5e-324), (1.0, None), ("a", "A")],
)
@pytest.mark.filterwarnings("ignore:.*differ only in case")
def test_two_values_that_are_hard_to_tell_apart(engine, pair):
    table = pl.DataFrame({"x": pair * 10})
    tree = hb.fit(table, ["a", "b"] * 10, algorithm="greedy")
    assert tree.predict(table).tolist() == ["a", "b"] * 10
    assert_agrees(tree, pl.concat([table, probing_rows(tree, 40)]), engine)


@pytest.mark.parametrize(
    "texts",
    [
        ["1,234.5", " 12 ", "-3", "(40.5)", "1,000,000", "1e3", "7-", "−2", "1,23,456", "NA", "-", ""],
        ["1.234,5 €", "0,5 €", "-3 €", "1 000,25 €", "1.000 €", "?"],
        ["$5", "-$6.50", "$(7)", "$1'000.25", "inf"],
        ["12%", "0.5 %", "#DIV/0!"],
        ["31/12/2023", "01/02/2024", "2/1/24", "03.04.2024", "5 March 2024", "Mon, Mar 4th, 2024", "N/A"],
        ["12/31/2023", "01/02/2024", "2/1/24", "2024-05", "2024年6月7日", "8-Sept-99"],
        ["2024-01-01T10:00:00Z", "2024-01-01 10:30+01:00", "2024-01-01 10:00:00.25", "1 Jan 2024 12:05 AM", "null"],
        ["9:05", "09:05:01", "1:00 pm", "12:00 a.m.", ""],
        ["007", "08", "7", "8"],
    ],
)
def test_python_reads_every_cell_of_the_training_file(texts, tmp_path):
    path = tmp_path / "table.csv"
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("cell", "y"), *((text, index + 0.5) for index, text in enumerate(texts))])
    tree = hb.fit(path, "y", algorithm="greedy")
    assert tree.n_leaves >= len(texts) - 2
    assert [module_of(tree)["predict"]({"cell": text}) for text in texts] == tree.predict(path).tolist()


def test_python_reads_new_spellings_and_other_types_as_predict_does():
    import pandas as pd

    cases = [
        (["red", "café", "blue", None], [" RED ", "cafe\u0301", "null", math.nan, pd.NA, "green"]),
        (["007", "08", "09"], [7, 8.0, np.int64(9), "7"]),
        ([True, False, None], ["TRUE", "0", 1, np.True_, 0.0]),
        ([1.5, 2.5, None], ["2.5", " NA", pd.NA, np.float32(1.5), 3]),
        ([date(2024, 1, 1), date(2024, 1, 2), None], ["2024-01-02", pd.Timestamp("2024-01-01 23:00"), pd.NaT]),
    ]
    for seen, given in cases:
        tree = hb.fit(pl.DataFrame({"x": seen}), np.arange(len(seen)) ** 2 + 0.5, algorithm="greedy")
        for cell in given:
            assert module_of(tree)["predict"]({"x": cell}) == tree.predict({"x": [cell]})[0], cell


def test_python_refuses_text_that_it_could_only_guess_at():
    numbers = hb.fit(pl.DataFrame({"x": [1.5, 2.5]}), ["a", "b"], algorithm="greedy")
    days = hb.fit(pl.DataFrame({"x": [date(2024, 1, 1), date(2024, 2, 1)]}), ["a", "b"], algorithm="greedy")
    for tree, text in [(numbers, "1,500"), (numbers, "two"), (numbers, "1 5"), (days, "01/02/2024"), (days, "soon")]:
        with pytest.raises(ValueError):
            module_of(tree)["predict"]({"x": text})


@pytest.fixture
def marked_file(tmp_path):
    """A tree, its file and the file's cells as text. Every column has markers for blanks."""
    rng, path = np.random.default_rng(0), tmp_path / "table.csv"
    pools = {
        "amount": ["9", "10", "100.5", "-2", "NA", "?", ""],
        "day": ["2024-01-31", "2024-02-01", "2023-12-01", "N/A", ""],
        "code": ["1", "2", "10", "?"],
        "on": ["true", "False", "TRUE", "null"],
    }
    rows = pl.DataFrame({name: rng.choice(pool, 200) for name, pool in pools.items()} | {"y": rng.random(200)})
    rows.write_csv(path)
    tree = hb.fit(path, "y", algorithm="greedy", categorical=["code"])
    return tree, [(value,) for value in tree.predict(path).tolist()], rows


@pytest.mark.parametrize("kind", ["TEXT", "NUMERIC"])
def test_sqlite_takes_a_file_as_it_was_imported(marked_file, kind):
    tree, expected, rows = marked_file
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE t ({', '.join(f'[{name}] {kind}' for name in rows.columns)})")
        database.executemany("INSERT INTO t VALUES (?, ?, ?, ?, ?)", rows.rows())
        assert database.execute(f"SELECT {tree.to_sql('sqlite')} FROM t").fetchall() == expected


def test_columns_that_markers_made_text_are_read(marked_file, postgresql):
    tree, expected, rows = marked_file
    assert on_duckdb([tree.to_sql("duckdb")], rows) == expected
    assert on_postgresql(postgresql, [tree.to_sql("postgresql")], rows) == expected
