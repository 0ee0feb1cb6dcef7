"""A row that may be data is kept or refused by its line, and a file's size never changes what it means."""

import gzip
import io
import random

import numpy as np
import pytest

import hornbeam as hb
from hornbeam.data import delimited
from hornbeam.data.formats import read_batches, read_file
from hornbeam.data.inputs import training_table
from hornbeam.data.levels import as_text
from hornbeam.data.reading import Reading

pytestmark = pytest.mark.filterwarnings("ignore::hornbeam.HornbeamWarning")

CARS = "".join(
    f"{price},{doors},{seats},{'yes' if seats > 2 else 'no'}\n"
    for price in ("high", "low")
    for doors in (2, 3, 4)
    for seats in (2, 4)
)
TOWNS = "".join(f"{town},{at},{at * at % 17}\n" for at, town in enumerate(["Oslo", "Rome", "Bern"] * 20))


def rows_of(text, target=None, **reading):
    source = read_file(io.StringIO(text), Reading(**reading), target)
    columns = [as_text(source.column(at, literal=True)) for at in range(len(source.names))]
    return list(zip(*([cells.texts[code] for code in cells.values] for cells in columns), strict=True))


@pytest.mark.parametrize("first", ["high,5more,more,yes", "high,5more,more,", ",many,more,", "m,m,l,yes", ",,,no"])
def test_a_first_row_of_words_gets_its_answer(first, either_reader):
    tree = hb.fit(io.StringIO("price,doors,seats,y\n" + CARS), "y", categorical=["doors", "seats"], algorithm="greedy")
    answers = tree.predict(io.StringIO(f"price,doors,seats,y\n{first}\n" + 3 * CARS))
    assert answers[1:].tolist() == [line.split(",")[-1] for line in 3 * CARS.split()]


@pytest.mark.parametrize(
    "last", ["\nNew York,,\n", "\nSan Luis Obispo,,\n", "total,2,\n", "Total,3,4\n", "#7,1,2\n", ",,\nOslo,,\n"]
)
def test_a_last_row_that_may_be_data_is_kept(last, either_reader):
    assert rows_of("town,x,z\n" + TOWNS + last)[60:] == [tuple(last.split("\n")[-2].split(","))]


@pytest.mark.parametrize(
    "text, line",
    [
        ("town,x,z\n" + TOWNS + "\nOslo,1\n", "Line 63 "),
        ("town,x,z\n" + TOWNS + "\nNew York\n", "Line 63 "),
        ("town,x,z\n" + TOWNS + "\nSource: us\n\nOslo,1,2\n", "Line 63 "),
        ("id,x,z\n#1,1,2\n#2,3\n#3,4,5\n#4,4,5\n", "Line 3 "),
        ("town,x,z\nOslo,1,10\nRome,2,20\n,3,30\n", "row 4"),
        ("town,x,z\nOslo,1,1\nRome,1,0\ntotal,2,7\n", "row 4"),
        ("colour,kind\nstring,string\n" + "red,big\nblue,small\n" * 3, "Line 2 "),
    ],
)
def test_a_doubtful_row_is_refused_by_its_line(text, line, either_reader):
    with pytest.raises(hb.DataError, match=line):
        rows_of(text)


@pytest.mark.parametrize(
    "text, reading, count",
    [
        ("0,1\n5,3\n0,1\n2,2\n", {}, 3),
        ("x,z,y\n1,10,\n2,20,\n3,30,\n", {}, 3),
        ("#1,a\n#2,b\n#3,a\n", {"header": False}, 3),
        ("x,z\n1,2\n3,4\n5,6\n\nPreliminary\n", {}, 3),
        (",\n1,2\n3,4\n", {"header": False}, 3),
        ("x,z\n1,2\n,\n3,4\n,\nSource: our survey,\n", {}, 3),
    ],
)
def test_each_row_is_there_to_be_predicted(text, reading, count):
    assert len(rows_of(text, "y", **reading)) == count


def test_a_first_row_of_dashes_is_kept_and_pointed_out():
    with pytest.warns(hb.HornbeamWarning, match="Line 2 holds only dashes"):
        assert len(rows_of("town,x,z\n,-,-\n" + TOWNS, "y")) == 61


def test_the_types_and_roles_of_orange_are_no_classes(either_reader):
    text = "colour\tkind\ndiscrete\tdiscrete\n\tclass\n" + "red\tbig\nblue\tsmall\n" * 20
    assert hb.fit(io.StringIO(text), "kind").classes == ["big", "small"]


@pytest.mark.parametrize(
    "row, target",
    [("{x},{z},{y}", "tall"), ("{x},{z},{at}", -1), ("p{at},{x},{y}", "tall"), ("{y},{y}", 1), ("2024-01-1{z},{y}", 1)],
)
def test_a_first_row_like_the_others_is_no_header(row, target):
    lines = [row.format(at=at, x=at * 7 % 10 + 3.1, z=at * 3 % 7, y=["tall", "short"][at % 2]) for at in range(30)]
    with pytest.raises(hb.DataError, match="`header`"):
        hb.fit(io.StringIO("\n".join(lines)), target)
    assert len(rows_of("\n".join(lines), header=False)) == 30
    assert len(rows_of("\n".join(lines), header=True)) == 29


@pytest.mark.parametrize("header", ["town,0,1", "town,2019,2024", "town,450.5,900.5", "Oslo,x,z"])
def test_names_may_be_numbers(header):
    assert len(rows_of(f"{header}\n{TOWNS}")) == 60


