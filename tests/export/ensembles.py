"""Ensembles of every kind, and the check that an export answers as one does."""

from dataclasses import replace

import numpy as np
import polars as pl
from export.engines import on_onnx
from export.trees import AWKWARD, probing_rows, random_schema, random_split
from msgspec import structs

from hornbeam.data.inputs import matching_table
from hornbeam.data.schema import Target
from hornbeam.export.dialects import DIALECTS
from hornbeam.export.onnx_model import onnx_model
from hornbeam.export.python import python_module
from hornbeam.export.sql import sql_expression
from hornbeam.facade.decision_tree import DecisionTree
from hornbeam.tree.answers import predictions_of, values_of
from hornbeam.tree.draft import Draft, built
from hornbeam.tree.ensemble import TreeEnsemble, member_schemas, n_margins
from hornbeam.tree.links import link_of
from hornbeam.tree.record import Policy

TARGETS = {
    "one class": Target("y", "classification", ("only",)),
    "two classes": Target("y", "classification", (False, True), "bool"),
    "three classes": Target("y", "classification", (-1, 0, 7), "int64"),
    "many classes": Target("y", "classification", tuple(sorted(AWKWARD[:7]))),
    "number": Target("y", "regression"),
    "rate": Target("y", "regression"),
    "several": Target("y", "regression"),
}


def assembled(method, schema, roots, base=None, **policy):
    """From drafts whose leaves hold their values in `stored`."""
    root = Draft(summary=np.ones(schema.n_outputs))
    root.fields["weight"] = 1
    baseline = replace(built(root, schema), policy=Policy(**policy))
    members = [schema] if method == "forest" else member_schemas(schema, link_of(baseline.loss, schema.n_classes))
    trees = tuple(built(root, members[index % len(members)]) for index, root in enumerate(roots))
    width = schema.n_outputs if method == "forest" else n_margins(schema)
    return TreeEnsemble(baseline, method, trees, np.zeros(width) if base is None else np.array(base, float))


def random_ensemble(method, kind, seed, costs=False, sizes=(6, 1, 2, 12)):
    """`sizes` has the leaves of each round's trees. Values are few and inexact, so that ties are many and not quite."""
    rng = np.random.default_rng(seed)
    more = (Target("men's", "regression"),) * (kind == "several")
    schema = structs.replace(random_schema(rng), target=TARGETS[kind], more_targets=more)
    n_classes, width = schema.n_classes, 1 if method == "forest" else n_margins(schema)

    def value():
        if method == "forest" and n_classes:
            return (
                np.bincount(rng.integers(n_classes, size=(size := rng.choice([1, 1, 3]))), minlength=n_classes) / size
            )
        return rng.choice([-0.3, -0.1, 0.1, 0.2], schema.n_outputs if method == "forest" else 1)

    roots = []
    for size in np.repeat(sizes, width):
        roots.append(Draft())
        ends = [roots[-1]]
        while len(ends) < size:
            draft = ends.pop(rng.integers(len(ends)))
            draft.splits, draft.children = [random_split(rng, schema, 2)], [Draft(), Draft()]
            draft.fields["fallback"] = rng.integers(2)
            ends += draft.children
        for draft in ends:
            draft.stored = value()
    matrix = rng.integers(1, 3, (n_classes, n_classes)) * (1 - np.eye(n_classes))
    base = None if method == "forest" else rng.choice([-0.1, 0.1], width)
    policy = {"costs": tuple(map(tuple, matrix.tolist())) * costs, "loss": "poisson" * (kind == "rate")}
    return assembled(method, schema, roots, base, **policy)


def rows_for(ensemble, count=24):
    """Rows that try the edges of its first trees."""
    trees = enumerate(ensemble.trees[:8])
    return pl.concat([probing_rows(DecisionTree(tree), count, seed) for seed, tree in trees])


def assert_agrees(ensemble, rows, engine):
    """Gives the predictions."""
    name, run = engine
    features = matching_table(rows, ensemble.schema, columns=ensemble.used_columns).features
    labels, values = predictions_of(ensemble, features).tolist(), values_of(ensemble, features)
    classes, targets = ensemble.schema.target.classes, ensemble.schema.targets
    if name == "python":
        exec(python_module(ensemble), module := {})
        cells = rows.to_dicts()
        found = [module["predict"](row) for row in cells]
        found_values = [module["predict_proba"](row) for row in cells] if classes else found
    elif name.startswith("onnx"):
        outputs = on_onnx(onnx_model(ensemble), rows, name == "onnx.reference")
        found, found_values = outputs[0].tolist(), outputs[-1]
    elif classes:
        chances = [sql_expression(ensemble, name, label) for label in (classes[0], classes[-1])]
        answers = run([sql_expression(ensemble, name), *chances], rows)
        found, found_values, values = [row[0] for row in answers], [row[1:] for row in answers], values[:, [0, -1]]
    else:
        found_values = run(
            [sql_expression(ensemble, name), sql_expression(ensemble, name, target=targets[-1].name)], rows
        )
        values = np.hstack([values, values[:, -1:]])
    if classes:
        assert found == labels
    elif name not in DIALECTS:
        assert np.shape(found) == np.shape(labels)
    assert np.asarray(found_values).dtype == float
    np.testing.assert_allclose(np.reshape(found_values, values.shape), values, rtol=1e-11, atol=1e-13)
    return labels
