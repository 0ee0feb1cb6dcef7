"""Random cells: the quick paths for plain cells, and the Python export, read what the parser reads."""

import datetime as dt
import random
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from export.engines import module_of
from support import EXAMPLES

import hornbeam as hb
from hornbeam.data import bulk
from hornbeam.data.dates import dates_in, has_zone
from hornbeam.data.inputs import matching_table
from hornbeam.data.numbers import numbers_in
from hornbeam.data.parsing import Written
from hornbeam.data.reading import Reading
from hornbeam.data.values import text_cells

pytestmark = pytest.mark.filterwarnings("ignore::hornbeam.HornbeamWarning")

PIECES = [*"0 1 2 5 9 12 31 125 2024 . . , , - + / : e % $ € g kg ( ) _ ABC jan T Z pm NA inf ١".split(), " "]
CELLS = [
    *["50 g", "20 ABC", "1_9", "1,5", "1,500", "1.500", "12%", "0.5%", ".a", "#NULL!", "-999", "", str(2**53 + 1)],
    *["01/02/2024", "13/02/2024", "02/13/2024", "03.04.2024", "05JAN2020", "24-03-25", "9:05", "2024-02-30"],
    *["2024-03-25T10:30:00+02:00", " RED", "cafe\u0301", "007", "7.0", "TRUE", "0", b"red"],
    *[None, np.nan, pd.NA, pd.NaT, np.datetime64("NaT"), Decimal("NaN"), np.float32("nan"), np.inf],
    *[7, 7.0, True, np.True_, np.int8(7), np.float32(0.1), Decimal("1.5"), 2**53 + 1, Decimal(2**53 + 1), 2**70],
    *[dt.date(2024, 3, 1), dt.time(9, 5), dt.timedelta(minutes=1), np.timedelta64(5, "s"), np.datetime64("2024-03")],
    *[pd.Timestamp("2024-03-01 00:30", tz="Asia/Tokyo"), dt.datetime(1969, 12, 31, 23)],
]
TRAINED = {
    "bare": [1.5, 20.0, 700.0],
    "shares": [0.1, 0.2, 0.7],
    "grams": ["1 g", "50 g", "1,000.5 g"],
    "commas": ["1,5", "20", "1.000"],
    "per cents": ["1%", "20%", "70%"],
    "dates": [dt.date(2020, 1, 1), dt.date(2024, 2, 5), dt.date(2024, 3, 1)],
    "month-first": ["01/13/2024", "02/05/2024 10:00", "03/01/2024"],
    "times": ["1:00", "9:05", "1:00 pm"],
    "levels": ["red", "café", None],
    "codes": ["007", "08", "12"],
    "booleans": [True, False, None],
}


def random_texts(rng, pieces, count):
    return ["".join(rng.choices(pieces, k=rng.randint(1, 5))) for _ in range(count)]


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except ValueError:
        return "refused"


def test_plain_numbers():
    read = 0
    for text in random_texts(random.Random(0), "0 1 12 125 9007199254740993 . . - + e E e308".split(), 3000):
        quick, full = numbers_in([text]), numbers_in([text, "1 g"])
        read += not quick.second
        for notation in ("point", "comma"):
            np.testing.assert_equal(quick.under(notation)[0], full.under(notation)[0], text)
        assert quick.doubtful() == full.doubtful() and quick.notations() == full.notations(), text
    assert read > 500


def test_iso_dates():
    rng, read = random.Random(0), 0
    for _ in range(3000):
        day = f"{rng.choice([0, 1, 1969, 2024, 2255]):04}-{rng.randint(0, 13):02}-{rng.randint(0, 32):02}"
        clock = ":".join(f"{rng.randint(0, most):02}" for most in (24, 60, 60)) + f".{rng.randrange(10**9):09}"
        text = day + rng.choice(["", *(mark + clock[:length] for mark in "T " for length in (5, 8, 10, 15, 18))])
        quick = Written(text_cells([text]), frozenset()).dates
        read += not quick.second
        np.testing.assert_equal(quick.first[0], dates_in([text]).first[0], text)
    assert read > 500


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S.%f", "%Y-%m-%dT%H:%M:%SZ", "%F %T.%f-05:30"])
def test_timestamps_of_a_large_file(form):
    rng = random.Random(form)
    moments = [dt.datetime(1900, 1, 1) + dt.timedelta(seconds=rng.uniform(0, 6e9)) for _ in range(200)]
    texts = [moment.strftime(form) for moment in moments]
    cells = bulk._stamps(pl.Series([*texts, None]), Reading())
    np.testing.assert_equal(cells.values, [*dates_in(texts).first, np.nan])
    assert cells.zoned == bool(has_zone(texts[0]))
    for start in ("2023-02-29", "2023-13-01", "0000-01-01", "2023-1-01", "2023-01-01T24", "2023-01-01 10:10:60"):
        assert bulk._stamps(pl.Series([*texts, start + texts[0][len(start) :]]), Reading()) is None


@pytest.mark.parametrize("name", TRAINED)
def test_the_python_export_reads_and_refuses_what_predict_does(name):
    tree = hb.fit({"x": TRAINED[name]}, [0.5, 1.5, 9.5], algorithm="greedy")
    module, schema = module_of(tree), tree._tree.schema
    column = schema.columns[0]
    for cell in CELLS + random_texts(random.Random(name), PIECES, 400):
        row = {"x": cell}
        assert outcome(module["predict"], row) == outcome(lambda row: tree.predict(row)[0], row), repr(cell)
        if not column.has_levels:
            expected = outcome(lambda row: float(matching_table(row, schema).features.column(0)[0]), row)
            np.testing.assert_equal(outcome(module["measure_of"], cell, module["_column_x"]), expected, repr(cell))


def test_the_python_export_needs_only_the_standard_library(tmp_path):
    table = {name: cells * 11 for name, cells in TRAINED.items() if name in ("grams", "month-first", "levels")}
    table = {name: np.random.default_rng(len(name)).permutation(np.array(cells)) for name, cells in table.items()}
    tree = hb.fit(table, np.arange(33) + 0.5, algorithm="greedy")
    row = {"grams": "50 g", "month-first": "02/05/2024", "levels": "RED"}
    (tmp_path / "t.py").write_text(f"{tree.to_python()}\nprint(predict({row!r}))", encoding="utf-8")
    printed = subprocess.run([sys.executable, "-I", "-S", tmp_path / "t.py"], capture_output=True, text=True)
    assert float(printed.stdout) == tree.predict(row)[0]


def test_a_flag_takes_plain_numbers(hornbeam):
    assert hornbeam("fit", EXAMPLES / "iris.csv", "--target", "species", "--max-depth", "1_0")[0] == 2
