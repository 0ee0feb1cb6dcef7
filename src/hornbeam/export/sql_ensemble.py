"""An ensemble in SQL: its cells are read, its trees are added up, and the sums become an answer."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from hornbeam.export.dialects import Dialect
from hornbeam.export.models import check_size
from hornbeam.export.sql_cases import case_lines
from hornbeam.export.sql_conditions import ColumnTests
from hornbeam.export.sql_named_cells import NamedLevels, NamedMeasure, n_fields
from hornbeam.export.sql_stages import FAR, KINDS, StagedWriter, grouped
from hornbeam.kernels.records import Array
from hornbeam.tree.conditions import Condition
from hornbeam.tree.ensemble import TreeEnsemble
from hornbeam.tree.tree import TIE, Tree

_MOST_FIELDS = 1000  # PostgreSQL selects at most 1,664 values, and SQLite 2,000


class _Term(NamedTuple):
    """What a tree adds to a margin."""

    tree: Tree
    values: Array  # by node; NaN where the leaves below it differ

    @property
    def n_splits(self) -> int:
        return int(np.count_nonzero(np.isnan(self.values)))


def ensemble_expressions(
    ensemble: TreeEnsemble, dialect: Dialect, tests: dict[int, ColumnTests], outputs: list[int | None]
) -> list[str]:
    """One for each of these classes' probabilities or targets. None stands for the label."""
    terms: dict[int, list[_Term]] = {}
    size = 0
    for margin in (margin for output in outputs for margin in _margins_for(ensemble, output)):
        terms[margin] = _terms(ensemble, margin)
        size += sum(term.n_splits for term in terms[margin])
        check_size(ensemble, size, dialect.most_splits, dialect.title)
    check_size(ensemble, len(terms), _MOST_FIELDS, dialect.title, "sums")
    return [_Writer(ensemble, dialect, tests).expression(output, terms) for output in outputs]


def _margins_for(ensemble: TreeEnsemble, output: int | None) -> range:
    n_classes = ensemble.schema.n_classes
    if output is None and n_classes <= 2:  # the first of two classes has what the second leaves
        return range(len(ensemble.base))[-1:] if n_classes == 2 else range(0)
    if output is None or ensemble.link in ("logit", "softmax"):
        return range(len(ensemble.base))
    return range(output, output + 1)


def _terms(ensemble: TreeEnsemble, margin: int) -> list[_Term]:
    """A forest's trees are written for each class, but without the many subtrees that are alike to that class."""
    is_forest, terms = ensemble.method == "forest", []
    for tree in ensemble.trees if is_forest else ensemble.trees[margin :: len(ensemble.base)]:
        values, firsts = tree.values[:, margin * is_forest].copy(), tree.nodes["child"]
        for depth in tree.by_depth[-2::-1]:
            inner = depth.start + np.flatnonzero(~tree.is_leaf[depth])
            left = values[firsts[inner]]
            values[inner] = np.where(left == values[firsts[inner] + 1], left, np.nan)
        terms.append(_Term(tree, values))
    return terms


def _sum(parts: list[str], plus: str = " + ") -> str:
    return grouped(parts, lambda group: f"({plus.join(group)})")


