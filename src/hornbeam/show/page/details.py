"""What the report shows of one node: its counts, its working and its rivals."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from hornbeam.errors import DataError
from hornbeam.explain.constraints import unbounded_values
from hornbeam.explain.distributions import CROWD
from hornbeam.explain.reach import Reach
from hornbeam.explain.rules import class_rows, is_weighted
from hornbeam.explain.search import Contender
from hornbeam.explain.steps import Step, recorded_step, step_at, training_search
from hornbeam.kernels.records import Array
from hornbeam.learn.plan import plan_of
from hornbeam.learn.search.state import WEIGHT
from hornbeam.show.formula_text import ADDS, shared_terms
from hornbeam.show.page.findings import Rule, Rules
from hornbeam.show.working import amount, figure, gain_formulas, impurity_formula, limit_remarks, merit_name, verdict
from hornbeam.tree.wording import column_text, counted, is_negated

_MOST_RIVALS, _MOST_CLASSES = 6, 8
# Rivals are searched for, largest nodes first, until this many cells have been read. Each column of each node
# counts for some more, since a search takes time to set up.
_CELLS, _SETUP = 24_000_000, 7_000


def _counts(counts: Array, unit: str) -> list[tuple[int, float, str]]:
    shown = np.sort(np.argsort(-counts, kind="stable")[:_MOST_CLASSES])
    return [(int(i), round(counts[i] / counts.sum(), 3), amount(counts[i]) + unit) for i in shown if counts[i]]


class _Details:
    def __init__(self, rules: Rules, reach: Reach | None, nameable: Callable[[int], set[int]]) -> None:
        self.rules, self.tree, self.plan = rules, rules.tree, plan_of(rules.tree)
        self.search, self.cells_left = None, _CELLS
        self.weighted = "The prediction and the working are weighted." * is_weighted(self.tree)
        if reach and not self.tree.formulas:
            with suppress(DataError):  # the weights are not the fit's
                self.search = training_search(reach)
        self.nameable, self.class_rows = nameable, class_rows(self.tree)
        self.unbounded = unbounded_values(self.tree)

    def _step(self, node: int) -> tuple[Step, str]:
        """With the reason why it has no rivals, if it should have some."""
        rows, cause = self.tree.nodes["rows"][node], ""
        if self.search is None:
            cause = "Rivals need the training table, with its weights if it had any."
        elif rows < CROWD:
            cause = "Rivals are left out: with so few rows, they would show those rows’ values."
        elif self.cells_left <= 0 or (cost := (rows + _SETUP) * len(self.tree.schema.columns)) > 3 * _CELLS:
            cause = f"Rivals are left out here, to keep the report quick. See hornbeam steps --node {node}."
        else:
            step = step_at(self.search, node)
            self.cells_left -= cost if step.rivals else 0
            return step, ""
        return recorded_step(self.tree, node, self.plan), cause if self.tree.nodes["impurity"][node] else ""

    def _rival_text(self, rival: Contender, is_own: bool) -> str:
        """A rival is not spelt out where that would name a rare level, or place a cut beside a few extreme rows."""
        column, first = self.tree.schema.columns[rival.split.column], rival.conditions[0]
        if is_own:
            is_safe = True
        elif column.has_levels:
            lists_others = first.inverted and not is_negated(first, column)
            named = set(range(len(column.levels))) - first.levels if lists_others else first.levels
            is_safe = len(rival.conditions) > 3 or named <= self.nameable(first.column)
        else:
            is_safe = rival.tree.nodes["rows"][1:].min() >= CROWD
        return rival.text if is_safe else column_text(column)

    def of(self, node: int) -> dict[str, Any]:
        tree, rule = self.tree, self.rules.of(node)
        return {
            "rule": " and ".join(rule.clauses) or "every row",
            "counts": _counts(tree.counts[node], " weighted")
            if self.class_rows is None
            else _counts(self.class_rows[node], ""),
        } | (self._formula(node, rule) if tree.formulas else self._working(node, rule))

    def _formula(self, node: int, rule: Rule) -> dict[str, Any]:
        """With linear leaves no split was chosen by its branches' means, so it has no working and no rivals."""
        terms = shared_terms(self.tree, node)
        remarks = [f"{ADDS.capitalize()}: {' '.join(terms)}"] if terms else []
        return {"summary": f"{rule.prediction}: {rule.support}", "working": [], "rivals": [], "remarks": remarks}

    def _working(self, node: int, rule: Rule) -> dict[str, Any]:
        tree, (step, cause) = self.tree, self._step(node)
        arithmetic, working = step.arithmetic, []
        if arithmetic.node[WEIGHT]:
            working = [
                impurity_formula(arithmetic, arithmetic.node),
                *([] if tree.is_leaf[node] else gain_formulas(step)),
            ]
        rivals = [rival for place, rival in enumerate(step.rivals) if place < _MOST_RIVALS or rival is step.own]
        best = max((rival.merit for rival in rivals), default=0) or 1
        others = int(np.count_nonzero(tree.counts[node])) - _MOST_CLASSES
        limits = limit_remarks(tree, self.search.bounds if self.search else None, node, self.unbounded)
        summary = (
            f"{'Predicts' if tree.is_leaf[node] else 'As a leaf it would predict'} {rule.prediction}: {rule.support}"
        )
        return {
            "summary": summary
            + (f". {counted(others, 'rarer class is', 'rarer classes are')} not listed." if others > 0 else ""),
            "working": working,
            "rivals": [
                (self._rival_text(r, r is step.own), round(max(r.merit, 0) / best, 3), figure(r.merit), r is step.own)
                for r in rivals
            ],
            "merit": merit_name(self.plan),
            "remarks": list(filter(None, [verdict(tree, step, self.plan), *limits, cause, self.weighted])),
        }


def details_of(
    rules: Rules, nodes: list[int], reach: Reach | None, nameable: Callable[[int], set[int]]
) -> dict[int, dict[str, Any]]:
    tree, details = rules.tree, _Details(rules, reach, nameable)
    return {node: details.of(node) for node in sorted(nodes, key=lambda n: (tree.is_leaf[n], -tree.nodes["weight"][n]))}
