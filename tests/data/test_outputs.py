"""A file that a command writes has the format that its name says, and a read-only one stays as it is."""

import datetime as dt
import zipfile

import polars as pl
import pytest
from support import EXAMPLES

import hornbeam as hb
from hornbeam.export import predictions

PATH = EXAMPLES / "penguins.csv"
READERS = {
    "out.parquet": pl.read_parquet,
    "OUT.XLSX": pl.read_excel,
    "out.csv.gz": pl.read_csv,
    "out.tsv": lambda path: pl.read_csv(path, separator="\t"),
}


@pytest.fixture
def model(tmp_path):
    hb.fit({"x": [1, 3]}, [7, 8], algorithm="greedy").save(tmp_path / "model.json")
    return tmp_path / "model.json"


@pytest.mark.parametrize("name", READERS)
@pytest.mark.parametrize("writer", ["write_csv", "write_parquet", "write_excel"])
def test_predictions_take_the_format_of_their_name(name, writer, hornbeam, tmp_path, either_reader, monkeypatch):
    monkeypatch.setattr("hornbeam.data.formats._BATCH_CELLS", 1000)
    tree, table = hb.fit(PATH, "species", algorithm="greedy", max_depth=3), pl.read_csv(PATH)
    tree.save(tmp_path / "m.json")
    getattr(table, writer)(tmp_path / "rows.x")
    assert (
        hornbeam("predict", tmp_path / "m.json", tmp_path / "rows.x", "--probabilities", "-o", tmp_path / name)[0] == 0
    )
    written = READERS[name](tmp_path / name)
    assert written.select(table.columns).rows() == table.rows()
    assert written["prediction"].to_list() == tree.predict(PATH).tolist()
    assert written["probability_Gentoo"].to_list() == pytest.approx(tree.predict_proba(PATH)[:, 2], rel=1e-15)


@pytest.mark.parametrize("name", ["out.parquet", "OUT.XLSX"])
def test_text_stays_text(name, model, hornbeam, tmp_path, either_reader):
    notes = ["=1+1", "{=A1}", "https://example.org", "<r><t>a</t></r>", "@x", "_x0041_"] * 50
    codes = [*map(str, range(299)), "007"]
    table = pl.DataFrame({"x": [1, 3] * 150, "=note": notes, "code": codes, "id": [str(10**18 + 1)] * 300})
    table.write_csv(tmp_path / "a.csv")
    assert hornbeam("predict", model, tmp_path / "a.csv", "-o", tmp_path / name)[0] == 0
    assert READERS[name](tmp_path / name).equals(table.with_columns(prediction=pl.Series([7, 8] * 150)))
    if name.endswith("XLSX"):
        assert b"</f>" not in zipfile.ZipFile(tmp_path / name).read("xl/worksheets/sheet1.xml")


@pytest.mark.parametrize("name", ["out.parquet", "OUT.XLSX"])
@pytest.mark.parametrize("writer", ["write_parquet", "write_excel"])
def test_dates_stay_dates(name, writer, model, hornbeam, tmp_path):
    table = pl.DataFrame({"x": [1, 3], "day": [dt.date(2024, 1, 2), None], "at": [dt.datetime(2024, 1, 2, 3, 4)] * 2})
    getattr(table, writer)(tmp_path / "rows.x")
    hornbeam("predict", model, tmp_path / "rows.x", "-o", tmp_path / name)
    assert READERS[name](tmp_path / name).drop("prediction").rows() == table.rows()


@pytest.mark.parametrize(
    "text, limit", [("x\n" + "1\n" * 11, "10 rows"), ("x,z\n1," + "a" * 32_768, "32,767 char")], ids=["rows", "cell"]
)
def test_what_a_sheet_cannot_hold_is_refused(text, limit, model, hornbeam, tmp_path, monkeypatch):
    monkeypatch.setattr(predictions, "SHEET_ROWS", 10)
    (tmp_path / "a.csv").write_text(text)
    status, _, error = hornbeam("predict", model, tmp_path / "a.csv", "-o", tmp_path / "out.xlsx")
    assert status == 2 and limit in error and len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    "command",
    [
        "predict MODEL DATA -o out.json",
        "predict MODEL DATA -o out.xls",
        "predict MODEL DATA -o out.parquet.gz",
        "steps MODEL DATA -o out.pdf",
        "steps MODEL DATA -o out.HTML",
        "steps MODEL DATA -o out.txt.gz",
        "rules MODEL -o out.csv",
        "report MODEL -o out.pdf",
        "export MODEL --format sql -o out.pdf",
        "export MODEL --format dot -o out.svg",
        "fit DATA -t species -o out.onnx",
        "fit DATA -t species --report out.docx",
    ],
)
def test_a_name_of_another_format_is_refused(command, model, hornbeam, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, _, error = hornbeam(*({"MODEL": model, "DATA": PATH}.get(word, word) for word in command.split()))
    assert status == 2 and "named for a format" in error and list(tmp_path.iterdir()) == [model]


def test_a_read_only_file_is_not_replaced(model, hornbeam, tmp_path):
    (path := tmp_path / "kept").write_text("old")
    path.chmod(0o444)
    (tmp_path / "link").symlink_to(path)
    for output in (path, tmp_path / "link"):
        assert hornbeam("rules", model, "-o", output)[::2] == (2, f"Error: {output}: The file is read-only\n")
        with pytest.raises(PermissionError):
            hb.load(model).save(output)
    assert path.read_text() == "old"
