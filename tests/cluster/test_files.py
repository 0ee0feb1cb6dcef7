"""Folders, patterns and large files give the tree of one file with the same rows."""

import subprocess
import sys

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from partitions import pieces_of
from support import EXAMPLES

import hornbeam as hb
from hornbeam import progress_bar
from hornbeam.cluster import listing, parts, text_ranges
from hornbeam.cluster.running import Runner
from hornbeam.data import limits
from hornbeam.data.reading import Reading
from hornbeam.notices import watched

GREEDY = {"algorithm": "greedy", "max_depth": 3}
pytestmark = [pytest.mark.usefixtures("in_levels"), pytest.mark.filterwarnings("ignore:Column .code. is read as")]


@pytest.fixture(scope="module")
def frame():
    rng, n = np.random.default_rng(0), 3000
    x, kind = rng.normal(size=n), rng.choice(["plain", 'a "quoted", level', "two\nlines", "年齢"], n)
    y = np.where(x + (kind == "two\nlines") + rng.normal(size=n) > 0.5, "yes", "no")
    codes = np.append(rng.choice(["1.10", "1.1", "2.5"], n - 5), ["other"] * 5)  # numbers, in all but the last rows
    return pd.DataFrame({"x": np.where(rng.random(n) < 0.1, np.nan, x), "kind": kind, "code": codes, "y": y})


def in_memory(frame, path, **writing):
    frame.to_csv(path, index=False, **writing)
    return hb.fit(path, "y", **GREEDY)


def assert_alike(found, expected):
    assert found.features == expected.features
    assert found.to_text(full=True) == expected.to_text(full=True)
    assert [column.levels for column in found._tree.schema.columns] == [
        column.levels for column in expected._tree.schema.columns
    ]


def test_a_folder_that_dask_wrote(frame, tmp_path):
    """Its index is no predictor, and part.10 comes after part.9."""
    dd.from_pandas(frame, 12).to_parquet(tmp_path, write_metadata_file=True)
    tree = hb.fit(tmp_path, "y", **GREEDY)
    assert_alike(tree, hb.fit(frame, "y", **GREEDY))
    assert tree.predict(str(tmp_path / "*.parquet")).tolist() == tree.predict(frame).tolist()


def test_folders_named_after_a_columns_values(frame, tmp_path):
    frame.to_parquet(tmp_path, partition_cols=["y"], index=False)
    assert_alike(hb.fit(tmp_path, "y", **GREEDY), hb.fit(frame, "y", **GREEDY))


def test_a_folder_of_csv_files(frame, tmp_path):
    (folder := tmp_path / "rows").mkdir()
    for number, piece in enumerate(pieces_of(frame, 0)):
        piece.iloc[:, :: -1 if number > 2 else 1].to_csv(folder / f"{number}.csv{'.gz' * (number % 2)}", index=False)
    (folder / "README.md").write_text("Notes")
    tree = hb.fit(folder, "y", **GREEDY)
    assert_alike(tree, in_memory(frame, tmp_path / "all.csv"))
    assert tree.notes[0] == "Left out 'README.md': not Parquet or CSV."
    assert tree.score(folder) == pytest.approx(tree.score(tmp_path / "all.csv"))


@pytest.mark.parametrize("writing", [{}, {"sep": ";", "lineterminator": "\r\n", "encoding": "utf-8-sig"}])
def test_one_csv_file_is_cut_between_rows(frame, tmp_path, monkeypatch, writing):
    monkeypatch.setattr(text_ranges, "RANGE_BYTES", 9001)
    expected = in_memory(frame, path := tmp_path / "all.csv", **writing)
    assert len(listing.parts_of(path, Reading(), "y", Runner(None))) > 10
    assert_alike(hb.fit(path, "y", scheduler="local", **GREEDY), expected)


def test_a_file_too_large_for_memory_is_fitted_as_its_error_says(frame, tmp_path, monkeypatch):
    expected = in_memory(frame, tmp_path / "all.csv")
    frame.to_parquet(tmp_path / "all.parquet")
    monkeypatch.setattr(text_ranges, "RANGE_BYTES", 30_000)
    monkeypatch.setattr(limits, "memory", lambda: 40_000)
    for path in tmp_path.iterdir():
        with pytest.raises(hb.DataError, match="too large.*`scheduler`"):
            hb.fit(path, "y", **GREEDY)
        assert_alike(hb.fit(path, "y", scheduler="local", **GREEDY), expected)


def test_what_the_workers_decide_about_files_is_said_once(frame, tmp_path):
    dd.from_pandas(frame.drop(columns="code"), 3).to_csv(tmp_path)
    tree = hb.fit(tmp_path, "y", **GREEDY)
    assert tree.features == ["x", "kind"] and sum("an index without a name" in note for note in tree.notes) == 1


def test_a_fault_deep_in_a_file_is_named_by_its_line(tmp_path, monkeypatch):
    monkeypatch.setattr(text_ranges, "RANGE_BYTES", 5000)
    lines = ["x,y", *(f"{at}.5,{at % 2}" for at in range(3000))]
    lines[2500] = "oops,1"
    (path := tmp_path / "all.csv").write_text("\n".join(lines))
    with pytest.raises(hb.DataError, match="row 2501 of all.csv has 'oops'"):
        hb.fit(path, "y", scheduler="local")


