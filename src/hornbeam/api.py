"""The functions that make a `DecisionTree`."""

from dataclasses import fields, replace
from typing import Any

from msgspec import structs

from hornbeam.data.reading import Reading
from hornbeam.data.table import Table
from hornbeam.facade.decision_tree import DecisionTree
from hornbeam.files import PathLike
from hornbeam.learn.options import Options
from hornbeam.notices import collected

_OPTIONS = frozenset(field.name for field in fields(Options))
_READING = frozenset(field.name for field in fields(Reading))


def fit(data: Any, target: Any, *, sample_weight: Any = None, groups: Any = None, **options: Any) -> DecisionTree:
    """Learn a tree from a file, a data frame or an array.

    `target`, `sample_weight` and `groups` are each a column's name, or a value per row.
    """
    from hornbeam.learn.fitting import fit_tree

    with collected() as notes:
        table, chosen = _prepared(data, target, sample_weight, groups, options)
        tree = fit_tree(table, chosen)
    return DecisionTree(replace(tree, record=structs.replace(tree.record, notes=tuple(notes))))


def load(path: PathLike) -> DecisionTree:
    """Read a model file that `DecisionTree.save` wrote."""
    from hornbeam.tree.model_file import read_model

    return DecisionTree(read_model(path))


def from_text(text: str, data: Any, target: Any, **options: Any) -> DecisionTree:
    """Read a tree that a person wrote, and fill in its statistics from the data."""
    from hornbeam.show.tree_parser import parse_tree

    return DecisionTree(parse_tree(text, _prepared(data, target, None, None, options)[0]))


def from_sklearn(model: Any) -> DecisionTree:
    """A fitted scikit-learn tree as one of ours, with the same predictions."""
    from hornbeam.tree.from_sklearn import imported

    return DecisionTree(imported(model))


def _prepared(data: Any, target: Any, weights: Any, groups: Any, keywords: dict[str, Any]) -> tuple[Table, Options]:
    from hornbeam.data.inputs import training_table

    reading = {name: keywords.pop(name) for name in _READING.intersection(keywords)}
    options = Options(**keywords)
    table = training_table(
        data,
        target,
        task=options.task,
        ignore=options.ignore,
        categorical=options.categorical,
        ordered=options.ordered,
        sample_weight=weights,
        groups=groups,
        **reading,
    )
    return table, options
