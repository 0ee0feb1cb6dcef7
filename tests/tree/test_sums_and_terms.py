"""The records of oblique splits and linear leaves: prediction, statistics and the model file."""

import json
import pickle

import numpy as np
import polars as pl
import pytest
from rich_trees import KINDS, as_columns, hard_rows, naive_leaf, naive_values, rich_case
from scipy import sparse

import hornbeam as hb
from hornbeam.data.inputs import training_table
from hornbeam.data.table import Dense, Sparse
from hornbeam.learn.fitting import fit_tree
from hornbeam.learn.formulas import prior_shift, with_formulas
from hornbeam.learn.options import Options
from hornbeam.tree import routing
from hornbeam.tree.answers import decisions_of, values_of
from hornbeam.tree.model_file import decoded, encoded
from hornbeam.tree.oblique import table_with_sums, without_unused_sums


def matrix_of(features):
    return np.column_stack(features.values)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(4))
def test_every_way_of_predicting_is_the_naive_one(monkeypatch, kind, seed):
    rng, table, tree = rich_case(seed, kind)
    matrix = matrix_of(hard_rows(rng, table))
    matrix[:8, :2] = [[np.inf, np.inf], [np.inf, -np.inf], [-np.inf, 1], [1, np.inf]] * 2
    narrow = matrix.astype(np.float32)
    mixed = [(narrow if at % 2 else matrix)[:, at] for at in range(matrix.shape[1])]
    stores = [Dense(cells, len(matrix)) for cells in (matrix, narrow, mixed)] + [Sparse(sparse.csr_matrix(matrix))]
    for features in stores:
        rows = np.column_stack([features.column(at).astype(float) for at in range(matrix.shape[1])]).tolist()
        leaves, values = ([naive(tree, row) for row in rows] for naive in (naive_leaf, naive_values))
        for walk_from in 0, 10**9:
            monkeypatch.setattr(routing, "_WALK_FROM", walk_from)
            assert routing.leaves_of(tree, features).tolist() == leaves
            np.testing.assert_allclose(values_of(tree, features), values, rtol=1e-15 * (seed > 0))


@pytest.mark.parametrize("seed", [2, 3, 6, 7, 10, 11])
def test_a_label_is_the_least_costly_for_its_own_row(seed):
    rng, table, tree = rich_case(seed, "linear")
    features = hard_rows(rng, table)
    labels = decisions_of(tree, features)
    assert labels.tolist() == tree.decide(values_of(tree, features)).tolist()
    leaves = routing.leaves_of(tree, features)
    assert any(len(set(labels[leaves == leaf])) == 2 for leaf in set(leaves))


@pytest.mark.parametrize("of_class", [0, 1])
def test_odds_that_are_even_but_for_rounding_give_the_first_class(of_class):
    _, table, tree = rich_case(2, "oblique", n_splits=0)
    tree = with_formulas(tree, [-0.3], [(0, 0, 0.1)], {0: (0, 9, 0)}, table, of_class)
    rows = np.array([[x, 0, 0, 0, 0] for x in (2.0, 3.0, 4.0)])
    assert decisions_of(tree, Dense(rows, 3)).tolist() == [1 - of_class, 0, of_class]


def test_the_shift_of_priors_gives_the_plain_trees_probabilities():
    table = training_table({"x": [1, 2, 3, 4], "y": list("aaab")}, "y")
    tree = fit_tree(table, Options(algorithm="greedy", min_samples_split=9, priors={"a": 0.4, "b": 0.6}))
    linear = with_formulas(tree, [np.log(1 / 3) + prior_shift(tree)], [], {}, table)
    np.testing.assert_allclose(values_of(linear, table.features)[0], [0.4, 0.6])


def test_the_grower_splits_on_a_sum_and_users_see_only_their_columns():
    x = np.random.default_rng(0).normal(size=(300, 3))
    y = x[:, 0] - 2.5 * x[:, 2] > 0.3
    table = table_with_sums(training_table(x, y), [[(0, 1), (1, 1)], [(0, 1), (2, -2.5)]])
    tree = hb.DecisionTree(without_unused_sums(fit_tree(table, Options(algorithm="greedy"))))
    assert (tree.n_leaves, tree.n_terms, tree.features) == (2, 2, ["x0", "x1", "x2"])
    assert tree._tree.schema.sums == (((0, 1.0), (2, -2.5)),)
    assert tree.score(x, y) == tree.score(sparse.csr_matrix(x), y) == 1
    assert tree.predict({"x0": 1.0, "x2": 0.0}).tolist() == [True]
    with pytest.raises(hb.DataError, match="lacks a column that the tree needs: 'x2'"):
        tree.predict(pl.DataFrame({"x0": [1.0]}))


