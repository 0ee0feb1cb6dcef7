"""Known answers for the parts that the presets combine."""

import numpy as np
import pytest
from engine import fit, random_table, structure
from scipy import stats
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import hornbeam as hb
from hornbeam.kernels.records import Stop
from hornbeam.learn.growth.significance import p_values
from hornbeam.learn.plan import plan_of
from hornbeam.learn.pruning.cost_complexity import sequence_of
from hornbeam.learn.validation.folds import folds_of

XOR = {"a": list("ppqq"), "b": list("rsrs"), "y": list("0110")}


def conditions(tree):
    return [node.condition for node in tree.nodes[1:]]


def noisy(seed, n_rows=600, signal=1.0):
    rng = np.random.default_rng(seed)
    cells = rng.normal(size=(n_rows, 4)).astype(np.float32)
    return cells, (signal * cells[:, 0] + rng.normal(size=n_rows) > 0).astype(int)


def test_id3_stops_where_nothing_gains_unless_told_to_go_on():
    assert hb.fit(XOR, "y", algorithm="id3").n_leaves == 1
    assert hb.fit(XOR, "y", algorithm="id3", min_impurity_decrease=0).score(XOR) == 1


def test_an_empty_branch_predicts_its_parents_class():
    rows = {"a": list("pppqqqqq"), "b": list("rrsrstts"), "y": list("xxyzzzzz")}
    tree = hb.fit(rows, "y", algorithm="id3")
    assert tree.predict({"a": "p", "b": "t"}) == ["x"]


