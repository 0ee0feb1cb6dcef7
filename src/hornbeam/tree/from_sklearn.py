"""A fitted scikit-learn tree as a `Tree` that predicts the same."""

import math
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.data.schema import Column, Schema, Target
from hornbeam.data.values import text_of
from hornbeam.errors import ModelError
from hornbeam.kernels.records import NO_LABEL, Array
from hornbeam.losses.catalogue import LOSSES
from hornbeam.tree.draft import Draft, built, leaf_records
from hornbeam.tree.record import Policy, Record
from hornbeam.tree.tree import Split, Tree

_ALIASES = {"log_loss": "entropy", "friedman_mse": "squared_error"}

Codes = list[tuple[float, int | None]]  # scikit-learn's code of each category, and our level or None for a blank


def imported(model: Any) -> Tree:
    _check(model)
    source = model.tree_
    schema, codes = _schema(model)
    records, summaries = _statistics(source, schema.n_classes)
    drafts = [Draft(fields=record, summary=row) for record, row in zip(records, summaries, strict=True)]
    links = source.children_left, source.children_right, source.feature, 1 - source.missing_go_to_left
    rows = zip(drafts, double_cuts(source.threshold).tolist(), *(array.tolist() for array in links), strict=True)
    for node, (draft, cut, left, right, column, blank) in enumerate(rows):
        if left < 0:
            continue
        draft.children = [drafts[left], drafts[right]]
        if column in codes:
            draft.splits = [_level_split(source, node, codes[column], blank)]
        elif cut == math.inf:  # blanks against the rest
            draft.splits = [Split(column, False, (cut,), (0,), blank)]
        else:
            draft.splits = [Split(column, False, (cut, math.inf), (0, 1), blank)]
    record = Record({"algorithm": "greedy", "criterion": _criterion(model)})
    return replace(built(drafts[0], schema), policy=Policy(loss=_criterion(model)), record=record)


def double_cuts(thresholds: Array) -> Array:
    """For each threshold, the greatest double that does not exceed it once rounded to float32."""
    with np.errstate(over="ignore"):
        nearest = thresholds.astype(np.float32)
        below = np.where(nearest > thresholds, np.nextafter(nearest, -np.inf), nearest)
        halfway = (below.astype(float) + np.nextafter(below, np.inf)) / 2
        return np.where(halfway.astype(np.float32) == below, halfway, np.nextafter(halfway, -np.inf))


def _check(model: Any) -> None:
    from sklearn.tree import BaseDecisionTree

    kind = type(model).__name__
    if not isinstance(model, BaseDecisionTree):
        inside = [name for name in ("best_estimator_", "estimators_", "steps") if hasattr(model, name)]
        advice = f" Take one from its `{inside[0]}`." if inside else ""
        raise ModelError(f"from_sklearn takes a single scikit-learn decision tree, not a {kind}.{advice}")
    if not hasattr(model, "tree_"):
        raise ModelError(f"This {kind} is not fitted yet: call its fit first.")
    if model.n_outputs_ > 1 and (hasattr(model, "classes_") or not LOSSES[_criterion(model)].takes_several):
        raise ModelError(f"This {kind} predicts {model.n_outputs_} targets, which needs numbers and squared error.")


def _criterion(model: Any) -> str:
    return _ALIASES.get(model.criterion, model.criterion)


def _statistics(source: Any, n_classes: int) -> tuple[Array, Array]:
    """A NODE record and the summary of each of scikit-learn's nodes, in its order."""
    records, values = leaf_records(source.node_count), source.value[:, 0]
    weights, impurities = source.weighted_n_node_samples, source.impurity
    records["rows"], records["weight"], records["impurity"] = source.n_node_samples, weights, impurities
    records["fallback"] = 1 - source.missing_go_to_left
    inner = np.flatnonzero(source.children_left >= 0)
    records["gain"][inner] = impurities[inner]
    for children in (source.children_left[inner], source.children_right[inner]):
        records["share"][children] = weights[children] / weights[inner]
        records["gain"][inner] -= records["share"][children] * impurities[children]
    if not n_classes:
        return records, source.value[:, :, 0]
    counts = values * weights[:, None]
    counts = np.where(np.isclose(counts, counts.round(), rtol=1e-14, atol=0), counts.round(), counts)
    # Rounding settles scikit-learn's near ties, which we would give to the first class.
    first = (values >= values.max(axis=1, keepdims=True) * (1 - 1e-11)).argmax(axis=1)
    records["label"] = np.where(first == values.argmax(axis=1), NO_LABEL, values.argmax(axis=1))
    return records, counts


