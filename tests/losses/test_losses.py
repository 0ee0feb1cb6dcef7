"""Poisson deviance, absolute error and several targets, through the pruners and the default."""

from dataclasses import replace

import numpy as np
import pytest
from engine import fit, mass, random_table, structure, suited_to
from scipy import sparse
from sklearn.metrics import d2_absolute_error_score, d2_tweedie_score, r2_score
from sklearn.tree import DecisionTreeRegressor

import hornbeam as hb
from hornbeam.data.table import Dense, Sparse
from hornbeam.learn.lookahead import searcher
from hornbeam.learn.options import CRITERIA
from hornbeam.learn.statistics import with_statistics
from hornbeam.learn.validation.held_out import held_out
from hornbeam.losses.catalogue import LOSSES
from hornbeam.tree import model_file
from hornbeam.tree.routing import visits_below

KINDS = ["poisson", "absolute_error", "several"]
SCORES = {
    "poisson": lambda y, predicted: d2_tweedie_score(y, predicted, power=1),
    "absolute_error": d2_absolute_error_score,
    "several": r2_score,
}


def made_up(kind, seed, n_rows):
    """The truth has four leaves."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 6)).astype(np.float32)
    signal = 1.0 * (X[:, 0] > 0) + 0.7 * (X[:, 1] > 0.3)
    if kind == "several":
        return X, np.column_stack([1000 * (X[:, 0] > 0), X[:, 1] > 0.3]) + rng.normal(size=(n_rows, 2)) * [500, 0.5], {}
    y = rng.poisson(np.exp(signal - 2)) if kind == "poisson" else 2 * signal + rng.standard_t(2, n_rows)
    return X, y.astype(float), {"criterion": kind}


def test_every_loss_is_a_criterion():
    assert set(LOSSES) == set(CRITERIA) - {"gain_ratio"}


@pytest.mark.parametrize("name", [name for name, loss in LOSSES.items() if loss.task == "regression"])
def test_the_curvature_bounds_the_divergence(name):
    """Or else the search would rule out cuts that it should have scored."""
    loss = LOSSES[name]
    for value, mean in np.random.default_rng(0).lognormal(0, 4, (500, 2)):
        assert 0 <= loss.divergence(value - mean, mean) <= loss.curvature(mean) * (value - mean) ** 2 * (1 + 1e-9)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_the_training_loss_is_scikit_learns(kind, seed):
    X, y, options = made_up(kind, seed, 1500)
    # They leave no ties, and sum exactly. Rounding can take scikit-learn past its own test for a branch of zeros.
    weights = np.random.default_rng(seed).integers(200, 3000, 1500) / 1024
    options |= {"max_depth": 4, "min_samples_leaf": 20}
    ours = hb.fit(X, y, algorithm="greedy", sample_weight=weights, **options)
    theirs = DecisionTreeRegressor(**options, random_state=0).fit(X, y, weights)
    errors = [weights @ ours._tree.errors(y, model.predict(X)) for model in (ours, theirs)]
    assert errors[0] == pytest.approx(errors[1], rel=1e-9)
    assert ours.nodes[0].impurity == pytest.approx(theirs.tree_.impurity[0])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("missing", ["learn", "surrogate", "fractional", "impute"])
def test_growth_and_routing_give_the_same_statistics(kind, missing):
    table, options = suited_to(kind, random_table(4, 300, 0, blanks=True, weights=True), 4)
    tree = fit(table, missing=missing, max_depth=5, **options)
    again = with_statistics(replace(tree, summaries=tree.summaries * 0), table)
    np.testing.assert_allclose(again.summaries, tree.summaries, rtol=1e-9)
    for node in range(len(tree.nodes)):
        rows, shares = visits_below(tree, table.features, node)
        expected = mass(table.y[rows], table.weights[rows] * shares, kind)
        for found in tree, again:
            assert found.nodes["impurity"][node] * found.nodes["weight"][node] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("kind", KINDS)
def test_a_sparse_matrix_gives_the_dense_tree(kind):
    table, options = suited_to(kind, random_table(3, 300, 0, blanks=True, levels=False), 4)
    cells = np.column_stack(table.features.values)
    cells[np.random.default_rng(0).random(cells.shape) < 0.5] = 0
    dense, packed = (replace(table, features=one) for one in (Dense(cells, 300), Sparse(sparse.csr_array(cells))))
    assert structure(fit(dense, max_depth=5, **options)) == structure(fit(packed, max_depth=5, **options))


@pytest.mark.parametrize("seed", range(6))
def test_no_cut_that_the_median_scan_skips_is_better(seed):
    rng = np.random.default_rng(seed)
    x, y, weights = np.arange(900.0), rng.standard_cauchy(900), rng.lognormal(0, [0.01, 1, 4][seed % 3], 900)
    y += (x > 800) * 0.3 * (seed > 2)
    costs = np.cumsum(weights[:, None] * np.abs(y[:, None] - y), axis=0)  # rows so far x candidate medians
    gains = costs[-1].min() - costs[:-1].min(axis=1) - (costs[-1] - costs[:-1]).min(axis=1)
    root = hb.fit(
        x[:, None], y, algorithm="greedy", criterion="absolute_error", max_depth=1, sample_weight=weights
    ).nodes[0]
    assert root.gain * root.weight == pytest.approx(gains.max())


@pytest.mark.parametrize("kind", KINDS)
def test_held_out_losses_are_those_of_each_node_as_a_leaf(kind):
    table, options = suited_to(kind, random_table(1, 400, 0, blanks=True, weights=True), 1)
    tree, rows = fit(table.take(np.arange(200)), max_depth=3, shrink=2, **options), np.arange(200, 400)
    for node, (total, squares) in enumerate(held_out(tree, table, rows).costs(tree)):
        own = visits_below(tree, table.features, node, rows)[0]
        errors = tree.errors(table.y[own], tree.decisions[node])
        assert (total, squares) == pytest.approx((table.weights[own] @ errors, table.weights[own] @ errors**2))


@pytest.mark.parametrize("kind", KINDS)
def test_the_default_finds_the_truth_and_knows_its_score(kind):
    X, y, options = made_up(kind, 0, 24_000)
    tree = hb.fit(X[:4000], y[:4000], **options)
    score = SCORES[kind](y[4000:], tree.predict(X[4000:]))
    assert 3 <= tree.n_leaves <= 6 and {node.feature for node in tree.nodes} >= {"x0", "x1"}
    assert abs(tree.estimate.score - score) < 3 * tree.estimate.standard_error < 0.06


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("prune", ["cv", "cv-1se", "reduced-error", "early-stopping"])
def test_every_pruner_follows_the_loss(kind, prune):
    X, y, options = made_up(kind, 1, 13_000)
    full, tree = (
        hb.fit(X[:3000], y[:3000], algorithm="greedy", prune=one, max_depth=7, **options) for one in ("none", prune)
    )
    errors = [one._tree.errors(y[3000:], one.predict(X[3000:])).mean() for one in (full, tree)]
    assert 1 < tree.n_leaves < full.n_leaves / 2 and errors[1] < errors[0]


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_file_keeps_the_loss(kind):
    X, y, options = made_up(kind, 2, 500)
    tree = hb.fit(X, y, **options)._tree
    loaded = model_file.decoded(model_file.encoded(tree))
    assert loaded.loss is tree.loss and loaded.policy == tree.policy and np.array_equal(loaded.values, tree.values)


def test_an_exposure_gives_the_rate():
    rng = np.random.default_rng(0)
    age, years = rng.integers(18, 80, 30_000), rng.uniform(0.05, 1, 30_000)
    claims = rng.poisson(np.where(age < 30, 0.3, 0.1) * years)
    tree = hb.fit({"age": age, "years": years, "claims": claims}, "claims", criterion="poisson", exposure="years")
    assert tree.n_leaves <= 3 and tree.predict({"age": [20, 50]}) == pytest.approx([0.3, 0.1], rel=0.1)


def test_no_leaf_predicts_a_rate_of_zero():
    x, y = np.arange(200.0)[:, None], np.repeat([0.0, 3.0], 100)
    for options in {"algorithm": "greedy"}, {"algorithm": "cart"}, {}:
        assert hb.fit(x, y, criterion="poisson", **options).predict(x).min() > 0


def test_class_probabilities_are_not_rescaled_and_still_sum_to_one():
    X = np.random.default_rng(0).normal(size=(1000, 3))
    shares = np.exp(X * [2, 1, 0.1] - [0, 0, 4])
    tree = hb.fit(X, shares / shares.sum(axis=1, keepdims=True))
    assert not tree._tree.policy.target_weights and tree.predict(X).sum(axis=1) == pytest.approx(1)


def test_a_wild_value_in_one_of_several_targets_is_left_out():
    X, y, _ = made_up("several", 0, 1000)
    y[6, 1] = 1e4
    with pytest.warns(UserWarning, match="row 7,"):
        assert hb.fit(X, y).estimate.score > 0.4


def policies(seed, n_rows=6000):
    rng = np.random.default_rng(seed)
    age, years = rng.integers(18, 80, n_rows), rng.uniform(0.003, 1, n_rows)
    claims = rng.poisson(np.where(age < 30, 0.8, 0.2) * years)
    return {"age": age, "noise": rng.normal(size=n_rows), "years": years, "claims": claims}


@pytest.mark.parametrize("exposure", ["years", None])
@pytest.mark.parametrize(("rows", "count"), [([6], 5000), (list(range(6, 6000, 100)), 999)])
def test_a_wild_count_is_left_out(exposure, rows, count):
    table, options = policies(0), {"criterion": "poisson", "exposure": exposure}
    clean = hb.fit(table, "claims", **options).score(policies(1))
    table["claims"][rows] = count
    with pytest.warns(UserWarning, match="Left out rows? 7,"):
        tree = hb.fit(table, "claims", **options)
    assert tree.score(policies(1)) > 0.8 * clean > 0


@pytest.mark.parametrize(("years", "claims"), [(50_000, 11_000), (0.0001, 1)])
def test_neither_a_large_exposure_nor_a_small_one_makes_a_count_wild(years, claims):
    table = policies(2)
    table["years"][6], table["claims"][6] = years, claims
    assert hb.fit(table, "claims", exposure="years").nodes[0].rows == 6000


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("absolute_error", {"splits": "multiway"}, "does not go with splits"),
        ("absolute_error", {"missing": "branch"}, "does not go with missing"),
        ("poisson", {"significance": 0.05}, "does not go with significance"),
        ("several", {"criterion": "absolute_error"}, "takes one target"),
        ("several", {"monotonic_cst": [1, 0, 0, 0, 0, 0]}, "needs one target"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(kind, options, message):
    X, y, chosen = made_up(kind, 0, 100)
    with pytest.raises(hb.OptionError, match=message):
        hb.fit(X, y, **chosen | options)


@pytest.mark.parametrize(("y", "message"), [([1.0, -2, 3], "negative"), ([0.0, 0, 0], "above 0")])
def test_poisson_needs_counts(y, message):
    with pytest.raises(hb.DataError, match=message):
        hb.fit([[1], [2], [3]], y, criterion="poisson")


@pytest.mark.parametrize("options", [{"algorithm": "greedy", "search": "lookahead"}, {"prune": "none"}], ids=str)
def test_looking_ahead_leaves_no_branch_with_only_zeros(options):
    for seed in range(8):
        X, y, chosen = made_up("poisson", seed, 400)
        assert hb.fit(X, y, **chosen, **options)._tree.centres.min() > 1e-9


def test_counts_may_be_so_rare_that_the_searched_sample_has_none(monkeypatch):
    monkeypatch.setattr(searcher, "_MOST_ROWS", 20)
    X, y = np.arange(2000.0)[:, None], np.isin(np.arange(2000), [5, 1500]) * 1.0
    assert hb.fit(X, y, criterion="poisson", prune="none").n_leaves == 2


@pytest.mark.parametrize("n_far", [1, 30, 150])
def test_far_targets_do_not_hide_the_medians_splits(n_far):
    X, y, options = made_up("absolute_error", 0, 9000)
    spoilt = np.where(np.arange(3000) < n_far, 9_999_999, y[:3000])
    clean, tree = (hb.fit(X[:3000], one, **options) for one in (y[:3000], spoilt))
    assert tree.score(X[3000:], y[3000:]) > 0.9 * clean.score(X[3000:], y[3000:]) > 0.15
    assert tree.estimate.score == pytest.approx(tree.score(X[:3000], spoilt), rel=0.3)
    assert tree.nodes[0].impurity == pytest.approx(np.abs(spoilt - np.median(spoilt)).mean())


def test_far_targets_that_are_a_segment_get_splits_of_their_own():
    X, y, options = made_up("absolute_error", 0, 3000)
    y += (X[:, 2] > 1.3) * np.where(X[:, 3] > 0, 1000, 3000)
    assert hb.fit(X, y, **options).score(X, y) > 0.95


@pytest.mark.parametrize("kind", KINDS)
def test_the_validated_sizes_are_on_the_scale_of_the_estimate(kind):
    X, y, options = made_up(kind, 3, 6000)
    tree = hb.fit(X, y, **options)
    sizes = {size.leaves: size for size in tree._tree.record.sizes}
    assert sizes[1].validated_error == pytest.approx(1)
    assert 1 - sizes[tree.n_leaves].validated_error == pytest.approx(tree.estimate.score)
    assert sizes[tree.n_leaves].standard_error == pytest.approx(tree.estimate.standard_error, rel=0.5)


def test_heavy_blanks_let_no_branch_of_zeros_through():
    for weight in np.random.default_rng(0).uniform(1e3, 1e4, 20):
        X, y, weights = [[1.0], [2.0], [np.nan]], [0, 1, 1], [weight, 1e-4, 3e3]
        tree = hb.fit(X, y, algorithm="greedy", criterion="poisson", missing="branch", sample_weight=weights)
        assert tree.predict(X).min() > 0


def test_parting_the_blanks_gives_no_level_of_zeros_a_branch():
    data = {"kind": ["a", "a", "b", "b", None, None]}
    assert hb.fit(data, [0, 0, 1, 2, 9, 8], algorithm="id3", criterion="poisson").predict(data).min() > 0
