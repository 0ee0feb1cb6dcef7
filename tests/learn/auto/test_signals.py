"""Trees that the default should find: small truths, faint signals, heavy tails and very many classes."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from support import SHARED, needs_shared

import hornbeam as hb


def special(name):
    return pd.read_csv(SHARED / "special" / f"{name}.csv.gz", keep_default_na=False, na_values=[""])


def slopes(seed, n_rows):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 6))
    return X, rng.random(n_rows) < 1 / (1 + np.exp(1 - X[:, :3] @ [1.0, 0.8, 0.6]))


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_a_small_tree_is_found_though_its_root_gains_nothing_alone(task):
    sizes = []
    for rng in map(np.random.default_rng, range(6)):
        X = rng.random((1000, 8))
        means = np.where(X[:, 0] > 0.5, np.where(X[:, 1] > 0.3, 0.9, 0.2), np.where(X[:, 2] > 0.6, 0.8, 0.1))
        tree = hb.fit(X, rng.random(1000) < means if task == "classification" else rng.normal(means, 0.3))
        sizes.append(tree.n_leaves)
    assert sizes.count(4) >= 4 and 4 <= min(sizes) <= max(sizes) <= 6


def test_a_taught_tree_ranks_better_than_one_of_the_labels_and_counts_only_real_rows():
    new, truth = slopes(99, 10_000)
    gains = []
    for X, y in (slopes(seed, 300) for seed in range(6)):
        tree = hb.fit(X, y)
        plain = hb.fit(X, y, algorithm="greedy", max_leaf_nodes=tree.n_leaves, min_samples_leaf=3)
        gains.append(np.subtract(*(roc_auc_score(truth, own.predict_proba(new)[:, 1]) for own in (tree, plain))))
        reached = tree.apply(X)
        for leaf in (node for node in tree.nodes if not node.children):
            assert (leaf.rows, leaf.counts[True]) == ((reached == leaf.id).sum(), y[reached == leaf.id].sum())
            assert leaf.rows >= 3
        assert "missing" not in str(tree)
    assert np.mean(gains) > 0.02


def test_the_ceiling_and_the_auc_are_near_those_on_new_rows():
    (X, y), (new, truth) = slopes(0, 3000), slopes(99, 20_000)
    tree, boosted = hb.fit(X, y), hb.fit(X, y, algorithm="boosting")
    assert tree.estimate.auc == pytest.approx(roc_auc_score(truth, tree.predict_proba(new)[:, 1]), abs=0.025)
    assert tree.estimate.ceiling == pytest.approx(boosted.score(new, truth), abs=0.02)
    assert tree.estimate.ceiling_auc > tree.estimate.auc


def test_labels_alone_need_fewer_leaves():
    (X, y), new = slopes(0, 3000), slopes(99, 20_000)
    default, small = hb.fit(X, y), hb.fit(X, y, scoring="accuracy")
    assert small.n_leaves < default.n_leaves
    assert small.score(*new) > default.score(*new) - 0.015


def test_a_faint_rare_risk_is_ranked_beside_a_column_of_many_levels():
    def loans(seed, n_rows):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.normal(size=(n_rows, 6))).add_prefix("x")
        frame["job"] = [f"job {number}" for number in rng.zipf(1.3, n_rows) % 2000]
        return frame, rng.random(n_rows) < 1 / (1 + np.exp(4 - 0.7 * frame.x0 - 0.3 * frame.x1))

    new, truth = loans(99, 20_000)
    areas = [roc_auc_score(truth, hb.fit(*loans(seed, 6000)).predict_proba(new)[:, 1]) for seed in range(3)]
    assert np.mean(areas) > roc_auc_score(truth, new.x0) - 0.03


@needs_shared
def test_delinquent_loans_of_a_later_month_are_ranked():
    frame = special("loan_delinquency")
    later = frame.pop("issue_month").str.startswith("Mar")
    risks = hb.fit(frame[~later], "delinquent").predict_proba(frame[later])[:, 1]
    assert roc_auc_score(frame.delinquent[later] == "yes", risks) >= 0.65


@needs_shared
@pytest.mark.parametrize("seed", range(4))
def test_skewed_costs_are_told_apart(seed):
    frame = special("medical_spend")
    held = frame.person_id % 5 == 0
    tree = hb.fit(frame[~held], "spend", groups="person_id", random_state=seed)
    fifths = np.array_split(frame.spend[held].to_numpy()[np.argsort(tree.predict(frame[held]), kind="stable")], 5)
    assert fifths[-1].mean() > 2 * fifths[0].mean()


@needs_shared
def test_words_are_tagged():
    frame = special("pos_tags")
    held = frame.sentence % 5 == 0
    assert hb.fit(frame[~held], "tag").score(frame[held]) >= 0.86


def test_a_word_that_decides_among_300_classes_is_used():
    def words(seed, n_rows):
        rng, odds = np.random.default_rng(seed), 1 / np.arange(1, 3001)
        word = rng.choice(3000, n_rows, p=odds / odds.sum())
        label = np.where(rng.random(n_rows) < 0.8, word * 7 % 300, rng.integers(0, 300, n_rows))
        words, labels = "w" + word.astype(str), "c" + label.astype(str)
        return pd.DataFrame({"word": words, "x": rng.normal(size=n_rows), "y": labels})

    frame, new = words(0, 2000), words(1, 5000)
    known = new[new.word.map(frame.word.value_counts()) >= 5]
    assert hb.fit(frame, "y").score(known) >= max(hb.fit(frame, "y", algorithm="greedy").score(known), 0.75)


def test_noise_among_1000_classes_takes_little_memory():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(20_000, 4)), rng.integers(0, 1000, 20_000)
    hb.fit(X[:200], y[:200], task="classification")  # which loads the kernels
    tracemalloc.start()
    tree = hb.fit(X, y, task="classification")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (tree.n_leaves, peak < 150e6) == (1, True)


def test_a_shuffled_column_of_50_levels_is_not_used_under_costs_and_large_leaves():
    uses = 0
    for seed in range(6):
        X, y = slopes(seed, 1000)
        frame = pd.DataFrame(X).add_prefix("x").assign(shop=[f"s{i * 7 % 50}" for i in range(1000)])
        tree = hb.fit(frame, y, costs={True: 5, False: 1}, min_samples_leaf=0.05)
        uses += any(node.feature == "shop" for node in tree.nodes)
    assert uses <= 1


def test_unshrunk_leaves_do_not_stunt_the_tree():
    X = np.random.default_rng(0).normal(size=(1000, 4))
    y = X[:, 0] + X[:, 1] > 0
    assert hb.fit(X, y, shrink=0).estimate.score > hb.fit(X, y).estimate.score - 0.02
