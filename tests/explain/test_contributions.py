"""Contributions are the Shapley values of the model's output, and sum to it."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from msgspec import structs
from random_trees import random_cases, strange_rows
from scipy import sparse

from hornbeam.data.schema import Column, Schema, Target
from hornbeam.data.table import Dense, Sparse
from hornbeam.explain import contributions as module
from hornbeam.explain.contributions import contributions
from hornbeam.facade.training import prepared
from hornbeam.kernels.records import PASS, SPREAD
from hornbeam.learn.ensembles.fitting import fit_ensemble
from hornbeam.learn.fitting import fit_tree
from hornbeam.notices import watched
from hornbeam.tree.answers import margins_of, values_of
from hornbeam.tree.draft import Draft, built
from hornbeam.tree.tree import Split, Tree


def branch_taken(tree, node, row):
    for split in tree.splits_of(node):
        value = row[split.column]
        if math.isnan(value):
            branch = split.blank
        elif split.by_level:
            branch = dict(zip(split.points, split.branches, strict=True)).get(value, split.other)
        else:
            branch = split.branches[np.searchsorted(split.points, value)]
        if branch != PASS:
            return branch
    return tree.nodes["fallback"][node]


def expected_values(tree, node, row, known):
    """For each set of known columns, which is a row of `known`."""
    if tree.is_leaf[node]:
        return np.tile(tree.values[node], (len(known), 1))
    children, branch = list(tree.children(node)), branch_taken(tree, node, row)
    weights = tree.nodes["weight"][children]
    covers = weights / weights.sum() if weights.any() else np.full(len(children), 1 / len(children))
    own = tree.nodes["share"][children] if branch == SPREAD else np.eye(len(children))[branch]
    shares = np.where(known[:, [tree.splits_of(node)[0].column]], own, covers)
    return sum(shares[:, [i]] * expected_values(tree, child, row, known) for i, child in enumerate(children))


def brute_force(model, features):
    """Rows x (columns + 1) x outputs, from every subset of the columns."""
    n = len(model.schema.columns)
    subsets = np.arange(2**n)
    known = (subsets[:, None] >> np.arange(n) & 1).astype(bool)
    weights = np.array([1 / (n * math.comb(n - 1, min(size, n - 1))) for size in known.sum(axis=1)])
    results = []
    for row in np.column_stack([features.column(index) for index in range(n)]):
        parts = [expected_values(tree, 0, row, known) for tree in getattr(model, "trees", [model])]
        if getattr(model, "method", None) == "boosting":
            worth = model.base + np.hstack([sum(parts[at :: len(model.base)]) for at in range(len(model.base))])
        else:
            worth = np.mean(parts, axis=0)
        results.append([*(weights @ (worth[subsets | 1 << index] - worth) for index in range(n)), worth[0]])
    return np.array(results)


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected.reshape(found.shape), rtol=1e-11, atol=1e-12)


def fitted(classes, n_rows=240, **options):
    """A model and its rows. With no classes, the target is a number."""
    rng = np.random.default_rng(classes)
    x, kind = rng.normal(size=(3, n_rows)), rng.integers(5, size=n_rows)
    y = x[0] * (x[1] > 0) + x[2] + kind % 2
    y = np.digitize(y, np.quantile(y, np.linspace(0, 1, classes + 1)[1:-1] ** 0.5)) if classes else np.exp(y / 2)
    x[0, ::7] = np.nan
    data = {"a": x[0], "b": x[1], "c": x[2], "kind": [f"k{code}" for code in kind], "y": y}
    table, chosen = prepared(data, options.pop("target", "y"), options)
    fit = fit_ensemble if options["algorithm"] in ("forest", "boosting") else fit_tree
    return fit(table, chosen), table.features


@pytest.mark.parametrize("blanks", ["learn", "surrogate", "fractional"])
def test_any_tree_equals_brute_force(blanks):
    for rng, table, tree in random_cases(blanks, 12):
        if rng.random() < 0.5:
            tree = replace(tree, policy=structs.replace(tree.policy, shrink=20.0))
        if not tree.is_classifier:
            tree = tree.with_stored(np.array([len(tree.nodes) - 1]), np.array([7.0]))
        features = strange_rows(rng, table)
        found = contributions(tree, features)
        assert found.shape == (200, 10, 3)[: 2 + tree.is_classifier]
        assert_close(found[126:130], brute_force(tree, features.take(np.arange(126, 130))))
        assert_close(found.sum(axis=1), values_of(tree, features))


@pytest.mark.parametrize("algorithm", ["forest", "boosting"])
@pytest.mark.parametrize(("classes", "options"), [(0, {}), (0, {"criterion": "poisson"}), (2, {}), (3, {})])
def test_an_ensemble_equals_brute_force(algorithm, classes, options):
    model, features = fitted(classes, algorithm=algorithm, n_estimators=3, max_leaf_nodes=9, **options)
    found, kept = contributions(model, features), slice(-1, None) if classes == 2 else slice(None)
    assert found.shape == (240, 5, 3)[: 2 + (classes == 3)]
    assert_close(found[:8], brute_force(model, features.take(np.arange(8)))[..., kept])
    assert_close(found.sum(axis=1), margins_of(model, features)[:, kept])


@pytest.mark.parametrize(
    "options", [{"algorithm": "greedy", "priors": {0: 0.2}}, {"algorithm": "boosting", "n_estimators": 3}]
)
@pytest.mark.parametrize("positive", [0, 1])
def test_two_classes_give_the_positive_one(options, positive):
    model, features = fitted(2, positive=positive, max_depth=3, **options)
    chance = values_of(model, features)[:, positive]
    expected = chance if isinstance(model, Tree) else np.log(chance / (1 - chance))
    assert_close(contributions(model, features).sum(axis=1), expected)


def test_several_targets():
    tree, features = fitted(0, algorithm="greedy", max_depth=4, target=["y", "c"])
    found = contributions(tree, features.take(np.arange(5)))
    assert found.shape == (5, 4, 2)
    assert_close(found, brute_force(tree, features.take(np.arange(5))))


def test_lone_leaves_and_no_rows():
    model, features = fitted(0, algorithm="boosting", n_estimators=2, max_depth=2)
    assert contributions(model, features.take(np.arange(0))).shape == (0, 5)
    leaf = model.baseline
    assert (contributions(leaf, features) == [0, 0, 0, 0, leaf.values[0, 0]]).all()
    mixed = replace(model, trees=(leaf, model.trees[0], leaf, model.trees[1]))
    assert_close(contributions(mixed, features), contributions(model, features) + 2 * contributions(leaf, features))


def test_sparse_rows():
    cells = np.random.default_rng(0).normal(size=(200, 30)).clip(0.5, None) - 0.5
    tree = fit_tree(*prepared(cells, cells[:, :4].sum(axis=1), {"algorithm": "greedy", "max_depth": 5}))
    found = contributions(tree, Sparse(sparse.csr_array(cells)))
    assert (found == contributions(tree, Dense(cells, 200))).all()
    assert_close(found.sum(axis=1), values_of(tree, Dense(cells, 200)))


def chain(depth, n_columns, cover):
    """A tree that gives 1 where every column is positive, and else 0. Each split lets `cover` of the weight on."""
    root = draft = Draft()
    for at in range(depth):
        draft.splits, draft.children = [Split(at % n_columns, False, (0.0, math.inf), (0, 1))], [Draft(), Draft()]
        draft.fields["fallback"] = 0
        draft = draft.children[1]
    tree = built(root, Schema(tuple(Column(f"x{at}") for at in range(n_columns)), Target("y", "regression")))
    nodes = tree.nodes.copy()
    nodes["weight"] = np.r_[1, np.outer(cover ** np.arange(depth), [1 - cover, cover]).ravel()]
    return replace(tree, nodes=nodes, summaries=(np.arange(len(nodes)) == len(nodes) - 1)[:, None].astype(float))


@pytest.mark.parametrize(
    ("depth", "n_columns", "cover"), [(60, 60, 0.5), (400, 400, 0.25), (400, 400, 0.999), (3000, 3, 0.9995)]
)
def test_a_very_deep_tree(depth, n_columns, cover):
    """With one column that fails, the value of each of the others is a sum over the number that came before it."""
    rows = np.ones((2, n_columns))
    rows[1, 0] = -1
    found, n = contributions(chain(depth, n_columns, cover), Dense(rows, 2)), n_columns
    z = cover ** (depth // n)
    other = (1 - z) * sum(float(Fraction(n - 1 - k, n * (n - 1))) * z ** (n - 1 - k) for k in range(n - 1))
    np.testing.assert_allclose(found[0], [(1 - z**n) / n] * n + [z**n], rtol=1e-9)
    np.testing.assert_allclose(
        found[1], [-(z**n) - (n - 1) * other] + [other] * (n - 1) + [z**n], rtol=1e-9, atol=1e-18
    )


def test_how_the_work_is_divided_changes_nothing(monkeypatch):
    model, features = fitted(3, algorithm="forest", n_estimators=3)
    whole, shares = contributions(model, features), []
    assert (contributions(model, features.take(np.array([200]))) == whole[200]).all()
    monkeypatch.setattr(module, "_CALL", 20_000)
    for threads in 5, 1:
        monkeypatch.setattr(module, "thread_count", lambda _, threads=threads: threads)
        shares.clear()
        with watched(lambda _, share: shares.append(share)):
            assert (contributions(model, features) == whole).all()
    assert len(shares) > 20 and shares == sorted(shares) and shares[-1] == 1
