"""An example table, saved as people save it, gives the clean table's tree and predictions."""

import csv
import gzip
import io
import re
import unicodedata

import numpy as np
import pandas as pd
import polars as pl
import pyarrow.csv
import pytest
from support import EXAMPLES

import hornbeam as hb
from hornbeam.data.inputs import training_table

PATH = EXAMPLES / "penguins.csv"
TEXT = PATH.read_text()
HEADER, *ROWS = csv.reader(io.StringIO(TEXT))
NUMBERS = range(1, 5)


def joined(rows=ROWS, header=HEADER, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows([header, *rows] if header else rows)
    return text.getvalue()


def with_numbers(write):
    return [[write(cell) if at in NUMBERS and cell else cell for at, cell in enumerate(row)] for row in ROWS]


def german(cell):
    return f"{float(cell):,}".removesuffix(".0").translate(str.maketrans(".,", ",."))


SUMS = [sum(float(row[at] or 0) for row in ROWS) for at in NUMBERS]
FORMS = {
    "semicolons": joined(delimiter=";"),
    "tabs": joined(delimiter="\t"),
    "aligned with spaces": "".join("".join(f"{cell or 'NA':>19}" for cell in row) + " \n" for row in [HEADER, *ROWS]),
    "write.table of R": joined([[f"{at}", *row] for at, row in enumerate(ROWS)], delimiter=" ", quoting=csv.QUOTE_ALL),
    "bars": joined(delimiter="|"),
    "byte-order mark": "\ufeff" + TEXT,
    "windows line ends": joined(lineterminator="\r\n"),
    "old mac line ends": joined(lineterminator="\r"),
    "no last line end": TEXT.rstrip(),
    "all quoted": joined(quoting=csv.QUOTE_ALL),
    "spaces before quotes": joined(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "spaces": TEXT.replace(",", " , "),
    "stated separator": "sep=;\n" + joined(delimiter=";"),
    "titles": "Penguins, Palmer Station\nExported by: Ana\n\n" + TEXT,
    "padded titles": "Penguins,,,,,,\nYear,2009,,,,,\n,,,,,,\n" + TEXT,
    "comments": "# a, b, c, d, e, f, g\n# more\n" + TEXT.replace("\nDream", "\n# checked\nDream", 1),
    "units row": joined([["", "mm", "mm", "mm", "g", "", ""], *ROWS]),
    "a rule below the header": joined([["-" * len(name) for name in HEADER], *ROWS]) + "\n(344 rows affected)\n",
    "a unit in one column": joined([["", "$", "-", "", "", "", ""], *ROWS]),
    "units in words": joined([["", "years", "count", "mmol/L", "U/L", "", ""], *ROWS]),
    "empty lines": TEXT.replace("\nDream", "\n\nDream") + "\n\n",
    "empty rows": TEXT.replace("\nDream", "\n,,,,,,\nDream") + ",,,,,,\n",
    "empty columns": joined([["", *row, "", ""] for row in ROWS], ["", *HEADER, "", ""]),
    "closing separators": joined([[*row, ""] for row in ROWS]),
    "total row": joined([*ROWS, ["Total", *SUMS, "", ""]]),
    "total row without a label": joined([*ROWS, ["", *SUMS, "", ""]]),
    "notes below": TEXT + "\nSource: Palmer Station\n",
    "joined files": joined([*ROWS[:100], HEADER, *ROWS[100:]]),
    "joined files with marks": joined([*ROWS[:100], ["\ufeffisland", *HEADER[1:]], *ROWS[100:]]),
    "padded notes": TEXT + ",,,,,,\nSource: Palmer Station,,,,,,\nCollected by the station in three seasons,,,,,,\n",
    "units in brackets": joined([["(name)", "[mm]", "[mm]", "[mm]", "[gram]", "-", ""], *ROWS]),
    "types and roles of Orange": joined([[*"dccccdd"], [*[""] * 6, "class"], *ROWS], delimiter="\t"),
    "index": joined([[at, *row] for at, row in enumerate(ROWS)], ["", *HEADER]),
    "row labels of R": joined([[f"p{at}", *row] for at, row in enumerate(ROWS)], quoting=csv.QUOTE_ALL),
    "decimal commas": joined(with_numbers(german), delimiter=";"),
    "quoted decimal commas": joined(with_numbers(german)),
    "thousands": joined(with_numbers(lambda cell: f"{float(cell):,}".removesuffix(".0"))),
    "thin spaces": joined(with_numbers(lambda cell: f"{float(cell):,}".replace(",", "\u202f"))),
    "currency": joined(with_numbers(lambda cell: f"${float(cell):,.2f}")),
    "per cent": joined(with_numbers(lambda cell: f"{cell} %")),
    "units": joined(with_numbers(lambda cell: f"{cell} mm")),
    **{
        f"blank as {marker}": joined([[cell or marker for cell in row] for row in ROWS])
        for marker in ("NA", "N/A", "NaN", "null", "?", "#N/A")
    },
}


@pytest.fixture(scope="module")
def clean():
    return hb.fit(PATH, "species", algorithm="greedy")


def check(clean, data, **reading):
    assert hb.fit(data, "species", algorithm="greedy", **reading).to_text(full=True) == clean.to_text(full=True)
    assert clean.predict(data, **reading).tolist() == clean.predict(PATH).tolist()


@pytest.mark.parametrize("form", FORMS)
def test_delimited_forms(form, clean, tmp_path, either_reader):
    path = tmp_path / "data[1].csv"
    path.write_bytes(FORMS[form].encode())
    check(clean, path)


def test_other_formats(clean, tmp_path):
    frame = pl.read_csv(PATH)
    frame.write_parquet(tmp_path / "a.parquet")
    frame.write_ndjson(tmp_path / "a.jsonl")
    frame.write_json(tmp_path / "a.json")
    frame.to_pandas().to_json(tmp_path / "columns.json", indent=2)
    frame.to_pandas().to_json(tmp_path / "records.json", indent=2, orient="records")
    frame.to_pandas().to_stata(tmp_path / "a.dta", write_index=False)
    for order in ("le", "be"):
        (tmp_path / f"unicode {order}.txt").write_bytes(("\ufeff" + FORMS["tabs"]).encode(f"utf-16-{order}"))
    frame.write_excel(tmp_path / "a.XLSX", position="B3")
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(TEXT.encode()))
    kinds = ["numeric" if at in NUMBERS else "{" + ", ".join({row[at] for row in ROWS} - {""}) + "}" for at in range(7)]
    head = "".join(f"@ATTRIBUTE '{name}' {kind}\n" for name, kind in zip(HEADER, kinds, strict=True))
    body = joined([[cell or "?" for cell in row] for row in ROWS], None)
    (tmp_path / "a.arff").write_text(f"% Penguins\n@relation penguins\n{head}@data\n{body}")
    for path in list(tmp_path.iterdir()):
        check(clean, path)
        check(clean, path.rename(tmp_path / "no_suffix"))


def test_tables_in_memory(clean):
    frame, table = pd.read_csv(PATH), pl.read_csv(PATH)
    for data in (
        frame,
        frame.convert_dtypes(),
        frame.convert_dtypes(dtype_backend="pyarrow"),
        frame.astype(object),
        frame.astype({"island": "category", "sex": "category", "species": "category"}),
        pd.read_csv(io.StringIO(FORMS["index"])),
        pd.read_csv(PATH, dtype=str, keep_default_na=False),
        table,
        table.lazy(),
        table.cast({"island": pl.Categorical}),
        pyarrow.csv.read_csv(PATH),
        table.to_dicts(),
        table.to_dict(as_series=False),
    ):
        check(clean, data)


def test_sheets(clean, tmp_path):
    import xlsxwriter

    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        pl.DataFrame({"x": [0.1 + 0.2, 1e-12], "code": ["007", "8"], "y": ["a", "b"]}).write_excel(book, "First")
        pl.read_csv(PATH).write_excel(book, "Birds")
    check(clean, tmp_path / "a.xlsx", sheet="birds")
    check(clean, tmp_path / "a.xlsx", sheet=2)
    table = training_table(tmp_path / "a.xlsx", "y")
    np.testing.assert_allclose(table.features.column(0), [0.3, 1e-12], rtol=1e-15)
    assert table.schema.columns[1].levels == ("007", "8")
    with pytest.raises(hb.DataError, match="Did you mean 'Birds'"):
        hb.fit(tmp_path / "a.xlsx", "species", sheet="Bird")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_another_encoding_is_named(encoding, tmp_path, either_reader):
    path = tmp_path / "a.csv"
    path.write_bytes(TEXT.replace("Chinstrap", "Zügel").encode(encoding))
    with pytest.raises(hb.DataError, match="`encoding`"):
        hb.fit(path, "species")
    assert "Zügel" in hb.fit(path, "species", algorithm="greedy", encoding=encoding).classes


def test_no_header(clean, tmp_path, either_reader):
    path = tmp_path / "a.csv"
    path.write_text(joined(header=None))
    with pytest.raises(hb.DataError, match="`header`"):
        hb.fit(path, "species")
    tree = hb.fit(path, "x6", header=False, algorithm="greedy")
    assert tree.predict(path, header=False).tolist() == clean.predict(path, header=False).tolist()
    assert tree.score(path, header=False) == clean.score(PATH)
    with pytest.raises(hb.DataError, match="`header`"):
        tree.predict(path)


@pytest.mark.parametrize("row", ["Dream,1,2", "Dream,1,2,3,4,male,Adelie,extra", 'Dream,"1,2,3,4,male,Adelie'])
@pytest.mark.parametrize("line", [2, 300, 346])
def test_a_ragged_row_is_named_by_its_line(row, line, tmp_path, either_reader):
    lines = TEXT.splitlines()
    lines.insert(line - 1, row)
    (tmp_path / "a.csv").write_text("\n".join(lines) + "\n")
    with pytest.raises(hb.DataError, match=f"Line {line} "):
        hb.fit(tmp_path / "a.csv", "species")


def test_quoted_breaks_and_untidy_levels(tmp_path, either_reader):
    names = {"Dream": 'Île "du"\nrêve, 5', "Biscoe": "年齢"}
    rows = [[names.get(row[0], row[0]), *row[1:]] for row in ROWS]
    for row in rows[::3]:
        row[0] = unicodedata.normalize("NFD", row[0]) + " "
    (tmp_path / "a.csv").write_bytes(joined(rows).encode())
    table = training_table(tmp_path / "a.csv", "species")
    assert table.schema.columns[0].levels == ("Torgersen", *names.values())
    assert np.bincount(table.features.column(0).astype(int)).tolist() == [52, 124, 168]


@pytest.mark.parametrize(
    "late, kind, last",
    [("2.5", "number", 2.5), ("007", "category", 0), ("NA", "number", np.nan), ("", "number", np.nan)],
)
def test_a_late_cell_counts_as_much_as_an_early_one(late, kind, last, tmp_path, either_reader):
    (tmp_path / "a.csv").write_text("y,x\n" + "".join(f"a,{at}\n" for at in range(1, 400)) + f"b,{late}\n")
    table = training_table(tmp_path / "a.csv", "y")
    assert table.schema.columns[0].kind == kind
    np.testing.assert_equal(table.features.column(0)[-1], last)


def test_repeated_and_empty_names():
    table = training_table(io.StringIO("a,a,,y\n1,2,3,u\n4,5,6,v\n"), "y")
    assert table.schema.names == ["a", "a_2", "column_3"]


@pytest.mark.parametrize(
    "text",
    [
        "word,count,y\ncat,3,1\ndog,4,0\ntotal,2,1\n",
        "# of rooms,price,y\n1,3,1\n2,4,0\n3,2,1\n",
        "y,2019,2020\na,3,1\nb,4,0\na,2,1\n",
        "colour,y\nred,a\n,b\nblue,a\n",
        "tags;y\na,b;1\nc,d;0\ne,f;1\n",
        "a,y\r\r\nu,p\r\r\nv,q\r\r\nw,r\r\r\n",
        "x,y\n#1,a\n#2,b\n#3,a\n",
    ],
)
def test_rows_that_only_look_like_clutter_are_kept(text):
    table = training_table(io.StringIO(text), "y")
    assert table.n_rows == 3
    assert {*table.schema.names, "y"} == set(re.split("[,;]", text.splitlines()[0]))
