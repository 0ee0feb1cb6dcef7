"""Every export predicts what the tree predicts."""

from functools import cache

import pytest
from export.engines import assert_agrees
from export.trees import probing_rows, random_tree, shaped_tree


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
