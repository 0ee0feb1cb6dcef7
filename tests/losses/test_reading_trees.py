"""Rates, medians, several targets and monotonic trees, through everything that reads a tree."""

import inspect
import re
from contextlib import nullcontext
from functools import partial
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from loss_problems import CLAIMS, GREEDY, INCOME, PROBLEMS, WAYS, YEARS, N, X, fitted
from sklearn import metrics

import hornbeam as hb
from hornbeam.explain.medians import span_medians
from hornbeam.losses.absolute_error import median

each_problem, each_way = pytest.mark.parametrize("name", PROBLEMS), pytest.mark.parametrize("way", WAYS)


def answers(model, data):
    return model.predict_proba(data) if model.classes else model.predict(data)


class Spy:
    """Notes which of a tree's members are used."""

    def __init__(self, tree):
        self.tree, self.used = tree, set()

    def __getattr__(self, name):
        self.used.add(name)
        return getattr(self.tree, name)


@each_problem
@pytest.mark.parametrize("way", ["default", "greedy"])
def test_every_public_method(name, way, tmp_path):
    pytest.importorskip("onnx")
    whole, data = fitted(name, way)
    tree, predicted = Spy(whole), answers(whole, data)
    assert tree.n_leaves > 1
    assert [tree.nodes[leaf].prediction for leaf in tree.apply(data)] == tree.predict(data).tolist()
    assert tree.score(data) == pytest.approx(tree.evaluate(data).score)
    assert tree.sizes()["error"][0] == pytest.approx(1)
    assert tree.importances()["importance"].sum() == pytest.approx(1)
    assert tree.stability(data, resamples=2, depth=1)["node"].to_list() == [0]
    assert tree.candidates(data)["chosen"].sum() == 1
    why = tree.why(data[0])
    assert why.prediction == tree.predict(data[0]).tolist()[0] and why.alternatives
    for other in why.alternatives:
        assert other.prediction == tree.predict(data.row(0, named=True) | other.values).tolist()[0] != why.prediction
    for same in tree.to_binary(), tree.rules(data, simplify=True):
        np.testing.assert_allclose(answers(same, data), predicted)
    assert (tree.merge_branches().predict(data) == tree.predict(data)).all()
    assert tree.prune(2).n_leaves <= 2 and tree.collapse(0).n_leaves == 1
    assert tree.split(0, "area = b", data).n_leaves == 2
    tree.save(tmp_path / "model.json")
    tree.report(tmp_path / "report.html", data, test=data[:100])
    texts = [tree.to_text(), tree.to_text(max_depth=1), str(tree.collapse(0)), tree.steps(data), str(tree.rules())]
    texts += [
        str(why),
        tree.to_dot(),
        tree.to_sql(),
        tree.to_onnx().doc_string,
        tree.to_python().partition("import")[0],
    ]
    texts += ["".join(ElementTree.fromstring(tree.to_svg(data)).itertext())]
    assert not re.search(r"\b(nan|inf)\b", " ".join(texts))
    assert "weights" not in " ".join(texts)
    for chart in "tree", "gain", "plane", "size", "importances":
        assert tree.plot(chart, data).axes
    for call in tree.predict_proba, partial(tree.plot, "confusion"):
        with nullcontext() if tree.classes else pytest.raises(hb.ModelError, match="regression model has no"):
            call(data)
    explained = predicted[:, tree.classes.index(tree.positive)] if tree.classes else predicted
    assert tree.contributions(data).sum(axis=1) == pytest.approx(explained)
    methods = {name for name, _ in inspect.getmembers(hb.DecisionTree, inspect.isfunction) if name[0] != "_"}
    assert methods <= tree.used


@each_problem
@each_way
def test_the_full_text_reads_back(name, way):
    tree, data = fitted(name, way)
    again = hb.from_text(tree.to_text(full=True), data, tree.target)
    assert again.exposure == tree.exposure and again._tree.loss is tree._tree.loss
    assert again._tree.policy.directions == tree._tree.policy.directions
    if way == "default" and tree.classes:  # the text has no shrunk probabilities
        assert (again.predict(data) == tree.predict(data)).all()
    else:
        np.testing.assert_allclose(answers(again, data), answers(tree, data), rtol=1e-9)
    assert way == "default" or not again._tree.is_written.any() or tree.classes


@pytest.mark.parametrize("name", ["counts", "rates", "medians", "several"])
def test_a_start_brings_its_loss(name):
    tree, data = fitted(name)
    for start in tree, tree.to_text(full=True):
        again = hb.fit(data, tree.target, start=start, **GREEDY)
        np.testing.assert_allclose(again.predict(data), tree.predict(data))
    assert hb.fit(data, tree.target, start=tree, criterion="squared_error", **GREEDY).exposure is None