class _Writer(StagedWriter):
    def __init__(self, ensemble: TreeEnsemble, dialect: Dialect, tests: dict[int, ColumnTests]) -> None:
        super().__init__(dialect, tests)
        self.ensemble = ensemble

    def expression(self, output: int | None, terms: dict[int, list[_Term]]) -> str:
        sums = self._sums({margin: terms[margin] for margin in _margins_for(self.ensemble, output)})
        if output is None:
            labels = self.ensemble.schema.target.class_array().tolist()
            value, kind = self._label(sums, list(map(self.dialect.value, labels))), KINDS[type(labels[0])]
        else:
            value, kind = self._value(sums, output), "number"
        return self._around(value, kind)

    def _sums(self, terms: dict[int, list[_Term]]) -> list[str]:
        """The margins, which a forest has yet to divide. The most used columns are named, while there is room."""
        uses = np.bincount(np.concatenate([tree.splits["column"] for tree in self.ensemble.trees]))
        named: dict[int, NamedLevels | NamedMeasure] = {}
        room, read = _MOST_FIELDS * self.dialect.scopes.holds_cells, set()
        for index in sorted(self.tests, key=lambda index: -uses[index]):
            if (width := n_fields(given := self.tests[index].given)) <= room:
                kind = NamedLevels if given.column.has_levels else NamedMeasure
                named[index], room = kind(self.tests[index], f"cell{index}", self._name), room - width

        @cache
        def passing(condition: Condition) -> str:
            read.add(condition.column)
            return (named.get(condition.column) or self.tests[condition.column]).passing(condition)

        sums = []
        for margin, own in terms.items():
            constant = self.ensemble.base[margin] + sum(term.values[0] for term in own if not term.n_splits)
            cases = [self._case(term, passing) for term in own if term.n_splits]
            sums.append(_sum([self.number(float(constant)), *cases], "\n+ "))
        if cells := {name: text for index in sorted(read & named.keys()) for name, text in named[index].fields.items()}:
            self.stages.append(cells)
        return sums

    def _case(self, term: _Term, passing: Callable[[Condition], str]) -> str:
        values = term.values.tolist()
        lines = case_lines(term.tree, passing, lambda node: self.number(values[node]), ~np.isnan(term.values))
        return "\n".join(["CASE", *lines])

    def _value(self, sums: list[str], output: int) -> str:
        link = self.ensemble.link
        if link == "softmax":
            powers = self._powers(sums)
            return f"{powers[output]} / {_sum(powers)}"
        if link == "identity":
            return f"{sums[0]} / {self._n_trees}" if self.ensemble.method == "forest" else sums[0]
        return self._linked(sums[0], link, output == 1)

    def _label(self, sums: list[str], labels: list[str]) -> str:
        """As `Tree.decide` has it. Probabilities need not be scaled for that, and without costs need no powers."""
        costs, link = self.ensemble.policy.costs, self.ensemble.link
        if len(labels) == 1:
            return labels[0]
        if link == "logit" and not costs:
            return f"CASE WHEN {sums[0]} <= {self.number(TIE)} THEN {labels[0]} ELSE {labels[1]} END"
        if link != "identity" and costs:
            merits = self._powers([self.number(0.0), *sums] if link == "logit" else sums)
        else:
            merits = self._named("sum", sums)
            merits = [f"({self._n_trees} - {merits[0]})", *merits] if len(labels) == 2 else merits
        if costs:
            weighed = [
                [f"{merit} * {self.number(-float(cost))}" for merit, cost in zip(merits, column, strict=True) if cost]
                for column in zip(*costs, strict=True)
            ]
            merits = self._named("merit", [_sum(parts or [self.number(0.0)]) for parts in weighed])
        *merits, best = self._named("rival", [*merits, self._greatest(merits)])
        if link == "softmax" and not costs:
            enough = f"{best} - {self.number(TIE)}"
        else:  # under costs no merit is above 0, and otherwise none is below
            enough = f"{best} * {self.number(1 + TIE if costs else 1 - TIE)}"
        whens = [f"  WHEN {merit} >= {enough} THEN {label}" for merit, label in zip(merits[:-1], labels, strict=False)]
        return "\n".join(["CASE", *whens, f"  ELSE {labels[-1]}\nEND"])

    def _powers(self, sums: list[str]) -> list[str]:
        """Each class's probability, over that of the likeliest."""
        margins = self._named("sum", sums)
        *margins, top = self._named("margin", [*margins, self._greatest(margins)])
        return self._named("power", [f"EXP({self._greatest([f'{m} - {top}', self.number(-FAR)])})" for m in margins])

    @property
    def _n_trees(self) -> str:
        return self.number(float(len(self.ensemble.trees)))
