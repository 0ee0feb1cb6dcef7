"""One random table in every container: a tree fitted on any predicts the same on every other, as do its exports."""

import csv
import datetime as dt
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from export.engines import module_of, on_duckdb, on_onnx, on_sqlite

import hornbeam as hb
from hornbeam.data.inputs import matching_table

pytestmark = pytest.mark.filterwarnings("ignore:.*had no unit in training")

N = 160
LEVELS = ["red", "café", "men's", "x,y", "年齢", "=1+1", "None", 'a "b"', "two; three"]
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d%b%Y", "%B %d, %Y"]
ZONES = ["America/New_York", "Asia/Kolkata", "Europe/Paris"]
SHEET_FORMATS = {"rate": "0.0%", "day": "yyyy-mm-dd", "seen": "yyyy-mm-dd hh:mm:ss", "clock": "hh:mm:ss"}


class RandomTable:
    def __init__(self, seed):
        rng = np.random.default_rng(seed)

        def moments():
            return [dt.datetime(2024, 1, 1) + dt.timedelta(seconds=s) for s in rng.integers(4 * 10**7, size=N).tolist()]

        self.zone, self.day_form, self.seen_form = ZONES[seed % 3], DATES[seed % 6], DATES[(seed + 3) % 6]
        self.separator, self.blank = ",;\t"[seed % 3], str(rng.choice(["", "NA", "#N/A"]))
        self.unit, self.clock_form = str(rng.choice(["{} g", "${}", "{} €"])), ["%H:%M:%S", "%I:%M:%S %p"][seed % 2]
        columns = {
            "count": rng.integers(-5, 10**6, N).tolist(),
            "real": [float(f"{real:.15g}") for real in rng.normal(size=N) * 10.0 ** rng.integers(-6, 6)],
            "thousandths": ((rng.integers(100, 1000, N) * 10 + 1) / 1000).tolist(),  # in doubt by itself
            "amount": (rng.integers(10**6, size=N) / 100).tolist(),
            "rate": (rng.integers(1000, size=N) / 10).tolist(),
            "day": [moment.date() for moment in moments()],
            "seen": moments(),
            "clock": [moment.time() for moment in moments()],
            "instant": [moment.replace(tzinfo=dt.UTC).astimezone(ZoneInfo(self.zone)) for moment in moments()],
            "member": (rng.random(N) < 0.5).tolist(),
            "level": rng.choice(LEVELS, N).tolist(),
            "code": [f"{code:03}" for code in rng.integers(15, size=N)],
        }
        self.columns = {name: [None if rng.random() < 0.08 else v for v in cells] for name, cells in columns.items()}
        self.columns["y"] = (
            rng.choice(["a", "b", "c"], N).tolist() if seed % 2 else rng.normal(size=N).round(6).tolist()
        )

    def changed(self, **changes):
        """The columns, with a function applied to the filled cells of some."""
        return {
            name: [cell if cell is None or name not in changes else changes[name](cell) for cell in cells]
            for name, cells in self.columns.items()
        }

    def frame(self, **changes):
        return pl.DataFrame(self.changed(**changes)).with_columns(pl.col("instant").dt.convert_time_zone(self.zone))

    def text_rows(self):
        def number(value, form=""):
            return format(value, form).translate(str.maketrans(".,", ",.") if self.separator == ";" else {})

        columns = self.changed(
            **dict.fromkeys(["real", "thousandths"], number),
            amount=lambda value: self.unit.format(number(value, ",.2f")),
            rate=lambda value: number(value) + "%",
            day=lambda day: day.strftime(self.day_form),
            seen=lambda moment: moment.strftime(f"{self.seen_form} {self.clock_form}"),
            clock=lambda time: time.strftime(self.clock_form),
            instant=dt.datetime.isoformat,
            y=lambda y: y if isinstance(y, str) else number(y),
        )
        rows = zip(*columns.values(), strict=True)
        return [
            {name: self.blank if c is None else str(c) for name, c in zip(columns, row, strict=True)} for row in rows
        ]

    def write_csv(self, path, padding):
        with open(path, "w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, [*self.columns, "padding"], padding, delimiter=self.separator)
            writer.writeheader()
            writer.writerows(self.text_rows())
        return path

    def write_workbook(self, path):
        with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as book:
            sheet = book.add_worksheet()
            for at, (name, cells) in enumerate(self.changed(rate=share, instant=dt.datetime.isoformat).items()):
                sheet.write(0, at, name)
                sheet.write_column(1, at, cells, book.add_format({"num_format": SHEET_FORMATS.get(name, "General")}))
        return path

    def containers(self, folder):
        frame = self.frame(rate="{}%".format)
        frame.write_parquet(folder / "t.parquet")
        return {
            "small CSV": self.write_csv(folder / "small.csv", "p"),
            "large CSV": self.write_csv(folder / "large.csv", "p" * 8000),
            "xlsx": self.write_workbook(folder / "t.xlsx"),
            "Parquet": folder / "t.parquet",
            "pandas": frame.to_pandas(),
            "pandas on Arrow": frame.to_pandas(use_pyarrow_extension_array=True),
            "polars": frame,
            "Arrow": frame.to_arrow(),
        }


def share(per_cent):
    return float(Decimal(str(per_cent)) / 100)


def cells_of(data, tree):
    names = tree._tree.schema.names
    features = matching_table(data, tree._tree.schema, columns=range(len(names) - ("padding" in names))).features
    return {name: features.column(index).astype(float) for index, name in enumerate(names) if name != "padding"}


@pytest.mark.parametrize("seed", range(3))
def test_a_table_means_the_same_in_every_container(seed, tmp_path):
    table = RandomTable(seed)
    containers = table.containers(tmp_path)
    trees = {name: hb.fit(data, "y", algorithm="greedy", min_samples_leaf=3) for name, data in containers.items()}
    expected = trees["polars"].predict(containers["polars"]).tolist()
    assert len(trees["polars"]._tree.used_columns) >= 8
    for trained, tree in trees.items():
        own = cells_of(containers[trained], tree)
        for given, data in containers.items():
            np.testing.assert_equal(cells_of(data, tree), own, f"fitted on {trained}, given {given}")
            assert tree.predict(data).tolist() == expected, (trained, given)

        typed = table.frame(rate=share) if trained == "xlsx" else table.frame()  # bare numbers on the training scale
        assert tree.predict(typed).tolist() == expected, trained
        predict = module_of(tree)["predict"]
        assert [predict(row) for row in typed.to_dicts()] == expected, trained
        if "CSV" in trained:
            assert [predict(row) for row in table.text_rows()] == expected, trained
        assert on_onnx(tree.to_onnx(), typed)[0].tolist() == expected, trained
        for dialect, run in ("duckdb", on_duckdb), ("sqlite", on_sqlite):
            assert [answer for (answer,) in run([tree.to_sql(dialect)], typed)] == expected, (trained, dialect)
