"""`search="optimal"` as a user meets it."""

import json
import re
import signal

import numpy as np
import pytest
from brute_force import least_error, small_table
from engine import fit
from scipy import sparse
from support import EXAMPLES

import hornbeam as hb
from hornbeam.learn.optimal import orders, solving
from hornbeam.notices import watched
from hornbeam.tree.proof import proof_of

PENGUINS = EXAMPLES / "penguins.csv"


def noisy(n_rows=300, n_columns=4, seed=0):
    rng = np.random.default_rng(seed)
    cells = rng.normal(size=(n_rows, n_columns))
    return cells, cells[:, 0] * cells[:, 1] + rng.normal(size=n_rows) / 2 > 0


def optimal(*data, **options):
    return hb.fit(*data, search="optimal", **options)


def head(tree):
    return str(tree).split("\n\n")[0].splitlines()[1:]


def test_alone_it_is_of_depth_3_with_no_least_leaf_and_no_shrinkage():
    cells, y = np.arange(200.0)[:, None], np.isin(np.arange(200), [20, 90, 150])
    tree = optimal(cells, y)
    np.testing.assert_array_equal(tree.predict_proba(cells)[:, 1], y)
    assert (tree.depth, tree.n_leaves, tree.estimate) == (3, 7, None)
    assert head(tree) == ["Proved optimal: it has 0 training errors, and no tree of depth 3 or less has fewer."]


def test_the_proof_is_saved_and_reported_and_an_edit_drops_it(tmp_path):
    tree = optimal(PENGUINS, "species", max_depth=2, min_samples_leaf=10, costs={"Chinstrap": 2.5})
    line = "it has a training cost of 7.5, and no tree of depth 2 or less with at least 10 rows in each leaf has less."
    tree.save(path := tmp_path / "tree.json")
    tree.report(tmp_path / "report.html", PENGUINS)
    assert line in str(tree) and line in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert hb.load(path).proof == tree.proof and tree.proof.gap == 0
    assert tree.collapse(1).proof is None and "optimal" not in str(tree.collapse(1))
    model = json.loads(path.read_text(encoding="utf-8"))
    model["record"]["settings"]["proof"]["error"] = "few"
    path.write_text(json.dumps(model), encoding="utf-8")
    assert hb.load(path).proof is None


def test_the_steps_explain_a_split_that_gains_nothing():
    cells = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 7 + [[0, 0]] * 6, float)
    tree = optimal(cells, y := cells[:, 0] != cells[:, 1])
    assert tree.nodes[0].gain == pytest.approx(0, abs=1e-15) and tree.n_leaves == 4
    assert re.search(r"gain = \S+ − \S+ = 0\n", tree.steps(cells, y, max_nodes=1))
    assert "errors of the best subtrees" in optimal(PENGUINS, "species").steps(PENGUINS)


def test_past_the_bound_on_work_the_head_has_the_gap(monkeypatch):
    cells, y = noisy()
    least = optimal(cells, y).proof.error
    monkeypatch.setattr(solving, "MOST_WORK", 1_000_000)
    tree = optimal(cells, y)
    assert 0 < tree.proof.lower_bound < least <= tree.proof.error == np.count_nonzero(tree.predict(cells) != y)
    assert re.fullmatch(rf"Not proved optimal: .* fewer than \d+: a gap of {tree.proof.gap:.0f}\.", head(tree)[0])
    assert any("bound on work" in note for note in tree.notes)
    assert hb.from_text(str(tree), cells, y).n_leaves == tree.n_leaves
    assert str(optimal(cells, y, n_jobs=1)) == str(optimal(cells, y, n_jobs=3)) == str(tree)


@pytest.mark.parametrize("seed", range(8))
def test_too_many_levels_prove_nothing_but_do_no_worse_than_greedy(seed):
    table = small_table(seed, 300, 4, [20, "tied"], weights=(1, 2))
    options = {"max_depth": 2, "costs": {0: 2} if seed % 2 else None}
    tree, greedy = fit(table, search="optimal", **options), fit(table, **options)
    costs = np.array(tree.policy.costs) if seed % 2 else 1 - np.eye(4)
    ours, theirs = ((own.counts @ costs).min(axis=1)[own.is_leaf].sum() for own in (tree, greedy))
    assert proof_of(tree.record).error == pytest.approx(ours) and ours <= theirs + 1e-9
    assert tree.nodes["weight"][0] == pytest.approx(table.weights.sum())
    claim, untried = head(hb.DecisionTree(tree))[:2]
    assert claim.startswith("Not proved") and untried == "Not tried: most subsets of the levels of x0."


def test_all_subsets_are_tried_where_there_is_time(monkeypatch):
    table = small_table(0, 100, 5, [9])
    proof = proof_of(fit(table, search="optimal", max_depth=2).record)
    assert (proof.error, proof.partly_searched) == (pytest.approx(least_error(table, 2, 1 - np.eye(5)[table.y])[0]), ())
    monkeypatch.setattr(orders, "SUBSET_WORK", 1000)
    assert proof_of(fit(table, search="optimal", max_depth=2).record).partly_searched == ("x0",)


