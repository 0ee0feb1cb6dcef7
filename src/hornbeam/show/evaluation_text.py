"""An evaluation as text."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from hornbeam.explain.cross_validation import CrossValidation
from hornbeam.explain.evaluation import Evaluation, Scores
from hornbeam.show.outcomes import weight_text
from hornbeam.show.text import text_width
from hornbeam.tree.wording import counted, label_text, quoted, share_text

_MEASURES = {
    "accuracy": "accuracy",
    "auc": "AUC",
    "log_loss": "log loss",
    "cost": "cost per row",
    "d2": "D²",
    "deviance": "Poisson deviance",
    "r2": "R²",
    "rmse": "RMSE",
    "mae": "MAE",
}
_MATRIX_CLASSES = 10  # with more, each class names its commonest mistake instead


def measure_rows(evaluation: Evaluation) -> list[tuple[str, str, str]]:
    """Each measure's title, the tree's figure and the baseline's."""
    baseline = evaluation.baseline
    rows = _rows(evaluation, baseline, ", mean of the targets" * bool(evaluation.by_target))
    for name, scores in evaluation.by_target.items():
        rows += _rows(scores, baseline.by_target[name], f" of {quoted(name)}")
    return rows


def _rows(scores: Scores, baseline: Scores, suffix: str) -> list[tuple[str, str, str]]:
    return [
        (title + suffix, _figure(name, value), _figure(name, getattr(baseline, name)))
        for name, title in _MEASURES.items()
        if (value := getattr(scores, name)) is not None
    ]


def evaluation_text(evaluation: Evaluation) -> str:
    titles = "", evaluation.kind, "no tree" if evaluation.kind == "tree" else "no model"
    lines = [_heading(evaluation), "", *_aligned([titles, *measure_rows(evaluation)])]
    if evaluation.classes:
        lines += ["", *_aligned(list(_class_rows(evaluation)))]
    if evaluation.unknown:
        lines += ["", f"Counted as errors: {counted(evaluation.unknown, 'row')} of a class that training did not see."]
    return "\n".join(lines)


def _heading(evaluation: Evaluation) -> str:
    if not isinstance(evaluation, CrossValidation):
        return f"Evaluation on {counted(evaluation.rows, 'row')}"
    name = evaluation.score_name
    error = "" if math.isnan(evaluation.standard_error) else f" ± {_figure(name, evaluation.standard_error)}"
    return (
        f"Cross-validation on {counted(evaluation.rows, 'row')} in {counted(len(evaluation.fold_scores), 'fold')}: "
        f"{_MEASURES[name]} {_figure(name, evaluation.score)}{error}, "
        f"with {counted(float(np.mean(evaluation.fold_leaves)), 'leaf', 'leaves')} on average"
        + ("" if evaluation.method.endswith("cross-validation") else f" ({evaluation.method})")
    )


def _figure(name: str, value: float) -> str:
    if name in ("auc", "log_loss", "r2", "d2"):
        return f"{value:z.3f}"
    if name == "accuracy":
        return "-" if math.isnan(value) else share_text(value, 1)
    return f"{value:,.0f}" if 1e4 <= value < 1e15 else f"{value:,.4g}"


def _class_rows(evaluation: Evaluation) -> Iterator[Sequence[str]]:
    confusion, precision, recall = evaluation.confusion, evaluation.precision, evaluation.recall
    assert confusion is not None and precision is not None and recall is not None
    labels = [label_text(label) for label in evaluation.classes]
    in_full = len(labels) <= _MATRIX_CLASSES
    yield (
        "true class",
        "precision",
        "recall",
        *([f"as {label}" for label in labels] if in_full else ["rows", "mistaken for"]),
    )
    for index, (label, row) in enumerate(zip(labels, confusion, strict=True)):
        if in_full:
            cells = [weight_text(weight) for weight in row]
        else:
            mistakes = row * (np.arange(len(row)) != index)
            commonest = f"{labels[mistakes.argmax()]} ({weight_text(mistakes.max())})" if mistakes.any() else ""
            cells = [weight_text(row.sum()), commonest]
        yield label, _figure("accuracy", precision[index]), _figure("accuracy", recall[index]), *cells


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """The first column to the left, and the others to the right."""
    widths = [max(map(text_width, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        first, *rest = (" " * (width - text_width(cell)) for cell, width in zip(row, widths, strict=True))
        yield "   ".join([row[0] + first, *map(str.__add__, rest, row[1:])]).rstrip()
