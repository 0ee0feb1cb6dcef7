"""Contributions in words: one row's account, and a short line of reasons for each of many."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hornbeam.data.table import Features
from hornbeam.explain.attributions import Account, account_of, main_reasons
from hornbeam.kernels.records import Array
from hornbeam.show.cell_text import Given, fact_text, plain_cell
from hornbeam.show.outcomes import amount_text, by_target, decision_text, per_unit
from hornbeam.show.text import text_width
from hornbeam.tree.ensemble import Model, TreeEnsemble, baseline_of
from hornbeam.tree.tree import TIE
from hornbeam.tree.wording import counted, label_text, quoted, share_text

_MOST_LISTED, _MOST_REASONS = 10, 3
_SMALL = 0.01  # of all that the columns move the output by
_NO_REASON = "the base value alone"


@dataclass(frozen=True)
class Contribution:
    feature: str
    value: Any  # None for a blank
    amount: Any  # for several targets, a list


@dataclass(frozen=True, repr=False)
class EnsembleWhy:
    """`base` and the contributions' amounts sum to `total`. For several targets, each of those is a list."""

    prediction: Any
    probability: float | None  # of the predicted class
    unit: Any  # such as "log-odds of status = bad"
    base: Any
    contributions: tuple[Contribution, ...]  # of every column that has any, the largest first
    total: Any
    _text: str = field(compare=False)

    def __repr__(self) -> str:
        return self._text


class Scale:
    """What a model's contributions are measured in. Unless `of_margins`, its predictions."""

    def __init__(self, model: Model, of_margins: bool = True) -> None:
        self.tree = baseline_of(model)
        self.link = model.link if of_margins and (isinstance(model, TreeEnsemble) or model.formulas) else "identity"
        self.is_probability = model.is_classifier and self.link == "identity"

    def name(self, output: int, written: Callable[[str], str] = quoted) -> str:
        """Such as `log-odds of status = bad`, or `price`."""
        schema = self.tree.schema
        if not schema.n_classes:
            subject = written(schema.targets[output].name) + per_unit(self.tree, written)
            return f"log of {subject}" if self.link == "log" else subject
        label = schema.target.classes[output]
        measure = {"identity": "probability", "logit": "log-odds", "softmax": "score"}[self.link]
        shown = written(label) if isinstance(label, str) else label_text(label)
        return f"{measure} of {written(schema.target.name)} = {shown}"

    def level(self, value: float, output: int) -> str:
        if self.link != "identity":
            return f"{value:z.3f}"
        return f"{value:z.1%}" if self.is_probability else amount_text(self.tree, value, output)

    def change(self, amount: float, output: int) -> str:
        return ("-" if amount < 0 else "+") + self.level(abs(amount), output)


def answer_text(model: Model, account: Account) -> str:
    """Such as `status: bad, with a probability of 71%`."""
    tree = baseline_of(model)
    if model.is_classifier:
        label, chance = decision_text(tree, account.decision), share_text(account.values[int(account.decision)])
        return f"{quoted(tree.schema.target.name)}: {label}, with a probability of {chance}"
    pairs = enumerate(zip(tree.schema.targets, account.values.tolist(), strict=True))
    return ", ".join(f"{quoted(t.name)}: {amount_text(tree, v, at)}" for at, (t, v) in pairs) + per_unit(tree)


def entries_of(model: Model, account: Account, given: Given) -> tuple[list[str], Array]:
    """The account's lines and their amounts, with the small ones summed in the last."""
    sizes = np.abs(account.amounts)
    n_large = int((sizes > _SMALL * sizes.sum(axis=0)).any(axis=1).sum())
    count = min(n_large or _MOST_LISTED, _MOST_LISTED)
    count += len(sizes) == count + 1  # one column is not worth summing
    cells = zip(account.columns[:count], account.cells, strict=False)
    facts = [fact_text(model.schema.columns[index], cell, given) for index, cell in cells]
    if count >= len(sizes):
        return facts, account.amounts
    rest = counted(len(sizes) - count, "other column")
    return [*facts, rest], np.vstack([account.amounts[:count], account.amounts[count:].sum(axis=0)])


