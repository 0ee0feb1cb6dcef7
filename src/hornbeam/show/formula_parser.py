"""Reading the formulas of a written tree with linear leaves."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from hornbeam.data.names import Finder
from hornbeam.data.table import Table
from hornbeam.errors import ModelError
from hornbeam.learn.formulas import with_formulas
from hornbeam.show.formula_text import ABOVE, LOG_ODDS, LOG_RATE
from hornbeam.show.outline import Line, Outline
from hornbeam.show.sum_parser import Addend, SumParser
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import label_text


class FormulaParser:
    def __init__(self, table: Table, outline: Outline, classes: Finder) -> None:
        self.table, self.outline, self.classes, self.sums = table, outline, classes, SumParser(table.schema)
        self.of_class: int | None = None

    def is_formula(self, line: Line, text: str) -> bool:
        """Of a label that is no class and no number."""
        subject, formula = self._sides(line, text)
        return (
            subject.startswith((LOG_RATE, LOG_ODDS)) or text.endswith(ABOVE) or self.sums.is_arithmetic(line, formula)
        )

    def has_subject(self, line: Line, text: str) -> bool:
        """Whether a line without an arrow is a formula, and no condition."""
        subject = self._sides(line, text)[0]
        return bool(subject) and self.sums.columns.find(line.plain(subject)) is None and self.is_formula(line, text)

    def attached(self, tree: Tree, leaves: dict[int, Line], shared: list[tuple[int, Line]]) -> Tree:
        """`leaves` has each leaf's line, and `shared` the lines of terms that hold for all below a node."""
        intercepts, terms = np.zeros(len(tree.nodes)), []
        for node, line in [*leaves.items(), *shared]:
            addends = self._formula(tree, line) if tree.is_leaf[node] else self.sums.addends(line, line.label)
            constants = [number for column, number in addends if column is None]
            if len(constants) > tree.is_leaf[node]:
                raise line.mistake(
                    "a leaf's formula has one number without a column, and the lines above it have none."
                )
            intercepts[node] = sum(constants)
            terms += [(node, column, number) for column, number in addends if column is not None]
        inputs = self._inputs({column for _, column, _ in terms})
        tree, of_class = self._with_costs(tree), 1 if self.of_class is None else self.of_class
        try:
            return with_formulas(tree, intercepts, terms, inputs, self.table, of_class)
        except ModelError as fault:
            raise ModelError(f"The formulas cannot be used: {fault}.") from None

    def _sides(self, line: Line, text: str) -> tuple[str, str]:
        """What a formula gives, if it says so, and the formula."""
        for sign in " = ", "=":
            subject, found, formula = text.partition(sign)
            if found and (
                line.plain(subject) == self.table.schema.target.name or subject.startswith((LOG_RATE, LOG_ODDS))
            ):
                return subject.strip(), formula
        return "", text

    def _formula(self, tree: Tree, line: Line) -> list[Addend]:
        target, (subject, formula) = tree.schema.target, self._sides(line, line.label)
        if len(target.classes) > 2:
            raise line.mistake(
                f"a formula suits two classes, and {target.name!r} has more. For a number, set task='regression'."
            )
        if tree.schema.more_targets or not tree.loss.is_additive:
            raise line.mistake("a formula needs one target, under squared error or the Poisson loss.")
        if tree.is_classifier:
            named = self.classes.find(line.plain(subject.removeprefix(LOG_ODDS)))
            usual = 1 if self.of_class is None else self.of_class
            wanted = f"{LOG_ODDS} {label_text(target.classes[usual])}"
            is_right = subject.startswith(LOG_ODDS) and named is not None and self.of_class in (None, named)
            self.of_class = named
        elif tree.link == "log":
            wanted, is_right = LOG_RATE, subject == LOG_RATE
        else:
            wanted, is_right = label_text(target.name), not subject or line.plain(subject) == target.name
            if subject == LOG_RATE and not is_right:
                raise line.mistake(f"a {LOG_RATE} needs criterion='poisson'.")
        if not (is_right and formula.strip()):
            raise line.mistake(f"in a tree with formulas each leaf needs one, such as {wanted} = 1.5 + 2 * x.")
        return self.sums.addends(line, formula.removesuffix(ABOVE))

    def _inputs(self, columns: set[int]) -> dict[int, tuple[float, float, float]]:
        """As the head states them; or else the table's range, with its median for a blank."""
        inputs = {}
        for line, name, numbers in self.outline.inputs:
            if (index := self.sums.columns.find(name)) is None:
                raise line.mistake(f"there is no column {name!r}.{self.sums.columns.hint(name)}")
            if numbers[0] > numbers[1]:
                raise line.mistake(f"the range of {name!r} ends below its start.")
            inputs[index] = numbers
        for index in columns - inputs.keys():
            cells = self.table.features.column(index).astype(float)
            if not len(cells := cells[np.isfinite(cells)]):
                raise ModelError(f"A formula reads {self.table.schema.names[index]!r}, which has no values here.")
            inputs[index] = cells.min(), cells.max(), float(np.quantile(cells, 0.5, method="lower"))
        return inputs

    def _with_costs(self, tree: Tree) -> Tree:
        """Those that give the odds which the head states."""
        if self.outline.odds is None:
            return tree
        line, name, alarm, miss = self.outline.odds
        if (own := self.classes.find(name)) is None:
            raise line.mistake(f"{tree.schema.target.name!r} has no class {name!r}.{self.classes.hint(name)}")
        costs = ((0.0, alarm), (miss, 0.0)) if own else ((0.0, miss), (alarm, 0.0))
        return replace(tree, policy=structs.replace(tree.policy, costs=costs))
