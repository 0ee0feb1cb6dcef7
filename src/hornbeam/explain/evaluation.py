"""How well a tree's answers fit labelled rows, beside the answer of no tree at all: its root's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.tree.routing import decisions_of, spreads, stops, values_of
from hornbeam.tree.tree import Tree

_LEAST_PROBABILITY = np.finfo(float).eps  # keeps the log loss of a sure mistake finite


@dataclass(frozen=True, kw_only=True, eq=False)
class Scores:
    """A measure that does not apply is None."""

    accuracy: float | None = None
    auc: float | None = None  # of each class against the rest, averaged; needs two classes among the rows
    log_loss: float | None = None
    cost: float | None = None  # per row, where the tree has costs
    rmse: float | None = None
    mae: float | None = None
    r2: float | None = None
    classes: tuple[Any, ...] = ()
    confusion: Array | None = None  # [true, predicted], as weights
    precision: Array | None = None  # per class; NaN for one that is never predicted
    recall: Array | None = None  # per class; NaN for one that has no rows
    unknown: float = 0.0  # the weight of rows whose class training did not see; each is an error

    @property
    def score(self) -> float:
        """Accuracy, or R²."""
        score = self.r2 if self.accuracy is None else self.accuracy
        assert score is not None
        return score


@dataclass(frozen=True, kw_only=True, eq=False)
class Evaluation(Scores):
    rows: int
    baseline: Scores


class _Groups(NamedTuple):
    """Rows that get the same answer, such as a leaf's, and so can be measured together."""

    probabilities: Array
    decisions: Array
    counts: Array  # each class's weight; the last column is for unknown classes


def score(tree: Tree, table: Table) -> float:
    """Accuracy, or R²."""
    decisions = decisions_of(tree, table.features)
    if tree.is_classifier:
        return float(np.average(decisions == table.target, weights=table.weights))
    return _regression_scores(table.target, decisions, table.weights).score


def evaluate(tree: Tree, table: Table) -> Evaluation:
    return pooled([(tree, table)])


def pooled(parts: Sequence[tuple[Tree, Table]]) -> Evaluation:
    """One evaluation of several trees, each on its own rows, as the folds of a cross-validation give."""
    first = parts[0][0]
    if first.is_classifier:
        groups = [_groups(tree, table) for tree, table in parts]
        roots = [
            _Groups(tree.values[:1], tree.decisions[:1], group.counts.sum(axis=0, keepdims=True))
            for (tree, _), group in zip(parts, groups, strict=True)
        ]
        scores, baseline = (_class_scores(first, *map(np.concatenate, zip(*g, strict=True))) for g in (groups, roots))
    else:
        y = np.concatenate([table.target for _, table in parts])
        weights = None if parts[0][1].weights is None else np.concatenate([table.weights for _, table in parts])
        predicted = np.concatenate([decisions_of(tree, table.features) for tree, table in parts])
        means = np.concatenate([np.full(table.n_rows, tree.decisions[0]) for tree, table in parts])
        scores, baseline = _regression_scores(y, predicted, weights), _regression_scores(y, means, weights)
    return Evaluation(**vars(scores), rows=sum(table.n_rows for _, table in parts), baseline=baseline)


def _groups(tree: Tree, table: Table) -> _Groups:
    if spreads(tree):
        probabilities, decisions = values_of(tree, table.features), decisions_of(tree, table.features)
        group = np.arange(table.n_rows)
    else:
        probabilities, decisions = tree.values, tree.decisions
        group = stops(tree, table.features).astype(np.intp)
    width = tree.schema.n_classes + 1
    counts = np.bincount(group * width + table.target % width, table.weights, len(decisions) * width).reshape(-1, width)
    reached = counts.any(axis=1)
    return _Groups(probabilities[reached], decisions[reached], counts[reached].astype(float))


def _class_scores(tree: Tree, probabilities: Array, decisions: Array, counts: Array) -> Scores:
    n_classes, sizes, total = tree.schema.n_classes, counts.sum(axis=1), counts.sum()
    outcomes = np.array([np.bincount(decisions, column, n_classes) for column in counts.T])
    confusion, unknown = outcomes[:-1], outcomes[-1]
    hits = confusion.diagonal()
    surprises = -np.log(np.maximum(np.pad(probabilities, ((0, 0), (0, 1))), _LEAST_PROBABILITY))
    present = np.flatnonzero(confusion.any(axis=1))
    ranked = present if len(present) + unknown.any() > 1 else []
    areas = [_area_under_roc(probabilities[:, c], counts[:, c], sizes - counts[:, c]) for c in ranked]
    costs = np.array(tree.policy.costs)
    with np.errstate(invalid="ignore"):
        return Scores(
            accuracy=float(hits.sum() / total),
            auc=float(np.mean(areas)) if areas else None,
            log_loss=float((counts * surprises).sum() / total),
            cost=float(((confusion * costs).sum() + unknown @ costs.max(axis=0)) / total) if costs.size else None,
            classes=tuple(tree.schema.target.class_array().tolist()),
            confusion=confusion,
            precision=hits / outcomes.sum(axis=0),
            recall=hits / confusion.sum(axis=1),
            unknown=float(unknown.sum()),
        )


def _area_under_roc(merits: Array, positives: Array, negatives: Array) -> float:
    """The chance that a positive row outranks a negative one, with half for a tie."""
    ranks = np.unique(merits, return_inverse=True)[1]
    positives, negatives = np.bincount(ranks, positives), np.bincount(ranks, negatives)
    return float(positives / positives.sum() @ (np.cumsum(negatives) - negatives / 2) / negatives.sum())


def _regression_scores(y: Array, predicted: Array, weights: Array | None) -> Scores:
    unit = 2.0 ** (np.frexp(np.abs(y).max())[1] - 1)  # so that no square overflows or vanishes
    y, errors = y / unit, y / unit - predicted / unit
    squared_error = np.average(errors**2, weights=weights)
    variance = np.average((y - np.average(y, weights=weights)) ** 2, weights=weights)
    return Scores(
        rmse=float(np.sqrt(squared_error) * unit),
        mae=float(np.average(np.abs(errors), weights=weights) * unit),
        r2=float(1 - squared_error / variance if y.min() < y.max() else squared_error == 0),
    )
