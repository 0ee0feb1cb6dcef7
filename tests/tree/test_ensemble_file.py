import base64
import json
import random
import zlib
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from msgspec import structs
from support import EXAMPLES

import hornbeam as hb
from hornbeam.tree import model_file
from hornbeam.tree.packed import packed, unpacked

PENGUINS = pl.read_csv(EXAMPLES / "penguins.csv")


def fitted(target, algorithm, **options):
    return hb.fit(PENGUINS, target, algorithm=algorithm, n_estimators=3, max_depth=3, **options)._model


def assert_read_back(model):
    other = model_file.decoded(model_file.encoded(model))
    assert (other.method, other.base.tolist()) == (model.method, model.base.tolist())
    for first, second in zip((model.baseline, *model.trees), (other.baseline, *other.trees), strict=True):
        assert (first.schema, first.policy, first.record) == (second.schema, second.policy, second.record)
        assert first.values.tobytes() == second.values.tobytes()
        assert first.preorder() == second.preorder()
        assert [first.splits_of(at) for at in first.preorder()] == [second.splits_of(at) for at in first.preorder()]
        for name in "parent", "fallback", "stop", "rows", "weight", "share", "impurity", "gain":
            np.testing.assert_array_equal(first.nodes[name], second.nodes[name], name)
    assert hb.Ensemble(other).predict(PENGUINS).tolist() == hb.Ensemble(model).predict(PENGUINS).tolist()


@pytest.mark.parametrize("algorithm", ["forest", "boosting"])
@pytest.mark.parametrize(
    "target, options",
    [
        ("species", {"class_weight": "balanced"}),
        ("sex", {"costs": {"male": 3}, "priors": {"male": 0.2}}),
        ("body_mass_g", {"criterion": "poisson", "monotonic_cst": {"bill_depth_mm": 1}}),
        (["body_mass_g", "bill_length_mm"], {}),
    ],
)
def test_nothing_is_lost(algorithm, target, options):
    assert_read_back(fitted(target, algorithm, **options))


def test_trees_may_differ_in_size_policy_and_stored_values():
    model = fitted("body_mass_g", "boosting")
    first, second, third = model.trees
    lone = second.collapsed([0], 9)
    shrunk = replace(third, policy=structs.replace(third.policy, shrink=5.0))
    assert_read_back(replace(model, trees=(lone, first.with_stored([1], [[-0.0]]), lone, shrunk, lone)))


@pytest.mark.parametrize(
    "values, kind",
    [([1, -128], "int8"), ([0.0] * 300 + [128.0], "int16"), ([-0.0, np.inf], "float32"), ([2**40], "int64")]
    + [([0.1, np.nan], "float64"), ([], "int8")],
)
def test_a_list_takes_the_narrowest_type_that_is_exact(values, kind):
    column = packed(values := np.array(values))
    assert column.type == kind
    assert unpacked(column, "list", len(values), values.dtype).astype(values.dtype).tobytes() == values.tobytes()


@pytest.fixture(scope="module")
def text():
    return model_file.encoded(fitted("species", "boosting"))


def numbers(column):
    """As docs/model-file.md tells another program to read them."""
    return np.frombuffer(zlib.decompress(base64.b64decode(column["data"])), column["type"])


def put(column, index, value):
    values = numbers(column)
    values = values.astype(np.result_type(values, np.min_scalar_type(-abs(value)) if type(value) is int else float))
    values[index] = value
    column.update(type=values.dtype.name, data=base64.b64encode(zlib.compress(values.tobytes())).decode())


def test_the_schema_is_stored_once(text):
    assert text.count(b"Torgersen") == 1


def swap_sizes(lists):
    lists["n_nodes"][0] += 2
    lists["n_nodes"][1] -= 2


@pytest.mark.parametrize(
    "spoil, message",
    [
        (lambda lists: lists.update(n_nodes=[]), "no trees"),
        (lambda lists: lists.update(n_nodes=[2**70]), "length|range"),
        (swap_sizes, "before its parent"),
        (lambda lists: put(lists["nodes"]["n_children"], 0, 0), "does not add up"),
        (lambda lists: lists.update(base=[0.0]), "each margin"),
        (lambda lists: lists.update(method="forest"), "differs in length"),
        (lambda lists: lists.update(policies=[]), "`policies`"),
        (lambda lists: lists.update(policies=[{"loss": "gini"}]), "does not suit"),
        (lambda lists: lists["nodes"].pop("gain"), "lack `gain`"),
        (lambda lists: lists["nodes"].update(child=lists["nodes"]["stop"]), "unknown key"),
        (lambda lists: lists["nodes"]["rows"].update(data="AAAA"), "damaged"),
        (lambda lists: lists["nodes"]["rows"].update(type="object"), "type"),
        (lambda lists: put(lists["splits"]["column"], 0, 0.5), "cannot be of type"),
        (lambda lists: put(lists["splits"]["column"], -1, 6), "not in the schema"),
        (lambda lists: put(lists["splits"]["branches"], -1, 2), "no branch"),
        (lambda lists: put(lists["splits"]["points"], 0, np.nan), "do not rise|no level|do not end"),
        (lambda lists: put(lists["nodes"]["fallback"], 0, -2), "shares rows"),
        (lambda lists: put(lists["nodes"]["stop"], -1, 99), "unknown `stop`"),
        (lambda lists: put(lists["summaries"], -1, np.inf), "not finite"),
        (lambda lists: put(lists["summaries"], 0, np.nan), "not finite"),
    ],
)
def test_damage_is_named(spoil, message, text):
    spoil((content := json.loads(text))["ensemble"])
    with pytest.raises(hb.ModelError, match=message):
        model_file.decoded(json.dumps(content).encode())


def test_what_no_ensemble_may_hold_is_refused():
    forest, boosted = fitted("species", "forest"), fitted("species", "boosting")
    kinds = {"splits": "multiway", "max_depth": 3}, {"missing": "surrogate", "max_depth": 1}
    wide, with_surrogates = (hb.fit(PENGUINS, "species", algorithm="greedy", **kind)._tree for kind in kinds)
    for model, message in [
        (replace(forest, trees=(wide,)), "two branches"),
        (replace(forest, trees=(with_surrogates,)), "surrogate"),
        (replace(forest, base=np.ones(3)), "is not 0"),
        (replace(forest, baseline=with_surrogates), "lone leaf"),
        (replace(boosted, trees=boosted.trees[:-1]), "last round"),
    ]:
        with pytest.raises(hb.ModelError, match=message):
            model_file.decoded(model_file.encoded(model))


def test_any_changed_number_is_refused_or_harmless(text):
    rng, refused = random.Random(0), 0
    for _ in range(150):
        lists = (content := json.loads(text))["ensemble"]
        column = rng.choice([*lists["nodes"].values(), *lists["splits"].values()])
        put(column, rng.randrange(len(numbers(column))), rng.choice([-3, -1, 0, 1, 2, 5, 2**31 - 1]))
        try:
            model = hb.Ensemble(model_file.decoded(json.dumps(content).encode()))
        except hb.ModelError:
            refused += 1
        else:
            assert np.isfinite(model.predict_proba(PENGUINS[:20])).all()
    assert 30 < refused < 150
