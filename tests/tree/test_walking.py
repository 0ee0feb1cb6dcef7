import numpy as np
import pytest
from engine import fit, random_table

from hornbeam.data.table import Dense
from hornbeam.kernels.records import UNSEEN
from hornbeam.tree import routing


@pytest.mark.parametrize("algorithm", ["greedy", "cart", "c4.5", "id3"])
@pytest.mark.parametrize("levels_per_row", [0, 8])
@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_rows_walked_in_step_end_where_single_rows_do(monkeypatch, algorithm, levels_per_row, precision):
    table = random_table(3, 5000, 3, blanks=True, levels=precision is np.float64 or algorithm != "greedy")
    tree = fit(table.take(np.arange(1500)), algorithm=algorithm)
    with np.errstate(over="ignore"):
        columns = [cells.astype(precision) for cells in table.features.values[:4]] + table.features.values[4:]
    for index, column in enumerate(columns):
        column[index::17] = UNSEEN if index == 4 else np.resize(tree.points, len(column[index::17])).clip(-1e30, 1e30)
    features = Dense(columns, 5000)
    monkeypatch.setattr(routing, "_LEVELS_PER_ROW", levels_per_row)
    walked = routing.stops(tree, features)
    monkeypatch.setattr(routing, "_WALK_FROM", np.inf)
    np.testing.assert_array_equal(walked, routing.stops(tree, features))
