"""The arithmetic by which a linear leaf gives one row its prediction."""

import math
from dataclasses import dataclass

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.show.formula_text import label_line, margin_name, term_texts
from hornbeam.show.outcomes import amount_text, decision_text
from hornbeam.show.text import aligned
from hornbeam.tree.formulas import input_values
from hornbeam.tree.linear import values_from
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import coefficient_text, quoted, share_text


@dataclass(frozen=True)
class Term:
    """One line of the arithmetic. The first is the leaf's intercept, which has no feature."""

    node: int
    feature: str | None
    coefficient: float
    value: float  # as the formula reads it: within its range, and never blank
    amount: float  # their product


def terms_of(tree: Tree, leaf: int, row: Array) -> list[Term]:
    """In the order in which they are added."""
    formulas, intercept = tree.linear, float(tree.linear.intercepts[leaf])
    terms = [Term(leaf, None, intercept, 1.0, intercept)]
    for at in formulas.along(tree.path(leaf)):
        node, column, coefficient, *_ = formulas.terms[at].tolist()
        value = float(input_values(row[column], formulas.term_inputs[at]))
        terms.append(Term(node, tree.schema.columns[column].name, coefficient, value, coefficient * value))
    return terms


def worked_text(number: float) -> str:
    """Without the digits that only binary arithmetic gives."""
    return coefficient_text(float(f"{number:.12g}"))


def _reading(name: str, cell: float, value: float) -> str:
    if math.isnan(cell):
        return f"{quoted(name)} is missing, and counts as {worked_text(value)}"
    return f"{quoted(name)} is {worked_text(cell)}" + f", and is kept at {worked_text(value)}" * (cell != value)


def arithmetic_lines(tree: Tree, terms: list[Term], row: Array) -> list[str]:
    along = tree.linear.along(tree.path(terms[0].node))
    totals = np.cumsum([term.amount for term in terms]).tolist()
    table = [("", "term", "this row", "adds", margin_name(tree))]
    table.append((f"#{terms[0].node}", coefficient_text(terms[0].amount), "", "", worked_text(totals[0])))
    for at, text, term, total in zip(along, term_texts(tree, along), terms[1:], totals[1:], strict=True):
        reading = _reading(str(term.feature), float(row[tree.linear.terms["column"][at]]), term.value)
        table.append((f"#{term.node}", text, reading, worked_text(term.amount), worked_text(total)))
    lines, value = (
        aligned(table, 3),
        values_from(tree, np.array(totals[-1:]))[0, tree.linear.of_class * tree.is_classifier],
    )
    if tree.is_classifier:
        chance = f"1 / (1 + exp({worked_text(-totals[-1])})) = {share_text(value, 1)}"
        return [
            *lines,
            f"The probability of {decision_text(tree, tree.linear.of_class)} is {chance}.",
            label_line(tree),
        ]
    return lines + [f"The rate is exp({worked_text(totals[-1])}) = {amount_text(tree, value)}."] * (tree.link == "log")
