"""What contributions come to: one row's account, each row's main reasons, and the columns that matter most."""

from typing import NamedTuple

import numpy as np

from hornbeam.data.table import Features, Table
from hornbeam.explain.contributions import explained_outputs, explainer_of
from hornbeam.kernels.records import Array
from hornbeam.tree.answers import decisions_of, values_of
from hornbeam.tree.ensemble import Model, baseline_of

_ROUNDING = 1e-12  # a smaller share of a row's contributions is none


class Account(NamedTuple):
    """How one row gets from the base value to its own. The last axis of each array is `outputs`."""

    outputs: list[int]  # the positive class of two, the predicted one of more, or every target
    base: Array
    columns: list[int]  # those that contribute, the largest first
    amounts: Array  # a row for each of those
    cells: list[np.floating]  # and the row's cell in it
    decision: Array  # the class index, or the prediction
    values: Array  # every class's probability, or each target's prediction


class Reasons(NamedTuple):
    """Rows x places: the columns that push each row most toward its answer, and then -1."""

    columns: Array
    amounts: Array  # with a third axis for the outputs of the row's `Account`


def _shares(amounts: Array) -> Array:
    """Of all that the columns move each output by, so that targets in different units compare."""
    totals = np.abs(amounts).sum(axis=-2, keepdims=True)
    return amounts / np.where(totals > 0, totals, 1)


def account_of(model: Model, features: Features) -> Account:
    """Of a table of one row."""
    explainer, outputs, decision = explainer_of(model), explained_outputs(model), decisions_of(model, features)[0]
    followed = [int(decision)] if model.schema.n_classes > 2 else list(range(len(outputs)))
    amounts = explainer.of(features)[0][:, followed]
    sizes = np.abs(_shares(amounts)).sum(axis=1)
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes > _ROUNDING)]
    columns = explainer.columns[order].tolist()
    cells, values = [features.column(index)[0] for index in columns], values_of(model, features)[0]
    outputs = [outputs[at] for at in followed]
    return Account(outputs, explainer.base[followed], columns, amounts[order], cells, decision, values)


def main_reasons(model: Model, features: Features, count: int) -> Reasons:
    """A number's answer is that it lies above the base value, or below."""
    explainer, outputs, n_classes = explainer_of(model), explained_outputs(model), model.schema.n_classes
    count, decisions = (
        min(count, len(explainer.columns)),
        decisions_of(model, features) if n_classes else np.empty(0, int),
    )
    shape = features.n_rows, count
    reasons = Reasons(np.full(shape, -1), np.zeros((*shape, 1 if n_classes else len(outputs))))

    def take(rows: slice, amounts: Array) -> None:
        if n_classes > 2:
            amounts, toward = np.take_along_axis(amounts, decisions[rows, None, None], axis=2), np.ones(1)
        elif n_classes:
            toward = np.where(decisions[rows, None, None] == outputs[0], 1, -1)
        else:
            toward = np.where(amounts.sum(axis=1, keepdims=True) < 0, -1, 1)
        pushes = (toward * _shares(amounts)).sum(axis=2)
        best = np.argsort(-pushes, axis=1, kind="stable")[:, :count]
        helps = np.take_along_axis(pushes, best, axis=1) > _ROUNDING
        reasons.columns[rows] = np.where(helps, explainer.columns[best], -1)
        reasons.amounts[rows] = np.take_along_axis(amounts, best[..., None], axis=1)

    explainer.in_parts(features, take)
    return reasons


def sample_of(table: Table, most: int) -> Table:
    """In random order, and the same each time."""
    return table.take(np.random.default_rng(0).permutation(table.n_rows)[:most])


def by_influence(amounts: Array, weights: Array | None, model: Model) -> Array:
    """The order of the columns of rows x columns x outputs, by the mean size of their contributions."""
    sizes = np.abs(amounts).sum(axis=0) if weights is None else np.tensordot(weights, np.abs(amounts), 1)
    return np.argsort(-(sizes if model.is_classifier else _shares(sizes)).sum(axis=1), kind="stable")


def main_outputs(model: Model, most: int) -> list[int]:
    """Of the explained outputs, the commonest classes or the first targets."""
    if model.schema.n_classes <= 2:
        return explained_outputs(model)[:most]
    return sorted(np.argsort(-baseline_of(model).counts[0], kind="stable")[:most].tolist())
