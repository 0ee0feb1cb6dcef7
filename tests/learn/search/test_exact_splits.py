import numpy as np
import pytest
from engine import CASES, best_gain, fit, mass, random_table, structure, suited_to, use_histograms
from scipy import sparse

from hornbeam.data.table import Dense, Sparse, Table
from hornbeam.kernels.records import Stop
from hornbeam.learn.histograms import binned_table
from hornbeam.tree.routing import visits_below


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