def test_intervals_are_equally_full_or_as_given():
    rows = {"age": list(range(100)), "y": [str(age // 10) for age in range(100)]}
    assert [node.rows for node in hb.fit(rows, "y", algorithm="id3").nodes[1:]] == [20] * 5
    given = hb.fit(rows, "y", algorithm="id3", intervals={"age": [20, 30]})
    assert conditions(given) == ["age <= 20", "20 < age <= 30", "age > 30"]
    assert set(conditions(hb.fit(rows, "y", algorithm="greedy", intervals={"age": [20]}))) == {"age <= 20", "age > 20"}


@pytest.mark.parametrize("algorithm", ["greedy", "c4.5", "id3"])
def test_ordered_levels_are_cut_only_along_their_order(algorithm):
    rows = {"size": ["small", "medium", "large"] * 10, "y": list("aba") * 10}
    tree = hb.fit(rows, "y", algorithm=algorithm, ordered={"size": ["small", "medium", "large"]})
    assert (tree.n_leaves, tree.depth, tree.score(rows)) == (3, 2, 1)


@pytest.mark.parametrize(
    ("missing", "n_leaves", "chances"),
    [("learn", 2, [0, 1]), ("impute", 2, [0.75, 0.25]), ("drop", 2, [1, 0]), ("fractional", 2, [0.6, 0.4])],
)
def test_what_becomes_of_a_blank(missing, n_leaves, chances):
    rows = {"x": [1.0] * 6 + [2.0] * 2 + [None] * 2, "y": list("aaaaaabbbb")}
    tree = hb.fit(rows, "y", algorithm="greedy", missing=missing, max_depth=1)
    assert tree.n_leaves == n_leaves
    np.testing.assert_allclose(tree.predict_proba({"x": None})[0], chances)


def test_blanks_can_have_their_own_branch():
    rows = {"x": [1.0, 2.0, None] * 3, "y": list("abc") * 3}
    assert conditions(hb.fit(rows, "y", algorithm="greedy", missing="branch")) == [
        "x <= 1.5",
        "x > 1.5",
        "x is missing",
    ]


def test_a_surrogate_places_a_blank():
    rows = {"x": [*range(10), None], "twin": [*range(0, -10, -1), -9], "y": list("aaaaaabbbbb")}
    rows["twin"][0] = -20
    tree = hb.fit(rows, "y", algorithm="greedy", missing="surrogate", max_depth=1)
    assert tree.nodes[0].feature == "x"
    assert tree.predict({"x": [None, None], "twin": [-8, None]}).tolist() == ["b", "a"]


def test_c45_cuts_values_of_any_scale():
    rows = {"x": [1e-9, 2e-9] * 10, "y": list("ab") * 10}
    assert hb.fit(rows, "y", algorithm="c4.5").score(rows) == 1


def test_p_values_are_those_of_the_textbook_tests():
    tree = fit(random_table(0, 200, 3), max_depth=1)
    assert p_values(tree)[0] == pytest.approx(stats.chi2_contingency(tree.counts[1:], correction=False).pvalue)
    cells, y = noisy(0)
    model = hb.fit(cells, y + cells[:, 1] / 9, algorithm="greedy", max_depth=1)
    groups = [(y + cells[:, 1] / 9).astype(float)[model.apply(cells) == leaf] for leaf in (1, 2)]
    assert np.log(p_values(model._tree)[0]) == pytest.approx(np.log(stats.f_oneway(*groups).pvalue))


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({"significance": 0.05}, Stop.NOT_SIGNIFICANT),
        ({"prune": "early-stopping"}, Stop.EARLY),
        ({"prune": "reduced-error"}, Stop.PRUNED),
        ({"prune": "cv-1se"}, Stop.PRUNED),
        ({"cp": 0.02}, Stop.PRUNED),
    ],
)
def test_stopping_and_pruning_keep_the_signal_and_drop_the_noise(options, why):
    (cells, y), (new_cells, new_y) = noisy(1), noisy(2, 4000)
    full, small = (hb.fit(cells, y, algorithm="greedy", **given) for given in ({}, options))
    assert 1 < small.n_leaves < full.n_leaves / 3
    assert small.score(new_cells, new_y) > full.score(new_cells, new_y) + 0.02
    assert why in small._tree.nodes["stop"]


@pytest.mark.parametrize(("limit", "why"), [({"max_leaf_nodes": 2}, Stop.LEAF_LIMIT), ({"max_depth": 1}, Stop.DEPTH)])
def test_a_leaf_names_the_limit_that_was_given(limit, why):
    assert hb.fit(*noisy(1), algorithm="greedy", **limit)._tree.nodes["stop"].tolist() == [Stop.SPLIT, why, why]


def test_log_loss_is_entropy():
    first, second = (hb.fit(*noisy(1), algorithm="greedy", criterion=name) for name in ("log_loss", "entropy"))
    assert structure(first._tree) == structure(second._tree)


def test_significance_allows_for_the_many_cuts_tried():
    sizes = [hb.fit(*noisy(seed, signal=0), algorithm="greedy", significance=0.05).n_leaves for seed in range(20)]
    assert sizes.count(1) >= 19


@pytest.mark.parametrize(
    "options",
    [
        {"ccp_alpha": 0.004},
        {"min_impurity_decrease": 0.002},
        {"min_samples_leaf": 0.03},
        {"min_samples_split": 0.2},
        {"min_weight_fraction_leaf": 0.04},
    ],
)
def test_limits_mean_what_scikit_learns_do(options):
    cells, y = noisy(3)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    for peer, target in ((DecisionTreeClassifier, y), (DecisionTreeRegressor, y + cells[:, 1].astype(float))):
        theirs = peer(max_depth=4, **options).fit(cells, target, sample_weight=weights)
        ours = hb.fit(cells, target, algorithm="greedy", max_depth=4, sample_weight=weights, **options)
        assert ours.n_leaves == theirs.get_n_leaves()
        np.testing.assert_allclose(ours.predict(cells), theirs.predict(cells))


@pytest.mark.parametrize("splits", ["binary", "multiway"])
@pytest.mark.parametrize("n_classes", [0, 3])
def test_the_pruning_sequence_is_optimal_at_every_price(splits, n_classes):
    tree = fit(random_table(4, 300, n_classes, weights=True), splits=splits)
    sequence = sequence_of(tree, plan_of(tree))
    for price in np.geomspace(0.01, 30, 12):
        best = sequence.risks + price
        for node in np.flatnonzero(~tree.is_leaf)[::-1]:
            best[node] = min(best[node], best[tree.children(node)].sum())
        assert sequence.totals(sequence.risks + price, np.array([price]))[0] == pytest.approx(best[0])


def test_costs_move_decisions_and_priors_move_probabilities():
    rows = {"x": [0] * 10, "y": ["good"] * 8 + ["bad"] * 2}
    costly = hb.fit(rows, "y", algorithm="greedy", costs={"bad": 5})
    assert costly.predict(rows)[0] == "bad"
    np.testing.assert_allclose(costly.predict_proba(rows)[0], [0.2, 0.8])
    shifted = hb.fit(rows, "y", algorithm="greedy", priors={"bad": 0.7})
    np.testing.assert_allclose(shifted.predict_proba(rows)[0], [0.7, 0.3])


@pytest.mark.parametrize("options", [{"costs": {1: 5}}, {"priors": {1: 0.7}}])
def test_blanks_are_placed_by_the_rows_true_weights(options):
    cells, y = noisy(8)
    cells[:, 1] += 20 * cells[:, 0]
    spread = hb.fit(cells, y, algorithm="c4.5", max_depth=1, **options)._tree
    np.testing.assert_allclose(spread.nodes["share"][1:], spread.nodes["rows"][1:] / len(y))
    imitated = hb.fit(cells, y, algorithm="cart", max_depth=1, **options)._tree
    sides = [np.take(split.branches, cells[:, split.column] > split.points[0]) for split in imitated.splits_of(0)]
    assert imitated.splits_of(0)[1].agreement == pytest.approx(np.mean(sides[0] == sides[1]))


def test_class_weights_are_row_weights():
    table = random_table(5, 300, 2)
    by_row = table.__class__(table.schema, table.features, table.y, np.where(table.y, 3.0, 1.0))
    assert structure(fit(table, class_weight={1: 3})) == structure(fit(by_row))


def test_folds_are_stratified_and_keep_groups_whole():
    table = random_table(6, 200, 2)
    assert all(np.bincount(table.y[test]).tolist() == [20, 20] for _, test in folds_of(table, 5, 0))
    grouped = table.__class__(table.schema, table.features, table.y, groups=np.arange(200) // 7)
    assert not any(set(grouped.groups[train]) & set(grouped.groups[test]) for train, test in folds_of(grouped, 5, 0))


def test_a_start_keeps_its_splits_through_pruning():
    cells, y = noisy(7)
    tree = hb.fit(cells, y, algorithm="greedy", prune="cv-1se", start="x3 <= 0\nx3 > 0")
    assert (tree.nodes[0].feature, tree.nodes[1].feature) == ("x3", "x0")


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({"splits": "multiway", "missing": "surrogate"}, "splits.*missing"),
        ({"cp": 0.1, "ccp_alpha": 0.1}, "cp.*ccp_alpha"),
        ({"cp": 0.1, "prune": "pessimistic"}, "cp.*prune"),
        ({"prune": "cost-complexity"}, "cp or ccp_alpha"),
        ({"costs": {"z": 2}}, "costs names 'z'"),
    ],
)
def test_a_senseless_combination_is_refused_by_name(options, names):
    with pytest.raises(hb.OptionError, match=names):
        hb.fit(XOR, "y", algorithm="greedy", **options)


def test_c45_scores_a_cut_that_is_allowed_only_with_the_blanks_on_its_left():
    rows = {"a": [1, 2, 2, None], "y": list("pqqp")}
    tree = hb.fit(rows, "y", algorithm="c4.5", missing="learn", prune="none")._tree
    assert tree.nodes["gain"][0] == pytest.approx(1.0)
