"""Small fits that between them take every path through the kernels, to compare the ways of running those.

`python tests/kernel_paths.py OUT [NAME ...]` pickles what they give.
"""

import os
import pickle
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from brute_force import small_table
from engine import fit, random_table, structure, suited_to
from rich_trees import rich_case
from scipy import sparse

import hornbeam as hb
from hornbeam.data.inputs import training_table
from hornbeam.data.scanning import count_marks
from hornbeam.data.table import Dense, Sparse, Table
from hornbeam.explain.contributions import contributions
from hornbeam.learn import scoring
from hornbeam.learn.auto import made_up, teacher
from hornbeam.learn.boosting import recipes
from hornbeam.learn.ensembles.fitting import fit_ensemble
from hornbeam.learn.histograms import binned_table, memory_store
from hornbeam.learn.options import Options
from hornbeam.losses.classes import ENTROPY
from hornbeam.tree import routing
from hornbeam.tree.answers import margins_of, values_of

STATISTICS = ("rows", "weight", "impurity", "gain", "stop")


def outcome(tree, features=None):
    """What must be equal, and what may differ by rounding."""
    numbers = [tree.values, tree.summaries, *(tree.nodes[name] for name in STATISTICS)]
    if features is not None:
        numbers.append(routing.values_of(tree, features))
        with patch.object(routing, "_WALK_FROM", 0):
            numbers.append(routing.stops(tree, features))
    assert len(tree.nodes) > 1
    return structure(tree), numbers


def sorted_rows(seed, n_classes, n_rows=200, weights=False, **options):
    table = random_table(seed, n_rows, n_classes, blanks=True, weights=weights)
    return outcome(fit(table, **options), table.features)


def histograms(seed, n_classes, precision=np.float64, weights=False, **options):
    table = random_table(seed, 250, n_classes, blanks=True, weights=weights, levels=precision is np.float64)
    with np.errstate(over="ignore"):
        features = Dense([cells.astype(precision) for cells in table.features.values], table.n_rows)
    with patch.object(memory_store, "is_large", lambda problem, n_rows, *_: n_rows > 100):
        with patch.object(binned_table, "SAMPLE_ROWS", 24):  # so that most bins hold several values
            tree = fit(Table(table.schema, features, table.y, table.weights), max_depth=3, **options)
    return outcome(tree, features)


def other_loss(criterion, above=np.inf, **options):
    table, chosen = suited_to(criterion, random_table(1, 120, 0, blanks=True, weights=True), 1)
    with patch.object(memory_store, "is_large", lambda problem, n_rows, *_: n_rows > above):
        with patch.object(binned_table, "SAMPLE_ROWS", 24):
            return outcome(fit(table, max_depth=3, **chosen, **options), table.features)


def many_bins():
    """Codes reach the top of a byte, and every column has the same number of bins."""
    cells = np.random.default_rng(0).normal(size=(1500, 2))
    with patch.object(memory_store, "is_large", lambda *_: True):
        return outcome(hb.fit(cells, cells.sum(axis=1) > 1, algorithm="greedy", max_depth=1)._tree)


def sparse_table():
    table = random_table(3, 150, 2, blanks=True, levels=False)
    cells = np.column_stack(table.features.values)
    cells[:, 0] = cells[:, 0] > 0
    cells[np.random.default_rng(3).random(cells.shape) < 0.5] = 0
    return Table(table.schema, Sparse(sparse.csr_array(cells)), table.y)


def sparse_matrix():
    return outcome(fit(table := sparse_table(), max_depth=4), table.features)


def many_levels():
    """So many rows are spread that the children get theirs in batches."""
    rng = np.random.default_rng(0)
    kinds, x = rng.integers(24, size=160), rng.normal(size=160)
    rows = {"kind": [f"k{kind}" if at % 2 else None for at, kind in enumerate(kinds)], "x": x, "y": kinds + x}
    return outcome(hb.fit(rows, "y", algorithm="greedy", splits="multiway", missing="fractional", max_depth=2)._tree)


def briefly_taught(path, *arguments, **options):
    """Uncompiled, the usual rows and rounds would take minutes."""
    with patch.object(made_up, "ROWS", 160), patch.object(teacher, "ROUNDS", 6):
        return path(*arguments, **options)


def hidden_split():
    """Neither column gains anything alone."""
    cells = np.random.default_rng(0).normal(size=(120, 3))
    y = (cells[:, 0] > 0) ^ (cells[:, 1] > 0)
    return outcome(hb.fit(cells, y, prune="none", max_depth=2)._tree)


