from dataclasses import replace

import numpy as np
import pytest
from engine import CASES, best_gain, random_table, suited_to
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier

import hornbeam as hb
from hornbeam.learn.ensembles.edges import chosen_edges
from hornbeam.learn.ensembles.forest import Forester
from hornbeam.learn.options import Options
from hornbeam.learn.plan import Manner, resolve
from hornbeam.learn.policies import policy_of
from hornbeam.learn.problem import problem_of
from hornbeam.learn.statistics import with_statistics
from hornbeam.tree.routing import visits_below


def plan_for(table, **options):
    return replace(resolve(Options(algorithm="forest", **options), table.schema), manner=Manner())


@pytest.mark.parametrize(("criterion", "n_classes"), CASES)
@pytest.mark.parametrize("seed", range(3))
def test_with_a_bin_for_each_value_every_split_is_the_best(seed, criterion, n_classes):
    table, options = suited_to(criterion, random_table(seed, 70, n_classes, blanks=seed > 0, weights=seed > 1), seed)
    plan = plan_for(table, bootstrap=False, max_depth=3, min_samples_leaf=2, **options)
    (tree,) = Forester(table, plan, policy_of(plan, table)).grow(np.arange(table.n_rows), 1, np.arange(0), "")[0]
    assert tree.n_leaves > 1 and np.array_equal(tree.nodes["rows"], with_statistics(tree, table).nodes["rows"])
    for node in np.flatnonzero(~tree.is_leaf):
        expected = best_gain(table, visits_below(tree, table.features, node)[0], criterion, 2)
        assert tree.nodes["gain"][node] * tree.nodes["weight"][node] == pytest.approx(expected, rel=1e-6, abs=1e-7)


@pytest.mark.parametrize("max_bins", [2, 16, 255, 1000])
@pytest.mark.parametrize("seed", range(4))
def test_bins_are_one_to_a_value_or_else_even(seed, max_bins):
    table = random_table(seed, 3000, 2, blanks=True, levels=False)
    plan = plan_for(table, max_bins=max_bins)
    offsets, uppers = chosen_edges(problem_of(table, plan, policy_of(plan, table)))
    for index, cells in enumerate(table.features.values):
        known, edges = cells[~np.isnan(cells)], uppers[offsets[index] : offsets[index + 1] - 1]
        sizes, values = np.bincount(np.searchsorted(edges, known)), np.unique(known, return_counts=True)[1]
        assert len(sizes) == len(edges) <= max_bins and sizes.all()
        if len(values) <= max_bins:
            assert sizes.tolist() == values.tolist()
        else:
            assert sizes.max() <= values.max() + 2 * max(len(known) / max_bins, 3)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_it_scores_as_scikit_learn_s_does_and_says_so(form):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 8)) * (rng.random((6000, 8)) < 0.7)
    y = np.digitize(X[:, 0] * X[:, 1] + X[:, 2] + rng.normal(size=6000) / 3, [-0.5, 0.5])
    model = hb.fit(form(X[:1500]), y[:1500], algorithm="forest", n_estimators=60)
    score, peer = (
        model.score(form(X[1500:]), y[1500:]),
        RandomForestClassifier(60, random_state=0).fit(X[:1500], y[:1500]),
    )
    assert score == pytest.approx(peer.score(X[1500:], y[1500:]), abs=0.012)
    assert (
        "did not draw" in model.estimate.method
        and abs(model.estimate.score - score) < 3 * model.estimate.standard_error
    )


def test_each_tree_draws_as_many_rows_as_asked_for():
    X = np.random.default_rng(0).normal(size=(1000, 3))
    for options, weight, rows in ({}, 1000, 632), ({"max_samples": 0.2}, 200, 181), ({"bootstrap": False}, 1000, 1000):
        roots = [
            tree.nodes[0] for tree in hb.fit(X, X[:, 0], algorithm="forest", n_estimators=8, **options)._model.trees
        ]
        assert {root["weight"] for root in roots} == {weight}
        assert np.mean([root["rows"] for root in roots]) == pytest.approx(rows, rel=0.03)