def _table_lines(model: Model, account: Account, given: Given) -> list[str]:
    scale, (facts, amounts) = Scale(model), entries_of(model, account, given)
    columns = [["this row", "base value", *facts]]
    for output, base, own in zip(account.outputs, account.base, amounts.T, strict=True):
        columns.append(["adds", "", *(scale.change(amount, output) for amount in own)])
        columns.append([scale.name(output), *(scale.level(total, output) for total in np.cumsum(np.r_[base, own]))])
    widths = [max(map(text_width, cells)) for cells in columns]
    return [
        "   ".join(
            f"{cell:{'>' if at else '<'}{width + len(cell) - text_width(cell)}}"
            for at, (cell, width) in enumerate(zip(cells, widths, strict=True))
        )
        for cells in zip(*columns, strict=True)
    ]


def _closing_lines(model: Model, account: Account) -> list[str]:
    scale, tree, output = Scale(model), baseline_of(model), account.outputs[0]
    lines = ["The base value is the mean over the training rows."]
    if scale.link == "logit":
        total, chance = scale.level(account.base[0] + account.amounts.sum(), output), share_text(account.values[output])
        lines.append(f"Log-odds of {total} are a probability of {chance} for {decision_text(tree, output)}.")
    elif scale.link == "softmax":
        lines.append("Each class has such a score, and its probability is in proportion to e to that power.")
    elif scale.link == "log":
        lines.append("The prediction is e to the power of the last figure.")
    if model.is_classifier and account.values[int(account.decision)] < account.values.max() * (1 - TIE):
        lines.append("Another class is likelier, but this one has the least expected cost.")
    return lines


def explained(model: Model, features: Features, given: Given) -> EnsembleWhy:
    account, schema = account_of(model, features), model.schema

    def plain(by_output: Any) -> Any:
        return np.asarray(by_output).tolist() if schema.more_targets else np.asarray(by_output).item()

    contributions = tuple(
        Contribution(schema.columns[index].name, plain_cell(schema.columns[index], cell, given), plain(amounts))
        for index, cell, amounts in zip(account.columns, account.cells, account.amounts, strict=True)
    )
    lines = [answer_text(model, account), "", *_table_lines(model, account, given), "", *_closing_lines(model, account)]
    return EnsembleWhy(
        schema.target.class_array().item(int(account.decision)) if model.is_classifier else plain(account.values),
        float(account.values[int(account.decision)]) if model.is_classifier else None,
        plain([Scale(model).name(output) for output in account.outputs]),
        plain(account.base),
        contributions,
        plain(account.base + account.amounts.sum(axis=0)),
        "\n".join(lines),
    )


def reason_lines(model: Model, features: Features) -> list[str]:
    """Such as `sex is female (+1.204); class is 1st (+0.733)`."""
    (columns, amounts), scale = main_reasons(model, features, _MOST_REASONS), Scale(model)
    parts = np.full(columns.shape, "", object)
    for index in np.unique(columns[columns >= 0]).tolist():
        rows, places = np.nonzero(columns == index)
        cells, codes = np.unique(features.column(index)[rows], return_inverse=True)
        facts = [fact_text(model.schema.columns[index], cell, {}) for cell in cells]
        changes = (
            [scale.change(amount, output) for amount in own]
            for output, own in enumerate(amounts[rows, places].T.tolist())
        )
        parts[rows, places] = [
            f"{facts[code]} ({by_target(scale.tree, texts)})"
            for code, *texts in zip(codes.tolist(), *changes, strict=True)
        ]
    return ["; ".join(filter(None, row)) or _NO_REASON for row in parts.tolist()]
