"""`hb.Ensemble`, as a user of Python meets it."""

import copy
import pickle
from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs
from sklearn import metrics
from support import EXAMPLES

import hornbeam as hb
from hornbeam.tree.record import Estimate

each_algorithm = pytest.mark.parametrize("algorithm", ["forest", "boosting"])


def small(data, target, algorithm, **options):
    return hb.fit(data, target, algorithm=algorithm, n_estimators=4, max_depth=2, **options)


def test_what_it_is(ensemble, birds):
    assert isinstance(ensemble, hb.Ensemble)
    assert (ensemble.task, ensemble.target, ensemble.positive) == ("classification", "species", None)
    assert ensemble.classes == ["Adelie", "Chinstrap", "Gentoo"]
    assert ensemble.features == birds.drop("species").columns
    assert (ensemble.n_estimators, len(ensemble.trees)) == (6, 6 if ensemble.algorithm == "forest" else 18)
    assert ensemble.n_leaves == sum(tree.n_leaves for tree in ensemble.trees)


def test_predictions_of_a_file_a_frame_and_a_row_agree(ensemble, birds):
    probabilities = ensemble.predict_proba(birds)
    assert (ensemble.predict_proba(EXAMPLES / "penguins.csv") == probabilities).all()
    assert ensemble.predict_proba(birds.row(3, named=True)) == pytest.approx(probabilities[3:4])
    assert ensemble.predict(birds).tolist() == [ensemble.classes[at] for at in probabilities.argmax(axis=1)]
    leaves = ensemble.apply(birds)
    assert leaves.shape == (len(birds), len(ensemble.trees))
    assert (leaves[:, -1] == ensemble.trees[-1].apply(birds)).all()


def test_the_summary(ensemble):
    model = ensemble._model
    estimate, settings = Estimate(0.9, 0.01, 0.44, "out of bag"), {"max_depth": 3, "max_features": 1 / 3}
    told = hb.Ensemble(model.with_record(structs.replace(model.record, estimate=estimate, settings=settings)))
    head, expected, given, chosen, columns = str(told).splitlines()
    kind = "Classification forest" if told.algorithm == "forest" else "Boosted classification trees"
    size = "6 trees" if told.algorithm == "forest" else "6 rounds of 3 trees"
    assert head == f"{kind} for species: 344 rows, {size}, {told.n_leaves} leaves"
    assert expected == "Expected accuracy on new rows: 90.0% ± 1.0%, against 44.0% with no model (out of bag)"
    assert given == "Settings given: max_depth=3, cv=2, n_estimators=6"
    assert chosen == "Settings chosen: max_features=0.333"
    assert columns.startswith(f"Most important columns: {told.importances()['feature'][0]} ")
    assert (repr(told), told.estimate, told.settings) == (str(told), estimate, settings)


@each_algorithm
def test_a_table_with_nothing_to_learn(algorithm, tmp_path):
    small(np.ones((40, 2)), np.arange(40) / 7, algorithm).save(tmp_path / "model.json")
    model = hb.load(tmp_path / "model.json")
    assert str(model).endswith("No column earns any gain.")
    assert len(set(model.predict(np.eye(2)))) == 1


def test_its_trees_are_a_sequence_of_ordinary_trees(ensemble, birds, tmp_path):
    trees = ensemble.trees
    assert [str(tree) for tree in trees[1:3]] == [str(trees[1]), str(trees[2])]
    trees[1].save(tmp_path / "tree.json")
    assert isinstance(tree := hb.load(tmp_path / "tree.json"), hb.DecisionTree)
    assert (tree.predict(birds) == trees[1].predict(birds)).all()
    with pytest.raises(IndexError, match=f"from 0 to {len(trees) - 1}"):
        trees[len(trees)]
    with pytest.raises(AttributeError, match=r"An ensemble has no 'rules'.*trees\[0\]"):
        ensemble.rules()


def test_a_tree_without_impurities(birds):
    member = small(birds, "sex", "boosting").trees[0]._tree
    nodes = member.nodes.copy()
    nodes["impurity"] = np.nan
    tree = hb.DecisionTree(replace(member, nodes=nodes))
    for text in str(tree), str(tree.rules()), str(tree.why(birds[0])), tree.to_dot(), tree.to_svg():
        assert "nan" not in text.lower()
    assert max(len(line.split("→ ")[1].split()[0]) for line in str(tree).splitlines() if "→" in line) < 10
    for call in tree.sizes, lambda: tree.prune(2), lambda: tree.plot("size"):
        with pytest.raises(hb.ModelError, match="no pruning sequence"):
            call()


def test_copies(ensemble, birds):
    for other in pickle.loads(pickle.dumps(ensemble)), copy.deepcopy(ensemble):
        assert (other.predict_proba(birds) == ensemble.predict_proba(birds)).all()
        assert str(other) == str(ensemble)