def test_the_default_screens_identifiers_and_leaks():
    cells, y = noisy(120, 2)
    rows = {"customer_id": np.argsort(np.argsort(y, kind="stable")), "a": cells[:, 0], "b": cells[:, 1], "y": y}
    assert head(optimal(rows, "y"))[1] == "Not tried: splits on customer_id."
    assert optimal(rows, "y", algorithm="greedy").n_leaves == 2
    with pytest.warns(hb.HornbeamWarning, match="'refund' all but gives away"):
        optimal(rows | {"refund": y * 5.5}, "y")


@pytest.mark.parametrize(
    "pruner", [{"prune": "cv-1se", "cv": 3}, {"cp": 0.1}, {"prune": "pessimistic", "confidence": 1e-4}], ids=str
)
def test_a_pruned_tree_is_not_called_optimal(pruner):
    cells, y = noisy()
    tree = optimal(cells, (cells[:, 0] > 0) ^ (np.arange(300) % 10 == 0), **pruner)
    assert tree.n_leaves < tree.proof.n_leaves
    assert head(tree)[0].startswith(f"Pruned: from {tree.proof.n_leaves} leaves")


@pytest.mark.parametrize(
    "option",
    [{"max_depth": 5}, {"max_leaf_nodes": 4}, {"algorithm": "cart"}, {"criterion": "gini"}, {"splits": "multiway"}]
    + [{"missing": "surrogate"}, {"shrink": 2}, {"monotonic_cst": [1, 0, 0, 0]}, {"min_samples_split": 9}, {"cv": 3}]
    + [{"prune": "reduced-error"}, {"intervals": 3}, {"start": "x0 <= 0\nx0 > 0"}],
    ids=str,
)
def test_what_cannot_be_honoured_is_refused_by_name(option):
    with pytest.raises(hb.OptionError, match=rf"(?=.*{next(iter(option))}).*search='optimal'"):
        optimal(*noisy(), **option)


def test_numbers_and_vast_tables_are_refused(monkeypatch):
    cells, y = noisy()
    with pytest.raises(hb.OptionError, match="needs classes"):
        optimal(cells, cells[:, 0])
    monkeypatch.setattr(orders, "MOST_ENTRIES", 1000)
    with pytest.raises(hb.OptionError, match="too large"):
        optimal(cells, y)


def test_the_same_tree_from_other_forms_of_the_table():
    cells, y = noisy()
    cells, times = np.maximum(cells, 0), np.random.default_rng(1).integers(1, 4, 300)
    order, first = np.random.default_rng(2).permutation(300), optimal(cells, y, algorithm="greedy")
    for form, labels in (cells[order], y[order]), (sparse.csr_array(cells), y), (np.hstack([cells, cells]), y):
        assert str(optimal(form, labels, algorithm="greedy")) == str(first)
    repeated = optimal(cells.repeat(times, axis=0), y.repeat(times), algorithm="greedy")
    assert optimal(cells, y, sample_weight=times, algorithm="greedy").proof == repeated.proof


def test_sums_too_large_for_16_bits():
    cells, y = noisy(40, 2)
    few = optimal(cells, y, algorithm="greedy").proof
    many = optimal(cells.repeat(1000, axis=0), y.repeat(1000), algorithm="greedy").proof
    assert (many.error, many.n_leaves) == (1000 * few.error, few.n_leaves) and few.error


@pytest.mark.parametrize(
    ("cells", "y", "options"),
    [
        ([1.0], "a", {}),
        ([1.0, 2.0], "aa", {}),
        ([None, None, None], "abb", {}),
        ([1.0, 2.0, 3.0], "abb", {"max_depth": 0}),
    ]
    + [([1.0, 2.0, 3.0], "abb", {"min_samples_leaf": 9}), ([1.0, 2.0], "aa", {"priors": {"a": 1}})],
)
@pytest.mark.filterwarnings("ignore::hornbeam.HornbeamWarning")
def test_tables_that_give_a_lone_leaf(cells, y, options):
    tree = optimal({"x": cells}, list(y), **options)
    assert (tree.n_leaves, tree.proof.error, tree.proof.gap) == (1, len(set(y)) - 1, 0)


def test_blanks_alone_make_a_branch():
    for known in 1.5, "red":
        assert "x is missing → b" in str(optimal({"x": [known, known, None] * 10}, list("aab" * 10)))


def test_progress_is_reported_and_ctrl_c_stops_the_search():
    shares = []

    def watcher(stage, share):
        if stage == "Searching depth 4":
            shares.append(share)
        if len(shares) == 3:
            signal.raise_signal(signal.SIGINT)

    with watched(watcher), pytest.raises(KeyboardInterrupt):
        optimal(*noisy(500, 8), max_depth=4)
    assert 0 < shares[0] <= shares[1] <= shares[2] < 1


def test_a_teacher_is_refused():
    cells, y = noisy()
    with pytest.raises(hb.OptionError, match="teacher does not go with search"):
        optimal(cells, teacher=hb.fit(cells, y, algorithm="greedy", max_depth=2))
