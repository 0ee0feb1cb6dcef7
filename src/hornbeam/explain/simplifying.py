"""From a classification tree's rules to a short ordered list, in the manner of C4.5rules.

Each rule first drops the conditions that do not lower its pessimistic error. The surest rules are then lined up, and
the list sheds every rule and condition that does not save enough errors where it stands.
"""

import heapq
import math
from typing import NamedTuple

import numpy as np

from hornbeam.data.table import Table
from hornbeam.explain.row_sets import RowSets, packed
from hornbeam.explain.rules import leaf_clauses
from hornbeam.kernels.records import Array
from hornbeam.learn.classes import class_totals, scaled_by_class, splitting_factors
from hornbeam.notices import progress
from hornbeam.tree.conditions import Condition, union
from hornbeam.tree.tree import Tree

_Z = 0.6745  # the normal quantile at C4.5's confidence of 25%
_PRICE = 0.5  # of a condition, in errors
_DEFAULTS_TRIED = 3


class ClassRule(NamedTuple):
    conditions: tuple[Condition, ...]  # a range's two ends are apart, so that either can be dropped
    decision: int


def simplified(tree: Tree, table: Table) -> list[ClassRule]:
    """The first rule that a row meets decides. The last has no conditions."""
    search = _Search(tree, table)
    leaves = [
        ClassRule(tuple(end for clause in clauses for end in _ends(clause.sure)), int(tree.decisions[leaf]))
        for leaf, clauses in leaf_clauses(tree)
        if tree.nodes["weight"][leaf] or not clauses
    ]
    pool = []
    for done, rule in enumerate(leaves := _merged(leaves), 1):
        pool.append(search.generalised(rule))
        progress("Simplifying rules", done / len(leaves))
    ordered = search.ordered(_merged(pool))
    defaults = np.argsort(-search.sets.weight(search.classes), kind="stable")[:_DEFAULTS_TRIED].tolist()
    return min((search.thinned([*ordered, ClassRule((), default)]) for default in defaults), key=lambda x: x[0])[1]


def _ends(condition: Condition) -> list[Condition]:
    if len(condition.ranges) != 1:
        return [condition]
    ((low, high),) = condition.ranges
    spans = [(low, high)] if low is None or high == math.inf else [(low, math.inf), (None, high)]
    return [Condition(condition.column, (span,), blank=condition.blank) for span in spans]


def _merged(rules: list[ClassRule]) -> list[ClassRule]:
    """Rules that are the same become one, and so do those of one class that differ only in one column's levels."""
    rules = list({(frozenset(rule.conditions), rule.decision): rule for rule in rules}.values())
    families: dict[tuple[frozenset[Condition], int, int], list[tuple[int, Condition]]] = {}
    for index, (conditions, decision) in enumerate(rules):
        whole = frozenset(conditions)
        for condition in conditions:
            if not condition.ranges:
                families.setdefault((whole - {condition}, condition.column, decision), []).append((index, condition))
    joined: dict[int, ClassRule | None] = {}
    for family in sorted(families.values(), key=len, reverse=True):
        if len(members := [(index, condition) for index, condition in family if index not in joined]) > 1:
            (first, own), either = members[0], union([condition for _, condition in members])
            joined.update(dict.fromkeys(index for index, _ in members))
            conditions = tuple(either if condition == own else condition for condition in rules[first].conditions)
            joined[first] = ClassRule(conditions, rules[first].decision)
    return [kept for index, rule in enumerate(rules) if (kept := joined.get(index, rule))]


def _pessimistic_error(rows: Array, right: Array) -> Array:
    """The upper end of the error rate's Wilson interval."""
    rows = np.maximum(rows, 1e-9)
    errors = np.minimum(rows - right + 0.5, rows)
    return (errors + _Z**2 / 2 + _Z * np.sqrt(errors * (1 - errors / rows) + _Z**2 / 4)) / (rows + _Z**2)


def _stakes(tree: Tree, table: Table) -> Array | None:
    """What a mistake on each row costs, under the tree's priors and costs; one on average."""
    factors = splitting_factors(tree.policy, class_totals(table))
    if (stakes := (table if factors is None else scaled_by_class(table, factors)).weights) is None:
        return None
    return None if stakes.min() == stakes.max() else stakes / stakes.mean()


class _Search:
    def __init__(self, tree: Tree, table: Table) -> None:
        self.sets = RowSets(table.features, _stakes(tree, table))
        target = table.target[self.sets.rows]
        self.classes = np.array([packed(target == index) for index in range(tree.schema.n_classes)])
        self.classes &= self.sets.everyone

    def _error(self, sets: Array, decision: int) -> Array:
        return _pessimistic_error(self.sets.weight(sets), self.sets.weight(sets & self.classes[decision]))

    def generalised(self, rule: ClassRule) -> ClassRule:
        conditions = rule.conditions
        while len(conditions) > 1:
            errors = self._error(self.sets.meeting_all_but_one(conditions), rule.decision)
            if (weakest := int(errors.argmin())) == len(conditions):
                break
            conditions = conditions[:weakest] + conditions[weakest + 1 :]
        return ClassRule(conditions, rule.decision)

    def ordered(self, pool: list[ClassRule]) -> list[ClassRule]:
        """Each rule is the surest on the rows that those before it leave. One that gets none right is left out."""
        left, rules = self.sets.everyone, []
        queue = [(0.0, index) for index in range(len(pool))]
        while queue:  # a rule seldom gets surer as rows go, so only the head of the queue is measured again
            rule = pool[index := heapq.heappop(queue)[1]]
            rows = self.sets.meeting(rule.conditions) & left
            if not rule.conditions or not (rows & self.classes[rule.decision]).any():
                continue
            error = float(self._error(rows, rule.decision))
            if queue and error > queue[0][0]:
                heapq.heappush(queue, (error, index))
            else:
                rules.append(rule)
                left = left & ~rows
        return rules

    def thinned(self, rules: list[ClassRule]) -> tuple[float, list[ClassRule]]:
        """A list in which no rule or condition can go without raising the cost, and that cost."""
        while True:
            cost, thinner = self._sweep(rules)
            if thinner == rules:
                return cost, rules
            rules = thinner

    def _sweep(self, rules: list[ClassRule]) -> tuple[float, list[ClassRule]]:
        """From the last rule to the first, since what a rule saves depends on how the later ones would do."""
        sets, reaching = self.sets, [self.sets.everyone]
        for rule in rules[:-1]:
            reaching.append(reaching[-1] & ~sets.meeting(rule.conditions))
        merits = sets.weight(self.classes & reaching.pop())
        default = rules[-1].decision if merits[rules[-1].decision] == merits.max() else int(merits.argmax())
        kept, right = [ClassRule((), default)], self.classes[default]
        for conditions, decision in rules[-2::-1]:
            rows, own = reaching.pop(), self.classes[decision]
            won, lost = rows & own & ~right, rows & ~own & right
            while True:
                variants = sets.meeting_all_but_one(conditions)
                worth = sets.weight(variants & won) - sets.weight(variants & lost) - _PRICE * (len(conditions) - 1)
                worth[-1] -= _PRICE
                if len(conditions) == 1 or (weakest := int(worth.argmax())) == len(conditions):
                    break
                conditions = conditions[:weakest] + conditions[weakest + 1 :]
            if worth[-1] > 0:
                kept.append(ClassRule(conditions, decision))
                right = variants[-1] & own | ~variants[-1] & right
        return _PRICE * sum(len(rule.conditions) for rule in kept) - float(sets.weight(right)), kept[::-1]