def test_the_statistics_of_formulas_are_those_of_their_rows():
    _, table, tree = rich_case(0, "both")
    leaves, formulas = routing.leaves_of(tree, table.features), tree.formulas
    errors = (values_of(tree, table.features)[:, 0] - table.y) ** 2
    for leaf in set(leaves):
        assert formulas.errors[leaf] == pytest.approx(errors[leaves == leaf].mean())
    for term, (_, low, high, blank) in zip(formulas.terms, formulas.term_inputs.tolist(), strict=True):
        cells = table.features.column(term["column"])[[term["node"] in tree.path(leaf) for leaf in leaves]]
        if len(cells := np.nan_to_num(cells.clip(low, high), nan=blank)):
            assert (term["mean"], term["variance"]) == pytest.approx((cells.mean(), cells.var()))


def test_no_reader_can_take_a_linear_leafs_mean_for_its_answer():
    _, table, tree = rich_case(0, "linear")
    with pytest.raises(hb.ModelError, match="linear leaves"):
        routing.predictions_of(tree, table.features)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(4))
def test_a_saved_or_pickled_tree_answers_alike(tmp_path, kind, seed):
    rng, table, tree = rich_case(seed, kind, awkward=True)
    model, rows = hb.DecisionTree(tree), as_columns(table, hard_rows(rng, table))
    model.save(tmp_path / "model.json")
    assert encoded(hb.load(tmp_path / "model.json")._tree) == encoded(tree)
    for again in hb.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model)):
        assert again._tree.schema == tree.schema
        assert again.predict(rows).tolist() == model.predict(rows).tolist()
        assert again.evaluate(as_columns(table)).score == pytest.approx(model.score(as_columns(table)))


SUM = ("schema", "columns", -1, "parts")
DAMAGE = [
    (SUM, [[0, 1], [99, 1]], "two or three different columns"),
    (SUM, [[0, 1], [-1, 1]], "two or three different columns"),
    (SUM, [[0, 1], [5, 1]], "two or three different columns"),
    (SUM, [[0, 1], [1, 1], [2, 1], [3, 1]], "two or three different columns"),
    (SUM, [[0, 1], [4, 1]], "only numbers"),
    (SUM, [[0, 2], [1, 1]], "first coefficient"),
    (("schema", "columns", 0, "parts"), [[1, 1], [2, 1]], "sum"),
    (("formulas", "terms", "node", -1), 99, "`node` is wrong"),
    (("formulas", "terms", "node", 0), -1, "`node` is wrong"),
    (("formulas", "terms", "column", 0), 99, "not the columns of the terms"),
    (("formulas", "terms", "coefficient"), [1], "differs in length"),
    (("formulas", "terms", "coefficient", 0), 1e308, "not finite"),
    (("formulas", "inputs", "low", 0), 99, "above its `high`"),
    (("formulas", "intercepts"), [0], "differ in length"),
    (("formulas", "of_class"), 2, "no class"),
    (("policy", "costs"), [[0, 0], [1, 0]], "costs nothing"),
    (("policy", "directions"), {"0": 1}, "monotonic_cst"),
    (("nodes", "label"), [0] * 11, "written answer"),
]


@pytest.mark.parametrize(("keys", "value", "message"), DAMAGE)
def test_a_damaged_file_is_refused(keys, value, message):
    content = part = json.loads(encoded(rich_case(2, "both")[2]))
    for key in keys[:-1]:
        part = part[key]
    part[keys[-1]] = value
    with pytest.raises(hb.ModelError, match=message):
        decoded(json.dumps(content).encode())


def test_a_files_name_for_a_sum_cannot_belie_it():
    tree = rich_case(0, "oblique")[2]
    content = json.loads(encoded(tree))
    content["schema"]["columns"][-1] |= {"name": "something else", "kind": "date"}
    assert decoded(json.dumps(content).encode()).schema == tree.schema


@pytest.mark.parametrize(("column", "message"), [(4, "only numbers"), (5, "not in the table")])
def test_a_term_takes_only_a_column_of_numbers(column, message):
    _, table, tree = rich_case(0, "oblique")
    with pytest.raises(hb.ModelError, match=message):
        with_formulas(tree, np.zeros(len(tree.nodes)), [(0, column, 1.0)], {column: (0, 1, 0)}, table)


def test_formulas_outlast_a_new_record_and_a_new_arrangement():
    _, table, tree = rich_case(0, "both")
    again = tree.with_record(tree.record).arranged()
    assert values_of(again, table.features).tolist() == values_of(tree, table.features).tolist()
