"""Exports of rates, medians, several targets and monotonic trees."""

import pytest
from export.engines import assert_agrees, module_of
from loss_problems import PROBLEMS, WAYS, X, fitted

import hornbeam as hb


@pytest.mark.parametrize("name", PROBLEMS)
@pytest.mark.parametrize("way", WAYS)
def test_exports_predict_as_the_tree_does(name, way, engine):
    assert_agrees(fitted(name, way)[0], X[:120], engine)


def test_every_export_says_that_a_rate_is_per_unit():
    tree = fitted("rates")[0]
    for text in tree.to_sql(), tree.to_python(), tree.to_onnx().doc_string:
        assert "'claims' per unit of 'years'" in text
    assert "claims per unit of years" in tree.to_dot()


def test_several_targets_are_named(hornbeam, tmp_path):
    tree = fitted("several")[0]
    assert module_of(tree)["TARGETS"] == tree.target and 'END AS "prediction_mass, in g"' in tree.to_sql("duckdb")
    assert "'height', 'mass, in g'" in tree.to_onnx().graph.output[0].doc_string
    tree.save(tmp_path / "model.json")
    assert hornbeam("export", tmp_path / "model.json", "--target", "height")[1].strip() == tree.to_sql(target="height")
    with pytest.raises(hb.OptionError, match="no target 'hieght'"):
        tree.to_sql(target="hieght")
