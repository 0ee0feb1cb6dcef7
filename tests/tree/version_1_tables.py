"""The files on which the models in version_1/ were fitted, by the release that wrote format 1."""

from decimal import Decimal

import polars as pl
import xlsxwriter

ROWS = range(24)
LABELS = ["low" if row < 12 else "high" for row in ROWS]


def text(cells, labels=LABELS, separator=","):
    def write(folder):
        pl.DataFrame({"x": cells, "y": labels}).write_csv(folder / "t.csv", separator=separator)
        return folder / "t.csv"

    return write


def per_cent_workbook(folder):
    with xlsxwriter.Workbook(folder / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "y"])
        sheet.write_column(1, 0, [row / 50 for row in ROWS], book.add_format({"num_format": "0%"}))
        sheet.write_column(1, 1, LABELS)
    return folder / "t.xlsx"


def long_decimals(folder):
    cells = pl.Series([Decimal(10**18 + 1024 * (row // 6) + row % 2) for row in ROWS], dtype=pl.Decimal(38, 0))
    pl.DataFrame({"x": cells, "y": ["a"] * 6 + ["b"] * 18}).write_parquet(folder / "t.parquet")
    return folder / "t.parquet"


TABLES = {
    "grams": (text([f"{50 * row} g" for row in ROWS]), {}),
    "euros": (text([f"{row + 1}.000,50 EUR" for row in ROWS], separator=";"), {}),
    "thousands": (text([f"{row + 1},500" for row in ROWS], separator=";"), {"decimal": "point"}),
    "per_cents": (text([f"{2 * row}%" for row in ROWS]), {}),
    "per_cent_workbook": (per_cent_workbook, {}),
    "per_cent_target": (text(list(ROWS), [f"{row / 2}%" for row in ROWS]), {}),
    "per_cent_target_by_task": (text(list(ROWS), [f"{row / 40}%" for row in ROWS]), {"task": "regression"}),
    "versions": (text(["1.1", "1.10"] * 6 + ["1.2"] * 12), {}),
    "phones": (text([f"+49151123456{row:02}" for row in ROWS]), {}),
    "long_among_decimals": (text([f"{row}.5" if row < 12 else str(2**53 + row) for row in ROWS]), {}),
    "long_decimals": (long_decimals, {}),
    "long_decimal_codes": (long_decimals, {"categorical": ["x"]}),
    "sas_dates": (text([f"{row + 1:02}JAN2020" for row in ROWS]), {}),
    "dotted_dates": (text([f"03.{row + 1:02}.2024" for row in ROWS], [row**2 + 0.5 for row in ROWS]), {}),
    "short_dates": (text([f"24-03-{row + 1:02}" for row in ROWS]), {}),
    "spss_blanks": (text(["#NULL!", ".a"] * 6 + ["1", "2"] * 6), {}),
}