@each_problem
def test_a_lone_leaf_reads_back(name):
    data, target, options = PROBLEMS[name]
    if "monotonic_cst" in options:
        options = options | {"monotonic_cst": {"area": 1}, "ordered": {"area": list("abcd")}}
    tree = hb.fit(data, target, algorithm="greedy", min_samples_split=2 * N, **options)
    for text in tree.to_text(full=True), str(tree):
        np.testing.assert_allclose(answers(hb.from_text(text, data, target), data), answers(tree, data))
    assert hb.from_text(tree.to_text(full=True), data, target)._tree.policy.directions == tree._tree.policy.directions


def test_written_values_of_several_targets():
    data, target, _ = PROBLEMS["several"]
    tree = hb.from_text('age < 30 -> "mass, in g" = 2, height = 1\nelse -> [3, 4]', data, target)
    assert [node.prediction for node in tree.nodes[1:]] == [[1, 2], [3, 4]]
    for label in "1", "1, 2, 3", "height 1, mas 2":
        with pytest.raises(hb.ModelError, match="a number for each target"):
            hb.from_text(f"age < 30 -> {label}\nelse", data, target)


def test_an_edited_text_must_keep_the_constraints_in_its_head():
    data, head = PROBLEMS["rising"][0], "Monotonic: the prediction never falls as age rises.\n"
    assert hb.from_text(head + "age < 30 -> 1\nelse -> 2", data, "price").n_leaves == 2
    with pytest.raises(hb.OptionError, match="fall as 'age' rises"):
        hb.from_text(head + "age < 30 -> 2\nelse -> 1", data, "price")


def test_leaves_in_words():
    data = pl.DataFrame({"x": [0, 0, 0, 1, 1, 1], "y": [0, 1, 5, 10, 20, 60], "t": [1.0, 1, 2, 5, 5, 20]})
    stump = {"algorithm": "greedy", "max_depth": 1}
    text = str(hb.fit(data, "y", exposure="t", **stump))
    assert "the rate per unit of t, by least Poisson deviance" in text and "weights" not in text
    assert re.search(r"→ 1\.50 +#1 +3 rows, count 6, exposure 4\n", text)
    assert "The rows have weights" in str(hb.fit(data, "y", exposure="t", sample_weight=np.arange(1, 7), **stump))
    assert re.search(
        r"→ 20\.0 +#2 +3 rows, MAE 16\.7", str(hb.fit(data.drop("t"), "y", criterion="absolute_error", **stump))
    )
    assert "→ y 30.0, t 10.00" in str(hb.fit(data, ["y", "t"], **stump))


def test_a_bounded_leaf_says_so():
    data = pl.DataFrame({"x": [0, 0, 1, 1], "z": [0, 1, 0, 1], "y": [0.0, 8, 7, 9]})
    tree = hb.from_text(
        "Monotonic: the prediction never falls as x rises.\nx <= 0\n  z <= 0\n  else\nelse", data, "y"
    )  # the halves' means are 4 and 8
    assert re.search(r"→ 6\.00 .*bounded from 8\.00", str(tree)) and str(tree).count("bounded") == 1
    assert "bounded from 8.00" in str(tree.why({"x": 0, "z": 1})) and "from 8.00 to 6.00" in tree.steps(data)


@pytest.mark.parametrize("name", ["counts", "rates", "medians", "several", "rising"])
@pytest.mark.parametrize("way", ["default", "greedy"])
def test_each_rule_has_the_error_of_its_rows(name, way):
    tree, data = fitted(name, way)
    weights = YEARS if tree.exposure else np.ones(N)
    y, predicted = (data[tree.target].to_numpy().T / weights).T, tree.predict(data)
    if name == "several" and way == "default":
        y, predicted = y / y.std(axis=0), predicted / y.std(axis=0)
    measure = {
        "medians": metrics.mean_absolute_error,
        "counts": metrics.mean_poisson_deviance,
        "rates": metrics.mean_poisson_deviance,
    }.get(name, lambda *both, **weighted: metrics.mean_squared_error(*both, **weighted) ** 0.5)
    for measured, recorded in zip(tree.rules(data), rules := tree.rules(), strict=True):
        rows = tree.apply(data) == measured.id
        assert measured.error == pytest.approx(measure(y[rows], predicted[rows], sample_weight=weights[rows]))
        if "about each median" in str(rules):
            assert recorded.error == pytest.approx(np.abs(y[rows] - np.median(y[rows])).mean())
        else:
            assert recorded.error == pytest.approx(measured.error)
        assert recorded.exposure == (pytest.approx(YEARS[rows].sum()) if tree.exposure else None)
    assert rules.to_frame()[:, -1].to_list() == [rule.error for rule in rules]


