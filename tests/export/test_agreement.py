"""Every export predicts what the tree predicts."""

from functools import cache

import polars as pl
import pytest
from export.engines import assert_agrees
from export.trees import probing_rows, random_tree, shaped_tree

import hornbeam as hb


@cache
def random_case(seed, missing):
    tree = random_tree(seed, missing, leaves=[1, 3, 12, 40][min(seed, 3)])
    return tree, probing_rows(tree, 300, seed)


@cache
def shaped_case(shape, size):
    tree = shaped_tree(shape, size)
    return tree, probing_rows(tree, 100)


@pytest.mark.parametrize("missing", ["learn", "surrogate", "fractional"])
def test_random_trees(engine, missing):
    for seed in range(12):
        assert_agrees(*random_case(seed, missing), engine)


@pytest.mark.parametrize(("shape", "size"), [("chain", 5000), ("full", 10), ("wide", 3000)])
def test_deep_full_and_wide_trees(engine, shape, size):
    if (engine[0], shape) == ("onnx.reference", "chain"):  # it recurses
        size = 300
    assert_agrees(*shaped_case(shape, size), engine)


def test_no_onnx_root_leads_to_a_test_and_a_leaf_of_one_number(engine):
    """onnxruntime 1.23 would take it for a leaf."""
    rows = pl.DataFrame({"kind": list("aabc"), "y": [1.5, 1.5, 2.5, 3.5]})
    tree = hb.fit(rows, "y", algorithm="greedy", splits="multiway")
    assert_agrees(tree, rows, engine)
    (node,) = (node for node in tree.to_onnx().graph.node if node.op_type == "TreeEnsemble")
    lists = {attribute.name: attribute.ints for attribute in node.attribute}
    assert lists["nodes_truenodeids"][0] != lists["nodes_falsenodeids"][0]
