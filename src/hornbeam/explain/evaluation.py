"""How well a model's answers fit labelled rows, beside the answer of no model at all: a root's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.validation.ranking import area_under_roc
from hornbeam.losses.loss import Loss
from hornbeam.losses.poisson import POISSON
from hornbeam.losses.squared_error import SQUARED_ERROR
from hornbeam.tree.answers import decisions_of, values_of
from hornbeam.tree.ensemble import Model, baseline_of
from hornbeam.tree.routing import stops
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
    r2: float | None = None  # of several targets, the mean of theirs
    deviance: float | None = None  # Poisson's, per row or per unit of exposure
    d2: float | None = None  # as R², in a loss other than squared error
    by_target: dict[str, "Scores"] = field(default_factory=dict)  # where there are several
    classes: tuple[Any, ...] = ()
    confusion: Array | None = None  # [true, predicted], as weights
    precision: Array | None = None  # per class; NaN for one that is never predicted
    recall: Array | None = None  # per class; NaN for one that has no rows
    unknown: float = 0.0  # the weight of rows whose class training did not see; each is an error

    @property
    def score(self) -> float:
        """Accuracy, D² or R²."""
        return getattr(self, self.score_name)

    @property
    def score_name(self) -> str:
        return "accuracy" if self.accuracy is not None else "r2" if self.d2 is None else "d2"


@dataclass(frozen=True, kw_only=True, eq=False)
class Evaluation(Scores):
    rows: int
    baseline: Scores
    kind: str = "tree"  # of the model: or "forest", or "boosting"


class _Groups(NamedTuple):
    """Rows that get the same answer, such as a leaf's, and so can be measured together."""

    probabilities: Array
    decisions: Array
    counts: Array  # each class's weight; the last column is for unknown classes


class _Losses(NamedTuple):
    """The mean loss of the answers, and what gives that of the best constant once all the rows are together."""

    answers: float
    # Stand-ins for the rows: their mean where sums suffice, and else each distinct value.
    values: Array
    weights: Array
    within: float  # the mean loss of the rows about their stand-ins


class _Errors(NamedTuple):
    """One target's errors on some rows, in a form that merges and cannot overflow."""

    weight: float
    mean: float  # of the target
    deviation: float
    rmse: float
    mae: float
    loss: _Losses | None  # None under squared error


class Sums(NamedTuple):
    """All that an evaluation needs of some rows, such as a fold or a partition."""

    rows: int
    model: _Groups | list[_Errors]
    baseline: _Groups | list[_Errors]


def score(model: Model, table: Table) -> float:
    """Accuracy, D² or R²."""
    tree, decisions = baseline_of(model), decisions_of(model, table.features)
    if tree.is_classifier:
        return float(np.average(decisions == table.target, weights=table.weights))
    return _regression_scores(tree, [_errors(table, decisions, tree.loss)]).score


def r_squared(model: Model, table: Table) -> float:
    """Under any loss."""
    return float(np.mean([_r2(errors) for errors in _errors(table, decisions_of(model, table.features), None)]))


def evaluate(model: Model, table: Table) -> Evaluation:
    return evaluation_of(model, [summed(model, table)])


def summed(model: Model, table: Table) -> Sums:
    tree = baseline_of(model)
    if not tree.is_classifier:
        own, roots = decisions_of(model, table.features), tree.plain.decisions[:1]
        return Sums(table.n_rows, _errors(table, own, tree.loss), _errors(table, roots, tree.loss))
    groups = _groups(model, table)
    factors = np.array(tree.record.class_weights or 1.0)
    shares = tree.plain.values[:1] / np.where(factors > 0, factors, 1)  # class weights would make no tree look worse
    root = _Groups(shares / shares.sum(), tree.decide(shares), groups.counts.sum(axis=0, keepdims=True))
    return Sums(table.n_rows, groups, root)


def evaluation_of(model: Model, sums: Sequence[Sums]) -> Evaluation:
    """The sums may come from different models, if those share the classes and costs of `model`."""
    tree, kind = baseline_of(model), "tree" if isinstance(model, Tree) else model.method

    def scores(parts: Sequence[Any]) -> Scores:
        if tree.is_classifier:
            return _class_scores(tree, *map(np.concatenate, zip(*parts, strict=True)))
        return _regression_scores(tree, parts)

    rows, own, roots = zip(*sums, strict=True)
    baseline = scores(roots)
    if baseline.auc is not None:  # no tree ranks no rows, though the roots of several folds differ by chance
        baseline = replace(baseline, auc=0.5)
    return Evaluation(**vars(scores(own)), rows=sum(rows), baseline=baseline, kind=kind)


