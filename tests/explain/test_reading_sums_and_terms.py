"""Every reader of a tree works on oblique splits and linear leaves, or refuses by name."""

import math
import re
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from rich_trees import KINDS, naive_leaf, rich_case, rich_model

import hornbeam as hb
from hornbeam.explain.contributions import contributions
from hornbeam.explain.shapley.terms import covers_of
from hornbeam.show.report import report_text
from hornbeam.tree.formulas import input_values


def margins_of(tree, rows):
    if tree.classes:
        chances = tree.predict_proba(rows)[:, :: 1 if tree.positive == tree.classes[1] else -1]
        return np.log(chances[:, 1] / chances[:, 0])
    return np.log(tree.predict(rows)) if tree._tree.link == "log" else tree.predict(rows)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(4))
def test_each_row_meets_one_rule_whose_figures_are_its_rows(kind, seed):
    tree, data, rows = rich_model(seed, kind)
    assert all((rule.matches(rows) == (tree.apply(rows) == rule.id)).all() for rule in tree.rules())
    for recorded, measured in zip(tree.rules(), tree.rules(data), strict=True):
        assert (recorded.accuracy, recorded.error) == pytest.approx((measured.accuracy, measured.error))
        assert (recorded.prediction is None) == (recorded.formula is not None) == (kind != "oblique")
    if tree.classes:
        right = sum(rule.rows * (rule.accuracy or 0) for rule in tree.rules())
        assert right / len(data) == pytest.approx(tree.evaluate(data).accuracy)


def test_a_rules_formula_holds_for_its_rows():
    tree, data, _ = rich_model(0, "both")
    head = [line for line in str(tree.rules()).splitlines() if line.startswith("In a formula")]
    for rule in tree.rules():
        alone = hb.from_text("\n".join([*head, f"all rows -> {rule.formula}"]), data, "y", task="regression")
        assert (alone.predict(data) == tree.predict(data))[rule.matches(data)].all()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(4))
def test_why_adds_up_and_its_changes_change_the_answer(kind, seed):
    tree, _, rows = rich_model(seed, kind)
    for row in rows[::40].to_dicts():
        why = tree.why(row)
        assert (why.prediction, why.leaf) == (tree.predict(row)[0], tree.apply(row)[0])
        if why.terms:
            assert abs(sum(term.amount for term in why.terms)) == pytest.approx(abs(margins_of(tree, row)[0]), abs=1e-9)
        for way in why.alternatives:
            assert tree.predict(row | way.values)[0] == way.prediction != why.prediction
        if tree.classes and not why.alternatives:
            for name in "abcd":
                tried = pl.DataFrame([row | {name: value} for value in np.linspace(-30, 30, 99).tolist()])
                assert (tree.predict(tried) == why.prediction).all()


def test_why_shows_the_arithmetic():
    data = {"a": [0.0, 9], "b": [0.0, 4], "y": ["no", "yes"]}
    tree = hb.from_text("a - 2.5 * b <= 4 -> log-odds of yes = -1 + 0.5 * b\nelse -> log-odds of yes = 3", data, "y")
    text = " ".join(str(tree.why({"a": 5.1, "b": 0.8})).split())
    assert "a − 2.5 × b is 3.1 a − 2.5 × b <= 4 2 (5.1 − 2.5 × 0.8)" in text
    assert "+ 0.5 × b b is 0.8 0.4 −0.6 The probability of yes is 1 / (1 + exp(0.6)) = 35.4%." in text
    assert "a > 6.0001 (now 5.1) → yes" in text


def expected_margin(tree, row, known):
    """With the other columns unknown, by the definition of path-dependent SHAP."""
    formulas, covers, total, stack = tree.formulas, covers_of(tree), 0.0, [(0, 1.0)]
    while stack:
        node, share = stack.pop()
        for at in formulas.at(node):
            _, column, coefficient, mean, _ = formulas.terms[at].tolist()
            total += (
                share * coefficient * (input_values(row[column], formulas.term_inputs[at]) if column in known else mean)
            )
        if tree.is_leaf[node]:
            total += share * formulas.intercepts[node]
        elif tree.splits_of(node)[0].column in known:
            stack.append((naive_leaf(tree, row, node, 1), share))
        else:
            stack += [(child, share * covers[child]) for child in tree.children(node)]
    return total


@pytest.mark.parametrize("seed", [0, 4])
def test_contributions_of_linear_leaves_are_shapley_values(seed):
    _, table, tree = rich_case(seed, "linear", n_splits=7)
    features = table.features.take(np.arange(4))
    for row, found in zip(np.column_stack(features.values), contributions(tree, features), strict=True):
        games = {own: expected_margin(tree, row, own) for size in range(6) for own in combinations(range(5), size)}
        shares = [
            sum(
                (games[tuple(sorted((*own, column)))] - value) / (5 * math.comb(4, len(own)))
                for own, value in games.items()
                if column not in own
            )
            for column in range(5)
        ]
        np.testing.assert_allclose(found, [*shares, games[()]], atol=1e-12)


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 6, 7])
def test_contributions_sum_to_the_margin(seed):
    tree, data, rows = rich_model(seed, "linear")
    np.testing.assert_allclose(tree.contributions(rows).sum(axis=1), margins_of(tree, rows), atol=1e-12)
    assert tree.contributions(data)[0, -1] == pytest.approx(margins_of(tree, data).mean())


def test_importances_are_of_the_tables_own_columns():
    a, b, c = np.random.default_rng(0).normal(size=(3, 4000))
    data = {"a": a, "b": b, "c": c, "y": 2 * a + 2 * (b > 0)}
    linear = hb.from_text("add: 2 * a\nb <= 0 -> 0\nelse -> 2", data, "y")
    assert dict(linear.importances().rows()) == pytest.approx({"a": 0.8, "b": 0.2, "c": 0}, abs=0.01)
    oblique = hb.from_text("a + b <= 0\nelse", data, "y")
    assert dict(oblique.importances().rows()) == {"a": 0.5, "b": 0.5, "c": 0}


