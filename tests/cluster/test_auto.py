import numpy as np
import pandas as pd
import pytest
from partitions import assert_same, dask_frame, pieces_of, random_frame

import hornbeam as hb
from hornbeam.cluster import auto
from hornbeam.cluster.sampling import drawn
from hornbeam.data.inputs import labelled_table
from hornbeam.learn.statistics import restated

pytestmark = pytest.mark.usefixtures("in_levels")


@pytest.fixture
def small_sample(monkeypatch):
    monkeypatch.setattr(auto, "SAMPLE_ROWS", 2000)


def noisy_xor(seed, n_rows):
    """The best tree has four leaves, and is right nine times in ten."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(4, size=(n_rows, 4)), columns=list("abcd"))
    return frame.assign(y=(frame["a"] > 1) ^ (frame["b"] > 1) ^ (rng.random(n_rows) < 0.1))


def test_a_table_no_larger_than_the_sample_gets_the_in_memory_tree():
    frame = random_frame(0, 2, 500)
    found, expected = hb.fit(dask_frame(pieces_of(frame, 0)), "y"), hb.fit(frame, "y")
    assert_same(found, expected)
    assert found.estimate == expected.estimate


@pytest.mark.parametrize(
    ("n_classes", "options"),
    [
        (3, {}),
        (0, {"sample_weight": "w"}),
        (3, {"class_weight": {0: 2, 1: 0}, "sample_weight": "w"}),
        (2, {"priors": {0: 0.7}, "min_samples_leaf": 400}),
        (0, {"prune": "none", "max_depth": 4}),
        (2, {"cp": 0.01}),
    ],
    ids=str,
)
def test_statistics_are_of_all_rows_whatever_the_partitioning(small_sample, n_classes, options):
    frame = random_frame(1, n_classes, 8000).sort_values("y")
    tree, other = (hb.fit(dask_frame(pieces_of(frame, seed, 2 + seed)), "y", **options) for seed in (0, 3))
    assert_same(tree, other)
    table = labelled_table(frame, tree._tree.schema, sample_weight=options.get("sample_weight"))
    assert_same(tree, hb.DecisionTree(restated(tree._tree, table)))
    assert tree.n_leaves > 2 and tree._tree.nodes["rows"].min() >= options.get("min_samples_leaf", 1)


def test_size_and_estimate_are_those_of_the_sample_in_memory(small_sample):
    frame = noisy_xor(0, 50_000)
    tree = hb.fit(dask_frame(pieces_of(frame, 0)), "y")
    assert tree.n_leaves == 4 and tree.nodes[0].rows == 50_000
    assert tree.estimate == hb.fit(frame.iloc[drawn(50_000, 2000, 0)], "y").estimate
    assert tree.estimate.score == pytest.approx(0.9, abs=0.02)
