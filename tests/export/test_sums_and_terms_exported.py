"""Exports of oblique splits and linear leaves."""

import shutil
import subprocess

import polars as pl
import pytest
import sqlglot
from export.engines import assert_agrees
from export.trees import probing_rows
from rich_trees import KINDS, rich_model

import hornbeam as hb
from hornbeam.export.dialects import DIALECTS

pytestmark = pytest.mark.filterwarnings("ignore:invalid value encountered")  # where onnx.reference adds infinities


@pytest.mark.parametrize("kind", KINDS)
def test_rows_on_a_cut_far_out_and_blank(engine, kind):
    for seed in range(6):
        tree, _, rows = rich_model(seed, kind, awkward=seed > 1, n_splits=0 if seed == 4 and kind == "linear" else 5)
        assert_agrees(tree, pl.concat([rows[::2], probing_rows(tree, 100, seed)]), engine)


def test_infinities_nan_whole_numbers_and_single_precision(engine):
    data = pl.DataFrame({"a": [1.0, 2, 3, 4], "b": [1, 5, 2, 2**31], "y": [1.5, 2, 3, 4]})
    text = "a - 0.1 * b <= 1.5 or missing -> 1 + 0.3 * a\nelse -> 2 - 0.7 * b"
    tree, inf, nan = hb.from_text(text, data, "y"), float("inf"), float("nan")
    assert_agrees(tree, pl.DataFrame({"a": [inf, inf, -inf, nan, 9.0], "b": [inf, 1.0, -inf, 1.0, nan]}), engine)
    narrow = pl.DataFrame({"a": [1.6, 1.7, 2.1, 2.3], "b": [1, 2, 6, 2**40]}).cast({"a": pl.Float32})
    assert_agrees(tree, narrow, engine)


@pytest.mark.parametrize("name", DIALECTS)
def test_each_dialect_parses(name):
    for seed in 1, 3:
        assert sqlglot.parse_one(rich_model(seed, "both", awkward=True)[0].to_sql(name), DIALECTS[name].sqlglot)


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_graphviz_draws_every_term():
    tree = rich_model(3, "both")[0]
    drawn = subprocess.run(["dot", "-Tsvg"], input=tree.to_dot().encode(), capture_output=True, check=True).stdout
    for node in tree.nodes:
        assert all(f"{name}</text>" in drawn.decode() for name, _ in node.terms)
    assert "a blank counts as" in drawn.decode()
