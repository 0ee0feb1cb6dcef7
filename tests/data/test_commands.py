"""hornbeam predict and hornbeam inspect."""

import csv
import errno
import io
import os
import subprocess
import sys

import polars as pl
import pytest
from support import EXAMPLES

import hornbeam as hb
from hornbeam.cli import main

PATH = EXAMPLES / "penguins.csv"


@pytest.fixture
def model(tmp_path):
    hb.fit(PATH, "species", algorithm="greedy", max_depth=3).save(tmp_path / "model.json")
    return str(tmp_path / "model.json")


def rows_of(capsys, *arguments):
    main(list(map(str, arguments)))
    return list(csv.reader(io.StringIO(capsys.readouterr().out)))


def test_rows_keep_their_text_and_order(model, capsys, either_reader):
    tree = hb.load(model)
    header, *rows = rows_of(capsys, "predict", model, PATH, "--probabilities", "--why")
    assert header[7:] == ["prediction", *(f"probability_{name}" for name in tree.classes), "why"]
    assert [row[:7] for row in [header, *rows]] == list(csv.reader(PATH.read_text().splitlines()))
    assert [row[7] for row in rows] == tree.predict(PATH).tolist()
    assert [list(map(float, row[8:11])) for row in rows] == tree.predict_proba(PATH).tolist()
    assert len({(row[11], leaf) for row, leaf in zip(rows, tree.apply(PATH), strict=True)}) == tree.n_leaves


@pytest.mark.parametrize("writer", ["write_parquet", "write_ndjson", "write_excel"])
def test_other_formats_in_batches(writer, model, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("hornbeam.data.formats._BATCH_CELLS", 1000)
    getattr(pl.read_csv(PATH), writer)(tmp_path / "rows.x")
    rows = rows_of(capsys, "predict", model, tmp_path / "rows.x")
    assert [row[-1] for row in rows[1:]] == hb.load(model).predict(PATH).tolist()


def test_standard_input(model, capsys):
    command = [sys.executable, "-m", "hornbeam", "predict", model, "-"]
    output = subprocess.run(command, input=PATH.read_text(), capture_output=True, text=True, check=True).stdout
    assert list(csv.reader(io.StringIO(output))) == rows_of(capsys, "predict", model, PATH)


def test_formulas_stay_text(tmp_path, capsys, either_reader):
    hb.fit({"x": [-1, 1]}, ["=1+1", "-"], algorithm="greedy").save(tmp_path / "m.json")
    notes = {"@SUM(A1)": "'@SUM(A1)", "-2+3": "'-2+3", " =A1": "' =A1", "+": "+", "-1.5e3": "-1.5e3", "": ""}
    (tmp_path / "a.csv").write_text(
        "x,=note,prediction\n" + "".join(f"-1,{note},p\n" for note in notes) * 20 + "1,a,p\n"
    )
    header, *rows = rows_of(capsys, "predict", tmp_path / "m.json", tmp_path / "a.csv")
    assert header == ["x", "'=note", "input_prediction", "prediction"]
    assert rows == [["-1", note, "p", "'=1+1"] for note in notes.values()] * 20 + [["1", "a", "p", "-"]]


@pytest.mark.parametrize("text, count", [("x,z\n1,2\n,\n3,4\n", 3), ("x\n1\n\n3\n\n", 3), ("x,z\n", 0)])
def test_a_row_of_unknowns_keeps_its_place(text, count, tmp_path, capsys):
    hb.fit({"x": [1, 3]}, [0.5, 1.5], algorithm="greedy").save(tmp_path / "m.json")
    (tmp_path / "a.csv").write_text(text)
    assert len(rows_of(capsys, "predict", tmp_path / "m.json", tmp_path / "a.csv")) == 1 + count


def test_a_failure_leaves_the_old_file_whole(model, tmp_path, monkeypatch, either_reader):
    data, output = tmp_path / "a.csv", tmp_path / "out.csv"
    data.write_text(text := PATH.read_text() + "Dream,1\n")
    output.write_text("old")

    def full_disk(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    for source, target in ((data, data), (data, output), (PATH, output)):
        if source == PATH:
            monkeypatch.setattr(os, "fsync", full_disk)
        with pytest.raises(SystemExit, match="2"):
            main(["predict", model, str(source), "-o", str(target)])
    assert (data.read_text(), output.read_text()) == (text, "old")
    assert len(list(tmp_path.iterdir())) == 3


def test_inspect_shows_each_column_even_a_refused_one(tmp_path, capsys):
    (tmp_path / "a.csv").write_text("size;day;kind\n1,5;01/02/2024;a\n?;03/04/2024;a\n2;05/06/2024;b\n")
    main(["inspect", str(tmp_path / "a.csv")])
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[0] == "3 rows, 3 columns"
    assert lines[3] == "size number (decimal comma) 1 (?) 1.5 to 2"
    assert lines[4].startswith("day refused") and "`dates`" in lines[4]
    assert lines[5] == "kind category 0 2 levels: a (2), b (1)"


def test_row_labels_are_written_back(model, tmp_path, capsys):
    pl.read_csv(PATH).with_row_index("", 7).write_csv(tmp_path / "a.csv")
    assert [row[0] for row in rows_of(capsys, "predict", model, tmp_path / "a.csv")[:3]] == ["column_1", "7", "8"]