@pytest.mark.parametrize(
    "odd", [{3: '"see you'}, {3: '"hi" he said'}, {3: '"see', 40: 'you"'}, {3: '5" disk', 9: '3" disk'}, {299: '"'}]
)
@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (0, 2, 1)])
def test_a_lone_quote_in_tsv_is_text(odd, order, either_reader):
    rows = [("y", "message", "hour"), *(("ab"[at % 2], odd.get(at, "see you"), str(at)) for at in range(300))]
    rows = [tuple(row[at] for at in order) for row in rows]
    assert rows_of("".join("\t".join(row) + "\n" for row in rows)) == rows[1:]


def test_quoted_tsv_keeps_its_breaks(either_reader):
    text = "a\tb\n" + '1\t"two\nlines"\n"x\ty"\t"say ""hi"""\n' * 30
    assert rows_of(text) == [("1", "two\nlines"), ("x\ty", 'say "hi"')] * 30


def test_spaces_that_do_not_line_up_name_the_option():
    with pytest.raises(hb.DataError, match="`separator`"):
        hb.fit(io.StringIO("size  y\n1     a\n22    b\n"), "y")
    assert rows_of("size  y\n1     a\n22    b\n", separator=" ") == [("1", "a"), ("22", "b")]
    assert rows_of("body mass\n50 g\n70 g\n90 g\n") == [("50 g",), ("70 g",), ("90 g",)]


def test_a_name_that_begins_like_a_packed_file(tmp_path):
    (tmp_path / "a.csv").write_text("x^2,y\n" + "x^2,a\nx^3,b\n" * 50_000)
    assert training_table(tmp_path / "a.csv", "y").n_rows == 100_000


@pytest.mark.parametrize("packed", [False, True])
def test_a_code_after_many_amounts_is_not_merged(packed, tmp_path):
    text = ("x,y\n" + "".join(f"{at % 500}.9,a\n" for at in range(70_000)) + "038.9,b\n").encode()
    (tmp_path / "a.csv").write_bytes(gzip.compress(text) if packed else text)
    assert {"38.9", "038.9"} < set(training_table(tmp_path / "a.csv", "y").schema.columns[0].levels)


def test_a_total_is_told_from_the_last_batch(either_reader, monkeypatch):
    monkeypatch.setattr(delimited, "BATCH", 20_000)
    text = "town,x,z\n" + "Oslo,1,2\n" * 9000 + "Total,9000,18000\n"
    assert sum(batch.n_rows for batch in read_batches(io.StringIO(text), Reading(), "y")) == 9000


CELLS = {
    "whole": lambda rng: str(rng.randrange(50)),
    "decimal": lambda rng: f"{rng.uniform(-9, 9):.2f}",
    "version": lambda rng: rng.choice(["1.1", "1.2", "2.5"]),
    "thousands": lambda rng: f"{rng.randrange(1, 99)}.{rng.randrange(100, 999)}",
    "word": lambda rng: rng.choice(["red", "blue", '"a, b"', "0 07", "+1"]),
}
ODD_CELLS = ["", " ", '""', "NA", "nan", "inf", "007", " 038.9", "+4412345678", "1.10", "2.5", "1e3", " 7", "7 ", '"7"']
ODD_CELLS += ["9007199254740993", "16777217", '5" disk', '"a"b', '"open', '"two\nlines"', "a\rb", "\ufeff1", "oops"]
ODD_ROWS = ["", " ", ",,", " , , ", '"","",""', "# a remark", "a,b,y", "1,2", "1,2,3,4", "1,2,u,", "\nSource: us,,"]


def outcome(path, **options):
    try:
        table, unlabelled = training_table(path, "y", **options), rows_of(path.read_bytes().decode(), "label")
    except hb.DataError:
        return "refused"
    columns = [(column.kind, column.levels, column.has_blanks) for column in table.schema.columns]
    values = [np.asarray(table.features.column(at), float).astype(str).tolist() for at in range(len(columns))]
    return columns, values, table.y.tolist(), unlabelled


@pytest.mark.parametrize("seed", range(2))
def test_size_never_changes_a_reading(seed, tmp_path, monkeypatch):
    rng, path, n_read = random.Random(seed), tmp_path / "a.csv", 0
    monkeypatch.setattr(delimited, "BATCH", 300)
    monkeypatch.setattr("hornbeam.data.bulk._SCANNED_BYTES", 997)
    for _ in range(50):
        writers = rng.choices(list(CELLS.values()), k=2)
        rows = [[*(write(rng) for write in writers), rng.choice("uv")] for _ in range(320)]
        for _ in range(rng.randrange(3)):
            rows[rng.choice([-1, rng.randrange(320)])][rng.randrange(3)] = rng.choice(ODD_CELLS)
        for _ in range(rng.randrange(3)):
            rows.insert(rng.choice([len(rows), rng.randrange(320)]), [rng.choice(ODD_ROWS)])
        text = rng.choice(["\n", "\r\n"]).join(map(",".join, [["a,b,y"], *rows, *[[""]] * rng.randrange(2)]))
        path.write_bytes(text.replace(",", rng.choice(",,;\t")).encode())
        options, found = rng.choice([{}, {}, {"categorical": ["a"]}]), []
        for size in (10**6, 100):
            monkeypatch.setattr(delimited, "SMALL_FILE", size)
            found.append(outcome(path, **options))
        assert found[0] == found[1]
        n_read += found[0] != "refused"
    assert n_read > 15