def optimal(n_classes, kinds, n_rows, weights=None, **options):
    table = small_table(n_classes, n_rows, n_classes, kinds, blanks=True, weights=weights)
    return outcome(fit(table, search="optimal", **options), table.features)


def oblique(n_classes):
    cells = np.random.default_rng(0).normal(size=(120, 3))
    y = cells[:, 0] - 1.2 * cells[:, 1]
    cells[:4, 0] = np.nan
    tree = hb.fit(cells, y > 0 if n_classes else y, algorithm="greedy", splits="oblique", max_depth=1)._tree
    assert tree.is_oblique
    return outcome(tree)


def shapley_values():
    table = random_table(5, 120, 3, blanks=True)
    tree = fit(table, missing="fractional", max_depth=4)
    return None, [contributions(tree, table.features.take(np.arange(20)))]


def sums_and_terms():
    _, table, tree = rich_case(0, "both")
    with patch.object(routing, "_WALK_FROM", 0):
        return None, [values_of(tree, table.features)]


def linear_leaves():
    rng = np.random.default_rng(0)
    cells = rng.normal(size=(24, 2)).round(2)
    tree = hb.fit(cells, cells[:, 0] + 3 * (cells[:, 1] > 0) + rng.normal(size=24) / 9, leaf_model="linear")._tree
    return outcome(tree.plain)[0], [tree.formulas.intercepts, tree.formulas.terms["coefficient"]]


def ensemble(table, algorithm="boosting", **options):
    """Its trees, and its margins by descent and by sweeps."""
    options = {"n_estimators": 2, "max_leaf_nodes": 5, "min_samples_leaf": 3} | options
    model = fit_ensemble(table, Options(algorithm=algorithm, **options))
    structures, numbers = zip(*map(outcome, model.trees), strict=True)
    margins = [margins_of(model, table.features.between(slice(0, n_rows))) for n_rows in (9, 80)]
    return structures, [*margins, *(array for own in numbers for array in own)]


def ensemble_for(criterion, algorithm="boosting", **options):
    table, chosen = suited_to(criterion, random_table(1, 100, 0, blanks=True, weights=True), 1)
    return ensemble(table, algorithm, **chosen, **options)


def ensemble_of_classes(n_classes, algorithm="boosting", **options):
    return ensemble(random_table(n_classes, 100, n_classes, blanks=True), algorithm, **options)


def ensemble_on_levels(algorithm):
    """One column's levels fit in a mask, and the other's need a table."""
    rng = np.random.default_rng(0)
    few, many = rng.integers(5, size=300), rng.permutation(300) % 40
    rows = {"few": [f"f{at}" for at in few], "many": [f"m{at}" for at in many], "y": few % 2 + many % 3 / 2}
    return ensemble(training_table(rows, "y"), algorithm, max_features=2)


def boosting_by_gradient():
    with patch.object(recipes, "_AMPLE_ROWS", 60):
        return ensemble_for("absolute_error", n_estimators=3)


def criteria():
    counts = np.array([[3.0, 1.0], [0.0, 4.0]])
    gains = scoring.part_gains(counts.sum(axis=1), counts, counts.sum(), counts.sum(axis=0), ENTROPY)
    return None, [scoring.impurities(counts, ENTROPY), gains]


def scanned_text():
    count_marks(np.frombuffer(b'\n007,"a,b"\r\n\n+1,5" disk\r\n', np.uint8), ord(","), counts := np.zeros(7, np.int64))
    assert counts[:5].tolist() == [3, 1, 2, 0, 3]
    return None, [counts]


def on_dask():
    from partitions import dask_frame, pieces_of, random_frame

    from hornbeam.cluster import small_nodes, store, tables

    frame = dask_frame(pieces_of(random_frame(1, 2, 300), 0, 2))
    with ExitStack() as patches:
        for setting in ((small_nodes, "SMALL_CELLS", 600), (tables, "BLOCK_CELLS", 1), (store, "PASS_CELLS", 20)):
            patches.enter_context(patch.object(*setting))
        return outcome(hb.fit(frame, "y", algorithm="greedy", max_depth=2, sample_weight="w")._tree)


