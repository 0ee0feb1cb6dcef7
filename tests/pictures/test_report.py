"""What the report holds, and what it must not."""

import base64
import gzip
import json
import re

import numpy as np
import polars as pl
import pytest
from random_trees import random_cases
from support import EXAMPLES

import hornbeam as hb
from hornbeam.show.report import report_text

IRIS = EXAMPLES / "iris.csv"


def written(tmp_path, tree, *data, **keywords):
    """The page, followed by its unpacked records."""
    tree.report(tmp_path / "report.html", *data, **keywords)
    page = (tmp_path / "report.html").read_text("utf-8")
    return page + gzip.decompress(base64.b64decode(embedded(page)["records"])).decode()


def embedded(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])


def labels(page):
    return re.findall(r'class="tag [^"]*">(.*?) rows<', page)


def test_errors_are_labelled_truthfully(tmp_path):
    data = pl.read_csv(IRIS)
    train, test = data.filter(pl.int_range(150) % 5 > 0), data.gather_every(5)
    tree = hb.fit(train, "species", algorithm="greedy")
    page = written(tmp_path, tree, train.reverse(), test=test)
    assert labels(page) == ["held-out", "training"] and f"<b>{tree.score(test):.1%}</b>accuracy on 30 held-out" in page
    assert labels(written(tmp_path, tree, test=train)) == ["training"]
    page = written(tmp_path, tree, data)  # most of these rows were in training, and some were not
    assert labels(page) == ["other"] and "it was not measured" in page and not embedded(page)["nodes"]["0"]["rivals"]
    assert labels(written(tmp_path, tree)) == []


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_no_row_can_be_read_from_a_report(tmp_path, task):
    random = np.random.default_rng(0)
    x = random.uniform(10, 20, 200).round(9)
    y = (x > 15) * 1.0
    x[0], y[1], other = 987654321, 1 - y[1], random.uniform(10, 20, 200).round(9)
    other[1] = 123456789
    patients = [f"patient-{index // 2}" for index in range(200)]
    data = pl.DataFrame({"x": x, "other": other, "who": patients, "y": y})
    tree = hb.from_text("x <= 15\n  other <= 100\n  other > 100\nx > 15", data, "y", task=task)
    page = written(tmp_path, tree, data)
    assert tree.nodes[4].weight == 1 and "who" in [rival[0] for rival in embedded(page)["nodes"]["0"]["rivals"]]
    assert "patient-" not in page
    assert not re.search(r"987,?654|123,?456,?7|617,?28|493,?827", page)  # the extremes, and the cuts beside them
    assert not any(str(cell)[:9] in page for cell in [*x, *other])


def test_it_says_how_the_file_was_read(tmp_path, hornbeam):
    (data := tmp_path / "t.csv").write_text("x,y\n" + "1,a\n2,b\n3,\n" * 20)
    model, first, second = tmp_path / "model.json", tmp_path / "first.html", tmp_path / "second.html"
    assert hornbeam("fit", data, "--target", "y", "-o", model, "--report", first)[0] == 0
    notes = hb.load(model).notes
    assert notes and first.read_text("utf-8").count("<li>") == len(notes)
    assert hornbeam("report", model, data, "-o", second)[0] == 0
    assert first.read_bytes() == second.read_bytes()
    assert hornbeam("report", model, data, "-o", data)[0] == 2
    with pytest.raises(hb.OptionError, match="overwrite"):
        hb.load(model).report(data, data)


@pytest.mark.parametrize("blanks", ["learn", "surrogate", "fractional"])
def test_any_tree_has_a_report(blanks):
    for _, table, tree in random_cases(blanks, 4):
        page = report_text(tree, table)
        assert len(embedded(page)["nodes"]) == len(tree.nodes) and page.count("</script>") == 2


def test_a_tree_without_an_estimate_is_cross_validated_unless_it_was_changed(tmp_path):
    tree = hb.fit(IRIS, "species", algorithm="cart")
    expected = hb.cross_validate(IRIS, "species", algorithm="cart").score
    assert f"<b>{expected:.1%} <small>" in written(tmp_path, tree, IRIS)
    assert "it was not measured" in written(tmp_path, tree.prune(leaves=2), IRIS)


@pytest.mark.parametrize("target", ["species", "petal_width"])
def test_the_slider_states_each_sizes_training_score(tmp_path, target):
    tree = hb.fit(IRIS, target, algorithm="greedy", max_depth=3, shrink=20)
    for caption in embedded(written(tmp_path, tree))["sizes"]:
        score = tree.prune(leaves=int(caption.split()[0])).score(IRIS)
        assert caption.endswith(f"{score:.1%}" if tree.classes else f"{score:z.3f}")


def test_a_huge_tree_has_a_small_report(tmp_path):
    random = np.random.default_rng(0)
    x, y = random.random((190_000, 4)), random.integers(0, 2, 190_000)
    tree = hb.fit(x, y, algorithm="greedy")
    tree.report(tmp_path / "report.html")
    assert len(tree.nodes) > 100_000 and (tmp_path / "report.html").stat().st_size < 2e6
