import json
import shutil
import subprocess
import sys

import onnx
import polars as pl
import pytest
from export.trees import AWKWARD, random_tree, shaped_tree
from support import EXAMPLES

import hornbeam as hb
from hornbeam.tree.wording import quoted

needs_graphviz = pytest.mark.skipif(shutil.which("dot") is None, reason="Graphviz is absent")


def drawn(tree):
    result = subprocess.run(["dot", "-Tjson"], input=tree.to_dot().encode(), capture_output=True, check=True)
    return json.loads(result.stdout)


def lines_of(item):
    return [step["text"] for step in item["_ldraw_"] if step["op"] == "T"]


@needs_graphviz
def test_graphviz_draws_users_text_as_it_is():
    levels = [*AWKWARD, "\\N", "\\l"]
    tree = hb.fit(pl.DataFrame({"k": levels}), levels, algorithm="id3", blanks=[])
    graph = drawn(tree)
    assert sorted(lines_of(edge)[0] for edge in graph["edges"]) == sorted(f"k = {quoted(level)}" for level in levels)
    assert sorted(lines_of(node)[0] for node in graph["objects"][1:]) == sorted(map(quoted, levels))


@needs_graphviz
@pytest.mark.parametrize("seed", range(3))
def test_the_graph_is_the_tree(seed):
    tree = random_tree(seed, leaves=1 + 10 * seed)
    graph = drawn(tree)
    ids = [int(node["name"]) for node in graph["objects"]]
    links = {(ids[edge["tail"]], ids[edge["head"]]) for edge in graph.get("edges", [])}
    assert links == {(node.parent, node.id) for node in tree.nodes if node.id}


def test_a_deep_chain_has_a_graph():
    assert shaped_tree("chain", 5000).to_dot().count(" -> ") == 10_000


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "model.json"
    hb.fit(EXAMPLES / "penguins.csv", "species", algorithm="greedy", max_depth=3).save(path)
    return path


def test_the_format_follows_from_the_flags_or_the_name(hornbeam, model, tmp_path):
    tree = hb.load(model)
    assert hornbeam("export", model, "--format", "dot") == (0, tree.to_dot(), "")
    sql = tree.to_sql("duckdb", probability_of="Gentoo")
    assert hornbeam("export", model, "--dialect", "duckdb", "--probability-of", "Gentoo") == (0, sql + "\n", "")
    for name in ("tree.py", "tree.onnx"):
        assert hornbeam("export", model, "-o", tmp_path / name) == (0, "", "")
    assert onnx.load(tmp_path / "tree.onnx") == tree.to_onnx()
    program = "import csv, sys, tree; print(*map(tree.predict, csv.DictReader(open(sys.argv[1]))))"
    command = [sys.executable, "-S", "-c", program, EXAMPLES / "penguins.csv"]  # -S: no installed packages
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert printed.split() == tree.predict(EXAMPLES / "penguins.csv").tolist()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "--format"),
        (["--format", "pyton"], "'python'"),
        (["--dialect", "oracle"], "sqlite"),
        (["--format", "dot", "--dialect", "mysql"], "for SQL"),
        (["--probability-of", "gento"], "'Gentoo'"),
    ],
)
def test_a_mistake_is_one_line(hornbeam, model, flags, message):
    status, out, error = hornbeam("export", model, *flags)
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert message in error


def test_the_model_is_not_overwritten(hornbeam, model):
    before = model.read_bytes()
    assert hornbeam("export", model, "--format", "sql", "-o", model)[0] == 2
    assert model.read_bytes() == before
