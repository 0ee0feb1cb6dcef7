"""`search="lookahead"`, alone and with the other options."""

from dataclasses import replace

import numpy as np
import pytest
from engine import fit, random_table, structure
from scipy import sparse

import hornbeam as hb
from hornbeam.data.table import Sparse
from hornbeam.learn.growth.finishing import finished
from hornbeam.learn.growth.sorted_rows import root_frame
from hornbeam.learn.lookahead.objective import objective_of
from hornbeam.learn.lookahead.runner import Runner
from hornbeam.learn.lookahead.searcher import Searcher
from hornbeam.learn.options import Options
from hornbeam.learn.plan import resolve
from hornbeam.learn.pruning.cost_complexity import errors_of
from hornbeam.learn.statistics import restated
from hornbeam.tree.soundness import check_tree

OPTIONS = [
    {},
    {"criterion": "entropy"},
    {"criterion": "misclassification"},
    {"max_depth": 3},
    {"max_leaf_nodes": 6},
    {"min_samples_leaf": 12, "min_samples_split": 40},
    {"min_impurity_decrease": 0.004},
    {"min_weight_fraction_leaf": 0.05},
    {"class_weight": "balanced"},
    {"costs": {0: 5.0}},
    {"priors": {0: 0.6}},
    {"intervals": 4},
    {"missing": "drop"},
    {"prune": "cv"},
    {"prune": "cv-1se", "max_leaf_nodes": 5},
    {"prune": "reduced-error"},
    {"cp": 0.02},
    {"criterion": "gain_ratio"},
    {"splits": "multiway", "max_leaf_nodes": 9},
    *({"missing": rule} for rule in ("surrogate", "fractional", "branch", "impute")),
]


def training_error(tree):
    return errors_of(tree)[tree.is_leaf].sum()


@pytest.mark.parametrize("algorithm", ["greedy", "auto"])
@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_limits_hold_and_statistics_are_those_of_the_routed_rows(algorithm, options):
    table = random_table(7, 400, 3, blanks=True, weights=True)
    table.features.values[0][:] = table.y + np.random.default_rng(0).normal(size=400)  # enough signal for any pruner
    tree = fit(table, algorithm=algorithm, search="lookahead", **options)
    check_tree(tree)
    nodes, again = tree.nodes, restated(tree, table)
    assert 1 < tree.n_leaves <= options.get("max_leaf_nodes", 10_000)
    assert len(tree.by_depth) - 1 <= options.get("max_depth", 1000)
    assert nodes["rows"].min() >= options.get("min_samples_leaf", 1)
    assert nodes["rows"][~tree.is_leaf].min() >= options.get("min_samples_split", 2)
    assert nodes["weight"].min() >= options.get("min_weight_fraction_leaf", 0) * nodes["weight"][0] - 1e-9
    assert (nodes["gain"] * nodes["weight"])[~tree.is_leaf].min() >= options.get("min_impurity_decrease", 0) * nodes[
        "weight"
    ][0] * (1 - 1e-9)
    if options.get("missing") != "drop":
        np.testing.assert_allclose(tree.counts, again.counts, atol=1e-9)
    if options.get("missing") is None and not {"costs", "priors"} & set(options):
        np.testing.assert_allclose(nodes["gain"], again.nodes["gain"], atol=1e-9)


@pytest.mark.parametrize("n_classes", [0, 2, 4])
@pytest.mark.parametrize("seed", range(4))
def test_each_pass_costs_no_more_than_the_last(seed, n_classes):
    table = random_table(seed, 400, n_classes, blanks=seed % 2, weights=seed > 1, levels=False)
    searcher = Searcher(table, resolve(Options(algorithm="greedy"), table.schema))
    objective = objective_of(searcher.problem, table)
    runner = Runner(searcher.problem, searcher.grower.sorted_rows, objective.blend, root_frame(0))
    alpha, costs = 4 * objective.lone_risk, []
    for guided, breadth in (False, 1), (False, 4), (True, 1):
        root = runner.run(alpha, *([root] if guided else []), breadth=breadth)  # noqa: F821
        tree = finished(runner.tree(root), searcher.problem)
        costs.append(objective.risks(tree)[tree.is_leaf].sum() + alpha * (tree.n_leaves - 1))
        assert runner.cost(root) == pytest.approx(costs[-1])
    assert costs[0] * (1 + 1e-9) >= costs[1] >= costs[2] / (1 + 1e-9)


@pytest.mark.parametrize("n_classes", [0, 3])
@pytest.mark.parametrize("limit", [{"max_leaf_nodes": 8}, {"max_depth": 3}], ids=str)
def test_it_fits_better_than_greedy_at_one_size(n_classes, limit):
    ratios = []
    for seed in range(6):
        table = random_table(seed, 500, n_classes)
        greedy, searched = (fit(table, search=search, **limit) for search in ("greedy", "lookahead"))
        assert searched.n_leaves == 8 or "max_depth" in limit
        ratios.append(training_error(searched) / training_error(greedy))
    assert np.mean(ratios) < 0.99


def test_without_pruning_it_grows_until_pure():
    table = random_table(3, 300, 2)
    greedy, searched = fit(table), fit(table, search="lookahead")
    assert training_error(searched) == training_error(greedy) == 0


@pytest.mark.parametrize("algorithm", ["greedy", "auto"])
def test_sparse_input_gives_the_dense_tree(algorithm):
    table = random_table(5, 300, 2, levels=False)
    matrix = np.column_stack(table.features.values)
    scattered = replace(table, features=Sparse(sparse.csr_matrix(matrix)))
    options = {"algorithm": algorithm, "search": "lookahead", "max_leaf_nodes": 8}
    assert structure(fit(scattered, **options)) == structure(fit(table, **options))


@pytest.mark.parametrize("algorithm", ["greedy", "auto"])
def test_given_splits_stay(algorithm):
    table = random_table(2, 400, 2)
    start = fit(table, max_depth=1, criterion="misclassification")
    tree = fit(table, algorithm=algorithm, search="lookahead", start=start, max_leaf_nodes=7)
    assert tree.splits_of(0) == start.splits_of(0)
    assert 2 < tree.n_leaves <= 7


@pytest.mark.parametrize("options", [{"max_features": 2}, {"significance": 0.05}], ids=str)
def test_options_that_need_the_greedy_search(options):
    table = random_table(1, 300, 2)
    with pytest.raises(hb.HornbeamError, match=f"search='lookahead' does not go with {next(iter(options))}"):
        fit(table, search="lookahead", **options)
    assert fit(table, algorithm="auto", **options).record.estimate.score > 0.55
