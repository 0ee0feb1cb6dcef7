"""The head and the report state what a tree's readability costs."""

import numpy as np
import pytest
from msgspec import structs

import hornbeam as hb
from hornbeam.show.report import report_text
from hornbeam.show.text import tree_text
from hornbeam.tree.model_file import decoded, encoded
from hornbeam.tree.record import Estimate, Record, SizePoint

ROWS = {"x": np.arange(60) / 4, "y": np.arange(60) % 2}
PLAIN = Estimate(0.851, 0.008, 0.76, "5-fold cross-validation")
TAUGHT = structs.replace(PLAIN, auc=0.884, ceiling=0.87, ceiling_auc=0.921)
SIZES = tuple(SizePoint(leaves, 0, 0, score=0.8 + leaves / 1000) for leaves in (1, 8, 15, 17, 32, 60))


def tree_with(estimate, leaves=60, task="classification", sizes=SIZES):
    tree = hb.fit(ROWS, "y", algorithm="greedy", task=task, max_leaf_nodes=leaves)._tree
    return tree.with_record(Record(estimate=estimate, sizes=sizes))


def head(tree):
    text = tree_text(tree)
    assert hb.from_text(text, ROWS, "y").n_leaves == tree.n_leaves
    assert tree_text(decoded(encoded(tree))) == text
    return text.split("\n\n")[0].split("\n")[1:]


def test_a_large_taught_tree():
    assert head(tree := tree_with(TAUGHT)) == [
        "Expected accuracy on new rows: 85.1% ± 0.8% (AUC 0.884), against 76.0% with no tree (5-fold cross-validation)",
        "An ensemble of boosted trees: 87.0% (AUC 0.921) on the same rows",
        "Smaller trees: 81.5% at 15 leaves, 83.2% at 32 leaves. Ask with max_leaf_nodes=16 or --max-leaf-nodes 16",
    ]
    report = report_text(tree)
    assert all(words in report for words in ("<b>0.884", "<b>87.0%", "(AUC 0.921)", "81.5% at 15 leaves"))


def test_only_what_is_known_and_needed_is_said():
    assert len(head(tree_with(PLAIN, 50))) == len(head(tree_with(PLAIN, sizes=(SizePoint(16, 0, 0),)))) == 1
    assert head(tree_with(PLAIN, sizes=SIZES[:3]))[1].startswith("Smaller trees: 81.5% at 15 leaves. Ask")
    assert "None" not in repr(PLAIN) and "ceiling=0.87" in repr(TAUGHT)


@pytest.mark.parametrize(("task", "words"), [("classification", "agreement with"), ("regression", "R² against")])
@pytest.mark.parametrize("name", ["LGBM", "my model: #2\n"])
def test_fidelity_is_not_called_accuracy(task, words, name):
    tree = tree_with(structs.replace(PLAIN, fidelity_to=name), 3, task)
    assert head(tree)[0].startswith(f"Expected {words} ") and name[:4] in head(tree)[0]
    assert f"</b>{words} " in report_text(tree)


def test_an_impossible_auc_is_refused():
    with pytest.raises(hb.ModelError, match="an AUC"):
        decoded(encoded(tree_with(structs.replace(PLAIN, ceiling_auc=92.1))))