def test_evaluation_of_classes(ensemble, birds):
    found, truth, probabilities = ensemble.evaluate(birds), birds["species"], ensemble.predict_proba(birds)
    assert found.accuracy == ensemble.score(birds) == metrics.accuracy_score(truth, ensemble.predict(birds))
    assert found.log_loss == pytest.approx(metrics.log_loss(truth, probabilities))
    assert found.auc == pytest.approx(metrics.roc_auc_score(truth, probabilities, multi_class="ovr"))
    assert found.baseline.accuracy == pytest.approx(152 / 344)
    assert str(found).splitlines()[2].split() == [ensemble.algorithm, "no", "model"]


@each_algorithm
def test_evaluation_of_numbers(algorithm, birds):
    rows = birds.drop_nulls()
    model = small(rows, "body_mass_g", algorithm)
    found = model.evaluate(rows)
    assert found.r2 == model.score(rows) == pytest.approx(metrics.r2_score(rows["body_mass_g"], model.predict(rows)))
    assert found.baseline.r2 == pytest.approx(0)
    with pytest.raises(hb.ModelError, match="no probabilities"):
        model.predict_proba(rows)


def test_importances_are_shares_of_all_the_gain(ensemble):
    gains = dict.fromkeys(ensemble.features, 0.0)
    for node in (node for tree in ensemble.trees for node in tree.nodes if node.feature):
        gains[node.feature] += max(node.gain, 0) * node.weight
    shares = {name: gain / sum(gains.values()) for name, gain in gains.items()}
    assert dict(ensemble.importances().rows()) == pytest.approx(shares)


@each_algorithm
def test_cross_validation_scores_the_held_out_rows(algorithm, birds):
    folds = np.arange(len(birds)) % 2
    rows = birds.with_columns(bill_depth_mm=birds["bill_depth_mm"].fill_null(17) + np.arange(len(birds)) / 1e6)
    found = hb.cross_validate(rows, "species", algorithm=algorithm, n_estimators=4, max_depth=2, cv=folds)
    models = [small(rows.filter(folds != fold), "species", algorithm) for fold in (0, 1)]
    assert found.fold_scores == tuple(model.score(rows.filter(folds == at)) for at, model in enumerate(models))
    assert (found.fold_leaves, found.kind) == (tuple(model.n_leaves for model in models), algorithm)


def test_partitions_are_refused(ensemble, birds):
    frame = pytest.importorskip("dask.dataframe").from_pandas(birds.to_pandas(), npartitions=2)
    named = f"algorithm='{ensemble.algorithm}'"
    cases = (frame, {}, "Dask frame"), (EXAMPLES, {}, "folder"), (birds, {"scheduler": "local"}, "scheduler")
    for data, keywords, what in (*cases, (f"{EXAMPLES}/p*.csv", {}, "pattern")):
        for function in hb.fit, hb.cross_validate:
            with pytest.raises(hb.OptionError, match=f"(?=.*{what}).*{named}"):
                function(data, "species", algorithm=ensemble.algorithm, **keywords)
        for method in "predict", "predict_proba", "apply", "score", "evaluate", "contributions", "why":
            with pytest.raises(hb.OptionError, match=f"(?=.*{what}).*{named}"):
                getattr(ensemble, method)(data, **keywords)


def test_it_is_no_tree_to_start_from(ensemble, birds, tmp_path):
    ensemble.save(path := tmp_path / "model.json")
    for start in ensemble, path:
        with pytest.raises(hb.OptionError, match="must be a single tree, not an ensemble"):
            hb.fit(birds, "species", start=start)


def test_why_tells_the_rows_contributions(ensemble, birds):
    why, at = ensemble.why(birds.row(0, named=True)), ensemble.classes.index("Adelie")
    assert why.prediction == "Adelie"
    assert why.total == pytest.approx(ensemble.contributions(birds[0])[0, :, at].sum())


def test_charts(ensemble, birds):
    labels = [label.get_text() for label in ensemble.plot().axes[0].get_yticklabels()]
    assert labels[0] == ensemble.importances()["feature"][0]
    cells = [
        int(text.get_text()) for text in ensemble.plot("confusion", birds).axes[0].texts if text.get_text().isdigit()
    ]
    assert cells == ensemble.evaluate(birds).confusion.ravel().tolist()
    for chart, message in ("size", "of a single tree"), ("contributions", "needs data"), ("pie", "no chart"):
        with pytest.raises(hb.OptionError, match=message):
            ensemble.plot(chart)


def test_a_charts_table_needs_only_the_columns_used_and_named(birds):
    stump = hb.fit(birds, "species", algorithm="greedy", max_depth=1)
    rows = birds[::10].select(stump.nodes[0].feature, "body_mass_g")
    assert stump.plot("dependence", rows, columns="body_mass_g").axes[0].get_xlabel() == "body_mass_g"
    with pytest.raises(hb.DataError, match="island"):
        stump.plot("dependence", rows, columns="island")
