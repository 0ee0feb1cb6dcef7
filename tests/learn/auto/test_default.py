"""What the default promises."""

import numpy as np
import polars as pl
import pytest
from engine import fit, random_table, structure
from scipy.stats import chi2_contingency
from sklearn.metrics import roc_auc_score

import hornbeam as hb
from hornbeam.learn.lookahead import searcher
from hornbeam.notices import HornbeamWarning


def used(tree):
    return {node.feature for node in tree.nodes} - {None}


def noisy_xor(seed, n_rows=2000):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 12))
    return X, (X[:, 3] > 0) ^ (X[:, 8] > 0) ^ (rng.random(n_rows) < 0.1)


def logistic(seed, n_rows, offset=0.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 8))
    return X, rng.random(n_rows) < 1 / (1 + np.exp(-(offset + X[:, 0] + 0.7 * X[:, 1])))


def test_noisy_xor_has_four_leaves():
    for seed in range(10):
        tree = hb.fit(*noisy_xor(seed))
        assert (tree.n_leaves, used(tree)) == (4, {"x3", "x8"})


@pytest.mark.parametrize("target", ["classes", "numbers", "rare"])
def test_pure_noise_has_one_leaf(target):
    lone = 0
    for rng in map(np.random.default_rng, range(10)):
        y = rng.random(600)
        lone += hb.fit(rng.normal(size=(600, 10)), {"classes": y < 0.5, "rare": y < 0.05}.get(target, y)).n_leaves == 1
    assert lone >= 9


def test_a_noise_column_with_500_levels_loses_to_a_weak_signal():
    right = 0
    for rng in map(np.random.default_rng, range(10)):
        signal = rng.integers(0, 2, 2000)
        columns = {"shop": rng.integers(0, 500, 2000).astype(str).astype(object) + "s", "signal": signal}
        right += used(hb.fit(pl.DataFrame(columns), rng.random(2000) < 0.4 + 0.2 * signal)) == {"signal"}
    assert right >= 9


def test_a_telling_column_with_many_levels_is_used():
    rng = np.random.default_rng(0)
    shops = rng.integers(0, 200, 3000)
    frame = pl.DataFrame({"shop": [f"s{shop}" for shop in shops], "noise": rng.normal(size=3000)})
    tree = hb.fit(frame, (shops % 3 == 0) ^ (rng.random(3000) < 0.1))
    assert (tree.n_leaves, used(tree)) == (2, {"shop"})


def test_rare_classes_are_ranked():
    tree = hb.fit(*logistic(0, 5000, -4.6))
    X, y = logistic(1, 20_000, -4.6)
    assert roc_auc_score(y, tree.predict_proba(X)[:, 1]) > 0.7


def test_uneven_classes_are_ranked_where_no_label_beats_the_commonest():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 6))
    tree = hb.fit(X, rng.random(3000) < 0.2 + 0.07 * np.sign(X[:, 4]))
    assert tree.nodes[0].feature == "x4"


def test_identifiers_are_set_aside_and_stay_out_of_the_model(tmp_path):
    X, y = logistic(0, 300)
    order = np.argsort(y)
    columns = {"name": [f"person {i}" for i in range(300)], "customerId": range(300), "paid": X[order, 0]}
    tree = hb.fit(frame := pl.DataFrame(columns), y[order])
    assert used(tree) == {"paid"}
    assert [note.split()[0] for note in tree.notes if "identifier" in note] == ["'name'", "'customerId'"]
    tree.save(tmp_path / "model.json")
    assert "person" not in (tmp_path / "model.json").read_text()
    assert (hb.load(tmp_path / "model.json").predict(frame) == tree.predict(frame)).all()


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_a_copy_of_the_target_gets_a_warning(task):
    X, y = logistic(0, 400)
    y = y if task == "classification" else X[:, 0] + X[:, 1]
    copy = np.where(y ^ (np.arange(400) < 2), "yes", "no") if task == "classification" else np.exp(y)
    with pytest.warns(HornbeamWarning, match="'later' all but gives away"):
        hb.fit(pl.DataFrame({"x": X[:, 0], "later": copy}), y)
    assert not any("gives away" in note for note in hb.fit(X, y).notes)


def test_no_leaf_claims_certainty():
    X = np.random.default_rng(0).normal(size=(200, 3))
    probabilities = hb.fit(X, (X[:, 0] > 0) & (X[:, 1] > 0)).predict_proba(X)
    assert 0 < probabilities.min() < probabilities.max() < 1


def test_costs_move_decisions_and_leave_probabilities_true():
    X, y = logistic(0, 3000, -1)
    plain, costly = hb.fit(X, y), hb.fit(X, y, costs={True: 500.0, False: 100.0})
    assert costly.predict(X).mean() > plain.predict(X).mean() + 0.2
    assert costly.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=0.01)