@each_problem
@pytest.mark.parametrize("missing", ["learn", "fractional", "impute"])
def test_the_best_allowed_candidate_gains_what_the_engine_found(name, missing):
    data, target, options = PROBLEMS[name]
    data, weighted = data.drop("shop"), {"sample_weight": YEARS[::-1]} if missing == "fractional" else {}
    tree = hb.fit(data, target, **options, **GREEDY, missing=missing, **weighted)
    for node in (node for node in tree.nodes if node.children):
        found = tree.candidates(data, node.id, **weighted)
        own = found.filter("chosen").row(0, named=True)
        assert own["allowed"] and own["gain"] == pytest.approx(node.gain)
        allowed = found.filter("allowed")
        assert allowed["gain"].max() <= node.gain * (1 + 1e-9)
        assert found.select("feature", "split").is_unique().all()


@pytest.mark.parametrize("name", ["rates", "medians", "several"])
@pytest.mark.parametrize("way", ["default", "greedy"])
def test_every_candidate_against_its_rows(name, way):
    tree, data = fitted(name, way)
    weights, loss = YEARS if tree.exposure else np.ones(N), tree._tree.loss
    y = data[tree.target].to_numpy().reshape(N, -1) / weights[:, None]
    scales = 1 / y.var(axis=0) if (name, way) == ("several", "default") else 1

    def impurity(rows):
        errors = loss.errors(
            y[rows], centre := loss.centre(y[rows] if name == "several" else y[rows, 0], weights[rows])
        )
        return np.mean(np.average(errors, 0, weights[rows]) * scales), centre

    found = tree.candidates(data)
    for row in found.iter_rows(named=True):
        if "..." in row["split"]:
            continue
        if row["split"].startswith("income <="):
            first = float(row["split"].split()[2]) >= INCOME
            first = np.where(X["income"].is_null(), row["split"].endswith("missing"), first)
        else:
            first = tree.split(0, row["split"], data).apply(data) == 1
        (one, centre), (other, _) = impurity(first), impurity(~first)
        assert row["impurities"] == pytest.approx([one, other], abs=1e-9 * tree.nodes[0].impurity)
        assert row[f"{loss.centre_name}s"][0] == pytest.approx(centre, 1e-9, 1e-9)
        left = np.average([one, other], weights=[weights[first].sum(), weights[~first].sum()])
        assert row["gain"] == pytest.approx(impurity(np.ones(N, bool))[0] - left, 1e-9, 1e-9)
        if name == "rates" and not (CLAIMS[first].any() and CLAIMS[~first].any()):
            assert not row["allowed"]
    assert len(found) > 100 and set(found["feature"]) >= {"age", "income", "area", "member"}


def test_a_sliver_of_exposure_without_a_count_is_ruled_out():
    random = np.random.default_rng(1)
    x, years = np.arange(3000), np.append(random.uniform(1, 100, 2990), random.uniform(1e-6, 1e-5, 10))
    claims = random.poisson(years / 7) * (x < 2990)
    found = hb.fit(x[:, None], claims, exposure=years, **GREEDY).candidates(x[:, None], y=claims, exposure=years)
    slivers = found.filter(pl.col("weights").list.last() < 1e-3)
    assert len(slivers) == 10 and not slivers["allowed"].any() and slivers["rates"].list.last().max() == 0


@pytest.mark.parametrize("seed", range(20))
def test_the_medians_of_spans(seed):
    random = np.random.default_rng(seed)
    size = int(random.integers(1, 40))
    y, weights = random.integers(-5, 3 * seed, size) / 7, random.integers(1, 4, size) / 10
    spans = np.sort(random.integers(0, size + 1, (30, 4))).reshape(30, 2, 2)
    for own, centre, error in zip(spans, *span_medians(y, weights, spans), strict=True):
        if len(rows := np.r_[slice(*own[0]), slice(*own[1])]):
            assert centre == pytest.approx(median(y[rows], weights[rows]))
        assert error == pytest.approx(weights[rows] @ np.abs(y[rows] - centre), abs=1e-12)


@each_problem
def test_the_steps_agree_with_the_tree(name):
    tree, data = fitted(name)
    text = tree.steps(data)
    gains = [float(gain.replace(",", "")) for gain in re.findall(r"^  gain = .* = (\S+)$", text, re.MULTILINE)]
    expected = [tree.nodes[node].gain for node in tree._tree.preorder() if tree.nodes[node].children]
    assert gains == pytest.approx(expected, rel=5e-3, abs=1e-4) and "passes over" not in text
    words = {
        "rates": "exposure·(y·ln(y/rate) − y + rate)",
        "medians": "Σ|y − median|",
        "several": "0.5·(height − mean)²",
    }
    assert words.get(name, "ruled out" if "rising" in name else "only zeros") in text