PATHS = {
    "greedy": partial(sorted_rows, 0, 2),
    "regression": partial(sorted_rows, 1, 0, weights=True, max_leaf_nodes=8),
    "drawn columns": partial(sorted_rows, 2, 4, criterion="entropy", max_features=2, max_depth=4),
    "misclassification": partial(sorted_rows, 3, 3, criterion="misclassification", max_depth=3),
    "cart": partial(sorted_rows, 4, 3, algorithm="cart", cv=2, priors={0: 0.5}),
    "cart's ties": partial(sorted_rows, 4, 2, algorithm="cart", prune="none", min_samples_split=2, min_samples_leaf=1),
    "blanks in a branch per level": partial(sorted_rows, 2, 2, splits="multiway", max_depth=3),
    "blanks spread over many levels": many_levels,
    "c4.5": partial(sorted_rows, 5, 3, algorithm="c4.5"),
    "id3": partial(sorted_rows, 6, 2, algorithm="id3"),
    "blanks apart": partial(sorted_rows, 7, 2, missing="branch", significance=0.9, max_depth=3),
    "blanks imputed": partial(sorted_rows, 8, 0, missing="impute", max_depth=3),
    "cross-validated pruning": partial(sorted_rows, 9, 0, 300, prune="cv", cv=2, max_depth=3),
    "default": partial(briefly_taught, sorted_rows, 0, 3, 120, algorithm="auto", cv=2, max_depth=3),
    "lookahead in regression": partial(sorted_rows, 11, 0, 60, search="lookahead", max_depth=3),
    "hidden split": hidden_split,
    "optimal": partial(optimal, 2, ["normal", 2], 40),
    "optimal with weights": partial(optimal, 3, ["normal", 2], 70, (1, np.pi), max_depth=2),
    "optimal with large leaves": partial(optimal, 3, ["tied"], 50, min_samples_leaf=3),
    "oblique": partial(oblique, 2),
    "oblique regression": partial(oblique, 0),
    "histograms by misclassification": partial(histograms, 3, 2, criterion="misclassification"),
    "histograms": partial(histograms, 0, 3, criterion="entropy"),
    "histograms of float32": partial(histograms, 1, 2, np.float32),
    "histograms in regression": partial(histograms, 2, 0, weights=True),
    "histograms of drawn columns": partial(histograms, 0, 2, max_features=2),
    "poisson": partial(other_loss, "poisson", 50, monotonic_cst=[1, -1, 0, 0, 0]),
    "absolute error": partial(other_loss, "absolute_error", monotonic_cst=[1, 0, 0, 0, 0], cp=0.001, cv=2),
    "several targets": partial(other_loss, "several", 50),
    "many bins": many_bins,
    "sparse": sparse_matrix,
    "boosting of numbers": partial(ensemble_for, "several", subsample=0.8, splitter="random", max_features=3),
    "boosting of counts": partial(ensemble_for, "poisson", monotonic_cst=[1, -1, 0, 0, 0]),
    "boosting of two classes": partial(ensemble_of_classes, 2, l2_regularization=1.0, cv=2),
    "boosting of three classes": partial(ensemble_of_classes, 3),
    "boosting of medians, by gradient": boosting_by_gradient,
    "boosting on levels": partial(ensemble_on_levels, "boosting"),
    "boosting of a sparse matrix": lambda: ensemble(sparse_table()),
    "forest": partial(ensemble_of_classes, 3, "forest", max_leaf_nodes=None),
    "forest of numbers": partial(ensemble_for, "squared_error", "forest"),
    "forest on levels": partial(ensemble_on_levels, "forest"),
    "forest of a sparse matrix": lambda: ensemble(sparse_table(), "forest"),
    "contributions": shapley_values,
    "sums and terms": sums_and_terms,
    "linear leaves": partial(briefly_taught, linear_leaves),
    "criteria": criteria,
    "scanned text": scanned_text,
    "dask": on_dask,
}


def in_new_process(folder, names=(), before="", **variables):
    """Some paths' outcomes, or all, in a process that first runs `before`; and what it said."""
    program = f"{before}\nimport kernel_paths\nkernel_paths.main()"
    search_path = os.pathsep.join(str(path) for path in (Path(__file__).parent, Path(hb.__file__).parents[1]))
    command = [sys.executable, "-c", program, folder / "outcomes", *names]
    done = subprocess.run(command, env=os.environ | variables | {"PYTHONPATH": search_path}, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return pickle.loads((folder / "outcomes").read_bytes()), done.stderr.decode()


def assert_alike(found, expected):
    assert found[0] == expected[0]
    for one, other in zip(found[1], expected[1], strict=True):
        np.testing.assert_allclose(one, other, rtol=1e-12, atol=1e-14)


def main():
    Path(sys.argv[1]).write_bytes(pickle.dumps({name: PATHS[name]() for name in sys.argv[2:] or PATHS}))


if __name__ == "__main__":
    main()
