"""The reasons for one prediction, as plain objects that print well."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hornbeam.data.schema import Column
from hornbeam.data.table import Features
from hornbeam.explain.constraints import unbounded_values
from hornbeam.explain.reasons import Escape, Turn, alternatives_of, row_of, turns_of
from hornbeam.explain.rules import row_counts
from hornbeam.kernels.records import UNSEEN
from hornbeam.show.cell_text import Given, cell_text, fact_text, plain_cell
from hornbeam.show.linear_reasons import Term, arithmetic_lines, terms_of, worked_text
from hornbeam.show.outcomes import (
    amount_text,
    bounded_text,
    by_target,
    class_text,
    count_texts,
    decision_text,
    per_unit,
)
from hornbeam.show.text import aligned
from hornbeam.tree.answers import decisions_of, predictions_of, values_of
from hornbeam.tree.conditions import Condition
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import condition_text, counted, quoted, share_text, signed_text, singled, singled_branches


@dataclass(frozen=True)
class Step:
    """One branch on a row's path. `before` and `after` are the final class's probability, or the prediction."""

    node: int
    feature: str
    value: Any  # None for a blank
    condition: str
    note: str | None  # how a blank or an unseen level was placed, or how a sum was worked out
    before: Any  # for several targets, a list; None with linear leaves
    after: Any


@dataclass(frozen=True)
class Alternative:
    """Changes that, together, give another prediction."""

    conditions: dict[str, str]  # by column, what it would have to be
    values: dict[str, Any]  # by column, the nearest value that is so
    prediction: Any


@dataclass(frozen=True, repr=False)
class Why:
    prediction: Any
    probability: float | None  # of the predicted class
    leaf: int
    steps: tuple[Step, ...]
    alternatives: tuple[Alternative, ...]  # each changes as few columns as can be
    terms: tuple[Term, ...]  # of a linear leaf: their amounts add up to the prediction, its log or the log-odds
    _text: str = field(compare=False)

    def __repr__(self) -> str:
        return self._text


def explained(tree: Tree, features: Features, given: Any = None) -> Why:
    """`given` is the row as the user passed it. If that is a dict, it tells what an unseen level was."""
    return _Teller(tree, features, given if isinstance(given, Mapping) else {}).reasons()


def _with_notes(table: list[tuple[str, ...]], steps: tuple[Step, ...]) -> list[str]:
    """Of a table with a head, the root, and then each step."""
    lines, indent = [], " " * max(len(cells[0]) for cells in table)
    for line, note in zip(aligned(table, 3), [None, None, *(step.note for step in steps)], strict=True):
        lines += [line, f"{indent}     ({note})"] if note else [line]
    return lines


class _Teller:
    def __init__(self, tree: Tree, features: Features, given: Given) -> None:
        self.tree, self.schema, self.features, self.given = tree, tree.schema, features, given
        self.row = row_of(tree, features)
        self.decision = decisions_of(tree, features)[0]
        self.followed = [int(self.decision)] if tree.is_classifier else list(range(self.schema.n_outputs))  # of values

    def reasons(self) -> Why:
        tree = self.tree
        turns, escapes = turns_of(tree, self.row), alternatives_of(tree, self.row)
        steps = tuple(map(self._step, turns))
        final = values_of(tree, self.features)[0, self.followed].tolist()
        head = self._answer(final) + per_unit(tree)
        if tree.is_classifier:
            head += f", with a probability of {share_text(final[0])}"
        leaf = steps[-1].node if steps else 0
        terms = terms_of(tree, leaf, self.row) if tree.formulas else []
        path = self._linear_path(turns, steps, terms) if terms else self._path(turns, steps, final)
        lines = [head, "", *path] + (["", *self._changes(escapes)] if tree.is_classifier or not terms else [])
        return Why(
            predictions_of(tree, self.features).tolist()[0],
            final[0] if tree.is_classifier else None,
            leaf,
            steps,
            tuple(map(self._alternative, escapes)),
            tuple(terms),
            "\n".join(lines),
        )

    def _answer(self, final: list[float]) -> str:
        texts = [decision_text(self.tree, self.decision)] if self.tree.is_classifier else self._figures(final)
        return ", ".join(f"{quoted(t.name)}: {text}" for t, text in zip(self.schema.targets, texts, strict=True))

    def _figures(self, values: Iterable[float]) -> list[str]:
        tree = self.tree
        return [share_text(v) if tree.is_classifier else amount_text(tree, v, at) for at, v in enumerate(values)]

    def _is_unseen(self, index: int) -> bool:
        return self.schema.columns[index].has_levels and self.row[index] == UNSEEN

    def _at(self, index: int) -> tuple[Column, float, Given]:
        """One of the row's cells, as `cell_text.py` takes it."""
        return self.schema.columns[index], self.row[index], self.given

    def _met(self, exact: Condition, shown: Condition) -> str:
        """A branch as the tree's text has it, unless that names one whole number and the row has another."""
        shown, value = singled(shown, self.schema.columns[shown.column]), self.row[[shown.column]]
        if shown == exact or math.isnan(value[0]) or shown.passes(value)[0]:
            return condition_text(shown, self.schema)
        return condition_text(exact, self.schema, full=True)

    def _worked_sum(self, index: int) -> str | None:
        """Such as `5.1 − 2.5 × 0.8`."""
        cells = ((weight, worked_text(self.row[source])) for source, weight in self.schema.columns[index].parts)
        texts = (signed_text(weight, f"({cell})" if cell[0] == "−" else cell) for weight, cell in cells)
        return " ".join(texts)[2:] or None

    def _fact(self, turn: Turn) -> str:
        """A sum loses the digits of binary arithmetic, unless they decide its branch."""
        column, value, given = self._at(turn.condition.column)
        if column.parts and turn.condition.passes(rounded := np.array([float(f"{value:.12g}")]))[0]:
            value = rounded[0]
        return fact_text(column, value, given)

    def _note(self, turn: Turn) -> str | None:
        tree, index = self.tree, turn.condition.column
        is_blank = math.isnan(self.row[index])
        if turn.placed_by == "value" and not is_blank and not self._is_unseen(index):
            return self._worked_sum(index)
        cause = (
            "a blank" if is_blank else "a level unseen in training" if self._is_unseen(index) else "a level unseen here"
        )
        if turn.surrogate:
            stand_in = self._met(turn.surrogate, turn.surrogate)
            return f"{cause} follows the surrogate {stand_in}, and {fact_text(*self._at(turn.surrogate.column))}"
        if turn.placed_by == "share":
            return (
                f"{cause} is shared among the branches, and {share_text(tree.nodes['share'][turn.node])} goes this way"
            )
        siblings = tree.children(tree.nodes["parent"][turn.node])
        is_heaviest = tree.nodes["weight"][turn.node] == tree.nodes["weight"][siblings].max()
        return f"{cause} takes {'the heavier' if turn.placed_by == 'fallback' and is_heaviest else 'this'} branch"

    def _step(self, turn: Turn) -> Step:
        tree, index = self.tree, turn.condition.column
        parent, before, after = int(tree.nodes["parent"][turn.node]), None, None
        if not tree.formulas:
            values = tree.values[[parent, turn.node]][:, self.followed]
            before, after = (values if self.schema.more_targets else values[:, 0]).tolist()
        shown = singled_branches(tree, parent)[turn.node - tree.children(parent).start]
        value, condition = plain_cell(*self._at(index)), self._met(turn.condition, shown)
        return Step(turn.node, self.schema.columns[index].name, value, condition, self._note(turn), before, after)

    def _linear_path(self, turns: list[Turn], steps: tuple[Step, ...], terms: list[Term]) -> list[str]:
        everyone, *counts = count_texts(row_counts(self.tree)[[0, *(step.node for step in steps)]])
        table: list[tuple[str, ...]] = [("", "this row", "branch", "rows"), ("#0", "", "all rows", everyone)]
        for turn, step, count in zip(turns, steps, counts, strict=True):
            table.append((f"#{step.node}", self._fact(turn), step.condition, count))
        return [*_with_notes(table, steps), "", *arithmetic_lines(self.tree, terms, self.row)]

    def _path(self, turns: list[Turn], steps: tuple[Step, ...], final: list[float]) -> list[str]:
        tree, nodes = self.tree, [0, *(step.node for step in steps)]
        measures = [class_text(tree, self.decision) if tree.is_classifier else "prediction"]
        measures = [quoted(target.name) for target in self.schema.targets] if self.schema.more_targets else measures
        figures = [self._figures(values) for values in tree.values[nodes][:, self.followed].tolist()]
        everyone, *counts = count_texts(row_counts(tree)[nodes])
        table = [("", "this row", "branch", *measures, "rows"), ("#0", "", "all rows", *figures[0], everyone)]
        for turn, step, count, before, after in zip(turns, steps, counts, figures, figures[1:], strict=False):
            moved = map("{} → {}".format, before, after)
            table.append((f"#{step.node}", self._fact(turn), step.condition, *moved, count))
        lines = _with_notes(table, steps)
        if any(turn.placed_by == "share" for turn in turns):
            together = by_target(tree, self._figures(final))
            return [*lines, f"That is the largest share's path. All the shares together give {together}."]
        if (unbounded := unbounded_values(tree).get(leaf := nodes[-1])) is not None:
            lines.append(f"To keep the tree monotonic, this leaf is {bounded_text(tree, unbounded, self.decision)}.")
        if tree.is_classifier and final[0] < tree.values[leaf].max():
            is_written = tree.is_written[leaf]
            why = "this leaf's label was set by an edit" if is_written else "this one has the least expected cost"
            lines.append(f"Another class is likelier, but {why}.")
        return lines

    def _alternative(self, escape: Escape) -> Alternative:
        names, classes, decision = self.schema.names, self.schema.target.class_array(), np.array(escape.decision)
        columns = self.schema.columns
        return Alternative(
            {names[c.column]: condition_text(c, self.schema) for c in escape.conditions},
            {names[index]: plain_cell(columns[index], value, self.given) for index, value in escape.values.items()},
            classes.item(int(decision)) if self.tree.is_classifier else decision.tolist(),
        )

    def _changes(self, escapes: list[Escape]) -> list[str]:
        if not escapes:
            where = "one column" if self.tree.sloping_columns or self.tree.formulas else "the row"
            return [f"No change to {where} gives another prediction."]
        lines = [f"Changing {counted(len(escapes[0].values), 'column')} gives another prediction:"]
        for escape in escapes:
            changes = (
                f"{condition_text(c, self.schema)} (now {cell_text(*self._at(c.column))})" for c in escape.conditions
            )
            lines.append(f"  {' and '.join(changes)} → {decision_text(self.tree, escape.decision)}")
        return lines
