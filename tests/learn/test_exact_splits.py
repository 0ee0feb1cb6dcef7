import numpy as np
import pytest
from engine import best_gain, fit, mass, random_table, structure, suited_to
from scipy import sparse

from hornbeam.data.table import Dense, Sparse, Table
from hornbeam.kernels.records import Stop
from hornbeam.learn.histograms import binned_table, memory_store
from hornbeam.tree.routing import visits_below

CASES = [("gini", 2), ("gini", 5), ("entropy", 2), ("entropy", 4), ("misclassification", 2), ("misclassification", 3)]
CASES += [("squared_error", 0), ("poisson", 0), ("absolute_error", 0), ("several", 0)]


def use_histograms(monkeypatch, above):
    monkeypatch.setattr(memory_store, "is_large", lambda problem, n_rows, *_: n_rows > above)


@pytest.fixture(params=["sorted", "histogram"])
def path(request, monkeypatch):
    use_histograms(monkeypatch, 0 if request.param == "histogram" else np.inf)
    monkeypatch.setattr(binned_table, "SAMPLE_ROWS", 24)  # so that most bins hold several values


@pytest.mark.parametrize(("criterion", "n_classes"), CASES)
@pytest.mark.parametrize("seed", range(8))
def test_every_split_is_as_good_as_brute_force(path, criterion, n_classes, seed):
    min_leaf = 4 if seed & 4 else 1
    table = random_table(seed, 90, n_classes, blanks=bool(seed & 1), weights=bool(seed & 2), levels=min_leaf == 1)
    table, options = suited_to(criterion, table, seed)
    tree = fit(table, **options, max_depth=4, min_samples_leaf=min_leaf)
    weights = np.ones(90) if table.weights is None else table.weights
    masses = np.zeros(len(tree.nodes))
    for index, node in reversed(list(enumerate(tree.nodes))):
        rows = visits_below(tree, table.features, index)[0]
        masses[index] = mass(table.y[rows], weights[rows], criterion)
        assert node["rows"] == len(rows) >= min_leaf
        assert node["weight"] == pytest.approx(weights[rows].sum())
        assert node["impurity"] * node["weight"] == pytest.approx(masses[index], abs=1e-7)
        if node["n_children"]:
            gain = masses[index] - masses[tree.children(index)].sum()
            assert gain == pytest.approx(best_gain(table, rows, criterion, min_leaf), abs=1e-7)
            assert node["gain"] * node["weight"] == pytest.approx(gain, abs=1e-7)
        elif node["stop"] == Stop.NO_SPLIT:
            assert best_gain(table, rows, criterion, min_leaf) is None


@pytest.mark.parametrize(("criterion", "n_classes"), [*CASES, ("gain_ratio", 3), ("gini", 20)])
@pytest.mark.parametrize("seed", range(4))
def test_histograms_and_sorted_rows_give_one_tree(monkeypatch, criterion, n_classes, seed):
    table = random_table(seed, 6000, n_classes, blanks=bool(seed & 1), weights=bool(seed & 2))
    table, options = suited_to(criterion, table, seed)
    options |= {"max_depth": 7, "min_samples_leaf": 1 + 20 * (seed % 3)}
    trees = []
    for above in (100, np.inf):
        use_histograms(monkeypatch, above)
        trees.append(fit(table, **options))
    assert structure(trees[0]) == structure(trees[1])
    np.testing.assert_allclose(trees[0].values, trees[1].values, atol=1e-9)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("option", ["max_features", "monotonic_cst"])
def test_drawn_columns_and_constraints_give_one_tree_on_both_paths(monkeypatch, option, seed):
    table = random_table(seed, 4000, 2 * (seed % 3 > 0), blanks=bool(seed & 1), weights=bool(seed & 2))
    value = 1 + seed % 4 if option == "max_features" else [1, -1, seed % 2, 0, 0]
    options = {option: value, "max_depth": 7, "min_samples_leaf": 1 + 60 * (seed > 5), "random_state": seed}
    trees = []
    for above in (60, np.inf):
        use_histograms(monkeypatch, above)
        trees.append(fit(table, **options))
    assert structure(trees[0]) == structure(trees[1])


def test_a_table_is_binned_once_for_all_its_folds(monkeypatch):
    use_histograms(monkeypatch, 100)
    made, bins_of = [], binned_table.bins_of
    monkeypatch.setattr(binned_table, "bins_of", lambda *arguments: made.append(1) or bins_of(*arguments))
    tree = fit(table := random_table(0, 2000, 2), prune="cv", cv=4, max_depth=5)
    use_histograms(monkeypatch, np.inf)
    assert len(made) == 1 and tree.record.sizes == fit(table, prune="cv", cv=4, max_depth=5).record.sizes


@pytest.mark.parametrize("blanks", [False, True])
def test_float32_cells_give_one_tree_on_both_paths(monkeypatch, blanks):
    table = random_table(5, 6000, 3, blanks=blanks)
    with np.errstate(over="ignore"):
        table = Table(table.schema, Dense([cells.astype(np.float32) for cells in table.features.values], 6000), table.y)
    trees = []
    for above in (100, np.inf):
        use_histograms(monkeypatch, above)
        trees.append(fit(table, max_depth=7))
    assert structure(trees[0]) == structure(trees[1])


@pytest.mark.parametrize("n_classes", [0, 3])
@pytest.mark.parametrize(("n_rows", "options"), [(150_000, {"max_depth": 9}), (12_000, {"max_features": 2})])
def test_threads_do_not_change_a_bit(n_classes, n_rows, options):
    table = random_table(1, n_rows, n_classes, blanks=True, weights=True)
    one, three = (fit(table, n_jobs=n_jobs, **options) for n_jobs in (1, 3))
    assert structure(one) == structure(three)
    assert np.array_equal(one.values, three.values)


@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_row_order_does_not_matter(path, n_classes):
    table = random_table(2, 400, n_classes, blanks=True, weights=True)
    assert structure(fit(table)) == structure(fit(table.take(np.random.default_rng(0).permutation(400))))


@pytest.mark.parametrize("n_classes", [0, 2, 4])
@pytest.mark.parametrize("missing", ["learn", "surrogate", "fractional", "branch", "impute"])
def test_a_sparse_matrix_gives_the_dense_tree(n_classes, missing):
    rng = np.random.default_rng(3)
    table = random_table(3, 300, n_classes, blanks=True, levels=False)
    cells = np.column_stack(table.features.values)
    cells[rng.random(cells.shape) < 0.5] = 0
    trees = [
        fit(Table(table.schema, features, table.y), missing=missing, max_depth=6)
        for features in (Dense(cells, 300), Sparse(sparse.csr_array(cells)))
    ]
    assert structure(trees[0]) == structure(trees[1])


@pytest.mark.parametrize("limit", [2, 7, 30])
def test_a_leaf_limit_takes_the_best_splits_first(path, limit):
    from sklearn.tree import DecisionTreeRegressor

    rng = np.random.default_rng(limit)
    cells = rng.normal(size=(500, 4)).astype(np.float32)
    y = np.sin(3 * cells[:, 0]) + cells[:, 1] * cells[:, 2] + rng.normal(size=500)
    tree = fit(Table(random_table(0, 9, 0, levels=False).schema, Dense(cells, 500), y), max_leaf_nodes=limit)
    peer = DecisionTreeRegressor(max_leaf_nodes=limit).fit(cells, y)
    np.testing.assert_allclose(np.sort(tree.predictions[tree.is_leaf]), np.unique(peer.predict(cells)))
