"""The histogram search finds the very split that the sorted one does."""

import numpy as np
import pytest
from engine import CASES, fit, random_table, structure, suited_to, use_histograms

from hornbeam.data.table import Dense, Table
from hornbeam.learn.histograms import binned_table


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