@pytest.mark.parametrize("seed", [0, 2])
def test_an_oblique_tree_is_edited_and_explained_as_any_other(seed):
    tree, data, rows = rich_model(seed, "oblique")
    for same in tree.to_binary(), tree.merge_branches():
        assert same.predict(rows).tolist() == tree.predict(rows).tolist()
    assert tree.collapse(0)._tree.schema.sums == tree.prune(1)._tree.schema.sums == ()
    split = tree.split(0, "c + 3 * a <= 0.05", data)
    assert (split.n_terms, split.nodes[0].feature, split.features) == (2, "c + 3 × a", tree.features)
    assert ((split.apply(data) == 1) == (data["c"] + 3 * data["a"] <= 0.05).to_numpy()).all()
    assert tree.candidates(data).filter("chosen")["feature"].to_list() == [tree.nodes[0].feature]
    assert tree.nodes[1].condition.split(" or ")[0] in tree.steps(data)
    assert tree.stability(data, resamples=1, depth=1)["split"][0].startswith(tree.nodes[0].feature)
    assert tree.sizes()["leaves"].max() <= tree.n_leaves
    assert tree.rules(data, simplify=True).score(data) >= tree.score(data) - 0.15


REFUSED_IF_LINEAR = {
    "sizes": lambda tree, data: tree.sizes(),
    "prune": lambda tree, data: tree.prune(2),
    "collapse": lambda tree, data: tree.collapse(0),
    "split": lambda tree, data: tree.split(0, "a <= 0", data),
    "merge_branches": lambda tree, data: tree.merge_branches(),
    "to_binary": lambda tree, data: tree.to_binary(),
    "candidates": lambda tree, data: tree.candidates(data),
    "steps": lambda tree, data: tree.steps(data),
    "simplify": lambda tree, data: tree.rules(data, simplify=True),
    **{chart: lambda tree, data, chart=chart: tree.plot(chart, data) for chart in ("gain", "plane", "size")},
}


@pytest.mark.parametrize("name", REFUSED_IF_LINEAR)
def test_what_needs_one_value_in_a_leaf_is_refused(name):
    with pytest.raises(hb.ModelError, match="^(?!One value).* is not available for a tree with linear leaves"):
        REFUSED_IF_LINEAR[name](*rich_model(2, "linear")[:2])


@pytest.mark.parametrize(("kind", "words"), [("oblique", "oblique splits"), ("linear", "linear leaves")])
def test_neither_kind_starts_a_fit(kind, words):
    tree, data, _ = rich_model(0, kind)
    for start in tree, str(tree):
        with pytest.raises(hb.OptionError, match=words):
            hb.fit(data, "y", start=start)


def test_an_oblique_tree_has_no_contributions():
    tree, data, _ = rich_model(0, "both")
    with pytest.raises(hb.ModelError, match="oblique splits"):
        tree.contributions(data)


@pytest.mark.parametrize("seed", range(4))
def test_the_picture_holds_every_formula_whole(seed):
    tree, data, _ = rich_model(seed, "both", awkward=seed > 1)
    texts = ElementTree.fromstring(tree.to_svg(data)).iterfind(".//{*}text")
    drawn = "".join("".join(text.text for text in texts).split())
    for line in str(tree).splitlines():
        _, *formula = re.split(" → |adds:", line.rsplit("#", 1)[0])
        assert seed > 1 or all("".join(text.split()) in drawn for text in formula)
    assert all("".join(node.feature.split()) in drawn for node in tree.nodes if node.feature)
    assert drawn.count("ablankcountsas") == len(tree._tree.formulas.inputs)


@pytest.mark.parametrize(
    ("kind", "chart"),
    [("both", "dependence"), ("linear", "contributions"), ("oblique", "plane"), ("oblique", "gain"), ("both", "tree")],
)
def test_charts_name_only_the_tables_columns(kind, chart):
    tree, data, _ = rich_model(2, kind)
    figure = tree.plot(chart, data)
    assert chart == "tree" or not any(
        "×" in axes.get_xlabel() + axes.get_ylabel() for axes in figure.axes[chart == "gain" :]
    )


def test_the_report_takes_the_table_as_a_fit_read_it():
    _, table, tree = rich_case(2, "oblique")
    assert not table.schema.sums
    assert "training rows</span>" in report_text(tree, table)


def test_the_commands(hornbeam, tmp_path):
    tree, data, _ = rich_model(3, "both")
    tree.save(model := tmp_path / "model.json")
    data.write_csv(table := tmp_path / "table.csv")
    assert hornbeam("show", model)[1].strip() == str(tree)
    assert hornbeam("rules", model)[1].strip() == str(tree.rules())
    assert hornbeam("why", model, table, "--row", 3)[1].strip() == str(tree.why(data[2]))
    assert hornbeam("evaluate", model, table)[1].strip() == str(tree.evaluate(data))
    written = pl.read_csv(hornbeam("predict", model, table, "--probabilities", "--why")[1].encode())
    assert written["prediction"].to_list() == tree.predict(data).tolist()
    assert written["probability_good"].to_list() == tree.predict_proba(data)[:, 1].tolist()
    formulas = {rule.id: rule.formula for rule in tree.rules()}
    assert [why.split(" → ")[1] for why in written["why"]] == [formulas[leaf] for leaf in tree.apply(data)]
    for command in ("steps", model, table), ("predict", model, table, "--contributions"):
        status, _, said = hornbeam(*command)
        assert status and "not available" in said
