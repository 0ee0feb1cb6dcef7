"""The report's errors, each labelled with the kind of rows that it was measured on."""

import math
from typing import Any, Literal

import numpy as np

from hornbeam.explain.evaluation import Evaluation
from hornbeam.kernels.records import Array
from hornbeam.show.evaluation_text import measure_rows
from hornbeam.show.outcomes import weight_text
from hornbeam.show.picture.palette import Palette, confusion_colour
from hornbeam.tree.wording import counted, share_text

RowKind = Literal["training", "held-out", "other"]

_MATRIX_CLASSES, _LISTED_CLASSES, _LISTED_MISTAKES = 8, 100, 8
_REMARKS = {
    "training": "Measured on the {} that the tree was fitted on. Expect it to do worse on new ones.",
    "held-out": "Measured on {} that were given as a test.",
    "other": "Measured on {} that differ from the training table. They count as held-out only if none was in it.",
}


def _share(share: float) -> str:
    return "–" if math.isnan(share) else share_text(share, 1)


def _matrix(confusion: Array, names: list[str]) -> list[tuple[str, list[tuple[str, str]]]]:
    shares = confusion / np.maximum(confusion.sum(axis=1, keepdims=True), 1e-300)
    return [
        (name, [(weight_text(cell), confusion_colour(shares[i, j], i == j)) for j, cell in enumerate(confusion[i])])
        for i, name in enumerate(names)
    ]


def _mistakes(confusion: Array, names: list[str]) -> list[tuple[str, str, str]]:
    wrong = confusion * (1 - np.eye(len(names)))
    worst = np.unravel_index(np.argsort(-wrong, axis=None, kind="stable")[:_LISTED_MISTAKES], wrong.shape)
    return [(names[i], names[j], weight_text(wrong[i, j])) for i, j in zip(*worst, strict=True) if wrong[i, j]]


def errors_of(evaluation: Evaluation, kind: RowKind, palette: Palette, weighted: bool) -> dict[str, Any]:
    remark = _REMARKS[kind].format(counted(evaluation.rows, "row"))
    if evaluation.unknown:
        remark += f" {counted(evaluation.unknown, 'row')} of a class that training did not see count as errors."
    if palette.tree.schema.exposure:
        remark += " Every figure here is of rates, weighted by exposure."
    elif weighted:
        remark += " Every figure here is weighted."
    part = {
        "kind": kind,
        "unit": "Weight" if weighted else "Rows",
        "remark": remark,
        "measures": measure_rows(evaluation),
    }
    confusion, precision, recall = evaluation.confusion, evaluation.precision, evaluation.recall
    if confusion is None or precision is None or recall is None:
        return part
    names, totals = [str(label) for label in evaluation.classes], confusion.sum(axis=1)
    classes = [
        (names[i], palette.classes[i], (weight_text(totals[i]), _share(precision[i]), _share(recall[i])))
        for i in np.sort(np.argsort(-totals, kind="stable")[:_LISTED_CLASSES])
    ]
    if len(names) <= _MATRIX_CLASSES:
        return part | {"classes": classes, "confusion": _matrix(confusion, names)}
    return part | {"classes": classes, "mistakes": _mistakes(confusion, names)}
