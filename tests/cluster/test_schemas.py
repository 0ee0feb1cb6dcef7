"""Partitions that differ in their levels and types give the schema, the notices and the tree of the whole table."""

import numpy as np
import pandas as pd
import pytest
from partitions import assert_same, dask_frame

import hornbeam as hb
from hornbeam.cluster import excerpts, survey

N = 1500
RNG = np.random.default_rng(0)
GREEDY = {"algorithm": "greedy", "max_depth": 3}


def draw(*values):
    return pd.Series(np.array(values, object)[RNG.integers(len(values), size=N)])


def numbers():
    return pd.Series(RNG.normal(size=N))


def moments(unit, pattern=None):
    times = pd.Series(pd.Timestamp("2020-01-01") + pd.to_timedelta(RNG.permutation(N), unit))
    return times.dt.strftime(pattern) if pattern else times


def with_last(column, value):
    return pd.concat([column.iloc[:-1], pd.Series([value])], ignore_index=True)


COLUMNS = {
    "other levels": (draw("a", "b"), draw("c", "b", None)),
    "other categories": (draw("b", "a").astype("category"), draw("c", "b").astype("category")),
    "ordered": tuple(draw(*some).astype(pd.CategoricalDtype(["s", "m", "l"], True)) for some in ("sm", "l")),
    "whole numbers and fractions": (draw(1, 2, 3).astype(int), numbers()),
    "float32 and float64": (numbers().astype("f4"), numbers()),
    "all blank, and text": (draw(np.nan).astype(float), draw("a", "b")),
    "all blank, and numbers": (draw(None), numbers()),
    "booleans with blanks": (draw(True, False).astype(bool), draw(True, None)),
    "numbers and words": (draw(1, 2, 3).astype(int), draw("1", "many")),
    "numbers and their text": (numbers(), numbers().round(5).astype(str)),
    "a marker in one": (draw("a", "b"), draw("NA", "a")),
    "a marker that the other makes a level": (draw("NA"), draw("DE", "FR")),
    "the commonest spelling": (draw("yes", "No"), draw("Yes", "Yes", "Yes", "no", "No")),
    "one time of day": (moments("D"), with_last(moments("D"), pd.Timestamp("2021-01-01 08:00"))),
    "dates that one proves": (draw("01/02/2024", "03/04/2024"), moments("D", "%d/%m/%Y")),
    "written amounts": tuple(numbers().map(lambda x: f"${abs(x) * 1e4:,.2f}") for _ in range(2)),
    "one leading zero": (pd.Series(map(str, range(N))), with_last(pd.Series(map(str, range(N))), "007")),
    "many levels": (pd.Series(f"u{at}" for at in range(N)), draw("u1", "v")),
}
TARGETS = {
    "a class each": (draw("a"), draw("b", "c")),
    "codes that are blank in one": (draw(0, 1).astype(int), draw(2, np.nan).astype(float)),
    "few codes in each, amounts in all": (draw(*range(8)).astype(int), draw(*range(50, 58)).astype(int)),
    "an even run of codes": (draw(*range(10)).astype(int), draw(*range(10, 20)).astype(int)),
    "markers": (draw("a", "b", "?"), draw("?", " ")),
    "booleans": (draw(True).astype(bool), draw(False).astype(bool)),
    "written amounts": (numbers().astype(str), draw("1.5", "NA")),
}


def check(pieces, **options):
    assert_same(
        hb.fit(dask_frame(pieces), "y", **GREEDY, **options), hb.fit(pd.concat(pieces), "y", **GREEDY, **options)
    )


def pieces_with(columns):
    return [pd.DataFrame({"x": column, "z": numbers(), "y": draw("p", "q")}) for column in columns]


@pytest.mark.parametrize("name", COLUMNS)
def test_predictors(name):
    check(pieces_with(COLUMNS[name]))


@pytest.mark.parametrize("name", TARGETS)
def test_targets(name):
    check(
        [pd.DataFrame({"x": draw(f"only {at}", "both"), "z": numbers(), "y": y}) for at, y in enumerate(TARGETS[name])]
    )


def test_options_about_columns():
    check(pieces_with([pd.Series(range(N)), draw(3, 9999).astype(int)]), categorical=["X"], ignore="z")
    check(pieces_with([draw("s"), draw("l", "m")]), ordered={"x": ["s", "m", "l"]})
    check([pd.DataFrame({"x": numbers(), "y": np.arange(N) % 300 + at}) for at in (0, 9)], task="classification")


def test_rows_that_are_left_out_bring_no_levels():
    first = pd.DataFrame({"x": draw("a", "b"), "y": draw("p", "q"), "w": 1.0})
    check([first, first.assign(x="gone", y="r", w=0.0), first.assign(x="lost", y=None)], sample_weight="w")


def test_a_stray_word_is_named_with_its_partition_and_row():
    with pytest.raises(hb.DataError, match=f"row {N} of partition 1 has 'oops'"):
        hb.fit(dask_frame(pieces_with([numbers(), with_last(numbers().astype(str), "oops")])), "y")


def test_too_many_levels(monkeypatch):
    for module in (excerpts, survey):
        monkeypatch.setattr(module, "MAX_LEVELS", 1200)
    frame = dask_frame(pieces_with(COLUMNS["many levels"]))
    with pytest.raises(hb.DataError, match="'x' has over 1,200 levels.*`ignore`"):
        hb.fit(frame, "y", **GREEDY)
    tree = hb.fit(frame, "y")
    assert tree.features == ["z"] and any("'x' is set aside" in note for note in tree.notes)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda piece: piece.iloc[:0], "no rows"),
        (lambda piece: piece.assign(y=None), "blank in every row"),
        (lambda piece: piece[["y"]], "no columns to predict"),
        (lambda piece: piece.rename(columns={"y": "yy"}), "no column 'y'.*Did you mean 'yy'"),
    ],
)
def test_tables_that_cannot_be_used(change, message):
    with pytest.raises(hb.DataError, match=message):
        hb.fit(dask_frame(list(map(change, pieces_with([numbers(), numbers()])))), "y")
