"""The search finds what trying every tree finds: the least error, and then the fewest leaves."""

import numpy as np
import pytest
from brute_force import least_error, small_table
from engine import SHAPES, fit

from hornbeam.learn.optimal import solving, state
from hornbeam.learn.optimal.orders import chains
from hornbeam.learn.statistics import restated
from hornbeam.tree.proof import proof_of
from hornbeam.tree.routing import leaves_of

ROWS = {1: 120, 2: 60, 3: 28, 4: 18}  # by depth
WEIGHTS = (None, None, (1, 2, 5), (0.1, 0.7, 3.3), (1, np.pi, 0.37), (1, 20_001))


def case(seed):
    """A table, options, and what each row loses under each label."""
    rng, depth = np.random.default_rng(seed), 1 + seed % 4
    n_classes, kinds = (
        int(rng.choice([2, 2, 3, 6])),
        [[*SHAPES, "normal", 2, 3, 5][at] for at in rng.integers(11, size=3)],
    )
    table = small_table(
        seed, ROWS[depth], n_classes, kinds, blanks=rng.random() < 0.3, weights=WEIGHTS[rng.integers(6)]
    )
    options = {
        "search": "optimal",
        "max_depth": depth,
        "min_samples_leaf": int(rng.choice([1, 1, 2, ROWS[depth] // 6])),
    }
    weights, costs = np.ones(table.n_rows) if table.weights is None else table.weights, 1 - np.eye(n_classes)
    if rng.random() < 0.3:
        costs *= rng.integers(1, 5, costs.shape)
        options["costs"] = {true: dict(enumerate(row)) for true, row in enumerate(costs.tolist())}
    if (draw := rng.random()) < 0.15:
        options["class_weight"], weights = {0: 2.5}, weights * np.where(table.y == 0, 2.5, 1)
    elif draw < 0.3:
        options["priors"] = dict.fromkeys(range(n_classes), 1 / n_classes)
        weights = weights * weights.sum() / n_classes / np.bincount(table.y, weights)[table.y]
    return table, options, weights[:, None] * costs[table.y]


def error_of(tree, table, stakes):
    return stakes[np.arange(table.n_rows), tree.decisions[leaves_of(tree, table.features)]].sum()


def best_for(table, options, stakes):
    return least_error(table, options["max_depth"], stakes, options["min_samples_leaf"])


@pytest.mark.parametrize("seed", range(120))
def test_the_least_error_with_the_fewest_leaves(seed):
    table, options, stakes = case(seed)
    tree, (error, n_leaves) = fit(table, **options), best_for(table, options, stakes)
    proof = proof_of(tree.record)
    assert [error_of(tree, table, stakes), proof.error, proof.lower_bound] == pytest.approx([error] * 3, abs=1e-8)
    assert (tree.n_leaves, proof.gap, proof.partly_searched) == (n_leaves, 0, ())
    assert tree.nodes["rows"].min() >= options["min_samples_leaf"] and tree.depths.max() <= options["max_depth"]
    routed = restated(tree, table)
    np.testing.assert_array_equal(tree.nodes["rows"], routed.nodes["rows"])
    np.testing.assert_allclose(tree.summaries, routed.summaries)


@pytest.mark.parametrize("seed", [seed for seed in range(200, 232) if seed % 4])
def test_a_search_that_is_cut_short_brackets_the_least_error(seed, monkeypatch):
    table, options, stakes = case(seed)
    error, gaps = best_for(table, options, stakes)[0], []
    for work in np.geomspace(1, 1e9, 25).astype(int).tolist():
        monkeypatch.setattr(solving, "MOST_WORK", work)
        proof = proof_of((tree := fit(table, **options)).record)
        assert proof.lower_bound - 1e-8 <= error <= proof.error + 1e-8
        assert error_of(tree, table, stakes) == pytest.approx(proof.error, abs=1e-8)
        assert tree.nodes["rows"].min() >= options["min_samples_leaf"]
        gaps.append(proof.gap)
    assert gaps[-1] == 0


@pytest.mark.parametrize("seed", range(6))
def test_a_search_without_room_finds_the_same_error(seed, monkeypatch):
    table = small_table(seed, 200, 2 + seed % 2, ["normal", "skewed", "mostly zero"])
    options = {"search": "optimal", "max_depth": 3, "min_samples_leaf": 1 + 9 * (seed > 3)}
    roomy = proof_of(fit(table, **options).record)
    monkeypatch.setattr(state, "POOL", 0)
    monkeypatch.setattr(state, "RING", 0)
    assert proof_of(fit(table, **options).record) == roomy


@pytest.mark.parametrize("n_levels", range(2, 10))
def test_each_way_to_part_the_levels_is_one_cut(n_levels):
    lefts = [tuple(ranks <= rank) for ranks in chains(n_levels) for rank in np.unique(ranks)[:-1]]
    assert len(lefts) == len(set(lefts)) == 2 ** (n_levels - 1) - 1
    assert not any(left[-1] for left in lefts)
