"""Easy mistakes and odd containers give the right table, or a message that names the cause."""

import gzip

import numpy as np
import pandas as pd
import polars as pl
import pytest

import hornbeam as hb
from hornbeam.data import limits
from hornbeam.data.inputs import training_table

FRAME = pd.DataFrame({"x": range(40), "c": list("ab") * 20, "y": ["u"] * 20 + ["v"] * 20})


def column_of(cells):
    return training_table({"x": cells}, ["a"] * len(cells)).schema.columns[0]


def test_ip_addresses_are_text_and_thousands_are_not():
    assert column_of(["192.168.100.200", "10.100.120.130"]).kind == "category"
    assert column_of(["192.168.100.200", "10.900.120.130"]).kind == "number"


def test_dotted_codes_with_leading_zeros_are_text():
    assert column_of(["038.9", "250.00", "401"]).levels == ("038.9", "250.00", "401")
    assert column_of(["0.389", "250.00", "401"]).kind == "number"


def test_a_share_among_per_cents_is_refused():
    with pytest.raises(hb.DataError, match="row 2 has '0.25'"):
        column_of(["50%", "0.25", "75%"])
    assert column_of(["50%", "25", "0", "0.5"]).kind == "number"


@pytest.mark.parametrize("number", [np.int64, np.uint8, np.float32, np.array])
def test_a_row_of_numpy_scalars(number):
    tree = hb.fit(FRAME, "y", algorithm="greedy")
    assert [tree.predict({"x": number(x)})[0] for x in (9, 30)] == ["u", "v"]


@pytest.mark.parametrize("frame", [FRAME, pl.from_pandas(FRAME)])
def test_a_target_that_is_still_in_the_table_is_no_predictor(frame):
    assert hb.fit(frame, frame["y"], algorithm="greedy").features == ["x", "c"]
    assert hb.DecisionTreeClassifier().fit(frame, frame["y"]).feature_importances_.tolist() == [1, 0, 0]
    assert hb.fit(frame, frame["y"][::-1], algorithm="greedy").features == ["x", "c", "y"]


def test_what_pandas_writes_by_default(tmp_path):
    shuffled = FRAME.sample(30, random_state=0)
    shuffled.to_json(tmp_path / "t.json")
    shuffled.to_parquet(tmp_path / "t.parquet")
    shuffled.rename_axis("__null_dask_index__").to_parquet(tmp_path / "dask.parquet")
    expected = training_table(shuffled, "y")
    for data in (shuffled.to_dict(), *tmp_path.iterdir()):
        table = training_table(data, "y")
        assert table.schema == expected.schema
        assert table.features.column(0).tolist() == shuffled["x"].tolist()


@pytest.mark.parametrize("suffix, cause", [("zip", "zip archive"), ("bz2", "bzip2"), ("xz", "xz")])
def test_other_packings_are_named(tmp_path, suffix, cause):
    FRAME.to_csv(tmp_path / f"t.csv.{suffix}")
    with pytest.raises(hb.DataError, match=cause):
        hb.fit(tmp_path / f"t.csv.{suffix}", "y")


def test_a_gzipped_file_is_measured_unpacked(tmp_path, monkeypatch):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"x,y\n" + b"1,a\n" * 100_000))
    monkeypatch.setattr(limits, "memory", lambda: 100_000)
    with pytest.raises(hb.DataError, match="too large"):
        hb.fit(tmp_path / "t.csv.gz", "y")


@pytest.mark.parametrize("text", ["x" * 100_000, "a\0b"], ids=["long", "nul"])
def test_text_that_cannot_be_a_path_is_read_as_a_tree(text):
    with pytest.raises(hb.HornbeamError):
        hb.from_text(text, FRAME, "y")


def test_text_in_several_chunks_is_coded_by_value():
    words = np.random.default_rng(0).choice(np.array([None, *(f"w{at}" for at in range(300))]), 60_000).tolist()
    halves = words[:25_000], words[25_000:]
    for series in (pd.concat(map(pd.Series, halves)), pl.concat(map(pl.Series, halves), rechunk=False)):
        table = training_table({"x": series}, np.zeros(len(words)))
        levels = table.schema.columns[0].levels
        assert [None if code != code else levels[int(code)] for code in table.features.column(0)] == words


@pytest.mark.parametrize("orient", ["split", "index", "values", "table"])
def test_json_of_another_orient_says_how_to_write_it(orient, tmp_path):
    pd.DataFrame({"x": [1, 2, 3, 4], "y": list("aabb")}).to_json(tmp_path / "t.json", orient=orient)
    with pytest.raises(hb.DataError, match='orient="records"'):
        hb.fit(tmp_path / "t.json", "y")
