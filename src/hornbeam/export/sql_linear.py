"""A tree with linear leaves in SQL: its inputs are named, and each leaf has its whole formula."""

from hornbeam.export.dialects import Dialect
from hornbeam.export.models import leaf_formulas, signed
from hornbeam.export.sql_cases import case_lines
from hornbeam.export.sql_conditions import ColumnTests
from hornbeam.export.sql_stages import KINDS, StagedWriter
from hornbeam.tree.linear import label_cut
from hornbeam.tree.tree import Tree


class LinearWriter(StagedWriter):
    def __init__(self, tree: Tree, dialect: Dialect, tests: dict[int, ColumnTests]) -> None:
        super().__init__(dialect, tests)
        self.tree = tree

    def expression(self, output: int | None) -> str:
        """A class's probability or the prediction of a number. None stands for the label."""
        tree, margin, own = self.tree, self._margin(), self.tree.linear.of_class
        if output is not None:
            value = margin if tree.link == "identity" else self._linked(margin, tree.link, output == own)
            return self._around(value, "number")
        labels = tree.schema.target.class_array().tolist()
        above, below = self.dialect.value(labels[own]), self.dialect.value(labels[1 - own])
        label = f"CASE WHEN {margin} > {self.number(label_cut(tree))} THEN {above} ELSE {below} END"
        return self._around(label, KINDS[type(labels[0])])

    def _input(self, column: int, low: float, high: float, blank: float) -> str:
        tests = self.tests[column]
        within = self._least([self._greatest([tests.double, self.number(low)]), self.number(high)])
        return f"CASE WHEN {' OR '.join(tests.is_blank)} THEN {self.number(blank)} ELSE {within} END"

    def _margin(self) -> str:
        tree, inputs = self.tree, self.tree.linear.inputs
        names = self._named("input", [self._input(*record) for record in inputs.tolist()]) if len(inputs) else []
        by_column = dict(zip(inputs["column"].tolist(), names, strict=True))
        formulas = {
            leaf: self.number(intercept) + signed([(by_column[at], weight) for at, weight in terms], self.number)
            for leaf, intercept, terms in leaf_formulas(tree, self.dialect.most_splits, self.dialect.title)
        }
        if tree.n_leaves == 1:
            return formulas[0]
        return "\n".join(
            ["CASE", *case_lines(tree, lambda one: self.tests[one.column].passing(one), formulas.__getitem__)]
        )
