"""Whatever the options, fitting, printing, saving, loading and predicting agree."""

import pickle

import numpy as np
import pytest
from export.trees import probing_rows

import hornbeam as hb
from hornbeam.data.inputs import matching_table
from hornbeam.learn.options import ALGORITHMS, CRITERIA, MISSING, PRUNERS
from hornbeam.tree.routing import stops

CHOICES = {
    "criterion": CRITERIA[:4],
    "splits": ("binary", "multiway", "oblique"),
    "search": ("greedy", "lookahead"),
    "missing": MISSING,
    "prune": [name for name in PRUNERS if name != "cost-complexity"],
    "intervals": (3, {"amount": [-0.5, 0.5]}),
    "max_depth": (1, 3),
    "max_leaf_nodes": (3, 9),
    "min_samples_leaf": (4, 0.05),
    "max_features": (2,),
    "significance": (0.5,),
    "shrink": (3,),
    "costs": ({"high": 3},),
    "priors": ({"low": 0.6},),
    "start": ("flag = yes\nflag = no",),
}
OPTIMAL = {name: CHOICES[name] for name in ("max_depth", "min_samples_leaf", "costs", "priors")} | {
    "algorithm": ("greedy",),
    "missing": ("drop",),
    "prune": ("none", "cv", "pessimistic"),
}
LINEAR = {name: CHOICES[name] for name in ("max_depth", "max_leaf_nodes", "min_samples_leaf")} | {
    "max_terms": (0, 2, 7),
    "missing": ("drop",),
    "cv": (3,),
}
LINEAR_BY_TARGET = (
    {},
    {"criterion": ("poisson",)},
    {"costs": CHOICES["costs"], "priors": CHOICES["priors"], "positive": ("low", "high")},
    {"class_weight": ("balanced",), "criterion": ("log_loss",)},
)
OBLIQUE = ("criterion", "search", "prune", "max_depth", "max_leaf_nodes", "min_samples_leaf", "costs", "priors")


def table(rng, regression):
    size = 160
    amount, count = rng.normal(size=size), rng.integers(0, 9, size)
    colour, grade = rng.integers(0, 4, size), rng.integers(0, 3, size)
    signal = amount + (colour == 2) + grade / 2 + count % 2 + rng.normal(size=size) / 2
    columns = {
        "amount": amount.round(2).tolist(),
        "count": count.tolist(),
        "colour": np.array(["red", "green", "blue", "grey"])[colour].tolist(),
        "grade": np.array(["poor", "fair", "good"])[grade].tolist(),
        "flag": rng.choice(["yes", "no"], size).tolist(),
    }
    rows = {name: [None if rng.random() < 0.08 else cell for cell in cells] for name, cells in columns.items()}
    labels = np.array(["low", "middle", "high"])[np.searchsorted([0.7, 1.8], signal)]
    return rows | {"y": (signal if regression else labels).tolist()}


@pytest.mark.parametrize("seed", range(150))
def test_random_options(seed, tmp_path):
    rng = np.random.default_rng(seed)
    regression = seed % 4 == 0
    rows = table(rng, regression)
    options = {name: values[rng.integers(len(values))] for name, values in CHOICES.items() if rng.random() < 0.25}
    options |= {"algorithm": ALGORITHMS[seed % 5], "ordered": {"grade": ["poor", "fair", "good"]}}
    for name in ("criterion", "costs", "priors") if regression else ():
        options.pop(name, None)
    try:
        tree = hb.fit(rows, "y", **options)
    except hb.OptionError as refusal:
        assert any(name in str(refusal) for name in options)
        return
    assert_agrees(tree, rows, options, tmp_path)


@pytest.mark.parametrize("seed", range(24))
def test_random_options_of_the_optimal_search(seed, tmp_path):
    rng = np.random.default_rng(seed)
    rows = table(rng, False)
    options = {name: values[rng.integers(len(values))] for name, values in OPTIMAL.items() if rng.random() < 0.4}
    options |= {"search": "optimal", "ordered": {"grade": ["poor", "fair", "good"]}}
    assert_agrees(hb.fit(rows, "y", **options), rows, options, tmp_path)


@pytest.mark.parametrize("seed", range(12))
def test_random_options_of_linear_leaves(seed, tmp_path):
    rng, kind = np.random.default_rng(seed), seed % 4
    rows = table(rng, True)
    signal = np.array(rows["y"])
    rows["y"] = [signal, rng.poisson(np.exp(signal / 2)) + 0.5, *[np.where(signal > 1.2, "high", "low")] * 2][
        kind
    ].tolist()
    choices = LINEAR | LINEAR_BY_TARGET[kind]
    options = {name: values[rng.integers(len(values))] for name, values in choices.items() if rng.random() < 0.45}
    options |= {"leaf_model": "linear", "ordered": {"grade": ["poor", "fair", "good"]}}
    tree = hb.fit(rows, "y", **options)
    assert tree.n_terms <= options.get("max_terms", np.inf)
    assert_agrees(tree, rows, options, tmp_path)
    read_back, probes = hb.from_text(tree.to_text(full=True), rows, "y", ordered=options["ordered"]), probing_rows(tree)
    # The text does not say where an unseen level goes.
    probes = probes.filter(*(probes[name].ne_missing("never seen") for name in ("colour", "grade", "flag")))
    np.testing.assert_array_equal(read_back.predict(probes), tree.predict(probes))


@pytest.mark.parametrize("seed", range(12))
def test_random_options_of_oblique_splits(seed, tmp_path):
    rng = np.random.default_rng(seed)
    rows = table(rng, regression := seed % 3 == 0)
    slope = 4 * rng.normal(size=len(rows["y"]))
    levels = rows["y"] if regression else np.unique(rows["y"], return_inverse=True)[1]
    rows |= {"across": slope.round(1).tolist(), "along": (slope + np.array(levels)).round(1).tolist()}
    names = [name for name in OBLIQUE if not (regression and name in ("criterion", "costs", "priors", "prune"))]
    options = {name: CHOICES[name][rng.integers(len(CHOICES[name]))] for name in names if rng.random() < 0.3}
    options |= {"splits": "oblique", "algorithm": ALGORITHMS[seed // 3 % 3]}
    options |= {"ordered": {"grade": ["poor", "fair", "good"]}}
    assert (tree := hb.fit(rows, "y", **options))._tree.is_oblique
    assert_agrees(tree, rows, options, tmp_path)


def assert_agrees(tree, rows, options, tmp_path):
    assert tree.n_leaves <= options.get("max_leaf_nodes", np.inf)
    assert tree.depth <= options.get("max_depth", np.inf)
    tree.save(tmp_path / "tree.json")
    for copy in (hb.load(tmp_path / "tree.json"), pickle.loads(pickle.dumps(tree)), hb.fit(rows, "y", **options)):
        assert copy.to_text(full=True) == tree.to_text(full=True)
        np.testing.assert_array_equal(copy.predict(rows), tree.predict(rows))
    read_back = hb.from_text(tree.to_text(full=True), rows, "y", ordered=options["ordered"])
    ends = [stops(model._tree, matching_table(rows, model._tree.schema).features) for model in (tree, read_back)]
    np.testing.assert_array_equal(*ends)
    if tree.task == "classification":
        np.testing.assert_allclose(tree.predict_proba(rows).sum(axis=1), 1)