def test_sibling_leaves_decide_or_rank_differently():
    for seed in range(6):
        tree = fit(random_table(seed, 1500, 2), algorithm="auto")
        for node in np.flatnonzero(~tree.is_leaf):
            first, second = tree.children(node)
            if tree.is_leaf[[first, second]].all() and tree.decisions[first] == tree.decisions[second]:
                shares = tree.counts[[first, second]] / tree.nodes["weight"][[first, second], None]
                observed = shares * tree.nodes["rows"][[first, second], None]
                assert chi2_contingency(observed, correction=False).statistic >= 1


@pytest.mark.parametrize("options", [{}, {"search": "greedy"}, {"class_weight": {True: 4.0}}], ids=str)
def test_the_estimate_is_near_the_score_on_new_rows(options):
    new, gaps = logistic(99, 20_000), []
    for seed in range(12):
        tree = hb.fit(*logistic(seed, 500), **options)
        gaps.append(tree.estimate.score - tree.score(*new))
        assert abs(gaps[-1]) < 3.5 * tree.estimate.standard_error
    assert abs(np.mean(gaps)) < 0.015


def test_the_sizes_include_the_fitted_tree_and_an_edit_drops_the_estimate():
    tree = hb.fit(*logistic(0, 1500))
    sizes = {point.leaves: point for point in tree._tree.record.sizes}
    assert list(sizes) == sorted(sizes)
    assert min(sizes) == 1 < tree.n_leaves < max(sizes)
    assert sizes[tree.n_leaves].validated_error < sizes[1].validated_error
    assert tree.collapse(0).estimate is None


def test_groups_keep_repeated_rows_from_flattering_the_estimate():
    rng = np.random.default_rng(0)
    people = np.repeat(np.arange(100), 6)
    X, y = rng.normal(size=(100, 5))[people], (rng.random(100) < 0.5)[people]
    X += rng.normal(scale=0.01, size=X.shape)
    assert hb.fit(X, y).estimate.score > 0.8
    assert hb.fit(X, y, groups=people).estimate.score < 0.62


def test_a_textbook_table_is_grown_in_full_without_a_claim():
    X, y = logistic(0, 24)
    tree = hb.fit(X, y)
    assert (tree.estimate, tree.score(X, y)) == (None, 1.0)


@pytest.mark.parametrize("n_classes", [0, 3])
def test_the_tree_is_the_same_on_any_number_of_threads(n_classes):
    table = random_table(0, 900, n_classes, blanks=True, weights=True)
    one, three = (fit(table, algorithm="auto", n_jobs=n_jobs) for n_jobs in (1, 3))
    assert (structure(one), one.policy, one.record) == (structure(three), three.policy, three.record)


@pytest.mark.parametrize("cv", [3, [(np.arange(400), np.arange(400, 600))]], ids=["count", "one pair"])
def test_given_folds_are_used(cv):
    estimate = hb.fit(*logistic(0, 600), cv=cv).estimate
    assert estimate.method == ("3-fold cross-validation" if cv == 3 else "200 held-out rows")
    assert estimate.score > estimate.baseline + 0.08


def test_a_large_table_is_searched_on_a_sample_and_validated_on_one_part(monkeypatch):
    monkeypatch.setattr(searcher, "_MOST_ROWS", 5000)
    tree = hb.fit(*noisy_xor(0, 20_000))
    assert (tree.n_leaves, tree.nodes[0].weight, tree.estimate.method) == (4, 20_000, "2,000 held-out rows")
    assert tree.estimate.score == pytest.approx(0.9, abs=0.02)


@pytest.mark.parametrize("y", [[0] * 40, [0] * 39 + [1], [2.5] * 40, list("abcdefghij") * 4], ids=lambda y: str(y[-2:]))
def test_targets_with_nothing_to_learn(y):
    tree = hb.fit(np.random.default_rng(0).normal(size=(40, 3)), y)
    assert tree.n_leaves == 1
    assert np.isfinite([tree.estimate.score, tree.estimate.standard_error]).all()


@pytest.mark.parametrize("limit", [{"min_impurity_decrease": 0.02}, {"min_weight_fraction_leaf": 0.45}])
def test_a_limit_that_the_best_split_meets_never_costs_the_whole_tree(limit):
    for rng in map(np.random.default_rng, range(12)):
        X = rng.normal(size=(200, 4))
        tree = hb.fit(X, 2 * X[:, 0] + np.sin(2 * X[:, 1]) + rng.normal(size=200) / 2 > 0.8, **limit)
        assert tree.n_leaves > 1
        assert tree.estimate.auc > 0.8


@pytest.mark.parametrize("options", [{"criterion": "poisson"}, {"monotonic_cst": {"x0": 1}, "task": "regression"}])
def test_a_given_size_is_filled_where_splits_cannot_be_refitted(options):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 4))
    counts = rng.poisson(np.exp(1 + (X[:, 0] > 0)))
    assert hb.fit(X, counts, max_leaf_nodes=16, prune="none", **options).n_leaves == 16


def test_the_estimate_holds_where_one_group_is_all_that_is_held_out(monkeypatch):
    monkeypatch.setattr(searcher, "_MOST_ROWS", 500)
    tree = hb.fit(*logistic(0, 4000), groups=np.arange(4000) % 4)
    assert tree.estimate.score == pytest.approx(tree.score(*logistic(1, 4000)), abs=0.04)