def _schema(model: Any) -> tuple[Schema, dict[int, Codes]]:
    """The schema, and the codes of each column that has levels."""
    source, named = model.tree_, hasattr(model, "feature_names_in_")
    names = model.feature_names_in_.tolist() if named else [f"x{index}" for index in range(model.n_features_in_)]
    # Where training had no blanks they follow the larger child, so any other way is a sign of them.
    rows = source.n_node_samples
    unusual = source.missing_go_to_left != (rows[source.children_left] > rows[source.children_right])
    with_blanks = set(source.feature[unusual | np.isinf(source.threshold)].tolist())
    columns = [Column(name, has_blanks=index in with_blanks) for index, name in enumerate(names)]
    codes = {}
    for index, categories in _categories(model).items():
        columns[index], codes[index] = _level_column(names[index], categories)
    if hasattr(model, "classes_"):
        labels = tuple(label.item() if isinstance(label, np.generic) else label for label in model.classes_)
        if not all(isinstance(label, str | int | float) for label in labels):
            raise ModelError(f"The model's classes are of type {model.classes_.dtype}, not text, numbers or booleans.")
        target = Target("y", "classification", labels, "O" if isinstance(labels[0], str) else model.classes_.dtype.name)
    else:
        target = Target("y0" if model.n_outputs_ > 1 else "y", "regression")
    more = tuple(Target(f"y{index}", "regression") for index in range(1, model.n_outputs_))
    return Schema(tuple(columns), target, named, more_targets=more), codes


def _categories(model: Any) -> dict[int, list[Any]]:
    """The categories of each categorical column, in the order of their codes. They came with scikit-learn 1.10."""
    if getattr(model, "is_categorical_", None) is None:
        return {}
    indices = np.flatnonzero(model.is_categorical_).tolist()
    if (encoder := model._categorical_encoder) is None:  # a forest hands its trees the codes
        return {index: list(range(model.tree_._n_categories[index])) for index in indices}
    return {index: values.tolist() for index, values in zip(indices, encoder.categories_, strict=True)}


def _level_column(name: str, categories: list[Any]) -> tuple[Column, Codes]:
    texts = ["" if value is None or value != value else text_of(value) for value in categories]
    known = [value for value, text in zip(categories, texts, strict=True) if text]
    column = Column(name, "category", tuple(filter(None, texts)), "" in texts)
    if known and all(isinstance(value, bool | np.bool_) for value in known):
        column = structs.replace(column, kind="boolean", levels=("false", "true"), stored_as="boolean")
    elif not all(isinstance(value, Real) for value in known):
        column = structs.replace(column, stored_as="text")
    levels = {text: index for index, text in enumerate(column.levels)}
    codes = [(code if value == value else math.nan) for code, value in enumerate(categories)]
    return column, [(code, levels.get(text)) for code, text in zip(codes, texts, strict=True)]


def _level_split(source: Any, node: int, codes: Codes, unseen: int) -> Split:
    """Ask scikit-learn where each category goes, through a copy of the node above two leaves."""
    kind, arguments, state = source.__reduce__()
    nodes = state["nodes"][[node] * 3]
    nodes["left_child"], nodes["right_child"] = (1, -1, -1), (2, -1, -1)
    stump = kind(*arguments)
    stump.__setstate__({"max_depth": 1, "node_count": 3, "nodes": nodes, "values": state["values"][[node] * 3]})
    probes = np.repeat(np.array([[code] for code, _ in codes], np.float32), source.n_features, axis=1)
    sides = list(zip((level for _, level in codes), (stump.apply(probes) - 1).tolist(), strict=True))
    blank, *others = {side for level, side in sides if level is None} or {unseen}
    if others:
        raise ModelError("The model tells None, NaN and empty text apart, which are all blanks here. Refit it on one.")
    placed = {level: side for level, side in sides if level is not None}
    return Split(int(source.feature[node]), True, tuple(placed), tuple(placed.values()), blank, unseen)
