"""Every way of adding up an ensemble gives what its trees do one by one."""

from dataclasses import replace

import numpy as np
import pytest
from engine import random_table
from msgspec import structs

from hornbeam.data.schema import Column
from hornbeam.data.table import Dense
from hornbeam.learn.ensembles.fitting import fit_ensemble
from hornbeam.learn.options import Options
from hornbeam.tree import margins, routing
from hornbeam.tree.answers import margins_of


def with_levels(table, n_levels, seed):
    cells = (
        np.random.default_rng(seed).integers(n_levels // 2, size=table.n_rows) * 2 + (table.y > table.y.mean())
    ) * 1.0
    columns = (*table.schema.columns, Column("many", "category", tuple(f"{at:03}" for at in range(n_levels))))
    features = Dense([*table.features.values, np.where(np.arange(len(cells)) % 3, cells, 0)], table.n_rows)
    return replace(table, schema=structs.replace(table.schema, columns=columns), features=features)


def awkward_rows(model, table, rng):
    """Blanks, unseen levels, and values on and beside each threshold."""
    cells = []
    for index, column in enumerate(model.schema.columns):
        own = [t.points[t.splits["start"][t.splits["column"] == index]] for t in model.trees]
        pool = np.concatenate([*own, table.features.column(index)[:50]])
        pool = (
            np.append(np.nextafter(pool, np.inf), pool) if not column.has_levels else np.arange(-1, len(column.levels))
        )
        cells.append(rng.choice(np.append(pool, [np.nan] * (len(pool) // 9 + 1)), 700))
    return Dense(cells, 700)


@pytest.mark.parametrize("algorithm", ["boosting", "forest"])
@pytest.mark.parametrize("seed", range(6))
def test_each_way_agrees_with_the_trees(monkeypatch, seed, algorithm):
    table = with_levels(random_table(seed, 3000, [0, 2, 3][seed % 3], blanks=seed % 2), [6, 40, 300][seed // 2], seed)
    model = fit_ensemble(table, Options(algorithm=algorithm, n_estimators=5, max_leaf_nodes=20))
    features = awkward_rows(model, table, np.random.default_rng(seed))
    expected = np.tile(model.base, (features.n_rows, 1))
    for index, tree in enumerate(model.trees):
        own = slice(None) if algorithm == "forest" else [index % len(model.base)]
        expected[:, own] += routing.values_of(tree, features)
    expected /= len(model.trees) if algorithm == "forest" else 1
    assert len(table.schema.columns) - 1 in model.used_columns
    monkeypatch.setattr(margins, "_SWEEP_ROWS", 300)
    monkeypatch.setattr(margins, "_DESCENTS", 1000)
    monkeypatch.setattr(margins, "_FOREST_ROWS", 300)
    assert np.array_equal(margins_of(model, features), expected)
    assert np.array_equal(margins_of(model, features.between(slice(0, 9))), expected[:9])
    monkeypatch.setattr(margins, "_SWEEP_NODES", 0)
    assert np.array_equal(margins_of(model, features), expected)


def test_only_a_small_forest_is_copied_to_answer_for_a_few_rows(monkeypatch):
    table = random_table(0, 200, 3)
    small, row = fit_ensemble(table, Options(algorithm="forest", n_estimators=5)), table.features.between(slice(0, 1))
    expected = margins_of(small, row)
    monkeypatch.setattr(margins, "_JOINED_BYTES", 1000)
    assert np.array_equal(margins_of(large := replace(small), row), expected)
    assert "adder" in vars(small) and "adder" not in vars(large)
