"""The default's cuts are as round as the rows allow, and no row changes its leaf."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from engine import fit, random_table
from scipy import sparse

import hornbeam as hb
from hornbeam.data.schema import Column
from hornbeam.data.table import Dense, Sparse
from hornbeam.learn.auto import round_cuts as module
from hornbeam.learn.auto.round_cuts import round_cuts, with_round_cuts
from hornbeam.tree.routing import visits
from hornbeam.tree.soundness import check_tree

NUMBER, WHOLE = Column("x"), Column("x", is_whole=True)


def rounded(column, low, cut, high):
    return round_cuts(*np.array([[cut], [low], [high]], float), np.zeros(1, int), [column])[0]


@pytest.mark.parametrize(
    ("column", "low", "cut", "high", "expected"),
    [
        (WHOLE, 0, 0.5, 1, 0),
        (WHOLE, 1984, 1984.9, 1985, 1984),
        (WHOLE, -3, -2.5, -2, -3),
        (WHOLE, 52341, 52400, 58712, 55000),
        (WHOLE, 10**15, 10**15 + 0.5, 10**15 + 1, 10**15),
        (WHOLE, -math.inf, math.nextafter(3, 0), 3, 2),
        (NUMBER, 11.3, 13.8, 14.2, 14),
        (NUMBER, 11.3, 12.1, 14.2, 12),
        (NUMBER, -7.1, 40, 93.2, 0),
        (NUMBER, 0.117, 0.12345, 0.129, 0.12),
        (NUMBER, 1.7, 1.75, 1.8, 1.7),
        (NUMBER, np.float32(1.6), 1.68, np.float32(1.7), 1.65),  # both cells lie just above their decimals
        (NUMBER, 0.21, 0.29, 0.1 + 0.2, 0.25),
        (NUMBER, 487.13, 487.13, math.inf, 500),
        (NUMBER, 1 + 2e-16, 1 + 2e-16, 1 + 4e-16, 1 + 2e-16),
    ],
)
def test_a_number(column, low, cut, high, expected):
    assert rounded(column, low, cut, high) == expected


@pytest.mark.parametrize(
    ("kind", "low", "cut", "high", "expected"),
    [
        ("date", "2019-11-20", "2019-11-25", "2020-01-01", "2019-12-31"),
        ("date", "1960-02-11", "1960-03-20", "1960-04-09", "1960-03-31"),
        ("date", "2020-03-02", "2020-03-05", "2020-03-31", "2020-03-05"),
        ("datetime", "2020-03-02T09:12", "2020-03-03T15:00", "2020-03-05T01:00", "2020-03-04"),
        ("datetime", "2020-03-02T09:12:07", "2020-03-02T09:13", "2020-03-02T09:41", "2020-03-02T09:30"),
        ("time", "1970-01-01T08:47", "1970-01-01T08:50", "1970-01-01T09:00", "1970-01-01T08:50"),
    ],
)
def test_a_moment(kind, low, cut, high, expected):
    *given, wanted = np.array([low, cut, high, expected], "M8[D]" if kind == "date" else "M8[us]").view(np.int64)
    assert rounded(Column("x", kind), *given) == wanted


def test_no_rounder_number_lies_in_the_gap():
    rng = np.random.default_rng(0)
    units = [digit * Fraction(10) ** place for place in range(9, -14, -1) for digit in (5, 1)]
    for _ in range(300):
        low, cut, high = np.sort(rng.normal(rng.choice([0, 3, -70]), rng.choice([0.01, 1]), 3)) * 10.0 ** rng.integers(
            -5, 6
        )
        unit = next(unit for unit in units if math.ceil(Fraction(low) / unit) * unit < high)
        inside = [float(k * unit) for k in range(math.ceil(Fraction(low) / unit), math.ceil(Fraction(high) / unit))]
        assert rounded(NUMBER, low, cut, high) == min(inside, key=lambda number: abs(number - cut))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("options", [{}, {"missing": "surrogate"}, {"missing": "fractional"}, {"algorithm": "id3"}])
def test_every_row_keeps_its_leaves(seed, options, monkeypatch):
    monkeypatch.setattr(module, "_SPAN", 64)
    table = random_table(seed, 150, 2, blanks=True, levels=seed % 3 == 0)
    if seed % 3 == 1:
        with np.errstate(over="ignore"):
            table = replace(table, features=Dense([cells.astype(np.float32) for cells in table.features.values], 150))
    if seed % 3 == 2 and "algorithm" not in options:
        table = replace(table, features=Sparse(sparse.csr_array(np.column_stack(table.features.values))))
    tree = fit(table, max_depth=5, **options)
    check_tree(moved := with_round_cuts(tree, table))
    assert (moved.points != tree.points).any()
    np.testing.assert_equal(visits(moved, table.features), visits(tree, table.features))
    for index in moved.used_columns:
        cells, cuts = table.features.column(index), moved.points[moved.point_columns == index]
        if not (column := moved.schema.columns[index]).has_levels:
            finite = cells[np.isfinite(cells)].astype(float)
            assert column.is_whole == ((finite % 1 == 0).all() and np.abs(finite).max() < 2**53)
            assert not column.is_whole or (cuts == np.floor(cuts)).all()


def test_cuts_that_share_a_gap_stay_in_order():
    rows = {"x": [1.5, 2.5, 31.5, 32.5], "y": list("aabb")}
    text = "x <= 9.6 -> a\n9.6 < x <= 9.8 -> b\n9.8 < x <= 10.3 -> a\nx > 10.3 -> b"
    tree = hb.from_text(text, rows, "y")._tree
    tree.nodes["pinned"] = 0
    table = replace(random_table(0, 4, 2), features=Dense([np.array(rows["x"])], 4))
    assert with_round_cuts(tree, table).points.tolist() == [5, 10, 20, math.inf]


def test_what_the_user_gave_stays():
    x, z = np.random.default_rng(0).integers(0, 10, (2, 300))
    rows = {"x": x, "z": z, "y": (x > 4) & (z > 2)}
    started = str(hb.fit(rows, "y", start="x <= 4.5\nx > 4.5"))
    assert "x <= 4.5" in started and "z <= 2 " in started
    edged = str(hb.fit(rows, "y", intervals={"z": [2.25, 7]}))
    assert "x <= 4 " in edged and "z <= 2.25" in edged


def test_the_model_holds_no_end_that_its_text_does_not_tell():
    pay = np.append(np.random.default_rng(0).integers(20_011, 90_000, 99), 1_234_567)
    column = hb.fit({"pay": pay, "y": pay > 50_000}, "y")._tree.schema.columns[0]
    assert column.is_whole and column.least is None and column.most is None