def _groups(model: Model, table: Table) -> _Groups:
    if isinstance(model, Tree) and not (model.spreads or model.formulas):
        probabilities, decisions = model.values, model.decisions
        group = stops(model, table.features).astype(np.intp)
    else:
        probabilities, group = values_of(model, table.features), np.arange(table.n_rows)
        # A tree may have labels that a person wrote, which its probabilities do not give.
        is_tree = isinstance(model, Tree)
        decisions = decisions_of(model, table.features) if is_tree else baseline_of(model).decide(probabilities)
    width = model.schema.n_classes + 1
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
    ranked = present if len(present) + unknown.any() > 1 else present[:0]
    areas = [area_under_roc(probabilities[:, c], counts[:, c], sizes - counts[:, c]) for c in ranked]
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


def _errors(table: Table, predicted: Array, loss: Loss | None) -> list[_Errors]:
    """By target. One prediction may stand for every row's."""
    weights, errors = table.weights, []
    total = table.n_rows if weights is None else weights.sum()
    for y, answers in zip(
        table.target.reshape(table.n_rows, -1).T, predicted.reshape(len(predicted), -1).T, strict=True
    ):
        mean, misses = _mean(y, weights), np.abs(y - answers)
        losses = None if loss is None or loss is SQUARED_ERROR else _losses(y, weights, total, answers, loss)
        errors.append(
            _Errors(total, mean, _rms(y - mean, weights), _rms(misses, weights), _mean(misses, weights), losses)
        )
    return errors


def _losses(y: Array, weights: Array | None, total: float, answers: Array, loss: Loss) -> _Losses:
    own = _mean(loss.errors(y, answers), weights)
    if loss.is_additive:
        centre = np.array([loss.centre(y, weights)])
        return _Losses(own, centre, np.array([total]), _mean(loss.errors(y, centre), weights))
    values, codes = np.unique(y, return_inverse=True)
    return _Losses(own, values, np.bincount(codes, weights), 0.0)


def _merged(parts: Sequence[_Errors]) -> _Errors:
    if len(parts) == 1:
        return parts[0]
    weights, means, deviations, rmses, maes = np.array([part[:-1] for part in parts]).T
    mean, losses = _mean(means, weights), None
    deviation = math.hypot(_rms(deviations, weights), _rms(means - mean, weights))
    if parts[0].loss:
        answers, values, sizes, within = zip(*(part.loss for part in parts if part.loss), strict=True)
        own, rest = _mean(np.array(answers), weights), _mean(np.array(within), weights)
        losses = _Losses(own, np.concatenate(values), np.concatenate(sizes), rest)
    return _Errors(weights.sum(), mean, deviation, _rms(rmses, weights), _mean(maes, weights), losses)


def _mean(values: Array, weights: Array | None) -> float:
    """Exact where the values are all equal."""
    return float(values[0] + np.average(values - values[0], weights=weights))


def _rms(values: Array, weights: Array | None) -> float:
    unit = np.abs(values).max() or 1  # so that no square overflows or vanishes
    return float(unit * np.sqrt(np.average(np.square(values / unit), weights=weights)))


def _r2(errors: _Errors) -> float:
    ratio = errors.rmse / errors.deviation if errors.deviation else float(errors.rmse > 0)
    return 1 - ratio * ratio


def _target_scores(errors: _Errors, loss: Loss) -> Scores:
    scores = Scores(rmse=errors.rmse, mae=errors.mae, r2=_r2(errors))
    if errors.loss is None:
        return scores
    own, values, weights, within = errors.loss
    constant = within + _mean(loss.errors(values, loss.centre(values, weights)), weights)
    d2 = 1 - (own / constant if constant > 0 else float(own > 0))
    return replace(scores, d2=d2, deviance=2 * own if loss is POISSON else None)


def _regression_scores(tree: Tree, parts: Sequence[list[_Errors]]) -> Scores:
    each = [_target_scores(_merged(own), tree.loss) for own in zip(*parts, strict=True)]
    if len(each) == 1:
        return each[0]
    by_target = {target.name: scores for target, scores in zip(tree.schema.targets, each, strict=True)}
    return Scores(r2=float(np.mean([scores.score for scores in each])), by_target=by_target)