def test_files_that_do_not_make_a_table(frame, tmp_path):
    with pytest.raises(hb.DataError, match="no Parquet or CSV file in"):
        hb.fit(tmp_path, "y")
    with pytest.raises(hb.DataError, match="no Parquet or CSV file that matches"):
        hb.fit(tmp_path / "*.csv", "y")
    frame.to_parquet(tmp_path / "a.parquet")
    frame.drop(columns="x").to_parquet(tmp_path / "b.parquet")
    with pytest.raises(hb.DataError, match="a.parquet and b.parquet differ in their columns: only one has 'x'"):
        hb.fit(tmp_path, "y")
    (tmp_path / "b.parquet").write_bytes((tmp_path / "a.parquet").read_bytes()[:500])
    with pytest.raises(hb.DataError, match="In b.parquet: "):
        hb.fit(tmp_path, "y")
    frame.to_csv(tmp_path / "c.csv")
    with pytest.raises(hb.DataError, match="c.csv is not Parquet"):
        hb.fit(tmp_path, "y")


def test_a_file_that_changes_during_a_fit_stops_it(frame, tmp_path):
    frame.to_parquet(path := tmp_path / "a.parquet")

    def shorten(stage, share_done):
        if stage == "Growing, depth 1" and not share_done:
            frame.iloc[:10].to_parquet(path)

    with watched(shorten), pytest.raises(hb.DataError, match="changed"):
        hb.fit(tmp_path, "y", **GREEDY)


def test_a_partitions_stamp_follows_its_order(frame):
    stamps = [parts.FramePart(rows, 0).stamp() for rows in (frame, frame.copy(), frame.iloc[::-1])]
    assert stamps[0] == stamps[1] != stamps[2]


def test_the_command_line(hornbeam, tmp_path):
    arguments = "fit", EXAMPLES / "penguins.csv", "--target", "species"
    assert hornbeam(*arguments, "--scheduler", "local")[:2] == (0, hornbeam(*arguments)[1])
    assert "'local' or an address" in hornbeam(*arguments, "--scheduler", "lokal")[2]
    assert "--report is not available" in hornbeam(*arguments, "--scheduler", "local", "--report", tmp_path / "r")[2]


def test_dask_is_needed_only_for_partitions():
    script = f"""
import sys
import hornbeam as hb
hb.fit({str(EXAMPLES / "weather_nominal.csv")!r}, "play")
assert "dask" not in sys.modules
sys.modules["dask"] = None
hb.fit({str(EXAMPLES)!r}, "play")
"""
    error = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert error.strip().endswith("needs Dask: install hornbeam with its extra `dask`.")


def test_a_fit_from_python_shows_its_progress_on_a_terminal(frame, monkeypatch, capsys):
    monkeypatch.setattr(progress_bar, "PATIENCE", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    hb.fit(dd.from_pandas(frame, npartitions=3), "y", **GREEDY)
    drawn = capsys.readouterr().err
    assert "%" in drawn and drawn.endswith("\r\033[K")


@pytest.mark.parametrize(
    "log, name",
    [
        ("_delta_log/00000000000000000001.json", "Delta Lake"),
        ("metadata/v2.metadata.json", "Iceberg"),
        (".hoodie/hoodie.properties", "Hudi"),
        ("_spark_metadata/0", "Spark"),
    ],
)
def test_a_folder_whose_log_says_which_files_count_is_refused(log, name, frame, tmp_path):
    frame.to_parquet(tmp_path / "table" / "data", partition_cols=["code"])
    (tmp_path / "table" / log).parent.mkdir()
    (tmp_path / "table" / log).write_text("{}")
    for where in ("", "table", "table/data/code=2.5", "table/**/*.parquet"):
        with pytest.raises(hb.DataError, match=f"table is a {name}"):
            hb.fit(tmp_path / where, "y")


def test_a_linked_partition_is_read_once(frame, tmp_path):
    frame.to_parquet(table := tmp_path / "table", partition_cols=["y"], index=False)
    (table / "y=yes").rename(tmp_path / "elsewhere")
    for name, target in {"y=yes": tmp_path / "elsewhere", "latest": "y=no", "y=no/loop": table, "up": ".."}.items():
        (table / name).symlink_to(target)
    assert_alike(hb.fit(table, "y", **GREEDY), hb.fit(frame, "y", **GREEDY))


def test_parts_of_a_parquet_file_cross_its_row_groups(frame, tmp_path, monkeypatch):
    monkeypatch.setattr(listing, "PART_CELLS", 3000)
    frame = frame.astype({"kind": pd.CategoricalDtype(frame["kind"].unique(), ordered=True)})
    frame.set_index(pd.Index(np.arange(3000) ** 2, name="id")).to_parquet(tmp_path / "a.parquet", row_group_size=700)
    assert_alike(hb.fit(tmp_path, "y", **GREEDY), hb.fit(frame, "y", **GREEDY))
